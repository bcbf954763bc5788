"""What a generator's output changes: it begins a round."""

from __future__ import annotations

from collections.abc import Iterator
from hashlib import sha256
from typing import TYPE_CHECKING

from msgspec import convert
from msgspec.structs import replace

from ..policy.changes import Change, Edit
from ..policy.substance import Substance
from ..records import Recorded, View, Write, compound_key
from ..wording.reading import reading_of
from .blanks import is_blank
from .case import is_git_id
from .checks import claims
from .findings import raising
from .records import CHANGES, LOOPS, NO_ROUTE, OUTPUTS, ActorPart, Loop, Output, Round
from .roles import played, with_output, witness
from .steps import with_form_warnings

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
        answered_at=round_.output_at,
        checkout=replace(loop.checkout, base=change.base) if change else loop.checkout,
        roles=with_output(loop.roles, event),
        route=NO_ROUTE,
        stops=loop.stops.after_progress(),
    )
    if change:
        yield CHANGES, compound_key(run, str(loop.rounds)), change
        raised = list(raising.protected(view, event, loop, change))
        loop = replace(loop, findings=loop.findings + bool(raised))
        yield from raised
    yield LOOPS, run, with_form_warnings(loop, event, output.checks)
    yield from _filed(view, run, loop, round_)
    yield from raising.bind(view, event, loop)
    yield from played(view, event, ActorPart(generated=True))


def _change(output: GeneratorOutput) -> Change | None:
    if (seen := output.git_change) is None or output.revision is None:
        return None
    edits = tuple(Edit(*edit) for edit in seen.edits)
    substance = seen.substance and convert(seen.substance, Substance)
    return Change(
        seen.base,
        output.revision,
        seen.id,
        edits,
        seen.unlisted,
        tuple(seen.gists),
        tuple(seen.versions),
        substance,
    )


def _round(loop: Loop, event: Recorded[GeneratorOutput]) -> Round:
    output, last, reading = event.data, loop.round, reading_of(event)
    digest = sha256(event.sent_json.encode()).hexdigest()[:32]
    blanks = () if output.summary.strip() else ("summary",)
    change = output.git_change if output.revision else None
    same = last is not None and (
        output.revision == last.revision
        if output.revision and last.revision
        else digest == last.output_digest
    )
    round_ = Round(
        output_seq=event.seq,
        output_digest=digest,
        code_since=last.code_since if last and same else event.seq,
        output_at=event.occurred_at or loop.answered_at,
        revision=output.revision,
        change_id=change.id if change else None,
        by=witness(event),
        generator_families=event.actor_families,
        blanks=(*blanks, "artifacts") if is_blank(output.artifacts) else blanks,
        missing=tuple(change.missing[:_MAX_MISSING]) if change else (),
        is_unrelated=bool(change and change.unrelated),
        claims=claims.made("generator", output.checks, reading),
        is_disputed=reading.is_disputed,
        is_released=event.rules < raising.SUBSTANCE_SINCE,
    )
    if last is None:
        return round_
    faulted = (loop.reviews.count - last.evaluations + 1, loop.reviews.count) if last.is_faulted else None
    # A round that was blocked before its evaluation passes on what it inherited.
    if (inherited := faulted if last.evaluations else last.inherited) is None:
        return round_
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
