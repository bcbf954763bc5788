"""Reads IDKMesh's observations and outcome records as the `data` of `outcome.observed`."""

from typing import Any

from .base import Name, Open, validate
from .errors import Malformed
from .plan_events import ActualCost, OutcomeObserved

_LABELS = ("schema_version", "kind")


class _OutcomeRecord(Open):
    plan_id: Name
    observed_process: dict[str, Any]


def read_outcome(document: object) -> dict[str, Any]:
    """An observation may lack its plan_id, so its fields are checked only once the caller has added one."""
    if not isinstance(document, dict):
        raise Malformed("should be an object: an observation or an outcome record")
    if "observed_process" not in document:
        # People write these by hand, so an unknown field is more likely a misspelt one than a new one.
        return {name: value for name, value in document.items() if name not in _LABELS and value is not None}
    fields = document | validate(_OutcomeRecord, document).observed_process
    data = {name: fields[name] for name in OutcomeObserved.model_fields if fields.get(name) is not None}
    if isinstance(cost := data.get("actual_cost"), dict):
        data["actual_cost"] = {name: cost[name] for name in ActualCost.model_fields if name in cost}
    return data | {"imported": True}
