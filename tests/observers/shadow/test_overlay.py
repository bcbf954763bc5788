"""What is refused of an overlay, before anything is recorded."""

import pytest

from evidence_ledger.errors import UsageError
from support.git import Repository

TEST = "def test_a(): pass\n"


def written(folder, files):
    for path, text in files.items():
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_text(text)
    return folder


@pytest.fixture
def repository(tmp_path):
    return Repository.init(tmp_path / "repo")


@pytest.mark.parametrize(
    ("base", "suite", "cause"),
    [
        (None, {"tests/test_a.py": TEST}, "has no commit yet"),
        ({"tests/test_a.py": TEST}, {"tests/test_a.py": TEST}, "none is hidden"),
        ({"calc.py": "a = 1"}, {"tests/test_a.py": TEST, "calc.py": "a = 2"}, "calc.py looks like code"),
        ({"src/lib.rs": ""}, {"src/lib.rs": "#[test] fn a() {}"}, "src/lib.rs looks like code"),
    ],
)
def test_an_overlay_that_could_prove_nothing_is_not_sealed(ledger, repository, tmp_path, base, suite, cause):
    if base:
        written(repository.root, base), repository.commit()
    with pytest.raises(UsageError, match=cause):
        ledger.seal_suite(written(tmp_path / "suite", suite), tests=["a"], overlay=True, repo=repository.root)
    assert not (tmp_path / "evidence.db").exists()


def test_an_overlay_needs_its_commit_and_takes_no_other_place(ledger, repository, tmp_path):
    written(repository.root, {"calc.py": ""}), repository.commit()
    suite, how = (
        written(tmp_path / "suite", {"tests/test_a.py": TEST}),
        {"runner": "pytest", "repo": repository.root},
    )
    ledger.seal_suite(suite, overlay=True, **how)
    with pytest.raises(UsageError, match="Leave --into out"):
        ledger.validate_commit(suite, into="tests", **how)
    repository.git("commit", "--amend", "-m", "Another")
    repository.git("reflog", "expire", "--expire=now", "--all"), repository.git("gc", "--prune=now")
    with pytest.raises(UsageError, match="Fetch it"):
        ledger.validate_commit(suite, **how)
