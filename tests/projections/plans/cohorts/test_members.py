"""Which synthetic plans a cohort holds, and how it is split."""

import pytest

from evidence_ledger import UsageError
from evidence_ledger.projections.plans.cohorts.members import matching, split
from support import plans
from support.cohorts import member


def test_a_lead_of_exactly_the_minimum_counts():
    found = [member(lead_seconds=seconds) for seconds in (7199, 7200, None)]

    assert matching(found, {"min_lead_hours": 2}) == found[1:]


def test_plans_without_a_label_are_a_last_group_of_their_own():
    parts = split([member(), member(labels='{"team": "web"}')], "label")

    assert [values for values, _ in parts] == [("team=web",), (None,)]


def test_a_split_by_label_needs_the_labels_name(ledger):
    ledger.append(plans.registered())

    with pytest.raises(UsageError, match="split by"):
        ledger.cohort(by="label:")
