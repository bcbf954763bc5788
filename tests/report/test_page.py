"""What the page holds, without a browser."""

import json
import re
from concurrent.futures import ThreadPoolExecutor

import pytest

from evidence_ledger.ledger.ledger import clerk_of
from evidence_ledger.ledger.reads import stats as reads
from evidence_ledger.report import index, page
from support import history, loops, outcomes, plans


def data(html):
    return json.loads(re.search(r'<script id="data" type="application/json">(.*?)</script>', html)[1])


def verdict(html):
    return re.search(r'<main class="page">\s*<section id="integrity".*?</section>', html, re.S)[0]


def test_the_verdict_says_what_was_not_shown(ledger):
    ledger.append(loops.goal())
    audit = ledger.replay()

    opening = verdict(page.render_report(ledger))

    assert audit.head in opening
    assert opening.count("<dd>") == len(audit.shown) + len(audit.not_shown) + 1
    assert re.search("Not shown.*checkpoint", opening, re.S)


@pytest.mark.parametrize(
    "edit",
    [
        "UPDATE events SET data = replace(data, 'Fixed it', 'Fixed') WHERE seq = 2",
        "UPDATE events SET data = '[' WHERE seq = 2",
        "UPDATE events SET actor_id = x'ff', occurred_at = x'ff'",
        "UPDATE events SET recorded_at = x'ff', type = x'ff'",
        "DELETE FROM events WHERE seq = 1",
        "DELETE FROM events",
        "UPDATE loops SET state = json_set(state, '$.status', 'blocked')",
        "UPDATE loops SET state = 'junk'",
        "UPDATE plan_outcomes SET evidence = 'junk'",
        "UPDATE plan_outcomes SET lead_seconds = 'junk', outcome = 'x', policy = x'ff'",
        "DROP TABLE shadow_scores",
    ],
)
def test_a_tampered_ledger_says_so_first_whatever_was_changed(ledger, tmp_path, edit):
    ledger.append_many([*loops.complete_loop(), plans.frozen()])
    history.tamper(tmp_path / "evidence.db", edit)

    html = page.render_report(ledger)

    assert "This ledger was tampered with" in verdict(html)
    assert "passed its replay" not in html


def test_no_figure_rests_on_an_entry_that_came_after_the_audit(ledger, monkeypatch):
    ledger.append(loops.goal("audited"))
    replay = ledger.replay

    def replay_then_append():
        audit = replay()
        ledger.append(loops.goal("late"))
        return audit

    monkeypatch.setattr(ledger, "replay", replay_then_append)

    assert [run[0] for run in data(page.render_report(ledger))["runs"]] == ["audited"]


def test_as_of_shows_nothing_of_what_came_later(ledger):
    ledger.append_many([loops.goal(), loops.output(summary="A later summary"), loops.goal("a-later-run")])

    html = page.render_report(ledger, as_of=1)

    assert "As of entry 1" in html
    assert "later summary" not in html
    assert "a-later-run" not in html


def test_redacted_text_is_gone_and_the_redaction_is_disclosed(ledger):
    ledger.append_many([loops.goal(), loops.output(summary="The key is hunter2")])
    ledger.redact(2, "/summary", reason="a leaked key")

    html = page.render_report(ledger)

    assert "hunter2" not in html
    assert "a leaked key" in verdict(html)


def test_the_same_ledger_gives_the_same_page_in_any_thread(ledger):
    ledger.append_many(loops.complete_loop())

    with ThreadPoolExecutor(3) as threads:
        assert len(set(threads.map(page.render_report, [ledger] * 3))) == 1


def test_a_long_timeline_keeps_its_ends_and_its_refusals_and_counts_the_rest(ledger):
    def rounds(numbers):
        for number in numbers:
            yield from (loops.output(summary=f"Try {number}"), loops.findings(), loops.route("continue"))

    ledger.append_many([loops.goal(), *rounds(range(100))])
    history.record(ledger, loops.route("complete"))
    ledger.append_many(rounds(range(100, 200)))

    moments = clerk_of(ledger).read(reads.survey).stories["r"].moments

    assert [moment.type for moment in moments[200:203]] == [
        "101 entries left out",
        "append.refused",
        "100 entries left out",
    ]
    assert (moments[0].seq, moments[-1].seq, len(moments)) == (1, 602, 403)


def test_a_full_page_keeps_what_needs_attention_and_says_what_it_left_out(ledger, monkeypatch):
    ledger.append_many([loops.goal("oldest"), loops.route("blocked", "oldest")])
    ledger.append_many(loops.goal(f"run-{number}", objective=f"{number} <" * 20) for number in range(400))
    monkeypatch.setattr(index, "BUDGET", 12_000)

    html = page.render_report(ledger)

    runs = data(html)["runs"]
    told = [run[0] for run in runs if len(run) == 9]
    assert len(re.search('type="application/json">(.*?)</script>', html)[1].encode()) <= 12_000
    assert (told[0], told[-1]) == ("run-399", "oldest")
    assert f"{401 - len(runs)} runs of 401 from this list" in html
    assert f"the timelines of {len(runs) - len(told)} of the {len(runs)} listed" in html
    assert "401 runs in 402 entries" in html


@pytest.mark.slow
def test_all_but_the_runs_is_bounded_however_many_groups_there_are(ledger):
    for number in range(60):
        name = f"{number}{'名' * 250}"
        actor = {"model": name, "family": name}
        events = [loops.goal(name, labels={name: name * 20}), loops.output(name, actor=actor)]
        ledger.append_many([*events, plans.frozen(name, name, name, policy=name), plans.registered(name)])

    html = page.render_report(ledger)

    assert len(re.sub('<script id="data".*?</script>', "", html).encode()) < 10_000_000 - index.BUDGET
    assert "Left out: 36 smaller groups" in html
    assert "55 older registered cohorts" in html


def cards(html):
    """Each comparison's policy, tone and verdict."""
    return re.findall(r'Is <bdi>([^<]*)</bdi> better[^<]*<span class="tag (\w+)">([^<]*)', html)


def test_a_registered_cohorts_verdict_comes_first_and_no_pilot_outshines_it(ledger):
    outcomes.paired(ledger, [(True, False)] * 36 + [(True, True)] * 4)
    ledger.append(plans.registered("real", filter={"policy": "router"}))
    outcomes.paired(ledger, [(False, True)] * 9 + [(True, True)] * 26, first=40)

    filtered = page.render_report(ledger, since="2020-01")

    assert cards(page.render_report(ledger)) == [
        ("router 1", "bad", "worse"),
        ("router 1", "plain", "better"),
    ]
    assert cards(filtered) == [("router 1", "plain", "better")]
    assert "the verdicts of 1 registered cohort, which a filtered report does not judge" in filtered


def test_with_no_pairs_the_question_stays_with_what_to_record(ledger):
    plan = ledger.record_plan("router", "t", "small", "large")
    ledger.observe_outcome(plan.plan_id, "failed", arm="small")

    html = page.render_report(ledger)

    assert cards(html) == [("router 1", "warn", "inconclusive")]
    assert all(words in html for words in ("--arm CHOICE", "--randomize", "of 4 conditions", "small failed"))
    assert not any(words in html for words in ("simple rule", "No run has a known outcome"))


def test_the_newest_version_of_each_policy_is_never_left_out_for_larger_ones(ledger):
    ledger.append(outcomes.predicted("first", "other"))
    for version in range(1, 7):
        subjects = (f"{version}-{number}" for number in range(7 - version))
        ledger.append_many(outcomes.predicted(subject, version=str(version)) for subject in subjects)

    html = page.render_report(ledger)

    newest = ["router 6", "other 1", "router 5", "router 4"]
    assert [name for name, _, _ in cards(html)] == re.findall("Is <bdi>([^<]*)</bdi> worth", html) == newest
    assert "Left out: 3 older comparisons" in html


def test_worst_first_goes_by_the_rate_that_is_shown(ledger):
    for model, held, of in (("few", 1, 2), ("many", 12, 20)):
        ledger.append_many(e for n in range(of) for e in outcomes.completed(f"{model}{n}", model=model))
        ledger.append_many(
            loops.event("outcome.recorded", {"escaped_defect": n >= held}, f"{model}{n}") for n in range(of)
        )

    chart = page.render_report(ledger).partition("Whose “complete” held?")[2].partition("</figure>")[0]

    assert re.findall(r"<small>(\d+%) ·", chart) == ["50%", "60%"]


def test_the_report_takes_the_option_that_it_advises(ledger, shell, tmp_path):
    ledger.append_many([loops.goal(), loops.output(summary="The key is hunter2")])
    (tmp_path / "before.jsonl").write_bytes(b"".join(ledger.export()))
    ledger.redact(2, "/summary", reason="a leaked key")

    advised = set(re.findall("<code>(--[a-z-]+)</code>", verdict(shell("report", "-o", "-").out)))

    assert "--earlier" in advised <= set(re.findall("--[a-z-]+", shell("report", "--help").out))
    assert "erased only the text it names" in shell("report", "-o", "-", "--earlier", "before.jsonl").out
