"""`loop`: a generator/evaluator loop in its own words."""

import click

from .check import check
from .people import waive
from .reading import brief, export, findings, status
from .roles import evaluator, generator, review
from .steering import reopen, route, start


@click.group(
    commands=[
        start,
        generator,
        check,
        evaluator,
        review,
        brief,
        route,
        reopen,
        waive,
        findings,
        status,
        export,
    ]
)
def loop() -> None:
    """Record a generator/evaluator loop.

    Start a goal. Then, for each round, record the generator's output, a separate evaluator's findings,
    and a route. Without --run, an event goes to the run that the agent's hooks keep, or else to the only run
    that could take it.
    """
