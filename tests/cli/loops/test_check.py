import json
import os
import signal
import subprocess
from hashlib import sha256

import pytest

from support.git import repository
from support.loops import codes, complete_loop, findings, goal, output, refusal, route
from support.shell import BIN

repo = repository
TESTS = ("grep", "-q", "42", "app.py")


@pytest.fixture(autouse=True)
def _goal(ledger):
    ledger.append(goal())


def check(shell, *command, name="tests", code=0, options=(), **more):
    return shell("loop", "check", name, *options, "--", *command, code=code, **more)


def generate(shell, *options, **more):
    words = ("--actor", "gen", "--summary", "Fixed it", "--artifact", "app.py")
    return shell("loop", "generator", *words, *options, **more)


def recorded(shell, event_type="check.executed"):
    query = f"select data from events where type = '{event_type}' order by seq"
    return [json.loads(row["data"]) for row in shell("query", query, "--json").json]


def start(shell, *command, **pipes):
    words = [BIN / "evidence-ledger", "loop", "check", "tests", "--", *command]
    return subprocess.Popen(words, cwd=shell.folder, env=shell.environment(), stdout=subprocess.PIPE, **pipes)


def test_output_and_exit_code_pass_through_and_are_recorded(shell, repo):
    script = "echo err >&2; printf 'out\\033[1m'; exit 7"
    done = check(shell, "sh", "-c", script, code=7)
    assert done.out == "out\033[1m"
    assert done.err.startswith("err\n")
    (seen,) = recorded(shell)
    assert seen.pop("duration_seconds") >= 0
    assert seen.pop("_resolved")["attachments"].keys() == {"output"}
    assert seen == {
        "name": "tests",
        "command": ["sh", "-c", script],
        "exit_code": 7,
        "revision": repo.git("rev-parse", "HEAD^{tree}"),
        "output_digest": "sha256:" + sha256(b"out\033[1merr\n").hexdigest(),
    }


def test_the_commands_own_options_and_words_are_left_to_it(shell):
    words = ("--json", "--run", "x", "$HOME", "*", "--")
    assert check(shell, "printf", "%s ", *words).out == " ".join(words) + " "


def test_with_json_standard_output_is_all_json(shell):
    done = check(shell, "echo", "noise", options=["--json"])
    assert (done.json["run"], done.json["exit_code"], done.err) == ("r", 0, "noise\n")


def test_an_argument_that_is_not_utf8_is_passed_on_and_spelled_out(shell):
    check(shell, "true", os.fsdecode(b"caf\xe9"))
    assert recorded(shell)[0]["command"] == ["true", "caf\\xe9"]


@pytest.mark.parametrize(
    ("command", "code"), [(["./absent"], 127), (["./app.py"], 126), (["sh", "-c", "kill -9 $$"], 137)]
)
def test_a_command_that_cannot_start_or_is_killed_undoes_an_earlier_pass(shell, ledger, repo, command, code):
    check(shell, "true")
    check(shell, *command, code=code)
    assert "loop.failed_check" in codes(ledger.status().loop.reasons)


@pytest.mark.slow
def test_an_interrupted_command_has_failed_even_if_it_exits_cleanly(shell):
    with start(shell, "sh", "-c", "trap 'exit 0' TERM; echo ready; while :; do sleep 0.02; done") as process:
        assert process.stdout.readline() == b"ready\n"  # output arrives while the command runs
        process.send_signal(signal.SIGTERM)
    assert process.returncode == recorded(shell)[0]["exit_code"] == 143


@pytest.mark.slow
def test_a_reader_that_leaves_early_does_not_change_the_result(shell):
    with start(shell, "seq", "200000", stderr=subprocess.PIPE) as process:
        process.stdout.readline()
        process.stdout.close()
        assert b"Error" not in process.stderr.read()
    everything = "".join(f"{n}\n" for n in range(1, 200001)).encode()
    assert process.returncode == 0
    assert recorded(shell)[0]["output_digest"] == "sha256:" + sha256(everything).hexdigest()


def test_a_daemon_that_the_command_leaves_behind_is_not_waited_for(shell):
    daemon = int(check(shell, "sh", "-c", "sleep 600 & echo $!").out)
    os.kill(daemon, signal.SIGKILL)  # which raises if it had been waited for
    assert recorded(shell)[0]["exit_code"] == 0


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["tests", "--run", "typo", "--", "touch", "ran"], "no run 'typo'"),
        (["a\nb", "--", "touch", "ran"], "name"),
        (["tests", "--", "touch ran"], "quoted"),
        (["tests", "--", ""], "empty"),
        (["tests"], "give a command"),
    ],
)
def test_a_mistake_is_refused_before_anything_runs(shell, words, message):
    assert message in shell("loop", "check", *words, code=2).err
    assert not (shell.folder / "ran").exists()
    assert not recorded(shell)


def test_a_pass_that_cannot_be_recorded_does_not_exit_0(shell, ledger):
    ledger.append_many(complete_loop("done"))
    assert "loop.closed" in check(shell, "true", options=["--run", "done"], code=1).err
    assert "loop.closed" in check(shell, "sh", "-c", "exit 5", options=["--run", "done"], code=5).err


def test_a_repeat_is_no_retry_but_the_same_id_on_the_same_code_is(shell, repo):
    check(shell, "./absent", code=127)
    check(shell, "./absent", code=127)
    assert check(shell, "echo", "ran", options=["--id", "one"]).out == "ran\n"
    assert check(shell, "echo", "ran", options=["--id", "one"]).out == ""
    assert len(recorded(shell)) == 3
    repo.write("app.py", "edited")
    assert "id.conflict" in check(shell, "echo", "ran", options=["--id", "one"], code=1).err


def test_an_observed_failure_outweighs_a_claimed_pass(shell, ledger, repo):
    check(shell, *TESTS, code=1)
    generate(shell, "--check", "tests=pass")
    ledger.append(findings())
    assert refusal(ledger, route("complete")) == ["loop.failed_check"]
    shown = shell("status").out
    assert "tests: failed (observed)" in shown
    assert "tests: passed (claimed by the generator)" in shown


def test_a_check_from_before_the_last_edit_supports_nothing_until_it_runs_again(shell, ledger, repo):
    check(shell, "true")
    repo.write("untracked.py", "edited after the tests")
    generate(shell)
    ledger.append(findings())
    assert refusal(ledger, route("complete")) == ["loop.incomplete_evidence"]
    assert codes(ledger.status().loop.warnings) == ["loop.check_stale"]
    assert "(observed, stale)" in shell("loop", "status").out
    check(shell, "true")
    ledger.append(route("complete"))
    shell("gate", "--strict", "--worktree")


def test_a_pass_on_a_passing_edit_does_not_answer_a_failure_of_the_output(shell, ledger, repo):
    generate(shell, "--check", "tests=pass")
    check(shell, *TESTS, code=1)
    repo.write("app.py", "answer = 42\n")
    check(shell, *TESTS)
    repo.write("app.py", "answer = 41\n")
    ledger.append(findings())
    assert refusal(ledger, route("complete")) == ["loop.failed_check"]


def test_a_check_that_edits_the_code_does_not_vouch_for_its_edit(shell, ledger, repo):
    assert "files changed while" in check(shell, "sh", "-c", "echo broken >> app.py").err
    generate(shell)
    assert [check.stale for check in ledger.status().loop.checks] == [True]


def test_a_check_that_wrecks_the_repository_keeps_its_exit_code(shell, repo):
    check(shell, "sh", "-c", "echo garbage > .git/index; exit 9", code=9)
    assert recorded(shell)[0]["exit_code"] == 9


def test_a_pass_in_a_copy_outside_the_repository_answers_no_failure(shell, ledger, repo, tmp_path_factory):
    generate(shell, "--check", "tests=pass")
    check(shell, *TESTS, code=1)
    copy = tmp_path_factory.mktemp("copy")
    (copy / "app.py").write_text("42")
    check(shell, *TESTS, options=["--ledger", shell.folder / "evidence.db"], cwd=copy)
    ledger.append(findings())
    assert refusal(ledger, route("complete")) == ["loop.failed_check"]


def test_the_same_command_in_another_folder_is_a_changed_command(shell, ledger, repo):
    easy = repo.write("easy/app.py", "42").parent
    check(shell, *TESTS, code=1)
    check(shell, *TESTS, cwd=easy)
    first, second = recorded(shell)
    assert (first["revision"], second["folder"]) == (second["revision"], "easy")
    assert codes(ledger.status().loop.warnings) == ["loop.check_unclear"]


def test_outside_a_repository_a_check_holds_for_its_round(shell, ledger):
    check(shell, "true")
    generate(shell)
    assert ledger.status().loop.revision is None
    assert [check.stale for check in ledger.status().loop.checks] == [False]
    ledger.append_many([findings(), route("continue"), output(checks=[])])
    assert [check.stale for check in ledger.status().loop.checks] == [True]


def test_a_generator_cannot_name_the_tree_that_passed_in_place_of_its_own(shell, ledger, repo):
    check(shell, "true")
    passed = recorded(shell)[0]["revision"]
    repo.write("app.py", "edited")
    shell("loop", "generator", "-", stdin={"summary": "Done", "artifacts": ["app.py"], "revision": passed})
    assert [check.stale for check in ledger.status().loop.checks] == [True]
    assert recorded(shell, "generator.output")[0]["claimed_revision"] == passed


@pytest.mark.parametrize("name", ["HEAD", "build 7"])
def test_a_revision_that_is_a_commit_is_recorded_as_its_tree(shell, ledger, repo, name):
    generate(shell, "--revision", name)
    assert ledger.status().loop.revision == (repo.git("rev-parse", "HEAD^{tree}") if name == "HEAD" else name)


def test_an_edit_after_the_output_is_pointed_out_when_the_evaluation_is_recorded(shell, repo):
    generate(shell)
    assert not shell("loop", "evaluator", "--actor", "first", "--check", "read=pass").err
    repo.write("app.py", "edited")
    assert "gate --worktree" in shell("loop", "evaluator", "--actor", "second", "--check", "read=pass").err


def test_a_forgotten_name_runs_and_records_nothing(shell):
    assert "name the check before --" in shell("loop", "check", "--", "go", "test", "./...", code=2).err
    assert recorded(shell) == []
