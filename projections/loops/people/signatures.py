"""What a person signs, and whose signatures a policy takes.

A statement is one line of JSON that names all that it is about, so that its signature fits nothing else.
"""

from collections.abc import Iterable

import orjson

from ....errors import Malformed
from ....formats import sshsig
from ...policy.changes import Change, listing
from ...policy.model import Policy
from ...records import View
from ..records import APPROVALS, Approvals, Signed

NAMESPACE = "evidence-ledger"


def waiver_statement(run: str, finding: str, raised_at: str, code: str | None, reason: str) -> bytes:
    """`code` is the id of the run's change, or without one its revision."""
    return _line({"waive": finding, "raised_at": raised_at, "run": run, "change": code, "reason": reason})


def approval_statement(change: Change, reason: str) -> bytes:
    files = {"files": listing(change)} if change.versions else {}
    return _line({"approve": change.id, "tree": change.tree, "reason": reason, **files})


def _line(members: dict[str, str | None]) -> bytes:
    return orjson.dumps(members, option=orjson.OPT_APPEND_NEWLINE)


def signer(signature: str, statement: bytes, *, needs_touch: bool = True) -> str:
    """The key's fingerprint. Raises Malformed unless the signature holds."""
    return sshsig.signer(signature, statement, NAMESPACE, needs_touch=needs_touch)


def name_of(policy: Policy, key: str) -> str | None:
    for name, line in policy.trust.people.items():
        try:
            if sshsig.public_key(line) == key:
                return name
        except Malformed:  # only a policy that no file gave has such a line, and it names nobody
            continue
    return None


def trusted(policy: Policy, signatures: Iterable[Signed]) -> tuple[str, Signed] | None:
    """The first that someone in the policy signed, with their name."""
    return next(((name, signed) for signed in signatures if (name := name_of(policy, signed.key))), None)


def approval(view: View, policy: Policy, change: Change) -> tuple[str, Signed] | None:
    signed = (view.get(APPROVALS, change.id) or Approvals()).signed
    return trusted(policy, (each for each in signed if policy.review.carry or each.tree == change.tree))
