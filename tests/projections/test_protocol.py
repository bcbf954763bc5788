"""A protocol is one folder, and one entry in the engine's list."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import evidence_ledger
from evidence_ledger.projections import engine

TOY = {
    "__init__": "",
    "events": """
from ...schemas.base import Closed

class Voted(Closed):
    choice: str
""",
    "declaration": """
from ...errors import Reason
from ..protocol import EventType, Protocol, Rules, Words, on_first_use
from ..records import Record, Table

(events,) = on_first_use(__package__, "events")

class Vote(Record, frozen=True):
    choice: str

VOTES = Table("votes", "run", Vote, {"choice": str}, lambda vote: (vote.choice,))

def decide(view, event):
    return [Reason("vote.twice", "the run has voted.")] if view.get(VOTES, event.run) else []

def evolve(view, event):
    yield VOTES, event.run, Vote(event.data.choice)

TOY = Protocol(
    events={"vote.cast": EventType(lambda: events.Voted, since=2)},
    rules=lambda: Rules(decide, evolve),
    tables=lambda: [VOTES],
    words=lambda: {"vote.cast": Words(lambda data: f"voted for {data['choice']}")},
    run_columns={"vote": "SELECT choice FROM votes"},
)
""",
}

PROGRAM = """
import json
from evidence_ledger import Ledger, Refused
from evidence_ledger.ledger.summaries import summary_of
from evidence_ledger.projections.json_schema import event_schema

with Ledger.open("evidence.db") as ledger:
    ledger.append({"type": "vote.cast", "run": "lunch", "data": {"choice": "soup"}})
    try:
        ledger.append({"type": "vote.cast", "run": "lunch", "data": {"choice": "salad"}})
    except Refused as refusal:
        refused = refusal.reasons[0].code
    print(json.dumps({
        "refused": refused,
        "replayed": ledger.replay().entries,
        "view": list(ledger.query("SELECT run, vote FROM runs").rows),
        "words": summary_of(next(ledger.log()))[0],
        "schema": event_schema("vote.cast")["$defs"]["Voted"]["required"],
    }))
"""


@pytest.mark.slow
def test_a_toy_protocol_is_appended_refused_stored_worded_and_replayed(tmp_path):
    package = tmp_path / "evidence_ledger"
    shutil.copytree(Path(evidence_ledger.__file__).parent, package)
    (package / "projections" / "toy").mkdir()
    for name, source in TOY.items():
        (package / "projections" / "toy" / f"{name}.py").write_text(source)
    listed = package / "projections" / "engine.py"
    line = "from .toy.declaration import TOY; PROTOCOLS = (TOY, "
    listed.write_text(listed.read_text().replace("PROTOCOLS = (", line))

    done = subprocess.run(
        [sys.executable, "-c", PROGRAM],
        cwd=tmp_path,
        env={**os.environ, "PYTHONPATH": str(tmp_path)},
        capture_output=True,
    )

    assert done.stderr == b""
    assert json.loads(done.stdout) == {
        "refused": "vote.twice",
        "replayed": 2,
        "view": [["lunch", "soup"]],
        "words": "voted for soup",
        "schema": ["choice"],
    }


@pytest.mark.parametrize("protocol", engine.PROTOCOLS, ids=lambda protocol: next(iter(protocol.events)))
def test_a_declaration_is_whole(protocol):
    assert protocol.words().keys() == protocol.events.keys()
    assert all(engine.TYPES[name] is kind for name, kind in protocol.events.items()), "a type has two owners"
    assert set(protocol.observes) <= engine.TYPES.keys() - protocol.events.keys()
