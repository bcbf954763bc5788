"""A failure that the set-up caused, in a synthetic repository."""

import pytest

from evidence_ledger.observers.shadow.lacks import with_lacks
from evidence_ledger.projections.shadow.readers.cases import ReportedTest
from support.git import Repository

IGNORED = ("src/app/_version.py", "gen/a_pb2.py", "dist/index.js")


@pytest.mark.parametrize(
    ("message", "lacks"),
    [
        ("ModuleNotFoundError: No module named 'app._version'", "src/app/_version.py,"),
        (
            "ImportError: cannot import name '_version' from 'app' (src/app/__init__.py)",
            "src/app/_version.py,",
        ),
        ("ModuleNotFoundError: No module named 'gen'", "gen,"),
        ("FileNotFoundError: [Errno 2] No such file or directory: 'gen/a_pb2.py'", "gen/a_pb2.py,"),
        ("Error: Cannot find module '../dist/index'", "dist/index,"),
        ("Error: ENOENT: no such file or directory, open 'dist/index.js'", "dist/index.js,"),
        ("ModuleNotFoundError: No module named 'freezegun'", "the module freezegun"),
        ("ModuleNotFoundError: No module named 'app.unwritten'", None),
        ("ImportError: cannot import name 'unwritten' from 'app'", None),
        ("FileNotFoundError: [Errno 2] No such file or directory: 'gen/unwritten.txt'", None),
        ("assert 'gen' == 'dist'", None),
    ],
)
def test_only_what_no_commit_could_have_brought_is_a_lack(tmp_path, message, lacks):
    repository = Repository.init(tmp_path / "repo")
    repository.write(".gitignore", "_version.py\ngen\ndist/\n")
    for path in ("src/app/__init__.py", *IGNORED):
        repository.write(path, "")
    repository.git("add", ".")
    (case,) = with_lacks(
        [ReportedTest("a", "failed", message)], repository.root, {"src/app/__init__.py"}, packages=True
    )
    assert (case.status, case.lacks and case.lacks[: len(lacks or "")]) == (
        "errored" if lacks else "failed",
        lacks,
    )
