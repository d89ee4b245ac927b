"""Live performers are turned to the audience and brought back to their places, but never in the midst of a shot."""

import numpy as np
import pytest

from tests.support.scenes import player
from viewer.live.jitter import FADE_IN
from viewer.math.ground import to_ground, yaw_of
from viewer.motion.humanoid import HUMANOID, humanoid_clip, relaxed_pose
from viewer.motion.root_motion import transform_root
from viewer.performance.live_placement import LivePlacement
from viewer.scene.events import LiveInput


def standing(yaw, place=0j):
    return transform_root(humanoid_clip(1, relaxed_pose()[None], HUMANOID.offsets[:1]), yaw, place)


def shown(placement, yaw, place, shot, clock):
    clip, _ = placement.place(standing(yaw, place), 1, shot, clock)
    return yaw_of(clip.rotations[0, 0]), complex(to_ground(clip.translations[:, 0])[0])


def test_someone_who_faces_away_from_far_off_is_placed_when_first_heard_and_after_recentring():
    placement = LivePlacement()
    placement.place(standing(0.0), 0, 0, 0.0)
    for clock in np.arange(1, 2, 0.05):
        eased = min((clock - 1) / FADE_IN, 1)
        assert shown(placement, 3 * eased, (4 + 2j) * eased, 0, clock) == pytest.approx((0, 0), abs=1e-4)
    assert shown(placement, 3.2, 4 + 2j, 0, 2.0) == pytest.approx((0.2, 0), abs=1e-4)
    assert shown(placement, 0.0, 0j, 0, 2.03) == pytest.approx((0, 0), abs=1e-4)


def test_a_turn_away_is_corrected_at_the_next_cut_and_about_the_hips():
    placement = LivePlacement()
    for clock in np.arange(0, 10, 0.1):
        yaw = np.clip(clock - 1, 0, 2.5)
        assert shown(placement, yaw, 0.2j * yaw, 0, clock) == pytest.approx((yaw, 0.2j * yaw), abs=1e-4)
    assert shown(placement, 2.5, 0.5j, 1, 10.0) == pytest.approx((0, 0.5j), abs=0.1)


def test_someone_who_spins_is_left_alone_at_a_cut():
    placement = LivePlacement()
    for clock in np.arange(0, 6, 0.1):
        shown(placement, 2 * np.pi * max(clock - 1, 0), 0j, 0, clock)
    for shot, clock in enumerate(np.arange(6, 6.45, 0.1), 1):
        assert shown(placement, 2 * np.pi * clock, 0j, shot, clock)[0] == pytest.approx(
            2 * np.pi * (clock - 6), abs=1e-4
        )


@pytest.mark.parametrize(("stage", "forwards"), [("studio", -1), ("neon", 1)])
def test_only_the_director_turns_a_live_performer(stage, forwards):
    frame = player(live="vmc", stage_name=stage).interactive_frame(0, LiveInput(bodies=standing(np.pi), faces=({},)))
    assert frame.models[0].transforms[0, 0, 2, 2] == pytest.approx(forwards, abs=0.05)
