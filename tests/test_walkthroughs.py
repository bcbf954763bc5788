"""Pages whose commands are followed as a reader would. What they show as output must be printed."""

import re
import subprocess

import pytest

from support.samples import PROJECT

pytestmark = pytest.mark.slow


@pytest.fixture
def reader(shell, tmp_path):
    """A shell in an empty folder, with a home of its own."""
    home, shell.folder = tmp_path / "home", tmp_path / "folder"
    home.mkdir(), shell.folder.mkdir()
    (home / ".gitconfig").write_text("[user]\nname = Reader\nemail = reader@example.com\n")
    shell.env = {"HOME": str(home), "XDG_CONFIG_HOME": str(home / ".config")}
    return shell


def blocks(page):
    return re.findall(r"^```(sh|text)\n(.*?)^```", (PROJECT / page).read_text("utf-8"), re.M | re.S)


def paste(shell, *scripts):
    """What each script prints, in one shell. A line must succeed, unless it ends in `# exits N`."""
    script = re.sub(r"\s+# exits (\d).*", r" && exit 9 || [ $? = \1 ]", "printf '\\0'\n".join(scripts))
    script = re.sub(r" && (?!exit 9)", "\n", script)  # or a failure before && would not end the shell
    done = subprocess.run(
        ["sh", "-ec", f"exec 2>&1\n{script}"], cwd=shell.folder, env=shell.environment(), capture_output=True
    )
    assert done.returncode == 0, done.stdout.decode()
    return done.stdout.decode().split("\0")


def shows(shown, printed):
    """Whole lines, in a row. `…` stands for any text, and on a line of its own for any lines."""
    lines = (
        r"(?:.*\n)*" if line == "…" else ".*".join(map(re.escape, line.split("…"))) + "\n"
        for line in shown.splitlines()
    )
    return re.search("^" + "".join(lines), printed, re.M)


def test_the_tutorial_prints_what_it_shows(reader):
    page = blocks("docs/guides/tutorial.md")

    printed = iter(paste(reader, *(text for kind, text in page if kind == "sh")))

    assert sum(kind == "text" for kind, _ in page) > 8
    for kind, text in page:
        if kind == "sh":
            last = next(printed)
        else:
            assert shows(text, last), f"shown:\n{text}\nprinted:\n{last}"


def test_the_readme_shows_what_an_agent_is_told_and_its_commands_run(reader):
    _install, guard, told, *others = (text for _, text in blocks("README.md"))
    paste(reader, "git init\ntouch test_shop.py\n", guard)

    reader("hook", "event", stdin={"session_id": "s", "hook_event_name": "UserPromptSubmit", "prompt": "Go"})
    (reader.folder / "shop.py").write_text("total = sum\n")
    answer = reader("hook", "event", stdin={"session_id": "s", "hook_event_name": "Stop"}).json

    assert answer["decision"] == "block"
    assert answer["reason"].split() == told.split()
    assert "PASS" in paste(reader, *others)[-1]


def test_the_commands_for_a_loop_run(reader):
    scripts = [text for kind, text in blocks("docs/reference/loops.md") if kind == "sh"]

    assert "Recorded" in "".join(paste(reader, *scripts))


def test_the_audit_guide_runs(reader):
    scripts = [text for kind, text in blocks("docs/guides/audit.md") if kind == "sh"]

    printed = paste(reader, "evidence-ledger loop start Audited\n", *scripts)

    assert "PASS" in printed[2]
    assert "PASS" in printed[3]
