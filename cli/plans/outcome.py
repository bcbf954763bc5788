"""`outcome`: record what became of a run or a plan."""

from typing import Any

import click

from ...errors import UsageError
from ...ledger import planning
from ...ledger.clerk import Clerk
from ...ledger.ledger import Ledger
from ...ledger.write.uploads import Attachments
from ...observers import outcomes
from ...observers.recording import given
from ...projections.outcomes.reads import run_outcome
from ...projections.plans import reads as plans
from ...projections.plans.records import COSTS
from .. import output, receipts, terminal
from ..ledgers import open_clerk
from ..options import attach_option, json_option, recording_options, run_option, stacked
from .importing import from_git, import_
from .new_file import reserved
from .view import show_outcome, show_plans

_OUTCOMES = click.Choice(["succeeded", "failed", "rejected", "abstained", "unknown"], case_sensitive=False)
_UNMEASURED = "warning: no plan was joined, so this call recorded no measurement. `outcome amend` adds one."
_plan_argument = click.argument("plan_id", metavar="[PLAN]", required=False)
_any_outcome_options = stacked(
    click.option("--outcome", type=_OUTCOMES, help="What became of the work."),
    click.option("--escaped-defect/--no-escaped-defect", default=None, help="Whether a defect got through."),
    click.option(
        "--high-risk-escape/--no-high-risk-escape", default=None, help="Whether a high-risk one did."
    ),
    click.option(
        "--evidence-ref", "evidence_refs", multiple=True, metavar="TEXT", help="Supporting evidence."
    ),
)
_plan_outcome_options = stacked(
    _any_outcome_options,
    click.option(
        "--arm", metavar="CHOICE", help="The one choice that gave this. Each choice can have a result."
    ),
    click.option(
        "--actual-choice", "actual_choice_id", metavar="ID", help="The choice that was really used."
    ),
    click.option("--verified-utility", type=float, help="The value of the verified work."),
    click.option("--project-spend-usd", type=float, help="The money that verification cost."),
    click.option("--compute-units", type=float, help="The compute that it cost."),
    click.option("--review-units", type=float, help="The review that it cost."),
    click.option("--human-attention-units", type=float, help="The human attention that it cost."),
    click.option("--limitation", "limitations", multiple=True, metavar="TEXT", help="A caveat."),
)


@click.group()
def outcome() -> None:
    """Record what became of a run or a plan.

    Without PLAN, a command takes the only plan that fits, in the run or in the ledger.
    """


outcome.add_command(import_)
outcome.add_command(from_git)


@outcome.command()
@_any_outcome_options
@click.option("--observed-at", metavar="TIME", help="The time or the day when it was observed. Default: now.")
@click.option("--reason", help="Why a value that is recorded changes.")
@attach_option
@recording_options
def record(
    run: str | None, event_id: str | None, attachments: Attachments, as_json: bool, **flags: Any
) -> None:
    """Record what became of a run. It needs no plan.

    A further call adds a measurement. Changing a value needs --reason, and `status` keeps the old one.
    """
    if run is None:
        raise UsageError("name the run, with --run or EVIDENCE_LEDGER_RUN. `runs` lists them.")
    _record_of_run(open_clerk(), run, _data(flags), event_id, attachments, as_json)


@outcome.command()
@_plan_argument
@click.option("--result", metavar="FILE", help="A VerificationResult, which gives the outcome and its time.")
@click.option("--observation", metavar="FILE", help="An IDKMesh observation or outcome record.")
@click.option("--observed-at", metavar="TIME", help="The time or the day when it was observed. Default: now.")
@click.option("--plan-digest", metavar="DIGEST", help="Refuse the outcome unless the plan has this digest.")
@_plan_outcome_options
@attach_option
@recording_options
def observe(
    plan_id: str | None,
    result: str | None,
    observation: str | None,
    run: str | None,
    event_id: str | None,
    attachments: Attachments,
    as_json: bool,
    **flags: Any,
) -> None:
    """Join an outcome to its plan.

    Give --outcome, --observation or --result. A VerificationResult joins every open plan of its WorkUnit
    and revision, and has to match PLAN if that is given. Other flags add measurements.
    """
    clerk, data = open_clerk(), _data(flags)
    if result is not None:
        if observation is not None:
            raise UsageError("give --result or --observation, not both")
        observed = planning.observe(clerk, result, plan_id, data, run, event_id, attachments)
        _show_observed(clerk, observed, as_json)
        if data and not observed.joined:
            terminal.say(_UNMEASURED, "warn", err=True)
        return
    if observation is not None:
        data = outcomes.from_document(observation, plan_id, data)
    if "outcome" not in data:
        raise UsageError("give the outcome, with --outcome, --observation or --result")
    plan_id = plan_id or data.get("plan_id") or _only_plan(clerk, "open", run, event_id)
    _record(clerk, "outcome.observed", data | {"plan_id": plan_id}, run, event_id, attachments, as_json)


@outcome.command()
@_plan_argument
@click.option("--reason", required=True, help="Why the outcome changes.")
@_plan_outcome_options
@attach_option
@recording_options
def amend(
    plan_id: str | None,
    run: str | None,
    event_id: str | None,
    attachments: Attachments,
    as_json: bool,
    **flags: Any,
) -> None:
    """Correct an outcome, or add a later measurement.

    Its time cannot change. Cohorts use the latest values, and count the amendments that improved a result.
    With --run and no PLAN, a run that has no plan with an outcome has its own outcome amended.
    """
    clerk = open_clerk()
    if run and not plan_id and clerk.read(plans.amends_run, run=run):
        _record_of_run(clerk, run, _data(flags), event_id, attachments, as_json)
        return
    data = _data(flags) | {"plan_id": plan_id or _only_plan(clerk, "joined", run, event_id)}
    _record(clerk, "outcome.amended", data, run, event_id, attachments, as_json)


@outcome.command()
@_plan_argument
@click.option("--output", "path", metavar="FILE", help="Save it in this new file instead.")
@run_option
@json_option
def export(plan_id: str | None, path: str | None, run: str | None, as_json: bool) -> None:
    """Print IDKMesh's outcome record, with the latest values."""
    clerk = open_clerk()
    record = Ledger(clerk).outcome_record(plan_id or _only_plan(clerk, "joined", run, None))
    with reserved(path) as save:
        save(record)
    if path in (None, "-") or as_json:
        output.print_json(record)


def _data(flags: dict[str, Any]) -> dict[str, Any]:
    data = {
        name: list(value) if isinstance(value, tuple) else value for name, value in given(**flags).items()
    }
    cost = {name: data.pop(name) for name in COSTS if name in data}
    return data | {"actual_cost": cost} if cost else data


def _only_plan(clerk: Clerk, wanted: str, run: str | None, event_id: str | None) -> str:
    return clerk.read(plans.plan_for, wanted=wanted, run=run, event_id=event_id)


def _record(
    clerk: Clerk,
    event_type: str,
    data: dict[str, Any],
    run: str | None,
    event_id: str | None,
    attachments: Attachments,
    as_json: bool,
) -> None:
    receipt = outcomes.of_plan(clerk, event_type, data, run, event_id, attachments)
    standing = clerk.read(plans.standing, plan_id=data["plan_id"])
    what = "the outcome" if event_type == "outcome.observed" else "the amendment"
    receipts.acknowledge(receipt, standing.run, what, as_json, plans=[standing.status])
    if not as_json:
        show_plans([standing.status])


def _record_of_run(
    clerk: Clerk,
    run: str,
    data: dict[str, Any],
    event_id: str | None,
    attachments: Attachments,
    as_json: bool,
) -> None:
    receipt = outcomes.of_run(clerk, run, data, event_id, attachments)
    standing = clerk.read(run_outcome, run=run)
    receipts.acknowledge(receipt, run, "the outcome", as_json, outcome=standing)
    if not as_json:
        show_outcome(standing)


def _show_observed(clerk: Clerk, observed: planning.Observed, as_json: bool) -> None:
    joined = [clerk.read(plans.standing, plan_id=name).status for name in observed.joined]
    receipts.acknowledge(observed.receipt, observed.run, "the VerificationResult", as_json, plans=joined)
    if not as_json:
        show_plans(joined)
        if not joined:
            terminal.say("No plan of its WorkUnit and revision is open, so none was joined.")
