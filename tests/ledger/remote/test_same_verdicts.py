"""A file, PostgreSQL and the service give the same answer to every append, and end with the same verdicts."""

import random
from dataclasses import replace

import pytest

from evidence_ledger import Ledger, LedgerError
from support.postgres import shared_server
from support.random_events import any_event
from support.service import serving


def history(writers, seed):
    """Two writers take turns at random, so that neither can rely on what it remembers."""
    rng, answers = random.Random(seed), []
    for _ in range(200):
        events = [any_event(rng) for _ in range(rng.choice([1, 1, 1, 3]))]
        ledger = rng.choice(writers)
        try:
            receipts = ledger.append_many(events) if len(events) > 1 else [ledger.append(*events)]
            answers.append([receipt.seq for receipt in receipts])
        except LedgerError as error:
            answers.append([reason.code for reason in error.reasons])
    gates = [[reason.code for reason in ledger.gate(run.run).reasons] for run in ledger.runs()]
    cohorts = [replace(group, lead_time=None) for group in ledger.cohort().groups]  # it depends on the clock
    return answers, gates, cohorts, ledger.stats(), writers[0].replay().entries


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(2))
def test_random_events_fare_the_same_everywhere(ledger, seed):
    url = shared_server().new_schema()
    with serving(url) as service, Ledger.open(url) as direct, Ledger.open(service.url) as remote:
        assert history([direct, remote], seed) == history([ledger, ledger], seed)
