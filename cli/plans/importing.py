"""`outcome import` and `outcome from-git`: many outcomes at once."""

import click

from ...formats.dates import Order
from ...formats.figures import counted
from .. import output, terminal
from ..ledgers import open_ledger
from ..options import json_option


@click.command("import")
@click.argument("file")
@click.option(
    "--date-order",
    type=click.Choice(["dmy", "mdy"], case_sensitive=False),
    help="How to read a date such as 01/02/2026.",
)
@click.option("--timezone", metavar="ZONE", help="Of dates and times that name none, such as Europe/Paris.")
@click.option("--reason", help="Amend the outcomes that the file changes, for this reason.")
@json_option
def import_(
    file: str, date_order: Order | None, timezone: str | None, reason: str | None, as_json: bool
) -> None:
    """Record the outcomes in a CSV file.

    It needs a column `run`, `plan_id` or `subject`, and `outcome` or `escaped_defect`. If a row is bad, its
    line is named and nothing is written. The same file again adds nothing.
    """
    done = open_ledger().import_outcomes(file, date_order=date_order, timezone=timezone, reason=reason)
    if as_json:
        output.print_json(done)
        return
    terminal.say(f"Recorded {counted(done.recorded, 'outcome')}.")
    if done.known or done.blank:
        terminal.say(f"Rows left out: {done.known:,} known already, {done.blank:,} with no outcome.")
    if done.unplanned_arms:
        arms = ", ".join(f"{count:,} of {arm}" for arm, count in done.unplanned_arms.items())
        terminal.say(f"Rows left out, since no plan of their subject has that arm: {arms}.", "warn")
    if done.unread_columns:
        terminal.say(f"Columns not read: {', '.join(done.unread_columns)}.", "dim")


@click.command("from-git")
@click.argument("commits", metavar="RANGE")
@json_option
def from_git(commits: str, as_json: bool) -> None:
    """Record an escaped defect for each revert and `Fixes:` trailer.

    RANGE is as for `git log`, such as v1.2..main. Each is traced to the run that made the commit it names,
    or that merged the pull request it names.
    A revert that was reverted is withdrawn. Running it again adds nothing.
    """
    done = open_ledger().outcomes_from_git(commits)
    if as_json:
        output.print_json(done)
        return
    for one in done.recorded:
        did = f"{one.commit[:12]} {'reverts' if one.kind == 'revert' else 'fixes'} {one.culprit[:12]}"
        terminal.say(
            f"{one.run}: {did}{', and was itself reverted' * one.withdrawn}", "" if one.withdrawn else "bad"
        )
    for reason in done.skipped:
        terminal.say(f"Skipped: {reason.message}", "dim")
    withdrawn = sum(one.withdrawn for one in done.recorded)
    new = counted(len(done.recorded) - withdrawn, "escaped defect")
    terminal.say(f"Recorded {new}, and {withdrawn:,} as withdrawn. Known already: {done.known:,}.")
    if done.recorded:
        terminal.say(
            "Git shows only what went wrong. Record the runs that went well with `outcome import`.", "dim"
        )
