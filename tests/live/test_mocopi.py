"""Decoding mocopi's packets."""

import numpy as np

from tests.support.streams import joint_positions, mocopi_frame, mocopi_skeleton, receive
from viewer.live.network import Demultiplexer
from viewer.motion.humanoid import BONE

HALF = np.sqrt(0.5)


def test_mocopi_is_scaled_by_its_skeleton_which_does_not_reset_the_pose():
    demux, raised = Demultiplexer("mocopi"), {12: (0, 0, HALF, HALF), 23: (-HALF, 0, 0, HALF)}
    receive(demux, [mocopi_frame(1)])
    (sample,) = receive(demux, [mocopi_skeleton(0.42), mocopi_frame(7, (0.5, 0.5, 0), raised), mocopi_skeleton(0.42)])
    at = dict(zip(BONE, joint_positions(sample.pose), strict=True))
    assert sample.number == 7
    np.testing.assert_allclose(at["hips"], (1, 1, 0), atol=1e-5)
    assert at["leftHand"][1] > at["head"][1] > at["rightHand"][1]
    assert at["rightFoot"][2] > 0.8
