"""Whose word on a synthetic pull request counts."""

import random
from datetime import UTC, datetime, timedelta

import pytest

from evidence_ledger.projections.gate import github
from evidence_ledger.projections.gate.github import PullCommit, PullEvent, PullRequest, PullReview
from evidence_ledger.projections.policy.file import parse
from support.memory import change

BOT = "dependabot[bot]"
POLICY = parse(
    b'[trust]\ngithub = ["Lead", "deputy"]\n[trust.bots]\n"Dependabot[bot]" = ["*.lock", "*.toml"]'
)
COMMITS = (PullCommit("a", "writer", "writer", False), PullCommit("b", None, None, False))


def at(minute):
    return datetime(2026, 3, 2, tzinfo=UTC) + timedelta(minutes=minute)


def word(state="APPROVED", minute=5, by="lead", commit="b"):
    return PullReview(by, state, commit, at(minute))


def counting(*reviews, opener="writer", events=()):
    pull = PullRequest(1, opener, COMMITS, reviews, events)
    return [each.by for each in github.approvals(pull) if not github.against_approval(POLICY, pull, each)]


@pytest.mark.parametrize(
    ("reviews", "counted"),
    [
        ([word()], ["lead"]),
        ([word(by="stranger")], []),
        ([word(), word("COMMENTED", 6)], ["lead"]),
        ([word(), word("CHANGES_REQUESTED", 6)], []),
        ([word("CHANGES_REQUESTED", 4), word()], ["lead"]),
        ([word(), word("DISMISSED", 6)], []),
        ([word(), word("CHANGES_REQUESTED", 6, "deputy")], ["lead"]),
        ([word(commit=None)], []),
        ([word(commit="gone")], []),
    ],
)
def test_an_approval_counts_as_a_listed_person_s_latest_word_in_any_order(reviews, counted):
    for seed in range(3):
        assert counting(*random.Random(seed).sample(reviews, len(reviews))) == counted


def test_nobody_approves_what_they_opened():
    assert counting(word(), word(by="deputy"), opener="lead") == ["deputy"]


@pytest.mark.parametrize(
    "kind",
    ["head_ref_force_pushed", "base_ref_force_pushed", "base_ref_changed", "automatic_base_change_succeeded"],
)
def test_an_approval_ends_where_github_may_no_longer_say_what_it_was_of(kind):
    outcomes = [counting(word(), events=(PullEvent(kind, at(minute)),)) for minute in (4, 5, 6)]
    assert outcomes == [["lead"], [], []]
    assert counting(word(), events=(PullEvent("labeled", at(6)),)) == ["lead"]


@pytest.mark.parametrize(
    "own", [PullCommit("c", "lead", "web-flow", True), PullCommit("c", "writer", "lead", False)]
)
def test_nobody_approves_what_they_wrote_or_what_the_pull_request_did_not_show(own):
    pull = PullRequest(1, "writer", (*COMMITS, own))

    def against(covered, pushed="", clean_merges=""):
        return github.against_covered(pull, word(), {*covered}, {*pushed}, clean_merges.__contains__)

    assert against("ab") is against("abc", "c", clean_merges="c") is against("a", pushed="b") is None
    assert "they made" in against("abc").message
    assert "they pushed" in against("ab", pushed="b").message
    assert "does not list" in against("zab").message


def test_an_approver_needs_write_access():
    levels = ("admin", "write", "read", "none")
    refused = [it for it in levels if github.against_access(PullRequest(1, "writer"), word(), it)]
    assert refused == ["read", "none"]


@pytest.mark.parametrize(
    ("committer", "is_verified", "path", "said"),
    [
        ("web-flow", True, "uv.lock", None),
        (BOT, True, "uv.lock", None),
        ("web-flow", False, "uv.lock", "did not verify"),
        ("writer", True, "uv.lock", "did not verify"),  # the writer's own key, under the bot's name
        ("web-flow", True, "app.py", '"app.py"'),
        ("web-flow", True, "evidence.toml", '"evidence.toml"'),
    ],
)
def test_a_bot_s_commit_is_one_that_github_made_for_it_on_its_paths(committer, is_verified, path, said):
    commit, edits = PullCommit("a", BOT, committer, is_verified), change("a", edits={"a.lock": "", path: ""})
    reason = github.against_bot_commit(POLICY, PullRequest(1, BOT), commit, edits)
    assert said in reason.message if said else reason is None
    assert github.against_bot_commit(POLICY, PullRequest(1, "writer"), commit, edits)
