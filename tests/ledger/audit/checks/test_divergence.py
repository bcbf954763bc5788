"""Whether a history means the same once some of its text is erased, on synthetic rows."""

import pytest

from evidence_ledger import Refused
from evidence_ledger.errors import Reason
from evidence_ledger.ledger.audit.checks.divergence import difference, follow_redaction
from support import forger, plans
from support.loops import complete_loop, event, findings, goal, output, route
from support.policy import made, said, start
from support.rows import entries, logged, refused
from support.shadow import CLAUDE, ambiguity, seal

ERASED, HEX, OTHER_HEX = "[redacted]", "a" * 16, "b" * 16
SIMULATED = {"roles_simulated": True, "statement": "This was not a complete adversarial loop."}


def followed(events, seq, **members):
    rows = logged(*events)
    erased = dict(rows[seq - 1])
    forger.edit(erased, **members)
    return follow_redaction(iter(entries(rows)), {seq: entries([erased])[0]})


@pytest.mark.parametrize(
    ("before", "after", "expected"),
    [
        ("a key", f"a {ERASED}", None),
        (HEX, OTHER_HEX, None),
        (HEX, "word", ""),
        ("word", HEX, ""),
        (None, ERASED, ""),
        ("word", None, ""),
        (1, 2, ""),
        (Reason("a", "One."), Reason("a", "Other."), None),
        (Reason("a", "One."), Reason("b", "One."), ""),
        (("a",), ("a", ERASED), ""),
        ({"a": ("x", 1)}, {"a": (ERASED, 2)}, ".a.1"),
        ({"revision": HEX}, {"revision": ERASED}, ".revision"),
    ],
)
def test_only_erased_text_a_digest_or_a_message_may_differ(before, after, expected):
    assert difference(before, after) == expected


def test_erased_text_is_followed_through_the_later_events_of_its_run_alone():
    found = followed([*complete_loop(), goal("s"), output("s")], 1, objective=ERASED)
    assert found.runs == {"r"}
    assert [(record.goal.objective, record.status) for record in found.records.values()] == [
        (ERASED, "complete")
    ]


@pytest.mark.parametrize(
    ("events", "seq", "members", "why"),
    [
        ([goal(independence=SIMULATED)], 1, {"independence": SIMULATED | {"statement": ERASED}}, "no longer"),
        ([goal(), output(), findings(), route("continue")], 4, {"route": ERASED}, "malformed"),
        ([seal(author=CLAUDE)], 1, {"author": ERASED}, "which models"),
        (
            [refused(output(), "loop.closed")],
            1,
            {"attempt": output() | {"type": ERASED}},
            "what the event is",
        ),
        (
            [goal(), event("check.executed", {"name": "t", "command": ["t"], "exit_code": 0})],
            2,
            {"name": ERASED},
            "a name by which",
        ),
        ([plans.registered(filter={"policy": "x"})], 1, {"filter": {"policy": ERASED}}, "rests on"),
        ([plans.registered(filter={"version": "x"})], 1, {"filter": {"version": ERASED}}, "it binds"),
    ],
)
def test_text_that_a_verdict_rests_on_cannot_be_erased(events, seq, members, why):
    with pytest.raises(Refused, match=why):
        followed(events, seq, **members)


def test_an_entry_that_the_rules_never_admitted_is_not_held_against_a_redaction():
    assert followed([goal(), output(), output(summary="Again")], 1, objective=ERASED).runs == {"r"}


def test_a_run_that_only_reads_erased_text_is_followed_too():
    events = [start(), made("a"), said(blocking=["A key"]), said(resolved=["F1"])]
    events += [start("s"), made("a", "s"), said("s"), route("complete", "s")]
    assert followed(events, 3, findings={"blocking": [ERASED]}).runs == {"r", "s"}


def test_erased_text_that_is_overwritten_unread_differs_no_more():
    def assessed(behaviour):
        return ambiguity(assertions=[("one", "c1", behaviour, 1), ("two", "c1", behaviour, 2)])

    events = [seal(suite="one"), seal(suite="two"), assessed("A key"), assessed("Rounding")]
    erased = assessed(ERASED)["data"]
    assert followed(events[:3], 3, **erased).records
    assert followed(events, 3, **erased).records == {}
