"""Whatever Python value `append` accepts, `replay` and `restore` accept."""

import json
import random
from collections import OrderedDict, defaultdict
from dataclasses import dataclass
from datetime import UTC, date, datetime, time
from enum import Enum, IntEnum, StrEnum
from uuid import UUID

import orjson
import pydantic
import pytest

from evidence_ledger import Ledger, Malformed, Tampered
from evidence_ledger.ledger.audit.replay import replay_export
from support import forger, loops


@dataclass
class Pair:
    zebra: object
    apple: object = 1


@dataclass(slots=True)
class Slotted:
    zebra: object
    _hidden: int = 0
    apple: object = None


class Model(pydantic.BaseModel):
    zebra: object
    apple: int = pydantic.Field(0, alias="Apple")


class Text(str): ...


class Members(dict): ...


class Items(list): ...


LEAVES = [
    *(None, True, -0.0, 1e22, 2**63, "é\u2028", Text("text"), UUID(int=5)),
    *(date(2026, 1, 2), time(3, 4), datetime(2026, 1, 2, tzinfo=UTC)),
    *(
        IntEnum("Level", "LOW").LOW,
        StrEnum("Word", "YES").YES,
        orjson.Fragment('{ "z": 1.50, "a": "\\u0041" }'),
    ),
]
WRAPPERS = [
    Pair,
    Slotted,
    lambda value: Model(zebra=value, Apple=2),
    lambda value: Enum("Holder", {"ONE": [value]}).ONE,
    lambda value: OrderedDict(z=value, a=1),
    lambda value: defaultdict(int, z=value, a=1),
    lambda value: Members(z=value, a=1),
    lambda value: Items([value]),
    lambda value: (value, value),
]


def nested(wrap, depth, value=0):
    for _ in range(depth):
        value = wrap(value)
    return value


@pytest.mark.slow
def test_any_mix_of_values_replays_and_restores(ledger, tmp_path):
    chance = random.Random(1)
    for number in range(200):
        value = nested(lambda inner: chance.choice(WRAPPERS)(inner), number % 4, chance.choice(LEAVES))
        event = loops.goal(f"r{number}", extra=value)
        assert ledger.append(event) == ledger.append(event)
    assert ledger.replay().entries == 200
    (tmp_path / "export").write_bytes(b"".join(ledger.export()))
    with Ledger.open(tmp_path / "restored.db") as restored:
        assert restored.restore(tmp_path / "export").entries == 200


def test_a_dataclass_is_stored_as_its_dictionary_would_be(ledger):
    receipt = ledger.append(loops.goal(extra=Pair("z")))
    assert ledger.append(loops.goal(extra={"apple": 1, "zebra": "z"})) == receipt
    assert '"extra":{"apple":1,"zebra":"z"}' in next(ledger.log()).data


@pytest.mark.parametrize(
    ("value", "named"),
    [
        *((wrap(float("nan")), "NaN") for wrap in WRAPPERS),
        (nested(Pair, 70), "levels deep"),
        (orjson.Fragment("[" * 70 + "]" * 70), "levels deep"),
        (orjson.Fragment('{"a":1,"a":2}'), "duplicate key"),
        (orjson.Fragment("1" * 30), "64 bits"),
        (orjson.Fragment("{"), "not valid JSON"),
    ],
)
def test_no_wrapper_hides_what_json_cannot_hold(ledger, value, named):
    with pytest.raises(Malformed, match=named):
        ledger.append(loops.goal(extra=value))


@pytest.mark.parametrize(
    ("rules", "extra", "is_sound"),
    [
        (1, '{"zebra":1,"apple":2}', True),
        (1, '{"z":' * 70 + "0" + "}" * 70, True),
        (1, '{"zebra":1,"zebra":2}', False),
        (2, '{"zebra":1,"apple":2}', False),
    ],
)
def test_a_dataclass_as_rules_1_stored_it_is_sound(ledger, tmp_path, rules, extra, is_sound):
    ledger.append(loops.goal(extra="here"))
    (row,) = forger.read(tmp_path / "evidence.db")
    data = row["data"].replace(json.dumps("here"), extra)
    forger.as_export(tmp_path / "export", forger.rechained([{**row, "rules": rules, "data": data}]))
    if is_sound:
        assert replay_export(tmp_path / "export").entries == 1
    else:
        with pytest.raises(Tampered):
            replay_export(tmp_path / "export")
