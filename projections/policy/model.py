"""What a repository's owners accept as proof. `policy_file` reads it, and a loop's start records it."""

from typing import Annotated, ClassVar

from msgspec import Meta, field

from ..records import Record

FILE = "evidence.toml"

Command = Annotated[
    tuple[str, ...],
    Meta(description="A list of words, or a string to split into them. No shell is involved."),
]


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


class Hooks(Record, frozen=True, forbid_unknown_fields=True):
    record_prompts: Annotated[bool, Meta(description="A prompt's start becomes the objective.")] = True


class Policy(Record, frozen=True, forbid_unknown_fields=True):
    """What counts as proof in a repository."""

    checks: Annotated[
        dict[str, Command], Meta(description="Each must be seen to pass on the judged tree.")
    ] = field(default_factory=dict)
    review: Review = Review()
    gate: GateTerms = GateTerms()
    trust: Trust = Trust()
    hooks: Hooks = Hooks()

    is_set: ClassVar[bool] = True
    """Someone has set it, be it with an empty file."""


class _NoPolicy(Policy, frozen=True):
    is_set = False


NO_POLICY: Policy = _NoPolicy()
"""The default. It requires no check and trusts nobody, and under it only a run's last round counts."""
