"""Attachments: named bytes that belong to an entry, and lie beside the log.

    data._resolved.attachments = {NAME: {"digest": DIGEST, "size": SIZE}}
    DIGEST = SHA-256(salt || content)      salt is 16 random bytes

What is kept of one, in a store, in an export's folder or on the wire, is `salt || content`. The entry holds
neither, so both can be erased while every hash stays, and nothing is left to test a guess against.
"""

import re
from collections.abc import Callable, Iterable, Iterator
from hashlib import sha256
from itertools import chain
from typing import IO, Annotated, NamedTuple

import msgspec

from ..errors import Tampered
from ..formats.strict_json import MIB
from ..schemas.names import MAX_NAME, NO_CONTROLS
from .entry import RESOLVED, Entry

KEY = "attachments"
QUOTED_KEY = f'"{KEY}"'
SINCE = 3
"""The first rules under which an entry can have any."""
MAX_COUNT = 100
MAX_BYTES = 256 * MIB
"""The limit on all of one entry's attachments together."""
SALT = 16
PART = 256 * 1024
_UNREADABLE = (msgspec.DecodeError, UnicodeError, RecursionError, TypeError)  # a tampered row holds anything


class Attachment(NamedTuple):
    """What the entry `seq` says of one of its attachments."""

    seq: int
    name: str
    size: int
    digest: str


Source = Callable[[Attachment], Iterable[bytes]]
"""Gives what is kept of an attachment, unchecked and in parts. It gives no part if it lacks that one."""


class _Listed(msgspec.Struct, forbid_unknown_fields=True):
    digest: Annotated[str, msgspec.Meta(pattern=r"^[0-9a-f]{64}\Z")]
    size: Annotated[int, msgspec.Meta(ge=0, le=MAX_BYTES)]


class _Settled(msgspec.Struct):
    attachments: Annotated[dict[str, _Listed], msgspec.Meta(min_length=1, max_length=MAX_COUNT)] = {}


class _Data(msgspec.Struct):
    settled: _Settled = msgspec.field(name=RESOLVED, default_factory=_Settled)


class _Erased(msgspec.Struct):
    seq: int
    digest: str


class _Erasure(msgspec.Struct):
    attachments: list[_Erased]


def named_by(entry: Entry) -> list[Attachment]:
    """The entry's attachments, by name."""
    try:
        if QUOTED_KEY not in entry.data or entry.rules < SINCE:
            return []
        listed = msgspec.json.decode(entry.data, type=_Data).settled.attachments
        if all(len(name) <= MAX_NAME and re.fullmatch(NO_CONTROLS, name) for name in listed):
            return [Attachment(entry.seq, name, one.size, one.digest) for name, one in listed.items()]
    except _UNREADABLE:
        pass
    raise Tampered(f"entry {entry.seq} lists its attachments in a form that the ledger never writes")


def erased_by(record: Entry) -> list[tuple[int, str]]:
    """The entry and the digest of each attachment that an `attachments.erased` accounts for."""
    try:
        return [(one.seq, one.digest) for one in msgspec.json.decode(record.data, type=_Erasure).attachments]
    except _UNREADABLE:
        raise Tampered(f"entry {record.seq} is not the record of an erasure") from None


def checked(attachment: Attachment, source: Source) -> Iterator[bytes] | None:
    """What is kept of it, or None if the source lacks it. Trust no part until the last has been passed."""
    parts = iter(source(attachment))
    try:
        return _checked(attachment, chain([next(parts)], parts))
    except StopIteration:
        return None


def parts_of(file: IO[bytes]) -> Iterator[bytes]:
    """There is always one, so that an emptied file is not taken for one that is absent."""
    yield file.read(SALT)
    yield from iter(lambda: file.read(PART), b"")


def content(kept: Iterable[bytes]) -> Iterator[bytes]:
    """The parts without the salt."""
    skip = SALT
    for part in kept:
        yield part[skip:]
        skip = max(0, skip - len(part))


def _checked(attachment: Attachment, parts: Iterator[bytes]) -> Iterator[bytes]:
    digest, left = sha256(), SALT + attachment.size
    altered = Tampered(
        f"entry {attachment.seq} has an attachment {attachment.name!r} that does not match its digest"
    )
    for part in parts:
        if not isinstance(part, bytes) or (left := left - len(part)) < 0:
            raise altered
        digest.update(part)
        yield part
    if left or digest.hexdigest() != attachment.digest:
        raise altered
