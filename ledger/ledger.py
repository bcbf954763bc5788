"""The class that users open."""

from .api.analysis import Analysis
from .api.audit import Audit
from .api.plans import Plans
from .api.runs import Runs
from .api.shadow import Shadow


class Ledger(Runs, Shadow, Plans, Audit, Analysis):
    """An append-only log of agent runs, and the verdicts that follow from it.

    Get one from `Ledger.open`, as a context manager. Threads may share it.
    """
