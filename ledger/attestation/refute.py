"""Holds an attestation against the whole log, which alone can show what the signer left out."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import islice

from ...errors import Tampered, within
from ...formats import files
from ...projections.gate import attested
from ...projections.gate.attested import Replayed
from ...projections.gate.facts import Facts, RunFacts
from ...projections.gate.gather import run_facts
from ...projections.gate.judge import judge
from ...projections.gate.request import GateRequest
from ...projections.records import View
from ...projections.shadow import status as shadow
from ...schemas.event_types import REFUSED
from ..audit.checks.audit import Audit
from ..audit.checks.verdicts import chain_speaks_first
from ..entry import Entry, has_its_data
from ..state import State
from ..stores.sqlite.session import scratch
from . import document
from .contents import Contents, is_private, wordless
from .replay import apply, is_judged, replayed

_BATCH = 2000
_LISTED = 20
_PLAIN = GateRequest()


def checking(path: files.StrPath) -> Callable[[Audit, Iterable[Entry]], None]:
    """An audit's pass over the log, which also raises Tampered if the attestation is not true of it."""
    content = files.read_bytes(path, document.MAX_BYTES)
    with within(files.label(path)):
        contents = document.claimed(content)
    return partial(_check, contents, replayed(contents, ""))


def _check(contents: Contents, evidence: Replayed, audit: Audit, log: Iterable[Entry]) -> None:
    listed = {entry.seq: entry for entry in contents.entries}
    problems: list[str] = []
    head, entries = None, audit.checked(log)
    with scratch() as tables, chain_speaks_first(entries):
        state = State(tables)
        for entry in (entry for entry in entries if entry.seq <= contents.size):
            head = entry.hash
            if problem := _difference(entry, listed.get(entry.seq), evidence):
                problems.append(problem)
            if is_judged(entry):
                apply(state, entry)
            if not entry.seq % _BATCH:
                state.flush(tables)
        if head != contents.head or audit.chain.size < contents.size:
            raise Tampered(
                f"the attestation is of a log whose entry {contents.size} has the hash {contents.head:.64}, "
                "and this one has no such entry: it is another ledger, or one of the two was changed"
            )
        if found := list(islice(problems or _other_verdicts(state, evidence), _LISTED)):
            raise Tampered(*(f"the attestation is false: {problem}" for problem in found))
    audit.show(
        "claim.attestation",
        f"the attestation has all of the run {contents.run} up to entry {contents.size}, and hides nothing "
        "that stood against it then. `verify-attestation` checks who signed it.",
    )


def _difference(entry: Entry, claimed: Entry | None, evidence: Replayed) -> str | None:
    if claimed is None:
        is_due = entry.run in evidence.runs
        return f"it leaves out entry {entry.seq} ({entry.type}) of the run {entry.run}" if is_due else None
    if claimed.hash != entry.hash:
        return f"its entry {entry.seq} is not the log's"
    if claimed.data or is_private(entry) or (entry.type == REFUSED and not has_its_data(entry)):
        return None  # a redacted refusal no longer shows whether it was secret
    return f"it withholds entry {entry.seq}, which is no secret"


def _other_verdicts(whole: View, evidence: Replayed) -> Iterator[str]:
    for run in evidence.runs:
        score, said = shadow.status(whole, run), evidence.scores.get(run)
        if (score and wordless(score)) != (said and wordless(said)):
            yield f"its shadow score for the run {run} is not the log's"
        elif hidden := _hidden(whole, evidence, run):
            yield f"it leaves out other runs, and so hides from {run}: {', '.join(sorted(hidden))}"


def _hidden(whole: View, evidence: Replayed, run: str) -> set[str]:
    """An unfinished run proves nothing anyway. What stands against the very code attested is still due."""
    facts = run_facts(whole, run, _PLAIN)
    hidden = _codes(facts) - _codes(attested.of_run(evidence, run, _PLAIN))
    if facts.loop and facts.loop.status != "complete":
        return hidden & {"loop.tree_contested", "loop.check_flaky"} if run == evidence.run else set()
    return hidden


def _codes(run: RunFacts) -> set[str]:
    verdict = judge(_PLAIN, Facts((run,)))
    return {reason.code for reason in (*verdict.reasons, *verdict.warnings)}
