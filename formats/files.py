"""Reads users' files and pipes, within the size limits. The path `-` is standard input."""

import json
import os
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from io import BufferedIOBase, TextIOWrapper
from typing import Any, cast

from ..errors import Malformed, Unavailable, UsageError, cannot, within
from . import strict_json
from .strict_json import MAX_BYTES, MIB

StrPath = str | os.PathLike[str]
Document = Mapping[str, Any] | StrPath
"""Parsed JSON, or the path of a file."""
_CHUNK = 256 * 1024


def label(path: StrPath) -> str:
    return "standard input" if path == "-" else os.fspath(path)


def one_or_many(paths: StrPath | Iterable[StrPath]) -> list[str]:
    """A string is one path. Taken for several, its `.` or `/` would name a whole folder."""
    return [os.fspath(paths)] if isinstance(paths, str | os.PathLike) else [os.fspath(p) for p in paths]


@contextmanager
def opened(path: StrPath) -> Iterator[BufferedIOBase]:
    if path == "-":
        yield cast(BufferedIOBase, sys.stdin.buffer)
        return
    with cannot(f"read {label(path)}"):
        stream = open(path, "rb")  # noqa: SIM115 (errors of the caller's block are not ours to rename)
    with stream:
        yield stream


@contextmanager
def rereadable(stream: BufferedIOBase) -> Iterator[BufferedIOBase]:
    """The rest of a stream as a whole file. A pipe is read to its end first."""
    if stream.seekable() and not stream.tell():
        yield stream
        return
    import shutil
    import tempfile

    with tempfile.SpooledTemporaryFile(MIB) as copy:
        shutil.copyfileobj(stream, copy)
        copy.seek(0)
        yield cast(BufferedIOBase, copy)


def read_bytes(path: StrPath, limit: int = MAX_BYTES) -> bytes:
    with opened(path) as stream:
        content = stream.read(limit + 1)
    if len(content) > limit:
        raise Malformed(f"{label(path)}: larger than the limit of {limit // MIB} MiB")
    return content


def read_json(path: StrPath) -> Any:
    content = read_bytes(path)
    with within(label(path)):
        return strict_json.decode(content)


def as_text(content: bytes) -> str:
    """Decodes as `json.loads` does: UTF-8, -16 or -32, with or without a BOM."""
    try:
        return content.decode(json.detect_encoding(content))
    except UnicodeError:
        raise Malformed("is not UTF-8 or UTF-16 text; save it as UTF-8") from None


def lines(stream: BufferedIOBase, limit: int = MAX_BYTES) -> Iterator[tuple[int, str]]:
    """Numbered lines that are not blank, in constant memory."""
    for number, line in arriving_lines(stream, lambda: None, limit):
        if isinstance(line, Malformed):
            raise line
        yield number, line


def arriving_lines(
    stream: BufferedIOBase, before_waiting: Callable[[], object], limit: int = MAX_BYTES
) -> Iterator[tuple[int, str | Malformed]]:
    """As `lines`, for a pipe that goes on: a line over the limit is given as its error, and then skipped."""
    source = _Source(stream, before_waiting)
    # Bytes that are not UTF-8 become lone surrogates, so that only their own line is refused.
    text = TextIOWrapper(cast(Any, source), json.detect_encoding(source.start), "surrogateescape", "\n")
    number = 0
    try:
        while line := text.readline(limit + 1):
            number += 1
            if len(line) > limit and not line.endswith("\n"):
                yield number, Malformed(f"line {number}: longer than the limit of {limit // MIB} MiB")
                while line and not line.endswith("\n"):
                    line = text.readline(_CHUNK)
            elif not line.isspace():
                yield number, line.removesuffix("\n")
    except UnicodeError:
        raise Malformed(f"after line {number}: not UTF-8 or UTF-16 text; save it as UTF-8") from None


class _Source(BufferedIOBase):
    """Shows a stream's start before it is decoded, and says when more of it is wanted."""

    def __init__(self, stream: BufferedIOBase, before_waiting: Callable[[], object]) -> None:
        self._stream, self._before_waiting = stream, before_waiting
        self.start = stream.read(2)  # enough to tell UTF-16, and no more than any line
        self.start += stream.read1(_CHUNK) if self.start and b"\n" not in self.start else b""

    def readable(self) -> bool:
        return True

    def read1(self, _: int = -1, /) -> bytes:
        if start := self.start:
            self.start = b""
            return start
        self._before_waiting()
        return self._stream.read1(_CHUNK)


def json_values(stream: BufferedIOBase) -> Iterator[tuple[str, Any]]:
    """Each value of JSON Lines, a JSON array or one indented document, with where it stands.

    Lines are read in constant memory. A value that spans lines is read whole, within the size limit.
    """
    numbered = lines(stream)
    for position, (number, line) in enumerate(numbered):
        try:
            values = list(strict_json.decode_each(line, number))
        except Malformed:
            if position:
                raise
            values = list(strict_json.decode_each(_rest(number, line, numbered), number))
        for start, value in values:
            if isinstance(value, list):
                yield from ((f"item {index}", item) for index, item in enumerate(value, 1))
            else:
                yield f"line {start}", value


def _rest(previous: int, first: str, others: Iterator[tuple[int, str]]) -> str:
    parts, size = [first], len(first)
    for number, line in others:
        parts += ["\n" * (number - previous), line]
        previous, size = number, size + len(line)
        if size > MAX_BYTES:
            raise Malformed(
                f"the first line is not a whole JSON value, and the rest is over {MAX_BYTES // MIB} MiB; "
                "JSON Lines, with one event on each line, has no limit"
            )
    return "".join(parts)


@contextmanager
def new_file(path: str) -> Iterator[str]:
    """Gives a draft to fill, which gets the name `path` once it is whole and on the disk."""
    import tempfile

    taken = UsageError(f"{path} exists, and evidence is never overwritten. Name a new file.")
    if os.path.lexists(path):
        raise taken
    with cannot(f"write {path}"):
        folder = tempfile.TemporaryDirectory(".partial", ".", os.path.dirname(path) or ".")
    with folder, cannot(f"write {path}", Unavailable):
        open(draft := os.path.join(folder.name, "draft"), "xb").close()
        yield draft
        with open(draft, "r+b") as file:
            os.fsync(file.fileno())
        try:
            _name(draft, path)
        except FileExistsError:
            raise taken from None


def _name(draft: str, path: str) -> None:
    """Unlike a rename, this fails if the name has been taken meanwhile."""
    try:
        os.link(draft, path)
    except FileExistsError:
        raise
    except OSError:  # a file system without hard links
        open(path, "xb").close()
        os.replace(draft, path)
