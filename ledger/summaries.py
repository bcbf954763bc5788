"""One line that says what an entry is about, for listings and timelines."""

from typing import Any

import orjson

from ..schemas.event_types import REFUSED
from .entry import Entry

_MAX = 160
_TELLING = ("objective", "summary", "route", "suite", "outcome", "name", "reason", "note", "plan_id")


def summary(entry: Entry) -> str:
    try:
        text = _summary(entry.type, orjson.loads(entry.data))
    except (ValueError, KeyError, TypeError, AttributeError):
        return "(its data cannot be read; run `verify`)"
    return text if len(text) <= _MAX else text[: _MAX - 1] + "…"


def _summary(event_type: str, data: dict[str, Any]) -> str:
    match event_type:
        case "evaluator.findings":
            counts = (
                f"{len(found)} {name.replace('_', ' ')}" for name, found in data["findings"].items() if found
            )
            return ", ".join(counts) or "no findings"
        case "check.executed":
            return f"{data['name']}: exit code {data['exit_code']}"
        case "tests.executed":
            return f"{len(data['sealed'])} sealed results"
        case "plan.frozen":
            return str(data["plan"]["plan_id"])
        case "verification.reported":
            return f"{data['result']['work_unit_id']}: {data['result']['status']}"
    if event_type == REFUSED:
        attempt = data["attempt"]
        route = f" {attempt['data']['route']}" if attempt["type"] == "route.selected" else ""
        return f"{attempt['type']}{route}: {', '.join(dict.fromkeys(r['code'] for r in data['reasons']))}"
    return next((data[key] for key in _TELLING if isinstance(data.get(key), str)), "")
