"""The OpenAPI description, made from the events' models and the reads' own signatures."""

from typing import Any, get_args

import msgspec
from pydantic import BaseModel
from pydantic.json_schema import models_json_schema

from ..ledger import attachments
from ..ledger.remote import routes
from ..ledger.remote.routes import Route
from ..projections import engine
from ..schemas.event import Event
from ..schemas.event_types import CUSTOM, CUSTOM_PATTERN
from .arguments import Arguments
from .bodies import BYTES
from .problems import Problem

OpenApiObject = dict[str, Any]
_COMPONENT = "#/components/schemas/"
_EXAMPLE = {"type": "goal.created", "run": "fix-login", "data": {"objective": "Users can log in again"}}
_SUBSCHEMAS = {"additionalProperties", "allOf", "anyOf", "oneOf", "items", "prefixItems"}
_FILE = {"type": "string", "format": "binary"}
_ERRORS = {
    "400": "The request cannot be carried out as asked.",
    "401": "The token is missing, unknown or revoked.",
    "403": "The token lacks the scope or the run, or a service without tokens suspects a web page.",
    "404": "There is no such run, plan, entry or attachment.",
    "409": "Refused by a rule. The refusal is recorded.",
    "413": "Larger than 64 MiB, with 256 MiB more for attachments.",
    "422": "Malformed. Nothing was written.",
    "500": "The ledger was tampered with.",
    "503": "The service is busy, or cannot use its database. Retry after `Retry-After` seconds.",
}
_RETRY_KEY = {
    "name": routes.RETRY_KEY,
    "in": "header",
    "required": False,
    "schema": {"anyOf": [{"type": "string"}, {"type": "null"}]},
    "description": "Unique among this token's requests, and the same when one is sent again. Events without "
    "an id get one from it, which makes the retry safe: the key, or in an array KEY-1, KEY-2 and so on. If "
    "another token has used that key, the id gets a suffix. Up to 200 visible ASCII characters.",
}
_PARAMETERS = {
    "as_of": "A position or a time: answer as the ledger would have then.",
    "after": "Only entries past this position.",
    "checkpoint": "A signed checkpoint. By default, the last one that the ledger keeps.",
    "run": "The run's name.",
    "salted": "Put the 16 bytes of the salt first. The answer's SHA-256 is then the attachment's digest.",
    "types": "Only entries of these types. Repeat it for each.",
    "wait": "For how many seconds, up to 30, to wait for an entry where there is none yet.",
    "where": 'A cohort\'s filter as a JSON object, such as {"policy": "ave-core"}.',
}


class Description:
    """Each method gives one operation. Its schemas are filled in by `components`, when first asked for."""

    def __init__(self) -> None:
        self._kinds: list[Any] = []
        self._sent: list[Any] = []

    def append(self, result: Any, *, many: bool) -> OpenApiObject:
        event = {"anyOf": [{"$ref": _COMPONENT + name} for name in ("Event", "CustomEvent")]}
        content: OpenApiObject = {"application/json": {"schema": event, "example": _EXAMPLE}}
        if many:
            array = {"type": "array", "items": event, "minItems": 1}
            content = {"application/json": {"schema": array, "example": [_EXAMPLE]}}
            content[routes.JSON_LINES] = {"schema": {"type": "string", "description": "An event a line."}}
        else:
            files = {"type": "array", "items": _FILE, "maxItems": attachments.MAX_COUNT}
            parts = {routes.EVENT_PART: event, routes.ATTACHMENT_PART: files}
            content[routes.FORM] = {
                "schema": {"type": "object", "properties": parts, "required": [routes.EVENT_PART]},
                "encoding": {routes.EVENT_PART: {"contentType": "application/json"}},
            }
        body = {"required": True, "content": content}
        return {"parameters": [_RETRY_KEY], "requestBody": body, **self._operation(result, "append or agent")}

    def read(self, route: Route, arguments: Arguments) -> OpenApiObject:
        scopes = "read, append or agent" if route.for_appenders else "read"
        scopes = "read scope, or for a run of one's own the append" if route.for_owner else scopes
        operation = self._operation(route.result, scopes, "text/plain" if route.is_text else None)
        if route.method == "GET":
            return {"parameters": self._parameters(arguments, route.path_names), **operation}
        in_body = [name for name in arguments.hints if name not in route.path_names]
        self._sent += (arguments.hints[name] for name in in_body)
        schema = {
            "type": "object",
            "properties": {name: self._schema(arguments.hints[name]) for name in in_body},
            "required": [name for name in in_body if name not in arguments.defaults],
        }
        in_path = [one for one in self._parameters(arguments, route.path_names) if one["in"] == "path"]
        body = {"required": True, "content": _as_json(schema)}
        return {"parameters": in_path, "requestBody": body, **operation}

    def listing(self, result: Any, arguments: Arguments) -> OpenApiObject:
        return {"parameters": self._parameters(arguments, []), **self._operation(result, "read")}

    def page(self, arguments: Arguments) -> OpenApiObject:
        return {"parameters": self._parameters(arguments, []), **self._operation(str, "read", "text/html")}

    def file(self, arguments: Arguments) -> OpenApiObject:
        operation = self._operation(bytes, "read", BYTES)
        operation["responses"]["200"]["content"][BYTES]["schema"] = _FILE
        return {"parameters": self._parameters(arguments, ["seq", "name"]), **operation}

    def components(self) -> OpenApiObject:
        _, results = msgspec.json.schema_components(self._kinds, ref_template=_COMPONENT + "{name}")
        events = _event_schemas()
        sent = {*events, *msgspec.json.schema_components(self._sent)[1]}
        schemas = {name: _for_generators(one, name in sent) for name, one in (events | results).items()}
        errors = {
            status: {"description": text, "content": _as_json({"$ref": f"{_COMPONENT}Problem"})}
            for status, text in _ERRORS.items()
        }
        return {
            "schemas": schemas,
            "responses": errors,
            "securitySchemes": {"token": {"type": "http", "scheme": "bearer"}},
        }

    def _operation(self, result: Any, scopes: str, media_type: str | None = None) -> OpenApiObject:
        self._kinds.append(Problem)
        answer = {
            "description": f"Needs the {scopes} scope.",
            "content": {media_type or "application/json": {"schema": self._schema(result)}},
        }
        errors = {status: {"$ref": f"#/components/responses/{status}"} for status in _ERRORS}
        return {"security": [{"token": []}], "responses": {"200": answer, **errors}}

    def _parameters(self, arguments: Arguments, in_path: list[str]) -> list[OpenApiObject]:
        parameters = []
        for name, hint in arguments.hints.items():
            schema = self._schema(hint)
            schema = next(one for one in schema.get("anyOf", [schema]) if one.get("type") != "null")
            if arguments.defaults.get(name) not in (None, ()):
                schema = {**schema, "default": arguments.defaults[name]}
            parameters.append(
                {
                    "name": name,
                    "in": "path" if name in in_path else "query",
                    "required": name in in_path or name not in arguments.defaults,
                    "description": _PARAMETERS.get(name, ""),
                    **({"content": _as_json(schema)} if arguments.is_object(name) else {"schema": schema}),
                }
            )
        return parameters

    def _schema(self, kind: Any) -> OpenApiObject:
        if (items := get_args(kind)) and Problem in get_args(items[0]):  # msgspec has no union of dataclasses
            return {"type": "array", "items": {"anyOf": [*map(self._schema, get_args(items[0]))]}}
        self._kinds.append(kind)
        (schema,), _ = msgspec.json.schema_components([kind], ref_template=_COMPONENT + "{name}")
        return _for_generators(schema)


def _for_generators(schema: OpenApiObject, is_sent: bool = False) -> OpenApiObject:
    """The same meaning, spelt so that openapi-typescript gives the right types with its defaults.

    It takes a property with a `default` for one that is required, and a bare object for an empty one.
    """

    def respelt(value: Any) -> Any:
        if isinstance(value, list):
            return [*map(respelt, value)]
        return _for_generators(value, is_sent) if isinstance(value, dict) else value

    same = {key: respelt(value) if key in _SUBSCHEMAS else value for key, value in schema.items()}
    if is_sent:
        same.pop("default", None)
    elif (items := same.get("prefixItems")) and all(each == items[0] for each in items):
        same["items"] = same.pop("prefixItems")[0]  # schemathesis cannot read a tuple in an answer
    if "properties" in same:
        same["properties"] = {name: respelt(one) for name, one in same["properties"].items()}
    elif same.get("type") == "object":
        same.setdefault("additionalProperties", True)
    return same


def _as_json(schema: OpenApiObject) -> OpenApiObject:
    return {"application/json": {"schema": schema}}


def _event_schemas() -> OpenApiObject:
    """`Event`, `CustomEvent`, and the models that they refer to under names of their own.

    A generator takes a pattern for any string. So were a custom type in `Event`, any event would pass as one.
    """
    sendable = {name: engine.model(name) for name in engine.sendable()}
    models: list[type[BaseModel]] = [Event, *sendable.values()]
    references, definitions = models_json_schema(
        [(model, "validation") for model in models],
        ref_template=_COMPONENT + "event.{model}",
    )
    schemas = {f"event.{name}": schema for name, schema in definitions["$defs"].items()}
    envelope = schemas.pop("event.Event")
    kinds = {
        name: {
            **envelope,
            "title": name,
            "properties": {
                **envelope["properties"],
                "type": {"type": "string", "pattern": CUSTOM_PATTERN} if name == CUSTOM else {"const": name},
                "data": references[model, "validation"],
            },
            "required": ["type", "data", *([] if engine.TYPES[name].about_ledger else ["run"])],
        }
        for name, model in sendable.items()
    }
    return {"CustomEvent": kinds.pop(CUSTOM), "Event": {"anyOf": [*kinds.values()]}, **schemas}
