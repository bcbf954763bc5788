"""An append-only, tamper-evident log of AI agent runs, and the verdicts that follow from it.

Only the names in `__init__.pyi` are public. Each is loaded on first use, so that the command line starts
fast. Even the loader is, since a script that fails before it starts would exit 1, which is a verdict.
"""

from collections.abc import Callable
from functools import cache


def __getattr__(name: str) -> object:
    load, _, names = _public()
    return names if name == "__all__" else load(name)


def __dir__() -> list[str]:
    return _public()[2]


@cache
def _public() -> tuple[Callable[[str], object], object, list[str]]:
    import lazy_loader

    return lazy_loader.attach_stub(__name__, __file__)
