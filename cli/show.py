"""`show`: one entry for a person, or the bytes of one of its attachments."""

import codecs
import shutil
import sys
from collections.abc import Iterator
from io import TextIOWrapper
from typing import IO, Any

import click
import orjson

from ..errors import Tampered
from ..formats import strict_json
from ..formats.inert import paragraph
from ..ledger.entry import RESOLVED
from ..ledger.erasure import pointer_step
from ..ledger.reads import attachments
from ..ledger.reads.attachments import AttachmentStatus, EntryDetail
from ..ledger.summaries import actor
from . import output, terminal
from .ledgers import open_clerk, open_ledger
from .options import json_option, output_option

_PIECE = 64 * 1024


@click.command()
@click.argument("seq", type=int)
@click.argument("name", required=False)
@output_option
@json_option
def show(seq: int, name: str | None, target: str | None, as_json: bool) -> None:
    """Show all that an entry says, or write one of its attachments.

    SEQ is the entry's position, as `log` gives it. With NAME, the attachment's bytes are checked against its
    digest, and then written as they are. At a terminal, control characters are spelled out.
    """
    if name is None and target is not None:
        raise click.UsageError("--output is for an attachment. Give its NAME too.")
    if name is not None:
        with open_ledger().attachment(seq, name) as file:
            _write(file, target)
        return
    detail = open_clerk().read(attachments.entry, seq=seq)
    try:
        data = strict_json.parse(detail.row.data)
    except (ValueError, TypeError):
        raise Tampered(f"the data of entry {seq} cannot be read. Run `verify`.") from None
    if as_json:
        output.print_json({**detail.row._asdict(), "data": data, "attachments": detail.attachments})
    else:
        _show(detail, data)


def _write(file: IO[bytes], target: str | None) -> None:
    if target not in (None, "-") or not sys.stdout.isatty():
        with output.exact_bytes(target) as out:
            shutil.copyfileobj(file, out)
        return
    is_wide = file.read(2) in (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)
    file.seek(0)
    text = TextIOWrapper(file, "utf-16" if is_wide else "utf-8-sig", errors="backslashreplace")
    last = "\n"
    while piece := text.read(_PIECE):
        sys.stdout.write(last := paragraph(piece, sys.maxsize))
    if not last.endswith("\n"):
        print()


def _show(detail: EntryDetail, data: Any) -> None:
    entry = detail.row
    terminal.say(f"Entry {entry.seq}: {entry.type}", "title")
    header = {
        "run": entry.run,
        "recorded": entry.recorded_at,
        "recorder": entry.recorder,
        "by": actor(entry),
        "claimed time": entry.occurred_at,
        "usage": _usage(data),
        "id": entry.id,
        "hash": entry.hash,
    }
    terminal.fields((name, value) for name, value in header.items() if value)
    terminal.say("Data", "title")
    for pointer, value in _leaves(data):
        if pointer.split("/")[1:2] != [RESOLVED]:
            _show_value(pointer, value)
    if detail.attachments:
        terminal.say(f"Attachments, which `show {entry.seq} NAME` writes", "title")
        rows = ((one.name, one.size, _state(one)) for one in detail.attachments)
        terminal.table(("name", "bytes", "state"), rows, indent=2)


def _usage(data: Any) -> str | None:
    match data:
        case {"_resolved": {"usage": dict(used)}}:
            return ", ".join(f"{measure} {amount}" for measure, amount in used.items())
    return None


def _leaves(value: Any, at: str = "") -> Iterator[tuple[str, Any]]:
    """Each value with its JSON Pointer, which is what `redact` takes."""
    if value and isinstance(value, dict | list):
        for key, member in value.items() if isinstance(value, dict) else enumerate(value):
            yield from _leaves(member, f"{at}/{pointer_step(key)}")
    else:
        yield at, value


def _show_value(pointer: str, value: Any) -> None:
    """Each line of a text stands behind a bar, so that none can pass for a field."""
    text = value if isinstance(value, str) else orjson.dumps(value).decode()
    first, *rest = text.replace("\r\n", "\n").split("\n")
    terminal.labelled(pointer, "" if rest else first, "dim", indent=2)
    for line in [first, *rest] if rest else ():
        terminal.say(f"| {line.expandtabs()}".rstrip(), indent=4, hang=2)


def _state(attachment: AttachmentStatus) -> str:
    return f"erased, in entry {attachment.erased_in}" if attachment.erased_in else attachment.state
