"""What is kept of a loop.

Whatever grows with a run (its evaluations, checks and findings) has a row each, so an event rewrites only
small records. What a policy would make of them is left to the time of judging, as a gate may bring its own.
"""

from typing import Literal

import orjson

from ...errors import Reason
from ..history import History
from ..policy.changes import Change, Edit
from ..policy.model import NO_POLICY, Policy
from ..records import Cell, Record, Table, key_parts, own_run, the_ledger
from ..wording.reading import Verdict
from .checks import comparison
from .checks.comparison import SuiteComparison

Status = Literal["active", "complete", "blocked"]
Awaiting = Literal["generator", "evaluator", "route"]
Kind = Literal["blocking", "important", "missing_evidence", "objection", "protected"]


class Author(Record, frozen=True):
    """A model that has produced output in this run. `model` is None where only a family was given."""

    model: str | None
    families: tuple[str, ...]


class OpenFindings(Record, frozen=True):
    blocking: tuple[str, ...] = ()
    important: tuple[str, ...] = ()
    missing_evidence: tuple[str, ...] = ()
    residual_risk: tuple[str, ...] = ()


class Claim(Record, frozen=True, array_like=True):
    """A check that the generator or an evaluator says was made. `said` is kept only if it did not pass."""

    by: Literal["generator", "evaluator"]
    name: str
    verdict: Verdict
    said: str = ""


class Witness(Record, frozen=True):
    """Who said something, who recorded it, and how the ledger saw it, if it did."""

    recorder: str
    actor: str | None = None
    model: str | None = None
    observed: bool = False
    command: tuple[str, ...] = ()
    agent: str | None = None


class Shown(Record, frozen=True):
    """What an observed evaluator was given."""

    listing: str
    """The digest of the whole change, as the observer saw it."""
    after: tuple[str, ...] = ()
    """The ids of the changes whose reviews it was told to take as done."""
    since: Change | None = None
    """The part of the change that those reviews left."""
    settled: tuple[str, ...] = ()
    """The concerns of checks that those have settled."""


class Evaluation(Record, frozen=True):
    by: Witness
    claims: tuple[Claim, ...] = ()
    findings: OpenFindings = OpenFindings()
    raised: tuple[str, ...] = ()
    """The ids of its findings."""
    stale: bool = False
    """It saw other code than the round's output."""
    approves: bool = False
    outdated: bool = False
    """It is stale because it is of another output, which not even a run without a policy lets pass."""
    shown: Shown | None = None


class NamedCheck(Record, frozen=True):
    """The latest run of one named command that the ledger observed."""

    name: str
    command: tuple[str, ...]
    """The latest that started."""
    exit_code: int
    revision: str | None
    round: int
    """The round under way when it ran."""
    seq: int
    recorder: str
    previous: str | None = None
    """The name that the run used before it first used this one, so that all can be listed."""
    folder: str | None = None
    doubt: str | None = None
    ignored: tuple[str, ...] = ()
    """Protected files that it could read, and that no reviewer or gate can see."""
    command_changed: bool = False
    """It was once another command, or ran in another folder."""
    unanswered_failure: bool = False
    """It failed, and had not passed on an output's code by the time of this run of it."""
    slip: bool = False
    """That failure is only that it could not start."""
    tests: SuiteComparison | None = None
    change_id: str | None = None
    """The change with whose base `tests` compares."""

    @property
    def failure(self) -> str | None:
        return comparison.failure(self.exit_code, self.tests)


class CheckTrial(Record, frozen=True):
    """All runs of one named command on one tree. Another command under the name starts the counts again."""

    run: str
    latest: NamedCheck
    passes: int = 0
    failures: int = 0


class Settlement(Record, frozen=True):
    """An evaluator named a finding as resolved, in this code of this run."""

    by: Witness
    run: str
    tree: str | None = None
    change_id: str | None = None
    note: str | None = None
    code: str | None = None
    seq: int = 0


class Upholding(Record, frozen=True, array_like=True):
    """An evaluator was shown a finding, and left it standing on this code."""

    run: str
    round: int
    code: str


class Signed(Record, frozen=True):
    """A waiver or an approval. `key` is a fingerprint, which a policy may or may not list."""

    key: str
    reason: str
    seq: int
    run: str = ""
    tree: str | None = None
    change: Change | None = None
    """What was approved."""


class Finding(Record, frozen=True):
    """A finding that has an id."""

    run: str
    id: str
    kind: Kind
    summary: str
    seq: int
    raised_at: str
    round: int
    review: int
    """How many rounds had been evaluated, with its own."""
    by: Witness | None = None
    """None where the ledger raised it."""
    last_round: int = 0
    """The latest round whose evaluator reported it."""
    trees: tuple[str, ...] = ()
    """The code where it was first and last reported."""
    change_ids: tuple[str, ...] = ()
    codes: tuple[str, ...] = ()
    edits: tuple[Edit, ...] = ()
    check: str | None = None
    """The check that raised it, for these `concerns`."""
    concerns: tuple[str, ...] = ()
    code: str | None = None
    """The reason that it gives while it stands, where its kind does not say."""
    is_routine: bool = False
    """To settle it with no change to the code is nothing to remark on."""
    is_released: bool = False
    """It was raised under rules 1 or 2."""
    settlements: tuple[Settlement, ...] = ()
    """Each run's latest observed one and its latest claimed one. The observed come first."""
    upheld: tuple[Upholding, ...] = ()
    waivers: tuple[Signed, ...] = ()
    settlers: tuple[str, ...] = ()
    """Each other run that has ever settled or waived it, since a completion may have rested on that."""


class Round(Record, frozen=True):
    output_seq: int
    output_digest: str
    code_since: int
    """The position of the first of the outputs in a row that have this code."""
    output_at: str | None = None
    revision: str | None = None
    change_id: str | None = None
    by: Witness | None = None
    generator_families: tuple[str, ...] = ()
    blanks: tuple[str, ...] = ()
    """The parts of the output that are empty or blank."""
    missing: tuple[str, ...] = ()
    """The first few artifacts that are not there."""
    is_unrelated: bool = False
    """It was recorded from a checkout in which the run changed no file, and it names none there."""
    claims: tuple[Claim, ...] = ()
    """The generator's."""
    evaluations: int = 0
    """They are the run's latest."""
    is_faulted: bool = False
    """One of them has a blocking or important finding."""
    inherited: tuple[int, int] | None = None
    """The first and last evaluation of the round before, if that was faulted."""
    output_unchanged: bool = False
    reopened: bool = False
    is_disputed: bool = False
    """Versions of Python differ on whether one of its results or reviews stands in the way."""
    is_released: bool = False
    """Its output is under rules 1 or 2."""
    warnings: tuple[Reason, ...] = ()
    notes: tuple[Reason, ...] = ()


class Goal(Record, frozen=True):
    objective: str
    labels: dict[str, str] | None = None
    session: str | None = None
    """The agent session that started it."""
    from_packet: bool = False


class StartingPoint(Record, frozen=True):
    """Where in git the run began. Outside a repository, all of it is empty."""

    worktree: str | None = None
    base: str | None = None
    """It moves with each output, as after a rebase."""
    follows: str | None = None
    """The branch that the base is on."""
    continues: tuple[str, ...] = ()
    """Unfinished runs whose work the base holds."""
    policy: Policy | None = None
    """As it was recorded. The rules ask `Loop.policy`."""
    policy_edit: str | None = None
    """The edit that added the policy, after the base."""
    branch: str | None = None
    tree: str | None = None
    """The files as they were. It is noted only where there is no policy."""
    no_repo: bool = False
    """The run was declared to have none."""


class Roles(Record, frozen=True):
    """Who wrote the outputs, and what was disclosed of the agents' independence."""

    authors: tuple[Author, ...] = ()
    """Each model that has generated, once, with the latest last."""
    by_main_agent: bool = False
    simulated: bool = False
    without_subagents: bool = False
    denies_adversarial: bool = False


class Reviews(Record, frozen=True):
    rounds: int = 0
    """How many rounds have had an evaluation."""
    count: int = 0
    latest: Evaluation | None = None
    """The others are in `EVALUATIONS`."""
    unreadable: str | None = None
    """Why an observed reply could not be read, until one can."""
    unfinished: tuple[int, ...] = ()
    """The positions at which the last few evaluators started that have not answered."""


class LastRoute(Record, frozen=True):
    """What was said when the last round ended. A new output clears it."""

    acceptance: tuple[str, ...] = ()
    acceptance_unclear: bool = False
    tree: str | None = None
    abandoned: bool = False


class Stops(Record, frozen=True):
    """How often the stop hook has sent the agent back, and how often it has given up."""

    blocks: int = 0
    """Since it last gave up."""
    idle_blocks: int = 0
    """Since the loop last moved."""
    unproven: int = 0

    def after_progress(self) -> "Stops":
        return Stops(self.blocks, 0, self.unproven) if self.idle_blocks else self


NO_ROUTE = LastRoute()


class Loop(Record, frozen=True):
    goal: Goal
    status: Status = "active"
    awaiting: Awaiting | None = "generator"
    rounds: int = 0
    replaced: int = 0
    """How many outputs gave way to another before any review. They spend no round of the budget."""
    refused_completions: int = 0
    reopenings: int = 0
    findings: int = 0
    """How many have an id. They are in `FINDINGS`."""
    last_check: str | None = None
    """The newest name of a check. Each leads to the one before, in `CHECKS`."""
    answered_at: str | None = None
    """The time claimed by the event that the next one answers."""
    warnings: tuple[Reason, ...] = ()
    """Those that outlive their round: the first of each code."""
    round: Round | None = None
    checkout: StartingPoint = StartingPoint()
    roles: Roles = Roles()
    reviews: Reviews = Reviews()
    route: LastRoute = NO_ROUTE
    stops: Stops = Stops()

    @property
    def policy(self) -> Policy:
        return self.checkout.policy or NO_POLICY


NO_LOOP = Loop(Goal(""))
"""Stands in where a change is judged, and no run."""


class ActorPart(Record, frozen=True):
    """What one actor has done in one run."""

    generated: bool = False
    evaluated: bool = False


class Output(Record, frozen=True):
    """A run's latest output of some code, and how many it has made of it."""

    seq: int
    round: int
    revision: str | None = None
    times: int = 1


class Runs(Record, frozen=True):
    runs: tuple[str, ...] = ()


class ProtectedEdit(Record, frozen=True):
    finding: str | None = None
    adds_tests: bool = False
    """A check has shown that it only adds tests, so it needs no finding."""


class Approvals(Record, frozen=True):
    signed: tuple[Signed, ...] = ()


class Marked(Record, frozen=True):
    """The runs that completed on a change with some mark, and the ids of approved changes with it."""

    runs: tuple[str, ...] = ()
    approved: tuple[str, ...] = ()


def _loop_cells(loop: Loop) -> tuple[Cell, ...]:
    author = loop.roles.authors[-1] if loop.roles.authors else Author(None, ())
    return (
        loop.goal.objective,
        loop.status,
        loop.awaiting,
        loop.rounds,
        loop.refused_completions,
        loop.stops.unproven,
        author.model,
        ",".join(author.families) or None,
        orjson.dumps(loop.goal.labels).decode() if loop.goal.labels else "{}",
        loop.round.revision if loop.round else None,
        loop.round.change_id if loop.round else None,
        loop.route.abandoned,
        loop.checkout.worktree,
        loop.round.output_seq if loop.round else None,
    )


def _finding_cells(finding: Finding) -> tuple[Cell, ...]:
    by, settled = finding.by or Witness(""), next(iter(finding.settlements), None)
    fate = None if settled is None else "dismissed" if is_dismissal(finding, settled) else "fixed"
    return (
        *(finding.run, finding.id, finding.kind, finding.summary, finding.seq, finding.round),
        *(finding.trees[0] if finding.trees else None, by.actor, by.model, by.observed),
        *("waived" if finding.waivers else fate, settled.by.actor if settled else None),
    )


def is_dismissal(finding: Finding, settlement: Settlement) -> bool:
    is_same = settlement.tree in (None, *finding.trees) or settlement.code in finding.codes
    return finding.by is None or is_same


def _trial_cells(trial: CheckTrial) -> tuple[Cell, ...]:
    check = trial.latest
    return (
        *(trial.run, check.name, check.revision, orjson.dumps(check.command).decode(), check.folder),
        *(check.exit_code, trial.passes, trial.failures, check.recorder, check.seq),
    )


def _finding_writers(now: History, key: str) -> tuple[str, ...]:
    finding = now.get(FINDINGS, key)
    return (finding.run, *finding.settlers, *(each.run for each in finding.upheld)) if finding else ()


def _place_writers(now: History, key: str) -> tuple[str, ...]:
    """A place lists each run that wrote it, except that a run leaves its worktree's list on completing."""
    kind, name, *_ = key_parts(key)
    if kind == "worktree":
        return tuple(run for run, loop in now.records(LOOPS, {"worktree": name}) if loop.findings)
    return (now.get(PLACES, key) or Runs()).runs


def _mark_writers(now: History, key: str) -> tuple[str, ...]:
    return ("", *(now.get(MARKED, key) or Marked()).runs)


LOOPS = Table(
    "loops",
    "run",
    Loop,
    {"objective": str, "status": str, "awaiting": str, "rounds": int, "refused_completions": int}
    | {"unproven_stops": int, "generator_model": str, "generator_families": str, "labels": str}
    | {"revision": str, "change_id": str, "abandoned": bool, "worktree": str, "output_seq": int},
    _loop_cells,
    indexes=("status", "revision", "change_id", "worktree"),
    writers=own_run,
)
FINDINGS: Table[Finding] = Table(
    "loop_findings",
    "run_finding",
    Finding,
    {"run": str, "id": str, "kind": str, "summary": str, "seq": int, "round": int, "revision": str}
    | {"actor": str, "model": str, "observed": bool, "settlement": str, "settled_by": str},
    _finding_cells,
    writers=_finding_writers,
)
TRIALS = Table(
    "loop_checks",
    "run_name_revision",
    CheckTrial,
    {"run": str, "name": str, "revision": str, "command": str, "folder": str, "exit_code": int}
    | {"passes": int, "failures": int, "recorder": str, "seq": int},
    _trial_cells,
    indexes=("revision",),
    writers=own_run,
)
PARTS = Table("_loop_parts", "run_actor", ActorPart, writers=own_run)
CHECKS = Table("_loop_check_names", "run_name", NamedCheck, writers=own_run)
EVALUATIONS = Table("_loop_evaluations", "run_number", Evaluation, writers=own_run)
OUTPUTS = Table("_loop_outputs", "run_code", Output, writers=own_run)
"""By tree, by change, and by round where the output has no git tree."""
CHANGES = Table("_loop_changes", "run_round", Change, writers=own_run)
PROTECTED = Table("_loop_protected", "run_edit", ProtectedEdit, writers=own_run)
"""What is known of each edit to a protected file."""
PLACES: Table[Runs] = Table("_loop_places", "place", Runs, writers=_place_writers)
"""The runs with findings on a tree, a change or a line, and those where a check failed on a tree. Rules 2
also listed them by worktree."""
APPROVALS = Table("_loop_approvals", "change_id", Approvals, writers=the_ledger)
MARKED: Table[Marked] = Table("_loop_marks", "mark", Marked, writers=_mark_writers)
TABLES = (
    LOOPS,
    FINDINGS,
    TRIALS,
    PARTS,
    CHECKS,
    EVALUATIONS,
    OUTPUTS,
    CHANGES,
    PROTECTED,
    PLACES,
    APPROVALS,
    MARKED,
)
