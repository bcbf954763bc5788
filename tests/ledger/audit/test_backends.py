"""The audit is the same on PostgreSQL, and through a service."""

import pytest

from evidence_ledger import Ledger, Tampered, UsageError
from evidence_ledger.ledger.audit.replay import replay_export
from evidence_ledger.ledger.audit.sign import generate_key
from evidence_ledger.ledger.tlog.proof import verify_proof
from support import history, loops, postgres, service
from support.postgres import postgres_url  # noqa: F401


def test_a_mixed_log_moves_to_postgresql_and_is_audited_there(ledger, postgres_url, tmp_path):  # noqa: F811
    history.mixed(ledger)
    key = generate_key("example.com/synthetic", tmp_path / "key")
    trust = {"checkpoint": ledger.checkpoint(tmp_path / "key"), "key": key}
    (tmp_path / "log.jsonl").write_bytes(b"".join(ledger.export()))
    assert replay_export(tmp_path / "log.jsonl", **trust).warnings == ()
    with Ledger.open(postgres_url) as moved:
        moved.restore(tmp_path / "log.jsonl")
        assert moved.replay(**trust) == ledger.replay(**trust)
        assert moved.checkpoint(tmp_path / "key") == trust["checkpoint"]
        assert moved.prove(3) == ledger.prove(3)
        moved.redact(1, "/objective", reason="a leak", everywhere=False)
        postgres.sql(postgres_url, "UPDATE loops SET rounds = 99")
        with pytest.raises(Tampered, match="rounds of the row"):
            moved.replay()
        moved.replay(rebuild=True)
        assert moved.replay(**trust, accept_redactions=[1]).beyond_checkpoint == 1


def test_a_service_is_audited_without_its_database(ledger, tmp_path):
    ledger.append_many(loops.complete_loop())
    key = generate_key("example.com/synthetic", tmp_path / "key")
    with service.serving(tmp_path / "evidence.db") as served, Ledger.open(served.url) as remote:
        note = remote.checkpoint(tmp_path / "key")
        report = remote.replay(checkpoint=note, key=key)
        assert [claim.code for claim in report.not_shown] == ["claim.timestamps", "claim.projections"]
        assert list(remote.export()) == list(ledger.export())
        assert verify_proof(remote.prove(2, checkpoint=note), key).entry["seq"] == 2
        with pytest.raises(UsageError, match="needs the database"):
            remote.redact(1, "/objective", reason="a leak")
