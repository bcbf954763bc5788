"""The gate on the attestations of several synthetic ledgers."""

from itertools import permutations

import pytest

from evidence_ledger.projections.gate import attested
from evidence_ledger.projections.gate.facts import Facts
from evidence_ledger.projections.gate.judge import judge
from evidence_ledger.projections.shadow import status as shadow
from support.loops import codes, route
from support.memory import MAINTAINER, TRUSTING, Memory, change, request
from support.policy import digest, made, ran, said, start
from support.shadow import scored_run

CHECKED = {"checks": {"tests": ["pytest"]}}


def done(run="r", tree="a", **more):
    return [start(run), made(tree, run, **more), ran(tree, 0, run), said(run), route("complete", run)]


def faulted(run="s", tree="a", **more):
    return [start(run), made(tree, run, **more), said(run, blocking=["Leaks"])]


def evidence(signer, events, size=0, withheld=(), redacted=None):
    """Its own run is that of its first event. Two ledgers have the same hashes if they have one signer."""
    view, runs = Memory(*events), {}
    for seq, event in enumerate(events):
        if run := event["run"]:
            runs[run] = (*runs.get(run, ()), f"{signer}{seq}")
    scores = {run: score for run in runs if (score := shadow.status(view, run))}
    head = (events[0]["run"], size or len(events), "")
    return attested.Replayed(view, signer, *head, runs, scores, frozenset(withheld), redacted or {}, {})


def judged(*found, policy=CHECKED, approvals=(), **options):
    """The verdict, which the order of the attestations must not change."""
    given = request(policy, change=change("a"), **options)
    first, *others = (
        judge(given, Facts(attested.of_change(each, Memory(*approvals), given)))
        for each in permutations(found)
    )
    assert all(other == first for other in others)
    return first


def test_with_no_attestation_only_an_approval_passes():
    assert codes(judged(policy=TRUSTING).reasons) == ["gate.no_evidence"]
    assert judged(policy=TRUSTING, approvals=[MAINTAINER.approval("a")]).passed


def test_a_newer_attestation_speaks_only_if_it_has_all_of_the_older():
    assert judged(evidence("x", done()[:3], size=50), evidence("x", done()), strict=True).passed
    apart = judged(evidence("y", done()[:3]), evidence("x", done()), strict=True)
    assert codes(apart.reasons) == ["gate.other_run_failed"]


def test_an_older_pass_gives_way_to_what_its_ledger_learnt_since():
    verdict = judged(evidence("x", done()), evidence("x", [*done(), *faulted()]))
    assert (verdict.run, codes(verdict.reasons)) == ("r", ["loop.tree_contested"])


@pytest.mark.parametrize(
    ("other", "reasons", "warnings"),
    [
        (done("s"), [], []),
        ([start("s")], [], []),
        (faulted(tree="b"), [], []),
        (faulted(), ["loop.tree_contested"], ["gate.other_run_failed"]),
        (faulted("r"), ["loop.tree_contested"], ["gate.other_run_failed"]),
        (faulted(tree="b", change="a"), ["loop.tree_contested"], ["gate.other_run_failed"]),
        (faulted(change="b"), ["loop.tree_contested"], ["gate.other_run_failed"]),
        ([*faulted(), start("t")], ["loop.tree_contested"], ["gate.other_run_failed"]),
        ([start("s"), ran("a", 1, "s"), start("t")], [], ["loop.check_flaky"]),
        ([start("s"), ran("b", 1, "s")], [], []),
        (scored_run("s", failed=1, revision=digest("a")), [], ["gate.other_run_failed"]),
        (scored_run("s", failed=1, revision=digest("b")), [], []),
        (scored_run("s", revision=digest("a")), [], []),
        ([*done("s"), *scored_run("s", failed=1)], [], ["gate.other_run_failed"]),
    ],
)
def test_what_another_ledger_has_against_this_code_counts_once(other, reasons, warnings):
    verdict = judged(evidence("x", done(), size=50), evidence("y", other))
    assert (verdict.run, codes(verdict.reasons), codes(verdict.warnings)) == ("r", reasons, warnings)


def test_a_failed_check_in_the_chosen_ledger_is_not_told_twice():
    verdict = judged(evidence("x", [*done(), start("s"), ran("a", 1, "s")]))
    assert codes(verdict.warnings) == ["loop.check_flaky"]


def test_findings_are_notes_where_a_person_has_approved():
    approval = MAINTAINER.approval("a")
    found = (evidence("x", [*done(), approval]), evidence("y", [*faulted(), approval]))
    verdict = judged(*found, policy=TRUSTING)
    assert (verdict.passed, codes(verdict.notes)) == (True, ["loop.tree_contested"])


@pytest.mark.parametrize(
    ("found", "run"),
    [
        ([done("s", "b"), done()[:2]], "r"),
        ([done("s")[:2], done()[:4]], "r"),
        ([[*done("s", "b"), *done()]], "r"),
        ([[*done("s", "b"), *done()[:2]]], "r"),
        ([[*done("s", "b")[:2], *done("r", "c")]], "s"),
    ],
)
def test_the_run_that_comes_closest_is_the_one_reported(found, run):
    assert judged(*(evidence(str(n), events) for n, events in enumerate(found))).run == run


def test_a_verdict_says_what_is_only_the_signers_word():
    events = [*done(), *scored_run(revision=digest("a"))]

    def claims(found, policy):
        said = attested.of_run(found, "r", request(policy)).origin.attestation
        return codes(said.shown)[2:], codes(said.not_shown)[2:]

    assert claims(evidence("x", done()), {}) == ([], [])
    assert claims(evidence("x", events), None) == (["claim.score"], ["claim.policy"])
    assert claims(evidence("x", events, withheld=["r"]), {}) == ([], ["claim.score"])


@pytest.mark.parametrize(("owner", "notes"), [("r", 1), ("s", 0)])
def test_a_verdict_notes_the_redactions_of_its_own_run(owner, notes):
    assert len(judged(evidence("x", done(), redacted={2: owner})).notes) == notes


def test_a_run_that_passes_outranks_one_that_has_the_output():
    found = (evidence("x", done()), evidence("y", scored_run("s", revision=digest("a"))))
    assert judged(*found, policy=None, only="shadow").run == "s"


def test_a_withheld_score_is_judged_as_the_signer_gives_it():
    found = evidence("x", done())
    found.scores["r"] = shadow.status(Memory(*scored_run(failed=1, revision=digest("a"))), "r")
    assert codes(judged(found).reasons) == ["shadow.above_threshold"]
