"""`coverage`: did every commit of a branch come through the gate?"""

import sys
from collections import Counter

import click

from ...errors import Reason
from ...formats.figures import counted
from ...observers.merge.coverage import CommitCoverage
from .. import exits, output, terminal
from ..ledgers import open_ledger
from ..options import listing_options

_COLUMNS = [
    "commit",
    "date",
    "author",
    "subject",
    "cover",
    "run",
    "by",
    "reviewers",
    "approver",
    "checks",
    "span",
    "reasons",
]


@click.command()
@click.argument("commits", metavar="RANGE")
@click.option("--remote", metavar="REMOTE", help="Take the evidence from this git remote, not the ledger.")
@click.option("--github", is_flag=True, help="Count the approvals and bots of merged pull requests.")
@click.option("--since", metavar="TIME", help="Only commits made at or after this time, day or month.")
@click.option("--until", metavar="TIME", help="Only commits made before this time, day or month.")
@listing_options
def coverage(
    commits: str, remote: str | None, github: bool, since: str | None, until: str | None, form: str | None
) -> None:
    """Account for each commit of a range, such as v1.0..main.

    By the policy of its parent, each first-parent commit is covered by a run, carried, approved, exempt or
    uncovered. It exits 1 if any is uncovered. No check is run.
    """
    found = open_ledger().coverage(commits, remote=remote, github=github, since=since, until=until)
    uncovered = [each for each in found if each.cover == "uncovered"]
    if form == "json":
        output.print_json({"passed": not uncovered, "commits": found})
    elif form == "csv":
        output.print_csv(_COLUMNS, ([_cell(getattr(each, name)) for name in _COLUMNS] for each in found))
    else:
        terminal.table(("commit", "date", "cover", "run", "by", "judged", "subject"), map(_row, found))
        for each in uncovered:
            terminal.reasons(each.reasons, each.commit[:10])
        covers = Counter("covered by a run" if each.cover == "run" else each.cover for each in found)
        counts = "".join(f", {number} {cover}" for cover, number in covers.items())
        tone: terminal.Tone = "bad" if uncovered else "good"
        terminal.say(f"{'FAIL' if uncovered else 'PASS'}: {counted(len(found), 'commit')}{counts}", tone)
    sys.exit(exits.DOES_NOT_HOLD if uncovered else 0)


def _row(it: CommitCoverage) -> tuple[str, ...]:
    judged = "alone" if it.span == 1 else f"with {it.span - 1} more"
    return it.commit[:10], it.date[:10], it.cover, it.run or "", it.by or "", judged, it.subject


def _cell(value: object) -> object:
    if isinstance(value, tuple):
        return "; ".join(each.code if isinstance(each, Reason) else each for each in value)
    return value
