import json

import pytest

from support import agents

repository, user, guarded, agent = agents.repository, agents.user, agents.guarded, agents.agent


@pytest.fixture
def working(shell, guarded, agent):
    shell.env = {"PATH": shell.environment()["PATH"]}
    shell("init", "--agent", "claude", "--agent", "codex")
    guarded.commit()
    agent.prompt()
    agent.stop()
    return guarded


def faults(shell):
    done = shell("doctor", "--json", code=None)
    found = [sign["message"] for sign in done.json["checks"] if sign["state"] == "off"]
    assert (done.code, done.json["guarded"]) == ((1, False) if found else (0, True))
    return " ".join(found)


def test_each_step_of_the_setup_is_missed_until_it_is_done(shell, repository, user):
    shell.env = {"PATH": shell.environment()["PATH"]}
    assert "There is no evidence.toml" in faults(shell)
    shell("init", "--agent", "claude")
    assert "not committed" in faults(shell)
    repository.commit()
    assert faults(shell).startswith("Claude Code has never called a hook")
    agent = agents.Agent(shell, repository.root)
    agent.prompt()
    assert "Stop hook has not fired" in faults(shell)
    agent.stop()
    said = shell("doctor").out
    assert "Stop hook last fired at" in said
    assert said.endswith("The guard is on.\n")
    assert agent.log == []


@pytest.mark.parametrize(
    ("name", "text", "said"),
    [
        ("evidence.toml", "[review]\nobserve = true", "observed"),
        (".claude/settings.json", '{"command": "evidence-ledger hook event"', ".claude/settings.json"),
        (".claude/settings.local.json", '{"disableAllHooks": true}', "disableAllHooks"),
        ("evidence.db", "not a ledger" * 100, "evidence.db"),
        (
            ".mcp.json",
            json.dumps(
                {"mcpServers": {"x": {"command": "evidence-ledger", "args": ["mcp", "--ledger=a.db"]}}}
            ),
            "a.db",
        ),
    ],
)
def test_what_turns_the_guard_off_is_found(shell, working, name, text, said):
    assert not faults(shell)
    working.write(name, text)
    assert said in faults(shell)


def test_a_command_that_the_tool_cannot_find_is_found(shell, working):
    shell.env["PATH"] = "/usr/bin:/bin"
    assert "not on this PATH. Add its folder." in faults(shell)


@pytest.mark.slow
def test_a_hook_that_failed_open_is_reported_until_it_works(shell, working, agent):
    agent.edit()
    sent = {"session_id": "s1", "hook_event_name": "Stop"}
    assert "ftp" in shell("hook", "event", "--ledger", "ftp://x", stdin=sent).json["systemMessage"]
    assert "and failed: ftp" in faults(shell)
    agent.stop()
    assert not faults(shell)


def test_a_variable_that_codex_hides_from_the_mcp_server_is_found_and_init_mends_it(shell, working, user):
    with (working.root / ".codex/config.toml").open("a") as settings:
        settings.write('[mcp_servers.ledger]\ncommand = "evidence-ledger"\nargs = ["mcp"]\n')
    assert not faults(shell)
    shell.env["EVIDENCE_LEDGER"] = str(user / "team.db")
    assert "MCP server" in faults(shell)
    shell("init", "--agent", "codex")
    assert not faults(shell)


def test_claude_is_unguarded_in_a_subfolder(shell, working):
    done = shell("doctor", cwd=working.write("src/a.py").parent, code=1)
    assert ("Claude Code runs no hook if" in done.out, "Codex runs no hook" in done.out) == (True, False)


def test_the_settings_of_a_tool_that_is_not_guarded_do_not_matter(shell, working):
    working.write(".gemini/settings.json", "{ not JSON")
    assert not faults(shell)


def test_geminis_comments_are_read_and_kept(shell, working):
    path = working.write(
        ".gemini/settings.json", '{\n  // Dark is easier\n  "theme": "dark" /* for now */\n}\n'
    )
    shell("init", "--agent", "gemini")
    assert path.read_text().startswith(
        '{\n  // Dark is easier\n  "theme": "dark", /* for now */\n  "hooks": {'
    )
    assert "Gemini CLI has never called a hook" in shell("doctor").out


def test_the_folders_that_a_user_has_opened_to_codex_are_not_taken_unsaid(shell, working, user):
    (user / ".codex").mkdir()
    (user / ".codex/config.toml").write_text('[sandbox_workspace_write]\nwritable_roots = ["/data"]\n')
    assert "which closes /data" in shell("doctor").out
    (working.root / ".codex/config.toml").unlink()
    assert 'Add "~/.local/state/evidence-ledger" to writable_roots' in shell("init", "--agent", "codex").out
    assert "writable_roots" not in (working.root / ".codex/config.toml").read_text()


def test_a_login_shell_that_lacks_the_command_gets_the_next_step(shell, working):
    shell.env["SHELL"] = "/bin/false"
    assert "Add its folder to the PATH in that shell's profile." in shell("doctor").out


def test_status_before_any_work_says_how_a_run_begins(shell, working):
    assert "no runs yet. `loop start` begins one" in shell("status", code=2).err
