"""The tree against its definition, and against the published vectors."""

import hashlib
import json

import pytest

from evidence_ledger import LedgerError
from evidence_ledger.ledger.tlog import merkle
from evidence_ledger.ledger.tlog import note as notes
from support.samples import sample


def leaves(count):
    return [hashlib.sha256(b"\0%d" % number).digest() for number in range(count)]


def by_definition(hashes):
    if len(hashes) <= 1:
        return hashes[0] if hashes else hashlib.sha256().digest()
    split = max(2**power for power in range(30) if 2**power < len(hashes))
    return hashlib.sha256(b"\1" + by_definition(hashes[:split]) + by_definition(hashes[split:])).digest()


def subtrees(hashes):
    return lambda start, end: merkle.root_of(hashes[start:end])


def spoiled(proof):
    yield [*proof, bytes(32)]
    for index in range(len(proof)):
        yield [*proof[:index], *proof[index + 1 :]]
        yield [*proof[:index], bytes(32), *proof[index + 1 :]]


@pytest.fixture(scope="module")
def vectors():
    return json.loads(sample("merkle/rfc6962-vectors.json").read_bytes())


def test_roots_are_those_of_the_definition():
    hashes = leaves(40)
    expected = {size: by_definition(hashes[:size]) for size in range(41)}
    assert merkle.roots_at(hashes, range(50)) == expected
    assert {size: merkle.root_of(hashes[:size]) for size in range(41)} == expected


def test_every_proof_holds_and_none_survives_a_change():
    hashes = leaves(20)
    for size in range(1, 21):
        root = by_definition(hashes[:size])
        for index in range(size):
            proof = merkle.prove_inclusion(subtrees(hashes), index, size)
            assert merkle.check_inclusion(hashes[index], index, size, proof, root)
            assert not merkle.check_inclusion(hashes[index], index + 1, size, proof, root)
            assert not any(
                merkle.check_inclusion(hashes[index], index, size, p, root) for p in spoiled(proof)
            )
            old, old_root = index + 1, by_definition(hashes[: index + 1])
            proof = merkle.prove_consistency(subtrees(hashes), old, size)
            assert merkle.check_consistency(old, old_root, size, root, proof)
            assert not merkle.check_consistency(old, bytes(32), size, root, proof)
            assert not any(merkle.check_consistency(old, old_root, size, root, p) for p in spoiled(proof))


def test_no_size_asked_for_gives_only_the_empty_root():
    assert merkle.roots_at(leaves(3), []) == {0: by_definition([])}


def test_a_byte_moved_from_one_hash_to_its_sibling_proves_nothing():
    """The two still join to the same bytes, and so to the same root."""
    left, right = hashes = leaves(2)
    root, short, long = by_definition(hashes), left[:-1], left[-1:] + right

    assert not merkle.check_inclusion(short, 0, 2, [long], root)
    assert not merkle.check_consistency(1, short, 2, root, [long])


def test_a_leaf_or_a_sibling_of_another_length_is_no_hash():
    (whole,), short = leaves(1), b"short"

    assert not merkle.check_inclusion(short, 0, 1, [], short)
    assert not merkle.check_inclusion(whole, 0, 2, [short], merkle.node(whole, short))


@pytest.mark.parametrize("old_size", [-1, 0, 2])
def test_an_old_tree_that_is_empty_or_larger_is_not_proven(old_size):
    (root,) = leaves(1)
    assert not merkle.check_consistency(old_size, root, 1, root, [])


def test_the_published_roots(vectors):
    hashes = [hashlib.sha256(b"\0" + bytes.fromhex(leaf)).digest() for leaf in vectors["leaves"]]
    assert [root.hex() for root in merkle.roots_at(hashes, range(9)).values()] == vectors["roots_by_size"]


def test_the_published_proofs_get_their_verdicts(vectors):
    tree = subtrees([bytes.fromhex(leaf) for leaf in vectors["node_hashes_by_level"][0]])
    assert len(vectors["inclusion"]) == len(vectors["consistency"]) == 98
    for case in vectors["inclusion"]:
        leaf, root, *proof = map(bytes.fromhex, (case["leaf_hash"], case["root"], *case["proof"]))
        assert merkle.check_inclusion(leaf, case["index"], case["size"], proof, root) == case["valid"], case
        if case["name"].endswith("/happy-path"):
            assert merkle.prove_inclusion(tree, case["index"], case["size"]) == proof
    for case in vectors["consistency"]:
        old, new, *proof = map(bytes.fromhex, (case["old_root"], case["new_root"], *case["proof"]))
        assert (
            merkle.check_consistency(case["old_size"], old, case["new_size"], new, proof) == case["valid"]
        ), case
        if case["name"].endswith("/happy-path"):
            assert merkle.prove_consistency(tree, case["old_size"], case["new_size"]) == proof


def test_the_published_notes_get_their_verdicts(vectors):
    for case in vectors["signed_notes"]:
        try:
            names = notes.open_note(case["note"], list(map(notes.VerifierKey.parse, case["verifier_keys"])))[
                1
            ]
        except LedgerError:
            names = []
        assert (bool(names), names) == (case["valid"], case["verified_names"]), case["name"]
