"""The gate. Its facts are gathered first, and `judge` then decides once.

    Facts on                                      Gathered in
    one run                                       gather.py
    a ledger's runs                               ledger/reads/gates.py
    the runs in signed attestations               attested.py, after observers/merge/published.py
    a pull request's approvals and bot            observers/github/, by the rules in github.py
    the repository, and the gate's own checks     observers/merge/gather.py

Adding up the reviews takes git, so an observer calls `add_up` first, and the sum is one of the facts.
"""
