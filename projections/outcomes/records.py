"""What is kept of each run's outcome, usage, evaluators and labels."""

from hashlib import sha256

from ..history import History
from ..loops.records import Author
from ..records import Cell, Record, Table, compound_key, own_run

MEASURES = ("input_tokens", "output_tokens", "cost_usd")


class OutcomeValues(Record, frozen=True):
    """What was said of a run, as of the entry `seq`."""

    seq: int = 0
    outcome: str | None = None
    escaped_defect: bool | None = None
    high_risk_escape: bool | None = None
    reason: str | None = None
    """Why these values were replaced."""


class Defect(Record, frozen=True):
    seq: int
    commit: str
    kind: str
    reverts: int = 0
    """How often it was reverted, and that revert reverted in turn."""

    @property
    def stands(self) -> bool:
        return self.reverts % 2 == 0


class RunOutcome(Record, frozen=True):
    seq: int
    """The entry that last changed it."""
    observed_at: str
    """The earliest sign of it."""
    said: OutcomeValues = OutcomeValues()
    earlier: tuple[OutcomeValues, ...] = ()
    """The values that amendments replaced, oldest first."""
    defects: tuple[Defect, ...] = ()

    @property
    def escaped_defect(self) -> bool | None:
        """What git shows outranks what was said."""
        return True if any(defect.stands for defect in self.defects) else self.said.escaped_defect


class EvaluatorRecord(Record, frozen=True):
    """One evaluator's last word in a run, and what the sealed tests made of all that it approved."""

    actor: str | None
    model: str | None
    round: int
    approved: bool
    seq: int
    sealed_passed: bool | None = None
    """False for good once a sealed test fails on an output that it approved."""
    sealed_seq: int = 0


class Tally(Record, frozen=True, array_like=True):
    total: float = 0
    steps: int = 0
    """The outputs and evaluations that gave a value. A check may add to the total, and need not."""


class RefusedCall(Record, frozen=True, array_like=True):
    """The usage that a refusal booked, with its attempt's type, and its id if that had one of its own."""

    id: str | None
    type: str
    usage: dict[str, float]


class LoopWork(Record, frozen=True):
    """What a loop used, who evaluated it, and when it was declared complete."""

    outputs: int = 0
    evaluations: int = 0
    used: dict[str, Tally] = {}  # noqa: RUF012 (msgspec copies it)
    reviews: tuple[EvaluatorRecord, ...] = ()
    claim_seq: int = 0
    """The position of the latest completion."""
    claimed_at: str | None = None
    """The time of the first. That of an imported packet may be unknown."""
    early_spenders: tuple[Author, ...] = ()
    """The models that booked usage before there was any output, as when every call failed."""
    refused: tuple[RefusedCall, ...] = ()
    """What refusals booked, and no accepted event has carried since."""

    def booked(self, measure: str) -> float | None:
        """All that was recorded, which is less than the total if some step gave none."""
        return tally.total if (tally := self.used.get(measure)) else None

    def total(self, measure: str) -> float | None:
        """None unless every output and evaluation measured it."""
        tally = self.used.get(measure)
        return tally.total if tally and tally.steps == self.outputs + self.evaluations else None


class Label(Record, frozen=True):
    run: str
    label: str


def label_key(name: str, value: str) -> str:
    """Hashed, since a value can be longer than a database's index allows."""
    return sha256(compound_key(name, value).encode(errors="surrogatepass")).hexdigest()[:32]


def _outcome_cells(found: RunOutcome) -> tuple[Cell, ...]:
    commits = ",".join(defect.commit for defect in found.defects if defect.stands) or None
    said = found.said
    return (
        said.outcome,
        found.observed_at,
        found.escaped_defect,
        said.high_risk_escape,
        commits,
        len(found.earlier),
    )


def _labeller(now: History, key: str) -> list[str]:
    label = now.get(LABELS, key)
    return [label.run] if label else []


RUN_OUTCOMES = Table(
    "run_outcomes",
    "run",
    RunOutcome,
    {
        "outcome": str,
        "observed_at": str,
        "escaped_defect": bool,
        "high_risk_escape": bool,
        "defect_commits": str,
        "amendments": int,
    },
    _outcome_cells,
    writers=own_run,
)
WORK = Table(
    "loop_usage",
    "run",
    LoopWork,
    {"input_tokens": int, "output_tokens": int, "cost_usd": float},
    lambda work: (*(_whole(work.total(name)) for name in MEASURES[:2]), work.total("cost_usd")),
    writers=own_run,
)
LABELS: Table[Label] = Table(
    "_run_labels",
    "place",
    Label,
    {"run": str, "label": str},
    lambda one: (one.run, one.label),
    ("label",),
    writers=_labeller,
)
"""An index, so that a filter finds a label's runs without reading the others."""
TABLES = (RUN_OUTCOMES, WORK, LABELS)


def _whole(number: float | None) -> int | None:
    return None if number is None else int(number)
