"""A real, throwaway PostgreSQL in a temporary folder. It listens on a socket in that folder alone."""

import atexit
import os
import pwd
import shutil
import subprocess
import tempfile
from functools import cache
from itertools import count
from pathlib import Path
from urllib.parse import quote

import psycopg
import pytest

_NUMBERS = count(1)


@cache
def programs():
    """The folder of the server's programs, which Debian keeps off the PATH, or None."""
    debian = sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"), key=lambda path: float(path.parts[-3]))
    found = debian[-1] if debian else shutil.which("initdb")
    return Path(found).resolve().parent if found else None


class Server:
    """Unless it is `durable`, it never syncs: that is quicker, and loses nothing while the machine is up."""

    def __init__(self, *, durable=False, copy_of=None):
        if programs() is None:
            (pytest.fail if os.environ.get("CI") else pytest.skip)("PostgreSQL is not installed")
        self.folder = Path(tempfile.mkdtemp(prefix="pg-"))  # a socket's path has to be short
        self.data = self.folder / "data"
        self._account = {}
        if os.geteuid() == 0:  # PostgreSQL refuses to run as root
            nobody = pwd.getpwnam("nobody")
            self._account = {"user": nobody.pw_uid, "group": nobody.pw_gid, "extra_groups": []}
            os.chown(self.folder, nobody.pw_uid, nobody.pw_gid)
        if copy_of:
            self._run("pg_basebackup", "-d", copy_of.url(), "-D", self.data, "-R", "-N", "-c", "fast")
        else:
            self._run("initdb", "-D", self.data, "-U", "admin", "-A", "trust", "-EUTF8", "--no-locale", "-N")
            rules = self.data / "pg_hba.conf"  # only the role `guarded` is asked for a password
            rules.write_text("local all guarded scram-sha-256\n" + rules.read_text())
        with (self.data / "postgresql.conf").open("a") as settings:
            settings.write(f"listen_addresses = ''\nunix_socket_directories = '{self.folder}'\nport = 5432\n")
            settings.write(f"fsync = {'on' if durable else 'off'}\n")
        self.start()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.remove()

    def start(self):
        self._run("pg_ctl", "start", "-w", "-D", self.data, "-l", self.folder / "log")

    def crash(self):
        """Ends it without a checkpoint, so that the next start recovers from the WAL."""
        self._run("pg_ctl", "stop", "-w", "-D", self.data, "-m", "immediate")

    def remove(self):
        if (self.data / "postmaster.pid").exists():
            self.crash()
        shutil.rmtree(self.folder, ignore_errors=True)

    def url(self, database="postgres", user="admin"):
        return f"postgresql://{user}@{quote(str(self.folder), safe='')}:5432/{database}"

    def new_database(self, options=""):
        """Its name."""
        name = f"ledger_{next(_NUMBERS)}"
        sql(self.url(), f"CREATE DATABASE {name} {options}")
        return name

    def new_schema(self):
        """The URL of an empty schema, which is made much sooner than a database."""
        name = f"ledger_{next(_NUMBERS)}"
        sql(self.url(), f"CREATE SCHEMA {name}")
        return f"{self.url()}?options=-csearch_path%3D{name}"

    def _run(self, program, *arguments):
        command = [programs() / program, *arguments]
        done = subprocess.run(command, cwd=self.folder, capture_output=True, text=True, **self._account)
        assert done.returncode == 0, f"{program} failed:\n{done.stdout}{done.stderr}"


def shared_server():
    """One for all the tests of this process. A test that stops a server starts its own."""
    return _cleared_for(os.environ.get("PYTEST_CURRENT_TEST", "").rpartition(" ")[0])


@cache
def _cleared_for(_test):
    """A redaction waits for older transactions, such as that of a reader which an earlier test left open."""
    server = _started()
    sql(server.url(), "SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE state ~ '^idle in trans'")
    return server


@cache
def _started():
    server = Server()
    atexit.register(server.remove)
    return server


@pytest.fixture
def postgres_url():
    """A place with no ledger in it yet."""
    return shared_server().new_schema()


def sql(url, statement, parameters=None):
    """Runs SQL behind the ledger's back, and returns its rows."""
    with psycopg.connect(url, autocommit=True) as connection:
        cursor = connection.execute(statement, parameters)
        return cursor.fetchall() if cursor.description else None
