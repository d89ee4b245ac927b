"""The user's edits to the film, made through its lane and its panel."""

from dataclasses import replace

import numpy as np
import pytest

from tests.support.filming import DURATION, SONG, director, performer
from viewer.performance.camera import editing
from viewer.performance.camera.panel import EDITED_COLOUR, camera_items, shot_lane
from viewer.performance.camera.settings import CameraSettings
from viewer.performance.camera.shots import MIN_SHOT
from viewer.scene.camera import Camera
from viewer.scene.panel import Choice

TIMES = np.arange(0.01, DURATION, 0.5)


@pytest.fixture(scope="module")
def film():
    return director(performer()).edit(CameraSettings())


def choose(film, time, entry):
    return film.director.edit(shot_lane(film).menu(time)[entry]())


def changed_times(first, second):
    return TIMES[[first.camera(time) != second.camera(time) for time in TIMES]]


def cuts(film):
    return shot_lane(film).handles


def test_another_size_changes_that_shot_alone_and_is_marked(film):
    start, end, shot, _ = film.segments[5]
    size = "close" if shot.size != "close" else "wide"
    edited = choose(film, start + 0.5, f"{size.capitalize()} shot")
    assert (edited.segments[5].shot.size, cuts(edited)) == (size, cuts(film))
    assert changed_times(film, edited).tolist() == [time for time in TIMES if start <= time < end]
    assert [spans.tolist() for spans, colour in shot_lane(edited).layers if colour == EDITED_COLOUR] == [[[start, end]]]
    assert len(choose(edited, start + 0.5, "Full shot").settings.shots) == 1
    assert choose(film, start + 0.5, f"{shot.size.capitalize()} shot").settings == film.settings
    assert choose(edited, start + 0.5, "Reset this shot").settings == film.settings


def test_a_phrase_becomes_one_shot(film):
    start, end = SONG.beats.times[[48, 64]].round(3)
    edited = choose(film, start + 3, "Medium for the phrase")
    assert edited.segments[edited.index_at(start + 1)][:2] == (start, end)
    assert start <= changed_times(film, edited).min() < changed_times(film, edited).max() < end


def test_a_dragged_cut_snaps_to_a_beat_and_stops_short_of_its_neighbours(film):
    period, (before, cut, after) = SONG.beats.period, cuts(film)[3:6]
    for time, expected in [(cut + 1.3 * period, cut + period), (999, after - period), (-5, before + period)]:
        edited = film.director.edit(shot_lane(film).move(4, time))
        assert cuts(edited) == pytest.approx([*cuts(film)[:4], expected, *cuts(film)[5:]], abs=0.002)
        assert before <= changed_times(film, edited).min() < changed_times(film, edited).max() < after
    assert shot_lane(film).move(4, cut + 0.1) == film.settings


def test_a_split_cuts_to_another_size_and_a_merge_undoes_it(film):
    start, end, shot, _ = film.segments[1]
    split = choose(film, (start + end) / 2, "Split here")
    assert len(split.segments) == len(film.segments) + 1
    assert split.segments[1].shot.size == shot.size != split.segments[2].shot.size
    assert not len(changed_times(film, choose(split, start, "Merge with the next")))


def test_keys_are_passed_through_and_held(film):
    start, end, *_ = film.segments[1]
    first, last = Camera((0, 1, 0), (1, 1), yaw=-0.5), Camera((1, 2, 0), (2, 2), yaw=0.5, roll=0.2)
    for camera, time in [(first, end - 1), (first, start + 1), (last, end - 1)]:
        film = film.director.edit(editing.with_key(film, camera, time))
    for camera, time in [(first, start), (first, start + 1), (last, end - 1), (last, end - 0.01)]:
        np.testing.assert_allclose(film.camera(time).view_projection(1), camera.view_projection(1), atol=0.002)
    assert film.camera((start + end) / 2).target == pytest.approx((0.5, 1.5, 0), abs=0.002)
    assert choose(film, 0, "Merge with the next").segments[0].shot.keys == film.segments[1].shot.keys
    film = choose(film, start, "Delete the nearest key")
    assert film.camera(start).target == pytest.approx(last.target)
    assert choose(film, start, "Delete the nearest key").settings.shots == ()


def test_each_menu_of_the_panel_sets_its_term():
    film = director(performer(), performer((2, 0))).edit(CameraSettings())
    entries = {"Shot": "close", "Angle": "dutch", "Side": "far left", "Move": "crane up", "Subject": "performer 2"}

    def choices():
        return {item.label: item for item in camera_items(film, 20) if isinstance(item, Choice)}

    for label, entry in entries.items():
        film = film.director.edit(choices()[label].results[entry]())
    assert {label: choice.shown for label, choice in choices().items()} == entries
    assert len(film.settings.shots) == 1


@pytest.mark.parametrize("seed", range(1, 4))
def test_edits_survive_another_seed_and_leave_no_flash(seed):
    random = np.random.default_rng(seed)
    starts = random.uniform(0, DURATION - 1, 8).round(1)
    settings = CameraSettings(shots=tuple(f"{start} to {start + 3:.1f}: close far-left on 9" for start in starts))
    plain = director(performer(), seed=seed).edit(replace(settings, shots=()))
    edited = plain.director.edit(settings)
    edges = np.array([segment[:2] for segment in edited.segments])
    assert edges[:, 0].tolist() == [0, *edges[:-1, 1]]
    assert edges[-1, 1] == plain.segments[-1].end
    assert np.diff(edges)[:-1].min() > MIN_SHOT - 0.001
    distances = np.abs(TIMES[:, None] - starts - 1.5).min(axis=1) - 1.5  # from the nearest edit
    assert {edited.segments[edited.index_at(time)].shot.side for time in TIMES[distances < 0]} == {"far-left"}
    assert not set(changed_times(plain, edited)) & set(TIMES[distances > MIN_SHOT])
