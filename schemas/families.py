"""Maps a model id to its pretraining lineages.

Only the last part of an id's path is read, since what stands before it names a host or a protocol:
`openai/Qwen/Qwen2.5-Coder` is Qwen. Models joined by `+` have all of their families.
A model that nothing matches is unknown, which is never independent.
"""

import os
import re
from fnmatch import fnmatchcase
from functools import cache, lru_cache
from pathlib import Path

import msgspec

from ..errors import Malformed
from ..formats import files

ADDITIONS = "EVIDENCE_LEDGER_FAMILIES"
_HUMAN = re.compile(r"human(?:\s*:\s*(\S.*))?")
_PATH = re.compile(r"^(?:[^/\d]*/)*(?:\S*/)?")
_ROUTER = re.compile(r"(?<![a-z])router(?![a-z])")
_NO_FAMILY = {"", "unknown", "none", "null", "n/a", "other", "auto", "?", "-"}


def families_of(model: str | None, family: str | None = None) -> tuple[str, ...]:
    """The sorted families of `model`, with `family` added. Empty means unknown."""
    return _families(model or "", family or "", os.environ.get(ADDITIONS))


@lru_cache(maxsize=1024)
def _families(model: str, family: str, additions: str | None) -> tuple[str, ...]:
    model = model.strip().lower()
    name = model.rstrip("/").rpartition("/")[2]
    found = _known(model) or {family for one in model.split("+") for family in _lineages(_unhosted(one))}
    for added, patterns in _additions(additions).items() if additions and model else ():
        if any(fnmatchcase(text, pattern.lower()) for pattern in patterns for text in (model, name)):
            found |= _named(added)
    return tuple(sorted(found | _named(family)))


def _unhosted(model: str) -> str:
    """Without the path before it. A slash among words and figures is the name's own: `Qwen3 480B/A35B`."""
    return _PATH.sub("", model.strip().rstrip("/"))


def _named(families: str) -> set[str]:
    """A family by any of its names, so that `claude` and `anthropic` cannot pass for two."""
    words = {word.strip() for word in families.lower().split(",")} - _NO_FAMILY
    return {found for word in words for found in _known(word) or _lineages(word) or {word}}


def _known(word: str) -> set[str]:
    if human := _HUMAN.fullmatch(word):
        return {f"human:{human[1].replace(',', ' ')}" if human[1] else "human"}
    return {family for family, entry in _table().items() if word == family or word in entry["also"]}


def _lineages(name: str) -> set[str]:
    if not name or _ROUTER.search(name):
        return set()
    spellings = (name, "-".join(name.replace("_", " ").split()))
    return {family for family, pattern in _patterns().items() if any(map(pattern.search, spellings))}


@cache
def _table() -> dict[str, dict[str, list[str]]]:
    content = Path(__file__).with_suffix(".json").read_bytes()
    return msgspec.json.decode(content, type=dict[str, dict[str, list[str]]])


@cache
def _patterns() -> dict[str, re.Pattern[str]]:
    """A pattern matches whole words only: `ollama` is not Llama."""
    return {
        family: re.compile(rf"(?<![a-z])(?:{'|'.join(entry['models'])})(?![a-z])")
        for family, entry in _table().items()
    }


@cache
def _additions(path: str) -> dict[str, list[str]]:
    try:
        return msgspec.convert(files.read_json(path), dict[str, list[str]])
    except msgspec.ValidationError:
        form = 'should list model ids by family: {"acme": ["acme-*"]}'
        raise Malformed(f"{path}, named by {ADDITIONS}: {form}") from None
