"""What differs between two runs of the base cannot be the change's doing, so it is left out of a comparison.

Texts are compared word by word. If the base's runs had `test_id[4f2a]` and `test_id[9c01]`, then any new
`test_id[…]` of the change's is that test. If they said `took 1.2 s` and `took 1.4 s`, then `took 2.0 s` is
the same failure, and `lost 2.0 s` is not. Texts with different numbers of words are never alike.
"""

import re

from msgspec.structs import replace

from .comparison import CheckedTest, SuiteResults, merged

# A decimal, a UUID or a time is one word, even as Python shows it: its minute may vary only in a third run.
_WORD = re.compile(r"(\d{4}(?:, \d+){4,6}\b|\w+(?:[.:+-]\w+)*)")
_Form = tuple[str | None, ...]
"""The parts of a text, with None for each that varies."""


def may_vary(base: SuiteResults, change: SuiteResults) -> bool:
    """Whether a second run of the base could explain how the change differs."""
    gone, new = base.tests.keys() - change.tests.keys(), change.tests.keys() - base.tests.keys()
    shared = ((test.failure, change.tests[it].failure) for it, test in base.tests.items() if it not in gone)
    return not {*map(_outline, gone)}.isdisjoint(map(_outline, new)) or any(
        was and now and was != now and len(_WORD.split(was)) == len(_WORD.split(now)) for was, now in shared
    )


def steadied(
    base: SuiteResults, again: SuiteResults, change: SuiteResults
) -> tuple[SuiteResults, SuiteResults]:
    """The base and the change, without what varies. `again` is the base's second run."""
    steady = base.tests.keys() & again.tests.keys()
    one, other = (sorted(run.tests.keys() - steady) for run in (base, again))
    pairs = zip(one, other, strict=True) if len(one) == len(other) else ()
    forms = [*dict.fromkeys(_form(a, b) for a, b in pairs if _outline(a) == _outline(b))]
    base, again, change = (_renamed(run, steady, forms) for run in (base, again, change))
    tests = dict(base.tests)
    for name in tests.keys() & again.tests.keys() & change.tests.keys():
        first, second, now = (run.tests[name].failure for run in (base, again, change))
        if first and second and now and _fits(now, _form(first, second)):
            tests[name] = replace(tests[name], failure=now)
    return replace(base, tests=tests), change


def _renamed(run: SuiteResults, steady: set[str], forms: list[_Form]) -> SuiteResults:
    tests: dict[str, CheckedTest] = {}
    for name, test in run.tests.items():
        form = None if name in steady else next((it for it in forms if _fits(name, it)), None)
        shown = "".join("…" if part is None else part for part in form) if form else name
        tests[shown] = merged(tests.get(shown), test)
    return replace(run, tests=tests)


def _form(one: str, other: str) -> _Form:
    a, b = _WORD.split(one), _WORD.split(other)
    return tuple(x if x == y else None for x, y in zip(a, b, strict=True)) if len(a) == len(b) else ()


def _fits(text: str, form: _Form) -> bool:
    parts = _WORD.split(text)
    return len(parts) == len(form) and all(it in (None, part) for it, part in zip(form, parts, strict=True))


def _outline(name: str) -> tuple[str, ...]:
    """Its file, class or package, and all that stands between the words of the rest."""
    place, _, rest = name.partition("::") if "::" in name else ("", "", name)
    return (place, *_WORD.split(rest)[::2])
