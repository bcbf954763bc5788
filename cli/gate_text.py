"""A gate's verdict, for a terminal."""

from collections.abc import Iterator

from ..projections.gate.judge import Gate
from ..projections.quoting import quoted
from . import terminal
from .loops.view import checks_of, counts_of, proof_of
from .shadow.view import control_in_words


def show(verdict: Gate) -> None:
    subject = {"exempt": "this change is exempt from the loop", "approved": "this change is approved"}
    title = f"run {verdict.run}" if verdict.run and verdict.basis == "run" else "this change"
    title = subject.get(verdict.basis, title) if verdict.passed else title
    terminal.say(f"{'PASS' if verdict.passed else 'FAIL'}: {title}", "good" if verdict.passed else "bad")
    terminal.reasons(verdict.reasons, tone="")
    terminal.reasons(verdict.warnings, "warning", "warn")
    terminal.reasons(verdict.notes, "note", "dim")
    if verdict.loop and verdict.policy == "none":
        terminal.say("No policy applies, so the run chose its own checks.", "dim", indent=2)
    terminal.fields(_proof(verdict) if verdict.passed else ())
    for part in verdict.skipped:
        terminal.say(f"skipped: the {'loop' if part == 'loop' else 'shadow score'} was not judged", indent=2)


def covers_in_words(verdict: Gate) -> Iterator[str]:
    """Who vouches for which files, unless the verdict's one run or approval does for all."""
    kinds = [each.kind for each in verdict.covers]
    if len(kinds) > 1 or "bot" in kinds or (kinds and verdict.left):
        names = {"run": "the run", "approval": "the approval of", "bot": "the bot"}
        yield from (f"by {names[each.kind]} {each.by}: {quoted(each.files)}" for each in verdict.covers)


def _proof(verdict: Gate) -> Iterator[tuple[str, object]]:
    if verdict.approval:
        yield "approved", f"by {verdict.approval.person}: {verdict.approval.reason}"
    yield from (("covered", each) for each in covers_in_words(verdict))
    if verdict.carried_from:
        yield "carried", f"the same change was reviewed on the base {verdict.carried_from[:12]}"
    if verdict.loop:
        yield from counts_of(verdict.loop)
        yield from proof_of(verdict.loop)
    yield from checks_of(verdict.checks)
    if verdict.shadow and (control := control_in_words(verdict.shadow)):
        yield "control", control
