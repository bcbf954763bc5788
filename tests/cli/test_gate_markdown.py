import html
import random
import re

import pytest
from markdown_it import MarkdownIt

from support.loops import complete_loop, findings, goal, output
from support.shadow import advisory_run

JOINER = "\u2060"
OURS = {"h2", "h3", "p", "table", "thead", "tbody", "tr", "th", "td", "ul", "li", "code"}
HOSTILE = [
    *(
        "<img src=x onerror=alert(1)>",
        "<!--",
        "[a](b)",
        "![a](b)",
        "**a**",
        "_a_",
        "~~a~~",
        "`",
        "```",
        "|",
        "\\",
    ),
    *("&lt;", "$a$", "@team", "#1", "GH-1", "https://a.example", "www.a.example", ":x:", "[^1]", "[!NOTE]"),
]


def page(shell, *options, code=1):
    return shell("gate", "--format", "markdown", *options, code=code).out


def rendered(markdown):
    return MarkdownIt("commonmark").enable(["table", "strikethrough"]).render(markdown)


def test_a_pass_shows_what_was_judged_and_what_was_not(shell, ledger):
    ledger.append_many([*advisory_run(), *complete_loop()])
    shown = page(shell, "--only", "loop", code=0)
    assert shown.startswith("## Evidence gate: PASS\n")
    assert "| Shadow score | skipped, and not judged |" in shown
    assert "| pytest | passed | claimed by the generator |" in shown
    assert "not compared" in shown


def test_an_advisory_score_is_never_shown_as_a_bare_number(shell, ledger):
    ledger.append_many(advisory_run())
    shown = page(shell)
    assert shown.startswith("## Evidence gate: FAIL\n")
    assert "0.0% (ADVISORY, not authoritative)" in shown
    assert all(f"`{code}`" in shown for code in shell("gate", "--json", code=1).codes)


def test_stored_text_reads_as_it_was_written_and_is_never_markup(shell, ledger):
    rng = random.Random(3)
    for number in range(12):
        text, run = "a" + "".join(rng.sample(HOSTILE, len(HOSTILE))) + "z", f"<b>{number}|"
        checks = [{"name": text, "result": "fail"}]
        ledger.append_many(
            [
                goal(run, objective=text),
                output(run, checks=checks),
                findings(run, residual_risk=[f"\n# {text}"]),
            ]
        )
        shown = rendered(page(shell, "--run", run))
        assert set(re.findall(r"<(\w+)", shown)) <= OURS
        assert shown.count("<h2>") == 1
        assert html.unescape(shown).replace(JOINER, "").count(text) >= 3
        assert not re.search(r"@\w|#\d|GH-|://|www\.|:x:", shown)


def test_the_page_fits_in_a_comment_and_keeps_its_verdict(shell, ledger):
    many = [f"{number}{'@' * 5000}" for number in range(40)]
    ledger.append_many([goal(), output(checks=many), findings(blocking=many, residual_risk=many)])
    shown = page(shell)
    assert len(shown) < 65_536
    assert "loop.unresolved_findings" in shown


def test_an_error_reaches_whoever_reads_only_the_output(shell, ledger):
    ledger.append_many(complete_loop())
    assert "Evidence gate: FAIL" in page(shell, "--run", "absent", code=2)
    assert shell("gate", "--format", "json", "--run", "absent", code=2).codes == ["usage.not_found"]


@pytest.mark.parametrize("events", [complete_loop(), [goal()]])
def test_format_json_is_json(shell, ledger, events):
    ledger.append_many(events)
    assert shell("gate", "--format", "JSON", code=None) == shell("gate", "--json", code=None)
    assert shell("gate", "--format", "markdown", "--json", code=2).codes == ["usage.invalid"]
