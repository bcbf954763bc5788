import json

import pytest

from support import agents

repository, user = agents.repository, agents.user
pytestmark = pytest.mark.usefixtures("user")
INIT = ["init", "--ci=github", *(f"--agent={name}" for name in ("claude", "codex", "gemini", "copilot"))]
THEIRS = {"hooks": [{"type": "command", "command": "say done"}]}
SETTINGS = {
    ".claude/settings.json": json.dumps(
        {"permissions": {"allow": ["Read"]}, "hooks": {"Stop": [THEIRS]}}, indent=4
    ),
    ".codex/config.toml": '# Ours\nmodel = "o"\n\n[tui]\nx = 1',
    ".gemini/settings.json": '{\n  "theme": "dark"\n}',
    ".github/workflows/tests.yml": "name: Tests",
    "AGENTS.md": "# House rules\n\nBe brief.",
    "evidence.toml": '[checks]\ntests = "true"',
}


def contents(root):
    paths = (path for path in root.rglob("*") if ".git" not in path.parts)
    return {str(path.relative_to(root)): path.is_file() and path.read_text().rstrip() for path in paths}


@pytest.mark.parametrize("theirs", [{}, SETTINGS], ids=["a bare project", "one with settings"])
def test_the_project_is_as_it_was_and_the_ledger_stays(shell, repository, theirs):
    for name, text in {**theirs, ".gitignore": "__pycache__/"}.items():
        repository.write(name, f"{text}\n")
    before = contents(repository.root)
    shell(*INIT)
    shell("loop", "start", "Fix it", "--run", "r")
    shell("init", "--remove")
    assert contents(repository.root) == before
    assert shell("status", "--json").json["run"] == "r"
    assert "Nothing" in shell("init", "--remove").out


def test_what_people_added_since_is_not_lost(shell, repository, user):
    shell(*INIT)
    for name, line in {"evidence.toml": "# Never committed\n", "AGENTS.md": "\nBe brief.\n"}.items():
        with (repository.root / name).open("a") as file:
            file.write(line)
    path = repository.root / ".claude/settings.json"
    settings = json.loads(path.read_text().replace("hook event", "hook event --ledger /var/runs.db"))
    settings["hooks"]["Stop"][0]["hooks"] += THEIRS["hooks"]
    path.write_text(json.dumps(settings))

    said = shell("init", "--remove").out

    assert json.loads(path.read_text()) == {"hooks": {"Stop": [THEIRS]}}
    assert (repository.root / "AGENTS.md").read_text() == "Be brief.\n"
    (copy,) = user.rglob("evidence.toml")
    assert str(copy.parent) in said
    assert copy.read_text().endswith("# Never committed\n")


def test_a_bad_file_stops_it_before_anything_is_removed(shell, repository):
    shell(*INIT)
    repository.write(".gemini/settings.json", "{")
    before = contents(repository.root)
    assert ".gemini/settings.json" in shell("init", "--remove", code=2).err
    assert contents(repository.root) == before
