import os
import random
import shutil
import tempfile

import pytest

from evidence_ledger import UsageError
from evidence_ledger.observers import git
from evidence_ledger.observers.git import changes
from evidence_ledger.observers.git.tree import commit_revision, one_look, worktree_revision
from support.git import Repository, repository

repo = repository


@pytest.fixture
def elsewhere(tmp_path_factory):
    return tmp_path_factory.mktemp("elsewhere")


@pytest.fixture
def submodule(repo, elsewhere):
    library = Repository.init(elsewhere)
    library.write("lib.py", "one")
    library.commit()
    repo.git("submodule", "add", "-q", elsewhere, "vendor/lib")
    repo.commit()
    return Repository(repo.root / "vendor/lib")


def tree(repo, ledger=None):
    return worktree_revision(repo.root, ledger)


def head(repo):
    return repo.git("rev-parse", "HEAD^{tree}")


def files_under(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_a_clean_checkout_is_named_as_its_commit(repo):
    assert tree(repo) == head(repo) == commit_revision(repo.root, "HEAD")


@pytest.mark.parametrize(
    "change",
    [
        lambda repo: repo.write("app.py", "answer = 42\n"),
        lambda repo: repo.write("new folder/-ünï [*] \n.py"),
        lambda repo: repo.write(os.fsdecode(b"latin-\xe9.py")),
        lambda repo: (repo.root / "app.py").unlink(),
        lambda repo: (repo.root / "app.py").chmod(0o755),
        lambda repo: (repo.root / "link").symlink_to("nowhere"),
        lambda repo: repo.write("evidence.db.py"),
        lambda repo: repo.write("fixtures/evidence.db"),
        lambda repo: repo.write("__pycache__/conftest.py"),
    ],
)
def test_an_uncommitted_change_gets_the_name_that_its_commit_will_have(repo, change):
    before = tree(repo)
    change(repo)
    after = tree(repo)
    assert after != before
    assert after == repo.commit()


@pytest.mark.slow
def test_any_sequence_of_edits_and_staging_is_named_as_git_would_commit_it(repo):
    rng = random.Random(7)
    for _ in range(8):
        for _ in range(4):
            name = rng.choice(["a", "b/c", "b/d/e", "app.py"])
            if rng.random() < 0.3:
                (repo.root / name).unlink(missing_ok=True)
            else:
                repo.write(name, str(rng.randrange(10)))
            if rng.random() < 0.3:
                repo.git("add", "--all")
        assert tree(repo) == repo.commit()


def test_a_repository_without_commits_has_a_tree(repo, elsewhere):
    fresh = Repository.init(elsewhere)
    assert tree(fresh) == fresh.git("hash-object", "-t", "tree", os.devnull)
    fresh.write("first.py", "1")
    assert tree(fresh) == fresh.commit()


def test_a_sha256_repository_has_a_tree(repo, elsewhere):
    fresh = Repository.init(elsewhere, "--object-format=sha256")
    fresh.write("first.py", "1")
    assert tree(fresh) == fresh.commit()


@pytest.mark.parametrize("setting", ["core.splitIndex", "core.untrackedCache", "core.ignoreStat"])
def test_nothing_is_written_to_the_repository(repo, setting):
    repo.git("config", setting, "true")
    repo.write(".git/hooks/post-index-change", "#!/bin/sh\necho >> .git/hook-ran\n").chmod(0o755)
    repo.write("staged.py", "1")
    repo.git("add", "staged.py")
    repo.write("staged.py", "22")
    before = files_under(repo.root)
    seen = tree(repo)
    assert files_under(repo.root) == before
    repo.git("update-index", "--no-assume-unchanged", "staged.py")
    assert seen == repo.commit()


def test_its_own_scratch_files_are_no_change(repo, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(repo.root))
    assert tree(repo) == head(repo)


def test_it_works_while_git_holds_the_index_lock(repo):
    repo.write(".git/index.lock")
    assert tree(repo) == head(repo)


def test_ignored_files_and_bytecode_are_no_change_unless_they_are_tracked(repo):
    repo.write(".gitignore", "*.log\n")
    repo.write("kept.log", "1")
    repo.git("add", "--force", "kept.log")
    clean = repo.commit()
    repo.write("run.log")
    repo.write("__pycache__/app.cpython-311.pyc")
    repo.write("tests/__pycache__/test_app.cpython-311.pyc")
    assert tree(repo) == clean
    repo.write("kept.log", "2")
    assert tree(repo) != clean
    repo.write("kept.log", "1")
    repo.commit()
    assert tree(repo) != clean  # Python would load the bytecode that a commit brings


@pytest.mark.parametrize("name", ["evidence.db", "state/my [*] ledger.db", ":é!.db"])
@pytest.mark.parametrize("kept", ["untracked", "ignored", "in an ignored folder", "tracked"])
def test_the_ledgers_own_files_are_no_change(repo, name, kept):
    repo.write(".gitignore", {"ignored": "*.db*", "in an ignored folder": "state/"}.get(kept, ""))
    clean = repo.commit()
    ledger = repo.write(name, "before")
    if kept == "tracked":
        repo.commit()
    for suffix in ("", "-wal", "-shm", "-journal", "-lock", "-turnstile"):
        repo.write(name + suffix, "after")
    assert tree(repo, ledger) == clean == commit_revision(repo.root, "HEAD", ledger)


def test_a_ledgers_name_is_not_a_pattern(repo):
    before = tree(repo, repo.root / "*.py")
    repo.write("app.py", "answer = 42\n")
    assert tree(repo, repo.root / "*.py") != before


@pytest.mark.parametrize("flags", ["assume-unchanged", "skip-worktree", "assume-unchanged skip-worktree"])
def test_an_index_flag_hides_no_edit_or_deletion(repo, flags):
    for flag in flags.split():
        repo.git("update-index", f"--{flag}", "app.py")
    assert tree(repo) == head(repo)
    repo.write("app.py", "answer = 4200\n")
    assert tree(repo) != head(repo)
    (repo.root / "app.py").unlink()
    assert tree(repo) != head(repo)


def test_an_edit_of_the_same_size_in_the_same_instant_is_seen(repo):
    before = (repo.root / "app.py").stat()
    os.utime(repo.write("app.py", "answer = 42\n"), ns=(before.st_atime_ns, before.st_mtime_ns))
    assert tree(repo) != head(repo)


@pytest.mark.parametrize("index", ["--sparse-index", "--no-sparse-index"])
def test_a_sparse_checkout_is_named_as_the_whole(repo, index):
    repo.write("inside/a.py")
    repo.write("outside/b.py")
    whole = repo.commit()
    repo.git("sparse-checkout", "set", "--cone", index, "inside")
    assert not (repo.root / "outside").exists()
    assert tree(repo) == whole
    repo.write("outside/b.py", "edited")
    assert tree(repo) != whole


def test_a_merge_conflict_has_a_tree(repo):
    repo.git("branch", "other")
    repo.write("app.py", "ours")
    repo.commit()
    repo.git("checkout", "-q", "other")
    repo.write("app.py", "theirs")
    repo.commit()
    repo.git("merge", "main", check=False)
    assert repo.git("ls-files", "--unmerged")
    assert tree(repo) == repo.commit()


def test_line_endings_are_converted_as_a_commit_would(repo):
    repo.git("config", "core.autocrlf", "true")
    repo.git("config", "core.safecrlf", "true")
    (repo.root / "app.py").write_bytes(b"answer = 41\r\n")
    assert tree(repo) == head(repo)


def test_the_root_is_found_from_a_subfolder_and_only_inside_a_repository(repo, elsewhere):
    assert git.repository_root(repo.write("deep/er/file").parent) == repo.root.resolve()
    assert git.repository_root(elsewhere) is None
    (elsewhere / ".git").mkdir()  # some sandboxes leave an empty one
    assert git.repository_root(elsewhere) is None


def test_linked_worktrees_do_not_disturb_each_other(repo):
    clean = tree(repo)
    repo.git("worktree", "add", "-q", ".agents/second")
    second = Repository(repo.root / ".agents/second")
    assert git.repository_root(second.root) == second.root.resolve()
    assert tree(second) == clean
    second.write("app.py", "answer = 42\n")
    assert tree(second) == second.commit() != clean
    assert tree(repo) == clean


@pytest.mark.slow
def test_an_edit_inside_a_submodule_is_a_change(repo, submodule):
    assert tree(repo) == head(repo)
    seen = {head(repo)}
    for name, text in [("lib.py", "two"), ("lib.py", "three"), ("new.py", "")]:
        submodule.write(name, text)
        seen.add(tree(repo))
    assert len(seen) == 4
    submodule.commit()
    assert tree(repo) == repo.commit()


def test_a_submodule_that_is_not_checked_out_counts_as_its_commit(repo, submodule):
    repo.git("submodule", "deinit", "-q", "--all")
    assert tree(repo) == head(repo)


def test_a_ledger_inside_a_submodule_is_no_change(repo, submodule):
    assert tree(repo, submodule.write("runs.db")) == head(repo)


def test_an_untracked_repository_counts_even_without_a_commit(repo):
    nested = Repository.init(repo.root / "tools/scratch")
    nested.write("tool.py", "1")
    first = tree(repo)
    nested.write("tool.py", "2")
    assert len({head(repo), first, tree(repo)}) == 3
    nested.commit()
    assert tree(repo) == repo.commit()


def test_a_surrounding_git_hook_does_not_redirect_it(repo, elsewhere, monkeypatch):
    expected, other = head(repo), Repository.init(elsewhere)
    monkeypatch.setenv("GIT_DIR", str(other.root / ".git"))
    monkeypatch.setenv("GIT_INDEX_FILE", str(other.root / ".git/index"))
    monkeypatch.setenv("GIT_LITERAL_PATHSPECS", "1")
    assert tree(repo) == expected


def test_a_folder_name_with_a_colon_or_a_quote_is_fine(repo, elsewhere):
    moved = Repository(shutil.copytree(repo.root, elsewhere / 'a:b "c"'))
    assert tree(moved) == head(repo)


@pytest.mark.parametrize("name", ["nothing", "--all", "HEAD:app.py"])
def test_what_is_not_a_commit_is_refused_by_name(repo, name):
    with pytest.raises(UsageError, match="is not a commit"):
        commit_revision(repo.root, name)


def test_a_missing_git_is_named(repo, monkeypatch):
    monkeypatch.setenv("PATH", "")
    with pytest.raises(UsageError, match="git is not installed"):
        tree(repo)


@pytest.fixture
def small_is_large(monkeypatch):
    monkeypatch.setattr("evidence_ledger.observers.git.large._HASHED_FROM", 100)
    monkeypatch.setattr("evidence_ledger.observers.git.large._SETTLED_SECONDS", -1)


@pytest.mark.parametrize("attributes", ["", "*.sql text=auto", "*.sql filter=short"])
def test_a_large_file_is_named_as_git_would_commit_it(repo, small_is_large, attributes):
    repo.git("config", "filter.short.clean", "head -c 9")
    repo.write(".gitattributes", attributes)
    (repo.root / "app.py").unlink()
    repo.write("app.py/du mp [1].sql", "row\r\n" * 100).chmod(0o755)
    assert tree(repo) == repo.commit()


def test_a_diff_says_that_it_does_not_show_a_large_file(repo, small_is_large):
    base = repo.commit()
    repo.write("padded.py", "#\n" * 100)
    assert "+This file is too large to be shown" in changes.with_patch(repo.root, base, None)[1]


def test_a_large_file_is_hashed_again_only_once_it_has_changed(repo, elsewhere, small_is_large, monkeypatch):
    monkeypatch.setenv("GIT_TRACE", str(elsewhere / "trace"))
    trees, dump = [], repo.write("dump.sql", "row\n" * 100)
    for number in range(3):
        if number == 2:
            dump.unlink()
            repo.write("dump.sql", "new\n" * 101)
        (scratch := elsewhere / str(number)).mkdir()
        with one_look(scratch, elsewhere / "ids.json"):
            trees += [tree(repo), changes.with_patch(repo.root, "HEAD", None)[0].tree]
    assert (elsewhere / "trace").read_text().count("hash-object") == 2
    assert (len(set(trees[:4])), trees[4], trees[5]) == (1, repo.commit(), head(repo))


def test_a_file_that_cannot_be_read_counts_as_changed_and_hides_no_other(repo):
    (repo.root / "app.py").unlink()
    os.mkfifo(repo.root / "app.py")
    first, again = tree(repo), tree(repo)
    repo.write("new.py")
    assert (first == again, len({head(repo), first, tree(repo)})) == (True, 3)


@pytest.mark.skipif(not shutil.which("git-lfs"), reason="Git LFS is not installed")
def test_git_lfs_keeps_no_copy_in_the_repository(repo):
    repo.git("lfs", "install", "--local")
    repo.git("lfs", "track", "*.bin")
    repo.commit()
    repo.write("model.bin", "weights")
    before = files_under(repo.root)
    seen = tree(repo)
    assert files_under(repo.root) == before
    assert seen == repo.commit()
