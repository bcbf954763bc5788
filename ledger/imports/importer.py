"""Finds files, tells their formats apart by content, and loads them in an order that the rules accept."""

import os
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from ...errors import Denied, Malformed, NotFound, Reason, Refused, UsageError
from ...formats import files
from ...formats.strict_json import MAX_BYTES, MIB
from ...projections.shadow.readers.detect import MAX_REPORT
from ..clerk import Clerk
from ..entry import Receipt
from ..reads import runs
from . import packets, plans, shadow
from .source import RecognisedFile, SourceFile, Target

_FORMATS = (plans.recognise, shadow.recognise, packets.recognise)
_SUFFIXES = {".json", ".jsonl", ".ndjson", ".xml"}
_UNKNOWN = (
    "is not an evidence packet, a test report, a Shadow Report, a plan, an outcome or a VerificationResult. "
    "Events go in with `append`, and an export with `restore`."
)


@dataclass(frozen=True, slots=True)
class Imported:
    """What became of one file. A refused one keeps the `added` events that came before the refusal."""

    path: str
    result: Literal["imported", "unchanged", "skipped", "refused", "malformed"]
    kind: str | None = None
    run: str | None = None
    added: int = 0
    reasons: tuple[Reason, ...] = ()


def import_files(clerk: Clerk, paths: Iterable[str], run: str | None) -> list[Imported]:
    results: list[Imported] = []
    loadable: list[tuple[str, RecognisedFile]] = []
    for path, named in _files(paths):
        try:
            found = _recognise(path)
        except (Malformed, UsageError) as error:
            results.append(Imported(path, "malformed", reasons=error.reasons))
            continue
        if found is None:  # a folder may hold other things, but a file that was named should be known
            results.append(
                Imported(path, "malformed" if named else "skipped", reasons=Malformed(_UNKNOWN).reasons)
            )
        elif found.load is None:
            results.append(
                Imported(path, "skipped", found.kind, reasons=(Reason("import.skipped", found.note),))
            )
        else:
            loadable.append((path, found))
    loadable.sort(key=lambda item: item[1].order)
    return [*(_load(clerk, path, found, run) for path, found in loadable), *results]


def _files(paths: Iterable[str]) -> Iterator[tuple[str, bool]]:
    """Each file, and whether it was named itself. Folders give their visible JSON and XML files."""
    for path in paths:
        if not os.path.isdir(path):
            yield path, True
            continue
        found = [
            file
            for file in sorted(Path(path).rglob("*"))
            if file.suffix.lower() in _SUFFIXES
            and file.is_file()
            and not any(part.startswith(".") for part in file.relative_to(path).parts)
        ]
        yield from ((str(file), False) for file in found) if found else [(path, True)]


def _recognise(path: str) -> RecognisedFile | None:
    if os.path.isdir(path):
        raise UsageError("the folder holds no .json, .jsonl or .xml file")
    source = SourceFile(path, files.read_bytes(path, MAX_REPORT))
    if len(source.content) > MAX_BYTES:  # only a test report may be this large
        if found := shadow.recognise(source):
            return found
        raise Malformed(f"larger than the limit of {MAX_BYTES // MIB} MiB")
    found = next(filter(None, (recognise(source) for recognise in _FORMATS)), None)
    if found is None and source.json_problem and not path.lower().endswith((".xml", ".jsonl", ".ndjson")):
        raise source.json_problem
    return found


def _load(clerk: Clerk, path: str, found: RecognisedFile, run: str | None) -> Imported:
    try:
        before = clerk.read(runs.size)
    except NotFound:
        before = 0
    added: set[int] = set()
    went_to = run

    def append(event: dict[str, Any]) -> Receipt:
        nonlocal went_to
        went_to = event.get("run")
        receipt = clerk.append(event)
        if receipt.seq > before:
            added.add(receipt.seq)
        return receipt

    assert found.load is not None
    try:
        found.load(Target(clerk.backend, append, run))
    except Denied:  # no fault of the file
        raise
    except (Refused, Malformed, UsageError) as error:
        result: Literal["refused", "malformed"] = "refused" if isinstance(error, Refused) else "malformed"
        return Imported(path, result, found.kind, went_to, len(added), error.reasons)
    return Imported(path, "imported" if added else "unchanged", found.kind, went_to, len(added))
