"""Whether a reviewer's verdict, rating or prose approves, objects or rejects."""

import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import islice, pairwise
from typing import Any, Literal

from ...formats.unicode import without_newer
from . import prose_words, review_words
from .letters import plain_letters
from .patterns import Vocabulary

Stance = Literal["approves", "objects", "rejects"]
Severity = Literal["grave", "serious", "middling", "mild"]

_WORDS = Vocabulary(review_words.WORDS | prose_words.WORDS, plain_letters)
_MAX_VALUE = 300
_MAX_STEPS = 50
_MAX_KEY = 60
_GOOD_SHARE = 0.6
_MARK_WORDS = 3
_SCORE = re.compile(r"(\d+(?:\.\d+)?)(?:(?: ?/ ?| (?:out )?of )(\d+)|( ?%))?")
_MARK = re.compile(rf"(?:{_SCORE.pattern}|[a-f][+-]?)\.?")
_SCALE = re.compile(r"(?:\d ?(?:-|to) ?)?(\d+(?:\.\d+)?)")
_BOLD_LINE = re.compile(r"\*\*[^*]+\*\*")
_EMPHASIS = re.compile(r'[*`"]|\x1b\[[0-9;]*m')
# These begin with a character and only then look behind it, which lets a search skip ahead.
_HYPHEN = re.compile(r"-(?<=\w-)(?=\w)")
_CLAUSE_END = re.compile(r" (?<=[.;!?] )|, (?:but|however|yet)\b,? | (?:but|however|yet)\b,? ")
_BEFORE_A_LABEL = re.compile(r" (?<=[.;!?] )(?=[A-Za-z* ]{1,30}:)")
_PROSE_FENCES = ("", "text", "txt", "plaintext", "md", "markdown", "json", "jsonc", "json5", "yaml", "yml")


def of_verdict(value: Any) -> Stance:
    """Only a known approval approves, and only if nothing after it takes it back."""
    if isinstance(value, bool):
        return "approves" if value else "rejects"
    if not isinstance(value, str):
        return "objects"
    return _of_words(value[: _MAX_VALUE + 1])


@lru_cache(maxsize=256)  # most verdicts are one of a few words
def _of_words(verdict: str) -> Stance:
    text = spoken(verdict[:_MAX_VALUE])
    if approval := _WORDS.search("approval")(text) or _WORDS.search("praise")(text):
        return "objects" if len(verdict) > _MAX_VALUE or _takes_back(text[approval.end() :]) else "approves"
    return "rejects" if _has("rejection", text) else "objects"


def _takes_back(rest: str) -> bool:
    if not rest:
        return False
    is_conditional = _has("condition", _without("no_condition", rest))
    return is_conditional or _has("rejection", rest) or _sentence_objects(rest) or _tells_of_a_fault(rest)


def severity(rating: Any) -> Severity | None:
    """What a known severity or priority says. A number is a priority, with 0 the highest."""
    text = spoken(f"p{rating}" if without_newer(str(rating)).isdigit() else str(rating)[:_MAX_KEY])
    levels: tuple[Severity, ...] = ("grave", "serious", "middling", "mild")
    return next((level for level in levels if _has(level, text)), None)


def is_nothing(text: str) -> bool:
    """Such as "None", "N/A" or a blank, where a list should have been empty."""
    if len(text) > _MAX_KEY:
        return text.isspace()
    return _has("nothing", spoken(text))


def is_good_mark(key: str, mark: Any, scale: Any = None) -> bool | None:
    """None for what is no mark. A number with no `scale` is on the least that fits."""
    if isinstance(mark, dict):
        scale = scale_in(mark) or scale
        mark = mark.get("value", mark.get(key))
    if mark is None or isinstance(mark, dict | list):
        return None
    text = spoken(str(mark)[:_MAX_KEY])
    if text and not text.strip("⭐★"):
        text = f"{len(text)}/5"
    if found := _SCORE.match(text):
        # Scores may run from 0 to 1, where ratings, grades and stars begin at 1.
        scales = (1, 5, 10, 100) if "." in found[1] or "score" in key.lower() else (5, 10, 100)
        score = float(found[1])
        least = next((each for each in scales if score <= each), 0)
        return score >= _GOOD_SHARE * (100 if found[3] else float(found[2] or scale or least))
    if len(text.split()) > _MARK_WORDS or is_nothing(text):
        return None
    return _has("good_mark", text) or of_verdict(mark) == "approves"


def scale_in(members: dict[str, Any]) -> float | None:
    """The top of the scale, where a key beside a mark gives it."""
    tops = (value for key, value in islice(members.items(), _MAX_STEPS) if key_is("scale", key))
    found = (_SCALE.fullmatch(str(top)[:_MAX_KEY]) for top in tops if isinstance(top, int | float | str))
    return next((float(each[1]) for each in found if each), None)


def can_wait(advice: Any) -> bool:
    """Whether a recommendation is none, or is a known kind of polish that it leaves for later."""
    if not isinstance(advice, str) or len(advice) > _MAX_VALUE:
        return False
    text = spoken(advice)
    return is_nothing(text) or (_has("advice", text) and not _takes_back(text))


def is_settled(state: Any) -> bool:
    """Whether a finding's status is a known word for one that no longer holds."""
    return state is True or (isinstance(state, str) and _has("settled", spoken(state[:_MAX_KEY])))


def upholds(note: str) -> bool:
    """Whether a note on a finding says that it holds. One that merely recalls the fault does not."""
    return _has("upholding", spoken(note[:_MAX_VALUE]))


def is_placeholder(text: str) -> bool:
    return len(text) <= _MAX_VALUE and _name_is_placeholder(text)


@lru_cache(maxsize=1024)  # checks keep their names from round to round
def _name_is_placeholder(name: str) -> bool:
    return _has("placeholder", spoken(name))


@lru_cache(maxsize=4096)
def key_is(kind: str, key: str) -> bool:
    """Whether a key is of a kind, be it spelled `must_fix`, `mustFix` or `Must-Fix`."""
    return _has(f"{kind}_key", _key_words(key[:_MAX_KEY]))


@lru_cache(maxsize=64)
def _key_words(key: str) -> str:
    return spoken(re.sub(r"(?<=[a-z])(?=[A-Z])|-", " ", key))


def speaks_against(key: str, value: Any, scale: Any = None) -> bool:
    """A verdict in other words: a bad sign, a poor mark, or a next step that sends the work back."""
    if key_is("step", key):
        steps = value[:_MAX_STEPS] if isinstance(value, list) else [value]
        return any(
            _has("another_round", spoken(step[:_MAX_VALUE])) for step in steps if isinstance(step, str)
        )
    if key_is("mark", key):
        return is_good_mark(key, value, scale) is False
    if key_is("flag", key):
        return value is True or (isinstance(value, str) and value.lower() in ("yes", "true"))
    return key_is("sign", key) and is_bad_sign(value)


def is_bad_sign(value: Any) -> bool:
    """Such as "no" or "red", whatever the question was."""
    if not isinstance(value, str):
        return value is False
    return of_verdict(value) == "rejects" or _has("bad_sign", spoken(value[:_MAX_VALUE]))


def is_high_level(key: str, value: Any) -> bool:
    """Under a loose key, such as `level` or `risk`, only a known serious rating counts."""
    if not (key_is("level", key) and isinstance(value, str)):
        return False
    word = spoken(value[:_MAX_KEY]).removeprefix("very ").removesuffix(".")
    return word.isalnum() and not word.isdigit() and severity(word) in ("grave", "serious")


def of_prose(text: str, *, is_ranked: bool = False) -> Iterator[tuple[Stance, str]]:
    """The lines that object or reject. Only a line that gives itself out as the verdict rejects.

    A text `is_ranked` where the reviewer has filed it as less than serious. It may then tell of a fault.
    """
    under_verdict = under_mild = False
    lines = [(line, spoken(line)) for line in _prose_lines(text)]
    for (line, words), (_, following) in pairwise([*lines, ("", "")]):
        if following and _has("list_heading", words) and _has("empty_section", following):
            continue  # such as "Blocking issues" above "None"
        labelled = _WORDS.search("labelled_verdict")(words)
        value = labelled["value"] if labelled else words
        said = of_verdict(value) if labelled or under_verdict else None
        if said == "rejects" and (under_verdict or (labelled and labelled["firm"])):
            yield "rejects", line
        elif (
            _has("refusing_line", value)
            or (labelled and said != "approves" and (labelled["verdict"] or _is_against(value)))
            or _member_objects(words)
            or any(_sentence_objects(clause, is_ranked) for clause in _clauses(words))
            or (not (is_ranked or under_mild) and _tells_of_a_fault(words))
        ):
            yield "objects", line
        if following:
            under_verdict = _has("verdict_heading", words)
            if _has("heading", words) or _BOLD_LINE.fullmatch(line):
                under_mild = _has("mild_remark", words)


def second_verdicts(text: str) -> Iterator[tuple[Stance, str]]:
    """Those of its objecting lines that refuse the work as a whole, and do not only tell of a fault."""
    for said, line in of_prose(_BEFORE_A_LABEL.sub("\n", text)):
        words = spoken(line)
        if said == "rejects" or _has("refusal", words) or _WORDS.pattern("rejection").fullmatch(words):
            yield said, line


def _is_against(value: str) -> bool:
    return is_bad_sign(value) or _has("refusal", value)


def _member_objects(line: str) -> bool:
    if not (member := _WORDS.search("member")(line)):
        return False
    key, value = member["key"], member["value"]
    if key_is("mark", key):  # "Quality: tidy" is a remark
        return bool(_MARK.fullmatch(value)) and speaks_against(key, value)
    if key_is("advice", key):
        return speaks_against("next", value)
    return speaks_against(key, value) or ("risk" in key and is_high_level(key, value))


def _clauses(line: str) -> list[str]:
    return _CLAUSE_END.split(_without("zero_count", line) if ": 0" in line else line)


def _sentence_objects(sentence: str, is_ranked: bool = False) -> bool:
    if _has("refusal", sentence):
        return True
    if found := _WORDS.search("standing_alarm")(sentence):
        before = sentence[: found.start()]
        alarms = not (_has("denial", before.rpartition(",")[2]) or _has("supposing", before))
    else:
        alarms = _is_unanswered(_WORDS.search("alarm")(sentence), sentence)
    return alarms and not (is_ranked and _has("not_ours", sentence))


def _tells_of_a_fault(line: str) -> bool:
    """The whole line is looked at, since one sentence may name the old bug, and the next its fix."""
    if not ((found := _WORDS.search("fault")(line)) and _is_unanswered(found, line)):
        return False
    return not (_has("mild_remark", line) or _has("retold", line) or _has("supposing", line[: found.start()]))


def _is_unanswered(found: re.Match[str] | None, text: str) -> bool:
    if found is None:
        return False
    before = text[: found.start()][-60:].rpartition(". ")[2]
    return not (_has("denial", before) or _has("answered", text))


def _prose_lines(text: str) -> Iterator[str]:
    """Quoted code is not the reviewer's own word, so a fenced block of it is left out if it is closed."""
    code: list[str] | None = None
    for line in filter(None, map(str.strip, text.splitlines())):
        if line.startswith(("```", "~~~")):
            code = None if line.lstrip("`~ ").lower() in _PROSE_FENCES else []
        elif code is None:
            yield line
        else:
            code.append(line)
    yield from code or ()


def spoken(text: str) -> str:
    """Lower-case words with single spaces, and no emphasis. `needs-work` and `NEEDS_WORK` are two words."""
    words = _EMPHASIS.sub("", _WORDS.letters(text)).lower().replace("_", " ").split()
    return _HYPHEN.sub(" ", " ".join(words))


def _has(name: str, text: str) -> bool:
    return _WORDS.search(name)(text) is not None


def _without(name: str, text: str) -> str:
    return _WORDS.pattern(name).sub("", text)
