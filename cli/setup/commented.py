"""JSON with comments, as Gemini's settings are. It is changed in place, so that they all stay."""

import json
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

_STRING_OR_COMMENT = re.compile(r'"(?:[^"\\]|\\.)*"|(//[^\n]*|/\*.*?\*/)', re.DOTALL)
_SPACE = re.compile(r"[\s:]*")
_DECODER = json.JSONDecoder()


class _Member(NamedTuple):
    key: str | int
    lead: str
    """From the comma or bracket before it, up to its value."""
    start: int
    trail: str


def blanked(text: str) -> str:
    """With spaces for its comments, so that all else keeps its place."""
    return _STRING_OR_COMMENT.sub(lambda found: re.sub(".", " ", found[0]) if found[1] else found[0], text)


def rewritten(text: str, new: Any, indent: str) -> str:
    """`text` with `new` for its value."""
    plain = blanked(text)

    def value(start: int, new: Any, margin: str) -> str:
        old, end = _DECODER.raw_decode(plain, start)
        if old == new:
            return text[start:end]
        if type(old) is not type(new) or not isinstance(old, dict | list):
            return dumped(new, margin)
        inner, members = margin + indent, list(_members(text, plain, start))
        lacking, pieces = dict(new) if isinstance(new, dict) else dict(enumerate(new)), []
        rest = "" if members else _comments(text[start:end], inner)
        for member in members:
            key = member.key
            if isinstance(old, list) and len(old) != len(new):
                key = next((place for place, item in lacking.items() if item == old[int(member.key)]), -1)
            if key in lacking:
                pieces.append(
                    (member.lead + value(member.start, lacking.pop(key), inner), member.trail.rstrip())
                )
            else:
                rest += _comments(text[member.start - len(member.lead) : _end(plain, member)], inner)
        for key, item in lacking.items():
            name = f"{json.dumps(key, ensure_ascii=False)}: " if isinstance(new, dict) else ""
            pieces.append((f"\n{inner}{name}{dumped(item, inner)}", ""))
        body = ""
        for place, (piece, trail) in enumerate(pieces, 1):
            # A comment that ran to the end of its line must not swallow what now follows it.
            body += "\n" if blanked(body + "x").endswith(" ") and not piece.startswith("\n") else ""
            body += piece + "," * (place < len(pieces)) + trail
        return f"{plain[start]}{body}{rest}\n{margin}{plain[end - 1]}"

    def dumped(new: Any, margin: str) -> str:
        return json.dumps(new, indent=indent, ensure_ascii=False).replace("\n", f"\n{margin}")

    if (start := _skipped(plain, 0)) == len(plain):
        return f"{text.rstrip()}\n{dumped(new, '')}\n"
    return text[:start] + value(start, new, "") + text[_DECODER.raw_decode(plain, start)[1] :]


def _members(text: str, plain: str, start: int) -> Iterator[_Member]:
    before, place = start, 0
    while plain[before] not in "]}" and plain[at := _skipped(plain, before + 1)] not in "]}":
        key: str | int = place
        if plain[start] == "{":
            key, at = _DECODER.raw_decode(plain, at)
            at = _skipped(plain, at)
        end = _DECODER.raw_decode(plain, at)[1]
        yield _Member(key, text[before + 1 : at], at, text[end : (before := _skipped(plain, end))])
        place += 1


def _end(plain: str, member: _Member) -> int:
    return _DECODER.raw_decode(plain, member.start)[1] + len(member.trail)


def _comments(text: str, margin: str) -> str:
    return "".join(f"\n{margin}{comment}" for comment in _STRING_OR_COMMENT.findall(text) if comment)


def _skipped(plain: str, at: int) -> int:
    found = _SPACE.match(plain, at)
    return found.end() if found else at
