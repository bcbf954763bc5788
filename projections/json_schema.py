"""The JSON Schema of each event and of the policy. `make generate` writes them to `schemas/json/`."""

import json
import sys
from pathlib import Path
from typing import Any, Literal

from pydantic import Field, create_model

from ..errors import NotFound
from ..schemas.base import Name
from ..schemas.event import Event
from ..schemas.event_types import CUSTOM, CUSTOM_PATTERN
from . import engine
from .policy import file
from .policy import model as policy

_DIALECT = "https://json-schema.org/draft/2020-12/schema"


def schema_of(name: str) -> dict[str, Any]:
    return {"$schema": _DIALECT, **file.json_schema()} if name == policy.FILE else event_schema(name)


def event_schema(event_type: str) -> dict[str, Any]:
    """Of the whole event, as a client sends it. Enumerated words are listed in lower case only."""
    if (event_type := engine.declared_as(event_type)) not in engine.TYPES:
        raise NotFound(f"{event_type[:80]!r} is not a type of event; use one of {', '.join(engine.TYPES)}")
    kind, data = engine.TYPES[event_type], engine.model(event_type)
    fields: dict[str, Any] = {"type": (Literal[event_type], ...), "data": (data, ...)}
    if event_type == CUSTOM:
        fields["type"] = (str, Field(pattern=CUSTOM_PATTERN))
    if kind.about_ledger and kind.written_by_ledger:
        fields["run"] = (None, None)
    elif not (kind.about_ledger or kind.written_by_ledger):
        fields["run"] = (Name, ...)
    model = create_model(event_type, __base__=Event, __doc__=data.__doc__, **fields)
    return {"$schema": _DIALECT, **model.model_json_schema()}


if __name__ == "__main__":
    for name in (*engine.TYPES, policy.FILE):
        text = json.dumps(schema_of(name), indent=2, ensure_ascii=False)
        Path(sys.argv[1], f"{name}.json").write_text(f"{text}\n", encoding="utf-8")
