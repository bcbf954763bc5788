"""`demo`: a synthetic ledger, and what the ledger catches in it."""

import os
import shlex
import shutil
import sys

import click

from ... import Ledger, render_report
from ...errors import UsageError
from .. import terminal
from . import folder, history, scenes


@click.command()
def demo() -> None:
    """Build a synthetic ledger and show what it catches.

    Its ledger and its report go into ./evidence-demo/, whatever --ledger or EVIDENCE_LEDGER name. It can
    be run again. Its scripted agent works in a temporary repository, with a temporary key.
    """
    kept = folder.prepare()
    terminal.say("evidence-ledger demo. All runs, models and figures here are synthetic.", "title")
    if kept:
        terminal.say(f"The last demo's ledger has changed since, so it is kept as {kept}.", "warn")
    scenes.sent_back()
    with Ledger.open(folder.LEDGER) as ledger:
        history.build(ledger)
        scenes.false_complete(ledger)
        scenes.same_family(ledger)
        scenes.backdated_plan(ledger)
        folder.finish(ledger.verify().head)
        scenes.edited_copy(folder.LEDGER, folder.COPY)
        scenes.overclaiming(ledger)
        terminal.say()
        _report(ledger)
    terminal.say()
    terminal.say("Try next:", "title")
    compare = f"cohort compare --name {history.COHORT}"
    for arguments in ("log --run fix-login", "status --run quotas", "stats --by model", compare):
        terminal.command(f"{_program()} --ledger {folder.LEDGER.as_posix()} {arguments}", indent=2)


def _report(ledger: "Ledger") -> None:
    try:
        folder.REPORT.write_bytes(render_report(ledger).encode())
    except UsageError as missing:
        terminal.say(f"{missing}")
        terminal.say("Then run the demo again to get the report.")
    else:
        terminal.say(f"Open {folder.REPORT} for the charts and each run's timeline.", "title")


def _program() -> str:
    """This program as the user's shell will find it, which after `make demo` is not on the PATH."""
    found = shutil.which("evidence-ledger")
    if not os.path.exists(sys.argv[0]) or (found and os.path.samefile(found, sys.argv[0])):
        return "evidence-ledger"
    relative = os.path.relpath(sys.argv[0])
    if relative.startswith(".."):
        return shlex.quote(os.path.abspath(sys.argv[0]))
    return shlex.quote(relative if os.sep in relative else os.path.join(".", relative))
