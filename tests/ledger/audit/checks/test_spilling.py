"""A replay keeps only its latest ids and records in memory, and must still know the others."""

import random
from contextlib import suppress

import pytest

from evidence_ledger import Malformed, Tampered, replay_export
from evidence_ledger.ledger import fold, state
from evidence_ledger.ledger.audit.checks import verdicts
from evidence_ledger.ledger.ledger import clerk_of
from support import forger, loops
from support.random_events import any_event


@pytest.fixture
def small_memory(monkeypatch):
    monkeypatch.setattr(verdicts, "_IDS_IN_MEMORY", 3)
    monkeypatch.setattr(fold, "_BATCH", 7)
    monkeypatch.setattr(state, "_MAX_CACHED", 5)


@pytest.mark.parametrize("first", [1, 2, 3, 5, 7])
def test_an_id_is_found_again_wherever_it_waits(ledger, tmp_path, small_memory, first):
    ledger.append_many(loops.goal(name) | {"id": name} for name in "mzabcdef")
    assert ledger.replay().entries == 8
    rows = forger.read(tmp_path / "evidence.db")
    rows[-1]["id"] = rows[first - 1]["id"]

    with pytest.raises(Tampered, match=f"entry 8 .* has the id of entry {first}"):
        replay_export(forger.as_export(tmp_path / "forged.jsonl", forger.rechained(rows)))


def test_records_that_left_memory_are_read_back(ledger, request):
    rng, clerk, drafts = random.Random(1), clerk_of(ledger), []
    for _ in range(300):
        with suppress(Malformed):
            drafts.append(clerk.draft(any_event(rng)))
    clerk.backend.append_each(drafts)
    request.getfixturevalue("small_memory")

    assert "claim.projections" in [claim.code for claim in ledger.replay().shown]
