"""Paths for jellyfish from recorded motion: the sensors of a take, or a stroke of the pointer.

A sensor is a marker or a joint. A stroke is stored in the settings as a line of text, called a performance.
"""

import logging
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from scenes.jellyfish.swimming import BOX_CENTRE, BOX_HALF_SIZE, BOX_MAX, BOX_MIN, TICK_RATE, tick_count
from viewer.errors import UserError, about, file_error, quoted
from viewer.motion import quaternions as quat
from viewer.motion.markers import resampled, without_strays
from viewer.motion.signals import smoothed
from viewer.motion.take import Take
from viewer.music.sound import MAX_SECONDS
from viewer.scene.protocol import Stroke
from viewer.scene.timing import Timing

log = logging.getLogger(__name__)

MAX_SENSORS = 100
MAX_TICKS = 5_000_000  # of all the sensors together
END_EFFECTORS = ("head", "leftHand", "rightHand", "leftFoot", "rightFoot")
MAX_LEAF_JOINTS = 8  # that swim by default, of a skeleton that is no humanoid
LATE_ENTRY = 1.0  # seconds into the take; a sensor first seen after that fades in then, and is not there from the start
RADIUS_RANGE = (0.18, 0.72)  # of a bell, in metres
MAX_WIDENING = 2.0  # the factor by which a tall, narrow body may be stretched sideways
MIN_HALF_SIZE = 0.025  # metres; smaller motion is jitter, and is not scaled up to fill the box
BOX_TOLERANCE = 1.5  # metres; a take that stays this near the box was saved from this scene, and is not fitted again

PERFORMANCE_RATE = 15  # stored positions a second
PERFORMANCE_SMOOTHING = 0.09  # seconds
PERFORMANCE_DEPTHS = (0.0, -1.7, 1.7, -0.85, 0.85)  # metres towards the viewer, used in turn so that jellyfish can pass
POINTER_MARGIN = np.array([1.2, 1.2, 0])  # metres outside the box that the pointer may reach


@dataclass(frozen=True, eq=False)
class SensorTrack:
    """One sensor's path through the box, and the size of its jellyfish."""

    name: str
    radius: float
    path: np.ndarray  # (ticks, 3) from `start_time` on
    start_time: float


def choose_sensors(take: Take, names: Sequence[str]) -> list[int]:
    """The indices of the named sensors, or of the default ones if there are no names.

    A name may be in any case, without its namespace prefix, or that of a humanoid bone.
    """
    indices = {bone.casefold(): joint for bone, joint in (take.bone_maps[0] or {}).items()}
    for spelling in (lambda name: name.rpartition(":")[2].casefold(), str.casefold, str):
        indices |= {spelling(name): joint for joint, name in enumerate(take.clip.skeleton.names)}
    if unknown := [name for name in names if name not in indices and name.casefold() not in indices]:
        raise file_error(take.path, f"it has no sensor {quoted(unknown[0])}. `beatstage info` lists its names.")
    named = dict.fromkeys(indices[name if name in indices else name.casefold()] for name in names)
    sensors = [*named] or _default_sensors(take)
    if len(sensors) > MAX_SENSORS:
        problem = f"{len(sensors)} sensors are over the limit of {MAX_SENSORS} jellyfish"
        raise file_error(take.path, f"{problem}. Choose some with --sensors.")
    return sensors


def sensor_tracks(
    take: Take, sensors: list[int], timing: Timing, duration: float, smoothing: float, repeat: bool
) -> list[SensorTrack]:
    """Samples the sensors in song time, smooths them over `smoothing` seconds, and fits them to the box.

    With `repeat` the take plays to and fro for the whole `duration`. Otherwise the tracks end soon after it does.
    """
    times = np.arange(tick_count(duration if repeat else min(duration, max(timing.finish, 0) + 2))) / TICK_RATE
    if tick_count(duration) * len(sensors) > MAX_TICKS:
        problem = f"{len(sensors)} sensors may swim for {MAX_TICKS / TICK_RATE / len(sensors) / 60:.0f} minutes at most"
        raise file_error(take.path, f"{problem}. Choose fewer with --sensors, or a shorter song.")
    if repeat:
        length = timing.finish - timing.offset
        times = timing.finish - np.abs(np.maximum(times - timing.offset, 0) % (2 * length) - length)
    take_times = timing.take_time(times)
    blocks = np.array_split(take_times, len(take_times) // 10_000 + 1)
    paths = np.concatenate([take.clip.positions_at(block)[:, sensors] for block in blocks]).astype(float)
    if smoothing * TICK_RATE > 0.2:
        paths = smoothed(paths, smoothing * TICK_RATE)
    if not ((paths > BOX_MIN - BOX_TOLERANCE).all() and (paths < BOX_MAX + BOX_TOLERANCE).all()):
        paths = _fit_to_box(paths)

    tracks = []
    for index, (sensor, radius) in enumerate(zip(sensors, _bell_radii(paths), strict=True)):
        name, first_tick = take.clip.skeleton.names[sensor], 0
        if take.gaps is not None:
            if take.gaps[:, sensor].all():
                log.warning(about(take.path, f"{quoted(name)} is never seen, so its jellyfish keeps to the middle."))
            elif (first_seen := take.gaps[:, sensor].argmin() / take.clip.fps) > timing.start + LATE_ENTRY:
                first_tick = int(np.clip(timing.song_time(first_seen) * TICK_RATE, 0, len(paths) - 2))
        tracks.append(SensorTrack(name, float(radius), paths[first_tick:, index], first_tick / TICK_RATE))
    return tracks


def _default_sensors(take: Take) -> list[int]:
    """Every marker that is ever seen; or each humanoid's head, hands and feet; or some of a skeleton's leaf joints."""
    if take.gaps is not None:
        return np.flatnonzero(~take.gaps.all(axis=0)).tolist()
    skeleton, sensors = take.clip.skeleton, []
    for root, bones in zip(skeleton.roots, take.bone_maps, strict=True):
        leaves = [joint for joint in skeleton.subtree(root) if not skeleton.children[joint]]
        ends = [root + bones[bone] for bone in END_EFFECTORS if bone in bones] if bones else []
        sensors += ends or leaves[:: -(-len(leaves) // MAX_LEAF_JOINTS)]
    return sensors


def _fit_to_box(paths: np.ndarray) -> np.ndarray:
    """Scales paths (ticks, sensors, 3) to fill the box, with their wider side to the viewer.

    The body's travel across the floor shrinks more than its motion about itself, so that a walk stays large.
    """
    body = without_strays(paths)
    travel = smoothed(paths[:, body].mean(axis=1, keepdims=True), 0.5 * TICK_RATE) * (1, 0, 1) * (len(body) > 2)
    local = paths - travel
    low, high = np.percentile(local[:, body].reshape(-1, 3), [0.5, 99.5], axis=0)
    local, half_size = local - (low + high) / 2, (high - low) / 2
    travel = travel - (travel.min(axis=0) + travel.max(axis=0)) / 2
    if half_size[2] > 1.2 * half_size[0]:  # a quarter turn
        local, travel, half_size = local[..., ::-1] * (1, 1, -1), travel[..., ::-1] * (1, 1, -1), half_size[::-1]
    max_scales = BOX_HALF_SIZE / np.maximum(half_size, MIN_HALF_SIZE)
    scale = max_scales.min() * np.array([np.clip(0.7 * max_scales[0] / max_scales.min(), 1, MAX_WIDENING), 1, 1])
    room = np.maximum(BOX_HALF_SIZE - scale * half_size, 0)
    fitted = local * scale + travel * np.minimum(scale, room / np.maximum(travel.max(axis=(0, 1)), 1e-6))
    excess = np.maximum(np.abs(fitted) - BOX_HALF_SIZE, 0)  # softly limited to a metre
    return BOX_CENTRE + fitted - np.sign(fitted) * (excess - np.tanh(excess))


def _bell_radii(paths: np.ndarray) -> np.ndarray:
    """A radius for each sensor: half the median distance to its nearest neighbour, within limits."""
    sample = paths[:: len(paths) // 100 + 1]
    distances = quat.length(sample[:, :, None] - sample[:, None]) + np.diag(np.full(paths.shape[1], np.inf))
    radii = np.clip(0.5 * np.sort(distances.min(axis=2), axis=0)[len(sample) // 2], *RADIUS_RANGE)
    return np.minimum(radii, 1.6 * np.median(radii))


def encode_performance(stroke: Stroke, index: int) -> str:
    """Projects a stroke onto an upright plane that faces the camera, at the depth for the jellyfish of that index.

    The text is the start time in seconds, then x, y and z in whole centimetres at `PERFORMANCE_RATE`.
    """
    normal, depth = quat.normalise(stroke.origins[0] * (1, 0, 1)), PERFORMANCE_DEPTHS[index % len(PERFORMANCE_DEPTHS)]
    distances = (depth - stroke.origins @ normal) / np.minimum(stroke.directions @ normal, -0.1)
    hits = stroke.origins + stroke.directions * distances[:, None]
    start_time = int(stroke.times[0] * TICK_RATE) / TICK_RATE
    times = np.arange(start_time, stroke.times[-1] + 1.5 / PERFORMANCE_RATE, 1 / PERFORMANCE_RATE)
    positions = resampled(times, stroke.times, np.clip(hits, BOX_MIN - POINTER_MARGIN, BOX_MAX + POINTER_MARGIN))
    return f"{start_time:.4f} " + " ".join(map(str, np.rint(100 * positions).astype(int).ravel().tolist()))


def parse_performance(line: str) -> tuple[float, np.ndarray]:
    """A performance's start time, and its stored positions (count, 3) in metres."""
    try:
        numbers = np.array(line.split(), float)
        if len(numbers) > 3 and 0 <= numbers[0] <= MAX_SECONDS and np.abs(numbers[1:]).max() < 1e4:
            return round(numbers[0] * TICK_RATE) / TICK_RATE, numbers[1:].reshape(-1, 3) / 100
    except ValueError:
        pass
    raise UserError(f"{quoted(line)} is no performance: a start, then x, y and z in centimetres. Perform it again.")


def performance_path(line: str) -> tuple[float, np.ndarray]:
    """A performance's start time, and its smoothed path (ticks, 3), which goes on for a second to come to rest."""
    start_time, positions = parse_performance(line)
    times = np.arange(len(positions) * TICK_RATE // PERFORMANCE_RATE + TICK_RATE) / TICK_RATE
    path = resampled(times, np.arange(len(positions)) / PERFORMANCE_RATE, positions)
    return start_time, smoothed(path, PERFORMANCE_SMOOTHING * TICK_RATE)
