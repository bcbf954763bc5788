"""Waivers and approvals. `ssh-keygen` signs, so a passphrase, ssh-agent or a hardware key all work."""

import subprocess
import tempfile
from collections.abc import Callable
from pathlib import Path

from ...errors import Refused, UsageError
from ...formats.files import StrPath
from ...ledger.clerk import Clerk
from ...ledger.entry import Receipt
from ...projections.gate.proof import no_policy
from ...projections.loops import reads
from ...projections.loops.people import signatures, signing
from ...projections.policy.changes import abridged
from .. import recording
from ..git import changes, policies
from .steps import Step, run_for

Confirm = Callable[[list[str]], None]
"""Is shown what is about to be signed, and raises to stop it."""
_SHOWN_FILES = 40


def waive(
    clerk: Clerk,
    folder: Path,
    finding: str,
    reason: str,
    key: StrPath,
    *,
    run: str | None = None,
    confirm: Confirm | None = None,
) -> Step:
    run = run_for(clerk, folder, run)
    waiver = clerk.read(reads.waiver, run=run, finding=finding, reason=_checked(reason))
    if confirm:
        confirm([f"You are waiving {finding} in the run {run}:", waiver.summary])
    data = {"finding": finding, "reason": reason, "signature": sign(key, waiver.statement.encode())}
    return Step(run, recording.record(clerk, "finding.waived", run, data))


def approve(
    clerk: Clerk, folder: Path, base: str, reason: str, key: StrPath, *, confirm: Confirm | None = None
) -> Receipt:
    """Approves everything from where `HEAD` left `base` to the files as they are."""
    root = changes.root_for_base(folder)
    if (policy := policies.in_commit(root, base)) is None:
        raise Refused([no_policy(base)])
    change = changes.change(root, changes.merge_base(root, base), clerk.file)
    listed = abridged(policy, change)
    statement = signatures.approval_statement(listed, _checked(reason))
    if confirm:
        files = [f"{edit.status}: {edit.path}" for edit in change.edits[:_SHOWN_FILES]]
        more = [f"and {len(change.edits) - _SHOWN_FILES} more"] if len(change.edits) > _SHOWN_FILES else []
        confirm([f"You are approving this change to {base}, in place of a loop:", *files, *more])
    signature = sign(key, statement)
    if reasons := signing.unlisted(policy, signatures.signer(signature, statement)):
        raise Refused(reasons)
    data: dict[str, object] = {
        "change_id": change.id,
        "tree": change.tree,
        "reason": reason,
        "signature": signature,
    }
    data |= {"files": changes.as_data(listed)} if listed.versions else {}
    return recording.record(clerk, "change.approved", None, data)


def sign(key: StrPath, statement: bytes) -> str:
    """The statement goes by a file, which leaves standard input free for a passphrase or a PIN."""
    with tempfile.TemporaryDirectory(prefix="evidence-ledger-") as scratch:
        path = Path(scratch, "statement")
        path.write_bytes(statement)
        words = [
            "ssh-keygen",
            "-q",
            "-Y",
            "sign",
            "-n",
            signatures.NAMESPACE,
            "-f",
            Path(key).expanduser(),
            path,
        ]
        try:
            done = subprocess.run([*map(str, words)], stdout=subprocess.DEVNULL)
        except FileNotFoundError:
            raise UsageError(
                "signing takes ssh-keygen, of OpenSSH 8.1 or later, which is not installed"
            ) from None
        if done.returncode:
            raise UsageError(f"ssh-keygen could not sign with {key}. Nothing was recorded.")
        return path.with_suffix(".sig").read_text()


def _checked(reason: str) -> str:
    if not reason.strip() or reason.encode(errors="replace").decode() != reason:
        raise UsageError(
            "give a reason, as text. It is signed, and shown with every verdict that rests on it."
        )
    return reason
