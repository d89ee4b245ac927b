"""The jitter buffer, calibration, and the scenes that follow them, in simulated time."""

from dataclasses import replace

import numpy as np
import pytest

from scenes.dancer.settings import DancerSettings
from scenes.player.settings import PlayerSettings
from tests.support.scenes import dancer, jellyfish, player
from tests.support.streams import mocopi_frame, positions_of, standing_at
from viewer.app.filming import filming
from viewer.errors import UserError
from viewer.live import vmc
from viewer.live.calibration import Calibration
from viewer.live.jitter import JitterBuffer
from viewer.live.pose import AT_EASE, Arrival, Pose
from viewer.live.reception import Reception
from viewer.math import quaternions as quat
from viewer.motion.humanoid import BALL_HEIGHT, BONE, humanoid_clip
from viewer.scene.camera import Orbit
from viewer.scene.protocol import Present

MONTH = 30 * 86_400.0


def shown(protocol, loss, start=0.0):
    """A walk at 1 m/s, sent at 50 fps over a bad network. Its x, 60 times a second, and the buffer."""
    random, events = np.random.default_rng(1), []
    for frame in range(250):
        is_vmc = protocol == "vmc"
        packets = vmc.encode(standing_at(frame / 50), 0) if is_vmc else [mocopi_frame(frame, (frame / 50, 1, 0))]
        lateness = random.uniform(0, 0.006) + 0.025 * (not is_vmc and random.random() < 0.1)
        events += [(frame / 50 + lateness, packet) for packet in packets if random.random() >= loss]
    events += [(time, None) for time in np.arange(0, 4.9, 1 / 60)]
    reception, buffer, places = Reception(protocol), JitterBuffer(), []
    for time, packet in sorted(events, key=lambda event: event[0]):
        news = reception.flush(start + time) + (reception.feed(packet, ("a", 1), start + time) if packet else [])
        for _, arrival in news:
            buffer.add(arrival)
        if packet is None:
            places.append(buffer.pose_at(start + time).hips[0])
    return np.array(places[60:]), buffer


def bodies(*poses):
    return humanoid_clip(1, np.array([pose.rotations for pose in poses]), np.array([pose.hips for pose in poses]))


@pytest.mark.parametrize("start", [0, MONTH])
@pytest.mark.parametrize("protocol", ["vmc", "mocopi"])
def test_motion_stays_smooth_and_prompt_through_loss_jitter_and_reordering(protocol, start):
    places, buffer = shown(protocol, 0.1, start)
    assert np.abs(np.diff(places) * 60 - 1).max() < 0.35
    assert 0.02 < np.median(np.arange(60, 60 + len(places)) / 60 - places) < 0.05
    assert buffer.health(start + 5).rate == pytest.approx(50, abs=1)


def test_loss_is_measured():
    assert [shown("mocopi", loss)[1].health(5).loss for loss in (0, 0.2)] == pytest.approx([0, 0.2], abs=0.07)


def test_a_lost_stream_eases_to_rest_and_is_picked_up_again():
    raised = AT_EASE.rotations.copy()
    raised[BONE["leftUpperArm"]] = quat.about_axis(quat.Z, 1.3)
    buffer, hands = JitterBuffer(), []
    for frame in range(360):
        if not 60 <= frame < 240:
            buffer.add(Arrival(Pose(raised, AT_EASE.hips), frame / 60, frame % 240))
        hands.append(positions_of(buffer.pose_at(frame / 60))[BONE["leftHand"]])
        assert buffer.health(frame / 60).is_lost == (84 <= frame < 240) or frame == 83
    np.testing.assert_allclose(hands[230], positions_of(AT_EASE)[BONE["leftHand"]], atol=1e-4)
    np.testing.assert_allclose(hands[-1], hands[59], atol=1e-4)
    assert hands[59][1] > 1.8
    assert quat.length(np.diff(hands, axis=0)).max() < 0.13


@pytest.mark.parametrize("height", [0.7, 0.97, 1.3, 0.0, 4.0])
def test_recentring_puts_any_performer_on_the_floor_in_the_middle_facing_front(height):
    rotations = AT_EASE.rotations.copy()
    rotations[0] = quat.about_axis(quat.Y, 2.0)
    standing = Pose(rotations, np.array([3, height, -2]))
    calibration = Calibration.of(standing)
    np.testing.assert_allclose(positions_of(calibration.applied(standing)), positions_of(AT_EASE), atol=1e-5)
    assert positions_of(AT_EASE)[BONE["leftToes"], 1] == pytest.approx(BALL_HEIGHT)
    stepped = calibration.applied(Pose(rotations, standing.hips + quat.rotate(rotations[0], quat.Z)))
    np.testing.assert_allclose(stepped.hips[::2], (0, calibration.scale), atol=1e-5)


def test_a_mirror_swaps_left_and_right():
    body = dancer().body(40, Present())
    pose = Pose(body.rotations[0], body.translations[0, 0])
    seen, mirrored = positions_of(pose), positions_of(pose.mirrored())
    np.testing.assert_allclose(mirrored[BONE["leftHand"]], seen[BONE["rightHand"]] * (-1, 1, 1), atol=1e-5)


def test_several_senders_are_several_figures_with_no_song():
    scene = player(live="vmc")
    figures = scene.prompt_frame(0, Present(bodies=bodies(AT_EASE, AT_EASE))).models[0]
    assert scene.song.sound is None
    assert np.diff(figures.transforms[:, 0, 0, 3]) > 1


@pytest.mark.parametrize("quality", ["low", "medium"])
def test_the_clean_view_has_exactly_the_chosen_background_and_no_floor(quality):
    with filming(player(live="vmc", clean=True, background="#2040c0"), Orbit(), (160, 120), quality) as shoot:
        is_background = (shoot(0) == (0x20, 0x40, 0xC0)).all(axis=2)
    assert is_background[:, :55].all()
    assert is_background[-4:].all()
    assert not is_background[45, 80]


@pytest.mark.parametrize("start", [100, MONTH])
def test_jellyfish_follow_a_performer_smoothly_while_the_song_is_paused(start):
    scene, tables = jellyfish(live="vmc", bubbles=50), []
    for frame in range(120):
        present = Present(None, bodies(standing_at(0.2 * frame / 60)), start + frame / 60, playing=False)
        bell = next(sheets for sheets in scene.prompt_frame(3, present).sheets if sheets.shader == "bell")
        tables.append(bell.table[bell.table[:, 9, 0].argsort()])
        assert bell.uniforms["time"] <= 7200
    places, phases = np.array(tables)[30:, :, 0, :3], np.unwrap(np.array(tables)[30:, :, 1, 3], axis=0)
    assert places.shape[1] == 5
    assert places[-1, 0, 1] > places[-1, 1, 1] > places[-1, 3, 1]
    assert places[-1, 1, 0] > places[-1, 2, 0]
    assert 0.6 < np.diff(places[..., 0], axis=0).min() * 60 < np.diff(places[..., 0], axis=0).max() * 60 < 1.1
    assert 0 < np.diff(phases, axis=0).min() < np.diff(phases, axis=0).max() < 0.05


@pytest.mark.parametrize(
    ("listen", "expected"),
    [("", "127.0.0.1:12351"), ("9000", "127.0.0.1:9000"), ("0.0.0.0", "0.0.0.0:12351"), (" [::1]:9 ", "[::1]:9")],
)
def test_it_listens_on_this_computer_unless_told_otherwise(listen, expected):
    assert str(PlayerSettings(live="mocopi", listen=listen).listener()) == expected


@pytest.mark.parametrize(
    "changes", [{"send": "localhost"}, {"send": "39539"}, {"listen": "0.0.0.0:9000", "send": "127.0.0.2:9000"}]
)
def test_sending_to_our_own_port_is_refused(changes):
    with pytest.raises(UserError, match="where Beatstage itself listens"):
        PlayerSettings(live="vmc", **changes)
    assert replace(PlayerSettings(**changes), live="off").target()


@pytest.mark.parametrize("text", ["phone.local:9", "127.0.0.1:70000", "1.2.3:4", "127.0.0.1:x"])
def test_a_bad_address_is_refused(text):
    with pytest.raises(UserError, match="is no address"):
        DancerSettings(send=text)
