"""Chooses the sensors of a take, lays them on the song and fits them to the water."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from scenes.jellyfish.water import HALF, HIGH, LOW, MIDDLE, RATE, ticks_in
from viewer.errors import about, file_error, quoted
from viewer.math import quaternions as quat
from viewer.math.filters import gaussian_smooth
from viewer.motion.markers import without_strays
from viewer.motion.take import Take
from viewer.scene.timing import Timing

log = logging.getLogger(__name__)

MAX_SENSORS = 100
MAX_TICKS = 5_000_000  # of all the sensors together
BODY_ENDS = ("head", "leftHand", "rightHand", "leftFoot", "rightFoot")
MOST_TIPS = 8  # of a skeleton that is no humanoid
LATE = 1.0  # seconds into the take, after which a sensor that is first seen swims in
RADII = (0.18, 0.72)  # metres
WIDENING = 2.0  # the most that a tall, narrow body is stretched sideways
STILL = 0.025  # metres; smaller motion is jitter, and is not blown up to fill the water
SLACK = 1.5  # metres outside the box, within which a track still counts as made in the water


@dataclass(frozen=True, eq=False)
class Track:
    name: str
    radius: float
    path: np.ndarray  # (ticks, 3) from `appears` on
    appears: float


def usual_sensors(take: Take) -> list[int]:
    """Every marker that is ever seen; the head, hands and feet of a body; the far ends of any other skeleton."""
    if take.gaps is not None:
        return np.flatnonzero(~take.gaps.all(axis=0)).tolist()
    skeleton, chosen = take.clip.skeleton, []
    for root, bones in zip(skeleton.roots, take.bone_maps, strict=True):
        tips = [joint for joint in skeleton.subtree(root) if not skeleton.children[joint]]
        ends = [root + bones[bone] for bone in BODY_ENDS if bone in bones] if bones else []
        chosen += ends or tips[:: -(-len(tips) // MOST_TIPS)]
    return chosen


def choose_sensors(take: Take, names: Sequence[str]) -> list[int]:
    """A name may be in any case, without its prefix, or the humanoid's own."""
    known = {bone.casefold(): joint for bone, joint in (take.bone_maps[0] or {}).items()}
    for spelling in (lambda name: name.rpartition(":")[2].casefold(), str.casefold, str):
        known |= {spelling(name): joint for joint, name in enumerate(take.clip.skeleton.names)}
    if unknown := [name for name in names if name not in known and name.casefold() not in known]:
        raise file_error(take.path, f"it has no sensor {quoted(unknown[0])}. `beatstage info` lists its names.")
    chosen = [*dict.fromkeys(known[name if name in known else name.casefold()] for name in names)] or usual_sensors(
        take
    )
    if len(chosen) > MAX_SENSORS:
        problem = f"{len(chosen)} sensors are over the limit of {MAX_SENSORS} jellyfish"
        raise file_error(take.path, f"{problem}. Choose some with --sensors.")
    return chosen


def lay_tracks(
    take: Take, sensors: list[int], timing: Timing, duration: float, smoothing: float, repeat: bool
) -> list[Track]:
    """`smoothing` is in seconds. One that does not `repeat`, to and fro, ends where its take does."""
    times = np.arange(ticks_in(duration if repeat else min(duration, max(timing.finish, 0) + 2))) / RATE
    if ticks_in(duration) * len(sensors) > MAX_TICKS:
        problem = f"{len(sensors)} sensors may swim for {MAX_TICKS / RATE / len(sensors) / 60:.0f} minutes at most"
        raise file_error(take.path, f"{problem}. Choose fewer with --sensors, or a shorter song.")
    if repeat:
        length = timing.finish - timing.offset
        times = timing.finish - np.abs(np.maximum(times - timing.offset, 0) % (2 * length) - length)
    take_times = timing.take_time(times)
    blocks = np.array_split(take_times, len(take_times) // 10_000 + 1)
    paths = np.concatenate([take.clip.positions_at(block)[:, sensors] for block in blocks]).astype(float)
    paths = gaussian_smooth(paths, smoothing * RATE) if smoothing * RATE > 0.2 else paths
    paths = paths if (paths > LOW - SLACK).all() and (paths < HIGH + SLACK).all() else _fitted(paths)

    tracks = []
    for index, (sensor, radius) in enumerate(zip(sensors, _radii(paths), strict=True)):
        name, first = take.clip.skeleton.names[sensor], 0
        if take.gaps is not None:
            if take.gaps[:, sensor].all():
                log.warning(about(take.path, f"{quoted(name)} is never seen, so its jellyfish keeps to the middle."))
            elif (seen := take.gaps[:, sensor].argmin() / take.clip.fps) > timing.start + LATE:
                first = int(np.clip(timing.song_time(seen) * RATE, 0, len(paths) - 2))
        tracks.append(Track(name, float(radius), paths[first:, index], first / RATE))
    return tracks


def _fitted(paths: np.ndarray) -> np.ndarray:
    """Scaled to fill the box, with its wider side to the viewer. Travel shrinks more, so a walk stays large."""
    body = without_strays(paths)
    travel = gaussian_smooth(paths[:, body].mean(axis=1, keepdims=True), 0.5 * RATE) * (1, 0, 1) * (len(body) > 2)
    own = paths - travel
    low, high = np.percentile(own[:, body].reshape(-1, 3), [0.5, 99.5], axis=0)
    own, half = own - (low + high) / 2, (high - low) / 2
    travel = travel - (travel.min(axis=0) + travel.max(axis=0)) / 2
    if half[2] > 1.2 * half[0]:
        own, travel, half = own[..., ::-1] * (1, 1, -1), travel[..., ::-1] * (1, 1, -1), half[::-1]
    filling = HALF / np.maximum(half, STILL)
    scale = filling.min() * np.array([np.clip(0.7 * filling[0] / filling.min(), 1, WIDENING), 1, 1])
    room = np.maximum(HALF - scale * half, 0)
    fitted = own * scale + travel * np.minimum(scale, room / np.maximum(travel.max(axis=(0, 1)), 1e-6))
    beyond = np.maximum(np.abs(fitted) - HALF, 0)
    return MIDDLE + fitted - np.sign(fitted) * (beyond - np.tanh(beyond))


def _radii(paths: np.ndarray) -> np.ndarray:
    """(sensors,) Markers that crowd each other get small bells."""
    sample = paths[:: len(paths) // 100 + 1]
    distances = quat.length(sample[:, :, None] - sample[:, None]) + np.diag(np.full(paths.shape[1], np.inf))
    radii = np.clip(0.5 * np.sort(distances.min(axis=2), axis=0)[len(sample) // 2], *RADII)
    return np.minimum(radii, 1.6 * np.median(radii))
