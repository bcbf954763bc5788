"""The `data` of a loop's events."""

from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, Field, Strict, StringConstraints, ValidationInfo, model_validator

from ...errors import Malformed
from ...formats.keys import plain_key
from ...schemas.base import AnyCase, Closed, Either, Name, Open, Since, Text, TextOrFlag
from ...schemas.usage import Usage
from ..policy import file as policy_file
from ..policy.substance import MAX_LINES, WIDTH
from ..released import policies as released
from .checks.comparison import MAX_CONCERNS, MAX_NAME, MAX_NAMES, Shift

RouteName = Annotated[Literal["continue", "complete", "blocked"], AnyCase]
GitId = Annotated[str, StringConstraints(pattern="^([0-9a-f]{40}|[0-9a-f]{64})$")]
Digest = Annotated[str, StringConstraints(pattern="^[0-9a-f]{32,64}$")]
Version = Annotated[str, StringConstraints(pattern="^([0-7]{6} ([0-9a-f]{40}|[0-9a-f]{64}))?$")]
LineDigests = Annotated[str, StringConstraints(pattern="^([0-9a-f]{8})+$", max_length=WIDTH * MAX_LINES)]
PieceData = Annotated[tuple[str, LineDigests, Annotated[int, Field(ge=0)]], Strict(False)]
SubstanceData = Annotated[tuple[Digest, list[PieceData], list[PieceData]], Strict(False)]
ConcernId = Annotated[str, StringConstraints(pattern="^[0-9a-f]{16}$")]
Signature = Annotated[str, Field(max_length=16_384, description="What `ssh-keygen -Y sign` printed.")]


class Independence(Open):
    """Whether separate agents really played the roles."""

    subagent_tools_available: bool | None = None
    roles_simulated: bool | None = None
    complete_adversarial_loop: bool | None = None
    statement: str = ""

    @model_validator(mode="after")
    def _says_something(self) -> Self:
        if {self.subagent_tools_available, self.roles_simulated, self.complete_adversarial_loop} == {None}:
            raise ValueError("give subagent_tools_available, roles_simulated or complete_adversarial_loop")
        return self


class Check(Open):
    """A check that an agent says it made."""

    name: str
    result: TextOrFlag | None = Field(description='Such as true, "pass" or "3 failed, 10 passed".')
    exit_code: int | None = None


class ReportedFinding(Open):
    summary: str


class Acceptance(Open):
    """A criterion of the goal, and whether it is met."""

    met: bool | None = None
    result: TextOrFlag | None = None


Checks = list[Either[str, Check]]
FindingList = list[Either[str, ReportedFinding]]
AcceptanceList = list[Either[str, Acceptance]]


class Findings(Closed):
    """An unknown list is malformed, since it would hide findings."""

    blocking: FindingList = Field(default_factory=list)
    important: FindingList = Field(default_factory=list)
    missing_evidence: FindingList = Field(default_factory=list)
    residual_risk: FindingList = Field(default_factory=list)


class PacketOrigin(Closed):
    """Set by `import`, on a loop that came from an evidence packet."""

    recorder: dict[str, Any] | None = None


def _is_policy(document: dict[str, Any], info: ValidationInfo) -> dict[str, Any]:
    try:
        (released.check if info.context == 2 else policy_file.checked)(document)
    except Malformed as error:
        raise ValueError(str(error)) from None
    return document


class _PolicySchema:
    def __get_pydantic_json_schema__(self, *_: object) -> dict[str, Any]:
        return policy_file.json_schema()


Used = Annotated[Usage | None, Since(2)]


class GitCheckout(Closed):
    """Where a run began."""

    worktree: Digest = Field(description="Stands for the folder.")
    base: GitId | None = None
    follows: Name | None = Field(None, description="The branch that the base is on.")
    policy: Annotated[dict[str, Any], AfterValidator(_is_policy), _PolicySchema()] | None = None
    policy_edit: Digest | None = Field(None, description="The edit that added the policy, after the base.")
    continues: list[Name] = Field(
        default_factory=list, description="Unfinished runs whose work the base holds."
    )
    branch: Annotated[Digest | None, Since(3)] = Field(None, description="Stands for the branch.")
    tree: Annotated[GitId | None, Since(3)] = Field(
        None, description="The files as they were, with no policy."
    )


class Listing(Closed):
    """The files of a change."""

    base: GitId | None = None
    edits: list[Annotated[tuple[str, Literal["added", "modified", "deleted"], Digest], Strict(False)]] = (
        Field(description="Each as its path, its status and the digest of its hunks.")
    )
    versions: Annotated[list[Annotated[tuple[Version, Version], Strict(False)]], Since(3)] = Field(
        default_factory=list,
        description="For each edit, git's mode and blob id before and after. Empty where there is no file.",
    )

    @model_validator(mode="after")
    def _has_a_pair_for_each_edit(self) -> Self:
        if self.versions and len(self.versions) != len(self.edits):
            raise ValueError("give a pair of versions for each edit, or none")
        return self


class SinceReview(Listing):
    """What earlier reviews left of a change."""

    after: list[Digest] = Field(min_length=1, description="The ids of the changes that they were of.")
    settled: list[ConcernId] = Field(default_factory=list, description="What they settled of lost tests.")


class GitChange(Listing):
    """What an output changes, from the run's base to the output's `revision`."""

    id: Digest
    unlisted: Annotated[int, Field(ge=0)] = 0
    missing: list[str] = Field(default_factory=list, description="Artifacts that are not there.")
    unrelated: Annotated[bool | None, Since(3)] = Field(
        None, description="The run changed no file of the checkout, and the output names none."
    )
    gists: list[Digest] = Field(default_factory=list, max_length=200, description="Only rules 2 read these.")
    substance: Annotated[SubstanceData | None, Since(3)] = Field(
        None,
        description="A digest of the code without its blank lines. Then, for the lines that each file gains "
        "and for those that it loses: its path, eight hex digits a line, and how many were reviewed before. "
        "Last, if all were, some of the reviewed lines that it no longer has, one to a piece.",
    )


class Observation(Closed):
    """How the ledger came to see an evaluator's reply."""

    command: list[str] = Field(default_factory=list, description="What `loop review` ran.")
    agent: Name | None = Field(None, description="The type of the subagent that a hook saw.")
    change_id: Digest | None = Field(None, description="The change that it was shown.")
    base: GitId | None = Field(None, description="The commit that this change starts from.")
    briefed_at: Annotated[int | None, Since(3)] = Field(
        None, description="The size of the log when its brief was made. It was shown no later finding."
    )
    listing: Annotated[Digest | None, Since(3)] = Field(
        None, description="A digest of that change's base, edits and versions."
    )
    since: Annotated[SinceReview | None, Since(3)] = Field(
        None, description="The part of the change that it was shown, if that was not all."
    )
    started: Annotated[int | None, Since(3)] = Field(
        None, description="The position of its `evaluator.started`."
    )
    unreadable: Text | None = Field(None, description="Why the reply approves nothing: a crash, say.")
    reply: str | None = Field(None, description="Under rules 2, an unreadable reply. It is now attached.")


class GoalCreated(Open):
    """Starts a run's loop."""

    objective: Text
    codex_goal_used: bool | None = None
    independence: Independence | None = None
    labels: dict[Name, str] | None = Field(None, description="Strings by name, for grouping runs.")
    session: Name | None = Field(None, description="The agent session that started it, for the stop hook.")
    packet: PacketOrigin | None = None
    git_checkout: Annotated[GitCheckout | None, Since(2)] = None
    no_repo: Annotated[bool | None, Since(3)] = Field(
        None, description="The work is not code, so no step notes the repository that it is recorded from."
    )


class GeneratorOutput(Open):
    """What the generator made in one round. It does not declare completion."""

    summary: str
    artifacts: list[Any] = Field(default_factory=list)
    checks: Checks = Field(default_factory=list)
    uncertainties: list[Any] = Field(default_factory=list)
    revision: Name | None = Field(None, description="The code that the output is, such as a git tree id.")
    git_change: Annotated[GitChange | None, Since(2)] = None
    attached_files: Annotated[dict[str, str] | None, Since(3)] = Field(
        None, description="Outside git: the path of each attachment, of which the revision is a hash."
    )
    by_main_agent: Annotated[bool | None, Since(2)] = Field(
        None, description="The orchestrator wrote it, so under a policy only an observed evaluation will do."
    )
    usage: Used = None


class EvaluatorFindings(Open):
    """What an evaluator found in the round's output. It changes no files."""

    findings: Findings
    checks: Checks = Field(default_factory=list)
    resolved: Annotated[Any, Since(2)] = Field(
        None, description='The findings that it settles, each as "F1" or as {"id": "F1", "note": "why"}.'
    )
    restates: Annotated[dict[str, str] | None, Since(2)] = Field(
        None, description='Its findings that have an id already, such as {"blocking/0": "F1"}.'
    )
    git_tree: Annotated[GitId | None, Since(2)] = Field(None, description="The tree that it saw.")
    revision: Annotated[Name | None, Since(3)] = Field(None, description="That of the output that it saw.")
    output_seq: Annotated[Annotated[int, Field(ge=1)] | None, Since(3)] = Field(
        None, description="The position of the output that it saw."
    )
    usage: Used = None

    @model_validator(mode="after")
    def _no_stray_findings(self) -> Self:
        for key, value in (self.__pydantic_extra__ or {}).items():
            if value and plain_key(key).removesuffix("findings") in map(plain_key, Findings.model_fields):
                raise ValueError(f"{key} stands beside findings, where it would be missed; move it inside")
        return self


class EvaluatorStarted(Closed):
    """An evaluator is handed its brief. So one that never answers is on record."""

    command: list[str] = Field(default_factory=list, description="What `loop review` runs.")
    agent: Name | None = Field(None, description="The type of the subagent that a hook saw.")
    git_tree: GitId = Field(description="The tree in its brief.")


class EvaluatorObserved(EvaluatorFindings):
    """An evaluation that the ledger saw for itself."""

    observed: Observation


class RouteSelected(Open):
    """The orchestrator's choice at the end of a round."""

    route: RouteName
    acceptance: AcceptanceList = Field(default_factory=list)
    note: str | None = None
    independence: Independence | None = None
    git_tree: Annotated[GitId | None, Since(2)] = Field(None, description="The tree when it was chosen.")
    abandon: Annotated[bool | None, Since(2)] = Field(None, description="With `blocked`: the run is dead.")


class LoopReopened(Closed):
    """Withdraws a completion."""

    reason: Text


class FindingWaived(Closed):
    """A person settles a finding."""

    finding: Name = Field(description="Its id: `F1`, or `RUN/F1` for another run's.")
    reason: Text
    signature: Signature


class ChangeApproved(Closed):
    """A person stands in for the loop on one change."""

    change_id: Digest
    tree: GitId
    reason: Text
    signature: Signature
    files: Annotated[Listing | None, Since(3)] = Field(
        None, description="With these, it adds up with other reviews. They are signed too."
    )


class ShiftedTests(Closed):
    count: Annotated[int, Field(ge=1)]
    names: list[Annotated[str, Field(max_length=MAX_NAME)]] = Field(
        max_length=MAX_NAMES, description="The first few."
    )


class ComparedTests(Closed):
    """How a check's tests differ from the base's. It holds nothing that a test printed."""

    passed: Annotated[int, Field(ge=0)]
    shifts: dict[Shift, ShiftedTests] = Field(default_factory=dict)
    concerns: list[ConcernId] = Field(
        default_factory=list,
        max_length=MAX_CONCERNS,
        description="Ids of the tests that a reviewer must look at.",
    )
    problem: str | None = Field(None, description="Why there is no whole report.")
    base_problem: str | None = Field(None, description="Why there is none of the base.")


class CheckExecuted(Open):
    """A command that `loop check` ran itself."""

    name: Name
    command: list[str]
    folder: str | None = Field(None, description="Where in the repository it ran, unless at the top.")
    exit_code: int
    revision: Name | None = Field(None, description="The git tree that it ran on.")
    duration_seconds: Annotated[float, Field(ge=0)] | None = None
    output_digest: str | None = Field(
        None, description="`sha256:` and the digest of its stdout, then stderr."
    )
    output_doubt: Annotated[str | None, Since(2)] = Field(
        None, description="A last line of its output that reports failures, or that no test ran."
    )
    git_ignored: Annotated[list[str] | None, Since(2)] = Field(
        None, description="Protected files that were there, but ignored by git and so not in the tree."
    )
    tests: Annotated[ComparedTests | None, Since(3)] = None
    change_id: Annotated[Digest | None, Since(3)] = Field(
        None, description="The change whose base `tests` has."
    )
    added_tests: Annotated[list[Digest] | None, Since(3)] = Field(
        None, description="The edits to protected files that only add tests, by their digests."
    )
    usage: Used = None


class HookAnswered(Open):
    """The stop hook sent an agent back, or let it stop unproven."""

    session: str | None = None
    reasons: list[str] = Field(default_factory=list, description="The codes of what stood in the way.")
