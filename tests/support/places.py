"""One ledger in each of the places where it can live, with a way to its database behind its back."""

from contextlib import ExitStack
from dataclasses import dataclass

import pytest

from evidence_ledger import Ledger
from support import forger, postgres
from support.service import serving


@dataclass
class Place:
    """`ledger` is what a user opens at `location`. `direct` is the database itself, at `database`."""

    location: str
    ledger: Ledger
    database: str
    direct: Ledger

    def sql(self, statement, *parameters):
        if "://" in self.database:
            return postgres.sql(self.database, statement.replace("?", "%s"), parameters or None)
        return forger.sql(self.database, statement, *parameters)

    def held(self):
        return self.sql("SELECT DISTINCT seq, name FROM _attachments ORDER BY seq, name")


def _place(kind, folder):
    database = postgres.shared_server().new_schema() if kind == "postgres" else str(folder / "evidence.db")
    with ExitStack() as stack:
        location = stack.enter_context(serving(database)).url if kind == "service" else database
        ledger, direct = (stack.enter_context(Ledger.open(each)) for each in (location, database))
        yield Place(location, ledger, database, direct)


@pytest.fixture(params=["sqlite", "postgres", "service"])
def place(request, tmp_path):
    yield from _place(request.param, tmp_path)


@pytest.fixture(params=["sqlite", "postgres"])
def store(request, tmp_path):
    yield from _place(request.param, tmp_path)


def content(ledger, seq, name):
    with ledger.attachment(seq, name) as file:
        return file.read()


def states(ledger, seq):
    return {one.name: one.state for one in ledger.attachments(seq)}
