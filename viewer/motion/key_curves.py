"""Turns a move's keys into the control rig's values in each frame: curves with accents, grooves and body waves."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import pairwise

import numpy as np

from viewer.math.filters import interpolate_columns
from viewer.motion.control_rig import RigControls
from viewer.motion.humanoid import SIDES
from viewer.motion.keyframes import Key, KeyframedMove, Tracks

HIT_SECONDS, SETTLE_SECONDS = 0.26, 0.13  # that a hit takes to arrive, and to come back from its overshoot
HIT_OVERSHOOT, HIT_CREEP = 0.045, 0.14  # fractions of its way: past the key, and covered while it waits
HIT_CREEP_BEATS = 0.5  # a shorter wait covers less, or it would start with a jolt
HIT_DEGREES = 75.0  # of an arm's swing, beyond which a hit needs longer
HIT_LEAD = 0.035  # seconds before its key at which a hit is at its farthest
SOFT_MIDPOINT = (0.45, 0.66)  # fractions of the time and of the way to a soft key
TOES_OUT, PUSH_OFF = 12, 28  # degrees
WAVE_LAG, JACK_LAG = 0.33, 0.16  # beats from the ribs to the head or the hips

_LAGS = {"chest": 0.04, "head": 0.1}  # overlapping action: beats by which a part follows the hips
_ARM_LAGS = (-0.04, -0.04, 0, 0.02, 0.06, 0.1, 0.06, 0.06)  # the shoulder leads and the hand trails
_STEP_ARC = ((0.2, 0.07, 4.5), (0.5, 0.5, 8), (0.8, 0.94, 4))  # fractions of a step's time and way, and centimetres up
_REST_ANKLE = (10, 0)

Curve = Callable[[np.ndarray], np.ndarray]  # from beats (frames,) to values (frames, count)


def key_curve(keys: Sequence[Key], tempo: float) -> Curve:
    """A monotone cubic through `keys`, at rest at both ends. Equal keys hold still, and only a hit overshoots."""
    if all(key.values == keys[0].values for key in keys):
        return lambda beats: np.full((len(beats), len(keys[0].values)), keys[0].values, float)
    keys = _with_accents(keys, tempo / 60)
    times, values = np.array([key.beat for key in keys]), np.array([key.values for key in keys], float)
    spans = np.diff(times)[:, None]
    secants, slopes = np.diff(values, axis=0) / spans, np.zeros_like(values)
    before, after, early, late = secants[:-1], secants[1:], spans[:-1], spans[1:]
    # Fritsch and Butland's weighted harmonic mean, as in PCHIP. SciPy's takes far longer to build, and has no accents.
    weighted = (2 * late + early) * after + (late + 2 * early) * before
    np.divide(3 * (early + late) * before * after, weighted, out=slopes[1:-1], where=before * after > 0)
    passing = np.array([key.accent == "through" for key in keys[1:-1]], bool)
    slopes[1:-1][passing] = ((before * late + after * early) / (early + late))[passing]

    squares = spans * (3 * secants - 2 * slopes[:-1] - slopes[1:])
    cubes, starts = spans * (slopes[:-1] + slopes[1:] - 2 * secants), spans * slopes[:-1]

    def curve(beats: np.ndarray) -> np.ndarray:
        places = np.interp(beats, times, np.arange(len(times)))
        span = np.minimum(places.astype(int), len(spans) - 1)
        way = (places - span)[:, None]
        return values[span] + way * (starts[span] + way * (squares[span] + way * cubes[span]))

    return curve


def sample_track(control: str, keys: Sequence[Key], beats: np.ndarray, tempo: float) -> np.ndarray:
    """A control's values (frames, count) at `beats`, each as late as its part of the body follows the hips."""
    values = key_curve(keys, tempo)
    if not control.endswith("_arm"):
        return values(beats - _LAGS.get(control, 0))
    lags, rows = np.unique(_ARM_LAGS, return_inverse=True)
    delayed = values((beats - lags[:, None]).ravel()).reshape(len(lags), len(beats), -1)
    return delayed[rows, :, np.arange(len(rows))].T


def sample_tracks(tracks: Tracks, beats: np.ndarray, tempo: float, timings: Mapping[str, np.ndarray]) -> RigControls:
    """The controls at `beats`, or at their own `timings`, with the grooves and the body waves added."""
    controls = {it: sample_track(it, keys, timings.get(it, beats), tempo) for it, keys in tracks.items() if keys}
    _add_bounce(controls, beats, controls.pop("bounce")[:, 0])
    _add_bounce(controls, 2 * beats, controls.pop("double_bounce")[:, 0])
    for name, lag in (("wave", WAVE_LAG), ("wave_up", -WAVE_LAG)):
        _add_wave(controls, beats, partial(interpolate_columns, known_times=beats, values=controls.pop(name)), lag)
    jack = controls.pop("jack") * (0, 1)
    _add_wave(controls, beats, lambda at: -jack * np.cos(2 * np.pi * (at - JACK_LAG))[:, None], -JACK_LAG)
    return controls


def move_controls(moves: Sequence[KeyframedMove], tempo: float, fps: float) -> RigControls:
    """The rig's controls in each frame of `moves`, exactly as keyed. They have no steps or hand targets."""
    controls = sample_tracks(chain_moves(moves), frame_beats(moves, tempo, fps), tempo, {})
    controls["hips"] += controls.pop("shift")
    return controls


def frame_beats(moves: Sequence[KeyframedMove], tempo: float, fps: float) -> np.ndarray:
    """The beat at each frame of `moves`, danced in turn."""
    return np.arange(round(sum(move.beats for move in moves) * 60 / tempo * fps)) / fps * tempo / 60


def chain_moves(moves: Sequence[KeyframedMove]) -> Tracks:
    """Every control's keys for moves whose feet are keyed by position, each starting where the one before it ends."""
    if stepped := [move.name for move in moves if move.steps]:
        raise ValueError(f"{stepped[0]} may end in any stance, so it cannot be chained.")
    tracks: dict[str, dict[float, Key]] = defaultdict(dict)
    start, yaw, position = 0.0, 0.0, np.zeros(3)
    for move in moves:
        feet = {f"{side}_foot": position * (sign, 1, 1) for side, sign in SIDES.items()}
        origins = {"turn": np.array(yaw), "hips": position} | feet
        for name, keys in move.keys.items():
            for key in keys or _foot_roll_keys(move.keys[name.replace("ankle", "foot")]):
                values = tuple(origins[name] + key.values) if name in origins else key.values
                tracks[name][start + key.beat] = replace(key, beat=start + key.beat, values=values)
        start += move.beats
        for name in ("turn", *feet):  # these stay as the move leaves them until it ends
            tracks[name][start] = replace(tracks[name][max(tracks[name])], beat=start)
        yaw = tracks["turn"][start].values[0]
        position = position + np.subtract(move.keys["left_foot"][-1].values, move.keys["left_foot"][0].values)
    for track in tracks.values():
        track.setdefault(start, replace(track[max(track)], beat=start))
    ordered = {name: [track[beat] for beat in sorted(track)] for name, track in tracks.items()}
    return ordered | {f"{side}_foot": _add_step_arcs(ordered[f"{side}_foot"]) for side in SIDES}


def with_holds(keys: Sequence[Key]) -> list[Key]:
    """`keys`, with a second key at the end of each hold. A hold leaves time to reach the next key."""
    result = []
    for key, following in zip(keys, [*keys[1:], None], strict=True):
        result.append(replace(key, hold=0) if key.hold else key)
        end = key.beat + key.hold if following is None else min(key.beat + key.hold, following.beat - 0.4)
        if end > key.beat:
            result.append(replace(key, beat=end, accent="", hold=0))
    return result


def _with_accents(keys: Sequence[Key], beats_per_second: float) -> list[Key]:
    """`keys`, with the breakdowns that time their holds, hits and soft arrivals."""
    keys = with_holds(keys)
    result = keys[:1]
    for before, key, following in zip(keys, keys[1:], [*keys[2:], None], strict=False):

        def breakdown(beat: float, way: float, before: Key = before, key: Key = key) -> Key:
            return Key(beat, tuple(a + (b - a) * way for a, b in zip(before.values, key.values, strict=True)))

        if key.accent == "hit":
            size = max(abs(b - a) for a, b in zip(before.values, key.values, strict=True))
            attack = HIT_SECONDS * max(size / HIT_DEGREES, 1) ** 0.6
            start, peak, settled = (
                key.beat + beats_per_second * (at - HIT_LEAD) for at in (-attack, 0, SETTLE_SECONDS)
            )
            waits = start > result[-1].beat + 0.1
            if waits and before.accent != "through":
                result.append(breakdown(start, HIT_CREEP * min((start - result[-1].beat) / HIT_CREEP_BEATS, 1)))
            if following is None or following.beat > settled + 0.25:
                result += [breakdown(peak if waits else key.beat, 1 + HIT_OVERSHOOT), breakdown(settled, 1)]
                continue
        elif key.accent == "soft":
            time, way = SOFT_MIDPOINT
            result.append(breakdown(result[-1].beat + time * (key.beat - result[-1].beat), way))
        result.append(key)
    return result


def _foot_roll_keys(foot_keys: list[Key]) -> list[Key]:
    """Ankle keys in which the heel peels up before each step, and comes down after the ball."""
    if len(foot_keys) == 1:
        return [Key(0, _REST_ANKLE)]
    on_floor = [(index, key) for index, key in enumerate(foot_keys) if key.values[1] == 0]
    heels = {0.0: 0.0}
    for (before, lift), (after, landing) in pairwise(on_floor):
        if lift.values != landing.values or after > before + 1:
            if lift.beat - 0.5 > max(heels):
                heels[lift.beat - 0.5] = 0
            heels |= {lift.beat + 0.1: PUSH_OFF, landing.beat: 4}
    return [Key(beat, (TOES_OUT, heel)) for beat, heel in sorted(heels.items())]


def _add_step_arcs(foot_keys: list[Key]) -> list[Key]:
    """Adds keys that lift a foot between any two positions on the floor, so that it steps and never slides."""
    arcs = [
        Key(a.beat + (b.beat - a.beat) * time, tuple(a.values + np.subtract(b.values, a.values) * way + (0, up, 0)))
        for a, b in pairwise(foot_keys)
        if a.values != b.values and a.values[1] == b.values[1] == 0
        for time, way, up in _STEP_ARC
    ]
    return sorted(foot_keys + arcs, key=lambda key: key.beat)


def _add_bounce(controls: RigControls, beats: np.ndarray, depths: np.ndarray) -> None:
    """The knees give on each beat, or between beats if `depths` are negative, and the dip travels up to the head."""

    def dip(lag: float) -> np.ndarray:
        return (np.abs(depths) + depths * np.cos(2 * np.pi * (beats - lag))) / 2

    controls["shift"][:, 1] -= dip(0.04)
    controls["chest"][:, 0] += 0.8 * dip(0.1)
    controls["head"][:, 0] += 1.8 * dip(0.16) - 0.5 * np.abs(depths)


def _add_wave(controls: RigControls, beats: np.ndarray, offsets: Curve, lag: float) -> None:
    """Sends `offsets`, in centimetres left and forward, from the head to the hips; upwards if `lag` is negative."""
    head, ribs, hips = (offsets(beats - delay) for delay in (-lag, 0, lag))
    controls["shift"][:, [0, 2]] += 0.8 * hips
    controls["ribs"] += 0.35 * (ribs - hips)
    # Each part tilts, in degrees of lean and bend, to lie along the line between its neighbours.
    controls["pelvis"][:, [2, 0]] += 1.5 * (ribs - hips)
    controls["chest"][:, [2, 0]] += 1.4 * (head - ribs) - 0.5 * ribs
    controls["head"][:, [2, 0]] += 0.9 * (offsets(beats + 2 * lag) - head)
