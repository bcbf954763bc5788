"""What is refused of an overlay, and which of a commit's edits are in doubt."""

import pytest

from evidence_ledger.errors import UsageError
from evidence_ledger.observers.shadow.overlay import overlay_on
from evidence_ledger.observers.shadow.seal import read_seal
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
        ({"calc.py": "a = 1"}, {"tests/test_a.py": TEST, "calc.py": "a = 2"}, "version of it: calc.py. "),
        ({"src/lib.rs": ""}, {"src/lib.rs": "#[test] fn a() {}"}, "version of it: src/lib.rs. "),
        (
            {"app/mail.html": "helo"},
            {"tests/test_a.py": TEST, "app/mail.html": "hello", "app/new.sql": ""},
            "version of it: app/mail.html, app/new.sql. ",
        ),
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


def test_the_tests_of_any_language_and_their_data_and_settings_are_sealed(ledger, repository, tmp_path):
    written(repository.root, {"calc.py": ""}), repository.commit()
    paths = ("App.Tests/A.cs", "lib/a_spec.rb", "pkg/test_a/b.txt", "pkg/testdata/a.bin", "pyproject.toml")
    suite = written(tmp_path / "suite", dict.fromkeys(paths, "a"))
    assert ledger.seal_suite(suite, tests=["a"], overlay=True, repo=repository.root).files == len(paths)


CHECK = "def same(a, b):\n    assert a == b\n"
USES = {"tests/test_a.py": "from app.verify import same\ndef test_a(): same(1, 2)\n"}
ASSERTS = 'const assert = require("node:assert");'
REQUIRES = {"test/a.js": 'require("../lib/verify");'}
READS = {"tests/test_a.py": "open('examples/sums.json')"}


@pytest.mark.parametrize(
    ("suite", "path", "base", "in_doubt"),
    [
        (USES, "app/verify.py", {"app/verify.py": CHECK, "README.md": "from app import verify"}, True),
        (
            USES,
            "app/verify.py",
            {"app/verify.py": "def same(a, b):\n  if a != b: raise AssertionError(a)"},
            True,
        ),
        (USES, "app/verify.py", {"app/verify.py": CHECK, "app/b.py": "from . import (\n  verify,\n)"}, False),
        (USES, "app/verify.py", {"app/verify.py": CHECK + "    return a\n"}, False),
        (USES, "app/verify.py", {"app/verify.py": CHECK + "    a.append(b)\n"}, False),
        (USES, "app/verify.py", {"app/verify.py": CHECK.replace("same", "_own")}, False),
        ({"tests/test_verify.py": USES["tests/test_a.py"]}, "app/verify.py", {"app/verify.py": CHECK}, False),
        (REQUIRES, "lib/verify.js", {"lib/verify.js": ASSERTS}, True),
        (
            REQUIRES,
            "lib/verify.js",
            {"lib/verify.js": ASSERTS, "package.json": '{"main": "lib/verify.js"}'},
            False,
        ),
        (REQUIRES, "lib/verify.js", {"lib/verify.js": ""}, False),
        (READS, "examples/sums.json", {"examples/sums.json": "2"}, True),
        (READS, "examples/sums.json", {"examples/sums.json": "2", "app.py": "open('sums.json')"}, False),
        (READS, "examples/b.json", {"examples/b.json": "2"}, False),
        (READS | {"app/mocks.py": "a = 1"}, "app/mocks.py", {"app/mocks.py": "a = 1"}, True),
        (READS | {"app/mocks.py": "a = 2"}, "app/mocks.py", {"app/mocks.py": "a = 1"}, True),
        (READS | {"app/test_b.py": TEST}, "app/test_b.py", {"app/test_b.py": TEST}, False),
        ({"spec/a.js": 'it("a", () => {});'}, "spec/a.js", {"spec/a.js": ""}, False),
    ],
)
def test_an_edit_is_in_doubt_where_the_file_may_judge_the_code(
    repository, tmp_path, suite, path, base, in_doubt
):
    written(repository.root, base), repository.commit()
    written(repository.root, {path: "edited"}), repository.commit()
    with overlay_on(repository.root, "HEAD~1", read_seal(written(tmp_path / "suite", suite))) as overlay:
        assert overlay.in_doubt("HEAD") == [path] * in_doubt


@pytest.mark.parametrize(
    ("new", "is_within"),
    [
        ({"tests/__init__.py": "", "tests/sum.txt": "3"}, False),
        ({"tests/sums.txt": "\n".join(map(str, range(11)))}, True),
        ({"tests/sums.json": str([*range(300)])}, True),
    ],
)
def test_a_commit_may_hold_a_small_overlay_by_chance(repository, tmp_path, new, is_within):
    written(repository.root, {"tests/test_a.py": TEST}), repository.commit()
    suite = {"tests/test_a.py": TEST + "def test_b(): pass\n"} | new
    with overlay_on(repository.root, "HEAD", read_seal(written(tmp_path / "suite", suite))) as overlay:
        assert overlay.is_within(written(repository.root, suite)) == is_within


@pytest.mark.parametrize(("more", "warnings"), [("", ["shadow.within_reach"]), ("# more", [])])
def test_tests_that_a_later_commit_holds_are_within_reach(ledger, repository, tmp_path, more, warnings):
    written(repository.root, {"calc.py": ""}), repository.commit()
    written(repository.root, {"tests/test_a.py": TEST}), repository.commit()
    repository.git("checkout", "--detach", "HEAD~1")
    suite = written(tmp_path / "suite", {"tests/test_a.py": TEST + more})
    sealed = ledger.seal_suite(suite, runner="pytest", overlay=True, repo=repository.root)
    assert [one.code for one in sealed.warnings if one.code != "shadow.unknown_independence"] == warnings
