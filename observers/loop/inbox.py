"""An evaluator's reply is put on the disk first, and removed once the ledger has it.

So a ledger that is busy or away loses no review: whoever next wants a verdict on this machine takes in what
is waiting. They all look here, so this imports nothing of weight.
"""

import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from hashlib import sha256
from pathlib import Path
from typing import Any

import msgspec

from ...errors import UsageError, cannot
from ...formats import files
from ...ledger.clerk import Clerk
from ...ledger.stores.waiting import exclusively
from ..home import STATE


class Briefing(msgspec.Struct, frozen=True):
    """What an evaluator was handed. Its review is of this code, and of no other."""

    run: str
    text: str
    tree: str
    base: str | None
    change_id: str
    started: int
    """The position of its `evaluator.started`."""
    briefed_at: int
    prompts: tuple[str, ...]
    listing: str | None = None
    since: dict[str, Any] | None = None
    """The part of the change that it was shown, as its event has that. None if it was shown all."""


class KeptReply(msgspec.Struct, frozen=True, kw_only=True):
    """What an evaluator said, as it came."""

    id: str
    """The id that its event gets, so that it is never recorded twice."""
    text: str
    recorder: str
    root: bytes
    by: dict[str, str] | None
    briefing: Briefing | None
    earlier: tuple[str, ...] = ()
    """What it said before it was asked again."""
    problem: str | None = None
    command: tuple[str, ...] = ()
    agent: str | None = None
    session: str | None = None
    told: str = ""
    """What the agent that started it said to it."""
    is_follow_up: bool = False
    """It had answered its brief already, and was given more to do."""
    is_asked_again: bool = False
    """A fuller reply may yet take its place."""

    @property
    def folder(self) -> Path:
        return Path(os.fsdecode(self.root))


class _Sealed(msgspec.Struct):
    reply: KeptReply
    seal: str


def folder() -> Path:
    return Path(STATE, "inbox").expanduser()


def path_of(clerk: Clerk, reply_id: str) -> Path:
    return folder() / f"{_key(clerk)}-{reply_id}.json"


def waiting(clerk: Clerk) -> list[Path]:
    """Oldest first."""
    try:
        found = [path for path in folder().iterdir() if path.suffix == ".json"]
    except (FileNotFoundError, NotADirectoryError, PermissionError, RuntimeError):  # a user with no home
        return []
    key = _key(clerk) if found else ""
    return sorted(path for path in found if path.name.startswith(key))


def keep(clerk: Clerk, reply: KeptReply) -> Path:
    with cannot(f"write in {folder()}"):
        folder().mkdir(mode=0o700, parents=True, exist_ok=True)
    with files.new_file(str(path := path_of(clerk, reply.id))) as draft:
        Path(draft).write_bytes(msgspec.json.encode(_Sealed(reply, _seal(reply))))
    return path


def read(path: Path) -> tuple[KeptReply, bool]:
    """The reply, and whether it was kept under this process's token.

    The judged code is not given that token. It could write here, and would then approve itself.
    """
    try:
        kept = msgspec.json.decode(path.read_bytes(), type=_Sealed)
    except msgspec.DecodeError as error:
        raise UsageError(f"{path} is damaged ({error}). Read what it says, and then delete it.") from None
    return kept.reply, kept.seal == _seal(kept.reply)


@contextmanager
def taking(path: Path) -> Iterator[bool]:
    """Whether it is still there, once no other process is at it. It goes if the block ends well."""
    with ExitStack() as stack:
        with suppress(FileNotFoundError):
            stack.enter_context(exclusively(path))
        yield path.exists()
        if os.name != "posix":  # an open file cannot be removed there
            stack.close()
        path.unlink(missing_ok=True)


def _key(clerk: Clerk) -> str:
    return sha256(os.fsencode(os.path.realpath(clerk.file) if clerk.file else clerk.location)).hexdigest()[
        :16
    ]


def _seal(reply: KeptReply) -> str:
    import hmac

    token = os.fsencode(os.environ.get("EVIDENCE_LEDGER_TOKEN", ""))
    return hmac.digest(token, msgspec.json.encode(reply), "sha256").hex()
