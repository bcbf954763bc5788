"""Listening. The address is bound first, so that what is checked is what will be served."""

import logging
import socket
import time
from collections import Counter
from contextlib import ExitStack

import uvicorn
from starlette.types import ASGIApp

from ..errors import NotFound, Unavailable, UsageError
from ..ledger.clerk import Clerk
from ..ledger.local import LocalBackend
from ..ledger.tokens import Token, Tokens
from .access import is_loopback
from .app import create_app
from .connections import LimitedListener
from .problems import log

_SHUTDOWN_SECONDS = 30
_LINES_A_MINUTE = 60


class Listener:
    """A service that is ready to `run`. Connections made before that wait for it."""

    def __init__(
        self,
        clerk: Clerk,
        host: str,
        port: int,
        key_file: str | None = None,
        tls_cert: str | None = None,
        tls_key: str | None = None,
    ) -> None:
        backend = clerk.local("serve")
        family, address = _resolve(host, port)
        is_local, tokens = is_loopback(address[0]), _tokens(backend)
        if not is_local and all(token.revoked_at for token in tokens or ()):
            raise UsageError(
                f"without a token, the service listens on loopback only, and not on {host!r}. "
                "Make one first: evidence-ledger token create NAME --scope append"
            )
        with ExitStack() as undo:
            self._socket = undo.enter_context(LimitedListener(_listen(family, address)))
            if tokens is None:
                with backend.writer.appending():  # which creates the ledger
                    pass
            app = create_app(clerk, needs_token=bool(tokens), is_ending=self._is_ending, key_file=key_file)
            self.server = uvicorn.Server(_config(self._socket.watching(app), tls_cert, tls_key))
            undo.pop_all()
        shown = f"[{host}]" if ":" in host else host
        self.url = f"http{'s' if tls_cert else ''}://{shown}:{self._socket.getsockname()[1]}"
        self.notices = [] if tokens else ["It has no tokens, so every program on this machine may use it."]
        if not is_local and not tls_cert:
            self.notices.append("Tokens cross the network in the clear, unless a proxy in front adds TLS.")

    def run(self) -> None:
        """Until SIGINT or SIGTERM, after which requests under way are still answered."""
        log.addFilter(ration := _Ration())
        try:
            with self._socket:
                self.server.run([self._socket])
        finally:
            log.removeFilter(ration)

    def _is_ending(self) -> bool:
        return self.server.should_exit


class _Ration(logging.Filter):
    """Anyone can cause a warning, and must not be able to fill the disk. Each level has its own ration."""

    def __init__(self) -> None:
        super().__init__()
        self._minute = 0.0
        self._lines: Counter[int] = Counter()

    def filter(self, record: logging.LogRecord) -> bool:
        if (minute := time.monotonic() // 60) != self._minute:
            self._minute, self._lines = minute, Counter()
        self._lines[record.levelno] += 1
        if self._lines[record.levelno] == _LINES_A_MINUTE:
            record.msg = f"{record.msg} (More lines of this level are left out, for up to a minute.)"
        return self._lines[record.levelno] <= _LINES_A_MINUTE


def _tokens(backend: LocalBackend) -> list[Token] | None:
    """None where there is no ledger yet."""
    try:
        return Tokens(backend).all()
    except NotFound:
        return None


def _resolve(host: str, port: int) -> tuple[socket.AddressFamily, tuple[str, int]]:
    try:
        found = socket.getaddrinfo(host.strip("[]"), port, type=socket.SOCK_STREAM)
    except (OSError, UnicodeError):
        raise UsageError(f"--host {host[:80]!r} is not an address or a known name") from None
    family, _, _, _, address = min(found, key=lambda one: one[0] != socket.AF_INET)
    return family, (str(address[0]), port)


def _listen(family: socket.AddressFamily, address: tuple[str, int]) -> socket.socket:
    try:
        listening = socket.create_server(address, family=family, backlog=2048)
    except OSError as error:
        raise Unavailable(f"cannot listen: {error.strerror}. Choose another --host or --port.") from None
    # Connections inherit this. Without it, an answer's body waits 40 ms behind its headers.
    listening.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listening


def _config(app: ASGIApp, tls_cert: str | None, tls_key: str | None) -> uvicorn.Config:
    config = uvicorn.Config(
        app,
        loop="asyncio",  # uvloop would accept connections behind the LimitedListener's back
        http="h11",  # httptools would take headers of any length
        log_level="warning",
        access_log=False,  # a URL may hold what its sender should have kept out of it
        proxy_headers=False,
        server_header=False,
        ws="none",
        timeout_graceful_shutdown=_SHUTDOWN_SECONDS,
        ssl_certfile=tls_cert,
        ssl_keyfile=tls_key,
    )
    try:
        config.load()
    except OSError as error:
        raise UsageError(f"--tls-cert and --tls-key must be a PEM certificate and its key: {error}") from None
    return config
