import pytest

from tests.support.sessions import Run, SilentAudio, SlowJob
from viewer.app import session
from viewer.app.building import build


@pytest.fixture
def run_app(monkeypatch):
    """Starts a `Run`. Those that the test leaves open are closed after it."""
    monkeypatch.setattr(session, "AudioProcess", SilentAudio)
    monkeypatch.setattr(session, "Job", SlowJob)
    monkeypatch.setattr(session, "Rehearsal", lambda setup: SlowJob(build, setup))
    runs = []

    def start(*arguments, **keywords):
        runs.append(Run(*arguments, **keywords))
        return runs[-1]

    yield start
    for run in runs:
        run.quit()
