"""Which ledger a command means, how it is named in a message, and how it is opened."""

import os
import re
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING

import click

from ..observers.home import DEFAULT_LEDGER, shared_ledger

if TYPE_CHECKING:
    from ..ledger.clerk import Clerk
    from ..ledger.ledger import Ledger
    from ..observers.hooks.session import SessionRun


def named_ledger() -> str | None:
    return click.get_current_context().meta.get("ledger") or os.environ.get("EVIDENCE_LEDGER")


def ledger_location(start: Path | None = None) -> str:
    return named_ledger() or nearest_ledger(start or Path.cwd())


def nearest_ledger(here: Path) -> str:
    nearest = (folder / DEFAULT_LEDGER for folder in (here, *here.parents))
    found = next((path for path in nearest if path.is_file()), None)
    return str(found or shared_ledger(here) or here / DEFAULT_LEDGER)


def without_password(location: str) -> str:
    """A ledger's location as it may be shown. It keeps a URL's options, which can choose the schema."""
    scheme, is_url, rest = location.partition("://")
    if not is_url:
        return location
    # Up to the last @ before the options, since a password may hold one, or a slash, that nobody encoded.
    rest = re.sub(r"^([^:/?@]*):(?:(?![?&]\w+=).)*@", r"\1@", rest, flags=re.DOTALL)
    address, _, query = rest.partition("?")
    options = [option for option in query.split("&") if re.match(r"(?!\w*(password|secret)=).", option)]
    return f"{scheme}://{address}{'?' if options else ''}{'&'.join(options)}"


def ledger_name(location: str) -> str:
    """One name for a ledger, however it was reached."""
    return without_password(location) if "://" in location else os.path.realpath(location)


def open_session() -> "SessionRun":
    """The ledger, with the run of the agent's session that this command is part of."""
    from ..observers.hooks.session import SessionRun

    return SessionRun(open_clerk(), Path.cwd(), ledger_name(ledger_location()))


def ledger_file() -> Path | None:
    """The ledger's path, unless it is a URL."""
    return None if "://" in (location := ledger_location()) else Path(location)


def open_clerk(location: str | None = None, wait: float | None = None) -> "Clerk":
    """The ledger that the user means. It is closed when the command ends."""
    from ..ledger.clerk import DEFAULT_RECORDER, Clerk
    from ..ledger.connect import connect

    context = click.get_current_context()
    recorder = context.meta.get("recorder", DEFAULT_RECORDER)
    return context.with_resource(closing(Clerk(connect(location or ledger_location(), wait), recorder)))


def open_ledger(location: str | None = None) -> "Ledger":
    """The same, for a command that is one of the library's methods."""
    from ..ledger.ledger import Ledger

    return Ledger(open_clerk(location))
