"""The parts of the surface that the product declares: Python names, commands, schemas, codes and tables."""

import ast
import inspect
import json
import re
import sys
from functools import cache
from pathlib import Path
from typing import get_args, get_type_hints

import click
from pydantic import BaseModel
from release.promises import add_request, new_surface

import evidence_ledger
from evidence_ledger import Ledger, Reason
from evidence_ledger.cli.reference.api import fields_of
from evidence_ledger.cli.reference.commands import every_command
from support.shell import Shell

CHECKOUT = Path(evidence_ledger.__file__).resolve().parent
_PROTOCOL = ("__bool__", "__enter__", "__exit__", "__iter__", "__len__", "__getitem__")


def python(_folder):
    surface = new_surface()
    for name in evidence_ledger.__all__:
        public = getattr(evidence_ledger, name)
        if public is Ledger:
            surface[name] |= {f"has {special}" for special in _PROTOCOL if hasattr(Ledger, special)}
            for method in (method for method in dir(Ledger) if not method.startswith("_")):
                _add_function(surface, f"Ledger.{method}()", getattr(Ledger, method))
        elif not isinstance(public, type):
            _add_function(surface, f"{name}()", public)
        elif issubclass(public, BaseModel):
            surface[name] |= {f"has {field}" for field in public.model_fields}
            surface[name] |= {f"needs {key}" for key, f in public.model_fields.items() if f.is_required()}
        elif issubclass(public, Exception):
            surface[name] |= {f"is a {base.__name__}" for base in public.__mro__} | _arguments(public)
        else:
            _add_result(surface, name, public)
    surface["Reason"] |= _arguments(Reason)  # the one result that programs also make, to raise Refused
    return surface


def _add_function(surface, place, function):
    surface[place] |= _arguments(function)
    if inspect.isroutine(function):
        result = inspect.get_annotations(function).get("return")
        holder = type("Returned", (), {"__annotations__": {"it": result}, "__module__": function.__module__})
        _add_result(surface, place, _hints(holder)["it"])


def _arguments(function):
    facts = set()
    parameters = inspect.signature(function).parameters.values() if callable(function) else ()
    for position, one in enumerate(p for p in parameters if p.name != "self"):
        if one.kind in (one.VAR_POSITIONAL, one.VAR_KEYWORD):
            facts.add(
                f"accepts any number from {position}" if one.kind is one.VAR_POSITIONAL else "accepts **"
            )
            continue
        facts.add(f"accepts {one.name}")
        if one.kind is not one.KEYWORD_ONLY:
            facts.add(f"accepts {one.name} at {position}")
        if one.default is one.empty:
            facts.add(f"needs {one.name}")
        elif one.default and isinstance(one.default, str | int | float):
            facts.add(f"defaults {one.name} to {one.default!r}")
    return facts


def _add_result(surface, place, hint, entered=()):
    """Results are known by the path that leads to them, since most of their classes have no public name."""
    for argument in get_args(hint):
        _add_result(surface, place, argument, entered)
    if not (isinstance(hint, type) and hint.__module__.startswith("evidence_ledger.")) or hint in entered:
        return
    fields = fields_of(hint)
    surface[place] |= {f"has {name}" for name in (*fields, *({"__bool__"} & vars(hint).keys()))}
    hints = _hints(hint)
    for name in fields:
        _add_result(surface, f"{place}.{name}", hints[name], (*entered, hint))


def _hints(kind):
    return get_type_hints(kind, localns=_names_in(sys.modules[kind.__module__]))


@cache
def _names_in(module):
    """With those that it imports only for the type checker."""
    names, source = dict(vars(module)), ast.parse(inspect.getsource(module))
    for block in source.body:
        if isinstance(block, ast.If) and ast.unparse(block.test) == "TYPE_CHECKING":
            exec(compile(ast.Module(block.body, []), module.__name__, "exec"), names)
    return names


def _sources(*folders):
    return sorted(path for folder in folders for path in (CHECKOUT / folder).rglob("*.py"))


def commands(_folder):
    surface = new_surface()
    for name, command in every_command():
        surface[name] |= {"needs a subcommand"} if _needs_subcommand(command) else set()
        arguments = [param for param in command.params if isinstance(param, click.Argument)]
        for param in command.params:
            words = [*param.opts, *param.secondary_opts]
            words = [f"argument {arguments.index(param)}"] if param in arguments else words
            for word in words:
                surface[f"{name} {word}"] |= _parameter(param)
            if param.required:
                surface[name].add(f"needs {max(words, key=len)}")
    return surface


def _needs_subcommand(command):
    return isinstance(command, click.Group) and not command.invoke_without_command


def _parameter(param):
    facts = {f"reads {param.envvar}"} if param.envvar else set()
    if getattr(param, "is_flag", False):
        return {*facts, "is a flag"}
    choices = getattr(param.type, "choices", None)
    facts |= {f"takes {json.dumps(choice)}" for choice in choices} if choices else {"takes string"}
    if param.multiple or param.nargs == -1:
        facts.add("is repeatable")
    if param.default and isinstance(param.default, str | int | float):
        facts.add(f"defaults to {param.default!r}")
    return facts


def events(folder):
    surface, shell = new_surface(), Shell(folder)
    for path in sorted((CHECKOUT / "schemas" / "json").glob("*.json")):
        schema = shell("schema", path.stem).json
        add_request(surface, f"{path.stem} ", schema, schema)
    return surface


def codes(_folder):
    """Dotted words that the source spells and the manual quotes: reason codes, and types of event."""
    layers = [path.parent.name for path in CHECKOUT.glob("*/__init__.py")]
    source = "".join(p.read_text(encoding="utf-8") for p in [*_sources(*layers), *CHECKOUT.glob("*.py")])
    manual = "".join(path.read_text(encoding="utf-8") for path in (CHECKOUT / "docs").rglob("*.md"))
    word = r"([a-z]+\.(?!db|json|html|py|txt|xml|md)[a-z_]+)"
    return {code: set() for code in {*re.findall(f'"{word}"', source)} & {*re.findall(f"`{word}`", manual)}}


def tables(folder):
    with Ledger.open(folder / "tables.db") as ledger:
        ledger.append({"type": "goal.created", "run": "r", "data": {"objective": "Lay out the tables"}})
        return {table: {f"has {name}" for name in names} for table, names in public_columns(ledger).items()}


def public_columns(ledger):
    """Of a SQLite ledger. `state`, and tables whose names start with `_`, are documented as internal."""
    found = {}
    for table, column in ledger.query(
        "SELECT m.name, c.name FROM sqlite_schema m, pragma_table_info(m.name) c"
        " WHERE m.type IN ('table', 'view') AND m.name NOT GLOB '_*' AND c.name != 'state'"
    ).rows:
        found.setdefault(table, []).append(column)
    return found
