"""What every store promises. Each test runs on SQLite and on PostgreSQL."""

import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from evidence_ledger import Ledger, NotFound, UsageError
from evidence_ledger.ledger.connect import connect
from evidence_ledger.ledger.entry import Entry, Head
from evidence_ledger.projections import engine
from evidence_ledger.projections.runs import RUNS
from support import loops, plans, shadow
from support.postgres import shared_server

AWKWARD = [
    "a",
    "B",
    "é",
    "日本",
    "😀",
    "it's",
    'q"uote',
    "back\\slash",
    "{a,b}",
    "NULL",
    "100%",
    "$1?",
    " x ",
]


@pytest.fixture(params=["sqlite", "postgresql"])
def location(request, tmp_path):
    return str(tmp_path / "evidence.db") if request.param == "sqlite" else shared_server().new_schema()


@pytest.fixture
def store(location):
    """Laid out, with no entries."""
    with closing(connect(location).store) as opened:
        with opened.write() as transaction:
            transaction.reset_projections()
        yield opened


@pytest.fixture
def other(location):
    """The same place, as another process sees it."""
    with closing(connect(location).store) as opened:
        yield opened


def entry(seq, run="r", data="{}", id=None):
    head = (1, 1, seq, id or f"id-{seq}", "t", run, None, None, None, "main", None, f"time-{seq}")
    return Entry(*head, "data-hash", "prev", f"hash-{seq}", "salt", data)


def row(run, last_seq=1, state="{}"):
    return (run, 1, 0, 1, last_seq, *[None] * (len(RUNS.columns) - 4), state)


def add(store, *entries):
    with store.write() as transaction:
        transaction.insert(entries)


def positions(store, **which):
    with store.read() as snapshot:
        return [one.seq for one in snapshot.entries(**which)]


def test_a_read_of_a_missing_ledger_is_an_error_and_creates_none(other):
    for _ in range(2):
        with pytest.raises(NotFound, match="no ledger"), other.read():
            pass


def test_a_new_ledger_is_empty_and_has_no_projections_yet(other):
    with other.write() as transaction:
        assert (transaction.head(), transaction.projections_current) == (Head(), False)
    assert positions(other) == []


@pytest.mark.parametrize("count", [1, 700])
def test_data_keeps_its_bytes(store, other, count):
    data = '{"z": 1.0,"a":1E2, "nul":"\\u0000","text":"é日本😀\u2028\\\\N"}\t\r\n\\.\n'
    written = [entry(seq, data=data) for seq in range(1, count + 1)]
    add(store, *written)
    with other.read() as snapshot:
        assert list(snapshot.entries()) == written
        assert snapshot.head() == Head(count, f"hash-{count}", f"time-{count}")


def test_entries_are_chosen_by_position_and_run(store):
    add(store, entry(1, "a"), entry(2, "b"), entry(3, None), entry(4, "a"))
    assert positions(store, after=1, until=3) == [2, 3]
    assert positions(store, run="a") == [1, 4]
    assert positions(store, run="") == [3]
    with store.read() as snapshot:
        assert list(snapshot.hashes(2, 4)) == ["hash-3", "hash-4"]
        assert (snapshot.entry(2), snapshot.entry(5)) == (entry(2, "b"), None)
        assert sorted(one.seq for one in snapshot.find(["id-4", "none", "id-1"])) == [1, 4]


def test_what_no_row_could_hold_finds_nothing(store):
    add(store, entry(1))
    with store.read() as snapshot:
        for name in ("r\0", "\ud800"):
            assert list(snapshot.entries(run=name)) == snapshot.find([name]) == []
            assert list(snapshot.rows(RUNS, ["run"], {"run": name})) == []
        assert (snapshot.entry(2**70), list(snapshot.entries(after=2**70))) == (None, [])


def test_rows_are_replaced_by_key_and_come_in_byte_order(store):
    with store.write() as transaction:
        transaction.put(RUNS, [row(name, seq) for seq, name in enumerate(AWKWARD, 1)])
        transaction.put(RUNS, [row("B", 2**40, "new"), row("", 2**41)])
    with store.read() as snapshot:
        assert [run for (run,) in snapshot.rows(RUNS, ["run"])] == sorted(["", *AWKWARD], key=str.encode)
        assert list(snapshot.rows(RUNS, ["run", "state"], {"last_seq": 2**40})) == [("B", "new")]
        assert (snapshot.state(RUNS, "B"), snapshot.state(RUNS, "b")) == ("new", None)


def test_every_type_of_cell_comes_back_as_it_went_in(store):
    cells = {str: "é'", int: 2**62, float: 100 / 3, bool: True}
    for table in engine.tables():
        written = ("key", *(cells[kind] for kind in table.columns.values()), "{}")
        with store.write() as transaction:
            transaction.put(table, [written])
            assert list(transaction.rows(table, [table.key, *table.columns, "state"])) == [written]


def test_a_transaction_sees_its_own_writes_whatever_it_was_told_to_expect(store):
    with store.write() as transaction:
        transaction.insert(entry(seq, id=name) for seq, name in enumerate(AWKWARD, 1))
        transaction.put(RUNS, [row(name, state=name) for name in AWKWARD])
    with store.write_for([*AWKWARD, "id-20"], [(RUNS, name) for name in (*AWKWARD, "new")]) as transaction:
        assert sorted(one.id for one in transaction.find([*AWKWARD, "id-20"])) == sorted(AWKWARD)
        assert [transaction.state(RUNS, name) for name in (*AWKWARD, "new")] == [*AWKWARD, None]
        transaction.insert([entry(20)])
        transaction.put(RUNS, [row("new", state="put")])
        assert (transaction.head().seq, transaction.find(["id-20"])) == (20, [entry(20)])
        assert transaction.state(RUNS, "new") == "put"
        transaction.clear(RUNS)
        assert transaction.state(RUNS, "a") is None


def test_a_transaction_can_write_while_it_streams(store):
    add(store, *map(entry, range(1, 1201)))
    with store.write() as transaction:
        transaction.put(RUNS, (row(one.id) for one in transaction.entries()))
        assert len(list(transaction.rows(RUNS, ["run"]))) == 1200


@pytest.mark.parametrize("failure", [ValueError, KeyboardInterrupt])
def test_a_block_that_fails_leaves_nothing_and_no_gap(store, failure):
    def fail():
        with store.write() as transaction:
            transaction.insert([entry(1), entry(2)])
            transaction.put(RUNS, [row("r")])
            assert transaction.entry(2)
            raise failure

    with pytest.raises(failure):
        fail()
    add(store, entry(1))
    assert positions(store) == [1]
    with store.read() as snapshot:
        assert snapshot.state(RUNS, "r") is None


@pytest.mark.parametrize("twin", [entry(1, id="other"), entry(2, id="id-1")])
def test_a_position_or_an_id_is_never_taken_twice(store, twin):
    add(store, entry(1))
    with pytest.raises(Exception, match=r"append-only|duplicate key"):
        add(store, twin)
    with store.read() as snapshot:
        assert list(snapshot.entries()) == [entry(1)]


def test_a_snapshot_shows_neither_later_appends_nor_a_later_rebuild(store, other):
    with store.write() as transaction:
        transaction.insert([entry(1)])
        transaction.put(RUNS, [row("r", state="old")])
    with other.read() as snapshot:
        with store.write() as transaction:
            transaction.insert([entry(2)])
            transaction.reset_projections()
        assert [one.seq for one in snapshot.entries()] == [1]
        assert snapshot.state(RUNS, "r") == "old"
    with other.read() as snapshot:
        assert (snapshot.head().seq, snapshot.state(RUNS, "r")) == (2, None)


def test_a_writer_keeps_no_reader_waiting_and_shows_it_nothing(store, other):
    with store.write() as transaction:
        transaction.insert([entry(1)])
        assert transaction.entry(1)
        assert positions(other) == []


def test_writers_that_start_together_on_no_ledger_take_turns(location):
    start = threading.Barrier(6)

    def write(_):
        with closing(connect(location).store) as own:
            start.wait()
            for _ in range(10):
                with own.write() as transaction:
                    transaction.insert([entry(transaction.head().seq + 1)])

    with ThreadPoolExecutor(6) as pool:
        list(pool.map(write, range(6)))
    with closing(connect(location).store) as store:
        assert positions(store) == list(range(1, 61))


def test_the_clock_is_in_microseconds_and_runs_during_a_transaction(store):
    before = time.time_ns() // 1000
    with store.write() as transaction:
        first = transaction.now()
        time.sleep(0.06)
        assert before <= first < transaction.now() <= time.time_ns() // 1000


def test_overwriting_changes_the_data_and_salt_of_one_entry(store):
    add(store, entry(1, data="secret"), entry(2))
    with store.write() as transaction:
        transaction.overwrite_data(1, "new salt", "gone")
    store.scrub()
    with store.read() as snapshot:
        assert list(snapshot.entries()) == [entry(1, data="gone")._replace(salt="new salt"), entry(2)]


def test_a_query_gives_columns_and_rows(store):
    add(store, entry(1, "100%"), entry(2, "b"))
    columns, rows = store.query("SELECT seq, run AS name FROM events WHERE run LIKE '1%' ORDER BY seq;")
    assert (columns, list(rows)) == (("seq", "name"), [(1, "100%")])


@pytest.mark.parametrize(
    "statement",
    [
        "DELETE FROM _runs",
        "DROP TABLE events",
        "CREATE TABLE more (a INTEGER)",
        "SELECT 1; DELETE FROM _runs",
        "COMMIT; DELETE FROM _runs",
        "WITH gone AS (DELETE FROM _runs RETURNING run) SELECT * FROM gone",
        "SELECT * FROM nowhere",
        "",
        " ; -- nothing",
        "SELECT '\ud800'",
    ],
)
def test_a_query_that_writes_or_is_wrong_is_a_usage_error(store, statement):
    with store.write() as transaction:
        transaction.put(RUNS, [row("r")])
    with pytest.raises(UsageError):
        list(store.query(statement)[1])
    assert list(store.query("SELECT run FROM _runs")[1]) == [("r",)]


def test_every_protocol_replays_clean_with_the_longest_names(location):
    name = "".join(chr(0x20000 + 97 * n) for n in range(256))  # four bytes each, and they do not compress
    with Ledger.open(location) as ledger:
        ledger.append_many([loops.goal(name, id=name, objective="NUL \0"), *loops.complete_loop(name)[1:]])
        ledger.append_many([{**event, "run": name[::-1]} for event in shadow.scored_run(revision=name)])
        ledger.append(plans.frozen(name, name, name))
        ledger.append(plans.observed(name, run=name))
        assert loops.refusal(ledger, loops.route("complete", name, note="again"))
        assert ledger.gate(name).passed
        assert ledger.status(name).loop.objective == "NUL \0"
        assert ledger.replay().head == ledger.replay(rebuild=True).head
        assert sorted(ledger.query("SELECT run, plans FROM runs").rows) == [(name, 1), (name[::-1], 0)]
