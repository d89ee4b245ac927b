"""The browser: its search, its previews, and putting its entries on the timeline."""

import numpy as np
import pytest

from tests.support.arranging import BLUE, ENTRIES, ROW, Letters
from viewer.api import copies, cube
from viewer.app.setup import Setup
from viewer.app.ui.browser import matching_entries
from viewer.render.previews import SUPERSAMPLING, PreviewRenderer
from viewer.scene.camera import Camera


@pytest.fixture
def app(draw_app, monkeypatch):
    monkeypatch.setattr(Letters, "previewed", [], raising=False)
    return draw_app(Setup.default(Letters))


@pytest.mark.parametrize(
    ("group", "search", "names"),
    [("", "RUNN", "XZ"), ("pop", "run", "Z"), ("", "  man, hiphop ", "X"), ("", "box_step", "Y"), ("pop", "man", "")],
)
def test_a_search_needs_every_word_in_any_order(group, search, names):
    assert "".join(entry.name for entry in matching_entries(ENTRIES, group, search)) == names


def test_typing_narrows_the_tiles_and_presses_no_keys(app):
    app.click("search")
    app.type("leap")
    assert "Z" in app.points and "X" not in app.points


def test_only_the_previews_in_view_are_loaded_one_in_each_frame(app):
    assert len({name for name, _ in Letters.previewed}) == 3  # in as many frames
    app.run(30)
    assert 12 <= len({name for name, _ in Letters.previewed}) <= 21
    app.scroll("X", -1000)
    app.run(30)
    assert Letters.previewed[-1][0] == ENTRIES[-1].name
    assert len({name for name, _ in Letters.previewed}) <= 42


def test_previews_move_while_the_song_is_paused_and_keep_its_time_while_it_plays(app):
    before = Letters.previewed[-1][1]
    app.run(5)  # of 0.1 s
    assert Letters.previewed[-1][1] == pytest.approx(before + 1)
    app.host.transport.seek(20)
    app.host.transport.play()
    app.run()
    assert Letters.previewed[-1][1] == 2 * app.host.transport.time


def test_a_click_replaces_the_span_at_the_playhead_and_further_clicks_the_same_one(app):
    app.host.transport.scrub(5)
    app.click("X")
    app.host.transport.scrub(30)
    assert app.settings.row == ROW.replace("b", "X")
    app.click("W1")
    assert app.settings.row[:24] == "aaaaaaaaWWWW1111cccccccc"
    app.click("Y")
    assert app.settings.row == ROW.replace("b", "Y")
    app.click(app.lane_point("Bars", 11), "Z")
    assert app.settings.row == ROW.replace("b", "Y").replace("c", "Z").replace("d", "Z")


def test_a_drop_lands_on_a_spans_start_or_once_zoomed_in_on_any_step(app):
    app.drag("X", (600, 300), app.lane_point("Letters", 6.2))
    assert app.settings.row[:24] == "aaaaaaaaXXXXbbbbcccccccc"
    app.click("zoom in", "zoom in")
    app.drag("Y", (600, 300), (app.axis.x_at(9.2), app.axis.area.y + 24))
    assert app.settings.row[:24] == "aaaaaaaaXXXXbbbbccYYYYcc"
    app.drag("Z", (600, 300), app.lane_point("Bars", 7))
    assert app.settings.row[:24] == "ZZZZZZZZZZZZZZZZccYYYYcc"
    for _ in range(3):
        app.press("Ctrl+Z")
    assert (app.settings.row, app.host.transport.time) == (ROW, 0)


def test_drags_count_even_within_one_slow_frame(app):
    app.flick("X", app.lane_point("Letters", 5))
    app.flick(app.lane_point("Letters", 5), app.lane_point("Letters", 9))
    assert app.settings.row[:24] == "aaaaaaaa----bbbbXXXXcccc"


def test_a_drag_that_ends_elsewhere_or_with_esc_changes_nothing(app):
    app.drag("X", (600, 300))
    app.drag("X", (600, 300), app.point("X"))
    app.hold()
    app.hover(app.lane_point("Letters", 6))
    app.press("Esc")
    app.hold(False)
    assert (app.settings.row, app.view.dragged, app.app.session.in_picker) == (ROW, None, False)


def test_each_preview_stays_in_its_own_cell(app):
    renderer = PreviewRenderer(app.canvas.context)
    texture = renderer.new_sheet((10, 10), 2, 2)
    huge = copies(cube(), (0, 1, 0), (1, 1, 1), 3.0)
    renderer.draw([([], BLUE), ([huge], BLUE), ([], (0, 0, 0, 1))], Camera())
    side = 10 * SUPERSAMPLING
    cells = np.frombuffer(texture.read(), np.uint8).reshape(2, side, 2, side, 4)[..., :3]
    assert np.abs(cells[0, :, 0] - 255 * np.array(BLUE[:3])).max() <= 1
    assert cells[0, :, 1].min() > 100 and not cells[1, :, 0].any()
    renderer.release()
    texture.release()
