import json
import os
import tomllib
from fnmatch import fnmatch

import pytest

from support import agents
from support.git import Repository
from support.saving import SAVED

repository, user = agents.repository, agents.user
pytestmark = pytest.mark.usefixtures("user")
ALL = [word for name in ("claude", "codex", "gemini", "copilot") for word in ("--agent", name)]


def snapshot(root):
    files = (path for path in root.rglob("*") if path.is_file() and ".git" not in path.parts)
    return {str(path.relative_to(root)): path.read_bytes() for path in files}


def read(repository, name):
    return (tomllib if name.endswith(".toml") else json).loads((repository.root / name).read_text())


def test_it_names_each_file_that_it_wrote_and_a_second_run_writes_none(shell, repository):
    said = shell("init", *ALL).out
    written = snapshot(repository.root)
    assert {line.split()[1] for line in said.splitlines() if line.startswith("wrote")} == written.keys() - {
        "app.py"
    }
    assert "wrote" not in shell("init", *ALL).out
    assert snapshot(repository.root) == written


def test_the_policy_trusts_a_private_key_outside_the_repository(shell, repository, user):
    shell("init", "--agent", "claude")
    repository.commit()
    key = user / ".config/evidence-ledger/signing.key"
    assert key.stat().st_mode & 0o077 == 0
    policy = read(repository, "evidence.toml")
    assert policy["review"]["observed"] is True
    shell("loop", "start", "Fix it")
    (user / "checkpoint").write_text(shell("checkpoint", "--key", key).out)
    shell("verify", "--checkpoint", user / "checkpoint", "--key", *policy["trust"]["signers"])


def test_a_policy_is_kept_and_the_line_that_adds_the_key_is_printed(shell, repository):
    policy = repository.write("evidence.toml", agents.POLICY)
    said = shell("init", "--agent", "claude").out
    assert policy.read_text() == agents.POLICY
    (line,) = (line[line.index("signers = ") :] for line in said.splitlines() if "signers = " in line)
    policy.write_text(f"{agents.POLICY}[trust]\n{line}\n")
    assert "signers" not in shell("init", "--agent", "claude").out


@pytest.mark.parametrize(
    ("files", "checks"),
    [
        ({"tests/test_a.py": "def test_a(): ...", "uv.lock": ""}, {"tests": "uv run python -m pytest -q"}),
        (
            {"tests/test_a.py": "class A(unittest.TestCase): ..."},
            {"tests": "python -m unittest discover -s tests"},
        ),
        ({"shop/tests.py": "", "manage.py": ""}, {"tests": "python manage.py test"}),
        (
            {"package.json": '{"scripts": {"test": "vitest run"}}', "pnpm-lock.yaml": ""},
            {"tests": "pnpm test"},
        ),
        (
            {"go.mod": "", "Cargo.toml": ""},
            {"go-tests": "go test ./...", "rust-tests": "cargo test --workspace"},
        ),
        ({"package.json": '{"scripts": {"test": "echo Error: no test specified && exit 1"}}'}, {}),
        ({".gitignore": "venv", "venv/tests/test_a.py": ""}, {}),
    ],
)
def test_checks_are_detected_and_their_absence_is_said(shell, repository, files, checks):
    shell.env = {"PATH": shell.environment()["PATH"]}
    for name, text in files.items():
        repository.write(name, text)
    said = shell("init", "--agent", "codex", "--no-try").out
    assert {
        name: check["run"] for name, check in read(repository, "evidence.toml")["checks"].items()
    } == checks
    assert ("No Python, Node, Go or Rust tests were found" in said) == (not checks)


def test_no_permission_allows_a_command_of_the_agents_own(shell, repository):
    repository.write("evidence.toml", '[checks]\ntests = "true"\n"*" = "true"')
    shell("init", "--agent", "claude")
    rules = read(repository, ".claude/settings.json")["permissions"]["allow"]

    def allowed(words):
        return any(fnmatch(f"Bash(evidence-ledger {words})", rule) for rule in rules)

    assert all(map(allowed, ["loop check", "loop check tests", "loop route blocked --note why"]))
    assert not any(map(allowed, ["loop check tests -- sh", "loop check x -- sh", "shadow validate x -- sh"]))


@pytest.mark.parametrize("saved", SAVED)
def test_settings_keep_what_they_had_however_they_were_saved(shell, repository, saved):
    theirs = {"hooks": [{"type": "command", "command": "say fertig ✓"}]}
    settings = {"model": "opus", "permissions": {"allow": ["Read"]}, "hooks": {"Stop": [theirs]}}
    repository.write(".claude/settings.json").write_bytes(SAVED[saved](json.dumps(settings, indent=4)))
    repository.write(".codex/config.toml").write_bytes(SAVED[saved]('# Ours\nmodel = "o"\n[tui]\nx = 1\n'))
    repository.write("AGENTS.md").write_bytes(SAVED[saved]("# House rules ✓\n"))
    shell("init", "--agent", "claude", "--agent", "codex")
    merged = read(repository, ".claude/settings.json")
    assert (merged["model"], merged["permissions"]["allow"][0], merged["hooks"]["Stop"][0]) == (
        "opus",
        "Read",
        theirs,
    )
    assert merged["hooks"]["Stop"][1]["hooks"][0]["command"] == "evidence-ledger hook event"
    assert "# Ours\n" in (repository.root / ".codex/config.toml").read_text()
    assert read(repository, ".codex/config.toml").keys() == {
        "model",
        "tui",
        "hooks",
        "sandbox_workspace_write",
    }
    assert "# House rules ✓\n" in (repository.root / "AGENTS.md").read_text()


@pytest.mark.parametrize(
    ("tool", "name"), [("claude", ".claude/settings.json"), ("codex", ".codex/config.toml")]
)
def test_a_stop_hook_is_replaced_and_its_ledger_kept(shell, repository, tool, name):
    repository.write(name, shell("hook", "config", tool, "--ledger", "/var/runs.db").out)
    shell("init", "--agent", tool)
    hooks = read(repository, name)["hooks"]
    commands = [hook["command"] for groups in hooks.values() for group in groups for hook in group["hooks"]]
    assert commands == ["evidence-ledger hook event --ledger /var/runs.db"] * len(commands)
    assert len(commands) == (5 if "codex" in name else 4)


@pytest.mark.parametrize(
    ("name", "text", "said"),
    [
        (".claude/settings.json", '{"model": "opus",}', "line 1"),
        (".claude/settings.json", '{"hooks": {}, "hooks": {}}', "hooks"),
        (".claude/settings.json", "[]", "JSON object"),
        (".claude/settings.json", '{"hooks": {"Stop": "say"}}', "hooks.Stop should be a list"),
        (".codex/config.toml", "hooks = 1", "hooks should be an object"),
        (".codex/config.toml", "[a]\n[a]", "not TOML"),
        (".codex/config.toml", 'hooks.Stop = []\nmodel = "o"\n', "dotted keys"),
        ("AGENTS.md", "<!-- evidence-ledger: begin -->\nOurs", "end"),
        ("evidence.toml", "[check]", "checks"),
        ("package.json", "{", "line 1"),
        (".gemini", "", "is a file"),
    ],
)
def test_a_bad_file_is_named_and_nothing_is_written(shell, repository, user, name, text, said):
    repository.write(name, text)
    before = snapshot(repository.root)
    error = shell("init", *ALL, code=2).err
    assert name in error
    assert said in error
    assert (snapshot(repository.root), list(user.iterdir())) == (before, [])


def test_a_link_is_followed_only_inside_the_repository(shell, repository, user):
    (repository.root / "GEMINI.md").symlink_to(user / "profile")
    assert "leads out of the repository" in shell("init", "--agent", "gemini", code=2).err
    (repository.root / "AGENTS.md").symlink_to("CLAUDE.md")
    shell("init", "--agent", "codex")
    assert "loop check" in (repository.root / "CLAUDE.md").read_text()


def test_the_workflow_is_added_when_asked_for_and_then_left_to_its_owners(shell, repository):
    assert "evidence-ledger push" in shell("init", "--agent", "claude", "--ci", "github").out
    workflow = repository.root / ".github/workflows/evidence-gate.yml"
    assert "gate --base" in workflow.read_text()
    workflow.write_text("ours")
    shell("init", "--agent", "claude", "--ci", "github")
    assert workflow.read_text() == "ours"


def test_bytecode_is_ignored_and_the_ledger_is_there_and_empty(shell, repository):
    ignored = repository.write(".gitignore", "venv")
    shell("init", "--agent", "claude")
    assert ignored.read_text() == "venv\n__pycache__/\n"
    assert shell("runs", "--json").json == []


def test_outside_a_repository_it_says_so(shell):
    assert "git init" in shell("init", code=2).err


def test_one_ledger_outlives_a_clean_a_removed_worktree_and_a_move(shell, repository, user):
    shell("init", "--agent", "claude")
    repository.commit()
    repository.git("worktree", "add", user / "other")
    shell("loop", "start", "Fix it", "--run", "r", cwd=user / "other")
    repository.git("worktree", "remove", user / "other")
    repository.git("clean", "-fdx")
    (user / "moved").mkdir()
    os.rename(repository.root / ".git", user / "moved/.git")
    assert shell("status", "--json", cwd=user / "moved").json["run"] == "r"
    shell("status", cwd=Repository.init(user / "unrelated").root, code=2)


def test_a_ledger_that_exists_still_comes_first(shell, repository):
    shell("loop", "start", "Fix it", "--run", "r")
    assert "evidence.db" in shell("init", "--agent", "claude").out
    assert shell("status", "--json").json["run"] == "r"


@pytest.mark.slow
def test_git_is_made_to_ignore_what_a_check_writes_at_every_run(shell, repository):
    script = (
        "echo >>.git/runs; mkdir -p html mixed; test -e mixed/once || touch mixed/once; "
        "touch -d @$(wc -l <.git/runs) html/a .coverage 'src/[x].xml' "
        "mixed/log src/new.js package-lock.json a.snap"
    )
    repository.write("evidence.toml", f"[checks]\ntests = {json.dumps(['sh', '-c', script])}\n")
    repository.write("src/x.xml", "the user's")
    repository.write("src/new.js", "uncommitted, and formatted by the check")

    said = " ".join(shell("init", "--agent", "claude").out.split())
    assert "wrote a.snap, mixed/, package-lock.json, src/new.js. Commit that" in said
    ignored = repository.git("ls-files", "--others", "--ignored", "--exclude-standard", "--directory")
    assert ignored.split() == [".coverage", "html/", "mixed/log", "src/[x].xml"]
