import os

import pytest

from evidence_ledger import Ledger
from support.shell import Shell

# The suite may itself be run by an agent, or on GitHub.
_AMBIENT = ("EVIDENCE_LEDGER", "CLAUDE_", "CODEX_", "GITHUB_", "SSH_AUTH_SOCK")


@pytest.fixture(autouse=True)
def _no_ambient_ledger(monkeypatch):
    for name in [name for name in os.environ if name.startswith(_AMBIENT)]:
        monkeypatch.delenv(name)


@pytest.fixture
def ledger(tmp_path):
    """The same ledger that the `shell` fixture's commands find."""
    with Ledger.open(tmp_path / "evidence.db") as opened:
        yield opened


@pytest.fixture
def shell(tmp_path):
    return Shell(tmp_path)
