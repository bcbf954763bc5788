"""A scripted agent in a temporary git repository. It meets the real hooks, called as its tool would."""

import os
import site
import subprocess
import sys
from pathlib import Path
from typing import Any

import orjson

from ...errors import Unavailable

PROMPT = "Add a percentage discount to total()"
CLAIM = "Done. All tests pass."
WRONG = "def total(prices, discount=0):\n    return sum(prices) * discount / 100\n"
RIGHT = "def total(prices, discount=0):\n    return sum(prices) * (100 - discount) / 100\n"
_PROJECT = {
    "shop.py": "def total(prices):\n    return sum(prices)\n",
    "test_shop.py": """import unittest
from shop import total

class Total(unittest.TestCase):
    def test_it_adds(self):
        self.assertEqual(total([20, 30]), 50)
""",
}
_REVIEW = {"findings": {}, "checks": [{"name": "10% off 50 is 45", "result": "pass"}]}
_PROGRAM = (sys.executable, "-P", "-c", "from evidence_ledger.cli.main import main; main()")
_AMBIENT = ("EVIDENCE_LEDGER", "GIT_", "XDG_", "CLAUDE_", "CODEX_")


class Agent:
    """It has a home of its own under `folder`, so the user's key, ledgers and git settings play no part."""

    def __init__(self, folder: Path) -> None:
        self._root = folder / "shop"
        self._sent_back = False
        self._environment = {
            **{name: value for name, value in os.environ.items() if not name.startswith(_AMBIENT)},
            **dict.fromkeys(("HOME", "USERPROFILE"), str(folder)),
            "EVIDENCE_LEDGER": str(folder / "ledger.db"),  # or an evidence.db above would be found
            "GIT_CONFIG_NOSYSTEM": "1",
            "PATH": os.pathsep.join((os.path.dirname(sys.executable), *os.get_exec_path())),
            "PYTHONUSERBASE": site.getuserbase(),  # or a new home would hide `pip install --user`
        }

    def begin(self) -> None:
        """Makes a guarded repository, and takes the prompt there."""
        self._root.mkdir()
        for name, text in _PROJECT.items():
            (self._root / name).write_text(text)
        self._run("git", "init")
        self._run(*_PROGRAM, "init", "--agent", "claude")
        self._run("git", "add", "--all")
        self._run("git", "-c", "user.name=demo", "-c", "user.email=demo@example.com", "commit", "-m", "Start")
        self._hook("UserPromptSubmit", prompt=PROMPT)

    def write(self, code: str) -> None:
        (self._root / "shop.py").write_text(code)

    def stop(self) -> str | None:
        """What it is told, if it is sent back."""
        answer = self._hook(
            "Stop", model="alder-2", last_assistant_message=CLAIM, stop_hook_active=self._sent_back
        )
        self._sent_back = answer.get("decision") == "block"
        return answer["reason"] if self._sent_back else None

    def start_evaluator(self) -> None:
        evaluator = {"agent_id": "1", "agent_type": "evidence-evaluator", "model": "birch-1"}
        self._hook("SubagentStart", **evaluator)
        self._hook("SubagentStop", **evaluator, last_assistant_message=orjson.dumps(_REVIEW).decode())

    def command(self, *arguments: str) -> Any:
        """The JSON of one of our commands, which may well be a failure or a refusal."""
        return orjson.loads(self._run(*_PROGRAM, *arguments, "--json", highest_code=1))

    def _hook(self, event: str, **sent: object) -> Any:
        call = {"hook_event_name": event, "session_id": "demo", "cwd": str(self._root), **sent}
        answer = orjson.loads(self._run(*_PROGRAM, "hook", "event", given=orjson.dumps(call)))
        if problem := answer.get("systemMessage"):
            raise Unavailable(f"the demo's hook failed: {problem}")
        return answer

    def _run(self, *words: str, given: bytes = b"", highest_code: int = 0) -> bytes:
        done = subprocess.run(words, input=given, capture_output=True, cwd=self._root, env=self._environment)
        if not 0 <= done.returncode <= highest_code:
            said = (done.stderr or done.stdout).decode(errors="replace").strip()
            raise Unavailable(f"a step in the demo's temporary repository failed: {said}")
        return done.stdout
