"""Held against the real ssh-keygen, in both directions."""

import base64
import subprocess

import pytest

from evidence_ledger import Malformed
from evidence_ledger.formats import sshsig
from support.policy import public, ssh_key
from support.security_key import SecurityKey, armoured

MESSAGE = b"what was signed\n"


def keygen(*words):
    return subprocess.run(
        ["ssh-keygen", *words], input=MESSAGE, capture_output=True, check=True
    ).stdout.decode()


@pytest.mark.parametrize("kind", ["ed25519", "ecdsa -b 256", "ecdsa -b 384", "ecdsa -b 521", "rsa -b 2048"])
def test_a_real_signature_holds_for_its_message_and_namespace_alone(tmp_path, kind):
    key = ssh_key(tmp_path / "key", "-t", *kind.split())
    fingerprint = keygen("-l", "-f", key).split()[1]
    assert sshsig.public_key(public(key)) == fingerprint

    for hash_name in ("sha256", "sha512"):
        signature = keygen("-Y", "sign", "-f", key, "-n", "ours", "-O", f"hashalg={hash_name}")
        assert sshsig.signer(signature.replace("\n", "\r\n"), MESSAGE, "ours") == fingerprint
    for message, namespace in [(MESSAGE + b" ", "ours"), (MESSAGE, "git")]:
        with pytest.raises(Malformed):
            sshsig.signer(signature, message, namespace)

    blob = base64.b64decode("".join(signature.splitlines()[1:-1]))
    flipped = (blob[:at] + bytes([blob[at] ^ 1]) + blob[at + 1 :] for at in range(0, len(blob), 3))
    for altered in (*flipped, blob[:-1], blob + b"\0", b""):
        with pytest.raises(Malformed):
            sshsig.signer(armoured(altered), MESSAGE, "ours")


@pytest.mark.parametrize("kind", [b"sk-ssh-ed25519@openssh.com", b"sk-ecdsa-sha2-nistp256@openssh.com"])
def test_a_security_key_s_signature_holds_where_ssh_keygen_says_so(tmp_path, kind):
    """No hardware is here, so the test plays the token, and ssh-keygen vouches for its form."""
    token = SecurityKey(kind)
    (tmp_path / "sig").write_text(signature := token.sign(MESSAGE, "ours"))

    theirs = keygen("-Y", "check-novalidate", "-n", "ours", "-s", tmp_path / "sig").split()[-1]

    assert sshsig.signer(signature, MESSAGE, "ours") == sshsig.public_key(token.line) == theirs
    with pytest.raises(Malformed, match="altered"):
        sshsig.signer(token.sign(MESSAGE, "ours", flags=0, claimed=1), MESSAGE, "ours")
    for flags in (0, 4):  # a PIN is no touch
        with pytest.raises(Malformed, match="not touched"):
            sshsig.signer(token.sign(MESSAGE, "ours", flags), MESSAGE, "ours")


@pytest.mark.parametrize("passphrase", ["", "open sesame"])
def test_a_private_key_shows_its_public_half_and_whether_it_is_locked(tmp_path, passphrase):
    key = ssh_key(tmp_path / "key", "-t", "ed25519", "-a", "1", "-N", passphrase)
    assert sshsig.private_key(key.read_text()) == (" ".join(public(key).split()[:2]), bool(passphrase))


def test_a_weak_key_is_refused(tmp_path):
    with pytest.raises(Malformed, match="2048"):
        sshsig.public_key(public(ssh_key(tmp_path / "key", "-t", "rsa", "-b", "1024")))
