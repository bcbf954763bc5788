"""The cached Merkle tree, against RFC 6962 worked out the slow way."""

import base64
import hashlib
import random
from functools import cache

import pytest

from evidence_ledger.ledger.audit.tree import Tree
from evidence_ledger.ledger.tlog import merkle


def leaf(number):
    return number.to_bytes(32)


def root(leaves):
    if len(leaves) == 1:
        return leaves[0]
    half = 1 << (len(leaves) - 1).bit_length() - 1
    return hashlib.sha256(b"\1" + root(leaves[:half]) + root(leaves[half:])).digest()


@cache
def root_between(start, end):
    return root([*map(leaf, range(start, end))])


class Log:
    """A synthetic log of any length, which counts the hashes that are read of it."""

    def __init__(self):
        self.kept, self.read = {}, 0

    def hashes(self, start, end):
        self.read += end - start
        return (leaf(number).hex() for number in range(start, end))

    def state(self, _, key):
        return self.kept.get(key)

    def put(self, _, rows):
        self.kept.update(rows)

    def keep(self, size):
        tree = Tree(self, size)
        tree.catch_up()
        tree.save(self)
        self.read = 0
        return self


def leaves(count):
    return [hashlib.sha256(b"\0%d" % number).digest() for number in range(count)]


class Hashes:
    """As much of a store as a tree reads."""

    def __init__(self, hashes):
        self.all, self.cache, self.read = hashes, {}, 0

    def hashes(self, after, until):
        self.read += until - after
        return (value.hex() for value in self.all[after:until])

    def state(self, _, key):
        return self.cache.get(key)


@pytest.mark.parametrize("kept", [0, 256, 600, 1300])
@pytest.mark.parametrize("size", [1, 255, 256, 257, 768, 1025])
def test_the_root_is_the_same_whatever_size_the_cache_was_kept_at(size, kept):
    assert Tree(Log().keep(kept), size).subtree(0, size) == root_between(0, size)


@pytest.mark.parametrize(
    ("kept", "read"),
    [
        pytest.param(1100, 76, id="every full tile is kept"),
        pytest.param(600, 76 + 512, id="two full tiles are not kept yet"),
        pytest.param(0, 1100, id="nothing is kept"),
    ],
)
def test_only_the_hashes_beyond_the_kept_tiles_are_read(kept, read):
    log = Log().keep(kept)
    tree = Tree(log, 1100)

    tree.subtree(0, 1100)

    assert (log.read, bool(tree.computed)) == (read, kept < 1024)


def test_a_log_goes_on_past_its_first_full_tile_of_tiles():
    log, full = Log(), 256 * 256
    log.kept["8/0"] = base64.b64encode(b"".join(map(leaf, range(256)))).decode()
    log.kept["8/1"] = base64.b64encode(root_between(full, full + 256)).decode()
    tree = Tree(log.keep(full + 512), full + 512)

    assert tree.subtree(0, full) == root_between(0, 256)
    assert tree.subtree(full, full + 512) == root_between(full, full + 512)
    assert (log.read, tree.computed) == (0, {})


def test_a_cache_that_is_behind_or_ahead_gives_the_same_proofs_from_few_leaves():
    log, chance = Hashes(leaves(66_000)), random.Random(1)
    sizes = (1, 255, 256, 257, 1000, 65_535, 65_536, 66_000, 700)
    roots = merkle.roots_at(log.all, sizes)
    for size in sizes:
        tree = Tree(log, size)
        tree.catch_up()
        log.cache |= tree.computed
        for index in (0, size - 1, chance.randrange(size)):
            log.read = 0
            proof = merkle.prove_inclusion(Tree(log, size).subtree, index, size)
            assert merkle.check_inclusion(log.all[index], index, size, proof, roots[size])
            assert log.read <= 512
