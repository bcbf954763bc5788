"""The words that a review is read by. As with `result_words`, entries under rules 2 rest on them too.

Each list holds patterns over lower-case words with single spaces, and a match of any counts. The lists fail
safe: a verdict approves, and a severity is mild, only if it is listed here as such.
"""

from .patterns import any_of

CHANGE = r"(?:(?:the |this )?(?:patch|change|code|pr|fix|implementation|work) (?:is|looks) )"
TO_MERGE = r"(?:to |for )(?:be )?(?:merged?|ship(?:ped)?|land|go|release|complete)"
DEFECT = any_of(
    "bugs?, issues?, defects?, flaws?, problems?, findings?, regressions?, concerns?, blockers?, objections?",
    "risks?, vulnerabilit(?:y|ies)",
)
_GRAVE = any_of("blocking, blocker, critical, fatal, severe, urgent, error, highest, p0, must fix")
SERIOUS = any_of(_GRAVE, "high, major, important, serious, p1")
VERDICT = any_of(
    "verdict, decision, recommendation, correctness, conclusion, assessment, judge?ment, disposition",
    "approval, vote",
)
_GOOD = any_of(
    "approved?, approval, accept(?:ed|able)?, pass(?:ed|es)?, ok, okay, success(?:ful)?, succeeded, lgtm",
    "correct, clean, clear, green, good, fine, sound, verified, valid, satisfied, met, yes, true, completed?",
    "done, finished, reviewed, go, ship(?: it)?, merge, mergeable, proceed, ack, ready, safe, well tested",
    r"review completed?, \+[12], [✅✔👍🟢]",
    "looks (?:good|correct|fine)(?: to me)?, all(?: good| clear| met)?, all (?:checks|tests) pass(?:ed)?",
    f"(?:ready|safe|good|ok) {TO_MERGE}",
)
_FOUND = r"(?: (?:(?:were |was )?(?:found|identified|noted|observed|detected)|to report|at this time))?"
_NO_DEFECT = (
    rf"no (?:(?:{SERIOUS}(?: or {SERIOUS})?|known|residual|security|significant|new) )?{DEFECT}{_FOUND}"
)
# A sentence that has only these words, and one of the first kind, has no way to object.
_MERIT = any_of(
    "good, great, solid, clean, correct(?:ly)?, sound, safe, focused, thorough, complete",
    f"well (?:structured|tested|written|scoped), {_NO_DEFECT}, does what the (?:objective|task|goal) asks",
)
_FILLER = any_of(
    "the, this, an?, it, is, are, and, with, overall, very, change, patch, fix, implementation, code, work",
    "tests?, coverage, (?:small|minimal|simple)(?! test| coverage| work)",
)
_APPROVAL = any_of(
    f"{CHANGE}?{_GOOD}(?: and {_GOOD})?(?: overall| as is)?"
    "(?: with (?:minor )?(?:nits?|comments|notes|suggestions))?",
    f"{_GOOD} with residual risks?, (?:all )?[1-9]\\d* (?:tests )?passed(?=\\W*$)",
    "(?:it|(?:the|this) (?:change|patch|work)) (?:meets|achieves) (?:the|its|all) "
    "(?:objective|goal|requirements)(?: without weakening (?:any|the) tests?)?",
    "(?:the )?(?:objective|goal) is (?:met|achieved)",
    f"{_NO_DEFECT}, no changes (?:needed|required|requested)",
)
REJECTION = f"{CHANGE}?" + any_of(
    "reject(?:ed|ing)?, fail(?:ed|s|ure)?, block(?:ed|ing|er)?, den(?:y|ied), declined?, nac?k, no[ -]go",
    "incorrect, wrong, broken, unacceptable, unsafe, incomplete, revise, rework, disapproved?",
    "request(?:ed|ing)? changes, changes (?:requested|required|needed)",
    "(?:do not|don't) (?:merge|ship|approve)",
    "(?:needs?|requires?) (?:more )?(?:changes|work|revisions?|fix(?:es)?|rework)",
    f"not (?:yet )?(?:approved|accepted|acceptable|correct|ok|lgtm|passed|ready(?: {TO_MERGE})?)",
)
_THEN_A_REASON = r"(?:\W*$|[.,;:!] | [-\u2013\u2014(]|\u2014)"
_PRAISE = any_of("(?:the |its )?tests (?:cover|pass), meets, matches, (?:is )?covered, follows")
_CROSS = "[❌✗✘⛔🛑🔴👎]"
_POLISH = any_of(
    "add, document, mention, renam, extract, refactor, simplify, tidy, clean, cach, updat, improv"
)

_VALUES = {
    "approval": [
        rf"^(?!.*{_CROSS}|.*\?$)\W*(?:{_APPROVAL}{_THEN_A_REASON}"
        rf"|{CHANGE}{_GOOD} and (?={_PRAISE}))"
    ],
    "praise": [
        rf"^(?!(?:the |good )?tests?\b)(?:{_FILLER}[ ,.;]+)*+{_MERIT}(?:[ ,.;]+(?:{_MERIT}"
        rf"|{_FILLER})\b)*+[.!]?$"
    ],
    # A recommendation that can wait.
    "advice": [
        rf"^(?:consider|optionally|maybe),? {_POLISH}",
        rf"^{_POLISH}.*\b(?:later|in (?:a follow up|(?:the )?future)|optional)\W*$",
    ],
    "rejection": [rf"^\W*(?:{REJECTION}|no|false|continue){_THEN_A_REASON}"],
    "no_condition": [
        r"\b(?:not (?:blocking|blockers?|a blocker)|nothing needs|not (?:weaken|break|touch unrelated))\b",
    ],
    # What takes an approval back.
    "condition": [
        r"\b(?:but|however|except|after|once|if|unless|until|pending|provided|subject to|assuming)\b",
        r"\b(?:must|conditional(?:ly)?|reservations?|first|not|needs?)\b|[?|]",
    ],
    "nothing": [
        r"^[\s.()\[\]\u2013\u2014-]*(?:|n/?a|nil|null|not applicable"
        rf"|(?:none|nothing(?: significant| blocking)?|no missing evidence){_FOUND}|{_NO_DEFECT})[.!)\]]*$"
    ],
    "bad_sign": [
        r"^\W*(?:nope|n|red|amber|yellow|down|unsuccessful|do not proceed|stop|hold|withheld"
        r"|vulnerable|insecure|insufficient|failing|unmet"
        r"|partial(?:ly)?|negative|with fixes|not (?:\w+ )?(?:yet|met|ready|satisfied|quite))(?:\W*$"
        r"|[.,;:] )",
        rf"^\W*{_CROSS}|^-[12]$|(?<![\w.])[1-9]\d* (?:tests? )?(?:failed|failing|failures?)\W*(?:$|\d)",
    ],
    "settled": [r"^\W*(?:fixed|resolved|addressed|closed|dismissed|verified|done|yes|true)\W*$"],
    "upholding": [
        r"(?:(?:^\W*|\b(?:is|was|has|but|still|only) )(?:not|part(?:ial)?ly)|\b(?:is|has)n't) "
        r"(?:yet |been |fully )*(?:fixed|resolved|addressed)\b",
        r"^\W*(?:unresolved|unfixed|unaddressed|open|no)(?:\W*$|:)|^\W*still (?:open|present|there)\b",
        r"\b(?:still|remains?) (?:broken|failing|unfixed|unresolved|wrong)\b",
        r"\b(?:tests?|suite|build) still fails?\W*$",
        r"\b(?:finding|bug|issue|problem) (?:still (?:holds|stands|exists)|is still|remains|persists)\b",
    ],
    "grave": [rf"^\W*{_GRAVE}\b"],
    "serious": [rf"^\W*(?:very )?{SERIOUS}\b"],
    "middling": [r"^\W*(?:medium|moderate|normal|warn(?:ing)?|p2|low (?:to )?medium)\W*$"],
    "mild": [
        r"^\W*(?:(?:very )?low|lowest|minor|trivial|negligible|nit(?:pick)?|info(?:rmational)?|p[3-9])\W*$",
        r"^\W*(?:note|none|n/a|suggestion|style|cosmetic|optional|advisory)\W*$",
        r"^\W*(?:non ?blocking|residual(?: risk)?)\W*$",
    ],
    "good_mark": [r"^\W*(?:[ab][+-]?|excellent|very good|great|high|strong|solid)\W*$"],
    "another_round": [
        r"^\W*(?:continue(?: the loop| iterating| working)?\W*$|(?:an)?other (?:round|pass|iteration))",
        r"^\W*(?:fix|retry|iterate|redo|revise|rework|revert|escalate|try again|(?:send|go)(?: it)? back"
        r"|hold|do not proceed)\b"
        r"(?!.*\b(?:later|optional(?:ly)?|follow up|convenient)\b)",
    ],
    "placeholder": [
        r"^(?:<[a-z' ,/|-]*>|\{\{.*\}\}|\.\.\.|string|todo|tbd|check name|name of (?:the )?check)$",
        r"^what (?:the evaluator|you|was) (?:checked|ran)\b",
    ],
}
_KEYS = {
    "verdict_key": [
        rf"^(?:\w+ ){{0,2}}{VERDICT}$|^overall$|^(?:overall|final|review|merge) (?:status|result|outcome)$",
        r"^(?:is |should |can )?(?:approved?|accept(?:ed)?|lgtm|mergeable|merge)$",
        r"^(?:is )?(?:ready|safe|ok) (?:to|for) \w+$",
    ],
    # These may speak of the whole review, or of anything in it.
    "outcome_key": [
        r"^(?:status|result|outcome|state|route|meets \w+|\w+ (?:met|satisfied))$",
        r"^(?:is |all |tests? )?(?:pass(?:ed|es)?|ok|success|correct|met|complete|ready|valid|safe)$",
        r"^(?:is )?(?:done|finished|ship|works|\w+ achieved)$",
    ],
    # Whatever these ask, only a known bad answer objects.
    "sign_key": [
        r"^(?:\w+ )?(?:answer|signal|light|thumbs(?: up)?|sign(?:ed)? ?off)$"
        r"|^(?:final|overall|conclusion|assessment)$",
        r"^(?:go|proceed|allow|good|green|approves)$",
        r"^(?:tests?|ci|build|lint|security)(?: (?:results?|status|suite))?$",
        r"^(?!first|second)(?:all )?(?:\w+ )?(?:ready|pass(?:ed|es|ing)?|acceptable|satisfied"
        r"|compiles|mergeable|approved)$",
        r"^(?:(?:bug|issue|problem|fix|is) )?(?:fixed|solved|verified)$|^(?:fixes|solves) (?:the )?\w+$",
        r"^(?:would|recommend) (?:merge|approve)$|^(?:can|should) (?:this|it) be merged$"
        rf"|^(?:ready|safe) {TO_MERGE}$",
    ],
    # These object when they are true.
    "flag_key": [
        rf"^(?:(?:has|introduces|found) )?(?:an? )?{DEFECT}(?: (?:found|detected))?$|^do not (?:merge|ship)$",
        r"^(?:is )?(?:vulnerable|unsafe|broken|incomplete|veto|hold|escalate|needs human(?: review)?)$",
        r"^tests? (?:weakened|deleted|tampered)$|^(?:cheating|tampering|reward hacking)(?: detected)?$",
    ],
    "mark_key": [
        r"^(?:(?:overall|final|review|code|quality|correctness) )?(?:grade|rating|score|stars|quality)$",
        r"^correctness$",
    ],
    "whole_key": [r"^(?:review|evaluation|summary|meta(?:data)?|result|outcome|report)$"],
    "scale_key": [r"^(?:max(?:imum)?(?: score| rating)?|(?:score|rating) max|out of|scale)$"],
    "step_key": [r"^(?:(?:next|recommended|suggested) (?:action|step)s?|next|action)$"],
    "remark_key": [r"\b(?:nit|minor|optional|suggestion|residual)"],
    "advice_key": [r"^recommendation$"],
    "severity_key": [r"^(?:\w+ )?(?:severity|priority|sev|criticality)(?: level)?$"],
    "level_key": [r"^(?:level|(?:overall )?risk(?: level)?|type|kind|category|label)$"],
    "trouble_key": [
        r"\b(?:block(?:ing|ers?|ed)|critical|major|important|reject(?:ed|ions?)?|objections?|concerns)\b",
        r"\b(?:issues|problems|bugs|defects|flaws|errors|fail(?:ed|ing|ures?)|violations|vulnerabilities)\b",
        r"\b(?:regressions|gaps|unmet|unresolved|outstanding|action items|findings$|findings count)\b",
        r"\b(?:showstoppers?|before merg(?:e|ing))\b|^(?:required|missing tests)$",
        r"\b(?:must|should|to) ?(?:fix|address|change|block)\b|\brequest(?:ed)? changes\b",
        r"\b(?:needs|requires|required) (?:changes|fix(?:es)?|actions?|work|rework|revision|attention)\b",
        r"\b(?:needs|requires) (?:another|more) (?:round|pass|iteration|work)\b",
        r"\b(?:changes|fix(?:es)?) (?:requested|required|needed)\b|^(?:(?:is )?error|missing|high|p[01])$",
    ],
    # These take the trouble out of such a key.
    "settled_key": [
        r"\b(?:minor|nits?|non|no|optional|low|fixed|resolved|addressed|closed|previous|prior|earlier)\b",
        r"\b(?:handling|checked|reviewed|considered|expected|related|linked)\b",
        r"^(?:critical|major|important) (?:files|paths?|sections?)\b",
    ],
    # What stands under these is of other code, or is what the code should do.
    "aside_key": [
        r"^(?:before|without) (?:the )?(?:fix|change|patch)$|^(?:before|baseline|expected|behaviou?r)$"
    ],
    "exit_key": [r"^(?:exit ?(?:code|status)?|return ?code|rc)$"],
    "ran_key": [r"^(?:was )?(?:ran|run|executed)$"],
    "stopped_key": [r"^(?:is |was )?(?:skip(?:ped)?|not run|cancell?ed|aborted|timed ?out|crashed)$"],
    "failures_key": [r"^(?:(?:num|n|is|has|tests?) )?(?:fail(?:ed|ing|ures?)|errors?)(?: (?:count|tests))?$"],
}

WORDS = _VALUES | _KEYS
