import numpy as np
import pytest

from scenes.biped.settings import BipedSettings
from scenes.biped.sok import planar, take
from scenes.biped.sok.controller import prepare
from scenes.biped.sok.planar import FRAGMENT_DURATION, clip_from_poses
from scenes.biped.sok.policy import GAITS, WALK, shipped_cycle
from scenes.biped.sok.take import splice_take
from tests.support.biped import gait_poses, simulate, stays_up
from viewer.errors import UserError
from viewer.math import quaternions as quat
from viewer.motion.formats.bvh import write_bvh


def prepare_take(folder, poses, stage, *progress, seed=0):
    write_bvh(folder / "take.bvh", clip_from_poses(poses).change_basis(np.eye(3), 100))
    return prepare(BipedSettings(controller="sok", motion=folder / "take.bvh", stage=stage, seed=seed), *progress)


def shorten_training(monkeypatch, **counts):
    for name, count in counts.items():
        monkeypatch.setattr(take, name, count)


@pytest.mark.parametrize("gait", GAITS)
def test_a_take_cut_anywhere_is_spliced_whole_between_two_gaits(gait):
    cycles = [shipped_cycle("learned", name).motion for name in GAITS]
    for cut in np.random.default_rng(0).integers(0, 2 * len(cycles[GAITS.index(gait)]), 6):
        poses = gait_poses(gait, 8)[cut:][:20]
        motion, span, is_mirrored = splice_take(poses, cycles)
        middle = planar.swap_sides(motion.poses[span.start : span.stop + 1], is_mirrored)
        assert (motion.source, motion.sink) == (gait, gait) and np.allclose(middle[:, 2:], poses[:, 2:])
        for end in (motion.poses[0], planar.swap_sides(motion.poses[-1], motion.swaps_sides)):
            assert end[2:] == pytest.approx(gait_poses(gait, 1)[0, 2:], abs=0.06)


def test_a_take_is_learned_with_progress_once_and_then_repeated(tmp_path, monkeypatch):
    """With so little training many rounds give a skill that stays up only by luck, which validation must reject."""
    shorten_training(monkeypatch, TRIALS=16, MIN_ROUNDS=5, PATIENCE=8, RETURN_FRAGMENTS=40)
    shorten_training(monkeypatch, RECOVERY_ROUNDS=1, RAMP_ROUNDS=1)
    poses, steps = gait_poses(WALK, 2), []
    poses[:, planar.PITCH] -= 0.15
    poses[:, planar.HIP_ANGLES] += 0.15
    assert not stays_up(simulate(prepare_take(tmp_path, poses, "raw")), 4)
    run = simulate(prepare_take(tmp_path, poses, "learned", lambda step, done: steps.append(step), seed=2))
    assert stays_up(run, 12)
    assert list(dict.fromkeys(steps)) == ["Rectifying the take", "Learning to recover from pushes"]
    assert quat.rotate(run.at(0.6).root_rotation, quat.Y)[2] > 0.1
    prepare_take(tmp_path, poses, "learned", lambda *_: pytest.fail("It was not cached."), seed=2)


def test_a_take_that_cannot_be_followed_is_reported_with_the_time(tmp_path, monkeypatch):
    shorten_training(monkeypatch, TRIALS=4, MIN_ROUNDS=1, MAX_ROUNDS=1)
    poses = gait_poses("stand", 15)
    poses[:, planar.PITCH] = np.interp(FRAGMENT_DURATION * np.arange(len(poses)), (0.5, 1), (0, 0.7))
    with pytest.raises(UserError, match=r"take\.bvh: .* past [01]\.\d s, where it falls"):
        prepare_take(tmp_path, poses, "rectified")


def test_a_take_that_lies_down_is_refused_at_once(tmp_path):
    poses = gait_poses("stand", 20)
    poses[:, planar.PITCH] = np.interp(FRAGMENT_DURATION * np.arange(len(poses)), (2, 3), (0, -1.5))
    with pytest.raises(UserError, match=r"past 2\.[678] s, where it is down"):
        prepare_take(tmp_path, poses, "learned")
    assert prepare_take(tmp_path, poses, "raw").behaviours == ("take",)
