"""The ledger's own attachments. Credentials in them are masked, and a long one keeps its two ends."""

from collections.abc import Container

from ..errors import UsageError
from ..formats.strict_json import MIB
from ..ledger.write.uploads import Attachments
from . import credentials

MAX_TEXT = MIB
MAX_LARGE = 16 * MIB
"""For a diff or a test report."""
_MARGIN = 16 * 1024
"""This much past each cut is masked too, or half a key would be kept."""


class HeadAndTail:
    """The head and the tail of a stream, in constant memory."""

    def __init__(self, limit: int = MAX_TEXT) -> None:
        self._half, self._size = limit // 2, 0
        self._head, self._tail = bytearray(), bytearray()

    def add(self, part: bytes) -> None:
        most = self._half + _MARGIN
        room = most - len(self._head)
        self._head += part[:room]
        self._tail += part[room:][-most:]
        del self._tail[:-most]
        self._size += len(part)

    def last(self, count: int) -> bytes:
        return bytes((self._head[-count:] + self._tail[-count:])[-count:])

    def kept(self) -> bytes:
        if self._size == len(self._head) + len(self._tail):
            return _masked(self._head + self._tail)
        gap = f"\n[… cut here, of {self._size} bytes in all …]\n".encode()
        return _masked(self._head)[: self._half] + gap + _masked(self._tail)[-self._half :]


def kept(text: str | bytes, limit: int = MAX_TEXT) -> bytes:
    ends = HeadAndTail(limit)
    ends.add(text if isinstance(text, bytes) else text.encode(errors="replace"))
    return ends.kept()


def beside(theirs: Attachments | None, **own: bytes) -> Attachments:
    """The user's attachments, and those of the ledger's that are not empty."""
    own = {name: content for name, content in own.items() if content}
    refuse_taken(theirs, own)
    return {**(theirs or {}), **own}


def refuse_taken(theirs: Attachments | None, own: Container[str]) -> None:
    if taken := [name for name in theirs or () if name in own]:
        raise UsageError(f"the ledger attaches its own {taken[0]!r} to this entry. Give yours another name.")


def _masked(content: bytearray) -> bytes:
    text = content.decode(errors="surrogateescape")
    return credentials.masked(text).encode(errors="surrogateescape") if text else b""
