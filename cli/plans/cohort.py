"""`cohort`: what many plans and their outcomes add up to."""

from contextlib import suppress
from typing import Any

import click
from click.core import ParameterSource

from ...errors import UsageError
from ...formats import dates
from ...observers import recording
from ...observers.recording import given
from ...projections.plans.cohorts.summary import DIMENSIONS, EVIDENCE
from .. import output, receipts
from ..filters import label_option
from ..ledgers import open_clerk, open_ledger
from ..options import F, as_of_option, id_option, json_option, listing_options
from . import cohort_view, comparison_view


class _Word(click.Choice[str]):
    """In any letter case, and with - or _ between its parts."""

    def normalize_choice(self, choice: object, ctx: click.Context | None) -> str:
        return str(choice).lower().replace("-", "_")


class _Dimension(_Word):
    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> str:
        return str(value) if str(value).startswith("label:") else super().convert(value, param, ctx)


_FILTERS = {
    "policy": ("ID", "Only this policy's plans."),
    "version": ("VERSION", "Only plans of this version of the policy."),
    "repository": ("NAME", "Only plans for this repository."),
    "risk_class": ("CLASS", "Only low, medium, high or critical work."),
    "domain": ("DOMAIN", "Only plans in this task domain."),
    "target_size": ("N", "Only plans with this target size."),
    "since": ("TIME", "Only plans captured at or after this time, or this day in UTC."),
    "until": ("TIME", "Only plans captured before this time, or this day in UTC."),
    "min_lead_hours": ("HOURS", "Leave out plans whose outcome came sooner than this after their freeze."),
}
_by_option = click.option(
    "--by",
    type=_Dimension(DIMENSIONS),
    multiple=True,
    help="Split each group further. label:NAME also works.",
)
_name_option = click.option("--name", help="A registered cohort: its filter, and only plans frozen since.")
_margin_option = click.option(
    "--margin", type=float, metavar="SHARE", help="How much less success is still no_worse, such as 0.05."
)


def _filter_options(command: F) -> F:
    command = label_option("Only plans with this label. Repeatable.")(command)
    for name, (metavar, text) in reversed(_FILTERS.items()):
        kind = {"target_size": int, "min_lead_hours": float}.get(name, str)
        command = click.option(f"--{name.replace('_', '-')}", type=kind, metavar=metavar, help=text)(command)
    return command


@click.group(invoke_without_command=True, subcommand_metavar="[COMMAND]")
@_by_option
@click.option("--evidence", type=_Word((*EVIDENCE, "all")), help="Only this class. Default: each, apart.")
@_filter_options
@_name_option
@as_of_option
@click.option(
    "--format",
    "layout",
    type=_Word(("idkmesh",)),
    help="Print IDKMesh's summary: of pre_outcome plans, unless --evidence says otherwise.",
)
@listing_options
@click.pass_context
def cohort(
    context: click.Context,
    /,
    by: tuple[str, ...],
    evidence: str | None,
    name: str | None,
    as_of: str | None,
    layout: str | None,
    form: str | None,
    **filters: Any,
) -> None:
    """Summarise plans against their outcomes.

    There is a group for each policy, version and evidence class, with 95% intervals. The figures
    describe what happened. `cohort compare` says whether a policy is better than its baseline.
    """
    if context.invoked_subcommand:
        if any(context.get_parameter_source(key) is ParameterSource.COMMANDLINE for key in context.params):
            raise UsageError(f"put the options after `{context.invoked_subcommand}`")
        return
    ledger, where = open_ledger(), _where(filters)
    if layout:
        if by or form == "csv":
            raise UsageError("IDKMesh's summary is one JSON document, so it takes neither --by nor --csv")
        output.print_json(
            ledger.cohort_summary(name, evidence=evidence or "pre_outcome", where=where, as_of=as_of)
        )
        return
    found = ledger.cohort(name, by=by, evidence=evidence or "all", where=where, as_of=as_of)
    if form == "json":
        output.print_json(found)
    elif form == "csv":
        output.print_csv(*cohort_view.as_rows(found, tuple(dict.fromkeys(by))))
    else:
        cohort_view.show_cohort(found)


@cohort.command()
@_by_option
@click.option(
    "--evidence", type=_Word((*EVIDENCE, "all")), default="pre_outcome", help="Default: pre_outcome."
)
@_filter_options
@_name_option
@_margin_option
@as_of_option
@listing_options
def compare(
    by: tuple[str, ...],
    evidence: str,
    name: str | None,
    margin: float | None,
    as_of: str | None,
    form: str | None,
    **filters: Any,
) -> None:
    """Say whether each policy is better than its baseline, and what it costs.

    It compares the plans that have a result for both, and apart from those the arms of randomised plans. The
    verdict is better, worse, no_worse or inconclusive, and holds however often you look. It exits 0 whatever
    it finds.
    """
    where = _where(filters)
    found = open_ledger().compare(name, by=by, evidence=evidence, where=where, as_of=as_of, margin=margin)
    if form == "json":
        output.print_json(found)
    elif form == "csv":
        output.print_csv(*comparison_view.as_rows(found, tuple(dict.fromkeys(by))))
    else:
        comparison_view.show_comparison(found)


@cohort.command()
@click.argument("name")
@_filter_options
@click.option("--min-plans", type=int, help="With fewer plans, a condition is short of data.")
@click.option("--min-disagreement", type=float, help="The least share that differs from the baseline.")
@click.option("--max-failed-gates", type=float, help="The greatest share that fail a hard gate.")
@click.option("--min-cost-coverage", type=float, help="The least share of outcomes with a review cost.")
@click.option("--min-escape-coverage", type=float, help="The least share of plans with escapes measured.")
@click.option("--max-simple-agreement", type=float, help="The greatest share that the simple rule matches.")
@_margin_option
@id_option
@json_option
def register(name: str, margin: float | None, event_id: str | None, as_json: bool, **terms: Any) -> None:
    """Fix a cohort's filter, thresholds and margin in advance.

    It counts only the plans that are frozen afterwards. A name is registered once. Shares are from 0 to 1.
    """
    where = _where({key: terms.pop(key) for key in (*_FILTERS, "labels")})
    data = {"name": name, "filter": where, "thresholds": given(**terms), **given(margin=margin)}
    receipt = recording.record(open_clerk(), "cohort.registered", None, data, event_id)
    receipts.acknowledge(receipt, None, f"the cohort {name}", as_json)


@cohort.command()
@click.argument("name", required=False)
@_filter_options
@as_of_option
@json_option
def promotion(name: str | None, as_of: str | None, as_json: bool, **filters: Any) -> None:
    """Report the promotion conditions.

    Each is met, unmet or short of data, on pre_outcome plans alone. NAME is a registered cohort; without
    it, the default thresholds apply. It exits 0 whatever it finds, and promotes nothing.
    """
    found = open_ledger().promotion(name, where=_where(filters), as_of=as_of)
    if as_json:
        output.print_json(found)
    else:
        cohort_view.show_promotion(found)


def _where(filters: dict[str, Any]) -> dict[str, Any]:
    where = given(**filters)
    for bound in ("since", "until"):
        with suppress(KeyError, ValueError):  # the filter's own check names what cannot be read
            where[bound] = dates.bound(where[bound])
    return where
