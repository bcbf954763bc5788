"""`shadow`: sealed tests in their own words."""

import click

from .executing import record, validate
from .hardening import feedback, flag, harden
from .preparing import ambiguity, roles, seal
from .reporting import report


class _InOrder(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self.commands)


@click.group(
    cls=_InOrder, commands=[roles, seal, ambiguity, validate, record, harden, feedback, flag, report]
)
def shadow() -> None:
    """Seal tests, execute them and score the code.

    Declare the roles and seal the tests before any code is written. Then validate a commit, and harden
    it until its score is 0. Without --run, an event goes to the only run that could take it.
    """
