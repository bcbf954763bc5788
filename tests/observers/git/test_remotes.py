import os
import subprocess
import tempfile

from evidence_ledger.observers.git.remotes import Remote, TooLarge

# Git's children, such as index-pack, write the objects, and do not end when git does.
ENDLESS = """#!/bin/sh
exec 3>"{running}"
head -c 2000000 /dev/zero >"$GIT_OBJECT_DIRECTORY/more"
sleep 30
echo still here >&3
"""


def test_nothing_goes_on_writing_once_a_remote_has_sent_too_much(tmp_path, monkeypatch):
    running, helper, scratch = (tmp_path / name for name in ("running", "git-remote-endless", "scratch"))
    os.mkfifo(running)
    helper.write_text(ENDLESS.format(running=running))
    helper.chmod(0o755)
    scratch.mkdir()
    monkeypatch.setenv("PATH", f"{tmp_path}{os.pathsep}{os.environ['PATH']}")
    monkeypatch.setattr(tempfile, "tempdir", str(scratch))
    subprocess.run(["git", "init", "-q", tmp_path / "clone"], check=True)
    writers = os.open(running, os.O_RDONLY | os.O_NONBLOCK)

    (answer,) = Remote(tmp_path / "clone", "endless::nowhere").read(["1" * 40], 2**20).values()

    assert isinstance(answer, TooLarge)
    os.set_blocking(writers, True)
    assert os.read(writers, 1) == b""  # it returns once the last writer has ended
    os.close(writers)
    assert list(scratch.iterdir()) == []
