"""Counting a shard by the difference that it makes gives what counting everything again would."""

import random

import pytest

from evidence_ledger.projections.shadow import shards, status
from evidence_ledger.projections.shadow.records import SHADOW_SCORES
from support.memory import Memory
from support.shadow import execution, hardening, results, roles, seal

SEALS = [
    seal(suite="one", tests=["test_a", "test_b", "test_c"], found_by="pytest"),
    seal(suite="two", tests=["test_d", "test_e"]),
]
NAMES = [("one", name) for name in ("test_a", "test_a[1]", "test_a[2]", "test_b", "test_c", "test_y")]
NAMES += [("two", name) for name in ("test_d", "test_e", "test_z")]
STATUSES = ["passed", "passed", "failed", "errored", "skipped"]


def executions(chance):
    revision = "v0"
    for number in range(12):
        revision = f"v{number}" if chance.random() < 0.2 else revision
        sealed = [
            {
                "suite": suite,
                "name": name,
                "status": chance.choice(STATUSES),
                "skipped_on_base": chance.random() < 0.7,
            }
            for suite, name in chance.sample(NAMES, chance.choice([0, 1, 1, 1, 2, 2, 3]))
        ]
        yield execution(
            sealed=sealed,
            hashes=None,
            revision=revision,
            open=chance.choice([None, [{"name": f"own_{number}", "status": "passed"}]]),
            not_executed="Crashed" if chance.random() < 0.1 else None,
            observed={"commit": "c", "command": ["pytest"]} if chance.random() < 0.8 else None,
        )


def told(events):
    memory = Memory(roles(), *SEALS)
    for event in events:
        latest = shards.latest_results(memory.add(event), "r", memory.get(SHADOW_SCORES, "r"))
        yield status.status(memory, "r"), {(r.suite, r.name, r.status) for r in latest.sealed}, latest.open


def latest(memory):
    return shards.latest_results(memory, "r", memory.get(SHADOW_SCORES, "r"))


@pytest.mark.parametrize("seed", range(40))
def test_shards_give_the_verdict_of_the_whole_after_every_execution(seed, monkeypatch):
    events = list(executions(random.Random(seed)))
    by_shards = list(told(events))
    monkeypatch.setattr(shards, "_as_shard", lambda *_: iter(()))
    assert by_shards == list(told(events))


def on(revision, *names, failed=0, errored=(), **data):
    sealed = [*results(failed, names), *({"name": name, "status": "errored"} for name in errored)]
    return execution(sealed=sealed, revision=revision, **data)


@pytest.mark.parametrize(
    ("history", "counts"),
    [
        ([on("v1", "a"), on("v1", "b"), on("v2", "a")], (2, 1)),
        ([on("v1", errored=["loading"], not_executed="Crashed"), on("v2", "a")], (1, 0)),
        ([on("v1", "a", failed=1, errored=["b"], not_executed="Crashed"), on("v1", "a", "b")], (2, 1)),
    ],
)
def test_a_test_that_ran_is_expected_again_and_a_crash_leaves_only_its_real_failures(history, counts):
    found = status.status(Memory(roles(), seal(tests=None), *history), "r")
    assert (found.tests, found.failed) == counts


def shard(revision, *names, failed=0, **data):
    return execution(sealed=results(failed, names), revision=revision, hashes=None, **data)


def test_a_shard_cannot_pass_a_test_while_its_failed_case_is_missing():
    first = [shard("v1", "a[1]", "b", failed=1), hardening()]

    found = status.status(
        Memory(roles(), seal(tests=["a", "b"]), *first, shard("v2", "b"), shard("v2", "a[2]")), "r"
    )

    assert (found.tests, found.failed) == (2, 1)


def test_a_revision_has_run_once_each_of_its_suites_has_reported_in_any_shard():
    memory, ran = Memory(roles(), *(seal(suite=name, tests=[name]) for name in "abc")), []
    for name in "abc":
        ran.append(memory.add(shard("v1", name)).get(SHADOW_SCORES, "r").latest.ran)

    assert ran == [False, False, True]


def test_the_last_open_results_stand_and_missing_tests_come_last():
    sent = [shard("v1", name, open=results(0, [f"own_{name}"])) for name in "abc"]

    found = latest(Memory(roles(), seal(tests=[*"abcd"]), *sent))

    assert ([one.name for one in found.sealed], [one.name for one in found.open]) == ([*"abcd"], ["own_c"])


def test_an_empty_execution_keeps_the_results_of_its_revision_and_claims_none():
    seen = shard(
        "v1", "a", failed=1, observed={"commit": "c", "command": ["pytest"]}, open=results(0, ["own"])
    )
    memory = Memory(roles(), seal(tests=["a"]), seen, shard("v1", open=results(0, ["other"])))

    assert [(one.name, one.status) for one in latest(memory).sealed] == [("a", "failed")]
    assert [one.name for one in latest(memory.add(shard("v1", "a"))).open] == ["own"]
