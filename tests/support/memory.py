"""The rules with no store: synthetic events are decided and applied to a view in memory."""

import base64
import hashlib

import msgspec
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

from evidence_ledger.ledger.write.draft import prepare
from evidence_ledger.projections import engine
from evidence_ledger.projections.gate.facts import CheckRun, Facts
from evidence_ledger.projections.gate.gather import run_facts
from evidence_ledger.projections.gate.judge import judge
from evidence_ledger.projections.gate.request import GateRequest
from evidence_ledger.projections.loops.case import Case
from evidence_ledger.projections.loops.findings.fates import named
from evidence_ledger.projections.loops.people import signatures, signing
from evidence_ledger.projections.loops.records import LOOPS
from evidence_ledger.projections.policy.changes import Change, Edit
from evidence_ledger.projections.policy.model import Policy
from evidence_ledger.projections.records import MemoryView, Recorded
from support.loops import codes, event
from support.policy import digest


def moment(second):
    """The entry at position n is recorded at `moment(n)`."""
    return f"2026-02-01T00:{second // 60:02}:{second % 60:02}.000000Z"


class Memory(MemoryView):
    def __init__(self, *events, rules=engine.RULES):
        super().__init__()
        self.size, self.rules = 0, rules
        self.add(*events)

    def add(self, *events):
        for sent in events:
            recorded = self.recorded(sent)
            assert engine.decide(self, recorded) == []
            engine.evolve(self, recorded)
            self.size += 1
        return self

    def recorded(self, sent, recorder="orchestrator"):
        draft, seq = prepare(sent, recorder, self.rules), self.size + 1
        actor = (draft.actor_id, draft.actor_model, draft.actor_families)
        envelope = (seq, self.rules, str(seq), draft.type, draft.run, *actor, recorder, draft.occurred_at)
        return Recorded(*envelope, moment(seq), draft.data, draft.resolved, draft.sent.decode())

    def refuses(self, sent, recorder="orchestrator"):
        return codes(engine.decide(self, self.recorded(sent, recorder)))

    def case(self, run="r"):
        return Case(self, run, self.get(LOOPS, run))

    def loop(self, run="r", **given):
        return run_facts(self, run, request(**given)).loop

    def lacks(self, run="r", **given):
        return codes(self.loop(run, **given).reasons)

    def warns(self, run="r", **given):
        return codes(self.loop(run, **given).warnings)

    def fates(self, run="r", **given):
        return {each.id: each.fate for each in self.loop(run, **given).all_findings}

    def gate(self, run="r", given=None, **options):
        """`given` may have `checks`, the exit codes of those that the gate ran."""
        given = dict(given or {})
        ran = given.pop("checks", None)
        asked = request(**given, **options, checks="recorded" if ran is None else "run")
        checks = ran and {name: CheckRun(exit_code) for name, exit_code in ran.items()}
        return judge(asked, Facts((run_facts(self, run, asked),), checks=checks))


def request(policy=None, **rest):
    return GateRequest(None if policy is None else msgspec.convert(policy, Policy), **rest)


def change(tree, *, edits=None, id=None, base="base", unlisted=0):
    """What a gate sees in git of the output that `policy.made` records."""
    edits = {"calc.py": tree} if edits is None else edits
    listed = tuple(Edit(path, "modified", digest(path + word, 32)) for path, word in edits.items())
    return Change(digest(base), digest(tree), digest(id or tree, 64), listed, unlisted)


def _wire(*strings):
    return b"".join(len(each).to_bytes(4) + each for each in strings)


class Person:
    """Signs as `ssh-keygen -Y sign` does, with a key that is made from a word."""

    def __init__(self, word):
        self._key = Ed25519PrivateKey.from_private_bytes(hashlib.sha256(word.encode()).digest())
        self._blob = _wire(b"ssh-ed25519", self._key.public_key().public_bytes_raw())
        self.line = f"ssh-ed25519 {base64.b64encode(self._blob).decode()}"

    def sign(self, message):
        terms = _wire(signatures.NAMESPACE.encode(), b"", b"sha512")
        value = self._key.sign(b"SSHSIG" + terms + _wire(hashlib.sha512(message).digest()))
        whole = b"SSHSIG\0\0\0\1" + _wire(self._blob) + terms + _wire(_wire(b"ssh-ed25519", value))
        return (
            f"-----BEGIN SSH SIGNATURE-----\n{base64.b64encode(whole).decode()}\n-----END SSH SIGNATURE-----"
        )

    def approval(self, tree, id=None, reason="Read it"):
        data = {"change_id": digest(id or tree, 64), "tree": digest(tree), "reason": reason}
        signature = self.sign(
            signatures.approval_statement(Change(None, data["tree"], data["change_id"]), reason)
        )
        return event("change.approved", data | {"signature": signature}, None)

    def waiver(self, memory, name="F1", run="r", reason="Harmless"):
        case = memory.case(run)
        signature = self.sign(signing.statement(case, named(case, name), reason))
        return event("finding.waived", {"finding": name, "reason": reason, "signature": signature}, run)


MAINTAINER, DEPUTY, STRANGER = Person("maintainer"), Person("deputy"), Person("stranger")
TRUSTING = {"trust": {"people": {"maintainer": MAINTAINER.line, "deputy": DEPUTY.line}}}
