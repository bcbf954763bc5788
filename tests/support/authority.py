"""A real RFC 3161 timestamp authority: `openssl ts -reply` behind a handler on loopback."""

import shutil
import subprocess
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

_CONFIG = """
[req]
distinguished_name = name
[name]
[root]
basicConstraints = critical, CA:true
keyUsage = critical, keyCertSign
[leaf]
basicConstraints = critical, CA:false
extendedKeyUsage = critical, timeStamping
[tsa]
default_tsa = synthetic
[synthetic]
serial = serial
signer_cert = leaf.pem
signer_key = leaf.key
certs = root.pem
signer_digest = sha256
default_policy = 1.2.3.4
digests = sha256
ess_cert_id_alg = sha256
clock_precision_digits = 6
{accuracy}
"""
_NEW_KEY = "-config tsa.cnf -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes"


class Authority:
    """Its tokens bring their own root with them. `chain` is the file that a user would trust."""

    def __init__(self, folder, accuracy=None):
        if not shutil.which("openssl"):
            pytest.skip("openssl is not installed")
        folder.mkdir(exist_ok=True)
        self.folder = folder
        (folder / "tsa.cnf").write_text(_CONFIG.format(accuracy=f"accuracy = {accuracy}" if accuracy else ""))
        (folder / "serial").write_text("01\n")
        self.openssl(f"req -x509 {_NEW_KEY} -extensions root -subj /CN=root -keyout root.key -out root.pem")
        self.openssl(f"req {_NEW_KEY} -subj /CN=synthetic -keyout leaf.key -out leaf.csr")
        self.openssl(
            "x509 -req -in leaf.csr -CA root.pem -CAkey root.key -set_serial 2 -extfile tsa.cnf "
            "-extensions leaf -out leaf.pem"
        )
        self.root, self.leaf, self.chain = folder / "root.pem", folder / "leaf.pem", folder / "chain.pem"
        self.chain.write_text(self.leaf.read_text() + self.root.read_text())

    def openssl(self, arguments):
        return subprocess.run(
            ["openssl", *arguments.split()], cwd=self.folder, check=True, capture_output=True
        ).stdout

    def reply(self, query):
        (self.folder / "query").write_bytes(query)
        return self.openssl("ts -reply -config tsa.cnf -queryfile query")

    def reply_for(self, content):
        (self.folder / "content").write_bytes(content)
        return self.reply(self.openssl("ts -query -config tsa.cnf -data content -sha256 -cert"))


@contextmanager
def serving(answer, status=200):
    """The URL of a server that gives `answer(request body)`, or hangs if that is None."""
    ended = threading.Event()

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = answer(self.rfile.read(int(self.headers["Content-Length"])))
            if body is None:
                ended.wait(60)
                return
            self.send_response(status)
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}/tsa"
        finally:
            ended.set()
            server.shutdown()
