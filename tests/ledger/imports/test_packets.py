"""Evidence packets into the ledger, and out again."""

import json

import pytest

from evidence_ledger.projections.loops.packets.document import template
from evidence_ledger.projections.loops.packets.steps import judge
from support.loops import codes, complete_loop, event, findings, goal, output, route
from support.packets import one_round, packet
from support.saving import SAVED

FIRST = one_round("continue", "A first try", blocking=[{"summary": "It leaks"}])


@pytest.fixture
def load(ledger, tmp_path):
    def load(document, run=None):
        path = tmp_path / "packet.json"
        path.write_bytes(document if isinstance(document, bytes) else json.dumps(document).encode())
        (result,) = ledger.import_files([path], run=run)
        return result

    return load


def test_a_packet_becomes_a_run_named_for_its_content(ledger, load):
    result = load(packet(FIRST, one_round()))

    assert (result.result, result.added) == ("imported", 7)
    assert result.run.startswith("réparer-the-login-")
    assert ledger.gate(result.run).passed


@pytest.mark.parametrize("way", SAVED)
def test_the_same_packet_adds_nothing_however_it_was_saved(load, way):
    first = load(packet())
    again = load(SAVED[way](json.dumps(packet(), indent=1, ensure_ascii=False, sort_keys=True)))
    assert (again.result, again.run, again.added) == ("unchanged", first.run, 0)


def test_a_blank_template_round_is_skipped(ledger, load):
    assert load(template("Fix it"), "r").added == 1
    assert ledger.status("r").loop.rounds == 0


def test_events_are_kept_up_to_an_unsupported_complete(ledger, load):
    result = load(packet(one_round(blocking=[{"summary": "It leaks"}])), "r")

    assert (result.result, result.added, codes(result.reasons)) == (
        "refused",
        3,
        ["loop.unresolved_findings"],
    )
    loop = ledger.status("r").loop
    assert (loop.status, loop.refused_completions) == ("active", 1)


def test_a_packet_that_has_grown_adds_only_its_new_events(ledger, load):
    grown = [template("Réparer the login"), packet(FIRST), packet(FIRST, one_round())]
    assert [load(document, "r").added for document in grown] == [1, 3, 3]
    assert ledger.gate("r").passed


@pytest.mark.parametrize(
    "rewritten", [packet(one_round("continue", "A first try")), template("Réparer the login")]
)
def test_a_packet_whose_earlier_events_changed_is_refused(ledger, load, rewritten):
    load(packet(FIRST), "r")

    result = load(rewritten, "r")

    assert (result.result, result.added, codes(result.reasons)) == ("refused", 0, ["packet.rewritten"])
    assert ledger.status("r").loop.findings.blocking == ("It leaks",)


def test_a_bad_file_does_not_stop_the_others(shell, tmp_path):
    folder = tmp_path / "packets"
    folder.mkdir()
    (folder / "a.json").write_text('{"goal": ')
    (folder / "b.json").write_text(json.dumps(packet()))
    (folder / "c.json").write_text('{"something": "else"}')

    done = shell("import", "packets", "--json", code=2)

    results = {row["path"]: row["result"] for row in done.json}
    assert results == {
        "packets/a.json": "malformed",
        "packets/b.json": "imported",
        "packets/c.json": "skipped",
    }
    shell("gate")


def test_an_imported_packet_is_exported_as_it_came(ledger, load):
    document = packet(FIRST, one_round())
    load(document, "r")
    assert ledger.packet("r") == document


@pytest.mark.parametrize(
    "history",
    [
        [goal()],
        [goal(), output()],
        [goal(), route("blocked", generator="not a part of the round")],
        [goal(), event("check.executed", {"name": "tests", "command": ["pytest"], "exit_code": 1})],
        [
            goal(),
            output(),
            route("blocked"),
            output(),
            findings(),
            findings(important=["x"]),
            route("continue"),
        ],
        complete_loop(),
        [
            *(goal(), output(checks=[])),
            event("check.executed", {"name": "tests", "command": ["pytest"], "exit_code": 0}),
            *(findings(), route("complete")),
        ],
    ],
)
def test_an_exported_loop_is_a_valid_packet_with_the_same_verdict(ledger, load, history):
    ledger.append_many(history)
    exported = ledger.packet("r")
    load(exported, "again")

    before, after = ledger.status("r").loop, ledger.status("again").loop

    assert judge(exported).errors == ()
    assert (after.status, after.rounds, after.findings) == (before.status, before.rounds, before.findings)
