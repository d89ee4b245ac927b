"""`beatstage stream`."""

import itertools
import time
from argparse import ArgumentParser, Namespace
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path

import numpy as np

from viewer.app.flags import number
from viewer.app.terminal import complain
from viewer.avatar.corrections import corrected_bones, kept_corrections
from viewer.avatar.costume import Costume
from viewer.avatar.own_bones import OwnBones, own_bones
from viewer.errors import file_error
from viewer.motion.formats.source import FPS_RANGE
from viewer.motion.retarget import retarget
from viewer.motion.take import load_take
from viewer.scene.live import PORTS, Address
from viewer.scene.protocol import SceneType

RATES = (30.0, 60.0)  # poses a second; a take's own rate is kept if it lies between these


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("file", type=Path, metavar="FILE", help="a humanoid's BVH or AMC")
    parser.add_argument("--to", default="", metavar="HOST:PORT", help="by default this computer, port 39539")
    parser.add_argument("--avatar", type=Path, metavar="FILE", help="the receiver's avatar, whose own bones are sent")
    parser.add_argument("--loop", action="store_true", help="go round until Ctrl+C")
    parser.add_argument("--motion-fps", type=number(*FPS_RANGE), metavar="N", help="override the take's frame rate")


def run(arguments: Namespace, scenes: Sequence[SceneType]) -> None:
    from viewer.live.network import VmcSender
    from viewer.live.pose import Pose

    address, take = Address.parse(arguments.to, PORTS["vmc"]), load_take(arguments.file, fps=arguments.motion_fps)
    humanoids = take.humanoids()
    if not humanoids:
        raise file_error(take.path, "it holds no humanoid skeleton, which VMC needs. Choose another take.")
    clip, bones = retarget(*humanoids[0]), _bones_of(arguments.avatar) if arguments.avatar else None
    fps = min(max(clip.fps, RATES[0]), RATES[1])
    count = max(round(clip.duration * fps), 1)
    complain(f"Sending {take.path.name} to {address} at {fps:g} fps. Watch with `beatstage play player --live vmc`.")
    with closing(VmcSender(address)) as sender:
        start = time.perf_counter()
        for frame in itertools.count() if arguments.loop else range(count):
            body = clip.resampled(np.array([frame % count / fps]), fps)
            if (wait := start + frame / fps - time.perf_counter()) > -0.25:  # after a suspend it skips ahead
                time.sleep(max(wait, 0))
                if bones:
                    sender.send(Pose(*bones.posed(body.world_pose())), rest=bones.rest)
                else:
                    sender.send(Pose(body.rotations[0], body.translations[0, 0]))


def _bones_of(path: Path) -> OwnBones:
    from viewer.avatar.reading.file import read_avatar

    avatar = read_avatar(path)
    if bones := own_bones(Costume(avatar, corrected_bones(avatar, kept_corrections(avatar)))):
        return bones
    raise file_error(path, "it lacks some of a humanoid's bones, which VMC needs. Choose another avatar.")
