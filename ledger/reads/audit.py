"""The last signed checkpoint, and proofs against it or against one that the asker brings."""

from dataclasses import dataclass

from ..audit.notes import to_base64
from ..audit.proving import Prover, last_checkpoint
from ..reading import Reading


@dataclass(frozen=True, slots=True)
class Consistency:
    """The RFC 6962 proof, in base64, that the log of `checkpoint` extends the one of `old_size` entries."""

    old_size: int
    checkpoint: str
    proof: tuple[str, ...]


def checkpoint(reading: Reading) -> str:
    """The last checkpoint that was signed for this ledger. Only its signature earns it trust."""
    return last_checkpoint(reading.log)


def proof(reading: Reading, seq: int, checkpoint: str | None = None, withhold_data: bool = False) -> str:
    """An entry with its inclusion proof, as C2SP tlog-proof text."""
    return Prover(reading.log, checkpoint).inclusion(seq, withhold_data=withhold_data)


def consistency(reading: Reading, old_size: int, checkpoint: str | None = None) -> Consistency:
    """Lets one who holds an older checkpoint check a newer one without reading the log."""
    prover = Prover(reading.log, checkpoint)
    return Consistency(old_size, prover.note, tuple(map(to_base64, prover.consistency(old_size))))
