"""One entry, shown to be in a signed log to someone who does not have the log."""

import base64
import json

import pytest

from support import forger, loops
from support.saving import SAVED


def with_entry(proof, **changes):
    first, extra, rest = proof.split("\n", 2)
    entry = {**json.loads(base64.b64decode(extra[6:])), **changes}
    return f"{first}\nextra {base64.b64encode(json.dumps(entry).encode()).decode()}\n{rest}"


@pytest.mark.parametrize("saved", [name for name in SAVED if name != "blank lines"])
def test_a_proof_is_checked_without_the_ledger(shell, path, kept, key, saved):
    proof, row = shell("prove", 2).out, forger.read(path)[1]
    path.unlink()
    proven = shell("verify-proof", "--key", key, "--json", stdin=SAVED[saved](proof)).json
    assert proven == {
        "passed": True,
        "reasons": [],
        "origin": "example.com/synthetic",
        "size": 6,
        "entry": row,
    }


def test_a_proof_given_as_a_checkpoint_is_a_mistake_and_not_tampering(shell, kept, key, tmp_path):
    (tmp_path / "proof").write_bytes(shell("prove", 1).out.encode())
    for command in (("verify", "--key", key), ("replay", "--key", key), ("prove", 2)):
        assert "this is a proof, not a checkpoint" in shell(*command, "--checkpoint", "proof", code=2).err


def test_withheld_data_takes_its_salt_with_it(shell, kept, key):
    proof = shell("prove", 2, "--withhold-data").out
    entry = shell("verify-proof", "-", "--key", key, "--json", stdin=proof).json["entry"]
    assert (entry["data"], entry["salt"], entry["id"]) == (None, None, "out")
    assert "withheld" in shell("verify-proof", "-", "--key", key, stdin=proof).out


def test_a_proof_outlives_a_redaction_and_a_new_one_withholds_the_data(shell, kept, key):
    earlier = shell("prove", 2, "--withhold-data").out
    shell("redact", 2, "/summary", "--reason", "leak")
    assert shell("prove", 2).out == earlier


@pytest.mark.parametrize(
    "changes",
    [
        {"data": "{}"},
        {"salt": None},
        {"data": None},
        {"actor_id": "x"},
        {"seq": 3},
        {"hash": 1},
        {"run": [{}]},
    ],
)
def test_a_changed_entry_does_not_hold(shell, kept, key, changes):
    proof = with_entry(shell("prove", 2).out, **changes)
    assert shell("verify-proof", "-", "--key", key, "--json", stdin=proof, code=3).json["passed"] is False


def test_no_line_of_a_proof_can_be_dropped_or_replaced(shell, kept, key):
    lines, others = shell("prove", 2).out.split("\n"), shell("prove", 5).out.split("\n")
    for number in range(len(lines) - 1):
        for replacement in ([], [others[3]]):
            proof = "\n".join([*lines[:number], *replacement, *lines[number + 1 :]])
            assert shell("verify-proof", "-", "--key", key, stdin=proof, code=None).code in (2, 3)


def test_a_proof_needs_a_checkpoint_that_covers_its_entry(shell, path, key, tmp_path):
    assert "no signed checkpoint" in shell("prove", 1, code=2).err
    (tmp_path / "old").write_bytes(shell("checkpoint", "--key", "key").out.encode())
    shell("append", "-", stdin=loops.goal("late"))
    assert "not entry 7" in shell("prove", 7, code=2).err
    for seq in (0, 8, 10**30):
        assert "no entry" in shell("prove", seq, code=2).err
    assert "\n7\n" in shell("prove", 7, "--key", "key").out
    assert "\n6\n" in shell("prove", 1, "--checkpoint", "old").out


@pytest.mark.parametrize(
    ("command", "advice"),
    [
        ("prove 1", "add --key KEYFILE"),
        ("verify-proof", "'--key'. The verifier key that `keygen` printed"),
        ("anchor --tsa http://tsa.invalid/", "'--tsa-cert'. The root certificate"),
        ("checkpoint", "keygen ORIGIN --output KEYFILE"),
        ("verify --checkpoint kept", "also needs --key"),
        ("replay --key kept", "also needs --checkpoint"),
    ],
)
def test_the_plainest_spelling_of_a_command_says_what_to_add(shell, path, command, advice):
    assert advice in shell(*command.split(), code=2).err


def test_a_rewritten_log_gives_no_proof(shell, path, kept):
    rows = forger.read(path)
    forger.edit(rows[3], note="x")
    forger.write(path, forger.rechained(rows))
    assert "rewritten" in shell("prove", 1, code=3).err


def test_changed_data_gives_no_proof(shell, path, kept):
    forger.sql(path, "UPDATE events SET data = '{}' WHERE seq = 2")
    assert "entry 2" in shell("prove", 2, code=3).err


@pytest.mark.parametrize("state", ["A" * 43 + "=", "nonsense", b"\xff"])
def test_a_bad_tree_cache_is_mended_and_never_believed(shell, ledger, path, key, state):
    ledger.append_many(loops.goal(f"run-{number}") for number in range(300))
    proof = shell("prove", 300, "--key", "key").out
    honest = forger.sql(path, "SELECT state FROM _tree WHERE node = '8/0'")
    forger.sql(path, "UPDATE _tree SET state = ? WHERE node = '8/0'", state)
    assert shell("prove", 300).out == proof
    assert forger.sql(path, "SELECT state FROM _tree WHERE node = '8/0'") == honest
