"""What a command says once its step is recorded."""

from collections.abc import Iterable

from ...observers.loop.steps import Step
from .. import receipts, terminal


def acknowledge(step: Step, what: str, as_json: bool) -> None:
    receipts.acknowledge(step.receipt, step.run, what, as_json)
    warn(step.warnings)


def warn(warnings: Iterable[str]) -> None:
    for warning in warnings:
        terminal.say(f"warning: {warning}", "warn", err=True)
