"""The parts of the surface that a client meets: the service's routes, and the MCP tools."""

import asyncio
import re

import httpx
from mcp import Client, StdioServerParameters
from release.promises import add_answer, add_request, facts_of, new_surface

from support.service import bearer, spawn_service
from support.shell import BIN, Shell

_GOAL = {"type": "goal.created", "run": "r", "data": {"objective": "Fix the login"}}
_EARLY = {"type": "route.selected", "run": "r", "data": {"route": "complete"}}
_REQUESTS = {
    "an event": ("POST", "/v1/events", _GOAL),
    "a refused event": ("POST", "/v1/events", _EARLY),
    "a malformed event": ("POST", "/v1/events", {"type": "goal.created"}),
    "a batch": ("POST", "/v1/events/batch", [_GOAL | {"run": "s"}]),
    "events one by one": ("POST", "/v1/events/each", [_GOAL | {"run": "t"}, _EARLY]),
    "the log": ("GET", "/v1/log?run=s", None),
    "a failing gate": ("GET", "/v1/runs/r/gate", None),
    "a missing run": ("GET", "/v1/runs/missing", None),
    "an unknown parameter": ("GET", "/v1/runs?colour=red", None),
    "health": ("GET", "/v1/health", None),
}
_GATHERED = re.compile(r"body\.terms\.(change|checks)")  # no page gives their form
_PASSED = [{"name": "tests", "result": "pass"}]
_CALLS = {
    "start_goal": {"objective": "Fix the login"},
    "record_output": {"actor": "gen", "output": {"summary": "Done", "artifacts": ["a"], "checks": _PASSED}},
    "record_findings": {"actor": "eval", "evaluation": {"findings": {}, "checks": _PASSED}},
    "choose_route": {"route": "complete", "acceptance": ["Users can log in"]},
    "read_status": {},
}


def routes(folder):
    surface, shell = new_surface(), Shell(folder)
    scopes = {"read": ["read"], "append": ["append"], "both": ["read", "append"]}
    tokens = {
        name: bearer(shell("token", "create", name, *(f"--scope={s}" for s in held), "--json").json["token"])
        for name, held in scopes.items()
    }
    callers = {"anyone": {}, "the read scope": tokens["read"], "the append scope": tokens["append"]}
    with (
        spawn_service(folder / "evidence.db") as (_, url),
        httpx.Client(base_url=url, trust_env=False) as http,
    ):
        http.timeout = 60
        document = http.get("/openapi.json").json()
        for path in filter(_is_documented, document["paths"]):
            for method, operation in document["paths"][path].items():
                place = f"{method.upper()} {path}"
                _add_operation(surface, place, operation, document)
                for caller, headers in callers.items():
                    # An unknown parameter is refused once the caller is admitted, which spares the work.
                    answer = http.request(method, re.sub("{.*?}", "1", path) + "?unknown=1", headers=headers)
                    if answer.status_code not in (401, 403):
                        surface[place].add(f"admits {caller}")
        for name, (method, path, body) in _REQUESTS.items():
            answer = http.request(method, path, json=body, headers=tokens["both"])
            surface[f"the answer to {name}"] |= {f"is {answer.status_code}", *facts_of(answer.json())}
            if answer.text.endswith("\n]\n"):  # a client reads it a line at a time, and looks for this end
                starts = {line[:10] for line in answer.text.splitlines() if line.startswith('{"reasons"')}
                surface[f"the answer to {name}"] |= {"is in lines", *(f"starts one with {s}" for s in starts)}
    return {place: facts for place, facts in surface.items() if not _GATHERED.search(place)}


def _is_documented(path):
    return not path.startswith("/v1/client/")


def _add_operation(surface, place, operation, document):
    for parameter in operation.get("parameters", ()):
        name = f"{parameter['in']} {parameter['name']}"
        schema = parameter.get("schema") or parameter["content"]["application/json"]["schema"]
        add_request(surface, f"{place} {name}", schema, document)
        if parameter.get("required"):
            surface[place].add(f"needs {name}")
    for media_type, body in operation.get("requestBody", {}).get("content", {}).items():
        surface[place].add(f"reads {media_type}")
        if not place.startswith("POST /v1/events"):  # events have their own pins
            add_request(surface, f"{place} body", body["schema"], document)
    for media_type, answer in operation["responses"]["200"]["content"].items():
        surface[place].add(f"answers in {media_type}")
        add_answer(surface, f"{place} answer", answer["schema"], document)


def tools(folder):
    async def talk():
        command = str(BIN / "evidence-ledger")
        server = StdioServerParameters(
            command=command, args=["mcp"], cwd=folder, env=Shell(folder).environment()
        )
        async with Client(server) as client:
            for tool in (await client.list_tools()).tools:
                add_request(surface, tool.name, tool.input_schema, tool.input_schema)
            for name, arguments in _CALLS.items():
                result = await client.call_tool(name, {"run": "r", **arguments})
                assert not result.is_error, result.content
                surface[f"the answer of {name}"] |= facts_of(result.structured_content)

    surface = new_surface()
    asyncio.run(talk())
    return surface
