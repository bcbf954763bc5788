"""Fills the page's templates. Everything is escaped but what is built here as Markup."""

import re
from base64 import b64encode
from collections.abc import Mapping
from hashlib import sha256
from importlib import resources
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup, escape

from ..errors import LedgerError, Tampered
from ..formats import figures as words
from ..formats.inert import clipped
from ..ledger.audit.results import Verification
from ..ledger.reads.stats import Survey
from ..projections.plans.cohorts import phrases
from . import index, plots, wording
from .cohorts import Cohorts
from .comparisons import comparisons
from .sections import Sections

_MOST_LISTED = 10
_FILES = resources.files(__package__) / "templates"
_SCRIPT = (_FILES / "page.js").read_text("utf-8")
# The page can run its one script and request nothing, even if escaping were to fail.
_POLICY = (
    "default-src 'none'; img-src data:; style-src 'unsafe-inline'; base-uri 'none'; form-action 'none'; "
    f"script-src 'sha256-{b64encode(sha256(_SCRIPT.encode()).digest()).decode()}'"
)


def fill(
    audit: Verification | LedgerError, survey: Survey | None, only: Mapping[str, Any], *, is_past: bool
) -> str:
    """`audit` is what `replay` returned or raised. With no `survey`, the page is that verdict alone.

    `only` are the filters that the survey was taken with.
    """
    return _ENVIRONMENT.get_template("page.html").render(
        audit=audit,
        problems=audit.reasons if isinstance(audit, LedgerError) else (),
        tampered=isinstance(audit, Tampered),
        survey=survey,
        is_past=is_past,
        only=wording.filters(only),
        **(_contents(survey) if survey else {}),
    )


def _contents(survey: Survey) -> dict[str, Any]:
    runs = index.RunIndex()
    sections = Sections(sorted(survey.runs, key=lambda run: -run.last_seq), runs)
    cohorts = Cohorts(survey, runs)
    return {
        "sections": sections,
        "cohorts": cohorts,
        "comparisons": comparisons(survey, runs),
        "plots": plots.draw(sections, cohorts),
        "synthetic": sum(run.labels.get("data") == "synthetic" for run in survey.runs),
        "packed": runs.pack(survey.runs, survey.stories),
    }


def _sentence(message: str) -> Markup:
    """One of the ledger's messages, with a capital, and its `commands` and --options set as code."""
    text = str(escape(clipped(message[:1].upper() + message[1:], 500)))
    return Markup(re.sub(r"`([A-Za-z -]+)`|(?<= )(--[a-z-]+)", r"<code>\1\2</code>", text))


_ENVIRONMENT = Environment(
    loader=PackageLoader(__package__),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_ENVIRONMENT.filters |= {
    "number": "{:,}".format,
    "percent": words.percent,
    "short": wording.short,
    "time": wording.time,
    "duration": lambda seconds: words.duration(seconds).replace("-", "\N{MINUS SIGN}"),
    "clipped": clipped,
    "sentence": _sentence,
    "code_words": lambda code: code.partition(".")[2].replace("_", " ").capitalize(),
}
_ENVIRONMENT.globals |= {
    "policy": _POLICY,
    "script": Markup(_SCRIPT),
    "style": Markup((_FILES / "page.css").read_text("utf-8")),
    "link": index.link,
    "run_link": index.run_link,
    "counted": words.counted,
    "mean": words.mean,
    "dollars": words.dollars,
    "traced": plots.traced,
    "gap": plots.gap,
    "phrases": phrases,
    "most": _MOST_LISTED,
}
