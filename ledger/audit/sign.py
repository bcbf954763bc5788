"""The signing key's file, and the rule for its use: never sign two histories that disagree.

The last checkpoint that a key signed is kept beside it, outside the ledger, so that it outlives a
restore from an old backup.
"""

import os
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from ...errors import Tampered, Unavailable, Ungranted, UsageError, within
from ...formats import files
from ...formats.files import StrPath
from ...formats.strict_json import MIB
from ..backend import Backend
from ..local import LocalBackend
from ..stores.base import TREE
from ..stores.waiting import exclusively
from ..tlog.checkpoint import Checkpoint
from ..tlog.note import Signer
from .checks.audit import Audit
from .results import Progress
from .tree import LAST_CHECKPOINT, Tree
from .trust import AuditTrust
from .verify import log_of

_LAST = ".checkpoint"


class VerifiedLog(NamedTuple):
    """A log that passed verification."""

    size: int
    head: str
    root: bytes


def generate_key(origin: str, path: StrPath) -> str:
    """Writes a new private key to `path`, which must not exist, and returns its verifier key.

    `origin` names the ledger in its checkpoints, such as `example.com/agents`.
    """
    signer = Signer.generate(origin)
    try:
        _write_durably(Path(path), signer.secret() + "\n", os.O_EXCL, 0o600)
    except FileExistsError:
        raise UsageError(f"{path} exists, and a key is never overwritten. Name a new file.") from None
    except (FileNotFoundError, NotADirectoryError) as error:
        raise UsageError(f"cannot write {path}: {error.strerror}") from None
    except OSError as error:
        raise Unavailable(f"cannot write {path}: {error.strerror}") from error
    return str(signer.verifier)


def signer_in(key_file: StrPath) -> Signer:
    if not os.path.isfile(key_file):
        raise UsageError("the key must be the file that `keygen` wrote, and there is no such file")
    with within(files.label(key_file)):
        return Signer.parse(files.as_text(files.read_bytes(key_file, MIB)))


def sign(backend: Backend, key_file: StrPath, progress: Progress | None) -> tuple[VerifiedLog, str]:
    signer = signer_in(key_file)
    last_file = Path(os.path.realpath(key_file) + _LAST)
    with exclusively(key_file):  # two signers at once could each miss the other's checkpoint
        seen = verified(backend, _last(last_file, signer), progress, last_file)
        note = signer.sign(Checkpoint(signer.name, seen.size, seen.root).text())
        _remember(last_file, note)
        if isinstance(backend, LocalBackend):
            _offer(backend, seen, note)
    return seen, note


def verified(
    backend: Backend, last: Checkpoint | None, progress: Progress | None, last_file: Path | None = None
) -> VerifiedLog:
    with log_of(backend) as log, Audit(AuditTrust(), log.total, progress) as audit:
        audit.verify(log.entries)
        size = audit.chain.size
        roots = audit.roots(size, last.size if last else 0)
        audit.conclude()
    if last and roots.get(last.size) != last.root:
        how = f"has only {size} entries" if size < last.size else "has other entries"
        raise Tampered(
            f"this key has signed a log of {last.size} entries ({last_file}), and this one {how}. "
            "Nothing was signed. Another ledger, or an old backup that has to go on, needs a new key."
        )
    return VerifiedLog(size, audit.chain.head, roots[size])


def _last(path: Path, signer: Signer) -> Checkpoint | None:
    if not os.path.lexists(path):
        return None
    with within(str(path)):
        try:
            return Checkpoint.signed_by(files.as_text(files.read_bytes(path, MIB)), signer.verifier)
        except Tampered as error:
            raise Tampered(f"{path} should hold this key's last checkpoint, but {error}") from None


def _remember(path: Path, note: str) -> None:
    """Before the checkpoint is given out, so that none ever exists which the key has forgotten."""
    draft = path.with_name(path.name + ".new")
    try:
        _write_durably(draft, note, os.O_TRUNC, 0o666)
        draft.replace(path)
        _sync_folder(path)
    except OSError as error:
        raise Unavailable(
            f"cannot keep the checkpoint beside its key, in {path}: {error.strerror}"
        ) from error


def _offer(backend: LocalBackend, seen: VerifiedLog, note: str) -> None:
    """Leaves in the ledger what `prove` needs. A read-only copy does without."""
    with suppress(Unavailable, Ungranted, Tampered):
        with backend.store.read() as log:
            tree = Tree(log, seen.size)
            tree.catch_up()
        with backend.store.write() as transaction:
            tree.save(transaction)
            transaction.put(TREE, [(LAST_CHECKPOINT, note)])


def _write_durably(path: Path, text: str, flag: int, mode: int) -> None:
    descriptor = os.open(path, os.O_WRONLY | os.O_CREAT | flag, mode)
    try:
        with open(descriptor, "wb") as file:
            file.write(text.encode())
            file.flush()
            os.fsync(descriptor)
    except OSError:
        path.unlink()  # half a key would be in the way of the next try
        raise
    _sync_folder(path)


def _sync_folder(path: Path) -> None:
    with suppress(OSError):  # not every system can open or sync a folder
        folder = os.open(path.parent, os.O_RDONLY)
        try:
            os.fsync(folder)
        finally:
            os.close(folder)
