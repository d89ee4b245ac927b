"""Scenes that follow live performers, and their network settings."""

from dataclasses import replace

import numpy as np
import pytest

from scenes.dancer.settings import DancerSettings
from scenes.player.settings import PlayerSettings
from tests.support.scenes import jellyfish, player
from tests.support.streams import standing_pose
from viewer.errors import UserError
from viewer.export.offscreen import offscreen_renderer
from viewer.live.pose import AT_EASE
from viewer.motion.humanoid import humanoid_clip
from viewer.scene.camera import Orbit
from viewer.scene.events import LiveInput

MONTH = 30 * 86_400.0


def clip_of(*poses):
    return humanoid_clip(1, np.array([pose.rotations for pose in poses]), np.array([pose.hips for pose in poses]))


def test_several_senders_are_several_figures_with_no_song():
    scene = player(live="vmc")
    figures = scene.interactive_frame(0, LiveInput(bodies=clip_of(AT_EASE, AT_EASE))).models[0]
    assert scene.song.sound is None
    assert np.diff(figures.transforms[:, 0, 0, 3]) > 1


@pytest.mark.parametrize("quality", ["low", "medium"])
def test_the_clean_view_has_exactly_the_chosen_background_and_no_floor(quality):
    with offscreen_renderer(
        player(live="vmc", clean=True, background_colour="#2040c0"), Orbit(), (160, 120), quality
    ) as render_at:
        is_background = (render_at(0) == (0x20, 0x40, 0xC0)).all(axis=2)
    assert is_background[:, :55].all()
    assert is_background[-4:].all()
    assert not is_background[45, 80]


@pytest.mark.parametrize("start", [100, MONTH])
def test_jellyfish_follow_a_performer_smoothly_while_the_song_is_paused(start):
    scene, tables = jellyfish(live="vmc", bubbles=50), []
    for frame in range(120):
        present = LiveInput(None, clip_of(standing_pose(0.2 * frame / 60)), start + frame / 60, playing=False)
        bell = next(grid for grid in scene.interactive_frame(3, present).grids if grid.shader == "bell")
        tables.append(bell.data[bell.data[:, 9, 0].argsort()])
        assert bell.uniforms["time"] <= 7200
    positions, phases = np.array(tables)[30:, :, 0, :3], np.unwrap(np.array(tables)[30:, :, 1, 3], axis=0)
    assert positions.shape[1] == 5
    assert positions[-1, 0, 1] > positions[-1, 1, 1] > positions[-1, 3, 1]
    assert positions[-1, 1, 0] > positions[-1, 2, 0]
    assert 0.6 < np.diff(positions[..., 0], axis=0).min() * 60 < np.diff(positions[..., 0], axis=0).max() * 60 < 1.1
    assert 0 < np.diff(phases, axis=0).min() < np.diff(phases, axis=0).max() < 0.05


@pytest.mark.parametrize(
    ("listen", "expected"),
    [("", "127.0.0.1:12351"), ("9000", "127.0.0.1:9000"), ("0.0.0.0", "0.0.0.0:12351"), (" [::1]:9 ", "[::1]:9")],
)
def test_it_listens_on_this_computer_unless_told_otherwise(listen, expected):
    assert str(PlayerSettings(live="mocopi", listen=listen).listen_address()) == expected


@pytest.mark.parametrize(
    "changes", [{"send": "localhost"}, {"send": "39539"}, {"listen": "0.0.0.0:9000", "send": "127.0.0.2:9000"}]
)
def test_sending_to_our_own_port_is_refused(changes):
    with pytest.raises(UserError, match="where Beatstage itself listens"):
        PlayerSettings(live="vmc", **changes)
    assert replace(PlayerSettings(**changes), live="off").send_address()


@pytest.mark.parametrize("text", ["phone.local:9", "127.0.0.1:70000", "1.2.3:4", "127.0.0.1:x"])
def test_a_bad_address_is_refused(text):
    with pytest.raises(UserError, match="is no address"):
        DancerSettings(send=text)
