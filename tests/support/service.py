"""The real service on a loopback port: in a thread, which is quick, or as a process that can be killed."""

import re
import subprocess
import threading
from contextlib import contextmanager

import httpx

from evidence_ledger import Ledger
from evidence_ledger.ledger import tokens
from evidence_ledger.ledger.ledger import clerk_of
from evidence_ledger.ledger.remote import releases
from evidence_ledger.server.running import Listener
from support.shell import BIN


class Service:
    def __init__(self, ledger, url, http):
        self.ledger, self.url, self.http = ledger, url, http

    def token(self, name, *scopes, runs=()):
        return tokens.create(clerk_of(self.ledger).backend, name, scopes, runs, recorder="main")[1]


def bearer(token):
    return {"Authorization": f"Bearer {token}"}


@contextmanager
def serving(location, **options):
    """`ledger` is the database itself, and `http` a client without a token."""
    with Ledger.open(location) as ledger:
        listener = Listener(clerk_of(ledger), "127.0.0.1", 0, **options)
        thread = threading.Thread(target=listener.run, daemon=True)
        thread.start()
        try:
            with httpx.Client(base_url=listener.url, trust_env=False, timeout=60) as http:
                http.headers[releases.HEADER] = releases.RELEASE
                yield Service(ledger, listener.url, http)
        finally:
            listener.server.should_exit = True
            thread.join()


@contextmanager
def spawn_service(location, port=0):
    """The process, and its URL."""
    command = [BIN / "evidence-ledger", "--ledger", location, "serve", "--port", str(port)]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        log = []
        reader = threading.Thread(target=lambda: log.extend(process.stderr))
        try:
            greeting = process.stderr.readline()
            reader.start()
            assert greeting.startswith("Serving"), greeting
            yield process, re.search(r"http://\S+", greeting)[0]
        finally:
            process.kill()
            reader.join()
    assert "Traceback" not in "".join(log), "".join(log)
