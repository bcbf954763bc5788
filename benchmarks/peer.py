"""The same job on `eventsourcing`, with immutable msgspec events and a MessagePack mapper.

For each event it loads the run's state, applies the completion rule and saves. It hashes nothing.
"""

import sqlite3
from collections.abc import Iterable
from contextlib import closing
from datetime import UTC, datetime
from typing import Any
from uuid import UUID

import msgspec
from eventsourcing.application import AggregateNotFoundError, Application
from eventsourcing.persistence import Mapper, StoredEvent
from workload import Event


class DomainEvent(msgspec.Struct, frozen=True, kw_only=True):
    originator_id: UUID
    originator_version: int
    timestamp: datetime
    id: str
    run: str
    actor: dict[str, str] | None = None


class GoalCreated(DomainEvent, frozen=True):
    objective: str
    labels: dict[str, str]


class GeneratorOutput(DomainEvent, frozen=True):
    summary: str
    artifacts: list[str]
    checks: list[dict[str, str]]
    uncertainties: list[str]


class EvaluatorFindings(DomainEvent, frozen=True):
    findings: dict[str, list[dict[str, Any]]]
    checks: list[dict[str, str]]


class RouteSelected(DomainEvent, frozen=True):
    route: str
    acceptance: list[str]
    note: str


TYPES = {
    "goal.created": GoalCreated,
    "generator.output": GeneratorOutput,
    "evaluator.findings": EvaluatorFindings,
    "route.selected": RouteSelected,
}
_TOPICS = {kind: name for name, kind in TYPES.items()}
_DECODERS = {name: msgspec.msgpack.Decoder(kind) for name, kind in TYPES.items()}


class Loop(msgspec.Struct, frozen=True):
    run: str
    version: int = 0
    status: str = "active"
    rounds: int = 0
    open_findings: int = 0


class MessagePackMapper(Mapper):
    def to_stored_event(self, event: DomainEvent) -> StoredEvent:
        state = msgspec.msgpack.encode(event)
        return StoredEvent(event.originator_id, event.originator_version, _TOPICS[type(event)], state)

    def to_domain_event(self, stored: StoredEvent) -> DomainEvent:
        return _DECODERS[stored.topic].decode(stored.state)


def apply(loop: Loop | None, event: DomainEvent) -> Loop:
    loop = loop or Loop(event.run)
    status, rounds, open_findings = loop.status, loop.rounds, loop.open_findings
    if type(event) is GeneratorOutput:
        rounds, open_findings = rounds + 1, 0
    elif type(event) is EvaluatorFindings:
        open_findings += len(event.findings["blocking"]) + len(event.findings["important"])
    elif type(event) is RouteSelected:
        status = "active" if event.route == "continue" else event.route
    return Loop(loop.run, event.originator_version, status, rounds, open_findings)


def project(loop: Loop | None, events: Iterable[DomainEvent]) -> Loop | None:
    for event in events:
        loop = apply(loop, event)
    return loop


class Peer(Application):
    def construct_mapper(self) -> Mapper:
        return MessagePackMapper(self.construct_transcoder())

    def append(self, event: Event) -> None:
        self.append_many([event])

    def append_many(self, events: Iterable[Event]) -> None:
        """One transaction. Each run's state is loaded once."""
        loops: dict[str, tuple[UUID, Loop | None]] = {}
        pending = []
        for event in events:
            run = event["run"]
            key, loop = loops.get(run) or self._load(run)
            if event["data"].get("route") == "complete" and (loop is None or loop.open_findings):
                raise ValueError("blocking or important findings stand")
            envelope = {
                "originator_id": key,
                "originator_version": loop.version + 1 if loop else 1,
                "timestamp": datetime.now(UTC),
                "id": event["id"],
                "run": run,
                "actor": event.get("actor"),
            }
            pending.append(msgspec.convert(envelope | event["data"], TYPES[event["type"]]))
            loops[run] = key, apply(loop, pending[-1])
        self.save(*pending)

    def rebuild(self, path: str, batch: int = 1000) -> None:
        """Folds every event into a table of loops, a batch at a time."""
        with closing(sqlite3.connect(path)) as db:
            db.executescript(
                "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; DROP TABLE IF EXISTS loops;"
                "CREATE TABLE loops (run TEXT PRIMARY KEY, version, status, rounds, open_findings)"
            )
            start = 1
            while notifications := self.recorder.select_notifications(start, batch):
                loops: dict[str, Loop] = {}
                for event in map(self.mapper.to_domain_event, notifications):
                    if (loop := loops.get(event.run)) is None:
                        row = db.execute("SELECT * FROM loops WHERE run = ?", (event.run,)).fetchone()
                        loop = Loop(*row) if row else None
                    loops[event.run] = apply(loop, event)
                with db:
                    rows = map(msgspec.structs.astuple, loops.values())
                    db.executemany("INSERT OR REPLACE INTO loops VALUES (?, ?, ?, ?, ?)", rows)
                start = notifications[-1].id + 1

    def _load(self, run: str) -> tuple[UUID, Loop | None]:
        key = UUID(bytes=run.encode()[-16:].rjust(16))  # in the runs' order, so its index grows at one end
        try:
            return key, self.repository.get(key, projector_func=project)
        except AggregateNotFoundError:
            return key, None


def on_sqlite(path: str) -> Peer:
    return Peer({"PERSISTENCE_MODULE": "eventsourcing.sqlite", "SQLITE_DBNAME": path})
