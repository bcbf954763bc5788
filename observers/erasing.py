"""`redact`, beyond the ledger: in its other files on this machine, and on git's remotes."""

import json
import os
import shlex
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from ..errors import LedgerError, NotFound, Reason, Unavailable, UsageError
from ..formats import strict_json
from ..formats.inert import inert
from ..formats.search import Search
from ..ledger.attachments import PART
from ..ledger.attestation import document
from ..ledger.audit import redact
from ..ledger.audit.redact_text import redact_text
from ..ledger.audit.results import Erased, Progress, PublishedCopies, Redacted
from ..ledger.clerk import Clerk
from ..ledger.erasure import MARKER
from ..ledger.local import LocalBackend
from ..ledger.stores.waiting import exclusively
from .git import find_commit, git, refs
from .git.remotes import Remote
from .home import RESULTS, SIDE_FILES, STATE, Checkout, checkout_at
from .hooks import intake
from .loop import inbox

SHORTEST, LONGEST = 4, 10_000
_SQLITE = b"SQLite format 3\0"
_FETCHED_TOGETHER = 200


def erase_text(clerk: Clerk, folder: Path, text: str, reason: str, progress: Progress | None) -> Erased:
    """`folder` is in the repository whose hooks and remotes are meant, if it is in any."""
    if not SHORTEST <= len(text := text.strip()) <= LONGEST:
        raise UsageError(f"the text must have {SHORTEST} to {LONGEST} characters. Nothing was erased.")
    search, checkout = Search([text]), checkout_at(folder)
    redact.check_reason(reason, search.in_text(reason))
    _take_in(clerk)
    done = _in_ledger(clerk, search, reason, progress, has_home=bool(_homes(clerk, checkout)))
    other = _outside(clerk, checkout, search, search)
    return replace(done, files=other.files, left=done.left + other.left, published=other.published)


def erase_at(
    clerk: Clerk,
    folder: Path | None,
    seq: int,
    pointers: Sequence[str],
    reason: str,
    progress: Progress | None,
    everywhere: bool | None,
) -> Redacted:
    """As `erase_text`, for the text at pointers into an entry."""
    backend = clerk.local("redact")
    outside = partial(_outside, clerk, checkout_at(folder) if folder else None)
    _take_in(clerk)
    return redact.redact(backend, clerk.recorder, seq, pointers, reason, progress, everywhere, outside)


def _take_in(clerk: Clerk) -> None:
    if isinstance(clerk.backend, LocalBackend):
        with suppress(LedgerError):  # a reply that still waits, and holds the text, is named later
            intake.take_in(clerk)


def _outside(clerk: Clerk, checkout: Checkout | None, search: Search, on_remotes: Search) -> Erased:
    homes, files, left = _homes(clerk, checkout), [], []
    published: list[PublishedCopies] = []
    for path in _files(homes | {inbox.folder()}, clerk.file):
        if search.in_text(path.name):
            left.append(
                Reason("redaction.name", f"it is in the name of a file in {inert(str(path.parent))}.")
            )
        with suppress(FileNotFoundError):  # a hook may forget an old note meanwhile
            if not search.in_bytes(_parts(path)):
                continue
            if path.parent == inbox.folder():  # its findings would go with the text
                said = f"it is in {inert(str(path))}, an evaluator's reply that waits for its ledger."
                advice = "Have `status` record it there, and then run this on that ledger."
                left.append(Reason("redaction.other_file", f"{said} {advice}"))
            elif _is_the_hooks(path):
                _erase_in(path, search)
                files.append(inert(str(path)))
            else:
                advice = "If that is a ledger, name it with --ledger. Otherwise delete it."
                left.append(Reason("redaction.other_file", f"it is in {inert(str(path))}. {advice}"))
    files += map(inert, _forget_results(search) if checkout or homes else ())
    for name in git(checkout.root, "remote").split() if checkout and on_remotes else ():
        assert checkout is not None
        try:
            published += _published(Remote(checkout.root, name, pushing=True), on_remotes)
        except Unavailable as error:
            left.append(Reason("redaction.remote_unread", f"{name} may still hold the text: {error}"))
    return Erased(files=tuple(files), left=tuple(left), published=tuple(published))


def _in_ledger(
    clerk: Clerk, search: Search, reason: str, progress: Progress | None, has_home: bool
) -> Erased:
    """The hooks write their files on this machine before there is any ledger, and wherever it is."""
    if has_home and not isinstance(clerk.backend, LocalBackend):
        advice = f"{clerk.location} is a service, and was not searched. Run this on its database too."
        return Erased(left=(Reason("redaction.needs_database", advice),))
    try:
        return redact_text(clerk.local("redact"), clerk.recorder, search, reason, progress)
    except NotFound:
        if (
            has_home
            and clerk.file
            and clerk.file.resolve().is_relative_to(Path(STATE).expanduser().resolve())
        ):
            return Erased()
        raise


def _homes(clerk: Clerk, checkout: Checkout | None) -> set[Path]:
    """The repository's folder, and the one that holds this ledger, if it is a repository's."""
    homes = {checkout.home.resolve()} if checkout and checkout.home else set()
    if clerk.file and (home := clerk.file.resolve().parent).parent == Path(STATE).expanduser().resolve():
        homes.add(home)
    return homes


def _files(homes: set[Path], ledger_file: Path | None) -> list[Path]:
    """All but this ledger's own. A sandboxed agent may write in the folder, so no link is followed."""
    ledger = {f"{ledger_file.resolve()}{end}" for end in ("", *SIDE_FILES)} if ledger_file else set()
    paths = (Path(place, name) for home in homes for place, _, names in os.walk(home) for name in names)
    return sorted(path for path in paths if path.is_file() and not (path.is_symlink() or str(path) in ledger))


def _forget_results(search: Search) -> Iterator[str]:
    """Kept test results may hold the text. An edited file would mislead, and a lost one is made again."""
    for path in _files({Path(RESULTS).expanduser()}, None):
        with suppress(FileNotFoundError):
            if search.in_bytes(_parts(path)):
                path.unlink()
                yield str(path)


def _is_the_hooks(path: Path) -> bool:
    """To write in another database would ruin it, and a file with a second name may be anyone's."""
    is_database = path.name.endswith(SIDE_FILES) or next(_parts(path), b"").startswith(_SQLITE)
    return not is_database and path.stat().st_nlink == 1


def _erase_in(path: Path, search: Search) -> None:
    """In place and under the hooks' own lock. The file keeps its time, which tells when its hook fired."""
    with exclusively(path):
        before = path.stat()
        content = _blanked_json(path, search) if before.st_size <= strict_json.MAX_BYTES else None
        with path.open("wb") as file:
            file.write(content or MARKER.encode())
            file.flush()
            os.fsync(file.fileno())
        os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))


def _blanked_json(path: Path, search: Search) -> bytes | None:
    def blanked(value: Any) -> Any:
        if isinstance(value, dict):
            return {blanked(key): blanked(member) for key, member in value.items()}
        if isinstance(value, list):
            return [*map(blanked, value)]
        if isinstance(value, str):
            return MARKER if search.in_text(value) else value
        return 0 if search.in_text(json.dumps(value)) else value

    try:
        content = json.dumps(blanked(json.loads(path.read_bytes()))).encode()
    except (ValueError, RecursionError):
        return None
    return b"{}" if search.in_bytes([content]) else content


def _parts(path: Path) -> Iterator[bytes]:
    with path.open("rb") as file:
        yield from iter(lambda: file.read(PART), b"")


def _published(remote: Remote, search: Search) -> Iterator[PublishedCopies]:
    listed = dict(remote.refs(refs.PREFIX))
    commits, holding = [*dict.fromkeys(listed.values())], set()
    for start in range(0, len(commits), _FETCHED_TOGETHER):
        found = remote.read(commits[start : start + _FETCHED_TOGETHER], document.MAX_BYTES)
        holding |= {
            commit for commit, file in found.items() if isinstance(file, bytes) and search.in_bytes([file])
        }
    if names := tuple(refs.PREFIX + name for name, commit in listed.items() if commit in holding):
        steps = [["git", "push", "--delete", remote.name, *names]]
        if any(find_commit(remote.root, commit) for commit in holding):  # an earlier release's `push` left it
            steps.append(["git", "gc", "--prune=now"])
        steps.append(["evidence-ledger", "push", remote.name])
        yield PublishedCopies(remote.name, names, " && ".join(map(shlex.join, steps)))
