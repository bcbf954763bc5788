"""The failure texts here are synthetic, in the shapes that the runners write."""

import pytest

from evidence_ledger.projections.shadow.readers.values import values_in

FRAME = (
    "\n\n  3 |   const secret = 6;\n> 4 |   expect(times(secret, 7)).toBe(42);\n    at Object.toBe (a.js:4:1)"
)


@pytest.mark.parametrize(
    ("text", "values"),
    [
        (
            f"Error: expect(received).toBe(expected)\n\nExpected: 42\nReceived: \x1b[31m13\x1b[39m{FRAME}",
            ("42", "13"),
        ),
        (
            f"- Expected  - 1\n+ Received  + 1\n\n  Array [\n-   -1,\n+   2,\n  ]{FRAME}",
            ("Array [ -1, ]", "Array [ 2, ]"),
        ),
        ("\n      + expected - actual\n\n      -13\n      +42\n      \nAssertionError: more", ("42", "13")),
        ("AssertionError: expected 'a' to be 'b' // Object.is equality", ("'b'", "'a'")),
        ("AssertionError: expected 1 not to be 1 // Object.is equality", ("not 1", "1")),
        ("assertion `left == right` failed\n  left: 13\n right: 42", ("42", "13")),
        ("assert [1, 2] == [1, 3]", ("[1, 3]", "[1, 2]")),
        ("assert 1 != 1", ("not 1", "1")),
        ("AssertionError: 13 != 42", ("42", "13")),
        ("Times(6, 7) = 13, want 42", ("42", "13")),
        ("\t\texpected: 42\n\t\tactual  : 13\n", ("42", "13")),
        ("assertion failed: times(secret, 7) == 42", None),
        ("assert times(secret, 7) == 42", None),
        ("The expression evaluated to a falsy value:\n\n  assert.ok(times(secret, 7) === 42)", None),
        ("def test():\n    got = times(secret, 7), want 42", None),
    ],
)
def test_values_are_read_and_source_is_not(text, values):
    assert values_in(text) == values


@pytest.mark.parametrize(
    ("text", "values"),
    [
        pytest.param("\n assert 1 == 1", ("1", "1"), id="blank space before a comparison"),
        pytest.param("assert 1 != 2", ("2", "1"), id="unequal values are not negated"),
        pytest.param(
            "assertion `left != right` failed\n  left: 1\n right: 1",
            ("not 1", "1"),
            id="Rust's negated comparison",
        ),
        pytest.param(
            "Error\n- Expected\n+ Received\n\n@@ -1 +1 @@\n- 1\n+ 2",
            ("1", "2"),
            id="a hunk's header is no value",
        ),
        pytest.param(
            f"Expected: {'1' * 500}\nReceived: {'2' * 501}",
            ("1" * 500, "2" * 500 + "..."),
            id="a value is cut after 500 characters",
        ),
    ],
)
def test_values_are_those_that_the_runner_printed(text, values):
    assert values_in(text) == values
