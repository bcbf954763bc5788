"""`go test`, on just the packages that hold sealed tests."""

import re
from collections import Counter

from ...projections.shadow.readers.cases import TestReport
from ...projections.shadow.readers.gotest import PANIC
from ..shadow.languages import go
from .launch import STDOUT, Launch, Runner, Stage, program

_TAG = re.compile(r"^//go:build (\w+)$", re.MULTILINE)


def _launch(stage: Stage) -> Launch:
    tests = go.files(stage.sources)
    tags = sorted({tag for path in tests for tag in _TAG.findall(stage.sources[path])})
    folder = stage.around(tests)[0] if stage.is_overlay else stage.suite  # Go finds the module from there
    packages = sorted({f"./{(stage.suite / path).parent.relative_to(folder).as_posix()}" for path in tests})
    command = [program("go"), "test", "-json", "-count=1", "-vet=off", f"-tags={','.join(tags)}"]

    def of(functions: Counter[str], *, picks: bool) -> Launch:
        def rest(report: TestReport) -> Launch | None:
            """A panic ends its package, once Go has reported the test as failed."""
            if not (report.trouble or "").startswith(PANIC) or any(case.stands_in for case in report.cases):
                return None
            ended = Counter(c.name.partition("::")[2] for c in report.cases if c.status != "unfinished")
            left = Counter({name: times for name, times in functions.items() if ended[name] < times})
            return None if left == functions else of(left, picks=True)

        picked = [f"-run=^({'|'.join(functions)})$"] * picks
        return Launch([*command, *picked, *packages], reports=[STDOUT], folder=folder, rest=rest)

    # Under an overlay, the package's other files of tests are there as helpers.
    return of(Counter(go.functions(stage.sources)), picks=stage.is_overlay)


GO = Runner(go.files, go.names, _launch, ("*_test.go",))
