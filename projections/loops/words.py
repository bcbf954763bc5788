"""What a loop's events say, for listings and timelines."""

import shlex
from collections.abc import Callable, Iterator
from typing import Any

from ..listing import each, spaced, text_at
from ..protocol import Data, Words


def _output(data: Data) -> Iterator[tuple[str, Any]]:
    yield from each("check", data.get("checks"))
    yield from each("uncertainty", data.get("uncertainties"))
    yield from each("artifact", data.get("artifacts"))


def _counts(data: Data) -> str:
    counts = (f"{len(found)} {spaced(name)}" for name, found in data["findings"].items() if found)
    return ", ".join(counts) or "no findings"


def _findings(data: Data) -> Iterator[tuple[str, Any]]:
    for name in ("blocking", "important", "missing_evidence", "residual_risk"):
        yield from each(spaced(name), data["findings"].get(name))
    yield from each("resolved", data.get("resolved"))
    yield from each("check", data.get("checks"))


def _observed(data: Data) -> str:
    unreadable = data["observed"].get("unreadable")
    return f"the review failed: {unreadable}" if unreadable else _counts(data)


def _observation(data: Data) -> Iterator[tuple[str, Any]]:
    yield from each("command", shlex.join(data["observed"].get("command", ())))
    yield from each("subagent", data["observed"].get("agent"))
    yield from _findings(data)


def _chosen(data: Data) -> str:
    return f"{data['route']}, abandoned" if data.get("abandon") is True else str(data["route"])


def _route(data: Data) -> Iterator[tuple[str, Any]]:
    yield from each("note", data.get("note"))
    yield from each("acceptance", data.get("acceptance"))


def _hook(did: str) -> Callable[[Data], str]:
    return lambda data: ": ".join(filter(None, (did, ", ".join(data.get("reasons", ())))))


WORDS = {
    "goal.created": Words(text_at("objective")),
    "generator.output": Words(text_at("summary"), _output),
    "evaluator.findings": Words(_counts, _findings),
    "route.selected": Words(_chosen, _route),
    "evaluator.started": Words(lambda data: data.get("agent") or shlex.join(data.get("command", ()))),
    "evaluator.observed": Words(_observed, _observation),
    "loop.reopened": Words(text_at("reason")),
    "finding.waived": Words(lambda data: f"{data['finding']}: {data['reason']}"),
    "change.approved": Words(lambda data: f"change {data['change_id'][:12]}: {data['reason']}"),
    "check.executed": Words(
        lambda data: f"{data['name']}: exit code {data['exit_code']}",
        lambda data: [("command", shlex.join(data["command"]))],
    ),
    "hook.blocked": Words(_hook("sent the agent back")),
    "hook.waited": Words(_hook("let the agent wait for work in the background")),
    "hook.released": Words(_hook("let the agent stop unproven")),
}
