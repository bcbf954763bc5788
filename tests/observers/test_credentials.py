"""Every key here is synthetic, and is put together as the test runs."""

import random
import subprocess

import pytest

from evidence_ledger import generate_key
from evidence_ledger.observers import credentials
from evidence_ledger.observers.credentials import MASK, masked

TAIL = "aB3dE5gH7jK9mN1pQ2sT4vW6yZ8bC0eF2hJ4kL6mN8pR0tV2xZ4aC6eG8iK0"
KEYS = {
    "AWS": "AKIA" + "Q7MADEUP5EXAMPLE",
    "GitHub": "ghp_" + TAIL[:36],
    "GitHub, fine-grained": "github_pat_" + TAIL[:22] + "_" + TAIL[:59],
    "GitLab": "glpat-" + TAIL[:20],
    "Slack": "xoxb-" + "1234567890-1234567890-" + TAIL[:24],
    "Stripe": "sk_live_" + TAIL[:24],
    "Anthropic": "sk-ant-" + "api03-" + TAIL,
    "OpenAI": "sk-proj-" + TAIL,
    "Google": "AIza" + TAIL[:35],
    "a web token": "eyJ" + "hbGciOiJIUzI1NiJ9.eyJ" + "zdWIiOiIxIn0." + TAIL[:43],
    "the service's token": "evl_" + TAIL[:43],
}


@pytest.mark.parametrize("key", KEYS.values(), ids=KEYS)
@pytest.mark.parametrize(
    "around", ["{}", "The key {} is in a.py.", "+KEY = '{}'\n", "`{}`, twice", '"a\\n{}"']
)
def test_a_key_of_a_known_form_is_masked_whole_and_nothing_else_is(key, around):
    assert masked(around.format(key)) == around.format(MASK)


@pytest.mark.parametrize(
    ("around", "secret"),
    [
        ("postgresql://app:{}@db/main", "tr0ub4dor"),
        ("password = '{}'", "tr0ub4dor&3"),
        ('{{"api_key": "{}"}}', "0123456789abcdef"),
        ("db:\n  password: {}\n", "Walrus77pw"),
        ("DB_PASSWORD = {}", "Heron88pw9"),
        ("The db password is {}. Use it.", "Tangerine77Walrus"),
        ("mysql --password={} main", "tr0ub4dor"),
        ("env SERVICE_TOKEN={} pytest", "0123456789abcdef"),
        ("Authorization: Bearer {}\n", TAIL),
    ],
)
def test_a_value_that_is_named_as_a_secret_is_masked(around, secret):
    assert masked(around.format(secret)) == around.format(MASK)


@pytest.mark.parametrize(
    "text",
    [
        "The password is logged in plain text, and the token never expires.",
        "login(password='') raises; token = tokenizer2.next_token(); max_tokens=100000000",
        "secret: Uint8Array; token = base64url_encode(a); token = sha256sum(b); the password is argon2id",
        "token=sha256_digest(body) and secret=settings2.value",
        "test_weighs_the_pairs_that_differ_and_counts_those_amended PASSED",
        "task-1234-add-a-retry-to-the-upload-client-and-its-tests",
        "PASS test_that_has_exactly_forty_four_characters_",
        "The file starts with -----BEGIN RSA PRIVATE KEY----- and is committed.",
        "tree 4b825dc642cb6eb9a060e54bf8d69288fbee4904 at 93.184.216.34, https://example.com:8080/a@b",
        "postgresql://app:${PASSWORD}@db/main",
    ],
)
def test_what_reviews_and_tests_usually_say_is_left_alone(text):
    assert masked(text) == text


def test_a_private_key_is_masked_in_a_diff(tmp_path):
    made = subprocess.run(["openssl", "genrsa", "2048"], capture_output=True, text=True, check=True).stdout
    generate_key("example.com/dev", tmp_path / "own")
    own = (tmp_path / "own").read_text().strip()

    shown = masked("".join(f"+{line}\n" for line in [*made.splitlines(), own, "kept = 1"]))

    assert not [line for line in [*made.splitlines()[1:-2], own[-44:]] if line in shown]
    assert shown.endswith("+kept = 1\n")


@pytest.mark.parametrize(
    ("name", "value", "is_masked"),
    [
        ("DB_PASSWORD", "correct horse", True),
        ("PGPASSWORD", "correct.horse", True),
        ("my_api_key", "(battery staple)", True),
        ("MAX_OUTPUT_TOKENS", "32000000", False),
        ("USE_TOKEN", "true", False),
        ("SIGNING_KEY", __file__, False),
        ("EDITOR", "correct horse", False),
    ],
)
def test_the_value_of_a_secret_looking_variable_is_masked(monkeypatch, name, value, is_masked):
    monkeypatch.setenv(name, value)

    assert masked(f"It is {value}.") == f"It is {MASK if is_masked else value}."


def test_no_key_survives_among_any_others():
    rng = random.Random(23)
    for _ in range(200):
        keys = rng.choices([*KEYS.values()], k=4)
        text = "".join(rng.choice([" ", "\n", "=", '"', ": é ", ","]) + key for key in keys)

        assert not [key for key in keys if key[-12:] in masked(text)]


def test_the_scanner_still_has_each_detector_that_is_asked_for():
    assert len({kind for kind, _ in credentials._patterns()}) == len(
        (*credentials._DETECTORS, *credentials._OWN)
    )
