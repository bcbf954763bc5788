import json
from functools import partial

import pytest

from support.samples import sample
from support.shadow import case, junit, results, shadow_report


@pytest.fixture
def score(shell):
    return partial(shell, script="shadow-score")


def test_all_of_the_specs_fixtures_pass(score):
    fixtures = json.loads(sample("shadow-score/fixtures.json").read_text())["fixtures"]
    assert len(fixtures) == 18
    for fixture in fixtures:
        given = fixture["input"]
        options = [
            f"--{name}={sample('shadow-score') / given[name]}" for name in ("sealed", "open") if name in given
        ]
        options += ["--sealed=-"] if "sealed_inline" in given else []
        options += [f"--threshold={given['threshold']}"] if "threshold" in given else []
        found = score(*options, stdin=given.get("sealed_inline", ""), code=fixture["expected_exit_code"]).json
        if fixture["id"] == "edge-zero-tests":
            assert found["report"].pop("advisory")
            assert found["report"].pop("advisory_reason")
        assert found == fixture.get("expected_output", found), fixture["id"]


def test_skipped_and_errored_tests_count_against_the_threshold(score):
    report = junit(case("a"), case("b", "<skipped/>"), case("c", "<error/>"))
    assert score("--sealed", "-", "--threshold", 66.7, stdin=report).json["sealed_tests"]["failed"] == 2
    assert (
        "66.7% (critical)"
        in score("--sealed=-", "--threshold=66", "--format=summary", stdin=report, code=1).out
    )


@pytest.mark.parametrize("report", [{"tests": []}, junit(case("a"), suite='errors="1"')])
def test_a_suite_that_did_not_run_is_advisory_and_fails_any_threshold(score, report):
    claims = score("--sealed", "-", stdin=report).json["report"]
    assert (claims["shadow_score"], claims["level"], claims["advisory"]) == (0, "perfect", True)
    score("--sealed", "-", "--threshold", 100, stdin=report, code=1)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (("--sealed", "-"), "is not a test report"),
        (("--sealed", "nowhere.json"), "cannot read"),
        (("--sealed", "-", "--threshold", "nan"), "from 0 to 100"),
        (("--check", "-"), "is not a Shadow Report"),
        ((), "give --sealed"),
    ],
)
def test_bad_input_exits_2(score, options, cause):
    assert cause in score(*options, stdin={"results": []}, code=2).err


def test_check_lists_what_is_false(score):
    score("--check", "-", stdin=shadow_report())
    score("--check", "-", stdin=score("--sealed", "-", stdin={"tests": results(1)}).out)
    false = shadow_report({"shadow_score": 0, "seal_author_families": ["claude"]})
    lines = score("--check", "-", stdin=false, code=1).out
    assert "shadow_score is 0" in lines
    assert "share the family anthropic" in lines


def test_check_fails_a_report_that_lacks_a_required_field(score):
    done = score("--check", "-", "--json", stdin=shadow_report({"level": None}), code=1)
    assert "report.level: is required" in done.json["reasons"][0]["message"]


def test_the_script_needs_no_ledger(shell, tmp_path):
    done = shell.spawn("--sealed", "-", stdin={"tests": results(1)}, script="shadow-score")
    assert (done.json["report"]["shadow_score"], list(tmp_path.iterdir())) == (25, [])
