"""Other projects' real files, which are not part of this repository."""

from pathlib import Path

import pytest

PROJECT = Path(__file__).resolve().parents[2]
SAMPLES = PROJECT.parent / "shared" / "samples"


def sample(path):
    """Skips the test where the samples are absent."""
    if not SAMPLES.is_dir():
        pytest.skip("other projects' sample files are not beside this checkout")
    return SAMPLES / path
