"""A person's approvals of a change, as they travel: the `data` of each on a line, with its signature."""

from collections.abc import Iterable
from typing import Any

from ...errors import Malformed
from ...projections import engine
from ...projections.loops.people import signing
from ...projections.policy.changes import Change
from ...projections.records import Recorded

TYPE = "change.approved"
MAX_APPROVALS = 20


def written(approvals: Iterable[str]) -> bytes:
    """The latest few. One change has several only if it was approved on several trees."""
    return "".join(f"{data}\n" for data in list(approvals)[-MAX_APPROVALS:]).encode()


def subject(data: str) -> tuple[Change, str]:
    """The change, and the fingerprint of the key that approved it."""
    approval = engine.read(TYPE, data, engine.RULES)
    return signing.approved_change(approval), signing.approver(approval)


def opened(content: bytes) -> list[Recorded[Any]]:
    """Raises Malformed unless each signature holds. Whose key made it is for the policy to judge."""
    lines = content.splitlines()
    if len(lines) > MAX_APPROVALS:
        raise Malformed(f"it has more than {MAX_APPROVALS} lines")
    data = (engine.read(TYPE, line, engine.RULES) for line in lines)
    events = [
        Recorded(0, engine.RULES, "", TYPE, "", None, None, (), "", None, "", one, {}, "") for one in data
    ]
    if reasons := [reason for event in events for reason in signing.may_approve(event)]:
        raise Malformed(reasons[0].message)
    return events
