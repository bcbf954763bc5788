"""A shadow score in words."""

from ...ledger.entry import Receipt
from ...projections.shadow.status import ShadowStatus
from .. import receipts, terminal


def acknowledge(receipt: Receipt, run: str, what: str, verdict: ShadowStatus | None, as_json: bool) -> None:
    """Prints the receipt, and the verdict as it now stands."""
    receipts.acknowledge(receipt, run, what, as_json, shadow=verdict)
    if verdict and not as_json:
        show_shadow(verdict)


def show_shadow(shadow: ShadowStatus) -> None:
    if shadow.shadow_score is None:
        terminal.say("Shadow score: none yet", "warn")
    else:
        doubts = [word for word, holds in (("advisory", shadow.advisory), ("stale", shadow.stale)) if holds]
        tone: terminal.Tone = "bad" if doubts else "warn" if shadow.failed else "good"
        standing = " and ".join(doubts) or "authoritative"
        terminal.say(f"Shadow score: {shadow.shadow_score}% ({shadow.level}), {standing}", tone)
    terminal.fields((name, value) for name, value in _facts(shadow).items() if value)
    if shadow.stale:
        terminal.say("shadow.stale: the score is not of the last generator output.", indent=2)
    terminal.reasons(shadow.advisory_reasons, "advisory", "")
    terminal.reasons(shadow.disclosures, "disclosed", "")
    terminal.reasons(shadow.warnings, "warning", "warn")


def control_in_words(shadow: ShadowStatus) -> str | None:
    return f"{shadow.control}: {shadow.control_note}" if shadow.control_note else shadow.control


def _facts(shadow: ShadowStatus) -> dict[str, object]:
    source = "observed" if shadow.observed else "claimed"
    source += ", in a sandbox" if shadow.sandboxed else ""
    earned, claimed = shadow.conformance_level, shadow.claimed_conformance_level
    cycles = f"{shadow.cycles_completed} {'cycle' if shadow.cycles_completed == 1 else 'cycles'}"
    gain = f"{cycles} from {shadow.initial_shadow_score}%, {shadow.hardening_velocity:g} points a cycle"
    return {
        "sealed tests": shadow.tests
        and f"{shadow.tests - shadow.failed} of {shadow.tests} passed ({source})",
        "control": control_in_words(shadow),
        "interpreter": shadow.interpreter,
        "independence": shadow.independence,
        "conformance": (f"level {earned}" if earned else "none earned")
        + (f" (the report claims level {claimed})" if claimed else ""),
        f"level {earned + 1} lacks": "; ".join(shadow.next_level_lacks),
        "hardening": shadow.cycles_completed and gain,
        "spec ambiguity": shadow.spec_ambiguity is not None and f"{shadow.spec_ambiguity:.2f}",
    }
