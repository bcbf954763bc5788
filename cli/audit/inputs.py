"""The small files that auditors keep: checkpoints, proofs and verifier keys."""

import os

from ...schemas import files
from ...schemas.errors import within
from ...schemas.strict_json import MIB

KEY_HELP = "The verifier key that `keygen` printed, or a file that holds it."


def read_text(path: str, limit: int = MIB) -> str:
    content = files.read_bytes(path, limit)
    with within(files.label(path)):
        return files.as_text(content)


def verifier_key(given: str) -> str:
    """Every key has two plus signs, so a name without them can only be a file's."""
    return read_text(given) if given.count("+") < 2 or os.path.isfile(given) else given
