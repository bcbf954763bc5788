"""The one place where an error becomes a message and an exit code.

1 and 3 are verdicts. Python, click and uvicorn use them for failures of their own, which become 4 here.
"""

import os
import sys
from collections.abc import Sequence
from typing import NoReturn

import click

from ..errors import LedgerError, Reason, Refused, Tampered, Unavailable, UsageError
from . import repeats, terminal

DOES_NOT_HOLD, BAD_INPUT, TAMPERED, UNAVAILABLE = 1, 2, 3, 4
_INTERRUPTED, _PIPE_CLOSED = 130, 141
_CODES = {Refused: DOES_NOT_HOLD, Tampered: TAMPERED, Unavailable: UNAVAILABLE}


def exit_code(error: LedgerError) -> int:
    return next((code for kind, code in _CODES.items() if isinstance(error, kind)), BAD_INPUT)


def explain(error: LedgerError) -> None:
    """In words, on standard error."""
    if isinstance(error, Refused):
        terminal.say("refused:", "bad", err=True)
        terminal.reasons(error.reasons, tone="", err=True)
    else:
        for reason in error.reasons:
            terminal.say(f"error: {reason.message}", err=True)


def run(command: click.Command) -> NoReturn:
    """Runs a script's command line to its end. With `--json`, errors are JSON too."""
    for stream in (sys.stdout, sys.stderr):
        stream.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    arguments = sys.argv[1:]
    wants_json = "--json" in arguments[: arguments.index("--") if "--" in arguments else None]
    try:
        code = _main(command)
        sys.stdout.flush()
    except LedgerError as error:
        code = _failed(error, wants_json)
    except click.ClickException as error:
        if wants_json:
            _print_reasons(UsageError(error.format_message()).reasons)
        error.show()
        code = error.exit_code if isinstance(error, click.UsageError) else BAD_INPUT
    except (click.Abort, KeyboardInterrupt):
        code = _INTERRUPTED
    except BrokenPipeError:
        _drop_output()
        code = _PIPE_CLOSED
    except OSError as error:
        if is_the_output := not error.filename:  # such as a full disk under the file that it goes to
            _drop_output()
        failure = Unavailable(f"{error.filename or 'the output'}: {error.strerror or error}")
        code = _failed(failure, wants_json and not is_the_output)
    except SystemExit as ending:
        code = ending.code if _is_ours(ending) else _failed(_no_verdict(ending), wants_json)
    except BaseException as error:  # a panic in a compiled library is not an Exception
        code = _failed(_no_verdict(error), wants_json)
    sys.exit(code if isinstance(code, int) else 0)


def _main(command: click.Command) -> object:
    """click answers a closed pipe by wrapping the streams and exiting 1, which here would be a verdict."""
    stdout = sys.stdout
    repeats.warn(command, sys.argv[1:])
    try:
        return command.main(standalone_mode=False, windows_expand_args=False)
    except SystemExit:
        if sys.stdout is stdout:
            raise
        raise BrokenPipeError from None


def _is_ours(ending: SystemExit) -> bool:
    """Whether a command asked for this exit, or else it cannot be taken for a verdict."""
    if not isinstance(ending.code, int | None):
        return False
    trace = ending.__traceback__
    while trace and trace.tb_next:
        trace = trace.tb_next
    origin = trace.tb_frame.f_globals.get("__name__", "") if trace else ""
    return ending.code not in (DOES_NOT_HOLD, TAMPERED) or origin.startswith(f"{__package__}.")


def _no_verdict(error: BaseException) -> Unavailable:
    if isinstance(error, MemoryError):
        error.__traceback__ = None  # its frames hold what filled the memory
        return Unavailable("there is not enough memory, so no verdict was reached")
    if isinstance(error, SystemExit):
        return Unavailable(f"a library ended the command ({error.code}), so no verdict was reached")
    sys.excepthook(type(error), error, error.__traceback__)
    return Unavailable(f"an unexpected failure, so no verdict was reached: {error!r:.300}")


def _failed(error: LedgerError, wants_json: bool) -> int:
    if wants_json:
        _print_reasons(error.reasons)
    else:
        explain(error)
    return exit_code(error)


def _print_reasons(reasons: Sequence[Reason]) -> None:
    from . import output  # a hook with nothing to do starts faster without it

    output.write(output.json_line({"reasons": reasons}))


def _drop_output() -> None:
    """Python flushes once more as it exits, which would fail again."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
