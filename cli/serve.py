"""`serve`: the ledger over HTTP."""

import sys

import click

from ..errors import UsageError, needs_extra
from . import terminal
from .ledgers import open_clerk

_FILE = click.Path(exists=True, dir_okay=False)


@click.command()
@click.option("--host", default="127.0.0.1", show_default=True, help="Any but loopback needs a token.")
@click.option("--port", type=click.IntRange(0, 65535), default=8000, show_default=True, help="0 picks one.")
@click.option(
    "--key",
    metavar="KEYFILE",
    type=_FILE,
    help="Sign a fresh checkpoint when one is asked for, which verifies the whole log.",
)
@click.option("--tls-cert", metavar="FILE", type=_FILE, help="Serve HTTPS with this PEM certificate chain.")
@click.option("--tls-key", metavar="FILE", type=_FILE, help="Its private key, unless that file holds it.")
def serve(host: str, port: int, key: str | None, tls_cert: str | None, tls_key: str | None) -> None:
    """Serve the ledger over HTTP.

    Once the ledger has had a token, every request needs one. The routes are described at /docs.
    """
    if tls_key and not tls_cert:
        raise UsageError("--tls-key needs --tls-cert")
    with needs_extra("server", "The service"):
        from ..server.running import Listener

    clerk = open_clerk()
    listener = Listener(clerk, host, port, key, tls_cert, tls_key)
    terminal.say(f"Serving {clerk.location} at {listener.url}", err=True)
    for notice in listener.notices:
        terminal.say(notice, "warn", err=True)
    # An append hands Python's lock over dozens of times, and each time waits this long for a busy reader.
    sys.setswitchinterval(0.001)
    listener.run()
