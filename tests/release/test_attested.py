"""A release's export and attestation keep their verdict."""

import pytest
from release.capture import RELEASES

from evidence_ledger import verify_attestation


@pytest.mark.parametrize(
    "file", sorted(RELEASES.glob("*/attestation.txt")), ids=lambda path: path.parent.name
)
def test_a_released_attestation_passes_alone_and_in_its_log(file, ledger, shell):
    alone = verify_attestation(file, file.with_name("verifier-key.txt").read_text().strip(), strict=True)
    folder = next(file.parent.glob("attachments"), None)
    restored = ledger.restore(file.with_name("export.jsonl"), attachments=folder).attachments

    for verdict in (alone, ledger.gate("first", strict=True)):
        assert (verdict.passed, verdict.policy) == (True, "run")
        assert [finding.fate for finding in verdict.loop.all_findings] == ["fixed", "waived"]
    assert (restored.present, restored.withheld) == (len(list(file.parent.glob("attachments/*"))), 0)
    shell("verify", "--attestation", file)
