"""Finds credentials in text: the values of secret-looking environment variables, and keys of a known form.

Only the patterns of detect-secrets are used. Its scan would also send each key to its provider, to try it.
"""

import os
import re
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from itertools import pairwise
from typing import Any, NamedTuple

MASK = "[masked]"
_SHORTEST = 8
_SECRET_NAME = re.compile(r"(?i)(?:KEY|TOKEN|SECRET|PASS(?:WD|WORD|PHRASE)?|CREDENTIALS?|_PAT|_PWD)(?:_|$)")
_DETECTORS = (
    *("AWSKey", "AzureStorageKey", "BasicAuth", "DiscordBotToken", "GitHubToken", "GitLabToken", "Mailchimp"),
    *("PypiToken", "SendGrid", "Slack", "SquareOAuth", "Stripe", "TelegramBotToken", "TwilioKey"),
)
"""Its others match a test's name or an IP address, or take minutes on a long line. `_OWN` replaces them."""
_OWN = {
    "private key": r"BEGIN [A-Z0-9 ]{0,20}PRIVATE KEY[A-Z ]{0,9}-+((?:\W{1,24}+[\w+/=]{16,}+)+)",
    "evidence-ledger key": r"evl_[\w-]{43}|PRIVATE\+KEY\+[^\s+]{1,256}\+[0-9a-f]{8}\+[\w+/]{44}",
    "model provider's key": r"sk-(?=[\w-]{0,99}[A-Z\d])[\w-]{32}|AIza[\w-]{35}|hf_[A-Za-z]{34}",
    "GitHub token": r"github_pat_\w{22}",
    "bearer token": r"eyJ[\w-]{10,400}+\.eyJ|Bearer ((?=[\w.+/=-]{0,99}\d)[\w.+/=-]{20})",
    # A value with both a letter and a digit. Without quotes, it must not read as code.
    "password or key": r"""(?ix) (?:passw(?:or)?d|secret|(?:api|access|secret)[_-]?key|token)
        (?: ["']?\ ?[:=]\ ?["'] | = ) (?=[^\s"']{0,99}\d) (?=[^\s"']{0,99}[a-z])
        ( (?<=["']) [^\s"']{8,400}+ | (?<==) [\w+/=!@\#%-]{8,400}+ (?![.(\[]) )""",
    # In a sentence or a settings file, two digits tell it from a word such as `Uint8Array`.
    "password": r"""(?ix) (?: (?:passw(?:or)?d|secret|(?:api|access|secret)[_-]?key|token) (?::\ |\ =\ )
        | password\ is\ ) `? (?=(?:[a-z!@\#%&]{0,99}+\d){2}) (?=\d{0,99}[a-z])
        ([a-z\d!@\#%&]{8,400}+) (?![_(\[]|\.\w)""",
}
_REST_OF_KEY = re.compile(r"(?:[\w+/=-]|\.(?=\w)){0,2000}")
_MID_WORD = re.compile(r"(?<!\\)[a-z][a-z]")


class Credential(NamedTuple):
    kind: str
    start: int
    end: int


def found(text: str) -> list[Credential]:
    """In the order of the text. They may overlap."""
    return sorted((*_from_environment(text), *_by_form(text)), key=lambda each: each.start)


def masked(text: str) -> str:
    return replaced(text, ((start, end) for _, start, end in found(text)), MASK)


def masked_words(command: Sequence[str]) -> list[str]:
    """An option and its value are read together, as in `--token VALUE`."""
    words = []
    for before, word in pairwise(("", *command)):
        lead = f"{before}=" if re.fullmatch(r"-[\w-]+", before) else ""
        spans = ((max(0, it.start - len(lead)), it.end - len(lead)) for it in found(lead + word))
        words.append(replaced(word, (span for span in spans if span[1] > 0), MASK))
    return words


def replaced(text: str, spans: Iterable[tuple[int, int]], mark: str) -> str:
    """The spans come in the order of their starts. Those that overlap get one mark."""
    pieces, at = [], 0
    for start, end in spans:
        pieces += [text[at:start], mark] if start >= at else []
        at = max(at, end)
    return "".join((*pieces, text[at:]))


def _from_environment(text: str) -> Iterator[Credential]:
    for name, value in os.environ.items():
        if _SECRET_NAME.search(name) and len(value) >= _SHORTEST and not os.path.lexists(value):
            yield from (Credential(f"${name}", *it.span()) for it in re.finditer(re.escape(value), text))


def _by_form(text: str) -> Iterator[Credential]:
    for kind, pattern in _patterns():
        at = 0
        while match := pattern.search(text, at):
            # A pattern's group is the secret, unless it is only a prefix. Some patterns end before the key.
            is_group = match.lastindex and match.start(1) > match.start() and not match[1].endswith("_")
            start, end = match.span(1 if is_group else 0)
            at = rest.end() if (rest := _REST_OF_KEY.match(text, end)) else end
            if not (start and _MID_WORD.match(text, start - 1)):  # as in `task-…` or `weighs_…`
                yield Credential(kind, start, at)


@cache
def _patterns() -> list[tuple[str, re.Pattern[str]]]:
    from detect_secrets.core.plugins.util import get_mapping_from_secret_type_to_class

    known: dict[str, Any] = get_mapping_from_secret_type_to_class()
    chosen = {kind: it for kind, it in known.items() if it.__name__.removesuffix("Detector") in _DETECTORS}
    theirs = [(kind, pattern) for kind, detector in chosen.items() for pattern in detector().denylist]
    return [*theirs, *((kind, re.compile(pattern)) for kind, pattern in _OWN.items())]
