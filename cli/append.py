"""`append`: events as JSON in, receipts as JSON out."""

import sys
from io import BufferedIOBase
from itertools import islice
from pathlib import Path

import click

from ..errors import LedgerError, Malformed, Refused, within
from ..formats import files, strict_json
from ..ledger.clerk import Clerk
from ..ledger.entry import Receipt
from ..ledger.write.draft import Draft
from . import exits, output
from .ledgers import open_clerk
from .options import attach_option


@click.command()
@click.argument("file")
@click.option("--each", is_flag=True, help="Judge, commit and answer each line as it arrives.")
@attach_option
@click.option("--json", "as_json", is_flag=True, help="Print errors as JSON too. Receipts always are.")
def append(file: str, each: bool, attachments: dict[str, Path], as_json: bool) -> None:
    """Append events from a file, all or nothing.

    FILE holds one event, a JSON array or JSON Lines; - is standard input. Each event gets a receipt, one
    line of JSON, once it is durable.

    With --each, every line gets an answer, a receipt or {"reasons": [...]}, and a bad line does not stop
    the others, so the command can serve as a long-lived pipe. It exits with the worst result.

    With --attach, FILE holds one event.
    """
    if each and attachments:
        raise click.UsageError("--attach is for one event, so it does not go with --each.")
    clerk = open_clerk()
    with files.opened(file) as stream, within(files.label(file)):
        if each:
            sys.exit(_append_each(clerk, stream))
        try:
            if attachments:
                _append_one(clerk, stream, attachments)
            else:
                _append_all(clerk, stream)
        except Refused as refusal:
            if not as_json:
                output.write(output.json_line({"reasons": refusal.reasons}))
            raise


def _append_one(clerk: Clerk, stream: BufferedIOBase, attachments: dict[str, Path]) -> None:
    events = [event for _, event in islice(files.json_values(stream), 2)]
    if len(events) != 1:
        raise Malformed("must hold exactly one event, to which --attach adds its files")
    output.write(output.json_line(clerk.append(events[0], attachments)))


def _append_all(clerk: Clerk, stream: BufferedIOBase) -> None:
    with files.rereadable(stream) as whole:  # a slow pipe must not keep the other writers waiting
        receipts = clerk.append_all(files.json_values(whole))
    printed = False
    while lines := b"".join(map(output.json_line, islice(receipts, 1000))):
        output.write(lines)
        printed = True
    if not printed:
        raise Malformed("holds no events")


def _append_each(clerk: Clerk, stream: BufferedIOBase) -> int:
    """The lines that arrive together share a commit. It never waits for more before it answers them."""
    read: list[Draft | Malformed] = []
    codes = {0}

    def answer() -> None:
        if not read:
            return
        judged = iter(clerk.backend.append_each([r for r in read if isinstance(r, Draft)]))
        answers: list[Receipt | LedgerError] = [next(judged) if isinstance(r, Draft) else r for r in read]
        read.clear()
        codes.update(exits.exit_code(a) for a in answers if isinstance(a, LedgerError))
        shown = (a if isinstance(a, Receipt) else {"reasons": a.reasons} for a in answers)
        output.write(b"".join(map(output.json_line, shown)))

    for number, line in files.arriving_lines(stream, answer):
        read.append(line if isinstance(line, Malformed) else _draft(clerk, number, line))
    answer()
    return max(codes)


def _draft(clerk: Clerk, number: int, line: str) -> Draft | Malformed:
    try:
        values = list(strict_json.decode_each(line, number))
        if len(values) != 1:
            return Malformed(f"line {number}: holds {len(values)} values; put one event on each line")
        return next(clerk.drafts(values, "line {}"))
    except Malformed as error:
        return error
