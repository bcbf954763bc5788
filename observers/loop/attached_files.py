"""Outside git, an output's revision is a hash of the files that were attached to it."""

import os
from collections.abc import Mapping
from hashlib import file_digest, sha256
from pathlib import Path

from ...errors import cannot
from ...ledger.write.uploads import Attachments
from ...projections.loops.reads import OF_FILES


def noted(folder: Path, attachments: Attachments) -> tuple[str, dict[str, str]]:
    """The revision, and where each file lies from `folder`. Bytes are later looked for under their name."""
    paths = {
        name: name if isinstance(each, bytes) else Path(os.path.relpath(each, folder)).as_posix()
        for name, each in attachments.items()
    }
    return _revision(attachments), paths


def revision_now(folder: Path, paths: Mapping[str, str]) -> str:
    return _revision({name: folder / path for name, path in paths.items()})


def _revision(attachments: Attachments) -> str:
    lines = (f"{_digest(attachments[name])} {name}\n" for name in sorted(attachments))
    return OF_FILES + sha256("".join(lines).encode(errors="replace")).hexdigest()


def _digest(content: bytes | str | os.PathLike[str]) -> str:
    if isinstance(content, bytes):
        return sha256(content).hexdigest()
    if not os.path.isfile(content):  # a pipe can be read only once, and that is for the attachment
        return "absent"
    with cannot(f"read {os.fspath(content)}"), open(content, "rb") as file:
        return file_digest(file, "sha256").hexdigest()
