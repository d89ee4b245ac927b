"""Poses, and the VMC and mocopi packets that carry them."""

import socket
import struct

import numpy as np
from pythonosc.osc_message_builder import build_msg

from viewer.live import vmc
from viewer.live.pose import AT_EASE, Pose
from viewer.motion.humanoid import humanoid_clip

SOURCE = ("127.0.0.1", 5000)


def free_port():
    with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def standing_pose(x, z=0.0):
    return Pose(AT_EASE.rotations, np.array([x, 0.97, z]))


def joint_positions(pose):
    return humanoid_clip(1, pose.rotations[None], pose.hips[None]).world_positions()[0]


def receive(demux, packets, now=0.0, source=SOURCE):
    """Feeds packets to a demultiplexer, and returns all the samples that they give."""
    numbered = [item for packet in packets for item in demux.feed(packet, source, now)]
    return [sample for _, sample in numbered + demux.flush(now + vmc.POSE_TIMEOUT)]


def bone_message(name, *values):
    return build_msg(vmc.BONE_ADDRESS, [name, *values]).dgram


def bundle(*messages):
    return b"#bundle\0" + bytes(8) + b"".join(len(message).to_bytes(4) + message for message in messages)


def _chunk(tag, *parts):
    return struct.pack("<I", sum(map(len, parts))) + tag + b"".join(parts)


def _mocopi_packet(body):
    head = _chunk(b"head", _chunk(b"ftyp", b"sony motion format"), _chunk(b"vrsn", b"\1"))
    return head + _chunk(b"sndf", _chunk(b"ipad", bytes(8)), _chunk(b"rcvp", bytes(2))) + body


def _joint(tag, joint, rotation, position):
    return _chunk(
        tag, _chunk(b"bnid", struct.pack("<H", joint)), _chunk(b"tran", struct.pack("<7f", *rotation, *position))
    )


def mocopi_skeleton(leg):
    joints = (_joint(b"bndt", joint, (0, 0, 0, 1), (0, -leg / 2, 0)) for joint in range(27))
    return _mocopi_packet(_chunk(b"skdf", _chunk(b"bons", *joints)))


def mocopi_frame(number, root=(0, 0.97, 0), rotations=None):
    rotations = rotations or {}
    joints = (
        _joint(b"btdt", joint, rotations.get(joint, (0, 0, 0, 1)), (0, 0.1, 0) if joint else root)
        for joint in range(27)
    )
    return _mocopi_packet(
        _chunk(b"fram", _chunk(b"fnum", struct.pack("<I", number)), _chunk(b"time", bytes(4)), _chunk(b"btrs", *joints))
    )
