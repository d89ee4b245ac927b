"""The offer of the libraries, which are served on loopback."""

from dataclasses import replace

import pytest

from scenes.dancer import database
from scenes.dancer.scene import Dancer
from scenes.player.scene import Player
from tests.support.mirror import serve_libraries
from tests.support.music import steady_beats, write_groove
from tests.support.sessions import SlowJob
from viewer.app import library_queue
from viewer.app.building import build
from viewer.app.setup import Setup, write_setup
from viewer.app.ui import library_dialog
from viewer.app.ui.layout import ViewState
from viewer.motion.catalogue import library_path, public_libraries


@pytest.fixture(autouse=True)
def mirror(tmp_path, monkeypatch):
    monkeypatch.setattr(library_queue, "WorkerJob", SlowJob)
    monkeypatch.setattr(library_queue, "build", lambda setup, progress: None)  # which only fills the cache
    with serve_libraries(tmp_path / "mirror", monkeypatch) as server:
        yield server


@pytest.fixture
def dance(tmp_path):
    return Setup(Dancer, Dancer.settings_type(music=write_groove(tmp_path / "song.wav", steady_beats(120, 24))))


def finish_fetching(app):
    for _ in range(2):  # the jobs, and then any that waited for the scene
        app.run(20)
        app.settle()


def fetched_names():
    return [name for name, library in public_libraries().items() if library.is_fetched]


def test_the_offer_is_made_once_fetches_nothing_unasked_and_is_found_again(draw_app, dance, mirror):
    app = draw_app(dance, is_first_run=True)
    app.click("Not now")
    assert app.view.dialog is None
    app = draw_app(dance, is_first_run=True)
    assert app.view.dialog is None
    app.press("Esc")
    app.click(next(label for label in app.points if label.endswith("Libraries")))
    assert "Not now" in app.points
    app.press("Esc")
    assert (app.view.dialog, mirror.requested) == (None, [])


def test_there_is_no_offer_with_no_panels_or_over_a_scene_that_takes_no_library(draw_app, dance):
    assert draw_app(Setup.default(Player), is_first_run=True).view.dialog is None
    app, view = draw_app(dance), ViewState(False, False, None)
    library_dialog.offer_marker().unlink()
    dialog = library_dialog.LibraryDialog(app.app.session, app.canvas, view)
    view.show_panels = True
    dialog.update()
    assert view.dialog is None


def test_one_click_fetches_them_all_and_the_dancer_takes_them_up(draw_app, dance):
    app = draw_app(dance, is_first_run=True)
    app.click("Fetch all")
    finish_fetching(app)
    assert (fetched_names(), app.view.dialog) == (list(public_libraries()), None)
    assert (app.settings.library, app.app.session.is_unsaved) == (library_path(["dance", "street"]), False)
    app.press("Ctrl+Z")
    app.settle()
    assert app.settings.library is None


def test_every_scene_indexes_a_library_while_the_user_can_still_edit(draw_app, dance, monkeypatch):
    app, prepared, was_busy = draw_app(dance, is_first_run=True), [], []
    index_take = database._library_take

    def spy_on_build(setup, progress):
        prepared.append((setup.scene.name, setup.settings.library.name))
        build(replace(setup, settings=replace(setup.settings, music=dance.settings.music)), progress)

    monkeypatch.setattr(library_queue, "build", spy_on_build)
    monkeypatch.setattr(database, "_library_take", lambda it: was_busy.append(app.host.is_building) or index_take(it))
    app.click("Fetch all")
    finish_fetching(app)
    assert prepared == [("dancer", "dance+street"), ("crowd", "locomotion"), ("walker", "locomotion")]
    assert was_busy[:4] == [False] * 4  # two takes from each library


def test_cancelling_leaves_the_scene_alone_and_keeps_what_is_complete(run_app, dance):
    app = run_app(dance)
    queue = library_queue.LibraryQueue(app.session)
    queue.add([public_libraries()["dance"]])
    while not (fetched_names() and queue.job):
        queue.update()
    queue.cancel()
    queue.update()
    assert (queue.job, app.host.job, fetched_names()) == (None, None, ["dance"])


def test_a_failure_is_told_and_spares_the_other_libraries(draw_app, dance, mirror, warnings):
    mirror.archive.unlink()
    app = draw_app(dance, is_first_run=True)
    app.click("Fetch all")
    finish_fetching(app)
    assert ["The street library was not fetched" in warning for warning in warnings()] == [True]
    assert (fetched_names(), app.settings.library) == (["dance", "locomotion"], library_path(["dance"]))


def test_an_open_setup_keeps_its_moves(draw_app, dance, tmp_path):
    write_setup(tmp_path / "saved.toml", dance)
    app = draw_app(dance, is_first_run=True)
    app.app.open(tmp_path / "saved.toml")
    app.click("Fetch all")
    finish_fetching(app)
    assert (len(fetched_names()), app.settings.library) == (3, None)
    assert "keeps its moves" in app.app.notices.current()[-1].text
