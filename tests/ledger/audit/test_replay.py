"""What `replay` says of the projections, and what a rebuild leaves."""

import pytest

from evidence_ledger import Ledger, Tampered, generate_key
from support import forger, loops


def test_a_rebuild_vouches_for_the_projections_and_the_writer_goes_on_from_them(ledger, tmp_path):
    ledger.append(loops.goal())
    path = tmp_path / "evidence.db"
    forger.sql(path, "UPDATE loops SET state = json_set(state, '$.objective', 'Something easier')")
    with Ledger.open(path) as misled:
        misled.append(loops.output())

        assert "claim.projections" in loops.codes(misled.replay(rebuild=True).shown)

        misled.append(loops.findings())
        assert misled.status("r").loop.objective == "Fix the login"


def test_a_rewritten_history_is_named_before_the_projections_that_it_left(ledger, tmp_path):
    key = generate_key("example.com/synthetic", tmp_path / "key")
    ledger.append(loops.goal())
    kept, rows = ledger.checkpoint(tmp_path / "key"), forger.read(tmp_path / "evidence.db")
    forger.edit(rows[0], objective="Something easier")
    forger.write(tmp_path / "evidence.db", forger.rechained(rows))

    with pytest.raises(Tampered, match="checkpoint"):
        ledger.replay(checkpoint=kept, key=key)
