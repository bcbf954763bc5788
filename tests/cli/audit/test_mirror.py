"""`mirror` on the command line. tests/ledger/audit/test_mirror.py has what it checks."""

import json
import subprocess

import pytest

from support import forger, loops
from support.shell import BIN

MIRROR = ("--ledger", "copy.db", "mirror", "evidence.db")


def test_it_says_what_is_new_and_the_copy_serves_reads_and_audits(shell, path, kept):
    assert "6 entries, 6 of them new" in shell(*MIRROR).out
    shell("append", "-", stdin=loops.output("other"))
    assert shell(*MIRROR, "--json").json.items() >= {"passed": True, "entries": 7, "added": 1}.items()
    assert shell("runs", "--json", "--ledger", "copy.db").json == shell("runs", "--json").json
    shell("replay", "copy.db", *kept)
    assert "is a mirror" in shell("append", "-", "--ledger", "copy.db", stdin=loops.goal("s"), code=2).err


def test_a_cut_is_exit_3_at_its_position(shell, path):
    shell(*MIRROR)
    forger.sql(path, "DELETE FROM events WHERE seq > 4")
    assert shell(*MIRROR, "--json", code=3).json["seq"] == 6
    assert "copy.db is kept as the proof" in shell(*MIRROR, code=3).err


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        (("mirror", "evidence.db"), "name the copy"),
        ((*MIRROR[:3], "absent.db"), "absent.db"),
        ((*MIRROR, "--attachments", "."), "goes with an export"),
        ((*MIRROR[:3], "-", "--follow"), "only a ledger can be followed"),
    ],
)
def test_bad_input_makes_no_copy(shell, path, arguments, said):
    assert said in shell(*arguments, code=2).err
    assert not path.with_name("copy.db").exists()


@pytest.mark.slow
def test_following_takes_each_update_until_the_source_is_cut(shell, path):
    command = [BIN / "evidence-ledger", *MIRROR, "--follow", "--json"]
    with subprocess.Popen(command, cwd=shell.folder, stdout=subprocess.PIPE) as mirror:
        updates = map(json.loads, mirror.stdout)
        try:
            assert next(updates)["added"] == 6
            shell("redact", 6, "/objective", "--only-here", "--reason", "A secret")
            assert next(updates)["redactions"][0]["seq"] == 6
            forger.sql(path, "DELETE FROM events WHERE seq >= 7")
            assert (next(updates)["passed"], mirror.wait(60)) == (False, 3)
        finally:
            mirror.kill()
