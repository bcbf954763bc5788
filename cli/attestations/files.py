"""`attest` and `verify-attestation`: one run's evidence as a signed file."""

import sys

import click

from ...observers.merge import attesting
from .. import exits, output, terminal
from ..audit import failure, inputs
from ..gate_text import show
from ..ledgers import open_ledger
from ..options import json_option, run_option
from ..worktree import named_revision

key_option = click.option(
    "--key",
    "key_file",
    metavar="KEYFILE",
    help="A private key from `keygen`. Default: the one that init made.",
)


@click.command()
@run_option
@key_option
@inputs.needed("--output", "path", metavar="FILE", help="A new file for the attestation.")
@click.option("--with-sealed", is_flag=True, help="Include the sealed tests' names and messages.")
@click.option("--allow-private", is_flag=True, help="Include what looks like a credential, or an old prompt.")
@json_option
def attest(run: str | None, key_file: str | None, path: str, as_json: bool, **options: bool) -> None:
    """Write one run's evidence as a signed file.

    The run is the one that changed last, unless one is named. If it passes, it also gets an in-toto
    statement in FILE.sigstore.json, and FILE.pem gets the public key in the form that cosign takes.
    """
    if path == "-":
        raise click.UsageError("give --output a file, since others may be written beside it")
    attested = open_ledger().attest(path, run, key_file=key_file, **options)
    if as_json:
        output.print_json(attested)
        return
    verdict = attested.gate
    assert verdict.attestation is not None
    terminal.say(f"Attested the run {verdict.run}, which {'passes' if verdict.passed else 'fails'}", "title")
    written = {"attestation": attested.path, "in-toto bundle": attested.bundle, "public key": attested.pem}
    terminal.fields((name, path) for name, path in written.items() if path)
    terminal.reasons(verdict.reasons, tone="")
    terminal.say("Anyone can judge it with this verifier key:")
    terminal.command(verdict.attestation.signer)


@click.command("verify-attestation")
@click.argument("file")
@inputs.needed("--key", metavar="VERIFIER_KEY", help=inputs.KEY_HELP)
@click.option("--policy", metavar="FILE", help="Judge by this policy, whatever the run recorded.")
@click.option("--tree", metavar="TREE", help="Fail unless the run is of this git tree, or this commit's.")
@click.option("--strict", is_flag=True, help="Make warnings errors.")
@json_option
def verify_attestation(
    file: str, key: str, policy: str | None, tree: str | None, strict: bool, as_json: bool
) -> None:
    """Judge an attestation, with no ledger.

    It checks the signature and the hashes, decides the entries again, and exits as `gate` does, or with 3
    if the file was altered. No command that the file names is run.
    """
    with failure.reported(as_json):
        verdict = attesting.verify_attestation(
            file, inputs.verifier_key(key), policy=policy, tree=tree and named_revision(tree), strict=strict
        )
    if as_json:
        output.print_json(verdict)
    else:
        show(verdict)
        if source := verdict.attestation:
            terminal.claims(source.shown, source.not_shown)
    sys.exit(0 if verdict.passed else exits.DOES_NOT_HOLD)
