import shutil
import tempfile
from pathlib import Path

import pytest

from tests.support.desktop import HAS_TOOLS, TOOLS, Desktop
from tests.support.interface import DrawnApp
from tests.support.sessions import HeadlessApp, run_in_process
from viewer.render.opengl import headless_context


@pytest.fixture
def desktop(home):
    if not HAS_TOOLS:
        pytest.skip(f"needs {', '.join(TOOLS)}")
    folder = Path(tempfile.mkdtemp())  # short, since a socket's path must be
    desktop = Desktop(folder)
    yield desktop
    desktop.close()
    shutil.rmtree(folder)


@pytest.fixture
def locate(tmp_path_factory, shared_cache):
    """Clicks widgets by label in a copy of the app with no window, and returns the points that it clicked."""

    def locate(setup, *labels, size=(1280, 800)):
        home, context, points = tmp_path_factory.mktemp("copy"), headless_context(), []
        (home / "cache").symlink_to(shared_cache)
        with pytest.MonkeyPatch.context() as patch:
            patch.setenv("BEATSTAGE_HOME", str(home))
            run_in_process(patch)
            app = DrawnApp(HeadlessApp(setup), context, patch, size)
            for label in labels:
                points.append(tuple(map(round, app.point(label))))
                app.click(label)
            app.close()
            app.app.quit()
        context.release()
        return points

    return locate
