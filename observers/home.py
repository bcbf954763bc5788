"""Where things are kept on this machine: a folder for each guarded repository, and one signing key.

A repository's folder lies outside it, so all its worktrees share one ledger, and no git command deletes
that. Inside `.git` would do as well, but for Codex: its sandbox keeps `.git` read-only, and no committed
setting can name that folder from every worktree. A file in `.git` names the folder, so a repository can move.

Hooks come here at every prompt, so nothing here starts git.
"""

import os
from pathlib import Path
from typing import NamedTuple

STATE = "~/.local/state/evidence-ledger"
"""Committed sandbox settings name it, so no variable moves it."""
RESULTS = f"{STATE}/test-results"
DEFAULT_LEDGER = "evidence.db"
SIDE_FILES = ("-wal", "-shm", "-journal", "-lock", "-turnstile")
"""The endings of the files that lie beside a SQLite ledger."""
_POINTER = "evidence-ledger"


class Checkout(NamedTuple):
    root: Path
    shared: Path
    """The git folder that all the repository's worktrees have in common."""

    @property
    def home(self) -> Path | None:
        """The repository's folder, once `init` or a hook has made it."""
        try:
            name = os.fsdecode((self.shared / _POINTER).read_bytes()).strip().partition("\n")[0]
        except FileNotFoundError:
            return None
        return Path(STATE).expanduser() / Path(name).name if name else None

    def make_home(self) -> Path:
        """Its name is random, so a new project in a deleted one's place gets none of that one's ledger."""
        while (home := self.home) is None:
            name = (self.shared.parent if self.shared.name == ".git" else self.shared).name
            # Two hooks may come at once. Each adds a line, and both go by the first.
            with (self.shared / _POINTER).open("ab", buffering=0) as pointer:
                pointer.write(os.fsencode(f"{'-'.join(name.split())[:60]}-{os.urandom(8).hex()}\n"))
        home.mkdir(mode=0o700, parents=True, exist_ok=True)
        return home


def checkout_at(folder: Path) -> Checkout | None:
    """The working tree that holds `folder`, by the files that gitrepository-layout(5) describes."""
    folder = folder.resolve()
    for root in (folder, *folder.parents):
        own = root / ".git"
        if own.is_file():
            own = root / os.fsdecode(own.read_bytes()).removeprefix("gitdir:").strip()
        if (own / "HEAD").exists():
            common = own / "commondir"
            shared = own / os.fsdecode(common.read_bytes()).strip() if common.exists() else own
            return Checkout(root, shared.resolve())
    return None


def shared_ledger(folder: Path) -> Path | None:
    checkout = checkout_at(folder)
    home = checkout.home if checkout else None
    return home / "ledger.db" if home else None


def signing_key() -> Path:
    """It lies apart from the ledgers, where a sandboxed agent may write."""
    return Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config", "evidence-ledger/signing.key")
