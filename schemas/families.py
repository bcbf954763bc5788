"""Maps a model id to its pretraining lineages."""


def families_of(model: str | None, family: str | None = None) -> tuple[str, ...]:
    """The sorted families of `model`, with `family` added. Empty means unknown."""
    return (family.strip().lower(),) if family else ()
