"""The four results of an append: accepted, a retry, refused, malformed."""

import json
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta

import pytest

from evidence_ledger import Actor, Event, Ledger, LedgerError, Malformed, NotFound, Refused
from support.loops import codes, complete_loop, findings, goal, output, refusal, route


def types(ledger):
    return [entry.type for entry in ledger.log()]


def nested(levels):
    value = []
    for _ in range(levels - 1):
        value = [value]
    return value


def test_entries_are_numbered_chained_and_timed(ledger):
    receipts = [ledger.append(event) for event in complete_loop()]
    entries = list(ledger.log())

    assert [receipt.seq for receipt in receipts] == [1, 2, 3, 4]
    assert [entry.prev for entry in entries] == ["0" * 64, *(receipt.hash for receipt in receipts[:3])]
    for field in ("recorded_at", "id"):
        values = [getattr(entry, field) for entry in entries]
        assert values == sorted(set(values))


def test_an_event_may_be_a_model(ledger):
    ledger.append(goal())
    actor = Actor(id="gen", model="claude-opus-5")
    ledger.append(Event(type="generator.output", run="r", actor=actor, data={"summary": "Done"}))

    entry = list(ledger.log())[-1]

    assert (entry.actor_id, entry.actor_model, entry.actor_families) == ("gen", "claude-opus-5", "anthropic")


def test_data_survives_as_it_was_sent(ledger):
    extras = {"nul": "a\0b", "script": "日本語 🧪", "one": 1, "float": 1.0, "big": 2**64 - 1, "none": None}
    ledger.append(goal(**extras))

    stored = json.loads(next(ledger.log()).data)

    assert stored == goal(**extras)["data"]
    assert (type(stored["one"]), type(stored["float"])) == (int, float)


def test_a_retry_with_an_id_gets_the_first_receipt_however_late(ledger):
    first = ledger.append(goal(id="g", labels={"a": "1", "b": "2"}))
    ledger.append_many(complete_loop()[1:])

    assert ledger.append(goal(id="g", labels={"b": "2", "a": "1"})) == first
    assert len(types(ledger)) == 4


def test_without_an_id_only_the_runs_latest_event_is_a_retry(ledger):
    first = ledger.append(goal())
    ledger.append(goal("other"))
    refusal(ledger, findings())
    assert ledger.append(goal()) == first

    ledger.append(output())

    assert refusal(ledger, goal()) == ["loop.out_of_order"]


@pytest.mark.parametrize(
    "other",
    [
        goal(id="g", n=1.0),
        goal(id="g", n=1, labels=None),
        goal("other", id="g", n=1),
        goal(id="g", n=1, at="2026-01-01T00:00:00Z"),
        goal(id="g", n=1) | {"actor": {"family": "acme"}},
    ],
)
def test_an_id_with_other_content_is_a_conflict(ledger, other):
    ledger.append(goal(id="g", n=1))
    assert refusal(ledger, other) == ["id.conflict"]


def test_a_refusal_is_recorded_with_the_attempt_and_every_reason(ledger):
    ledger.append_many([goal(), output(), findings(blocking=["a"], missing_evidence=["b"])])
    attempt = route("complete", id="done")

    refusal(ledger, attempt)

    entry = list(ledger.log("r"))[-1]
    data = json.loads(entry.data)
    assert (entry.type, data["attempt"]) == ("append.refused", attempt)
    assert [reason["code"] for reason in data["reasons"]] == [
        "loop.unresolved_findings",
        "loop.missing_evidence",
    ]


def test_a_refusal_uses_up_no_id_and_creates_no_run(ledger):
    refusal(ledger, output(id="o"))
    assert ledger.runs() == []
    with pytest.raises(NotFound, match="were refused"):
        ledger.status("r")

    ledger.append(goal())

    assert ledger.append(output(id="o")).id == "o"


def test_the_same_refusal_twice_in_a_row_is_written_once(ledger):
    ledger.append(goal())
    for attempt in (findings(), findings(), route("complete"), findings()):
        refusal(ledger, attempt)
    assert ledger.status("r").refusals == 3


def test_a_refused_batch_writes_only_its_first_refusal(ledger):
    with pytest.raises(Refused) as refused:
        ledger.append_many([goal(), output(), route("complete"), goal(objective="Also wrong")])

    assert codes(refused.value.reasons) == ["loop.out_of_order"]
    assert types(ledger) == ["append.refused"]
    assert ledger.append_many(complete_loop())[-1].seq == 5


def test_a_long_batch_that_is_malformed_at_its_end_writes_nothing(ledger):
    ledger.append(goal())
    with pytest.raises(Malformed, match=r"event 2501: data\.objective"):
        ledger.append_many([*(goal(f"run-{n}") for n in range(2500)), goal("last", objective="")])

    assert [run.run for run in ledger.runs()] == ["r"]
    assert ledger.append(goal("run-1", objective="Its first goal")).seq == 2


@pytest.mark.slow
def test_a_batch_can_be_retried_and_can_repeat_itself(ledger):
    batch = [goal(f"run-{n}", id=f"id-{n}") for n in (*range(21_000), 0, 20_999)]

    receipts = ledger.append_many(batch)

    assert [receipt.seq for receipt in receipts] == [*range(1, 21_001), 1, 21_000]
    assert ledger.append_many(batch[::10]) == receipts[::10]


def test_a_time_may_be_at_most_five_minutes_ahead(ledger):
    now = datetime.now(UTC)
    assert refusal(ledger, goal(at=(now + timedelta(minutes=7)).isoformat())) == ["time.future"]
    ledger.append(goal(at=(now + timedelta(minutes=4)).isoformat()))


@pytest.mark.parametrize(
    ("event", "cause"),
    [
        ("goal", "should be an object"),
        ({"type": "goal.created", "run": "r"}, "data: is required"),
        ({"type": "goal.created", "data": {"objective": "x"}}, "run: is required"),
        (goal() | {"type": "goal.made"}, "use one of goal.created"),
        (goal() | {"type": "append.refused"}, "only the ledger writes"),
        (goal() | {"type": "data.redacted"}, "only the ledger writes"),
        (goal() | {"seq": 1}, "seq: is not a known field"),
        (goal() | {"recorder": "someone"}, "recorder: is not a known field"),
        (goal() | {"data": []}, "data: should be an object"),
        (goal() | {"actor": 7}, "actor"),
        (goal(_resolved={}), "only the ledger writes this key"),
        (goal(objective=7), "data.objective"),
        (goal(at="2026-01-01T10:00:00"), "no time zone"),
        (goal(at="yesterday"), "is not a time"),
        (goal("a\nb"), "control characters"),
        (goal(" "), "must not be blank"),
        (goal("r" * 257), "256"),
        (goal(id="\ud800"), "surrogate"),
        (goal(x=float("nan")), "data.x is NaN"),
        (goal(x=[float("inf")]), r"data.x\[0\] is NaN or infinity"),
        (goal(x=2**64), "beyond 64 bits"),
        (goal(x="\ud800"), "half a surrogate pair"),
        (goal(x=nested(64)), "more than 64 levels"),
        (goal(x={1, 2}), "cannot be written as JSON"),
    ],
)
def test_a_malformed_event_names_its_cause_and_writes_nothing(ledger, tmp_path, event, cause):
    with pytest.raises(Malformed, match=cause):
        ledger.append(event)
    assert list(tmp_path.iterdir()) == []


def test_an_event_at_the_limits_can_be_refused_and_replayed(ledger):
    deep = output("r" * 256, id="i" * 256, x=nested(63))

    assert refusal(ledger, deep) == ["loop.out_of_order"]
    ledger.append_many([goal("r" * 256), deep])
    assert ledger.status(as_of=2).refusals == 1


def test_an_event_over_64_mib_is_malformed(ledger):
    with pytest.raises(Malformed, match="64 MiB"):
        ledger.append(goal(x="x" * 64 * 1024 * 1024))


def test_reading_a_missing_ledger_is_an_error_and_creates_nothing(ledger, tmp_path):
    with pytest.raises(LedgerError, match="no ledger at"):
        ledger.runs()
    assert list(tmp_path.iterdir()) == []


def test_a_writer_judges_by_what_others_wrote_since_its_last_append(ledger, tmp_path):
    ledger.append_many([goal(), output(), findings()])
    with Ledger.open(tmp_path / "evidence.db") as other:
        other.append(findings(actor="second", blocking=["It leaks"]))

    assert refusal(ledger, route("complete")) == ["loop.unresolved_findings"]


def test_threads_may_share_a_ledger(ledger):
    def work(number):
        for event in complete_loop(f"run-{number}"):
            ledger.append(event)
        return ledger.gate(f"run-{number}").passed

    with ThreadPoolExecutor(8) as pool:
        assert all(pool.map(work, range(16)))
    assert [entry.seq for entry in ledger.log()] == list(range(1, 65))


def test_a_batch_names_its_first_malformed_event_and_reads_each_as_it_was_yielded(ledger):
    with pytest.raises(Malformed, match=r"^event 2: data\.objective"):
        ledger.append_many([goal("a"), goal("b", objective=1), goal("c") | {"run": 1}])

    def reusing(event):
        for number in range(50):
            event["run"] = event["data"]["objective"] = event["metadata"]["at"]["run"] = f"r{number}"
            yield event

    ledger.append_many(reusing(goal() | {"metadata": {"at": {}}}))
    assert [entry.data.count(f'"{entry.run}"') for entry in ledger.log()] == [2] * 50
    assert len({entry.salt for entry in ledger.log()}) == 50
