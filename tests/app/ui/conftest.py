import pytest

from tests.support.interface import DrawnApp
from viewer.render.opengl import headless_context


@pytest.fixture
def draw_app(run_app, monkeypatch):
    """Starts a `DrawnApp` on a setup, paused at its start, or with none in the picker."""
    context, apps = headless_context(), []

    def start(setup=None, size=(1280, 720), is_first_run=False):
        app = run_app(setup)
        app.host.transport.scrub(0)
        apps.append(DrawnApp(app, context, monkeypatch, size, is_first_run))
        return apps[-1]

    yield start
    for app in apps:
        app.close()
    context.release()
