import pytest

from support.service import serving


@pytest.fixture
def service(tmp_path):
    """Without tokens, over the ledger that the `shell` fixture's commands find."""
    with serving(tmp_path / "evidence.db") as running:
        yield running
