"""The report: one HTML page that needs nothing outside itself."""

import re
from base64 import b64encode
from contextlib import suppress
from functools import cache
from hashlib import sha256
from importlib import resources
from typing import TYPE_CHECKING, Any, NamedTuple

from ..ledger.api.runs import When, point
from ..ledger.audit.results import Verification
from ..ledger.ledger import Ledger
from ..ledger.reads import stats
from ..ledger.reads.stats import Survey
from ..projections.stats import words
from ..schemas.errors import LedgerError, NotFound, Refused, Tampered, needs_extra
from ..schemas.inert import clipped

if TYPE_CHECKING:
    from jinja2 import Template
    from markupsafe import Markup

_FILES = resources.files(__package__) / "templates"
_SCRIPT = (_FILES / "page.js").read_text("utf-8")
POLICY = (
    "default-src 'none'; img-src data:; style-src 'unsafe-inline'; base-uri 'none'; form-action 'none'; "
    f"script-src 'sha256-{b64encode(sha256(_SCRIPT.encode()).digest()).decode()}'"
)
"""The page's Content-Security-Policy: it can run its one script, and request nothing."""

_MOST_LISTED = 10
_NONSENSE = (TypeError, ValueError, LookupError, AttributeError, ArithmeticError)


class Page(NamedTuple):
    """`failure` is why the ledger did not pass its audit, which the page says at its top."""

    html: str
    failure: LedgerError | None


def render(ledger: Ledger, as_of: When = None) -> str:
    """The report on a ledger, now or at a position or a time. It replays the whole log first."""
    return build(ledger, as_of).html


render_report = render


def build(ledger: Ledger, as_of: When = None, **audit_options: Any) -> Page:
    """`audit_options` go to `Ledger.replay`."""
    with needs_extra("report", "The report"):
        template = _template()

    def filled(survey: Survey | None, audit: Verification | None, failure: LedgerError | None) -> Page:
        html = template.render(
            audit=audit,
            problems=failure.reasons[:_MOST_LISTED] if failure else (),
            tampered=isinstance(failure, Tampered),
            survey=survey,
            is_past=as_of is not None,
            **(_contents(survey) if survey else {}),
        )
        return Page(html, failure)

    try:
        audit = ledger.replay(**audit_options)
    except (Tampered, Refused) as failure:
        # A tampered ledger may hold anything, in any column. The verdict must be shown all the same.
        with suppress(Tampered, NotFound, *_NONSENSE):
            return filled(_survey(ledger, as_of), None, failure)
        return filled(None, None, failure)
    return filled(_audited(ledger, as_of, audit), audit, None)


def _audited(ledger: Ledger, as_of: When, audit: Verification) -> Survey:
    """The figures never rest on an entry that arrived after the audit."""
    if as_of is not None and (survey := _survey(ledger, as_of)).size <= audit.entries:
        return survey
    return _survey(ledger, audit.entries)


def _survey(ledger: Ledger, as_of: When) -> Survey:
    return ledger._backend.ask(stats.survey, as_of=point(as_of))


def _contents(survey: Survey) -> dict[str, Any]:
    from . import plots
    from .cohorts import Cohorts
    from .index import Index
    from .sections import Sections

    index = Index()
    sections = Sections(sorted(survey.runs, key=lambda run: -run.last_seq), index)
    cohorts = Cohorts(survey, index)
    return {
        "sections": sections,
        "cohorts": cohorts,
        "plots": plots.draw(sections, cohorts),
        "synthetic": sum(run.labels.get("data") == "synthetic" for run in survey.runs),
        "packed": index.pack(survey.runs, survey.stories),
    }


def _prose(message: str) -> "Markup":
    """A message whose `commands` are set as code."""
    from markupsafe import Markup, escape

    return Markup(re.sub("`([a-z -]+)`", r"<code>\1</code>", str(escape(message))))


@cache
def _template() -> "Template":
    from jinja2 import Environment, PackageLoader, StrictUndefined
    from markupsafe import Markup

    from . import index, plots, wording  # noqa: F401 (a missing library shows before the long replay)

    environment = Environment(
        loader=PackageLoader(__package__),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {
        "number": "{:,}".format,
        "percent": words.percent,
        "time": wording.time,
        "duration": wording.duration,
        "prose": _prose,
        "clipped": clipped,
        "sentence": lambda text: clipped(text[:1].upper() + text[1:], 500),
        "code_words": lambda code: code.partition(".")[2].replace("_", " ").capitalize(),
    }
    environment.globals |= {
        "policy": POLICY,
        "script": Markup(_SCRIPT),
        "style": Markup((_FILES / "page.css").read_text("utf-8")),
        "link": index.link,
        "run_link": index.run_link,
        "counted": words.counted,
        "most": _MOST_LISTED,
        "synthetic": 0,
    }
    return environment.get_template("page.html")
