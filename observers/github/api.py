"""Reads GitHub's REST API. An answer that is missing, cut short or misshapen is never taken for none.

Two things are not shown to every token: a person's access, and who pushed to a branch.
"""

import os
import re
import urllib.error
import urllib.request
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime
from http.client import HTTPException
from typing import Annotated, TypeVar
from urllib.parse import urlencode

import msgspec
from msgspec import Meta, Struct

from ...errors import Unavailable, UsageError
from ...formats.strict_json import MIB
from ...projections.gate.github import PullCommit, PullEvent, PullRequest, PullReview
from ...projections.quoting import cut

T = TypeVar("T")
MAX_PAGES = 100
_MAX_BYTES = 32 * MIB
_SECONDS = 30
_NEXT = re.compile(r'<([^>]*)>\s*;\s*rel="next"')
_REPOSITORY = r"[\w.-]+/[\w.-]+"
_PUSHES = ("push", "force_push", "branch_creation")
_VARIABLES = {
    "GITHUB_API_URL": r"https?://[!-~]+",
    "GITHUB_REPOSITORY": _REPOSITORY,
    "GITHUB_TOKEN": r"[!-~]+",
}
_CommitId = Annotated[str, Meta(pattern=r"^[0-9a-f]{40}([0-9a-f]{24})?\Z")]
_Time = Annotated[datetime, Meta(tz=True)]


class _Withheld(Unavailable):
    """GitHub does not show this to the token, however often it asks."""


class _Account(Struct):
    login: str | None = None


class _Repository(Struct):
    full_name: Annotated[str, Meta(pattern=rf"(?a)^{_REPOSITORY}\Z")] | None = None
    private: bool = False


class _Branch(Struct):
    ref: str
    repo: _Repository | None = None


class _Head(Struct):
    ref: str | None = None
    repo: _Repository | None = None


class Pull(Struct):
    number: int
    user: _Account | None
    base: _Branch
    head: _Head | None = None
    merged_at: _Time | None = None


class _Review(Struct):
    user: _Account | None
    state: str
    commit_id: _CommitId | None
    submitted_at: _Time | None = None
    author_association: str | None = None


class _Verification(Struct):
    verified: bool


class _Content(Struct):
    verification: _Verification | None = None


class _Commit(Struct):
    sha: _CommitId
    commit: _Content
    author: _Account | None
    committer: _Account | None


class _Event(Struct):
    event: str
    created_at: _Time


class _Activity(Struct):
    activity_type: str
    before: _CommitId
    after: _CommitId
    actor: _Account | None


class _Access(Struct):
    permission: str


class _Problem(Struct):
    message: str


class Api:
    """Asks about the repository that the environment names, as in GitHub Actions. There is no default."""

    def __init__(self) -> None:
        address, self._name, self._token = map(_variable, _VARIABLES)
        self._address = f"{address.rstrip('/')}/"
        self._repository = f"{self._address}repos/{self._name}"

    def pull(self, number: int) -> Pull:
        return self._get(f"{self._repository}/pulls/{number}", Pull)[0]

    def merged_pulls(self, commit: str) -> list[Pull]:
        """Those that brought the commit to its branch."""
        return [pull for pull in self._list(f"commits/{commit}/pulls", Pull) if pull.merged_at]

    def whole(self, pull: Pull) -> PullRequest:
        """The events are read last, so that no force push can come unseen between two answers."""
        reviews = tuple(
            PullReview(login, each.state, each.commit_id, each.submitted_at, each.author_association)
            for each in self._list(f"pulls/{pull.number}/reviews", _Review)
            if each.submitted_at and (login := _login(each.user))
        )
        commits = tuple(
            PullCommit(
                each.sha,
                _login(each.author),
                _login(each.committer),
                bool(each.commit.verification and each.commit.verification.verified),
            )
            for each in self._list(f"pulls/{pull.number}/commits", _Commit)
        )
        listed = self._list(f"issues/{pull.number}/events", _Event) if reviews else ()
        events = tuple(PullEvent(each.event, each.created_at) for each in listed)
        is_private = bool(pull.base.repo and pull.base.repo.private)
        return PullRequest(pull.number, _login(pull.user), commits, reviews, events, is_private)

    def permission(self, login: str) -> str | None:
        """Their access to the repository today: admin, write, read or none. None if that is withheld."""
        with suppress(_Withheld):
            return self._get(f"{self._repository}/collaborators/{login}/permission", _Access)[0].permission
        return None

    def pushes(self, pull: Pull, login: str) -> list[tuple[str, str]]:
        """The branch's commit before and after each of theirs. A private fork's are withheld."""
        head, found = pull.head, []
        if head and head.ref and head.repo and head.repo.full_name:
            with suppress(_Withheld):
                for each in self._list("activity", _Activity, head.repo.full_name, ref=head.ref, actor=login):
                    is_theirs = each.activity_type in _PUSHES and _login(each.actor) == login
                    found += [(each.before, each.after)] if is_theirs else []
        return found

    def _list(self, path: str, form: type[T], repository: str = "", **query: str) -> Iterator[T]:
        url = (
            f"{self._address}repos/{repository or self._name}/{path}?{urlencode(query | {'per_page': '100'})}"
        )
        for _ in range(MAX_PAGES):
            items, links = self._get(url, list[form])  # type: ignore[valid-type]
            yield from items
            if not (following := _NEXT.search(links)):
                return
            if not (url := following[1]).startswith(self._address):
                raise Unavailable(f"GitHub's API puts the next page of {path} outside {self._address}")
        raise Unavailable(f"GitHub's API has more than {MAX_PAGES} pages of {path}")

    def _get(self, url: str, form: type[T]) -> tuple[T, str]:
        """The answer, and its Link header."""
        headers = {
            "Accept": "application/vnd.github+json",
            "Authorization": f"Bearer {self._token}",
            "User-Agent": "evidence-ledger",
            "X-GitHub-Api-Version": "2022-11-28",
        }
        opener = urllib.request.build_opener(_NoRedirects)
        try:
            with opener.open(urllib.request.Request(url, headers=headers), timeout=_SECONDS) as answer:
                return msgspec.json.decode(answer.read(_MAX_BYTES), type=form), answer.headers.get("Link", "")
        except urllib.error.HTTPError as error:
            with error:
                raise _refusal(url, error) from None
        except (OSError, HTTPException) as error:
            raise Unavailable(f"cannot reach GitHub's API at {url}: {error}. Try again.") from None
        except (msgspec.DecodeError, UnicodeDecodeError) as error:
            raise Unavailable(f"cannot read what GitHub's API answered to {url}: {error}") from None


class _NoRedirects(urllib.request.HTTPRedirectHandler):
    """urllib would send the token on to any host."""

    def redirect_request(self, *_: object, **__: object) -> None:
        return None


def _variable(name: str) -> str:
    if not re.fullmatch(_VARIABLES[name], value := os.environ.get(name, "").strip(), re.ASCII):
        problem = "has the wrong form" if value else "is not set"
        raise UsageError(f"--github needs {', '.join(_VARIABLES)}, as in GitHub Actions. {name} {problem}.")
    return value


def _login(account: _Account | None) -> str | None:
    return account.login.lower() if account and account.login else None


def _refusal(url: str, error: urllib.error.HTTPError) -> Unavailable:
    try:
        said = cut(msgspec.json.decode(error.read(MIB), type=_Problem).message, 300)
    except (msgspec.DecodeError, UnicodeDecodeError, OSError, HTTPException):
        said = error.reason
    is_limited = (
        error.code == 429
        or error.headers.get("x-ratelimit-remaining") == "0"
        or "retry-after" in error.headers
        or "rate limit" in said.lower()  # a secondary limit may come with no header
    )
    if is_limited or error.code >= 500:
        step = "Try again later."
    elif error.code < 400:
        step = "Give GITHUB_REPOSITORY the repository's present name."
    else:
        step = (
            "The token has to read this repository: `contents: read` and `pull-requests: read` in a workflow."
        )
    kind = _Withheld if error.code in (403, 404) and not is_limited else Unavailable
    return kind(f"GitHub's API answered {url} with {error.code}: {said.rstrip('.')}. {step}")
