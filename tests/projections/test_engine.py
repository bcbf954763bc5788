"""What the engine itself decides, whichever protocol owns the event."""

import pytest

from evidence_ledger import Malformed
from evidence_ledger.projections import engine


@pytest.mark.parametrize(
    ("event_type", "rules"),
    [
        pytest.param("loop.reopened", 1, id="a type that later rules brought"),
        pytest.param("loop.invented", 2, id="a type that no rules have"),
    ],
)
def test_a_type_of_event_exists_only_from_the_rules_that_brought_it(event_type, rules):
    assert engine.read("loop.reopened", '{"reason": "It broke"}', 2).reason == "It broke"
    with pytest.raises(Malformed, match=f"not a type of event under rules {rules}"):
        engine.read(event_type, '{"reason": "It broke"}', rules)


@pytest.mark.parametrize(
    ("rules", "is_newer"),
    [
        pytest.param(engine.RULES, False, id="these rules"),
        pytest.param(engine.RULES + 1, True, id="the next rules"),
        pytest.param("9", False, id="text"),
        pytest.param(None, False, id="nothing"),
    ],
)
def test_only_a_greater_number_is_a_newer_release(rules, is_newer):
    assert engine.is_newer(rules) is is_newer


def test_a_client_is_not_offered_the_ledgers_own_events():
    assert {"goal.created", "append.refused", "data.redacted"} & {*engine.sendable()} == {"goal.created"}
