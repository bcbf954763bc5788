"""Gathers the gate's facts from attestations, which may come from many ledgers.

Each has a view of its own, since two ledgers may use one name for different runs. A run's newest attestation
speaks for it: an older one gives way only if the newer has all its entries.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from msgspec.structs import replace

from ...errors import Reason
from ...formats.figures import counted
from ..log import redactions
from ..loops.checks.commands import failed_elsewhere
from ..quoting import quoted
from ..records import MemoryView, View
from ..shadow.status import ShadowStatus
from .facts import Attestation, Origin, RunFacts, signer_name
from .gather import as_outsider, run_facts, standing_findings
from .request import GateRequest


@dataclass(frozen=True, slots=True, eq=False)
class Replayed:
    """An attestation whose entries were decided again."""

    view: MemoryView
    signer: str
    run: str
    size: int
    head: str
    runs: dict[str, tuple[str, ...]]
    """The hashes of each run's entries."""
    scores: dict[str, ShadowStatus]
    withheld: frozenset[str]
    """The runs whose scores are the signer's word."""
    redacted: dict[int, str | None]
    """The run of each entry that a redaction changed."""
    doubts: dict[str, Reason]
    """By run, that this release reads one of its entries in another way than the signer's did."""


def of_change(found: Sequence[Replayed], approvals: View, request: GateRequest) -> tuple[RunFacts, ...]:
    """Every run that the attestations speak for. Each of their views holds the `approvals` too."""
    runs = (
        of_run(each, run, request, number)
        for number, each in enumerate(found)
        for run in each.runs
        if not _superseded(each, run, found)
    )
    return tuple(runs) or (run_facts(approvals, "", request),)


def of_run(evidence: Replayed, run: str, request: GateRequest, number: int = 0) -> RunFacts:
    notes = [*redactions.note([seq for seq, owner in evidence.redacted.items() if owner == run])]
    notes += [evidence.doubts[run]] if run in evidence.doubts else []
    origin = Origin(
        _claims(evidence, run, request),
        number,
        run == evidence.run,
        tuple(standing_findings(evidence.view, request, run)),
        tuple(_failed_checks(evidence.view, run, request)),
    )
    return replace(run_facts(evidence.view, run, request, evidence.scores.get(run), notes), origin=origin)


def _failed_checks(view: View, run: str, request: GateRequest) -> Iterator[str]:
    case = as_outsider(view, request)
    for name, check in case.policy.all_checks().items():
        yield from (name for trial in failed_elsewhere(case, name, check) if trial.run == run)


def _superseded(evidence: Replayed, run: str, found: Sequence[Replayed]) -> bool:
    own = evidence.runs[run]
    whole = (each for each in found if each.runs.get(run, ())[: len(own)] == own)
    return max(whole, key=lambda each: (len(each.runs[run]), each.size)) is not evidence


def _claims(evidence: Replayed, run: str, request: GateRequest) -> Attestation:
    entries = counted(sum(map(len, evidence.runs.values())), "entry", "entries")
    others = [name for name in evidence.runs if name != run]
    also = f", with the related {quoted(others)}" if others else ""
    shown = {
        "claim.signature": f"{signer_name(evidence.signer)} signed {entries} of the run{also}.",
        "claim.rules": "each matches its hash, and the rules admit the loop's events, decided again.",
    }
    not_shown = {
        "claim.complete": f"that no entry or related run up to entry {evidence.size} was left out. That is "
        "the signer's word, which an audit of the whole log can refute (verify --attestation).",
        "claim.later": "what the ledger recorded afterwards, such as a late objection.",
    }
    if run in evidence.withheld:
        not_shown["claim.score"] = (
            "the shadow score. The sealed tests are withheld, so it is the signer's word."
        )
    elif run in evidence.scores:
        shown["claim.score"] = "the shadow score follows from the sealed tests' results."
    if request.policy is None:
        not_shown["claim.policy"] = "that the run met any terms but its own. That takes --policy."
    claims = (tuple(Reason(*claim) for claim in each.items()) for each in (shown, not_shown))
    return Attestation(evidence.signer, evidence.size, evidence.head, *claims)
