"""`report`: one HTML file."""

import sys
from pathlib import Path
from typing import Any

import click

from ..errors import Unavailable, UsageError, cannot
from ..ledger.ledger import Ledger
from ..report import page
from . import exits, output, terminal
from .audit import inputs, progress
from .filters import run_filters
from .ledgers import ledger_file, open_session
from .options import as_of_option, json_option


@click.command()
@click.option(
    "-o",
    "--output",
    "target",
    default="report.html",
    metavar="FILE",
    help="Default: report.html. - is standard output.",
)
@run_filters
@as_of_option
@inputs.trust_options
@json_option
def report(target: str, as_of: str | None, as_json: bool, **options: Any) -> None:
    """Write the verdicts and figures as one HTML page.

    The page works offline. It opens with the result of `replay`. If that fails, the page is still written,
    says so at its top, and the exit code is that of `replay`.
    """
    if target != "-":
        _check_target(Path(target))
    elif as_json:
        raise UsageError("--json and `-o -` both need standard output; name a file")
    only = {name: options.pop(name) for name in ("since", "until", "labels", "status")}
    ledger = Ledger(open_session().clerk)  # a session takes in the replies that wait
    with progress.bar("Replaying") as advance:
        html, failure = page.build(ledger, as_of, only, **inputs.trust(**options), progress=advance)
    content = html.encode(errors="backslashreplace")
    if target == "-":
        output.write(content)
    else:
        _save(Path(target), content)
    if as_json:
        reasons = failure.reasons if failure else ()
        output.print_json(
            {"output": target, "bytes": len(content), "passed": not failure, "reasons": reasons}
        )
    elif target != "-":
        terminal.say(f"Wrote {target} ({len(content) / 1000:,.0f} kB).")
    if failure:
        if not as_json:
            exits.explain(failure)
        sys.exit(exits.exit_code(failure))


def _check_target(target: Path) -> None:
    """A slip such as `-o evidence.db` must not cost a ledger, an export or a key."""
    if target.is_dir():
        raise UsageError(f"{target} is a folder; name a file, such as {target / 'report.html'}")
    ledger = ledger_file()
    own = [f"{ledger.resolve()}{suffix}" for suffix in ("", "-wal", "-shm")] if ledger else []
    if str(target.resolve()) in own or (target.is_file() and not _is_page(target)):
        raise UsageError(f"{target} is not a web page, and was left as it is. Name another file.")


def _is_page(target: Path) -> bool:
    if target.resolve().suffix.lower() in (".html", ".htm"):
        return True
    with target.open("rb") as file:
        return file.read(14).lower() in (b"", b"<!doctype html")


def _save(target: Path, content: bytes) -> None:
    with cannot(f"write {target}"):
        target.parent.mkdir(parents=True, exist_ok=True)
        file = target.open("wb")
    with cannot(f"write {target}", Unavailable), file:
        file.write(content)
