"""What a generator's output changes: it begins a round."""

from __future__ import annotations

from collections.abc import Iterator
from hashlib import sha256
from typing import TYPE_CHECKING, Any

from msgspec.structs import replace

from ..policy.changes import Change, Edit
from ..records import Recorded, View, Write, compound_key
from ..wording import readings
from .case import is_git_id
from .findings import raising
from .records import CHANGES, LOOPS, OUTPUTS, Author, Loop, Output, Part, Round
from .remarks import noted
from .roles import played, witness

if TYPE_CHECKING:
    from .events import GeneratorOutput

_MAX_MISSING = 20


def made(view: View, loop: Loop, event: Recorded[GeneratorOutput]) -> Iterator[Write]:
    output, run = event.data, event.run
    change, round_ = _change(output), _round(loop, event)
    loop = replace(
        loop,
        status="active",
        awaiting="evaluator",
        rounds=loop.rounds + 1,
        replaced=loop.replaced + (loop.awaiting == "evaluator"),
        round=round_,
        first_output_seq=loop.first_output_seq or event.seq,
        authors=_with_author(loop.authors, event),
        answered_at=round_.output_at,
        acceptance=(),
        acceptance_unclear=False,
        idle_blocks=0,
        abandoned=False,
        routed_tree=None,
        base=change.base if change else loop.base,
        by_main_agent=loop.by_main_agent or bool(output.by_main_agent),
    )
    if change:
        yield CHANGES, compound_key(run, str(loop.rounds)), change
        raised = list(raising.protected(view, event, loop, change))
        loop = replace(loop, findings=loop.findings + bool(raised))
        yield from raised
    yield LOOPS, run, noted(loop, event, output.checks)
    yield from _filed(view, run, loop, round_)
    yield from raising.bind(view, run, loop)
    yield from played(view, event, Part(generated=True))


def _change(output: GeneratorOutput) -> Change | None:
    if (seen := output.git_change) is None or output.revision is None:
        return None
    edits = tuple(Edit(*edit) for edit in seen.edits)
    return Change(seen.base, output.revision, seen.id, edits, seen.unlisted, tuple(seen.gists))


def _round(loop: Loop, event: Recorded[GeneratorOutput]) -> Round:
    output, last = event.data, loop.round
    digest = sha256(event.sent_json.encode()).hexdigest()[:32]
    blanks = () if output.summary.strip() else ("summary",)
    change = output.git_change if output.revision else None
    round_ = Round(
        output_seq=event.seq,
        output_digest=digest,
        output_at=event.occurred_at or loop.answered_at,
        revision=output.revision,
        change_id=change.id if change else None,
        by=witness(event),
        generator_families=event.actor_families,
        blanks=(*blanks, "artifacts") if readings.is_blank(output.artifacts) else blanks,
        missing=tuple(change.missing[:_MAX_MISSING]) if change else (),
        claims=readings.claims("generator", output.checks, event.rules),
    )
    if last is None:
        return round_
    faulted = (loop.evaluations - last.evaluations + 1, loop.evaluations) if last.is_faulted else None
    # A round that was blocked before its evaluation passes on what it inherited.
    if (inherited := faulted if last.evaluations else last.inherited) is None:
        return round_
    same = (
        output.revision == last.revision
        if output.revision and last.revision
        else digest == last.output_digest
    )
    unchanged = same and (last.evaluations > 0 or last.output_unchanged)
    return replace(round_, inherited=inherited, output_unchanged=unchanged)


def _filed(view: View, run: str, loop: Loop, round_: Round) -> Iterator[Write]:
    by_round = loop.last_check is not None and not is_git_id(round_.revision)
    if not (round_.revision or by_round):  # only an output with a revision has a change
        return
    names = {
        "tree": round_.revision,
        "change": round_.change_id,
        "round": str(loop.rounds) if by_round else None,
    }
    for key in (compound_key(run, kind, name) for kind, name in names.items() if name):
        before = view.get(OUTPUTS, key)
        yield (
            OUTPUTS,
            key,
            Output(round_.output_seq, loop.rounds, round_.revision, before.times + 1 if before else 1),
        )


def _with_author(authors: tuple[Author, ...], event: Recorded[Any]) -> tuple[Author, ...]:
    if not (event.actor_model or event.actor_families):
        return authors
    author = Author(event.actor_model, event.actor_families)
    return authors if authors[-1:] == (author,) else (*(a for a in authors if a != author), author)
