"""What a policy makes of the files of a synthetic change."""

import pytest

from evidence_ledger.projections.policy import changes, file
from evidence_ledger.projections.policy.changes import Change, Edit
from support.memory import change, request

PROTECTING = {"review": {"protected": ["tests/**"]}}


TEXT = """# Ünïcode
[checks]
tests = "pytest -q -k 'a && b'"
lint = ["sh", "-c", "ruff check && mypy"]
[review]
max_rounds = 3
protected = ["tests/**", "**/conftest.py", "/setup.cfg", "fixtures", "ci/", "app/[id].js"]
[gate]
exempt = ["docs/**", "*.md"]
deny = ["loop.stalled"]
"""


@pytest.mark.parametrize(
    ("edits", "unlisted", "is_exempt"),
    [
        pytest.param([], 0, True, id="no edits"),
        pytest.param(["docs/a.md", "a.toml"], 0, True, id="exempt files alone"),
        pytest.param(["docs/a.md"], 1, False, id="an unlisted file"),
        pytest.param(["docs/a.md", "calc.py"], 0, False, id="a file that is not exempt"),
        pytest.param(["docs/a.md", "evidence.toml"], 0, False, id="the policy file"),
        pytest.param(["docs/a.md", "docs/spec.md"], 0, False, id="a protected file"),
    ],
)
def test_a_change_is_exempt_only_if_every_file_is_known_to_be(edits, unlisted, is_exempt):
    policy = {"gate": {"exempt": ["docs/**", "*.toml"]}, "review": {"protected": ["x", "docs/spec.md"]}}
    seen = change("a", edits=dict.fromkeys(edits, "a"), unlisted=unlisted)
    assert changes.is_exempt(request(policy).policy, seen) is is_exempt


def test_a_change_too_long_to_list_keeps_the_files_that_matter(monkeypatch):
    monkeypatch.setattr(changes, "MAX_LISTED", 1)
    whole = change("a", edits=dict.fromkeys(["a", "b", "evidence.toml", "tests/a.py", "z"], "a"))
    for policy, kept in ((PROTECTING, ["a", "evidence.toml", "tests/a.py"]), ({}, ["a", "evidence.toml"])):
        short = changes.abridged(request(policy).policy, whole)
        assert ([edit.path for edit in short.edits], short.unlisted) == (kept, 5 - len(kept))


@pytest.mark.parametrize(
    ("path", "status", "is_protected"),
    [
        pytest.param("tests/a.py", "added", False, id="a new file in the folder"),
        pytest.param("tests/a.py", "deleted", True, id="a deleted file in the folder"),
        pytest.param("Makefile", "modified", True, id="an edit to a named file"),
    ],
)
def test_only_a_new_file_in_a_protected_folder_is_free(path, status, is_protected):
    policy = request({"review": {"protected": ["tests/**", "Makefile"]}}).policy
    assert changes.is_protected(policy, changes.Edit(path, status, "")) is is_protected


def test_only_the_word_after_dash_m_is_the_reviewers_module():
    policy = request({"review": {"command": ["python", "-m", "tools.review", "calc"]}}).policy
    edits = change("a", edits={"tools/review.py": "a", "calc.py": "a"})
    assert [edit.path for edit in changes.reviewer_edits(policy, edits)] == ["tools/review.py"]


def test_a_huge_change_still_lists_what_is_protected():
    policy, last = file.parse(TEXT.encode()), Edit("tests/a.py", "deleted", "")
    edits = (*(Edit(f"docs/{number}", "added", "") for number in range(3000)), last)

    listed = changes.abridged(policy, Change(None, "", "", edits))

    assert (len(listed.edits), listed.unlisted, listed.edits[-1]) == (2001, 1000, last)
