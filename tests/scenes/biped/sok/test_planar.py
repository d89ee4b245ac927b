import numpy as np
import pytest

from scenes.biped.body import FOOT_LINKS
from scenes.biped.physics import Physics
from scenes.biped.sok import planar
from scenes.biped.sok.planar import clip_from_poses
from scenes.biped.sok.policy import WALK
from tests.support.biped import gait_poses
from viewer.motion.root_motion import transform_root


def test_the_soles_are_where_the_simulator_has_them():
    physics, random = Physics(planar=True), np.random.default_rng(0)
    spheres = [geom for geom in range(physics.model.ngeom) if physics.model.geom_bodyid[geom] in FOOT_LINKS]
    for pose in random.uniform(-1, 1, (20, planar.POSE_SIZE)):
        physics.qpos[:] = pose
        physics.update_kinematics()
        heights = (physics.data.geom_xpos[spheres, 1] - physics.model.geom_size[spheres, 0]).reshape(2, 3)[:, 1:]
        assert planar.sole_heights(pose) == pytest.approx(heights.ravel(), abs=1e-5)


def test_exchanging_the_sides_of_a_state_exchanges_its_features():
    states = np.random.default_rng(0).normal(size=(20, 2 * planar.POSE_SIZE))
    assert np.allclose(
        planar.state_features(planar.swap_sides(states)), planar.state_features(states)[:, planar.SWAPPED_FEATURES]
    )


def test_a_walk_lies_in_the_plane_alike_whichever_way_it_goes():
    poses = gait_poses(WALK, 2)
    for turn in np.random.default_rng(0).uniform(-np.pi, np.pi, 4):
        projected = planar.project_clip(transform_root(clip_from_poses(poses), turn, 3 - 2j))
        assert planar.world_pitches(projected) == pytest.approx(planar.world_pitches(poses), abs=0.06)
        assert projected[-1, planar.TRAVEL] == pytest.approx(np.ptp(poses[:, planar.TRAVEL]), abs=0.01)
