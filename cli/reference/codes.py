"""Every reason code, with its effect and its meaning."""

from collections.abc import Iterator

from ...schemas.codes import MEANINGS, Effect


def lines() -> Iterator[str]:
    yield "| Effect | What follows |\n| --- | --- |"
    yield from (f"| {effect.name.lower()} | {effect.value} |" for effect in Effect)
    yield "\n| Code | Effect | Meaning |\n| --- | --- | --- |"
    rows = [(code, effect) for effect in Effect for code in MEANINGS[effect]]
    for code, effect in sorted(rows, key=lambda row: row[0]):
        yield f"| `{code}` | {effect.name.lower()} | {MEANINGS[effect][code]} |"
