"""Format 1: a stored entry and its hashes.

    data_hash = SHA-256(salt || data)      salt is 16 random bytes; data is the stored UTF-8 text
    hash      = SHA-256(0x00 || header)    an RFC 6962 leaf hash

The header is every other column as RFC 8785 JSON. It holds only integers, null and strings without
control characters, for which orjson with sorted keys writes exactly those bytes. `data` is serialised
once and hashed as stored: parsing it and writing it again could spell a float differently.
"""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from hashlib import sha256
from typing import Any, NamedTuple

import orjson

from ..formats import strict_json

FORMAT = 1
NO_HASH = "0" * 64
RESOLVED = "_resolved"
"""The key of `data` under which the ledger keeps what it settled itself."""
METADATA = "_metadata"
"""The key of `data` under which the event's metadata is kept."""
METADATA_SINCE = 3
"""In an entry under earlier rules, that key is part of what the client sent."""


class Entry(NamedTuple):
    """One row of the log, exactly as it is stored. `data` is JSON text."""

    v: int
    rules: int
    seq: int
    id: str
    type: str
    run: str | None
    actor_id: str | None
    actor_model: str | None
    actor_families: str | None
    recorder: str
    occurred_at: str | None
    recorded_at: str
    data_hash: str
    prev: str
    hash: str
    salt: str
    data: str

    @property
    def metadata(self) -> dict[str, Any]:
        """What its sender gave as `metadata`, with the trace that it was appended in."""
        if self.rules < METADATA_SINCE or f'"{METADATA}"' not in self.data:
            return {}
        found: dict[str, Any] = strict_json.parse(self.data).get(METADATA, {})
        return found


@dataclass(frozen=True, slots=True)
class Receipt:
    """Where an event stands in the log. It is given out only once the event is durable."""

    seq: int
    id: str
    hash: str
    recorded_at: str


class Head(NamedTuple):
    """The last entry, as far as the next one depends on it."""

    seq: int = 0
    hash: str = NO_HASH
    recorded_at: str | None = None
    rules: int = 1


def header(row: Sequence[Any]) -> bytes:
    """The hashed bytes of an entry, from its first fourteen columns."""
    return orjson.dumps(
        {  # in sorted order, which saves sorting them for each entry
            "actor_families": row[8],
            "actor_id": row[6],
            "actor_model": row[7],
            "data_hash": row[12],
            "id": row[3],
            "occurred_at": row[10],
            "prev": row[13],
            "recorded_at": row[11],
            "recorder": row[9],
            "rules": row[1],
            "run": row[5],
            "seq": row[2],
            "type": row[4],
            "v": row[0],
        }
    )


def leaf_hash(header_bytes: bytes) -> str:
    return sha256(b"\x00" + header_bytes).hexdigest()


def data_hash(salt: bytes, data: bytes) -> str:
    return sha256(salt + data).hexdigest()


def receipt(entry: Entry) -> Receipt:
    return Receipt(entry.seq, entry.id, entry.hash, entry.recorded_at)


def split_data(entry: Entry) -> tuple[str, dict[str, Any]]:
    """Its `data` as the client sent that, and what the ledger settled. Neither holds the metadata."""
    if '"_' not in entry.data:
        return entry.data, {}
    members = strict_json.parse(entry.data)
    has_metadata = entry.rules >= METADATA_SINCE and METADATA in members
    if not (has_metadata or f'"{RESOLVED}"' in entry.data):
        return entry.data, {}
    if has_metadata:
        del members[METADATA]
    resolved = members.pop(RESOLVED, {})
    return orjson.dumps(members, option=orjson.OPT_SORT_KEYS).decode(), resolved


def join_data(sent: bytes, resolved: dict[str, Any], metadata: dict[str, Any] | None = None) -> bytes:
    beside = {RESOLVED: resolved} if resolved else {}
    if metadata:
        beside[METADATA] = metadata
    if not beside:
        return sent
    settled = orjson.dumps(beside, option=orjson.OPT_SORT_KEYS)
    return settled if sent == b"{}" else settled[:-1] + b"," + sent[1:]


def has_its_data(entry: Entry, attested: str | None = None) -> bool:
    """Whether the salt and the data give the header's hash, or the one that a redaction `attested`."""
    with suppress(TypeError, ValueError, AttributeError):
        salt = bytes.fromhex(entry.salt)
        if len(salt) == 16 and salt.hex() == entry.salt:
            return data_hash(salt, entry.data.encode()) == (attested or entry.data_hash)
    return False
