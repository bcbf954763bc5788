"""An agent whose token can only append has all that it needs, and sees nothing of sealed tests."""

import asyncio

import pytest
from mcp import Client

from evidence_ledger import Ledger
from evidence_ledger.ledger.ledger import clerk_of
from evidence_ledger.server.mcp import build_server
from support.git import repository
from support.loops import PASSING, goal
from support.service import serving
from support.shadow import TESTS, scored_run

repo = repository
SECRETS = (*TESTS, "wrong total", "shadow")


@pytest.fixture
def service(tmp_path_factory, monkeypatch, repo):
    with serving(tmp_path_factory.mktemp("service") / "team.db") as running:
        running.ledger.append_many([goal(), *scored_run(failed=2)])
        monkeypatch.setenv("EVIDENCE_LEDGER_TOKEN", running.token("orchestrator", "append"))
        monkeypatch.setenv("EVIDENCE_LEDGER", running.url)
        monkeypatch.chdir(repo.root)
        yield running


@pytest.mark.slow
def test_checks_and_the_stop_hook_need_only_the_append_scope(shell, service):
    assert "scope" in shell("status", code=2).err
    said = [shell("loop", "check", "tests", "--id", "c1", "--", "false", code=1) for _ in range(2)]
    said += [shell("hook", "stop", stdin={"session_id": "s1"}) for _ in range(4)]
    assert ["loop.failed_check" in done.out for done in said[2:]] == [True, True, True, False]
    assert [entry.type for entry in service.ledger.log() if entry.recorder == "orchestrator"] == [
        "check.executed",
        *["hook.blocked"] * 3,
        "hook.released",
    ]
    assert not [secret for secret in SECRETS if secret in str(said)]


@pytest.mark.slow
def test_the_mcp_server_needs_only_the_append_scope(service):
    calls = {
        "record_output": {
            "actor": "gen",
            "output": {"summary": "Done", "artifacts": ["a"], "checks": PASSING},
        },
        "record_findings": {"actor": "eval", "evaluation": {"findings": {}, "checks": PASSING}},
        "choose_route": {"route": "complete", "acceptance": ["It works"]},
        "read_status": {},
    }

    async def talk(ledger):
        async with Client(build_server(clerk_of(ledger), None)) as client:
            return [await client.call_tool(tool, {"run": "r", **given}) for tool, given in calls.items()]

    with Ledger.open(service.url) as ledger:
        results = asyncio.run(talk(ledger))
    assert [result.is_error for result in results] == [False] * 4
    assert service.ledger.status("r").loop.status == "complete"
    assert not [secret for secret in SECRETS if secret in str(results)]
