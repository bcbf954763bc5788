"""Text can be erased for good, and no hash, verdict or retry notices."""

import json
import sqlite3
from contextlib import closing

import pytest

from evidence_ledger import Ledger, Unavailable
from support import forger, loops, plans, shadow

SECRET = "sk-synthetic-0123456789abcdef"
WHY = ("--reason", "a leaked key")


def holders(folder):
    return [file.name for file in folder.iterdir() if SECRET.encode() in file.read_bytes()]


def test_the_text_leaves_the_file_its_wal_and_the_projections(shell, ledger, tmp_path):
    ledger.append(loops.goal(objective=f"Log in with {SECRET} " + "padding " * 2000))
    ledger.append_many([loops.output(), loops.findings(blocking=[{"summary": f"It prints {SECRET}"}])])
    before = forger.read(tmp_path / "evidence.db")
    assert shell("redact", 1, "/objective", "--everywhere", *WHY, "--json").json["also_redacted"] == [3]
    assert holders(tmp_path) == []  # while `ledger` still has the file open
    after = forger.read(tmp_path / "evidence.db")
    assert [row["hash"] for row in after[:3]] == [row["hash"] for row in before]
    assert after[0]["salt"] != before[0]["salt"]
    assert ledger.status("r").loop.objective == "[redacted]"
    ledger.append(loops.route("continue"))
    assert holders(tmp_path) == []
    listed = shell("replay", "--json").json["redactions"]
    assert listed[0] == {"seq": 1, "recorded_in": 4, "pointers": ["/objective"], "reason": "a leaked key"}


def test_a_repeat_does_not_claim_that_no_other_entry_holds_the_text(shell, ledger):
    ledger.append_many(loops.goal(run, objective=f"key {SECRET}") for run in "ab")
    command = ("redact", 1, "/objective", "--only-here", *WHY)
    assert [shell(*command, "--json").json["also_in"] for _ in range(2)] == [[2], None]
    said = shell(*command).out
    assert said.startswith("Already redacted: /objective of entry 1 (entry 3).")
    assert "cannot be searched for" in said


@pytest.fixture
def impatient(tmp_path):
    with Ledger.open(tmp_path / "evidence.db", wait=0.1) as ledger:
        yield ledger


def test_a_failure_to_remove_the_old_bytes_still_names_the_other_entries(impatient, tmp_path):
    ledger = impatient
    ledger.append_many(loops.goal(run, objective=SECRET) for run in "abc")
    with closing(sqlite3.connect(tmp_path / "evidence.db")) as reader:
        reader.execute("BEGIN")
        reader.execute("SELECT * FROM events").fetchall()
        with pytest.raises(Unavailable, match=r"still hold the text: 2, 3$"):
            ledger.redact(1, "/objective", reason="leak", everywhere=False)


def test_the_guard_is_back_after_a_redaction(shell, path):
    shell("redact", 2, "/summary", *WHY)
    with closing(sqlite3.connect(path)) as db, pytest.raises(sqlite3.IntegrityError, match="append-only"):
        db.execute("UPDATE events SET data = '{}'")


@pytest.mark.parametrize("event_id", ["first-try", None])
def test_a_retry_of_a_redacted_event_gets_its_first_receipt(ledger, tmp_path, event_id):
    goal = loops.goal(objective=SECRET, id=event_id)
    receipt = ledger.append(goal)
    ledger.redact(1, "/objective", reason="leak")
    assert ledger.append(goal) == receipt
    assert holders(tmp_path) == []


def test_other_content_under_a_redacted_events_id_is_still_a_conflict(ledger):
    ledger.append(loops.goal(objective=SECRET, id="a", note="one"))
    ledger.redact(1, "/objective", reason="leak")
    assert loops.refusal(ledger, loops.goal(objective="x", id="a", note="two")) == ["id.conflict"]
    ledger.append(loops.goal("literal", objective="[redacted]", id="b"))
    assert loops.refusal(ledger, loops.goal("literal", objective="x", id="b")) == ["id.conflict"]


def test_a_refusal_is_listed_can_be_redacted_and_is_not_written_again(shell, ledger, tmp_path):
    ledger.append(loops.goal(objective=SECRET))
    attempt = loops.route("complete", note=f"Used {SECRET}.")
    loops.refusal(ledger, attempt)
    assert "still hold the text: 2" in shell("redact", 1, "/objective", "--only-here", *WHY).out
    for pointer in ("/attempt/data/route", "/attempt/type", "/reasons"):
        assert shell("redact", 2, pointer, *WHY, "--json", code=1).codes == ["redaction.changes_verdict"]
    shell("redact", 2, "/attempt/data/note", *WHY)
    loops.refusal(ledger, attempt)
    assert holders(tmp_path) == []
    assert ledger.status("r").loop.refused_completions == 1


@pytest.mark.parametrize(("seq", "pointer"), [(2, "/checks/0/result"), (3, "/checks"), (4, "/route")])
def test_a_redaction_that_would_change_a_verdict_is_refused(shell, path, seq, pointer):
    before = forger.read(path)
    assert shell("redact", seq, pointer, *WHY, "--json", code=1).codes == ["redaction.changes_verdict"]
    assert forger.read(path) == before
    shell("replay")


def test_naming_less_is_advised_only_where_there_is_less_to_name(shell, path):
    one, several = (
        shell("redact", 2, pointer, *WHY, "--json", code=1).json["reasons"][0]["message"]
        for pointer in ("/checks/0/result", "/checks")
    )
    assert one == "a verdict rests on this text: entry 2 would be judged differently. Nothing was erased."
    assert several == f"{one} Name less of the entry."


def test_a_failure_cannot_be_erased_before_it_has_counted(shell, ledger):
    ledger.append_many([loops.goal(), loops.output(checks=[{"name": "pytest", "result": "3 failed"}])])
    shell("redact", 2, "/checks/0/result", *WHY, code=1)


def test_a_redaction_that_would_make_a_check_stale_is_refused(shell, ledger):
    check = {"name": "pytest", "command": ["pytest"], "exit_code": 0, "revision": "abc"}
    ledger.append_many([loops.goal(), loops.output(revision="abc"), loops.event("check.executed", check)])
    ledger.append_many([loops.findings(), loops.route("complete")])
    shell("redact", 2, "/revision", *WHY, code=1)


def test_a_revision_cannot_be_erased_before_a_check_is_held_against_it(shell, ledger):
    ledger.append_many([loops.goal(), loops.output(revision="abc")])
    shell("redact", 2, "/revision", *WHY, code=1)


def test_what_a_sealed_test_printed_can_be_erased_and_its_status_cannot(shell, ledger, tmp_path):
    execution = shadow.execution(failed=1)
    execution["data"]["sealed"][0] |= {"message": f"401 for {SECRET}", "actual": SECRET}
    seq = ledger.append_many([shadow.roles(), shadow.seal(), execution])[-1].seq
    shell("redact", seq, "/sealed/0/status", *WHY, code=1)
    shell("redact", seq, "/sealed/0/message", "/sealed/0/actual", *WHY)
    assert holders(tmp_path) == []
    shell("replay")


def test_a_key_in_a_checks_command_can_be_erased(shell, ledger, tmp_path):
    check = {"name": "smoke", "command": ["curl", "-u", SECRET], "exit_code": 0}
    ledger.append_many([loops.goal(), loops.output(), loops.event("check.executed", check)])
    shell("redact", 3, "/command/2", *WHY)
    assert holders(tmp_path) == []


def test_a_note_on_an_outcome_can_be_erased(shell, ledger, tmp_path):
    ledger.append(plans.frozen())
    ledger.append_many([plans.observed(), plans.amended(reason=SECRET, escaped_defect=True)])
    shell("redact", 3, "/reason", *WHY)
    assert holders(tmp_path) == []


def test_plans_and_what_binds_them_cannot_be_redacted(shell, ledger):
    ledger.freeze_plan(**plans.inputs())
    ledger.append(loops.event("verification.reported", {"result": {**plans.result(), "log": SECRET}}, "v"))
    assert shell("redact", 1, "/plan/kind", *WHY, "--json", code=1).codes == ["redaction.indelible"]
    shell("redact", 2, "/result/work_unit_id", *WHY, code=1)
    shell("redact", 2, "/result/log", *WHY)
    assert shell("redact", 3, "/reason", *WHY, "--json", code=1).codes == ["redaction.indelible"]
    shell("replay")


@pytest.mark.parametrize(
    ("arguments", "named"),
    [
        ((9, "/summary", *WHY), "no entry 9"),
        ((2, "summary", *WHY), "not a JSON Pointer"),
        ((2, "/sumary", *WHY), "/summary"),
        ((2, "/checks/1", *WHY), "nothing at"),
        ((2, "/_resolved", *WHY), "cannot be redacted"),
        ((2, "/summary", "--reason", " "), "a reason"),
        ((2, "/summary", "--reason", "\udcff"), "UTF-8"),
        ((1, "/objective", "--reason", "it said Fix the login"), "Reword"),
    ],
)
def test_a_redaction_that_makes_no_sense_changes_nothing(shell, path, arguments, named):
    before = forger.read(path)
    assert named in shell("redact", *arguments, code=2).err
    assert forger.read(path) == before


def test_the_same_redaction_twice_is_recorded_once_and_another_adds_to_it(shell, path):
    first = shell("redact", 2, "/summary", *WHY, "--json").json
    assert shell("redact", 2, "/data/summary", *WHY, "--json").json["seq"] == first["seq"] == 7
    shell("redact", 2, "/data/artifacts/0", "--only-here", *WHY)
    data = json.loads(forger.read(path)[1]["data"])
    assert (data["summary"], data["artifacts"]) == ("[redacted]", ["[redacted]"])
    shell("restore", "-", "--ledger", "new.db", stdin=shell("export").out)
    listed = shell("replay", "new.db", "--json").json["redactions"]
    assert [each["pointers"] for each in listed] == [["/summary"], ["/artifacts/0"]]


def test_a_redaction_does_not_launder_tampered_data(shell, path):
    forger.sql(path, "UPDATE events SET data = replace(data, 'login.py', 'other.py') WHERE seq = 2")
    assert "entry 2" in shell("redact", 2, "/summary", *WHY, code=3).err


def test_redacted_data_is_attested_from_its_record_on(shell, path):
    original = forger.read(path)[1]
    shell("redact", 2, "/summary", *WHY)
    forger.sql(path, "UPDATE events SET data = replace(data, 'login.py', 'other.py') WHERE seq = 2")
    assert shell("verify", "--json", code=3).json["seq"] == 2
    forger.sql(path, "UPDATE events SET salt = ?, data = ? WHERE seq = 2", original["salt"], original["data"])
    assert shell("verify", "--json", code=3).json["seq"] == 2


def test_only_a_redaction_after_the_checkpoint_needs_accepting(shell, kept, tmp_path):
    shell("redact", 2, "/summary", *WHY)
    assert "--accept-redaction 2" in shell("verify", *kept, code=1).err
    assert "but for the data of the redacted" in shell("verify", *kept, "--accept-redaction", 2).out
    (tmp_path / "kept").write_bytes(shell("checkpoint", "--key", "key").out.encode())
    assert "but for" not in shell("verify", *kept).out


def test_a_reader_that_keeps_old_bytes_is_reported_and_a_retry_removes_them(impatient, tmp_path):
    ledger = impatient
    ledger.append(loops.goal(objective=SECRET))
    with closing(sqlite3.connect(tmp_path / "evidence.db")) as reader:
        reader.execute("BEGIN")
        reader.execute("SELECT * FROM events").fetchall()
        with pytest.raises(Unavailable, match="Run the same command again"):
            ledger.redact(1, "/objective", reason="leak")
    assert ledger.redact(1, "/objective", reason="leak").receipt.seq == 2
    assert holders(tmp_path) == []
