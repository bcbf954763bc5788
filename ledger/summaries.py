"""What an entry is about, in words, for listings and timelines. It judges nothing."""

from collections import Counter
from collections.abc import Iterator
from typing import Any

import orjson

from ..projections.stats.words import counted
from ..schemas.event_types import REFUSED
from ..schemas.inert import clipped
from .entry import Entry

_TELLING = ("objective", "summary", "route", "name", "reason", "note")
_NOT_AS_WRITTEN = (ValueError, LookupError, TypeError, AttributeError)
_MEASURED = ("outcome", "escaped_defect", "high_risk_escape", "verified_utility")
Data = dict[str, Any]


def summary(entry: Entry, limit: int = 200) -> str:
    """One line of inert text."""
    try:
        return clipped(_summary(entry.type, orjson.loads(entry.data)), limit)
    except _NOT_AS_WRITTEN:
        return "(its data cannot be read; run `verify`)"


def particulars(entry: Entry) -> list[tuple[str, str]]:
    """What stands behind the summary, as names and texts: each finding, check or reason."""
    try:
        return [(name, _text(item)) for name, item in _particulars(entry.type, orjson.loads(entry.data))]
    except _NOT_AS_WRITTEN:
        return []


def _summary(event_type: str, data: Data) -> str:
    if event_type == REFUSED:
        attempt = data["attempt"]
        route = f" {attempt['data']['route']}" if attempt["type"] == "route.selected" else ""
        return f"{attempt['type']}{route}: {', '.join(dict.fromkeys(r['code'] for r in data['reasons']))}"
    match event_type:
        case "evaluator.findings":
            counts = (f"{len(found)} {_spaced(name)}" for name, found in data["findings"].items() if found)
            return ", ".join(counts) or "no findings"
        case "check.executed":
            return f"{data['name']}: exit code {data['exit_code']}"
        case "hook.blocked" | "hook.released":
            did = "sent the agent back" if event_type == "hook.blocked" else "let the agent stop unproven"
            return ": ".join(filter(None, (did, ", ".join(data.get("reasons", ())))))
        case "roles.declared":
            authors = ", ".join(map(_role, data["seal_authors"]))
            return f"implementer {_role(data['implementer'])}; sealed by {authors}"
        case "suite.sealed":
            listed = counted(len(data["tests"]), "test") if data.get("tests") else "its tests not listed"
            return f"the suite {data['suite']}, with {listed}"
        case "tests.executed":
            results = Counter(test["status"].lower() for test in data["sealed"])
            said = ", ".join(f"{number} {status}" for status, number in results.most_common())
            return f"sealed tests: {said or 'no results'}"
        case "ambiguity.assessed":
            return counted(len(data["criteria"]), "criterion", "criteria")
        case "report.imported":
            return "a Shadow Report made elsewhere"
        case "plan.frozen":
            return f"{data['plan']['plan_id']} ({data['plan']['maturity']})"
        case "outcome.observed" | "outcome.amended":
            return ", ".join(_measured(name, data[name]) for name in _MEASURED if data.get(name) is not None)
        case "verification.reported":
            return f"{data['result']['work_unit_id']}: {data['result']['status']}"
        case "checkpoint.anchored":
            return f"entries up to {data['size']} existed by {data['stamped_at']}"
        case "data.redacted":
            return f"entry {data['seq']}: {data['reason']}"
    return next((data[key] for key in _TELLING if isinstance(data.get(key), str)), "")


def _particulars(event_type: str, data: Data) -> Iterator[tuple[str, Any]]:
    def each(name: str, key: str) -> Iterator[tuple[str, Any]]:
        items = data.get(key)
        return ((name, item) for item in (items if isinstance(items, list) else [items] if items else []))

    if event_type == REFUSED:
        yield from (("because", reason["message"]) for reason in data["reasons"])
    match event_type:
        case "generator.output":
            yield from (*each("check", "checks"), *each("uncertainty", "uncertainties"))
            yield from each("artifact", "artifacts")
        case "evaluator.findings":
            for name in ("blocking", "important", "missing_evidence", "residual_risk"):
                yield from ((_spaced(name), finding) for finding in data["findings"].get(name, ()))
            yield from each("check", "checks")
        case "route.selected":
            yield from (*each("note", "note"), *each("acceptance", "acceptance"))
        case "check.executed":
            yield "command", " ".join(data["command"])
        case "tests.executed":
            results = ((test["status"].lower(), test["name"]) for test in data["sealed"])
            yield from ((status, name) for status, name in results if not status.startswith("pass"))
        case "outcome.observed" | "outcome.amended":
            yield from (*each("reason", "reason"), *each("limitation", "limitations"))
        case "data.redacted":
            yield from each("erased", "pointers")


def _text(item: Any) -> str:
    match item:
        case str():
            return item
        case {"summary": str(said)}:
            return said
        case {"name": str(name), "result": result}:
            return f"{name}: {_text(result)}"
    return orjson.dumps(item).decode()


def _role(role: str | Data) -> str:
    return role if isinstance(role, str) else str(role.get("model") or role.get("family"))


def _measured(name: str, value: object) -> str:
    if isinstance(value, bool):
        return _spaced(name) if value else f"no {_spaced(name)}"
    return str(value) if name == "outcome" else f"{_spaced(name)} {value}"


def _spaced(name: str) -> str:
    return name.replace("_", " ")
