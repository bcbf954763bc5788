"""What a release stored opens whole, keeps its verdicts and its bytes, and takes new events."""

import json
import lzma

import pytest
from release.capture import RELEASES
from release.stored import attached, verdicts

from evidence_ledger import Ledger
from support import loops, plans, postgres, shadow


@pytest.fixture(params=sorted(RELEASES.glob("*/")), ids=lambda path: path.name)
def release(request):
    return request.param


def unpacked(path):
    return lzma.decompress(path.read_bytes())


def restored(release, store, folder):
    if store == "sqlite":
        (folder / "released.db").write_bytes(unpacked(release / "sqlite.db.xz"))
        return folder / "released.db"
    server = postgres.shared_server()
    url = server.url(server.new_database())
    postgres.sql(url, unpacked(release / "postgres.sql.xz"))
    return url


def differences(expected, found, path=""):
    """A later release may add fields."""
    if isinstance(expected, dict) and isinstance(found, dict):
        for key in expected:
            yield from differences(expected[key], found.get(key, "nothing"), f"{path}.{key}")
    elif isinstance(expected, list) and isinstance(found, list) and len(expected) == len(found):
        for index, pair in enumerate(zip(expected, found, strict=True)):
            yield from differences(*pair, f"{path}[{index}]")
    elif found != (pytest.approx(expected) if isinstance(expected, float) else expected):
        yield f"{path}: was {expected!r:.200}, and is {found!r:.200}"


@pytest.mark.parametrize("store", ["sqlite", "postgres"])
def test_a_released_ledger_replays_clean_and_its_open_run_can_be_finished(release, store, tmp_path):
    kept = json.loads(unpacked(release / f"{store}.json.xz"))
    with Ledger.open(restored(release, store, tmp_path)) as ledger:
        audit, stored = ledger.replay(), list(ledger.log())
        assert (audit.head, audit.warnings, len(audit.redactions)) == (kept["head"], (), 1)
        assert list(differences(kept["verdicts"], verdicts(ledger, kept["columns"]))) == []
        assert attached(ledger) == kept.get("attachments", {})

        for event in (
            loops.findings("open", blocking=["A sealed test fails"]),
            loops.route("continue", "open"),
            shadow.hardening("open"),
            loops.output("open", summary="Fixed the total"),
            shadow.execution("open"),
            loops.findings("open"),
            loops.route("complete", "open"),
            plans.observed("plan-open", run="open"),
            *loops.complete_loop("new"),
        ):
            ledger.append(event)

        assert (ledger.gate("open").reasons, ledger.gate("new").reasons) == ((), ())
        assert ledger.plan("plan-open").status.evidence == "pre_outcome"
        assert loops.refusal(ledger, loops.output("clean")) == ["loop.closed"]
        assert list(ledger.log())[: len(stored)] == stored
        assert ledger.replay().warnings == ()


@pytest.mark.parametrize("store", ["sqlite", "postgres"])
def test_a_released_ledger_takes_attachments(release, store, tmp_path):
    with Ledger.open(restored(release, store, tmp_path)) as ledger:
        before = ledger.verify().attachments.present
        ledger.append(loops.goal("new"), attachments={"a": b"kept"})
        assert ledger.verify().attachments.present == before + 1
