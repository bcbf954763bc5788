"""A synthetic team: a bare remote, developers with their own clones, ledgers and keys, and CI clones."""

import json
import os
import shutil
import subprocess
from itertools import count

import pytest

from evidence_ledger import Ledger, generate_key
from evidence_ledger.ledger.audit.sign import signer_in
from evidence_ledger.observers.git import changes
from evidence_ledger.observers.git.refs import FiledRef
from evidence_ledger.observers.git.remotes import Remote
from support.git import Repository, repository
from support.shell import Shell

__all__ = ["repository", "team"]

LINES = "".join(f"line {number}\n" for number in range(40))
CHECK = "! { test -e left.txt && test -e right.txt; } && ! test -e broken.txt\n"
POLICY = """
[checks]
tests = "sh check.sh"
[review]
protected = ["check.sh"]
[gate]
exempt = ["docs/**"]
[trust]
signers = {signers}
people = {{ maintainer = "{person}" }}
"""


def need(program):
    if not shutil.which(program) and not os.environ.get("CI"):
        pytest.skip(f"{program} is not on PATH")


class Clone(Repository):
    def __init__(self, team, name):
        super().__init__(team.folder / name)
        self.team, self.shell = team, Shell(self.root)
        self.shell.env["EVIDENCE_LEDGER"] = str(team.folder / f"{name}.db")
        Repository(team.folder).git("clone", "-q", "--template=", "--no-local", team.remote.root, name)

    def __call__(self, *arguments, **options):
        return self.shell(*arguments, **options)

    @property
    def ledger(self):
        return Ledger.open(self.shell.env["EVIDENCE_LEDGER"])

    def gate(self, *options, code=0):
        arguments = ("--base", "origin/main", "--remote", "origin", "--run-checks", "--json", *options)
        return self("gate", *arguments, code=code)


class Developer(Clone):
    def __init__(self, team, name):
        super().__init__(team, name)
        self.key_file, self.key = team.folder / f"{name}.key", team.key(name)

    def branch(self, name, **files):
        self.git("fetch", "-q")
        self.git("switch", "-q", "-C", name, "--no-track", "origin/main")
        return self.edit(**files) if files else None

    def edit(self, **files):
        for name, text in files.items():
            self.write(f"{name.replace('__', '/')}.txt", text)
        return self.commit()

    def loop(self, *arguments, run, **options):
        return self("loop", *arguments, "--run", run, **options)

    def review(self, run, *start, blocking=(), resolved=(), complete=True, check=0):
        """One round of a run, which is started unless `start` is `(None,)`."""
        if start != (None,):
            self.loop("start", f"The objective of {run}", *start, run=run)
        output = ("--summary", "Wrote it", "--artifact", "app.txt", "--actor", "coder", "--model", "gpt-5")
        self.loop("generator", *output, run=run)
        self.loop("check", run=run, code=check)
        reply = {
            "findings": {"blocking": list(blocking)},
            "checks": [{"name": "read the diff", "result": "pass"}],
            "resolved": list(resolved),
        }
        evaluator = ("--actor", "critic", "--model", "claude-opus-4")
        self.loop("evaluator", "-", *evaluator, run=run, stdin=reply)
        if complete and not blocking and not check:
            self.loop("route", "complete", "--acceptance", "It does what was asked", run=run)

    def approve(self, reason="I read it"):
        with self.ledger as ledger:
            ledger.approve("origin/main", reason=reason, key_file=self.team.person, repo=self.root)

    def push(self, *options, code=0):
        """The evidence, and then the branch."""
        done = self("push", "--key", self.key_file, *options, code=code)
        self.git("push", "-q", "-f", "origin", "HEAD")
        return done

    def file(self, content):
        """Publishes any bytes for the checked-out change, under a name that this key has signed."""
        remote = Remote(self.root, "origin")
        change = changes.change(self.root, self.git("rev-parse", "origin/main"))
        filed = FiledRef.signed(change, "any", remote.commit(content), signer_in(self.key_file))
        remote.push({filed.ref: filed.commit})
        return filed.commit

    def attest(self, run, *options):
        path = self.team.folder / f"attestation-{next(self.team.numbers)}"
        self("attest", "--run", run, "--key", self.key_file, "--output", path, *options)
        return path


class Team:
    def __init__(self, folder, policy=POLICY):
        self.folder, self.numbers, self._keys = folder, count(), {}
        self.remote = Repository.init(folder / "remote.git", "--bare")
        self.person = folder / "maintainer"
        subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", self.person], check=True)
        self.policy = policy.format(
            signers=json.dumps([self.key("first"), self.key("second")]),
            person=self.person.with_suffix(".pub").read_text().strip(),
        )
        self.first = Developer(self, "first")
        self.first.git("symbolic-ref", "HEAD", "refs/heads/main")
        self.first.write("evidence.toml", self.policy)
        self.first.write("check.sh", CHECK)
        self.first.edit(app=LINES)
        self.first.git("push", "-q", "origin", "main")

    def key(self, name):
        if name not in self._keys:
            self._keys[name] = generate_key(f"example.com/{name}", self.folder / f"{name}.key")
        return self._keys[name]

    def developer(self, name):
        return Developer(self, name)

    def ci(self, branch):
        """A fresh clone, as actions/checkout leaves one with `fetch-depth: 0`."""
        clone = Clone(self, f"ci-{next(self.numbers)}")
        clone.git("switch", "-q", "--detach", f"origin/{branch}")
        return clone

    def squash(self, branch):
        clone = self.ci("main")
        clone.git("merge", "-q", "--squash", f"origin/{branch}")
        clone.git("commit", "-q", "-m", f"Merge {branch}")
        clone.git("push", "-q", "origin", "HEAD:main")

    def rebase(self, branch):
        """As the button does it, with no developer's ledger or key."""
        clone = self.ci(branch)
        clone.git("rebase", "-q", "origin/main")
        clone.git("push", "-q", "-f", "origin", f"HEAD:{branch}")

    def refs(self):
        lines = self.remote.git("for-each-ref", "--format=%(refname) %(objectname)", "refs/evidence/")
        return dict(line.split() for line in lines.splitlines())


@pytest.fixture
def team(tmp_path, repository):
    need("ssh-keygen")
    shutil.rmtree(tmp_path / ".git")  # only the fixture's settings are wanted
    return Team(tmp_path)
