import re
import tomllib

import jsonschema
import pytest

from evidence_ledger import Malformed
from evidence_ledger.projections.policy import changes, file
from evidence_ledger.projections.policy.changes import Change, Edit
from evidence_ledger.projections.policy.model import Policy
from evidence_ledger.schemas.codes import MEANINGS, Effect

TEXT = """# Ünïcode
[checks]
tests = "pytest -q -k 'a && b'"
lint = ["sh", "-c", "ruff check && mypy"]
[review]
max_rounds = 3
protected = ["tests/**", "**/conftest.py", "/setup.cfg", "fixtures", "ci/", "app/[id].js"]
[gate]
exempt = ["docs/**", "*.md"]
deny = ["loop.stalled"]
"""


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("ending", ["\n", "\r\n"])
def test_a_file_reads_the_same_however_it_was_saved(encoding, ending):
    policy = file.parse(TEXT.replace("\n", ending).encode(encoding))

    assert policy.checks == {
        "tests": ("pytest", "-q", "-k", "a && b"),
        "lint": ("sh", "-c", "ruff check && mypy"),
    }
    assert (policy.review.max_rounds, policy.review.carry) == (3, True)


def test_every_key_is_optional():
    assert file.parse(b"") == Policy()


@pytest.mark.parametrize(
    ("text", "problem"),
    [
        ("[check]", "check is not a key; did you mean checks?"),
        ("[review]\nobserve = true", "did you mean review.observed?"),
        ("[gate]\nprotected = []", "did you mean review.protected?"),
        ("[review]\nobserved = 'yes'", "review.observed: expected `bool`"),
        ("[review]\nmax_rounds = 0", "review.max_rounds: expected `int` >= 1"),
        ("[review]\nprotected = 'tests/**'", "review.protected: expected `array`"),
        ("[review]\nprotected = ['*.{js,ts}']", "would match nothing"),
        ("[trust]\ngithub = ['@lead']", "with no @"),
        ("[trust]\ngithub = ['reviewer[bot]']", "no team or bot"),
        ("[trust.bots]\ndependabot = ['uv.lock']", 'such as "dependabot[bot]"'),
        ("[trust.bots]\n'dependabot[bot]' = ['../uv.lock']", "would match nothing"),
        ("review = 1", "review: expected `object`"),
        ("[gate]\ndeny = ['loop.check_flakey']", "did you mean loop.check_flaky?"),
        ("[gate]\nallow = ['loop.failed_check']", "is not a warning"),
        ("[gate]\nallow = ['loop.stalled']\ndeny = ['loop.stalled']", "both denied and allowed"),
        ("[checks]\ntests = ''", "checks.tests: the command is empty"),
        ("[checks]\ntests = 'pytest\xa0-q'", "no-break space"),
        ("[review]\nprotected = ['tests/** ']", "would match nothing"),
        ("[checks.a]\nrunner = 'go'", "checks.a: needs its command"),
        ("[checks.a]\nrun = 'x'\npath = []", "checks.a.path is not a key; did you mean paths?"),
        ("[checks.a]\nrun = 'x && y'", "checks.a.run: no shell runs this"),
        ("[checks.a]\nrun = 'x'\nrunner = 'rspec'", "For any other, give `report`"),
        ("[checks.a]\nrun = 'x'\nrunner = 'go'\nreport = 'r.xml'", "and not both"),
        (
            "[checks.a]\nrun = 'x'\nfolder = '../b'",
            "checks.a.folder: '../b' should be a relative path inside",
        ),
        ("[checks.a]\nrun = 'x'\nreport = '/r.xml'", "checks.a.report: '/r.xml' should be a relative path"),
        ("[checks.a]\nrun = 'x'\nreport = ''", "checks.a.report: '' should be a relative path"),
        ("[checks.a]\nrun = 'x'\npaths = ['!a']", "checks.a.paths: '!a' would match nothing"),
        ("[checks.a]\nrun = 'x'\npaths = 'a'", "paths: expected `array`"),
        ("[checks]\ntests = 1", "should be a command"),
        ("[checks]\ntests = 'pytest \"x'", "cannot be split"),
        ("[checks]\ntests = 'pytest && ruff check'", "no shell runs this"),
        ("[checks]\ntests = 'echo ok; pytest'", "no shell runs this"),
        ("[checks]\ntests = '''echo ok\npytest'''", "no shell runs this"),
        ("[checks]\ntests = 'CI=1 pytest'", "no shell runs this"),
        ("[checks]\n' ' = 'pytest'", "printable characters"),
        ("[trust]\npeople = { a = 'ssh-ed25519 AAAA' }", "trust.people.a: "),
        ("[checks]\na = 'x'\na = 'y'", "is not TOML"),
        ("a = " + "[" * 5000, "is not TOML"),
    ],
    ids=lambda value: value[:30],
)
def test_a_mistake_is_named(text, problem):
    with pytest.raises(Malformed, match=re.escape(problem)):
        file.parse(text.encode())


def test_the_schema_agrees_with_the_reader(shell):
    validator = jsonschema.Draft202012Validator(shell("schema", "evidence.toml").json)

    assert validator.is_valid(tomllib.loads(TEXT))
    assert not validator.is_valid({"review": {"observe": True}})
    assert not validator.is_valid({"gate": {"deny": ["loop.staled"]}})


@pytest.mark.parametrize("key", ["allow", "deny"])
def test_a_policy_can_name_every_warning_and_note_but_no_failure(key):
    doubts = [*MEANINGS[Effect.WARNING], *MEANINGS[Effect.NOTE]]

    assert set(getattr(file.checked({"gate": {key: doubts}}).gate, key)) == set(doubts)
    assert all(map(file.unknown_code, MEANINGS[Effect.FAILURE]))


@pytest.mark.parametrize(
    ("path", "status", "is_protected", "is_exempt"),
    [
        ("tests/a/b.py", "modified", True, False),
        ("tests/a/b.py", "deleted", True, False),
        ("tests/a/b.py", "added", False, False),
        ("tests/a/conftest.py", "added", True, False),
        ("conftest.py", "added", True, False),
        ("docs/conftest.py", "added", True, False),
        ("setup.cfg", "added", True, False),
        ("sub/setup.cfg", "modified", False, False),
        ("fixtures/a.json", "modified", True, False),
        ("ci/run", "modified", True, False),
        ("app/[id].js", "modified", True, False),
        ("tests.py", "modified", False, False),
        ("docs/a/b.rst", "added", False, True),
        ("README.md", "modified", False, True),
        ("src/README.md", "modified", False, False),
        ("x.md/code.py", "added", False, False),
        ("evidence.toml", "modified", False, False),
    ],
)
def test_patterns(path, status, is_protected, is_exempt):
    policy, edit = file.parse(TEXT.encode()), Edit(path, status, "")

    assert changes.is_protected(policy, edit) is is_protected
    assert changes.is_exempt(policy, Change(None, "", "", (edit,))) is is_exempt
