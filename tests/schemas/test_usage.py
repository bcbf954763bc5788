"""Usage as providers and frameworks spell it. The counts are synthetic."""

from dataclasses import dataclass
from decimal import Decimal

import pytest
from pydantic import BaseModel

from evidence_ledger import Malformed
from evidence_ledger.ledger.write.draft import prepare
from support.loops import goal, output


@dataclass
class RunUsage:
    input_tokens: int = 110
    cache_read_tokens: int = 10
    output_tokens: int = 25
    cost: Decimal | None = None
    unmeasured_requests: int = 0


class CompletionUsage(BaseModel):
    prompt_tokens: int = 110
    completion_tokens: int = 25


COUNTS = {
    "Chat Completions": {"prompt_tokens": 110, "completion_tokens": 25, "total_tokens": 135},
    "Responses": {"input_tokens": 110, "input_tokens_details": {"cached_tokens": 10}, "output_tokens": 25},
    "Anthropic": {
        "input_tokens": 100,
        "cache_read_input_tokens": 6,
        "cache_creation_input_tokens": 4,
        "output_tokens": 25,
    },
    "LiteLLM": {"prompt_tokens": 110, "cache_read_input_tokens": 10, "completion_tokens": 25},
    "Bedrock": {"inputTokens": 100, "cacheWriteInputTokens": 10, "outputTokens": 25},
    "Gemini": {
        "promptTokenCount": 100,
        "toolUsePromptTokenCount": 10,
        "cachedContentTokenCount": 50,
        "candidatesTokenCount": 20,
        "thoughtsTokenCount": 5,
    },
    "Ollama": {"prompt_eval_count": 110, "eval_count": 25},
    "a dataclass": RunUsage(),
    "a model": CompletionUsage(prompt_tokens=110, completion_tokens=25),
}


def read(usage):
    """It reads the same beside the data, and in any data."""
    sent = (goal() | {"usage": usage}, goal(usage=usage), output(usage=usage))
    first, *others = (prepare(each, "main").resolved.get("usage") for each in sent)
    assert others == [first, first]
    return first


@pytest.mark.parametrize("usage", COUNTS.values(), ids=COUNTS)
def test_each_token_is_counted_once(usage):
    assert read(usage) == {"input_tokens": 110, "output_tokens": 25}


@pytest.mark.parametrize("key", ["cost_usd", "total_cost_usd", "cost", "costUSD"])
def test_a_cost_may_be_a_decimal(key):
    assert read({key: Decimal("0.0042")}) == {"cost_usd": 0.0042}


@pytest.mark.parametrize("usage", [{}, {"cost_usd": None}, RunUsage(unmeasured_requests=1)])
def test_what_was_not_measured_is_not_zero(usage):
    assert read(usage) is None


@pytest.mark.parametrize(
    "usage",
    [
        {"total_tokens": 5},
        {"prompt_tokens": "5"},
        {"prompt_tokens": 1.5},
        {"prompt_tokens": True},
        {"input_tokens": 5, "cache_read_input_tokens": -1},
        {"input_tokens": 10**12, "cache_read_input_tokens": 1},
        {"cost": {"total": 1}},
        {"cost": Decimal("NaN")},
        {"cost": Decimal("sNaN")},
        {"cost_usd": Decimal("Infinity")},
        [1],
        object(),
    ],
    ids=lambda usage: str(usage)[:14],
)
def test_what_cannot_be_read_is_malformed(usage):
    for sent in (goal() | {"usage": usage}, goal(usage=usage), output(usage=usage)):
        with pytest.raises(Malformed, match=r"usage|as JSON"):
            prepare(sent, "main")
