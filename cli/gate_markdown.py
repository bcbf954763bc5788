"""A gate's verdict as GitHub Markdown, for a pull request or a job summary.

Agents wrote much of the text, so none of it may become markup, a link, an image or a mention.
"""

import shlex
from collections.abc import Iterable, Iterator, Sequence

from ..errors import Reason
from ..ledger.reads.prompts import FROM_PROMPTS
from ..projections.gate.judge import Gate
from ..projections.loops.case import is_git_id
from ..projections.loops.status import CheckStatus, LoopStatus
from ..projections.quoting import cut
from ..projections.shadow.status import ShadowStatus
from .gate_text import covers_in_words
from .loops.view import counts_of, fate_of, source_of
from .markdown import inert
from .shadow.view import control_in_words

MarkdownRow = Sequence[str]
_POLICIES = {
    "none": "none, so the run chose its own checks",
    "run": "the one that the run recorded",
    "gate": "the gate's, whatever the run recorded",
}
_MAX_ITEMS = 20
_MAX_TEXT = 700
_MAX_PAGE = 60_000  # a comment on GitHub takes 65,536 characters


def verdict_page(verdict: Gate, revision: str | None, base: str | None = None) -> str:
    """What a person needs before merging, with what matters most first, since a long page is cut."""
    loop = verdict.loop
    lines = [f"## Evidence gate: {'PASS' if verdict.passed else 'FAIL'}", ""]
    overruled = (f"{each.summary} ({fate_of(each)})" for each in verdict.dismissed)
    lines += _list("Blockers that were dismissed", [f"Overruled: {_text(each)}" for each in overruled])
    lines += _reasons("Why it fails", verdict.reasons)
    lines += _table(("Run", _text(verdict.run or "none")), list(_facts(verdict, revision, base)))
    lines += _reasons("Warnings", verdict.warnings)
    lines += _reasons("Notes", verdict.notes)
    lines += _list("Reviews", [f"Covered {_text(each)}" for each in covers_in_words(verdict)])
    lines += _list("Protected files", [f"Edited: {_text(path)}" for path in verdict.protected])
    lines += _list("Acceptance", [f"Claimed: {_text(each)}" for each in loop.acceptance] if loop else [])
    lines += _titled(
        "Checks", ("Check", "Result", "Source", "Command", "Recorded by"), _checks(verdict.checks)
    )
    if loop:
        lines += _titled("Who took part", ("Role", "Agent", "Model", "Source", "Recorded by"), _roles(loop))
        lines += _titled("Findings", ("Finding", "Kind", "Raised by", "Fate"), _findings(loop))
        lines += _list("Residual risk", [f"Noted: {_text(risk)}" for risk in loop.findings.residual_risk])
    return _page(lines)


def error_page(reasons: Sequence[Reason]) -> str:
    return _page(["## Evidence gate: FAIL", "", *_reasons("Nothing could be judged", reasons)])


def _facts(verdict: Gate, revision: str | None, base: str | None) -> Iterator[tuple[str, str]]:
    if verdict.approval:
        yield "Approved", _text(f"by {verdict.approval.person}: {verdict.approval.reason}")
    if verdict.basis != "run":
        yield "Loop", f"not needed, since the change is {verdict.basis}"
    if verdict.loop:
        is_private = verdict.loop.objective == FROM_PROMPTS and verdict.loop.acceptance
        yield "Objective", _text("; ".join(verdict.loop.acceptance) if is_private else verdict.loop.objective)
        yield "Loop", _loop(verdict.loop)
    if verdict.carried_from:
        yield "Review", _text(f"carried: the same change was reviewed on the base {verdict.carried_from:.12}")
    if verdict.shadow:
        yield "Shadow score", _score(verdict.shadow)
        if control := control_in_words(verdict.shadow):
            yield "Control", _text(control)
    for part in verdict.skipped:
        yield "Loop" if part == "loop" else "Shadow score", "skipped, and not judged"
    if base:
        yield "Code", f"the change since {_text(base)}"
    elif revision:
        yield "Code", f"git tree `{revision[:12]}`" if is_git_id(revision) else "the attached files"
    else:
        yield "Code", "not compared with the code that was judged"
    if verdict.loop or verdict.basis != "run":
        yield "Policy", _POLICIES[verdict.policy]
    if verdict.attestation:
        yield "Signed by", _text("+".join(verdict.attestation.signer.split("+")[:2]))


def _checks(checks: Sequence[CheckStatus]) -> Iterator[MarkdownRow]:
    for check in sorted(checks, key=lambda check: (not check.required, check.source != "observed")):
        name = check.name + (" (required)" if check.required else "")
        yield name, check.result, source_of(check), shlex.join(check.command), check.recorder or ""


def _roles(loop: LoopStatus) -> Iterator[MarkdownRow]:
    for role, one in (("Generator", loop.generator), *(("Evaluator", each) for each in loop.evaluators)):
        if one:
            source = ("observed" if one.observed else "claimed") + (", stale" if one.stale else "")
            yield role, one.actor or "unnamed", one.model or "unknown", source, one.recorder


def _findings(loop: LoopStatus) -> Iterator[MarkdownRow]:
    """Those that a fix settled come last, since the others went away on someone's say-so."""
    for each in sorted(loop.all_findings, key=lambda each: (each.fate == "fixed", each.fate != "standing")):
        by = (each.raised_by.actor or "unnamed") if each.raised_by else "the ledger"
        yield f"{each.id}: {each.summary}", each.kind.replace("_", " "), by, fate_of(each)


def _loop(loop: LoopStatus) -> str:
    return "; ".join([loop.status, *(f"{name}: {count}" for name, count in counts_of(loop))])


def _score(shadow: ShadowStatus) -> str:
    if shadow.shadow_score is None:
        return "none yet"
    standing = "ADVISORY, not authoritative" if shadow.advisory else "authoritative"
    return (
        f"{shadow.shadow_score}% ({standing}{', stale' if shadow.stale else ''}); "
        f"{shadow.failed} of {shadow.tests} sealed tests did not pass; "
        f"conformance level {shadow.conformance_level}; {'observed' if shadow.observed else 'claimed'}"
    )


def _reasons(title: str, reasons: Sequence[Reason]) -> list[str]:
    return _list(title, [f"`{reason.code}`: {_text(reason.message)}" for reason in reasons])


def _list(title: str, items: list[str]) -> list[str]:
    return [f"### {title}", "", *(f"- {item}" for item in items[:_MAX_ITEMS]), *_rest(items)] if items else []


def _titled(title: str, heads: MarkdownRow, rows: Iterable[MarkdownRow]) -> list[str]:
    """Every cell is taken for stored text."""
    table = _table(heads, [[*map(_text, row)] for row in rows])
    return [f"### {title}", "", *table] if table else []


def _table(heads: MarkdownRow, rows: Sequence[MarkdownRow]) -> list[str]:
    lines = (heads, ["---"] * len(heads), *rows[:_MAX_ITEMS])
    return [*(f"| {' | '.join(cells)} |" for cells in lines), *_rest(rows)] if rows else []


def _rest(items: Sequence[object]) -> list[str]:
    return ["", f"And {len(items) - _MAX_ITEMS} more.", ""] if len(items) > _MAX_ITEMS else [""]


def _page(lines: list[str]) -> str:
    page = "\n".join(lines)
    if len(page) <= _MAX_PAGE:
        return page
    return page[:_MAX_PAGE].rpartition("\n")[0] + "\n\nCut short. `gate --json` has the rest.\n"


def _text(stored: str) -> str:
    return inert(cut(stored, _MAX_TEXT))
