"""The chain check on synthetic rows: which entry is named, and for what."""

from contextlib import closing

import pytest

from evidence_ledger import TamperedEntry
from evidence_ledger.errors import Tampered, TooNew
from evidence_ledger.ledger.audit.checks import chain
from evidence_ledger.ledger.tlog import merkle
from evidence_ledger.projections import engine
from support import forger
from support.loops import goal
from support.rows import entries, logged, own, redact


@pytest.fixture
def rows():
    return logged(*map(goal, "abcde"))


def checked(log):
    with closing(chain.Chain()) as found:
        list(found.checked(entries(log) if isinstance(log, list) else log))
    return found


def fault(log):
    with pytest.raises(TamperedEntry) as tampered:
        checked(log)
    return str(tampered.value)


@pytest.mark.parametrize(
    ("rules", "expected"),
    [([1, 1, 2], (1, 2)), ([2, 2, 2], (2, 2)), ([0, 1, 1], "entry 1 names"), ([1, 2, 1], "entry 3 is under")],
)
def test_rules_begin_at_one_and_never_fall(rows, rules, expected):
    log = forger.rechained([row | {"rules": number} for row, number in zip(rows, rules, strict=False)])
    if isinstance(expected, str):
        assert fault(log).startswith(expected)
    else:
        found = checked(log)
        assert ((found.first_rules, found.rules), found.size, found.head) == (expected, 3, log[2]["hash"])


def test_an_empty_log_has_no_size_and_no_rules():
    assert (checked([]).size, checked([]).rules) == (0, 0)


def test_the_root_is_of_every_leaf_once_however_they_are_batched(rows, monkeypatch):
    monkeypatch.setattr(chain, "_BATCH", 2)
    told = []
    with closing(chain.Chain(5, lambda done, _: told.append(done))) as found:
        list(found.checked(entries(rows)))
        assert found.roots([5])[5] == merkle.root_of([bytes.fromhex(row["hash"]) for row in rows])
    assert told == [2, 4, 5]


@pytest.mark.parametrize(
    ("columns", "is_rehashed", "said"),
    [
        ({"seq": 6}, True, "is missing"),
        ({"prev": "0" * 64}, True, "does not follow"),
        ({"v": 0}, True, "has the format"),
        ({"v": 2}, False, "has the format"),
        ({"salt": "AB" * 16}, False, "has a salt"),
        ({"run": "x"}, False, "does not match its hash: one"),
        ({"type": "x", "data": "{}"}, True, "has data or a salt"),
    ],
)
def test_each_fault_of_the_last_entry_is_told_apart(rows, columns, is_rehashed, said):
    rows[4].update(columns)
    if is_rehashed:
        rehash(rows[4])
    assert fault(rows).startswith(f"entry 5 {said}")


@pytest.mark.parametrize(
    "later", [pytest.param({"v": 2}, id="format"), pytest.param({"rules": engine.RULES + 1}, id="rules")]
)
def test_an_entry_of_a_later_release_is_too_new_and_not_tampered(rows, later):
    rows[4].update(later)
    with pytest.raises(TooNew, match="newer release"):
        checked(forger.rechained(rows))


@pytest.mark.parametrize(
    "wrong",
    [
        pytest.param({"seq": 0}, id="a position before the first"),
        pytest.param({"seq": 2}, id="its own position"),
        pytest.param({"seq": 3}, id="a later position"),
        pytest.param({"seq": True}, id="a position that is no number"),
        pytest.param({"data_hash": 1}, id="a hash that is no text"),
        pytest.param({"pointers": None}, id="no list of pointers"),
    ],
)
def test_the_record_of_a_redaction_names_an_earlier_entry_its_pointers_and_a_hash(wrong):
    record = {"seq": 1, "pointers": ["/objective"], "reason": "A secret", "data_hash": "0" * 64}
    log = logged(goal(), own("data.redacted", **record | wrong))
    assert fault(log).startswith("entry 2 is not the record of a redaction")


@pytest.mark.parametrize(
    ("redacted", "changed", "first"),
    [([2], [1, 2], 1), ([1], [1, 2], 1), ([1, 3], [3, 2, 1], 1), ([1, 3], [4], 4)],
)
def test_of_several_changed_entries_the_first_is_named(rows, redacted, changed, first):
    for seq in redacted:
        redact(rows, seq, objective="[redacted]")
    assert [each.seq for each in checked(rows).redactions] == redacted
    for seq in changed:
        forger.edit(rows[seq - 1], objective="Other")
    assert fault(rows).startswith(f"entry {first} ")


def test_a_redaction_that_changed_nothing_cannot_borrow_the_next_entrys_hash(rows):
    original = rows[0]["data"]
    redact(redact(rows, 1, objective="[redacted]"), 2, objective="[redacted]")
    rows[0]["data"] = original
    assert fault(rows).startswith("entry 1 does not hold")


def test_a_broken_link_is_named_unless_changed_data_comes_before_it(rows):
    redact(redact(rows, 1, objective="[redacted]"), 4, objective="[redacted]")
    rows[2]["run"] = "x"
    assert fault(rows).startswith("entry 3 does not match")
    forger.edit(rows[1], objective="Other")
    assert fault(rows).startswith("entry 2 has data")


def test_a_redacted_entry_is_not_blamed_where_its_record_cannot_be_read(rows):
    def cut_short():
        yield from entries(redact(rows, 1, objective="[redacted]"))[:3]
        raise Tampered("the line is not JSON")

    assert fault(cut_short()).startswith("entry 4 cannot be read")


def rehash(row):
    row["hash"] = chain.leaf_hash(chain.header(*entries([row])))


def test_an_entry_that_was_replaced_and_hashed_anew_is_given_away_by_the_next(rows):
    rows[1]["actor_id"] = "another"
    rehash(rows[1])
    said = fault(rows)
    assert said.startswith("entry 3 does not follow")
    assert "`prev`" in said


def test_the_first_entry_follows_nothing(rows):
    rows[0]["prev"] = "1" * 64
    rehash(rows[0])
    assert fault(rows[:1]).startswith("entry 1 does not follow")
