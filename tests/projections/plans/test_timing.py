"""Each way in which hindsight might pass as evidence from before the outcome."""

import random
from datetime import timedelta
from itertools import permutations
from types import SimpleNamespace

import pytest

from evidence_ledger import Ledger, Refused
from evidence_ledger.formats import times
from evidence_ledger.ledger.fold import recorded
from evidence_ledger.ledger.planning import ave_plan
from evidence_ledger.projections import engine
from evidence_ledger.projections.plans.status import statuses
from evidence_ledger.projections.records import MemoryView, Recorded
from support import plans
from support.plans import amended, frozen, now, observed, refusal, reported

BEFORE_CAPTURE, AFTER_CAPTURE = "2026-01-01T00:00:00Z", "2026-01-11T00:00:00Z"


def verdict(ledger, plan_id="p1"):
    status = ledger.plan(plan_id).status
    return status.timing, status.evidence


def send(ledger, *events):
    """Each on its own, whether or not it is refused."""
    for event in events:
        try:
            ledger.append(event)
        except Refused:
            continue


@pytest.mark.parametrize(
    ("sign", "expected"),
    [
        (None, ("pending", "pre_outcome")),
        (observed, ("recorded", "pre_outcome")),
        (reported, ("recorded", "pre_outcome")),
        (lambda: observed(observed_at=now()), ("recorded", "pre_outcome")),
        (lambda: observed(observed_at=now(), imported=True), ("recorded", "pre_outcome")),
        (lambda: observed(imported=True), ("declared", "unproven")),
        (lambda: observed(observed_at=AFTER_CAPTURE), ("declared", "unproven")),
        (lambda: observed() | {"occurred_at": AFTER_CAPTURE}, ("declared", "unproven")),
        (lambda: reported(finished_at=AFTER_CAPTURE, run="x"), ("declared", "unproven")),
        (lambda: reported(finished_at=BEFORE_CAPTURE, run="x"), ("hindsight", "unproven")),
        (lambda: reported("task/two", finished_at=BEFORE_CAPTURE), ("pending", "pre_outcome")),
    ],
)
def test_timing_follows_the_earliest_sign(ledger, sign, expected):
    ledger.append(frozen())
    if sign:
        ledger.append(sign())
    assert verdict(ledger) == expected


@pytest.mark.parametrize("maturity", ["N1", "N2"])
def test_n1_and_n2_are_dry_runs(ledger, maturity):
    send(ledger, frozen(maturity=maturity), observed())
    assert verdict(ledger) == ("recorded", "dry_run")


def test_a_plan_with_no_subject_is_unproven(ledger):
    send(ledger, frozen(unit=None), observed())
    assert verdict(ledger) == ("recorded", "unproven")
    assert [warning.code for warning in ledger.plan("p1").status.warnings] == ["plan.no_subject"]


def test_a_late_sign_lowers_every_plan_of_the_subject(ledger):
    send(ledger, frozen(), frozen("p2", run="x", policy="rival"), observed())
    position = ledger.append(observed("p2")).seq
    ledger.append(reported(run="y", finished_at=AFTER_CAPTURE))
    assert verdict(ledger) == verdict(ledger, "p2") == ("declared", "unproven")
    assert ledger.status("r", as_of=position).plans[0].evidence == "pre_outcome"


def test_a_time_ahead_of_the_clock_cannot_make_an_outcome_later_than_its_entry(ledger):
    send(ledger, reported(finished_at=now(minutes=4)), frozen(maturity="N2"))
    assert verdict(ledger)[0] == "declared"


@pytest.mark.parametrize("sign", [observed, lambda: reported(finished_at=now(minutes=1))])
def test_an_outcome_in_its_plans_batch_is_only_declared(ledger, sign):
    ledger.append(frozen("earlier", policy="rival"))
    ledger.append_many([frozen(), sign()])
    assert verdict(ledger) == ("declared", "unproven")
    assert verdict(ledger, "earlier") == ("recorded", "pre_outcome")


def test_a_batch_may_repeat_the_plan_or_freeze_another_subjects(ledger):
    ledger.append(frozen())
    ledger.append_many([frozen(), frozen("p2", "task/two"), observed()])
    assert (verdict(ledger), verdict(ledger, "p2")) == (
        ("recorded", "pre_outcome"),
        ("pending", "pre_outcome"),
    )


def test_an_undated_import_counts_against_the_other_plans_of_its_subject(ledger):
    send(ledger, frozen(), frozen("p2", maturity="N2"), observed(), observed("p2", imported=True))
    assert verdict(ledger) == ("declared", "unproven")


@pytest.mark.parametrize(
    ("attempt", "timing"),
    [
        (observed(), "declared"),
        (observed(observed_at=BEFORE_CAPTURE), "hindsight"),
        (amended(escaped_defect=True), "declared"),
        (reported(finished_at=now(days=1)), "declared"),
    ],
)
def test_an_outcome_that_was_refused_before_the_plan_is_a_sign(ledger, attempt, timing):
    assert refusal(ledger, attempt | {"run": "x"})
    send(ledger, frozen(), observed())
    assert verdict(ledger) == (timing, "unproven")


def test_a_refused_outcome_counts_against_later_plans_of_its_plans_subject(ledger):
    send(ledger, observed("p0"), frozen("p0", maturity="N2"), frozen())
    assert verdict(ledger) == ("declared", "unproven")


def test_a_mistyped_outcome_spares_its_own_plan_but_not_a_later_one(ledger):
    send(ledger, frozen(), observed(observed_at=BEFORE_CAPTURE), frozen("p2", policy="rival"), observed())
    assert (verdict(ledger), verdict(ledger, "p2")) == (
        ("recorded", "pre_outcome"),
        ("hindsight", "unproven"),
    )


def test_a_refused_result_still_dates_the_outcome(ledger):
    ledger.append(frozen() | {"id": "taken"})
    assert refusal(ledger, reported(finished_at=BEFORE_CAPTURE) | {"id": "taken"}) == ["id.conflict"]
    assert verdict(ledger) == ("hindsight", "unproven")


def test_a_batch_that_was_rolled_back_leaves_its_sign(ledger):
    assert refusal(ledger, reported(), frozen("first-try")) == ["hindsight.outcome_known"]
    ledger.append(frozen())
    assert verdict(ledger) == ("declared", "unproven")


@pytest.mark.parametrize("history_first", [True, False])
def test_a_plan_with_no_subject_is_traced_by_its_input_digest(ledger, history_first):
    old = ave_plan(**plans.inputs())
    history = [
        {"type": "plan.frozen", "run": "old", "data": {"plan": old}},
        observed(old["plan_id"], observed_at=AFTER_CAPTURE, imported=True),
    ]
    if history_first:
        send(ledger, *history)
        with pytest.raises(Refused, match=r"hindsight\.outcome_known"):
            ledger.freeze_plan(**plans.inputs(), maturity="N3")
    else:
        new = ledger.freeze_plan(**plans.inputs(), maturity="N3")
        send(ledger, *history)
        assert verdict(ledger, new.plan_id) == ("declared", "unproven")


@pytest.mark.parametrize("order", list(permutations(range(3))))
def test_no_order_of_arrival_makes_an_old_outcome_evidence(ledger, order):
    events = [frozen(run="a"), observed(run="b"), reported(run="c", finished_at=AFTER_CAPTURE)]
    send(ledger, *(events[place] for place in order))
    assert ledger.cohort(evidence="pre_outcome").groups == ()


@pytest.mark.parametrize("result_first", [True, False])
def test_an_outcome_that_contradicts_the_first_attempt_is_flagged(ledger, result_first):
    ledger.append(frozen())
    events = [reported(status="failed"), reported(status="passed", attempt=2), observed()]
    send(ledger, *(events if result_first else reversed(events)))
    assert [warning.code for warning in ledger.plan("p1").status.warnings] == ["outcome.contradicts_result"]
    ledger.append(amended(outcome="failed"))
    assert ledger.plan("p1").status.warnings == ()


def test_a_later_attempt_contradicts_nothing(ledger):
    ledger.append(frozen())
    send(ledger, observed(outcome="failed"), reported(attempt=2))
    assert ledger.plan("p1").status.warnings == ()


def timings_with_stamps(ledger, *stamps):
    """Each stamp is (the position that it follows, the entries that it covers, its time)."""
    view = MemoryView()
    for entry in ledger.log():
        engine.evolve(view, recorded(entry))
        for after, size, at in stamps:
            if after == entry.seq:
                data = SimpleNamespace(size=size, stamped_at=times.canonical(at))
                head = (after, 1, "stamp", "checkpoint.anchored", "", None, None, (), "main", None)
                engine.evolve(view, Recorded(*head, entry.recorded_at, data, {}, "{}"))
    return [status.timing for status in statuses(view, "r")]


def test_a_plan_is_anchored_by_a_stamp_that_covers_it_and_precedes_its_outcome(ledger):
    send(ledger, frozen(), frozen("p2", "task/two"))
    between = now()
    send(ledger, observed(), observed("p2"))
    late = now(minutes=1)
    assert timings_with_stamps(ledger, (2, 2, between)) == ["anchored", "anchored"]
    assert timings_with_stamps(ledger, (2, 1, between)) == ["anchored", "recorded"]
    assert timings_with_stamps(ledger, (2, 2, late)) == ["recorded", "recorded"]
    assert timings_with_stamps(ledger, (2, 2, late), (2, 1, between)) == ["anchored", "recorded"]
    assert timings_with_stamps(ledger, (2, 2, between), (4, 4, late)) == ["anchored", "anchored"]


def test_a_slow_authority_cannot_anchor_a_plan_after_its_outcome(ledger):
    send(ledger, frozen(), observed())
    assert timings_with_stamps(ledger, (2, 2, now(minutes=-1))) == ["recorded"]


def test_a_stamp_does_not_mend_a_backdated_plan(ledger):
    send(ledger, frozen(), observed(observed_at=AFTER_CAPTURE))
    assert timings_with_stamps(ledger, (1, 1, BEFORE_CAPTURE)) == ["declared"]


def test_an_append_touches_as_many_records_among_many_plans_as_among_few(ledger):
    class Counting(MemoryView):
        reads = 0

        def get(self, table, key):
            self.reads += 1
            return super().get(table, key)

    pairs = ((frozen(f"p{n}", maturity="N2"), observed(f"p{n}")) for n in range(100))
    ledger.append_many(event for pair in pairs for event in pair)
    view, costs = Counting(), []
    for event in map(recorded, ledger.log()):
        view.reads = 0
        engine.decide(view, event)
        engine.evolve(view, event)
        costs.append(view.reads)
    assert costs[-2:] == costs[2:4]


@pytest.mark.parametrize("seed", range(12))
def test_a_class_never_rises_and_pre_outcome_means_that_no_sign_came_first(tmp_path, seed):
    chance = random.Random(seed)
    units = {f"p{n}": f"task/{n % 5}" for n in range(10)}
    lowered, tainted, unshown = set(), set(), set()

    def event():
        name, date = chance.choice(list(units)), chance.choice([None, None, AFTER_CAPTURE, BEFORE_CAPTURE])
        return chance.choice(
            [
                *[frozen(name, units[name], policy=name)] * 4,
                observed(name, observed_at=date, imported=chance.random() < 0.2),
                reported(units[name], finished_at=date or now(minutes=1)),
            ]
        )

    with Ledger.open(tmp_path / "evidence.db") as ledger:
        size = ledger.append(plans.registered()).seq
        for _ in range(30):
            batch = [event() for _ in range(chance.choice([1, 1, 3]))]
            before = {row[0] for row in ledger.query("SELECT plan_id FROM plan_outcomes").rows}
            try:
                receipts = ledger.append_many(batch)
            except Refused:
                continue
            for sent, receipt in zip(batch, receipts, strict=True):
                is_repeat, size = receipt.seq <= size, max(size, receipt.seq)
                if is_repeat or sent["type"] == "plan.frozen":
                    continue
                data = sent["data"]
                unit = data["result"]["work_unit_id"] if "result" in data else units[data["plan_id"]]
                date = data["result"]["finished_at"] if "result" in data else data["observed_at"]
                if date in (AFTER_CAPTURE, BEFORE_CAPTURE) or data.get("imported"):
                    tainted.add(unit)
                unshown |= {name for name in units if units[name] == unit and name not in before}
            classes = dict(ledger.query("SELECT plan_id, evidence FROM plan_outcomes").rows)
            proven = {name for name, evidence in classes.items() if evidence == "pre_outcome"}
            assert not proven & (lowered | unshown)
            assert not {units[name] for name in proven} & tainted
            lowered |= set(classes) - proven
        assert ledger.replay().warnings == ()


@pytest.mark.parametrize("digits", [7, 12, 39])
def test_a_result_with_an_abbreviated_revision_is_a_sign_in_either_order(ledger, digits):
    short = {"revision": plans.REVISION[:digits].upper(), "finished_at": BEFORE_CAPTURE}
    ledger.append(reported("task/early", **short))
    assert refusal(ledger, frozen("p0", "task/early")) == ["hindsight.outcome_known"]

    send(ledger, frozen(), reported(**short))
    assert verdict(ledger) == ("hindsight", "unproven")


def test_the_abbreviation_of_another_revision_is_no_sign(ledger):
    send(ledger, reported(revision="abcdef0", finished_at=BEFORE_CAPTURE), frozen())
    assert verdict(ledger) == ("pending", "pre_outcome")


@pytest.mark.parametrize(
    "sign",
    [
        pytest.param(lambda at: observed(observed_at=at), id="an outcome"),
        pytest.param(lambda at: observed() | {"occurred_at": at}, id="the event's own time"),
        pytest.param(lambda at: reported(finished_at=at), id="a result"),
    ],
)
def test_a_time_to_the_second_stands_for_that_second(ledger, sign):
    second = times.parse(ledger.append(frozen()).recorded_at).replace(microsecond=0)
    ledger.append(sign(second.isoformat()))
    assert verdict(ledger) == ("recorded", "pre_outcome")

    ledger.append(reported(by="beta", finished_at=(second - timedelta(seconds=1)).isoformat()))
    assert verdict(ledger) == ("declared", "unproven")


@pytest.mark.parametrize("digits", [pytest.param(10, id="day"), 16, 19])
def test_an_outcome_may_be_dated_the_day_minute_or_second_of_its_plan(ledger, digits):
    plan = ledger.record_plan("router", "task", "small", "large")
    rounded = plan.receipt.recorded_at[:digits] + "Z" * (digits > 10)

    ledger.observe_outcome(plan.plan_id, "succeeded", measurements={"observed_at": rounded})

    assert verdict(ledger, plan.plan_id) == ("recorded", "pre_outcome")
    assert ledger.query("SELECT observed_at >= captured_at FROM plan_outcomes").rows == [(1,)]


@pytest.mark.parametrize("digits", [7, 40])
def test_a_refused_result_lowers_each_later_plan_and_refuses_none(ledger, digits):
    result = reported(revision=plans.REVISION[:digits], finished_at=BEFORE_CAPTURE)
    assert refusal(ledger, result | {"occurred_at": now(days=1)}) == ["time.future"]

    ledger.append_many([frozen(), frozen("p2", policy="rival")])

    assert verdict(ledger) == verdict(ledger, "p2") == ("hindsight", "unproven")
