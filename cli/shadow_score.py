"""The `shadow-score` script, which scores test results and checks Shadow Reports without a ledger."""

import sys
from typing import Any

import click

from ..errors import Malformed, Reason, UsageError
from ..formats import files
from ..projections.shadow import reports, score, tally
from ..projections.shadow.readers.detect import read_reports
from ..projections.shadow.recompute import FALSE, recompute
from ..projections.shadow.report_document import ShadowReport, is_report
from ..projections.shadow.state import ExecutionResults
from ..schemas.base import validate
from . import exits, output, terminal


@click.command("shadow-score", context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="evidence-ledger")
@click.option("--sealed", multiple=True, metavar="FILE", help="Results of the sealed tests. May be repeated.")
@click.option("--open", "opened", multiple=True, metavar="FILE", help="Results of the open tests.")
@click.option("--threshold", type=float, metavar="PERCENT", help="Exit 1 above this score.")
@click.option(
    "--format",
    "form",
    type=click.Choice(["json", "summary"], case_sensitive=False),
    help="Default: json for a score, and summary for --check.",
)
@click.option(
    "--check", metavar="REPORT", help="List what is false in a Shadow Report, and exit 1 if any is."
)
@click.option("--json", "as_json", is_flag=True, help="Print JSON, errors included.")
def cli(
    sealed: tuple[str, ...],
    opened: tuple[str, ...],
    threshold: float | None,
    form: str | None,
    check: str | None,
    as_json: bool,
) -> None:
    """Compute the Shadow Score: the share of sealed tests that do not pass.

    Results are JUnit XML, CTRF, `go test -json` or {"tests": [...]}. Errored and skipped tests count as
    failed, and a suite that is empty or did not load fails any threshold.
    """
    if threshold is not None and not 0 <= threshold <= 100:
        raise UsageError(f"--threshold takes a score from 0 to 100, not {threshold:g}")
    if check and not (sealed or opened or threshold is not None):
        holds = _check(check, as_json or form == "json")
    elif sealed and not check:
        holds = _score(sealed, opened, threshold, as_json or form != "summary")
    else:
        raise UsageError("give --sealed FILE to score results, or --check REPORT alone; see --help")
    sys.exit(0 if holds else exits.DOES_NOT_HOLD)


def _score(sealed: tuple[str, ...], opened: tuple[str, ...], threshold: float | None, as_json: bool) -> bool:
    found = read_reports(sealed)
    open_tests = tally.unsealed(read_reports(opened).cases) if opened else None
    results = ExecutionResults(tally.unsealed(found.cases), open_tests)
    document = reports.of_results(results, found.not_executed or tally.Suites({}).unequipped(results.sealed))
    if as_json:
        output.print_json(document)
    else:
        _summarise(document)
    if threshold is None:
        return True
    return not (document["report"].get("advisory") or score.exceeds(tally.count(results.sealed), threshold))


def _summarise(document: dict[str, Any]) -> None:
    claims = document["report"]
    terminal.say(f"Shadow Score: {claims['shadow_score']}% ({claims['level']})", "title")
    for kind in ("sealed", "open"):
        if counts := document.get(f"{kind}_tests"):
            terminal.say(f"{kind.title()}: {counts['passed']}/{counts['total']} passed")
    if claims.get("advisory"):
        terminal.say(f"Advisory: {claims['advisory_reason']}", "warn")
    for failure in document["failures"]:
        terminal.say(
            ": ".join(filter(None, (f"FAILED {failure['test_name']}", failure["message"]))), indent=2
        )


def _check(path: str, as_json: bool) -> bool:
    document = files.read_json(path)
    if not is_report(document):
        raise Malformed(f"{files.label(path)}: is not a Shadow Report")
    try:
        report = validate(ShadowReport, document)
        falsehoods = recompute(0, report, report.families()).falsehoods
    except Malformed as error:
        falsehoods = tuple(Reason(FALSE, reason.message) for reason in error.reasons)
    if as_json:
        output.print_json({"holds": not falsehoods, "reasons": falsehoods})
        return not falsehoods
    for falsehood in falsehoods:
        terminal.say(f"false: {falsehood.message}", "bad")
    if not falsehoods:
        terminal.say("The report agrees with itself. That does not show that its tests ran.")
    return not falsehoods


def main() -> None:
    exits.run(cli)
