import pytest

from support import loops


@pytest.fixture
def path(ledger, tmp_path):
    """The file of a ledger with six entries: a complete loop, a refusal at 5, and another goal."""
    actor = {"id": "gen", "model": "claude-opus-5"}
    ledger.append(loops.goal(at="2026-01-01T00:00:00Z"))
    ledger.append(loops.output(actor=actor, id="out", at="2026-01-01T00:01:00Z", summary="Fixed é\0 it"))
    ledger.append_many([loops.findings(), loops.route("complete")])
    loops.refusal(ledger, loops.output())
    ledger.append(loops.goal("other"))
    ledger.close()
    return tmp_path / "evidence.db"


@pytest.fixture
def key(shell):
    """The verifier key of the private key in the file `key`."""
    return shell("keygen", "example.com/synthetic", "--output", "key").out.strip()


@pytest.fixture
def kept(shell, path, key, tmp_path):
    """The flags with which an auditor brings a checkpoint of those six entries."""
    (tmp_path / "kept").write_bytes(shell("checkpoint", "--key", "key").out.encode())
    return ("--checkpoint", "kept", "--key", key)
