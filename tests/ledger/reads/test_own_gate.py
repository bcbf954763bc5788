"""The gate, for a token that may append and not read."""

import pytest

from evidence_ledger import Denied, Ledger
from support import loops, shadow
from support.service import serving


@pytest.fixture(scope="module")
def service(tmp_path_factory):
    with serving(tmp_path_factory.mktemp("gate") / "evidence.db") as running:
        running.ledger.append_many([*loops.complete_loop("theirs"), *loops.complete_loop("lent/a")])
        yield running


@pytest.fixture
def holder(service, monkeypatch, request):
    def opened(*scopes, **confined):
        monkeypatch.setenv("EVIDENCE_LEDGER_TOKEN", service.token(request.node.name, *scopes, **confined))
        request.addfinalizer((ledger := Ledger.open(service.url)).close)
        return ledger

    return opened


def test_it_gets_the_verdict_on_the_runs_that_it_began_and_on_no_other(service, holder):
    ledger = holder("append")
    ledger.append(loops.goal("own"))
    assert ledger.gate("own") == service.ledger.gate("own")
    assert not ledger.gate("own")
    ledger.append_many(loops.complete_loop("own")[1:])
    assert ledger.gate("own")
    assert ledger.gate("own", deny=["loop.same_family"]) == service.ledger.gate(
        "own", deny=["loop.same_family"]
    )
    with pytest.raises(Denied, match="did not begin"):
        ledger.gate("theirs")
    with pytest.raises(Denied, match="if that is named"):
        ledger.gate()


def test_a_token_that_was_made_for_some_runs_owns_those(holder):
    ledger = holder("append", runs=["lent/*"])
    assert ledger.gate("lent/a")
    with pytest.raises(Denied, match="confined"):
        ledger.gate("theirs")


def test_an_agent_gets_no_gate(holder):
    ledger = holder("agent")
    ledger.append(loops.goal("agents"))
    with pytest.raises(Denied, match="read scope"):
        ledger.gate("agents")


def test_sealed_tests_fail_the_gate_and_their_score_stays_hidden(service, holder):
    ledger = holder("append")
    ledger.append_many(loops.complete_loop("scored"))
    service.ledger.append_many(shadow.scored_run("scored", failed=1))
    whole, told = service.ledger.gate("scored", strict=True), ledger.gate("scored", strict=True)

    assert "shadow.above_threshold" in loops.codes(told.reasons)
    assert (told.passed, set(loops.codes(told.reasons))) == (False, set(loops.codes(whole.reasons)))
    assert [f"{whole.shadow.shadow_score}" in repr(gate) for gate in (whole, told)] == [True, False]
    with pytest.raises(Denied, match="would tell the score"):
        ledger.gate("scored", max_shadow=50)
