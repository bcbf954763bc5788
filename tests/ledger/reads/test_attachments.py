"""Reading an entry's attachments, locally and through the service."""

import pytest

from evidence_ledger import NotFound, Tampered, render_report
from evidence_ledger.ledger.attachments import PART
from evidence_ledger.ledger.ledger import clerk_of
from evidence_ledger.ledger.reads import attachments
from evidence_ledger.ledger.reads.stories import story
from support import loops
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


def test_a_timeline_has_the_ends_of_each_as_inert_text(ledger):
    long = b"first \x1b[2J\n" + b"middle " * 100_000 + b"</script> last"
    ledger.append(loops.goal(), attachments={"long": long, "short": "é".encode() * 400, "zip": b"PK\0"})

    lines = [
        text for name, text in clerk_of(ledger).read(story, run="r").moments[0].lines if name == "attached"
    ]

    assert lines[0].startswith(f"long ({len(long):,} bytes)\nfirst \\x1b[2J\n")
    assert lines[0].endswith("</script> last")
    assert len(lines[0]) < 1100
    assert lines[1:] == ["short (800 bytes)\n" + "é" * 400, "zip (3 bytes): not text"]
    assert "\\u003c/script> last" in render_report(ledger)
