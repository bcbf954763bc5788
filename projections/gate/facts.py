"""All that the gate judges. A ledger, an attestation and a git remote each give their facts in this form."""

from dataclasses import dataclass
from typing import Literal

from ...errors import Reason
from ..loops.checks.comparison import SuiteComparison
from ..loops.status import CheckStatus, LoopStatus
from ..policy.changes import Change
from ..policy.model import Policy
from ..records import Record
from ..shadow.status import ShadowStatus


@dataclass(frozen=True, slots=True)
class Approval:
    """The person who stood in for the loop, or accepted an edit to the policy."""

    person: str
    reason: str


@dataclass(frozen=True, slots=True)
class Attestation:
    """Where a run's entries came from, if not from the ledger: who signed them, and in which log."""

    signer: str
    size: int
    head: str
    shown: tuple[Reason, ...]
    not_shown: tuple[Reason, ...]


CoverKind = Literal["run", "approval", "bot"]


class Cover(Record, frozen=True):
    """Someone's word for one change: the review of a complete run, a person's approval, or a bot's commit."""

    kind: CoverKind
    by: str
    """The run, the person or the bot."""
    change: Change
    reason: str = ""
    after: tuple[str, ...] = ()
    """The ids of the changes whose reviews its evaluator was told to take as done."""
    shown: Change | None = None
    """What those left, which is what the evaluator was given."""


class Sum(Record, frozen=True):
    """What some covers leave of a change."""

    covers: tuple[Cover, ...]
    left: dict[str, str | None]
    """Each file that is left, with the version that the covers make of it. None if they do not merge."""
    is_clear: bool
    """Nothing is left, or only exempt files."""
    alike: tuple[Cover, ...] = ()
    """These covers, and those that could stand in for one of them."""
    beneath: tuple[Cover, ...] = ()
    """Those that they rest on."""


class RequiredChecks(Record, frozen=True):
    """What a run has of the policy's checks alone, for a change that needs no loop."""

    seen: tuple[CheckStatus, ...] = ()
    lacking: tuple[Reason, ...] = ()
    warnings: tuple[Reason, ...] = ()
    notes: tuple[Reason, ...] = ()
    unsettled: tuple[Reason, ...] = ()
    """On tests that are lost. A person who approves the change settles these."""
    failed: tuple[Reason, ...] = ()
    """How they failed in the run. It explains why the run is unfinished, to a gate that goes no further."""
    concerns: tuple[str, ...] = ()
    """What they leave open, and nobody in this run has settled."""


class Origin(Record, frozen=True):
    """The attestation that speaks for a run, and what that run holds against the change."""

    attestation: Attestation
    file: int
    """Runs of one attestation have the same number."""
    is_subject: bool
    """The attestation was made for this run, and does not merely include it."""
    findings: tuple[Reason, ...] = ()
    failed_checks: tuple[str, ...] = ()
    """The required checks that failed on this very tree."""


class RunFacts(Record, frozen=True):
    """One run that may prove the change. With an empty `run`, it is what is known without any."""

    run: str = ""
    policy: Policy | None = None
    """The one that it recorded."""
    loop: LoopStatus | None = None
    """Under the request's policy, and for its change."""
    output: Change | None = None
    """The change that its last round reviewed."""
    score: ShadowStatus | None = None
    cover: Cover | None = None
    """Its review, which counts unless it has `faults`."""
    faults: tuple[Reason, ...] = ()
    """What the run lacks for its own change, under the request's policy. Checks are left aside."""
    warnings: tuple[Reason, ...] = ()
    """The warnings on that review."""
    approvals: tuple[Cover, ...] = ()
    """People's approvals of the request's very change, in the same ledger or attestation."""
    checks: RequiredChecks = RequiredChecks()
    findings: tuple[Reason, ...] = ()
    """Those that stand against the change, in any run of the same ledger or attestation."""
    notes: tuple[Reason, ...] = ()
    """On its entries, such as that one was redacted."""
    origin: Origin | None = None
    """None where it is in the ledger."""
    settled: tuple[str, ...] = ()
    """The concerns of its checks that a reviewer or a person has settled."""


class Ignored(Record, frozen=True):
    """Evidence that was not read. It fails nothing, and may explain a failure."""

    unlisted_keys: tuple[str, ...] = ()
    forged_refs: int = 0
    unreadable: tuple[tuple[str, str], ...] = ()
    """Each piece of evidence that could not be read, with the cause."""
    on_github: tuple[Reason, ...] = ()
    """Why an approval or a bot's commit does not count."""


class Repository(Record, frozen=True):
    """What git shows of the change, besides its edits."""

    base_without_policy: str | None = None
    unreadable_policy: tuple[Reason, ...] = ()
    """What is wrong with the base's."""
    uncommitted: tuple[str, ...] = ()
    committed_ledger: tuple[str, ...] = ()


class CheckRun(Record, frozen=True):
    """A required check that the gate ran itself."""

    exit_code: int
    problem: str | None = None
    """Why it could not start."""
    doubt: str | None = None
    """A line of its output that belies exit 0."""
    tests: SuiteComparison | None = None


class Facts(Record, frozen=True):
    runs: tuple[RunFacts, ...] = (RunFacts(),)
    """There is at least one. From a ledger, the likeliest is first."""
    has_ledger: bool = True
    is_remote: bool = False
    """They are what was pushed, and a developer's ledger may hold more."""
    named: bool = False
    """The caller named the one run, so no other may prove the change without it."""
    ignored: Ignored = Ignored()
    unlisted_signer: str | None = None
    """Who signed the one attestation that is judged, where the policy lists only others."""
    repository: Repository = Repository()
    setup_exit_code: int = 0
    checks: dict[str, CheckRun] | None = None
    """None until the gate has run them."""
    earlier: tuple[RunFacts, ...] = ()
    """Runs of other code, which may cover a part of the change."""
    covers: tuple[Cover, ...] = ()
    """Those that count, besides what the runs bring."""
    sum: Sum | None = None
    """What `all_covers` add up to, as git helped to work it out. None where there is no repository to ask."""

    def all_covers(self) -> list[Cover]:
        runs = (*self.runs, *self.earlier)
        reviews = (run.cover for run in runs if run.cover and not run.faults)
        return [*(cover for run in runs for cover in run.approvals), *self.covers, *reviews]


def signer_name(verifier_key: str) -> str:
    return verifier_key.partition("+")[0]
