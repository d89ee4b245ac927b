"""The VMC protocol: OSC messages with Unity's bone names and left-handed axes."""

import math
from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from pythonosc.osc_bundle_builder import IMMEDIATELY, OscBundleBuilder
from pythonosc.osc_message import OscMessage, ParseError
from pythonosc.osc_message_builder import build_msg

from viewer.live.face import FaceArrival, FaceCollector, Shapes
from viewer.live.pose import AT_EASE, FARTHEST, Arrival, MalformedError, Pose
from viewer.math import quaternions as quat
from viewer.motion.humanoid import HUMANOID
from viewer.motion.retarget.rest_pose import RestPose, estimate_rest_pose, normalised_rest_pose

ROOT_ADDRESS, BONE_ADDRESS = "/VMC/Ext/Root/Pos", "/VMC/Ext/Bone/Pos"
SHAPE_ADDRESS, APPLY_ADDRESS = "/VMC/Ext/Blend/Val", "/VMC/Ext/Blend/Apply"
# Seconds with no message:
PAUSE = 0.003  # after which a bone out of order starts a new pose
QUIET = 0.012  # after which a sender's first pose is complete
OVERDUE = 0.03  # after which the bones that a later one lacks are lost

FORGET = 1.0  # seconds after which a bone is no longer waited for
JUST_NOW = 0.06  # seconds; a bone that came within this, and not again, was lost on the way
MESSAGES_A_BUNDLE = 16  # so that one fits in a network's packet
DEEPEST = 8  # bundles within bundles
LEAST_QUATERNION = 1e-6  # in length; any other is normalised
OTHER_MODEL = 0.01  # metres by which a bone's offset changes when the sender loads another model
MANNEQUIN = normalised_rest_pose(np.ones(len(HUMANOID), bool), HUMANOID.offsets)

_FLIP = np.array([-1, 1, 1, 1, -1, -1, 1])  # of a position and a quaternion, between Unity's axes and ours
_NAMES = [
    name[0].upper() + name[1:].replace("ThumbProximal", "ThumbIntermediate").replace("Metacarpal", "Proximal")
    for name in HUMANOID.names
]
_BONES = {name.lower(): bone for bone, name in enumerate(_NAMES)}
_ROOT = len(HUMANOID)  # its row, after the bones'


class VmcDecoder:
    """One sender's messages, as poses and faces."""

    def __init__(self) -> None:
        self._pose, self._face = _PoseCollector(), FaceCollector()
        self.skipped = 0  # malformed messages in the last packet

    def expect(self, rest: RestPose | None) -> None:
        """The avatar on show, which may be the sender's model too."""
        self._pose.expect(rest)

    @property
    def deadline(self) -> float:
        """At which `flush` is due."""
        return min(self._pose.deadline, self._face.deadline)

    def feed(self, packet: bytes, now: float) -> list[Arrival | FaceArrival]:
        """A malformed message costs only itself."""
        rows, values, shapes, self.skipped = [], [], list[tuple[str, float] | None](), 0
        for content in _messages(packet, 0):
            try:
                if not content.startswith(b"/"):
                    raise MalformedError
                if _is_to(content, BONE_ADDRESS) or _is_to(content, ROOT_ADDRESS):
                    name, numbers = _transform(content)
                    if (row := _ROOT if _is_to(content, ROOT_ADDRESS) else _BONES.get(name.lower())) is not None:
                        rows.append(row)
                        values.append(numbers)
                elif _is_to(content, SHAPE_ADDRESS):
                    name, (weight,) = _arguments(content, 1)
                    shapes.append((name, weight))
                elif _is_to(content, APPLY_ADDRESS):
                    shapes.append(None)
            except MalformedError:
                self.skipped += 1
        arrivals: list[Arrival | FaceArrival] = [*self._pose.feed(rows, np.reshape(values, (-1, 7)) * _FLIP, now)]
        for shape in shapes:
            arrivals += self._face.set(*shape, now) if shape else self._face.apply(now)
        return arrivals

    def flush(self, now: float) -> list[Arrival | FaceArrival]:
        return [arrival for each in (self._pose, self._face) if each.deadline <= now for arrival in each.flush()]


class _PoseCollector:
    """Nothing marks the end of a pose.

    It is whole when its usual bones have all come, and cut short when they start again or stay away.
    """

    def __init__(self) -> None:
        self.deadline = math.inf  # at which `flush` is due
        self._rows = np.zeros((_ROOT + 1, 7))
        self._rows[:, 3:] = [*AT_EASE.rotations, quat.IDENTITY]
        self._pending: list[int] = []
        self._started = self._heard = 0.0
        self._seen: dict[int, float] = {}  # when each row last came, in an earlier pose
        self._ranks: dict[int, int] = {}  # in the sender's order
        self._expected: RestPose | None = None
        self._rest: RestPose | None = None  # of the sender's model, unless it is normalised and unknown
        self._offsets: np.ndarray | None = None  # of its bones, when that was settled

    def expect(self, rest: RestPose | None) -> None:
        self._expected, self._offsets = rest, None

    def feed(self, rows: list[int], values: np.ndarray, now: float) -> list[Arrival]:
        if not rows:
            return []
        ranks = [self._ranks.get(row, math.nan) for row in (*self._pending[-1:], rows[0])]
        arrivals = self.flush() if ranks[-1] < ranks[0] and now > self._heard + PAUSE else []
        for row, own in zip(rows, values, strict=True):
            if row in self._pending:
                arrivals += self.flush()
            self._started = self._started if self._pending else now
            self._pending.append(row)
            self._rows[row] = own
        expected = {row for row, time in self._seen.items() if time > now - FORGET}
        self._heard, self.deadline = now, now + (OVERDUE if expected else QUIET)
        return arrivals + (self.flush() if expected and expected.issubset(self._pending) else [])

    def flush(self) -> list[Arrival]:
        pending, self._pending, self.deadline = self._pending, [], math.inf
        if not pending:
            return []
        if len(pending) > len(self._ranks):
            self._ranks = {row: rank for rank, row in enumerate(pending)}
        recent = {row for row, time in self._seen.items() if time > self._started - JUST_NOW}
        lost = tuple(recent - {*pending, _ROOT})
        self._seen |= dict.fromkeys(pending, self._started)
        rotations, (hips, *_, root) = quat.normalise(self._rows[:, 3:]), self._rows[:, :3]
        if rest := self._rest_pose(rotations[:_ROOT]):
            turns, hips = rest.to_normalised(rotations[:_ROOT], hips)
            rotations[:_ROOT][rest.has_bone] = turns[rest.has_bone]
            root = root * rest.scale
        hips = root + quat.rotate(rotations[_ROOT], hips if hips.any() else AT_EASE.hips)
        rotations[0] = quat.multiply(rotations[_ROOT], rotations[0])
        return [Arrival(Pose(rotations[:_ROOT].astype(np.float32), hips), self._started, lost=lost)]

    def _rest_pose(self, rotations: np.ndarray) -> RestPose | None:
        """The protocol sends none, and VRM 1.0 senders' rotations depend on it. The bones' offsets give it away."""
        offsets = self._rows[:_ROOT, :3].copy()
        if self._offsets is None or np.abs(offsets - self._offsets)[1:].max() > OTHER_MODEL:
            self._offsets, has = offsets, np.isin(range(_ROOT), [*self._seen])
            if self._expected and self._expected.matches_limbs(has, offsets):
                self._rest = replace(self._expected, has_bone=has & self._expected.has_bone)
            else:
                self._rest = estimate_rest_pose(has, offsets, rotations)
        return self._rest


def encode(pose: Pose, seconds: float, shapes: Shapes | None = None, rest: RestPose = MANNEQUIN) -> list[bytes]:
    """The packets of one pose and its face. `seconds` is the sender's own clock.

    Receivers set each bone's node to what is sent, so the offsets and the axes are those of the model with that `rest`.
    """
    rotations, hips = rest.to_original(pose.rotations, pose.hips)
    rows = (np.column_stack([[hips, *rest.offsets[1:]], rotations]) * _FLIP).tolist()
    messages = [build_msg(ROOT_ADDRESS, ["root", 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 1.0])]
    messages += [build_msg(BONE_ADDRESS, [_NAMES[bone], *rows[bone]]) for bone in np.flatnonzero(rest.has_bone)]
    if shapes:
        messages += [build_msg(SHAPE_ADDRESS, [name, float(weight)]) for name, weight in shapes.items()]
        messages += [build_msg(APPLY_ADDRESS, [])]
    messages += [build_msg("/VMC/Ext/OK", [1]), build_msg("/VMC/Ext/T", [float(seconds)])]
    packets = []
    for start in range(0, len(messages), MESSAGES_A_BUNDLE):
        bundle = OscBundleBuilder(IMMEDIATELY)
        for message in messages[start : start + MESSAGES_A_BUNDLE]:
            bundle.add_content(message)
        packets.append(bundle.build().dgram)
    return packets


def _is_to(message: bytes, address: str) -> bool:
    return message.startswith(f"{address}\0".encode())


def _arguments(message: bytes, count: int) -> tuple[str, list[float]]:
    """A name and so many numbers. Any more are ignored."""
    try:
        name, *numbers = OscMessage(message).params[: 1 + count]
    except (ParseError, ValueError):
        raise MalformedError from None
    if not (isinstance(name, str) and len(numbers) == count and all(type(it) in (int, float) for it in numbers)):
        raise MalformedError
    return name, numbers


def _transform(message: bytes) -> tuple[str, list[float]]:
    """A name, then a position and a quaternion of any length. NaN is refused, and so is what no tracker means."""
    name, numbers = _arguments(message, 7)
    length = math.hypot(*numbers[3:])
    if not (math.hypot(*numbers[:3]) < FARTHEST and LEAST_QUATERNION < length < math.inf):
        raise MalformedError
    return name, [*numbers[:3], *(part / length for part in numbers[3:])]


def _messages(packet: bytes, depth: int) -> Iterator[bytes]:
    """The messages, and whatever stands where one should.

    python-osc's own walk through a bundle never ends if a size in it is negative.
    """
    if not packet.startswith(b"#bundle\0") or len(packet) < 16 or depth > DEEPEST:
        yield packet
        return
    start = 16
    while start < len(packet):
        end = start + 4 + int.from_bytes(packet[start : start + 4])
        yield from _messages(packet[start + 4 : end] if end <= len(packet) else b"", depth + 1)
        start = end
