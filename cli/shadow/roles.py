"""Roles as they are typed, and their pairs as they are shown."""

from collections.abc import Iterable

from ...errors import UsageError
from ...projections.shadow.independence import Pair, label
from .. import terminal

ROLE = "MODEL[=FAMILY]"
RoleArgument = str | dict[str, str]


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


def described(pair: Pair) -> dict[str, object]:
    """For `--json`. `bias` is what sharing a family would do to the score."""
    return {
        "roles": pair.roles,
        "models": [label(player) for player in pair.players],
        "families": [player.families for player in pair.players],
        "shared": pair.shared,
        "bias": pair.bias,
        "result": pair.result,
    }


def show_pairs(pairs: Iterable[Pair]) -> None:
    rows = []
    for pair in pairs:
        families = (",".join(player.families) or "unknown" for player in pair.players)
        rows.append((" / ".join(pair.roles), " / ".join(families), pair.bias, pair.result))
    terminal.table(("pair", "families", "bias if shared", "result"), rows, indent=2)
