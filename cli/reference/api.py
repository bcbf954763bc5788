"""Every public name of the package: calls with their arguments, and types with their fields."""

import dataclasses
import inspect
import re
from collections.abc import Iterator
from importlib import import_module
from typing import Any

from pydantic import BaseModel

from ...ledger.asynchronous import AsyncLedger
from ...ledger.ledger import Ledger


def lines() -> Iterator[str]:
    package = import_module("...", __package__)
    public = {name: getattr(package, name) for name in package.__all__}
    types = {name: one for name, one in public.items() if isinstance(one, type)}

    yield "## Methods\n\nThose marked *async* are also in `AsyncLedger`.\n"
    for name in (name for name in vars(Ledger) if not name.startswith("_")):
        yield _call(name, getattr(Ledger, name), " *async*" * hasattr(AsyncLedger, name))
    yield "## Functions\n"
    yield from (_call(name, one) for name, one in public.items() if name not in types)

    yield "## Models\n\nThese are pydantic models, so they raise pydantic's own `ValidationError`.\n"
    yield from _table(
        {n: list(one.model_fields) for n, one in types.items() if issubclass(one, BaseModel)}, types
    )
    yield "## Results\n\nThese are immutable.\n"
    yield from _table({name: found for name, one in types.items() if (found := fields_of(one))}, types)


def _call(name: str, function: Any, note: str = "") -> str:
    signature = inspect.signature(function)
    parameters = [
        one.replace(annotation=one.empty) for one in signature.parameters.values() if one.name != "self"
    ]
    arguments = signature.replace(parameters=parameters, return_annotation=signature.empty)
    result = signature.return_annotation
    result = re.sub(r"[\w.]+\.", "", result if isinstance(result, str) else inspect.formatannotation(result))
    return f"### {name}\n\n`{name}{arguments} -> {result}`{note}\n\n{inspect.getdoc(function)}\n"


def fields_of(kind: type) -> list[str]:
    """The fields of a dataclass, a named tuple or a msgspec struct."""
    if dataclasses.is_dataclass(kind):
        return [field.name for field in dataclasses.fields(kind)]
    return list(getattr(kind, "_fields", ()) or getattr(kind, "__struct_fields__", ()))


def _table(fields: dict[str, list[str]], types: dict[str, type]) -> Iterator[str]:
    yield "| Type | Meaning | Fields |\n| --- | --- | --- |"
    for name, names in fields.items():
        meaning = " ".join((types[name].__doc__ or "").split())
        yield f"| `{name}` | {meaning} | {', '.join(f'`{field}`' for field in names)} |"
    yield ""
