"""Who is who in a policy: this user's signing key, and the people who may approve."""

import getpass
import glob
import json
import re
import shlex
import shutil
import subprocess
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from ...errors import LedgerError, UsageError, within
from ...formats import files, sshsig
from ...formats.strict_json import MIB
from ...ledger.audit.sign import signer_in
from ...observers import git, home
from ...observers.git import policies
from ...projections.policy.file import LOGIN
from ...projections.policy.model import FILE, Policy
from . import workflows
from .settings import Changes, include, table

_AGENT_SECONDS = 10
_PLACEHOLDERS = ("WHO", "LOGIN", "OTHER-LOGIN")
_BOTS = {
    "dependabot[bot]": re.compile(r"\.github/dependabot\.ya?ml"),
    "renovate[bot]": re.compile(r"(\.github/)?renovate\.json5?|\.renovaterc(\.json5?)?"),
}
_LOCK_FILE = re.compile(
    r"(.*/)?((uv|poetry|pdm|Pipfile|Cargo|yarn)\.lock|package-lock\.json|pnpm-lock\.yaml|go\.sum)"
)


class Approver(NamedTuple):
    name: str
    key: str | None = None
    """The line of an SSH public key. Without one, `name` is a login on GitHub."""


class _SshKey(NamedTuple):
    file: Path
    line: str
    is_locked: bool
    whose: str = ""
    """The comment of a public key with no private half here, which may be a colleague's."""


def owner(root: Path) -> str:
    """A name for this user's keys, which an auditor will read."""
    known = (git.git(root, "config", "--default=", key).strip() for key in ("user.email", "user.name"))
    return _as_name(next(filter(None, known), None) or getpass.getuser())


def _as_name(text: str) -> str:
    return re.sub(r"[^\w@.-]", "-", text)


def own_key() -> str | None:
    """The verifier key of this user's signing key."""
    return str(signer_in(path).verifier) if (path := home.signing_key()).exists() else None


def how_to_join(policy: Policy, key: str) -> str:
    line = f"signers = {json.dumps([*policy.trust.signers, key], ensure_ascii=False)}"
    return f"For CI to trust your evidence, get an approver to accept this under [trust] in {FILE}: {line}"


def approver(root: Path, who: str) -> Approver:
    """A login has no dot and no slash, so anything else is a key's file."""
    if who in _PLACEHOLDERS:  # on a public repository, whoever has that login could approve
        raise UsageError(f"put a person's real login in place of {who}")
    if LOGIN.fullmatch(login := who.removeprefix("@")) and (who != login or not Path(who).is_file()):
        return Approver(login)
    if not (path := Path(who).expanduser()).is_file():
        raise UsageError(
            f"--approver takes a person's login on GitHub or an SSH key's file, and {who} is neither"
        )
    key = _ssh_key(path)
    if risk := _risk(key):
        raise UsageError(f"an agent could approve with {risk} Nothing was changed.")
    return Approver(_as_name(key.whose) or owner(root), key.line)


def add(changes: Changes, approvers: Sequence[Approver], bots: Mapping[str, Sequence[str]]) -> None:
    for bot, paths in bots.items():
        with changes.settings(FILE) as policy:
            include(policy, ("trust", "bots", bot), *paths)
    for name, key in approvers:
        with changes.settings(FILE) as policy:
            if key is None:
                include(policy, ("trust", "github"), name)
                continue
            listed = table(policy, "trust", "people")
            if sshsig.public_key(key) not in map(sshsig.public_key, listed.values()):
                names = (name, *(f"{name} ({number})" for number in range(2, len(listed) + 2)))
                listed[next(each for each in names if each not in listed)] = key


def bots(paths: Sequence[str]) -> dict[str, tuple[str, ...]]:
    """Each bot that is set up here, with the lock files. A manifest can name scripts, so it is left out."""
    locks = tuple(
        glob.escape(path) for path in paths if _LOCK_FILE.fullmatch(path) and not {*"\\{!"} & {*path}
    )
    return {bot: locks for bot, settings in _BOTS.items() if locks and any(map(settings.fullmatch, paths))}


def steps(root: Path) -> Iterator[str]:
    trust = policies.from_file(root / FILE).trust
    if not (root / workflows.GATE).exists():
        return
    if not (trust.github or trust.people):
        yield f"Before you commit, name who can clear a failing gate. {how_to_name()}"
    elif len(trust.github) == 1 and not trust.people:
        yield f"{trust.github[0]} cannot approve their own pull requests, so name one more. {how_to_name()}"


def how_to_name() -> str:
    safe = (shlex.quote(str(key.file)) for key in _own_ssh_keys() if not _risk(key))
    key = next(safe, "the file of an SSH key that needs a passphrase or a touch")
    return f"Run `evidence-ledger init --approver WHO`, with a login on GitHub or {key}."


def exposed(policy: Policy) -> Iterator[str]:
    """The listed keys that an agent on this machine could sign with."""
    own = {sshsig.public_key(key.line): key for key in _own_ssh_keys()}
    for name, line in policy.trust.people.items():
        if risk := _risk(own.get(sshsig.public_key(line)) or _SshKey(Path("their key"), line, True)):
            yield f"An agent could approve as {name}, with {risk}"


def _ssh_key(path: Path) -> _SshKey:
    """Reads either half of a pair. Only the private half shows what guards it, except for a security key."""
    text = files.as_text(files.read_bytes(path, MIB))
    with within(str(path)):
        if text.lstrip().startswith("-----"):
            return _SshKey(path, *sshsig.private_key(text))
        fingerprint = sshsig.public_key(text)
    if path.suffix == ".pub" and path.with_suffix("").is_file():
        key = _ssh_key(path.with_suffix(""))
        if sshsig.public_key(key.line) == fingerprint:
            return key
    if not sshsig.is_security_key(text):
        step = "Its owner runs this, or adds it under trust.people by hand."
        raise UsageError(f"{path} has no private half beside it, to show that it needs a passphrase. {step}")
    return _SshKey(path, " ".join(text.split()[:2]), False, " ".join(text.split()[2:]))


def _risk(key: _SshKey) -> str | None:
    """Why no person has to be there when it signs. A security key's signature counts only with a touch."""
    if sshsig.is_security_key(key.line):
        return None
    if not key.is_locked:
        return f"{key.file}, which has no passphrase. Give it one with `ssh-keygen -p`, or use another key."
    if key.line.split()[1] in _loaded():
        return f"{key.file}, which ssh-agent holds. Keep a key for approvals alone, and never load it."
    return None


def _loaded() -> list[str]:
    if not shutil.which("ssh-add"):
        return []
    try:
        asked = subprocess.run(
            ["ssh-add", "-L"], stdin=subprocess.DEVNULL, capture_output=True, timeout=_AGENT_SECONDS
        )
    except subprocess.TimeoutExpired:
        raise UsageError("ssh-agent does not answer, so nobody can tell which keys it holds") from None
    return asked.stdout.decode(errors="replace").split()


def _own_ssh_keys() -> Iterator[_SshKey]:
    for path in sorted(Path.home().glob(".ssh/*")):
        if path.is_file():
            with suppress(LedgerError):  # most files there are no keys
                yield _ssh_key(path)
