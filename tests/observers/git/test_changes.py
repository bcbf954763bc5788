import os
import random

import pytest

from evidence_ledger import Malformed, UsageError
from evidence_ledger.observers.git import changes, policies
from evidence_ledger.observers.git.tree import Index, worktree_revision
from evidence_ledger.projections.policy.changes import EMPTY
from support.git import Repository, repository

__all__ = ["repository"]
LINES = [f"line {number}\n" for number in range(30)]


def change(repository, before, after, mode=0o644):
    path = repository.root / "file"
    path.write_bytes(before.encode())
    path.chmod(0o644)
    repository.commit()
    path.write_bytes(after.encode())
    path.chmod(mode)
    return changes.change(repository.root, repository.git("rev-parse", "HEAD"))


@pytest.mark.slow
def test_a_change_is_its_hunks_and_their_context_whatever_the_line_numbers(repository):
    old = "".join(LINES)
    new = old.replace("line 20", "new")
    first = change(repository, old, new).id
    repository.git("config", "diff.context", "0")

    assert change(repository, f"def top():\n{old}", f"def top():\n{new}").id == first
    others = [
        change(repository, old.replace("line 18", "near"), new.replace("line 18", "near")),
        change(repository, old, new.replace("new", "new ")),
        change(repository, old, new.replace("new\n", "new\r\n")),
        change(repository, old, new, 0o755),
        change(repository, "\0a", "\0b"),
        change(repository, "\0a", "\0c"),
    ]
    assert len({first, *(each.id for each in others)}) == 7


def test_every_kind_of_edit_is_listed_and_nothing_is_written(repository):
    for name in ("gone", "link", "a b\n.txt", "z"):
        repository.write(name, "diff --git a/x b/x\n")
    repository.commit()
    root, base = repository.root, repository.git("rev-parse", "HEAD")
    assert changes.change(root, base).id == EMPTY
    objects = repository.git("count-objects")
    (root / "gone").unlink(), (root / "link").unlink(), (root / "link").symlink_to("z")
    for name in ("a b\n.txt", "z", os.fsdecode(b"caf\xe9"), "evidence.db"):
        repository.write(name, "\ndiff --git a/y b/y\n")

    found = changes.change(root, base)

    assert [(edit.path, edit.status) for edit in found.edits] == [
        *[("a b\n.txt", "modified"), ("caf\\xe9", "added"), ("gone", "deleted")],
        *[("link", "modified"), ("z", "modified")],
    ]
    assert (found.tree, repository.git("count-objects")) == (worktree_revision(root), objects)


def test_the_base_is_where_the_branch_left_the_remote(repository, tmp_path_factory):
    fork, folder = repository.git("rev-parse", "HEAD"), tmp_path_factory.mktemp("clone")
    repository.git("clone", "-q", ".", folder)
    clone = Repository(folder)
    clone.commit()
    repository.write("more"), repository.commit()
    clone.git("fetch", "-q")

    base = changes.find_base(folder)

    assert base == (fork, "refs/remotes/origin/main")
    assert changes.find_base(repository.root) == (repository.git("rev-parse", "HEAD"), None)
    clone.git("merge", "-q", "--no-edit", "origin/main")
    assert changes.moved(folder, base) == repository.git("rev-parse", "HEAD")


def test_a_base_never_follows_the_branch_that_is_worked_on(repository):
    assert [changes.find_base(repository.root, name).follows for name in ("main", "HEAD")] == [None, None]


def test_before_the_first_commit_every_file_is_new(tmp_path):
    Repository.init(tmp_path).write("a")

    assert changes.find_base(tmp_path) == (None, None)
    assert [edit.status for edit in changes.change(tmp_path, None).edits] == ["added"]


def test_a_shallow_clone_is_told_to_fetch(repository, tmp_path_factory):
    repository.git("branch", "old")
    repository.commit()
    folder = tmp_path_factory.mktemp("clone")
    repository.git("clone", "-q", "--depth=1", "--no-single-branch", repository.root.as_uri(), folder)

    with pytest.raises(UsageError, match="fetch-depth: 0"):
        changes.merge_base(folder, "origin/old")


def test_a_policy_in_a_commit_cannot_be_a_link_or_be_replaced(repository):
    repository.write("evidence.toml", "[review]\nobserved = true\n")
    repository.commit()
    strict = repository.git("rev-parse", "HEAD")
    (repository.root / "evidence.toml").unlink()
    (repository.root / "evidence.toml").symlink_to("app.py")
    repository.commit()
    with pytest.raises(Malformed, match="plain file"):
        policies.in_commit(repository.root, "HEAD")

    repository.git("replace", strict, "HEAD~2")

    assert policies.in_commit(repository.root, strict).review.observed


@pytest.mark.parametrize("filler", ["".join(LINES[:10]), "\n" * 300])
def test_an_edit_is_another_where_the_same_lines_stand_twice(repository, filler):
    def handlers(first, second, top=""):
        return f"{top}def preview():\n{filler}{first}\n{filler}def delete():\n{filler}{second}\n{filler}"

    check = "check()" if filler.strip() else ""
    reviewed = change(repository, handlers(check, check), handlers("pass", check)).id

    assert change(repository, handlers(check, check), handlers(check, "pass")).id != reviewed
    if check:
        top = "import os\n"
        assert change(repository, handlers(check, check, top), handlers("pass", check, top)).id == reviewed


def test_no_attribute_hides_text_from_the_reviewer(repository):
    repository.write(".git/info/attributes", "*.py -diff\n")
    repository.write("app.py", "answer = 42\n")
    repository.write("picture", "\0pixels")

    _, patch = changes.with_patch(repository.root, repository.git("rev-parse", "HEAD"), None)

    assert ("+answer = 42" in patch, "pixels" in patch) == (True, False)


@pytest.mark.slow
def test_changes_from_many_bases_at_once_are_those_from_each_alone(repository):
    rng, commits = random.Random(23), [repository.git("rev-parse", "HEAD")]
    for _ in range(8):
        for name in rng.sample(["app.py", "a b.txt", "line\nbreak", "src/c.py"], 2):
            path = repository.write(name, "".join(rng.choices(["a\n", "b\n", "\0", "c"], [9, 9, 1, 2], k=6)))
            if rng.random() < 0.2:
                path.unlink()
        repository.commit()
        commits.append(repository.git("rev-parse", "HEAD"))

    with Index.of(repository.root) as index:
        trees = {base: index.tree_of_commit(base, None) for base in (None, *commits)}
        together = changes.between(index, trees, trees[commits[-1]])

    assert together == {base: changes.change(repository.root, base, commit="HEAD") for base in trees}
