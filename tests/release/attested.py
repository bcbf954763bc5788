"""A synthetic run under a policy, as a release exports it and attests it."""

import shutil

from evidence_ledger import generate_key
from support import policy
from support.git import Repository
from support.shell import Shell


def write_evidence(release, scratch):
    """One finding is fixed, and another is waived by a person."""
    (scratch / "project").mkdir()
    shell, person = Shell(scratch / "project"), policy.ssh_key(scratch / "person", "-t", "ed25519", "-C", "")
    shell.env["EVIDENCE_LEDGER"] = str(scratch / "ledger.db")
    repository = Repository.init(shell.folder)
    project = policy.Project(shell, repository, scratch, review="observed = true", person=person)
    project.start()
    for source, reply in (
        (policy.WORKING, {"findings": {"blocking": ["It has no docstring"], "important": ["It is slow"]}}),
        (f'"""Sums."""\n{policy.WORKING}', {"resolved": ["F1"]}),
    ):
        project.write("calc.py", source)
        project.output()
        project.check()
        project.review(policy.APPROVING | reply)
        project.complete(code=1)
    shell("loop", "waive", "F2", "--reason", "Fast enough", "--sign", person)
    project.complete()
    shell("outcome", "record", "--outcome", "succeeded")

    (release / "verifier-key.txt").write_text(generate_key("example.com/synthetic", scratch / "key") + "\n")
    shell("attest", "--key", scratch / "key", "--output", scratch / "attestation.txt")
    shutil.copy(scratch / "attestation.txt", release)
    shell("export", "--output", release / "export.jsonl", "--attachments", release / "attachments")
