"""Text as the word lists see it, whatever Python this is."""

import unicodedata
from functools import lru_cache

from ...formats.unicode import without_newer

SIGNS = str.maketrans({"\N{RIGHT SINGLE QUOTATION MARK}": "'", "\N{INFORMATION SOURCE}": ","})


def plain_letters(text: str) -> str:
    """Look-alike letters as plain ones, and nothing invisible. The text never grows."""
    return text if text.isascii() else "".join(map(_plain_letter, without_newer(text).translate(SIGNS)))


@lru_cache(maxsize=4096)
def _plain_letter(letter: str) -> str:
    if unicodedata.category(letter) in ("Cf", "Mn"):
        return ""
    plain = unicodedata.normalize("NFKC", letter)
    return plain if len(plain) == 1 else letter
