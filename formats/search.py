"""Finds a text however it was written down: in any letter case, escaped as in JSON, or saved as UTF-16."""

import re
import unicodedata
from collections.abc import Iterable, Iterator

_ESCAPE = re.compile(r'\\(?:u(d[89ab][0-9a-f]{2})\\u(d[c-f][0-9a-f]{2})|u([0-9a-f]{4})|(["\\/bfnrt]))', re.I)
_CONTROLS = {"b": "\b", "f": "\f", "n": "\n", "r": "\r", "t": "\t"}
_NESTING = 3  # as for a reply's JSON, in a tool's JSON, in an entry
_WIDEST = 40  # bytes that one character takes at that depth, in UTF-16
_LINE_BREAK = r"\r?\n[-+ ]?"  # a diff marks the start of each line


class Search:
    """For any of some texts."""

    def __init__(self, texts: Iterable[str]) -> None:
        wanted = {_folded(text) for text in texts}
        self._lines = [text for text in wanted if "\n" not in text]
        self._patterns = [
            re.compile(_LINE_BREAK.join(map(re.escape, re.split(r"\r?\n", text))))
            for text in wanted
            if "\n" in text
        ]
        self._overlap = _WIDEST * max(map(len, wanted), default=0)

    def __bool__(self) -> bool:
        return bool(self._lines or self._patterns)

    def in_text(self, text: str) -> bool:
        for _ in range(_NESTING + 1):
            folded = _folded(text)
            if any(line in folded for line in self._lines) or any(p.search(folded) for p in self._patterns):
                return True
            text, escapes = _ESCAPE.subn(_unescaped, text)
            if not escapes:
                break
        return False

    def in_bytes(self, parts: Iterable[bytes]) -> bool:
        """It takes every part, in constant memory, and finds a text that straddles several."""
        found, window = False, b""
        for part in parts:
            # An even number of bytes is dropped, so that UTF-16 stays in step.
            window = window[max(0, len(window) - self._overlap) & ~1 :] + part
            found = found or any(map(self.in_text, _readings(window)))
        return found


def _readings(content: bytes) -> Iterator[str]:
    yield content.decode(errors="surrogateescape")
    if b"\0" in content:
        yield from (content.decode(order, errors="replace") for order in ("utf-16-le", "utf-16-be"))


def _folded(text: str) -> str:
    # Turkish has a capital I with a dot, and a small one without.
    return unicodedata.normalize("NFC", text.casefold().replace("\u0131", "i").replace("i\u0307", "i"))


def _unescaped(found: re.Match[str]) -> str:
    high, low, unit, letter = found.groups()
    if high:
        return bytes.fromhex(high + low).decode("utf-16-be")
    return chr(int(unit, 16)) if unit else _CONTROLS.get(letter, letter)
