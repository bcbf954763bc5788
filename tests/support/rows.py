"""Synthetic logs that no store has held. The events need not be ones that the rules admit."""

import json

from evidence_ledger.ledger.entry import Entry
from evidence_ledger.ledger.write.draft import prepare
from support import forger
from support.memory import moment


def logged(*events, rules=2):
    """The rows of these events, as the ledger would write them one a second."""
    return forger.rechained([_row(seq, event, rules) for seq, event in enumerate(events, 1)])


def own(event_type, run=None, **data):
    """An event that only the ledger writes."""
    return {"type": event_type, "run": run, "data": data, "own": True}


def refused(attempt, *codes, **more):
    reasons = [{"code": code, "message": "No."} for code in codes]
    return own("append.refused", attempt["run"], attempt=attempt, reasons=reasons, **more)


def redact(rows, seq, pointers=("/objective",), **members):
    """Changes an entry's data, and appends the record of that."""
    forger.edit(rows[seq - 1], **members)
    data = {"seq": seq, "pointers": pointers, "reason": "A secret", "data_hash": forger.salted(rows[seq - 1])}
    rows.append(_row(len(rows) + 1, own("data.redacted", **data), rows[-1]["rules"]))
    return forger.rechained(rows, keep_data_hashes=range(len(rows)))


def entries(rows):
    return [Entry(**row) for row in rows]


def _row(seq, event, rules):
    row = dict.fromkeys(Entry._fields) | {"v": 1, "rules": rules, "id": f"e{seq}", "type": event["type"]}
    row |= {"run": event.get("run"), "recorder": "boss", "recorded_at": moment(seq), "salt": "ab" * 16}
    if event.get("own"):
        return row | {"data": forger.compact(event["data"])}
    draft = prepare(event, "boss", rules)
    data = json.loads(draft.sent) | ({"_resolved": draft.resolved} if draft.resolved else {})
    row |= {"actor_id": draft.actor_id, "actor_model": draft.actor_model, "occurred_at": draft.occurred_at}
    return row | {"actor_families": ",".join(draft.actor_families) or None, "data": forger.compact(data)}
