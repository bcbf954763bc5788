"""Makes a verifier pool whose live evidence is the ledger's own history."""

from typing import Any

from pydantic import Field

from ..errors import Malformed, within
from ..formats.files import Document
from ..projections.plans import digests
from ..projections.plans.fields import PositiveCount
from ..projections.plans.inputs import MAX_VERIFIERS, POOL_FORMAT, VerifierPool, WorkUnit
from ..schemas.base import Instant, Name, Open, Text, validate
from .clerk import Clerk
from .planning import read_document
from .reads.pools import track_records

_NOT_FROM_HISTORY = {"shift_warning": False, "known_bad_probe_trials": 0, "known_bad_probe_breaches": 0}
_LIMITATION = "Reliability is the share of approvals that held, in the ledger up to entry"


class _Listed(Open):
    id: Name
    reliability: dict[str, Any] = Field(default_factory=dict)


class _Verifiers(Open):
    """A pool that may lack what the WorkUnit and the ledger supply."""

    task_domain: Name
    captured_at: Instant | None = None
    reliability_max_age_days: PositiveCount = 90
    verifier_candidates: list[_Listed] = Field(min_length=1, max_length=MAX_VERIFIERS)
    limitations: list[Text] = Field(default_factory=list)


def verifier_pool(clerk: Clerk, work_unit: Document, verifiers: Document, at: str | None) -> dict[str, Any]:
    unit, _ = read_document(WorkUnit, work_unit, "work_unit")
    if unit.provenance.source_revision is None:
        raise Malformed("work_unit.provenance.source_revision: is required; a pool is bound to it")
    listed, document = read_document(_Verifiers, verifiers, "verifiers")
    records = clerk.read(
        track_records,
        verifiers=[one.id for one in listed.verifier_candidates],
        domain=listed.task_domain,
        max_age_days=listed.reliability_max_age_days,
        captured_at=at or listed.captured_at,
    )
    candidates = [
        given | {"reliability": _NOT_FROM_HISTORY | one.reliability | records.verifiers[one.id]}
        for given, one in zip(document["verifier_candidates"], listed.verifier_candidates, strict=True)
    ]
    own = (
        f"{_LIMITATION} {records.size} (hash {records.head}). Objections and unfollowed work are not counted."
    )
    pool = {
        **POOL_FORMAT,
        **document,
        "source_revision": unit.provenance.source_revision,
        "work_unit_id": unit.id,
        "captured_at": records.captured_at,
        "reliability_max_age_days": listed.reliability_max_age_days,
        "verifier_candidates": candidates,
        "limitations": [*(text for text in listed.limitations if not text.startswith(_LIMITATION)), own],
    }
    with within("verifiers"):
        validate(VerifierPool, pool)
    return digests.normalised_pool(pool)
