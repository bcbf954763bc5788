"""What a repository's owners accept as proof. `file` reads it, and a loop's start records it."""

from collections.abc import Sequence
from typing import Annotated, ClassVar, Literal, get_args

from msgspec import Meta, field

from ..records import Record

FILE = "evidence.toml"

Command = tuple[str, ...]
RunnerName = Literal["pytest", "unittest", "jest", "vitest", "mocha", "node", "go", "cargo"]
RUNNERS = get_args(RunnerName)


def _means(text: str) -> Meta:
    """For the JSON Schema and the manual."""
    return Meta(description=text)


class PolicyCheck(Record, frozen=True, forbid_unknown_fields=True):
    """With a runner or a report, it is judged by its tests. Otherwise, by its exit code."""

    run: Annotated[Command, _means("The command, where the check is a table.")]
    runner: Annotated[RunnerName | None, _means("The test runner that the command starts.")] = None
    report: Annotated[
        str | None, _means("For any other runner: the reports that it writes, as a pattern from `folder`.")
    ] = None
    folder: Annotated[str | None, _means("Where it runs, if not at the top.")] = None
    paths: Annotated[tuple[str, ...], _means("It is required only if the change touches these.")] = ()

    def is_run_by(self, command: Sequence[str], folder: str | None) -> bool:
        return (self.run, self.folder) == (tuple(command), folder)


class ReviewPolicy(Record, frozen=True, forbid_unknown_fields=True):
    observed: Annotated[bool, _means("The ledger must see the evaluator's reply itself.")] = False
    command: Annotated[Command, _means("The evaluator that `loop review` runs.")] = ()
    model: Annotated[str, _means("The model behind that command.")] = ""
    agents: Annotated[tuple[str, ...], _means("The subagents that are evaluators.")] = ("evidence-evaluator",)
    protected: Annotated[tuple[str, ...], _means("Paths whose edit raises a finding.")] = ()
    max_rounds: Annotated[Annotated[int, Meta(ge=1)] | None, _means("No round starts after this many.")] = (
        None
    )
    carry: Annotated[bool, _means("A review counts on a later base too, as after a clean rebase.")] = True


class GatePolicy(Record, frozen=True, forbid_unknown_fields=True):
    deny: Annotated[tuple[str, ...], _means("Codes of warnings and notes that fail the gate.")] = ()
    allow: Annotated[tuple[str, ...], _means("Codes of warnings that `--strict` lets pass.")] = ()
    exempt: Annotated[
        tuple[str, ...], _means("A change to these paths alone needs the checks, but no loop.")
    ] = ()


class Trust(Record, frozen=True, forbid_unknown_fields=True):
    signers: Annotated[tuple[str, ...], _means("Verifier keys whose attestations count.")] = ()
    people: Annotated[
        dict[str, str], _means('Who may waive and approve: `{ NAME = "ssh-ed25519 AAAA…" }`.')
    ] = field(default_factory=dict)
    github: Annotated[tuple[str, ...], _means("Logins whose approving review on GitHub is an approval.")] = ()
    bots: Annotated[
        dict[str, tuple[str, ...]],
        _means('Where a bot needs no review: `{ "dependabot[bot]" = ["uv.lock"] }`.'),
    ] = field(default_factory=dict)


class Hooks(Record, frozen=True, forbid_unknown_fields=True):
    record_prompts: Annotated[
        bool, _means("Prompts and last messages are attached. Without them, a brief has no objective.")
    ] = True


class Policy(Record, frozen=True, forbid_unknown_fields=True):
    """What counts as proof in a repository."""

    checks: Annotated[
        dict[str, Command | PolicyCheck],
        _means("A command, or a table, that must be seen to pass on the judged tree."),
    ] = field(default_factory=dict)
    review: ReviewPolicy = ReviewPolicy()
    gate: GatePolicy = GatePolicy()
    trust: Trust = Trust()
    hooks: Hooks = Hooks()
    prepare: Annotated[
        dict[str, Command],
        _means("A command that `loop check` runs first, and that may rewrite files. Its failure only warns."),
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
