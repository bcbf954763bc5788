"""An event with its attachments, as `multipart/form-data`. Memory stays flat, however large they are."""

from io import BufferedIOBase
from urllib.parse import unquote

from python_multipart import MultipartParser
from python_multipart.exceptions import FormParserError
from python_multipart.multipart import parse_options_header

from ..errors import Malformed
from ..formats import strict_json
from ..ledger import attachments
from ..ledger.remote.routes import ATTACHMENT_PART, EVENT_PART
from ..ledger.write.uploads import Uploads
from .bodies import MAX_JSON

MAX_FORM = MAX_JSON + attachments.MAX_BYTES + strict_json.MIB  # the last is for the parts' headers
_PARTS = f"the form takes one part named {EVENT_PART}, and files in parts named {ATTACHMENT_PART}"


def read(body: BufferedIOBase, content_type: str, uploads: Uploads) -> bytes:
    """Adds the form's attachments to `uploads`, and returns its event."""
    if not (boundary := parse_options_header(content_type)[1].get(b"boundary")):
        raise Malformed("Content-Type: lacks the form's boundary")
    form = _Form(uploads)
    try:
        parser = MultipartParser(
            boundary,
            {
                "on_header_field": lambda data, start, end: form.field.extend(data[start:end]),
                "on_header_value": lambda data, start, end: form.value.extend(data[start:end]),
                "on_header_end": form.end_header,
                "on_headers_finished": form.begin_part,
                "on_part_data": lambda data, start, end: form.write(data[start:end]),
                "on_end": form.end,
            },
        )
        while piece := body.read(attachments.PART):
            parser.write(piece)
    except FormParserError:
        raise Malformed("the request's body is not the multipart form that its Content-Type says") from None
    if not form.has_ended:  # or an attachment could be stored cut short
        raise Malformed("the form is cut short: it lacks its last boundary")
    if form.event is None:
        raise Malformed(_PARTS)
    return bytes(form.event)


class _Form:
    def __init__(self, uploads: Uploads) -> None:
        self.field, self.value = bytearray(), bytearray()
        self.event: bytearray | None = None
        self.has_ended = False
        self._uploads = uploads
        self._headers: dict[bytes, bytes] = {}
        self._in_event = False

    def end_header(self) -> None:
        self._headers[bytes(self.field.lower())] = bytes(self.value)
        self.field.clear()
        self.value.clear()

    def begin_part(self) -> None:
        headers, self._headers = self._headers, {}
        if headers.get(b"content-transfer-encoding", b"binary").lower() not in (b"binary", b"8bit", b"7bit"):
            raise Malformed("Content-Transfer-Encoding: send each part as it is")
        options = parse_options_header(headers.get(b"content-disposition"))[1]
        part = options.get(b"name", b"").decode(errors="replace")
        self._in_event = part == EVENT_PART
        if self._in_event and self.event is None:
            self.event = bytearray()
        elif part == ATTACHMENT_PART and b"filename" in options:
            name = options[b"filename"].decode(errors="surrogateescape")
            self._uploads.begin(unquote(name, errors="surrogateescape"))
        else:
            raise Malformed(_PARTS)

    def write(self, piece: bytes) -> None:
        if self.event is None or not self._in_event:
            self._uploads.write(piece)
        elif len(self.event) + len(piece) > MAX_JSON:
            raise Malformed(f"the event is larger than {strict_json.MAX_BYTES // strict_json.MIB} MiB")
        else:
            self.event += piece

    def end(self) -> None:
        self.has_ended = True
