"""Reads IDKMesh's observations and outcome records as the `data` of `outcome.observed`."""

from difflib import get_close_matches
from typing import Any

from ...errors import Malformed
from ...schemas.base import Name, Open, validate
from .events import ActualCost, OutcomeObserved

_LABELS = ("schema_version", "kind")
_FIELDS = [name for name in OutcomeObserved.model_fields if name not in ("arm", "precision")]
"""Those two are the ledger's own. In a document they may mean anything."""


class _OutcomeRecord(Open):
    plan_id: Name
    observed_process: dict[str, Any]


def read_outcome(document: object) -> dict[str, Any]:
    """An observation may lack its plan_id, so its fields are checked only once the caller has added one."""
    if not isinstance(document, dict):
        raise Malformed("should be an object: an observation or an outcome record")
    if "observed_process" not in document:
        return _observation(document)
    fields = document | validate(_OutcomeRecord, document).observed_process
    data = {name: fields[name] for name in _FIELDS if fields.get(name) is not None}
    if isinstance(cost := data.get("actual_cost"), dict):
        data["actual_cost"] = {name: cost[name] for name in ActualCost.model_fields if name in cost}
    return data | {"imported": True}


def _observation(document: dict[str, Any]) -> dict[str, Any]:
    """People write these by hand. A misspelt field would lose a measurement, and any other is only noted."""
    unread = sorted(document.keys() - {*_FIELDS, *_LABELS})
    for name in unread:
        if meant := get_close_matches(name[:80].lower(), _FIELDS, 1):
            raise Malformed(f"{name[:80]}: is not a known field; rename it to {meant[0]}, or remove it")
    data = {name: document[name] for name in _FIELDS if document.get(name) is not None}
    if unread and isinstance(limitations := data.get("limitations", []), list):
        note = f"Fields of the observation that were not read: {', '.join(unread)}."
        data["limitations"] = [*limitations, note]
    return data
