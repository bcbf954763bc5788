"""The routes that append."""

import re
from collections.abc import Callable, Iterator
from io import BufferedIOBase

import orjson
from fastapi import APIRouter, Request, Response
from msgspec.structs import replace

from ..errors import Denied, LedgerError, Malformed, Refused, within
from ..formats import files, strict_json
from ..ledger import tokens
from ..ledger.entry import Receipt
from ..ledger.local import LocalBackend
from ..ledger.remote import routes
from ..ledger.tokens import Token
from ..ledger.write import tracing
from ..ledger.write.draft import Draft, prepare
from ..ledger.write.sharing import Precondition
from ..ledger.write.uploads import Uploads
from ..ledger.write.writer import in_chunks
from ..projections import engine
from . import bodies, forms
from .access import RECORDING, Access, KnownCaller, check_run
from .description import Description
from .lanes import Lanes, while_connected
from .problems import Busy, Problem, Unidentified

_KEY = re.compile("[!-~]{1,200}")
_SMALL = 16 * 1024  # read on the spot, since a change of threads would cost more
_MAX_WAITING = 256


class Appends:
    def __init__(self, backend: LocalBackend, access: Access, lanes: Lanes) -> None:
        self._backend, self._access, self._lanes = backend, access, lanes
        self._waiting = 0

    def router(self, describe: Description) -> APIRouter:
        api = APIRouter(tags=["Append"])
        for path, endpoint, described in (
            (routes.EVENTS, self.append_one, describe.append(Receipt, many=False)),
            (routes.BATCH, self.append_batch, describe.append(list[Receipt], many=True)),
            (routes.EACH, self.append_each, describe.append(list[Receipt | Problem], many=True)),
        ):
            api.add_api_route(path, endpoint, methods=["POST"], openapi_extra=described)
        return api

    async def append_one(self, request: Request) -> Response:
        """Appends an event, and answers once it is durable. A retry gets the first receipt.

        To attach files, send a form with the event in the part `event`, and each file in a part `attachment`.
        A file's name is percent-decoded, and becomes the attachment's.
        """
        if request.headers.get("content-type", "").lower().startswith(routes.FORM):
            return await self._in_lane(request, self._attached, forms.MAX_FORM)
        if not _is_small(request):
            return await self._in_lane(request, self._one)
        held = self._access.recall(request)
        caller = held.token if held else await self._access.admit(request, *RECORDING)
        try:
            draft = _Sender(request, caller).one(await request.body())
            receipt = await self._shared(draft, held)
        except (Refused, Unidentified):
            raise
        except LedgerError:
            if held:  # it failed before the token was checked, and a revoked one must learn only that
                await self._access.admit(request, *RECORDING)
            raise
        return Response(orjson.dumps(receipt), media_type=bodies.JSON)

    async def append_batch(self, request: Request) -> Response:
        """Appends all of the events or none."""
        return await self._in_lane(request, self._batch, _limit(request))

    async def append_each(self, request: Request) -> Response:
        """Judges each event on its own, and answers each with a receipt or with reasons.

        If one is malformed, or is not for this token, none is appended.
        """
        return await self._in_lane(request, self._each, _limit(request))

    async def _shared(self, draft: Draft, held: KnownCaller | None) -> Receipt:
        """A token that was only recalled is checked in the transaction, which saves a read."""
        if self._waiting >= _MAX_WAITING:
            raise Busy("appends")
        stands = held and Precondition(tokens.key_of(held.token), lambda log: self._access.lapse(log, held))
        self._waiting += 1
        try:
            answer = await self._backend.writer.shared.append_soon(draft, stands)
        finally:
            self._waiting -= 1
        if isinstance(answer, Refused):
            raise answer
        return answer

    async def _in_lane(
        self,
        request: Request,
        append: Callable[["_Sender", BufferedIOBase], Response],
        limit: int | None = bodies.MAX_JSON,
    ) -> Response:
        """Once begun, it is finished even if the caller hangs up, so that their retry finds it done."""
        sender = _Sender(request, await self._access.admit(request, *RECORDING))
        async with bodies.received(request, limit) as body:
            lane = self._lanes.large if bodies.is_large(body) else self._lanes.batches
            with while_connected(request.receive):
                return await lane.run(lambda: append(sender, body))

    def _one(self, sender: "_Sender", body: BufferedIOBase) -> Response:
        return self._appended(sender.one(body.read()))

    def _attached(self, sender: "_Sender", body: BufferedIOBase) -> Response:
        with Uploads() as uploads:
            draft = sender.one(forms.read(body, sender.content_type, uploads))
            return self._appended(replace(draft, attachments=tuple(uploads.all)))

    def _appended(self, draft: Draft) -> Response:
        (answer,) = self._backend.append_each([draft])
        if isinstance(answer, Refused):
            raise answer
        return Response(orjson.dumps(answer), media_type=bodies.JSON)

    def _batch(self, sender: "_Sender", body: BufferedIOBase) -> Response:
        return bodies.Answer(bodies.array(self._backend.append_all(sender.many(body))))

    def _each(self, sender: "_Sender", body: BufferedIOBase) -> Response:
        for _ in sender.many(body):  # a first pass, since an error must mean that nothing was written
            pass
        body.seek(0)
        answers = (one for chunk in in_chunks(sender.many(body)) for one in self._backend.append_each(chunk))
        return bodies.Answer(
            bodies.array(Problem(a.reasons) if isinstance(a, Refused) else a for a in answers)
        )


class _Sender:
    """Makes drafts of what one request sends, in its caller's name and within what the caller may record."""

    def __init__(self, request: Request, caller: Token) -> None:
        self._caller, self._key = caller, request.headers.get(routes.RETRY_KEY)
        self._trace = tracing.of_header(request.headers.get(tracing.KEY, ""))
        self.content_type = request.headers.get("content-type", "")
        if self._key is not None and not _KEY.fullmatch(self._key):
            raise Malformed(f"{routes.RETRY_KEY}: must be 1 to 200 visible ASCII characters")

    def one(self, content: bytes) -> Draft:
        with within("the request's body"):
            event = strict_json.decode(content)
        if isinstance(event, list):
            raise Malformed(f"this route takes one event; send an array to {routes.BATCH}")
        return self._draft(event, "")

    def many(self, body: BufferedIOBase) -> Iterator[Draft]:
        number = 0
        for number, (place, event) in enumerate(files.json_values(body), 1):
            with within(place):
                draft = self._draft(event, f"-{number}")
            yield draft
        if not number:
            raise Malformed("the request's body holds no events")

    def _draft(self, event: object, suffix: str) -> Draft:
        caller = self._caller
        draft = prepare(event, caller.name, None, self._trace)
        if "append" not in caller.scopes and not engine.is_claim(draft.type, draft.data):
            raise Denied(
                f"the token {caller.name!r} may only record claims, and this {draft.type} event is not one. "
                "Leave it to the orchestrator or to CI, whose token has the append scope."
            )
        if caller.runs:
            # A run is told the findings of those that it continues, and may settle them.
            checkout = draft.data.git_checkout if draft.type == "goal.created" else None
            for run in (draft.run, *(checkout.continues if checkout else ())):
                check_run(caller, run)
            draft = replace(draft, may_enter=caller.covers)
        if self._key is None or draft.id is not None:
            return draft
        return replace(draft, id=self._key + suffix, id_is_automatic=True)


def _is_small(request: Request) -> bool:
    """A body in chunks has no length, whatever its header says."""
    headers = request.headers
    return "transfer-encoding" not in headers and int(headers.get("content-length", 0)) <= _SMALL


def _limit(request: Request) -> int | None:
    is_stream = request.headers.get("content-type", "").lower().startswith(routes.JSON_LINES)
    return None if is_stream else bodies.MAX_JSON
