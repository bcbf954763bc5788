"""What an admitted event changes in its run's sealed tests."""

from __future__ import annotations

from collections.abc import Generator, Iterable, Iterator
from functools import reduce
from typing import TYPE_CHECKING, Any

from msgspec.structs import replace

from ...errors import Reason
from ..loops.records import LOOPS
from ..quoting import cut
from ..records import Recorded, View, Write, compound_key
from . import ambiguity, independence
from .conformance import SEAL_BROKEN
from .executions import EXPOSED, executed, lapsed, marked
from .independence import UNKNOWN, joined
from .recompute import recompute
from .records import FILES, NAMES, SHADOW_SCORES, SUITES, all_suites, behaviours_key, listed_key
from .state import Cast, Names, Player, SealedHashes, Shadow, Staging, Suite, SuiteNames
from .verdict import NOT_EXECUTED

if TYPE_CHECKING:
    from .events import Flag, HardeningStarted, ReportImported, RolesDeclared, SuiteSealed

TIMED = ("suite.sealed", "tests.executed", "hardening.started")
_TELL_AUTHORS = ("roles.declared", "suite.sealed", "ambiguity.assessed")
_FLAGS = {
    "seal.broken": (SEAL_BROKEN, "the seal was broken"),
    "spec.truncated": ("shadow.spec_truncated", "the specification was truncated"),
}


def evolve(view: View, event: Recorded[Any]) -> Iterable[Write]:
    if event.type != "generator.output":
        return _own(view, event)
    # A run that has only a loop gets no record. `current` catches up if sealed tests come later.
    shadow = view.get(SHADOW_SCORES, event.run)
    return () if shadow is None else ((SHADOW_SCORES, event.run, _output(shadow, event)),)


def current(view: View, run: str) -> Shadow:
    """The run's record or, before its first sealed-test event, what its loop has done so far."""
    if shadow := view.get(SHADOW_SCORES, run):
        return shadow
    loop = view.get(LOOPS, run)
    if loop is None or loop.round is None:
        return Shadow()
    authors = [Player(author.model, author.families, declared=False) for author in loop.roles.authors]
    return Shadow(
        Cast(implementers=joined((), *authors)),
        implementer=authors[-1] if authors else None,
        output_seq=loop.round.output_seq,
        output_revision=loop.round.revision,
    )


def with_implementer(shadow: Shadow, new: Player) -> Shadow:
    players = shadow.cast.implementers
    known = next((player for player in players if independence.is_known_as(new, player)), new)
    return replace(shadow, cast=replace(shadow.cast, implementers=joined(players, new)), implementer=known)


def _own(view: View, event: Recorded[Any]) -> Iterator[Write]:
    shadow = current(view, event.run)
    match event.type:
        case "roles.declared":
            shadow = _roles(shadow, event)
        case "suite.sealed":
            shadow = yield from _sealed(shadow, event)
        case "ambiguity.assessed":
            found, behaviours = ambiguity.assess(event.data)
            yield NAMES, behaviours_key(event.run), Names(behaviours)
            assessed, sealed = set(found.suites), all_suites(view, event.run, shadow)
            left_out = (suite.name for suite in sealed if suite.name not in assessed)
            shadow = replace(
                shadow, ambiguity=found, unassessed=reduce(SuiteNames.with_one, left_out, SuiteNames())
            )
        case "tests.executed":
            shadow = yield from executed(view, shadow, event)
        case "hardening.started":
            shadow = _hardening(shadow, event)
        case "report.imported":
            shadow = _imported(shadow, event)
        case _:
            shadow = _flagged(shadow, event)
    if event.rules >= 2 and shadow.ambiguity and event.type in _TELL_AUTHORS:
        named = (view.get(SUITES, compound_key(event.run, name)) for name in shadow.ambiguity.suites)
        shadow = replace(shadow, ambiguity=ambiguity.with_family(shadow.ambiguity, named, shadow.cast))
    if event.occurred_at and event.type in TIMED:
        shadow = replace(shadow, answered_at=max(shadow.answered_at or "", event.occurred_at))
    yield SHADOW_SCORES, event.run, shadow


def _output(shadow: Shadow, event: Recorded[Any]) -> Shadow:
    if event.actor_model or event.actor_families:
        author = Player(event.actor_model, event.actor_families, False, later=shadow.latest is not None)
        shadow = with_implementer(shadow, author)
    return replace(shadow, output_seq=event.seq, output_revision=event.data.revision)


def _roles(shadow: Shadow, event: Recorded[RolesDeclared]) -> Shadow:
    declared = independence.declared_cast(event.resolved)
    if shadow.suites or shadow.output_seq:
        shadow = lapsed(shadow, "declared_late")
    if event.rules >= 2 and independence.unknown_advisers(declared):
        shadow = lapsed(shadow, "unknown_role")
    return replace(
        shadow,
        cast=independence.with_roles(shadow.cast, declared),
        implementer=shadow.implementer or declared.implementers[0],
        roles_declared=True,
        aborts=event.data.on_violation == "abort",
        max_cycles=event.data.max_cycles,
    )


def _sealed(shadow: Shadow, event: Recorded[SuiteSealed]) -> Generator[Write, None, Shadow]:
    seal = event.data
    if seal.tests:
        yield NAMES, listed_key(event.run, seal.suite), Names(tuple(seal.tests))
    if seal.files:
        yield FILES, compound_key(event.run, seal.suite), SealedHashes(seal.files)
    if shadow.output_seq or shadow.latest:
        shadow = lapsed(shadow, "sealed_late")
    if shadow.latest and shadow.suites:
        absent = f"the suite {seal.suite} was sealed after the latest execution"
        shadow = replace(shadow, latest=replace(shadow.latest, not_executed=absent))
    author = Player(event.actor_model, event.actor_families, declared=False)
    if seal.author:
        author = independence.player(event.resolved["author"], declared=False)
    if author.model or author.families:
        shadow = replace(
            shadow, cast=replace(shadow.cast, seal_authors=joined(shadow.cast.seal_authors, author))
        )
    if not seal.tests:
        shadow = replace(shadow, unlisted=shadow.unlisted.with_one(seal.suite))
    if shadow.ambiguity and seal.suite not in shadow.ambiguity.suites:
        shadow = replace(shadow, unassessed=shadow.unassessed.with_one(seal.suite))
    # Before rules 3, a seal did not say where its list came from.
    by_hand = event.rules >= 3 and bool(seal.tests) and not seal.found_by
    staging = Staging(seal.found_by, seal.overlay_on, seal.setup)
    suite = Suite(
        seal.suite, seal.hash, bool(seal.tests), author.families, shadow.last_suite, by_hand, staging
    )
    yield SUITES, compound_key(event.run, suite.name), suite
    return replace(shadow, suites=shadow.suites + 1, last_suite=suite.name)


def _hardening(shadow: Shadow, event: Recorded[HardeningStarted]) -> Shadow:
    if event.data.implementer:
        shadow = with_implementer(shadow, independence.player(event.resolved["implementer"], later=True))
    reveal = event.data.reveal
    return replace(
        marked(shadow, EXPOSED) if shadow.legacy else shadow,
        hardening_seq=event.seq,
        cycle_open=True,
        reveal=reveal,
        max_reveal="assertions" if shadow.max_reveal == "assertions" else reveal,
    )


def _flagged(shadow: Shadow, event: Recorded[Flag]) -> Shadow:
    code, what = _FLAGS[event.type]
    note = f": {cut(event.data.note, 500).rstrip('.')}" if event.data.note else ""
    return marked(shadow, Reason(code, f"{what}{note}. Only a new run can give an authoritative score."))


def _imported(shadow: Shadow, event: Recorded[ReportImported]) -> Shadow:
    report = recompute(event.seq, event.data.report, event.resolved)
    for_good = [reason for reason in report.reasons if reason.code not in (UNKNOWN, NOT_EXECUTED)]
    return replace(marked(shadow, *for_good), imported=report)
