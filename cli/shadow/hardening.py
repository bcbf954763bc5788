"""Between executions: `shadow harden`, `shadow feedback` and `shadow flag`."""

import click

from ...ledger.write.uploads import Attachments
from ...observers import recording
from ...observers.recording import given
from ...observers.shadow.runs import shadow_run, verdict_on
from ...projections.shadow.feedback import Feedback
from .. import output, terminal
from ..ledgers import open_clerk, open_ledger
from ..options import attach_option, json_option, recording_options, run_option
from .roles import ROLE, role
from .view import acknowledge

_FLAGS = {"seal-broken": "seal.broken", "spec-truncated": "spec.truncated"}


@click.command()
@click.option("--implementer", metavar=ROLE, help="Another model to escalate to.")
@click.option(
    "--reveal",
    metavar="LEVEL",
    help="What `feedback` shows: failure_messages (the default) or, in the last cycle, assertions.",
)
@attach_option
@recording_options
def harden(
    implementer: str | None,
    reveal: str | None,
    run: str | None,
    event_id: str | None,
    attachments: Attachments,
    as_json: bool,
) -> None:
    """Start a hardening cycle, before the implementer works again."""
    clerk, data = open_clerk(), given(implementer=role(implementer), reveal=reveal)
    run = shadow_run(clerk, "hardening.started", run, event_id)
    receipt = recording.record(clerk, "hardening.started", run, data, event_id, attachments=attachments)
    acknowledge(receipt, run, "the start of a cycle", verdict_on(clerk, run), as_json)


@click.command()
@run_option
@json_option
def feedback(run: str | None, as_json: bool) -> None:
    """Print exactly what the implementer may see.

    That is each failure's name and message, and the behaviours on which the suites disagree.
    """
    found = open_ledger().feedback(run)
    if as_json:
        output.print_json(found)
    else:
        _show(found)


@click.command()
@click.argument("what", type=click.Choice(list(_FLAGS), case_sensitive=False))
@click.option("--note", help="What happened.")
@attach_option
@recording_options
def flag(
    what: str,
    note: str | None,
    run: str | None,
    event_id: str | None,
    attachments: Attachments,
    as_json: bool,
) -> None:
    """Make the score advisory for good.

    Use it when the implementer has seen the sealed tests, or an agent got only part of the specification.
    """
    clerk, event_type = open_clerk(), _FLAGS[what]
    run = shadow_run(clerk, event_type, run, event_id)
    receipt = recording.record(clerk, event_type, run, given(note=note), event_id, attachments=attachments)
    verdict = verdict_on(clerk, run)
    acknowledge(receipt, run, event_type, verdict, as_json)
    if verdict and verdict.shadow_score is None:
        where = f"the run {run} in {clerk.location}"
        terminal.say(
            f"warning: {where} has no score yet. Check that it is the one you meant.", "warn", err=True
        )


def _show(found: Feedback) -> None:
    if found.not_executed:
        terminal.say(f"The sealed tests did not all run: {found.not_executed}.", "bad")
    elif not found.failures:
        terminal.say("No sealed test fails." if found.executed else "No sealed tests have been executed yet.")
    for group in found.grouped():
        for test in (group.first.test_name, *group.also):
            terminal.say(f"FAILED {test}", "bad")
        if group.unnamed:
            terminal.say(f"and {group.unnamed} more that fail in the same way, which --json names", "bad")
        details = (
            (name, getattr(group.first, name)) for name in ("expected", "actual", "message", "assertion")
        )
        for name, text in details:
            if text:
                terminal.say(f"{name}: {text}", indent=2)
    if found.ambiguous_behaviours:
        terminal.say("The specification is ambiguous about:", "title")
        for behaviour in found.ambiguous_behaviours:
            terminal.say(behaviour, indent=2)
