"""Whether one entry, taken on its own, holds the data that a hash commits to."""

from contextlib import suppress

from ..entry import Entry, data_hash


def has_its_data(entry: Entry, attested: str | None = None) -> bool:
    """Whether the salt and the data give the header's hash, or the one that a redaction `attested`."""
    with suppress(TypeError, ValueError, AttributeError):
        salt = bytes.fromhex(entry.salt)
        if len(salt) == 16 and salt.hex() == entry.salt:
            return data_hash(salt, entry.data.encode()) == (attested or entry.data_hash)
    return False
