"""`--output`: a JSON document in a file that did not exist."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import orjson

from ...errors import UsageError, cannot


@contextmanager
def reserved(path: str | None) -> Iterator[Callable[[object], object]]:
    """Gives the function that writes the document. If the block fails, no file is left.

    The name is taken before the block runs, so that nothing is recorded for a file that cannot be made.
    `-` is standard output, where the caller prints.
    """
    if path is None or path == "-":
        yield lambda _: None
        return
    with cannot(f"make the folder of {path}"):
        Path(path).parent.mkdir(parents=True, exist_ok=True)
    try:
        file = open(path, "xb")  # noqa: SIM115 (errors of the caller's block are not ours to rename)
    except FileExistsError:
        raise UsageError(f"{path} exists, and evidence is never overwritten. Name a new file.") from None
    except OSError as error:
        raise UsageError(f"cannot write {path}: {error.strerror}") from None
    try:
        with file:
            options = orjson.OPT_INDENT_2 | orjson.OPT_APPEND_NEWLINE
            yield lambda document: file.write(orjson.dumps(document, option=options))
    except BaseException:
        Path(path).unlink(missing_ok=True)
        raise
