"""Synthetic reports of test runners, and what a reader finds in one."""

import json


def go_stream(*events):
    """What `go test -json` prints. Each event is `action`, `action|test` or `output|test|text`."""
    rows = (dict(zip(("Action", "Test", "Output"), event.split("|"), strict=False)) for event in events)
    return "".join(json.dumps({"Package": "p", **row}) + "\n" for row in rows)


def statuses_in(report):
    """Each test's status, as it is sent to the ledger."""
    return {case.name: case.as_sent()["status"] for case in report.cases}


def suite_ran(report):
    return report.not_executed is None
