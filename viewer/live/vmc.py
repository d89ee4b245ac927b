"""The Virtual Motion Capture (VMC) protocol: OSC messages with Unity's bone names and left-handed axes."""

import math
from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from pythonosc.osc_bundle_builder import IMMEDIATELY, OscBundleBuilder
from pythonosc.osc_message import OscMessage, ParseError
from pythonosc.osc_message_builder import build_msg

from viewer.live.face import BlendShapes, FaceAssembler, FaceSample
from viewer.live.pose import AT_EASE, MAX_DISTANCE, MalformedPacketError, Pose, PoseSample
from viewer.math import quaternions as quat
from viewer.motion.humanoid import HUMANOID
from viewer.motion.retarget.rest_pose import RestPose, estimate_rest_pose, normalised_rest_pose

ROOT_ADDRESS, BONE_ADDRESS = "/VMC/Ext/Root/Pos", "/VMC/Ext/Bone/Pos"
SHAPE_ADDRESS, APPLY_ADDRESS = "/VMC/Ext/Blend/Val", "/VMC/Ext/Blend/Apply"
MESSAGES_PER_BUNDLE = 16  # so that a bundle fits in one network packet
MAX_BUNDLE_DEPTH = 8
MIN_QUATERNION_LENGTH = 1e-6  # any longer one is normalised
MODEL_CHANGE_DISTANCE = 0.01  # metres; a larger change in a bone's offset means that the sender has another model
# Seconds with no message:
MIN_POSE_GAP = 0.003  # after which a bone out of order starts a new pose
FIRST_POSE_TIMEOUT = 0.012  # after which a sender's first pose is complete
POSE_TIMEOUT = 0.03  # after which a later pose is completed without its missing bones
# Seconds since a bone last arrived:
LOST_BONE_WINDOW = 0.06  # within which its absence from a pose means a lost packet
BONE_EXPIRY = 1.0  # after which it is no longer waited for

MANNEQUIN_REST = normalised_rest_pose(np.ones(len(HUMANOID), bool), HUMANOID.offsets)
_UNITY_SIGNS = np.array([-1, 1, 1, 1, -1, -1, 1])  # convert a position and a rotation to or from Unity's axes
_UNITY_NAMES = [
    name[0].upper() + name[1:].replace("ThumbProximal", "ThumbIntermediate").replace("Metacarpal", "Proximal")
    for name in HUMANOID.names
]
_BONE_INDICES = {name.lower(): bone for bone, name in enumerate(_UNITY_NAMES)}
_ROOT = len(HUMANOID)  # the model's root is indexed as one more bone, after the others


def encode(pose: Pose, time: float, shapes: BlendShapes | None = None, rest: RestPose = MANNEQUIN_REST) -> list[bytes]:
    """Encodes one pose and its face as UDP packets. `time` is the sender's own clock, in seconds.

    Receivers set each bone's node to what is sent, so the offsets and the axes are those of the model with that `rest`.
    """
    rotations, hips = rest.to_original(pose.rotations, pose.hips)
    transforms = (np.column_stack([[hips, *rest.offsets[1:]], rotations]) * _UNITY_SIGNS).tolist()
    messages = [build_msg(ROOT_ADDRESS, ["root", 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 1.0])]
    for bone in np.flatnonzero(rest.has_bone):
        messages.append(build_msg(BONE_ADDRESS, [_UNITY_NAMES[bone], *transforms[bone]]))
    if shapes:
        messages += [build_msg(SHAPE_ADDRESS, [name, float(weight)]) for name, weight in shapes.items()]
        messages += [build_msg(APPLY_ADDRESS, [])]
    messages += [build_msg("/VMC/Ext/OK", [1]), build_msg("/VMC/Ext/T", [float(time)])]
    packets = []
    for start in range(0, len(messages), MESSAGES_PER_BUNDLE):
        bundle = OscBundleBuilder(IMMEDIATELY)
        for message in messages[start : start + MESSAGES_PER_BUNDLE]:
            bundle.add_content(message)
        packets.append(bundle.build().dgram)
    return packets


class VmcDecoder:
    """Decodes one sender's packets into poses and faces. A sample may span several packets."""

    def __init__(self) -> None:
        self._poses, self._faces = _PoseAssembler(), FaceAssembler()
        self.skipped_messages = 0  # the malformed ones in the last packet

    @property
    def deadline(self) -> float:
        """The time at which `flush` is due."""
        return min(self._poses.deadline, self._faces.deadline)

    def set_avatar_rest(self, rest: RestPose | None) -> None:
        """Gives the rest pose of the avatar on show, which may be the sender's model too."""
        self._poses.set_avatar_rest(rest)

    def feed(self, packet: bytes, now: float) -> list[PoseSample | FaceSample]:
        """Returns the samples that a packet completes. A malformed message is skipped, and the others still count."""
        bones, transforms, self.skipped_messages = [], [], 0
        shapes: list[tuple[str, float] | None] = []  # None stands for Apply
        for message in _split_messages(packet, 0):
            try:
                if not message.startswith(b"/"):
                    raise MalformedPacketError
                if (is_root := _has_address(message, ROOT_ADDRESS)) or _has_address(message, BONE_ADDRESS):
                    name, transform = _parse_transform(message)
                    if (bone := _ROOT if is_root else _BONE_INDICES.get(name.lower())) is not None:
                        bones.append(bone)
                        transforms.append(transform)
                elif _has_address(message, SHAPE_ADDRESS):
                    name, (weight,) = _parse_arguments(message, 1)
                    shapes.append((name, weight))
                elif _has_address(message, APPLY_ADDRESS):
                    shapes.append(None)
            except MalformedPacketError:
                self.skipped_messages += 1
        samples: list[PoseSample | FaceSample] = []
        samples += self._poses.feed(bones, np.reshape(transforms, (-1, 7)) * _UNITY_SIGNS, now)
        for shape in shapes:
            samples += self._faces.set(*shape, now) if shape else self._faces.apply(now)
        return samples

    def flush(self, now: float) -> list[PoseSample | FaceSample]:
        """Completes and returns the samples whose deadline has passed."""
        return [sample for part in (self._poses, self._faces) if part.deadline <= now for sample in part.flush()]


class _PoseAssembler:
    """Assembles bone messages into poses, though nothing in VMC marks the end of one.

    A pose is complete when all the sender's usual bones have arrived. It is cut short when the bones start over, or by
    a timeout. `feed` and `flush` return the poses that they completed.
    """

    def __init__(self) -> None:
        self.deadline = math.inf  # at which `flush` is due
        self._transforms = np.zeros((_ROOT + 1, 7))  # each bone's latest local position and rotation
        self._transforms[:, 3:] = [*AT_EASE.rotations, quat.IDENTITY]
        self._pending: list[int] = []  # the bones of the pose in progress
        self._pose_time = self._last_arrival = 0.0
        self._bone_times: dict[int, float] = {}  # the time of the last completed pose that had each bone
        self._bone_order: dict[int, int] = {}  # each bone's place in the sender's order
        self._avatar_rest: RestPose | None = None
        self._sender_rest: RestPose | None = None  # None if its model is unknown and its rotations are normalised
        self._sender_offsets: np.ndarray | None = None  # from which `_sender_rest` was found

    def set_avatar_rest(self, rest: RestPose | None) -> None:
        self._avatar_rest, self._sender_offsets = rest, None

    def feed(self, bones: list[int], transforms: np.ndarray, now: float) -> list[PoseSample]:
        if not bones:
            return []
        order = [self._bone_order.get(bone, math.nan) for bone in (*self._pending[-1:], bones[0])]
        samples = self.flush() if order[-1] < order[0] and now > self._last_arrival + MIN_POSE_GAP else []
        for bone, transform in zip(bones, transforms, strict=True):
            if bone in self._pending:
                samples += self.flush()
            self._pose_time = self._pose_time if self._pending else now
            self._pending.append(bone)
            self._transforms[bone] = transform
        expected = {bone for bone, time in self._bone_times.items() if time > now - BONE_EXPIRY}
        self._last_arrival, self.deadline = now, now + (POSE_TIMEOUT if expected else FIRST_POSE_TIMEOUT)
        return samples + (self.flush() if expected and expected.issubset(self._pending) else [])

    def flush(self) -> list[PoseSample]:
        bones, self._pending, self.deadline = self._pending, [], math.inf
        if not bones:
            return []
        if len(bones) > len(self._bone_order):
            self._bone_order = {bone: index for index, bone in enumerate(bones)}
        recent = {bone for bone, time in self._bone_times.items() if time > self._pose_time - LOST_BONE_WINDOW}
        self._bone_times |= dict.fromkeys(bones, self._pose_time)
        return [PoseSample(self._build_pose(), self._pose_time, lost_bones=tuple(recent - {*bones, _ROOT}))]

    def _build_pose(self) -> Pose:
        """Normalises the latest transforms against the sender's rest pose, and folds its root into the hips."""
        rotations, (hips, *_, root_position) = quat.normalise(self._transforms[:, 3:]), self._transforms[:, :3]
        if rest := self._find_sender_rest(rotations[:_ROOT]):
            normalised, hips = rest.to_normalised(rotations[:_ROOT], hips)
            rotations[:_ROOT][rest.has_bone] = normalised[rest.has_bone]
            root_position = root_position * rest.scale
        hips = root_position + quat.rotate(rotations[_ROOT], hips if hips.any() else AT_EASE.hips)
        rotations[0] = quat.multiply(rotations[_ROOT], rotations[0])
        return Pose(rotations[:_ROOT].astype(np.float32), hips)

    def _find_sender_rest(self, rotations: np.ndarray) -> RestPose | None:
        """Infers the sender's rest pose from its bones' offsets. VMC sends none, but VRM 1.0 rotations depend on it."""
        offsets = self._transforms[:_ROOT, :3].copy()
        if self._sender_offsets is None or np.abs(offsets - self._sender_offsets)[1:].max() > MODEL_CHANGE_DISTANCE:
            self._sender_offsets, is_sent = offsets, np.isin(range(_ROOT), [*self._bone_times])
            if self._avatar_rest and self._avatar_rest.matches_limbs(is_sent, offsets):
                self._sender_rest = replace(self._avatar_rest, has_bone=is_sent & self._avatar_rest.has_bone)
            else:
                self._sender_rest = estimate_rest_pose(is_sent, offsets, rotations)
        return self._sender_rest


def _split_messages(packet: bytes, depth: int) -> Iterator[bytes]:
    """Yields the messages in a packet's nested bundles, unparsed. A truncated element gives empty bytes."""
    if not packet.startswith(b"#bundle\0") or len(packet) < 16 or depth > MAX_BUNDLE_DEPTH:
        yield packet
        return
    start = 16
    while start < len(packet):  # by hand, since python-osc's bundle parser never returns if a size is negative
        end = start + 4 + int.from_bytes(packet[start : start + 4])
        yield from _split_messages(packet[start + 4 : end] if end <= len(packet) else b"", depth + 1)
        start = end


def _has_address(message: bytes, address: str) -> bool:
    return message.startswith(f"{address}\0".encode())


def _parse_arguments(message: bytes, count: int) -> tuple[str, list[float]]:
    """Parses a name and `count` numbers. Further arguments are ignored."""
    try:
        name, *numbers = OscMessage(message).params[: 1 + count]
    except (ParseError, ValueError):
        raise MalformedPacketError from None
    if not (isinstance(name, str) and len(numbers) == count and all(type(value) in (int, float) for value in numbers)):
        raise MalformedPacketError
    return name, numbers


def _parse_transform(message: bytes) -> tuple[str, list[float]]:
    """Parses a name, a position and a quaternion, which it normalises. NaN and impossible values are refused."""
    name, numbers = _parse_arguments(message, 7)
    length = math.hypot(*numbers[3:])
    if not (math.hypot(*numbers[:3]) < MAX_DISTANCE and MIN_QUATERNION_LENGTH < length < math.inf):
        raise MalformedPacketError
    return name, [*numbers[:3], *(part / length for part in numbers[3:])]
