"""The pointer on the timeline: scrubbing, loops, and the editing of lanes."""

from dataclasses import dataclass, replace

import numpy as np
import pytest

from viewer.app.setup import Setup
from viewer.music.song import Song
from viewer.scene.frame import Frame
from viewer.scene.panel import Lane
from viewer.scene.protocol import Scene, built_in_song
from viewer.scene.settings import Settings, option

BLUE = (0.2, 0.3, 0.6, 1)


@dataclass(frozen=True)
class CutSettings(Settings):
    cuts: tuple[float, ...] = option((20.0, 40.0), "song times")
    shot: str = option("wide", "a name")
    rows: int = option(1, "how many")


class Cuts(Scene):
    name, title, settings_type = "cuts", "Cuts", CutSettings

    @classmethod
    def soundtrack(cls, settings, progress) -> Song:
        return built_in_song("click", progress)

    def frame(self, time):
        return Frame(exposure=len(self.settings.shot))

    def timeline_lanes(self):
        settings, cuts = self.settings, self.settings.cuts

        def move(index, time):
            return replace(settings, cuts=tuple(sorted([*cuts[:index], round(time), *cuts[index + 1 :]])))

        def menu(time):
            return {
                "Wide": replace(settings, shot="wide"),
                "Close": lambda: replace(settings, shot=f"close {time:.0f}"),
            }

        shots = Lane("Shots", [(np.array([cuts]), BLUE)], "", [(*cuts, "a shot")], None, cuts, move, menu)
        return [shots, *(Lane(f"Lane {n}", [], captions=[(0, 9, "words")]) for n in range(1, settings.rows))]


@pytest.fixture
def app(draw_app):
    return draw_app(Setup.default(Cuts))


def test_a_handle_dragged_past_another_is_one_step_of_undo_and_leaves_the_playhead(app):
    app.drag(*(app.lane_point("Shots", time) for time in (20, 30, 45, 50)))
    assert (app.settings.cuts, app.host.transport.time) == ((40, 50), 0)
    app.drag(*(app.lane_point("Shots", time) for time in (50, 60)))
    app.press("Ctrl+Z")
    assert app.settings.cuts == (40, 50)
    app.press("Ctrl+Z")
    assert app.settings.cuts == (20, 40)


def test_a_drag_elsewhere_on_a_lane_scrubs_and_a_right_drag_from_a_handle_marks_a_loop(app):
    app.drag(app.lane_point("Shots", 30), app.lane_point("Shots", 70))
    assert app.host.transport.time == pytest.approx(70, abs=0.3)
    app.drag(app.lane_point("Shots", 20), app.lane_point("Shots", 35), button=1)
    assert app.host.transport.loop == pytest.approx((20, 35), abs=0.3)
    assert app.settings == CutSettings() and not app.has_menu


@pytest.mark.parametrize("time", [30, 40])
def test_a_click_opens_the_menu_whose_entries_are_previewed_and_then_chosen(app, time):
    app.host.transport.play()
    app.click(app.lane_point("Shots", time))
    assert not app.host.transport.playing and app.host.transport.time == pytest.approx(time, abs=0.3)
    app.hover("Close")
    assert (app.app.session.current_frame(False).exposure, app.settings.shot) == (len("close 30"), "wide")
    app.click("Close")
    assert app.settings == CutSettings(shot=f"close {time}")
    assert app.host.transport.playing and app.host.trial is None


def test_esc_closes_the_menu_and_its_preview_before_it_leaves_the_scene(app):
    app.click(app.lane_point("Shots", 30))
    app.hover("Close")
    app.press("U")  # which would hide the timeline
    app.press("Esc")
    assert not (app.has_menu or app.host.trial or app.app.session.in_picker)
    app.press("Esc")
    assert app.app.session.in_picker and app.settings == CutSettings()


def test_an_undo_closes_the_menu_that_would_redo_it(app):
    app.drag(app.lane_point("Shots", 20), app.lane_point("Shots", 10))
    app.click(app.lane_point("Shots", 30))
    app.press("Ctrl+Z")
    assert not app.has_menu


def test_seven_lanes_leave_most_of_the_height_to_the_picture_and_fold_away(draw_app):
    app = draw_app(Setup(Cuts, CutSettings(rows=7)))
    assert app.picture.height > 0.7 * 720
    assert min(row.height for row in app.lanes.values()) >= 14 and app.lanes["Lane 6"].bottom < 720
    height = app.picture.height
    app.click("lanes")
    assert app.picture.height > height and not app.lanes
