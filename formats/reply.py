"""Finds the answer in a model's reply: the one JSON object of the wanted shape, outside its reasoning."""

import json
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

from ..errors import Malformed, within
from . import strict_json

Json = dict[str, Any]

_MAX_FALSE_STARTS = 1000
_REASONING = "think|thinking|thought|reasoning|scratchpad"
# A tag or a fence inside a JSON string is never seen here, since each object is passed over whole.
_LANDMARK = re.compile(
    rf"""(?P<reasoning>^[ \t]*+[<\[](?P<tag>{_REASONING})[>\]])
    | (?P<reasoning_end>^[ \t]*+</(?:{_REASONING})>|</(?:{_REASONING})>[ \t]*+$)
    | (?P<diff>^(?P<fence>`{{3,}}+)(?:diff|patch)[ \t]*+\n(?:[^`\n].*+\n|\n)*+(?P=fence))
    | (?P<object>\{{\s*+["}}])""",
    re.I | re.M | re.X,
)
_OPEN_FENCE = re.compile(r"(?:`{3,20}|~{3,20})[ \t]*+\w*+\s*+\Z")
_CLOSE_FENCE = re.compile(r"\A\s*+(?:`{3,}|~{3,})")
_ONE_BLOCK = re.compile(r"\s*+```(?:json)?\s*+(\{.*)```\s*+", re.I | re.S)
_CUT = re.compile(r"(?:```json|\{)\s*+\Z", re.I)


@dataclass(frozen=True, slots=True)
class Reply:
    answer: Json
    around: str = ""
    """What else was said, but for the reasoning before the answer."""
    before: str = ""
    after: str = ""
    """The parts of that before the first answer, and after the last. `before` keeps its last blanks."""


def read_reply(text: str) -> Json:
    """A generator's reply."""
    return find_answer(text, lambda value: "summary" in value, ("summary",)).answer


def find_answer(text: str, is_answer: Callable[[Json], bool], telltales: tuple[str, ...]) -> Reply:
    """A reply that is JSON throughout is its own answer. Of two answers that differ, either could be meant.

    `telltales` are keys of an answer. One that is left in the text around it shows a second, broken answer.
    """
    text = re.sub(r"\r\n?", "\n", text.removeprefix("\ufeff"))
    fenced = _ONE_BLOCK.fullmatch(text)
    if (whole := _whole(fenced[1] if fenced else text)) is not None:
        return Reply(whole)
    answers: list[Json] = []
    around = [""]
    for prose, answer in _pieces(text, is_answer):
        around[-1] += prose
        if answer is not None:
            answers.append(answer)
            around.append("")
    rest = _joined(around)
    if any(answer != answers[0] for answer in answers):
        raise Malformed(
            f"holds {len(answers)} fenced or bare JSON answers that differ; ask for a reply with one"
        )
    _refuse_remains(rest, telltales, answered=bool(answers))
    if not answers:
        raise Malformed(
            "has no JSON answer: it is not JSON, and there is no fenced JSON block that holds one"
        )
    return Reply(answers[0], rest, around[0].lstrip(), around[-1].strip())


def _whole(text: str) -> Json | None:
    if not text.strip():
        raise Malformed("is empty, where JSON was expected")
    start = len(text) - len(text.lstrip())
    value, end = _value_at(text, start)
    if isinstance(value, json.JSONDecodeError) or text[end:].strip():
        return None
    if not isinstance(value, dict):
        raise Malformed("should be a JSON object")
    answer: Json = strict_json.decode(text)
    return answer


def _pieces(text: str, is_answer: Callable[[Json], bool]) -> Iterator[tuple[str, Json | None]]:
    """Each answer with the text before it, and at last the text that remains."""
    found: list[tuple[str, Json | None]] = []
    kept = position = false_starts = 0
    reasoned = answered = False
    while mark := _LANDMARK.search(text, position):
        position = mark.end()
        if mark["reasoning"]:
            closing = re.compile(rf"[<\[]/{mark['tag']}[>\]]", re.I).search(text, position)
            if not closing:
                raise Malformed("is cut short: its reasoning never ends")
            position, reasoned = closing.end(), True
            if not answered:
                found.append((text[kept : mark.start()], None))
                kept = position
        elif mark["reasoning_end"] and not reasoned:  # some chat templates put the opening tag in the prompt
            found, kept, reasoned, answered = [], position, True, False
        elif mark["object"]:
            value, position = _value_at(text, mark.start())
            if isinstance(value, json.JSONDecodeError):
                false_starts += 1
                _refuse_broken(value, false_starts)
            elif is_answer(value):
                with within("in its JSON"):
                    found.append(
                        (text[kept : mark.start()], strict_json.decode(text[mark.start() : position]))
                    )
                kept, answered = position, True
    yield from found
    yield text[kept:], None


def _value_at(text: str, start: int) -> tuple[Any, int]:
    """The JSON value there and its end, or the error and its place."""
    try:
        return json.JSONDecoder().raw_decode(text, start)
    except json.JSONDecodeError as error:
        return error, max(error.pos, start + 1)
    except (RecursionError, ValueError):
        raise Malformed("holds JSON that is nested too deeply, or an integer beyond 64 bits") from None


def _refuse_broken(error: json.JSONDecodeError, false_starts: int) -> None:
    if error.msg.startswith("Unterminated") or not error.doc[error.pos : error.pos + 100].strip():
        raise Malformed("is cut short: its JSON never ends")
    if false_starts > _MAX_FALSE_STARTS:
        raise Malformed(f"holds more than {_MAX_FALSE_STARTS} pieces of broken JSON")


def _refuse_remains(rest: str, telltales: tuple[str, ...], answered: bool) -> None:
    prose = _LANDMARK.sub(lambda mark: "" if mark["diff"] else mark[0], rest)
    if _CUT.search(prose[-200:]):
        raise Malformed("is cut short: its JSON never ends")
    keys = "|".join(telltales)
    if found := re.search(rf"""(?:["']|[{{,]\s*+)({keys})\\?["']?\s*+:\s*+(?:[{{"']|\[(?!\s*\]))""", prose):
        if not answered and (start := prose.find("{")) >= 0:
            error, _ = _value_at(prose, start)
            if isinstance(error, json.JSONDecodeError):
                raise Malformed(f"line {error.lineno}, column {error.colno}: not valid JSON: {error.msg}")
        raise Malformed(f"has {found[1]!r} in JSON that is broken, or that is not its answer")


def _joined(around: list[str]) -> str:
    """The texts between the answers, without the fences that held those."""
    for index in range(len(around) - 1):
        before, after = around[index], around[index + 1]
        if fence := _OPEN_FENCE.search(before, max(len(before) - 200, 0)):
            around[index], around[index + 1] = before[: fence.start()], _CLOSE_FENCE.sub("", after)
    return "\n\n".join(filter(None, map(str.strip, around)))
