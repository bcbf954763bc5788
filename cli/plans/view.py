"""Plans and outcomes in words."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from ...projections.outcomes.status import OutcomeStatus
from ...projections.outcomes.words import happened
from ...projections.plans.status import PlanStatus
from .. import terminal

if TYPE_CHECKING:
    from ...projections.plans.ave.explanation import Explanation
    from ...projections.plans.reads import PlanDetail

TONES: dict[str, terminal.Tone] = {"pre_outcome": "good", "unproven": "warn", "dry_run": "title"}
_MAX_CHOICES = 25
_UNITS = {"input_tokens": "input tokens", "output_tokens": "output tokens", "cost_usd": "USD"}


def show_plans(plans: Sequence[PlanStatus]) -> None:
    for plan in plans:
        terminal.say(f"Plan {plan.plan_id}: {plan.evidence}", TONES[plan.evidence])
        terminal.fields(
            [
                ("maturity", plan.maturity),
                ("selected", plan.selected_choice_id or "nothing (abstained)"),
                ("baseline", plan.baseline_choice_id),
                *([("drawn to run", plan.arm)] if plan.arm else []),
                ("outcome", happened(plan) if plan.outcome else "not yet observed"),
                *((f"arm {choice}", outcome) for choice, outcome in plan.arms.items()),
                ("timing", plan.timing),
            ]
        )
        show_warnings(plan)


def show_warnings(plan: PlanStatus, *, err: bool = False) -> None:
    terminal.reasons(plan.warnings, "warning", "warn", err=err)
    if plan.days_late:
        late = (
            f"it was frozen {plan.days_late:,} days after its own date, so its outcome may have been known."
        )
        terminal.say(f"warning: {late}", "warn", indent=2, hang=2, err=err)


def show_outcome(outcome: OutcomeStatus) -> None:
    is_bad = outcome.escaped_defect or outcome.outcome in ("failed", "rejected")
    risk = ", of high risk" if outcome.high_risk_escape else ""
    terminal.say(f"Outcome: {happened(outcome)}{risk}", "bad" if is_bad else "title")
    terminal.fields(
        [
            ("observed by", f"{outcome.observed_at[:19]}Z"),
            *((one.kind, one.commit + " (withdrawn)" * one.withdrawn) for one in outcome.defects),
            *((f"entry {old.seq}", f"{happened(old)}; amended: {old.reason}") for old in outcome.earlier),
        ]
    )


def show_usage(usage: dict[str, float | None]) -> None:
    totals = [f"{total:,.10g} {_UNITS[name]}" for name, total in usage.items() if total is not None]
    terminal.say(f"Usage: {', '.join(totals) or 'measured for only some steps'}")


def show_choice(plan: dict[str, Any]) -> None:
    """What a plan that was just built recommends, and why."""
    choice = plan["recommendation"]
    terminal.fields(
        [
            ("selected", choice["selected_choice_id"] or "nothing (abstained)"),
            ("baseline", choice["baseline_choice_id"]),
            ("why", choice["reasons"][0]),
        ]
    )
    for gate in plan["hard_gates"]:
        if gate["status"] == "fail":
            terminal.say(f"{gate['id']}: {gate['reason']}", "bad", indent=2)


def show_detail(detail: PlanDetail) -> None:
    plan, binding = detail.plan, detail.plan.get("binding")
    if binding:
        about = [
            ("policy", f"{plan['policy']['id']} {plan['policy']['version']}"),
            ("work unit", detail.work_unit_id),
            ("revision", detail.source_revision),
            ("captured", binding["captured_at"]),
        ]
    else:
        about = [
            ("policy", f"{plan['policy']} {plan['version']}"),
            *((name, plan[name]) for name in ("subject", "probability") if name in plan),
            *(("label", f"{name}={value}") for name, value in plan.get("labels", {}).items()),
        ]
    terminal.say("Record", "title")
    terminal.fields(
        [*about, ("run", detail.run), ("frozen", detail.frozen_at), ("outcome known", detail.known_at)]
    )
    if binding:
        _show_reasons(plan, detail.explanation)


def _show_reasons(plan: dict[str, Any], explanation: Explanation | None) -> None:
    terminal.say("Hard gates", "title")
    gates = ((gate["status"], gate["id"], gate.get("reason")) for gate in plan["hard_gates"])
    terminal.table(None, gates, indent=2)
    terminal.say("Choice", "title")
    if explanation is None:
        for reason in plan["recommendation"].get("reasons", ()):
            terminal.say(reason, indent=2)
    else:
        terminal.say(f"The target size is {explanation.target_size}. {explanation.reason}", indent=2)
    _show_choices(plan["eligible_choices"])
    if explanation:
        terminal.say("Verifiers", "title")
        rows = (
            (
                one.id,
                f"neutral: {one.neutral}" if one.neutral else f"{one.reliability:.3f}",
                f"left out: {one.left_out}" if one.left_out else "selected",
            )
            for one in explanation.verifiers
        )
        terminal.table(("verifier", "reliability", "verdict"), rows, indent=2)


def _show_choices(choices: Sequence[dict[str, Any]]) -> None:
    rows = []
    for choice in choices[:_MAX_CHOICES]:
        reasons = choice.get("reasons")
        rows.append((choice["id"], " ".join(map(str, reasons)) if isinstance(reasons, list) else None))
    terminal.table(None, rows, indent=2)
    if len(choices) > _MAX_CHOICES:
        terminal.say(f"and {len(choices) - _MAX_CHOICES} more, which --json lists", "dim", indent=2)
