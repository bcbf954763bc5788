"""The `data` of the events of sealed tests."""

from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from ...schemas.base import AnyCase, Closed, Either, Name, Open, Since, Text
from ...schemas.families import families_of
from .report_document import ShadowReport
from .state import Control

ROLE_NAMES = {
    "implementer": "implementer",
    "specifier": "specifier",
    "validator": "validator",
    "seal_author": "seal_author",
    "seal_authors": "seal_author",
}
"""What a review's `of` may name in place of a model."""

CATEGORIES = ("happy_path", "edge_case", "error_handling", "security")
_SPELLINGS = {
    "pass": "passed",
    "fail": "failed",
    "error": "errored",
    "skip": "skipped",
    "pending": "skipped",
    "message": "failure_messages",
    "assertion": "assertions",
    "edge_cases": "edge_case",
}


def spelled(word: Any) -> Any:
    if not isinstance(word, str):
        return word
    word = word.strip().lower().replace(" ", "_").replace("-", "_")
    return _SPELLINGS.get(word, word)


_AnySpelling = BeforeValidator(spelled)
CaseStatus = Annotated[Literal["passed", "failed", "errored", "skipped", "unfinished"], _AnySpelling]
Category = Annotated[
    Literal["happy_path", "edge_case", "error_handling", "security", "unknown"], _AnySpelling
]


class ModelRole(Closed):
    model: Name | None = None
    family: Name | None = Field(None, description="Added to the families that `model` is known to have.")

    @model_validator(mode="after")
    def _names_someone(self) -> Self:
        if self.model is None and self.family is None:
            raise ValueError("give a model, a family or both")
        return self


Role = Either[Name, ModelRole]


def settled(role: str | ModelRole) -> dict[str, Any]:
    """A role with its families as the table has them now, so that a replay never needs the table."""
    model, family = (role, None) if isinstance(role, str) else (role.model, role.family)
    return {"model": model, "families": list(families_of(model, family))}


class DeclaredReview(Closed):
    reviewer: Role
    of: Role = Field(description="A model, or the name of a role, such as `implementer`.")

    def of_role(self) -> str | None:
        return ROLE_NAMES.get(spelled(self.of)) if isinstance(self.of, str) else None


class RolesDeclared(Closed):
    """Who will play each role. It is the check before dispatch, and comes once in a run."""

    implementer: Role
    seal_authors: Annotated[list[Role], Field(min_length=1, max_length=64)]
    specifier: Role | None = None
    validator: Role | None = None
    reviews: Annotated[list[DeclaredReview], Field(max_length=64)] = Field(default_factory=list)
    on_violation: Annotated[Literal["abort", "advisory"], AnyCase] = "abort"
    max_cycles: Annotated[int, Field(ge=0)] | None = None

    @model_validator(mode="after")
    def _reviewed_roles_exist(self) -> Self:
        for role, player in (("specifier", self.specifier), ("validator", self.validator)):
            if player is None and any(review.of_role() == role for review in self.reviews):
                raise ValueError(f"a review is of the {role}, who is not declared; declare the {role}")
        return self

    def settle(self) -> dict[str, Any]:
        single = {name: getattr(self, name) for name in ("implementer", "specifier", "validator")}
        return {
            **{name: settled(role) for name, role in single.items() if role},
            "seal_authors": [settled(author) for author in self.seal_authors],
            "reviews": [
                {"reviewer": settled(review.reviewer), "of": review.of_role() or settled(review.of)}
                for review in self.reviews
            ],
        }


class SuiteSealed(Closed):
    """A suite of tests, fixed by its hash and hidden from the implementer."""

    suite: Name
    hash: Name
    author: Role | None = None
    tests: list[Text] | None = Field(None, description="The names of all of its tests.")
    files: dict[str, str] | None = Field(None, description="Hashes by path.")
    found_by: Annotated[Name | None, Since(3)] = Field(
        None, description="The runner by whose rules `tests` were read from the source. Else only they count."
    )
    overlay_on: Annotated[Name | None, Since(3)] = Field(
        None, description="The commit that has its settings, fixtures and helpers."
    )
    setup: Annotated[Text | None, Since(3)] = Field(None, description="A shell command to run before it.")

    def settle(self) -> dict[str, Any]:
        return {"author": settled(self.author)} if self.author else {}


class Assertion(Open):
    """What one suite expects of one behaviour."""

    suite: Name
    criterion: Text
    behaviour: Text
    expects: Any


class AmbiguityAssessed(Closed):
    """What each suite expects, from which the ledger computes where they contradict each other."""

    criteria: Annotated[list[Text], Field(min_length=1)]
    assertions: list[Assertion]

    @model_validator(mode="after")
    def _criteria_are_listed(self) -> Self:
        listed = set(self.criteria)
        for index, assertion in enumerate(self.assertions):
            if assertion.criterion not in listed:
                raise ValueError(
                    f"assertions[{index}].criterion is {assertion.criterion[:80]!r}, which is not among "
                    "the criteria; list it there"
                )
        return self


class TestResult(Open):
    """Only `passed` passes."""

    name: Text
    status: CaseStatus
    suite: Name | None = Field(None, description="Needed only where several suites are sealed.")
    category: Category | None = None
    expected: Any = None
    actual: Any = None
    message: str | None = None
    assertion: str | None = Field(None, description="Shown to the implementer only at `assertions`.")
    skipped_on_base: Annotated[bool | None, Since(3)] = Field(
        None, description="The commit that its overlay was sealed on does not run it either."
    )
    lacks: Annotated[Text | None, Since(3)] = Field(
        None, description="What its set-up was missing. If the test is scored, its suite did not run."
    )


class ControlRun(Closed):
    """What came of running the suites again, altered so that they must not pass."""

    result: Control
    note: Text | None = Field(None, description="What was not shown. It names no test.")


class ExecutionObservation(Closed):
    """Set by `shadow validate`, which ran the tests itself."""

    commit: Name
    command: list[str]
    runner: Annotated[Name | None, Since(2)] = Field(None, description="A preset, in place of a command.")
    control: Annotated[ControlRun | None, Since(2)] = None
    sandbox: Annotated[Name | None, Since(2)] = Field(None, description="The program that confined it.")
    interpreter: Annotated[Text | None, Since(3)] = Field(None, description="The program that a preset ran.")


class ExecutionPart(Closed):
    """An execution that is too large for one event comes in parts. The last one says all but the tests."""

    number: Annotated[int, Field(ge=1)]
    of: Annotated[int, Field(ge=2)]


class TestsExecuted(Closed):
    """The results of running the sealed tests."""

    sealed: list[TestResult]
    open: list[TestResult] | None = Field(None, description="The implementer's own tests. Never scored.")
    hashes: dict[Name, Name] | None = Field(None, description="By suite, taken just before running.")
    workspace_isolation: Annotated[Literal["strict", "legacy"], AnyCase] | None = None
    revision: Name | None = Field(None, description="The code that was tested, such as a git tree id.")
    not_executed: Text | None = Field(None, description="Why a suite failed to load or to finish.")
    observed: ExecutionObservation | None = None
    part: Annotated[ExecutionPart | None, Since(2)] = None


class HardeningStarted(Closed):
    """The failures go back to the implementer, or to another one, for a cycle."""

    implementer: Role | None = None
    reveal: Annotated[Literal["failure_messages", "assertions"], _AnySpelling] = "failure_messages"

    def settle(self) -> dict[str, Any]:
        return {"implementer": settled(self.implementer)} if self.implementer else {}


class Flag(Closed):
    """Something that makes the run's score advisory for good."""

    note: str | None = None


class ReportImported(Closed):
    """A Shadow Report made elsewhere."""

    report: ShadowReport

    def settle(self) -> dict[str, Any]:
        return self.report.families()
