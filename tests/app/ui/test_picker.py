"""The picker's pictures, and its way to the kiosk and back."""

import threading

import pytest

from scenes import SCENES
from scenes.sync.scene import Sync
from tests.support.desktop import until
from viewer.app import thumbnails
from viewer.app.setup import Setup
from viewer.app.ui import kiosk_dialog, picker
from viewer.errors import UserError
from viewer.progress import no_progress


class Unbuildable(Sync):
    name = "unbuildable"

    @classmethod
    def build(cls, settings, song, progress):
        raise UserError("It lacks a file.")


class FakeSupervisor:
    def __init__(self, playlist, size, is_attended):
        self._stopping = threading.Event()
        self.run, self.stop = self._stopping.wait, self._stopping.set


@pytest.fixture
def app(draw_app, monkeypatch):
    monkeypatch.setattr(picker, "WorkerJob", None)  # no built-in scene may need one
    app = draw_app(Setup.default(Sync))
    app.press("Esc")
    return app


def test_every_tile_has_a_shipped_picture_and_is_in_sight(app):
    shapes = {name: pixels.shape for name, pixels in thumbnails.shipped_thumbnails().items()}
    names = [*(scene.name for scene in SCENES), picker.KIOSK]
    assert shapes == dict.fromkeys(names, (thumbnails.HEIGHT, thumbnails.WIDTH, 3))
    assert max(app.point(name)[1] for name in names) < 720 - 180


def test_a_scene_that_cannot_be_drawn_costs_only_its_own_picture(warnings):
    assert list(thumbnails.render_thumbnails([Unbuildable, Sync], no_progress)) == ["sync"]
    assert warnings() == ["The picker's picture of unbuildable: It lacks a file."]


def test_the_song_waits_for_the_kiosk_and_plays_on_in_the_picker(app, monkeypatch):
    monkeypatch.setattr(kiosk_dialog, "Supervisor", FakeSupervisor)
    app.host.transport.play()
    app.click(picker.KIOSK)
    assert app.view.dialog and not app.host.transport.playing
    app.press("Esc")
    until(lambda: app.run() or not app.view.dialog, "the kiosk to end")
    assert app.host.transport.playing and app.app.session.in_picker
