import pytest

from evidence_ledger import Malformed, Refused
from evidence_ledger.projections import engine
from support import loops
from support.loops import codes, findings, goal, output, refusal, route
from support.memory import Memory
from support.scores import score_after
from support.shadow import (
    CLAUDE,
    GEMINI,
    GPT,
    ambiguity,
    execution,
    hardening,
    roles,
    scored_run,
    seal,
    verdict,
)

VIOLATIONS = [
    ({"seal_authors": [GPT, "vertex_ai/claude-sonnet-5@default"]}, "shadow.weak_independence", "weak"),
    ({"seal_authors": [{"model": "claude-haiku-5", "family": "openai"}]}, "shadow.weak_independence", "weak"),
    (
        {"implementer": "llama-4", "seal_authors": ["deepseek-r1-distill-llama-70b"]},
        "shadow.weak_independence",
        "weak",
    ),
    (
        {"implementer": {"model": "x", "family": "a"}, "seal_authors": [{"model": "X", "family": "b"}]},
        "shadow.weak_independence",
        "weak",
    ),
    ({"specifier": "claude-haiku-5"}, "shadow.specifier_shares_family", "strong"),
    ({"reviews": [{"reviewer": "sonnet", "of": "implementer"}]}, "shadow.reviewer_shares_family", "strong"),
    ({"reviews": [{"reviewer": GEMINI, "of": "gemma-3"}]}, "shadow.reviewer_shares_family", "strong"),
    ({"seal_authors": ["azure/model-router"]}, "shadow.unknown_independence", "unknown"),
    ({"implementer": "in-house"}, "shadow.unknown_independence", "unknown"),
]


NOT_EXECUTED, WEAK = "shadow.suite_not_executed", "shadow.weak_independence"


@pytest.mark.parametrize(("declared", "code", "independence"), VIOLATIONS)
def test_a_violation_is_refused_before_dispatch_or_marks_the_score(ledger, declared, code, independence):
    assert refusal(ledger, roles(**declared)) == [code]
    found = verdict(ledger, *scored_run(on_violation="Advisory", **declared))
    assert (codes(found.advisory_reasons), found.independence) == ([code], independence)
    assert (found.shadow_score, found.conformance_level) == (0, 3)
    assert codes(ledger.gate("r").reasons) == [code]


def test_a_refusal_tells_a_user_with_one_provider_what_to_do(ledger):
    with pytest.raises(Refused, match=r"a human or another family.*advisory"):
        ledger.append(roles(seal_authors=[CLAUDE]))


def test_a_specifier_who_wrote_the_seal_is_disclosed_and_a_validator_is_free(ledger):
    found = verdict(ledger, *scored_run(specifier="o3", validator=CLAUDE))
    assert (codes(found.disclosures), found.advisory) == (["shadow.specifier_wrote_seal"], False)
    assert ledger.gate("r", min_conformance=4, strict=True).passed


def test_teams_of_people_are_families(ledger):
    assert refusal(ledger, roles(implementer="human:a", seal_authors=["Human:A"])) == [
        "shadow.weak_independence"
    ]
    assert verdict(ledger, roles(implementer="human:a", seal_authors=["human:b"])).independence == "strong"


def test_a_score_is_advisory_while_no_roles_are_declared(ledger):
    found = verdict(ledger, seal(), execution())
    assert (codes(found.advisory_reasons), found.independence) == (["shadow.unknown_independence"], "unknown")
    found = verdict(ledger, roles())
    assert (found.advisory, found.conformance_level) == (False, 3)


def test_roles_and_each_seal_come_once(ledger):
    verdict(ledger, roles(), seal())
    assert refusal(ledger, roles(implementer=GEMINI)) == ["shadow.already_declared"]
    assert refusal(ledger, seal(hash="sha256:other")) == ["shadow.already_sealed"]


def test_a_review_of_a_role_that_nobody_plays_is_malformed(ledger):
    with pytest.raises(Malformed, match="declare the validator"):
        ledger.append(roles(reviews=[{"reviewer": GPT, "of": "validator"}]))


@pytest.mark.parametrize(
    ("model", "code"),
    [
        ("o3", "shadow.escalated_into_seal_family"),
        ("human", "shadow.specifier_shares_family"),
        ("in-house", "shadow.unknown_independence"),
    ],
)
def test_an_escalation_is_checked_as_the_first_implementer_was(ledger, model, code):
    verdict(ledger, *scored_run(failed=1))
    assert refusal(ledger, hardening(implementer=model)) == [code]
    assert not verdict(ledger, hardening(implementer=GEMINI), execution()).advisory


def test_an_escalation_into_the_seal_family_marks_the_score_for_good(ledger):
    events = [
        *scored_run(failed=2, on_violation="advisory"),
        hardening(implementer="o3"),
        execution(failed=1),
    ]
    found = verdict(ledger, *events, hardening(implementer=CLAUDE), execution())
    assert (codes(found.advisory_reasons), found.independence) == (
        ["shadow.escalated_into_seal_family"],
        "weak",
    )


def by(model):
    return loops.output(actor={"id": "gen", "model": model})


@pytest.mark.parametrize(
    ("events", "code"),
    [
        ([roles(), seal(author="claude-haiku-5")], "shadow.weak_independence"),
        ([roles(), {**seal(), "actor": {"model": CLAUDE}}], "shadow.weak_independence"),
        ([roles(), seal(), loops.goal(), by("o3")], "shadow.weak_independence"),
        ([*scored_run(), loops.goal(), by("o3")], "shadow.escalated_into_seal_family"),
        ([loops.goal(), by(GEMINI), roles(), seal(author="gemma-3")], "shadow.weak_independence"),
    ],
)
def test_who_really_worked_is_always_recorded_and_marks_the_score(ledger, events, code):
    found = verdict(ledger, *events)
    assert (codes(found.advisory_reasons), found.independence) == ([code], "weak")


def test_roles_are_checked_against_who_has_worked_already(ledger):
    ledger.append_many([loops.goal(), by("o3")])
    assert refusal(ledger, roles()) == ["shadow.weak_independence"]


def test_an_unknown_model_that_worked_only_warns(ledger):
    found = verdict(ledger, roles(), seal(author="mystery"), loops.goal(), by("in-house"), execution())
    assert (found.advisory, found.independence) == (False, "strong")
    assert codes(found.warnings) == ["shadow.unknown_independence"] * 2


def test_a_model_keeps_the_family_that_was_declared_for_it(ledger):
    declared = roles(implementer={"model": "in-house", "family": "acme"})
    events = [declared, seal(), loops.goal(), by("in-house"), execution(failed=1)]
    assert verdict(ledger, *events, hardening(implementer="in-house")).warnings == ()
    rows = ledger.query("select implementer_model, implementer_families from shadow_scores").rows
    assert [tuple(row) for row in rows] == [("in-house", "acme")]


def test_families_are_stored_so_that_a_changed_table_changes_no_verdict(ledger, tmp_path, monkeypatch):
    (tmp_path / "families.json").write_text('{"acme": ["in-house"]}')
    monkeypatch.setenv("EVIDENCE_LEDGER_FAMILIES", str(tmp_path / "families.json"))
    verdict(ledger, *scored_run(implementer="in-house"), loops.goal())
    monkeypatch.delenv("EVIDENCE_LEDGER_FAMILIES")
    assert ledger.status("r", as_of=3).shadow.independence == "strong"


def test_a_run_with_only_a_loop_has_no_shadow_record(ledger):
    assert verdict(ledger, loops.goal(), by(CLAUDE)) is None
    assert codes(ledger.gate("r", only="shadow", max_shadow=5).reasons) == ["shadow.no_score"]


@pytest.mark.parametrize(
    "unknown",
    [{"specifier": "openrouter/auto"}, {"reviews": [{"reviewer": "openrouter/auto", "of": "implementer"}]}],
)
@pytest.mark.parametrize(
    ("rules", "level", "warnings"), [(1, 4, []), (2, 3, ["shadow.unknown_independence"])]
)
def test_an_adviser_of_unknown_family_costs_level_4(ledger, monkeypatch, unknown, rules, level, warnings):
    monkeypatch.setattr(engine, "RULES", rules)
    found = verdict(ledger, *scored_run(**unknown))
    assert (found.conformance_level, codes(found.warnings), found.advisory) == (level, warnings, False)


@pytest.mark.parametrize(
    ("declared", "authors", "second", "measured"),
    [
        ([GPT], (None, None), "up", None),
        ([GPT, GEMINI], (GPT, "o3"), "up", None),
        ([GPT, GEMINI], (GPT, GEMINI), "up", 0),
        ([GPT, GEMINI], (None, None), "up", 0),
        ([GPT], (None, None), "down", 0.5),
    ],
)
def test_suites_of_one_family_show_nothing_by_agreeing(ledger, declared, authors, second, measured):
    seals = [seal(suite=suite, author=author) for suite, author in zip("ab", authors, strict=True)]
    assessed = ambiguity(assertions=[("a", "c1", "rounding", "up"), ("b", "c1", "rounding", second)])
    found = verdict(ledger, roles(seal_authors=declared), *seals, assessed)
    assert found.spec_ambiguity == measured
    assert ("shadow.suites_share_family" in codes(found.disclosures)) == (measured != 0)


def test_failures_after_the_last_cycle_go_to_a_person(ledger):
    assert verdict(ledger, *scored_run(failed=2, max_cycles=1), hardening()).disclosures == ()
    assert codes(verdict(ledger, execution(failed=1)).disclosures) == ["shadow.needs_person"]
    with pytest.raises(Refused, match="Escalate to a person"):
        ledger.append(hardening())


@pytest.mark.parametrize(
    ("of", "reviewer", "is_refused"),
    [
        pytest.param("specifier", GEMINI, True, id="the specifier's own family"),
        pytest.param("specifier", GPT, False, id="the validator's family reviews the specifier"),
        pytest.param("validator", GPT, True, id="the validator's own family"),
        pytest.param("validator", GEMINI, False, id="the specifier's family reviews the validator"),
    ],
)
def test_a_review_is_held_against_the_role_that_it_names(of, reviewer, is_refused):
    declared = roles(specifier=GEMINI, validator=GPT, reviews=[{"reviewer": reviewer, "of": of}])
    assert Memory().refuses(declared) == ["shadow.reviewer_shares_family"] * is_refused


@pytest.mark.parametrize(
    ("of", "warnings"),
    [
        pytest.param("mystery-1", 1, id="an unknown model"),
        pytest.param(GPT, 0, id="a known model"),
    ],
)
def test_a_reviewed_model_of_no_known_family_is_a_warning(of, warnings):
    found = score_after(roles(reviews=[{"reviewer": GEMINI, "of": of}]), seal(), execution())
    assert codes(found.warnings) == ["shadow.unknown_independence"] * warnings


def test_roles_that_are_known_only_by_family_are_independent_if_those_differ():
    for one, other in (({"family": "x"}, GPT), (CLAUDE, {"family": "x"}), ({"family": "x"}, {"family": "y"})):
        assert Memory().refuses(roles(implementer=one, seal_authors=[other])) == []


@pytest.mark.parametrize(
    ("actor", "expected"),
    [
        pytest.param({"model": CLAUDE}, [], id="the declared model"),
        pytest.param({"family": "anthropic"}, [], id="the declared family"),
        pytest.param(
            {"model": CLAUDE, "family": "openai"}, [WEAK], id="the declared model and the seal's family"
        ),
        pytest.param({"family": "openai"}, [WEAK], id="the seal's family"),
    ],
)
def test_whoever_really_wrote_the_code_counts_with_every_family(actor, expected):
    found = score_after(goal(), roles(), seal(), output(actor={"id": "gen", **actor}), execution())
    assert codes(found.advisory_reasons) == expected


@pytest.mark.parametrize(
    "first",
    [
        pytest.param({"model": GPT}, id="known by model"),
        pytest.param({"family": "openai"}, id="known by family"),
    ],
)
def test_the_author_of_any_round_before_the_first_seal_counts(first):
    rounds = [output(actor={"id": "a", **first}), findings(), route("continue")]
    rounds += [output(actor={"id": "b", "model": CLAUDE})]
    assert WEAK in codes(score_after(goal(), *rounds, seal(author=GPT), execution()).advisory_reasons)


def test_an_unknown_author_who_is_then_named_for_a_cycle_is_refused():
    memory = Memory(
        goal(), roles(), seal(), output(actor={"id": "a", "model": "mystery-1"}), execution(failed=1)
    )
    assert memory.refuses(hardening(implementer="mystery-1")) == ["shadow.unknown_independence"]


def test_roles_are_not_refused_for_what_had_gone_wrong_before_them():
    memory = Memory(goal(), output(actor={"id": "a", "model": GPT}), seal(author=GPT))
    assert memory.refuses(roles(implementer=CLAUDE, seal_authors=[GEMINI])) == []


def test_one_model_is_one_lineage_even_behind_the_declared_implementers_family():
    declared = roles(seal_authors=[{"model": "mystery-1", "family": "x"}])
    made = output(actor={"id": "gen", "model": "mystery-1", "family": "anthropic"})
    assert codes(score_after(goal(), declared, seal(), made, execution()).advisory_reasons) == [WEAK]


def test_an_undeclared_author_of_no_known_family_is_a_warning():
    found = score_after(
        goal(), output(actor={"id": "gen", "model": "mystery-1"}), roles(), seal(), execution()
    )
    assert (codes(found.warnings), found.advisory) == (["shadow.unknown_independence"], False)


def test_a_seal_by_an_author_who_is_known_only_by_family_counts():
    assert codes(score_after(roles(), seal(author={"family": "anthropic"})).advisory_reasons) == [WEAK]


@pytest.mark.parametrize(
    "unknown",
    [
        pytest.param(output(actor={"id": "a", "model": "m"}), id="of an output"),
        pytest.param(seal(suite="x", author="m"), id="of a seal"),
    ],
)
def test_an_unknown_author_whom_nobody_declared_warns_in_either_order(unknown):
    for order in ([unknown, roles()], [roles(), unknown]):
        found = score_after(goal(), *order)
        assert (codes(found.warnings), found.advisory) == (["shadow.unknown_independence"], False)
