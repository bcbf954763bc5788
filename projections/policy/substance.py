"""The substance of a change: the lines that it adds to each file, and those that it deletes, as digests."""

from collections.abc import Sequence, Set

from ..records import Record

WIDTH = 8
"""The hex digits in a line's digest."""
MAX_LINES = 4000
"""The most that a change keeps. Past that, its largest pieces keep only their longest lines."""
_MAX_DROPPED = 20
Line = tuple[str, str]
"""A path and a digest."""


class Piece(Record, frozen=True, array_like=True):
    """The lines that one file gains, or those that it loses, with the longest first."""

    path: str
    digests: str
    reviewed: int = 0
    """How many of the lines an earlier run completed with. Those stand last."""

    @property
    def lines(self) -> list[str]:
        return [self.digests[at : at + WIDTH] for at in range(0, len(self.digests), WIDTH)]


class Substance(Record, frozen=True, array_like=True):
    code: str
    """A digest of the changed files as they are now, but for blank lines and spaces at a line's end."""
    pieces: tuple[Piece, ...]
    dropped: tuple[Piece, ...] = ()
    """Where all its lines were reviewed, those that it has lost since. Losing them is then its edit."""

    @property
    def lines(self) -> set[Line]:
        return {(piece.path, line) for piece in self.pieces for line in piece.lines}

    def after(self, completed: Sequence[Set[Line]]) -> "Substance":
        """With the lines that earlier runs completed with, the latest first, marked as reviewed."""
        own, reviewed = self.lines, set[Line]().union(*completed)
        last = next((each for each in completed if each & own), own) if own <= reviewed else own
        dropped = tuple(Piece(*each) for each in sorted(last - own)[:_MAX_DROPPED])

        def marked(piece: Piece) -> Piece:
            old = {line for line in piece.lines if (piece.path, line) in reviewed}
            return Piece(piece.path, "".join(sorted(piece.lines, key=old.__contains__)), len(old))

        return Substance(self.code, tuple(map(marked, self.pieces)), dropped)
