"""Who may play which part in a loop, and what has to be disclosed, on synthetic events."""

import pytest

from evidence_ledger import Ledger
from support.loops import complete_loop, findings, goal, output, refusal, route
from support.memory import Memory
from support.policy import made, said, seen

SIMULATED = {"roles_simulated": True, "statement": "This was NOT a complete  adversarial loop."}


@pytest.mark.parametrize("name", ["gen", "GEN", " Gen "])
def test_a_generator_cannot_evaluate(ledger, name):
    ledger.append_many([goal(), output(actor="gen")])
    assert refusal(ledger, findings(actor=name)) == ["loop.self_evaluation"]


def test_a_generator_of_an_earlier_round_cannot_evaluate(ledger):
    ledger.append_many([goal(), output(actor="a"), findings(), route("continue"), output(actor="b")])
    assert refusal(ledger, findings(actor="a")) == ["loop.self_evaluation"]


def test_a_generator_may_evaluate_another_run(ledger):
    ledger.append_many([goal("a"), output("a", actor="x"), goal("b"), output("b"), findings("b", actor="x")])
    assert ledger.status("b").loop.awaiting == "route"


@pytest.mark.parametrize(("recorder", "steps"), [("gen", 1), ("gen", 2), ("eval", 2), ("eval", 3)])
def test_the_recorder_is_neither_generator_nor_evaluator(ledger, tmp_path, recorder, steps):
    ledger.append_many(complete_loop()[:steps])
    with Ledger.open(tmp_path / "evidence.db", recorder=recorder) as theirs:
        assert refusal(theirs, complete_loop()[steps]) == ["loop.recorder_is_author"]


@pytest.mark.parametrize("extra", [{"route": "complete"}, {"route": "continue"}, {"status": "Complete"}])
def test_the_generator_declares_no_route(ledger, extra):
    ledger.append(goal())
    assert refusal(ledger, output(**extra)) == ["loop.role_overstepped"]


def test_the_generator_does_not_choose_complete(ledger):
    ledger.append_many(complete_loop()[:3])
    assert refusal(ledger, route("complete") | {"actor": "gen"}) == ["loop.role_overstepped"]


def test_the_evaluator_lists_no_artifacts(ledger):
    ledger.append_many([goal(), output()])
    attempt = findings()
    attempt["data"]["artifacts"] = ["login.py"]
    assert refusal(ledger, attempt) == ["loop.role_overstepped"]


def test_a_simulation_must_be_disclosed(ledger):
    assert refusal(ledger, goal(independence={"roles_simulated": True})) == ["loop.simulation_undisclosed"]


def test_a_disclosed_simulation_may_evaluate_itself_but_only_end_blocked(ledger):
    ledger.append_many([goal(independence=SIMULATED), output(actor="main"), findings(actor="main")])
    taken_back = {"roles_simulated": False, "complete_adversarial_loop": True}

    assert refusal(ledger, route("complete")) == ["loop.not_adversarial"]
    assert refusal(ledger, route("complete", independence=taken_back)) == ["loop.not_adversarial"]
    ledger.append(route("blocked"))


@pytest.mark.parametrize(
    ("extra", "oversteps"),
    [
        pytest.param({"status": " Done"}, True, id="done, in any spelling"),
        pytest.param({"route": "x"}, True, id="any route"),
        pytest.param({"status": "working"}, False, id="another status"),
        pytest.param({"status": 1}, False, id="a status that is no word"),
    ],
)
def test_a_generator_may_report_any_status_but_completion(extra, oversteps):
    assert Memory(goal()).refuses(output(**extra)) == (["loop.role_overstepped"] if oversteps else [])


@pytest.mark.parametrize(
    "review",
    [
        pytest.param(said(), id="claimed"),
        pytest.param(seen("a"), id="observed"),
    ],
)
def test_only_a_claimed_review_is_refused_for_naming_artifacts(review):
    sent = review | {"data": review["data"] | {"artifacts": ["calc.py"]}}
    expected = ["loop.role_overstepped"] if review["type"] == "evaluator.findings" else []
    assert Memory(goal(), made("a")).refuses(sent) == expected


@pytest.mark.parametrize(
    ("steps", "attempt", "recorder", "is_refused"),
    [
        pytest.param(1, output(), "GEN", True, id="the generator records its output, in capitals"),
        pytest.param(2, findings(), "gen", True, id="the generator records the review"),
        pytest.param(2, findings(), "eval", True, id="the evaluator records its review"),
        pytest.param(3, route("continue"), "eval", True, id="the evaluator records the route"),
        pytest.param(
            3,
            route("continue") | {"actor": "boss"},
            "boss",
            False,
            id="an orchestrator records its own route",
        ),
    ],
)
def test_no_author_records_unless_the_roles_are_simulated(steps, attempt, recorder, is_refused):
    rest = [output(), findings()][: steps - 1]
    assert Memory(goal(), *rest).refuses(attempt, recorder) == ["loop.recorder_is_author"] * is_refused
    assert Memory(goal(independence=SIMULATED), *rest).refuses(attempt, recorder) == []


def test_an_evaluator_who_generates_later_can_evaluate_no_more():
    memory = Memory(goal(), output(), findings(), route("continue"), output(actor="eval"))
    assert memory.refuses(findings()) == ["loop.self_evaluation"]
    memory.add(findings(actor="other"))
    assert memory.refuses(route("complete") | {"actor": "eval"}) == ["loop.role_overstepped"]
    assert memory.refuses(route("complete") | {"actor": "other"}) == []


def test_a_disclosed_simulation_cannot_also_claim_a_complete_loop():
    both = SIMULATED | {"complete_adversarial_loop": True}
    assert Memory().refuses(goal(independence=both)) == ["loop.simulation_undisclosed"]


@pytest.mark.parametrize(
    "first",
    [
        pytest.param(SIMULATED, id="simulated roles"),
        pytest.param({"complete_adversarial_loop": False}, id="a loop that is not adversarial"),
    ],
)
def test_saying_less_later_takes_back_no_admission(first):
    memory = Memory(goal(independence=first), output(), findings())
    later = route("complete", independence={"roles_simulated": False})
    assert memory.refuses(later) == ["loop.not_adversarial"]
