"""What a repository's owners accept as proof. `file` reads it, and a loop's start records it."""

from collections.abc import Sequence
from typing import Annotated, ClassVar, Literal

from msgspec import Meta, field

from ..records import Record

FILE = "evidence.toml"

Command = Annotated[
    tuple[str, ...],
    Meta(description="A list of words, or a string to split into them. No shell is involved."),
]
RunnerName = Literal["pytest", "unittest", "jest", "vitest", "mocha", "node", "go", "cargo"]


class PolicyCheck(Record, frozen=True, forbid_unknown_fields=True):
    """With a runner or a report, it is judged by its tests. Otherwise, by its exit code."""

    run: Command
    runner: Annotated[RunnerName, Meta(description="The test runner that the command starts.")] | None = None
    report: (
        Annotated[str, Meta(description="The reports that it writes, as a pattern from `folder`.")] | None
    ) = None
    folder: Annotated[str, Meta(description="Where it runs. By default, at the top.")] | None = None
    paths: Annotated[
        tuple[str, ...], Meta(description="It is required only if the change touches these.")
    ] = ()

    def is_run_by(self, command: Sequence[str], folder: str | None) -> bool:
        return (self.run, self.folder) == (tuple(command), folder)


class Review(Record, frozen=True, forbid_unknown_fields=True):
    observed: Annotated[bool, Meta(description="The ledger must have seen the reply itself.")] = False
    command: Command = ()
    model: Annotated[str, Meta(description="The model behind `command`.")] = ""
    agents: Annotated[tuple[str, ...], Meta(description="The subagent types that are evaluators.")] = (
        "evidence-evaluator",
    )
    protected: Annotated[tuple[str, ...], Meta(description="Paths whose edit raises a finding.")] = ()
    max_rounds: Annotated[int, Meta(ge=1, description="No round starts after this many.")] | None = None
    carry: Annotated[bool, Meta(description="A review survives a clean rebase.")] = True


class GateTerms(Record, frozen=True, forbid_unknown_fields=True):
    deny: Annotated[tuple[str, ...], Meta(description="Warnings that fail the gate.")] = ()
    allow: Annotated[tuple[str, ...], Meta(description="Warnings that `--strict` lets pass.")] = ()
    exempt: Annotated[tuple[str, ...], Meta(description="A change to these paths alone needs no loop.")] = ()


class Trust(Record, frozen=True, forbid_unknown_fields=True):
    signers: Annotated[tuple[str, ...], Meta(description="Verifier keys whose attestations count.")] = ()
    people: Annotated[dict[str, str], Meta(description="Who may waive and approve: SSH public keys.")] = (
        field(default_factory=dict)
    )
    github: Annotated[tuple[str, ...], Meta(description="Logins whose approving review is an approval.")] = ()
    bots: Annotated[
        dict[str, tuple[str, ...]], Meta(description="For each bot, the paths on which it needs no review.")
    ] = field(default_factory=dict)


class Hooks(Record, frozen=True, forbid_unknown_fields=True):
    record_prompts: Annotated[bool, Meta(description="Prompts and last messages are attached.")] = True


class Policy(Record, frozen=True, forbid_unknown_fields=True):
    """What counts as proof in a repository."""

    checks: Annotated[
        dict[str, Command | PolicyCheck], Meta(description="Each must be seen to pass on the judged tree.")
    ] = field(default_factory=dict)
    review: Review = Review()
    gate: GateTerms = GateTerms()
    trust: Trust = Trust()
    hooks: Hooks = Hooks()
    prepare: Annotated[
        dict[str, Command], Meta(description="`loop check` runs these first. They may rewrite files.")
    ] = field(default_factory=dict)

    is_set: ClassVar[bool] = True
    """Someone has set it, be it with an empty file."""

    def check(self, name: str) -> PolicyCheck | None:
        found = self.checks.get(name)
        return PolicyCheck(found) if isinstance(found, tuple) else found

    def all_checks(self) -> dict[str, PolicyCheck]:
        return {name: check for name in self.checks if (check := self.check(name))}


class _NoPolicy(Policy, frozen=True):
    is_set = False


NO_POLICY: Policy = _NoPolicy()
"""The default. It requires no check and trusts nobody, and under it only a run's last round counts."""
