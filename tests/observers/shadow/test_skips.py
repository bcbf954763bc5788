"""A test that did not run is excused only if the base shows that it would not have run anyway."""

import pytest

from evidence_ledger.observers.shadow.seal import read_seal
from evidence_ledger.observers.shadow.skips import BaseRun, compared_with_base
from evidence_ledger.projections.shadow.readers.cases import ReportedTest

UNLOADED = BaseRun([ReportedTest("test_a", "errored", stands_in=True)], is_whole=False)


def ran(**statuses):
    return BaseRun([ReportedTest(name, status) for name, status in statuses.items()], is_whole=True)


def suite(folder, text):
    folder.mkdir()
    (folder / "test_a.py").write_text(text)
    return read_seal(folder)


@pytest.mark.parametrize(
    ("now", "sealed_on_base", "old_on_base", "excused", "unexplained"),
    [
        (ran(old="passed", new="failed"), None, None, [], None),
        (ran(old="skipped", new="skipped"), ran(old="skipped", new="failed"), None, ["old"], None),
        (ran(new="passed"), ran(new="failed"), None, ["old"], None),
        (ran(new="passed"), ran(old="passed", new="failed"), None, [], None),
        (ran(old="skipped", new="passed"), UNLOADED, ran(old="skipped"), ["old"], None),
        (ran(old="skipped", new="passed"), UNLOADED, ran(old="passed"), [], None),
        (ran(new="passed"), UNLOADED, ran(), ["old"], None),
        (ran(new="passed"), UNLOADED, UNLOADED, [], "old"),
        (ran(old="passed", new="skipped"), UNLOADED, ran(old="passed"), [], "new"),
        (ran(old="passed", new="skipped"), ran(old="failed", new="skipped"), None, ["new"], None),
        (ran(old="passed", new="skipped"), ran(old="passed", new="skipped"), None, ["new"], "new"),
        (ran(old="skipped", new="passed"), ran(old="skipped", new="passed"), None, ["old"], None),
        (ran(old="passed"), UNLOADED, ran(old="passed"), [], "new"),
    ],
)
def test_the_base_decides(tmp_path, now, sealed_on_base, old_on_base, excused, unexplained):
    seal, old = suite(tmp_path / "new", "old new"), suite(tmp_path / "old", "old")
    runs = {seal.folder: sealed_on_base, old.folder: old_on_base}
    found = compared_with_base(
        now.cases, seal, old, lambda texts: texts["test_a.py"].split(), lambda it: runs[it.folder]
    )
    assert (
        [case.name for case in found.cases if case.skipped_on_base],
        found.trouble and found.trouble.split()[0],
    ) == (
        excused,
        unexplained,
    )


def test_a_skip_that_the_seal_took_away_excuses_nothing(tmp_path):
    seal, old = suite(tmp_path / "new", "old"), suite(tmp_path / "old", "@xfail\nold")
    runs = {seal.folder: UNLOADED, old.folder: ran(old="skipped")}
    found = compared_with_base(
        ran(old="skipped").cases, seal, old, lambda _: ["old"], lambda it: runs[it.folder]
    )
    assert found.trouble.startswith("old did not run")
