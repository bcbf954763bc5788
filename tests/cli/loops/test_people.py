"""Waivers and approvals, signed by the real ssh-keygen."""

import json
import os
import subprocess
import sys

import pytest

from evidence_ledger import Refused
from support.loops import goal
from support.policy import WORKING
from support.service import serving


def waive(project, finding, key, code=0):
    return project.shell(
        "loop", "waive", finding, "--reason", "Known limit", "--sign", key, "--json", code=code
    )


def approve(project, key, code=0):
    return project.shell(
        "approve", "--base", "main", "--reason", "I read it", "--sign", key, "--json", code=code
    )


@pytest.mark.slow
def test_a_signed_waiver_settles_a_finding_and_is_shown(project, keys):
    project.start()
    project.round(WORKING, "--blocking", "It overflows", "--check", "overflow=fail")
    assert "waive" not in " ".join(project.refusal().values())

    waive(project, "F1", keys[0])
    project.complete()

    assert (
        "It overflows (waived by maintainer: Known limit)"
        in project.shell("gate", "--base", "main", "--strict").out
    )
    project.shell("replay")

    exported = project.shell("loop", "export")
    assert project.shell("validate", "-", stdin=exported.out, script="loop-evidence").out.startswith("valid")
    settled = exported.json["rounds"][0]["settled"]
    assert settled["evaluator"]["findings"]["blocking"] == [{"summary": "It overflows"}]
    assert [(each["id"], each["fate"], each["settled_by"]) for each in settled["findings"]] == [
        ("F1", "waived", "maintainer")
    ]
    assert exported.err == ""


@pytest.mark.slow
def test_a_rejection_needs_no_checks_of_its_own_to_be_waived(project, keys):
    project.start()
    project.write("calc.py", WORKING)
    project.output()
    project.check()
    project.review({"verdict": "reject", "findings": {"blocking": ["It overflows"]}})
    assert [*project.refusal()] == ["loop.unresolved_findings"]

    for finding in project.fates():
        waive(project, finding, keys[0])
    project.complete()

    exported = project.shell("loop", "export").out
    assert project.shell("validate", "-", stdin=exported, script="loop-evidence").out.startswith("valid")


@pytest.mark.slow
def test_a_waiver_needs_a_listed_key_and_fits_nothing_else(project, keys, ledger):
    project.start()
    project.round(WORKING, "--blocking", "It is slow", "--blocking", "It overflows")
    assert waive(project, "F2", keys[1], code=1).codes == ["signature.unlisted_key"]
    assert waive(project, "F3", keys[0], code=1).codes == ["loop.unknown_finding"]
    assert "could not sign" in json.dumps(waive(project, "F2", keys[0].with_name("none"), code=2).json)
    waive(project, "F1", keys[0])
    signed = json.loads(list(ledger.log("first"))[-1].data)
    project.start("second")
    project.round(WORKING, "--blocking", "It leaks")

    for run, changed in [("first", {"finding": "F2"}), ("first", {"reason": "All is well"}), ("second", {})]:
        with pytest.raises(Refused, match=r"signature\.invalid"):
            ledger.append({"type": "finding.waived", "run": run, "data": signed | changed})

    assert project.fates() == {"F1": "standing", "first/F2": "standing"}


@pytest.mark.slow
def test_a_waiver_from_another_run_shows_in_the_past_of_the_run_that_raised_it(project, keys, ledger):
    ledger.append_many(goal(f"other-{number}") for number in range(60))  # so only some runs are replayed
    project.start()
    project.round(WORKING, "--blocking", "It overflows")
    project.start("second")
    project.output()
    waive(project, "first/F1", keys[0])
    later = ledger.append(goal("later")).seq

    def fates(as_of):
        return [each.fate for each in ledger.status("first", as_of=as_of).loop.all_findings]

    assert (fates(later - 2), fates(later - 1)) == (["standing"], ["waived"])


def test_a_key_that_only_the_run_s_own_policy_lists_counts_for_nothing(project, keys, tmp_path_factory):
    project.start()
    project.round(WORKING, "--blocking", "It overflows")
    waive(project, "F1", keys[0])
    project.complete()
    stricter = tmp_path_factory.mktemp("owners") / "policy.toml"
    stricter.write_text("")

    assert project.shell("gate", "--policy", stricter, "--json", code=1).codes == ["loop.unresolved_findings"]


@pytest.mark.slow
def test_an_approval_stands_in_for_the_loop_but_not_for_the_checks(project, keys):
    project.write("calc.py", WORKING)
    assert approve(project, keys[1], code=1).codes == ["signature.unlisted_key"]
    approve(project, keys[0])
    assert "loop.check_missing" in project.gate(code=1).codes
    project.start()
    project.check()

    verdict = project.gate().json
    assert (verdict["basis"], verdict["approval"]) == (
        "approved",
        {"person": "maintainer", "reason": "I read it"},
    )
    project.write("calc.py", WORKING + "import os\n")
    project.check()
    assert project.gate(code=1).json["approval"] is None


@pytest.mark.slow
def test_only_an_approval_accepts_an_edit_to_the_policy(project, keys):
    project.start()
    policy = project.repository.root / "evidence.toml"
    policy.write_text(policy.read_text() + "# a comment\n")
    project.round()
    assert list(project.refusal()) == ["loop.policy_changed"]

    approve(project, keys[0])

    project.complete()
    project.gate()


@pytest.mark.slow
def test_on_a_service_an_agent_s_token_records_claims_and_hands_in_signatures(
    project, keys, tmp_path_factory
):
    env = project.shell.env
    with serving(tmp_path_factory.mktemp("service") / "team.db") as service:
        env.update(EVIDENCE_LEDGER=service.url, EVIDENCE_LEDGER_TOKEN=service.token("orchestrator", "agent"))
        project.start()
        project.write("calc.py", WORKING)
        project.output()
        project.evaluate("--blocking", "It overflows")
        assert project.review({"findings": {}, "resolved": ["F1"]}, "--json", code=2).codes == ["auth.denied"]
        waive(project, "F1", keys[0])
        assert list(project.refusal()) == ["loop.check_missing"]

        env["EVIDENCE_LEDGER_TOKEN"] = service.token("ci", "append", "read")
        project.check()
        project.complete()

        assert project.gate().json["checks"][0]["recorder"] == "ci"


@pytest.mark.skipif(sys.platform == "win32", reason="it needs a pseudo-terminal")
def test_a_terminal_is_asked_first(project, keys):
    project.write("calc.py", WORKING)
    ours, theirs = os.openpty()
    os.write(ours, b"n\n")
    words = ["evidence-ledger", "approve", "--base", "main", "--reason", "Fine", "--sign", keys[0]]
    folder, env = project.repository.root, project.shell.environment()
    done = subprocess.run(
        words, stdin=theirs, capture_output=True, text=True, cwd=folder, env=env, timeout=60
    )
    os.close(ours), os.close(theirs)

    assert (done.returncode, "modified: calc.py" in done.stderr) == (2, True)
    assert not (folder / "evidence.db").exists()
