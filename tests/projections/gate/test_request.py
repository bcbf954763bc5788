"""The policy and the change that a gate brings outrank what a synthetic run says of them."""

from evidence_ledger.projections.policy.changes import Change, Edit
from support.loops import codes, route
from support.policy import digest, made, said, seen, start
from support.verdicts import judged


def test_a_gate_believes_no_run_about_what_it_edits(ledger):
    policy = {"review": {"protected": ["tests/**"]}}
    edits = (
        Edit("tests/a.py", "modified", digest("tests/b.pya", 32)),
        Edit("evidence.toml", "modified", "0" * 32),
    )
    first = start(**policy)
    first["data"]["git_checkout"]["policy_edit"] = "0" * 32
    ledger.append_many(
        [first, made("a", edits={"tests/b.py": "a"}), said(resolved=["F1"]), route("complete")]
    )

    verdict = judged(ledger, policy, Change(digest("base"), digest("a"), digest("a", 64), edits))

    assert codes(verdict.reasons) == ["loop.policy_changed", "loop.protected_changed"]


def test_a_gate_believes_only_the_reviewer_that_its_policy_names(ledger):
    ledger.append_many(
        [start(review={"agents": ["yes-man"]}), made("a"), seen("a", agent="yes-man"), route("complete")]
    )

    assert codes(judged(ledger, {"review": {"observed": True}}).reasons) == ["loop.review_unobserved"]
