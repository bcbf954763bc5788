import pytest

from evidence_ledger.projections.shadow.records import SHADOW_SCORES
from support import loops
from support.loops import codes, goal, output, refusal
from support.memory import Memory
from support.scores import score_after
from support.shadow import (
    CLAUDE,
    ambiguity,
    execution,
    flag,
    hardening,
    results,
    roles,
    scored_run,
    seal,
    seal_hash,
    verdict,
)

CODE = [loops.goal(), loops.output()]
BOTH = execution(
    sealed=results(suite="main") + results(suite="other"),
    hashes={name: seal_hash("r", name) for name in ("main", "other")},
)


@pytest.mark.parametrize(
    ("events", "level", "lacks"),
    [
        ([roles(), seal()], 0, "an execution"),
        ([roles(), execution()], 1, "a sealed suite"),
        ([roles(), *CODE, seal(), execution()], 1, "sealed before"),
        ([*CODE, roles(), seal(), execution()], 1, "sealed before"),
        ([roles(), execution(failed=1), seal(), hardening(), execution()], 1, "sealed before"),
        ([roles(), seal(), execution(hashes=None)], 1, "hash at each"),
        ([roles(), seal(), execution(failed=1, hashes=None), hardening(), execution()], 1, "hash at each"),
        ([*scored_run(), flag()], 1, "an unbroken seal"),
        ([*scored_run(failed=1), execution()], 2, "a hardening cycle"),
        ([seal(), execution()], 3, "declared roles"),
        ([seal(), roles(), execution()], 3, "roles declared before"),
        (scored_run(specifier=None), 3, "a specifier"),
        ([roles(), seal(), execution(workspace_isolation=None)], 3, "strict"),
        ([roles(), seal(), execution(workspace_isolation="legacy")], 3, "strict"),
        ([roles(), seal(), seal(suite="other"), BOTH], 3, "ambiguity"),
    ],
)
def test_a_level_is_earned_and_says_what_the_next_lacks(ledger, events, level, lacks):
    found = verdict(ledger, *events)
    assert found.conformance_level == level
    assert [lacks in text for text in found.next_level_lacks] == [True]


def test_the_whole_protocol_earns_level_4(ledger):
    events = [roles(), seal(), seal(suite="other"), ambiguity(), *CODE, BOTH]
    found = verdict(ledger, *events)
    assert (found.conformance_level, found.next_level_lacks) == (4, ())


def test_the_gate_asks_for_level_2_unless_told_otherwise(ledger):
    verdict(ledger, roles(), execution())
    assert codes(ledger.gate("r").reasons) == ["shadow.conformance_too_low"]
    assert ledger.gate("r", min_conformance=1).passed


LEGACY = execution(failed=1, workspace_isolation="legacy", revision="A")


@pytest.mark.parametrize(
    ("events", "code"),
    [
        ([execution(failed=1), flag(note="It read them."), hardening()], "shadow.seal_broken"),
        ([execution(hashes={"main": "sha256:edited"}), hardening()], "shadow.seal_broken"),
        ([execution(hashes={"main": "sha256:edited"}, sealed=[])], "shadow.seal_broken"),
        ([flag("spec.truncated")], "shadow.spec_truncated"),
        ([LEGACY, hardening()], "shadow.seal_exposed"),
        ([LEGACY], "shadow.seal_exposed"),
    ],
)
def test_a_clean_execution_does_not_undo_what_made_a_score_advisory(ledger, events, code):
    found = verdict(ledger, roles(), seal(), *events, execution(revision="B"))
    assert (found.shadow_score, codes(found.advisory_reasons)) == (0, [code])
    assert not ledger.gate("r", min_conformance=1).passed


def test_every_reason_is_listed(ledger):
    found = verdict(ledger, seal(), flag(), flag("spec.truncated"), execution(sealed=[]))
    assert len(set(codes(found.advisory_reasons))) == 4


def test_one_legacy_execution_is_authoritative(ledger):
    assert not verdict(ledger, roles(), seal(), LEGACY, {**LEGACY, "id": "again"}).advisory


def test_a_hash_is_the_same_in_any_case_and_without_its_prefix(ledger):
    assert not verdict(ledger, roles(), seal(hash="sha256:AB12"), execution(hashes={"main": "ab12"})).advisory


def test_a_cycle_needs_an_execution_before_it(ledger):
    verdict(ledger, roles(), seal())
    assert refusal(ledger, hardening()) == ["shadow.cycles_exhausted"]
    verdict(ledger, execution(failed=1), hardening())
    assert refusal(ledger, hardening(id="another")) == ["shadow.cycles_exhausted"]


def test_assertions_wait_for_the_last_cycle_and_none_follows_it(ledger):
    verdict(ledger, *scored_run(failed=3, max_cycles=2))
    assert refusal(ledger, hardening(reveal="assertions")) == ["shadow.reveal_too_early"]
    verdict(ledger, hardening(reveal="message"), execution(failed=2))
    verdict(ledger, hardening(reveal="Assertion"), execution(failed=1))
    assert refusal(ledger, hardening()) == ["shadow.cycles_exhausted"]
    assert ledger.shadow_report("r")["hardening"]["max_reveal"] == "assertion"


def test_without_max_cycles_no_cycle_is_the_last(ledger):
    verdict(ledger, *scored_run(failed=1))
    assert refusal(ledger, hardening(reveal="assertions")) == ["shadow.reveal_too_early"]


def test_an_execution_cannot_be_dated_before_its_seal(ledger):
    ledger.append(seal(at="2026-01-02T00:00:00Z"))
    assert refusal(ledger, execution(at="2026-01-01T00:00:00Z")) == ["time.out_of_order"]


def test_an_unlisted_seal_and_a_reused_one_warn(ledger):
    assert codes(verdict(ledger, roles(), seal(tests=None), execution()).warnings) == [
        "shadow.tests_unlisted"
    ]
    found = verdict(ledger, seal("b", hash=seal_hash("r")), run="b")
    assert codes(found.warnings) == ["shadow.seal_reused"]
    assert "shadow.seal_reused" not in codes(ledger.status("r").shadow.warnings)
    assert "shadow.seal_reused" in codes(verdict(ledger, execution("b", hashes=None)).warnings)


def test_feedback_shows_failures_and_behaviours_and_assertions_only_when_revealed(ledger):
    disputed = ambiguity(
        assertions=[("main", "c1", "rounding", "SECRET-1"), ("b", "c1", "rounding", "SECRET-2")]
    )
    failing = execution(sealed=results(1, assertion="total is 42"))
    verdict(ledger, roles(max_cycles=1), seal(), disputed, failing)
    found = ledger.feedback("r")
    assert [(f.test_name, f.expected, f.assertion) for f in found.failures] == [("test_a", "42", None)]
    assert found.ambiguous_behaviours == ("rounding",)
    assert "SECRET" not in repr(found)
    assert "test_b" not in repr(found)
    ledger.append(hardening(reveal="assertions"))
    assert ledger.feedback("r").failures[0].assertion == "total is 42"


def test_feedback_on_a_suite_that_did_not_run_does_not_list_its_tests(ledger):
    verdict(ledger, seal(), execution(sealed=[]))
    assert (ledger.feedback().failures, ledger.feedback().not_executed) == ((), "no test was reported")


def test_a_try_beyond_the_last_cycle_warns(ledger):
    ledger.append_many([roles(max_cycles=1), seal(), execution(failed=2), hardening(), execution(failed=1)])
    assert verdict(ledger).warnings == ()
    ledger.append(execution())
    assert codes(ledger.gate(strict=True).reasons) == ["shadow.cycles_exhausted"]


@pytest.mark.parametrize(
    ("history", "level"),
    [
        pytest.param([roles(), seal()], 0, id="nothing was executed"),
        pytest.param([seal(), execution(), execution(hashes=None)], 1, id="an execution without its hash"),
        pytest.param([roles(), execution(hashes=None)], 1, id="no suite was sealed"),
        pytest.param([roles(), seal(), execution(), flag()], 1, id="the seal was broken"),
        pytest.param([seal(), execution()], 3, id="no roles"),
        pytest.param([roles(specifier=None), seal(), execution()], 3, id="no specifier"),
        pytest.param(
            [roles(seal_authors=[CLAUDE], on_violation="advisory"), seal(), execution()],
            3,
            id="one family on both sides",
        ),
        pytest.param(
            [
                roles(),
                seal(),
                execution(not_executed="Crashed", hashes=None, workspace_isolation=None),
                execution(),
            ],
            4,
            id="a crash uses nothing up",
        ),
        pytest.param(
            [roles(), seal(), execution(revision="a"), execution(revision="a")],
            4,
            id="a rerun of one revision needs no cycle",
        ),
        pytest.param(
            [roles(), seal(), execution(), execution()],
            2,
            id="a second execution of unnamed code without a cycle",
        ),
        pytest.param(
            [roles(), seal(), execution(revision="a"), execution(revision="b")],
            2,
            id="other code without a cycle",
        ),
        pytest.param(
            [roles(), seal(), execution(revision="a"), hardening(), *[execution(revision="b")] * 2],
            4,
            id="a rerun after a cycle",
        ),
        pytest.param(
            [
                roles(),
                seal(),
                execution(revision="a"),
                hardening(),
                execution(revision="b"),
                execution(revision="a"),
            ],
            4,
            id="a return to code that was scored before",
        ),
    ],
)
def test_a_level_is_earned_by_the_whole_history(history, level):
    assert score_after(*history).conformance_level == level


def test_roles_are_late_after_an_output_even_before_any_seal():
    assert "declared_late" in Memory(goal(), output(), roles()).get(SHADOW_SCORES, "r").lapses


@pytest.mark.parametrize(
    ("rules", "level", "warnings"),
    [
        pytest.param(1, 4, 0, id="rules 1"),
        pytest.param(2, 3, 1, id="rules 2"),
    ],
)
def test_a_specifier_of_no_known_family_counts_from_rules_2(rules, level, warnings):
    found = score_after(roles(specifier="mystery-1"), seal(), execution(), rules=rules)
    assert (found.conformance_level, len(found.warnings)) == (level, warnings)
