"""Whatever is done to a stored row, `verify` exits 3 and names its position."""

import pytest

from evidence_ledger import Entry
from support import forger, loops

CHANGES = {
    "other text": "{column} || 'x'",
    "a blob of the same bytes": "CAST({column} AS BLOB)",
    "not UTF-8": "CAST(x'ff41' AS TEXT)",
    "empty": "''",
    "a number": "7.5",
}


def caught(shell, *arguments):
    return shell("verify", "--json", *arguments, code=3).json["seq"]


def test_an_honest_log_says_what_is_shown_and_what_is_not(shell, path):
    report = shell("verify", "--json").json
    assert (report["passed"], report["entries"], report["beyond_checkpoint"]) == (True, 6, 6)
    assert report["head"] == forger.read(path)[-1]["hash"]
    assert [claim["code"] for claim in report["shown"]] == ["claim.chain"]
    unshown = ["claim.checkpoint", "claim.timestamps", "claim.rules", "claim.projections"]
    assert [claim["code"] for claim in report["not_shown"]] == unshown
    assert "Not shown:" in shell("verify").out


@pytest.mark.parametrize("column", [column for column in Entry._fields if column != "seq"])
def test_any_change_to_any_column_is_named(shell, path, column):
    honest = path.read_bytes()
    for seq in (2, 6):  # every column has a value in the one, and the other is last
        for change in CHANGES.values():
            path.write_bytes(honest)
            before = forger.sql(path, f"SELECT quote({column}) FROM events WHERE seq = ?", seq)
            if before == [("NULL",)] and "{column}" in change:
                continue
            forger.sql(
                path, f"UPDATE events SET {column} = {change.format(column=column)} WHERE seq = ?", seq
            )
            assert caught(shell) == seq, change


@pytest.mark.parametrize(
    "change",
    [
        "salt = upper(salt)",
        "salt = salt || ' '",
        "salt = salt || '7b', data = substr(data, 2)",
        "hash = upper(hash)",
        "data = data || ' '",
        "actor_id = NULL",
        "seq = 0",
        "seq = -4",
        "seq = 99",
    ],
)
@pytest.mark.parametrize("seq", [2, 3])
def test_a_change_that_keeps_the_meaning_or_the_bytes_is_named(shell, path, change, seq):
    forger.sql(path, f"UPDATE events SET {change} WHERE seq = ?", seq)
    assert caught(shell) == seq


@pytest.mark.parametrize("number", [0, -1, 7])
def test_a_renumbered_last_row_is_named(shell, path, number):
    forger.sql(path, "UPDATE events SET seq = ? WHERE seq = 6", number)
    assert caught(shell) == 6


def test_a_row_added_before_the_first_is_named(shell, path):
    rows = forger.read(path)
    forger.write(path, [{**rows[0], "seq": 0, "id": "stray"}, *rows])
    assert caught(shell) == 0


@pytest.mark.parametrize("seq", [1, 3, 5])
def test_a_deleted_row_is_named(shell, path, seq):
    forger.sql(path, "DELETE FROM events WHERE seq = ?", seq)
    assert f"entry {seq} is missing" in shell("verify", code=3).err


def test_swapped_rows_are_named(shell, path):
    rows = forger.read(path)
    rows[2]["seq"], rows[3]["seq"] = 4, 3
    forger.write(path, rows)
    assert caught(shell) == 3


def test_the_first_of_several_faults_is_the_one_named(shell, path):
    forger.sql(path, "UPDATE events SET data = replace(data, 'Fixed', 'Broke') WHERE seq = 2")
    forger.sql(path, "UPDATE events SET recorder = 'x' WHERE seq = 4")
    assert caught(shell) == 2
    assert shell("replay", "--json", code=3).json["seq"] == 2


def test_a_redacted_entry_is_not_blamed_for_a_later_fault(shell, path):
    shell("redact", 2, "/summary", "--reason", "leak")
    forger.sql(path, "UPDATE events SET recorder = 'x' WHERE seq = 4")
    assert caught(shell) == 4


def test_a_copy_of_the_database_can_be_named_as_the_file(shell, path):
    path.rename(path.with_name("copy.db"))
    assert shell("replay", "copy.db", "--json").json["entries"] == 6
    assert "no ledger" in shell("verify", code=2).err


def test_a_long_log_reports_its_progress(ledger):
    ledger.append_many(loops.goal(f"run-{number}") for number in range(4100))
    steps = []
    ledger.verify(progress=lambda done, total: steps.append((done, total)))
    assert steps == [(4096, 4100), (4100, 4100)]


@pytest.mark.parametrize("digest", ["", None])
def test_the_record_of_a_redaction_that_never_happened_is_caught(shell, path, digest):
    rows = forger.read(path)
    record = {"seq": 2, "pointers": ["/summary"], "reason": "forged", "data_hash": digest}
    forger.write(
        path, forger.rechained([*rows, forger.following(rows[-1], "data.redacted", record, run=None)])
    )
    shell("verify", code=3)
