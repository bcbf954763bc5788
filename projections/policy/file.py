"""Reads a policy, from `evidence.toml` or from an event.

Whatever is unknown is an error, since a misspelling would weaken the gate.
"""

import posixpath
import re
import shlex
import tomllib
from collections.abc import Collection, Iterator
from difflib import get_close_matches
from typing import Any

import msgspec

from ...errors import Malformed, within
from ...formats import sshsig
from ...formats.files import as_text
from ...formats.unicode import without_newer
from ...schemas.names import MAX_NAME
from .model import RUNNERS, Policy, PolicyCheck

MAX_BYTES = 1024 * 1024

_SHELL_WORD = re.compile(r"&&?|\|\|?|\d?>>?.*|<|.*;", re.ASCII)
_ASSIGNMENT = re.compile(r"\w+=.*", re.ASCII)
LOGIN = re.compile(r"[A-Za-z0-9][\w-]{0,38}", re.ASCII)
"""A person's login on GitHub. A bot's has `[bot]` after it."""


def parse(content: bytes) -> Policy:
    if len(content) > MAX_BYTES:
        raise Malformed("larger than the limit of 1 MiB")
    try:
        document = tomllib.loads(as_text(content))
    except (ValueError, RecursionError) as error:
        raise Malformed(f"is not TOML: {error}") from None
    return checked(document)


def checked(document: dict[str, Any]) -> Policy:
    """Raises Malformed with each mistake that it finds."""
    if problems := list(_unknown_keys(document, Policy)):
        raise Malformed(*problems)
    policy = converted(document)
    if problems := list(_mistakes(policy, "command" in document.get("review", ()))):
        raise Malformed(*problems)
    for name, key in policy.trust.people.items():
        with within(f"trust.people.{name}"):
            sshsig.public_key(key)
    return policy


def converted(document: dict[str, Any]) -> Policy:
    """With no look for mistakes, as for the policy of an event that was admitted."""
    try:
        return msgspec.convert(_with_split_commands(document), Policy)
    except msgspec.ValidationError as error:
        problem, _, place = str(error).partition(" - at `$.")
        raise Malformed(f"{place.rstrip('`')}: {problem[0].lower()}{problem[1:]}") from None


def unknown_code(code: str) -> str | None:
    known = _deniable()
    return None if code in known else f"{code[:80]!r} is not a warning; {_nearest(code, known)}"


def _deniable() -> tuple[str, ...]:
    from ...schemas.codes import DENIABLE  # most policies name no code, and hooks read one at every turn

    return DENIABLE


def json_schema() -> dict[str, Any]:
    """It has no references, so it can stand inside an event's."""
    parts = msgspec.json.schema(Policy)["$defs"]
    keys = {name: part["properties"] for name, part in parts.items()}
    for codes in (keys["GatePolicy"]["allow"], keys["GatePolicy"]["deny"]):
        codes["items"] = {"enum": list(_deniable())}
    for command in (keys["PolicyCheck"]["run"], keys["ReviewPolicy"]["command"]):
        command["type"] = ["string", "array"]
    keys["Policy"]["checks"]["additionalProperties"] = {
        "anyOf": [keys["PolicyCheck"]["run"], parts["PolicyCheck"]]
    }
    keys["Policy"]["prepare"]["additionalProperties"] = keys["PolicyCheck"]["run"]
    for section in keys["Policy"].values():
        section |= parts[section.pop("$ref").rpartition("/")[2]] if "$ref" in section else {}
    return dict(parts["Policy"])


def _unknown_keys(table: dict[str, Any], record: type[msgspec.Struct], at: str = "") -> Iterator[str]:
    known = {field.name: field.default for field in msgspec.structs.fields(record)}
    for key, value in table.items():
        if key not in known:
            yield f"{at}{key[:80]} is not a key; {_nearest(at + key, _all_keys())}"
        elif isinstance(known[key], msgspec.Struct) and isinstance(value, dict):
            yield from _unknown_keys(value, type(known[key]), f"{key}.")
        elif key == "checks" and isinstance(value, dict):
            keys = PolicyCheck.__struct_fields__
            for name, check in value.items():
                for unknown in sorted(check.keys() - keys) if isinstance(check, dict) else ():
                    yield f"checks.{name[:80]}.{unknown[:80]} is not a key; {_nearest(unknown, keys)}"


def _all_keys() -> list[str]:
    sections = msgspec.structs.asdict(Policy()).items()
    inner = (f"{name}.{key}" for name, part in sections for key in getattr(part, "__struct_fields__", ()))
    return [*Policy.__struct_fields__, *inner]


def _nearest(word: str, known: Collection[str]) -> str:
    misplaced = [name for name in known if name.rpartition(".")[2] == word.rpartition(".")[2]]
    return f"did you mean {(misplaced or get_close_matches(word[:80], known, 1, 0))[0]}?"


def _with_split_commands(document: dict[str, Any]) -> dict[str, Any]:
    split, checks, review = dict(document), document.get("checks"), document.get("review")
    if isinstance(checks, dict):
        split["checks"] = {name: _check(f"checks.{name}", given) for name, given in checks.items()}
    if isinstance(prepare := document.get("prepare"), dict):
        split["prepare"] = {name: _words(f"prepare.{name}", given) for name, given in prepare.items()}
    if isinstance(review, dict) and "command" in review:
        split["review"] = review | {"command": _words("review.command", review["command"])}
    return split


def _check(key: str, given: object) -> object:
    if not isinstance(given, dict):
        return _words(key, given)
    if "run" not in given:
        raise Malformed(f'{key}: needs its command, as in run = "pytest -q"')
    if given.get("runner") not in (None, *RUNNERS):
        raise Malformed(f"{key}.runner: should be one of {', '.join(RUNNERS)}. For any other, give `report`")
    table = given | {"run": _words(f"{key}.run", given["run"])}
    if isinstance(folder := given.get("folder"), str):  # as an event has it
        table["folder"] = None if posixpath.normpath(folder) == "." else posixpath.normpath(folder)
    return table


def _words(key: str, command: object) -> list[str]:
    if isinstance(command, list) and all(isinstance(word, str) for word in command):
        return command
    if not isinstance(command, str):
        raise Malformed(f"{key}: should be a command, as a string or a list of words")
    try:
        words = shlex.split(command)
    except ValueError as error:
        raise Malformed(f"{key}: cannot be split into words: {str(error).lower()}") from None
    if not words:
        raise Malformed(f"{key}: the command is empty")
    if "\xa0" in command:
        raise Malformed(f"{key}: holds a no-break space, which separates no words. Type a plain one")
    if _ASSIGNMENT.fullmatch(words[0]) or _needs_shell(command):
        raise Malformed(f'{key}: no shell runs this. Write ["sh", "-c", "…"], or make it several checks')
    return words


def _needs_shell(command: str) -> bool:
    """`pytest && ruff check` would hand its second half to the first, and might pass without it."""
    bare = re.sub(r"""\\.|'[^']*'|"(?:\\.|[^"\\])*\"""", "_", command, flags=re.DOTALL)
    return "\n" in bare.strip() or any(map(_SHELL_WORD.fullmatch, bare.split()))


def _is_inside(path: str, folder: str) -> bool:
    steps = posixpath.normpath(posixpath.join(folder, path)).split("/")
    is_plain = not ({*"\\\0:"} & {*path} or any("**" in step and step != "**" for step in steps))
    return is_plain and posixpath.normpath(path) != "." and steps[0] not in ("", ".", "..")


def _mistakes(policy: Policy, has_reviewer: bool) -> Iterator[str]:
    checks = {f"checks.{name}": check for name, check in policy.all_checks().items()}
    commands = {key: check.run for key, check in checks.items()}
    commands |= {f"prepare.{name}": words for name, words in policy.prepare.items()}
    commands |= {"review.command": policy.review.command} if has_reviewer else {}
    for key, words in commands.items():
        if not (words and words[0].strip()):
            yield f"{key}: the command is empty"
        elif any("\0" in word for word in words):
            yield f"{key}: should be a command, and holds a NUL character"
    for key, check in checks.items():
        if check.runner and check.report is not None:
            yield f"{key}: give `runner` or `report`, and not both"
        for name, place in {"folder": check.folder, "report": check.report}.items():
            if place is not None and not _is_inside(place, "" if name == "folder" else check.folder or ""):
                yield f"{key}.{name}: {place[:80]!r} should be a relative path inside the repository, with /"
    models = [policy.review.model] if policy.review.model else []
    names = {"checks": [*policy.checks], "trust.people": [*policy.trust.people], "review.model": models}
    for key, given in (names | {"prepare": [*policy.prepare]}).items():
        for name in given:
            if not (name.strip() and without_newer(name).isprintable() and len(name) <= MAX_NAME):
                yield f"{key}: {name[:80]!r} should be 1 to {MAX_NAME} printable characters"
    for login in policy.trust.github:
        if not LOGIN.fullmatch(login):
            yield f"trust.github: {login[:80]!r} should be a person's login, with no @, and no team or bot"
    for login in policy.trust.bots:
        if not (login.endswith("[bot]") and LOGIN.fullmatch(login.removesuffix("[bot]"))):
            yield f'trust.bots: {login[:80]!r} should be the login of a bot, such as "dependabot[bot]"'
    for key, codes in {"gate.deny": policy.gate.deny, "gate.allow": policy.gate.allow}.items():
        yield from (f"{key}: {problem}" for problem in map(unknown_code, codes) if problem)
    for code in sorted({*policy.gate.deny} & {*policy.gate.allow}):
        yield f"gate: {code} is both denied and allowed"
    for key, paths in {
        "review.protected": policy.review.protected,
        "gate.exempt": policy.gate.exempt,
        **{f"trust.bots.{login[:80]}": paths for login, paths in policy.trust.bots.items()},
        **{f"{key}.paths": check.paths for key, check in checks.items()},
    }.items():
        for path in paths:
            if (
                not path
                or path != path.strip()
                or path.startswith("!")
                or {*"\\{"} & {*path}
                or ".." in path.split("/")
            ):
                yield f"{key}: {path[:80]!r} would match nothing. Give a path from the top, with /, * and **"
