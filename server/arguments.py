"""A read's arguments, from a request. One that is unknown or given twice is an error, never ignored."""

import inspect
import re
from collections.abc import Callable, Collection
from typing import Any, Literal, get_args, get_origin, get_type_hints
from urllib.parse import unquote

import msgspec
from fastapi import Request

from ..errors import Malformed, UsageError, within
from ..formats import strict_json

_NAME = re.compile("[A-Za-z0-9_-]{1,24}")  # anything longer could be a token, pasted in the wrong place
_WORDS = {
    bool: "true or false",
    int: "a whole number",
    float: "a number",
    str: "text",
    dict: "a JSON object",
    list: "an array",
    tuple: "an array",
}


class Arguments:
    """Those of `read`, past its first."""

    def __init__(self, read: Callable[..., Any], without: str | None = None) -> None:
        hints = get_type_hints(read)
        _, *parameters = (
            each for each in inspect.signature(read).parameters.values() if each.name != without
        )
        self.hints = {parameter.name: hints[parameter.name] for parameter in parameters}
        self.defaults = {p.name: p.default for p in parameters if p.default is not p.empty}

    def is_object(self, name: str) -> bool:
        """In a query, it is written as JSON."""
        return dict in self._containers(name)

    def of_url(self, request: Request) -> dict[str, Any]:
        given = _in_path(request)
        for name in request.query_params:
            _check_known(name, [known for known in self.hints if known not in request.path_params])
            values = request.query_params.getlist(name)
            if self._containers(name) & {list, tuple}:
                given[name] = values
            elif len(values) > 1:
                raise UsageError(f"{name} is given more than once")
            else:
                with within(name):
                    given[name] = strict_json.decode(values[0]) if self.is_object(name) else values[0]
        return self._typed(given)

    def of_body(self, request: Request, content: bytes) -> dict[str, Any]:
        with within("the request's body"):
            given = strict_json.decode(content)
            if not isinstance(given, dict):
                raise Malformed("should be an object")
        if twice := given.keys() & request.path_params.keys():
            raise UsageError(f"{twice.pop()} is given more than once")
        return self._typed(given | _in_path(request))

    def _typed(self, given: dict[str, Any]) -> dict[str, Any]:
        if missing := [name for name in self.hints if name not in given and name not in self.defaults]:
            raise UsageError(*(f"{name} is required" for name in missing))
        typed = {}
        for name, value in given.items():
            _check_known(name, self.hints)
            try:
                typed[name] = msgspec.convert(value, self.hints[name], strict=False)
            except msgspec.ValidationError:
                raise UsageError(f"{name} takes {_in_words(self.hints[name])}, not {value!r:.60}") from None
        return typed

    def _containers(self, name: str) -> set[Any]:
        return {get_origin(hint) for hint in (self.hints[name], *get_args(self.hints[name]))}


def _in_path(request: Request) -> dict[str, Any]:
    return {name: unquote(step) for name, step in request.path_params.items()}


def _check_known(name: str, known: Collection[str]) -> None:
    if name not in known:
        which = f"the parameter {name!r}" if _NAME.fullmatch(name) else "a parameter"
        raise UsageError(f"{which} is unknown. This route takes: {', '.join(known) or 'none'}.")


def _in_words(hint: Any) -> str:
    if get_origin(hint) is Literal:
        return " or ".join(map(str, get_args(hint)))
    if words := _WORDS.get(get_origin(hint) or hint):
        return words
    choices = [_in_words(choice) for choice in get_args(hint) if choice is not type(None)]
    return " or ".join(choices) or "what /docs describes"
