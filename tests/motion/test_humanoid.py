from dataclasses import replace

import numpy as np

from tests.support.rigs import dance
from viewer.motion.humanoid import BODY_BONES, BONE, PackedClip, body_positions, mirror_clip, mirror_positions
from viewer.motion.retarget import retarget
from viewer.motion.root_motion import to_root_space


def test_a_mirrored_clip_has_mirrored_joints():
    np.testing.assert_allclose(
        mirror_clip(dance()).world_positions(), mirror_positions(dance().world_positions()), atol=1e-5
    )


def test_contacts_stay_with_their_frames_and_feet():
    contacts = np.random.default_rng(1).random((len(dance()), 2)) < 0.5
    clip = replace(dance(), contacts=contacts)
    np.testing.assert_array_equal(mirror_clip(clip).contacts, contacts[:, ::-1])
    np.testing.assert_array_equal(clip.frames(slice(5, 50, 3)).contacts, contacts[5:50:3])
    np.testing.assert_array_equal(clip.resampled(np.array([-1, 7.2, 8.9]) / clip.fps, 30).contacts, contacts[[0, 7, 9]])
    np.testing.assert_array_equal(to_root_space(retarget(clip, BONE), 3).contacts, contacts)


def test_packing_loses_under_a_millimetre():
    unpacked = PackedClip.of(dance()).at(np.arange(240) / 30)
    np.testing.assert_allclose(unpacked.world_positions(), dance().world_positions(), atol=0.001)


def test_body_positions_are_those_of_the_whole_skeleton():
    clip = dance()
    np.testing.assert_allclose(body_positions(clip), clip.world_positions()[:, BODY_BONES], atol=1e-6)
