"""An entry is judged for ever by the rules that admitted it."""

from typing import Annotated

import pytest

from evidence_ledger import Ledger, Malformed, TamperedEntry, replay_export
from evidence_ledger.projections import engine
from evidence_ledger.projections.loops.events import GoalCreated
from evidence_ledger.schemas.base import Closed, Open, Since, json_reader
from support import forger
from support.loops import complete_loop, findings, goal, output, refusal, route


class Budget(Open):
    hours: int


class NextGoal(GoalCreated):
    budget: Annotated[Budget | None, Since(engine.RULES + 1)] = None


@pytest.fixture
def next_release(monkeypatch):
    """Calling it turns this process into a release with newer rules, and one more key on a goal."""

    def upgrade():
        monkeypatch.setattr(engine, "RULES", engine.RULES + 1)
        kind = engine.TYPES["goal.created"]._replace(model=lambda: NextGoal)
        monkeypatch.setitem(engine.TYPES, "goal.created", kind)
        forget()

    def forget():
        engine.model.cache_clear()
        engine._reader.cache_clear()

    yield upgrade
    forget()


def exported_under(ledger, tmp_path, *versions):
    ledger.append_many([goal(f"run-{number}") for number in range(len(versions))])
    rows = forger.read(tmp_path / "evidence.db")
    rows = [row | {"rules": version} for row, version in zip(rows, versions, strict=True)]
    return forger.as_export(tmp_path / "export.jsonl", forger.rechained(rows))


def test_an_audit_reports_the_range_of_rules(ledger, shell, tmp_path):
    export = exported_under(ledger, tmp_path, 1, 1, 2)

    assert replay_export(export).rules == (1, 2)
    assert "Admitted under rules 1 to 2\n" in shell("replay", export).out
    assert shell("verify", "--json").json["rules"] == [engine.RULES, engine.RULES]


@pytest.mark.parametrize(("versions", "seq"), [((2, 1), 2), ((1, 2, 1), 3), ((0,), 1), (("2",), 1)])
def test_rules_never_fall_and_start_at_one(ledger, tmp_path, versions, seq):
    with pytest.raises(TamperedEntry) as found:
        replay_export(exported_under(ledger, tmp_path, *versions))
    assert found.value.seq == seq


@pytest.mark.parametrize(
    "command", ["verify", "replay", "replay --rebuild", "status", "gate", "loop start More"]
)
def test_a_ledger_with_newer_rules_asks_for_an_upgrade(shell, tmp_path, command):
    path = tmp_path / "evidence.db"
    with Ledger.open(path) as ledger:
        ledger.append_many(complete_loop())
    rows = forger.read(path)
    rows.append(forger.following(rows[-1], "not.yet.invented", {}, rules=engine.RULES + 1))
    forger.write(path, forger.rechained(rows))

    assert "Upgrade" in shell(*command.split(), code=2).err
    assert forger.read(path) == rows


@pytest.mark.parametrize("newer", [{"rules": engine.RULES + 1}, {"v": 2}])
def test_an_export_from_a_newer_release_is_not_tampered_but_an_edited_number_is(
    ledger, shell, tmp_path, newer
):
    ledger.append(goal())
    rows = [row | newer for row in forger.read(tmp_path / "evidence.db")]

    shell("replay", forger.as_export(tmp_path / "edited.jsonl", rows), code=3)
    export = forger.as_export(tmp_path / "newer.jsonl", forger.rechained(rows))
    assert "Upgrade" in shell("replay", export, code=2).err
    assert "Upgrade" in shell("--ledger", "new.db", "restore", export, code=2).err


def test_a_key_that_gains_a_meaning_harms_no_entry_and_must_then_have_its_form(tmp_path, next_release):
    def budgeted(run, budget):
        return {"type": "goal.created", "run": run, "data": {"objective": "Ship", "budget": budget}}

    with Ledger.open(tmp_path / "evidence.db") as ledger:
        ledger.append_many([budgeted("old text", "lots"), budgeted("old lookalike", {"hours": 1})])
    next_release()
    with Ledger.open(tmp_path / "evidence.db") as ledger:
        with pytest.raises(Malformed, match=r"data\.budget"):
            ledger.append(budgeted("old program", "lots"))
        ledger.append(budgeted("new", {"hours": 2}))

        assert ledger.replay(rebuild=True).rules == (engine.RULES - 1, engine.RULES)
        budgets = [engine.read(entry.type, entry.data, entry.rules).budget for entry in ledger.log()]
    assert budgets == [None, None, Budget(hours=2)]


@pytest.mark.parametrize(
    ("change", "code"),
    [
        (output(checks=[{"name": "tests", "result": "40 passed, 2 cancelled"}]), "loop.failed_check"),
        (output(checks=[{"name": "tests", "result": True, "skipped": True}]), "loop.failed_check"),
        (findings() | {"data": findings()["data"] | {"verdict": "reject"}}, "loop.unresolved_findings"),
    ],
)
def test_a_word_that_rules_2_added_leaves_a_history_under_rules_1_clean(tmp_path, monkeypatch, change, code):
    history = [change if event["type"] == change["type"] else event for event in complete_loop()]
    with monkeypatch.context() as before, Ledger.open(tmp_path / "evidence.db") as ledger:
        before.setattr(engine, "RULES", 1)
        ledger.append_many(history)

    with Ledger.open(tmp_path / "evidence.db") as ledger:
        ledger.append_many(event | {"run": "new"} for event in history[:-1])
        assert refusal(ledger, route("complete", "new")) == [code]
        assert ledger.replay().rules == (1, engine.RULES)
        assert ledger.gate("r").passed


def test_a_closed_model_never_had_the_key():
    class Seal(Closed):
        runner: Annotated[str | None, Since(2)] = None

    assert json_reader(Seal, 2)(b'{"runner":"go"}', "data").runner == "go"
    for rules, sent in ((1, b'{"runner":"go"}'), (2, b'{"runner":5}')):
        with pytest.raises(Malformed, match=r"data\.runner"):
            json_reader(Seal, rules)(sent, "data")


def test_a_type_of_event_is_unknown_to_earlier_rules(ledger, tmp_path, monkeypatch):
    export = exported_under(ledger, tmp_path, 1)
    monkeypatch.setitem(engine.TYPES, "goal.created", engine.TYPES["goal.created"]._replace(since=2))
    engine._reader.cache_clear()

    with pytest.raises(TamperedEntry, match="not a type of event under rules 1"):
        replay_export(export)
