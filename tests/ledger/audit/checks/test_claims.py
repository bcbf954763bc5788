"""An audit says that it has shown a claim only if it has, on synthetic rows."""

import base64

import pytest

from evidence_ledger import Refused, TamperedEntry
from evidence_ledger.errors import Tampered
from evidence_ledger.ledger.audit.checks import verdicts
from evidence_ledger.ledger.audit.checks.audit import Audit
from evidence_ledger.ledger.audit.trust import AuditTrust, authority_in
from evidence_ledger.ledger.planning import ave_plan
from evidence_ledger.ledger.tlog import merkle, timestamp
from evidence_ledger.ledger.tlog.checkpoint import Checkpoint
from evidence_ledger.ledger.write.draft import prepare
from evidence_ledger.ledger.write.refusals import settled_mark
from support import forger, plans
from support.authority import Authority
from support.loops import codes, event, goal, output
from support.memory import moment
from support.rows import entries, logged, own, redact, refused
from support.shadow import CLAUDE

FUTURE = "2999-01-01T00:00:00.000000Z"
GOALS = [*map(goal, "abc")]
TRUE, FALSE = refused(output(), "loop.out_of_order"), refused(goal("s"), "loop.out_of_order")


def checkpoint(rows, size):
    return Checkpoint("log", size, merkle.root_of([bytes.fromhex(row["hash"]) for row in rows[:size]]))


def audited(rows, *sizes, replays=False, **trust):
    trust = {"checkpoints": tuple(checkpoint(rows, size) for size in sizes), **trust}
    with Audit(AuditTrust(**trust)) as audit:
        (audit.replay if replays else audit.verify)(entries(rows))
        return audit.conclude()


def standing(found, claim):
    """True if it is shown, False if it is said not to be, and None if it does not arise."""
    said = [
        is_shown
        for is_shown, claims in ((True, found.shown), (False, found.not_shown))
        if claim in codes(claims)
    ]
    assert len(said) <= 1
    return said[0] if said else None


def stamp(covered, **data):
    said = {"size": covered.size, "stamped_at": moment(3), "checkpoint": covered.text(), "token": ""}
    return own("checkpoint.anchored", authority="a", **said | data)


def test_verify_alone_shows_the_chain_and_nothing_else():
    found = audited(logged(*GOALS))
    assert (codes(found.shown), found.beyond_checkpoint, found.rules) == (["claim.chain"], 3, (2, 2))
    assert (standing(found, "claim.redactions"), found.warnings, audited([]).rules) == (None, (), None)
    assert "`anchor`" in next(each.message for each in found.not_shown if each.code == "claim.timestamps")


def test_every_checkpoint_has_to_hold_and_the_largest_counts():
    rows = logged(*GOALS)
    assert audited(rows, 2, 1).beyond_checkpoint == 1
    assert standing(audited(rows, 3, 1, whole=True), "claim.checkpoint")
    with pytest.raises(Tampered, match="rewritten"):
        audited(rows, checkpoints=(checkpoint(logged(goal("z")), 1), checkpoint(rows, 3)))


@pytest.mark.parametrize(
    ("sizes", "expected"), [((), False), ((4,), None), ((3,), False), ((3, 4), False), ((1,), False)]
)
def test_a_redaction_is_unchecked_unless_the_first_checkpoint_has_it(sizes, expected):
    rows = redact(logged(*GOALS), 3, objective="[redacted]")
    found = audited(rows, *sizes, accepted_redactions=frozenset({3}))
    assert standing(found, "claim.redactions") is expected


def test_an_earlier_export_shows_only_the_redactions_since_it(tmp_path):
    rows = redact(logged(*GOALS), 1, objective="[redacted]")
    earlier = str(forger.as_export(tmp_path / "earlier.jsonl", rows))
    assert standing(audited(rows, 4, earlier=earlier), "claim.redactions") is False
    forger.as_export(tmp_path / "earlier.jsonl", logged(*GOALS))
    assert standing(audited(rows, 3, earlier=earlier), "claim.redactions") is True
    with pytest.raises(Refused):
        audited(rows, 3)


def test_a_timestamp_is_of_this_history_and_shows_no_time_without_its_authority():
    covered = checkpoint(logged(*GOALS), 2)
    found = audited(logged(*GOALS, stamp(covered)))
    assert "--tsa-cert" in next(each.message for each in found.not_shown if each.code == "claim.timestamps")
    with pytest.raises(TamperedEntry, match="another history"):
        audited(logged(*reversed(GOALS), stamp(covered)))


@pytest.mark.parametrize(("covered", "size"), [(2, 3), (4, 4)])
def test_a_timestamp_covers_earlier_entries_and_as_many_as_it_says(covered, size):
    with pytest.raises(TamperedEntry, match="its size"):
        audited(logged(*GOALS, stamp(Checkpoint("log", covered, bytes(32)), size=size)))


def test_a_time_from_the_future_is_a_warning_wherever_it_stands():
    rows = logged(*GOALS, stamp(checkpoint(logged(*GOALS), 2), stamped_at=FUTURE))
    assert codes(audited(rows).warnings) == ["time.future"]
    rows = logged(*GOALS)
    rows[1]["recorded_at"] = FUTURE
    assert audited(forger.rechained(rows)).warnings[0].message.startswith("entry 2 ")


@pytest.mark.parametrize(
    ("events", "rules", "expected"), [([goal()], 2, None), ([TRUE], 2, True), ([TRUE, FALSE], 1, False)]
)
def test_replay_shows_the_rules_and_the_refusals_that_it_could_confirm(events, rules, expected):
    found = audited(logged(*events, rules=rules), replays=True)
    assert (standing(found, "claim.rules"), standing(found, "claim.refusals")) == (True, expected)


def test_a_false_refusal_is_left_open_only_by_a_real_redaction_in_its_run():
    rows = logged(goal(objective="[redacted]"), refused(output(), "loop.out_of_order"))
    with pytest.raises(TamperedEntry, match="never makes"):
        audited(rows, replays=True)
    with pytest.raises(TamperedEntry, match="never makes"):
        audited(redact(rows, 1, objective="Other"), replays=True)
    found = audited(redact(rows, 1, objective="A [redacted]"), replays=True)
    assert standing(found, "claim.refusals") is False


def test_a_false_refusal_is_left_open_only_if_its_models_had_other_families():
    attempt = goal() | {"actor": {"id": "a", "model": CLAUDE}}
    mark = settled_mark(prepare(attempt, "boss", 2))

    def replayed(attempt, resolved):
        return audited(logged(refused(attempt, "loop.closed", _resolved=resolved)), replays=True)

    assert standing(replayed(attempt, dict.fromkeys(mark, "0")), "claim.refusals") is False
    for forged in (attempt, attempt | {"data": {}}):
        with pytest.raises(TamperedEntry, match="never makes"):
            replayed(forged, mark)


@pytest.mark.parametrize("kept", [1, 2, 100])
def test_no_two_entries_have_one_id_in_memory_or_on_disk(monkeypatch, kept):
    monkeypatch.setattr(verdicts, "_IDS_IN_MEMORY", kept)
    rows = logged(*GOALS)
    rows[2]["id"] = rows[1]["id"]
    with pytest.raises(TamperedEntry, match="the id of entry 2"):
        audited(forger.rechained(rows), replays=True)


def test_changed_data_is_blamed_and_not_the_entry_that_it_makes_look_wrong():
    rows = logged(goal(), output(), output(summary="Again"))
    forger.edit(rows[0], objective="Other")
    with pytest.raises(TamperedEntry, match=r"^entry 1 "):
        audited(rows, replays=True)


@pytest.mark.parametrize(("limit", "more"), [(1, ["and 2 more like these"]), (3, [])])
def test_a_flood_of_one_warning_is_counted_and_not_listed(monkeypatch, limit, more):
    monkeypatch.setattr(verdicts, "_MAX_WARNINGS", limit)
    rows = logged(*GOALS)
    for row in rows:
        forger.edit(row, _resolved={"clock": moment(0)})
    warnings = audited(forger.rechained(rows), replays=True).warnings
    assert set(codes(warnings)) == {"time.clock_behind"}
    assert (len(warnings), [each.message for each in warnings[limit:]]) == (limit + len(more), more)


def test_a_token_vouches_for_its_own_checkpoint_alone_and_the_largest_counts(tmp_path):
    authority, stranger, rows = Authority(tmp_path), Authority(tmp_path / "other"), logged(*GOALS)
    trust = {"authorities": (authority_in(authority.chain),)}

    def stamped(size, token_of=None):
        reply = authority.reply_for(checkpoint(rows, token_of or size).text().encode())
        token, at = base64.b64encode(reply).decode(), timestamp.Timestamp(reply).stamped_at
        return stamp(checkpoint(rows, size), token=token, stamped_at=at)

    assert standing(audited(rows, **trust), "claim.timestamps") is False
    log = logged(*GOALS, stamped(3), stamped(1))
    assert "up to 3 " in audited(log, **trust).shown[-1].message
    with pytest.raises(Refused):
        audited(log, authorities=(authority_in(stranger.chain),))
    with pytest.raises(TamperedEntry, match="other bytes"):
        audited(logged(*GOALS, stamped(3, token_of=1)), **trust)


def test_refusals_that_are_left_open_are_all_counted():
    found = audited(logged(*[FALSE] * 22, rules=1), replays=True)
    (message,) = (each.message for each in found.not_shown if each.code == "claim.refusals")
    assert (message.count("entry "), message.endswith(" and 2 more.")) == (20, True)


def test_replay_points_out_a_plan_that_the_planner_would_not_have_made():
    given = plans.inputs()
    document = ave_plan(**given, maturity="N3")
    sent = event("plan.frozen", {"plan": document, "inputs": given})
    assert audited(logged(sent), replays=True).warnings == ()
    document["recommendation"]["selected_choice_id"] = None
    assert len(audited(logged(sent), replays=True).warnings) == 1
