"""A verifier written from docs/reference/format.md alone agrees with the ledger."""

import json
import re
from base64 import b64decode
from hashlib import sha256

import pytest
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PublicKey

from evidence_ledger import Refused
from support import forger, loops
from support.samples import PROJECT

PAGE = (PROJECT / "docs/reference/format.md").read_text(encoding="utf-8")
COLUMNS = re.findall(r"^\| `(\w+)` \| (?:integer|text)", PAGE, re.MULTILINE)


def leaf(entry):
    header = {name: entry[name] for name in COLUMNS[:14]}
    text = json.dumps(header, sort_keys=True, separators=(",", ":"), ensure_ascii=False)
    return sha256(b"\0" + text.encode()).digest()


def first_bad(entries):
    records = [json.loads(entry["data"]) for entry in entries if entry["type"] == "data.redacted"]
    attested, prev = {record["seq"]: record["data_hash"] for record in records}, "0" * 64
    for seq, entry in enumerate(entries, 1):
        salted = sha256(bytes.fromhex(entry["salt"]) + entry["data"].encode()).hexdigest()
        expected = (1, seq, prev, leaf(entry).hex(), attested.get(seq, entry["data_hash"]))
        found = (entry["v"], entry["seq"], entry["prev"], entry["hash"], salted)
        if found != expected or not re.fullmatch("[0-9a-f]{32}", entry["salt"]):
            return seq
        prev = entry["hash"]
    return None


def redacted_since(entries, size):
    records = (entry for entry in entries[size:] if entry["type"] == "data.redacted")
    return [seq for record in records if (seq := json.loads(record["data"])["seq"]) <= size]


def attachment_states(entries, kept):
    """`kept` gives the salt and the content of an attachment, or None."""
    records = (json.loads(entry["data"]) for entry in entries if entry["type"] == "attachments.erased")
    erased = {(one["seq"], one["digest"]) for record in records for one in record["attachments"]}
    states = {}
    for entry in (entry for entry in entries if entry["rules"] >= 3):
        for name, listed in json.loads(entry["data"]).get("_resolved", {}).get("attachments", {}).items():
            if (found := kept(entry["seq"], name, listed["digest"])) is None:
                states[name] = "erased" if (entry["seq"], listed["digest"]) in erased else "withheld"
            else:
                is_sound = (sha256(found).hexdigest(), len(found) - 16) == (listed["digest"], listed["size"])
                states[name] = "present" if is_sound else "altered"
    return states


def split(size):
    return max(2**power for power in range(64) if 2**power < size)


def root(leaves):
    if len(leaves) == 1:
        return leaves[0]
    return sha256(b"\1" + root(leaves[: split(len(leaves))]) + root(leaves[split(len(leaves)) :])).digest()


def climb(value, index, size, path):
    if size == 1:
        return value
    if index < (left := split(size)):
        return sha256(b"\1" + climb(value, index, left, path[:-1]) + path[-1]).digest()
    return sha256(b"\1" + path[-1] + climb(value, index - left, size - left, path[:-1])).digest()


def opened(note, key):
    name, key_id, public = key.split("+", 2)
    origin, size, encoded, gap, signature, end = note.split("\n")
    dash, signer, signed = signature.split(" ")
    assert (origin, gap, dash, signer, end) == (name, "", "—", name, "")
    assert (
        b64decode(signed)[:4].hex()
        == key_id
        == sha256(f"{name}\n".encode() + b64decode(public)).hexdigest()[:8]
    )
    body = f"{origin}\n{size}\n{encoded}\n".encode()
    Ed25519PublicKey.from_public_bytes(b64decode(public)[1:]).verify(b64decode(signed)[4:], body)
    return int(size), b64decode(encoded)


@pytest.fixture
def entries(shell, ledger):
    run = 'a "run" \\ é\u2028😀'
    actor = {"id": "gen", "model": "deepseek-r1-distill-llama-70b"}
    ledger.append_many([loops.goal(run, cost=1e22, text="\0\n"), loops.output(run, actor=actor)])
    loops.refusal(ledger, loops.route("complete", run))
    ledger.redact(2, "/summary", reason="a leak")
    ledger.redact(2, "/artifacts", reason="another")
    return [json.loads(line) for line in shell("export").out.split("\n")[:-1]]


def test_the_page_verifies_an_export_and_the_file(entries, tmp_path):
    assert [list(entry) for entry in entries] == [COLUMNS] * 5
    assert first_bad(entries) is first_bad(forger.read(tmp_path / "evidence.db")) is None
    entries[1]["data"] += " "
    assert first_bad(entries) == 2


def test_the_page_verifies_attachments_in_a_folder_and_in_the_file(shell, ledger, tmp_path):
    attached = {
        "large": bytes(range(256)) * 4000,
        "empty": b"",
        "secret": b"hunter2",
        "lost": b"",
        "bad": b"1",
    }
    ledger.append(loops.goal(), attachments=attached)
    ledger.redact_text("hunter2", reason="a leak", repo="/")
    forger.sql(tmp_path / "evidence.db", "DELETE FROM _attachments WHERE name = 'lost'")
    entries = shell("export", "--attachments", "files").lines

    def in_folder(seq, name, digest):
        return path.read_bytes() if (path := tmp_path / "files" / digest).exists() else None

    def in_file(seq, name, digest):
        query = "SELECT bytes FROM _attachments WHERE seq = ? AND name = ? ORDER BY part"
        return b"".join(part for (part,) in forger.sql(tmp_path / "evidence.db", query, seq, name)) or None

    expected = {one.name: one.state for one in ledger.attachments(1)}
    assert first_bad(entries) is None
    assert set(expected.values()) == {"present", "erased", "withheld"}
    assert attachment_states(entries, in_folder) == attachment_states(entries, in_file) == expected
    forger.sql(
        tmp_path / "evidence.db", "UPDATE _attachments SET bytes = x'30' WHERE name = 'bad' AND part = 1"
    )
    assert attachment_states(entries, in_file) == expected | {"bad": "altered"}


def test_the_page_tells_which_redactions_a_checkpoint_does_not_vouch_for(shell, ledger, entries):
    key = shell("keygen", "example.com/synthetic", "--output", "key").out.strip()
    note = shell("checkpoint", "--key", "key").out
    ledger.redact(1, "/objective", reason="a leak")
    entries = [json.loads(line) for line in ledger.export()]

    assert redacted_since(entries, opened(note, key)[0]) == [1]
    with pytest.raises(Refused, match="entry 1 was redacted after the checkpoint"):
        ledger.verify(checkpoint=note, key=key)


def test_the_page_verifies_a_checkpoint_and_its_proofs(shell, entries):
    key = shell("keygen", "example.com/synthetic", "--output", "key").out.strip()
    assert opened(shell("checkpoint", "--key", "key").out, key) == (5, root(list(map(leaf, entries))))
    for seq in range(1, 6):
        head, note = shell("prove", seq).out.split("\n\n", 1)
        first, extra, index, *path = head.split("\n")
        entry, (size, signed_root) = json.loads(b64decode(extra.removeprefix("extra "))), opened(note, key)
        assert (first, index) == ("c2sp.org/tlog-proof@v1", f"index {entry['seq'] - 1}")
        assert climb(leaf(entry), seq - 1, size, list(map(b64decode, path))) == signed_root
