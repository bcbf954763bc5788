"""The report in headless Chromium. `visit` fails a test on any console message or request."""

import re

import pytest
from playwright.sync_api import expect

from evidence_ledger import Ledger
from evidence_ledger.ledger.ledger import clerk_of
from evidence_ledger.report import index, page
from support import history, loops, outcomes, plans, shadow

pytestmark = pytest.mark.slow

HOSTILE = (
    "</script></svg><script>alert(1)</script><img src=x onerror=alert(2)><!-- $\\frac{$ {{7*7}} &amp; \"'"
)

# Follows each link whose text is a count, and gives the count beside the number of runs that it led to.
FOLLOW_ALL = """() => {
  const [found, listed] = [[], new Map()];
  Element.prototype.scrollIntoView = () => {}; // laying the page out each time would take most of the test
  for (const link of document.querySelectorAll('main a[href^="#runs?"]')) {
    const count = link.textContent.match(/^(?:\\S+ · )?(\\d+)(?: of \\d+)?$/);
    if (!count) continue;
    const address = link.getAttribute("href");
    if (!listed.has(address)) {
      history.replaceState(null, "", address);
      dispatchEvent(new PopStateEvent("popstate"));
      listed.set(address, parseInt(document.getElementById("matched").textContent));
    }
    found.push([address, Number(count[1]), listed.get(address)]);
  }
  return found;
}"""


@pytest.fixture(scope="module")
def html(tmp_path_factory):
    with Ledger.open(tmp_path_factory.mktemp("report") / "evidence.db") as ledger:
        history.mixed(ledger)
        ledger.append(plans.registered())
        ledger.append_many(loops.goal(f"filler-{number}") for number in range(30))
        history.record(ledger, *history.planned("late", "succeeded", observed_at="2026-01-11T00:00:00Z"))
        history.record(ledger, *history.planned("timely", "rejected", actual_cost={"review_units": 1}))
        ledger.append_many(outcomes.completed("costed", usage={"cost_usd": 1, "input_tokens": 900}))
        ledger.record_outcome("costed", "succeeded")
        outcomes.paired(ledger, [(True, False), (True, True)])
        ledger.append_many(outcomes.predicted(f"drawn-{n}", "trial", randomize=True) for n in range(4))
        for number in range(3):
            ledger.observe_outcome(ledger.status(f"drawn-{number}").plans[0].plan_id, "succeeded")
        history.record(ledger, plans.registered(filter={"policy": "other"}))
        return page.render_report(ledger)


def listed(opened):
    return opened.locator("#rows th a")


def test_a_figure_leads_to_its_runs_and_a_run_to_its_timeline(visit, html):
    opened = visit(html)

    opened.locator('#loops tr:has-text("anthropic") [data-head="Overclaimed"] b a').click()
    expect(listed(opened)).to_have_text(["hasty"])
    expect(opened.locator("#runs")).to_be_in_viewport()
    listed(opened).click()

    expect(opened.locator("#run-name")).to_have_text("hasty")
    expect(opened.locator(".timeline > li b").nth(3)).to_have_text("append.refused")
    expect(opened.locator(".timeline > li.bad")).to_contain_text("The retry loses a write")
    expect(opened.locator("#run-body")).to_contain_text("Outcome: failed, and a defect escaped")
    opened.go_back()
    expect(opened.locator("#run")).to_be_hidden()
    expect(listed(opened)).to_have_text(["hasty"])


@pytest.mark.parametrize("width", [1280, 390])
def test_the_keyboard_goes_from_a_figure_to_its_run_and_back_returns_to_the_figure(visit, html, width):
    opened = visit(html, width)
    figure = opened.locator('#loops tr:has-text("anthropic") [data-head="Overclaimed"] b a')

    for _ in range(2):
        figure.focus()
        top = opened.evaluate("scrollY")
        for key in ("Enter", "Tab", "Tab", "Tab"):  # past the two filters
            opened.keyboard.press(key)
        expect(listed(opened)).to_be_focused()
        opened.keyboard.press("Enter")
        expect(opened.locator("#run-name")).to_have_text("hasty")
        opened.keyboard.press("Escape")
        expect(opened).to_have_url(re.compile("#runs"))
        expect(listed(opened)).to_be_focused()
        opened.go_back()
        expect(figure).to_be_focused()
        assert opened.evaluate("scrollY") == top


def test_a_phone_shows_whole_model_ids_and_every_section(visit, ledger):
    for run in ("a", "b"):
        ledger.append_many(outcomes.completed(run, model=f"us.anthropic.claude-sonnet-4-5-20250929-v1:{run}"))
        ledger.record_outcome(run, "succeeded")
    opened = visit(page.render_report(ledger), width=390)

    cut = "parts => parts.filter(one => one.scrollWidth > one.clientWidth + 1).map(one => one.textContent)"
    assert opened.locator(".chart bdi, nav .page, #rows td").evaluate_all(cut) == []
    assert opened.locator('#rows [data-head="Model"]').first.bounding_box()["width"] > 300


def test_a_chart_leads_to_its_runs(visit, html):
    opened = visit(html)

    opened.locator("#claims .chart bdi", has_text="authoritative above 0%").click()

    expect(listed(opened)).to_have_text(["hasty"])


def test_every_count_on_the_page_leads_to_exactly_that_many_runs(visit, html):
    found = visit(html).evaluate(FOLLOW_ALL)

    assert len(found) > 200
    assert [(address, count, runs) for address, count, runs in found if count != runs] == []


def test_every_rate_has_its_denominator_beside_it(visit, html):
    figures = visit(html).locator(".figure", has_text="%").all_text_contents()

    assert len(figures) > 50
    assert [figure for figure in figures if not re.search(r"of (all )?\d", figure)] == []


def test_runs_can_be_searched_and_filtered_and_the_address_keeps_both(visit, html):
    opened = visit(html)
    expect(listed(opened)).to_have_count(25)
    opened.click("#more")
    expect(listed(opened)).to_have_count(45)

    opened.get_by_label("Family", exact=True).select_option(label="anthropic")
    expect(listed(opened)).to_have_text(["sealed-only", "hasty", "clean"])
    opened.fill("#search", "LOSES retry")
    expect(listed(opened)).to_have_text(["hasty"])
    opened.reload()
    expect(listed(opened)).to_have_text(["hasty"])

    opened.fill("#search", "gpt blocked")
    expect(opened.locator("#none")).to_be_visible()
    opened.click("#chips button")
    expect(listed(opened)).to_have_text(["stuck"])


def test_refusals_outside_any_run_can_be_read(visit, html):
    opened = visit(html)

    opened.click("text=Refused events that belong to no run")
    expect(opened.locator(".timeline > li.bad")).to_contain_text("cohort.registered")
    opened.keyboard.press("Escape")
    opened.locator("#attention >> text=never-started").click()
    expect(opened.locator(".timeline > li.bad")).to_contain_text("shadow.weak_independence")


def test_whatever_users_stored_shows_as_text(visit, ledger):
    run, actor = HOSTILE, {"id": HOSTILE, "model": HOSTILE, "family": "<b>$x^$</b>"}
    history.record(
        ledger,
        loops.goal(run, objective=HOSTILE, labels={HOSTILE: HOSTILE + "\0\x1b\uffff"}),
        loops.output(run, actor=actor, summary=HOSTILE),
        loops.findings(run, blocking=[HOSTILE]),
        loops.route("complete", run),
        *shadow.scored_run(run, failed=1),
        plans.registered(HOSTILE),
        plans.frozen(HOSTILE, HOSTILE, run, policy=HOSTILE),
        plans.observed(HOSTILE, run=run, escaped_defect=True),
    )
    opened = visit(page.render_report(ledger), width=360)

    expect(opened.locator("#loops .chart bdi", has_text="<b>$x^$</b>")).to_be_visible()
    assert [count for _, count, runs in opened.evaluate(FOLLOW_ALL) if count != runs] == []
    opened.locator("#attention .note a").first.click()
    expect(opened.locator("#run-name")).to_have_text(HOSTILE)
    expect(opened.locator(".timeline dt:text-is('blocking') + dd")).to_have_text(HOSTILE)
    assert (opened.locator("script").count(), opened.locator("img").count()) == (2, 0)
    assert opened.evaluate("document.documentElement.scrollWidth") <= 360


def test_a_run_whose_timeline_was_left_out_says_how_to_get_it(visit, ledger, monkeypatch):
    ledger.append_many(loops.goal(f"it's {number}", objective=f"{number}" * 400) for number in range(9))
    monkeypatch.setattr(index, "BUDGET", 4_000)
    opened = visit(page.render_report(ledger))

    expect(opened.locator("#left-out")).to_be_visible()
    listed(opened).last.click()

    expect(opened.locator("#run code")).to_have_text("evidence-ledger log --run='it'\\''s 0'")


def test_an_empty_ledger_gives_a_page_that_says_what_to_do(visit, ledger):
    with clerk_of(ledger).backend.writer.appending():
        pass

    opened = visit(page.render_report(ledger))

    expect(opened.locator("h2")).to_have_text([re.compile("The ledger is empty"), "No runs yet"])


def test_it_fits_a_phone_and_a_tablet(visit, html):
    opened = visit(html, width=320)

    assert opened.evaluate("document.documentElement.scrollWidth") <= 320
    opened.set_viewport_size({"width": 768, "height": 740})
    assert opened.evaluate("document.documentElement.scrollWidth") <= 768


def test_it_follows_the_colour_scheme_and_prints_dark_on_white(visit, html):
    opened = visit(html, color_scheme="dark")

    def brightness(selector, colour):
        value = opened.locator(selector).first.evaluate(f"element => getComputedStyle(element).{colour}")
        return max(map(int, re.findall(r"\d+", value)))

    assert brightness("body", "backgroundColor") < 50 < 150 < brightness(".chart bdi", "color")
    opened.emulate_media(media="print")
    assert brightness(".chart bdi", "color") < 150 < 250 < brightness("body", "backgroundColor")
    expect(opened.locator("nav")).to_be_hidden()


def test_a_refused_completion_shows_who_tried_and_a_printed_run_says_as_of_when(visit, ledger):
    history.record(
        ledger, loops.goal(), loops.route("complete") | {"actor": {"id": "lead", "model": "gpt-5"}}
    )
    ledger.append(loops.output())
    opened = visit(page.render_report(ledger, as_of=2))

    listed(opened).click()
    opened.emulate_media(media="print")

    expect(opened.locator(".timeline > li.bad small")).to_contain_text("recorder main · by lead on gpt-5")
    expect(opened.locator("#run").get_by_text("As of entry 2")).to_be_visible()


def test_the_chart_of_overclaims_has_the_worst_family_however_small_and_counts_the_rest(visit, ledger):
    def work(run, family):
        return loops.goal(run), loops.output(run, actor={"family": family})

    ledger.append_many(event for n in range(52) for event in work(f"r{n}", f"honest-{n // 2}"))
    history.record(ledger, *work("false", "small"), loops.route("complete", "false"))
    opened = visit(page.render_report(ledger))
    chart = opened.locator("#loops .chart").first

    expect(chart).to_contain_text("Left out: 19 more groups")
    chart.locator(".dots a").first.click()
    expect(listed(opened)).to_have_text(["false"])


def test_a_shared_link_into_a_tampered_ledger_has_the_warning_in_view(visit, ledger, tmp_path):
    history.mixed(ledger)
    history.tamper(tmp_path / "evidence.db", "UPDATE events SET recorder = 'other' WHERE seq = 2")
    opened = visit(page.render_report(ledger), width=360)

    opened.goto(f"{opened.url}#runs?is=completed")
    opened.reload()

    expect(opened.locator("#integrity")).not_to_be_in_viewport()
    expect(opened.locator("nav").get_by_text("tampered")).to_be_in_viewport(ratio=1)


def test_a_cohorts_link_means_the_same_later_and_back_clears_it(visit, ledger):
    ledger.append(plans.frozen("p", "one", "first"))
    address = visit(page.render_report(ledger)).locator("#cohort-rates .wide a").get_attribute("href")
    ledger.append_many(plans.frozen(name, name, name, policy="larger") for name in ("second", "third"))
    opened = visit(page.render_report(ledger))

    opened.evaluate("address => { location.hash = address }", address)
    expect(listed(opened)).to_have_text(["first"])
    opened.go_back()
    expect(listed(opened)).to_have_count(3)


def test_text_keeps_its_direction_and_its_lines_and_a_name_cannot_reorder(visit, ledger):
    run, objective = "fix\u202egnp.exe", "\u05dc\u05ea\u05e7\u05df login \u05d4\u05d9\u05d5\u05dd"
    ledger.append_many([loops.goal(run, objective=objective), loops.output(run, summary="one\r\ntwo")])
    opened = visit(page.render_report(ledger))

    expect(listed(opened)).to_have_text(["fix\\u202egnp.exe"])
    listed(opened).click()

    expect(opened.locator("#run-name")).to_have_text("fix\\u202egnp.exe")
    expect(opened.locator("#run-body > p")).to_have_css("direction", "rtl")
    assert opened.locator(".timeline .said", has_text="two").inner_text() == "one\ntwo"


def test_a_long_name_leaves_the_figures_their_room(visit, ledger):
    ledger.append_many(outcomes.completed("n" * 250, model="m" * 250))
    opened = visit(page.render_report(ledger))

    for table, cell in (("#compare table", "tbody th"), ("#runs table", "tbody td")):
        whole, name = (opened.locator(part).first.bounding_box() for part in (table, f"{table} {cell}"))
        assert name["width"] < whole["width"] / 3
    assert opened.locator("#rows .tag").bounding_box()["height"] < 30  # on one line
