"""Records the replies that wait in the inbox. Every verdict on this machine comes after that."""

from contextlib import suppress
from pathlib import Path

from ...errors import Denied, NotFound, Refused, Unavailable
from ...ledger.clerk import Clerk
from ..home import checkout_at
from ..loop import inbox
from ..loop.inbox import KeptReply


def take_in(clerk: Clerk, *, but_asked_again: bool = False) -> None:
    """If one cannot be recorded, it raises: a verdict that left it out could be a false pass.

    It may wait for a session's note, so the caller must not hold one.
    """
    for path in inbox.waiting(clerk):
        try:
            with suppress(FileNotFoundError):  # another process has taken it
                if not (but_asked_again and inbox.read(path)[0].is_asked_again):
                    _take(clerk, path)
        except (Denied, Unavailable) as error:
            raise type(error)(f"an evaluator's reply waits in {path}, and comes first: {error}") from None


def _take(clerk: Clerk, path: Path) -> None:
    from ...projections.loops.decide import CLOSED
    from ..loop.review import NotVouched

    with inbox.taking(path) as is_there:
        if not is_there:
            return
        reply, is_ours = inbox.read(path)
        try:
            _record(Clerk(clerk.backend, reply.recorder), reply, is_ours)
        except Refused as error:  # the log has the refusal, with all that was sent
            if CLOSED in error.reasons:
                raise
        except NotVouched:
            if not is_ours:  # the token that kept it may be allowed more
                raise
        except NotFound:  # its ledger was replaced
            pass


def _record(clerk: Clerk, reply: KeptReply, is_ours: bool) -> None:
    from ..git.tree import worktree_revision
    from ..loop import review
    from . import notes
    from .watch import Watch

    briefing, root = reply.briefing, reply.folder
    if briefing and (not reply.is_follow_up or review.is_current(clerk, reply)):
        review.record(clerk, reply, briefing.run, briefing.prompts, counts=is_ours)
        return
    # It answers no brief of these files. What it found is most likely about them all the same.
    run, prompts = (briefing.run, briefing.prompts) if briefing else (None, ())
    if (checkout := checkout_at(root)) and reply.session:
        with notes.page(checkout, reply.session) as page:
            if page.note:
                tree = worktree_revision(checkout.root, clerk.file)
                watch = Watch(lambda: clerk, checkout, clerk.file, page.note, tree)
                run, prompts = watch.run_with_output(), (*prompts, *watch.prompts)
    if run:
        review.record(clerk, reply, run, prompts, counts=False)
