import json

from support.sealed_project import LISTED, RIGHT
from support.shadow import CLAUDE, GPT, ambiguity, case, execution, junit, results, roles, scored_run, seal

FAILURE = '<failure message="it broke"/>'


def test_roles_show_each_pairs_bias(shell):
    declared = ("--implementer", "in-house=acme", "--seal-author", GPT, "--specifier", "o3")
    done = shell(
        "shadow", "roles", *declared, "--review", "gemini-3,implementer", "--validator", GPT, "--json"
    )
    assert [(*pair["roles"], pair["bias"], pair["result"]) for pair in done.json["pairs"]] == [
        ("seal author", "implementer", "too low", "independent"),
        ("specifier", "implementer", "too low", "independent"),
        ("reviewer", "implementer", "too low", "independent"),
        ("specifier", "seal author", "too high", "disclosed"),
        ("validator", "implementer", "none", "independent"),
    ]


def test_roles_go_to_the_only_run_that_could_take_them(shell, ledger):
    ledger.append_many(scored_run("done"))
    shell("loop", "start", "Divide", "--run", "new")
    assert (
        shell("shadow", "roles", "--implementer", CLAUDE, "--seal-author", GPT, "--json").json["run"] == "new"
    )


def test_with_several_runs_the_user_must_choose(shell, ledger):
    ledger.append_many([*scored_run("a"), *scored_run("b")])
    for command in (["harden"], ["feedback"], ["report"], ["flag", "seal-broken"]):
        assert "a, b" in shell("shadow", *command, code=2).err


def test_a_retry_with_its_id_goes_to_the_same_run(shell):
    command = ("shadow", "roles", "--implementer", CLAUDE, "--seal-author", GPT, "--id", "once", "--json")
    assert shell(*command).json == shell(*command).json


def test_ambiguity_above_the_limit_is_recorded_and_halts(shell, ledger):
    ledger.append(roles())
    assessment = ambiguity(assertions=[("a", "c1", "rounding", "up"), ("b", "c1", "rounding", "down")])[
        "data"
    ]
    assert shell("shadow", "ambiguity", "-", "--max", 0.5, stdin=assessment).code == 0
    done = shell("shadow", "ambiguity", "-", "--max", 0.2, "--json", stdin=assessment, code=1)
    assert (done.codes, done.json["behaviours"]) == (["shadow.too_ambiguous"], ["rounding"])
    assert ledger.status("r").shadow.spec_ambiguity == 0.5
    assert "down" not in shell("shadow", "feedback").out
    assert "ratio from 0 to 1" in shell("shadow", "ambiguity", "-", "--max", 20, code=2).err


def test_record_takes_several_files_of_any_runner_as_one_claimed_execution(project):
    project.roles(), project.seal()
    tree, names = project.commit(RIGHT), [name.partition("::")[2] for name in LISTED]
    (one := project.folder / "1.xml").write_text(junit(case(names[0], FAILURE), case(names[1])))
    (two := project.folder / "2.json").write_text(json.dumps({"tests": results(0, LISTED[2:])}))
    options = ("--suite", project.suite, "--commit", "HEAD", "--isolation", "strict", "--open", two)
    found = project("shadow", "record", one, two, *options, "--json").json["shadow"]
    assert (found["shadow_score"], found["conformance_level"], found["observed"]) == (25, 4, False)
    assert found["revision"] == tree
    assert project("shadow", "report").json["open_tests"]["total"] == 2


def test_a_wrong_folder_with_only_boilerplate_in_common_does_not_break_the_seal(project):
    (project.suite / "conftest.py").write_text("")
    project.roles(), project.seal(), project.repository.write("tests/conftest.py")
    (report := project.folder / "1.xml").write_text(junit(case("a")))
    assert "shares no file" in project("shadow", "record", report, "--suite", "tests", code=2).err
    assert project.gate() == ["shadow.no_score"]


def test_a_broken_seal_names_what_was_added_and_removed(project):
    (project.suite / "test_more.py").write_text("more = 1\n")
    project.seal()
    (project.suite / "test_more.py").rename(project.suite / "off.py")
    (report := project.folder / "1.xml").write_text(junit(case("a")))
    done = project("shadow", "record", report, "--suite", project.suite)
    assert "off.py was added, test_more.py was removed" in done.err


def test_seal_warns_of_a_ledger_inside_the_repository_and_refuses_one_inside_the_suite(project):
    assert "the ledger lies inside the repository" in project.seal("--ledger", "inside.db").err
    refused = project("shadow", "seal", project.suite, "--ledger", project.suite / "x.db", code=2)
    assert "would break its seal" in refused.err


def test_a_flag_makes_the_score_advisory(shell, ledger):
    ledger.append_many(scored_run())
    shell("shadow", "flag", "spec-truncated", "--note", "Cut at 8k tokens.")
    assert "Cut at 8k tokens" in shell("status").out
    assert shell("gate", "--json", code=1).codes == ["shadow.spec_truncated"]


def test_a_tests_text_stays_text_in_markdown_and_in_feedback(shell, ledger):
    hostile = {"name": "a|b\n# c", "status": "failed", "message": "<img src=x> [y](z) \x1b[2J"}
    ledger.append_many([roles(), seal(tests=None), execution(sealed=[hostile])])
    (row,) = [
        line for line in shell("shadow", "report", "--format", "markdown").out.splitlines() if "img" in line
    ]
    assert row.startswith(r"| a\|b")
    assert not {"<", "\x1b"} & set(row)
    assert r"\[y\]" in row
    assert "\x1b" not in shell("shadow", "feedback").out


def test_a_flag_on_a_run_with_no_score_says_where_it_went(shell):
    assert "the run typo in" in shell("shadow", "flag", "seal-broken", "--run", "typo").err


def test_feedback_says_once_what_many_failures_share_and_names_them_as_the_seal_does(project):
    project("shadow", "seal", project.suite, "--runner", "pytest")
    cases = [f"sealed.test_calc::test_halves[{n}]" for n in range(12)]
    others = results(0, [f"sealed.test_calc::{name.partition('::')[2]}" for name in LISTED[1:]])
    others[0] |= {"status": "failed", "message": "another"}
    (report := project.folder / "results.json").write_text(json.dumps({"tests": results(12, cases) + others}))
    project("shadow", "record", report)
    assert project("shadow", "feedback").out.splitlines() == [
        *(f"FAILED {LISTED[1]}", "  message: another"),
        *(f"FAILED test_calc.py::test_halves[{n}]" for n in range(10)),
        "and 2 more that fail in the same way, which --json names",
        *("  expected: 42", "  actual: 41", "  message: wrong total"),
    ]
