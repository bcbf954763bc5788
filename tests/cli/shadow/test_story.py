"""From roles to 0% at Level 4, and the same story with one thing changed."""

import json

import jsonschema

from support.samples import SAMPLES
from support.sealed_project import FIRST_TRY, PYTEST, RIGHT, SEALED
from support.shadow import CLAUDE


def reasons(done):
    return [reason["code"] for reason in done["shadow"]["advisory_reasons"]]


def generate(project, model=CLAUDE):
    project("loop", "generator", "--summary", "Divides", "--model", model)


def test_a_real_suite_goes_from_a_failing_score_to_zero_at_level_4(project):
    run = project.roles("--max-cycles", 1, "--json").json["run"]
    assert project.seal("--json").json["warnings"] == []
    project.commit(FIRST_TRY)
    assert project.validate()["shadow"]["shadow_score"] == 75
    assert project.gate() == ["shadow.above_threshold"]
    project("shadow", "harden", "--reveal", "assertions")
    feedback = project("shadow", "feedback").out
    assert "3 == 3.5 is false" in feedback
    assert "test_halves" not in feedback

    project("loop", "start", "Divide", "--run", run)
    project.commit(RIGHT)
    generate(project)
    found = project.validate()["shadow"]
    assert (found["shadow_score"], found["hardening_velocity"], found["observed"]) == (0, 75, True)
    assert project.gate("--only", "shadow", "--min-conformance", 4, "--strict", "--worktree") == []

    report = project("shadow", "report").json
    assert (report["report"]["conformance_level"], report["report"]["advisory"]) == (4, False)
    if (schema := SAMPLES / "shadow-score/shadow-report-schema.json").exists():
        jsonschema.validate(report, json.loads(schema.read_text()))
    assert "0.0% (perfect), authoritative" in project("shadow", "report", "--format", "markdown").out
    project("log", "--json"), project("status"), project("export"), project("replay")

    files = [*project.folder.glob("evidence.db*"), *project.repository.root.rglob("*")]
    kept = b"".join(path.read_bytes() for path in files if path.is_file()).decode("latin-1") + project.printed
    assert [line for line in map(str.strip, SEALED.splitlines()) if line and line in kept] == []
    assert project.repository.git("status", "--porcelain", "--ignored") == ""


def test_the_same_family_is_refused_or_advisory(project):
    assert project.roles("--json", author="claude-haiku-5", code=1).codes == ["shadow.weak_independence"]
    assert "violation" in project.roles("--on-violation", "advisory", author="claude-haiku-5").out
    project.seal(), project.commit(RIGHT)
    assert project.validate()["shadow"]["shadow_score"] == 0
    assert project.gate() == ["shadow.weak_independence"]


def test_escalation_into_the_seal_authors_family_is_refused(project):
    project.roles(), project.seal(), project.commit(FIRST_TRY), project.validate()
    refused = project("shadow", "harden", "--implementer", "o3", "--json", code=1)
    assert refused.codes == ["shadow.escalated_into_seal_family"]


def test_a_seal_made_after_the_code_earns_level_1(project):
    project.roles("--run", "r"), project("loop", "start", "Divide", "--run", "r"), project.commit(RIGHT)
    generate(project)
    project.seal()
    assert project.validate()["shadow"]["conformance_level"] == 1
    assert project.gate("--only", "shadow") == ["shadow.conformance_too_low"]


def test_an_edited_sealed_file_is_named_and_breaks_the_seal_for_good(project):
    project.roles(), project.seal(), project.commit(RIGHT)
    (project.suite / "test_calc.py").write_text(SEALED.replace("== 42", "> 0"))
    (broken,) = project.validate(code=1)["shadow"]["advisory_reasons"]
    assert "test_calc.py was changed" in broken["message"]
    (project.suite / "test_calc.py").write_text(SEALED)
    assert reasons(project.validate(code=1)) == ["shadow.seal_broken"]


def test_code_changed_after_the_score_is_not_proven(project):
    project.roles("--run", "r"), project.seal(), project.commit(RIGHT), project.validate()
    project.repository.write("calc.py", FIRST_TRY)
    assert project.gate("--worktree") == ["gate.code_changed"]
    project("loop", "start", "Divide", "--run", "r")
    generate(project)
    assert project.gate("--only", "shadow") == ["shadow.stale"]


def test_a_sealed_test_that_never_ran_has_failed(project):
    project.roles(), project.seal(), project.commit(RIGHT)
    assert project.validate(command=(*PYTEST, "-k", "not zero"))["shadow"]["shadow_score"] == 25
    assert "missing from the results" in project("shadow", "feedback").out


def test_a_collection_error_is_advisory_until_the_suite_runs(project):
    project.roles(), project.seal(), project.commit("")
    assert reasons(project.validate(code=1)) == ["shadow.suite_not_executed"]
    assert "cannot import name 'divide'" in project("shadow", "feedback").out
    assert "from calc import divide" not in project.printed
    project.commit(RIGHT)
    found = project.validate()["shadow"]
    assert (found["initial_shadow_score"], found["conformance_level"], found["advisory"]) == (0, 4, False)
