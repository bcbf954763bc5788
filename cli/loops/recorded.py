"""What a command says once its step is recorded."""

from ...observers.loop.steps import Step
from .. import receipts, terminal


def acknowledge(step: Step, what: str, as_json: bool) -> None:
    receipts.acknowledge(step.receipt, step.run, what, as_json)
    terminal.warn(*step.warnings)
