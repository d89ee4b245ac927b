import pytest

from tests.support.sessions import HeadlessApp, SilentAudio, SlowJob
from viewer.app import session
from viewer.app.building import build


@pytest.fixture
def run_app(monkeypatch):
    """Starts a `HeadlessApp`. Those that the test leaves open are closed after it."""
    monkeypatch.setattr(session, "AudioProcess", SilentAudio)
    monkeypatch.setattr(session, "WorkerJob", SlowJob)
    monkeypatch.setattr(session, "WarmUpJob", lambda setup: SlowJob(build, setup))
    apps = []

    def start(*arguments, **keywords):
        apps.append(HeadlessApp(*arguments, **keywords))
        return apps[-1]

    yield start
    for app in apps:
        app.quit()
