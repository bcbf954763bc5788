"""Checks that the ledger observed."""

from typing import Any

import orjson

from ..entry import split_data
from ..reading import Reading


def recorded_check(reading: Reading, event_id: str) -> dict[str, Any] | None:
    """The data of the executed check that has this id, so that a retry need not run it again."""
    for entry in reading.log.find([event_id]):
        if entry.type == "check.executed":
            data: dict[str, Any] = orjson.loads(split_data(entry.data)[0])
            return data
    return None
