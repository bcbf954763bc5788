"""Makes an attestation of a run, and judges one that was made elsewhere."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from ...errors import Refused, UsageError, within
from ...formats import files
from ...formats.files import StrPath
from ...ledger.attestation import document
from ...ledger.attestation.bundle import bundle
from ...ledger.attestation.contents import contents
from ...ledger.attestation.replay import replayed
from ...ledger.audit.sign import signer_in
from ...ledger.clerk import Clerk
from ...ledger.entry import Entry
from ...ledger.reads.runs import latest_run
from ...ledger.tlog import intoto
from ...ledger.tlog.note import Signer, VerifierKey
from ...projections.gate import attested
from ...projections.gate.attested import Replayed
from ...projections.gate.facts import Facts
from ...projections.gate.judge import Gate, judge
from ...projections.gate.request import GateRequest
from ...projections.loops.records import LOOPS
from ...projections.policy.model import NO_POLICY
from .. import home
from ..git import policies
from . import secrecy


@dataclass(frozen=True, slots=True)
class Attested:
    """`gate` is the verdict that the file gives. Only a run that passes has a `bundle` and a `pem`."""

    path: str
    gate: Gate
    bundle: str | None = None
    pem: str | None = None


class SignedEvidence(NamedTuple):
    content: bytes
    entries: list[Entry]
    evidence: Replayed
    gate: Gate
    state: str
    """All that it says, but for the head, which moves with unrelated runs."""


def signer_of(key_file: StrPath | None) -> Signer:
    default = home.signing_key()
    if key_file is None and not default.exists():
        raise UsageError(f"there is no key at {default}. Run `evidence-ledger init`, or give --key KEYFILE.")
    return signer_in(default if key_file is None else key_file)


def make(clerk: Clerk, run: str, signer: Signer, sealed: bool = False) -> SignedEvidence:
    """It is first judged as a stranger would judge it, so that a damaged ledger is never vouched for."""
    held = clerk.read(contents, run=run, sealed=sealed)
    evidence = replayed(held, str(signer.verifier))
    verdict = judge(GateRequest(), Facts((attested.of_run(evidence, run, GateRequest()),)))
    state = repr((run, [entry.hash for entry in held.entries], held.scores))
    return SignedEvidence(
        document.signed(held, signer), [Entry(*each) for each in held.entries], evidence, verdict, state
    )


def attest(
    clerk: Clerk, run: str | None, path: StrPath, key_file: StrPath | None, sealed: bool, allow_private: bool
) -> Attested:
    signer, path = signer_of(key_file), os.fspath(path)
    run = clerk.read(latest_run) if run is None else run
    content, entries, evidence, verdict, _ = make(clerk, run, signer, sealed)
    if not allow_private and (reasons := secrecy.in_entries(entries)):
        raise Refused(reasons)
    with files.new_file(path) as draft:
        Path(draft).write_bytes(content)
    statement, pem = Path(f"{path}.sigstore.json"), Path(f"{path}.pem")
    statement.unlink(missing_ok=True)  # an earlier one would say that the run passes, whatever it does now
    # A loop and a score of different code pass a plain gate, and prove no tree.
    trees = {part.revision for part in (verdict.loop, verdict.shadow) if part}
    if not verdict.passed:
        return Attested(path, verdict)
    loop, tree = evidence.view.get(LOOPS, run), trees.pop() if len(trees) == 1 else None
    statement.write_bytes(bundle(content, tree, loop.checkout.policy if loop else None, signer))
    pem.write_bytes(intoto.pem(signer.verifier))
    return Attested(path, verdict, str(statement), str(pem))


def verify_attestation(
    path: StrPath, key: str, *, policy: StrPath | None = None, tree: str | None = None, strict: bool = False
) -> Gate:
    """Judges an attestation with no ledger, by the file `policy` or else by the run's own.

    `key` is the signer's verifier key, and `tree` the git tree that the run must be of. Raises Tampered for
    a file that was altered, or that another key signed. Nothing that the file names is run.
    """
    with within("the key"):
        verifier = VerifierKey.parse(key)
    request = GateRequest(
        None if policy is None else policies.from_file(policy), revision=tree, strict=strict
    )
    content = files.read_bytes(path, document.MAX_BYTES)
    with within(files.label(path)):
        evidence = replayed(document.opened(content, [verifier]), str(verifier))
    listed = [VerifierKey.parse(each) for each in (request.policy or NO_POLICY).trust.signers]
    unlisted = verifier.name if listed and verifier not in listed else None
    return judge(
        request, Facts((attested.of_run(evidence, evidence.run, request),), unlisted_signer=unlisted)
    )
