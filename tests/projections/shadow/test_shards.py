"""Cases inside listed tests, and shards of one revision."""

import json
import random

import pytest

from evidence_ledger import Ledger
from evidence_ledger.projections import engine
from evidence_ledger.projections.shadow import shards
from support.shadow import TESTS, execution, hardening, results, roles, seal, verdict

GO = ["TestA", "TestB", "TestC"]


def subtests(failing=5):
    names = [f"calc::TestA/case{n}" for n in range(100)]
    parent = {"name": "calc::TestA", "status": "failed" if failing else "passed"}
    return [parent, *results(failing, names), *results(0, ["calc::TestB", "calc::TestC"])]


def test_a_listed_test_covers_its_subtests_and_feedback_names_them(ledger):
    found = verdict(ledger, roles(), seal(tests=GO), execution(sealed=subtests()))
    assert (found.shadow_score, found.tests) == (33.3, 3)
    assert [failure.test_name for failure in ledger.feedback().failures] == [
        f"TestA/case{n}" for n in range(5)
    ]
    assert [failure["test_name"] for failure in ledger.shadow_report()["failures"]] == ["TestA"]
    assert verdict(ledger, hardening(), execution(sealed=subtests(0))).shadow_score == 0


def test_under_rules_1_each_failing_subtest_still_counts(ledger, monkeypatch):
    with monkeypatch.context() as released:
        released.setattr(engine, "RULES", 1)
        verdict(ledger, roles(), seal(tests=GO), execution(sealed=subtests()))
    ledger.replay(rebuild=True)
    assert ledger.status().shadow.shadow_score == 75


def test_a_case_that_failed_cannot_be_dropped(ledger):
    first = execution(sealed=results(1, ["m::test_a[1]", "m::test_a[2]"]))
    without = execution(sealed=results(0, ["m::test_a[2]"]))
    assert verdict(ledger, roles(), seal(tests=["test_a"]), first, hardening(), without).shadow_score == 100


@pytest.mark.parametrize(
    ("listed", "reported", "score"),
    [
        ("test_a.py::test_b[/old/sealed/a.json]", "sealed.test_a::test_b[/new/a.json]", 0),
        ("test_a.py::test_b[/old/a.json]", "sealed.test_a::test_b[/new/b.json]", 50),
        ("a.test.js::sum::adds", "sum::sum adds", 0),
        ("a.test.ts::sum::adds", "dist/a.test.js::sum > adds", 0),
        ("sealed/a.test.js > sum > adds", "sealed/a.test.js::sum > adds", 0),
        ("a.test.js::sum::adds", "b.test.js::sum::adds", 50),
        ("a.test.js::sum::adds", "sum::pads", 50),
        ("a.test.js::adds {*} to {*}", "a.test.js::adds 1 to 2", 0),
        ("a.test.js::adds {*} to {*}", "a.test.js::adds 1", 50),
    ],
)
def test_a_listed_name_matches_each_reporters_spelling(ledger, listed, reported, score):
    events = roles(), seal(tests=[listed, "other"]), execution(sealed=results(0, [reported, "other"]))
    assert verdict(ledger, *events).shadow_score == score


def random_history(chance):
    suites = {name: [f"test_{name}{n}" for n in range(8)] for name in "ab"[: chance.randint(1, 2)]}
    yield roles()
    yield from (
        seal(suite=name, tests=tests if chance.random() < 0.7 else None) for name, tests in suites.items()
    )
    revision = "first"
    for _ in range(14):
        revision = chance.choice(["first", "second"]) if chance.random() < 0.15 else revision
        suite = chance.choice(list(suites))
        names = chance.sample([*suites[suite], "stray", "another"], chance.randint(1, 2))
        tests = [
            {"name": f"m::{name}{chance.choice(['', '', '[1]', '[2]'])}", "suite": suite, "status": status}
            for name, status in zip(
                names, chance.choices(["passed", "failed", "skipped"], [4, 2, 1], k=2), strict=False
            )
        ]
        rare = {"not_executed": "it crashed", "open": results(1), "observed": {"commit": "c", "command": []}}
        more = {name: value for name, value in rare.items() if chance.random() < 0.1}
        yield execution(sealed=tests, revision=revision, hashes=None, **more)


def standings(path, events):
    with Ledger.open(path) as ledger:
        for found in (verdict(ledger, event) for event in events):
            report = ledger.shadow_report() if found.tests else {}
            failures = sorted(map(json.dumps, report.get("failures", ())))
            yield found, failures, report.get("sealed_tests"), report.get("open_tests")
        ledger.replay()


@pytest.mark.parametrize("seed", range(12))
def test_shards_give_what_counting_everything_again_gives(tmp_path, monkeypatch, seed):
    events = list(random_history(random.Random(seed)))
    by_shards = list(standings(tmp_path / "shards.db", events))
    monkeypatch.setattr(shards, "_as_shard", lambda *_: iter(()))
    assert by_shards == list(standings(tmp_path / "whole.db", events))


def test_a_shard_leaves_the_earlier_results_as_they_are_stored(ledger):
    def stored():
        return list(ledger.query("SELECT state FROM _shadow_results").rows)

    first, *later = (execution(sealed=results(0, [name]), revision="a") for name in TESTS)
    verdict(ledger, roles(), seal(), first)
    before = stored()
    assert (verdict(ledger, *later).shadow_score, stored()) == (0, before)
