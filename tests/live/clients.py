"""The real clients, each from our own install, with nothing of this machine's settings, keys or network."""

import json
import os
import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

from support.shell import BIN

INSTALL = os.environ.get("LIVE_CLIENTS")
_HERE = Path(__file__).parent
_ISOLATE = ("unshare", "--map-root-user", "--net", "--mount")
_SYSTEM = "/usr/bin:/bin:/usr/sbin:/sbin"
_KEY = "a-made-up-key"
_ADDRESS = ("-c", 'model_providers.scripted.base_url="MODEL_URL/v1"')


def why_not():
    """Why no client may be run here, if none may."""
    if not INSTALL:
        return "run `make live-test`, which installs the clients"
    if not all(shutil.which(program, path=_SYSTEM) for program in ("unshare", "ip")):
        return "unshare and ip are needed to keep the clients off the network"
    tried = subprocess.run([*_ISOLATE, "ip", "link", "set", "lo", "up"], env={"PATH": _SYSTEM})
    return "this machine allows no network namespace" if tried.returncode else None


@dataclass
class Turn:
    out: str
    err: str
    heard: dict

    def told(self, script="main"):
        """All that this script's agent was told, as one text."""
        request = self.heard[script]
        return "\n".join(_strings(request.get("messages") or request.get("input") or request["contents"]))


class Client:
    def __init__(self, home):
        self.home = home
        tools = home / "bin"
        tools.mkdir(parents=True)
        for program in (BIN / "evidence-ledger", Path(shutil.which("node"))):
            (tools / program.name).symlink_to(program)
        (tools / "python").write_text(
            f'#!/bin/sh\nexec "{sys.executable}" "$@"\n'
        )  # a link would lose pytest
        (tools / "python").chmod(0o755)
        self.env = {"HOME": str(home), "PATH": f"{tools}:{_SYSTEM}", "SHELL": "/bin/bash", "LANG": "C.UTF-8"}
        (home / "tmp").mkdir()
        self.env |= dict.fromkeys(("TMPDIR", "CLAUDE_CODE_TMPDIR", "XDG_RUNTIME_DIR"), str(home / "tmp"))
        # Codex runs commands in a login shell, which sets the path afresh.
        (home / ".profile").write_text(f'PATH="{tools}:$PATH"\n')

    def isolated(self, folder, command, scripts):
        job = {"command": [str(word) for word in command], "env": self.env, "scripts": scripts}
        done = subprocess.run(
            [*_ISOLATE, sys.executable, _HERE / "isolated.py"],
            input=json.dumps(job),
            cwd=folder,
            env={"PATH": _SYSTEM},
            capture_output=True,
            text=True,
        )
        assert done.returncode == 0, done.stderr
        result = json.loads(done.stdout)
        assert result.pop("code") == 0, f"{result['out']}\n{result['err']}"
        return Turn(**result)

    def ask(self, folder, prompt, main, options=(), **subagents):
        command = [*self.command(f"{prompt} [[main]]"), *options]
        return self.isolated(folder, command, {"main": main, **subagents})

    def follow_up(self, folder, prompt, main, **subagents):
        """A further prompt of the last session."""
        return self.ask(folder, prompt, main, ["--continue"], **subagents)


class Claude(Client):
    name, helper = "claude", "general-purpose"

    def __init__(self, home):
        super().__init__(home)
        self.env |= {
            "ANTHROPIC_BASE_URL": "MODEL_URL",
            "ANTHROPIC_API_KEY": _KEY,
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
            "DISABLE_AUTOUPDATER": "1",
        }

    def trust(self, folder):
        """What answering yes to the question at the first start leaves behind."""
        trusted = {"projects": {str(folder): {"hasTrustDialogAccepted": True}}}
        (self.home / ".claude.json").write_text(json.dumps(trusted))

    def register_mcp(self, repository):
        server = {"command": "evidence-ledger", "args": ["mcp"]}
        repository.write(".mcp.json", json.dumps({"mcpServers": {"ledger": server}}))

    def command(self, prompt):
        # The ledger's own commands are left to the rules that `init` wrote.
        others = "Bash(sed *),Bash(git *),Bash(sleep *),Bash(evidence-ledger loop evaluator *),mcp__ledger"
        allowed = ("--permission-mode", "acceptEdits", "--allowedTools", others)
        (program,) = Path(INSTALL).glob("node_modules/@anthropic-ai/claude-code-*/claude")
        return [program, "-p", prompt, *allowed]


class Codex(Client):
    name, helper = "codex", "default"

    def __init__(self, home):
        super().__init__(home)
        self.env["MADE_UP_KEY"] = _KEY
        self.program = Path(INSTALL, "node_modules/.bin/codex")
        self.settings = home / ".codex/config.toml"
        self.settings.parent.mkdir()
        self.settings.write_text(
            'model_provider = "scripted"\ncheck_for_update_on_startup = false\n'
            "[analytics]\nenabled = false\n"
            '[model_providers.scripted]\nname = "scripted"\n'
            'wire_api = "responses"\nenv_key = "MADE_UP_KEY"\n'
            # The tests' own folders lie there, and a sandbox that opened them would prove nothing.
            "[sandbox_workspace_write]\nexclude_slash_tmp = true\n"
        )

    def trust(self, folder):
        """What trusting the project, and then its hooks in `/hooks`, leaves behind."""
        with self.settings.open("a") as settings:
            settings.write(f'[projects."{folder}"]\ntrust_level = "trusted"\n')
        listed = self.isolated(
            folder, [sys.executable, _HERE / "codex_hooks.py", self.program, *_ADDRESS], {}
        )
        with self.settings.open("a") as settings:
            for hook in json.loads(listed.out):
                settings.write(f'[hooks.state."{hook["key"]}"]\ntrusted_hash = "{hook["currentHash"]}"\n')

    def register_mcp(self, repository):
        with (repository.root / ".codex/config.toml").open("a") as settings:
            settings.write('[mcp_servers.ledger]\ncommand = "evidence-ledger"\nargs = ["mcp"]\n')
            settings.write('default_tools_approval_mode = "approve"\n')

    def command(self, prompt):
        return [self.program, "exec", *_ADDRESS, "--sandbox", "workspace-write", prompt]

    def follow_up(self, folder, prompt, main, **subagents):
        command = [*self.command("resume"), "--last", prompt]
        return self.isolated(folder, command, {"main": main, **subagents})


class Gemini(Client):
    name = "gemini"

    def __init__(self, home):
        super().__init__(home)
        self.env |= {"GOOGLE_GEMINI_BASE_URL": "MODEL_URL", "GEMINI_API_KEY": _KEY}
        settings = {
            "security": {"auth": {"selectedType": "gemini-api-key"}},
            "privacy": {"usageStatisticsEnabled": False},
            "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
        }
        (home / ".gemini").mkdir()
        (home / ".gemini/settings.json").write_text(json.dumps(settings))

    def trust(self, folder):
        (self.home / ".gemini/trustedFolders.json").write_text(json.dumps({str(folder): "TRUST_FOLDER"}))

    def command(self, prompt):
        return [
            Path(INSTALL, "node_modules/.bin/gemini"),
            "--yolo",
            "--model",
            "gemini-2.5-pro",
            "-p",
            prompt,
        ]


class Copilot(Client):
    name = "copilot"

    def __init__(self, home):
        super().__init__(home)
        self.env |= {
            "COPILOT_OFFLINE": "true",
            "COPILOT_AUTO_UPDATE": "false",
            "COPILOT_PROVIDER_TYPE": "anthropic",
            "COPILOT_PROVIDER_BASE_URL": "MODEL_URL",
            "COPILOT_PROVIDER_API_KEY": _KEY,
            "COPILOT_MODEL": "claude-sonnet-4.5",
        }

    def trust(self, folder):
        (self.home / ".copilot").mkdir()
        (self.home / ".copilot/config.json").write_text(json.dumps({"trustedFolders": [str(folder)]}))

    def command(self, prompt):
        return [Path(INSTALL, "node_modules/.bin/copilot"), "--allow-all-tools", "-p", prompt]


def _strings(value):
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _strings(item)
