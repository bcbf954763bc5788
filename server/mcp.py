"""The MCP server. Its tools are in `mcp_tools`, and this keeps the SDK from losing what they are sent."""

import io
import json
import os
import sys
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import wraps
from importlib.metadata import version
from inspect import getdoc
from pathlib import Path
from typing import Any

from mcp.server import MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from mcp.types import ToolAnnotations

from ..errors import LedgerError, Malformed, Refused, within
from ..formats import strict_json
from ..formats.reply import read_reply
from ..ledger.clerk import Clerk
from ..projections.wording.replies import read_review
from .mcp_tools import LoopTools, SealedTools, ToolResult

_INSTRUCTIONS = """\
An append-only ledger that decides whether a task is really done. You are the orchestrator: you record, and
separate agents generate and evaluate. Call start_goal once. For each round, call run_checks and
record_output, then run_review or record_findings, then choose_route. Never leave out or soften a finding.
Refusals are recorded too. Where the ledger's hooks are installed, they start the goal, and record the output
and your evaluator subagent's reply. Where no policy names checks, run tests in a shell as
`evidence-ledger loop check NAME --run RUN -- COMMAND`, which makes them observed rather than claimed."""

_READERS: dict[str, Callable[[str], object]] = {
    "evaluation": read_review,
    "output": read_reply,
    "acceptance": strict_json.decode,
    "labels": strict_json.decode,
}
"""For arguments that come as text. The SDK's own reader would keep only the last of two equal keys."""
_FAULT = "fault of the request"
"""The one argument that is left to a call whose JSON could mean two things."""


class _Requests(io.RawIOBase):
    """The client's lines, before the SDK reads them and keeps only the last of two equal keys."""

    def __init__(self, lines: Iterable[bytes]) -> None:
        self._lines, self._line = map(_unambiguous, lines), io.BytesIO()

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        if not (count := self._line.readinto(buffer)):
            self._line = io.BytesIO(next(self._lines, b""))
        return count or self._line.readinto(buffer)


def _unambiguous(line: bytes) -> bytes:
    try:
        strict_json.decode(line)
    except Malformed as error:
        with suppress(ValueError, RecursionError):  # the SDK answers what is not JSON
            match request := json.loads(line.decode(errors="replace")):
                case {"method": "tools/call", "params": dict(params)}:
                    params["arguments"] = {_FAULT: str(error)}
                    return json.dumps(request).encode() + b"\n"
    return line


class _Server(MCPServer):
    async def run_stdio_async(self) -> None:
        """Checks and reviewers get an empty standard input, and never the client's lines."""
        wire = os.fdopen(os.dup(0), "rb")
        with open(os.devnull, "rb") as nothing:
            os.dup2(nothing.fileno(), 0)
        sys.stdin = io.TextIOWrapper(io.BufferedReader(_Requests(wire)), "utf-8")
        await super().run_stdio_async()

    async def call_tool(self, name: str, arguments: dict[str, Any], context: Any = None) -> Any:
        """The SDK drops arguments that it does not know, which could hide findings."""
        if _FAULT in arguments:
            raise ToolError(f"Nothing was recorded. The request: {arguments[_FAULT]}")
        for tool in await self.list_tools():
            if tool.name == name and (unknown := arguments.keys() - tool.input_schema["properties"].keys()):
                known = ", ".join(tool.input_schema["properties"])
                raise ToolError(
                    f"Nothing was recorded. {name} takes {known}, not {', '.join(sorted(unknown))}."
                )
        return await super().call_tool(name, _explaining(_read)(**arguments), context)


def build_server(
    clerk: Clerk,
    ledger_name: str | None,
    only_run: str | None = None,
    sealed: tuple[Path, str] | None = None,
) -> MCPServer:
    """`ledger_name` is what hooks know the ledger by. `sealed` is a folder of tests, and their runner."""
    server = _Server(
        "evidence-ledger", instructions=_INSTRUCTIONS, version=version("evidence-ledger"), log_level="WARNING"
    )
    loop = LoopTools(clerk, ledger_name, only_run)
    tools: list[Callable[..., ToolResult]] = [
        *(loop.start_goal, loop.record_output, loop.record_findings, loop.choose_route, loop.read_status),
        *(loop.run_checks, loop.run_review, loop.read_findings, loop.reopen_goal),
    ]
    if sealed:
        suite = SealedTools(loop, *sealed)
        tools += (suite.seal_suite, suite.validate_commit)
    for tool in tools:
        runs_code = tool.__name__.startswith(("run_", "seal_", "validate_"))
        hints = ToolAnnotations(
            read_only_hint=tool.__name__.startswith("read_"),
            destructive_hint=runs_code,
            open_world_hint=runs_code,
        )
        server.add_tool(_explaining(tool), description=getdoc(tool), annotations=hints)
    return server


def _read(**arguments: Any) -> ToolResult:
    for name in arguments.keys() & _READERS.keys():
        if isinstance(arguments[name], str):
            with within(name):
                arguments[name] = _READERS[name](arguments[name])
    return arguments


def _explaining(tool: Callable[..., ToolResult]) -> Callable[..., ToolResult]:
    """The SDK shows an agent the text of a ToolError, and of no other error."""

    @wraps(tool)
    def call(**arguments: Any) -> ToolResult:
        try:
            return tool(**arguments)
        except LedgerError as error:
            reasons = "".join(f"\n- {reason.code}: {reason.message}" for reason in error.reasons)
            lead = "the ledger refused this, and recorded the refusal:" if isinstance(error, Refused) else ""
            raise ToolError(f"{lead}{reasons}") from None

    return call
