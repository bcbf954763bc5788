"""Whether a verdict, a mark or prose is against the work. The texts are synthetic and model-labelled."""

import pytest

from evidence_ledger.projections.wording import stance

FAULT = "I found a race."


@pytest.mark.parametrize(
    ("verdict", "expected"),
    [
        pytest.param("Approved. ".ljust(300, "a"), "approves", id="300 characters"),
        pytest.param("Approved. ".ljust(301, "a"), "objects", id="301 characters"),
        pytest.param("Approved. Rejected.", "objects", id="a rejection follows"),
        pytest.param("Approved. Please fix the lock.", "objects", id="a demand follows"),
    ],
)
def test_an_approval_is_short_and_is_not_taken_back(verdict, expected):
    assert stance.of_verdict(verdict) == expected


@pytest.mark.parametrize(
    ("key", "good", "poor"),
    [
        pytest.param("rating", 3, 2, id="a rating out of 5"),
        pytest.param("rating", 6, 11, id="a rating is out of 10 up to 10"),
        pytest.param("rating", 60, 59, id="a rating out of 100"),
        pytest.param("rating", 0.6, 0.5, id="a fraction"),
        pytest.param("rating", "60%", "9%", id="a percentage"),
        pytest.param("rating", "⭐⭐⭐", "⭐", id="stars"),
        pytest.param("Score", 1, 0, id="a score out of 1"),
        pytest.param("Score", 3, 2, id="a score out of 5"),
        pytest.param("Score", 6, 11, id="a score is out of 10 up to 10"),
        pytest.param("Score", 60, 59, id="a score out of 100"),
        pytest.param("rating", {"value": 3, "max": 5}, {"value": 3, "max": 10}, id="a stated scale"),
        pytest.param(
            "rating",
            {"value": 3, "max": "10 or so"},
            {"value": 3, "max": 10.0},
            id="only a number is a scale",
        ),
        pytest.param("rating", "very good", "a poor effort", id="a few words"),
    ],
)
def test_a_good_mark_is_three_fifths_of_the_least_scale_that_fits(key, good, poor):
    assert (stance.is_good_mark(key, good), stance.is_good_mark(key, poor)) == (True, False)


def test_a_mark_takes_the_scale_beside_it():
    assert stance.is_good_mark("rating", {"value": 3}, 10) is False


@pytest.mark.parametrize(
    "value",
    [
        pytest.param(None, id="null"),
        pytest.param([1], id="a list"),
        pytest.param({"value": {"a": 1}}, id="a nested object"),
        pytest.param("", id="a blank"),
        pytest.param("hard to say here", id="four words"),
    ],
)
def test_what_is_no_mark_is_neither_good_nor_poor(value):
    assert stance.is_good_mark("rating", value) is None


@pytest.mark.parametrize(
    ("advice", "can_wait"),
    [
        pytest.param("Consider adding a note ".ljust(300, "a"), True, id="300 characters"),
        pytest.param("Consider adding a note ".ljust(301, "a"), False, id="301 characters"),
        pytest.param(["later"], False, id="a list"),
        pytest.param(3, False, id="a number"),
    ],
)
def test_only_short_advice_can_wait(advice, can_wait):
    assert stance.can_wait(advice) is can_wait


@pytest.mark.parametrize(
    ("key", "value", "is_against"),
    [
        pytest.param("vulnerable", "Yes", True, id="a flag that says yes"),
        pytest.param("vulnerable", "true", True, id="a flag that says true"),
        pytest.param("vulnerable", "no", False, id="a flag that says no"),
        pytest.param("next_steps", [1, {"fix": "it"}], False, id="steps that are no text"),
    ],
)
def test_a_flag_or_a_step_speaks_against_the_work_only_in_words(key, value, is_against):
    assert stance.speaks_against(key, value) is is_against


@pytest.mark.parametrize(
    ("value", "is_high"),
    [
        pytest.param("High.", True, id="one word in any spelling"),
        pytest.param("high level design", False, id="a phrase"),
        pytest.param("1", False, id="a digit"),
        pytest.param(1, False, id="a number"),
    ],
)
def test_a_level_is_high_only_as_one_word(value, is_high):
    assert stance.is_high_level("level", value) is is_high


@pytest.mark.parametrize(
    ("text", "objects"),
    [
        pytest.param(f"## Nits\n{FAULT}", False, id="a fault under a heading of nits"),
        pytest.param(
            f"**Nits**\nThe names are long.\n{FAULT}",
            False,
            id="a bold line is a heading for all that follows",
        ),
        pytest.param(f"**Nits** are none.\n{FAULT}", True, id="a sentence that starts in bold is no heading"),
        pytest.param(
            f"## Nits\nThe names are long.\n## The lock\n{FAULT}", True, id="the next heading ends the nits"
        ),
        pytest.param("I found a race, which is harmless.", False, id="a fault that is called harmless"),
        pytest.param("If the lock is dropped there is a race.", False, id="a fault that is only supposed"),
        pytest.param("I found a race, and it is fixed.", False, id="a fault that is fixed"),
        pytest.param(
            "Blocking issues\nNone\nPlease fix the lock.", True, id="a demand after an empty section"
        ),
        pytest.param("Please fix the lock.\nNone", True, id="a None after a demand"),
        pytest.param("It has no tests, please fix the lock.", True, id="a denial in an earlier clause"),
        pytest.param("The unrelated lock must be fixed.", True, id="an unrelated fault that must be fixed"),
        pytest.param("Quality: 1 name is long", False, id="a remark that starts with a number is no mark"),
        pytest.param("~~~python\n# please fix\n~~~", False, id="a demand in quoted code"),
    ],
)
def test_a_line_of_prose_is_read_under_its_heading_and_outside_quoted_code(text, objects):
    assert [said for said, _ in stance.of_prose(text)] == ["objects"] * objects


def test_a_fence_of_prose_or_data_quotes_no_code():
    kinds = ["", "Text", "txt", "plaintext", "md", "markdown", "json", "jsonc", "json5", "yaml", "yml"]

    assert all([*stance.of_prose(f"```{kind}\nPlease fix the lock.\n```")] for kind in kinds)
