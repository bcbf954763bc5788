"""What is kept of a run's sealed tests. `Shadow` is small: what grows with the suites is apart from it."""

from typing import Literal

from ...errors import Reason
from ..records import Record

Reveal = Literal["failure_messages", "assertions"]
Control = Literal["held", "partial", "failed"]
"""What became of the evidence that an execution could have failed."""
Separation = Literal["strong", "weak", "unknown"]
MAX_NAMED = 50


class Player(Record, frozen=True):
    """A model, or a person, in a role. No families means unknown."""

    model: str | None
    families: tuple[str, ...]
    declared: bool = True
    """Named before its work. One that is not was only seen to have worked."""
    later: bool = False
    """An implementer who came in after the first execution."""


class ReviewPair(Record, frozen=True):
    reviewer: Player
    of: Player | str
    """A role's name stands for everyone who plays it, now or later."""


class Cast(Record, frozen=True):
    """Everyone who has had a role. It only grows, so a violation stands for good."""

    implementers: tuple[Player, ...] = ()
    seal_authors: tuple[Player, ...] = ()
    specifier: Player | None = None
    validator: Player | None = None
    reviews: tuple[ReviewPair, ...] = ()


class Staging(Record, frozen=True):
    """What a seal has fixed of how its suite is run. The fields are those of its event."""

    found_by: str | None = None
    overlay_on: str | None = None
    setup: str | None = None


class Suite(Record, frozen=True):
    name: str
    hash: str
    listed: bool
    families: tuple[str, ...] = ()
    """Its author's, where that is known."""
    previous: str | None = None
    """The name of the one that was sealed before it."""
    by_hand: bool = False
    """Its list was given, and so says exactly which tests count."""
    staging: Staging = Staging()


class SuiteNames(Record, frozen=True):
    """Any number of suites, as a message names them."""

    names: tuple[str, ...] = ()
    more: int = 0

    def with_one(self, name: str) -> "SuiteNames":
        return (
            SuiteNames((*self.names, name))
            if len(self.names) < MAX_NAMED
            else SuiteNames(self.names, self.more + 1)
        )

    def __str__(self) -> str:
        return ", ".join(self.names) + (f" and {self.more} more" if self.more else "")


class Counts(Record, frozen=True):
    tests: int
    failed: int


class Unscored(Record, frozen=True):
    """How many reported tests that did not pass are outside the score."""

    unlisted_failures: int = 0
    skipped_on_base: int = 0


class Execution(Record, frozen=True):
    seq: int
    recorded_at: str
    counts: Counts
    revision: str | None = None
    observed: bool = False
    ran: bool = True
    """Its suites ran, as they were sealed at the time."""
    not_executed: str | None = None
    control: Control | None = None
    control_note: str | None = None
    sandboxed: bool = False
    was_last: bool = False
    """No hardening cycle was left after it."""
    unscored: Unscored = Unscored()
    interpreter: str | None = None


class Ambiguity(Record, frozen=True):
    criteria: int
    contradicted: int
    suites: tuple[str, ...]
    one_family: str | None = None
    """The family that wrote all of these suites, whose agreement then shows nothing."""


class ImportedReport(Record, frozen=True):
    """A report made elsewhere, as recomputed from its own fields."""

    seq: int
    counts: Counts
    implementer: Player
    seal_families: tuple[str, ...]
    reasons: tuple[Reason, ...]
    """Why it is advisory."""
    falsehoods: tuple[Reason, ...]
    claimed_level: int | None = None
    initial_score: float | None = None
    cycles: int = 0
    spec_ambiguity: float | None = None


class Shards(Record, frozen=True):
    """The latest execution, as the next one finds it if that only adds tests on the same revision."""

    revision: str
    rules: int
    suites: int
    absent: tuple[str, ...]
    claimed: bool
    count: int = 0


class Shadow(Record, frozen=True):
    cast: Cast = Cast()
    implementer: Player | None = None
    """The one who worked, or was named, last."""
    roles_declared: bool = False
    aborts: bool = True
    max_cycles: int | None = None
    suites: int = 0
    last_suite: str | None = None
    unlisted: SuiteNames = SuiteNames()
    """The suites whose seals list no tests."""
    unassessed: SuiteNames = SuiteNames()
    """The suites of which the assessment of ambiguity, if there is one, has no assertion."""
    ambiguity: Ambiguity | None = None
    output_seq: int = 0
    """Of the last generator output."""
    output_revision: str | None = None
    latest: Execution | None = None
    initial: Execution | None = None
    """The first execution whose suites ran."""
    scored_revision: str | None = None
    """Of the latest execution whose suites ran."""
    legacy: Execution | None = None
    """The first execution that left the tests in the implementer's workspace."""
    shards: Shards | None = None
    parts: int = 0
    """How many parts of a large execution are waiting for its last."""
    hardening_seq: int = 0
    cycle_open: bool = False
    cycles: int = 0
    reveal: Reveal | None = None
    max_reveal: Reveal | None = None
    marks: tuple[Reason, ...] = ()
    """What has made the score advisory for good, beside the cast: the first of each code."""
    lapses: tuple[str, ...] = ()
    """What has cost a conformance level for good: keys of `conformance.LAPSES`."""
    answered_at: str | None = None
    """The latest time that a seal, an execution or a cycle has claimed."""
    imported: ImportedReport | None = None


class CaseResult(Record, frozen=True, array_like=True):
    """One test. `suite` is empty where nothing is sealed. `missing` and `excused` are our own statuses."""

    suite: str
    name: str
    status: str
    category: str | None = None
    expected: str = ""
    actual: str = ""
    message: str = ""
    assertion: str = ""
    cases: "tuple[CaseResult, ...]" = ()
    """Those of a listed test's subtests or parameters that did not pass."""
    lacks: str | None = None
    """What its set-up was missing."""


class ExecutionResults(Record, frozen=True):
    sealed: tuple[CaseResult, ...] = ()
    open: tuple[CaseResult, ...] | None = None
    claimed: bool = False
    """Some of these were only claimed, not observed."""


class Shard(Record, frozen=True):
    """`reported` and `missing` are sets of counted tests, in a form that keeps its order."""

    reported: dict[str, bool]
    missing: dict[str, bool]
    results: tuple[CaseResult, ...] = ()
    counted: tuple[CaseResult, ...] = ()
    open: tuple[CaseResult, ...] | None = None


class Names(Record, frozen=True):
    """A seal's tests, the tests that a run has executed, or the behaviours that suites disagree on."""

    names: tuple[str, ...] = ()


class SealedHashes(Record, frozen=True):
    hashes: dict[str, str]
