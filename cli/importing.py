"""`import`: files in outside formats."""

import sys

import click

from . import exits, output, terminal
from .ledgers import open_ledger
from .options import listing_options, run_option

_EXITS = {"refused": exits.DOES_NOT_HOLD, "malformed": exits.BAD_INPUT}


@click.command("import")
@click.argument("paths", nargs=-1, required=True)
@run_option
@listing_options
def import_(paths: tuple[str, ...], run: str | None, form: str | None) -> None:
    """Import packets, test results, plans and outcomes.

    PATHS are files or folders of evidence packets, sealed-test results, Shadow Reports, and IDKMesh plans,
    outcomes and VerificationResults. Formats are told apart by content. Importing twice adds nothing, and
    a bad file does not stop the others. Without --run, run names come from the content.
    """
    results = open_ledger().import_files(paths, run=run)
    if form == "json":
        output.print_json(results)
    elif form == "csv":
        rows = (
            (r.path, r.result, r.kind, r.run, r.added, "; ".join(x.message for x in r.reasons))
            for r in results
        )
        output.print_csv(("path", "result", "kind", "run", "added", "reasons"), rows)
    else:
        for result in results:
            failed = result.result in _EXITS
            details = [
                result.kind,
                result.run and f"run {result.run}",
                result.added and f"{result.added} added",
            ]
            summary = ", ".join(str(detail) for detail in details if detail)
            line = f"{result.result}: {result.path}{f' ({summary})' if summary else ''}"
            terminal.say(line, "bad" if failed else "", hang=4, err=failed)
            for reason in result.reasons:
                code = f"{reason.code}: " if result.result == "refused" else ""
                terminal.say(code + reason.message, indent=2, err=failed)
    sys.exit(max(_EXITS.get(result.result, 0) for result in results))
