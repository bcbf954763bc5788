"""A progress bar for long passes over the log, on standard error and at a terminal only."""

import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import cache
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from rich.progress import Progress as Bar
    from rich.progress import TaskID

    from ...ledger.audit.results import Progress

_QUIET_SECONDS = 0.5


@contextmanager
def bar(title: str) -> Iterator["Progress | None"]:
    """It appears only if the work takes long enough to wonder about, and leaves nothing behind."""
    if not sys.stderr.isatty():
        yield None
        return
    began = time.monotonic()
    with ExitStack() as stack:

        @cache
        def shown() -> "tuple[Bar, TaskID]":
            from rich import progress
            from rich.console import Console

            columns = (
                title,
                progress.BarColumn(),
                progress.MofNCompleteColumn(),
                progress.TimeRemainingColumn(),
            )
            display = progress.Progress(
                *columns, console=Console(stderr=True), transient=True, redirect_stdout=False
            )
            return stack.enter_context(display), display.add_task(title, total=None)

        def advance(done: int, total: int | None) -> None:
            if time.monotonic() - began > _QUIET_SECONDS:
                display, task = shown()
                display.update(task, completed=done, total=total)

        yield advance
