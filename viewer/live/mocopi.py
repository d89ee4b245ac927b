"""Sony's mocopi protocol. A packet is nested chunks, each a little-endian length, a four-letter tag and a payload."""

import math
import struct
from collections.abc import Iterator

import numpy as np

from viewer.live.pose import MAX_DISTANCE, MalformedPacketError, Pose, PoseSample
from viewer.math import quaternions as quat
from viewer.motion.humanoid import BONE, HUMANOID, SHIN_LENGTH, SIDES, THIGH_LENGTH

JOINT_COUNT = 27
_ARM, _LEG = ("Shoulder", "UpperArm", "LowerArm", "Hand"), ("UpperLeg", "LowerLeg", "Foot", "Toes")
_LIMBS = [side + bone for limb in (_ARM, _LEG) for side in SIDES for bone in limb]
# For each humanoid bone, the mocopi joints whose rotations multiply to give its own.
_BONE_JOINTS = {"hips": [0], "spine": [1, 2], "chest": [3, 4], "upperChest": [5, 6, 7], "neck": [8, 9], "head": [10]}
_BONE_JOINTS |= {bone: [joint] for joint, bone in enumerate(_LIMBS, 11)}
_LEFT_LEG_JOINTS = [20, 21]  # their offsets are the thigh and the shin


class MocopiDecoder:
    """Decodes one sender's packets into poses. It has the interface of `VmcDecoder`."""

    deadline = math.inf  # each packet is a whole pose, so `flush` is never due
    skipped_messages = 0  # a packet is read whole or not at all

    def __init__(self) -> None:
        self._scale = 1.0  # from the performer's leg length to the humanoid's
        self._transforms = np.zeros((JOINT_COUNT, 7))  # each a local rotation, then a position
        self._transforms[:, :4], self._transforms[0, 4:] = quat.IDENTITY, HUMANOID.offsets[0]

    def set_avatar_rest(self, rest: object) -> None:
        """Does nothing, since mocopi's skeleton is its own."""

    def feed(self, packet: bytes, now: float) -> list[PoseSample]:
        """Decodes a frame to a pose, or takes the scale from a skeleton definition. Raises `MalformedPacketError`."""
        chunks = dict(_parse_chunks(packet))
        if b"skdf" in chunks:
            skeleton = dict(_parse_chunks(chunks[b"skdf"]))
            rest = _parse_joints(skeleton.get(b"bons", b""), np.zeros((JOINT_COUNT, 7)))
            leg_length = float(quat.length(rest[_LEFT_LEG_JOINTS, 4:]).sum())
            self._scale = (THIGH_LENGTH + SHIN_LENGTH) / leg_length if 0.3 < leg_length < 1.5 else 1.0
            return []
        frame = dict(_parse_chunks(chunks.get(b"fram", b"")))
        if len(frame.get(b"fnum", b"")) != 4:
            raise MalformedPacketError
        self._transforms = _parse_joints(frame.get(b"btrs", b""), self._transforms)
        joint_rotations, rotations = quat.normalise(self._transforms[:, :4]), np.tile(quat.IDENTITY, (len(HUMANOID), 1))
        for bone, joints in _BONE_JOINTS.items():
            rotations[BONE[bone]] = quat.multiply(*joint_rotations[joints])
        pose = Pose(rotations.astype(np.float32), self._transforms[0, 4:] * self._scale)
        return [PoseSample(pose, now, int.from_bytes(frame[b"fnum"], "little"))]

    def flush(self, now: float) -> list[PoseSample]:
        return []


def _parse_chunks(data: bytes) -> Iterator[tuple[bytes, bytes]]:
    """Yields the tag and the payload of each chunk at one level."""
    start = 0
    while start < len(data):
        end = start + 8 + int.from_bytes(data[start : start + 4], "little")
        if end > len(data):
            raise MalformedPacketError
        yield data[start + 4 : start + 8], data[start + 8 : end]
        start = end


def _parse_joints(data: bytes, defaults: np.ndarray) -> np.ndarray:
    """Parses a list of joints to transforms (JOINT_COUNT, 7). Joints that it lacks are taken from `defaults`."""
    parsed = {}
    for fields in (dict(_parse_chunks(payload)) for tag, payload in _parse_chunks(data) if tag in (b"bndt", b"btdt")):
        if len(fields.get(b"bnid", b"")) != 2 or len(fields.get(b"tran", b"")) != 28:
            raise MalformedPacketError
        if (joint := int.from_bytes(fields[b"bnid"], "little")) < JOINT_COUNT:
            parsed[joint] = struct.unpack("<7f", fields[b"tran"])
    if not parsed:
        raise MalformedPacketError
    values, transforms = np.array([*parsed.values()]), defaults.copy()
    rotations, positions = np.abs(values[:, :4]), np.abs(values[:, 4:])
    if not ((positions < MAX_DISTANCE).all() and (rotations < 2).all() and (rotations.max(axis=-1) > 0.1).all()):
        raise MalformedPacketError  # NaN fails these tests too
    transforms[[*parsed]] = values
    return transforms
