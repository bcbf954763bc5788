"""What a failure may tell the implementer: its message and its values, and no line of a sealed file."""

from collections import defaultdict
from collections.abc import Iterable

from msgspec.structs import replace

from ...projections.shadow.readers.cases import ReportedTest
from .seal import Seal

_SHORTEST_LINE = 12


class Secrets:
    """The suites' own lines. Readers can only guess at what is source; here it is known."""

    def __init__(self, seals: Iterable[Seal]) -> None:
        texts = (text for seal in seals for text in seal.texts().values())
        self._lines = {line.strip() for text in texts for line in text.splitlines()}
        self._lengths: defaultdict[str, set[int]] = defaultdict(set)
        for line in self._lines:
            self._lengths[line[:_SHORTEST_LINE]].add(len(line))

    def kept_from(self, case: ReportedTest) -> ReportedTest:
        if case.status == "passed":
            return case
        texts = {"message": case.message, "assertion": case.assertion}
        texts |= case.values._asdict() if case.values else {}
        return replace(
            case, **{name: None if self._are_in(text) else text for name, text in texts.items() if text}
        )

    def _are_in(self, text: str) -> bool:
        return any(
            text[start : start + length] in self._lines
            for start in range(len(text) - _SHORTEST_LINE + 1)
            for length in self._lengths.get(text[start : start + _SHORTEST_LINE], ())
        )
