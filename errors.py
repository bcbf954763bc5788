"""Everything that can go wrong, under one base class, each with reasons that a program can read."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Reason:
    """A stable code, and a message that says what was found and what to do next."""

    code: str
    message: str


class LedgerError(Exception):
    """The base of every error that this package raises."""

    _code = "error"

    def __init__(self, *problems: str) -> None:
        super().__init__(*problems)
        self.reasons = tuple(Reason(self._code, problem) for problem in problems)

    def __str__(self) -> str:
        return "; ".join(reason.message for reason in self.reasons)


class Refused(LedgerError):
    """A well-formed request breaks a rule. `reasons` lists every rule that it breaks."""

    def __init__(self, reasons: Iterable[Reason]) -> None:
        self.reasons = tuple(reasons)
        self.args = (self.reasons,)

    def __str__(self) -> str:
        return "; ".join(f"{reason.code}: {reason.message}" for reason in self.reasons)


class Malformed(LedgerError):
    """An event or a document cannot be read. Nothing was written."""

    _code = "input.malformed"


class UsageError(LedgerError):
    """The request cannot be carried out as asked. Nothing was written."""

    _code = "usage.invalid"


class NotFound(UsageError):
    """The ledger, run, plan or entry that was named does not exist."""

    _code = "usage.not_found"


class TooNew(UsageError):
    """A later release wrote this. That says nothing against it."""

    def __init__(self, what: str) -> None:
        super().__init__(f"{what} is from a newer release of evidence-ledger. Upgrade to use it.")
        self.args = (what,)


class Denied(UsageError):
    """The token, or the database's role, does not allow this. Nothing was written."""

    _code = "auth.denied"


class Ungranted(Denied):
    """The database's role lacks a privilege. In a service, that role is its own and not the caller's."""


class Tampered(LedgerError):
    """The history or a projection is not what the ledger wrote."""

    _code = "ledger.tampered"


class Unavailable(LedgerError):
    """The storage or the service cannot be used now. It is safe to retry with the same id."""

    _code = "ledger.unavailable"


def located(error: Malformed, place: str) -> Malformed:
    """The same problems, each saying which file or line it is in."""
    return Malformed(*(f"{place}: {reason.message}" for reason in error.reasons))


@contextmanager
def within(place: str) -> Iterator[None]:
    """Names `place` in whatever is found malformed inside the block."""
    try:
        yield
    except Malformed as error:
        raise located(error, place) from None


@contextmanager
def cannot(action: str, kind: type[LedgerError] = UsageError) -> Iterator[None]:
    """Reports a failure of the operating system inside the block, as "cannot `action`" and its cause."""
    try:
        yield
    except OSError as error:
        raise kind(f"cannot {action}: {error.strerror}") from error


@contextmanager
def needs_extra(extra: str, feature: str) -> Iterator[None]:
    """Wraps the import of an optional part, so that its absence gives the install command."""
    try:
        yield
    except ModuleNotFoundError as error:
        raise UsageError(
            f"{feature} needs the `{extra}` extra ({error.name} is not installed). "
            f"In a clone of evidence-ledger, run: pip install '.[{extra}]'"
        ) from None
