"""The filters that `runs`, `stats` and `report` share."""

from datetime import date

import pytest

from evidence_ledger import Ledger, UsageError, render_report
from evidence_ledger.ledger import history as stored
from support import loops, outcomes
from support.postgres import postgres_url  # noqa: F401
from support.service import serving

FILTERS = [
    ({"since": "2026-02"}, ["february", "march", "planned"]),
    ({"until": date(2026, 2, 1)}, ["january"]),
    ({"since": "2026-02-01T01:00:00+01:00", "until": "2026-03"}, ["february"]),
    ({"labels": {"team": "web"}}, ["january", "march", "planned"]),
    ({"labels": {"team": "web", "tier": "1"}}, ["january"]),
    ({"labels": {"team": "web"}, "status": "active"}, ["march"]),
    ({"labels": {"team": "nobody"}}, []),
]


def fill(ledger):
    labels = {"team": "web", "tier": "1"}
    ledger.append_many(outcomes.completed("january", at="2026-01-31T23:59:59Z", labels=labels))
    ledger.append_many(outcomes.completed("february", at="2026-02-01T00:00:00Z", model="openai/GPT-5-0807"))
    ledger.append(loops.goal("march", at="2026-03-01T00:00:00Z", labels={"team": "web"}))
    ledger.append(outcomes.predicted("planned", labels={"team": "web"}))
    return ledger


def check_filters(ledger):
    for only, kept in FILTERS:
        assert [run.run for run in ledger.runs(**only)] == kept
        assert ledger.stats(**only).total.runs == len(kept)


def test_each_filter_keeps_its_runs_on_a_file_and_on_a_service(ledger, tmp_path):
    check_filters(fill(ledger))
    with serving(tmp_path / "evidence.db") as service, Ledger.open(service.url) as remote:
        check_filters(remote)


@pytest.mark.slow
def test_each_filter_keeps_its_runs_on_postgresql(request):
    with Ledger.open(request.getfixturevalue("postgres_url")) as ledger:
        check_filters(fill(ledger))


def test_no_record_of_another_run_is_decoded(ledger, monkeypatch):
    decode, decoded = stored.decode, set()
    fill(ledger)
    monkeypatch.setattr(
        stored, "decode", lambda table, key, state: decoded.add(key) or decode(table, key, state)
    )

    ledger.stats(until="2026-02")

    assert decoded == {"january"}


def test_a_filter_may_keep_more_runs_than_one_query_names(ledger):
    ledger.append_many(loops.goal(f"r{number}", labels={"odd": str(number % 2)}) for number in range(1100))

    assert len(ledger.runs(labels={"odd": "1"})) == ledger.stats(labels={"odd": "0"}).total.runs == 550


def test_a_filtered_report_says_so_and_holds_no_other_run(ledger):
    html = render_report(fill(ledger), until="2026-02", labels={"team": "web"})

    assert "begun before 2026-02" in html
    assert "labelled team=web" in html
    assert '"january"' in html
    assert '"march"' not in html


@pytest.mark.parametrize(
    "only", [{"since": "last month"}, {"since": "2026-02", "until": "2026-02"}, {"status": "done"}]
)
def test_a_filter_that_cannot_be_meant_is_refused(ledger, only):
    with pytest.raises(UsageError, match=r"since|status"):
        fill(ledger).runs(**only)


def test_spellings_can_count_as_one_model_in_two_groupings_at_once(ledger, shell):
    fill(ledger)

    rows = shell(
        "stats", "--by=model", "--then-by=month", "--alias=*gpt-5*=gpt-5", "--status=complete", "--csv"
    ).out

    assert [line.split(",")[:3] for line in rows.splitlines()] == [
        ["model", "month", "runs"],
        ["gpt-5", "2026-01", "1"],
        ["gpt-5", "2026-02", "1"],
    ]


def test_log_keeps_the_types_that_are_named(ledger, shell):
    fill(ledger)

    entries = shell("log", "--all", "--type=route.selected", "--type=plan.recorded", "--json").json

    assert [entry["run"] for entry in entries] == ["january", "february", "planned"]


def test_a_redacted_label_is_no_longer_found(ledger):
    fill(ledger).redact(1, "/labels/tier", reason="Private")

    assert ledger.runs(labels={"tier": "1"}) == []
    ledger.replay()
