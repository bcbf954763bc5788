"""A gate's verdict, for a terminal."""

from collections.abc import Iterator

from ..projections.gate.judge import Gate
from . import terminal
from .claims import show_claims
from .loops.view import checks_of, counts_of, proof_of
from .shadow.view import control_in_words


def show(verdict: Gate) -> None:
    subject = {"exempt": "this change is exempt from the loop", "approved": "this change is approved"}
    title = subject.get(verdict.basis) or (f"run {verdict.run}" if verdict.run else "this change")
    terminal.say(f"{'PASS' if verdict.passed else 'FAIL'}: {title}", "good" if verdict.passed else "bad")
    terminal.reasons(verdict.reasons, tone="")
    terminal.reasons(verdict.warnings, "warning", "warn")
    terminal.reasons(verdict.notes, "note", "dim")
    if verdict.loop and verdict.policy == "none":
        terminal.say("No policy applies, so the run chose its own checks.", "dim", indent=2)
    terminal.fields(_proof(verdict))
    for part in verdict.skipped:
        terminal.say(f"skipped: the {'loop' if part == 'loop' else 'shadow score'} was not judged", indent=2)
    if source := verdict.attestation:
        show_claims(source.shown, source.not_shown)


def _proof(verdict: Gate) -> Iterator[tuple[str, object]]:
    if verdict.approval:
        yield "approved", f"by {verdict.approval.person}: {verdict.approval.reason}"
    if verdict.carried_from:
        yield "carried", f"the same change was reviewed on the base {verdict.carried_from[:12]}"
    if verdict.loop:
        yield from counts_of(verdict.loop)
        yield from proof_of(verdict.loop)
    yield from checks_of(verdict.checks)
    if verdict.shadow and (control := control_in_words(verdict.shadow)):
        yield "control", control
