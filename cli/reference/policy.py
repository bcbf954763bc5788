"""Every key of the policy file, with its default and its meaning."""

import json
from collections.abc import Iterator
from typing import Any

import msgspec

from ...projections.policy.model import Policy


def lines() -> Iterator[str]:
    tables = msgspec.json.schema(Policy)["$defs"]
    yield "| Key | Default | Meaning |\n| --- | --- | --- |"
    for name, key in tables["Policy"]["properties"].items():
        if "$ref" in key:
            yield from _rows(name, tables[key["$ref"].rpartition("/")[2]])
        else:
            yield _row(f"{name}.NAME", key)
        if name == "checks":
            yield from _rows("checks.NAME", tables["PolicyCheck"])


def _rows(within: str, table: dict[str, Any]) -> Iterator[str]:
    return (_row(f"{within}.{name}", key) for name, key in table["properties"].items())


def _row(name: str, key: dict[str, Any]) -> str:
    default, meaning = key.get("default"), key["description"]
    if words := next((form["enum"] for form in key.get("anyOf", ()) if "enum" in form), None):
        meaning += f" One of {', '.join(f'`{word}`' for word in words)}."
    return f"| `{name}` | {f'`{json.dumps(default)}`' if default or default is False else ''} | {meaning} |"
