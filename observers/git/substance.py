"""Reads the lines that a change adds and deletes, in a form that a touch-up leaves as it was."""

import re
from collections.abc import Iterable, Iterator
from hashlib import sha256

from ...projections.policy.changes import MAX_LISTED, Edit
from ...projections.policy.substance import MAX_LINES, WIDTH, Piece, Substance

DIFF = ("-p", f"-U{2**30}", "--diff-filter=AMD")
LARGE = ("-c", "core.bigFileThreshold=1m")
"""Git then takes a larger file for binary, and does not read it."""
_LINES_READ = 5000
_STRETCH = re.compile(r"(?:^[-+\\].*\n?)+", re.M)
_COMMENT = re.compile(r"^\s*+(?:#|//|/\*+|\*/?)(?:\s.*|$)|\s(?:#|//)\s.*")
_LAYOUT = re.compile(r"""[\s'"]+""")
_WORD = re.compile(r"\w")


def read(files: Iterable[tuple[Edit, str | None]]) -> Substance:
    """Each edit comes with its section of `DIFF`, if it has one."""
    code, pieces = sha256(), list[tuple[str, list[str]]]()
    for number, (edit, section) in enumerate(files):
        is_text = section is not None and "\n@@ " in section
        body = (section or "").partition("\n@@ ")[2].partition("\n")[2]
        before, after = (_without_blanks(body, sign) for sign in "-+")
        if is_text and before == after and edit.status == "modified" and "\nnew mode " not in (section or ""):
            continue
        state = _digest(f"{edit.path}\0{edit.status}\0{after}" if is_text else edit.digest, 64)
        code.update(state.encode())
        if number < MAX_LISTED:
            lines = list(filter(None, _lines(edit.path, body))) or [[edit.digest[:WIDTH]]]
            pieces += ((edit.path, each) for each in lines)
    share = _fair_share(sorted(len(lines) for _, lines in pieces))
    return Substance(code.hexdigest()[:32], tuple(Piece(path, "".join(it[:share])) for path, it in pieces))


def _without_blanks(body: str, sign: str) -> str:
    """The file's text before or after."""
    kept = (line[1:].rstrip() for line in body.split("\n") if line.startswith((" ", sign)))
    return "\n".join(filter(None, kept))


def _lines(path: str, body: str) -> Iterator[list[str]]:
    """Those that it adds, and those that it deletes. A line that only moves counts if nothing else does."""
    added, removed, deleted = set[str](), set[str](), set[str]()
    for stretch in _STRETCH.findall(body):
        old, new = (_plain(stretch, sign) for sign in "-+")
        added.update(new)
        removed.update(old)
        deleted.update(old if len(old) >= 2 * len(new) else ())
    gained, lost = added - removed, deleted - added
    yield [_digest(line) for line in _longest_first(gained or (() if lost else added))]
    yield [_digest(f"{path}\0{line}") for line in _longest_first(lost)]


def _plain(stretch: str, sign: str) -> list[str]:
    signed = [line[1:] for line in stretch.split("\n") if line.startswith(sign)][:_LINES_READ]
    plain = (_LAYOUT.sub("", _COMMENT.sub("", line)).rstrip(",;") for line in signed)
    return list(filter(_WORD.search, plain))


def _longest_first(lines: Iterable[str]) -> list[str]:
    return sorted(lines, key=lambda line: (-len(line), line))[:MAX_LINES]


def _fair_share(sizes: list[int]) -> int:
    """How many lines each piece may keep, so that a large file takes none from a small one."""
    left = MAX_LINES
    for place, size in enumerate(sizes):
        if size > (share := left // (len(sizes) - place)):
            return max(share, 1)
        left -= size
    return MAX_LINES


def _digest(text: str, width: int = WIDTH) -> str:
    return sha256(text.encode(errors="surrogatepass")).hexdigest()[:width]
