"""The docs against the product."""

import re
import subprocess
import sys

import click
import pytest

import evidence_ledger
from evidence_ledger import Ledger
from evidence_ledger.cli import reference
from evidence_ledger.cli.reference.commands import every_command
from evidence_ledger.projections.engine import TYPES
from evidence_ledger.schemas.codes import MEANINGS
from support.samples import PROJECT

PAGES = [PROJECT / name for name in ("README.md", "CONTRIBUTING.md", "CHANGELOG.md")]
MANUAL = sorted((PROJECT / "docs").glob("*/*.md"))
PAGES += [PROJECT / "docs/README.md", *MANUAL]


def text(page):
    return (PROJECT / page).read_text(encoding="utf-8")


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", text(page), re.M | re.S)


@pytest.mark.parametrize("page", ["README.md", "docs/reference/python.md"])
def test_the_python_on_a_page_runs(tmp_path, page):
    program = "".join(blocks(page, "python"))
    assert "assert" in program

    done = subprocess.run([sys.executable, "-c", program], cwd=tmp_path, capture_output=True)

    assert done.returncode == 0, done.stderr.decode()


def test_the_generated_pages_are_current():
    for page, made in reference.pages(PROJECT / "docs/reference").items():
        assert text(page) == made, "run `make generate`"


def test_every_command_and_option_has_help():
    silent = [name for name, command in every_command() if not command.help]
    silent += [
        f"{name} {param.opts[0]}"
        for name, command in every_command()
        for param in command.params
        if isinstance(param, click.Option) and not (param.help or param.hidden)
    ]
    assert silent == []


def test_every_reason_code_has_a_meaning_and_every_meaning_a_code():
    """A code is a dotted word that is given to `Reason`, or that begins as a known code does."""
    source = "".join(
        path.read_text(encoding="utf-8")
        for layer in ("cli", "ledger", "observers", "projections", "report", "schemas", "server")
        for path in (PROJECT / layer).rglob("*.py")
        if path != PROJECT / "schemas/codes.py"
    ) + text("errors.py")
    listed = {code for meanings in MEANINGS.values() for code in meanings}
    topics = "|".join({code.partition(".")[0] for code in listed})
    spelt = set(re.findall(rf'"((?:{topics})\.[a-z_]+)"', source))
    routes = set(re.findall(r'Route\([^,]+,\s*"([a-z_.]+)"', source))
    others = {*TYPES, *routes, "gate.allow", "gate.deny", "gate.exempt", "ledger.db"}
    given = set(re.findall(r'(?:Reason\(\s*|_code = )"([a-z_]+\.[a-z_]+)"', source))

    assert sorted((given | (spelt - others)) - listed) == [], "say what these mean in schemas/codes.py"
    assert sorted(listed - spelt) == [], "nothing gives these"


def test_every_public_name_is_listed_and_explained():
    public = {name: getattr(evidence_ledger, name) for name in evidence_ledger.__all__}
    public |= {name: getattr(Ledger, name) for name in vars(Ledger) if not name.startswith("_")}
    page = text("docs/reference/python.md")

    assert [name for name in public if not re.search(rf"`{name}\b", page)] == []
    assert [name for name, one in public.items() if (one.__doc__ or f"{name}(").startswith(f"{name}(")] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(PROJECT)))
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", text(page)):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", text(target), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]


def test_the_index_lists_every_page():
    index = text("docs/README.md")
    assert [page.name for page in MANUAL if f"({page.parent.name}/{page.name})" not in index] == []
