"""`go test`, on just the packages that hold sealed tests."""

import posixpath
import re

from ..shadow.languages import go
from .launch import STDOUT, Launch, Runner, Stage, program

_TAG = re.compile(r"^//go:build (\w+)$", re.MULTILINE)


def _launch(stage: Stage) -> Launch:
    tests = go.files(stage.sources)
    tags = sorted({tag for path in tests for tag in _TAG.findall(stage.sources[path])})
    packages = sorted({f"./{posixpath.dirname(path)}" for path in tests})
    command = [program("go"), "test", "-json", "-count=1", "-vet=off", f"-tags={','.join(tags)}", *packages]
    return Launch(command, reports=[STDOUT], folder=stage.suite)


GO = Runner(go.files, go.names, _launch, ("*_test.go",))
