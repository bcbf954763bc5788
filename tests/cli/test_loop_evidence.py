"""`loop-evidence`, which needs no ledger."""

import json
from functools import partial

import pytest

from support.packets import one_round, packet
from support.samples import sample
from support.saving import SAVED


@pytest.fixture
def script(shell):
    return partial(shell, script="loop-evidence")


def changed(path, value=...):
    """A complete packet with one member set, or removed."""
    parent = document = packet()
    for step in path[:-1]:
        parent = parent[step]
    if value is ...:
        del parent[path[-1]]
    else:
        parent[path[-1]] = value
    return document


@pytest.mark.slow
def test_init_prints_a_template_that_is_a_valid_active_loop(shell, tmp_path):
    template = shell.spawn("init", 'Say "héllo"', script="loop-evidence")
    (tmp_path / "evidence.json").write_text(template.out, encoding="utf-8")

    assert template.json["goal"] == {"objective": 'Say "héllo"', "status": "active", "codex_goal_used": True}
    assert {"independence", "recorder"} < set(template.json)
    assert shell.spawn("validate", "--strict", "evidence.json", script="loop-evidence").out == "valid\n"
    assert not (tmp_path / "evidence.db").exists()


def test_a_complete_packet_is_valid_without_a_goal_id(script):
    done = script("validate", "-", "--strict", "--require-complete", stdin=packet())
    assert (done.out, done.err) == ("valid\n", "")


def test_the_example_of_the_protocols_own_text_is_valid(script):
    (source,) = sample("../specs").glob("003_*")
    text = source.read_text(encoding="utf-8")
    example, _ = json.JSONDecoder().raw_decode(text, text.index("{"))

    assert script("validate", "-", stdin=example).out == "valid\n"


@pytest.mark.parametrize(
    ("document", "place"),
    [
        (changed(["goal", "objective"]), "goal.objective"),
        (changed(["goal", "objective"], " "), "goal.objective"),
        (changed(["goal", "status"], "done"), "goal.status"),
        (changed(["goal", "status"], "active"), "goal.status"),
        (changed(["rounds"], []), "rounds"),
        (changed(["rounds", 0, "generator"]), "rounds[0].generator"),
        (changed(["rounds", 0, "evaluator"]), "rounds[0].evaluator"),
        (changed(["rounds", 0, "evaluator", "findings"]), "rounds[0].evaluator.findings"),
        (
            changed(["rounds", 0, "evaluator", "findings", "critical"], ["x"]),
            "rounds[0].evaluator.findings.critical",
        ),
        (changed(["rounds", 0, "route"], "continue"), "goal.status"),
        (changed(["rounds", 0, "route"], "ship"), "rounds[0].route"),
        (changed(["rounds", 0, "generator", "route"], "complete"), "rounds[0].generator"),
        (packet(one_round(blocking=[{"summary": "x"}])), "rounds[0].route"),
        (packet(one_round(important=[{"summary": "x"}])), "rounds[0].route"),
        (packet(one_round(), one_round()), "rounds[1].generator"),
        (changed(["acceptance"], []), "rounds[0].route"),
        (changed(["independence", "roles_simulated"]), "independence.roles_simulated"),
        (changed(["independence", "roles_simulated"], "false"), "independence.roles_simulated"),
        (changed(["independence", "roles_simulated"], True), "independence"),
        (changed(["independence", "subagent_tools_available"], False), "independence"),
        (changed(["recorder", "role"], "generator"), "recorder.role"),
        (changed(["recorder", "produced_evaluator_output"], True), "recorder.produced_evaluator_output"),
        (changed(["goal", "labels"], {"team": 1}), "goal.labels.team"),
        (changed(["goal", "independence"], {"roles_simulated": True}), "goal.independence"),
        (changed(["rounds", 0, "note"], 5), "rounds[0].note"),
        (changed(["rounds", 0, "acceptance"], [{"criterion": "Fast", "met": False}]), "rounds[0].route"),
        ([], "the document"),
    ],
)
def test_a_problem_is_named_by_its_path(script, document, place):
    done = script("validate", "-", stdin=document, code=1)
    assert done.out == ""
    assert done.err.startswith(f"error: {place}: ")


def test_every_problem_is_listed(script):
    document = packet(one_round(summary="", blocking=[{"summary": "x"}], missing_evidence=[{"summary": "y"}]))
    assert len(script("validate", "-", stdin=document, code=1).err.splitlines()) == 3


def test_a_malformed_part_does_not_hide_the_problems_of_the_others(script):
    document = packet(one_round("ship"), one_round(blocking=[{"summary": "x"}]))
    del document["goal"]["objective"]

    lines = script("validate", "-", stdin=document, code=1).err.splitlines()

    assert [line.split(": ")[1] for line in lines] == ["goal.objective", "rounds[0].route", "rounds[1].route"]


def test_a_disclosed_simulation_is_valid_as_blocked(script):
    document = packet(one_round("blocked"))
    document["independence"] = {
        "subagent_tools_available": False,
        "roles_simulated": True,
        "complete_adversarial_loop": False,
        "statement": "This run was not a complete adversarial loop.",
    }
    assert script("validate", "-", stdin=document).out == "valid\n"


@pytest.mark.parametrize(
    "document",
    [
        changed(["independence"]),
        changed(["recorder"]),
        changed(["goal", "codex_goal_used"], False),
        packet(one_round(residual_risk=["A bare string"])),
    ],
)
def test_a_loose_form_is_a_warning_unless_strict(script, document):
    assert "packet.loose_form" in script("validate", "-", stdin=document).err
    assert script("validate", "-", "--strict", stdin=document, code=1).err.startswith("error: ")


def test_require_complete_fails_an_unfinished_loop(script):
    document = packet(one_round("continue"))
    script("validate", "-", stdin=document)
    assert "not complete" in script("validate", "-", "--require-complete", stdin=document, code=1).err


@pytest.mark.parametrize(
    ("content", "cause"),
    [(b"", "empty"), (b'{"goal": ', "line 1"), (b"\xff\xfe\xfd", "UTF"), (b'{"a": 1, "a": 2}', "duplicate")],
)
def test_unreadable_json_exits_1(script, content, cause):
    assert cause in script("validate", "-", stdin=content, code=1).err


def test_a_missing_file_exits_1(script):
    assert "nowhere.json" in script("validate", "nowhere.json", code=1).err


@pytest.mark.parametrize("way", SAVED)
def test_a_packet_is_read_however_it_was_saved(script, way):
    text = json.dumps(packet(), indent=2, ensure_ascii=False)
    assert script("validate", "-", stdin=SAVED[way](text)).out == "valid\n"
