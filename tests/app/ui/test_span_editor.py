"""Selecting, dragging and trimming the spans of a lane, by the pointer and by keys."""

import pytest

from tests.support.arranging import ROW, Letters
from viewer.app.setup import Setup


@pytest.fixture
def app(draw_app, monkeypatch):
    monkeypatch.setattr(Letters, "previewed", [], raising=False)
    return draw_app(Setup.default(Letters))


def at(app, *times):
    return [app.lane_point("Letters", time) for time in times]


def selected(app):
    return app.interface._actions.spans.selected_span


def test_a_click_selects_a_span_which_keys_then_edit_wherever_the_playhead_is(app):
    app.click(*at(app, 6))
    assert (selected(app), app.has_menu) == ((4, 8), False)
    assert app.host.transport.time == pytest.approx(6, abs=0.2)
    app.host.transport.scrub(13)
    app.press("X")
    assert app.settings.row[:32] == "aaaaaaaa--------ccccccccdddddddd"
    app.press("Esc")
    app.press("X")
    assert app.settings.row[:32] == "aaaaaaaa--------cccccccc--------" and not app.app.session.in_picker


def test_a_drag_moves_a_span_by_whole_steps_when_it_ends_as_one_step_of_undo(app):
    app.hover(*at(app, 6))
    app.hold()
    app.hover(*at(app, 7.6))
    assert app.settings.row == ROW
    app.hold(False)
    assert app.settings.row[:24] == "aaaaaaaa---bbbbbbbbccccc"
    assert (selected(app), app.host.transport.time) == ((5.5, 9.5), 0)
    app.press("Ctrl+Z")
    assert app.settings.row == ROW


@pytest.mark.parametrize(
    ("press", "release", "row"),
    [
        (7.8, 6.8, "aaaaaaaabbbbbb--cccccccc"),
        (4.2, 3.2, "aaaaaabbbbbbbbbbcccccccc"),
        (8.2, 9.2, "aaaaaaaabbbbbbbb--cccccc"),
        (7.8, 40, "aaaaaaaabbbbbbbbbbbbcccc"),
        (7.8, 0, "aaaaaaaab-------cccccccc"),
        (6, -9, "bbbbbbbb--------cccccccc"),
    ],
    ids=["end", "start", "the next one's start", "to its limit", "to one step", "to the grid's start"],
)
def test_an_edge_trims_its_own_span_as_far_as_it_can_go(app, press, release, row):
    app.drag(*at(app, press, release))
    assert app.settings.row[:24] == row


@pytest.mark.parametrize("key", ["Esc", "Ctrl+Z"])
def test_esc_or_an_undo_abandons_a_drag(app, key):
    app.press("X")
    app.hover(*at(app, 6))
    app.hold()
    app.hover(*at(app, 20))
    app.press(key)
    app.hold(False)
    assert app.settings.row[8:] == ROW[8:] and not app.app.session.in_picker


def test_keys_select_move_and_trim(app):
    for key in "WWQ))(":
        app.press(key)
    assert (app.settings.row[:24], selected(app)) == ("aaaaaaaa-bbbbbbbb-cccccc", (4.5, 8.5))
    for time, key in ((5.4, "I"), (9.6, "O")):
        app.host.transport.scrub(time)
        app.press(key)
    assert app.settings.row[:24] == "aaaaaaaa---bbbbbbbbccccc"


def test_l_loops_the_selected_span_and_then_ends_the_loop(app):
    app.click(*at(app, 6))
    app.host.transport.scrub(30)
    app.press("L")
    assert (app.host.transport.loop, app.host.transport.time) == ((4, 8), 4)
    app.press("L")
    assert app.host.transport.loop is None


def test_a_right_click_opens_the_menu_and_a_right_drag_still_marks_a_loop(app):
    app.right_click(*at(app, 6))
    app.hover("Capital   ")
    assert app.host.trial is None
    app.click("Capital   ")
    assert app.settings.row[6:18] == "aaBBBBBBBBcc"
    app.drag(*at(app, 6, 20), button=1)
    assert app.host.transport.loop == pytest.approx((6, 20), abs=0.2) and not app.has_menu


def test_the_selection_ends_with_a_scrub_or_when_it_is_hidden(app):
    x, y = at(app, 30)[0]
    for deselect in (lambda: app.click((x, app.axis.area.y + 24)), lambda: app.click("lanes")):
        app.click((x, y))
        assert app.host.selection
        deselect()
        assert app.host.selection is None


def test_a_double_click_zooms_in_on_a_span(app):
    app.hover(*at(app, 42))
    for is_down in (True, False, True, False):
        app.canvas.io.add_mouse_button_event(0, is_down)
    app.run(6)
    assert (app.axis.start, app.axis.end, selected(app)) == (30, 54, (40, 44))


def test_a_view_that_is_scrolled_away_from_the_playhead_stays_until_that_jumps(app):
    app.scroll(*at(app, 60), notches=5)
    app.hover((300, 100))
    assert app.axis.start < 60 < app.axis.end < app.axis.start + 0.25 * app.host.transport.duration
    start = app.axis.start
    app.scroll(*at(app, 60), notches=0, across=-2)
    assert app.axis.start == pytest.approx(start + 0.2 * (app.axis.end - app.axis.start))
    app.click("scroll bar")
    assert app.axis.start == 0
    app.host.transport.scrub(70)
    app.run()
    assert app.axis.start < 70 < app.axis.end
    for _ in range(3):
        app.press("PgDn")
    assert (app.axis.start, app.axis.end) == (0, app.host.transport.duration)
