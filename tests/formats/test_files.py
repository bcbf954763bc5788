"""A new file never takes the place of another."""

import errno
import os
from pathlib import Path

import pytest

from evidence_ledger import UsageError
from evidence_ledger.formats.files import new_file


@pytest.fixture(params=["hard links", "none"])
def path(request, tmp_path, monkeypatch):
    def refuse(*_):
        raise PermissionError(errno.EPERM, "Operation not permitted")

    if request.param == "none":
        monkeypatch.setattr(os, "link", refuse)
    return tmp_path / "out"


def test_a_draft_gets_the_name_and_leaves_nothing_else(path):
    with new_file(str(path)) as draft:
        Path(draft).write_text("ours")
    assert (path.read_text(), path.stat().st_nlink, [*path.parent.iterdir()]) == ("ours", 1, [path])


def test_a_file_that_is_made_during_the_write_is_kept(path):
    with pytest.raises(UsageError, match="never overwritten"), new_file(str(path)):
        path.write_text("theirs")
    assert (path.read_text(), [*path.parent.iterdir()]) == ("theirs", [path])
