"""Questions about many plans. They read `plan_outcomes`, and never an event."""

from collections.abc import Collection, Sequence
from itertools import chain, starmap
from operator import attrgetter
from typing import Any

from ....errors import NotFound, UsageError
from ...history import History, in_batches
from .. import digests
from ..records import COHORTS, PLAN_OUTCOMES, Registration
from . import idkmesh
from .comparison import Comparison, is_pair, paired
from .members import COLUMNS, Member, matching, split
from .promotion import Promotion, assess_policy
from .summary import DIMENSIONS, EVIDENCE, Cohort, group, parts


def members(history: History, runs: Collection[str] | None = None) -> list[Member]:
    """Every plan, or those of some runs, in the order in which they were frozen."""
    batches = (history.rows(PLAN_OUTCOMES, COLUMNS, some, ordered=False) for some in in_batches("run", runs))
    return sorted(starmap(Member, chain.from_iterable(batches)), key=attrgetter("seq"))


def cohort(
    history: History,
    by: tuple[str, ...] = (),
    evidence: str = "all",
    name: str | None = None,
    where: dict[str, Any] | None = None,
    as_of: str | None = None,
) -> Cohort:
    """The figures of each policy, version and evidence class, split further `by` some dimensions."""
    found = counted(history.as_of(as_of), name, _filter(where), evidence)
    return Cohort(tuple(starmap(group, parts(found, _dimensions(by)))))


def compare(
    history: History,
    by: tuple[str, ...] = (),
    evidence: str = "pre_outcome",
    name: str | None = None,
    where: dict[str, Any] | None = None,
    as_of: str | None = None,
) -> Comparison:
    """Each policy's selection against its baseline, on the plans that have a result for both."""
    history = history.as_of(as_of)
    found = counted(history, name, _filter(where), "all")
    return compared(history, found, _dimensions(by), evidence)


def compared(history: History, found: list[Member], by: Sequence[str], evidence: str) -> Comparison:
    kept = _of_class(found, evidence)
    batches = in_batches("plan_id", [plan.plan_id for plan in kept if is_pair(plan)])
    plans = dict(chain.from_iterable(history.records(PLAN_OUTCOMES, some) for some in batches))
    return Comparison(tuple(paired(*part, plans) for part in parts(kept, by)), len(found) - len(kept))


def summary(
    history: History,
    evidence: str = "pre_outcome",
    name: str | None = None,
    where: dict[str, Any] | None = None,
    as_of: str | None = None,
) -> dict[str, Any]:
    """IDKMesh's summary of one evidence class, or of `all` pooled."""
    return idkmesh.summary(counted(history.as_of(as_of), name, _filter(where), evidence), evidence)


def promotion(
    history: History, name: str | None = None, where: dict[str, Any] | None = None, as_of: str | None = None
) -> Promotion:
    """The five conditions, on `pre_outcome` plans, by a registered cohort's thresholds or the defaults."""
    history, terms = history.as_of(as_of), _filter(where)
    if name is not None and terms:
        raise UsageError("a registered cohort is judged on its own filter. Leave the other filters out.")
    return judged(history, counted(history, name, terms, "all"), name, terms)


def judged(history: History, found: list[Member], name: str | None, terms: dict[str, Any]) -> Promotion:
    from ..events import PromotionThresholds

    registered = None if name is None else _registered(history, name)
    thresholds = registered.thresholds if registered else PromotionThresholds().model_dump()
    versions = split(found, "policy", "version")
    if not versions:  # an empty list could be read as no objection
        terms = registered.filter if registered else terms
        policy = terms.get("policy", digests.AVE_POLICY)
        version = terms.get("version", digests.AVE_VERSION if policy == digests.AVE_POLICY else "")
        versions = [((policy, version), [])]
    policies = tuple(assess_policy(policy, version, part, thresholds) for (policy, version), part in versions)
    return Promotion(name, dict(thresholds), policies)


def counted(history: History, name: str | None, terms: dict[str, Any], evidence: str) -> list[Member]:
    """The plans of an evidence class that pass a filter, and a registered cohort's too."""
    return _of_class(matching(within(history, members(history), name), terms), evidence)


def within(history: History, found: list[Member], name: str | None) -> list[Member]:
    """Those that a registered cohort counts."""
    if name is None:
        return found
    registered = _registered(history, name)
    return matching([member for member in found if member.seq > registered.seq], registered.filter)


def _of_class(found: list[Member], evidence: str) -> list[Member]:
    if evidence not in (*EVIDENCE, "all"):
        raise UsageError(f"the evidence classes are {', '.join(EVIDENCE)} and all, not {evidence[:40]!r}")
    return found if evidence == "all" else matching(found, {"evidence": evidence})


def _dimensions(by: Sequence[str]) -> tuple[str, ...]:
    for one in by:
        if one not in DIMENSIONS and not (one.startswith("label:") and one != "label:"):
            raise UsageError(
                f"a cohort is split by {', '.join(DIMENSIONS)} or label:NAME, not by {one[:40]!r}"
            )
    return tuple(dict.fromkeys(by))


def _filter(where: dict[str, Any] | None) -> dict[str, Any]:
    if not where:
        return {}
    from ....schemas.base import validate  # it brings in pydantic, which a plain cohort does without
    from ..events import CohortFilter

    return validate(CohortFilter, where).model_dump(exclude_none=True)


def _registered(history: History, name: str) -> Registration:
    if registered := history.get(COHORTS, name):
        return registered
    known = ", ".join(str(row[0]) for row in list(history.rows(COHORTS, ("name",)))[:10])
    hint = f"There are: {known}." if known else "`cohort register` adds one."
    raise NotFound(f"no cohort {name[:256]!r} is registered. {hint}")
