"""The app as its window runs it, less the window: real keys, dialogs and files, on a sound card in simulated time."""

import time

from scenes import SCENES
from tests.support.scenes import InstantJob
from tests.support.simulated_audio import SimulatedAudio
from viewer.app import session
from viewer.app.building import build
from viewer.app.notices import errors_as_notices
from viewer.app.session import Session
from viewer.app.ui.actions import Actions
from viewer.app.ui.layout import ViewState
from viewer.app.window import window_title
from viewer.playback.engine import AudioStatus


class SilentAudio:
    """Stands in for the audio process."""

    def __init__(self, device):
        self.clock, self.status = SimulatedAudio().clock, AudioStatus()

    def _ignore(self, *arguments, **keywords):
        pass

    cue = poll = set_volume = set_device = close = _ignore


class SlowJob(InstantJob):
    """A job that takes a few frames, in which the user can act."""

    step, fraction = "Working", 0.0

    def __init__(self, function, *arguments):
        super().__init__(function, *arguments)
        self._frames_left = 2

    def poll(self):
        self._frames_left -= 1
        return self._frames_left < 0 and super().poll()


def run_in_process(monkeypatch):
    """Has every session do without an audio process and workers."""
    monkeypatch.setattr(session, "AudioProcess", SilentAudio)
    monkeypatch.setattr(session, "WorkerJob", SlowJob)
    monkeypatch.setattr(session, "WarmUpJob", lambda setup: SlowJob(build, setup))


class HeadlessApp:
    """A session with its shortcuts. Make one with the fixture `run_app`. Without `wait`, an action runs one frame."""

    def __init__(self, setup=None, files=(), streams=frozenset()):
        self.session, self.view = Session(SCENES), ViewState(True, False, None)
        self.host, self.notices = self.session.host, self.session.notices
        self.actions, self.is_open = Actions(self.session, self.view), True
        self.session.start(setup, files, streams)
        self.settle()

    @property
    def settings(self):
        return self.host.scene.settings

    @property
    def title(self):
        return window_title(self.session)

    def frame(self):
        self.session.update(time.perf_counter())

    def settle(self):
        """Runs frames until no job is left."""
        self.frame()
        while self.host.job:
            self.frame()

    def press(self, *keys, wait=True):
        for key in keys:
            with errors_as_notices():
                self.actions.press(key)
            self.settle() if wait else self.frame()

    def open(self, *files, append=False, wait=True):
        with errors_as_notices():
            self.session.open_files(files, append)
        self.settle() if wait else self.frame()

    def drop(self, *files, wait=True):
        self.open(*files, append=True, wait=wait)

    def choose(self, scene, wait=True):
        self.session.choose_scene(scene)
        self.settle() if wait else self.frame()

    def accept_dialog(self, file):
        dialog, self.view.dialog = self.view.dialog, None
        with errors_as_notices():
            dialog.request.on_accept([file])

    def answer(self, topic, label):
        with errors_as_notices():
            self.notices.answer(topic, label)
        self.settle()

    def quit(self):
        if self.is_open:
            self.is_open = False
            self.session.close(cleanly=True)
