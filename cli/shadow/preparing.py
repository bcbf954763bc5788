"""What comes before any code: `shadow roles`, `shadow seal` and `shadow ambiguity`."""

import sys
from functools import partial
from pathlib import Path
from typing import Any

import click

from ...errors import Refused, UsageError, within
from ...formats import files
from ...ledger.write.uploads import Attachments
from ...observers import recording
from ...observers.recording import given
from ...observers.shadow.runs import shadow_run, verdict_on
from ...observers.shadow.sealing import seal_suite
from ...projections.policy.model import RUNNERS
from ...projections.shadow import independence
from ...projections.shadow.ambiguity import ONE_FAMILY, assess, too_ambiguous
from .. import exits, receipts, terminal
from ..ledgers import open_clerk
from ..options import attach_option, recording_options
from .roles import ROLE, described, review, role, show_pairs

repo_option = click.option(
    "--repo",
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    default=Path(),
    help="The implementer's repository. Default: the one around the working folder.",
)
runner_option = partial(click.option, "--runner", type=click.Choice(RUNNERS, case_sensitive=False))


@click.command()
@click.option("--implementer", required=True, metavar=ROLE, help="Who will write the code.")
@click.option(
    "--seal-author", "authors", multiple=True, required=True, metavar=ROLE, help="Who writes sealed tests."
)
@click.option("--specifier", metavar=ROLE, help="Who writes the specification. Level 4 needs it.")
@click.option("--validator", metavar=ROLE, help="Who runs the tests.")
@click.option(
    "--review", "reviews", multiple=True, metavar="REVIEWER,REVIEWED", help="Such as gpt-5,implementer."
)
@click.option(
    "--on-violation",
    type=click.Choice(["abort", "advisory"], case_sensitive=False),
    help="Refuse a violation (the default), or accept it and mark the score.",
)
@click.option("--max-cycles", type=int, metavar="N", help="The most hardening cycles allowed.")
@attach_option
@recording_options
def roles(
    authors: tuple[str, ...],
    reviews: tuple[str, ...],
    run: str | None,
    event_id: str | None,
    attachments: Attachments,
    as_json: bool,
    **rest: Any,
) -> None:
    """Declare the roles first, and check their independence.

    A role is a model id, `human` or `human:TEAM`. Add =FAMILY where the id does not tell the family.
    """
    from ...projections.shadow.events import RolesDeclared
    from ...schemas.base import validate

    single = {name: role(rest.pop(name)) for name in ("implementer", "specifier", "validator")}
    data = given(
        **single, **rest, seal_authors=[*map(role, authors)], reviews=[*map(review, reviews)] or None
    )
    cast = independence.declared_cast(validate(RolesDeclared, data).settle())
    clerk, pairs = open_clerk(), list(independence.pairs(cast))
    run = shadow_run(clerk, "roles.declared", run, event_id, may_start=True)
    try:
        receipt = recording.record(clerk, "roles.declared", run, data, event_id, attachments=attachments)
    except Refused:
        if not as_json:
            show_pairs(pairs)
        raise
    violations, disclosures = independence.violations(cast), independence.disclosures(cast)
    warnings = independence.unknown_advisers(cast)
    found = {"violations": violations, "disclosures": disclosures, "warnings": warnings}
    receipts.acknowledge(receipt, run, "the roles", as_json, pairs=[*map(described, pairs)], **found)
    if not as_json:
        show_pairs(pairs)
        terminal.reasons(violations, "advisory", "warn")
        terminal.reasons(disclosures, "disclosed", "")
        terminal.reasons(warnings, "warning", "warn", err=True)


@click.command()
@click.argument("folder", metavar="DIR", type=click.Path(path_type=Path))
@runner_option(help="Find and list its tests, as this runner would. No code need exist yet.")
@click.option(
    "--overlay",
    is_flag=True,
    help="DIR mirrors the repository. Its tests use the settings, fixtures and helpers that HEAD has now.",
)
@click.option("--setup", metavar="SCRIPT", help="Run this shell command before each run, to generate files.")
@click.option("--suite", metavar="NAME", help="The suite's name. Default: the folder's.")
@click.option("--author", metavar=ROLE, help="Who wrote it.")
@click.option(
    "--tests",
    "lists",
    multiple=True,
    metavar="FILE",
    help="The tests to score: a name on each line, as from `pytest --collect-only -q`, or a test report.",
)
@click.option("--test", "tests", multiple=True, metavar="NAME", help="One of its tests.")
@repo_option
@recording_options
def seal(author: str | None, as_json: bool, **options: Any) -> None:
    """Seal a folder of tests by its hash.

    List its tests too, so that one that never runs counts as failed. No source is recorded.
    """
    done = seal_suite(open_clerk(), author=role(author), **options)
    facts = {"suite": done.suite, "seal": done.seal, "files": done.files, "tests": done.tests}
    receipts.acknowledge(done.receipt, done.run, "the seal", as_json, **facts, warnings=done.warnings)
    if not as_json:
        terminal.fields((facts | {"tests": done.tests or "not listed"}).items())
        terminal.reasons(done.warnings, "warning", "warn", err=True)


@click.command()
@click.argument("file")
@click.option("--max", "limit", type=float, metavar="RATIO", help="Exit 1 above this ambiguity, from 0 to 1.")
@attach_option
@recording_options
def ambiguity(
    file: str,
    limit: float | None,
    run: str | None,
    event_id: str | None,
    attachments: Attachments,
    as_json: bool,
) -> None:
    """Measure where the suites contradict each other.

    FILE is JSON: {"criteria": [ID...], "assertions": [{"suite", "criterion", "behaviour", "expects"}...]}.
    """
    from ...projections.shadow.events import AmbiguityAssessed
    from ...schemas.base import validate

    if limit is not None and not 0 <= limit <= 1:
        raise UsageError(f"--max takes a ratio from 0 to 1, not {limit:g}")
    data = files.read_json(file)
    with within(files.label(file)):
        found, behaviours = assess(validate(AmbiguityAssessed, data))
    clerk, ratio = open_clerk(), found.contradicted / found.criteria
    run = shadow_run(clerk, "ambiguity.assessed", run, event_id)
    receipt = recording.record(clerk, "ambiguity.assessed", run, data, event_id, attachments=attachments)
    verdict = verdict_on(clerk, run)
    doubts = [reason for reason in verdict.disclosures if reason.code == ONE_FAMILY] if verdict else []
    measured, reasons = verdict.spec_ambiguity if verdict and doubts else ratio, too_ambiguous(ratio, limit)
    facts = {"spec_ambiguity": measured, "behaviours": behaviours, "reasons": reasons, "disclosures": doubts}
    receipts.acknowledge(receipt, run, "the assessment", as_json, **facts)
    if not as_json:
        shown = "not measured" if measured is None else f"{measured:.2f}"
        terminal.fields([("spec ambiguity", shown), *(("disputed", name) for name in behaviours)])
        terminal.reasons(doubts, "disclosed", "")
        terminal.reasons(reasons)
    sys.exit(exits.DOES_NOT_HOLD if reasons else 0)
