"""Which of a pull request's approvals and commits count, by what GitHub says of them.

An approval counts if the policy lists its author, it is their latest word, and they made none of what it
covers. A comment is no word. They also need write access, since anyone can take a login that was given up,
and anyone can review in a public repository. Where GitHub withholds their access, it is enough that the
repository is private, or that the review does not mark them as an outsider.

It covers the commit that it was given on, from the base that it was given against. GitHub keeps neither for
sure: it may move a review to the commit that a force push brought, and it records no base. So an approval
ends at a force push, and at a change of base.

GitHub names a commit's author by its e-mail address, which anyone can give, and which may be no account's.
So a commit is also the work of whoever pushed it, where GitHub shows that. And it is a bot's only if the bot
opened the pull request, and the signature that GitHub verified is its own or the bot's.
"""

from collections.abc import Callable, Set
from datetime import datetime

from ...errors import Reason
from ...formats import globs
from ..policy import changes
from ..policy.changes import Change
from ..policy.model import FILE, Policy
from ..quoting import quoted
from ..records import Record

_WORDS = ("APPROVED", "CHANGES_REQUESTED", "DISMISSED")
_INSIDERS = ("OWNER", "MEMBER", "COLLABORATOR")
_GITHUB_ITSELF = "web-flow"
_REWRITES = {
    "head_ref_force_pushed": "a force push",
    "base_ref_force_pushed": "a force push to its base",
    "base_ref_changed": "a change of base",
    "automatic_base_change_succeeded": "a change of base",
}


class PullCommit(Record, frozen=True):
    id: str
    author: str | None
    """A login, in lower case as all are here. None where GitHub knows nobody by that address."""
    committer: str | None
    is_verified: bool
    """The signature is the committer's."""


class PullReview(Record, frozen=True):
    by: str
    state: str
    commit: str | None
    at: datetime
    association: str | None = None
    """What its author is to the repository. A member who hides their membership may show as an outsider."""


class PullEvent(Record, frozen=True):
    kind: str
    at: datetime


class PullRequest(Record, frozen=True):
    number: int
    opener: str | None
    commits: tuple[PullCommit, ...] = ()
    reviews: tuple[PullReview, ...] = ()
    events: tuple[PullEvent, ...] = ()
    is_private: bool = False


def approvals(pull: PullRequest) -> list[PullReview]:
    """Those that are their author's latest word, and those that were until someone dismissed them."""
    said = sorted((each for each in pull.reviews if each.state in _WORDS), key=lambda each: each.at)
    return [each for each in {each.by: each for each in said}.values() if each.state != "CHANGES_REQUESTED"]


def against_approval(policy: Policy, pull: PullRequest, review: PullReview) -> Reason | None:
    """Why it does not count, as far as that shows without git."""
    rewrites = (_REWRITES[it.kind] for it in pull.events if it.kind in _REWRITES and it.at >= review.at)
    if review.by not in map(str.lower, policy.trust.github):
        return _ignored(pull, review, f"trust.github of the base's {FILE} does not list them.")
    if review.state == "DISMISSED":
        return _ignored(pull, review, "it was dismissed.")
    if review.by == pull.opener:
        return _ignored(pull, review, "they opened it. Someone else has to approve.")
    if rewrite := next(rewrites, None):
        return _ignored(pull, review, f"it came before {rewrite}. They can approve again.")
    if review.commit not in {commit.id for commit in pull.commits}:
        return _unlisted(pull, review)
    return None


def against_access(pull: PullRequest, review: PullReview, permission: str | None) -> Reason | None:
    if permission not in (None, "admin", "write"):
        return _ignored(pull, review, "they have no write access to the repository.")
    if permission is None and not pull.is_private and review.association not in (None, *_INSIDERS):
        why = "GitHub shows this token neither their access, nor that they are a member or a collaborator."
        return _ignored(pull, review, f"{why} Add them as a collaborator, or make their membership public.")
    return None


def against_covered(
    pull: PullRequest,
    review: PullReview,
    covered: Set[str],
    pushed: Set[str],
    is_clean_merge: Callable[[str], bool],
) -> Reason | None:
    """`covered` are the commits from the base to the approved one, and `pushed` those that they pushed.

    Whoever amends a commit is only its committer. A clean merge is nobody's writing.
    """
    if not covered <= {commit.id for commit in pull.commits}:
        return _unlisted(pull, review)
    for commit in (each for each in pull.commits if each.id in covered):
        is_named = review.by in (commit.author, commit.committer)
        if (is_named or commit.id in pushed) and not is_clean_merge(commit.id):
            why = f"they {'made' if is_named else 'pushed'} its commit {commit.id[:12]}."
            return _ignored(pull, review, f"{why} Someone else has to approve.")
    return None


def bot_paths(policy: Policy, pull: PullRequest) -> tuple[str, ...] | None:
    """None unless a bot of the policy opened it."""
    return next((paths for bot, paths in policy.trust.bots.items() if bot.lower() == pull.opener), None)


def against_bot_commit(
    policy: Policy, pull: PullRequest, commit: PullCommit, change: Change
) -> Reason | None:
    """Why a commit that names the bot as its author needs a review all the same."""
    paths = bot_paths(policy, pull) or ()
    outside = [
        edit.path
        for edit in change.edits
        if edit.path == FILE
        or changes.is_reviewer(policy, edit)
        or not any(globs.matches(pattern, edit.path) for pattern in paths)
    ]
    if not (commit.is_verified and commit.committer in (_GITHUB_ITSELF, pull.opener)):
        why = f"GitHub did not verify that it was made for {pull.opener}"
    elif outside:
        why = f"trust.bots does not let {pull.opener} edit {quoted(outside)}"
    else:
        return None
    return Reason("gate.bot_ignored", f"the commit {commit.id[:12]} needs a review, since {why}.")


def _unlisted(pull: PullRequest, review: PullReview) -> Reason:
    why = "it would cover commits that GitHub does not list there, and it lists 250 at most."
    return _ignored(pull, review, f"{why} Squash them, and have it approved again.")


def _ignored(pull: PullRequest, review: PullReview, why: str) -> Reason:
    return Reason(
        "gate.approval_ignored",
        f"the review of pull request {pull.number} by {review.by} does not count: {why}",
    )
