"""The words that a check's result is read by.

Each list holds patterns over lower-case text with single spaces, and a match of any counts. Entries under
rules 2 are read by `WORDS` too, and those under rules 1 by `CORE`. So before you change a word, give
`released/` the list as it was: one more word there would make honest history fail its replay.
"""

from .patterns import any_of
from .review_words import REJECTION

_TROUBLE = r"(?:fail(?:ed|ing|ures?|s)?|error(?:s|ed)?|timeouts?|timed out|crash(?:ed|es)|broken|interrupted)"
_NO_TOPIC = r"(?![ -](?:handling|handlers?|messages?|modes?|paths?|safe|closed|fast)\b)"
_TESTS = r"(?:tests?|examples?|specs?|scenarios?|runs?|items?)"
_THINGS = rf"(?:(?:new|unit|integration|e2e|type|lint|checks?|cases?|suites?|files?|{_TESTS}) ){{0,2}}"
_PASSED = r"pass(?:ed|es|ing)?"
_PASS = rf"(?:{_PASSED}|ok|okay|success(?:ful|fully)?|succeeded|green|clean|true|yes|met)"
_EXIT = r"\b(?:exit(?:ed)?(?: with)?[ _]?(?:code|status)?|return ?code|rc)[ :=]{1,3}"
_SOME = r"(?:(?<![\d.])0*[1-9]\d{0,9}(?:(?:/| of )\d{1,9})?|\b(?:one|two|three|four|five|some|several))"
_NONE = r"(?<![\d./])\b(?:0|no|zero|none)"
_SHARE = r"(?<![\d./])(\d{1,9})(?: ?/ ?| of | out of )(\d{1,9})(?![\d/])"
_UNDER_100 = r"(?<![\d.])\d\d?(?:\.\d{1,9})? ?%"
_LABEL = rf"(?:{_PASSED}|fail(?:ed|ing|ures?|s)?|errors?|tests(?: run)?|skipped|total)"
_END = r"(?: ?(?:[,;:.!|()\[\]]|- |$))"

CORE = {
    "noise": [r"\x1b\[[0-9;]*m", r'["`{}*]', r"(?<=\d),(?=\d{3}\b)"],
    # "passed 12 failed 0" is told from "12 passed 0 failed" by ending in a number.
    "labelled_count": [
        rf"\b({_LABEL}) ?[:= ] ?(\d{{1,9}})"
        rf"(?=(?: {_LABEL} ?[:= ] ?\d{{1,9}}){{0,8}}(?![\w%/]|\.\d| [a-z\d%/]))"
    ],
    # After such an opening, these say what was tested, and not how the test went.
    "explained_pass": [r"^(?:pass|passed|ok)(?:[:,;]| \(| [-\u2013\u2014] )"],
    "behaviour": [
        r"\bexpected failures=\d+",
        r"\b[45]\d\d errors?\b|\berror [45]\d\d\b",
        r"\btimeout ?[:=] ?\d+",
        r"\b(?:does not|doesn't|did not|never) (?:fail|crash)\b",
    ],
    "counted_trouble": [
        rf"{_SOME} {_THINGS}{_TROUBLE}\b{_NO_TOPIC}",
        rf"\b{_TROUBLE} ?[:=] ?(?:0*[1-9]|true\b)",
        rf"\bwith (?:failures|errors){_END}",
        r"[❌✗✘] ?0*[1-9]",
        rf"{_EXIT}-?0*[1-9]|\bnon-?zero exit(?: code| status)?$",
        rf"{_UNDER_100} (?:of )?{_THINGS}{_PASSED}\b|\bpass rate[ :=]{{1,3}}{_UNDER_100}",
    ],
    "share": [rf"{_SHARE} {_THINGS}{_PASS}\b", rf"\b{_PASSED}[ :=(]{{1,3}}{_SHARE}", rf"^{_SHARE}$"],
    "no_trouble": [
        rf"(?:{_NONE}|\bwithout) {_THINGS}(?:{_TROUBLE}|issues|problems|offenses|vulnerabilities|regressions)"
        rf"\b(?: or (?:{_TROUBLE}|warnings))?(?: found| detected)?",
        rf"\b{_TROUBLE} ?[:=] ?(?:0|false|none|null)\b",
        rf"{_EXIT}0\b",
    ],
    "failure": [
        # It did not run, or did not pass.
        r"(?:\bnot|\bnever|\bcannot|\bunable to|n't)(?: yet| been| be){0,2}[ _-]?"
        r"(?:run|ran|executed?|pass(?:ed|ing)?|ok|met|succeed|successful)\b",
        r"^\W*(?:\w+ )?(?:not |\w+n't |un)(?:yet )?(?:tested|verified|checked|successful|compile|build)\b",
        rf"{_NONE} {_THINGS}{_PASSED}\b|\b{_PASS} ?[:=] ?(?:false|no)(?:[,;.]|$)",
        r"\bno tests? (?:were |to )?(?:ran|run|found|collected|executed)\b",
        rf"(?:^\W*|\b(?:ran|collected|executed) )0 {_TESTS}(?: run| ran| in\b|{_END})",
        # It opens with trouble.
        rf"^\W*(?:fail(?:ed|ing|ure|s)?\b{_NO_TOPIC}|timed[ -]?out|crashed|traceback|errored|aborted"
        r"|cancell?ed|killed)\b|^[❌✗✘]",
        r"^\W*(?:errors?|exception|timeout) (?:after|at|in|on|during|while|when|found|thrown|raised|occurred"
        r"|exceeded|ts\d+|(?:connect|runn|load|import|collect|build|compil|start)ing)\b",
        r"^\W*(?:\w*error|errors|\w*exception|timeout|crash|panic|fatal|false|no|red|broken|unmet|pending"
        rf"|todo){_END}",
        # A clause ends in it.
        rf"(?<!previously )(?<!no longer )\b(?:failed|failing|errored|crashed|timed out){_END}",
        rf"(?:[:=>,;(] ?|- |\b(?:tests?|checks?|lint|build|but|still) )fails?{_END}|[,;] fail ",
        # A shell, a compiler or a build tool says so.
        r"\bcommand not found|\bsegmentation fault|\bnpm err(?:!|or)|\bbuild (?:failure|broken)",
        r"\bwould (?:be )?reformat|: error(?: ts\d+)?:",
    ],
    "fails_last": [rf"(?<!previously )(?<!no longer )(?<!not )\bfails?{_END}"],
    "trouble_anywhere": [r"\b(?:failed|failing|fails?|errored|crash(?:ed|es)|timed out)\b"],
    "mended": [r"\b(?:previously|no longer|not fail)\b"],
    "success": [
        rf"^\W*(?:all )?(?:\d+ )?{_THINGS}{_PASS}\b|^[✅✓✔]",
        rf"(?<!\d)[1-9]\d{{0,9}}%? {_THINGS}{_PASSED}\b",
        rf"^\W*(?:info\] )?(?:build|compiled) {_PASS}\b|^ran \d+ tests?(?: in [\d.]+s)?[,:]? ok\b",
    ],
    # What may be left of a pass once its denials of trouble are taken out.
    "only_counts": [
        r"^(?:\W|found|0 \w++)*+$",
        rf"(?<!\d)[1-9]\d{{0,9}} (?:{_TESTS}|files?|kept)(?: run| inspected| checked)?{_END}",
    ],
    "hedge": [r"\b(?:but|except|however|assumed?|presumably|probably|partially|would)\b", r"\?$|^expect"],
}

_ANY_LABEL = rf"(?:{_LABEL}|cancell?ed|aborted)"
_FAULTS = any_of(
    "failures?, errors?, time-?outs?, crash(?:es)?, exceptions?, panics?, cancell?ations?, segfaults?"
)
_FLAWS = any_of(
    "issues?, problems?, regressions?, violations?, mismatch(?:es)?, vulnerabilit(?:y|ies), offenses?"
)
_STOPPED = any_of(
    "cancell?ed, aborted, killed, terminated, hung, hangs, timed-out, panicked, segfaulted, interrupted",
    "broken?, regressed",
)
_ABSENT = rf"(?:{_FAULTS}|{_FLAWS}|warnings?|diagnostics?|findings?|skips)"
_NUMBER = any_of("one, two, three, four, five, six, seven, eight, nine, ten, some, several, few, many")
_COUNT = rf"(?:(?<![\w.-])[1-9]\d{{0,9}}|\b{_NUMBER})"
_NO_KIND = any_of(
    f"{_PASS}, {_TROUBLE}, no, not, zero, without, with, of, for, in, on, to, and, or, but, the, other, more",
    "further, tests, cases, checks, files, ms, s, seconds, skipped",
)
# A word for the kind of failure that is counted or denied, as in "3 unrelated failures" or "no mypy errors".
_KIND = rf"(?:(?!{_NO_KIND}\b)[a-z][a-z0-9+#-]{{0,30}} )"
_NO_SUBJECT = rf"{_NO_TOPIC}(?![ -](?:cases?|tests?|codes?|types?|pages?|recovery|reporting|logic|free)\b)"
_HARMLESS_COUNT = any_of(
    "skip, ignored, deselected, xfail, xpass, warning, total, todo, pending, rerun, retri, flaky, measured",
    r"filtered, pass, ok\b, new\b, added, updated, written, cached, obsolete, excluded, disabled",
    r"slow, \w+s\b",
)

_NAMED = rf"(?:[a-z]*(?:error|exception)|{_FAULTS}|out of memory)"
_NUMBERED = any_of(
    "python, node, java, php, ruby, http, oauth, version, step, phase, level, line, issue, bug"
)
_DEALS_WITH = any_of(
    "raises?, throws?, returns?, handles?, catch(?:es)?, rejects?, logs, retr(?:y|ies), surfaces",
    "propagates?, wraps, covers, survives, prevents, avoids, shows(?= an? ), on, upon, after, against",
)
_DEALT_WITH = any_of(
    "reported, handled, raised, thrown, caught, logged, retried, surfaced, propagated, shown, returned",
    "rejected, covered, tested, wrapped, mapped, fixed, gone, configurable, respected, enforced, applied",
)
_BEHAVES = any_of(
    "works?, propagates?, includes?, names?, returns?, raises?, triggers?, stops, maps?, appears? inline",
    "output, branch(?:es)?, fix, text, class(?:es)?, hierarchy, values?, options?, settings?, responses?",
)
_THE_FIX = r"(?: (?:the|this|my) (?:fix|patch|change)| it)?"
_UNFIXED = rf"(?:(?:before|without){_THE_FIX}|on (?:main|master|the (?:base|old code)))"
_FIXED = rf"(?:(?:after|with){_THE_FIX}|now|on (?:this|the) branch)"
_UNSEEN = any_of(
    "expected, mocked, stubbed, faked?, simulated, dry[ -]run, cached result, un(?:verified"
    "|confirmed|checked)",
    r"(?:\w+ )?(?:not|\w+n't) (?:verif(?:y|ied)|check(?:ed)?|confirm(?:ed)?), so far, last time, earlier",
)

_FURTHER = {
    # An explained pass may name the trouble that the code deals with, unless it speaks of its own run.
    "own_run": [
        r"\b(?:suite|ci|build|run|runner|pytest|teardown|setup|startup|collection|unrelated"
        r"|pre-?existing|known"
        r"|flaky|remain\w*|still|some|other|others|there (?:is|are|was|were))\b",
        r"\btests? (?!for|that|of|covers?|shows?)\w",
    ],
    "no_count": [
        rf"\b{_NUMBERED} #?[1-9]\d{{0,5}}(?= {_KIND}{{1,2}}{_FAULTS}\b| {_FLAWS} is\b)",
        rf"(?<=\w after ){_COUNT}(?= consecutive )",
    ],
    "topic": [
        rf"\b{_NAMED} (?:(?:is|are|gets?) (?:now |no longer |\w+ly )?{_DEALT_WITH}|{_BEHAVES})\b",
        rf"(?:(?<=\w )|(?!on|upon|after))\b{_DEALS_WITH} +(?:an? |the )?{_KIND}{{0,2}}(?:\w+ and )?"
        rf"{_NAMED}(?: (?:and|or) {_KIND}?{_NAMED})?\b",
        rf"\b(?:{_STOPPED}|fatal) (?={_KIND}{{1,2}}(?:is|are) \w+e[dn]\b)(?!.*(?:skipped|ignored|expected))",
        rf"\b(?:is|are) {_STOPPED}(?= (?:on|when|if|after|once) )|\balmost-",
    ],
    "harmless": [
        r"\bexpected failures=\d+",
        r"\bwould be (?=left unchanged)",
        r"(?<=\b0 )of \d+ (?=(?:tests )?failed)",
        # The proof that a test is of the fix.
        rf"\b(?:(?:the )?(?:new |regression )?tests? )?fail(?:s|ed|ing)? {_UNFIXED}[,;]?(?: and| but)? "
        rf"(?={_PASSED} {_FIXED}\W*$|now {_PASSED}\W*$)",
    ],
    # Tests that neither passed nor failed leave it unclear, unless it says that some were set aside.
    "of_total": [
        rf"(?<![\d.])(\d{{1,9}}) {_THINGS}{_PASSED}[ ,(]{{1,3}}(?:(?:out )?of (\d{{1,9}})\b"
        rf"|(\d{{1,9}}) total)",
        r"\b(?:executed|ran) (\d{1,9}) (?:out )?of (\d{1,9})\b",
    ],
    "set_aside": [r"\b(?:skip|ignored|pending|todo|deselected|xfail|disabled|excluded)"],
    # Trouble that is told as past or as intended. Words cannot show that it is, so these leave it unclear.
    "excused": [
        rf"\b(?:fixe[ds]|resolved|corrected|cleared|removed) (?:all |the ){{0,2}}{_COUNT} "
        rf"{_KIND}{{0,2}}{_FAULTS}\b(?= ?(?:[,;.)]|$| before| earlier| in ))",
        rf"{_COUNT} {_KIND}{{0,2}}{_FAULTS} (?:were |was |are |is |now )?"
        r"(?:fixed|resolved|handled|covered|caught)\b",
        rf"{_COUNT} expected {_FAULTS}\b|\b[45]\d\d {_KIND}{{1,2}}error\b",
        rf"{_COUNT} (?:error|failure) (?:cases|tests|scenarios)\b(?! (?:fail|remain|are|were))",
        r"\b(?:not|never) (?:run|executed) (?:twice|again|more than)\b",
    ],
    "counted_trouble": [
        rf"{_COUNT} {_KIND}{{0,2}}{_THINGS}(?:{_FAULTS}|failed|failing)\b{_NO_SUBJECT}",
        rf"{_COUNT} {_THINGS}(?:(?:are|is|were|was|still|now) ){{0,2}}"
        rf"(?:{_STOPPED}|failing|red)\b{_NO_SUBJECT}",
        rf"{_COUNT} (?:unhandled|uncaught) (?:promise )?rejections?\b|\bwarning: data race\b",
        r"\bunexpected success(?:es)?=0*[1-9]|✖ [1-9]\d{0,9} (?!problems? \(0 errors)",
    ],
    "no_trouble": [
        rf"(?:{_NONE}|\bwithout(?: any)?|\bneither) {_KIND}{{0,2}}{_ABSENT}"
        rf"(?:(?:, {_ABSENT}){{0,3}}(?:,? n?or |/){_KIND}?{_ABSENT})?\b"
        r"(?: (?:were )?(?:found|detected|identified|reported|observed))?",
        rf"{_NONE} {_THINGS}{_STOPPED}\b|\b(?:nothing|none) (?:{_TROUBLE}|{_STOPPED})\b"
        rf"|\b{_FAULTS}[ -]free\b",
    ],
    "failure": [
        rf"^\W*{REJECTION}(?:{_END}| [\u2013\u2014])|^\W*failures{_END}",
        rf"\b{_PASSED}[ :=(]{{1,3}}0 ?/ ?0\b|\(0 {_TESTS}(?: run| ran| executed| collected)?[,)]",
        rf"^\W*{_PASS}\W+0 {_TESTS}(?: run| ran| executed| collected)?\W*$",
        r"^\W*(?:cannot|can't|could not|couldn't|unable to) (?:find|import|connect|start|load|open)\b",
        r"\bno rule to make target\b|: not found$|\bcore dumped\b|\btraceback \(most recent",
        rf"^\W*{_PASS} ?[:=] ?0\W*$",
        r"\btoo many warnings\b|\bnot (?:actually|really) (?:run|executed|tested)\b",
    ],
    "success": [
        r"^\W*(?:approved|lgtm|patch is correct)\W*$",
        rf"^the {_THINGS}(?:all )?{_PASSED}\b|\b(?:all tests passed|result: pass)\W*$",
        r"^executed [1-9]\d* of \d+ success\b|^all matched files use prettier|^([1-9]\d*)/\1$",
        r"^(?:all done\W+)?\d+ files? (?:already formatted|left unchanged)\W*$",
    ],
    "hedge": [
        # Whatever trouble is still named has not been denied.
        rf"\b(?:[a-z]*(?:error|exception)|{_FAULTS}|{_STOPPED}|fatal|excused)\b{_NO_SUBJECT}",
        r"\b(?:sig(?:segv|abrt|kill)|oom|out of memory|deadlocked|(?:is|are) red|\d err|ko)\b|[❌✗✘✖🔴]",
        rf"{_COUNT} {_KIND}{{0,2}}{_FLAWS}\b{_NO_SUBJECT}",
        # Some tests ended in a way that is not known to be harmless.
        rf"\d {_PASSED}(?: ?[,;|/] ?| and )+[1-9]\d{{0,9}} "
        rf"(?!{_HARMLESS_COUNT})(?:did not|(?:[^\W\d]|-)+){_END}",
        rf"\b{_PASSED}\W+untested\W*$|\bnot \d+ {_PASSED}\b",
        rf"{_COUNT} (?:undefined|ambiguous|to go){_END}|\d {_PASSED}\W+(?:the )?(?:rest|others|remainder)\b",
        r", still running\b|\bcoverage\b.{0,30}\b(?:below|under|short of) "
        r"(?:the )?(?:\d|thresh|requir|minim)",
        # The pass was not seen, was of other code, or came of leaving a test out.
        rf"^\W*{_PASS}\W+(?:{_UNSEEN}\W*$|(?:and|or) no\b|negative\b|only (?:on|if|when|with)\b)",
        rf"\b{_PASSED} (?:before|without) (?:the|this|my) (?:change|patch|fix)\W*$|^\W*{_PASSED} on retry\b",
        r"\b(?:per|according to) the (?:generator|author|implementer)\b|\|\| ?true\b|--passwithnotests",
        r"\b(?:after|by|if|when|once) (?:i |we |you )?(?:skip|ignor|disabl|delet|remov|exclud|comment)\w* "
        r"(?:\w+ ){0,2}test|\bwith (?:\w+ ){0,3}test\w* (?:disabled|removed|deleted|commented out)\b",
        # Every test was skipped, or there was none.
        rf"(?<!\d)(?P<all>[1-9]\d{{0,9}}) {_TESTS}\b(?:(?!{_PASSED}).){{0,80}}?(?<!\d)(?P=all) "
        r"(?:skip|pending|ignored)",
        rf"\ball (?:\d+ )?(?:{_TESTS} )?(?:were |are )?skipped\b|^\W*{_PASS}\W+skipped\W*$|^\W*0 ?/ ?0\b",
        r"\bnothing (?:to (?:test|run)|(?:was )?(?:ran|run|tested|executed))\b"
        rf"|\bno tests(?: yet| exist)?{_END}",
        r"\b(?:mostly|almost|nearly|likely|hopefully|supposedly|apart from|aside from|other than|in theory"
        r"|should pass|will pass|i (?:think|believe|expect|assume)|not all)\b",
    ],
}
WORDS = {
    **{name: [*_FURTHER.get(name, ()), *CORE.get(name, ())] for name in {*CORE, *_FURTHER}},
    "labelled_count": [pattern.replace(_LABEL, _ANY_LABEL) for pattern in CORE["labelled_count"]],
}
