"""Which policies rules 2 could read. A goal with any other was stored, and has no policy and no checkout."""

from typing import Annotated, Any

import msgspec
from msgspec import Meta, defstruct

_Texts = tuple[str, ...]
_SECTIONS: dict[str, dict[str, Any]] = {
    "review": {"observed": bool, "command": _Texts, "model": str, "agents": _Texts, "protected": _Texts}
    | {"max_rounds": Annotated[int, Meta(ge=1)] | None, "carry": bool},
    "gate": {"deny": _Texts, "allow": _Texts, "exempt": _Texts},
    "trust": {"signers": _Texts, "people": dict[str, str]},
    "hooks": {"record_prompts": bool},
}


def _closed(keys: dict[str, Any]) -> type[msgspec.Struct]:
    return defstruct("Table", [(key, kind, None) for key, kind in keys.items()], forbid_unknown_fields=True)


_FORM = _closed({"checks": dict[str, _Texts]} | {name: _closed(keys) for name, keys in _SECTIONS.items()})


def check(document: dict[str, Any]) -> None:
    """Raises ValueError unless rules 2 could read it."""
    msgspec.convert(document, _FORM)
