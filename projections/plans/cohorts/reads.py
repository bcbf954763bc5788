"""Questions about many plans. They read `plan_outcomes`, and never an event."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from itertools import chain, starmap
from operator import attrgetter
from typing import Any

from ....errors import NotFound, UsageError
from ...history import History, in_batches
from ...quoting import shortlist
from .. import digests
from ..records import COHORTS, PLAN_OUTCOMES, Registration
from . import idkmesh
from .comparison import Comparison, compared, is_pair
from .members import COLUMNS, Member, matching, split
from .promotion import Promotion, assess_policy
from .summary import DIMENSIONS, EVIDENCE, Cohort, group, parts

_LISTED = 10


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
    margin: float | None = None,
) -> Comparison:
    """Each policy's selection against its baseline: where both have a result, and where the ledger drew one.

    With a `margin`, a policy whose success is surely less than that far below is `no_worse`.
    """
    if margin is not None and not 0 < margin < 1:
        raise UsageError(f"a margin is a share between 0 and 1, such as 0.05 for 5 points, not {margin:g}")
    history = history.as_of(as_of)
    found = counted(history, name, _filter(where), "all")
    comparison = comparison_of(history, found, name, _dimensions(by), evidence, margin)
    if name is None:
        return replace(comparison, registered=tuple(registered_names(history)))
    return replace(comparison, narrowed=bool(where or by))


def comparison_of(
    history: History,
    found: list[Member],
    name: str | None,
    by: Sequence[str] = (),
    evidence: str = "pre_outcome",
    margin: float | None = None,
) -> Comparison:
    fixed = None if name is None else _registered(history, name).margin
    if fixed and margin not in (None, fixed):
        raise UsageError(f"the cohort {name!r} was registered with the margin {fixed:g}. Leave --margin out.")
    margin = fixed or margin
    undrawn = _of_class([plan for plan in found if not plan.drawn], evidence)
    # A later event can lower a plan's class. If that took it out of its trial, a caller could steer that.
    drawn = [plan for plan in found if plan.drawn and evidence in ("pre_outcome", "all")]
    trials = [
        (part, dict(zip(by, key[2:], strict=True))) for key, part in split(drawn, "policy", "version", *by)
    ]
    batches = in_batches("plan_id", [plan.plan_id for plan in (*drawn, *filter(is_pair, undrawn))])
    plans = dict(chain.from_iterable(history.records(PLAN_OUTCOMES, some) for some in batches))
    groups = (compared(*part, plans, margin) for part in (*trials, *parts(undrawn, by)))
    return Comparison(
        groups=tuple(sorted(groups, key=attrgetter("policy", "version"))),
        other_classes=len(found) - len(undrawn) - len(drawn),
        cohort=name,
        margin=margin,
        margin_registered=fixed is not None,
    )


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
    """The conditions, on `pre_outcome` plans, by a registered cohort's thresholds or the defaults."""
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


def registered_names(history: History) -> list[str]:
    """Newest first."""
    return [name for name, _ in sorted(history.records(COHORTS), key=lambda named: -named[1].seq)]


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
    known = shortlist(registered_names(history), _LISTED)
    hint = f"There are: {known}." if known else "`cohort register` adds one."
    raise NotFound(f"no cohort {name[:256]!r} is registered. {hint}")
