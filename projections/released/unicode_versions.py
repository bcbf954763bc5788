"""Text as each Python saw it, since rules 1 and 2 asked Python about characters newer than Unicode 14.

Each such character gets a stand-in that all Pythons agree on: an old mark, letter, digit or number of the
same kind, or U+FFFD where it meant nothing. `unicode_versions.json` lists, for each version of Unicode and
each stand-in, the characters that came to be of that kind.
"""

import re
from functools import cache, partial
from pathlib import Path

import orjson

from ...formats import unicode

_MEANS_NOTHING = "\ufffd"


def spellings(text: str) -> list[str]:
    """Those that differ, from Python 3.11's on. Each is as long as the text."""
    if text.isascii():
        return [text]
    return list(dict.fromkeys(as_seen(text, version) for version in _stand_ins()))


def as_seen(text: str, version: str) -> str:
    return unicode.newer().sub(partial(_stand_in, _stand_ins()[version]), text)


def _stand_in(known: dict[int, str], found: re.Match[str]) -> str:
    return known.get(ord(found[0]), _MEANS_NOTHING)


@cache
def _stand_ins() -> dict[str, dict[int, str]]:
    tables: dict[str, dict[int, str]] = {}
    known: dict[int, str] = {}
    for version, kinds in orjson.loads(Path(__file__).with_suffix(".json").read_bytes()).items():
        for stand_in, listed in kinds.items():
            known |= {code: chr(int(stand_in, 16)) for span in unicode.code_points(listed) for code in span}
        tables[version] = dict(known)
    return tables
