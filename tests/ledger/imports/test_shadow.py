import json

import pytest

from support.samples import sample
from support.saving import SAVED
from support.shadow import case, junit, results, shadow_report


def write(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(content if isinstance(content, str) else json.dumps(content))
    return path


def scores(ledger):
    return [run.shadow_score for run in ledger.runs()]


def test_the_specs_examples_score_0_and_11_1_and_60(ledger):
    ledger.import_files([sample("shadow-score/examples")])
    assert scores(ledger) == [0, 11.1, 60]
    assert {found.added for found in ledger.import_files([sample("shadow-score/examples")])} == {0}


def test_open_results_go_in_beside_the_sealed_ones_and_are_not_scored(ledger, tmp_path):
    write(tmp_path / "in/sealed-results.json", {"tests": results(2)})
    write(tmp_path / "in/Open-results.json", {"tests": results(0, ["x"])})
    assert [found.result for found in ledger.import_files([tmp_path / "in"], run="r")] == [
        "imported",
        "skipped",
    ]
    assert (scores(ledger), ledger.shadow_report("r")["open_tests"]["total"]) == ([50], 1)


@pytest.mark.parametrize(
    ("name", "result"),
    [
        *((name, "skipped") for name in ("OPEN_RESULTS.json", "results.open.json", "openTests.json")),
        *((name, "skipped") for name in ("open/junit.json", "open-tests/x/junit.json", "sealed/open.json")),
        *((name, "imported") for name in ("openapi.json", "open/sealed.json", "open-source/junit.json")),
    ],
)
def test_open_results_are_known_by_their_name(ledger, tmp_path, name, result):
    (found,) = ledger.import_files([write(tmp_path / name, {"tests": results()})])
    assert found.result == result


@pytest.mark.parametrize(
    "text", [junit(case("a", "<failure/>"), case("b")), json.dumps(shadow_report(), indent=1)]
)
def test_a_file_is_imported_once_however_it_was_saved(ledger, tmp_path, text):
    for name, save in SAVED.items():
        (tmp_path / f"{name}.xml").write_bytes(save(text))
    assert sum(found.added for found in ledger.import_files(tmp_path.glob("*.xml"))) == 1
    assert len(scores(ledger)) == 1


def test_a_report_of_a_suite_that_did_not_load_stays_advisory(ledger, tmp_path):
    ledger.import_files([write(tmp_path / "junit.xml", junit(case("a"), suite='errors="1"'))], run="r")
    assert "shadow.suite_not_executed" in [r.code for r in ledger.status("r").shadow.advisory_reasons]


def test_a_bad_file_does_not_stop_the_others(ledger, tmp_path):
    write(tmp_path / "in/sealed.json", {"tests": results(1)})
    write(tmp_path / "in/open.json", {"tests": [{"name": "a", "status": "maybe"}]})
    write(tmp_path / "in/pom.xml", "<project/>")
    found = {
        result.path.rpartition("/")[2]: result.result for result in ledger.import_files([tmp_path / "in"])
    }
    assert found == {"sealed.json": "imported", "open.json": "malformed", "pom.xml": "skipped"}


def test_one_path_need_not_be_in_a_list(ledger, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("named", "other"):
        (tmp_path / f"{name}.json").write_text(f'{{"tests": [{{"name": "{name}", "status": "passed"}}]}}')
    assert [(one.path, one.result) for one in ledger.import_files("named.json")] == [
        ("named.json", "imported")
    ]
