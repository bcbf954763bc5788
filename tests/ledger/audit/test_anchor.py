"""What `anchor` asks of a timestamp authority, and when it records no token."""

import json
from itertools import count
from types import SimpleNamespace

import httpx
import pytest
from asn1crypto import tsp

from evidence_ledger import Refused, Tampered, Unavailable, UsageError, generate_key
from evidence_ledger.ledger.audit import anchor
from support import forger, loops
from support import rows as synthetic
from support.authority import Authority, serving


@pytest.fixture(scope="module")
def authority(tmp_path_factory):
    return Authority(tmp_path_factory.mktemp("authority"))


@pytest.mark.parametrize(
    "url",
    [
        pytest.param("ftp://tsa.invalid", id="another scheme"),
        pytest.param("http://", id="no host"),
        pytest.param("http://tsa.invalid:0", id="port 0"),
        pytest.param("http://[", id="an unclosed bracket"),
        pytest.param("http://\0", id="a null character"),
    ],
)
def test_an_authority_has_a_web_address(ledger, url):
    with pytest.raises(UsageError, match="must be an http"):
        ledger.anchor(url, tsa_cert="absent", timeout=0)


@pytest.mark.parametrize(
    ("timeout", "is_allowed"),
    [
        pytest.param(0, False, id="no wait"),
        pytest.param(0.5, True, id="half a second"),
        pytest.param(3600, True, id="an hour"),
        pytest.param(3600.5, False, id="over an hour"),
    ],
)
def test_the_wait_for_an_authority_is_above_nothing_and_at_most_an_hour(shell, timeout, is_allowed):
    """The certificate is read next, so its absence shows that the wait was allowed, and nothing is sent."""
    flags = ("--tsa", "https://tsa.invalid", "--tsa-cert", "absent", "--timeout", timeout)

    assert ("absent" if is_allowed else "timeout") in shell("anchor", *flags, code=2).err


def test_an_empty_ledger_is_not_anchored(ledger, authority, tmp_path):
    ledger.append(loops.goal())
    forger.sql(tmp_path / "evidence.db", "DELETE FROM events")

    with serving(authority.reply) as url, pytest.raises(UsageError, match="nothing to anchor"):
        ledger.anchor(url, tsa_cert=authority.chain)


def test_a_ledger_that_is_replaced_while_the_authority_answers_gets_no_token(ledger, authority, tmp_path):
    ledger.append(loops.goal())

    def answer(query):
        forger.write(tmp_path / "evidence.db", synthetic.logged(loops.goal(objective="Something easier")))
        return authority.reply(query)

    with serving(answer) as url, pytest.raises(Tampered, match="was replaced"):
        ledger.anchor(url, tsa_cert=authority.chain)


def test_a_history_that_its_own_anchor_contradicts_is_not_signed(ledger, authority, tmp_path):
    generate_key("example.com/synthetic", tmp_path / "key")
    ledger.append(loops.goal())
    with serving(authority.reply) as url:
        ledger.anchor(url, tsa_cert=authority.chain)
    rows = forger.read(tmp_path / "evidence.db")
    assert json.loads(rows[1]["data"])["checkpoint"].startswith("evidence-ledger\n1\n")
    forger.edit(rows[0], objective="Something easier")
    forger.write(tmp_path / "evidence.db", forger.rechained(rows))

    with pytest.raises(Tampered, match="another history"):
        ledger.checkpoint(tmp_path / "key")


def test_a_token_with_the_right_nonce_for_other_bytes_is_refused(ledger, authority):
    def answer(query):
        request = tsp.TimeStampReq.load(query)
        request["message_imprint"]["hashed_message"] = bytes(32)
        return authority.reply(request.dump(force=True))

    ledger.append(loops.goal())

    with serving(answer) as url, pytest.raises(Refused, match="other bytes"):
        ledger.anchor(url, tsa_cert=authority.chain)


def test_an_authority_is_asked_as_rfc_3161_says_and_may_not_trickle_its_answer(
    ledger, authority, monkeypatch
):
    asked = []

    def answer(request):
        asked.extend(request.headers[name] for name in ("Content-Type", "Accept-Encoding"))
        asked.append(request.extensions["timeout"]["read"])
        return httpx.Response(200, content=iter([b"0"] * 9))

    monkeypatch.setattr(anchor, "transport_to", lambda *_: httpx.MockTransport(answer))
    monkeypatch.setattr(
        anchor, "time", SimpleNamespace(monotonic=count().__next__)
    )  # a second for each chunk
    ledger.append(loops.goal())

    with serving(authority.reply) as url, pytest.raises(Unavailable, match="did not answer within 3 seconds"):
        ledger.anchor(url, tsa_cert=authority.chain, timeout=3)
    assert asked == ["application/timestamp-query", "identity", 3]
