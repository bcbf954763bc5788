"""Imports evidence packets."""

from functools import partial
from typing import Any

from ...errors import NotFound, Reason, Refused
from ...projections.loops.packets import steps as packets
from ..reads import runs
from .source import RecognisedFile, SourceFile, Target, fingerprint, run_name

_REWRITTEN = "since the last import into this run. Evidence only grows: add a round, or use a new run."


def recognise(source: SourceFile) -> RecognisedFile | None:
    document = source.json
    if not isinstance(document, dict) or not ("rounds" in document or "goal" in document):
        return None
    return RecognisedFile("evidence packet", partial(_load, document, packets.read(document)))


def _load(document: dict[str, Any], steps: list[packets.PacketEvent], target: Target) -> None:
    run = target.run or run_name(document["goal"]["objective"], fingerprint(document)[:8])
    # An event's id is its place in the packet, so a grown packet repeats its old events and adds the rest.
    prefix = f"packet-{fingerprint(run)}"
    try:
        if target.backend.read(runs.run_of_id, event_id=f"{prefix}-{len(steps) + 1}"):
            raise Refused([Reason("packet.rewritten", f"the packet has lost events {_REWRITTEN}")])
    except NotFound:
        pass  # there is no ledger yet
    for number, step in enumerate(steps, 1):
        try:
            target.append({"type": step.type, "run": run, "id": f"{prefix}-{number}", "data": step.data})
        except Refused as refusal:
            if refusal.reasons[0].code == "id.conflict":
                raise Refused([Reason("packet.rewritten", f"{step.path} has changed {_REWRITTEN}")]) from None
            raise
