"""The route table has every read that the API or a command asks."""

import ast
import re
from importlib.util import resolve_name
from pathlib import Path

import msgspec
import pytest

from evidence_ledger.ledger.remote.routes import ROUTES

ROOT = Path(__file__).parents[3]


def asked():
    """The qualified name of the first argument of each call of a clerk's `read`."""
    for folder in ("cli", "ledger", "observers", "report"):
        for path in (ROOT / folder).rglob("*.py"):
            nodes = list(ast.walk(ast.parse(path.read_text())))
            package = ".".join(["evidence_ledger", *path.relative_to(ROOT).parts[:-1]])
            origins = {
                alias.asname
                or alias.name: f"{resolve_name('.' * node.level + (node.module or ''), package)}.{alias.name}"
                for node in nodes
                if isinstance(node, ast.ImportFrom)
                for alias in node.names
            }
            for node in nodes:
                if (
                    isinstance(node, ast.Call)
                    and re.search(r"(clerk\S*|backend)\.read$", ast.unparse(node.func))
                    and path.name != "clerk.py"
                ):
                    assert len(node.args) == 1, f"{path}:{node.lineno} must give its arguments by keyword"
                    first, *rest = ast.unparse(node.args[0]).split(".")
                    yield ".".join([origins[first], *rest])


@pytest.mark.slow
def test_every_read_that_is_asked_has_a_route():
    reads = set(asked())
    assert "evidence_ledger.ledger.reads.gates.gate" in reads
    assert reads - {route.qualified_name for route in ROUTES} == set()


@pytest.mark.parametrize("route", ROUTES, ids=lambda route: route.path)
def test_the_client_can_decode_every_result(route):
    assert msgspec.json.Decoder(route.result).type == route.result
