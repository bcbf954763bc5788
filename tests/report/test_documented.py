"""The pages on tables and the report, and the example queries against the demo's synthetic history."""

import re

import pytest

from evidence_ledger import Ledger
from evidence_ledger.cli.demo import history, scenes
from evidence_ledger.projections.stats import grouping, measures
from evidence_ledger.report import page
from support.postgres import postgres_url  # noqa: F401
from support.samples import PROJECT
from support.service import serving

TABLES = (PROJECT / "docs/reference/tables.md").read_text("utf-8")
EXAMPLES = (PROJECT / "examples/queries.sql").read_text("utf-8")
QUERIES = dict(re.findall(r"^-- ([^\n]*\?)\n(.*?);$", EXAMPLES, re.M | re.S))


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("documented")
    with pytest.MonkeyPatch.context() as patch, Ledger.open(folder / "evidence.db") as ledger:
        patch.setattr(history, "_TASKS", dict(list(history._TASKS.items())[:3]))
        history.build(ledger)
        scenes.backdated_plan(ledger)
        (folder / "export.jsonl").write_bytes(b"".join(ledger.export()))
    return folder


@pytest.fixture
def synthetic(folder):
    with Ledger.open(folder / "evidence.db") as ledger:
        yield ledger


@pytest.mark.parametrize("title", QUERIES)
def test_each_query_has_an_answer(shell, folder, title):
    assert shell("query", QUERIES[title], "--json", cwd=folder).json


def test_the_queries_agree_with_stats(synthetic):
    overclaims, *_, escapes = (list(synthetic.query(sql).rows) for sql in list(QUERIES.values())[:6])

    assert len(QUERIES) == 10
    assert sorted(overclaims) == sorted(
        (group.group, group.overclaimed.of, group.overclaimed.count)
        for group in synthetic.stats("model").groups
    )
    assert [row[1:] for row in escapes] == [
        (group.escaped_defect.of, group.escaped_defect.count) for group in synthetic.stats("score").groups[:2]
    ]


@pytest.mark.slow
def test_postgresql_gives_the_same_answers_and_the_same_page(folder, synthetic, request):
    with Ledger.open(request.getfixturevalue("postgres_url")) as other:
        other.restore(folder / "export.jsonl")

        for sql in list(QUERIES.values())[:8]:
            ours, theirs = (
                sorted(ledger.query(sql).rows, key=lambda row: str(row[:3])) for ledger in (synthetic, other)
            )
            assert theirs == [pytest.approx(row) for row in ours]
        assert page.render_report(other) == page.render_report(synthetic)


@pytest.mark.slow
def test_a_service_gives_the_same_figures_and_says_what_its_audit_cannot_show(folder, synthetic):
    with serving(folder / "evidence.db") as service, Ledger.open(service.url) as remote:
        assert remote.stats("month", as_of=200) == synthetic.stats("month", as_of=200)
        theirs, ours = (
            page.render_report(ledger).partition('<section id="attention">') for ledger in (remote, synthetic)
        )

    assert theirs[2] == ours[2]
    assert re.search("Not shown.*stored verdicts", theirs[0], re.S)


@pytest.mark.parametrize(
    "table", ["runs", "loops", "loop_checks", "shadow_scores", "run_outcomes", "loop_usage", "plan_outcomes"]
)
def test_every_column_is_described_and_no_other(synthetic, table):
    section = TABLES.split(f"## `{table}`")[1].split("\n## ")[0]
    described = re.findall(r"`(\w+)`", " ".join(re.findall(r"^\| (`.*?) \|", section, re.M)) or section)

    assert sorted(described) == sorted(
        set(synthetic.query(f"SELECT * FROM {table} LIMIT 0").columns) - {"state"}
    )


def test_every_figure_and_field_is_described():
    manual = (PROJECT / "docs/reference/report.md").read_text("utf-8")

    assert [
        name for name in (*measures.RATES, *measures.MEANS, *grouping.FIELDS) if f"`{name}`" not in manual
    ] == []
