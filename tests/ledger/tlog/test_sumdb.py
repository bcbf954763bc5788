"""Go's sumdb packages, an independent implementation, accept our keys, checkpoints and proofs."""

import base64
import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest

from evidence_ledger.ledger.audit import prove
from evidence_ledger.ledger.audit.sign import generate_key
from evidence_ledger.ledger.ledger import clerk_of
from support import forger, loops

GOPATH = Path("/usr/share/gocode")


@pytest.fixture
def sumdb(tmp_path):
    if not (shutil.which("go") and (GOPATH / "src/golang.org/x/mod/sumdb").is_dir()):
        (pytest.fail if os.environ.get("CI") else pytest.skip)("needs golang-go and golang-golang-x-mod-dev")
    environment = {
        "HOME": str(tmp_path),
        **os.environ,
        "GO111MODULE": "off",
        "GOPATH": str(GOPATH),
        "CGO_ENABLED": "0",
    }
    program = tmp_path / "sumdb"
    subprocess.run(
        ["go", "build", "-o", program, Path(__file__).with_name("sumdb.go")], env=environment, check=True
    )
    return lambda cases: subprocess.run(
        [program], input=json.dumps(cases).encode(), capture_output=True
    ).stdout.decode()


@pytest.mark.slow
def test_go_accepts_our_proofs_and_signs_the_same_checkpoint(sumdb, ledger, tmp_path):
    key = generate_key("example.com/synthetic", tmp_path / "key")
    ledger.append_many(loops.goal(f"é-{number}") for number in range(300))
    old = ledger.checkpoint(tmp_path / "key")
    ledger.append_many(loops.goal(f"run-{number}") for number in range(477))
    new = ledger.checkpoint(tmp_path / "key")
    records = []
    for row in forger.read(tmp_path / "evidence.db")[::97]:
        header = forger.compact({name: value for name, value in row.items() if name not in forger.UNHASHED})
        records.append(
            {"header": base64.b64encode(header.encode()).decode(), "proof": ledger.prove(row["seq"])}
        )
    cases = {
        "key": key,
        "private": (tmp_path / "key").read_text().strip(),
        "old": old,
        "new": new,
        "consistency": clerk_of(ledger).read(prove.consistency, old_size=300).proof,
        "records": records,
    }
    assert sumdb(cases) == new
    assert sumdb({**cases, "records": [{**records[0], "header": records[1]["header"]}]}).startswith(
        "rejected"
    )
