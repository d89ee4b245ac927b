import pytest

from tests.support.guitar import RIFF


@pytest.fixture
def riff(tmp_path):
    """A file with a tab of two bars."""
    (path := tmp_path / "riff.txt").write_text(RIFF)
    return path
