"""The docs against the product."""

import re
import subprocess
import sys

import click
import pytest

import evidence_ledger
from evidence_ledger.cli import reference
from support.samples import PROJECT

PAGES = [PROJECT / name for name in ("README.md", "CONTRIBUTING.md", "CHANGELOG.md")]
PAGES += sorted((PROJECT / "docs").glob("*.md"))


def text(page):
    return (PROJECT / page).read_text(encoding="utf-8")


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", text(page), re.M | re.S)


@pytest.mark.parametrize("page", ["README.md", "docs/python.md"])
def test_the_python_on_a_page_runs(tmp_path, page):
    program = "".join(blocks(page, "python"))
    assert "assert" in program

    done = subprocess.run([sys.executable, "-c", program], cwd=tmp_path, capture_output=True)

    assert done.returncode == 0, done.stderr.decode()


def test_the_command_reference_is_current():
    assert text("docs/commands.md") == reference.page(), "run `make generate`"


def test_every_command_and_option_has_help():
    silent = [name for name, command in reference.commands() if not command.help]
    silent += [
        f"{name} {param.opts[0]}"
        for name, command in reference.commands()
        for param in command.params
        if isinstance(param, click.Option) and not (param.help or param.hidden)
    ]
    assert silent == []


def test_every_reason_code_is_documented():
    source = "".join(
        path.read_text(encoding="utf-8")
        for layer in ("cli", "ledger", "observers", "projections", "schemas", "server")
        for path in (PROJECT / layer).rglob("*.py")
    )
    codes = set(re.findall(r'(?:Reason\(\s*|_code = )"([a-z_]+\.[a-z_]+)"', source))
    manual = "".join(map(text, PAGES))

    assert len(codes) > 50
    assert sorted(code for code in codes if f"`{code}`" not in manual) == []


def test_every_public_name_and_method_is_documented():
    methods = [name for name in dir(evidence_ledger.Ledger) if not name.startswith("_")]
    page = text("docs/python.md")
    assert [
        name for name in [*evidence_ledger.__all__, *methods] if not re.search(rf"[`.]{name}\b", page)
    ] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", text(page)):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", text(target), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]


def test_the_readme_lists_every_page():
    assert [
        page.name for page in PAGES[1:] if f"({page.relative_to(PROJECT)})" not in text("README.md")
    ] == []
