"""`plan`: freeze a policy's choice before the outcome, and explain it."""

from collections.abc import Callable
from typing import Any

import click

from ...ledger.ledger import Ledger
from ...ledger.planning import ave_plan
from ...projections.plans import reads as plans
from .. import output, receipts, terminal
from ..filters import label_option
from ..ledgers import open_clerk, open_ledger
from ..options import F, attach_option, json_option, recording_options, run_option
from . import view
from .new_file import reserved


def _maturity_option(default: str, text: str) -> Callable[[F], F]:
    levels = click.Choice(["N2", "N3"], case_sensitive=False)
    return click.option("--maturity", type=levels, default=default, metavar="N2|N3", help=text)


@click.group()
def plan() -> None:
    """Freeze a policy's choice before its outcome is known.

    A plan says what a policy would have chosen. It has no authority: the real work goes on unchanged, and
    `outcome observe` joins what came of it.
    """


@plan.command()
@click.option("--policy", required=True, metavar="NAME", help="The policy that chose.")
@click.option("--version", default="1", metavar="VERSION", help="Its version. Default: 1.")
@click.option("--subject", required=True, metavar="ID", help="The piece of work, such as a task's id.")
@click.option("--choose", "choice", required=True, metavar="CHOICE", help="What the policy chose.")
@click.option("--baseline", required=True, metavar="CHOICE", help="What would be done without it.")
@click.option("--probability", type=float, metavar="P", help="That the choice succeeds, from 0 to 1.")
@label_option("For grouping plans. Repeatable.")
@_maturity_option("N3", "N3 (the default) claims that the outcome is not known yet. N2 is a dry run.")
@click.option("--randomize", is_flag=True, help="Draw whether the choice or the baseline is to run.")
@attach_option
@recording_options
def record(as_json: bool, **request: Any) -> None:
    """Freeze any policy's choice, and print the plan's id.

    The run defaults to the subject. The same plan again adds nothing, and prints the same id.
    With --randomize, the id is followed by a space and the arm to run. A subject gets one draw for a policy.
    """
    clerk = open_clerk()
    frozen = Ledger(clerk).record_plan(**request)
    status = clerk.read(plans.standing, plan_id=frozen.plan_id).status
    if as_json:
        told = {"plan_id": frozen.plan_id, "arm": frozen.arm, "plans": [status]}
        receipts.acknowledge(frozen.receipt, frozen.run, "the plan", as_json, **told)
    else:
        output.write(f"{' '.join(filter(None, (frozen.plan_id, frozen.arm)))}\n".encode())
        view.show_warnings(status, err=True)


@plan.command()
@click.option("--work-unit", required=True, metavar="FILE", help="The WorkUnit that the pool is for.")
@click.option("--verifiers", required=True, metavar="FILE", help="A pool, which needs no reliability.")
@click.option("--at", metavar="TIME", help="Use no later entry. Default: the file's captured_at, or now.")
@click.option("--output", "path", metavar="FILE", help="Save it in this new file instead.")
def pool(path: str | None, **request: Any) -> None:
    """Print a verifier pool with reliability from the ledger's history.

    A verifier's reliability is the share of its approvals that held, in the pool's domain.
    """
    with reserved(path) as save:
        save(document := open_ledger().verifier_pool(**request))
    if path in (None, "-"):
        output.print_json(document)
        return
    terminal.say(f"Wrote {path}, as of {document['captured_at']}.")
    records = ((one["id"], one["reliability"]) for one in document["verifier_candidates"])
    rows = ((name, record["sample_count"], record["alpha"] - 1) for name, record in records)
    terminal.table(("verifier", "approvals tested", "held"), rows, indent=2)


@plan.command()
@click.option("--work-unit", required=True, metavar="FILE", help="The WorkUnit.")
@click.option("--evaluator-plan", required=True, metavar="FILE", help="Its EvaluatorPlan: the baseline.")
@click.option("--verifier-pool", required=True, metavar="FILE", help="The verifier observation pool.")
@click.option("--repository", metavar="NAME", help="Default: the pool's.")
@_maturity_option("N2", "N2 (the default) is a dry run. N3 claims that the outcome is not known yet.")
@click.option("--input-ref", "input_refs", multiple=True, metavar="TEXT", help="Where an input came from.")
@click.option("--evidence-ref", "evidence_refs", multiple=True, metavar="TEXT", help="Supporting evidence.")
@click.option("--output", "path", metavar="FILE", help="Also save the plan in this new file.")
@click.option("--dry-run", is_flag=True, help="Record nothing. The plan is then never N3 evidence.")
@recording_options
def freeze(
    path: str | None, dry_run: bool, run: str | None, event_id: str | None, as_json: bool, **request: Any
) -> None:
    """Build AVE-core's plan, and record it with its inputs.

    The run defaults to the WorkUnit's id. An abstention is a plan too, and exits 0. --json prints the plan.
    """
    status = None
    as_json = as_json or path == "-"
    with reserved(path) as save:
        if dry_run:
            document = ave_plan(**request)
            done, evidence = f"Built {document['plan_id']}.", "none, since --dry-run records nothing"
        else:
            clerk = open_clerk()
            frozen = Ledger(clerk).freeze_plan(**request, run=run, event_id=event_id)
            status = clerk.read(plans.standing, plan_id=frozen.plan_id).status
            document, evidence = frozen.plan, status.evidence
            done = f"Froze {frozen.plan_id} in run {frozen.run} (entry {frozen.receipt.seq})."
        save(document)
    if as_json:
        output.print_json(document)
    else:
        terminal.say(done)
        view.show_choice(document)
    terminal.say(f"Evidence: {evidence}", view.TONES.get(evidence, ""), err=as_json)
    if status:
        view.show_warnings(status, err=as_json)


@plan.command()
@click.argument("plan_id", metavar="[PLAN]", required=False)
@run_option
@json_option
def show(plan_id: str | None, run: str | None, as_json: bool) -> None:
    """Explain a frozen plan.

    It shows the hard gates, the criterion that decided, and why each verifier was left out. Without PLAN,
    it is the only plan of the run, or of the ledger.
    """
    clerk = open_clerk()
    detail = Ledger(clerk).plan(plan_id or clerk.read(plans.plan_for, wanted="any", run=run))
    if as_json:
        output.print_json(detail)
        return
    view.show_plans([detail.status])
    view.show_detail(detail)
