"""`shadow report`: a Shadow Report, as the spec's JSON or as Markdown."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import click

from .. import output
from ..ledgers import open_ledger
from ..markdown import inert
from ..options import run_option

_PROVENANCE = (
    *("conformance_level", "claimed_conformance_level", "independence", "implementer_model"),
    *("implementer_family", "seal_author_models", "seal_author_families", "workspace_isolation"),
    *("spec_ambiguity", "sealed_hash", "revision", "observed", "control", "control_note", "sandboxed"),
)
_FAILURE = ("test_name", "category", "expected", "actual", "message")


@click.command()
@run_option
@click.option(
    "--format",
    "form",
    type=click.Choice(["json", "markdown"], case_sensitive=False),
    default="json",
    help="Default: json, which is valid under the spec's schema.",
)
@click.option("--json", is_flag=True, expose_value=False, help="Print refusals as JSON too.")
def report(run: str | None, form: str) -> None:
    """Print a run's Shadow Report."""
    document = open_ledger().shadow_report(run)
    if form == "json":
        output.print_json(document)
    else:
        output.write("".join(f"{line}\n" for line in _markdown(document)).encode())


def _markdown(document: dict[str, Any]) -> Iterator[str]:
    claims, sealed = document["report"], document["sealed_tests"]
    doubts = " and ".join(word for word in ("advisory", "stale") if claims[word])
    yield f"# Shadow Report: {inert(claims['id'])}\n"
    yield f"**Shadow Score: {claims['shadow_score']}% ({claims['level']}), {doubts or 'authoritative'}.**"
    yield f"{sealed['passed']} of {sealed['total']} sealed tests passed."
    if opened := document.get("open_tests"):
        yield f"{opened['passed']} of {opened['total']} open tests passed."
    notes = [("Advisory", claims["advisory_reason"])] if claims["advisory"] else []
    notes += [("Disclosed", text) for text in claims.get("disclosures", ())]
    notes += [("Warning", text) for text in claims.get("warnings", ())]
    yield from (f"\n> **{kind}:** {inert(text)}" for kind, text in notes)
    facts = [(name, claims[name]) for name in _PROVENANCE if name in claims]
    yield from _section("Provenance", ("field", "value"), _worded(facts))
    yield from _section("Hardening", ("field", "value"), _worded(document.get("hardening", {}).items()))
    failures = [[failure[name] for name in _FAILURE] for failure in document["failures"]]
    yield from _section("Failures", ("test", *_FAILURE[1:]), failures)
    compared = document.get("coverage_comparison", {})
    coverage = [(kind, row["sealed"], row["open"]) for kind, row in compared.items() if any(row.values())]
    yield from _section("Coverage", ("category", "sealed", "open"), coverage)


def _worded(members: Iterable[tuple[str, Any]]) -> list[tuple[str, Any]]:
    return [(name.replace("_", " "), ", ".join(v) if isinstance(v, list) else v) for name, v in members]


def _section(title: str, heads: Sequence[str], rows: Sequence[Sequence[object]]) -> Iterator[str]:
    if rows:
        yield f"\n## {title}\n\n| {' | '.join(heads)} |\n|{' --- |' * len(heads)}"
        yield from (f"| {' | '.join(map(inert, row))} |" for row in rows)
