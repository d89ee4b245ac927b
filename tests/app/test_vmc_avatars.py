"""The avatar that is loaded shapes the VMC that is sent, and how what arrives is read."""

import socket
from contextlib import closing, suppress

import numpy as np
import pytest
from pythonosc.osc_bundle import OscBundle

from scenes.player.scene import Player
from tests.support.avatar import write_avatar
from tests.support.desktop import until
from tests.support.rigs import dance
from tests.support.streams import free_port
from viewer.app.setup import Setup
from viewer.avatar.vmc import vmc_skeleton
from viewer.live.network import VmcSender
from viewer.live.pose import Pose
from viewer.motion.formats.bvh import write_bvh
from viewer.motion.humanoid import BONE
from viewer.scene.live import Address


@pytest.fixture
def receiver():
    with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as port:
        port.bind(("127.0.0.1", 0))
        port.settimeout(0.2)
        yield port


@pytest.fixture
def files(tmp_path):
    write_bvh(tmp_path / "take.bvh", dance().frames(slice(3)))
    return tmp_path / "take.bvh", write_avatar(tmp_path / "pip.vrm", 1)


def shin_length(receiver):
    with suppress(TimeoutError):
        while True:
            for message in OscBundle(receiver.recv(65536)):
                if message.params[:1] == ["LeftFoot"]:
                    return np.linalg.norm(message.params[1:4])


def test_the_window_and_the_stream_command_send_the_avatars_own_offsets(run_app, beatstage, files, receiver):
    (take, avatar), port = files, receiver.getsockname()[1]
    assert beatstage("stream", take, "--to", port, "--avatar", avatar).status == 0
    streamed = [*iter(lambda: shin_length(receiver), None)]
    app = run_app(Setup(Player, Player.settings_type(motion=(take,), avatar=(avatar,))))
    app.host.edit(Player.settings_type(motion=(take,), avatar=(avatar,), send=str(port)))
    app.settle()
    app.frame()
    app.session.current_frame(upright=False)
    model = app.host.scene.avatar_rig.avatar
    shin = np.linalg.norm(model.skeleton.offsets[model.bones["leftFoot"]])
    assert streamed and abs(shin - 0.42) > 0.02
    np.testing.assert_allclose([*streamed, shin_length(receiver)], shin, atol=1e-5)


def test_the_window_reads_a_sender_against_the_avatar_on_show(run_app, files):
    port = str(free_port())
    app = run_app(Setup(Player, Player.settings_type(motion=files[:1], avatar=(files[1],), listen=port)))
    app.host.edit(Player.settings_type(avatar=(files[1],), listen=port, live="vmc"))
    app.settle()
    bones = vmc_skeleton(app.host.scene.avatar_rig)
    pose, hand = Pose(*bones.local_pose(dance().pose_at([1.3]))), BONE["leftHand"]

    def is_shown():
        app.frame()
        app.session.current_frame(upright=False)
        sender.send(pose, rest=bones.rest)
        body = app.session.live.bodies()
        return abs(body.rotations[0, hand] @ pose.rotations[hand]) > 0.99999 and np.allclose(
            body.translations[0, 0], pose.hips, atol=1e-3
        )

    with closing(VmcSender(Address.parse(port, 0))) as sender:
        assert until(is_shown, "the sender's pose")
