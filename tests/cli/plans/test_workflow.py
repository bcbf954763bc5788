"""Freeze, observe, amend, export and summarise, from the shell."""

import csv
import json

import pytest

from support import plans
from support.saving import SAVED


@pytest.fixture
def freeze(shell, tmp_path):
    def run(*flags, code=0, **of_inputs):
        return shell(
            "plan", "freeze", *plans.input_flags(tmp_path, plans.inputs(**of_inputs)), *flags, code=code
        )

    return run


def frozen_id(freeze, *flags, **of_inputs):
    return freeze("--maturity", "N3", "--json", *flags, **of_inputs).json["plan_id"]


def observe_result(shell, *flags, code=0, **of_result):
    return shell(
        "outcome", "observe", "--result", "-", "--json", *flags, stdin=plans.result(**of_result), code=code
    )


def outcomes(shell):
    return [(plan["outcome"], plan["evidence"]) for plan in shell("status", "--json").json["plans"]]


def test_the_whole_workflow(shell, freeze):
    assert "Evidence: pre_outcome" in freeze("--maturity", "n3", risk="medium").out
    observe_result(shell, "--review-units", "2", "--no-escaped-defect")
    shell("outcome", "amend", "--reason", "Found a month on", "--high-risk-escape")

    (plan,) = shell("status", "--run", "task/one", "--json").json["plans"]
    assert plan.pop("days_late") > 300
    assert plan == {
        "arms": {},
        "arm": None,
        "plan_id": plan["plan_id"],
        "maturity": "N3",
        "selected_choice_id": "portfolio:beta+gamma",
        "baseline_choice_id": "portfolio:alpha",
        "outcome": "succeeded",
        "escaped_defect": True,
        "timing": "recorded",
        "evidence": "pre_outcome",
        "warnings": [],
    }
    record = shell("outcome", "export").json
    assert record["observed_process"]["actual_cost"]["review_units"] == 2
    assert record["observed_process"]["actual_cost"]["compute_units"] == 0.5
    assert record["comparison"]["baseline_matches_actual"] is True
    assert record["limitations"][0].endswith("Found a month on")
    assert "100.0% (1 of 1; 20.7% to 100.0%)" in shell("cohort").out
    assert shell("cohort", "promotion").out.count("short of data") == 5
    shell("replay")


def test_the_default_is_a_dry_run_and_an_abstention_exits_0(freeze):
    done = freeze("--repository", "another")
    assert "nothing (abstained)" in done.out
    assert "verifier-pool-binding: The pool names" in done.out
    assert "Evidence: dry_run" in done.out


def test_dry_run_needs_no_ledger_and_its_plan_is_never_evidence(shell, freeze, tmp_path):
    done = freeze("--dry-run", "--maturity", "N3", "--json", "--output", "new/folder/plan.json")
    assert json.loads((tmp_path / "new/folder/plan.json").read_text()) == done.json
    assert not (tmp_path / "evidence.db").exists()
    shell("import", "new")
    assert outcomes(shell) == [(None, "unproven")]


@pytest.mark.parametrize("path", ["kept.json", "kept.json/plan.json", "."])
def test_output_never_overwrites_and_then_nothing_is_recorded(freeze, tmp_path, path):
    (tmp_path / "kept.json").write_text("kept")
    freeze("--output", path, code=2)
    assert (tmp_path / "kept.json").read_text() == "kept"
    assert not (tmp_path / "evidence.db").exists()


def test_a_dash_is_standard_output_and_no_file(shell, freeze, tmp_path):
    plan_id = freeze("--output", "-").json["plan_id"]
    shell("outcome", "observe", "--outcome", "failed")
    assert shell("outcome", "export", "--output", "-").json["plan_id"] == plan_id
    assert not (tmp_path / "-").exists()


@pytest.mark.slow
def test_a_refused_plan_leaves_no_file(shell, freeze, tmp_path):
    observe_result(shell)
    assert freeze("--maturity", "N3", "--output", "p.json", "--json", code=1).codes == [
        "hindsight.outcome_known"
    ]
    assert not (tmp_path / "p.json").exists()


def test_freezing_again_adds_nothing_and_names_the_first_run(shell, freeze):
    assert freeze("--maturity", "N3").out == freeze("--maturity", "N3", "--run", "other").out
    assert len(shell("log", "--json").json) == 1


@pytest.mark.parametrize("saved", SAVED)
def test_inputs_give_the_same_plan_however_they_were_saved(shell, freeze, tmp_path, saved):
    expected = freeze("--dry-run", "--json", unit="tâche").json
    flags = plans.input_flags(tmp_path, plans.inputs("tâche"))
    for path in flags[1::2]:
        path.write_bytes(SAVED[saved](json.dumps(json.loads(path.read_text()), indent=1, ensure_ascii=False)))
    assert shell("plan", "freeze", *flags, "--json").json == expected


def test_a_bad_input_is_named_with_its_file_and_field(freeze):
    done = freeze(verifiers=[plans.verifier("a", alpha=0)], code=2)
    assert "verifier_pool.json: verifier_candidates[0].reliability.alpha" in done.err


def test_show_explains_the_choice(shell, freeze):
    freeze(verifiers=[plans.verifier("a", cost=2), plans.verifier("b"), plans.verifier("c", available=False)])
    shown = shell("plan", "show").out
    assert shown.count("pass ") == 9
    for words in (
        "Decided by review units",
        "left out: loses to b on review units",
        "left out: not available",
    ):
        assert words in shown
    assert shell("plan", "show", "absent", "--json", code=2).codes == ["usage.not_found"]


def test_show_takes_a_plan_of_any_policy(shell, ledger):
    ledger.append(plans.frozen())
    assert "synthetic 1" in shell("plan", "show", "p1").out


def test_a_result_joins_every_open_plan_of_its_subject_once(shell, freeze):
    frozen_id(freeze, unit="task/two")
    ours = [freeze("--json").json["plan_id"], frozen_id(freeze)]
    result = {"status": "failed", "finished_at": plans.now()}
    assert [plan["plan_id"] for plan in observe_result(shell, **result).json["plans"]] == ours
    observe_result(shell, ours[1], **result)
    assert outcomes(shell) == [("failed", "dry_run"), ("failed", "pre_outcome")]
    assert len(shell("log", "--run", "task/one", "--json").json) == 5


@pytest.mark.parametrize("status", ["inconclusive", "error", "timeout", "cancelled"])
def test_a_result_with_no_verdict_leaves_the_outcome_unknown(shell, freeze, status):
    freeze()
    observe_result(shell, status=status)
    assert outcomes(shell) == [("unknown", "dry_run")]


@pytest.mark.parametrize("other", [{"unit": "task/two"}, {"revision": "d" * 40}])
def test_a_result_has_to_match_the_plan_that_is_named(shell, freeze, other):
    plan_id = frozen_id(freeze)
    assert observe_result(shell, plan_id, code=1, **other).codes == ["outcome.plan_mismatch"]
    assert shell("plan", "show", "--json").json["status"]["timing"] == "pending"


def test_a_result_has_to_match_the_only_open_plan_of_the_run_that_is_named(shell, freeze):
    freeze("--run", "ours")
    assert observe_result(shell, "--run", "ours", unit="task/two", code=1).codes == ["outcome.plan_mismatch"]
    assert observe_result(shell, "--run", "ours").json["plans"][0]["outcome"] == "succeeded"
    assert observe_result(shell, "--run", "ours", unit="task/three").json["plans"] == []


def test_measurements_that_reach_no_plan_are_not_dropped_in_silence(shell):
    assert "recorded no measurement" in observe_result(shell, "--escaped-defect").err


def test_the_outcome_is_the_first_attempts_in_any_order(shell, freeze):
    plan_id = frozen_id(freeze)
    assert observe_result(shell, attempt=2, code=1).codes == ["outcome.later_attempt"]
    observe_result(shell, status="failed")
    observe_result(shell, plan_id, attempt=3)
    assert outcomes(shell) == [("failed", "pre_outcome")]


def test_a_later_attempt_joins_open_plans_to_the_first(shell, freeze, ledger):
    frozen_id(freeze)
    ledger.append(plans.reported(status="failed"))
    observe_result(shell, attempt=2)
    assert outcomes(shell) == [("failed", "pre_outcome")]


def test_a_result_that_predates_the_plan_is_kept_though_its_outcome_is_refused(shell, freeze):
    frozen_id(freeze)
    done = observe_result(shell, finished_at="2025-08-30T00:00:00Z", code=1)
    assert done.codes == ["hindsight.outcome_predates_plan"]
    assert "The result is recorded (entry 2)" in done.out
    shell("outcome", "observe", "--outcome", "succeeded")
    assert outcomes(shell) == [("succeeded", "unproven")]


@pytest.mark.parametrize(
    "flags", [["--outcome", "succeeded"], ["--observed-at", plans.CAPTURED], ["--review-units", "-1"]]
)
def test_flags_cannot_overrule_a_result(shell, freeze, flags):
    freeze()
    observe_result(shell, *flags, status="failed", code=2)
    assert len(shell("log", "--json").json) == 1


def test_an_observation_file_is_joined_with_the_flags(shell, freeze):
    freeze()
    observation = {"outcome": "Rejected", "observed_at": plans.CAPTURED, "actual_cost": {"compute_units": 1}}
    observe = ("outcome", "observe", "--observation", "-")
    assert (
        "its own observed_at" in shell(*observe, "--observed-at", plans.now(), stdin=observation, code=2).err
    )
    assert "escaped: is not a known" in shell(*observe, stdin=observation | {"escaped": True}, code=2).err
    shell(*observe, "--review-units", "2", stdin=observation | {"remarks": "From a later revision."})
    record = shell("outcome", "export").json
    assert record["limitations"][0].endswith("not read: remarks.")
    process = record["observed_process"]
    assert (process["outcome"], process["observed_at"]) == ("rejected", plans.CAPTURED)
    assert list(process["actual_cost"].values()) == [None, 1, 2, None]


def test_a_plan_is_guessed_only_when_one_fits_and_a_retry_finds_its_own(shell, freeze):
    first, second = frozen_id(freeze), frozen_id(freeze, unit="task/two")
    observe = ("outcome", "observe", "--outcome", "failed")
    assert second in shell(*observe, code=2).err
    shell(*observe, "--run", "task/one", "--id", "once")
    assert shell(*observe, "--id", "once", "--json").json["plans"][0]["plan_id"] == first
    assert "no outcome yet" in shell("outcome", "export", second, code=2).err


def test_cohort_prints_json_and_csv_with_the_same_figures(shell, freeze):
    frozen_id(freeze, risk="high")
    observe_result(shell)
    flags = ("cohort", "--by", "Risk-Class", "--since", "2026-01-10")
    (group,) = shell(*flags, "--json").json["groups"]
    (row,) = csv.DictReader(shell(*flags, "--csv").out.splitlines())
    assert row["risk_class"] == group["by"]["risk_class"] == "high"
    timings = {name.removeprefix("timings_"): int(row[name]) for name in row if name.startswith("timings_")}
    assert timings == {"anchored": 0, "recorded": 1, "declared": 0, "hindsight": 0, "pending": 0}
    assert float(row["success_low"]) == group["success"]["low"]
    unknown = dict.fromkeys(("rate", "low", "high", "anytime_low", "anytime_high"))
    assert group["escaped_defect"] == {"count": 0, "of": 0, **unknown}
    assert shell("cohort", "--until", "2026-01-10", "--json").json == {"groups": []}


def test_a_bad_day_is_quoted_as_typed_and_a_day_for_a_time_is_spelled_out(shell, freeze):
    frozen_id(freeze)
    assert "'2026-13-01' is not a time" in shell("cohort", "--since", "2026-13-01", code=2).err
    assert "write 2026-06-01T00:00:00Z for UTC" in shell("cohort", "--as-of", "2026-06-01", code=2).err


def test_a_cohort_is_registered_and_judged_by_name(shell, freeze):
    shell("cohort", "register", "q1", "--risk-class", "low", "--min-plans", "1")
    assert shell("cohort", "register", "q1", "--json", code=1).codes == ["cohort.already_registered"]
    frozen_id(freeze)
    observe_result(shell, "--review-units", "1", "--no-escaped-defect")
    assert shell("cohort", "promotion", "q1", "--json").json["policies"][0]["all_met"] is True
    assert shell("cohort", "--name", "q1", "--format", "idkmesh").json["counts"]["joined"] == 1
    assert "after `promotion`" in shell("cohort", "--policy", "x", "promotion", code=2).err


def test_a_cohort_with_no_plans_yet_has_a_whole_title(shell):
    shell("cohort", "register", "q1", "--policy", "router")
    assert shell("cohort", "promotion", "q1").out.startswith("router, pre_outcome plans: 0\n")
