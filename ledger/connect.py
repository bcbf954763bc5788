"""Which backend a location names."""

from ..errors import UsageError, needs_extra
from .backend import Backend
from .local import LocalBackend
from .stores.waiting import seconds_to_wait


def connect(location: str, wait: float | None = None) -> Backend:
    """Picks the backend for a path or a URL. Nothing is opened or created before its first use."""
    if not location:
        raise UsageError("the ledger's location is empty; give a path or a URL")
    scheme, is_url, _ = location.partition("://")
    if not is_url:
        from .stores.sqlite.store import SqliteStore

        return LocalBackend(SqliteStore(location, seconds_to_wait(wait)))
    if scheme.lower() in ("postgresql", "postgres"):
        with needs_extra("postgres", "A PostgreSQL ledger"):
            from .stores.postgres.store import PostgresStore

        return LocalBackend(PostgresStore(location, seconds_to_wait(wait)))
    if scheme.lower() in ("http", "https"):
        with needs_extra("client", "A ledger behind a service"):
            from .remote.backend import RemoteBackend

        return RemoteBackend(location, None if wait is None else seconds_to_wait(wait))
    raise UsageError(f"{scheme[:20]}:// is not a kind of ledger; use a path, postgresql:// or https://")
