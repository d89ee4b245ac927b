"""The app as its window runs it, less the window: real keys, dialogs and files, on a sound card in simulated time."""

import time

from scenes import SCENES
from tests.support.cards import Rig
from tests.support.scenes import InstantJob
from viewer.app import session as sessions
from viewer.app.faults import shown_as_notice
from viewer.app.ui.actions import Actions
from viewer.app.ui.interface import caption
from viewer.app.ui.view import View
from viewer.playback.engine import SoundStatus


class SilentAudio:
    def __init__(self, device):
        self.clock, self.status = Rig().clock, SoundStatus()

    def _ignore(self, *arguments, **keywords):
        pass

    cue = poll = set_volume = set_device = close = _ignore


class SlowJob(InstantJob):
    """It takes a few frames, in which the user can act."""

    step, done = "Working", 0.0

    def __init__(self, work, *arguments):
        super().__init__(work, *arguments)
        self._frames_left = 2

    def poll(self):
        self._frames_left -= 1
        return self._frames_left < 0 and super().poll()


class Run:
    """One run of the app. Make it with the fixture `run_app`."""

    def __init__(self, setup=None, files=(), streams=frozenset()):
        self.session, self.view = sessions.Session(SCENES), View(True, False, None)
        self.stage, self.notices = self.session.stage, self.session.notices
        self.actions, self.is_open = Actions(self.session, self.view), True
        self.session.start(setup, files, streams)
        self.settle()

    @property
    def settings(self):
        return self.stage.scene.settings

    @property
    def title(self):
        return caption(self.session)

    def frame(self):
        self.session.update(time.perf_counter())

    def settle(self):
        self.frame()
        while self.stage.job:
            self.frame()

    def press(self, *keys, waits=True):
        for key in keys:
            with shown_as_notice():
                self.actions.press(key)
            self.settle() if waits else self.frame()

    def open(self, *files, appends=False, waits=True):
        with shown_as_notice():
            self.session.open_files(files, appends)
        self.settle() if waits else self.frame()

    def drop(self, *files, waits=True):
        self.open(*files, appends=True, waits=waits)

    def choose(self, scene, waits=True):
        self.session.choose_scene(scene)
        self.settle() if waits else self.frame()

    def accept_dialog(self, file):
        dialog, self.view.dialog = self.view.dialog, None
        with shown_as_notice():
            dialog._then([file])

    def answer(self, topic, label):
        with shown_as_notice():
            self.notices.answer(topic, label)
        self.settle()

    def quit(self):
        if self.is_open:
            self.is_open = False
            self.session.close(cleanly=True)
