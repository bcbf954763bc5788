"""A program that follows a release's docs keeps working, or CHANGELOG.md gives its upgrade step."""

import json

import pytest
from release.capture import PARTS, RELEASES
from release.promises import breaks

from evidence_ledger import Ledger, Refused, TamperedEntry
from support.forger import sql


@pytest.mark.parametrize("part", PARTS)
def test_all_that_was_released_is_still_there(part, tmp_path):
    pinned = sorted(RELEASES.glob(f"*/{part}.json"))
    assert pinned

    now = PARTS[part](tmp_path)

    found = [
        f"{pin.parent.name}: {one}" for pin in pinned for one in breaks(json.loads(pin.read_bytes()), now)
    ]
    assert not found, "\n".join(found)


def test_the_program_in_the_first_readme_gives_the_same_results(tmp_path):
    with Ledger.open(tmp_path / "evidence.db") as ledger:
        ledger.append({"type": "goal.created", "run": "retries", "data": {"objective": "Retry uploads"}})
        with pytest.raises(Refused) as refusal:
            ledger.append({"type": "route.selected", "run": "retries", "data": {"route": "complete"}})

        assert [r.code for r in refusal.value.reasons] == ["loop.out_of_order", "loop.incomplete_evidence"]
        assert not ledger.gate("retries").passed


def test_a_tampered_entry_is_named_by_its_position(ledger, tmp_path):
    ledger.append({"type": "goal.created", "run": "retries", "data": {"objective": "Retry uploads"}})
    sql(tmp_path / "evidence.db", "UPDATE events SET run = 'another'")

    with pytest.raises(TamperedEntry) as tampered:
        ledger.verify()

    assert (tampered.value.seq, tampered.value.reasons[0].code) == (1, "ledger.tampered")
