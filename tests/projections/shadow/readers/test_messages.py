"""What is kept of a runner's failure text, which may quote a sealed test. The texts are synthetic."""

import pytest

from evidence_ledger.projections.shadow.readers.messages import safe_go_message, safe_message


@pytest.mark.parametrize(
    ("message", "body", "kind", "kept"),
    [
        ("assert 41 == 42\n +  where 41 = total(SECRET)", "", None, "AssertionError: 41 == 42 is false"),
        ("AssertionError: assert ['a'] == []", "", None, "AssertionError: ['a'] == [] is false"),
        ("AssertionError: 143 != 0", "", None, "AssertionError: 143 != 0"),
        ("TypeError: add() takes 2 arguments", "", None, "TypeError: add() takes 2 arguments"),
        ("expected:<1> but was:<2>", "", "AssertionFailedError", "expected:<1> but was:<2>"),
        ("\x1b[31mNetwork timeout\x1b[39m\nmore", "", None, "Network timeout"),
        (None, "Error: no such user\n    at secret.js:1", None, "Error: no such user"),
        ("assert False", "", None, "AssertionError"),
        ("assert is_valid(secret)", "", None, "AssertionError"),
        ("self = <T>\n\n  def test():", "E  boom\n\nt.py:8: ValueError", None, "ValueError"),
        ("AssertionError [ERR_ASSERTION]: assert.ok(secret)", "", None, "AssertionError"),
        ("assertion failed: total > limit", "", "test failure", None),
        ("total is not limit", "", "REQUIRE", "REQUIRE"),
        ("total == limit", "", None, None),
        ("Failure/Error: it is secret", "", "RSpec::ExpectationNotMetError", "RSpec::ExpectationNotMetError"),
        (None, "secret input here\n> boom", None, None),
        ("a long story " * 20, "", "IOError", "IOError"),
        ("assert " + "1" * 150 + " x", "", None, "AssertionError"),
    ],
)
def test_only_a_short_first_line_that_cannot_be_source_is_kept(message, body, kind, kept):
    assert safe_message(message, body, kind) == kept


def test_go_keeps_got_and_want_but_not_an_assertion_librarys_quotation():
    assert safe_go_message("Add(1, 2) = 4, want 3") == "Add(1, 2) = 4, want 3"
    assert safe_go_message("assertion failed: Add(1, 2) != secret, want 3") is None


@pytest.mark.parametrize(
    ("message", "kind", "kept"),
    [
        pytest.param("a " + "b" * 198, None, "a " + "b" * 198, id="200 characters are kept"),
        pytest.param("a " + "b" * 199, None, None, id="201 are not"),
        pytest.param(
            "total is not limit", "CHECK_FALSE", "CHECK_FALSE", id="a C++ macro's message is its source"
        ),
        pytest.param("secret", None, None, id="one word alone is dropped"),
        pytest.param("KeyError: user", None, "KeyError: user", id="one word after a type is kept"),
        pytest.param("KeyError:", None, "KeyError", id="a type alone"),
        pytest.param("\n it broke \nmore", None, "it broke", id="only the first line"),
    ],
)
def test_a_message_is_a_short_line_of_words(message, kind, kept):
    assert safe_message(message, "", kind) == kept


@pytest.mark.parametrize(
    ("logged", "is_kept"),
    [
        pytest.param("F(1) = 2, want ".ljust(200, "3"), True, id="200 characters"),
        pytest.param("F(1) = 2, want ".ljust(201, "3"), False, id="201 characters"),
        pytest.param("F(secret) = 2", False, id="nothing was wanted"),
        pytest.param("bad: assert F(secret), want 3", False, id="an assertion is quoted"),
    ],
)
def test_go_keeps_no_call_but_a_short_one_with_what_was_wanted(logged, is_kept):
    assert safe_go_message(logged) == (logged if is_kept else None)
