"""What a name may be. It needs no model, so that a hook can check its own."""

import re

from ..errors import Malformed

MAX_NAME = 256
NO_CONTROLS = r"^[^\x00-\x1f\x7f-\x9f]*[^\x00-\x20\x7f-\xa0][^\x00-\x1f\x7f-\x9f]*$"


def check_name(name: str, what: str) -> None:
    """The check of `Name`, for one that is not part of a document."""
    if len(name) > MAX_NAME or not re.fullmatch(NO_CONTROLS, name) or not name.isprintable():
        raise Malformed(f"{what}: must be 1 to {MAX_NAME} printable characters")
