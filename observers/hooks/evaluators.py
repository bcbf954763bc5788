"""Follows each evaluator that is a subagent: which brief it was really handed, and what it answered.

No tool hands a second brief to an evaluator that is given more work, but each lets a hook send it back. So
its reply to no brief approves nothing, and it is sent back with the brief of the code as it is now.

Each has a file of its own, which only its hooks touch. So nothing stands between a reply and the inbox.
"""

import os
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Literal

import msgspec

from ...errors import Malformed
from ...ledger.clerk import Clerk
from ...ledger.write.clock import new_id
from .. import recording
from ..git import changes, policies
from ..home import Checkout
from ..loop import inbox
from ..loop.inbox import Briefing, KeptReply
from . import notes, transcripts
from .input import Call

_MAX_ASKED_AGAIN = 2
_MAX_OFFERS = 2
_NEW_BRIEF = (
    "You were not given the evidence ledger's brief of the code as it is now. Review again, by this one."
)


class _State(msgspec.Struct):
    briefing: Briefing | None = None
    stage: Literal["handed", "offered", "answered"] = "answered"
    """A brief offered at a stop counts as handed once the tool says that it sent the evaluator back."""
    offers: int = 0
    told: str = ""
    earlier: tuple[str, ...] = ()
    held: str | None = None
    """The id of the reply that it was sent back for."""


class Evaluator:
    def __init__(self, checkout: Checkout, call: Call) -> None:
        self._root, self._call = checkout.root, call
        self._path = notes.file_for(checkout, "evaluators", f"{call.session}-{call.agent}")
        self._state, self.is_known = _State(), self._path.exists()
        with suppress(FileNotFoundError, msgspec.DecodeError):  # half a file is an evaluator with no brief
            self._state = msgspec.json.decode(self._path.read_bytes(), type=_State)

    def starts(self, brief: Callable[[], Briefing], told: str) -> str:
        """What the tool is to hand it."""
        state = self._state
        state.told += f"{told}\n" if told else ""
        if self.is_known:
            state.stage = state.stage if self._call.prompt else "answered"
            self._save()
            return ""
        notes.forget_old(self._path.parent)
        self._save()  # if no brief can be made, a later start must not be taken for its first
        state.briefing, state.stage = brief(), "handed"
        self._save()
        return state.briefing.text

    def stops(self, clerk: Clerk, brief: Callable[[], Briefing], take_in: Callable[[], None]) -> str:
        """Why it has to go on, if it has to."""
        call, state = self._call, self._state
        if state.stage == "offered":
            state.briefing, state.stage = (state.briefing, "handed") if call.continued else (None, "answered")
        may_quote = state.briefing is not None and bool(state.briefing.prompts)
        report = transcripts.handed_back(call.agent_transcript)
        reply = KeptReply(
            id=new_id(),
            text=call.reply if report is None else report,
            recorder=clerk.recorder,
            root=os.fsencode(self._root),
            by=actor_of(call),
            briefing=state.briefing,
            earlier=state.earlier,
            agent=call.agent_type,
            session=call.session,
            told=state.told or (transcripts.first_prompt(call.agent_transcript) if may_quote else ""),
            is_follow_up=state.stage == "answered",
        )
        self._keep(clerk, reply)
        from ..loop import review

        is_briefed = not reply.is_follow_up or review.is_current(clerk, reply)
        can_go_on = report is None  # after it has handed back its report, it gets no further turn
        if is_briefed and can_go_on and (question := _question(reply)):
            self._keep(clerk, msgspec.structs.replace(reply, id=new_id(), is_asked_again=True))
            state.earlier = (*reply.earlier, reply.text)
            self._save()
            return question
        self._state = _State(state.briefing, offers=0 if is_briefed else state.offers)
        self._save()
        take_in()
        if is_briefed or not can_go_on or state.offers >= _MAX_OFFERS:
            return ""
        self._state = _State(briefing := brief(), "offered", state.offers + 1)
        self._save()
        return f"{_NEW_BRIEF}\n\n{briefing.text}"

    def _keep(self, clerk: Clerk, reply: KeptReply) -> None:
        """It holds all that the one before it did."""
        inbox.keep(clerk, reply)
        if self._state.held:
            inbox.path_of(clerk, self._state.held).unlink(missing_ok=True)
        self._state.held = reply.id

    def _save(self) -> None:
        self._path.write_bytes(msgspec.json.encode(self._state))


def is_named(root: Path, agent_type: str | None) -> bool:
    """Whether the committed policy has this type of subagent for an evaluator. It needs no ledger."""
    policy = policies.adopted(root, changes.find_base(root).commit)
    return policy is not None and agent_type in policy.review.agents


def actor_of(call: Call) -> dict[str, str] | None:
    return recording.actor(f"{call.agent_type or 'subagent'}:{call.agent}", call.model, None)


def _question(reply: KeptReply) -> str:
    """An unreadable reply is asked for twice more, and a missing verdict once."""
    from ...projections.wording import replies

    try:
        data = replies.read_review(reply.text, reply.earlier)
    except Malformed as error:
        is_over = len(reply.earlier) >= _MAX_ASKED_AGAIN
        return "" if is_over else f"Answer again, since the evidence ledger cannot read your reply: {error}"
    return "" if reply.earlier or replies.has_verdict(data) else replies.ASK_FOR_VERDICT
