"""`outcome from-git`, in real repositories."""

import pytest

from evidence_ledger import UsageError
from support import loops
from support.git import repository  # noqa: F401


@pytest.fixture
def repo(repository):  # noqa: F811
    repository.write(".gitignore", "evidence.db*\n")
    repository.commit()
    return repository


def commit(repo, name, message="Change", text="new\n"):
    repo.write(name, text)
    repo.git("add", "--all")
    repo.git("commit", "-q", "-m", message)
    return repo.git("rev-parse", "HEAD")


def complete(ledger, repo, run, work):
    ledger.start_loop("Add a file", run=run, repo=repo.root)
    made = work()
    ledger.record_output(loops.output()["data"], run=run, repo=repo.root)
    ledger.append_many([loops.findings(run), loops.route("complete", run)])
    return made


def revert(repo, target, *options):
    repo.git("revert", "--no-edit", *options, target)
    return repo.git("rev-parse", "HEAD")


def traced(ledger, repo, commits="HEAD"):
    return [
        (one.run, one.kind, one.withdrawn)
        for one in ledger.outcomes_from_git(commits, repo=repo.root).recorded
    ]


@pytest.mark.slow
def test_a_revert_is_a_defect_until_it_is_reverted_and_a_second_look_adds_nothing(ledger, repo, shell):
    made = complete(ledger, repo, "r", lambda: commit(repo, "a.py"))
    complete(ledger, repo, "changed-nothing", lambda: None)
    ledger.record_outcome("r", escaped_defect=False)
    first = revert(repo, made)

    assert (
        f"r: {first[:12]} reverts {made[:12]}\nRecorded 1 escaped" in shell("outcome", "from-git", "HEAD").out
    )
    assert ledger.status("r").outcome.escaped_defect is True
    assert traced(ledger, repo) == []

    second = revert(repo, first)
    assert traced(ledger, repo, f"{first}..") == [("r", "revert", True)]
    assert traced(ledger, repo, first) == traced(ledger, repo) == []
    assert ledger.status("r").outcome.escaped_defect is False

    revert(repo, second, "--reference")
    assert traced(ledger, repo) == [("r", "revert", False)]
    ledger.replay()


def test_a_fix_is_traced_by_its_change_after_a_rebase(ledger, repo):
    repo.git("switch", "-qc", "work")
    complete(ledger, repo, "r", lambda: commit(repo, "a.py"))
    repo.git("switch", "-q", "main")
    commit(repo, "other.py")
    repo.git("cherry-pick", "work")
    commit(
        repo, "a.py", f'Mend\n\nFixes: {repo.git("rev-parse", "--short=12", "HEAD")} ("Change")', "mended\n"
    )

    assert traced(ledger, repo) == [("r", "fix", False)]


@pytest.mark.slow
def test_a_commit_inside_a_merged_branch_and_the_merge_both_lead_to_its_run(ledger, repo):
    repo.git("switch", "-qc", "work")
    inner, _ = complete(ledger, repo, "r", lambda: (commit(repo, "a.py"), commit(repo, "b.py")))
    repo.git("switch", "-q", "main")
    by_hand = commit(repo, "other.py")
    repo.git("merge", "-q", "--no-edit", "work")
    merge = repo.git("rev-parse", "HEAD")
    complete(ledger, repo, "later", lambda: commit(repo, "c.py"))
    commit(repo, "d.py", f"Mend\n\nFixes: {inner}")
    commit(repo, "e.py", f"Mend\n\nFixes: #12\nFixes: {by_hand}\nFixes: {'f' * 12}")
    revert(repo, merge, "-m", "1")

    done = ledger.outcomes_from_git("HEAD", repo=repo.root)

    assert [(one.run, one.culprit) for one in done.recorded] == [("r", inner), ("r", merge)]
    assert loops.codes(done.skipped) == ["outcome.untraced"] * 2


def test_a_commit_dated_before_the_claim_is_skipped_and_leaves_no_entry(ledger, repo, monkeypatch):
    made = complete(ledger, repo, "r", lambda: commit(repo, "a.py"))
    monkeypatch.setenv("GIT_COMMITTER_DATE", "2020-01-01T00:00:00Z")
    revert(repo, made)

    done = ledger.outcomes_from_git("HEAD", repo=repo.root)

    assert loops.codes(done.skipped) == ["hindsight.outcome_predates_claim"]
    assert len(list(ledger.log())) == 4


@pytest.mark.parametrize("commits", ["absent..main", "--output=written"])
def test_what_is_no_range_is_refused(ledger, repo, commits):
    with pytest.raises(UsageError, match="is not a range of commits"):
        ledger.outcomes_from_git(commits, repo=repo.root)

    assert not (repo.root / "written").exists()


@pytest.mark.parametrize(
    ("merged", "reverted"),
    [
        ("Double it (#12)", 'Revert "Double it" (#13)\n\nReverts acme/shop#12'),
        ("Double it (#12)", 'Revert "Double it (#12)" (#13)'),
        ("Another title (#12)", 'Revert "Double it" (#13)\r\n\r\nReverts Acme/Shop#12\r\n'),
        ("Merge pull request #12 from acme/work\n\nDouble it", 'Revert "Double it"\n\nReverts fork/shop#12'),
        (
            "Double it\n\nSee merge request acme/shop!12",
            'Revert "Double it"\n\nThis reverts merge request !12',
        ),
    ],
)
def test_a_revert_that_a_forge_wrote_is_traced_through_the_merged_commit(ledger, repo, merged, reverted):
    repo.git("remote", "add", "origin", "git@example.org:acme/shop.git")
    made = complete(ledger, repo, "r", lambda: commit(repo, "a.py", merged))
    commit(repo, "b.py", "Other work (#120)\n\nIt follows #12 and !12")
    commit(repo, "a.py", reverted, "undone\n")

    (found,) = ledger.outcomes_from_git("HEAD^..", repo=repo.root).recorded

    assert (found.run, found.kind, found.culprit) == ("r", "revert", made)


@pytest.mark.parametrize(
    ("reverted", "said"),
    [
        ('Revert "Double" (#13)\n\nReverts other/library#12', "names #12, but no one commit"),
        ("Undo\n\nThis reverts merge request !12", "names !12, but no one commit"),
        ('Revert "Double it" (#13)', 'names "Double it", but no commit or request'),
    ],
)
def test_a_revert_that_cannot_be_traced_is_listed(ledger, repo, reverted, said):
    complete(ledger, repo, "r", lambda: commit(repo, "a.py", "Double it (#12)"))
    commit(repo, "a.py", reverted, "undone\n")

    done = ledger.outcomes_from_git("HEAD", repo=repo.root)

    assert (done.recorded, loops.codes(done.skipped)) == ((), ["outcome.untraced"])
    assert said in done.skipped[0].message


def test_reverting_the_request_that_merged_a_revert_withdraws_it(ledger, repo):
    complete(ledger, repo, "r", lambda: commit(repo, "a.py", "Double it\n\nSee merge request acme/shop!12"))
    repo.git("switch", "-qc", "undo")
    commit(repo, "a.py", 'Revert "Double it"\n\nThis reverts merge request !12', "undone\n")
    repo.git("switch", "-q", "main")
    repo.git("merge", "-q", "--no-ff", "-m", "Merge branch 'undo'\n\nSee merge request acme/shop!13", "undo")
    assert traced(ledger, repo) == [("r", "revert", False)]

    commit(repo, "a.py", "Revert \"Merge branch 'undo'\"\n\nThis reverts merge request !13")

    assert traced(ledger, repo) == [("r", "revert", True)]
