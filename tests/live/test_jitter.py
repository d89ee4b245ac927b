"""The jitter buffer over a bad network, in simulated time."""

import numpy as np
import pytest

from tests.support.streams import joint_positions, mocopi_frame, standing_pose
from viewer.live import vmc
from viewer.live.jitter import JitterBuffer
from viewer.live.network import Demultiplexer
from viewer.live.pose import AT_EASE, Pose, PoseSample
from viewer.math import quaternions as quat
from viewer.motion.humanoid import BONE

MONTH = 30 * 86_400.0


def simulate_walk(protocol, loss, start=0.0):
    """A walk at 1 m/s, sent at 50 fps over a bad network. Its x, 60 times a second, and the buffer."""
    random, events = np.random.default_rng(1), []
    for frame in range(250):
        is_vmc = protocol == "vmc"
        packets = vmc.encode(standing_pose(frame / 50), 0) if is_vmc else [mocopi_frame(frame, (frame / 50, 1, 0))]
        lateness = random.uniform(0, 0.006) + 0.025 * (not is_vmc and random.random() < 0.1)
        events += [(frame / 50 + lateness, packet) for packet in packets if random.random() >= loss]
    events += [(time, None) for time in np.arange(0, 4.9, 1 / 60)]
    demux, buffer, xs = Demultiplexer(protocol), JitterBuffer(), []
    for time, packet in sorted(events, key=lambda event: event[0]):
        numbered = demux.flush(start + time) + (demux.feed(packet, ("a", 1), start + time) if packet else [])
        for _, sample in numbered:
            buffer.add(sample)
        if packet is None:
            xs.append(buffer.pose_at(start + time).hips[0])
    return np.array(xs[60:]), buffer


@pytest.mark.parametrize("start", [0, MONTH])
@pytest.mark.parametrize("protocol", ["vmc", "mocopi"])
def test_motion_stays_smooth_and_prompt_through_loss_jitter_and_reordering(protocol, start):
    xs, buffer = simulate_walk(protocol, 0.1, start)
    assert np.abs(np.diff(xs) * 60 - 1).max() < 0.35
    assert 0.02 < np.median(np.arange(60, 60 + len(xs)) / 60 - xs) < 0.05
    assert buffer.health(start + 5).rate == pytest.approx(50, abs=1)


def test_loss_is_measured():
    assert [simulate_walk("mocopi", loss)[1].health(5).loss for loss in (0, 0.2)] == pytest.approx([0, 0.2], abs=0.07)


def test_a_lost_stream_eases_to_rest_and_is_picked_up_again():
    raised = AT_EASE.rotations.copy()
    raised[BONE["leftUpperArm"]] = quat.about_axis(quat.Z, 1.3)
    buffer, hands = JitterBuffer(), []
    for frame in range(360):
        if not 60 <= frame < 240:
            buffer.add(PoseSample(Pose(raised, AT_EASE.hips), frame / 60, frame % 240))
        hands.append(joint_positions(buffer.pose_at(frame / 60))[BONE["leftHand"]])
        assert buffer.health(frame / 60).is_lost == (84 <= frame < 240) or frame == 83
    np.testing.assert_allclose(hands[230], joint_positions(AT_EASE)[BONE["leftHand"]], atol=1e-4)
    np.testing.assert_allclose(hands[-1], hands[59], atol=1e-4)
    assert hands[59][1] > 1.8
    assert quat.length(np.diff(hands, axis=0)).max() < 0.13
