"""An evaluation as the rules take it, from its data and its reading."""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple

from msgspec.structs import replace

from ....errors import Reason
from ....formats import strict_json
from ...quoting import shortlist
from ...wording.reading import Objection, Reading, value_at
from ..checks import claims
from ..records import Claim, Kind, OpenFindings

if TYPE_CHECKING:
    from ..events import EvaluatorFindings


class Review(NamedTuple):
    """A plain rejection is among the blocking findings."""

    findings: OpenFindings
    claims: tuple[Claim, ...]
    objections: tuple[str, ...] = ()
    """What else the reviewer seems to hold against the work."""
    warning: Reason | None = None
    """For objections, where the findings alone would let the loop complete."""

    def serious(self) -> list[tuple[str, Kind, str]]:
        """Each finding that gets an id: its place in the evaluation, its kind and its summary."""
        lists: dict[Kind, tuple[str, ...]] = {
            "blocking": self.findings.blocking,
            "important": self.findings.important,
            "missing_evidence": self.findings.missing_evidence,
            "objection": self.objections,
        }
        return [
            (f"{kind}/{n}", kind, it) for kind in lists if lists[kind] for n, it in enumerate(lists[kind])
        ]


def review_of(evaluation: EvaluatorFindings, sent: str | bytes, reading: Reading) -> Review:
    """`sent` is the evaluation as JSON, which the reading points into."""
    data = strict_json.parse(sent) if reading.rejection or reading.objections else None

    def quoted(objection: Objection) -> str:
        return objection.quoted(value_at(data, objection.at))

    found = OpenFindings(
        **{
            name: tuple([each if isinstance(each, str) else each.summary for each in listed])
            for name, listed in vars(evaluation.findings).items()
            if listed and name not in reading.empty
        }
    )
    if reading.rejection:
        found = replace(found, blocking=(f"The evaluator rejects the work: {quoted(reading.rejection)}",))
    checks = claims.made("evaluator", evaluation.checks, reading)
    said, warning = tuple(map(quoted, reading.objections)), None
    if found.blocking or found.important or found.missing_evidence:
        return Review(found, checks, said)
    if said:
        message = f"the evaluator lists no serious finding, but seems to object: {shortlist(said, 3, '; ')}."
        warning = Reason(
            "loop.objection_unread", f"{message} Only `findings` counts: have it list them there."
        )
    elif failed := next((claim for claim in checks if claim.verdict == "failed"), None):
        # With no finding to stand for it, it would be gone at the next review.
        said = (f"the evaluator's check failed: {failed.name} {failed.said}".strip(),)
    return Review(found, checks, () if reading.only_warns else said, warning)
