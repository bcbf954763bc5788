"""A run's page says all that `status`, `gate` and `log` do, whatever those come to say."""

import json
import re
from dataclasses import dataclass

import pytest

from evidence_ledger import Ledger
from evidence_ledger.ledger.ledger import clerk_of
from evidence_ledger.report import page, verdicts
from support import history, loops, outcomes, policy
from support.memory import MAINTAINER, TRUSTING, Memory
from support.shell import Shell

RUNS = (
    "clean",
    "hasty",
    "stuck",
    "sealed-only",
    "plan-only",
    "waived",
    "owing",
    "costed",
    "router-0",
    "drawn",
)
_OTHER_WORDS = {
    ".last_seq": "the timeline numbers each entry",
    ".awaiting": "only an active loop awaits anything",
    ".basis": "a run is the usual basis",
    ".policy": "the run's own is the usual policy",
}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("verdicts")
    with Ledger.open(folder / "evidence.db") as ledger:
        history.mixed(ledger)
        ledger.append_many(
            [
                policy.start("waived", **TRUSTING, checks={"tests": ["pytest"]}),
                policy.made("a", "waived", actor=history.CLAUDE),
                policy.ran("a", run="waived"),
                policy.said("waived", blocking=["It leaks " + "a lot " * 100], residual_risk=["It is slow"]),
            ]
        )
        with clerk_of(ledger).backend.history() as now:
            seen = Memory()
            seen.get = now.get
            waiver = MAINTAINER.waiver(seen, run="waived")
        ledger.append_many([waiver, loops.route("complete", "waived")])
        history.record(
            ledger,
            policy.start("owing", worktree="there", checks={"tests": ["pytest"]}),
            policy.made("b", "owing", edits={"other.py": "b"}),
            policy.ran("b", 1, "owing"),
            policy.said("owing", important=["It is unclear"], missing_evidence=["No test of zero"]),
            loops.route("complete", "owing"),
            *outcomes.completed("costed", usage={"cost_usd": 1.25, "input_tokens": 900}),
            outcomes.predicted("drawn", "trial", randomize=True),
        )
        ledger.record_outcome("costed", "succeeded")
        ledger.record_outcome("costed", "failed", reason="It was rolled back")
        outcomes.paired(ledger, [(True, False)])
        (folder / "report.html").write_text(page.render_report(ledger), "utf-8")
    return folder


def told(folder, run):
    """The run's cells, the text of its verdicts, and that of each entry by its position."""
    html = (folder / "report.html").read_text("utf-8")
    data = json.loads(re.search(r'<script id="data" type="application/json">(.*?)</script>', html)[1])
    row, texts = next(row for row in data["runs"] if row[0] == run), data["texts"]

    def words(*numbers, lines=()):
        return "\n".join(
            [*(texts[n] for n in numbers), *(f"{texts[name]}: {texts[text]}" for name, text in lines)]
        )

    objective, blocks, moments = row[-1]
    said = "\n".join([run, words(objective), *(words(title, lines=lines) for title, _, lines in blocks)])
    return (
        [data["cells"][cell] for cell in row[1:6]],
        said,
        {m[0]: words(*m[1:6], lines=m[6]) for m in moments},
    )


def leaves(value, path=""):
    if isinstance(value, dict):
        return [leaf for name, member in value.items() for leaf in leaves(member, f"{path}.{name}")]
    if isinstance(value, list):
        return [leaf for item in value for leaf in leaves(item, path)]
    return [(path, value)] if value else []


def is_said(path, value, said):
    if value is True:
        return all(word.removesuffix("ed") in said for word in path.rpartition(".")[2].split("_"))
    if path.endswith("_at"):
        return value[:19].replace("T", " ") in said
    return (value if isinstance(value, str) else f"{value:,g}") in said


@pytest.mark.parametrize("run", RUNS)
def test_every_value_of_status_and_gate_is_on_the_page(folder, run):
    shell, (_, said, _) = Shell(folder), told(folder, run)
    with Ledger.open(folder / "evidence.db") as ledger:
        passes = ledger.gate(run).passed
    status = shell("status", "--run", run, "--json").json
    gate = shell("gate", "--run", run, "--json", code=0 if passes else 1).json
    for loop in filter(None, (status["loop"], gate["loop"])):  # the title says what it awaits
        loop["reasons"] = [one for one in loop["reasons"] if one["code"] != "loop.out_of_order"]

    found = leaves(status) + (leaves(gate) if status["loop"] or status["shadow"] else [])

    assert len(found) > 5
    assert [
        leaf for leaf in found if not (leaf[0].endswith(tuple(_OTHER_WORDS)) or is_said(*leaf, said))
    ] == []


@pytest.mark.parametrize("run", RUNS)
def test_every_word_of_each_entry_in_the_log_is_in_the_timeline(folder, run):
    _, _, timeline = told(folder, run)
    _, *parts = re.split(r"^ *(\d+)  \S+Z  ", Shell(folder)("log", "--run", run).out, flags=re.M)
    logged = dict(zip(map(int, parts[::2]), parts[1::2], strict=True))

    assert logged.keys() == timeline.keys()
    for seq, text in logged.items():
        whole_words = (word for word in text.split() if word != "-" and not word.endswith("…"))
        assert [word for word in whole_words if word not in timeline[seq]] == []


def test_a_run_that_was_completed_by_a_waiver_does_not_look_clean(folder):
    cells, said, _ = told(folder, "waived")

    assert ["complete, 1 round, 1 waived", "warn"] in cells
    assert "Loop: complete, with 1 finding waived" in said
    assert "settled by maintainer, note Harmless" in said
    assert "Complete, with a finding that a person waived" in (folder / "report.html").read_text("utf-8")


def test_a_field_that_the_page_has_never_heard_of_is_shown_and_a_cut_has_a_sign():
    @dataclass
    class Cover:
        by: str
        files: tuple

    @dataclass
    class Verdict:
        covered_by: tuple
        left_over: tuple
        nothing: None = None

    first, *rest = verdicts._lines(Verdict((Cover("bot", ("a.py", "b.py")),), ("x" * 3000,) * 30))

    assert first == ("covered by", "by bot, files a.py; b.py")
    assert (len(rest), rest[0][1][-1], rest[-1][1][:10]) == (26, "…", "and 5 more")
