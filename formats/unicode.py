"""Text that means the same on every Python.

Each Python brings its own version of Unicode. They all agree on the characters of Unicode 14, which Python
3.11 has. Any other character is **newer**: a letter to one Python, and nothing at all to another. So no rule
asks Python about one. `unicode_newer.txt` lists them, with U+1171E, whose category Unicode 16 changed.
"""

import re
from functools import cache
from pathlib import Path
from unicodedata import normalize


def code_points(listed: str) -> list[range]:
    """Reads a list such as `0378..0379 038B`."""
    ends = (item.split("..") for item in listed.split())
    return [range(int(each[0], 16), int(each[-1], 16) + 1) for each in ends]


@cache
def newer() -> re.Pattern[str]:
    """Matches one newer character."""
    spans = code_points(Path(__file__).with_name("unicode_newer.txt").read_text(encoding="ascii"))
    return re.compile(f"([{''.join(f'{chr(span[0])}-{chr(span[-1])}' for span in spans)}])")


def without_newer(text: str) -> str:
    return text if text.isascii() else newer().sub("", text)


def lower(text: str, *, fold: bool = False) -> str:
    """As `str.lower`, or as `str.casefold`. A newer character stays as it is."""
    change = str.casefold if fold else str.lower
    if text.isascii():
        return change(text)
    return "".join(part if odd % 2 else change(part) for odd, part in enumerate(newer().split(text)))


def same_name(name: str) -> str:
    """One spelling for names that differ only in case or spacing."""
    return " ".join(lower(name, fold=True).split())


def composed(text: str) -> str:
    """With each accent joined to its letter, as in NFC. A newer character stays as it is."""
    if text.isascii():
        return text
    return "".join(
        part if odd % 2 else normalize("NFC", part) for odd, part in enumerate(newer().split(text))
    )


def spelled(text: str) -> str:
    """As `repr`, which escapes a newer character only where Python does not know it. Here it always is."""
    return repr(text) if text.isascii() else newer().sub(lambda found: ascii(found[0])[1:-1], repr(text))
