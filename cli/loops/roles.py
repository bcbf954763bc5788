"""`loop generator`, `evaluator` and `review`: what the agents of a round said."""

import sys
from collections.abc import Callable
from typing import Any

import click

from ...errors import UsageError, within
from ...formats import files
from ...observers import recording
from ...observers.hooks.session import SessionRun
from ...observers.loop import steps
from ...observers.recording import given
from ...projections.loops import reads as loops
from .. import exits, receipts, terminal
from ..ledgers import open_session
from ..options import actor_options, attach_option, json_option, recording_options, run_option
from .envelope import envelope_options
from .recorded import acknowledge
from .usage import usage_options
from .view import show_loop

_check_option = click.option(
    "--check",
    "checks",
    multiple=True,
    metavar="NAME=RESULT",
    help="A check that was made, such as pytest=pass.",
)


@click.command()
@click.argument("file", required=False)
@click.option("--summary", help="What was done.")
@click.option(
    "--artifact", "artifacts", multiple=True, metavar="PATH", help="A file that was made or changed."
)
@_check_option
@click.option("--uncertainty", "uncertainties", multiple=True, metavar="TEXT", help="An open doubt.")
@click.option("--revision", help="The commit or version that the output is. Default: the git tree as it is.")
@actor_options
@usage_options
@attach_option
@envelope_options
@recording_options
def generator(
    file: str | None,
    summary: str | None,
    artifacts: tuple[str, ...],
    checks: tuple[str, ...],
    uncertainties: tuple[str, ...],
    revision: str | None,
    **envelope: Any,
) -> None:
    """Record the generator's output.

    FILE is its reply, as JSON or with one fenced JSON block; - is standard input. Or use the options.
    """
    from ...formats.reply import read_reply

    flags = given(summary=summary, artifacts=artifacts, checks=_checks(checks), uncertainties=uncertainties)
    data, said = _reply_or(file, flags, read_reply)
    _record(SessionRun.record_output, data, "the output", revision=revision, message=said, **envelope)


@click.command()
@click.argument("file", required=False)
@click.option("--blocking", multiple=True, metavar="TEXT", help="A finding that must be fixed.")
@click.option("--important", multiple=True, metavar="TEXT", help="A finding that also prevents completion.")
@click.option("--missing-evidence", multiple=True, metavar="TEXT", help="Something that was not shown.")
@click.option("--residual-risk", multiple=True, metavar="TEXT", help="A risk that may remain.")
@click.option(
    "--resolved", multiple=True, metavar="ID[=NOTE]", help="A standing finding that the evaluator settles."
)
@click.option("--revision", help="The commit or version that it saw. Default: the git tree as it is.")
@click.option(
    "--output-seq", type=click.IntRange(1), metavar="SEQ", help="The entry of the output that it saw."
)
@_check_option
@actor_options
@usage_options
@attach_option
@envelope_options
@recording_options
def evaluator(file: str | None, checks: tuple[str, ...], resolved: tuple[str, ...], **rest: Any) -> None:
    """Record an evaluator's findings.

    FILE is its reply, as JSON or with one fenced JSON block; - is standard input. Or use the options.
    """
    from ...projections.wording.replies import read_review

    lists = ("blocking", "important", "missing_evidence", "residual_risk")
    found = given(**{name: tuple({"summary": text} for text in rest.pop(name)) for name in lists})
    is_given = found or checks or (resolved and not file)
    data, reply = _reply_or(
        file, given(findings=found, checks=_checks(checks)) if is_given else {}, read_review
    )
    if resolved:
        named = [
            given(id=name, note=note or None) for name, _, note in (each.partition("=") for each in resolved)
        ]
        said = data.get("resolved") or []
        data["resolved"] = [*(said if isinstance(said, list) else [said]), *named]
    _record(SessionRun.record_evaluation, data, "the findings", message=reply, **rest)


@click.command()
@click.option(
    "--timeout",
    type=click.FloatRange(0, 86400, min_open=True),
    default=1800,
    metavar="SECONDS",
    help="Default: 1800.",
)
@run_option
@json_option
def review(timeout: float, run: str | None, as_json: bool) -> None:
    """Run the policy's reviewer, and record its reply as observed.

    It gets the objective, the change and the standing findings on standard input. The exit code is 1 if it
    crashed, timed out, edited the files or gave no readable review, and otherwise 0, whatever it found.
    """
    session = open_session()
    done = session.review(run, timeout=timeout)
    found = session.clerk.read(loops.loop_status, run=done.run)
    what = "that the review failed" if done.problem else "the review"
    receipts.acknowledge(done.receipt, done.run, what, as_json, problem=done.problem, loop=found)
    if not as_json:
        show_loop(found)
    terminal.warn(*done.warnings)
    sys.exit(exits.DOES_NOT_HOLD if done.problem else 0)


def _record(
    step: Callable[..., steps.Step],
    data: dict[str, Any],
    what: str,
    *,
    as_json: bool,
    actor: str | None,
    model: str | None,
    family: str | None,
    usage: dict[str, Any] | None,
    **options: Any,
) -> None:
    by = recording.actor(actor, model, family)
    acknowledge(step(open_session(), data | given(usage=usage), by=by, **options), what, as_json)


def _reply_or(
    file: str | None, flags: dict[str, Any], read: Callable[[str], dict[str, Any]]
) -> tuple[dict[str, Any], str]:
    """The event's data, and the reply as it came."""
    if bool(file) == bool(flags):
        raise UsageError("give the agent's reply as a FILE or with the options, one or the other; see --help")
    if not file:
        return flags, ""
    content = files.read_bytes(file)
    with within(files.label(file)):
        text = files.as_text(content)
        return read(text), text


def _checks(checks: tuple[str, ...]) -> tuple[dict[str, str], ...]:
    return tuple({"name": name, "result": result} for name, result in map(_name_and_result, checks))


def _name_and_result(check: str) -> tuple[str, str]:
    """Either side may hold an = of its own, as in `pytest --tb=short=pass` and `unittest=failures=2`."""
    from ...projections.wording.results import Results

    name, equals, result = check.partition("=")
    if not equals:
        raise UsageError(f"--check takes a name, = and a value, not {check!r}")
    if "=" in result:
        longer_name, _, last = check.rpartition("=")
        verdict = Results().read(last) if last.strip() else "unclear"
        if verdict != "unclear" and Results().read(result) in ("unclear", verdict):
            return longer_name, last
    return name, result
