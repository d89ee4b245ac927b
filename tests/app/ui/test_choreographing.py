"""A choreographer's whole job, in the dancer's own panel and lanes."""

import numpy as np
import pytest

from scenes.dancer.scene import Dancer
from tests.support.music import steady_beats, write_groove
from tests.support.panels import panel_items
from tests.support.rigs import write_dance
from viewer.app.setup import Setup
from viewer.app.ui.browser import TILE_HEIGHT
from viewer.scene.panel import Browser, Note


@pytest.fixture
def start(draw_app, tmp_path):
    def start(size=(1280, 720), **settings):
        music = write_groove(tmp_path / "song.wav", steady_beats(120, 40))
        return draw_app(Setup(Dancer, Dancer.settings_type(music=music, **settings)), size)

    return start


def captions(app, label):
    return next(lane.captions for lane in app.host.scene.lanes if lane.label == label)


def caption_at(app, label, time):
    return next(caption for caption in captions(app, label) if caption[0] <= time < caption[1])


def marked_phrases(app, mark):
    return [index for index, (_, _, words) in enumerate(captions(app, "Phrases")) if mark in words]


@pytest.mark.parametrize("has_library", [False, True], ids=["built-in", "mocap"])
def test_a_move_is_dropped_mirrored_repeated_trimmed_and_dragged_with_no_build(start, tmp_path, has_library):
    app = start(library=write_dance(tmp_path / "a.bvh") if has_library else None)
    dance, built, original = app.host.scene.dance, app.host.build_result, captions(app, "Segments")
    counts, first = dance.warp.times, len(dance.phrases[0])
    middles = (counts[:-1] + counts[1:]) / 2

    def segment_at(count):
        start, end, words = caption_at(app, "Segments", middles[count])
        return *np.searchsorted(counts, [start, end]).tolist(), words

    app.click(app.lane_point("Segments", middles[first + 1]))  # which opens the Moves tab
    move = panel_items(app.host.scene, 0, "Moves", Browser)[0].entries[0]
    app.drag(move.name, (600, 300), app.lane_point("Segments", middles[first + 1]))
    end = first + 1 + move.length
    assert segment_at(first + 1) == (first + 1, end, move.title)
    assert marked_phrases(app, "edited")[0] == 1

    app.click("Mirror")
    app.press("Ctrl+D")
    mirrored = f"{move.title}, mirrored"
    assert segment_at(first + 1) == (first + 1, end, mirrored)
    assert segment_at(end) == (end, end + move.length, mirrored)

    app.drag(*(app.lane_point("Segments", counts[count] - 0.1) for count in (end, end - 2)))
    assert segment_at(first + 1) == (first + 1, end - 2, mirrored)
    app.drag(*(app.lane_point("Segments", middles[count]) for count in (first + 2, first + 1)))
    assert segment_at(first) == (first, end - 3, mirrored)

    for _ in range(5):
        app.press("Ctrl+Z")
    assert captions(app, "Segments") == original and marked_phrases(app, "edited") == []
    assert app.host.build_result is built


def test_a_selected_phrase_is_filled_pinned_and_reverted_wherever_the_playhead_is(start):
    app = start()
    original, time = captions(app, "Segments"), app.host.scene.dance.phrases[1].times[2]
    app.click("Moves tab", app.lane_point("Phrases", time))
    app.host.transport.scrub(0)
    move = panel_items(app.host.scene, 0, "Moves", Browser)[0].entries[1]
    app.click(move.name)
    assert {step.take for step in app.host.scene.dance.steps[1]} == {move.name}
    app.click("Motion tab", "Pin")
    assert marked_phrases(app, "edited, pinned") == [1]
    assert move.title in panel_items(app.host.scene, time, "Phrase", Note)[0].text
    app.right_click(app.lane_point("Phrases", time))
    app.click("Revert   ")
    assert captions(app, "Segments") == original and app.settings == app.settings.without_edits()


def test_a_sections_style_is_set_on_its_lane_and_its_energy_in_the_panel(start):
    app = start()
    app.click(app.lane_point("Sections", 12), "lyrical   ", "Motion tab", "Energy", "calm")
    begins, ends, words = caption_at(app, "Sections", 12)
    assert words.endswith(", lyrical, calm energy")
    dance = app.host.scene.dance
    assert begins <= 12 < ends and dance.style_of(dance.segment_at(12)) == "lyrical"
    app.click("Clear all edits")
    assert "," not in caption_at(app, "Sections", 12)[2] and marked_phrases(app, "edited") == []


def test_a_close_shot_shows_the_feet_while_a_segment_is_selected(start):
    app = start(shots=("0 to 20: close",))

    def shows_floor():
        _, y, _, w = app.app.session.current_frame(False).camera.view_projection(16 / 9) @ [*under_hips, 1]
        return y / w > -1

    app.click(app.lane_point("Segments", 10))
    under_hips = app.host.scene.cast.pose_at(app.host.transport.time).positions[0, 0] * (1, 0, 1)
    assert shows_floor()
    app.click("Camera tab")
    assert app.host.selection is None and not shows_floor()


@pytest.mark.parametrize("size", [(800, 600), (540, 960)])
def test_a_small_window_has_room_for_a_row_of_moves(start, size):
    app = start(size)
    app.click(app.lane_point("Segments", 10))
    first = panel_items(app.host.scene, 0, "Moves", Browser)[0].entries[0]
    bottom = size[1] - app.interface._transport_bar.height(app.host.scene)
    assert app.point(first.name)[1] + TILE_HEIGHT < bottom
    app.click("Camera tab")
    assert first.name not in app.points
