"""A mirror ends up as its source is, and says of each forgery what `replay` does."""

import json
import lzma
import random
import time
from contextlib import suppress

import pytest

from evidence_ledger import (
    Denied,
    Ledger,
    Malformed,
    Refused,
    Tampered,
    TamperedEntry,
    Unavailable,
    UsageError,
    replay_export,
)
from evidence_ledger.ledger.audit import intake
from evidence_ledger.ledger.audit.checks import admission
from evidence_ledger.ledger.stores.sqlite.store import SqliteStore
from support import forger, loops, policy, random_events
from support import rows as synthetic
from support.authority import Authority
from support.authority import serving as stamping
from support.places import content, place, states, store  # noqa: F401
from support.samples import PROJECT
from support.service import serving

# ruff: noqa: F811

SECRET = "sk-synthetic-0123456789abcdef"


@pytest.fixture
def copy(tmp_path):
    with Ledger.open(tmp_path / "copy.db") as opened:
        yield opened


@pytest.fixture
def source(tmp_path):
    """The file of the `ledger` fixture."""
    return tmp_path / "evidence.db"


def assert_same(copy, source):
    assert list(copy.log()) == list(source.log())
    assert copy.replay().attachments == source.replay().attachments


def holds_secret(folder):
    return any(SECRET.encode() in file.read_bytes() for file in folder.glob("copy.db*"))


def story(source, update):
    """Entries, attachments, a redaction and an erasure, each after the mirror has what it is about."""
    source.append(loops.goal(objective=f"Use {SECRET}"), {"old": SECRET.encode(), "empty": b""})
    source.append(loops.output())
    assert (update().added, update().added) == (2, 0)
    source.append(loops.findings(), {"large": b"kept" * 200_000})
    source.redact(1, "/objective", reason="A secret", everywhere=False)
    redacted = update()
    assert ([one.seq for one in redacted.redactions], redacted.added, redacted.not_shown) == ([1], 2, ())
    source.redact_text(SECRET, reason="A secret", repo="/")
    source.append(loops.route("complete"))
    assert update().entries == 6


def test_it_takes_entries_attachments_redactions_and_erasures_from_any_source(place, copy, tmp_path):
    story(place.direct, lambda: copy.mirror(place.location))
    assert_same(copy, place.direct)
    assert (states(copy, 1), content(copy, 3, "large")) == (
        {"old": "erased", "empty": "present"},
        b"kept" * 200_000,
    )
    assert copy.gate("r") == place.direct.gate("r")
    assert not holds_secret(tmp_path)


def test_the_copy_may_be_in_either_store_and_the_source_an_export(store, tmp_path):
    def update():
        (folder := tmp_path / str(len([*tmp_path.iterdir()]))).mkdir()
        (folder / "log").write_bytes(b"".join(source.export(attachments=folder / "files")))
        return store.ledger.mirror(folder / "log", attachments=folder / "files")

    with Ledger.open(tmp_path / "source.db") as source:
        story(source, update)
        assert_same(store.ledger, source)
    with pytest.raises(UsageError, match="takes no appends"):
        store.ledger.append(loops.goal("more"))


@pytest.mark.parametrize("seed", [1, *(pytest.param(seed, marks=pytest.mark.slow) for seed in range(2, 6))])
def test_a_log_that_is_taken_in_random_steps_gives_the_same_tables(ledger, source, copy, seed):
    rng = random.Random(seed)
    ledger.append(loops.goal("a"))
    for _ in range(12):
        for _ in range(rng.randrange(12)):
            with suppress(Refused, Malformed):
                ledger.append(
                    random_events.any_event(rng), {"file": b"bytes"} if rng.random() < 0.1 else None
                )
        if rng.random() < 0.25:
            with suppress(Refused, UsageError):
                ledger.redact(
                    rng.choice([e.seq for e in ledger.log() if "summary" in e.data] or [1]),
                    "/summary",
                    reason="?",
                )
        if rng.random() < 0.1:
            ledger.redact_attachments("2999-01")
        copy.mirror(source)
    assert_same(copy, ledger)


def test_only_the_new_entries_are_judged(ledger, source, copy, monkeypatch):
    ledger.append(loops.goal(), {"file": b"bytes"})
    ledger.append(loops.output())
    copy.mirror(source)
    ledger.append(loops.findings())
    ledger.redact_attachments("2999-01")
    judged, admit = [], admission.admit
    monkeypatch.setattr(
        admission, "admit", lambda view, one, *more: judged.append(one.seq) or admit(view, one, *more)
    )
    copy.mirror(source)
    assert (judged, states(copy, 1)) == ([3, 4], {"file": "erased"})


@pytest.mark.parametrize(
    "change", ["cut", "rewritten", "rewritten and grown", "rewritten under the same hash"]
)
def test_a_source_that_no_longer_extends_the_copy_is_caught_and_the_copy_is_kept(
    ledger, source, copy, change
):
    ledger.append_many([*loops.complete_loop()[:2], loops.findings(blocking=["It loses data"])])
    copy.mirror(source)
    kept, rows = list(copy.log()), forger.read(source)
    if change == "cut":
        del rows[2]
    else:
        forger.edit(rows[0], objective="Something easier")
        rows += [forger.following(rows[2], "goal.created", {"objective": "x"}, run="s")] * ("grown" in change)
    forger.rechained(rows)
    if "same hash" in change:
        rows[2]["hash"] = kept[2].hash
    forger.write(source, rows)

    with pytest.raises(TamperedEntry, match=r"(cut off|rewritten).*kept as the proof") as caught:
        copy.mirror(source)
    assert (caught.value.seq, list(copy.log())) == (3, kept)


def erasure(seq, digest):
    return {"attachments": [{"seq": seq, "digest": digest}], "reason": "?"}


GOAL = {"objective": "More"}
FORGERIES = {
    "a broken rule": lambda rows: ("route.selected", {"route": "complete"}, {"run": "r"}),
    "an id that is taken": lambda rows: ("goal.created", GOAL, {"run": "s", "id": rows[0]["id"]}),
    "an earlier time": lambda rows: (
        "goal.created",
        GOAL,
        {"run": "s", "recorded_at": rows[0]["recorded_at"]},
    ),
    "weaker rules": lambda rows: ("goal.created", GOAL, {"run": "s", "rules": 1}),
    "an invented refusal": lambda rows: (
        "append.refused",
        synthetic.refused(loops.findings(), "loop.out_of_order")["data"],
        {"run": "r"},
    ),
    "an erasure of nothing": lambda rows: ("attachments.erased", erasure(1, "0" * 64), {}),
    "a second erasure": lambda rows: ("attachments.erased", json.loads(rows[2]["data"]), {}),
    "a redaction that changed nothing": lambda rows: (
        "data.redacted",
        {"seq": 1, "pointers": ["/objective"], "reason": "?", "data_hash": "0" * 64},
        {},
    ),
}


@pytest.mark.parametrize("forgery", FORGERIES)
def test_a_new_entry_that_only_the_old_ones_belie_is_caught_as_by_replay(
    ledger, source, copy, tmp_path, forgery
):
    ledger.append(loops.goal(), {"file": b"bytes"})
    ledger.append(loops.output())
    ledger.redact_attachments("2999-01")
    copy.mirror(source)
    rows = forger.read(source)
    event_type, data, columns = FORGERIES[forgery](rows)
    rows.append(forger.following(rows[-1], event_type, data, **columns))
    export = forger.as_export(tmp_path / "forged", forger.rechained(rows))

    with pytest.raises(TamperedEntry) as replayed:
        replay_export(export)
    with pytest.raises(TamperedEntry) as mirrored:
        copy.mirror(export)
    assert mirrored.value.reasons[0] == replayed.value.reasons[0]
    assert copy.replay().entries == 3


def forged_redaction(source, seq, pointer, **members):
    rows = forger.read(source)
    forger.edit(rows[seq - 1], **members)
    record = {"seq": seq, "pointers": [pointer], "reason": "?", "data_hash": forger.salted(rows[seq - 1])}
    rows.append(forger.following(rows[-1], "data.redacted", record, run=None))
    return forger.as_export(source.with_name("forged"), forger.rechained(rows, range(len(rows))))


def test_a_redaction_that_changed_more_than_it_names_passes_replay_and_not_a_mirror(ledger, source, copy):
    ledger.append_many(loops.complete_loop())
    copy.mirror(source)
    export = forged_redaction(source, 2, "/summary", summary="[redacted]", artifacts=["other.py"])

    assert replay_export(export).entries == 5
    with pytest.raises(TamperedEntry, match="entry 2 differs from the mirror in more than"):
        copy.mirror(export, accept_redactions=[2])
    assert_same(copy, ledger)


def test_a_redaction_of_text_that_a_verdict_rests_on_takes_the_auditors_consent(ledger, source, copy):
    ledger.append_many([policy.start(review={"observed": True}), policy.made("a"), policy.seen("a")])
    copy.mirror(source)
    observed = json.loads(ledger.entry(3).data)["observed"] | {"agent": "[redacted]"}
    export = forged_redaction(source, 3, "/observed/agent", observed=observed)

    with pytest.raises(Refused, match=r"would differ.*--accept-redaction for each redacted entry: 3"):
        copy.mirror(export)
    assert_same(copy, ledger)
    assert copy.mirror(export, accept_redactions=[3]).entries == copy.replay().entries == 4


def test_it_says_what_it_could_not_check(ledger, source, copy, tmp_path):
    ledger.append(loops.goal(), {"file": b"bytes"})
    ledger.redact(1, "/objective", reason="Before the mirror saw it")
    (export := tmp_path / "export").write_bytes(b"".join(ledger.export()))
    assert loops.codes(copy.mirror(export).not_shown) == ["claim.attachments", "claim.redactions"]
    ledger.redact_attachments("2999-01")
    assert loops.codes(copy.mirror(source).not_shown) == ["claim.redactions"]
    assert states(copy, 1) == {"file": "erased"}


def test_a_withheld_attachment_is_told_by_each_update_until_a_source_has_it(place, copy, tmp_path):
    place.direct.append(loops.goal(), {"file": b"bytes", "other": b"more"})
    (export := tmp_path / "export").write_bytes(b"".join(place.direct.export(attachments=tmp_path / "files")))
    for _ in range(2):
        assert loops.codes(copy.mirror(export).not_shown) == ["claim.attachments"]
    min((tmp_path / "files").iterdir()).write_bytes(b"altered")
    with pytest.raises(Tampered, match="does not match its digest"):
        copy.mirror(export, attachments=tmp_path / "files")

    assert copy.mirror(place.location).not_shown == ()

    assert (content(copy, 1, "file"), copy.replay().attachments.present) == (b"bytes", 2)


def test_a_warning_is_told_by_each_later_update_too(ledger, source, copy, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(time, "time_ns", lambda: 9 * 10**18)  # in the year 2255
        ledger.append(loops.goal(note="Private"))
    first = copy.mirror(source).warnings
    assert loops.codes(first) == ["time.future"]
    assert copy.mirror(source).warnings == first
    ledger.redact(1, "/note", reason="So that the whole log is replayed")
    assert first[0] in copy.mirror(source).warnings


def test_an_altered_attachment_is_not_taken(place, copy):
    place.direct.append(loops.goal(), {"file": b"bytes"})
    place.sql("UPDATE _attachments SET bytes = ? WHERE part = 1", b"other")
    with pytest.raises(Tampered, match="does not match its digest"):
        copy.mirror(place.location)


def test_a_new_timestamp_is_held_against_the_entries_of_the_copy(ledger, source, copy, tmp_path):
    (folder := tmp_path / "authority").mkdir()
    authority = Authority(folder)
    ledger.append_many([loops.goal("a"), loops.goal("b")])
    copy.mirror(source)
    ledger.append(loops.goal("c"))
    with stamping(authority.reply) as url:
        ledger.anchor(url, tsa_cert=authority.root)
    rows = forger.read(source)
    forger.edit(rows[2], objective="Rewritten")

    with pytest.raises(TamperedEntry, match="timestamp for another history"):
        copy.mirror(forger.as_export(tmp_path / "forged", forger.rechained(rows)))
    assert copy.mirror(source).added == 2


def test_a_mirror_takes_no_write_of_its_own_and_a_ledger_never_becomes_one(ledger, source, copy, tmp_path):
    ledger.append(loops.goal())
    copy.mirror(source)
    copy.backup(tmp_path / "backup.db")
    with Ledger.open(tmp_path / "backup.db") as backup, serving(tmp_path / "copy.db") as service:
        for write in (
            lambda: copy.append(loops.goal()),
            lambda: copy.append_many([loops.output()]),
            lambda: copy.redact(1, "/objective", reason="?"),
            lambda: service.token("any", "read"),
            lambda: backup.append(loops.output()),
        ):
            with pytest.raises(UsageError, match="takes no appends"):
                write()
        assert service.http.post("/v1/events", json=loops.output()).status_code == 400
    assert copy.replay(rebuild=True).entries == copy.mirror(source).entries == 1
    with pytest.raises(UsageError, match="a ledger of its own"):
        ledger.mirror(tmp_path / "copy.db")
    with pytest.raises(UsageError, match="its own mirror"):
        copy.mirror(tmp_path / "copy.db")


def test_a_token_that_may_not_read_everything_gets_no_mirror(source, copy, monkeypatch, tmp_path):
    with serving(source) as service:
        for token in (service.token("a", "append"), service.token("b", "read", runs=["*"])):
            monkeypatch.setenv("EVIDENCE_LEDGER_TOKEN", token)
            with pytest.raises(Denied):
                copy.mirror(service.url)
    assert not (tmp_path / "copy.db").exists()


def test_erased_bytes_that_an_interruption_left_go_with_the_next_update(
    ledger, source, copy, tmp_path, monkeypatch
):
    def interrupted(_):
        raise Unavailable("a reader is in the way")

    ledger.append(loops.goal(objective=SECRET))
    copy.mirror(source)
    ledger.redact(1, "/objective", reason="A secret")
    monkeypatch.setattr(SqliteStore, "scrub", interrupted)
    with pytest.raises(Unavailable, match="same command again"):
        copy.mirror(source)
    monkeypatch.undo()
    assert holds_secret(tmp_path)
    assert (copy.mirror(source).added, holds_secret(tmp_path)) == (0, False)


def test_of_two_updates_at_once_the_later_stores_nothing(ledger, source, copy, monkeypatch):
    ledger.append(loops.goal())
    check = intake.Intake.__init__

    def overtaken(*given):
        check(*given)
        monkeypatch.undo()
        copy.mirror(source)

    monkeypatch.setattr(intake.Intake, "__init__", overtaken)
    with pytest.raises(Unavailable, match="another `mirror`"):
        copy.mirror(source)
    assert_same(copy, ledger)


def test_old_projections_of_the_copy_are_rebuilt_and_never_judged_by(ledger, source, copy, tmp_path):
    ledger.append(loops.goal())
    copy.mirror(source)
    ledger.append(loops.output())
    for use in (lambda: copy.status("r"), lambda: copy.mirror(source)):
        forger.sql(tmp_path / "copy.db", "DROP TABLE loops")
        forger.sql(tmp_path / "copy.db", "PRAGMA user_version = 30001")
        use()
        assert "claim.projections" in loops.codes(copy.replay().shown)
    assert_same(copy, ledger)


@pytest.mark.slow
@pytest.mark.parametrize("release", ["0.1.0", "0.2.0"])
def test_the_ledger_of_an_earlier_release_is_taken_entry_by_entry_and_left_as_it_is(source, copy, release):
    stored = lzma.decompress((PROJECT / "tests/fixtures/releases" / release / "sqlite.db.xz").read_bytes())
    source.write_bytes(stored)
    rows = forger.read(source)
    redacted = [json.loads(row["data"])["seq"] for row in rows if row["type"] == "data.redacted"]
    for size in range(1, min(redacted, default=len(rows)), 3):
        copy.mirror(forger.as_export(source.with_name("start"), rows[:size]))
    assert copy.mirror(source).entries == copy.replay().entries == len(rows)
    assert source.read_bytes() == stored
