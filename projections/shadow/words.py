"""What the events of sealed tests say, for listings and timelines."""

import shlex
from collections import Counter
from collections.abc import Iterator
from typing import Any

from ...formats.figures import counted
from ..listing import spaced, text_at
from ..protocol import Data, Words


def _roles(data: Data) -> str:
    authors = ", ".join(map(_role, data["seal_authors"]))
    return f"implementer {_role(data['implementer'])}; sealed by {authors}"


def _role(role: str | Data) -> str:
    return role if isinstance(role, str) else str(role.get("model") or role.get("family"))


def _seal(data: Data) -> str:
    listed = counted(len(data["tests"]), "test") if data.get("tests") else "its tests not listed"
    return f"the suite {data['suite']}, with {listed}"


def _results(data: Data) -> str:
    results = Counter(test["status"].lower() for test in data["sealed"])
    said = ", ".join(f"{number} {status}" for status, number in results.most_common())
    part = f", part {data['part']['number']} of {data['part']['of']}" if data.get("part") else ""
    return f"sealed tests{part}: {said or 'no results'}"


def _particulars(data: Data) -> Iterator[tuple[str, Any]]:
    if observed := data.get("observed"):
        runner = observed.get("runner")
        yield ("runner", runner) if runner else ("command", shlex.join(observed["command"]))
    results = ((test["status"].lower(), test["name"]) for test in data["sealed"])
    yield from ((status, name) for status, name in results if not status.startswith("pass"))


def _hardening(data: Data) -> str:
    by = f" by {_role(data['implementer'])}" if data.get("implementer") else ""
    return f"a hardening cycle{by}" + (f", revealing {spaced(data['reveal'])}" if data.get("reveal") else "")


WORDS = {
    "roles.declared": Words(_roles),
    "suite.sealed": Words(_seal),
    "ambiguity.assessed": Words(lambda data: counted(len(data["criteria"]), "criterion", "criteria")),
    "tests.executed": Words(_results, _particulars),
    "hardening.started": Words(_hardening),
    "seal.broken": Words(text_at("note")),
    "spec.truncated": Words(text_at("note")),
    "report.imported": Words(lambda _: "a Shadow Report made elsewhere"),
}
