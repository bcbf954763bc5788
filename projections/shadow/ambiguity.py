"""Where independently written suites contradict each other, the specification allows two systems."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, Any

import orjson
from msgspec.structs import replace

from ...errors import Reason
from ...formats.unicode import same_name
from .state import Ambiguity, Cast, Suite

if TYPE_CHECKING:
    from .events import AmbiguityAssessed, Assertion

ONE_FAMILY = "shadow.suites_share_family"


def assess(assessment: AmbiguityAssessed) -> tuple[Ambiguity, tuple[str, ...]]:
    """The counts, and the behaviours on which suites contradict each other."""
    disputed = [group for group in _comparable(assessment.assertions) if _contradict(group)]
    criteria = {assertion.criterion for group in disputed for assertion in group}
    behaviours = {same_name(group[0].behaviour): group[0].behaviour for group in disputed}
    suites = tuple(sorted({assertion.suite for assertion in assessment.assertions}))
    return Ambiguity(len(set(assessment.criteria)), len(criteria), suites), tuple(sorted(behaviours.values()))


def with_family(found: Ambiguity, named: Iterable[Suite | None], cast: Cast) -> Ambiguity:
    """Notes a family that all of the suites share. A suite that names no author may be any seal author's."""
    anyone = [author.families for author in cast.seal_authors]
    authors = [
        one for suite in named for one in ([suite.families] if suite and suite.families else anyone or [()])
    ]
    shared = set(authors[0]).intersection(*authors) if len(found.suites) > 1 else set()
    return replace(found, one_family=min(shared, default=None))


def ratio(found: Ambiguity) -> float | None:
    """A contradiction is one whoever wrote the suites. But a family may well agree with itself."""
    return None if found.one_family and not found.contradicted else found.contradicted / found.criteria


def unmeasured(found: Ambiguity) -> list[Reason]:
    if not found.one_family:
        return []
    message = f"the family {found.one_family} wrote every suite, so their agreement shows nothing."
    return [Reason(ONE_FAMILY, f"{message} Have another family write one.")]


def too_ambiguous(measured: float, limit: float | None) -> list[Reason]:
    if limit is None or measured <= limit:
        return []
    message = f"the ambiguity is {measured:.3g}, above {limit:g}. Settle the specification before any code."
    return [Reason("shadow.too_ambiguous", message)]


def _comparable(assertions: Iterable[Assertion]) -> Iterator[list[Assertion]]:
    """Assertions about one behaviour: under one criterion, or else under whichever each suite filed it."""
    filed: defaultdict[tuple[str, str], list[Assertion]] = defaultdict(list)
    for assertion in assertions:
        filed[same_name(assertion.behaviour), assertion.criterion].append(assertion)
    unpaired: defaultdict[str, list[Assertion]] = defaultdict(list)
    for (behaviour, _), group in filed.items():
        if len({assertion.suite for assertion in group}) > 1:
            yield group
        else:
            unpaired[behaviour] += group
    yield from unpaired.values()


def _contradict(group: list[Assertion]) -> bool:
    expected: defaultdict[str, set[str]] = defaultdict(set)
    for assertion in group:
        expected[assertion.suite].add(_spelled(assertion.expects))
    return len({frozenset(values) for values in expected.values()}) > 1


def _spelled(value: Any) -> str:
    """One spelling for one value, at any depth: 400, 400.0 and "400" do not contradict each other."""
    match value:
        case str():
            return " ".join(value.split())
        case list():
            return f"[{','.join(map(_spelled, value))}]"
        case dict():
            return "{" + ",".join(f"{key}:{_spelled(value[key])}" for key in sorted(value)) + "}"
        case float() if value.is_integer():
            return str(int(value))
    return orjson.dumps(value).decode()
