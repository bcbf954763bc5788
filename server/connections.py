"""How many connections the service holds, and for how long it waits on one.

A connection is quiet while the service waits on its peer: for a request, for more of a body, or to take more
of an answer. One that stays quiet is dropped, and at the limit the quietest makes room for a newcomer.
Counting begins at `accept`, so a TLS handshake that never ends counts too.
"""

import asyncio
import errno
import socket
import sys
import time
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from starlette import types as asgi

_MOST = 500
_OTHER_FILES = 64  # the database's, the log's, and modules that are being imported
_QUIET_SECONDS = 60.0
_QUIET_SECONDS_WHEN_FULL = 0.5


@dataclass(slots=True)
class _Connection:
    peer: socket.socket
    quiet_since: float | None = field(default_factory=time.monotonic)


class LimitedListener(socket.socket):
    """A listening socket. asyncio calls its `accept`, except on Windows, which so has none of this."""

    def __init__(self, listening: socket.socket) -> None:
        super().__init__(fileno=listening.detach())
        self._most = _room()
        self._connections: dict[tuple[Any, Any], _Connection] = {}
        self._sweep: asyncio.TimerHandle | None = None

    def accept(self) -> tuple[socket.socket, Any]:
        if len(self._connections) < self._most or self._forget_closed() < self._most:
            try:
                return self._admit(*super().accept())
            except OSError as error:
                if error.errno not in (errno.EMFILE, errno.ENFILE):  # asyncio would log these without end
                    raise
        self._drop_quiet(_QUIET_SECONDS_WHEN_FULL, most=1)
        time.sleep(0.001)  # the newcomer waits in the kernel's queue, and asyncio asks again at once
        raise BlockingIOError

    def watching(self, app: asgi.ASGIApp) -> asgi.ASGIApp:
        """The same application, which tells this socket when each connection is quiet."""

        async def watched(scope: asgi.Scope, receive: asgi.Receive, send: asgi.Send) -> None:
            if (connection := self._connections.get((scope.get("client"), scope.get("server")))) is None:
                return await app(scope, receive, send)
            awaits_body = scope["method"] != "GET"

            async def receive_quietly() -> asgi.Message:
                nonlocal awaits_body
                if not awaits_body:  # it only listens for the peer to hang up
                    return await receive()
                connection.quiet_since = time.monotonic()
                message = await receive()
                connection.quiet_since, awaits_body = None, message.get("more_body", False)
                return message

            async def send_quietly(message: asgi.Message) -> None:
                connection.quiet_since = time.monotonic()
                await send(message)
                connection.quiet_since = None

            connection.quiet_since = None
            try:
                return await app(scope, receive_quietly, send_quietly)
            finally:
                connection.quiet_since = time.monotonic()

        return watched

    def _admit(self, peer: socket.socket, address: Any) -> tuple[socket.socket, Any]:
        self._connections[address[:2], peer.getsockname()[:2]] = _Connection(peer)
        if self._sweep is None:
            self._keep_sweeping()
        return peer, address

    def _keep_sweeping(self) -> None:
        self._drop_quiet(_QUIET_SECONDS, most=self._forget_closed())
        self._sweep = asyncio.get_running_loop().call_later(_QUIET_SECONDS / 10, self._keep_sweeping)

    def _forget_closed(self) -> int:
        self._connections = {ends: one for ends, one in self._connections.items() if one.peer.fileno() >= 0}
        return len(self._connections)

    def _drop_quiet(self, seconds: float, most: int) -> None:
        since = time.monotonic() - seconds
        quiet = [one for one in self._connections.values() if one.quiet_since and one.quiet_since < since]
        for one in sorted(quiet, key=lambda one: one.quiet_since or 0)[:most]:
            with suppress(OSError):
                one.peer.shutdown(socket.SHUT_RDWR)  # asyncio then closes it, as if the peer had hung up


def _room() -> int:
    """Each connection may need a temporary file too. The soft limit on files is raised, if that helps."""
    if sys.platform == "win32":
        return _MOST
    import resource

    wanted = 2 * _MOST + _OTHER_FILES
    limits = resource.getrlimit(resource.RLIMIT_NOFILE)
    soft, hard = (wanted if limit == resource.RLIM_INFINITY else min(limit, wanted) for limit in limits)
    if soft < hard:
        resource.setrlimit(resource.RLIMIT_NOFILE, (hard, limits[1]))
    return max((hard - _OTHER_FILES) // 2, 8)
