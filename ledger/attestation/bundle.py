"""What a passing run's in-toto statement says."""

from datetime import UTC, datetime
from hashlib import sha256

import msgspec

from ...formats import times
from ...projections.loops.case import is_git_id
from ...projections.policy.model import FILE, Policy
from ..tlog import intoto
from ..tlog.note import Signer

VERIFIER = "urn:evidence-ledger:gate:1"


def bundle(attestation: bytes, tree: str | None, policy: Policy | None, signer: Signer) -> bytes:
    """The policy is given whole, as JSON, since a run records what its file meant and not the file."""
    subjects = [{"name": "attestation", "digest": {"sha256": sha256(attestation).hexdigest()}}]
    if tree and is_git_id(tree):
        subjects.insert(0, {"name": "code", "digest": {"gitTree": tree}})
    policies = [intoto.inline(FILE, "application/json", msgspec.json.encode(policy))] if policy else []
    predicate = {
        "verifier": {"id": VERIFIER, "policies": policies},
        "timeCreated": times.spell(datetime.now(UTC)),
        "properties": ["EVIDENCE_LEDGER_GATE_PASSED", *(["EVIDENCE_LEDGER_POLICY_MET"] if policy else [])],
    }
    return intoto.bundle(signer, subjects, predicate)
