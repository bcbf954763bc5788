"""A process for the tests to kill: `victim.py JOB LEDGER ARGUMENT`. Its events are synthetic."""

import itertools
import os
import signal
import sys
import threading

from evidence_ledger import Ledger
from evidence_ledger.ledger.ledger import clerk_of
from evidence_ledger.ledger.stores.sqlite.connection import SqliteConnection


def batch(name):
    """Of one event, of a few, or of more than a writer holds back before it writes. Its name says which."""
    number = int(name.rpartition("-")[2])
    size = 1100 if number % 50 == 7 else (1, 5)[number % 2]
    return [
        {"type": "goal.created", "run": f"{name}/{n}", "id": f"{name}/{n}", "data": {"objective": name}}
        for n in range(size)
    ]


def attachments(name):
    """Every other batch of one event has some, of several parts."""
    return (
        {"large": name.encode() * 200_000, "small": b"x"} if int(name.rpartition("-")[2]) % 4 == 2 else None
    )


def append(ledger, name):
    """The receipts of the batch."""
    if attached := attachments(name):
        return [ledger.append(*batch(name), attachments=attached)]
    return ledger.append_many(batch(name))


def write(ledger, prefix):
    """Says what it will append, and then each receipt, in writes that a kill cannot tear."""
    for number in itertools.count():
        name = f"{prefix}-{number}"
        os.write(1, f"sending {name}\n".encode())
        last = append(ledger, name)[-1]
        os.write(1, f"acknowledged {name} {last.seq} {last.hash}\n".encode())


def write_together(ledger, prefix):
    """Beside `write`, threads make single appends, which share their commits."""

    def singly(prefix):
        for number in itertools.count(0, 4):  # these names are of one event, with no attachment
            name = f"{prefix}-{number}"
            os.write(1, f"sending {name}\n".encode())
            receipt = ledger.append(*batch(name))
            os.write(1, f"acknowledged {name} {receipt.seq} {receipt.hash}\n".encode())

    clerk_of(ledger).draft(batch("warm-0")[0])
    threading.excepthook = lambda failure: os._exit(1)  # which the test tells from a kill
    for number in range(8):
        threading.Thread(target=singly, args=(f"{prefix}t{number}",), daemon=True).start()
    write(ledger, prefix)


def die_at(statement):
    """Kills this process as SQLite begins the first statement on the ledger that has this text."""
    connect = SqliteConnection.__init__

    def trace(sql):
        if statement in sql:
            os.kill(os.getpid(), signal.SIGKILL)

    def traced(connection, path, *options):
        connect(connection, path, *options)
        if path:
            connection.set_trace_callback(trace)

    SqliteConnection.__init__ = traced


if __name__ == "__main__":
    job, location, argument = sys.argv[1:]
    with Ledger.open(location) as opened:
        if job == "write":
            write_together(opened, argument)
        die_at(argument)
        if job == "rebuild":
            opened.replay(rebuild=True)
        elif job == "redact":
            opened.redact(1, "/objective", reason="a leak")
        elif job == "attach":
            append(opened, "attached-2")
        elif job == "erase":
            opened.redact_text("attached-2attached", reason="a leak", repo="/")
        else:
            opened.append_many(batch("first-0"))
