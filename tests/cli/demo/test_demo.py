import re
import subprocess
import sys

import pytest

from evidence_ledger import Ledger
from evidence_ledger.cli.demo import history
from support import loops
from support.shell import BIN, Shell

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    """The whole demo, started by its path as `make demo` does, beside a user's ledger."""
    shell = Shell(tmp_path_factory.mktemp("a folder"))
    shell("loop", "start", "Mine", "--run", "mine")
    before = (shell.folder / "evidence.db").read_bytes()
    mine = shell.folder / "mine"
    mine.mkdir()
    shell.env = {
        "EVIDENCE_LEDGER": "evidence.db",
        "EVIDENCE_LEDGER_RUN": "mine",
        "PATH": "/usr/bin:/bin",
        **dict.fromkeys(("HOME", "XDG_CONFIG_HOME", "TMPDIR", "GIT_DIR"), str(mine)),
    }
    return shell, shell.spawn("demo").out, before


@pytest.fixture
def _brief(monkeypatch):
    """A short history, and no git or drawing libraries."""
    monkeypatch.setenv("PATH", "")
    monkeypatch.setattr(history, "_TASKS", {"cache": "Cache {}"})
    monkeypatch.setitem(sys.modules, "jinja2", None)
    monkeypatch.delitem(sys.modules, "evidence_ledger.report.layout", raising=False)


def test_it_catches_five_false_claims_in_two_screens(demo):
    _, said, _ = demo

    assert "synthetic" in said.splitlines()[0]
    assert re.findall(r"^   (\w+(?: \w+)?)  ", said, re.M)[:11] == [
        *("sent back", "tests fail", "tests pass", "gate passes"),
        *("refused", "gate passes", "advisory", "gate fails"),
        *("unproven", "tampered", "verified"),
    ]
    assert re.search(r"sent back +loop.check_missing: .*\n +loop.review_unobserved: ", said)
    assert "is kept out of the cohort" in said
    assert len(said.splitlines()) < 48


def test_it_leaves_the_users_ledger_and_home_alone(demo):
    shell, _, before = demo

    assert (shell.folder / "evidence.db").read_bytes() == before
    assert list((shell.folder / "mine").iterdir()) == []


def test_its_report_is_labelled_synthetic_and_has_every_chart(demo):
    html = (demo[0].folder / "evidence-demo/report.html").read_text("utf-8")

    assert ">Synthetic data<" in html
    assert html.count('<figure class="card chart">') == 10
    assert 'id="costs"' in html
    assert '<span class="tag good">no worse</span>' in html


def test_its_last_commands_work_when_pasted(demo):
    shell, said, _ = demo
    commands = said.partition("Try next:\n")[2]

    done = subprocess.run(
        ["sh", "-ec", commands], cwd=shell.folder, env=shell.environment(), capture_output=True
    )

    assert commands.count(str(BIN)) == 4
    assert (done.returncode, done.stderr) == (0, b"")


@pytest.mark.usefixtures("_brief")
def test_it_says_the_same_again_and_runs_without_git_or_the_report_extra(shell, tmp_path):
    first, second = shell("demo").out, shell("demo").out

    assert first == second
    assert "needs git" in first
    assert "pip install '.[report]'" in first
    assert not (tmp_path / "evidence-demo/report.html").exists()


@pytest.mark.usefixtures("_brief")
def test_what_a_user_added_to_its_ledger_or_folder_is_kept(shell, tmp_path):
    shell("demo")
    shell("--ledger", "evidence-demo/demo.db", "append", "-", stdin=loops.goal("mine"))
    (tmp_path / "evidence-demo/notes.txt").write_text("mine")

    assert "evidence-demo/kept-1.db" in shell("demo").out

    assert (tmp_path / "evidence-demo/notes.txt").read_text() == "mine"
    with Ledger.open(tmp_path / "evidence-demo/kept-1.db") as kept:
        assert kept.status().run == "mine"


@pytest.mark.parametrize("theirs", ["evidence-demo/demo.db", "evidence-demo"])
def test_it_never_uses_a_folder_that_it_did_not_make(shell, tmp_path, theirs):
    (tmp_path / theirs).parent.mkdir(exist_ok=True)
    (tmp_path / theirs).write_text("mine")

    assert "another folder" in shell("demo", code=2).err
    assert (tmp_path / theirs).read_text() == "mine"
