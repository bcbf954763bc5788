"""Each verifier's approvals in one domain, and whether they held."""

from collections.abc import Iterator
from typing import NamedTuple

from ..history import History
from ..plans import subjects
from ..plans.records import PLAN_OUTCOMES, Outcome, Plan
from . import facts, selection
from .reads import records_of

DOMAIN_LABEL = "domain"


class ScoredApproval(NamedTuple):
    """`names` are those by which the verifier may be known. `entries` show the approval and its test."""

    names: frozenset[str]
    held: bool
    entries: tuple[int, ...]


def in_domain(history: History, domain: str) -> Iterator[ScoredApproval]:
    """Of the loops that are labelled with the domain, and of the plans that were made in it."""
    yield from _of_loops(history, domain)
    yield from _of_plans(history, domain)


def _of_loops(history: History, domain: str) -> Iterator[ScoredApproval]:
    labelled = selection.chosen(history, None, None, {DOMAIN_LABEL: domain}, None)
    for name, kept in records_of(history, labelled):
        run = facts.of_run(name, kept, lambda model: model)
        outcomes = [plan.outcome for plan in kept.plans]
        told = [outcome.seq for outcome in (kept.outcome, *outcomes) if outcome]
        for review, verdict in zip(kept.work.reviews if kept.work else (), run.reviews, strict=True):
            if verdict.missed is not None:
                entries = sorted(filter(None, {review.seq, review.sealed_seq, *told}))
                names = frozenset(filter(None, (review.actor, review.model)))
                yield ScoredApproval(names, not verdict.missed, tuple(entries))


def _of_plans(history: History, domain: str) -> Iterator[ScoredApproval]:
    """Several plans may share a subject, which each verifier passed only once."""
    found: dict[tuple[str | None, str], ScoredApproval] = {}
    for plan_id, plan in history.records(PLAN_OUTCOMES, {"domain": domain}):
        for outcome in filter(None, (plan.outcome, *plan.arms)):
            if outcome.outcome != "succeeded" or outcome.escaped_defect is None:
                continue
            for name in _verifiers(history, plan_id, plan, outcome):
                key = (subjects.of_plan(plan), name)
                if key not in found or outcome.escaped_defect:
                    found[key] = ScoredApproval(
                        frozenset([name]), not outcome.escaped_defect, (plan.seq, outcome.seq)
                    )
    return iter(found.values())


def _verifiers(history: History, plan_id: str, plan: Plan, outcome: Outcome) -> list[str]:
    choice = outcome.actual_choice_id or ""
    if choice.startswith("portfolio:"):
        return choice.removeprefix("portfolio:").split("+")
    baseline = subjects.terms(history, plan_id).baseline_verifier
    return [baseline] if baseline and choice == plan.baseline_choice_id else []
