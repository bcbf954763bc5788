"""What of a synthetic loop its packet keeps."""

import pytest

from support import policy
from support.loops import event, findings, goal, output, route

SIMULATED = {"subagent_tools_available": False, "roles_simulated": True, "complete_adversarial_loop": False}


@pytest.fixture
def exported(ledger):
    def exported(*events):
        ledger.append_many(events)
        return ledger.packet("r")

    return exported


def test_what_the_ledger_observed_is_not_passed_on_as_a_claim(exported):
    start = policy.start()
    start["data"]["session"] = "synthetic"

    document = exported(start, policy.made("a"), policy.seen("a", important=["It is slow"]))

    (only,) = document["rounds"]
    assert set(document["goal"]) == {"objective", "status"}
    assert "git_change" not in only["generator"]
    assert set(only["evaluator"]) == {"findings", "checks"}
    assert only["evaluator"]["findings"]["important"] == ["It is slow"]


def test_an_executed_check_is_passed_on_if_it_is_current_or_its_failure_is_unanswered(exported):
    earlier = [policy.made("a"), policy.ran("a", name="stale"), policy.ran("a", 2, name="failed")]
    later = [findings(), route("continue"), policy.made("b", checks=[]), policy.ran("b", name="current")]

    listed = exported(goal(), *earlier, *later)["rounds"][1]["generator"]["checks"]

    assert sorted(listed, key=lambda check: check["name"]) == [
        {"name": "current", "result": "pass", "exit_code": 0},
        {"name": "failed", "result": "fail", "exit_code": 2},
    ]


def test_every_evaluation_of_a_round_is_kept(exported):
    second = findings(checks=[{"name": "lint", "result": "fail"}])
    second["data"]["note"] = "Looked again"

    evaluation = exported(goal(), output(), findings(), second)["rounds"][0]["evaluator"]

    assert [check["name"] for check in evaluation["checks"]] == ["pytest", "lint"]
    assert evaluation["note"] == "Looked again"


def test_a_route_after_a_closed_round_is_a_round_of_its_own(exported):
    document = exported(goal(), output(), findings(), route("continue"), route("blocked"))

    assert [one["route"] for one in document["rounds"]] == ["continue", "blocked"]


def test_a_route_after_a_reopening_replaces_the_completion(exported):
    reopened = event("loop.reopened", {"reason": "It broke"})

    document = exported(goal(), output(), findings(), route("complete"), reopened, route("blocked"))

    assert [one["route"] for one in document["rounds"]] == ["blocked"]


def test_simulated_roles_stay_disclosed_once_whatever_is_said_later(exported):
    said = "This was NOT a complete adversarial loop."
    start = goal(independence=SIMULATED | {"statement": said})
    later = SIMULATED | {"statement": "Still not a complete adversarial loop."}

    document = exported(start, output(independence={"statement": "Not the loop's"}))
    restated = exported(route("blocked", independence=later))

    assert (document["independence"], "recorder" in document) == (SIMULATED | {"statement": said}, False)
    assert restated["independence"] == later


def test_a_later_statement_neither_hides_the_simulation_nor_is_lost_to_a_blank_one(exported):
    start = goal(independence=SIMULATED | {"statement": "This was not a complete adversarial loop."})
    later = [
        route("blocked", independence={"subagent_tools_available": False, "statement": said})
        for said in ("Stuck.", "")
    ]

    statement = exported(start, later[0], output(), later[1])["independence"]["statement"]

    assert statement == "Stuck. Roles were simulated: this was not a complete adversarial loop."


@pytest.mark.parametrize(
    "events",
    [
        pytest.param([goal(), output(by_main_agent=True)], id="no policy"),
        pytest.param([policy.start(), policy.made("a", by_main_agent=True)], id="a policy"),
    ],
)
def test_a_packet_admits_that_the_main_agent_wrote_the_output(exported, events):
    assert exported(*events)["recorder"]["produced_generator_output"] is True
