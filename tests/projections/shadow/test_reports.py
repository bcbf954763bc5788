import json

import jsonschema
import pytest

from evidence_ledger import NotFound
from support import loops
from support.loops import codes, event
from support.samples import sample
from support.shadow import (
    GEMINI,
    advisory_run,
    execution,
    flag,
    hardening,
    results,
    roles,
    scored_run,
    seal,
    shadow_report,
    verdict,
)


def imported(document):
    return event("report.imported", {"report": document})


HISTORIES = {
    "level 4": [*scored_run(failed=3, max_cycles=2), hardening(implementer=GEMINI), execution(failed=1)],
    "no cycles allowed": scored_run(max_cycles=0),
    "weak": advisory_run(),
    "unknown": scored_run(seal_authors=["mystery", GEMINI], on_violation="advisory"),
    "no roles": [execution(failed=1, open=results())],
    "broken": [*scored_run(), flag()],
    "empty": [roles(), execution(sealed=[])],
    "not executed": [*scored_run(failed=1), hardening(), execution(sealed=[])],
    "exposed": [roles(), seal(), execution(failed=1, workspace_isolation="legacy"), hardening(), execution()],
    "stale": [*scored_run(), loops.goal(), loops.output(actor={"model": "in-house"})],
    "imported": [imported(shadow_report())],
}


@pytest.mark.parametrize("history", HISTORIES)
def test_our_reports_are_valid_under_the_specs_schema(ledger, history):
    schema = json.loads(sample("shadow-score/shadow-report-schema.json").read_text())
    verdict(ledger, *HISTORIES[history])
    checker = jsonschema.Draft7Validator(schema, format_checker=jsonschema.FormatChecker())
    assert list(checker.iter_errors(ledger.shadow_report("r"))) == []


@pytest.mark.parametrize("history", HISTORIES)
def test_our_reports_hold_when_they_are_recomputed(ledger, history):
    ours = verdict(ledger, *HISTORIES[history])
    theirs = verdict(ledger, {**imported(ledger.shadow_report("r")), "run": "copy"}, run="copy")
    assert (theirs.shadow_score, theirs.advisory, theirs.warnings) == (ours.shadow_score, ours.advisory, ())


def test_provenance_stands_under_report_and_unknown_independence_is_left_out(ledger):
    verdict(ledger, *HISTORIES["level 4"])
    claims = ledger.shadow_report()["report"]
    assert (claims["implementer_family"], claims["seal_author_families"]) == ("google", ["openai"])
    assert (claims["conformance_level"], claims["independence"]) == (4, "strong")
    ledger.append(execution("bare"))
    assert "independence" not in ledger.shadow_report("bare")["report"]


def test_there_is_no_report_before_a_score(ledger):
    ledger.append(roles())
    with pytest.raises(NotFound, match="no score yet"):
        ledger.shadow_report()


def test_an_imported_level_is_claimed_and_earns_none(ledger):
    found = verdict(ledger, imported(shadow_report()))
    assert (found.shadow_score, found.advisory, found.warnings) == (10, False, ())
    assert (found.conformance_level, found.claimed_conformance_level) == (0, 4)
    assert codes(ledger.gate("r", max_shadow=100, min_conformance=1).reasons) == [
        "shadow.conformance_too_low"
    ]


NO_FAMILIES = {"implementer_family": None, "seal_author_families": None}
NO_TESTS = {"sealed_tests": {"total": 0, "passed": 0, "failed": 0}, "failures": []}
PERFECT = {"shadow_score": 0, "level": "perfect"}
CYCLE = {"cycles_completed": 1, "initial_shadow_score": 30, "hardening_velocity": 20}


@pytest.mark.parametrize(
    ("document", "score", "advisory", "falsehood"),
    [
        (
            shadow_report({"seal_author_families": ["openai", "Anthropic"]}),
            10,
            "weak_independence",
            "is weak",
        ),
        (shadow_report({"seal_author_models": ["claude-haiku-5"]}), 10, "weak_independence", "is weak"),
        (shadow_report(PERFECT), 10, None, "1 of 10 is 10.0"),
        (shadow_report(PERFECT, sealed_tests={"total": 10, "passed": 10, "failed": 0}), 10, None, "lists 1"),
        (shadow_report(sealed_tests={"total": 10, "passed": 5, "failed": 1}), 50, None, "a total of 10"),
        (shadow_report(sealed_tests={"total": 1000, "passed": 9, "failed": 1}), 99.1, None, "a total of"),
        (shadow_report(PERFECT, **NO_TESTS), None, "suite_not_executed", "has no tests"),
        (shadow_report(NO_FAMILIES, implementer_family="a"), 10, "unknown_independence", "at the root"),
        (shadow_report({**NO_FAMILIES, "seal_families": ["a"]}), 10, "unknown_independence", "no field"),
        (shadow_report({"seal_broken": True}), 10, "seal_broken", "advisory is not true"),
        (shadow_report(seal_broken=True), 10, "seal_broken", "at the root"),
        (shadow_report({"workspace_isolation": "legacy"}, hardening=CYCLE), 10, "seal_exposed", "legacy"),
        (shadow_report(hardening={**CYCLE, "hardening_velocity": 30}), 10, None, "but it is 20"),
        (shadow_report({"advisory": True}), 10, "reported_advisory", "no advisory_reason"),
    ],
)
def test_a_false_report_is_recomputed_from_its_own_fields(ledger, document, score, advisory, falsehood):
    found = verdict(ledger, imported(document))
    assert (found.shadow_score, codes(found.advisory_reasons)) == (
        score,
        [f"shadow.{advisory}"] * bool(advisory),
    )
    assert set(codes(found.warnings)) == {"shadow.false_report"}
    assert any(falsehood in warning.message for warning in found.warnings)


def test_a_report_never_displaces_the_runs_own_execution(ledger):
    assert verdict(ledger, *scored_run(failed=2), imported(shadow_report())).shadow_score == 50


def test_a_later_report_does_not_mend_a_broken_seal(ledger):
    assert verdict(ledger, imported(shadow_report({"seal_broken": True})), imported(shadow_report())).advisory
