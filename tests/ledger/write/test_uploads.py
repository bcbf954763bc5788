"""Attachments on their way in: on SQLite, on PostgreSQL and through the service. The bytes are synthetic."""

import json
import os
import random
import threading
import tracemalloc
from pathlib import Path

import pytest

from evidence_ledger import Malformed, Refused, UsageError
from evidence_ledger.ledger.attachments import MAX_BYTES, MAX_COUNT, PART
from support import forger, loops, plans
from support.places import content, place, store  # noqa: F401

# ruff: noqa: F811

NAMES = [
    "../../etc/passwd",
    "..",
    'a "b"; c=\\d',
    "100%25 é😀",
    "C:\\dir\\x.txt",
    " spaced ",
    "a/b?c#d",
    "x" * 256,
]


def test_bytes_and_files_of_any_size_and_name_come_back_as_they_were(place, tmp_path):
    chance = random.Random(1)
    sizes = [0, 1, 15, 16, PART - 1, PART, PART + 1, 3 * PART]
    sent = {name: chance.randbytes(size) for name, size in zip(NAMES, sizes, strict=True)}
    sent["form"] = b"\r\n--boundary--\r\n\r\n"
    (tmp_path / "file").write_bytes(b"from a file\r\n")

    seq = place.ledger.append(loops.goal(), attachments={**sent, "file": tmp_path / "file"}).seq

    sent["file"] = b"from a file\r\n"
    assert {name: content(place.ledger, seq, name) for name in sent} == sent
    listed = json.loads(place.ledger.entry(seq).data)["_resolved"]["attachments"]
    assert {name: one["size"] for name, one in listed.items()} == {name: len(sent[name]) for name in sent}
    assert place.ledger.replay().attachments.present == len(sent)


def test_the_same_bytes_get_another_digest_each_time(ledger):
    seqs = [ledger.append(loops.goal(run), attachments={"a": b"guessable"}).seq for run in "rs"]
    assert len({ledger.attachments(seq)[0].digest for seq in seqs}) == 2


@pytest.mark.parametrize("event_id", ["mine", None])
def test_a_retry_gets_its_first_receipt_even_after_an_erasure(place, event_id):
    def append():
        return place.ledger.append(loops.goal(id=event_id), attachments={"b": b"two", "a": b"one"})

    first = append()
    assert append() == first
    place.direct.redact_attachments("2999-01-01")
    assert append() == first
    assert place.held() == []


@pytest.mark.parametrize("other", [{"a": b"two"}, {"a": b"longer"}, {"b": b"one"}, {"a": b"one", "b": b""}])
def test_an_id_with_other_attachments_is_a_conflict(place, other):
    place.ledger.append(loops.goal(id="mine"), attachments={"a": b"one"})
    with pytest.raises(Refused, match=r"id\.conflict.*other attachments"):
        place.ledger.append(loops.goal(id="mine"), attachments=other)
    assert place.ledger.append(loops.goal(id="mine")).seq == 1  # which brings nothing that could be lost
    assert place.held() == [(1, "a")]
    assert "claim.refusals" in loops.codes(place.ledger.replay().shown)


def test_the_same_content_with_other_attachments_is_another_event(place):
    place.ledger.append(loops.goal())
    check = loops.event("check.executed", {"name": "tests", "command": ["true"], "exit_code": 0})
    seqs = [place.ledger.append(check, attachments={"output": text}).seq for text in (b"one", b"two")]
    assert [content(place.ledger, seq, "output") for seq in seqs] == [b"one", b"two"]
    assert place.ledger.append(check).seq == seqs[1]  # which brings nothing that could be lost


def test_a_repeat_that_brings_new_attachments_is_refused_and_replay_confirms_it(place):
    frozen = plans.frozen()
    first = place.ledger.append(frozen, attachments={"a": b"one"})
    place.ledger.append(loops.goal())
    assert place.ledger.append(frozen, attachments={"a": b"one"}) == place.ledger.append(frozen) == first
    with pytest.raises(Refused, match=r"repeat\.conflict"):
        place.ledger.append(frozen, attachments={"a": b"two"})
    assert "claim.refusals" in loops.codes(place.ledger.replay().shown)


def test_an_objection_cannot_be_hidden_as_a_conflict_of_attachments(ledger, shell, tmp_path):
    ledger.append_many([loops.goal(), loops.output()])
    rows = forger.read(tmp_path / "evidence.db")
    reasons = [{"code": "repeat.conflict", "message": "invented"}]
    attempt = {key: value for key, value in loops.findings(blocking=["It is wrong"]).items() if value}
    rows.append(forger.following(rows[-1], "append.refused", {"attempt": attempt, "reasons": reasons}))
    forger.as_export(tmp_path / "log", forger.rechained(rows))
    assert "would have admitted" in shell("replay", "log", code=3).err


def test_a_refusal_keeps_nothing_of_the_attachments(place):
    place.ledger.append(loops.goal())
    with pytest.raises(Refused):
        place.ledger.append(loops.route("complete"), attachments={"private name": b"private bytes"})
    assert place.held() == []
    assert b"private" not in b"".join(place.ledger.export())
    assert "claim.refusals" in loops.codes(place.ledger.replay().shown)


def test_a_client_cannot_name_attachments_itself(place):
    listed = {"attachments": {"a": {"digest": "0" * 64, "size": 0}}}
    with pytest.raises(Malformed, match="only the ledger"):
        place.ledger.append(loops.goal(_resolved=listed))


@pytest.mark.parametrize(
    ("attachments", "error", "words"),
    [
        ({"": b""}, Malformed, "name"),
        ({"a\n": b""}, Malformed, "name"),
        ({"\udc80": b""}, Malformed, "name"),
        ({"x" * 257: b""}, Malformed, "256"),
        ({str(n): b"" for n in range(MAX_COUNT + 1)}, Malformed, "100 attachments"),
        ({"a": 1}, Malformed, "bytes"),
        (["a.txt"], Malformed, "map"),
        ({"a": "a secret, as text\0"}, UsageError, "give text as bytes"),
        ({"a": Path("absent")}, UsageError, "No such file"),
        ({"a": Path()}, UsageError, "directory"),
    ],
)
def test_what_cannot_be_attached_is_named_and_writes_nothing(ledger, tmp_path, attachments, error, words):
    with pytest.raises(error, match=words) as raised:
        ledger.append(loops.goal(), attachments=attachments)
    assert "secret" not in str(raised.value)
    assert not (tmp_path / "evidence.db").exists()


def test_files_past_the_limit_together_are_refused_unread(ledger, tmp_path, monkeypatch):
    with (tmp_path / "half").open("wb") as file:
        file.truncate(MAX_BYTES // 2 + 1)
    monkeypatch.delattr("evidence_ledger.ledger.write.uploads.Uploads.write")
    with pytest.raises(Malformed, match="256 MiB"):
        ledger.append(loops.goal(), attachments={"a": tmp_path / "half", "b": tmp_path / "half"})


def test_a_stream_without_an_end_is_refused_at_the_limit(ledger, monkeypatch):
    monkeypatch.setattr("evidence_ledger.ledger.write.uploads.MAX_BYTES", 4 * PART)
    with pytest.raises(Malformed, match="limit"):
        ledger.append(loops.goal(), attachments={"a": "/dev/zero"})


def test_a_slow_pipe_keeps_no_other_writer_waiting(ledger, tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    slow = threading.Thread(target=lambda: ledger.append(loops.goal("slow"), attachments={"a": pipe}))
    slow.start()
    with pipe.open("wb") as writing:
        assert ledger.append(loops.goal("quick")).seq == 1
        writing.write(b"at last")
    slow.join()
    assert content(ledger, 2, "a") == b"at last"


@pytest.mark.slow
@pytest.mark.parametrize("place", ["sqlite", "postgres", "service"], indirect=True)
def test_memory_does_not_grow_with_an_attachment(place, tmp_path):
    size = 96 * PART
    with (tmp_path / "large").open("wb") as file:
        file.truncate(size)

    def use(run, attachment):
        seq = place.ledger.append(loops.goal(run), attachments={"a": attachment}).seq
        place.ledger.attachment(seq, "a").close()
        place.ledger.replay()
        list(place.ledger.export(attachments=tmp_path / run))
        place.direct.redact_text("absent", reason="a test", repo=tmp_path)

    use("imports", b"")
    tracemalloc.start()
    try:
        use("measured", tmp_path / "large")
        assert tracemalloc.get_traced_memory()[1] < size / 2
    finally:
        tracemalloc.stop()
