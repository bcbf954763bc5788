"""Which pairs of roles share a family, and which way that biases the score.

A pair that biases it downwards hides defects, and is a violation. One that biases it upwards is disclosed.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any, Literal

from msgspec.structs import replace

from ...errors import Reason
from ...formats.unicode import lower
from .state import Cast, Player, ReviewPair

WEAK = "shadow.weak_independence"
ESCALATED = "shadow.escalated_into_seal_family"
UNKNOWN = "shadow.unknown_independence"
Bias = Literal["too low", "too high", "none"]

_AUTHORS = ("implementer", "seal_author", "specifier")
_EFFECTS = {
    WEAK: "What one overlooks the other will too, so the score is biased too low.",
    ESCALATED: "The new implementer thinks like the tests' author, so the score is biased too low.",
    "shadow.specifier_shares_family": "It can infer what was never stated, so the score is biased too low.",
    "shadow.reviewer_shares_family": "The review has the same blind spots, so the score is biased too low.",
    "shadow.specifier_wrote_seal": "The tests may ask for what was never stated: the score may be too high.",
}


@dataclass(frozen=True, slots=True)
class Pair:
    """Two roles. `bias` is what sharing a family does to the score, and `code` is its reason."""

    roles: tuple[str, str]
    players: tuple[Player, Player]
    bias: Bias
    code: str | None

    @property
    def shared(self) -> tuple[str, ...]:
        """One model is one lineage, whatever families were claimed for it."""
        one, other = self.players
        overlap = tuple(family for family in one.families if family in other.families)
        return overlap or ((label(one),) if _same_model(one, other) else ())

    @property
    def result(self) -> str:
        if self.shared:
            return {"too low": "violation", "too high": "disclosed", "none": "allowed"}[self.bias]
        return "independent" if all(player.families for player in self.players) else "unknown"

    def reason(self) -> Reason:
        assert self.code is not None
        one, other = (f"the {r} {label(p)}" for r, p in zip(self.roles, self.players, strict=True))
        shared = ", ".join(self.shared)
        return Reason(self.code, f"{one} and {other} share the family {shared}. {_EFFECTS[self.code]}")


def label(player: Player) -> str:
    return player.model or ",".join(player.families) or "(unnamed)"


def player(settled: Mapping[str, Any], *, declared: bool = True, later: bool = False) -> Player:
    return Player(settled["model"], tuple(settled["families"]), declared, later)


def declared_cast(settled: Mapping[str, Any]) -> Cast:
    """The cast that a `roles.declared` names."""
    return Cast(
        (player(settled["implementer"]),),
        tuple(dict.fromkeys(map(player, settled["seal_authors"]))),
        player(settled["specifier"]) if "specifier" in settled else None,
        player(settled["validator"]) if "validator" in settled else None,
        tuple(
            ReviewPair(player(review["reviewer"]), of if isinstance(of := review["of"], str) else player(of))
            for review in settled["reviews"]
        ),
    )


def with_roles(cast: Cast, declared: Cast) -> Cast:
    return replace(
        declared,
        implementers=joined(declared.implementers, *cast.implementers),
        seal_authors=joined(declared.seal_authors, *cast.seal_authors),
    )


def joined(players: tuple[Player, ...], *newcomers: Player) -> tuple[Player, ...]:
    """A newcomer who is one of the players already, and brings no new family, adds nothing."""
    for new in newcomers:
        if not any(is_known_as(new, known) for known in players):
            players = (*players, new)
    return players


def is_known_as(new: Player, known: Player) -> bool:
    same = _same_model(new, known) or (new.model is None and bool(new.families))
    return same and set(new.families) <= set(known.families) and (known.declared or not new.declared)


def pairs(cast: Cast) -> Iterator[Pair]:
    for implementer in cast.implementers:
        role, code = ("later implementer", ESCALATED) if implementer.later else ("implementer", WEAK)
        for author in cast.seal_authors:
            yield Pair(("seal author", role), (author, implementer), "too low", code)
        if cast.specifier:
            players = (cast.specifier, implementer)
            yield Pair(("specifier", role), players, "too low", "shadow.specifier_shares_family")
    for review in cast.reviews:
        role = review.of.replace("_", " ") if isinstance(review.of, str) else "reviewed"
        for reviewed in _playing(cast, review.of):
            players = (review.reviewer, reviewed)
            yield Pair(("reviewer", role), players, "too low", "shadow.reviewer_shares_family")
    for author in cast.seal_authors if cast.specifier else ():
        assert cast.specifier is not None
        players = (cast.specifier, author)
        yield Pair(("specifier", "seal author"), players, "too high", "shadow.specifier_wrote_seal")
    if cast.validator:
        yield Pair(("validator", "implementer"), (cast.validator, cast.implementers[0]), "none", None)


def violations(cast: Cast) -> list[Reason]:
    found = [pair.reason() for pair in pairs(cast) if pair.bias == "too low" and pair.shared]
    return list(dict.fromkeys(found + _unknown(cast, declared=True)))


def disclosures(cast: Cast) -> list[Reason]:
    return [pair.reason() for pair in pairs(cast) if pair.bias == "too high" and pair.shared]


def warnings(cast: Cast) -> list[Reason]:
    return _unknown(cast, declared=False)


def unknown_advisers(cast: Cast) -> list[Reason]:
    """The specifier and those in a review. They wrote neither tests nor code, so the score stands."""
    named = [("specifier", cast.specifier)] if cast.specifier else []
    for review in cast.reviews:
        named.append(("reviewer", review.reviewer))
        named += [("reviewed", one) for one in _playing(cast, review.of) if review.of not in _AUTHORS]
    return list(dict.fromkeys(_of_no_family(role, one) for role, one in named if not one.families))


def _unknown(cast: Cast, *, declared: bool) -> list[Reason]:
    return [
        _of_no_family(role, one)
        for role, players in (("implementer", cast.implementers), ("seal author", cast.seal_authors))
        for one in players
        if not one.families and one.declared == declared
    ]


def _of_no_family(role: str, one: Player) -> Reason:
    return Reason(
        UNKNOWN,
        f"the family of the {role} {label(one)} is unknown, so its independence cannot be shown. "
        "Give its family, or add it to the file that EVIDENCE_LEDGER_FAMILIES names.",
    )


def _playing(cast: Cast, role: Player | str) -> tuple[Player, ...]:
    if not isinstance(role, str):
        return (role,)
    single = cast.specifier if role == "specifier" else cast.validator
    many = {"implementer": cast.implementers, "seal_author": cast.seal_authors}
    return many.get(role, (single,) if single else ())


def _same_model(one: Player, other: Player) -> bool:
    return bool(one.model and other.model and lower(one.model, fold=True) == lower(other.model, fold=True))
