"""One entry that was dated ten years ahead does not blind the time rules."""

import json
import time

import pytest

from evidence_ledger import Refused, Tampered
from evidence_ledger.ledger.audit.replay import replay_export
from support import forger, loops, plans

YEAR = 365 * 86_400 * 10**9


@pytest.fixture
def shifted(ledger, monkeypatch):
    """Appends an event while the clock is off by some years."""

    def append(years, event):
        with monkeypatch.context() as patch:
            patch.setattr(time, "time_ns", lambda true=time.time_ns: true() + years * YEAR)
            return ledger.append(event)

    return append


def test_times_still_rise_and_the_true_reading_is_kept_with_one_warning(ledger, shifted, caplog):
    ahead = shifted(10, loops.goal("ahead"))
    before = plans.now()
    receipts = [ledger.append(loops.goal(run)) for run in "ab"]
    assert ahead.recorded_at < receipts[0].recorded_at < receipts[1].recorded_at
    reading = json.loads(next(ledger.log("a")).data)["_resolved"]["clock"]
    assert before <= reading == ledger.runs()[1].started_at <= plans.now()
    assert ["the clock reads" in message for message in caplog.messages] == [True]
    assert loops.codes(ledger.replay().warnings).count("time.clock_behind") == 2
    assert ledger.append(loops.goal("a")) == receipts[0]


def test_a_claim_from_the_future_is_still_refused(ledger, shifted):
    shifted(10, loops.goal("ahead"))
    with pytest.raises(Refused, match=r"time\.future"):
        ledger.append(loops.goal(at=plans.now(days=1)))
    ledger.replay()


@pytest.mark.parametrize("dated", [True, False])
def test_an_honest_plan_keeps_its_class_and_its_lead(ledger, shifted, dated):
    shifted(10, loops.goal("ahead"))
    ledger.append(plans.frozen())
    ledger.append(plans.observed(**({"observed_at": plans.now()} if dated else {})))
    assert ledger.plan("p1").status.evidence == "pre_outcome"
    ((lead,),) = ledger.query("SELECT lead_seconds FROM plan_outcomes").rows
    assert 0 < lead < 3600
    ledger.replay()


def test_an_outcome_after_the_clock_stepped_back_still_follows_its_plan(ledger, shifted):
    shifted(1, plans.frozen())
    ledger.append(plans.observed())
    assert ledger.plan("p1").status.evidence == "pre_outcome"


def test_a_plan_after_a_refused_outcome_gains_nothing_from_the_clock(ledger, shifted):
    with pytest.raises(Refused):
        shifted(10, plans.observed())
    ledger.append(plans.frozen())
    assert ledger.plan("p1").status.evidence == "unproven"


@pytest.mark.parametrize(
    ("rules", "reading"), [(2, "9999-01-01T00:00:00.000000Z"), (2, 5), (1, "2020-01-01T00:00:00.000000Z")]
)
def test_a_reading_that_the_ledger_never_writes_is_tampering(ledger, tmp_path, rules, reading):
    ledger.append(loops.goal())
    (row,) = forger.read(tmp_path / "evidence.db")
    data = forger.compact({"_resolved": {"clock": reading}, **json.loads(row["data"])})
    forger.as_export(tmp_path / "export", forger.rechained([{**row, "rules": rules, "data": data}]))
    with pytest.raises(Tampered, match="_resolved"):
        replay_export(tmp_path / "export")
