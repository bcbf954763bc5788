"""IDKMesh's digests: `sha256:` and the hash of what `json.dumps` writes with sorted keys and no spaces.

They are taken of documents as they were parsed, never of models: `1.0` and `1` give different digests.
orjson cannot stand in here, since it spells some floats differently.
"""

import json
from hashlib import sha256
from typing import Any

from ...formats import times

AVE_POLICY, AVE_VERSION = AVE = "ave-core", "0.1"


def digest(value: object) -> str:
    """Of a plan, or of anything else but a WorkUnit. Text beyond ASCII is escaped."""
    return _digest(value, escaped=True)


def work_unit_digest(work_unit: object) -> str:
    """Text beyond ASCII stays raw."""
    return _digest(work_unit, escaped=False)


def input_digest(inputs: dict[str, Any], policy_version: str = AVE_VERSION) -> str:
    return digest(
        {
            "work_unit": inputs["work_unit"],
            "evaluator_plan": inputs["evaluator_plan"],
            "verifier_observation_pool": normalised_pool(inputs["verifier_pool"]),
            "ave_policy_version": policy_version,
        }
    )


def normalised_pool(pool: dict[str, Any]) -> dict[str, Any]:
    """One spelling for all valid pools that differ only in order, time zone or the case of a word."""
    verifiers = sorted(pool["verifier_candidates"], key=lambda verifier: verifier["id"])
    normal = pool | {
        "captured_at": short_time(pool["captured_at"]),
        "source_revision": pool["source_revision"].strip().lower(),
        "verifier_candidates": [_normalised_verifier(verifier) for verifier in verifiers],
    }
    if "limitations" in pool:
        normal["limitations"] = sorted(set(pool["limitations"]))
    return normal


def short_time(text: str) -> str:
    """In UTC, ending in `Z`, with a fraction only if it is not zero."""
    return times.canonical(text).replace(".000000Z", "Z")


def _normalised_verifier(verifier: dict[str, Any]) -> dict[str, Any]:
    reliability = dict(verifier["reliability"])
    reliability["basis"] = reliability["basis"].strip().lower()
    if reliability.get("observed_at") is not None:
        reliability["observed_at"] = short_time(reliability["observed_at"])
    if "source_refs" in reliability:
        reliability["source_refs"] = sorted(reliability["source_refs"])
    validators = sorted(verifier["supported_validator_ids"])
    return verifier | {"supported_validator_ids": validators, "reliability": reliability}


def _digest(value: object, *, escaped: bool) -> str:
    text = json.dumps(value, sort_keys=True, separators=(",", ":"), ensure_ascii=escaped)
    return f"sha256:{sha256(text.encode()).hexdigest()}"
