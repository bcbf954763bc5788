import asyncio
import json
import subprocess
import sys

import pytest
from jsonschema import Draft202012Validator
from mcp import Client, StdioServerParameters

from evidence_ledger import Ledger
from evidence_ledger.ledger.ledger import clerk_of
from evidence_ledger.observers.home import shared_ledger
from evidence_ledger.server.mcp import build_server
from support import agents, sealed_project
from support.git import repository
from support.loops import PASSING, findings, goal, output
from support.shell import BIN

repo = repository
user, guarded, agent, project = agents.user, agents.guarded, agents.agent, sealed_project.project
OUTPUT = {"summary": "Fixed it", "artifacts": ["app.py"], "checks": PASSING}
CLEAN = {"findings": {}, "checks": PASSING}


@pytest.fixture
def call(ledger, tmp_path, monkeypatch):
    """Calls one tool through the SDK's client. An error comes back as its text."""
    monkeypatch.chdir(tmp_path)

    def one(tool, only_run=None, meta=None, sealed=None, ledger=ledger, **arguments):
        async def talk():
            async with Client(build_server(clerk_of(ledger), None, only_run, sealed)) as client:
                return read(await client.call_tool(tool, arguments, meta=meta))

        return asyncio.run(talk())

    return one


def read(result):
    return result.content[0].text if result.is_error else result.structured_content


@pytest.mark.slow
def test_an_agent_takes_a_loop_to_complete_over_stdio(shell, repo):
    async def talk():
        command = str(BIN / "evidence-ledger")
        server = StdioServerParameters(command=command, args=["mcp"], cwd=repo.root, env=shell.environment())
        async with Client(server) as client:
            run = read(await client.call_tool("start_goal", {"objective": "Fix the answer"}))["run"]

            async def call(tool, **arguments):
                return read(await client.call_tool(tool, {"run": run, **arguments}))

            await call("record_output", actor="gen", output=OUTPUT)
            await call("record_findings", actor="eval", evaluation={"findings": {"blocking": ["It is 41"]}})
            refusal = await call("choose_route", route="complete", acceptance=["It is 42"])
            await call("choose_route", route="continue")
            repo.write("app.py", "answer = 42\n")
            await call("record_output", actor="gen", output=OUTPUT)
            await call("record_findings", actor="eval", evaluation=CLEAN)
            await call("choose_route", route="Complete", acceptance=[{"criterion": "It is 42", "met": True}])
            return refusal, await call("read_status"), (await client.list_tools()).tools

    refusal, status, tools = asyncio.run(talk())
    assert "loop.unresolved_findings" in refusal
    assert "It is 41" in refusal
    assert status == shell("loop", "status", "--json").json
    assert (status["loop"]["status"], status["loop"]["refused_completions"]) == ("complete", 1)
    shell("gate", "--worktree", "--strict")
    assert {tool.name: tool.annotations.read_only_hint for tool in tools} == {
        **dict.fromkeys(["start_goal", "record_output", "record_findings", "choose_route"], False),
        **dict.fromkeys(["run_checks", "run_review", "reopen_goal"], False),
        **dict.fromkeys(["read_status", "read_findings"], True),
    }
    for tool in tools:
        Draft202012Validator.check_schema(tool.input_schema)
    assert "residual_risk" in json.dumps(tools[2].input_schema)


@pytest.mark.parametrize(
    ("arguments", "named"),
    [
        ({"evaluation": CLEAN, "blocking": ["It leaks"]}, "blocking"),
        ({"evaluation": {"findings": {"critical": ["It leaks"]}}}, "findings.critical"),
        ({"evaluation": '{"findings": {"blocking": ["It leaks"], "blocking": []}}'}, "blocking"),
        ({"evaluation": ["It leaks"]}, "object"),
        ({"evaluation": "It leaks"}, "JSON"),
    ],
)
def test_a_finding_in_the_wrong_place_is_an_error_and_never_dropped(call, ledger, arguments, named):
    ledger.append_many([goal(), output()])
    assert named in call("record_findings", run="r", actor="eval", **arguments)
    assert ledger.status().loop.awaiting == "evaluator"


def test_a_reply_may_be_the_text_that_the_evaluator_wrote(call, ledger):
    ledger.append_many([goal(), output()])
    reply = 'I found one.\n```json\n{"findings": {"important": ["It leaks"]}}\n```'
    status = call("record_findings", run="r", actor="eval", evaluation=reply)["loop"]
    assert status["findings"]["important"] == ["It leaks"]


def test_the_rules_on_roles_reach_the_agent(call, ledger):
    ledger.append(goal())
    assert "loop.role_overstepped" in call(
        "record_output", run="r", actor="gen", output={**OUTPUT, "status": "done"}
    )
    call("record_output", run="r", actor="gen", model="claude-opus-5", output=OUTPUT)
    assert "loop.self_evaluation" in call("record_findings", run="r", actor="gen", evaluation=CLEAN)
    assert list(ledger.log())[2].actor_model == "claude-opus-5"


def test_an_unmet_criterion_is_not_lost_on_the_way(call, ledger):
    ledger.append_many([goal(), output(), findings()])
    unmet = [{"criterion": "Fast", "met": False}]
    assert "loop.acceptance_unmet" in call("choose_route", run="r", route="complete", acceptance=unmet)


def test_a_disclosed_simulation_cannot_complete(call):
    started = call("start_goal", objective="Fix it", simulated=True)
    assert "loop.not_adversarial" in [reason["code"] for reason in started["loop"]["reasons"]]


def test_a_server_for_one_run_touches_no_other(call, ledger):
    ledger.append(goal("theirs"))
    assert call("start_goal", "mine", objective="Fix it")["run"] == "mine"
    assert "'mine' alone" in call("choose_route", "mine", run="theirs", route="blocked")
    assert "'mine' alone" in call("read_status", "mine", run="theirs")
    assert ledger.status("theirs").loop.status == "active"


def test_a_step_that_went_well_says_what_is_next_and_nothing_like_an_error(call):
    started = call("start_goal", objective="Fix it")
    recorded = call("record_output", actor="gen", output=OUTPUT)
    for answer in (started, recorded):
        (reason,) = answer["loop"]["reasons"]
        assert reason["message"] == f"This call went well, and the round is not over yet. {answer['next']}"
    assert ("record_output" in started["next"], "evaluate" in recorded["next"]) == (True, True)


def test_a_goal_belongs_to_the_session_that_the_tool_names(call, shell, monkeypatch):
    call("start_goal", objective="Fix it", run="of-codex", meta={"sessionId": "codex"})
    monkeypatch.setenv("CLAUDE_CODE_SESSION_ID", "claude")
    call("start_goal", objective="Fix it", run="of-claude")
    monkeypatch.delenv("CLAUDE_CODE_SESSION_ID")
    for session in ("codex", "claude"):
        assert f"--run of-{session}" in shell("hook", "stop", stdin={"session_id": session}).json["reason"]


@pytest.mark.slow
def test_under_hooks_the_policys_commands_prove_a_change_and_no_other_runs(call, guarded, agent):
    reviewer = agents.reviewer(agents.review())
    guarded.write("evidence.toml", agents.POLICY.replace("[gate]", f"{reviewer}[gate]"))
    guarded.commit()
    agent.prompt()
    assert "hooks use the ledger" in call("run_checks", meta={"sessionId": "s1"})
    with Ledger.open(shared_ledger(guarded.root)) as ledger:
        mine = {"ledger": ledger, "meta": {"sessionId": "s1"}}
        assert call("run_checks", **mine)["checks"][0]["exit_code"] == 1
        assert "not command" in call("run_checks", name="tests", command=["true"], **mine)
        assert "checks are tests" in call("run_checks", name="true", **mine)
        agent.edit()
        assert call("run_checks", name="tests", **mine)["checks"][0]["exit_code"] == 0
        assert call("run_review", **mine)["problem"] is None
        call("choose_route", route="complete", acceptance=["It is 42"], **mine)
        agent.runs("gate --worktree")
        call("reopen_goal", reason="A late doubt", **mine)
        call("record_findings", actor="late", evaluation=agents.review("It leaks"), **mine)
        assert [(it["id"], it["fate"]) for it in call("read_findings", **mine)["findings"]] == [
            ("F1", "standing")
        ]
    assert "It leaks" in agent.stop()


@pytest.mark.slow
def test_sealed_tests_are_offered_only_when_given_and_never_shown(call, project, monkeypatch):
    project.commit("")
    project.roles("--run", "r")
    monkeypatch.chdir(project.repository.root)
    monkeypatch.setenv("PATH", f"{BIN}:/usr/bin:/bin")
    assert "Unknown tool" in call("seal_suite", run="r")
    with Ledger.open(project.folder / "evidence.db") as ledger:
        given = {"run": "r", "ledger": ledger, "sealed": (project.suite, "pytest")}
        project.commit(sealed_project.FIRST_TRY)
        said = [call("seal_suite", **given), call("validate_commit", commit="HEAD", **given)]
        assert len(said[1]["feedback"]["failures"]) == 3
        (project.suite / "test_calc.py").rename(project.suite / "test_halves.py")
        said.append(call("validate_commit", commit="HEAD", **given))
    assert [word for word in ("halves", "unusual", str(project.suite), "score") if word in str(said)] == []


@pytest.mark.slow
def test_an_overlay_that_a_person_sealed_is_run_and_equal_failures_are_grouped(call, project, monkeypatch):
    project.repository.write("conftest.py", "import pytest\n@pytest.fixture\ndef db(): return 0\n")
    project.commit("")
    tests = "".join(f"def test_{n}(db): assert db\n" for n in range(12))
    (project.suite / "test_calc.py").write_text(tests)
    project.roles("--run", "r")
    project("shadow", "seal", project.suite, "--overlay", "--runner", "pytest", "--run", "r")
    monkeypatch.chdir(project.repository.root)
    monkeypatch.setenv("PATH", f"{BIN}:/usr/bin:/bin")
    with Ledger.open(project.folder / "evidence.db") as ledger:
        said = call(
            "validate_commit", commit="HEAD", run="r", ledger=ledger, sealed=(project.suite, "pytest")
        )
    (group,) = said["feedback"]["failures"]
    assert (said["sound"], len(group["also_in"]), group["also_in_unnamed"]) == (True, 9, 2)


def test_a_missing_ledger_is_explained(call):
    assert "there is no ledger" in call("read_status", run="r")


def test_without_the_extra_the_command_says_how_to_install_it(shell, monkeypatch):
    monkeypatch.delitem(sys.modules, "evidence_ledger.server.mcp")
    monkeypatch.setitem(sys.modules, "mcp.server", None)
    assert "[mcp]" in shell("mcp", code=2).err


def test_the_command_takes_a_sealed_suite_only_with_a_known_runner(shell):
    assert "--suite and --runner together" in shell("mcp", "--suite", ".", code=2).err
    assert "pytest" in shell("mcp", "--suite", ".", "--runner", "pytset", code=2).err


@pytest.mark.slow
def test_a_duplicate_key_in_the_request_itself_hides_nothing(shell, ledger, tmp_path):
    ledger.append_many([goal(), output()])
    client = {
        "protocolVersion": "2025-06-18",
        "capabilities": {},
        "clientInfo": {"name": "t", "version": "1"},
    }
    twice = '{"findings": {"blocking": ["A race"], "blocking": []}, "checks": ["read: pass"]}'
    arguments = {"run": "r", "actor": "eval", "evaluation": "TWICE"}
    requests = [
        {"id": 1, "method": "initialize", "params": client},
        {"method": "notifications/initialized"},
        {"id": 2, "method": "tools/call", "params": {"name": "record_findings", "arguments": arguments}},
    ]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    command = [BIN / "evidence-ledger", "mcp"]
    with subprocess.Popen(command, cwd=tmp_path, env=shell.environment(), **pipes) as server:
        for request in requests:
            line = json.dumps({"jsonrpc": "2.0", **request}).replace('"TWICE"', twice)
            print(line, file=server.stdin, flush=True)
            answer = json.loads(server.stdout.readline())["result"] if "id" in request else None
    assert answer["isError"]
    assert "duplicate key 'blocking'" in answer["content"][0]["text"]
    assert ledger.status("r").loop.awaiting == "evaluator"
