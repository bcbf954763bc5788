"""An export's attachments: a folder with a file for each, which is named by its digest.

A file holds the salt and then the content, so its name is its SHA-256. An attachment's name is never a path.
"""

import os
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from ...errors import Unavailable, UsageError, cannot
from ...formats.files import StrPath
from ..attachments import Attachment, Source, parts_of


def source(folder: StrPath | None) -> Source:
    """Without a folder, every attachment is absent."""
    if folder is None:
        return lambda _: ()
    if not os.path.isdir(folder):
        raise UsageError(f"{folder} is not a folder. Name the one that `export --attachments` made.")

    def kept(attachment: Attachment) -> Iterator[bytes]:
        path = Path(folder, attachment.digest)
        with cannot(f"read {path}"):
            if path.is_file():
                with path.open("rb") as file:
                    yield from parts_of(file)

    return kept


@contextmanager
def new_folder(folder: StrPath) -> Iterator[Path]:
    """Gives a draft to fill, which gets the folder's name once it is whole. Only its owner can read it."""
    path = Path(folder).resolve()
    with cannot(f"write {folder}"):
        if path.exists() and (not path.is_dir() or any(path.iterdir())):
            raise UsageError(f"{folder} exists, and evidence is never overwritten. Name a new folder.")
        beside = tempfile.TemporaryDirectory(".partial", ".", path.parent)
    with beside, cannot(f"write {folder}", Unavailable):
        (draft := Path(beside.name, "draft")).mkdir(0o700)
        yield draft
        os.replace(draft, path)


def write(folder: Path, attachment: Attachment, kept: Iterable[bytes]) -> None:
    with open(folder / attachment.digest, "wb") as file:
        file.writelines(kept)
        file.flush()
        os.fsync(file.fileno())
