"""The Merkle tree over a stored log, with a cache that makes a proof cost about a thousand hashes.

`_tree` keeps every eighth level, in tiles of up to 256 hashes. It is derived data that anyone with the
file can edit, so whatever is made from it is checked against a signed root, and nothing is signed from it.
"""

from base64 import b64encode
from contextlib import suppress

from ...errors import Tampered
from ..stores.base import TREE, Snapshot, Transaction
from ..tlog import merkle
from ..tlog.note import from_base64

LAST_CHECKPOINT = "checkpoint"
"""The key under which `_tree` also keeps the last signed checkpoint, for `prove` to offer."""

_HEIGHT = 8
_WIDTH = 1 << _HEIGHT


class Tree:
    """The tree of the first `size` entries. What the cache lacks is computed, and `save` keeps it."""

    def __init__(self, log: Snapshot, size: int, *, cached: bool = True) -> None:
        self._log, self._size, self._cached = log, size, cached
        self._tiles: dict[tuple[int, int], list[bytes]] = {}
        self.computed: dict[str, str] = {}

    def subtree(self, start: int, end: int) -> bytes:
        """`start` is a multiple of the largest power of two in the length, as in every proof."""
        length = end - start
        if length & (length - 1):
            middle = merkle.split(start, end)
            return merkle.node(self.subtree(start, middle), self.subtree(middle, end))
        level = (length.bit_length() - 1) // _HEIGHT * _HEIGHT
        index, offset = divmod(start >> level, _WIDTH)
        if (level, index) not in self._tiles:
            self._tiles[level, index] = self._tile(level, index)
        return merkle.root_of(self._tiles[level, index][offset : offset + (length >> level)])

    def catch_up(self) -> None:
        """Computes whatever any proof in this tree could need."""
        for level in range(_HEIGHT, self._size.bit_length(), _HEIGHT):
            for index in range(-(-(self._size >> level) // _WIDTH)):
                self._tile(level, index)

    def save(self, transaction: Transaction) -> None:
        transaction.put(TREE, self.computed.items())

    def _tile(self, level: int, index: int) -> list[bytes]:
        first = index * _WIDTH
        width = min(_WIDTH, (self._size >> level) - first)
        if level == 0:
            return self._leaves(first, width)
        key = f"{level}/{index}"
        packed = from_base64(self.computed.get(key) or (cached(self._log, key) if self._cached else ""))
        hashes = [packed[at : at + 32] for at in range(0, min(len(packed) // 32, width) * 32, 32)]
        if len(hashes) < width:
            below = range(first + len(hashes), first + width)
            hashes += (merkle.root_of(self._tile(level - _HEIGHT, tile)) for tile in below)
            self.computed[key] = b64encode(b"".join(hashes)).decode()
        return hashes

    def _leaves(self, first: int, width: int) -> list[bytes]:
        with suppress(ValueError, TypeError):
            if len(leaves := list(map(bytes.fromhex, self._log.hashes(first, first + width)))) == width:
                return leaves
        raise Tampered(
            f"an entry from {first + 1} to {first + width} is missing or has no hash. Run `verify`."
        )


def cached(log: Snapshot, key: str) -> str:
    """Empty where the cache has nothing that could be of use."""
    with suppress(Tampered):
        if isinstance(value := log.state(TREE, key), str):
            return value
    return ""
