import shutil
import tempfile
from pathlib import Path

import pytest

from tests.support.desktop import HAS_TOOLS, TOOLS, Desktop


@pytest.fixture
def desktop(home):
    if not HAS_TOOLS:
        pytest.skip(f"needs {', '.join(TOOLS)}")
    folder = Path(tempfile.mkdtemp())  # short, since a socket's path must be
    desktop = Desktop(folder)
    yield desktop
    desktop.close()
    shutil.rmtree(folder)
