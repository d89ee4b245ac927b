import pytest

from tests.support.sessions import HeadlessApp, run_in_process


@pytest.fixture
def run_app(monkeypatch):
    """Starts a `HeadlessApp`. Those that the test leaves open are closed after it."""
    run_in_process(monkeypatch)
    apps = []

    def start(*arguments, **keywords):
        apps.append(HeadlessApp(*arguments, **keywords))
        return apps[-1]

    yield start
    for app in apps:
        app.quit()
