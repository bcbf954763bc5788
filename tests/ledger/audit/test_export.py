"""Reading an export, a line at a time."""

import pytest

from evidence_ledger import Malformed, Tampered, verify_export
from evidence_ledger.ledger.audit import export
from support import forger, loops
from support import rows as synthetic


def compact_line():
    return forger.compact(synthetic.logged(loops.goal())[0])


@pytest.mark.parametrize(
    ("line", "error"),
    [
        pytest.param('{"data":"another",' + compact_line()[1:], Malformed, id="a key twice"),
        pytest.param(compact_line() + compact_line(), Malformed, id="two entries"),
        pytest.param('{"more":1,' + compact_line()[1:], Tampered, id="one key more"),
        pytest.param('{"prev":""}', Tampered, id="an entry with only its prev"),
        pytest.param('{"data_hash":""}', Tampered, id="an entry with only its data hash"),
        pytest.param('{"hash":""}', Malformed, id="an object that is no entry"),
        pytest.param("[" * 300 + "]" * 300, Malformed, id="nested too deep"),
    ],
)
def test_a_line_of_an_export_holds_one_entry_and_nothing_else(tmp_path, line, error):
    (tmp_path / "export").write_text(line + "\n")

    with pytest.raises(error):
        verify_export(tmp_path / "export")


def test_a_long_export_is_restored_in_batches_that_hold_each_entry_once():
    (entry,) = synthetic.entries(synthetic.logged(loops.goal(objective="x" * 800_000)))
    entries = [entry._replace(seq=seq) for seq in range(1, 8)]

    batches = [[each.seq for each in batch] for batch in export.batches(entries)]

    assert batches == [[1, 2, 3], [4, 5, 6], [7]]
