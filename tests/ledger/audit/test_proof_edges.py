"""The stored tree and its proofs, against RFC 6962 worked out the slow way."""

import base64
import hashlib
from functools import cache

import pytest

from evidence_ledger import Malformed, Tampered, TamperedEntry, UsageError, generate_key
from evidence_ledger.ledger.audit import prove
from evidence_ledger.ledger.audit.tree import Tree
from evidence_ledger.ledger.ledger import clerk_of
from support import forger, loops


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


@pytest.mark.parametrize("kept", [0, 256, 600, 1300])
@pytest.mark.parametrize("size", [1, 255, 256, 257, 768, 1025])
def test_the_root_is_the_same_whatever_size_the_cache_was_kept_at(size, kept):
    assert Tree(Log().keep(kept), size).subtree(0, size) == root_between(0, size)


@pytest.mark.parametrize(("kept", "read"), [(1100, 76), (600, 76 + 512), (0, 1100)])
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


@pytest.fixture
def signed(ledger, tmp_path):
    """The checkpoint of four entries."""
    generate_key("example.com/synthetic", tmp_path / "key")
    ledger.append_many(map(loops.goal, "abcd"))
    return ledger.checkpoint(tmp_path / "key")


def consistency(ledger, old_size):
    return [*map(base64.b64decode, clerk_of(ledger).read(prove.consistency, old_size=old_size).proof)]


def test_a_checkpoint_is_shown_to_extend_every_earlier_size(ledger, signed, tmp_path):
    a, b, c, d = (bytes.fromhex(row["hash"]) for row in forger.read(tmp_path / "evidence.db"))

    proofs = [consistency(ledger, size) for size in range(5)]

    assert proofs == [[], [b, root([c, d])], [root([c, d])], [c, d, root([a, b])], []]
    for size in (-1, 5):
        with pytest.raises(UsageError, match="from 0 to the checkpoint's 4"):
            consistency(ledger, size)


def test_a_log_that_was_cut_below_its_checkpoint_proves_nothing(ledger, signed, tmp_path):
    forger.sql(tmp_path / "evidence.db", "DELETE FROM events WHERE seq = 4")

    for ask in (lambda: ledger.prove(4), lambda: consistency(ledger, 0)):
        with pytest.raises(Tampered, match="cut off"):
            ask()


def test_no_proof_is_made_against_a_checkpoint_without_a_signature(ledger, signed):
    with pytest.raises(Malformed, match="the checkpoint"):
        ledger.prove(1, checkpoint=signed.partition("\n\n")[0] + "\n\nunsigned\n")


def test_the_redaction_of_one_entry_does_not_excuse_changed_data_in_another(ledger, signed, tmp_path):
    ledger.redact(2, "/objective", reason="A secret")
    forger.sql(tmp_path / "evidence.db", "UPDATE events SET data = '{}' WHERE seq = 1")

    with pytest.raises(TamperedEntry, match="entry 1 has data"):
        ledger.prove(1)


def test_only_the_record_of_a_redaction_excuses_changed_data(ledger, signed, tmp_path):
    rows = forger.read(tmp_path / "evidence.db")
    forger.edit(rows[0], objective="Something easier")
    cover = {"name": "trial", "data_hash": forger.salted(rows[0])}
    rows.append(forger.following(rows[-1], "cohort.registered", cover, run=None))
    forger.write(tmp_path / "evidence.db", forger.rechained(rows, keep_data_hashes=[1]))

    with pytest.raises(TamperedEntry, match="entry 1 has data"):
        ledger.prove(1)
