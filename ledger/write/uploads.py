"""Attachments on their way in. Each is copied and hashed before the write lock is taken.

So a slow pipe keeps no other writer waiting, and a file that changes meanwhile cannot differ from its digest.

A repeat that brings a new attachment is no retry. It is refused if it has the same `id`, or repeats a
recorded plan, result or outcome, and is otherwise a new event. Once an attachment is erased, any bytes of its
name and size count as the same.
"""

import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from hashlib import sha256
from io import BytesIO
from pathlib import Path
from typing import IO, Any

from ...errors import Malformed, Unavailable, UsageError, cannot
from ...formats.files import StrPath
from ...formats.strict_json import MIB
from ...schemas.names import check_name
from ..attachments import MAX_BYTES, MAX_COUNT, PART, SALT, Attachment

Attachments = Mapping[str, bytes | StrPath]
"""By name, the bytes themselves or the path of a file."""
_IN_MEMORY = 64 * 1024


class Upload:
    """One attachment. Its `file` holds the content alone."""

    def __init__(self, name: str, file: IO[bytes]) -> None:
        self.name, self.file, self.size = name, file, 0
        self.salt = os.urandom(SALT)
        self.hash = sha256(self.salt)

    def content(self) -> Iterator[bytes]:
        self.file.seek(0)
        return iter(lambda: self.file.read(PART), b"")

    def kept(self) -> Iterator[bytes]:
        """The salt and then the content, as a store keeps them."""
        yield self.salt
        yield from self.content()

    def is_same_as(self, stored: Attachment, salt: bytes | None) -> bool:
        """Without the salt, nothing but the size is left to compare with."""
        if salt is None or self.size != stored.size:
            return self.size == stored.size
        digest = sha256(salt)
        for part in self.content():
            digest.update(part)
        return digest.hexdigest() == stored.digest


class Uploads(ExitStack):
    """One event's attachments, held to the limits as they arrive. They last until it is closed."""

    def __init__(self) -> None:
        super().__init__()
        self.all: list[Upload] = []
        self._size = 0

    def begin(self, name: str) -> None:
        import tempfile  # most commands attach nothing, and start faster without it

        check_name(name, "an attachment's name")
        if any(upload.name == name for upload in self.all):
            raise Malformed(f"two attachments are named {name!r}")
        _check_limits(len(self.all) + 1, self._size)
        file = tempfile.SpooledTemporaryFile(_IN_MEMORY)  # noqa: SIM115 (closed with this stack)
        self.all.append(Upload(name, self.enter_context(file)))

    def write(self, part: bytes) -> None:
        """Adds to the one that was begun last."""
        self._size += len(part)
        _check_limits(len(self.all), self._size)
        upload = self.all[-1]
        upload.size += len(part)
        upload.hash.update(part)
        with cannot("use the temporary folder", Unavailable):
            upload.file.write(part)
            upload.file.flush()


@contextmanager
def uploaded(attachments: Attachments) -> Iterator[tuple[Upload, ...]]:
    """What is past a limit is refused before any of it is read, where its size can be told."""
    if not isinstance(attachments, Mapping) or not all(
        isinstance(name, str) and isinstance(given, bytes | str | os.PathLike)
        for name, given in attachments.items()
    ):
        raise Malformed("attachments: should map each name to bytes, or to the path of a file")
    _check_limits(len(attachments), sum(_size(name, given) for name, given in attachments.items()))
    with Uploads() as uploads:
        for name, given in attachments.items():
            uploads.begin(name)
            with (
                _reading(name, given),
                BytesIO(given) if isinstance(given, bytes) else open(given, "rb") as file,
            ):
                while part := file.read(PART):
                    uploads.write(part)
        yield tuple(uploads.all)


def listed(uploads: Sequence[Upload]) -> dict[str, Any]:
    """What the entry says of them."""
    return {upload.name: {"digest": upload.hash.hexdigest(), "size": upload.size} for upload in uploads}


def _size(name: str, given: bytes | StrPath) -> int:
    with _reading(name, given):
        return len(given) if isinstance(given, bytes) else Path(given).stat().st_size


@contextmanager
def _reading(name: str, given: bytes | StrPath) -> Iterator[None]:
    """The message leaves the path out, since text that was meant as the content may stand in its place."""
    try:
        yield
    except (OSError, ValueError) as error:
        cause = error.strerror if isinstance(error, OSError) else "its path is not one"
        hint = " A string is a path: give text as bytes." if isinstance(given, str) else ""
        raise UsageError(f"cannot read the attachment {name[:256]!r}: {cause}.{hint}") from None


def _check_limits(count: int, size: int) -> None:
    if count > MAX_COUNT:
        raise Malformed(f"an event may have {MAX_COUNT} attachments. Put the files in an archive.")
    if size > MAX_BYTES:
        raise Malformed(
            f"the attachments are larger than the limit of {MAX_BYTES // MIB} MiB for one event. "
            "Compress them, or record a digest and a link."
        )
