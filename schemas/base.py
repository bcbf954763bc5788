"""What every model shares: strict types, words in any letter case, and errors that name the field."""

from collections.abc import Callable
from functools import cache
from typing import Annotated, Any, TypeVar

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    StringConstraints,
    Tag,
    ValidationError,
    ValidationInfo,
    ValidatorFunctionWrapHandler,
    WrapValidator,
)
from pydantic_core import ErrorDetails

from ..errors import Malformed
from ..formats import strict_json, times
from .names import MAX_NAME, NO_CONTROLS

_MAX_PROBLEMS = 50


class Closed(BaseModel):
    """A model in which an unknown key is a mistake."""

    # Building on first use keeps the models of other events out of a command's start-up time.
    model_config = ConfigDict(strict=True, defer_build=True, extra="forbid")


class Open(BaseModel):
    """A model that keeps unknown keys as they were given."""

    model_config = ConfigDict(strict=True, defer_build=True, extra="allow")


def _fold(word: Any) -> Any:
    return word.strip().lower() if isinstance(word, str) else word


def _not_blank(text: str) -> str:
    if not text.strip():
        raise ValueError("must not be blank")
    return text


def _only_one(union: dict[str, Any]) -> None:
    union["oneOf"] = union.pop("anyOf")


AnyCase = BeforeValidator(_fold)
"""For enumerated words: `Annotated[Literal["continue", "complete"], AnyCase]`."""

Name = Annotated[str, StringConstraints(max_length=MAX_NAME, pattern=NO_CONTROLS)]
"""An id or a name, fit for the hashed header and for a table's key."""

Text = Annotated[str, AfterValidator(_not_blank)]

_T = TypeVar("_T")
_O = TypeVar("_O")
# A discriminator would be a call into Python for each value, which doubles the time.
_IN_TURN = Field(union_mode="left_to_right", json_schema_extra=_only_one)
Either = Annotated[Annotated[_T, Tag("<text>")] | Annotated[_O, Tag("<object>")], _IN_TURN]
"""A bare string or a model: `Either[Name, Actor]`. An error speaks only of the form that was given."""

TextOrFlag = Annotated[Annotated[str, Tag("<words>")] | Annotated[bool, Tag("<flag>")], _IN_TURN]

Instant = Annotated[str, AfterValidator(times.canonical), Field(json_schema_extra={"format": "date-time"})]
"""A time with a zone, read into the ledger's own spelling."""


def Since(rules: int) -> WrapValidator:  # noqa: N802 (named like pydantic's own annotations)
    """For a key that gained its meaning in these rules: `Annotated[Usage | None, Since(2)] = None`.

    An open model took any value under that key before, so in an earlier entry the key reads as None. Rules 2
    stored a value of another form too, and read it as None. A new event with such a value is malformed.
    """

    def read(value: Any, as_declared: ValidatorFunctionWrapHandler, info: ValidationInfo) -> Any:
        is_open = (info.config or {}).get("extra_fields_behavior") == "allow"
        if info.context is not None and info.context < rules:
            if is_open:
                return None
            raise ValueError(f"is not a field under rules {info.context}")
        try:
            return as_declared(value)
        except ValidationError:
            if is_open and info.context == 2:
                return None
            raise

    return WrapValidator(read)


M = TypeVar("M", bound=BaseModel)


def validate(model: type[M], value: object, at: str = "") -> M:
    """Reads a parsed JSON value as `model`. Problems name their field, under the prefix `at`."""
    try:
        parsed: M = _validator(model).validate_python(value)
    except ValidationError as error:
        raise _malformed(error, at) from None
    return parsed


def validate_json(model: type[M], content: bytes | str, at: str = "") -> M:
    """As `validate`, for JSON that `strict_json.encode` wrote."""
    return json_reader(model)(content, at)


def json_reader(model: type[M], rules: int | None = None) -> Callable[[bytes | str, str], M]:
    """`validate_json` for one model, as those rules read it, or else the newest."""
    parse: Callable[..., M] = _validator(model).validate_json

    def read(content: bytes | str, at: str) -> M:
        try:
            return parse(content, context=rules)
        except ValidationError as error:
            raise _malformed(error, at) from None

    return read


@cache
def _validator(model: type[BaseModel]) -> Any:
    model.model_rebuild()
    return model.__pydantic_validator__


def _malformed(error: ValidationError, at: str) -> Malformed:
    found = error.errors(include_url=False)
    found = [problem for problem in found if not _is_of_another_form(problem)] or found
    problems = list(dict.fromkeys(_describe(problem, at) for problem in found[:_MAX_PROBLEMS]))
    if len(found) > _MAX_PROBLEMS:
        problems.append(f"and {len(found) - _MAX_PROBLEMS} more problems")
    return Malformed(*problems)


def _is_of_another_form(problem: ErrorDetails) -> bool:
    """Each member of a union has its say. Only the one that the value was meant as is worth hearing."""
    other = "<object>" if isinstance(problem["input"], str) else "<text>"
    return problem["type"].endswith("_type") and problem["loc"][-1:] in ((other,), ("<flag>",))


def _describe(problem: ErrorDetails, at: str) -> str:
    # A union's members are tagged `<like this>`, which is no part of the user's document.
    path = [step for step in problem["loc"] if not str(step).startswith("<")]
    return f"{strict_json.spell_path([at, *path] if at else path) or 'the document'}: {_advice(problem)}"


def _advice(problem: ErrorDetails) -> str:
    given = problem["input"]
    match problem["type"]:
        case "missing":
            return "is required; add it"
        case "extra_forbidden":
            return "is not a known field; correct its name or remove it"
        case "value_error":
            return str(problem["ctx"]["error"])
        case "string_pattern_mismatch" if problem["ctx"]["pattern"] == NO_CONTROLS:
            return "must not be blank or hold control characters"
        case "string_unicode":
            return "holds half a surrogate pair, or bytes that are not UTF-8; save it as UTF-8"
        case "model_type" | "dict_type":
            advice = "should be an object"
        case _:
            advice = problem["msg"].removeprefix("Input ").removeprefix("String ")
    return f"{advice}, not {given!r:.60}" if isinstance(given, str | int | float | None) else advice
