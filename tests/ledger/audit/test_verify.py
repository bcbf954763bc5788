"""What an auditor may ask of `verify`."""

import os

import pytest

from evidence_ledger import NotFound, UsageError, verify_export
from support import forger, loops
from support import rows as synthetic


def exported(path, *events):
    return forger.as_export(path, synthetic.logged(*events))


@pytest.mark.parametrize(
    ("given", "error", "problem"),
    [
        pytest.param({"key": "any"}, UsageError, "give both", id="a key without a checkpoint"),
        pytest.param(
            {"whole": True}, UsageError, "covers the whole log", id="the whole log without a checkpoint"
        ),
        pytest.param(
            {"earlier": os.devnull}, NotFound, "is not a file", id="an earlier export that is no file"
        ),
    ],
)
def test_an_audit_does_not_pass_over_a_demand_that_it_cannot_check(tmp_path, given, error, problem):
    with pytest.raises(error, match=problem):
        verify_export(exported(tmp_path / "export", loops.goal()), **given)
