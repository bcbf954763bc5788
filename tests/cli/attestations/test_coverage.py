"""`coverage`, on a synthetic team's history."""

import csv
import io
from datetime import datetime

import pytest

from support.team import LINES

pytestmark = pytest.mark.slow


@pytest.fixture
def dev(team):
    team.first.branch("work", app=f"{LINES}new\n")
    return team.first


def test_coverage_accounts_for_each_commit(team, dev):
    start = dev.git("rev-parse", "origin/main")
    dev.edit(docs__guide="words\n")
    dev.edit(more="a third commit\n")
    dev.review("work")
    dev.push()
    dev.branch("direct", direct="never reviewed\n")
    dev.git("revert", "--no-edit", "HEAD")
    dev.edit(docs__other="words\n")
    dev.git("push", "-q", "origin", "HEAD:main")
    dev.branch("bot", lock="1.1\n")
    dev.approve()
    dev.push()
    team.squash("bot")
    team.rebase("work")
    team.remote.git("update-ref", "refs/heads/main", "work")  # a rebase merge
    dev.git("fetch", "-q")
    for source in (("--remote", "origin"), ()):
        found = dev("coverage", f"{start}..origin/main", *source, "--json", code=1).json["commits"]
        assert [(each["cover"], each["span"]) for each in found] == [
            *[("uncovered", 1)] * 2,
            ("exempt", 1),
            ("approved", 1),
            *[("carried", 3)] * 3,
        ]
    assert "PASS: 4 commits" in dev("coverage", "origin/main~4..origin/main").out

    dev.branch("direct", direct="never reviewed\n")
    dev.git("revert", "--no-edit", "HEAD")  # the tree is the reviewed one again
    found = dev("coverage", "HEAD~5..HEAD", "--json", code=1).json["commits"]
    assert [each["cover"] for each in found] == [*["carried"] * 3, *["uncovered"] * 2]
    assert "gate.no_policy" in dev("coverage", start, code=1).out


def test_a_row_says_when_and_by_whom_and_what_stands_behind_it(team, dev):
    start = dev.git("rev-parse", "origin/main")
    dev.review("work")
    dev.push()
    team.squash("work")
    dev.branch("bot", lock="1.1\n")
    dev.git("commit", "-q", "--amend", "-m", "=1+1, said the bot", "--author", "Bot é <bot@example.invalid>")
    dev.approve()
    dev.push()
    dev.edit(direct="never reviewed\n")

    rows = list(
        csv.DictReader(io.StringIO(dev("coverage", f"{start}..", "--remote", "origin", "--csv", code=1).out))
    )

    behind = [
        (it["cover"], it["run"], it["by"], it["reviewers"], it["approver"], it["checks"]) for it in rows
    ]
    assert behind == [
        ("run", "work", "example.com/first", "critic (claude-opus-4)", "", "tests: passed"),
        ("approved", "", "maintainer", "", "maintainer", ""),
        ("uncovered", "", "", "", "", ""),
    ]
    assert (rows[1]["author"], rows[1]["subject"]) == ("Bot é <bot@example.invalid>", "'=1+1, said the bot")
    assert rows[2]["reasons"] == "gate.no_evidence"
    assert datetime.fromisoformat(rows[2]["date"]).timestamp() == int(dev.git("log", "-1", "--format=%ct"))


def test_a_run_covers_its_commits_on_either_side_of_a_date(team, monkeypatch):
    dev, start = team.first, team.first.git("rev-parse", "HEAD")
    for month in (1, 2, 3):
        monkeypatch.setenv("GIT_COMMITTER_DATE", f"2026-0{month}-01T01:00:00+01:00")
        dev.edit(**{f"part{month}": "some of it\n"})
    dev.review("work")

    def covers(*options):
        found = dev("coverage", f"{start}..", *options, "--json").json["commits"]
        return [(each["date"][:7], each["cover"], each["span"]) for each in found]

    assert covers("--since", "2026-02", "--until", "2026-03") == [("2026-02", "run", 3)]
    assert covers("--until", "2026-02-01") == [("2026-01", "run", 3)]
    assert covers("--since", "2026-03-02") == []
    assert "since takes a month" in dev("coverage", "HEAD", "--since", "spring", code=2).err


@pytest.mark.parametrize("source", [(), ("--remote", "origin")])
def test_each_uncovered_commit_costs_as_many_calls_of_git_as_the_last(team, dev, tmp_path, source):
    dev.review("work")
    for number in range(15):
        dev.edit(app=f"{LINES}unreviewed {number}\n")

    def calls(commits):
        trace = dev.shell.env["GIT_TRACE"] = str(tmp_path / f"trace-{commits}")
        dev("coverage", f"HEAD~{commits}..", *source, code=1)
        with open(trace) as lines:
            return sum("built-in: git" in line for line in lines)

    few, more, most = calls(3), calls(9), calls(15)
    assert most - more < 1.1 * (more - few)
