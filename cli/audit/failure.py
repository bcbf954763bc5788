"""The one form in which `verify`, `replay`, `mirror` and `verify-proof` say that a claim does not hold."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager

from ...errors import Refused, Tampered
from ...ledger.audit.results import TamperedEntry
from .. import exits, output, terminal


@contextmanager
def reported(as_json: bool, *, on_one_line: bool = False) -> Iterator[None]:
    try:
        yield
    except (Tampered, Refused) as error:
        if as_json:
            seq = error.seq if isinstance(error, TamperedEntry) else None
            failure = {"passed": False, "reasons": error.reasons, "seq": seq}
            output.write(output.json_line(failure)) if on_one_line else output.print_json(failure)
        else:
            verdict = "tampered" if isinstance(error, Tampered) else "not shown"
            terminal.say(f"FAIL: {verdict}", "bad", err=True)
            terminal.reasons(error.reasons, tone="", err=True)
        sys.exit(exits.exit_code(error))
