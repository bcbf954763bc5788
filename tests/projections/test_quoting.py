"""Text that a message leaves out leaves a sign."""

import pytest

from evidence_ledger import Refused
from evidence_ledger.projections.quoting import cut, quoted, shortlist
from support import loops


def test_only_what_is_shortened_gets_a_sign():
    assert (cut("abc", 3), cut("abcd", 3)) == ("abc", "abc…")
    assert (shortlist([1, 2], 2), shortlist([1, 2, 3], 2, "; ")) == ("1, 2", "1; 2 and 1 more")
    assert quoted(["abc", "b", "c", "d"], 2) == '"ab…", "b", "c" and 1 more'


def test_a_refusal_counts_the_unmet_criteria_that_it_does_not_name(ledger):
    ledger.append_many([loops.goal(), loops.output(), loops.findings()])

    with pytest.raises(Refused, match="9, 10 and 2 more is not met"):
        ledger.append(loops.route("complete", acceptance=[{"criterion": "Works", "met": False}] * 12))


def test_a_long_result_of_a_claimed_check_ends_in_a_sign(ledger):
    check = {"name": "pytest", "result": "failed: " + "x" * 400}
    ledger.append_many([loops.goal(), loops.output(), loops.findings(checks=[check])])

    (finding,) = ledger.status().loop.all_findings

    assert finding.summary.endswith("x…")
