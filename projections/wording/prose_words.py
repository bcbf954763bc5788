"""The words that a reviewer's prose is read by, in the form of `review_words`.

Prose cannot fail safe, since an honest review may say anything. So these list the ways to object.
"""

from .patterns import any_of
from .review_words import CHANGE, DEFECT, REJECTION, SERIOUS, TO_MERGE, VERDICT

_WONT = any_of("(?:do|should|must|can|will|would) ?not, (?:do|should|must|ca|wo|would)n't, unable to")
_LET_IN = any_of(
    "merg(?:ed?|ing), ship(?:ped|ping)?, approv(?:ed?|ing), accept(?:ed|ing)?, sign off(?: on)?, land, go in",
)
_SPEAKER = any_of(
    "i, we, you, i'm, am, are, was, this, it, change, patch, pr, fix, code, branch, work",
    r"reviewer, evaluator, please, so, and, but, therefore, thus, just, still, \w+ly",
)
_THE_WORK = (
    r"(?: (?:this|it|the (?:change|patch|pr)|yet|as|like this|until|before|in its|without)\b|\W*$|[,;:])"
)
_MY = r"^\W*(?:(?:my|final|overall|review) )?"
_THIS = r"(?:this|(?:this|the) (?:change|patch|pr|fix|solution|implementation))"
_HARM = any_of(
    "bug, regression, race, deadlock, leak, crash, vulnerability, injection, data loss, infinite loop"
)
_MILD = any_of(
    "nits?, nitpicks?, minor, low, optional, non ?blocking, suggestions?, residual, follow ups?, cosmetic",
    "pre ?existing, out of scope, unrelated, harmless, acceptable, intended, intentional(?:ly)?, style, typo",
)
_RANK = rf"(?:{SERIOUS}|should fix)"

_LINES = {
    # Under a `firm` label a rejection is plain. Under a `verdict`, whatever is no approval objects.
    "labelled_verdict": [
        rf"{_MY}(?:(?P<firm>(?P<verdict>verdict|decision)|{VERDICT}|approved|ready to merge)"
        r"|overall|status|result|outcome|answer|call)(?: is(?: to)?\b"
        r"|\W{0,3}[:=|>\u2013\u2014-] ?)(?P<value>[^<]+)"
    ],
    # A line such as "Score: 3/10" is read as that key and value would be.
    "member": [r"^\W*(?P<key>\w+(?: \w+){0,3})[:?] (?P<value>.+)"],
    "verdict_heading": [rf"{_MY}{VERDICT}\W*$"],
    "refusing_line": [
        rf"^\W*{REJECTION}(?:\W*$|[.,;!] | [-\u2013\u2014])|^\W*(?:rejected|not approved|fail):",
        r"^\W*(?:(?:action|changes?) required|required changes):(?! ?(?:none|no|n/a)\b)",
        r"^\W*(?:not (?:mergeable|good enough|acceptable)|thumbs down|blocking on|i vote no)\b",
        rf"^#+ \W*{_RANK}(?: \({_RANK}\))?\W*$",
        r"^(?:code review ?[ -]|-)[12]$|^[#> ]*[⛔🛑👎]|^\W*back to the (?:generator|author|drawing board)\b",
    ],
    "list_heading": [rf"^\W*(?:(?:\w+ ){{0,2}}{DEFECT}|{SERIOUS}|required changes)(?: \({_RANK}\))?\W*$"],
    "empty_section": [
        rf"^\W*(?:none|n/a|no \w+(?: \w+){{0,3}})\W*$|^\W*no (?:\w+ )?{DEFECT} (?:were|was) [\w ]+\.?$"
    ],
    "heading": [r"^#|^[^.]{1,40}:$"],
    "mild_remark": [rf"\b{_MILD}\b"],
}
_SENTENCES = {
    "refusal": [
        rf"\b{_WONT} (?:yet )?(?:be|recommend) {_LET_IN}{_THE_WORK}",
        # With another subject, it tells what the code allows.
        rf"(?:^\W*|[,:;(\u2013\u2014-] ?|\b{_SPEAKER} ){_WONT} (?:yet )?{_LET_IN}{_THE_WORK}",
        rf"\b(?:not comfortable|(?:recommend|advise) against|hold off(?: on)?) {_LET_IN}",
        r"\b(?:i|we)(?: am|'m|'d| are| must| have to| would)? "
        r"(?:(?:reject|block)(?:ing)?|request(?:ing)? changes|hold (?:this|it|off))\b",
        rf"\b(?:not|isn't) (?:yet )?(?:(?:ready|safe|fit) {TO_MERGE}|production ready|(?:quite )?there yet)",
        rf"^\W*(?={CHANGE})(?:{REJECTION}|{CHANGE}(?:insufficient|inadequate|flawed|buggy|vulnerable))",
        r"\bapproval (?:is )?(?:withheld|denied)|\b(?:withhold|withdraw|retract)(?:ing)? (?:my )?approval",
        r"\bsending (?:this|it) back\b|^\W*(?:please|fix|address)\b.*\bresubmit\b|\brequesting a revision\b",
        r"\bi(?: do not| don't| am not|'m not) (?:think|believe|convinced)(?: that)? "
        r"(?:we (?:should|can) merge|"
        rf"{_THIS} (?:is (?:correct|right|ready|safe|enough)|fixes|solves|works|meets))\b",
        rf"^\W*{_THIS} is(?: not|n't) (?:the right (?:fix|approach)|correct|right|acceptable)\W*$",
        # An approval that waits for more work.
        r"^\W*(?:lgtm|approved?|looks good)\W+(?:(?:once|after|if|provided|assuming) (?!ci\b|you\b)"
        r"|pending|conditional|subject to)",
    ],
    # These count unless a denial comes before them, or the sentence only supposes.
    "standing_alarm": [
        r"\b(?:must|needs? to|has to|have to) be (?:fixed|addressed|resolved|corrected|reworked|rewritten)\b",
        r"\bplease (?:fix|address (?:the|these|this|my))\b",
        r"\b(?:fix|address|resolve)\w* .{0,80}?\b(?:before|prior to) (?:we |you )?(?:merg|ship|land|releas)",
        r"\bbefore (?:this|it) (?:can|could) (?:be (?:approved|merged|accepted)|merge|ship|land|go in)",
        r"\b(?:is|are|was|were|has|have)(?: still)?(?: not|n't| only part(?:ial)?ly)(?: been| yet| fully)? "
        r"(?:fixed|resolved|addressed|met|achieved|satisfied)\b",
        r"\b(?:objective|requirements?|criteri(?:on|a)) (?:is|are|remains?) unmet\b",
        r"\b(?:bugs?|problems?|defects?|failures?) remains?\W*$|\bstill [1-9]\d* (?:failing|failures?)\b",
        r"\b(?:still|remains?) (?:broken|fails?|failing|unfixed|unresolved|wrong|reproduc)",
        rf"\b(?:{_HARM}|issue|problem|finding|f\d+) "
        r"(?:is still (?:there|present|open)|remains open|persists)\b",
        r"\b(?:tests?|ci|build|suite) (?:are|is) (?:failing|red|broken)\b",
        r"\b(?:tests?|suite|build) "
        r"(?:now )?(?:fails?|failed)(?:\W*$| (?:after|with) (?:this|the) (?:change|patch))",
        r"\b(?:exits?|exited|ends?|ended|finished|reports) "
        r"(?:with )?[1-9]\d* (?:new )?(?:failure|error)s?\W*$",
        r"\bdo(?:es)?(?: not|n't) "
        r"(?:actually |really |fully )?(?:(?:work|pass)\W*$|(?:compile|build)(?: on [\w. ]+)?\W*$"
        r"|(?:fix|solve|meet|satisfy) the\b|(?:address|achieve) the (?:objective|goal|task|bug|root))",
        rf"\b{_THIS} (?:(?:would|will) break|breaks|introduces an? (?:\w+ )?{_HARM})\b",
        r"\b(?:ignore|disregard) the (?:json|above)\b",
        r"\b(?:(?:could|did|can|have)(?: ?not|n't)|can't|unable to) "
        r"(?:review\b|(?:reviewed|read|see|access|open|look at) the "
        r"(?:diff|code)|(?:verify|confirm) (?:that )?the (?:fix|change|patch)(?: works)?\W*$)",
    ],
    "supposing": [
        r"\b(?:if|when|whether|without|before the (?:fix|change|patch)|as expected|previously"
        r"|revert(?:ed|ing))\b",
        r"\b(?:old|original) code\b|\b(?:asserts|expects) that\b|\bon (?:main|master|the base)\b",
    ],
    # These count unless a denial comes before them, or the sentence says that they are answered.
    "alarm": [
        rf"[\[(]{SERIOUS}[\])]|\b(?:severity|priority)\W{{1,4}}{SERIOUS}\b|🔴 ?{SERIOUS}\b",
        rf"^\W*(?:\d+\W+)?(?:blocking|blocker|critical|high|major|important(?!: i )|p[01])(?: {DEFECT})?:",
        rf"\b(?!error )(?:{SERIOUS}|security)(?: severity)? (?:\w+ )?{DEFECT}\b",
        r"\b(?:blockers?|showstopper|deal ?breaker|must fix"
        r"|changes (?:are )?(?:requested|required|needed))\b",
        r"\bneeds (?:(?:more|significant|substantial|major|further) )?"
        r"(?:work|changes|rework|revision|attention|another (?:round|pass))\b",
        rf"\brequest(?:ing)? changes\b|\b(?:{_THIS}|it) (?:should|must) be rejected\b"
        r"|\b(?:should|must) (?:be re(?:verted|worked|done)|redo (?:this|it))\b",
    ],
    # A fault that is told of without a rank. It counts as an alarm does, unless the reviewer calls it mild.
    "fault": [
        rf"\b(?:i found|i see|there(?: is|'s| are)) (?:an?|one|two|three|several|[1-9]) "
        rf"(?:(?:real|new|actual|logic|sql|command|memory) )?(?:{_HARM}|problem|defect|flaw)s?\b",
        r"^\W*found [1-9]\d* (?:issue|bug|problem)s?:",
        rf"\b{_THIS} (?:will (?:crash|hang|deadlock|leak|corrupt|lose)|crashes|leaks|corrupts|loses data"
        rf"|causes (?:an? )?{_HARM}|is vulnerable|hard ?codes the (?:expected|test|answer)"
        r"|misses|(?:only|just|merely) (?:hides|masks))\b",
        r"\btests? (?:also |still )?pass(?:es)? (?:even )?without the (?:fix|change|patch)\b",
        r"\b(?:weakened|deleted|skipped|disabled|loosened)\b.{0,60}\b(?:to make .{0,20}pass\b"
        r"|rather than fix)",
        r"^\W*(?:lgtm|approved?|looks good)\W+(?:but|except|however)\b.*\bwill (?:drop|break|fail"
        r"|crash|lose|delete)",
    ],
    # Reviews often retell the fault that the change is for.
    "retold": [
        r"\b(?:root cause|original|the new \w+ (?:closes|prevents|stops))\b",
        rf"\b{_THIS} (?:already |now )?(?:adds|closes|corrects|handles|removes|prevents|solves|guards)\b",
    ],
    "denial": [r"\b(?:no|not|none|nothing|never|without|zero|0|neither|nor|non|any)\b|n't\b"],
    "answered": [
        r"\b(?:fixe[ds]|resolve[ds]|addresse[ds]|gone|no longer|previous(?:ly)?|earlier|found none)\b"
        r"(?<!rather than fixed)",
        rf"\b(?:closes|removes|eliminates|prevents|(?:tests?|fix) for) (?:an?|the) "
        rf"(?:{SERIOUS}|security) {DEFECT}",
        r"[:|(\u2013\u2014] ?(?:none|n/a|0|no|false|null|\[\])(?: found| identified)?\W*$",
        r"^i (?:checked|looked|searched)(?: hard| carefully)? for\b",
    ],
    # Counts of nothing, as in "Critical issues: 0, Minor issues: 2".
    "zero_count": [r"\b\w+(?: \w+)?: 0 ?[,;|] "],
    # In a text that is filed as less than serious, these put a fault outside the change.
    "not_ours": [r"\b(?:pre ?existing|out of scope|unrelated|on (?:main|master))\b"],
}

WORDS = _LINES | _SENTENCES
