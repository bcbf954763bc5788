"""Imports test results and Shadow Reports.

Open and sealed results have one format, so only their names tell them apart. Open ones are never scored:
they go in beside the sealed results whose name matches, and otherwise not at all.
"""

import re
from functools import partial
from pathlib import Path
from typing import Any

from ...errors import Malformed, UsageError
from ...formats import files
from ...projections.shadow.readers import detect, documents
from ...projections.shadow.readers.cases import TestReport
from ...projections.shadow.report_document import ShadowReport, is_report
from ...projections.shadow.splitting import as_events, in_parts
from ...schemas.base import validate
from .source import RecognisedFile, SourceFile, Target, fingerprint

_OPEN = {"open", "public", "visible", "unsealed", "opentests", "openresults"}
_SEALED = {"sealed", "hidden", "holdout"}
_FILLERS = {"test", "tests", "result", "results", "report", "reports", "suite"}
_OPEN_NOTE = (
    "its name says that these are open tests, which are never scored. They go in with the sealed results "
    "beside them, if any. To score them all the same, use `shadow record`."
)


def recognise(source: SourceFile) -> RecognisedFile | None:
    document = source.json
    if is_report(document):
        validate(ShadowReport, document)
        return RecognisedFile("Shadow Report", partial(_load_report, {"report": document}))
    if (report := _test_report(source)) is None:
        return None
    if _is_open(Path(source.path)):
        return RecognisedFile("open-test results", None, note=_OPEN_NOTE)
    return RecognisedFile("sealed-test results", partial(_load_results, report, Path(source.path)))


def _test_report(source: SourceFile) -> TestReport | None:
    if isinstance(source.json, dict) and "Action" not in source.json:  # a stream may have one line
        is_packet = "goal" in source.json or "rounds" in source.json  # which may keep tests of its own
        return None if is_packet else documents.read(source.json)
    try:
        text = files.as_text(source.content).lstrip()
    except Malformed:
        return None  # the importer says what is wrong with a file that nobody knows
    return detect.parse_stream(text)


def _load_results(report: TestReport, path: Path, target: Target) -> None:
    data: dict[str, Any] = {"sealed": [case.as_sent() for case in report.cases]}
    if report.not_executed:
        data["not_executed"] = report.not_executed
    if opened := _open_beside(path):
        data["open"] = [case.as_sent() for case in opened.cases]
    parts = in_parts(data)
    run, event_id = _named(
        "sealed", fingerprint(list(map(fingerprint, parts)) if parts[1:] else data), target
    )
    for event in as_events(parts, run, event_id):
        target.append(event)


def _load_report(data: dict[str, Any], target: Target) -> None:
    run, event_id = _named("report", fingerprint(data), target)
    target.append({"type": "report.imported", "run": run, "id": event_id, "data": data})


def _named(kind: str, digest: str, target: Target) -> tuple[str, str]:
    """The run and the id, by which a second import adds nothing."""
    run = target.run or f"{kind}-{digest[:8]}"
    return run, f"{kind}-{fingerprint(run)}-{digest}"


def _open_beside(path: Path) -> TestReport | None:
    name = re.sub("sealed", "open", path.name, flags=re.IGNORECASE).lower()
    siblings = path.parent.iterdir() if name != path.name.lower() else ()
    try:
        return next((detect.read_report(file) for file in siblings if file.name.lower() == name), None)
    except (Malformed, UsageError):
        return None  # it is reported on its own, and does not stop this file


def _is_open(path: Path) -> bool:
    """By a word of the file's name or, if that has none, by a folder that is named for nothing else."""
    words = _words(path.stem)
    if words & (_OPEN | _SEALED):
        return bool(words & _OPEN)
    folders = (_words(folder.name) - _FILLERS for folder in path.absolute().parents[:3])
    return next((not named & _SEALED for named in folders if named == {"open"} or named & _SEALED), False)


def _words(name: str) -> set[str]:
    return {word.lower() for word in re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+", name)}
