"""`anchor`: has a checkpoint stamped by an outside authority, checks the token, and records it."""

import time
from urllib.parse import urlsplit

import httpx
from rfc3161_client import HashAlgorithm, TimestampRequestBuilder

from ...errors import Malformed, Reason, Refused, Tampered, Unavailable, UsageError
from ...formats.files import StrPath
from ...formats.strict_json import MIB
from ...schemas.event_types import ANCHORED
from ..local import LocalBackend
from ..remote.proxies import transport_to
from ..tlog import timestamp
from ..tlog.checkpoint import Checkpoint
from ..tlog.note import to_base64
from ..write.draft import own_draft
from . import sign
from .results import Anchored, Progress
from .trust import authority_in

_UNSIGNED_ORIGIN = "evidence-ledger"
_MAX_SECONDS = 3600
_NOTHING = "Nothing was recorded."


def anchor(
    backend: LocalBackend,
    recorder: str,
    url: str,
    certificate: StrPath,
    key_file: StrPath | None,
    timeout: float,
    progress: Progress | None,
) -> Anchored:
    """No lock is held while the authority is asked, so a slow one delays no writer."""
    authority = _without_secrets(url)
    if not 0 < timeout <= _MAX_SECONDS:
        raise UsageError(f"the timeout must be above 0 and at most {_MAX_SECONDS} seconds, not {timeout}")
    certificates = authority_in(certificate)
    if key_file is None:
        seen = sign.verified(backend, None, progress)
        text = Checkpoint(_UNSIGNED_ORIGIN, seen.size, seen.root).text()
    else:
        seen, text = sign.sign(backend, key_file, progress)
    if not seen.size:
        raise UsageError("the ledger is empty, so there is nothing to anchor")
    response, token = _stamp(url, authority, text.encode(), timeout)
    token.check_signer([certificates])
    data = {
        "size": seen.size,
        "stamped_at": token.stamped_at,
        "checkpoint": text,
        "token": to_base64(response),
        "authority": authority,
    }
    with backend.writer.appending() as appender:
        if list(appender.transaction.hashes(seen.size - 1, seen.size)) != [seen.head]:
            raise Tampered(f"the ledger was replaced while the authority was asked. {_NOTHING}")
        receipt = appender.add(own_draft(ANCHORED, "", data, recorder))
    return Anchored(receipt, seen.size, token.stamped_at)


def _stamp(url: str, authority: str, content: bytes, timeout: float) -> tuple[bytes, timestamp.Timestamp]:
    request = TimestampRequestBuilder().data(content).hash_algorithm(HashAlgorithm.SHA256).build()
    try:
        response = _post(url, request.as_bytes(), timeout)
        token = timestamp.Timestamp(response)
    except httpx.TimeoutException:
        raise Unavailable(f"{authority} did not answer within {timeout:g} seconds. {_NOTHING}") from None
    except httpx.HTTPError as error:
        raise Unavailable(f"cannot reach {authority}: {error}. {_NOTHING}") from None
    except timestamp.Declined as error:
        raise Unavailable(f"{authority} gave no timestamp. It says: {error}. {_NOTHING}") from None
    except Malformed as error:
        raise Unavailable(f"the answer of {authority} is no timestamp: {error}. {_NOTHING}") from None
    if not token.covers(content) or token.nonce != request.nonce:
        what = "another request" if token.covers(content) else "other bytes than this checkpoint"
        raise Refused([Reason("anchor.mismatch", f"{authority} sent a token for {what}. {_NOTHING}")])
    return response, token


def _post(url: str, request: bytes, timeout: float) -> bytes:
    # The client's timeout is for each read, so an answer that trickles needs a deadline of its own.
    deadline, answer = time.monotonic() + timeout, b""
    headers = {"Content-Type": "application/timestamp-query", "Accept-Encoding": "identity"}
    with (
        httpx.Client(transport=transport_to(httpx.URL(url), httpx.create_ssl_context)) as client,
        client.stream("POST", url, content=request, headers=headers, timeout=timeout) as response,
    ):
        if response.status_code != httpx.codes.OK:
            raise Malformed(f"it has the HTTP status {response.status_code}")
        for chunk in response.iter_raw():
            if len(answer := answer + chunk) > MIB:
                raise Malformed("it is larger than 1 MiB")
            if time.monotonic() > deadline:
                raise httpx.ReadTimeout("")
    return answer


def _without_secrets(url: str) -> str:
    """The URL as it may be recorded and shown: a password or a query may hold a credential."""
    try:
        parts = urlsplit(url)
        if parts.scheme in ("http", "https") and httpx.URL(url).host and parts.port != 0:
            return f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}{parts.path}"
    except (ValueError, httpx.InvalidURL):
        pass
    raise UsageError("the timestamp authority must be an http:// or https:// URL")
