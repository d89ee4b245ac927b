"""Each demo shows what it is for."""

from functools import cache

import numpy as np
import pytest
import shapely
from scipy.spatial import KDTree
from scipy.spatial.distance import pdist

from scenes.crowd.demos import DIAL, ROW_SPACING, TOWN_PEOPLE, formation_demo, town_demo
from scenes.crowd.lettering import MAX_WORD_POINTS, normalise_word, word_points
from tests.support.crowds import joint_positions, to_floor_plan
from tests.support.scenes import crowd
from viewer.motion.graph.props import BOX_SIZE, SEAT_HEIGHT
from viewer.music.beats import NO_BEATS, Beats

GOAL_RADIUS = 0.08  # metres within which someone who idles counts as at their goal


@cache
def demo(name):
    return crowd(demo=name)


def drawn_positions(scene, model):
    """(instances, 3) in the world of exports."""
    x, y = scene.crowd.origin
    return model.transforms[:, 0, :, 3] + (x, 0, -y)


def test_each_reaches_the_rim_as_the_hand_passes():
    scene = demo("arrivals")
    first = scene.crowd.schedule.first_goals[:-1]
    x, y = (points := scene.crowd.schedule.points[first]).T
    passing = DIAL.start_time + DIAL.period * (np.arctan2(x, y) % (2 * np.pi)) / (2 * np.pi)

    def away(times):
        return np.linalg.norm(to_floor_plan(joint_positions(scene, "hips", times)).diagonal().T - points, axis=1)

    assert away(passing + 0.1).max() < GOAL_RADIUS
    assert np.median(away(passing - 5)) > 1


def test_people_file_along_their_rows_from_the_middle_seats_out():
    scene = demo("theatre")
    schedule = scene.crowd.schedule
    walked = to_floor_plan(joint_positions(scene, "hips", np.arange(0, scene.motion_duration, 0.25)))
    (left, back), (right, front) = schedule.points.min(axis=0), schedule.points.max(axis=0)
    for path, (_, row) in zip(walked.swapaxes(0, 1), schedule.points, strict=True):
        among_seats = path[(left < path[:, 0]) & (path[:, 0] < right) & (back < path[:, 1]) & (path[:, 1] < front)]
        assert np.all((row - 0.1 < among_seats[:, 1]) & (among_seats[:, 1] < row + ROW_SPACING - 0.3))
    for row in np.unique(schedule.points[:, 1]):
        own = np.flatnonzero((schedule.points[:, 1] == row) & (schedule.points[:, 0] > 0))
        assert np.all(np.diff(schedule.arrivals[own[schedule.points[own, 0].argsort()]]) > 0)


def test_everyone_sits_with_their_hips_on_their_seat():
    scene = demo("theatre")
    hips, seats = joint_positions(scene, "hips", scene.motion_duration)[0], drawn_positions(scene, scene.drawing.seats)
    assert np.linalg.norm(to_floor_plan(hips - seats), axis=1).max() < 0.03
    over_the_seat = hips[:, 1] - SEAT_HEIGHT * scene.crowd.plan.scales
    assert 0.05 < over_the_seat.min() < over_the_seat.max() < 0.17  # the flesh under the joint


def test_boxes_are_lifted_carried_in_both_hands_and_set_down_at_their_goals():
    scene = demo("boxes")
    times = np.arange(0, scene.motion_duration, 0.1)
    boxes = np.array([drawn_positions(scene, scene.drawing.boxes.model(time)) for time in times])
    goals = [goal for person in scene.crowd.scenario.people for goal in person.goals]
    for pose, resting in (("lift", boxes[0]), ("set down", boxes[-1])):
        assert KDTree(to_floor_plan(resting)).query([goal.at for goal in goals if goal.pose == pose])[0].max() < 0.04
        assert resting[:, 1] == pytest.approx(BOX_SIZE[1] / 2, abs=0.03)
    assert np.linalg.norm(np.diff(boxes, axis=0), axis=-1).max() < 0.4  # none jumps

    is_lifted = boxes[..., 1] > 0.3
    assert is_lifted.sum(axis=0).min() > 100
    left, right = (
        joint_positions(scene, f"{side}Hand", times)[:, None] - boxes[:, :, None] for side in ("left", "right")
    )
    farther_hand = np.maximum(np.linalg.norm(left, axis=-1), np.linalg.norm(right, axis=-1)).min(axis=-1)
    assert farther_hand[is_lifted].max() < BOX_SIZE[0] / 2 + 0.1


def test_people_who_wait_idle_out_of_phase_and_never_freeze():
    scene = demo("arrivals")
    for start in (scene.motion_duration, 1000):
        heads = joint_positions(scene, "head", start + np.arange(0, 12, 0.25))
        speeds = np.linalg.norm(np.diff(heads, axis=0), axis=-1)
        assert np.lib.stride_tricks.sliding_window_view(speeds, 4, axis=0).sum(axis=-1).min() > 0.001
        assert np.mean(np.corrcoef(speeds.T)[np.triu_indices(speeds.shape[1], 1)] > 0.95) < 0.1


def test_the_crowd_stands_on_its_letters_on_the_downbeat_of_any_song(tmp_path):
    downbeats = 0.37 + 1.83 * np.arange(40)
    (tmp_path / "waltz.beats").write_text("".join(f"{0.37 + 0.61 * beat:.2f} {beat % 3 + 1}\n" for beat in range(120)))
    scene = crowd(demo="formation", words="Waltz", beats=tmp_path / "waltz.beats")
    due = downbeats[np.searchsorted(downbeats, scene.crowd.schedule.windows.max())]
    before, formed = to_floor_plan(joint_positions(scene, "hips", [due - 7, due]))
    assert KDTree(formed).query(word_points("WALTZ"))[0].max() < GOAL_RADIUS
    assert np.median(KDTree(before).query(word_points("WALTZ"))[0]) > 0.3


@pytest.mark.parametrize(("beats", "seconds"), [(Beats.from_tempo(500, 171, 4), 170), (NO_BEATS, 3), (NO_BEATS, 7200)])
def test_words_take_turns_on_downbeats_for_as_long_as_the_song(beats, seconds):
    scenario, _ = formation_demo(["ONE", "2 + 2 <3"], beats, seconds, np.random.default_rng(0))
    closes = np.array([goal.arrive[1] for goal in scenario.people[0].goals])
    bar = 4 * beats.period if len(beats) else 2
    assert (-closes % bar).max() < 0.2
    assert len(closes) == 2 if seconds < 10 else len(closes) == 6 and closes[-1] < min(seconds, 1800)
    assert 100 <= len(scenario.people) <= MAX_WORD_POINTS


@pytest.mark.parametrize("words", [("STAGE", "I"), ("BEAT", "STAGE", "<3")])
def test_a_formation_has_room_for_those_whom_a_short_word_leaves_over(words):
    scenario, _ = formation_demo(
        [*map(normalise_word, words)], Beats.from_tempo(300, 120, 4), 136, np.random.default_rng(0)
    )
    goals = np.array([goal.at for each in scenario.people for goal in each.goals])
    assert shapely.contains_xy(scenario.floor.buffer(-0.4), goals).all()


def test_a_thousand_start_apart_in_the_streets_and_have_far_to_go():
    scenario, _ = town_demo(np.random.default_rng(0))
    starts, goals = np.array([(person.start, person.goals[0].at) for person in scenario.people]).swapaxes(0, 1)
    assert len(starts) == TOWN_PEOPLE == 1000
    assert min(pdist(starts).min(), pdist(goals).min()) > 1
    assert np.median(np.linalg.norm(goals - starts, axis=1)) > 40
