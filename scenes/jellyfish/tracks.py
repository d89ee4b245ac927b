"""Jellyfish that follow tracked motion: the sensors of a take, a stroke of the pointer, or live performers.

A sensor is a marker or a joint. A stroke is stored in the settings as a line of text, called a performance.
"""

import logging
import math
from collections import deque
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from scenes.jellyfish import swimming
from scenes.jellyfish.swimming import BOX_CENTRE, BOX_HALF_SIZE, NO_PULSES, PHASE, TICK_RATE, Pulses, Swimmer, swim
from viewer.errors import UserError, file_error, file_message, quote
from viewer.kit.mocap import TakeTiming
from viewer.math import quaternions as quat
from viewer.math.filters import gaussian_smooth, interpolate_columns
from viewer.motion.clip import Clip
from viewer.motion.humanoid import BONE
from viewer.motion.markers import inlier_markers
from viewer.motion.take import Take
from viewer.music.sound import MAX_SONG_SECONDS
from viewer.playback.replay import ReplaySample
from viewer.scene.events import LiveInput, Stroke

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

HISTORY_TICKS = 5 * TICK_RATE  # of a live performer's paths; longer than a wake
LIVE_RADII = (0.7, 0.55, 0.55, 0.48, 0.48)  # metres, for each of `END_EFFECTORS`
CENTRE_HEIGHT = 1.0  # the height in the room, in metres, that maps to the centre of the box
ROOM_SCALE = np.array([5.0, 2.9, 2.2])  # metres in the box for each metre in the room
FOOT_OFFSET = 0.8  # metres in the box by which each foot is moved outwards, since feet are usually close together
DISPLAY_DELAY = 2 / TICK_RATE  # seconds, in which smoothing settles the newest tick
PAUSED_PULSE_PERIOD = 2.3  # seconds
MAX_BUBBLE_STEPS = 4  # in one frame


def choose_sensors(take: Take, names: Sequence[str]) -> list[int]:
    """The indices of the named sensors, or of the default ones if there are no names.

    A name may be in any case, without its namespace prefix, or that of a humanoid bone.
    """
    indices = {bone.casefold(): joint for bone, joint in (take.bone_maps[0] or {}).items()}
    for spelling in (lambda name: name.rpartition(":")[2].casefold(), str.casefold, str):
        indices |= {spelling(name): joint for joint, name in enumerate(take.clip.skeleton.names)}
    if unknown := [name for name in names if name not in indices and name.casefold() not in indices]:
        raise file_error(take.path, f"it has no sensor {quote(unknown[0])}. `beatstage info` lists its names.")
    named = dict.fromkeys(indices[name if name in indices else name.casefold()] for name in names)
    sensors = [*named] or _default_sensors(take)
    if len(sensors) > MAX_SENSORS:
        problem = f"{len(sensors)} sensors are over the limit of {MAX_SENSORS} jellyfish"
        raise file_error(take.path, f"{problem}. Choose some with --sensors.")
    return sensors


def follow_sensors(
    take: Take, sensors: list[int], timing: TakeTiming, duration: float, smoothing: float, repeat: bool
) -> list[Swimmer]:
    """Swimmers, as yet with no pulses, on the sensors' paths, smoothed over `smoothing` seconds and fitted to the box.

    With `repeat` the take plays to and fro for the whole `duration`. Otherwise the paths end soon after it does.
    """
    end_time = duration if repeat else min(duration, max(timing.song_end, 0) + 2)
    times = np.arange(swimming.tick_count(end_time)) / TICK_RATE
    if swimming.tick_count(duration) * len(sensors) > MAX_TICKS:
        problem = f"{len(sensors)} sensors may swim for {MAX_TICKS / TICK_RATE / len(sensors) / 60:.0f} minutes at most"
        raise file_error(take.path, f"{problem}. Choose fewer with --sensors, or a shorter song.")
    if repeat:
        length = timing.song_end - timing.offset
        times = timing.song_end - np.abs(np.maximum(times - timing.offset, 0) % (2 * length) - length)
    take_times = timing.take_time(times)
    blocks = np.array_split(take_times, len(take_times) // 10_000 + 1)
    paths = np.concatenate([take.clip.positions_at(block)[:, sensors] for block in blocks]).astype(float)
    if smoothing * TICK_RATE > 0.2:
        paths = gaussian_smooth(paths, smoothing * TICK_RATE)
    if not ((paths > swimming.BOX_MIN - BOX_TOLERANCE).all() and (paths < swimming.BOX_MAX + BOX_TOLERANCE).all()):
        paths = _fit_to_box(paths)

    swimmers = []
    for index, (sensor, radius) in enumerate(zip(sensors, _bell_radii(paths), strict=True)):
        name, first_tick = take.clip.skeleton.names[sensor], 0
        if take.gaps is not None:
            if take.gaps[:, sensor].all():
                problem = f"{quote(name)} is never seen, so its jellyfish keeps to the middle."
                log.warning(file_message(take.path, problem))
            elif (first_seen := take.gaps[:, sensor].argmin() / take.clip.fps) > timing.start + LATE_ENTRY:
                first_tick = int(np.clip(timing.song_time(first_seen) * TICK_RATE, 0, len(paths) - 2))
        swimmers.append(swim(name, float(radius), NO_PULSES, paths[first_tick:, index], first_tick / TICK_RATE))
    return swimmers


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
    body = inlier_markers(paths)
    travel = gaussian_smooth(paths[:, body].mean(axis=1, keepdims=True), 0.5 * TICK_RATE) * (1, 0, 1) * (len(body) > 2)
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
    hits = np.clip(hits, swimming.BOX_MIN - POINTER_MARGIN, swimming.BOX_MAX + POINTER_MARGIN)
    positions = interpolate_columns(times, stroke.times, hits)
    return f"{start_time:.4f} " + " ".join(map(str, np.rint(100 * positions).astype(int).ravel().tolist()))


def parse_performance(line: str) -> tuple[float, np.ndarray]:
    """A performance's start time, and its stored positions (count, 3) in metres."""
    try:
        numbers = np.array(line.split(), float)
        if len(numbers) > 3 and 0 <= numbers[0] <= MAX_SONG_SECONDS and np.abs(numbers[1:]).max() < 1e4:
            return round(numbers[0] * TICK_RATE) / TICK_RATE, numbers[1:].reshape(-1, 3) / 100
    except ValueError:
        pass
    raise UserError(f"{quote(line)} is no performance: a start, then x, y and z in centimetres. Perform it again.")


def performance_path(line: str) -> tuple[float, np.ndarray]:
    """A performance's start time, and its smoothed path (ticks, 3), which goes on for a second to come to rest."""
    start_time, positions = parse_performance(line)
    times = np.arange(len(positions) * TICK_RATE // PERFORMANCE_RATE + TICK_RATE) / TICK_RATE
    path = interpolate_columns(times, np.arange(len(positions)) / PERFORMANCE_RATE, positions)
    return start_time, gaussian_smooth(path, PERFORMANCE_SMOOTHING * TICK_RATE)


class LiveSchool:
    """Jellyfish that follow live performers' heads, hands and feet, and their bubbles.

    They keep the wall clock's time and not the song's, so they swim on while the song is paused.
    """

    def __init__(self, cues: swimming.MusicCues, bubble_count: int, seed: int) -> None:
        from scenes.jellyfish.bubbles import Bubbles  # numba is slow to import

        self.bubble_count = bubble_count
        self._cues, self._song_pulses = cues, dict[int, Pulses]()
        self._bubbles = Bubbles(bubble_count, np.zeros((1, 0, 8), np.float32))
        self._bubbles_before = self._bubbles_after = self._bubbles.initial(seed)
        self._history: deque[np.ndarray] = deque(maxlen=HISTORY_TICKS)  # positions (jellyfish, 3) up to `_tick`
        self._tick, self._previous = 0, (-math.inf, np.zeros((0, 3)))  # the last frame's clock and positions
        self._school: list[Swimmer] = []

    def advance(self, song_time: float, live_input: LiveInput) -> tuple[list[Swimmer], float, ReplaySample]:
        """Takes in the newest poses. Returns the school, the clock time at which to draw it, and the bubbles."""
        assert live_input.bodies is not None
        clock, positions = live_input.clock, _performers_to_box(live_input.bodies)
        (old_clock, old_positions), tick = self._previous, int(clock * TICK_RATE)
        if positions.shape != old_positions.shape or clock > old_clock + 1:  # start afresh
            self._history.extend([positions] * HISTORY_TICKS)
            self._school, self._tick, old_clock, old_positions = [], tick - 1, clock - 1, positions
        new_ticks, change = range(self._tick + 1, tick + 1), positions - old_positions
        for new_tick in new_ticks:
            self._history.append(old_positions + change * (new_tick / TICK_RATE - old_clock) / (clock - old_clock))
        self._tick, self._previous = tick, (clock, positions)
        if new_ticks:
            paths = gaussian_smooth(np.array(self._history), 0.04 * TICK_RATE).swapaxes(0, 1)
            self._school = [self._make_swimmer(index, path) for index, path in enumerate(paths)]
            self._step_bubbles(min(len(new_ticks), MAX_BUBBLE_STEPS))
        draw_time, playhead = clock - DISPLAY_DELAY, song_time if live_input.playing else None
        school = [
            replace(swimmer, pulses=self._pulses_near(index, swimmer.radius, draw_time, playhead))
            for index, swimmer in enumerate(self._school)
        ]
        return school, draw_time, ReplaySample(self._bubbles_before, self._bubbles_after, clock * TICK_RATE % 1)

    def _make_swimmer(self, index: int, path: np.ndarray) -> Swimmer:
        """A swimmer for the recent path, whose tentacles carry on the phase of the one that it replaces."""
        performers, effector = len(self._history[0]) / len(END_EFFECTORS), index % len(END_EFFECTORS)
        radius, start_time = LIVE_RADII[effector] / performers**0.35, (self._tick - HISTORY_TICKS + 1) / TICK_RATE
        swimmer = swim(END_EFFECTORS[effector], radius, NO_PULSES, path, start_time)
        if self._school:
            settled_time = np.array((self._tick - 4) / TICK_RATE)
            phase_offset = self._school[index].sample(settled_time)[PHASE] - swimmer.sample(settled_time)[PHASE]
            swimmer.states[:, PHASE] += phase_offset % 1
        return swimmer

    def _pulses_near(self, index: int, radius: float, clock: float, song_time: float | None) -> Pulses:
        """A jellyfish's pulses round `clock`, in clock time: on the beats near `song_time`, or slow if that is None."""
        if song_time is None:
            cycles = math.floor(clock / PAUSED_PULSE_PERIOD) + np.arange(-3, 2) + 0.38 * index % 1
            return Pulses(cycles * PAUSED_PULSE_PERIOD, np.full(len(cycles), 0.5))
        if index not in self._song_pulses:
            self._song_pulses[index] = Pulses.from_cues(self._cues, index, radius)
        pulses = self._song_pulses[index]
        first = max(int(np.searchsorted(pulses.times, song_time)) - 8, 0)
        return Pulses(pulses.times[first : first + 10] + (clock - song_time), pulses.strengths[first : first + 10])

    def _step_bubbles(self, steps: int) -> None:
        leaders = []
        for swimmer in self._school:
            previous, position = swimmer.states[-2:, swimming.POSITION]
            leaders.append((*position, *(position - previous) * TICK_RATE, swimmer.radius, 1))
        self._bubbles.leaders = np.array([leaders], np.float32)
        for _ in range(steps):
            self._bubbles_before, self._bubbles_after = self._bubbles_after, self._bubbles.step(self._bubbles_after, 0)


def _performers_to_box(bodies: Clip) -> np.ndarray:
    """Maps end effectors (performers * 5, 3) into the box, with soft limits. Each performer has a lane of its width."""
    positions = bodies.world_positions()[:, [BONE[bone] for bone in END_EFFECTORS]]
    foot_offsets = np.outer([0, 0, 0, FOOT_OFFSET, -FOOT_OFFSET], (1, 0, 0))
    positions = (positions - (0, CENTRE_HEIGHT, 0)) * ROOM_SCALE + foot_offsets
    positions = 1.25 * BOX_HALF_SIZE * np.tanh(positions / (1.25 * BOX_HALF_SIZE))
    lanes = (2 * np.arange(len(bodies)) + 1) / len(bodies) - 1
    positions[..., 0] = positions[..., 0] / len(bodies) ** 0.7 + BOX_HALF_SIZE[0] * lanes[:, None]
    return BOX_CENTRE + positions.reshape(-1, 3)
