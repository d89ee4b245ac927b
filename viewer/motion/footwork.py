"""Turns a move's steps into the paths of the feet, and the dancer's weight on them.

A step says only where and when a foot arrives. When it lifts, its arc, the roll of its heel, its pivot under a turn and
the flight of a jump all follow from that.
"""

import cmath
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from viewer.math.filters import gaussian_smooth
from viewer.math.ground import to_ground
from viewer.motion.control_rig import CENTIMETRE, HEEL_TO_BALL, RigControls
from viewer.motion.humanoid import SIDES
from viewer.motion.key_curves import PUSH_OFF, TOES_OUT, key_curve
from viewer.motion.keyframes import Key, KeyframedMove, Step

STEP_BEATS, SWIVEL_BEATS, JUMP_BEATS = 0.72, 0.5, 0.5  # that each takes, unless it says
POINT = 30.0  # degrees by which a foot in the air points, unless its step says
MAX_HIP_TURN_IN, MAX_HIP_TURN_OUT = 28.0, 32.0  # degrees by which the body turns over a foot before that pivots
PIVOT_HEEL = 26.0  # degrees up, in a quick pivot
PASSING_GAP, CROSSING_GAP = 15.0, 26.0  # centimetres from the standing foot, of one that swings beside it or across it

_SIGNS = tuple(SIDES.values())
_FIRST_BEAT = -4.0  # before any key
_REST_WIDTH = 24.0  # centimetres
_TUCKED = (14.0, 16.0, -14.0)  # the place of the free foot in a hop
_SWING = ((0.24, 0.12, 0.65), (0.5, 0.52, 1), (0.78, 0.9, 0.55))  # fractions of a step's time, way and height

_Facing = Callable[[float], complex]  # from a beat to the heading then, as a unit ground vector


@dataclass(frozen=True, eq=False)
class Footwork:
    """What a move's steps do in each frame."""

    controls: RigControls  # each side's foot and ankle, and its leg's extension from 0 to 1
    left_weights: np.ndarray  # (frames,) the share of the weight that the left foot takes, if both are down
    flights: list[tuple[float, float]]  # the beats of each take-off and landing


class _Foot:
    """One foot's keys so far. Positions are centimetres left, up and forward on the stage."""

    def __init__(self, sign: int, ground: complex) -> None:
        self.sign, self.ground = sign, ground  # where it last stood, as `to_ground` has it
        self.path = [Key(_FIRST_BEAT, _position(ground))]
        self.heels, self.splays = [Key(_FIRST_BEAT, (0,))], [Key(_FIRST_BEAT, (TOES_OUT,))]
        self.extensions = [Key(_FIRST_BEAT, (0,))]
        self.free_from = self.landed = _FIRST_BEAT  # the beats of the end of its last step, and of its last landing

    @property
    def is_up(self) -> bool:
        return self.path[-1].values[1] > 0

    def swing(self, step: Step, lift: float, ground: complex, standing: complex, facing: _Facing) -> None:
        """Leaves at `lift` for its place over `ground`. It passes round the foot at `standing`, as the body turns."""
        height, heel = step.place[1] if step.place else 0, step.heel or 0
        if height:
            pitch = _shin_pitch(((ground - standing) / facing(step.beat)).real, height)
            heel = pitch + (POINT if step.heel is None else step.heel)
        start, was_up, duration = np.array(self.path[-1].values), self.is_up, step.beat - lift
        if not was_up or self.free_from > self.path[-1].beat:
            _put(self.path, Key(lift, tuple(start)))
        was_heel = self.heels[-1].values[0]
        if not was_up:
            _put(self.heels, Key(max(lift - 0.25, min(self.free_from + 0.12, lift)), (was_heel,)))
            if not step.slide and was_heel >= 0:  # a heel that is dug in cannot push off
                _put(self.heels, Key(lift + 0.2 * duration, (max(was_heel, PUSH_OFF if heel >= 0 else 12),)))
        pivot, frame = (standing, facing) if not step.jump and not step.slide else (0j, lambda _: 1 + 0j)
        origin, end = (complex(to_ground(start)) - pivot) / frame(lift), (ground - pivot) / frame(step.beat)
        is_turning = any(abs(frame(lift + time * duration) - frame(lift)) > 0.7 for time in (0.5, 1))
        if is_turning or not (was_up or height):
            arc = step.lift if step.lift is not None else 0 if step.slide else 3 + 0.045 * abs(end - origin)
            detour = 0 if step.jump or step.slide else _detour(origin, end, self.sign)
            for time, way, rise in _SWING:
                place = pivot + frame(lift + time * duration) * (origin + (end - origin) * way + detour * rise)
                up = start[1] + (height - start[1]) * way if was_up or height else arc * rise
                _put(self.path, Key(lift + time * duration, _position(place, up)))
        _put(self.extensions, Key(lift, self.extensions[-1].values))
        _put(self.extensions, Key(step.beat, (float(step.long and height > 0),)))
        passes = step.accent == "through" and height > 0
        _put(self.path, Key(step.beat, _position(ground, height), "through" if passes else ""))
        if height:
            _put(self.heels, Key(step.beat, (heel,)))
        else:  # the ball lands first
            _put(self.heels, Key(step.beat, (heel if heel else 12 if step.jump else 6,)))
            _put(self.heels, Key(step.beat + 0.18, (heel,)))
            self.ground, self.landed = ground, step.beat
        self._turn_out(lift, step.beat, TOES_OUT if step.out is None else step.out)
        self.free_from = step.beat + step.hold

    def swivel(self, step: Step, start: float, facing: complex) -> None:
        """Turns on the spot, or lifts or drops the heel."""
        was_out, was_heel = self.splays[-1].values[0], self.heels[-1].values[0]
        out, heel = was_out if step.out is None else step.out, was_heel if step.heel is None else step.heel
        _put(self.heels, Key(start, (was_heel,)))
        if out != was_out and not heel and not was_heel:
            _put(self.heels, Key((start + step.beat) / 2, (-12 if step.on_heel else 14,)))
        _put(self.heels, Key(step.beat, (heel,)))
        if step.on_heel:
            before, after = np.exp(1j * self.sign * np.radians([was_out, out]))
            _put(self.path, Key(start, _position(self.ground)))
            self.ground += facing * (after - before) * HEEL_TO_BALL / CENTIMETRE
            _put(self.path, Key(step.beat, _position(self.ground)))
        self._turn_out(start, step.beat, out)
        self.free_from = step.beat + step.hold

    def _turn_out(self, start: float, end: float, degrees: float) -> None:
        _put(self.splays, Key(start, self.splays[-1].values))
        _put(self.splays, Key(end, (degrees,)))


class _Planner:
    """Takes a move's steps one after another."""

    def __init__(self, move: KeyframedMove, beats: np.ndarray, yaws: np.ndarray) -> None:
        self._beats, self._yaws = beats, yaws
        first, facing = move.steps[0], self._facing(move.steps[0].beat)
        self.feet = [_Foot(sign, facing * (11 + 0.5j * sign * _REST_WIDTH)) for sign in _SIGNS]
        self.weights, self.flights = [Key(_FIRST_BEAT, (0.5,))], list[tuple[float, float]]()
        for step in move.steps:
            if step is first and len(step.feet) == 2 and step.beat <= 0 and not step.jump:
                step = replace(step, beat=_FIRST_BEAT / 2, jump=not step.stay, takes=0.5)  # it stands so already
            partners = [it for it in move.steps if it.beat == step.beat]
            self._take(step, any(it.jump for it in partners), {foot for it in [step, *partners] for foot in it.feet})

    def _facing(self, beat: float) -> complex:
        return cmath.rect(1, np.interp(beat, self._beats, self._yaws))

    def _take(self, step: Step, lands_a_jump: bool, moving: set[int]) -> None:
        step, facing = replace(step, jump=step.jump or lands_a_jump), self._facing(step.beat)
        if step.jump and (not self.flights or self.flights[-1][1] != step.beat):
            landed = max(foot.landed for foot in self.feet)
            take_off = max(step.beat - (step.takes or JUMP_BEATS), landed + 0.4 * min(step.beat - landed, 0.5))
            self.flights.append((take_off, step.beat))
            for index in {0, 1} - moving:
                if not self.feet[index].is_up:
                    place = self._place(Step(step.beat, step.feet, step.place, by=step.by), step.feet[0], facing)
                    tucked = place + facing * complex(_TUCKED[2], _SIGNS[index] * _TUCKED[0])
                    self._swing(Step(step.beat, (index,), _TUCKED, jump=True), index, tucked)
        if step.stay:
            for index in step.feet:
                foot = self.feet[index]
                start = max(step.beat - (step.takes or SWIVEL_BEATS), min(foot.free_from, step.beat - 0.25))
                foot.swivel(step, start, facing)
        elif len(step.feet) == 1:
            self._swing(step, step.feet[0], self._place(step, step.feet[0], facing))
        else:
            self._take_stance(step, facing)
        self._shift_weight(step)

    def _place(self, step: Step, index: int, facing: complex) -> complex:
        """The ground position that one foot's step goes to."""
        if not step.place:
            return self.feet[index].ground
        origin = self.feet[index if step.by else 1 - index].ground
        return origin + facing * complex(step.place[2], _SIGNS[index] * step.place[0])

    def _take_stance(self, step: Step, facing: complex) -> None:
        """Both feet jump or slide to their places. Otherwise the one with less weight steps to its own."""
        left, right = (foot.ground for foot in self.feet)
        stance = facing * complex(step.place[2], step.place[0]) if step.place else left - right
        if step.jump or step.slide:
            centre = (left + right) / 2 + facing * complex(step.forward, step.left)
            for index, sign in enumerate(_SIGNS):
                self._swing(step, index, centre + sign * stance / 2)
        else:
            ups = [foot.is_up for foot in self.feet]
            index = ups.index(True) if any(ups) else int(self.weights[-1].values[0] > 0.5)
            self._swing(step, index, self.feet[1 - index].ground + _SIGNS[index] * stance)
            standing = replace(step, heel=step.heel or 0)
            self.feet[1 - index].swivel(standing, max(step.beat - 0.3, self.feet[1 - index].free_from), facing)

    def _swing(self, step: Step, index: int, ground: complex) -> None:
        foot, other = self.feet[index], self.feet[1 - index]
        if step.jump:
            lift = self.flights[-1][0]
        else:
            wanted = step.beat - (step.takes or (0.55 if step.accent == "hit" else STEP_BEATS))
            support = other.landed + 0.04 if other.landed < step.beat else wanted
            lift = min(max(wanted, foot.free_from + 0.1, support), step.beat - 0.2)
        if foot.is_up:
            lift = max(min(foot.free_from, step.beat - 0.3), foot.path[-1].beat)
        foot.swing(step, lift, ground, other.ground, self._facing)
        if not step.jump and not step.slide and len(step.feet) == 1:  # the other foot takes the weight first
            _put(self.weights, Key(max(lift - 0.3, min(self.weights[-1].beat, lift - 0.1)), self.weights[-1].values))
            _put(self.weights, Key(lift, (index,)))

    def _shift_weight(self, step: Step) -> None:
        if step.stay and step.weight is None:
            return
        if len(step.feet) == 2:
            share = 0.5 if step.weight is None else step.weight / 100
        else:
            own = 0 if self.feet[step.feet[0]].is_up else 1 if step.weight is None else step.weight / 100
            share = 1 - own if step.feet[0] else own
        start = step.beat - (0.5 if step.stay else 0.1)
        if start > self.weights[-1].beat:
            _put(self.weights, Key(start, self.weights[-1].values))
        _put(self.weights, Key(step.beat + (0 if step.stay else 0.1), (share,)))


def plan_footwork(move: KeyframedMove, beats: np.ndarray, turns: np.ndarray, tempo: float) -> Footwork:
    """The footwork of a move that has steps, at `beats` (frames,), where it faces `turns` (frames,) degrees."""
    planner, controls = _Planner(move, beats, np.radians(turns)), {}
    frames_per_beat = 1 / (beats[1] - beats[0])
    for (side, sign), foot in zip(SIDES.items(), planner.feet, strict=True):
        path, heels, splays = (key_curve(keys, tempo)(beats) for keys in (foot.path, foot.heels, foot.splays))
        path[:, 1] = np.maximum(path[:, 1], 0)
        is_free = (path[:, 1] > 0.3) | (np.abs(np.gradient(splays[:, 0])) > 0.1)
        lags = _heading_lags(sign * turns, is_free, frames_per_beat)
        pivots = gaussian_smooth(np.abs(np.gradient(sign * turns + lags)) * ~is_free, frames_per_beat / 8)
        lifted = PIVOT_HEEL * np.tanh(pivots * frames_per_beat / 60)
        heel = np.where(heels[:, 0] < 0, heels[:, 0], np.maximum(heels[:, 0], lifted))
        controls[f"{side}_extension"] = key_curve(foot.extensions, tempo)(beats)
        controls[f"{side}_foot"] = path * (sign, 1, 1)
        controls[f"{side}_ankle"] = np.stack([splays[:, 0] + lags, gaussian_smooth(heel, frames_per_beat / 30)], -1)
    flights = [flight for flight in planner.flights if flight[1] > _FIRST_BEAT / 2]
    return Footwork(controls, key_curve(planner.weights, tempo)(beats)[:, 0], flights)


def _heading_lags(turns: np.ndarray, is_free: np.ndarray, frames_per_beat: float) -> np.ndarray:
    """The degrees (frames,) that a foot is turned out beyond its keys, as the body `turns` outward over it.

    A planted foot keeps its heading until the hip can turn no further, and then pivots. A free one catches up.
    """
    lags, lag, decay = [], 0.0, np.exp(-8 / frames_per_beat)
    for change, free in zip(np.diff(turns, prepend=turns[0]).tolist(), is_free.tolist(), strict=True):
        lag = lag * decay if free else min(max(lag - change, -MAX_HIP_TURN_IN), MAX_HIP_TURN_OUT)
        lags.append(lag)
    return gaussian_smooth(np.array(lags), frames_per_beat / 20)


def _detour(start: complex, end: complex, sign: int) -> complex:
    """How far a foot's path must bow to pass the standing foot, in whose space it is. It prefers its own side."""
    way = (-start / (end - start)).real if end != start else 0
    if not 0.1 < way < 0.9:
        return 0
    gap = start + (end - start) * way
    side = np.exp(1j * np.angle(gap + 3j * sign))
    wanted = PASSING_GAP + (CROSSING_GAP - PASSING_GAP) * abs(side.real)
    return complex(side * max(wanted - (gap / side).real, 0))


def _shin_pitch(forward: float, height: float) -> float:
    """Roughly the degrees that a shin slopes back, with its foot so many centimetres from the standing one."""
    drop = 88 - height
    return float(np.degrees(np.arctan2(-forward, drop) + np.arccos(min(np.hypot(forward, drop) / 90, 1))))


def _position(ground: complex, height: float = 0) -> tuple[float, float, float]:
    return ground.imag, height, ground.real


def _put(keys: list[Key], key: Key) -> None:
    """Appends a key, in place of any that are no earlier."""
    while len(keys) > 1 and keys[-1].beat > key.beat - 0.01:
        keys.pop()
    keys.append(key)
