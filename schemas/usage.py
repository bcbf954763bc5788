"""What a call to a model used, read from the spellings that providers and frameworks give it."""

from collections.abc import Mapping
from dataclasses import fields, is_dataclass
from decimal import Decimal
from typing import Annotated, Any, NamedTuple, Self

from pydantic import BaseModel, BeforeValidator, Field, ValidationInfo, model_validator

from ..formats.keys import plain_key
from .base import Open

_MOST = 10**12


class _Spelling(NamedTuple):
    """`added` are the counts that its provider leaves out of `key`, and bills as the same kind."""

    key: str
    added: tuple[str, ...] = ()


# For each measure, the first spelling that is there counts. Letter case and underscores do not matter.
_SPELLINGS = {
    "input_tokens": (
        _Spelling(
            "prompt_tokens"
        ),  # Chat Completions. It holds the cached tokens, whatever stands beside it.
        _Spelling(  # of those who spell it so, only Anthropic and Bedrock have these keys
            "input_tokens",
            ("cache_read_input_tokens", "cache_creation_input_tokens", "cache_write_input_tokens"),
        ),
        _Spelling("prompt_token_count", ("tool_use_prompt_token_count",)),  # Gemini
        _Spelling("prompt_eval_count"),  # Ollama
    ),
    "output_tokens": (
        _Spelling("completion_tokens"),
        _Spelling("output_tokens"),
        _Spelling("candidates_token_count", ("thoughts_token_count",)),
        _Spelling("thoughts_token_count"),  # a reply that was cut off while the model thought
        _Spelling("eval_count"),
    ),
    "cost_usd": (_Spelling("cost_usd"), _Spelling("total_cost_usd"), _Spelling("cost")),
}


class Usage(Open):
    """What a step or a call used. What is left out was not measured, which is never taken for zero.

    Providers' own spellings, such as `prompt_tokens`, are read too.
    """

    input_tokens: Annotated[int, Field(ge=0, le=_MOST)] | None = None
    output_tokens: Annotated[int, Field(ge=0, le=_MOST)] | None = None
    cost_usd: Annotated[float, Field(ge=0, le=_MOST, allow_inf_nan=False)] | None = None

    def measures(self) -> dict[str, float]:
        """Under the ledger's own names."""
        given = {plain_key(key): value for key, value in self if value is not None}
        if given.get("unmeasuredrequests"):  # Pydantic AI then gives its counts as lower bounds, or as zeros
            return {}
        found = {}
        for measure, spellings in _SPELLINGS.items():
            if spelling := next((each for each in spellings if plain_key(each.key) in given), None):
                keys = (key for key in (spelling.key, *spelling.added) if plain_key(key) in given)
                found[measure] = _total(measure, {key: given[plain_key(key)] for key in keys})
        if given and not found:
            raise ValueError(f"has no amount that can be read; give {', '.join(_SPELLINGS)}, or some of them")
        return found

    @model_validator(mode="after")
    def _is_readable(self, info: ValidationInfo) -> Self:
        if info.context != 2:  # those rules knew only the three fields, and passed over any other key
            self.measures()
        return self


def _total(measure: str, parts: dict[str, Any]) -> float:
    is_money = measure == "cost_usd"
    for key, amount in parts.items():
        is_number = isinstance(amount, int | float if is_money else int) and not isinstance(amount, bool)
        is_finite_decimal = is_money and isinstance(amount, Decimal) and amount.is_finite()
        if not ((is_number or is_finite_decimal) and 0 <= amount <= _MOST):
            kind = "number" if is_money else "whole number"
            raise ValueError(f"{key} should be a {kind} from 0 to a trillion, not {amount!r:.60}")
    if (total := sum(parts.values())) > _MOST:
        raise ValueError(f"{measure} comes to more than a trillion")
    return float(total) if is_money else int(total)


def _members(usage: Any) -> Any:
    if isinstance(usage, Mapping | BaseModel):
        return dict(usage)
    return {each.name: getattr(usage, each.name) for each in fields(usage)} if is_dataclass(usage) else usage


AnyUsage = Annotated[Usage, BeforeValidator(_members)]
"""It also takes the object that a provider's library returns."""
