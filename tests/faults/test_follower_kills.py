"""Followers see each entry once and in order, while writers and the service are killed with SIGKILL.

FOLLOWER_KILLS sets how many are killed on each store, and KILL_SEED the moments. The events are synthetic.
"""

import json
import os
import random
import socket
import subprocess
import time
from collections import Counter
from contextlib import ExitStack
from functools import partial
from itertools import count

import httpx
import pytest

from evidence_ledger import Ledger
from evidence_ledger.ledger import following
from evidence_ledger.ledger.ledger import clerk_of
from evidence_ledger.server.running import Listener
from support import loops, postgres
from support.processes import Forked
from support.shell import BIN

KILLS = int(os.environ.get("FOLLOWER_KILLS", "6"))
pytestmark = pytest.mark.slow


def serve(database, port):
    Listener(clerk_of(Ledger.open(database)), "127.0.0.1", port).run()


def write(location, prefix):
    with Ledger.open(location) as ledger:
        for number in count():
            ledger.append_many(loops.complete_loop(f"{prefix}-{number}")[: 1 + number % 4])
            time.sleep(0.005)


def until(is_ready, what):
    deadline = time.monotonic() + 120
    while not is_ready():
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(0.02)


def is_up(url):
    try:
        return httpx.get(f"{url}/v1/health", trust_env=False, verify=False).is_success
    except httpx.TransportError:
        return False


@pytest.mark.parametrize("store", ["sqlite", "postgres"])
def test_followers_see_each_entry_once_and_in_order_through_kills(store, shell, tmp_path):
    database = postgres.shared_server().new_schema() if store == "postgres" else str(tmp_path / "evidence.db")
    chance, killed = random.Random(os.environ.get("KILL_SEED", "1")), Counter()
    with ExitStack() as stack:
        # It never listens, and keeps the port ours while the service is down.
        held = stack.enter_context(socket.socket())
        held.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        held.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{(port := held.getsockname()[1])}"

        def start(role, number):
            work = {
                "service": partial(serve, database, port),
                "direct": partial(write, database, f"d{number}"),
            }
            started = stack.enter_context(Forked(work.get(role) or partial(write, url, f"r{number}")))
            until(lambda: is_up(url), "the service")
            return started

        def follow(name, *arguments, **environment):
            out, err = (stack.enter_context(open(tmp_path / f"{name}.{end}", "wb")) for end in ("out", "err"))
            command, env = [BIN / "evidence-ledger", *arguments, "--follow", "--json"], shell.environment()
            followers[name] = subprocess.Popen(command, stdout=out, stderr=err, env=env | environment)
            stack.callback(followers[name].wait)
            stack.callback(followers[name].kill)

        def have_reached(receipt):
            for name, process in followers.items():
                assert process.poll() is None, (tmp_path / f"{name}.err").read_text()
            return all(receipt.hash in (tmp_path / f"{name}.out").read_text() for name in followers)

        def mark(run):
            with Ledger.open(database) as ledger:
                receipt = ledger.append(loops.goal(run))
            until(lambda: have_reached(receipt), f"the followers to see {run}")

        running, followers = {"service": start("service", 0)}, {}
        follow("direct", "--ledger", database, "log")
        follow("remote", "--ledger", url, "log")
        follow("goals", "--ledger", url, "log", "--type", "goal.created", EVIDENCE_LEDGER_RETRY_SECONDS="0")
        follow("mirror", "--ledger", tmp_path / "copy.db", "mirror", url, EVIDENCE_LEDGER_RETRY_SECONDS="0")
        mark("first")
        running |= {role: start(role, 0) for role in ("direct", "remote")}
        for number in range(1, KILLS + 1):
            time.sleep(chance.uniform(0, 0.3))
            role = ("direct", "service", "remote", "service")[number % 4]
            running[role].kill()
            killed[role] += 1
            running[role] = start(role, number)
        running["direct"].kill(), running["remote"].kill(), running["service"].kill()
        start("service", 0)  # so that no request of a dead writer is still under way
        mark("last")

    with Ledger.open(database) as ledger, Ledger.open(tmp_path / "copy.db") as copy:
        log = list(ledger.log())
        assert list(copy.log()) == log
    assert {"d", "r"} <= {entry.run[0] for entry in log}, "both kinds of writer wrote"
    for name in ("direct", "remote", "goals"):
        seen = [json.loads(line)["hash"] for line in (tmp_path / f"{name}.out").read_text().splitlines()]
        assert seen == [entry.hash for entry in log if name != "goals" or entry.type == "goal.created"], name
    print(
        f"\n{store}: {killed['service']} services and {KILLS - killed['service']} writers killed. "
        f"3 followers and a mirror saw {len(log)} entries, each once and in order."
    )


def test_a_follower_outlasts_a_crash_of_postgresql(monkeypatch):
    with postgres.Server(durable=True) as server, Ledger.open(server.new_schema()) as ledger:
        ledger.append(loops.goal("before"))
        assert next(entries := ledger.follow()).run == "before"
        server.crash()

        def recover(warning):
            assert "keeps trying" in warning
            server.start()
            ledger.append(loops.goal("after"))

        monkeypatch.setattr(following, "warn", recover)
        assert next(entries).run == "after"
