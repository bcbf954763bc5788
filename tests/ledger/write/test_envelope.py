"""Metadata, custom types, usage and `expected_seq`: on SQLite, on PostgreSQL and through the service."""

import json
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from decimal import Decimal

import pytest
from opentelemetry.trace import NonRecordingSpan, SpanContext, TraceFlags, use_span

from evidence_ledger import Ledger, Malformed, Refused, Tampered, replay_export
from evidence_ledger.ledger.attestation.contents import contents
from evidence_ledger.ledger.attestation.replay import replayed
from evidence_ledger.ledger.ledger import clerk_of
from evidence_ledger.ledger.summaries import summary_of
from evidence_ledger.ledger.write import tracing
from evidence_ledger.projections import engine
from support import forger, outcomes
from support.loops import codes, complete_loop, event, findings, goal, output, refusal, route
from support.places import place, store  # noqa: F401

# ruff: noqa: F811

TRACE = "00-0af7651916cd43dd8448eb211c80319c-b7ad6b7169203331-01"


def called(run="r", **envelope):
    return {**event("x.tool.called", {"tool": "grep"}, run), **envelope}


def test_metadata_is_stored_and_is_no_part_of_a_retry_a_refusal_or_a_review(place):
    ledger, said = place.ledger, {"verdict": "reject", "blocking": ["No"], "try": 1}
    first = ledger.append(goal(id="g") | {"metadata": said})
    assert ledger.append(goal(id="g") | {"metadata": {"try": 2}}) == ledger.append(goal()) == first
    for attempt in (1, 2):
        assert refusal(ledger, findings() | {"metadata": {"try": attempt}}) == ["loop.out_of_order"]
    ledger.append_many([each | {"metadata": said} for each in complete_loop()[1:]])

    assert [entry.metadata for entry in ledger.log()] == [said, {"try": 1}, said, said, said]
    assert ledger.gate("r", strict=True).passed
    assert ledger.replay().warnings == ()


def test_metadata_can_be_queried_and_erased(store):
    ledger, secret = store.ledger, "synthetic-user@example.invalid"
    ledger.append_many([each | {"metadata": {"user": secret, "node": "a"}} for each in complete_loop()])
    refusal(ledger, goal(objective="Another") | {"metadata": {"user": secret}})
    node = "data::jsonb #>> '{_metadata,node}'" if "://" in store.database else "data ->> '$._metadata.node'"
    assert list(ledger.query(f"SELECT count(*) FROM events WHERE {node} = 'a'").rows) == [(4,)]

    ledger.redact(1, "/_metadata/user", reason="Asked for", everywhere=True)

    assert secret not in "".join(entry.data for entry in ledger.log())
    assert ledger.entry(3).metadata == {"user": "[redacted]", "node": "a"}
    assert len(ledger.replay().redactions) == 5


def test_metadata_is_hashed(ledger, tmp_path):
    ledger.append(goal() | {"metadata": {"user": "a"}})
    forger.sql(tmp_path / "evidence.db", """UPDATE events SET data = replace(data, '"a"', '"b"')""")
    with pytest.raises(Tampered):
        ledger.verify()


def test_the_current_span_goes_into_the_metadata_unless_it_has_one(place):
    _, trace, span, _ = TRACE.split("-")
    with use_span(NonRecordingSpan(SpanContext(int(trace, 16), int(span, 16), False, TraceFlags(1)))):
        place.ledger.append(goal() | {"metadata": {"note": "x" * 8180}})
        place.ledger.append_many([called(), called(metadata={"traceparent": "mine"})])
    place.ledger.append(called())
    assert [entry.metadata.get("traceparent") for entry in place.ledger.log()] == [TRACE, TRACE, "mine", None]


@pytest.mark.parametrize(
    ("header", "read"),
    [
        (TRACE, TRACE),
        (f"cc{TRACE[2:]}-later", TRACE),
        (f"{TRACE}-more", None),
        (f"ff{TRACE[2:]}", None),
        (TRACE.upper(), None),
        (f"00-{'0' * 32}-b7ad6b7169203331-01", None),
        ("", None),
    ],
)
def test_a_header_is_read_as_the_standard_says(header, read):
    assert tracing.of_header(header) == read


@pytest.mark.parametrize(
    ("sent", "said"),
    [
        (goal() | {"metadata": ["a"]}, "metadata: should be an object"),
        (goal() | {"metadata": {"a": "x" * 8200}}, "8 KiB"),
        (goal() | {"metadata": {"a": float("nan")}}, "metadata.a is NaN"),
        (goal(_metadata={"a": 1}), "give `metadata` beside `data`"),
        (goal() | {"expected_seq": -1}, "expected_seq"),
        (goal() | {"expected_seq": True}, "expected_seq"),
        ({"type": "cohort.registered", "data": {"name": "c"}, "expected_seq": 0}, "belongs to none"),
        (goal() | {"usage": {"tokens": 5}}, "usage: has no amount"),
        (goal(usage="heavy"), "data.usage: should be an object"),
        (called(type="x."), "after `x.` comes a name"),
        (called(type="x.a b"), "after `x.` comes a name"),
        (called(type="x.a\n"), "after `x.` comes a name"),
        (called(run=None), "run: is required"),
        (called(data=[1]), "data: should be an object"),
    ],
)
def test_what_cannot_be_read_is_malformed(ledger, sent, said):
    with pytest.raises(Malformed, match=said):
        ledger.append(sent)


@pytest.mark.parametrize("rules", [1, 2])
def test_keys_that_have_gained_a_meaning_keep_their_old_one_in_old_entries(ledger, monkeypatch, rules):
    old = [goal(usage="heavy"), output(usage={"prompt_tokens": 5, "cost_usd": 1}), findings()]
    old[2]["data"] |= {"_metadata": {"verdict": "reject"}}
    with monkeypatch.context() as earlier:
        earlier.setattr(engine, "RULES", rules)
        ledger.append_many(old)
        refusal(ledger, goal(usage={"tokens": 1}, _metadata=3))
        before = ledger.status()
    assert ledger.replay(rebuild=True).entries == 4
    assert (ledger.status(), ledger.entry(3).metadata) == (before, {})
    assert codes(before.loop.warnings) == ([] if rules == 1 else ["loop.objection_unread"])


def test_custom_events_are_in_the_timeline_and_change_no_verdict(place):
    ledger = place.ledger
    ledger.append_many(complete_loop("plain"))
    for step in complete_loop():
        ledger.append(called(data={"route": "blocked", "findings": {"blocking": ["No"]}}))
        receipt = ledger.append(step)
        ledger.append(called(actor="gen"))
        assert ledger.append(step) == receipt  # they hide no retry either

    assert ledger.status("r").loop == ledger.status("plain").loop
    assert summary_of(list(ledger.log("r"))[-1]) == ("tool: grep", [])
    assert ledger.replay().entries == 16


def test_only_an_id_makes_a_custom_event_a_retry(place):
    sent = [called(), called(), called(id="a"), called(id="a")]
    assert [place.ledger.append(each).seq for each in sent] == [1, 2, 3, 3]
    assert refusal(place.ledger, called(id="a", type="x.other")) == ["id.conflict"]


def test_a_backdated_custom_event_admits_no_outcome_from_before_the_run(ledger):
    ledger.append_many([called(occurred_at="2020-01-01T00:00:00Z"), goal()])
    early = event("outcome.recorded", {"outcome": "succeeded", "observed_at": "2021-01-01T00:00:00Z"})
    assert refusal(ledger, early) == ["hindsight.outcome_predates_claim"]


def test_an_attestation_withholds_custom_events(ledger):
    ledger.append_many([called(metadata={"user": "a"}), *complete_loop()])
    refusal(ledger, called(expected_seq=0))
    held = clerk_of(ledger).read(contents, run="r")
    assert [bool(entry.data) for entry in held.entries] == [False, True, True, True, True, False]
    assert replayed(held, "signer").run == "r"


def test_the_usage_of_any_event_is_in_its_runs_total(place):
    ledger, cent = place.ledger, {"cost_usd": Decimal("0.01")}
    ledger.append(called(usage={"prompt_tokens": 7, **cent}))
    assert ledger.status().usage == {"input_tokens": 7, "output_tokens": None, "cost_usd": 0.01}
    ledger.append_many([goal(usage=cent), output(usage=cent), findings() | {"usage": cent}])
    ledger.append_many([route("complete") | {"usage": cent}, called(data={"usage": {"cost": 0.01}})])
    ledger.append(event("loop.reopened", {"reason": "Late"}, usage=cent))
    refusal(ledger, goal() | {"usage": {"cost": 1}})

    assert ledger.status().usage == {"input_tokens": None, "output_tokens": None, "cost_usd": 1.07}
    assert ledger.replay().entries == 8


ONE, TWO = {"usage": {"cost": 1, "input_tokens": 5}}, {"usage": {"cost": 2}}
STALE = {"expected_seq": 0}


@pytest.mark.parametrize(
    ("sent", "total"),
    [
        pytest.param([output(id="a") | ONE | STALE], 1, id="refused"),
        pytest.param([output(usage={"cost": 1}) | STALE], 1, id="with its usage in its data"),
        pytest.param([output(id="a") | ONE | STALE, called(), output(id="a") | ONE | STALE], 1, id="twice"),
        pytest.param([output() | ONE | STALE, called(), output() | ONE | STALE], 1, id="twice with no id"),
        pytest.param([output(id="a") | ONE | STALE, output(id="a") | ONE], 1, id="then accepted"),
        pytest.param([output() | ONE | STALE, output() | ONE], 1, id="then accepted with no id"),
        pytest.param(
            [output(id="a") | ONE | STALE, called(id="a") | ONE, output(id="a") | ONE],
            1,
            id="then booked as an own event, and sent again",
        ),
        pytest.param(
            [called(id="a"), output(id="a") | ONE, output(id="b") | ONE], 1, id="then with a free id"
        ),
        pytest.param(
            [output() | TWO, output(summary="Late") | ONE | STALE, findings() | ONE],
            4,
            id="a review at that price",
        ),
        pytest.param([output() | ONE, findings() | TWO, output() | ONE], 3, id="a late retry with no id"),
        pytest.param(
            [output(id="a") | ONE | STALE, output(id="b") | ONE], 2, id="another call at that price"
        ),
        pytest.param(
            [output(id="a") | ONE | STALE, output(id="a") | TWO], 3, id="another call under that id"
        ),
        pytest.param([output(id="a") | ONE, output(id="a") | TWO], 3, id="another call under a taken id"),
        pytest.param(
            [output() | ONE | STALE, called() | ONE, called() | ONE], 2, id="it stands for one call"
        ),
    ],
)
def test_a_refused_call_is_booked_once(ledger, sent, total):
    ledger.append(goal())
    for each in sent:
        with suppress(Refused):
            ledger.append(each)

    assert ledger.status().refusals
    assert ledger.status().usage["cost_usd"] == ledger.stats().total.spend.total_usd == total
    ledger.replay()


def test_a_refused_call_is_known_to_the_next_writer(place):
    place.ledger.append(goal())
    refusal(place.ledger, output() | ONE | STALE)
    assert place.ledger.status().usage == {"input_tokens": 5, "output_tokens": None, "cost_usd": 1}

    with Ledger.open(place.location) as other:
        other.append(output() | ONE)
        assert other.status().usage["cost_usd"] == 1


def test_a_refused_call_is_charged_to_its_model_and_creates_no_run(ledger):
    ledger.append(goal())
    for run in ("r", "typo"):
        refusal(ledger, output() | ONE | {"run": run, "expected_seq": 9, "actor": {"model": "gpt-5"}})

    assert [(one.group, one.spend.total_usd) for one in ledger.stats().groups] == [("openai", 1)]
    assert [row[0] for row in ledger.query("SELECT run FROM loop_usage").rows] == ["r"]


def test_a_discarded_call_does_not_pass_for_the_cost_of_unmeasured_steps(ledger):
    ledger.append_many([*outcomes.completed(at=None), called(usage={"cost_usd": 1})])
    assert ledger.status().usage["cost_usd"] is None


def test_an_event_with_other_usage_is_no_retry(ledger):
    first = ledger.append(called(id="a", usage={"cost_usd": 1}))
    assert ledger.append(called(id="a", usage={"cost": Decimal("1.00")})) == first
    assert refusal(ledger, called(id="a", usage={"cost_usd": 2})) == ["id.conflict"]


def test_a_repeated_outcome_is_refused_rather_than_lose_its_usage(ledger):
    ledger.append(goal())
    outcome = event("outcome.recorded", {"outcome": "failed"})
    first = ledger.append(outcome | {"usage": {"cost": 1}})
    ledger.append(output())
    assert ledger.append(outcome) == ledger.append(outcome | {"usage": {"cost": 1}}) == first
    assert refusal(ledger, outcome | {"usage": {"cost": 2}, "id": "new"}) == ["repeat.conflict"]
    assert "claim.refusals" in codes(ledger.replay().shown)


@pytest.mark.parametrize(
    "added", [{"_metadata": [1]}, {"_metadata": {}}, {"_resolved": {"usage": {"cost": 1}}}]
)
def test_replay_knows_the_stored_form(ledger, tmp_path, added):
    ledger.append(goal())
    rows = forger.read(tmp_path / "evidence.db")
    forger.edit(rows[0], **added)
    with pytest.raises(Tampered, match="never writes"):
        replay_export(forger.as_export(tmp_path / "export.jsonl", forger.rechained(rows)))


def test_an_event_is_refused_unless_its_run_is_where_it_expects(place):
    ledger = place.ledger
    first = ledger.append(goal() | {"expected_seq": 0})
    ledger.append(goal("other"))
    assert refusal(ledger, output() | {"expected_seq": 0}) == ["append.conflict"]
    made = ledger.append(output(id="o") | {"expected_seq": first.seq})  # a refusal moves no run
    seen = ledger.append(findings() | {"expected_seq": made.seq})

    assert ledger.append(output(id="o") | {"expected_seq": first.seq}) == made
    assert ledger.append(findings() | {"expected_seq": made.seq}) == seen
    assert ledger.append(findings() | {"expected_seq": seen.seq}).seq == ledger.status("r").last_seq == 6
    assert json.loads(ledger.entry(3).data)["attempt"]["expected_seq"] == 0
    assert ledger.replay().warnings == ()


def test_replay_catches_a_conflict_that_was_none(ledger, tmp_path):
    ledger.append(goal())
    refusal(ledger, output() | {"expected_seq": 7})
    rows = forger.read(tmp_path / "evidence.db")
    rows[1]["data"] = rows[1]["data"].replace('"expected_seq":7', '"expected_seq":1')
    with pytest.raises(Tampered, match="would have admitted"):
        replay_export(forger.as_export(tmp_path / "export.jsonl", forger.rechained(rows)))


@pytest.mark.parametrize("apart", [False, pytest.param(True, marks=pytest.mark.slow)])
def test_of_twenty_writers_with_one_expected_seq_exactly_one_wins(place, apart):
    seq, ready = place.ledger.append(goal()).seq, threading.Barrier(20)

    def race(number):
        with Ledger.open(place.location) as own:
            ready.wait()
            try:
                (own if apart else place.ledger).append(called(data={"by": number}, expected_seq=seq))
            except Refused as refused:
                return codes(refused.reasons)

    with ThreadPoolExecutor(20) as pool:
        answers = list(pool.map(race, range(20)))
    assert (answers.count(None), answers.count(["append.conflict"])) == (1, 19)
    audit = place.ledger.replay()
    assert (audit.entries, audit.warnings) == (21, ())
