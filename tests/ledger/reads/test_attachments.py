"""Reading an entry's attachments, locally and through the service."""

import json

import pytest

from evidence_ledger import NotFound, Tampered, render_report
from evidence_ledger.ledger.attachments import PART
from evidence_ledger.ledger.ledger import clerk_of
from evidence_ledger.ledger.reads import attachments
from evidence_ledger.ledger.reads.prompts import FROM_PROMPTS
from support import loops, shadow
from support.places import content, place, states  # noqa: F401

# ruff: noqa: F811


def start(ledger, seq, name, limit):
    return clerk_of(ledger).read(attachments.start, seq=seq, name=name, limit=limit)


def test_the_start_of_an_attachment(place):
    whole = bytes(range(256)) * (PART // 128)
    place.ledger.append(loops.goal(), attachments={"a/b": whole, "empty": b""})
    for limit in (0, 5, PART + 3, 3 * PART):
        assert start(place.ledger, 1, "a/b", limit) == whole[:limit]
    assert start(place.ledger, 1, "empty", 5) == b""
    assert start(place.ledger, 1, "other", 5) is None


def test_one_that_is_absent_is_erased_or_withheld(place):
    place.ledger.append(loops.goal(), attachments={"kept": b"one", "secret": b"hunter2", "lost": b"two"})
    place.direct.redact_text("hunter2", reason="a leak", repo="/")
    place.sql("DELETE FROM _attachments WHERE name = 'lost'")

    assert states(place.ledger, 1) == {"kept": "present", "lost": "withheld", "secret": "erased"}
    assert start(place.ledger, 1, "secret", 5) is start(place.ledger, 1, "lost", 5) is None
    for name, why in {"secret": "erased, as entry 2", "lost": "withheld", "other": "It has 'kept'"}.items():
        with pytest.raises(NotFound, match=why):
            place.ledger.attachment(1, name)
    with pytest.raises(NotFound, match="no entry 3"):
        place.ledger.entry(3)


def test_a_change_at_the_far_end_shows_in_every_read(place):
    place.ledger.append(loops.goal(), attachments={"a": bytes(PART) + b"pass"})
    place.sql("UPDATE _attachments SET bytes = ? WHERE part = 2", b"fail")
    for read in (lambda: start(place.ledger, 1, "a", 1), lambda: content(place.ledger, 1, "a")):
        with pytest.raises(Tampered, match="entry 1 has an attachment 'a' that does not match"):
            read()
    assert "does not match" in render_report(place.ledger)


def test_the_report_names_attachments_and_holds_no_prompt_and_no_sealed_tests_name(ledger):
    ledger.append(loops.goal(objective=FROM_PROMPTS), attachments={"prompts": b"Help the client Quokka"})
    ledger.append_many([loops.output(), loops.findings(), loops.route("complete")])
    sealed = json.dumps(shadow.scored_run(failed=1, run="s"))
    assert '"test_a"' in sealed
    ledger.append_many(json.loads(sealed.replace('"test_a"', '"test_wombat"')))
    assert "Quokka" in ledger.status("r").loop.objective
    assert "test_wombat" in repr(ledger.feedback("s"))

    page = render_report(ledger)

    assert "prompts (22 bytes)" in page
    assert ("Quokka" in page, "wombat" in page) == (False, False)
