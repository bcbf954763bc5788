"""The substance of a change: the lines that it adds to each file, and those that it deletes, as digests."""

from collections.abc import Set

from ..records import Record

WIDTH = 8
"""Of a line's digest."""
MAX_LINES = 4000
"""Of a change. Past that, its largest pieces keep only their longest lines."""


class Piece(Record, frozen=True, array_like=True):
    """The lines that one file gains, or those that it loses, with the longest first."""

    path: str
    digests: str
    reviewed: int = 0
    """So many stand last, since an earlier run completed with them."""

    @property
    def lines(self) -> list[str]:
        return [self.digests[at : at + WIDTH] for at in range(0, len(self.digests), WIDTH)]


class Substance(Record, frozen=True, array_like=True):
    code: str
    """A digest of the changed files as they are now, but for blank lines and spaces at a line's end."""
    pieces: tuple[Piece, ...]

    def after(self, reviewed: Set[tuple[str, str]]) -> "Substance":
        """With these lines, each a path and a digest, marked as reviewed."""

        def marked(piece: Piece) -> Piece:
            old = {line for line in piece.lines if (piece.path, line) in reviewed}
            return Piece(piece.path, "".join(sorted(piece.lines, key=old.__contains__)), len(old))

        return Substance(self.code, tuple(map(marked, self.pieces)))
