"""Checks the signatures that `ssh-keygen -Y sign` makes, with no program and no I/O, so that a replay can.

The format is OpenSSH's PROTOCOL.sshsig. Armour holds, in SSH's wire encoding: "SSHSIG", the version 1, and
the strings public key, namespace, reserved, hash name and signature. What the key signs is "SSHSIG" and the
strings namespace, reserved, hash name and the message's hash. A security key (PROTOCOL.u2f) signs the hash of
its application, its flags and counter, and the hash of that. The lowest flag says that it was touched.
"""

import base64
import hashlib
from contextlib import suppress

from ..errors import Malformed

_MAGIC = b"SSHSIG"
_PRIVATE_MAGIC = b"openssh-key-v1\0"
_TOUCHED = 0x01
_ED25519 = (b"ssh-ed25519", b"sk-ssh-ed25519@openssh.com")
_CURVES = {
    b"ecdsa-sha2-nistp256": ("SECP256R1", "SHA256"),
    b"ecdsa-sha2-nistp384": ("SECP384R1", "SHA384"),
    b"ecdsa-sha2-nistp521": ("SECP521R1", "SHA512"),
    b"sk-ecdsa-sha2-nistp256@openssh.com": ("SECP256R1", "SHA256"),
}
_RSA_HASHES = {b"rsa-sha2-256": "SHA256", b"rsa-sha2-512": "SHA512"}
_RSA_BITS = range(2048, 16385)
_STRINGS = {**dict.fromkeys((*_CURVES, b"ssh-rsa"), 2), **dict.fromkeys(_ED25519, 1)}
"""How many strings follow each type of key, before a security key's application."""


class _Wire:
    def __init__(self, content: bytes) -> None:
        self.rest = content

    def take(self, size: int) -> bytes:
        if size > len(self.rest):
            raise Malformed("it is cut short")
        taken, self.rest = self.rest[:size], self.rest[size:]
        return taken

    def string(self) -> bytes:
        return self.take(int.from_bytes(self.take(4)))

    def end(self) -> None:
        if self.rest:
            raise Malformed("it has bytes left over")


def public_key(line: str) -> str:
    """The fingerprint of a line of a `.pub` file, as `ssh-keygen -l` prints it."""
    try:
        _, encoded, *_ = line.split()
        blob = base64.b64decode(encoded, validate=True)
    except ValueError:
        raise Malformed("should be the line of an SSH .pub file, such as ssh-ed25519 AAAA…") from None
    _key_parts(blob)
    return _fingerprint(blob)


def is_security_key(line: str) -> bool:
    """Whether a `.pub` line is a hardware key's. The key itself says so, whatever word comes before it."""
    return _key_parts(base64.b64decode(line.split()[1]))[2] is not None


def private_key(armoured: str) -> tuple[str, bool]:
    """The public line of a private key's file (PROTOCOL.key), and whether a passphrase locks it."""
    wire = _Wire(_unarmoured(armoured, "OPENSSH PRIVATE KEY") or b"")
    if not wire.rest.startswith(_PRIVATE_MAGIC):
        raise Malformed("it is not a private key in OpenSSH's format. `ssh-keygen -p` converts an older one")
    wire.take(len(_PRIVATE_MAGIC))
    cipher, _, _, _, blob = wire.string(), wire.string(), wire.string(), wire.take(4), wire.string()
    return f"{_key_parts(blob)[0].decode()} {base64.b64encode(blob).decode()}", cipher != b"none"


def signer(armoured: str, message: bytes, namespace: str, *, needs_touch: bool = True) -> str:
    """The fingerprint of the key that signed the message. Raises Malformed unless the signature holds."""
    from cryptography.exceptions import InvalidSignature

    if (content := _unarmoured(armoured, "SSH SIGNATURE")) is None:
        raise Malformed("it is not what `ssh-keygen -Y sign` prints")
    wire = _Wire(content)
    if wire.take(len(_MAGIC) + 4) != _MAGIC + (1).to_bytes(4):
        raise Malformed("it is not an SSH signature of version 1")
    key, purpose, _, hash_name, signature = (wire.string() for _ in range(5))
    wire.end()
    if purpose != namespace.encode():
        raise Malformed(f"it was not made for the namespace {namespace}")
    if hash_name not in (b"sha256", b"sha512"):
        raise Malformed("its hash is neither sha256 nor sha512")
    strings = (purpose, b"", hash_name, hashlib.new(hash_name.decode(), message).digest())
    signed = _MAGIC + b"".join(len(each).to_bytes(4) + each for each in strings)
    try:
        flags = _verify(key, _Wire(signature), signed)
    except (InvalidSignature, ValueError):
        raise Malformed("it was made for something else, or altered") from None
    if needs_touch and flags is not None and not flags & _TOUCHED:
        raise Malformed("the security key was not touched, so any program could have made it")
    return _fingerprint(key)


def _unarmoured(armoured: str, label: str) -> bytes | None:
    text, begin, end = armoured.strip(), f"-----BEGIN {label}-----", f"-----END {label}-----"
    if text.startswith(begin) and text.endswith(end):
        with suppress(ValueError):
            return base64.b64decode("".join(text[len(begin) : -len(end)].split()), validate=True)
    return None


def _key_parts(blob: bytes) -> tuple[bytes, list[bytes], bytes | None]:
    """Its type, its numbers, and the application of a security key."""
    wire = _Wire(blob)
    if (kind := wire.string()) not in _STRINGS:
        raise Malformed("the key should be an Ed25519, ECDSA or RSA key, and no certificate")
    parts = [wire.string() for _ in range(_STRINGS[kind])]
    application = wire.string() if kind.startswith(b"sk-") else None
    wire.end()
    if kind in _CURVES and parts[0] != kind.partition(b"@")[0].rpartition(b"-")[2]:
        raise Malformed("the key names another curve than its type does")
    if kind == b"ssh-rsa" and int.from_bytes(parts[1]).bit_length() not in _RSA_BITS:
        raise Malformed("an RSA key should have 2048 to 16384 bits")
    return kind, parts, application


def _verify(key: bytes, signature: _Wire, signed: bytes) -> int | None:
    """Returns the flags of a security key."""
    from cryptography.hazmat.primitives import hashes
    from cryptography.hazmat.primitives.asymmetric import ec, ed25519, padding, rsa, utils

    kind, parts, application = _key_parts(key)
    algorithm, value = signature.string(), signature.string()
    if algorithm not in (_RSA_HASHES if kind == b"ssh-rsa" else (kind,)):
        raise Malformed("its algorithm is not one for its key")
    flags_and_counter = b"" if application is None else signature.take(5)
    if application is not None:
        signed = hashlib.sha256(application).digest() + flags_and_counter + hashlib.sha256(signed).digest()
    signature.end()
    if kind in _ED25519:
        ed25519.Ed25519PublicKey.from_public_bytes(parts[0]).verify(value, signed)
    elif kind in _CURVES:
        curve, hash_name = _CURVES[kind]
        wire = _Wire(value)
        pair = utils.encode_dss_signature(int.from_bytes(wire.string()), int.from_bytes(wire.string()))
        wire.end()
        point = ec.EllipticCurvePublicKey.from_encoded_point(getattr(ec, curve)(), parts[1])
        point.verify(pair, signed, ec.ECDSA(getattr(hashes, hash_name)()))
    else:
        public = rsa.RSAPublicNumbers(int.from_bytes(parts[0]), int.from_bytes(parts[1])).public_key()
        whole = value.rjust((public.key_size + 7) // 8, b"\0")  # some agents drop leading zeros
        public.verify(whole, signed, padding.PKCS1v15(), getattr(hashes, _RSA_HASHES[algorithm])())
    return flags_and_counter[0] if flags_and_counter else None


def _fingerprint(blob: bytes) -> str:
    return "SHA256:" + base64.b64encode(hashlib.sha256(blob).digest()).decode().rstrip("=")
