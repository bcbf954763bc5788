"""The processes of the chaos test. Each is forked, says what happens in lines on one pipe, and never returns.

Their events are synthetic.
"""

import itertools
import os
import random
import select
import shutil
import tempfile
import time
import traceback
from contextlib import contextmanager, suppress
from pathlib import Path

from evidence_ledger import Ledger, LedgerError, NotFound, Unavailable, verify_export
from evidence_ledger.ledger.stores.sqlite import side_files

NOBODY = 65534


class Stage:
    """What the processes share: the ledger's path, the pipe, and the count of removals so far."""

    def __init__(self, path, pipe, removals):
        self.path, self._pipe, self._removals = path, pipe, removals

    @property
    def era(self):
        return int.from_bytes(self._removals[:8])

    def say(self, *words):
        os.write(self._pipe, " ".join(map(str, words)).replace("\n", "\t").encode()[-3000:] + b"\n")

    def fork(self, work, *arguments):
        if child := os.fork():
            return child
        try:
            work(*arguments)
        except BaseException:
            self.say("failed", traceback.format_exc()[-2500:])
        finally:
            os._exit(0)

    @contextmanager
    def attempt(self, what):
        """The supervisor decides whether it was right to be unavailable. Any other error is a failure."""
        try:
            yield
        except (Unavailable, NotFound) as error:
            self.say("unavailable", what, error)

    def append(self, ledger, size=1):
        era, name = self.era, os.urandom(8).hex()
        events = [
            {"type": "goal.created", "run": f"{name}/{n}", "data": {"objective": name}} for n in range(size)
        ]
        for receipt in ledger.append_many(events):
            self.say("receipt", era, receipt.seq, receipt.hash)


class Writer:
    """Appends for ever, and between appends obeys orders, each of which it answers with `done`."""

    def __init__(self, stage, orders, seed):
        self.stage, self.chance = stage, random.Random(seed)
        self.ledger = Ledger.open(stage.path)
        while True:
            order = None
            if select.select([orders], [], [], self.chance.uniform(0, 0.02))[0]:
                order = os.read(orders, 16).decode().strip()
                if not order:  # the supervisor is gone
                    return
                with stage.attempt(order):
                    getattr(self, order)()
            while not self.append() and order:
                pass
            if order:
                stage.say("done", os.getpid())

    def append(self):
        with self.stage.attempt("append"):
            self.stage.append(self.ledger, self.chance.choice([1, 1, 1, 4]))
            return True
        self.reopen()
        return False

    def go_on(self):
        pass

    def reopen(self):
        self.ledger.close()
        self.ledger = Ledger.open(self.stage.path)

    def rest(self):
        self.reopen()
        time.sleep(self.chance.uniform(0.01, 0.04))

    def fork(self):
        """The child opens its own ledger or uses ours, and we close ours, perhaps amid a read."""
        reading = self.ledger.log()
        if self.chance.random() < 0.3:
            next(reading, None)
        child = self.stage.fork(self._as_child, self.chance.random() < 0.5)
        reading.close()
        self.reopen()
        os.waitpid(child, 0)

    def _as_child(self, opens_its_own):
        with (
            self.stage.attempt("child"),
            Ledger.open(self.stage.path) if opens_its_own else self.ledger as ledger,
        ):
            for _ in range(3):
                self.stage.append(ledger)

    def copy(self):
        """Each way drops this process's POSIX locks. It may be half way through a read."""
        reading = self.ledger.log()
        first = next(reading, None) if self.chance.random() < 0.5 else None
        with tempfile.TemporaryDirectory() as folder, suppress(OSError):
            match self.chance.randrange(3):
                case 0:
                    shutil.copy(self.stage.path, folder)
                case 1:
                    shutil.copytree(self.stage.path.parent, folder, dirs_exist_ok=True)
                case 2:
                    with suppress(LedgerError):
                        verify_export(self.stage.path)
        if first:
            for before, entry in itertools.pairwise([first, *reading]):
                assert entry.prev == before.hash

    def backup(self):
        with tempfile.TemporaryDirectory() as folder:
            self.ledger.backup(Path(folder, "copy.db"))
            with Ledger.open(Path(folder, "copy.db")) as copy:
                copy.verify()


def audit(stage):
    """A replay by a user who may not write to the ledger, though anyone may write to its folder."""
    if os.getuid() == 0:
        os.setgid(NOBODY), os.setuid(NOBODY)
    else:
        from evidence_ledger.ledger.stores.sqlite import store

        store.may_write = side_files.may_write = lambda _: False
    with stage.attempt("audit"), Ledger.open(stage.path) as ledger:
        ledger.replay()
        stage.say("audited")


def hurry(stage):
    """An append that will not wait for a suspended writer."""
    try:
        with Ledger.open(stage.path, wait=0.02) as ledger:
            stage.append(ledger)
    except Unavailable as error:
        stage.say(*(["gave-up"] if "gave up" in str(error) else ["unavailable", "hurry", error]))
