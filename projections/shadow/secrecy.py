"""What an implementer may be told of sealed tests, where it has a token of its own."""

from dataclasses import replace

from .feedback import NOT_REPORTED, Failure, Feedback
from .seals import SealMatch

_UNNAMED = Failure("(tests that only the read scope may name)", None, None, None, NOT_REPORTED, None)


def for_implementer(answer: object) -> object:
    """A read's answer, for a caller who may not see sealed tests.

    They learn that a folder is not as it was sealed, but not which files the seal has. They learn that
    tests are missing, but not which, since they could record an execution that lacks nearly all.
    """
    if isinstance(answer, SealMatch) and answer.changes:
        return replace(answer, changes=("its files differ from those that were sealed",))
    if isinstance(answer, Feedback):
        reported = tuple(failure for failure in answer.failures if failure.message != NOT_REPORTED)
        return answer if reported == answer.failures else replace(answer, failures=(*reported, _UNNAMED))
    return answer
