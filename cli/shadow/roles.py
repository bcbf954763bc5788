"""Roles as they are typed, and their pairs as they are shown."""

from collections.abc import Iterable
from dataclasses import dataclass

from ...errors import UsageError
from ...projections.shadow import independence
from ...projections.shadow.independence import Bias
from ...projections.shadow.state import Cast
from .. import terminal

ROLE = "MODEL[=FAMILY]"
RoleArgument = str | dict[str, str]


@dataclass(frozen=True, slots=True)
class JudgedPair:
    """`bias` is what sharing a family would do to the score."""

    roles: tuple[str, str]
    models: tuple[str, ...]
    families: tuple[tuple[str, ...], ...]
    shared: tuple[str, ...]
    bias: Bias
    result: str


def role(text: str | None) -> RoleArgument | None:
    if text is None or "=" not in text:
        return text
    model, _, family = text.rpartition("=")
    return {"model": model, "family": family}


def review(text: str) -> dict[str, RoleArgument | None]:
    reviewer, found, reviewed = text.partition(",")
    if not found:
        raise UsageError(f"--review takes REVIEWER,REVIEWED, such as gpt-5,implementer, not {text!r}")
    return {"reviewer": role(reviewer.strip()), "of": role(reviewed.strip())}


def judged_pairs(cast: Cast) -> list[JudgedPair]:
    return [
        JudgedPair(
            pair.roles,
            tuple(map(independence.label, pair.players)),
            tuple(player.families for player in pair.players),
            pair.shared,
            pair.bias,
            pair.result,
        )
        for pair in independence.pairs(cast)
    ]


def show_pairs(pairs: Iterable[JudgedPair]) -> None:
    rows = (
        (
            " / ".join(pair.roles),
            " / ".join(",".join(families) or "unknown" for families in pair.families),
            pair.bias,
            pair.result,
        )
        for pair in pairs
    )
    terminal.table(("pair", "families", "bias if shared", "result"), rows, indent=2)
