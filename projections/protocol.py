"""What a protocol declares. The engine, the stores and the audit know nothing else of it.

A declaration names its parts inside lambdas, and so loads none of them. `gate` then does without pydantic,
and a loop's append never pays for the planner.
"""

from collections.abc import Callable, Collection, Iterable, Mapping
from importlib import import_module
from typing import TYPE_CHECKING, Any, Generic, NamedTuple, TypeVar

from ..errors import Reason
from .records import Key, Recorded, Table, View, Write
from .wording.reading import Reading

if TYPE_CHECKING:
    from pydantic import BaseModel

M = TypeVar("M", bound="BaseModel")
Data = dict[str, Any]


class EventType(NamedTuple, Generic[M]):
    model: Callable[[], type[M]]
    """The model of its `data`."""
    since: int = 1
    """The first rules that have this type."""
    settle: Callable[[M], Data] | None = None
    """What to store with the data, where reading it is not pure: a model's families, for one."""
    read: Callable[[M], Reading] | None = None
    """Makes the reading of its English, which is stored with it too."""
    about_ledger: bool = False
    """It belongs to no run."""
    written_by_ledger: bool = False
    """Clients cannot send it."""
    indelible: str | None = None
    """Why no redaction may change it."""
    shares_batch: bool = False
    """It records where its batch began, since the sender knew the whole batch at once."""
    draws: bool = False
    """Its `evolve` is given the entry's hash, which nobody could know beforehand and anybody can check."""
    claim: Callable[[M], bool] | bool = False
    """It is only an agent's word, so the scope `agent` may record it. Leave it False where the rules take the
    event as seen or sealed. Data with an `observed` key is never a claim, whatever this says."""


def _nothing(*_: object) -> tuple[()]:
    return ()


class Rules(NamedTuple):
    """Pure functions of the state before an event. Each goes by `event.rules` where versions differ."""

    decide: Callable[[View, Recorded[Any]], Iterable[Reason]] = _nothing
    """Every reason to refuse the event."""
    evolve: Callable[[View, Recorded[Any]], Iterable[Write]] = _nothing
    """What an admitted or observed event changes. It accepts whatever was once admitted."""
    repeats: Callable[[View, Recorded[Any]], int | None] | None = None
    """The position of an earlier event that this one only says again."""
    resembles: Callable[[View, Recorded[Any]], int | None] | None = None
    """The position of one that it may repeat but for redacted text."""
    home: Callable[[View, Recorded[Any]], str | None] | None = None
    """The run that it belongs to, whatever run it names."""
    likely_reads: Callable[[str, Iterable[str]], Iterable[Key]] = _nothing
    """The keys that it reads besides its run's, given the run, the actor and the recorder."""
    doubts: Callable[[Recorded[Any]], Iterable[Reason]] = _nothing
    """An auditor's warnings, which are too costly to work out at each append."""


class Words(NamedTuple):
    """What one type of event says, from its stored `data`."""

    summary: Callable[[Data], str]
    particulars: Callable[[Data], Iterable[tuple[str, Any]]] = _nothing
    """What stands behind the summary, each with a name: its findings, checks or reasons."""


class Protocol(NamedTuple):
    events: Mapping[str, EventType[Any]]
    words: Callable[[], Mapping[str, Words]]
    rules: Callable[[], Rules] = Rules
    tables: Callable[[], Iterable[Table[Any]]] = _nothing
    observes: Collection[str] = ()
    """Other protocols' types of event, which its `evolve` is given too."""
    on_usage: Callable[[View, Recorded[Any]], Iterable[Write]] | None = None
    """What else changes when an admitted event has usage, whatever its type."""
    run_columns: Mapping[str, str] = {}
    """Its columns of the `runs` view, each as `SELECT value FROM table`, for a table with a `run`."""


class OnFirstUse:
    """Stands for a module of a package, until one of its names is wanted."""

    def __init__(self, package: str, module: str) -> None:
        self.__module = f"{package}.{module}"

    def __getattr__(self, name: str) -> Any:
        found = vars(self)[name] = getattr(import_module(self.__module), name)
        return found


def on_first_use(package: str, modules: str) -> list[OnFirstUse]:
    return [OnFirstUse(package, module) for module in modules.split()]
