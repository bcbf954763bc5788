"""Stored text in GitHub Markdown, where it must not become markup, a link, an image or a mention."""

import re

from . import terminal

_ENTITIES = {"&": "&amp;", "<": "&lt;", ">": "&gt;"}
_MARKUP = re.compile(r"[\\`*_\[\]|~$&<>]")
# GitHub links these after it has read the escapes, so they are parted by an invisible word joiner.
_LINKING = re.compile(r"@|#|:(?=/|\w+:)|www(?=\.)|GH(?=-\d)", re.I)
_INSIDE_A_WORD = re.compile(r"(?<=[^\W_])\\_(?=[^\W_])")


def inert(value: object) -> str:
    """Inert anywhere but at the start of a line. An underscore inside a word is no markup, and stays."""
    escaped = _MARKUP.sub(lambda found: _ENTITIES.get(found[0], f"\\{found[0]}"), terminal.plain(value))
    return _LINKING.sub(r"\g<0>&#8288;", _INSIDE_A_WORD.sub("_", escaped))
