"""`--github` where a team's week does not go, against the mock."""

import pytest
import yaml

from support.actions import WORKFLOWS, Actions, Run
from support.github import identity
from support.team import LINES, POLICY, Team, need, repository

__all__ = ["repository"]
pytestmark = pytest.mark.slow
BOT = "dependabot[bot]"


@pytest.fixture
def team(tmp_path_factory, repository):
    need("ssh-keygen")
    made = Team(tmp_path_factory.mktemp("team"), f'{POLICY}github = ["lead"]\nbots."{BOT}" = ["app.txt"]\n')
    made.first.env = identity("writer")
    return made


@pytest.fixture
def hub(team):
    with Actions(team.remote) as hub:
        yield hub


def publish(team):
    team.first.git("push", "-q", "-f", "origin", "HEAD")


def proposed(team, hub, branch="work", **files):
    team.first.branch(branch, **(files or {"app": LINES.replace("line 10\n", "ten\n")}))
    publish(team)
    return hub.open(branch, "writer")


def main_gets(team, old, new):
    team.first.branch("main", app=(team.remote.git("show", "main:app.txt") + "\n").replace(old, new))
    publish(team)


def gate(team, pull, code=0, event=None):
    clone = team.ci(pull.branch)
    clone.shell.env |= pull.hub.environment(event or pull.event())
    return " ".join(reason["message"] for reason in clone.gate("--github", code=code).json["reasons"])


def covers(team, hub, commits):
    clone = team.ci("main")
    clone.shell.env |= hub.environment()
    rows = clone("coverage", commits, "--remote=origin", "--github", "--json", code=None).json["commits"]
    return [(row["cover"], row["by"], row["span"]) for row in rows]


def test_an_approval_that_github_moves_to_a_force_push_does_not_cover_it(team, hub):
    (pull := proposed(team, hub)).review("lead")
    team.first.write("app.txt", "never seen\n")
    team.first.git("commit", "-q", "--all", "--amend", "--no-edit")
    publish(team)
    assert "before a force push" in gate(team, pull, 1)
    assert pull.reviews[0]["commit_id"] == pull.head
    pull.review("lead")
    gate(team, pull)


def test_an_approver_may_update_the_branch_and_may_not_write_in_it(team, hub):
    pull = proposed(team, hub)
    main_gets(team, "line 12\n", "twelve\n")
    pull.update_branch("lead")
    pull.review("lead")
    gate(team, pull)

    main_gets(team, "line 10\n", "a conflict\n")
    team.first.env = identity("lead")
    team.first.git("switch", "-q", "-C", "work", "origin/work")
    team.first.git("merge", "-q", "--strategy=ours", "main")  # which undoes main's edit
    publish(team)
    pull.review("lead")
    assert "they made its commit" in gate(team, pull, 1)


def test_a_commit_under_an_address_of_no_account_is_the_work_of_whoever_pushed_it(team, hub):
    team.first.env = {f"GIT_{role}_EMAIL": "me@laptop.invalid" for role in ("AUTHOR", "COMMITTER")}
    (pull := proposed(team, hub)).review("lead")
    gate(team, pull)
    for name, pusher in {"slipped": "Lead", "later": "writer"}.items():
        team.first.edit(**{name: "a line\n"})
        publish(team)
        pull.sync(pusher)
    pull.review("lead")
    assert f"they pushed its commit {pull.commits()[1]['sha'][:12]}" in gate(team, pull, 1)


def test_a_listed_login_with_no_access_clears_nothing_and_a_leaver_s_past_approvals_stand(team, hub):
    (pull := proposed(team, hub)).review("lead")
    hub.strangers.add("lead")
    assert "no write access" in gate(team, pull, 1)
    pull.merge()
    assert covers(team, hub, "HEAD~1..HEAD") == [("approved", "lead", 1)]
    pull.reviews[0]["submitted_at"] = hub.now()  # by whoever has taken the login since
    assert covers(team, hub, "HEAD~1..HEAD") == [("uncovered", None, 1)]


def test_an_approval_counts_where_github_withholds_access_and_pushes_unless_it_is_an_outsiders(team, hub):
    hub.faults["permission"] = (403, {"message": "Must have push access to view collaborator permission."})
    hub.faults["activity"] = (404, {"message": "Not Found"})
    (pull := proposed(team, hub)).review("lead")
    gate(team, pull)
    hub.strangers.add("lead")
    pull.review("lead")
    assert "Add them as a collaborator" in gate(team, pull, 1)
    hub.is_private = True
    gate(team, pull)


def test_nothing_that_follows_an_approval_rides_on_it(team, hub):
    dev = team.first
    dev.branch("other", other="never reviewed\n")
    (pull := proposed(team, hub, app="reviewed\n", guard="and its guard\n")).review("lead")
    approved = pull.head
    for path, slip in {
        "guard.txt": lambda: dev.git("rm", "-q", "guard.txt"),
        "moved.txt": lambda: dev.git("mv", "guard.txt", "moved.txt"),
        "app.txt": lambda: (dev.root / "app.txt").chmod(0o755),
        "other.txt": lambda: dev.git("merge", "-q", "--no-commit", "other"),
        "check.sh": lambda: dev.write("check.sh", "true\n"),
        "evidence.toml": lambda: dev.write(
            "evidence.toml", team.policy.replace('"lead"', '"lead", "writer"')
        ),
    }.items():
        dev.git("read-tree", "--reset", "-u", approved)
        dev.commit()
        slip()
        dev.commit()
        publish(team)
        assert path in gate(team, pull, 1)


def test_nothing_rides_on_a_bot_s_commit_in_a_merge_or_beneath_it(team, hub):
    dev = team.first
    hub.commit_as(BOT, "bump", {"app.txt": LINES.replace("line 10\n", "ten\n")})
    pull = hub.open("bump", BOT)
    main_gets(team, "line 30\n", "thirty\n")
    dev.git("switch", "-q", "bump")
    dev.git("merge", "-q", "--no-commit", "main")
    dev.edit(app=f"slipped in\n{(dev.root / 'app.txt').read_text()}")
    publish(team)
    assert "app.txt" in gate(team, pull, 1)
    hub.commit_as(BOT, "bump", {"app.txt": team.remote.git("show", "bump:app.txt") + "\nmore\n"})
    assert "app.txt" in gate(team, pull, 1)


def test_commits_that_github_does_not_list_are_not_covered(team, hub):
    pull = proposed(team, hub)
    team.first.edit(more="a second commit\n")
    publish(team)
    pull.review("lead")
    hub.most_commits = 1
    assert "250 at most" in gate(team, pull, 1)


def test_a_run_from_before_a_change_of_base_or_of_no_pull_request_gives_no_verdict(team, hub):
    pull = proposed(team, hub)
    first = pull.event()
    pull.retarget("release")
    assert "now goes into release" in gate(team, pull, 2, first)
    assert "needs the event" in gate(team, pull, 2, {"ref": "refs/heads/main"})
    assert "cannot tell" in gate(team, pull, 2, {"merge_group": {"head_ref": "refs/heads/other"}})


def test_a_bot_s_commits_count_across_an_update_and_only_in_its_own_pull_request(team, hub):
    hub.commit_as(BOT, "bump", {"app.txt": LINES.replace("line 10\n", "ten\n")})
    assert "app.txt" in gate(team, hub.open("bump", "writer"), 1)
    pull = hub.open("bump", BOT)
    main_gets(team, "line 12\n", "twelve\n")
    pull.update_branch("lead")
    hub.commit_as(BOT, "bump", {"app.txt": team.remote.git("show", "bump:app.txt") + "\nmore\n"})
    gate(team, pull)
    pull.merge("merge")
    assert covers(team, hub, "HEAD~1..HEAD") == [("exempt", BOT, 1)]


def test_coverage_takes_a_rebased_pull_request_as_one_once_its_branch_is_gone(team, hub):
    pull = proposed(team, hub)
    team.first.edit(more="a second commit\n")
    publish(team)
    pull.review("lead")
    main_gets(team, "line 30\n", "past the gate\n")
    pull.merge("rebase")
    team.remote.git("branch", "-D", "work")
    assert covers(team, hub, "HEAD~3..HEAD") == [("uncovered", None, 1), *[("approved", "lead", 2)] * 2]
    pull.dismiss()
    assert covers(team, hub, "HEAD~2..HEAD") == [("uncovered", None, 1)] * 2


def test_a_run_that_is_under_way_at_a_review_is_stopped_and_started_again(team, hub):
    need("curl"), need("jq")
    pull = proposed(team, hub)
    hub.runs += [Run({}, pull.event(), pull, "completed", 0), Run({}, pull.event(), pull, "in_progress")]
    workflow = yaml.safe_load((WORKFLOWS / "evidence-rerun.yml").read_text())
    ended = {"workflow_run": {"head_sha": pull.head, "conclusion": "success"}}
    assert hub.execute(Run(workflow, ended, None)).code == 0
    assert [run.status for run in hub.runs] == ["completed", "queued"]


def test_an_edit_to_the_policy_starts_each_run_against_that_branch_again_though_one_is_too_old(team, hub):
    need("curl"), need("jq")
    pulls = [proposed(team, hub, name, app=name) for name in ("old", "second", "third", "elsewhere")]
    for pull in pulls[:3]:
        pull.base = "release/1+2"
    hub.runs += [Run({}, it.event(), it, "expired" if it.branch == "old" else "completed", 0) for it in pulls]
    workflow = yaml.safe_load((WORKFLOWS / "evidence-rerun.yml").read_text())
    assert hub.execute(Run(workflow, {"ref": "refs/heads/release/1+2"}, None)).code == 1
    assert [run.status for run in hub.runs] == ["expired", "queued", "queued", "completed"]
