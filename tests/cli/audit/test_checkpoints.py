"""A forger who has the file and knows the format, against a checkpoint that the auditor kept."""

import json
import stat

import pytest

from evidence_ledger import Ledger
from support import forger, loops, plans
from support.saving import SAVED


def test_a_key_is_private_and_never_overwritten(shell, key, tmp_path):
    secret = (tmp_path / "key").read_text()
    assert stat.S_IMODE((tmp_path / "key").stat().st_mode) == 0o600
    assert "never overwritten" in shell("keygen", "other", "--output", "key", code=2).err
    assert (tmp_path / "key").read_text() == secret


@pytest.mark.parametrize("origin", ["", "a b", "a+b", "a\nb", "x" * 257])
def test_an_origin_must_fit_in_a_note(shell, origin, tmp_path):
    shell("keygen", origin, "--output", "key", code=2)
    assert not (tmp_path / "key").exists()


def test_a_log_that_grew_extends_its_checkpoint(shell, kept):
    shell("append", "-", stdin=[loops.goal("a"), loops.goal("b")])
    report = shell("verify", *kept, "--json").json
    assert report["beyond_checkpoint"] == 2
    assert "claim.checkpoint" in [claim["code"] for claim in report["shown"]]
    assert shell("verify", "-", *kept, "--json", stdin=shell("export").out).json == report


def test_a_tail_cut_off_is_caught(shell, path, kept):
    forger.sql(path, "DELETE FROM events WHERE seq > 4")
    shell("replay", "--rebuild")
    assert shell("verify", *kept, "--json", code=3).json["seq"] == 5


def test_an_old_entry_changed_with_every_hash_recomputed_is_caught(shell, path, kept):
    rows = forger.read(path)
    forger.edit(rows[0], objective="Something easier")
    forger.write(path, forger.rechained(rows))
    shell("replay", "--rebuild")
    assert "rewritten" in shell("verify", *kept, code=3).err


def test_a_plan_inserted_before_its_outcome_is_caught(shell, ledger, key, tmp_path):
    path = tmp_path / "evidence.db"
    with Ledger.open(tmp_path / "elsewhere.db") as elsewhere:
        elsewhere.freeze_plan(**plans.inputs())
    (plan,) = forger.read(tmp_path / "elsewhere.db")
    ledger.append(loops.event("verification.reported", {"result": plans.result()}, "v"))
    (tmp_path / "kept").write_bytes(ledger.checkpoint(tmp_path / "key").encode())
    forger.write(path, forger.rechained([plan, *forger.read(path)]))
    shell("replay", "--rebuild")
    assert "rewritten" in shell("verify", "--checkpoint", "kept", "--key", key, code=3).err


def test_a_checkpoint_signed_with_another_key_is_caught(shell, kept, tmp_path):
    shell("keygen", "example.com/synthetic", "--output", "forged")
    (tmp_path / "kept").write_bytes(shell("checkpoint", "--key", "forged").out.encode())
    assert "another key" in shell("verify", *kept, code=3).err


def test_an_edited_checkpoint_is_caught(shell, kept, tmp_path):
    (tmp_path / "kept").write_bytes((tmp_path / "kept").read_bytes().replace(b"\n6\n", b"\n5\n"))
    assert "does not hold" in shell("verify", *kept, code=3).err


def test_old_data_swapped_under_cover_of_a_redaction_is_caught(shell, path, kept):
    rows = forger.read(path)
    forger.edit(rows[0], objective="Something easier")
    cover = {"seq": 1, "pointers": ["/objective"], "reason": "a leak", "data_hash": forger.salted(rows[0])}
    rows.append(forger.following(rows[-1], "data.redacted", cover, run=None))
    forger.write(path, forger.rechained(rows, keep_data_hashes=[1]))
    assert shell("verify", "--json").json["redactions"][0]["seq"] == 1
    assert shell("verify", *kept, "--json", code=1).codes == ["redaction.after_checkpoint"]
    shell("verify", *kept, "--accept-redaction", 2, code=1)
    shell("verify", *kept, "--accept-redaction", 1)


@pytest.mark.parametrize("saved", [name for name in SAVED if name != "blank lines"])
def test_a_checkpoint_and_a_key_saved_by_any_tool_still_hold(shell, kept, key, tmp_path, saved):
    (tmp_path / "kept").write_bytes(SAVED[saved]((tmp_path / "kept").read_bytes().decode()))
    (tmp_path / "key.pub").write_bytes(SAVED[saved](key + "\n"))
    assert (
        shell("verify", "--checkpoint", "kept", "--key", "key.pub", "--json").json["beyond_checkpoint"] == 0
    )


def test_a_checkpoint_pasted_with_spaces_around_its_lines_still_holds(shell, kept, tmp_path):
    (tmp_path / "kept").write_bytes((tmp_path / "kept").read_bytes().replace(b"\n", b" \n    "))
    shell("verify", *kept)


def test_a_checkpoint_is_never_taken_without_its_key(shell, kept, tmp_path):
    shell("verify", *kept[:2], code=2)
    shell("verify", *kept[2:], code=2)
    shell("verify", "--checkpoint", "kept", "--key", kept[3][:-4] + "AAAA", code=2)
    secret = (tmp_path / "key").read_text().strip()
    for given in ("key", secret):
        done = shell("verify", "--checkpoint", "kept", "--key", given, code=2)
        assert "private key" in done.err
        assert secret[-20:] not in done.err


def test_a_tampered_log_is_never_signed(shell, path, key, tmp_path):
    forger.sql(path, "UPDATE events SET recorder = 'x' WHERE seq = 2")
    assert shell("checkpoint", "--key", "key", code=3).out == ""
    assert not (tmp_path / "key.checkpoint").exists()


@pytest.mark.parametrize("added", [0, 1, 3])
def test_a_log_restored_from_an_old_backup_is_never_signed(shell, path, key, added, tmp_path):
    backup = path.read_bytes()
    shell("append", "-", stdin=loops.goal("lost"))
    last = shell("checkpoint", "--key", "key").out
    path.write_bytes(backup)
    for number in range(added):
        shell("append", "-", stdin=loops.goal(f"new-{number}"))
    assert "has signed a log of 7 entries" in shell("checkpoint", "--key", "key", code=3).err
    assert (tmp_path / "key.checkpoint").read_bytes().decode() == last


def test_the_tree_cache_has_no_say_in_what_is_signed(shell, ledger, path, key):
    ledger.append_many(loops.goal(f"run-{number}") for number in range(300))
    first = shell("checkpoint", "--key", "key", "--json").json
    forger.sql(path, "UPDATE _tree SET state = ? WHERE node = '8/0'", "A" * 43 + "=")
    assert shell("checkpoint", "--key", "key", "--json").json == first
    assert json.dumps(first["size"]) == first["checkpoint"].split("\n")[1] == "306"
