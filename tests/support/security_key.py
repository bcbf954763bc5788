"""A synthetic security key, which signs as PROTOCOL.u2f says that a real one does."""

import base64
from hashlib import sha256, sha512

from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec, ed25519, utils


def wire(*strings):
    return b"".join(len(each).to_bytes(4) + each for each in strings)


def armoured(blob):
    return f"-----BEGIN SSH SIGNATURE-----\n{base64.encodebytes(blob).decode()}-----END SSH SIGNATURE-----\n"


class SecurityKey:
    def __init__(self, kind=b"sk-ssh-ed25519@openssh.com"):
        self.kind = kind
        if b"ed25519" in kind:
            self.secret = ed25519.Ed25519PrivateKey.generate()
            self.key = wire(kind, self.secret.public_key().public_bytes_raw(), b"ssh:")
        else:
            self.secret = ec.generate_private_key(ec.SECP256R1())
            form = (serialization.Encoding.X962, serialization.PublicFormat.UncompressedPoint)
            self.key = wire(kind, b"nistp256", self.secret.public_key().public_bytes(*form), b"ssh:")
        self.line = f"{kind.decode()} {base64.b64encode(self.key).decode()}"

    def sign(self, message, namespace="evidence-ledger", flags=1, claimed=None):
        """`claimed` are flags that it shows in place of those that it signed."""
        terms, counter = (namespace.encode(), b"", b"sha512"), b"\0\0\0\x07"
        signed = sha256(b"SSHSIG" + wire(*terms, sha512(message).digest())).digest()
        signed = sha256(b"ssh:").digest() + bytes([flags]) + counter + signed
        if b"ed25519" in self.kind:
            value = self.secret.sign(signed)
        else:
            pair = utils.decode_dss_signature(self.secret.sign(signed, ec.ECDSA(hashes.SHA256())))
            value = wire(*(n.to_bytes(n.bit_length() // 8 + 1) for n in pair))
        signature = wire(self.kind, value) + bytes([flags if claimed is None else claimed]) + counter
        return armoured(b"SSHSIG\0\0\0\x01" + wire(self.key, *terms, signature))
