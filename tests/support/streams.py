"""Packets as trackers send them."""

import socket
import struct

import numpy as np

from viewer.live.pose import AT_EASE, Pose
from viewer.motion.humanoid import humanoid_clip


def free_port():
    with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def standing_at(x, z=0.0):
    return Pose(AT_EASE.rotations, np.array([x, 0.97, z]))


def positions_of(pose):
    return humanoid_clip(1, pose.rotations[None], pose.hips[None]).world_positions()[0]


def chunk(tag, *parts):
    return struct.pack("<I", sum(map(len, parts))) + tag + b"".join(parts)


def _mocopi(body):
    head = chunk(b"head", chunk(b"ftyp", b"sony motion format"), chunk(b"vrsn", b"\1"))
    return head + chunk(b"sndf", chunk(b"ipad", bytes(8)), chunk(b"rcvp", bytes(2))) + body


def _joint(tag, joint, rotation, position):
    return chunk(
        tag, chunk(b"bnid", struct.pack("<H", joint)), chunk(b"tran", struct.pack("<7f", *rotation, *position))
    )


def mocopi_skeleton(leg):
    joints = (_joint(b"bndt", joint, (0, 0, 0, 1), (0, -leg / 2, 0)) for joint in range(27))
    return _mocopi(chunk(b"skdf", chunk(b"bons", *joints)))


def mocopi_frame(number, root=(0, 0.97, 0), turns=None):
    turns = turns or {}
    joints = (_joint(b"btdt", it, turns.get(it, (0, 0, 0, 1)), (0, 0.1, 0) if it else root) for it in range(27))
    return _mocopi(
        chunk(b"fram", chunk(b"fnum", struct.pack("<I", number)), chunk(b"time", bytes(4)), chunk(b"btrs", *joints))
    )
