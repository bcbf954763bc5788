"""`go test`, on just the packages that hold sealed tests. The stand-in for `go` goes on after a panic."""

import os
import sys
from pathlib import Path

from ..shadow.languages import go
from .launch import STDOUT, Launch, Runner, Stage, program


def _launch(stage: Stage) -> Launch:
    tests = go.files(stage.sources)
    folder = stage.around(tests)[0] if stage.is_overlay else stage.suite  # Go finds the module from there
    packages = sorted({f"./{(stage.suite / path).parent.relative_to(folder).as_posix()}" for path in tests})
    shim: list[str | Path] = [os.path.realpath(sys.executable), "-IS", stage.driver("shim.py")]
    options = ["-json", "-count=1", "-vet=off", f"-tags={','.join(go.own_tags(stage.sources))}"]
    if stage.is_overlay:  # the package's other files of tests are there as helpers
        options.append(f"-run=^({'|'.join(dict.fromkeys(go.functions(stage.sources)))})$")
    return Launch([*shim, program("go"), "test", *options, *packages], reports=[STDOUT], folder=folder)


GO = Runner(go.files, go.names, _launch, ("*_test.go",))
