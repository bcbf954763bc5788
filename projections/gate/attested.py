"""The gate on attestations, which may come from many ledgers.

Each attestation is judged in a view of its own, since two ledgers may use one name for different runs.

1. A run's newest attestation speaks for it. An older one gives way only if the newer has all its entries.
2. Any one run may prove the change.
3. What stands against that code in every other attestation counts too, as it would in one ledger.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from ...errors import Reason
from ...formats.figures import counted
from ..log import redactions
from ..loops.case import Case
from ..loops.checks import commands
from ..loops.records import LOOPS, Loop
from ..quoting import quoted
from ..records import MemoryView, View
from ..shadow.status import ShadowStatus
from . import judge
from .judge import Attestation, Gate, Options
from .request import Terms


@dataclass(frozen=True, slots=True, eq=False)
class Evidence:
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


def judge_run(evidence: Evidence, run: str, terms: Terms, options: Options) -> Gate:
    verdict = judge.judge(evidence.view, run, terms=terms, score=evidence.scores.get(run), **options)
    erased = redactions.note([seq for seq, owner in evidence.redacted.items() if owner == run])
    return replace(verdict, notes=(*verdict.notes, *erased), attestation=_claims(evidence, verdict))


def judge_change(found: Sequence[Evidence], approvals: View, terms: Terms, options: Options) -> Gate:
    """Each view holds the `approvals` too."""
    speakers = [(each, run) for each in found for run in each.runs if not _superseded(each, run, found)]
    verdicts = [(each, judge_run(each, run, terms, options)) for each, run in speakers]
    verdicts = [pair for pair in verdicts if _is_about(*pair, terms)] or verdicts
    if verdicts:
        chosen, verdict = min(verdicts, key=lambda pair: _rank(pair[0], pair[1], terms))
    else:
        chosen, verdict = None, judge.judge(approvals, "", terms=terms, **options)
    others = [(each, run) for each, run in speakers if (each, run) != (chosen, verdict.run)]
    standing = [
        reason for each, run in others if each is not chosen for reason in _findings(each, run, terms)
    ]
    doubts = [reason for each, run in others for reason in _failures(each, run, terms, each is not chosen)]
    if verdict.basis != "run":  # a person or the policy has said that no review is needed
        return judge.amended(verdict, terms, options, warnings=doubts, notes=standing)
    return judge.amended(verdict, terms, options, reasons=standing, warnings=doubts)


def _superseded(evidence: Evidence, run: str, found: Sequence[Evidence]) -> bool:
    own = evidence.runs[run]
    whole = (each for each in found if each.runs.get(run, ())[: len(own)] == own)
    return max(whole, key=lambda each: (len(each.runs[run]), each.size)) is not evidence


def _is_about(evidence: Evidence, verdict: Gate, terms: Terms) -> bool:
    """An attestation also holds runs of other code, where they bear on its own."""
    return verdict.passed or verdict.run == evidence.run or _has_output(evidence, verdict.run, terms)


def _has_output(evidence: Evidence, run: str, terms: Terms) -> bool:
    loop, change = evidence.view.get(LOOPS, run), terms.change
    last = loop.round if loop else None
    return bool(last and change and (last.revision == change.tree or last.change_id == change.id))


def _rank(evidence: Evidence, verdict: Gate, terms: Terms) -> tuple[object, ...]:
    """A run that passes, or else the one that comes closest."""
    is_other_code = not _has_output(evidence, verdict.run, terms)
    return not verdict.passed, is_other_code, len(verdict.reasons), len(verdict.warnings), -evidence.size


def _findings(evidence: Evidence, run: str, terms: Terms) -> Iterator[Reason]:
    for reason in judge.standing(evidence.view, terms, run):
        step = f"They are in the ledger of {_name(evidence)}: settle them there, and `push` again."
        yield Reason(reason.code, f"{reason.message} {step}")


def _failures(evidence: Evidence, run: str, terms: Terms, is_apart: bool) -> Iterator[Reason]:
    """What else went wrong with this code in another run. A pass since may be luck."""
    outsider, whose = Case(evidence.view, "", Loop(""), terms), f"the run {run} of {_name(evidence)}"
    required = terms.policy.checks if terms.policy and is_apart else {}
    trials = (commands.failed_elsewhere(outsider, name, command) for name, command in required.items())
    if failed := [trial.latest.name for each in trials for trial in each if trial.run == run]:
        message = f"failed on this very tree in {whose}: {quoted(failed)}."
        yield Reason("loop.check_flaky", f"{message} Find out why it failed.")
    loop, score = evidence.view.get(LOOPS, run), evidence.scores.get(run)
    has_output = _has_output(evidence, run, terms)
    if score and score.failed and (has_output or score.revision == outsider.tree):
        yield Reason("gate.other_run_failed", f"{score.failed} sealed tests failed in {whose}.")
    elif loop and loop.status != "complete" and has_output:
        yield Reason(
            "gate.other_run_failed", f"{whose} has this code too, and is {loop.status}, not complete."
        )


def _name(evidence: Evidence) -> str:
    return evidence.signer.partition("+")[0]


def _claims(evidence: Evidence, verdict: Gate) -> Attestation:
    run, entries = verdict.run, counted(sum(map(len, evidence.runs.values())), "entry", "entries")
    others = [name for name in evidence.runs if name != run]
    also = f", with the related {quoted(others)}" if others else ""
    shown = {
        "claim.signature": f"{_name(evidence)} signed {entries} of the run{also}.",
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
    if verdict.policy != "gate":
        not_shown["claim.policy"] = "that the run met any terms but its own. That takes --policy."
    claims = (tuple(Reason(*claim) for claim in each.items()) for each in (shown, not_shown))
    return Attestation(evidence.signer, evidence.size, evidence.head, *claims)
