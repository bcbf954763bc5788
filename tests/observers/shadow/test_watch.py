"""A run may format the sealed code or move the whole suite, and may not change what the tests expect."""

import os
import shutil

import pytest

from evidence_ledger.observers.shadow.seal import read_seal
from evidence_ledger.observers.shadow.watch import WorkspaceWatch, is_reformatted

SOURCE = "from calc import times, add, unused\ndef test_a(): assert times(6,7.50)=='A'\n"


@pytest.mark.parametrize(
    ("after", "is_same"),
    [
        ('from calc import (\n  add,\n  times,\n)\n\ndef test_a():\n    assert times(6, 7.5) == "A"\n', True),
        (SOURCE.replace("6", "5"), False),
        (SOURCE.replace("==", "!="), False),
        (SOURCE.replace("assert ", ""), False),
        (SOURCE.replace("calc", "fake"), False),
    ],
)
def test_formatting_keeps_each_word_number_and_comparison(after, is_same):
    assert is_reformatted(SOURCE, after) == is_same


def put_back(path):
    path.write_bytes(path.read_bytes())
    os.utime(path, (1, 1))


@pytest.mark.parametrize(
    ("change", "under_a_preset", "under_a_command"),
    [
        (lambda copy: (copy / "new.json").touch(), None, None),
        (lambda copy: (copy / "coverage.xml").write_text("<new/>"), None, None),
        (lambda copy: put_back(copy / "a.snap"), None, None),
        (lambda copy: put_back(copy / "settings.yml"), None, None),
        (lambda copy: (copy / "settings.yml").write_text("b"), "settings.yml", "settings.yml"),
        (lambda copy: put_back(copy / "case.in"), "case.in", "case.in"),
        (lambda copy: (copy / "case.in").unlink(), "case.in", "case.in"),
        (lambda copy: put_back(copy / "test_a.py"), "test_a.py", None),
        (lambda copy: copy.rename(copy.with_name("tests")), "case.in", None),
    ],
)
def test_which_change_to_the_suite_counts(tmp_path, change, under_a_preset, under_a_command):
    (suite := tmp_path / "sealed").mkdir()
    code = {"test_a.py": "Path('settings.yml').write_text('a')"}
    for name, text in (
        dict.fromkeys(("case.in", "a.snap", "settings.yml", "coverage.xml"), "a") | code
    ).items():
        (suite / name).write_text(text)
    copy = shutil.copytree(suite, tmp_path / "copy")
    watches = [WorkspaceWatch(read_seal(suite), code, copy, own_command=own) for own in (False, True)]
    change(copy)
    assert [watch.rewritten() for watch in watches] == [under_a_preset, under_a_command]
