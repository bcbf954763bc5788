"""`replay` decides refusals again, and never blames an honest one."""

import json
from datetime import UTC, datetime, timedelta

import pytest

from evidence_ledger import Refused, TamperedEntry, replay_export
from evidence_ledger.formats import times
from evidence_ledger.ledger.write import draft
from evidence_ledger.projections import engine
from support import forger
from support.loops import findings, goal, output, refusal, route

REVIEW = findings(actor={"id": "eval", "model": "gpt-5"}, blocking=["It loses data"])


def about_refusals(verification):
    """Whether they are shown, and the words."""
    claims = [(True, verification.shown), (False, verification.not_shown)]
    (found,) = [
        (shown, one.message) for shown, each in claims for one in each if one.code == "claim.refusals"
    ]
    return found


@pytest.fixture
def forged(ledger, tmp_path, monkeypatch):
    """The export of a round, after which the operator filed `attempt` as refused."""

    def export(attempt=REVIEW, code="loop.out_of_order", rules=engine.RULES, run="r", **more):
        with monkeypatch.context() as release:
            release.setattr(engine, "RULES", rules)
            ledger.append_many([goal(id="first"), output()])
        rows = forger.read(tmp_path / "evidence.db")
        data = {"attempt": attempt, "reasons": [{"code": code, "message": "No."}], **more}
        rows.append(forger.following(rows[-1], "append.refused", data, run=run))
        return forger.as_export(tmp_path / "export", forger.rechained(rows))

    return export


@pytest.mark.parametrize(
    ("forgery", "said"),
    [
        ({}, "would have admitted its attempt"),
        ({"code": "id.conflict"}, "would have admitted its attempt"),
        ({"attempt": REVIEW | {"id": "unused"}, "code": "id.conflict"}, "would have admitted its attempt"),
        ({"attempt": output(), "code": "loop.closed"}, "the rules give loop.out_of_order, not loop.closed"),
        ({"attempt": output(), "run": "elsewhere"}, "belongs to the run 'r'"),
        ({"attempt": REVIEW | {"data": {}}}, "not a well-formed event"),
    ],
)
def test_an_invented_refusal_is_tampering(forged, forgery, said):
    with pytest.raises(TamperedEntry, match=said) as found:
        replay_export(forged(**forgery))
    assert found.value.seq == 3


@pytest.mark.parametrize(
    "excuse", [{"rules": 1}, {"_resolved": {"out_of_context": True}}, {"_resolved": {"attempt_settled": "0"}}]
)
def test_one_that_may_be_honest_is_listed_as_not_shown(forged, excuse):
    shown, words = about_refusals(replay_export(forged(**excuse)))
    assert not shown
    assert "entry 3 (" in words


def test_honest_refusals_are_shown(ledger):
    refusal(ledger, output())
    ledger.append_many([goal(id="first"), output()])
    refusal(ledger, goal(id="first", objective="Another"))
    refusal(ledger, REVIEW | {"actor": {"id": "gen", "model": "gpt-5", "family": "own"}})
    refusal(ledger, findings(at="2999-01-01T00:00:00Z"))
    with pytest.raises(Refused):
        ledger.append_many([route("complete"), findings()])  # nothing of its batch came before it
    assert ledger.status("r").refusals == 5
    assert about_refusals(ledger.replay())[0]


def test_a_refusal_that_rests_on_its_batch_is_marked(ledger):
    ledger.append_many([goal(), output(), findings()])
    with pytest.raises(Refused):
        ledger.append_many([findings(blocking=["A race"]), route("complete")])
    assert json.loads(list(ledger.log())[-1].data)["_resolved"]["out_of_context"] is True
    shown, words = about_refusals(ledger.replay())
    assert not shown
    assert "entry 4 (marked" in words


def test_a_reason_that_lapsed_before_the_refusal_was_stored_is_no_tampering(ledger, monkeypatch):
    ledger.append(goal())
    soon = times.spell(datetime.now(UTC) + timedelta(minutes=1))
    answers = [True]
    with monkeypatch.context() as edge:
        edge.setattr(times, "is_future", lambda *_: bool(answers and answers.pop()))
        assert refusal(ledger, output(at=soon)) == ["time.future"]
    assert not about_refusals(ledger.replay())[0]


def test_a_refusal_whose_cause_was_redacted_is_no_tampering(ledger):
    ledger.append_many([goal(), output(), findings()])
    refusal(ledger, route("complete", acceptance=[{"name": "It works", "result": "2 failed"}]))
    ledger.redact(4, "/attempt/data/acceptance", reason="a leak")
    assert "has been redacted" in about_refusals(ledger.replay())[1]


def test_another_table_of_families_alone_casts_no_doubt(ledger, monkeypatch):
    refusal(ledger, REVIEW)
    monkeypatch.setattr(draft, "families_of", lambda *_: ("another",))
    assert about_refusals(ledger.replay())[0]
