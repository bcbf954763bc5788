"""Requests to the service: with the token, tried again with backoff, and failing as this package's errors."""

import math
import os
import random
import re
import tempfile
import time
from contextlib import closing, suppress
from email.utils import parsedate_to_datetime
from functools import lru_cache
from typing import IO

import httpx
import msgspec

from ...errors import (
    Denied,
    LedgerError,
    Malformed,
    NotFound,
    Reason,
    Refused,
    Tampered,
    Unavailable,
    UsageError,
)
from ...formats.strict_json import MIB
from . import releases
from .proxies import transport_to
from .releases import RELEASE

TOKEN = "EVIDENCE_LEDGER_TOKEN"
PATIENCE = "EVIDENCE_LEDGER_RETRY_SECONDS"
_DEFAULT_PATIENCE = "15"
_FIRST_PAUSE, _LONGEST_PAUSE = 0.1, 2.0
_TIMEOUT = httpx.Timeout(300, connect=10)  # a large batch, or a replay to a past point, takes minutes
_LEAST_TIMEOUT = 1.0
_WORTH_A_RETRY = {408, 429, 502, 503, 504}
_ERRORS = {kind._code: kind for kind in (Malformed, UsageError, NotFound, Denied, Tampered, Unavailable)}
_HEADERS = {"User-Agent": "evidence-ledger", "Accept-Encoding": "gzip", releases.HEADER: RELEASE}
_url = lru_cache(16)(httpx.URL)  # parsing one is a tenth of the work of a request


class _Problem(msgspec.Struct):
    reasons: list[Reason]


class Transport:
    def __init__(self, url: str, wait: float | None) -> None:
        """`wait` cuts short both the wait for an answer and the retries."""
        base = _base(url)
        self.location = str(base).rstrip("/")
        self._patience, self._wait = _patience(), math.inf if wait is None else wait
        timeout = _TIMEOUT if wait is None else httpx.Timeout(max(wait, _LEAST_TIMEOUT))
        self.answer_seconds = timeout.read or math.inf
        self._timeouts = {"timeout": timeout.as_dict()}
        self._headers = _HEADERS | _authorization()
        # It follows no redirect, so the token goes to this address alone.
        self._wire = transport_to(base)
        self.release: str | None = None
        """The service's, as its last answer gave it."""

    def send(
        self, method: str, target: str, body: bytes | IO[bytes] = b"", headers: dict[str, str] | None = None
    ) -> IO[bytes]:
        """The whole answer, as a file for the caller to close. The request must be safe to repeat."""
        backoff = _Backoff(self._patience, time.monotonic() + self._wait)
        while True:
            answer = spool()
            try:
                self._try(method, target, body, self._headers | (headers or {}), answer)
            except BaseException as error:
                answer.close()
                if not isinstance(error, _Passing):
                    raise
                if not backoff.waited(error.retry_after):
                    raise Unavailable(*error.args) from None
            else:
                answer.seek(0)
                return answer

    def close(self) -> None:
        self._wire.close()

    def _try(
        self, method: str, target: str, body: bytes | IO[bytes], headers: dict[str, str], answer: IO[bytes]
    ) -> None:
        if not isinstance(body, bytes):
            headers = {**headers, "Content-Length": str(body.seek(0, os.SEEK_END))}
            body.seek(0)
        content = body if isinstance(body, bytes) else iter(lambda: body.read(MIB), b"")
        try:
            url = _url(self.location + target)
            request = httpx.Request(method, url, content=content, headers=headers, extensions=self._timeouts)
            with closing(self._wire.handle_request(request)) as got:
                self.release = release = got.headers.get(releases.HEADER)
                is_foreign = target.startswith(releases.INTERNAL) and release != RELEASE
                if got.status_code != 200:
                    raise self._failure(got, release, is_foreign)
                if is_foreign:  # a release that sends no header does not refuse us
                    raise UsageError(releases.mismatch(RELEASE, release))
                for chunk in got.iter_bytes():
                    answer.write(chunk)
        except httpx.InvalidURL:
            raise UsageError("an argument is too long to send to the service") from None
        except httpx.HTTPError as error:
            problem = f"cannot reach {self.location}: {str(error) or type(error).__name__}"
            if "CERTIFICATE_VERIFY_FAILED" in problem:
                raise Unavailable(f"{problem}. Name your own authority's file in SSL_CERT_FILE.") from None
            raise _Passing(problem) from None
        except OSError as error:
            raise Unavailable(f"cannot use the temporary folder: {error.strerror}") from error

    def _failure(self, got: httpx.Response, release: str | None, is_foreign: bool) -> Exception:
        status, after = got.status_code, _seconds(got.headers.get("Retry-After", ""))
        try:
            reasons = msgspec.json.decode(next(got.iter_bytes(64 * MIB), b""), type=_Problem).reasons
        except (msgspec.DecodeError, UnicodeError):
            reasons = []
        if reasons and is_foreign:
            return UsageError(releases.mismatch(RELEASE, release))
        if reasons:
            error = error_of(status, reasons)
            if type(error) in (UsageError, Malformed) and releases.is_older(release, RELEASE):
                return type(error)(*error.args, releases.possible_cause(RELEASE, release))
            return _Passing(*error.args, retry_after=after) if status in _WORTH_A_RETRY else error
        problem = f"{self.location} answered HTTP {status}"
        if status in _WORTH_A_RETRY or status >= 500:
            return _Passing(problem, retry_after=after)
        if status == 413:
            return Malformed(f"{problem}: a proxy in front of the service allows no request this large")
        return UsageError(f"{problem}, and not as a ledger's service does. Check the URL, and http or https.")


class _Passing(Exception):
    """A failure that may be over by the next try."""

    def __init__(self, *problems: str, retry_after: float = 0) -> None:
        super().__init__(*problems)
        self.retry_after = retry_after


class _Backoff:
    """Pauses that double, spread out so that clients which failed together do not come back together."""

    def __init__(self, patience: float, deadline: float) -> None:
        """`patience` counts from the first failure."""
        self._patience, self._deadline, self._pause = patience, deadline, _FIRST_PAUSE

    def waited(self, at_least: float) -> bool:
        """False, at once, if the time that is left does not allow another try."""
        self._deadline = min(self._deadline, time.monotonic() + self._patience)
        if (left := self._deadline - time.monotonic()) <= at_least:
            return False
        time.sleep(min(left, at_least + random.uniform(self._pause / 2, self._pause)))
        self._pause = min(self._pause * 2, _LONGEST_PAUSE)
        return True


def _seconds(retry_after: str) -> float:
    """The header is a number of seconds or a date. One that is neither asks for nothing."""
    if re.fullmatch("[0-9]+", retry_after):
        return float(retry_after)
    with suppress(ValueError, OverflowError):
        return max(0, parsedate_to_datetime(retry_after).timestamp() - time.time())
    return 0


def error_of(status: int, reasons: list[Reason]) -> LedgerError:
    if status == 409:
        return Refused(reasons)
    return _ERRORS.get(reasons[0].code, Unavailable)(*(reason.message for reason in reasons))


def spool() -> IO[bytes]:
    return tempfile.SpooledTemporaryFile(MIB)


def _base(url: str) -> httpx.URL:
    """The messages leave the URL out, since what is wrong with it may be a secret."""
    if re.search("[@?#]", url):
        raise UsageError(f"a service's URL takes no user, password or query. Put the token in {TOKEN}.")
    try:
        base = httpx.URL(url)
        if base.host.encode("idna") and (base.port or 0) < 65536:
            return base
    except (httpx.InvalidURL, UnicodeError):
        pass
    raise UsageError("the service's URL cannot be read. Write it as https://HOST or http://HOST:PORT.")


def _authorization() -> dict[str, str]:
    token = os.environ.get(TOKEN, "").strip("\ufeff \t\r\n")
    if not re.fullmatch("[!-~]*", token):
        raise UsageError(
            f"{TOKEN} holds more than a token. Set it to the one line that `token create` prints."
        )
    return {"Authorization": f"Bearer {token}"} if token else {}


def _patience() -> float:
    text = os.environ.get(PATIENCE, "").strip() or _DEFAULT_PATIENCE
    if not re.fullmatch(r"[0-9]+(\.[0-9]+)?", text):
        raise UsageError(f"{PATIENCE} must be a number of seconds, not {text[:40]!r}")
    return float(text)
