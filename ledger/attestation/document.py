"""The file: a signed note whose text is

    evidence-ledger attestation 1
    {"run": RUN, "size": SIZE, "head": HASH, "scores": {RUN: SCORE}}
    each entry on a line, in order, as `export` writes it

No checkpoint begins so, since an origin has no space. The signer vouches that, in the log with that head,
these are all the entries of each run that they name.
"""

from collections.abc import Sequence
from io import BytesIO

import msgspec

from ...errors import Malformed, Tampered, TooNew
from ...formats import files
from ...formats.strict_json import MIB
from ...projections.shadow.status import ShadowStatus
from ..audit import export
from ..entry import Entry
from ..tlog.checkpoint import as_issued
from ..tlog.note import Signer, VerifierKey, open_note, parse_note
from .contents import Contents

MAX_BYTES = 32 * MIB
_HEADING, _VERSION = "evidence-ledger attestation ", "1"


class _Preamble(msgspec.Struct, forbid_unknown_fields=True):
    run: str
    size: int
    head: str
    scores: dict[str, ShadowStatus]


def signed(contents: Contents, signer: Signer) -> bytes:
    preamble = msgspec.json.encode(_Preamble(contents.run, contents.size, contents.head, contents.scores))
    text = b"".join([preamble, b"\n", *export.lines(contents.entries)]).decode()
    content = signer.sign(f"{_HEADING}{_VERSION}\n{text}").encode()
    if len(content) > MAX_BYTES:
        raise Malformed(f"the run {contents.run!r} is past an attestation's limit of {MAX_BYTES // MIB} MiB")
    return content


def opened(content: bytes, keys: Sequence[VerifierKey]) -> Contents:
    """What one of these keys signed. The entries are not checked yet."""
    note = _note(content)
    try:
        return _parsed(open_note(note, keys, "attestation")[0])
    except Malformed as error:
        raise _damaged(error) from None


def claimed(content: bytes) -> Contents:
    """What the file says, whoever signed it."""
    note = _note(content)
    try:
        return _parsed(parse_note(note)[0])
    except Malformed as error:
        raise _damaged(error) from None


def _note(content: bytes) -> str:
    note = as_issued(files.as_text(content))
    if not note.startswith(_HEADING):
        raise Malformed("is not an attestation, which is the file that `attest --output` writes")
    return note


def _parsed(text: str) -> Contents:
    heading, preamble, lines = (*text.split("\n", 2), "")[:3]
    if heading != _HEADING + _VERSION:
        raise TooNew("the attestation")
    try:
        start = msgspec.json.decode(preamble, type=_Preamble)
        entries = [tuple(entry) for entry in export.read(BytesIO(lines.encode()))]
        typed = msgspec.convert(entries, tuple[Entry, ...])
    except (msgspec.MsgspecError, RecursionError) as error:
        raise Malformed(str(error)) from None
    return Contents(start.run, start.size, start.head, typed, start.scores)


def _damaged(error: Malformed) -> Tampered:
    return Tampered(f"the attestation was cut or changed: {error}")
