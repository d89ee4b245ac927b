"""Sony mocopi's packets: chunks of a little-endian length, a four-letter tag and a payload, which nest."""

import math
import struct
from collections.abc import Iterator

import numpy as np

from viewer.live.pose import Arrival, MalformedError, Pose, check_transforms
from viewer.math import quaternions as quat
from viewer.motion.humanoid import BONE, HUMANOID, SHIN_LENGTH, SIDES, THIGH_LENGTH

JOINTS = 27
_ARM, _LEG = ("Shoulder", "UpperArm", "LowerArm", "Hand"), ("UpperLeg", "LowerLeg", "Foot", "Toes")
_LIMBS = [side + bone for limb in (_ARM, _LEG) for side in SIDES for bone in limb]
_SOURCES = {"hips": [0], "spine": [1, 2], "chest": [3, 4], "upperChest": [5, 6, 7], "neck": [8, 9], "head": [10]} | {
    bone: [joint] for joint, bone in enumerate(_LIMBS, 11)
}
"""For each of our bones, the joints whose turns add up to its own."""
_LEFT_LEG = [20, 21]  # the joints whose offsets are the thigh and the shin


class MocopiDecoder:
    deadline = math.inf  # each packet is a whole pose
    skipped = 0  # and is read whole or not at all

    def __init__(self) -> None:
        self._scale = 1.0  # from the performer's legs to the humanoid's
        self._rows = np.zeros((JOINTS, 7))
        self._rows[:, :4], self._rows[0, 4:] = quat.IDENTITY, HUMANOID.offsets[0]

    def feed(self, packet: bytes, now: float) -> list[Arrival]:
        parts = dict(_chunks(packet))
        if b"skdf" in parts:
            rows = _joints(dict(_chunks(parts[b"skdf"])).get(b"bons", b""), np.zeros((JOINTS, 7)))
            leg = float(quat.length(rows[_LEFT_LEG, 4:]).sum())
            self._scale = (THIGH_LENGTH + SHIN_LENGTH) / leg if 0.3 < leg < 1.5 else 1.0
            return []
        frame = dict(_chunks(parts.get(b"fram", b"")))
        if len(frame.get(b"fnum", b"")) != 4:
            raise MalformedError
        self._rows = _joints(frame.get(b"btrs", b""), self._rows.copy())
        turns, rotations = quat.normalise(self._rows[:, :4]), np.tile(quat.IDENTITY, (len(HUMANOID), 1))
        for bone, joints in _SOURCES.items():
            rotations[BONE[bone]] = quat.multiply(*turns[joints])
        pose = Pose(rotations.astype(np.float32), self._rows[0, 4:] * self._scale)
        return [Arrival(pose, now, int.from_bytes(frame[b"fnum"], "little"))]

    def flush(self, now: float) -> list[Arrival]:
        return []


def _chunks(data: bytes) -> Iterator[tuple[bytes, bytes]]:
    start = 0
    while start < len(data):
        end = start + 8 + int.from_bytes(data[start : start + 4], "little")
        if end > len(data):
            raise MalformedError
        yield data[start + 4 : start + 8], data[start + 8 : end]
        start = end


def _joints(data: bytes, rows: np.ndarray) -> np.ndarray:
    """Fills `rows` (JOINTS, 7), each a quaternion and then a position, from a list of joints."""
    found = {}
    for fields in (dict(_chunks(payload)) for tag, payload in _chunks(data) if tag in (b"bndt", b"btdt")):
        if len(fields.get(b"bnid", b"")) != 2 or len(fields.get(b"tran", b"")) != 28:
            raise MalformedError
        if (joint := int.from_bytes(fields[b"bnid"], "little")) < JOINTS:
            found[joint] = struct.unpack("<7f", fields[b"tran"])
    if not found:
        raise MalformedError
    values = np.array([*found.values()])
    check_transforms(values[:, 4:], values[:, :4])
    rows[[*found]] = values
    return rows
