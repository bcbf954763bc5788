"""The rules for waivers and approvals. Each is admitted on its signature, and counts by the policy."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from msgspec.structs import replace

from ....errors import Malformed, Reason
from ...policy.changes import Change
from ...policy.model import FILE, NO_POLICY, Policy
from ...records import Recorded, View, Write
from ..case import Case
from ..findings import fates, raising
from ..records import APPROVALS, LOOPS, Approvals, Finding, Loop, Signed
from ..reviews import extent
from . import signatures

if TYPE_CHECKING:
    from ..events import ChangeApproved, FindingWaived


def statement(case: Case, finding: Finding, reason: str) -> bytes:
    name = f"{finding.run}/{finding.id}"
    return signatures.waiver_statement(case.run, name, finding.raised_at, case.change_id or case.tree, reason)


def may_waive(view: View, loop: Loop, event: Recorded[FindingWaived]) -> list[Reason]:
    case = Case(view, event.run, loop)
    if (finding := fates.named(case, event.data.finding)) is None:
        return [unknown_finding(event.data.finding)]
    try:
        signed = statement(case, finding, event.data.reason)
        key = signatures.signer(event.data.signature, signed, needs_touch=event.rules >= 3)
    except Malformed as error:
        return [_bad_signature("this finding, change and reason", error)]
    return unlisted(loop.policy, key)


def may_approve(event: Recorded[ChangeApproved]) -> list[Reason]:
    try:
        approver(event.data, needs_touch=event.rules >= 3)
    except Malformed as error:
        return [_bad_signature("this change and reason", error)]
    return []


def unknown_finding(name: str) -> Reason:
    return Reason(
        "loop.unknown_finding", f"this run has no finding {name[:300]!r}. `loop findings` lists them."
    )


def unlisted(policy: Policy, key: str) -> list[Reason]:
    if signatures.name_of(policy, key):
        return []
    where = f"trust.people of the committed {FILE}" if policy.is_set else "a policy, since this run has none"
    return [Reason("signature.unlisted_key", f"the key {key} is not in {where}. Ask a person who is listed.")]


def waived(view: View, loop: Loop, event: Recorded[FindingWaived]) -> Iterator[Write]:
    case, data = Case(view, event.run, loop), event.data
    if finding := fates.named(case, data.finding):
        key = signatures.signer(data.signature, statement(case, finding, data.reason), needs_touch=False)
        others = (waiver for waiver in finding.waivers if waiver.key != key)
        signed = Signed(key, data.reason, event.seq, event.run, case.tree)
        yield raising.write(replace(raising.settled_in(event.run, finding), waivers=(*others, signed)))
    yield LOOPS, event.run, replace(loop, stops=loop.stops.after_progress())


def approved(view: View, event: Recorded[ChangeApproved]) -> Iterator[Write]:
    data, change = event.data, approved_change(event.data)
    signed = Signed(approver(data), data.reason, event.seq, tree=data.tree, change=change)
    before = (view.get(APPROVALS, data.change_id) or Approvals()).signed
    others = (each for each in before if (each.key, each.tree) != (signed.key, signed.tree))
    yield APPROVALS, data.change_id, Approvals((signed, *others))
    yield from extent.filed(view, change, NO_POLICY)


def approved_change(data: ChangeApproved) -> Change:
    """It has only what the signature covers."""
    if data.files and data.files.versions:
        return extent.listed(data.files, data.tree, data.change_id)
    return Change(None, data.tree, data.change_id)


def approver(data: ChangeApproved, *, needs_touch: bool = False) -> str:
    """The fingerprint of the key. Raises Malformed unless the signature holds."""
    signed = signatures.approval_statement(approved_change(data), data.reason)
    return signatures.signer(data.signature, signed, needs_touch=needs_touch)


def _bad_signature(subject: str, error: Malformed) -> Reason:
    return Reason("signature.invalid", f"the signature does not hold for {subject}: {error}. Ask a person.")
