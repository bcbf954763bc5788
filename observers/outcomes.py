"""Records predictions and outcomes, for every face."""

from collections.abc import Mapping
from contextlib import suppress
from datetime import datetime
from typing import Any

from ..errors import Malformed, UsageError, within
from ..formats import dates, files, strict_json
from ..ledger.clerk import Clerk
from ..ledger.entry import Receipt
from ..ledger.planning import FrozenPlan, merged
from ..ledger.write.uploads import Attachments
from ..projections.plans import reads as plans
from ..projections.plans.events import OutcomeObserved, PlanRecorded
from ..projections.plans.outcome_documents import read_outcome
from ..schemas.base import validate, validate_json
from . import recording


def record_plan(
    clerk: Clerk, data: dict[str, Any], run: str | None, event_id: str | None, attachments: Attachments | None
) -> FrozenPlan:
    plan_id = validate_json(PlanRecorded, strict_json.encode(data)).plan_id
    receipt = recording.record(
        clerk, "plan.recorded", run or data["subject"], data, event_id, attachments=attachments
    )
    # A plan that was recorded before stays in its first run.
    standing = clerk.read(plans.standing, plan_id=plan_id)
    return FrozenPlan(plan_id, standing.run, receipt, data, standing.status.arm)


def of_run(
    clerk: Clerk, run: str, data: Mapping[str, Any], event_id: str | None, attachments: Attachments | None
) -> Receipt:
    """`observed_at` may be a day, and counts at the precision with which it is written."""
    data = dict(data)
    if isinstance(when := data.get("observed_at"), datetime):
        data["observed_at"] = when.isoformat()
    elif when is not None:
        try:
            data["observed_at"], data["precision"] = dates.read(str(when))
        except ValueError as error:
            raise Malformed(f"observed_at: {error}") from None
    return recording.record(clerk, "outcome.recorded", run, data, event_id, attachments=attachments)


def of_plan(
    clerk: Clerk,
    event_type: str,
    data: dict[str, Any],
    run: str | None,
    event_id: str | None,
    attachments: Attachments | None,
) -> Receipt:
    with suppress(ValueError):  # the event's own model takes or names any other spelling
        start, precision = dates.read(str(data.get("observed_at")))
        if precision in ("day", "minute"):  # the rules take a second for a span by themselves
            data = {"precision": precision, **data, "observed_at": start}
    # The ledger moves an outcome to its plan's run. If there is no such plan, the refusal needs a place.
    return recording.record(
        clerk, event_type, run or data["plan_id"], data, event_id, attachments=attachments
    )


def from_document(path: files.StrPath, plan_id: str | None, more: Mapping[str, Any]) -> dict[str, Any]:
    """The `data` of an IDKMesh observation or outcome record, with `more` measurements."""
    document = files.read_json(path)
    with within(files.label(path)):
        data = read_outcome(document)
        validate(OutcomeObserved, {"plan_id": "-", "outcome": "unknown"} | data)
    if plan_id and data.get("plan_id", plan_id) != plan_id:
        raise UsageError(f"{files.label(path)} is the outcome of {data['plan_id']}, not of {plan_id}")
    if "observed_at" in data and "observed_at" in more:  # another time could hide that the outcome came first
        raise UsageError(f"{files.label(path)} has its own observed_at. Leave --observed-at out.")
    return merged(data, more)
