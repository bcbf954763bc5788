"""Rules 1 and 2 read a newer character as the writer's Python did. Each such ledger replays on any Python."""

import unicodedata

import pytest

from evidence_ledger import TamperedEntry, replay_export
from evidence_ledger.formats import unicode
from evidence_ledger.projections.released.unicode_versions import as_seen
from support import forger
from support.loops import codes, findings, output, refusal, route
from support.samples import PROJECT

WRITTEN = PROJECT / "tests/fixtures/unicode"


def kind(letter):
    """All that the word lists can tell of a character."""
    plain = unicodedata.normalize("NFKC", letter)
    if unicodedata.category(letter) in ("Cf", "Mn"):
        return "dropped"
    return plain if plain.isascii() else (plain.isalpha(), plain.isalnum(), unicodedata.decimal(plain, None))


@pytest.mark.slow
def test_each_stand_in_is_of_the_kind_that_this_python_takes_its_character_for():
    newer = "".join(unicode.newer().findall("".join(map(chr, range(0x40000)))))
    seen = as_seen(newer, unicodedata.unidata_version.removesuffix(".0"))

    assert not unicode.newer().search(seen)
    assert [f"{ord(a):X}" for a, b in zip(newer, seen, strict=True) if kind(a) != kind(b)] == []


@pytest.mark.parametrize("export", sorted(WRITTEN.glob("*.jsonl")), ids=lambda path: path.stem)
def test_a_ledger_of_any_release_and_python_replays_and_completes_only_what_it_did(ledger, export):
    assert ledger.restore(export).warnings == ()

    for run in ledger.runs():
        was_complete = next(ledger.log(run.run, after=run.last_seq), None) is None
        assert ledger.gate(run.run).passed is was_complete
    assert ledger.replay().warnings == ()


def test_a_completion_on_3_11_keeps_its_warning(ledger):
    ledger.restore(WRITTEN / "0.2.0-on-3.11.jsonl")
    assert codes(ledger.gate("result", strict=True).reasons) == ["loop.check_unclear"]


def test_a_round_that_some_python_failed_cannot_be_completed_but_a_new_one_can(ledger):
    ledger.restore(WRITTEN / "0.2.0-on-3.13.jsonl")
    assert codes(ledger.status("result").loop.reasons) == ["loop.failed_check"]
    assert refusal(ledger, route("complete", "result")) == ["loop.failed_check"]

    ledger.append_many([route("continue", "result"), output("result"), findings("result")])
    ledger.append(route("complete", "result"))
    assert ledger.replay().warnings == ()


def test_such_a_character_excuses_no_completion_that_every_python_refuses(ledger, tmp_path):
    ledger.restore(WRITTEN / "0.2.0-on-3.11.jsonl")
    rows = forger.read(tmp_path / "evidence.db")[:4]
    forger.edit(rows[2], findings={"blocking": ["It loses data"]})

    with pytest.raises(TamperedEntry, match=r"loop\.unresolved_findings"):
        replay_export(forger.as_export(tmp_path / "forged.jsonl", forger.rechained(rows)))
