"""Where a policy file stops being acceptable."""

import json

import jsonschema
import pytest

from evidence_ledger import Malformed
from evidence_ledger.projections.policy import file


def parse(section, key, value):
    return file.parse(f"[{section}]\n{json.dumps(key)} = {json.dumps(value)}\n".encode())


def test_a_file_is_at_most_one_mebibyte():
    largest = b"#" * 2**20

    assert file.parse(largest).checks == {}
    with pytest.raises(Malformed, match="1 MiB"):
        file.parse(largest + b"#")


@pytest.mark.parametrize(
    ("command", "words"),
    [
        ("pytest -q\n", ("pytest", "-q")),
        (r"find . -exec true \;", ("find", ".", "-exec", "true", ";")),
        ('echo "a\\\nb"', ("echo", "a\\\nb")),
        (["echo", "\xa0"], ("echo", "\xa0")),
    ],
)
def test_what_is_quoted_or_escaped_needs_no_shell(command, words):
    assert parse("checks", "tests", command).checks == {"tests": words}
    assert parse("review", "command", command).review.command == words


@pytest.mark.parametrize("command", [["pytest", 1], ["pytest", "a\0"], [" ", "pytest"], "lint && test"])
@pytest.mark.parametrize("key", ["checks.tests", "review.command"])
def test_a_command_that_cannot_be_started_is_refused(key, command):
    with pytest.raises(Malformed, match=f"^{key}: "):
        parse(*key.split("."), command)


@pytest.mark.parametrize("name", ["x" * 257, "a\tb"], ids=["long", "tab"])
def test_a_name_is_at_most_256_printable_characters(name):
    assert parse("review", "model", "x" * 256).review.model == "x" * 256
    for setting in (("checks", name, "pytest"), ("review", "model", name)):
        with pytest.raises(Malformed, match="1 to 256 printable"):
            parse(*setting)


@pytest.mark.parametrize("path", ["", "!docs", "docs\\a", "../docs", "docs/../src"])
def test_a_path_that_could_match_nothing_is_refused(path):
    with pytest.raises(Malformed, match="would match nothing"):
        parse("review", "protected", [path])


def test_a_path_may_have_the_same_characters_elsewhere():
    assert parse("gate", "exempt", ["a..b/X!"]).gate.exempt == ("a..b/X!",)


def test_one_warning_may_be_allowed_while_another_is_denied():
    gate = file.parse(b"[gate]\nallow = ['packet.loose_form']\ndeny = ['gate.other_run_failed']").gate

    assert (gate.allow, gate.deny) == (("packet.loose_form",), ("gate.other_run_failed",))


def test_the_schema_knows_the_codes_that_can_be_allowed_and_both_forms_of_the_reviewers_command():
    validator = jsonschema.Draft202012Validator(file.json_schema())

    assert validator.is_valid({"review": {"command": "review --strict"}})
    assert not validator.is_valid({"gate": {"allow": ["loop.staled"]}})


def test_the_rarer_warnings_can_be_denied_too():
    codes = [
        "loop.evaluation_stale",
        "loop.finding_dismissed",
        "loop.tree_contested",
        "shadow.spec_truncated",
    ]
    codes += [
        "shadow.reviewer_shares_family",
        "shadow.specifier_shares_family",
        "shadow.specifier_wrote_seal",
    ]

    assert parse("gate", "deny", codes).gate.deny == tuple(codes)
