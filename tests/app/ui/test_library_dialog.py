"""The offer of the libraries, which are served on loopback."""

import pytest

from scenes.dancer.scene import Dancer
from scenes.player.scene import Player
from tests.support.mirror import serve_libraries
from tests.support.music import steady_beats, write_groove
from tests.support.sessions import SlowJob
from viewer.app.setup import Setup, write_setup
from viewer.app.ui import library_dialog
from viewer.app.ui.layout import ViewState
from viewer.motion.catalogue import library_path, public_libraries


@pytest.fixture(autouse=True)
def mirror(tmp_path, monkeypatch):
    monkeypatch.setattr(library_dialog, "WorkerJob", SlowJob)
    with serve_libraries(tmp_path / "mirror", monkeypatch) as server:
        yield server


@pytest.fixture
def dance(tmp_path):
    return Setup(Dancer, Dancer.settings_type(music=write_groove(tmp_path / "song.wav", steady_beats(120, 24))))


def finish_fetching(app):
    app.run(12)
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
