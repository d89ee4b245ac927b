"""Looping: makes a take on any skeleton end exactly as it starts, and fits its cycle to beats.

The seam is closed by offsets that fade out on both sides of it, so the cycle keeps its length. A take that ends near
where it began loses its drift a little at each step. One that travels, such as a walk, is bent into a circle. No
offset gets a body up from the floor, so a take that lies down or gets up undoes that by playing it backwards.
"""

import math
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from viewer.math import quaternions as quat
from viewer.math.filters import gaussian_smooth, smoothstep
from viewer.math.ground import from_ground, to_ground, wrap_angle
from viewer.motion.clip import Clip, WorldPose
from viewer.motion.humanoid import BoneMap
from viewer.motion.ik import FootPoses, MappedLegs
from viewer.motion.stepping import step_along, step_between
from viewer.motion.take import Take

CLOSED_GAP = 0.002  # metres between the joints of two poses that are the same
CALIBRATION_SPEED = 2.5  # metres a second of the average joint, at which no take starts
MAX_LEAD_IN = 8  # frames from a calibration pose to the motion
SEAM_DURATIONS = (0.36, 1.0)  # seconds on each side of the seam, for the smallest gap and for one of two metres
SEAM_SIGMA = 0.035  # seconds of blur that even out the velocities on its two sides
TURN_RATE = 1.3  # radians a second at which a take turns back to face as it began
MAX_DRIFT_SPEED = 0.45  # metres a second; a take that travels faster goes round a circle
CIRCLE_RADII = (1.6, 3.0)  # metres, at a walk and at a run
MAX_CIRCLE_CYCLES = 32
STRIDE_SEARCH = 1.3  # seconds at the end of a travelling take, in which the pose most like its first is sought
LYING_HEIGHT = 0.25  # metres from the lowest joint up to the hips, under which a body is down on the floor
MAX_LYING_GAP = 0.25  # metres of the average joint that a seam may close there
REVERSE_COST = 0.02  # metres of the average joint's gap at the seam that are as bad as a second played backwards
REVERSE_EASE = 0.3  # seconds in which a take comes to rest before it changes direction
MAX_ACCENT_SHIFT = 0.17  # beats by which an accent is hurried or held back to fall on one

_Curves = tuple[np.ndarray, np.ndarray]  # rotations (frames, ..., 4) and positions (frames, ..., 3)


@dataclass(frozen=True, eq=False)
class Loop:
    """A take whose last frame is the same as its first."""

    take: Take
    cycles: int  # of the original that it holds: one, or as many as go round its circle

    @property
    def duration(self) -> float:
        return (len(self.take.clip) - 1) / self.take.clip.fps


def loop_take(take: Take, start: float, end: float) -> Loop:
    """The loop of the part of a take between two of its times, with its face and its markers' gaps."""
    fps = take.clip.fps
    first = min(round(start * fps), len(take.clip) - 1)
    trim = slice(first, max(round(end * fps), first + 1))
    actors = [_Actor.of(clip.frames(trim), bones) for clip, bones in zip(take.actors(), take.bone_maps, strict=True)]
    frames = _cycle_frames(actors[0])
    frames, opening = _with_reversal(actors[0], frames) if _needs_reversal(actors[0], frames) else (frames, 0)
    actors = [replace(actor, clip=_sampled(actor.clip, frames)) for actor in actors]
    route = _Route.of(actors[0])
    clips = [_loop_actor(actor, route) for actor in actors]
    order = (opening + np.arange(len(clips[0]))) % (len(clips[0]) - 1)  # so that it opens as the take does
    rotations = np.concatenate([clip.rotations[order] for clip in clips], axis=1)
    translations = np.concatenate([clip.translations[order] for clip in clips], axis=1)

    sources, repeated = np.minimum(first + frames.round().astype(int), trim.stop - 1), order % (len(frames) - 1)
    if faces := take.faces:
        weights = faces.weights[np.minimum(sources, len(faces.weights) - 1)]
        faces = replace(faces, weights=_close_weights(weights, fps)[repeated])
    gaps = None if take.gaps is None else take.gaps[sources[repeated]]
    clip = Clip(take.clip.skeleton, fps, rotations, translations)
    return Loop(replace(take, clip=clip, faces=faces, gaps=gaps), route.cycles)


def fit_to_beats(loop: Loop, period: float, per_bar: int) -> np.ndarray:
    """The times (beats + 1,) of one cycle of a loop that should fall on successive beats `period` seconds apart.

    The number of beats is one that changes the speed little, suits the bar and meets the accents, which are the moments
    at which the body is slowest. The first time is within a beat of 0, and the last is a cycle later.
    """
    clip, cycle = loop.take.clip, loop.duration / loop.cycles
    accents, natural = _accents(clip, round(cycle * clip.fps)), cycle / period

    def accent_at(times: np.ndarray) -> np.ndarray:
        return np.interp(times, np.arange(len(accents)) / clip.fps, accents, period=cycle)

    def even_grid(count: int) -> tuple[float, np.ndarray]:
        """The cost of so many beats, and their times in the phase that meets the accents best."""
        grids = (np.arange(count) + np.linspace(-0.5, 0.5, 24, endpoint=False)[:, None]) * cycle / count
        scores, suits_bar = accent_at(grids).mean(axis=1), count % per_bar == 0 or per_bar % count == 0
        awkwardness = 0 if suits_bar else 0.15 if 2 * count % per_bar == 0 else 0.3
        return abs(math.log(count / natural)) + awkwardness - 0.1 * scores.max(), grids[scores.argmax()]

    counts = range(max(round(natural) - per_bar, 1), round(natural) + per_bar + 1)
    grid, shifts = min(map(even_grid, counts), key=lambda fit: fit[0])[1], np.linspace(-1, 1, 21)
    trials = grid[:, None] + shifts * MAX_ACCENT_SHIFT * cycle / len(grid)
    knots = trials[np.arange(len(grid)), (accent_at(trials) - 0.1 * shifts**2).argmax(axis=1)]
    return np.append(knots, knots[0] + cycle)


def _accents(clip: Clip, count: int) -> np.ndarray:
    """How still a loop is in each of its first `count` frames, its steady travel aside, in standard deviations."""
    steps = np.diff(clip.frames(slice(count + 1)).world_positions(), axis=0)
    speeds = quat.length(steps - gaussian_smooth(steps.mean(axis=1, keepdims=True), 0.4 * clip.fps)).mean(axis=1)
    speeds = gaussian_smooth(np.tile((speeds + np.roll(speeds, 1)) / 2, 3), 0.04 * clip.fps)[count : 2 * count]
    return (speeds.mean() - speeds) / (speeds.std() + 1e-6)


class _Move(NamedTuple):
    """A turn about the origin and then a shift over the ground. Each is one value, or one for each frame."""

    turns: np.ndarray
    shifts: np.ndarray

    def inverse(self) -> "_Move":
        return _Move(-self.turns, -self.shifts * np.exp(-1j * self.turns))

    def apply(self, rotations: np.ndarray, positions: np.ndarray) -> _Curves:
        turning = quat.about_axis(quat.Y, self.turns.reshape(-1, *[1] * (rotations.ndim - 2)))
        turns, shifts = (values.reshape(-1, *[1] * (positions.ndim - 2)) for values in self)
        moved = from_ground(to_ground(positions) * np.exp(1j * turns) + shifts, positions[..., 1])
        return quat.multiply(turning, rotations).astype(np.float32), moved.astype(np.float32)


@dataclass(frozen=True, eq=False)
class _Actor:
    """One skeleton of a take, or all its markers. Only a humanoid has `legs`, and a way that it faces."""

    clip: Clip
    legs: MappedLegs | None

    @classmethod
    def of(cls, clip: Clip, bones: BoneMap | None) -> "_Actor":
        """The actor of a clip. A humanoid's travel is put into its body, from any root motion bone above that."""
        if not (bones and (legs := MappedLegs(clip.skeleton, bones)).is_chain):
            return cls(clip, None)
        above = clip.skeleton.path_from_root(legs.body_root)[:-1]
        still = replace(clip, rotations=clip.rotations.copy(), translations=clip.translations.copy())
        still.rotations[:, above], still.translations[:, above] = clip.rotations[0, above], clip.translations[0, above]
        return cls(still.with_joint_pose(legs.body_root, clip.joint_pose(legs.body_root)), legs)

    def trajectory(self, positions: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The ground position and the yaw (frames,) of the body whose joints are at `positions`."""
        if self.legs is None:
            return to_ground(positions.mean(axis=1, dtype=float)), np.zeros(len(positions))
        left, right = to_ground(positions[:, self.legs.thighs].astype(float)).T
        return (left + right) / 2, np.angle(-1j * (left - right))

    def shapes(self, frames: np.ndarray) -> np.ndarray:
        """The positions (frames, joints, 3) of the body's joints, each frame in its own root space."""
        positions = _sampled(self.clip, frames).world_positions()
        path, yaws = self.trajectory(positions)
        positions = positions[:, self.clip.skeleton.subtree(self.legs.body_root)] if self.legs else positions
        return from_ground((to_ground(positions) - path[:, None]) * np.exp(-1j * yaws)[:, None], positions[..., 1])

    def moved(self, clip: Clip, move: _Move) -> Clip:
        """A clip on this actor's skeleton, moved over the ground."""
        if self.legs:
            root = clip.joint_pose(self.legs.body_root)
            return clip.with_joint_pose(self.legs.body_root, WorldPose(*move.apply(root.rotations, root.positions)))
        roots, rotations, translations = clip.skeleton.roots, clip.rotations.copy(), clip.translations.copy()
        rotations[:, roots], translations[:, roots] = move.apply(rotations[:, roots], translations[:, roots])
        return replace(clip, rotations=rotations, translations=translations)


@dataclass(frozen=True, eq=False)
class _Route:
    """How a cycle is moved over the ground so that it closes."""

    rewind: _Move  # from the cycle's last frame to its first, as recorded
    bend: _Move  # of each of its frames
    cycles: int  # that close the route
    cycle_turn: float  # about `centre`, from each of those to the next
    centre: complex

    @classmethod
    def of(cls, lead: _Actor) -> "_Route":
        path, yaws = lead.trajectory(lead.clip.world_positions())
        own_turn, distance = wrap_angle(yaws[-1] - yaws[0]), abs(path[-1] - path[0])
        duration, phase = (len(path) - 1) / lead.clip.fps, np.linspace(0, 1, len(path))
        if distance > MAX_DRIFT_SPEED * duration:
            radius = np.interp(distance / duration, (1.3, 3.5), CIRCLE_RADII)
            cycles = int(np.clip(round(2 * np.pi * radius / distance), 2, MAX_CIRCLE_CYCLES))
            cycle_turn = math.copysign(2 * np.pi / cycles, own_turn)
            turns = (cycle_turn - own_turn) * phase
        else:  # it turns back around the seam, so that the rest faces as it was recorded
            cycles, cycle_turn, share = 1, 0.0, min((0.6 + abs(own_turn) / TURN_RATE) / duration, 1)
            turns = own_turn * (1 - smoothstep(0.5 + phase / share) - smoothstep(0.5 - (1 - phase) / share))
        bent = np.append(0, np.cumsum(np.diff(path) * np.exp(0.5j * (turns[1:] + turns[:-1]))))
        if cycles == 1:
            bent -= bent[-1] * phase
        middle = bent.mean() if cycles == 1 else bent[-1] / (1 - np.exp(1j * cycle_turn))
        rewind = _Move(-own_turn, path[0] - path[-1] * np.exp(-1j * own_turn))
        bend = _Move(turns, bent - middle + path.mean() - path * np.exp(1j * turns))
        return cls(rewind, bend, cycles, cycle_turn, path.mean())

    def onto_cycles(self, cycles: np.ndarray) -> _Move:
        """The move from the route's first cycle to each of these."""
        turns = cycles * self.cycle_turn
        return _Move(turns, self.centre * (1 - np.exp(1j * turns)))


def _first_frame(lead: _Actor) -> int:
    """The frame at which a take's motion really starts.

    CMU's BVH files open with a calibration pose, which some conversions smear over a few frames. A glTF file whose keys
    start at frame 1 opens with a copy of that.
    """
    shapes = lead.shapes(np.arange(min(len(lead.clip), 2 * MAX_LEAD_IN)))
    speeds = quat.length(np.diff(shapes, axis=0)).mean(axis=1) * lead.clip.fps
    usual = np.median(speeds[len(speeds) // 2 :])
    if speeds[0] > CALIBRATION_SPEED + 3 * usual:
        return min(int((speeds < 0.5 + 2 * usual).argmax()), MAX_LEAD_IN)
    return int(speeds[0] < 0.01 * speeds[1:3].min())


def _cycle_frames(lead: _Actor) -> np.ndarray:
    """The frames of one cycle, and then the one that stands for the next cycle's first, which may be past the end.

    That is the last frame if it repeats the first, as exporters write cycles, and for a walk the late frame that is
    most like the first.
    """
    count, fps = len(lead.clip), lead.clip.fps
    if count < 4:
        return np.arange(count + 1)
    first = _first_frame(lead)
    path = lead.trajectory(_sampled(lead.clip, np.array([first, count - 1])).world_positions())[0]
    is_travelling = abs(path[1] - path[0]) > MAX_DRIFT_SPEED * count / fps
    ends = np.arange(count - (round(min(STRIDE_SEARCH * fps, 0.4 * count)) if is_travelling else 1), count + 1)
    start, shapes = lead.shapes(first + np.arange(2)), lead.shapes(np.append(ends, count + 1))
    gaps, velocities = quat.length(shapes[:-1] - start[0]).mean(axis=1), np.diff(shapes, axis=0)
    if gaps[-2] <= 0.5 * quat.length(np.stack([start[1] - start[0], velocities[-1]])).mean(axis=1).min() + 1e-6:
        return np.arange(first, count)
    gaps += 0.1 * fps * quat.length(velocities - (start[1] - start[0])).mean(axis=1)  # the legs must swing alike too
    return np.arange(first, (ends[gaps.argmin()] if is_travelling else count) + 1)


def _needs_reversal(lead: _Actor, frames: np.ndarray) -> bool:
    """Whether a humanoid is down on the floor at one end of a cycle's `frames`, and posed quite unlike at the other."""
    if lead.legs is None:
        return False
    ends = lead.shapes(frames[[0, -1]])
    hips = ends[:, np.subtract(lead.legs.thighs, lead.legs.body_root), 1].mean(axis=1)
    is_down = (hips - ends[..., 1].min(axis=1)).min() < LYING_HEIGHT
    return bool(is_down and quat.length(ends[1] - ends[0]).mean() > MAX_LYING_GAP)


def _with_reversal(lead: _Actor, frames: np.ndarray) -> tuple[np.ndarray, int]:
    """A cycle's `frames` with a part played backwards, and the index among them at which the take itself opens.

    It runs back from its end to a pose like its first, or else to its start from a pose like its last.
    """
    fps, (first, last) = lead.clip.fps, frames[[0, -1]]
    step = max(round(0.1 * fps), 1)
    if not len(middles := frames[step:-step:step]):
        return frames, 0
    shapes, ends = lead.shapes(middles), lead.shapes(frames[[0, -1]])
    gaps_to_first, gaps_to_last = (quat.length(shapes - end).mean(axis=1) for end in ends)
    costs_after = gaps_to_first + REVERSE_COST * (last - middles) / fps
    costs_before = gaps_to_last + REVERSE_COST * (middles - first) / fps

    def eased(counts: np.ndarray) -> np.ndarray:
        """The absolute value, with its corner rounded."""
        ease = min(REVERSE_EASE * fps, len(frames) / 2)
        return np.where(np.abs(counts) < ease, (counts**2 + ease**2) / (2 * ease), np.abs(counts))

    if costs_after.min() <= costs_before.min():
        return last - eased(np.arange(first - last, last - middles[costs_after.argmin()] + 1)), 0
    lead_in = int(middles[costs_before.argmin()] - first)
    return first + eased(np.arange(-lead_in, last - first + 1)), lead_in


def _sampled(clip: Clip, frames: np.ndarray) -> Clip:
    """A clip at these `frames`, which may be fractions. Any past its end carry on at the speed of its last."""
    before = np.clip(frames.astype(int), 0, max(len(clip) - 2, 0))
    after, fractions = np.minimum(before + 1, len(clip) - 1), (frames - before).astype(np.float32)[:, None, None]
    rotations, later = quat.unroll(np.stack([clip.rotations[before], clip.rotations[after]]))
    translations = clip.translations[before] + (clip.translations[after] - clip.translations[before]) * fractions
    return Clip(clip.skeleton, clip.fps, quat.normalise(rotations + (later - rotations) * fractions), translations)


def _loop_actor(actor: _Actor, route: _Route) -> Clip:
    """An actor's cycle with its seam closed, bent along `route` and repeated to the end of that."""
    clip, legs, length = actor.clip, actor.legs, len(actor.clip) - 1
    last, first = actor.moved(clip.frames(slice(-1, None)), route.rewind), clip.frames(slice(1))
    gap = float(quat.length(last.world_positions() - first.world_positions()).max())
    half = _seam_frames(gap, len(clip), clip.fps) if gap > CLOSED_GAP else 0
    body = actor.moved(_close_body(actor, route.rewind, half) if half else clip, route.bend)

    # The legs are solved with a margin from the cycles on each side, so that the loop's two ends get the same result.
    margin = round(0.5 * clip.fps)
    cycles, frames = np.divmod(np.arange(-margin, route.cycles * length + margin + 1), length)
    body = actor.moved(_sampled(body, frames), route.onto_cycles(cycles))
    if legs:
        feet = _close_feet(legs.feet(clip), route.rewind, half, clip.fps) if half else legs.feet(clip)
        feet = step_along(feet, *route.bend, clip.fps)
        rotations, balls = route.onto_cycles(cycles).apply(feet.rotations[frames], feet.ball_positions[frames])
        body = legs.solve(body, FootPoses(balls, rotations))
    return body.frames(slice(margin, len(body) - margin))


def _seam_frames(gap: float, count: int, fps: float) -> int:
    """The frames on each side of the seam that close a `gap` of so many metres, in a cycle of `count`."""
    return max(min(round(float(np.interp(gap, (0, 2), SEAM_DURATIONS)) * fps), (count - 2) // 2), 0)


def _close_body(actor: _Actor, rewind: _Move, half: int) -> Clip:
    """An actor's cycle, changed in `half` frames at each end so that, once rewound, it ends as it starts."""
    clip, fade = actor.clip, smoothstep(np.linspace(0, 1, 2 * half + 1))
    ending, opening = actor.moved(clip.frames(slice(-half - 1, None)), rewind), clip.frames(slice(half + 1))
    joined = _join((ending.rotations, ending.translations), (opening.rotations, opening.translations), fade)
    seam = Clip(clip.skeleton, clip.fps, *_blur_seam(joined, clip.fps))
    at_end = actor.moved(seam, rewind.inverse())
    rotations = _splice(clip.rotations, seam.rotations, at_end.rotations)
    return Clip(clip.skeleton, clip.fps, rotations, _splice(clip.translations, seam.translations, at_end.translations))


def _close_feet(feet: FootPoses, rewind: _Move, half: int, fps: float) -> FootPoses:
    """Like `_close_body`, for its feet. Those of each side of the seam carry on across it, and each foot steps over."""
    ending = rewind.apply(feet.rotations[-half - 1 :], feet.ball_positions[-half - 1 :])
    opening, lowest = (feet.rotations[: half + 1], feet.ball_positions[: half + 1]), feet.ball_positions.min(axis=0)
    sides = [_join(ending, opening, np.full(2 * half + 1, weight)) for weight in (0, 1)]
    for _, balls in sides:
        balls[..., 1] = np.maximum(balls[..., 1], lowest[:, 1])
    old, new = (FootPoses(balls, rotations) for rotations, balls in sides)
    steps = step_between(old, new, slice(0, 2 * half + 1), fps)
    rotations, balls = _blur_seam((steps.rotations, steps.ball_positions), fps)
    end_rotations, end_balls = rewind.inverse().apply(rotations, balls)
    return FootPoses(_splice(feet.ball_positions, balls, end_balls), _splice(feet.rotations, rotations, end_rotations))


def _close_weights(weights: np.ndarray, fps: float) -> np.ndarray:
    """A face's `weights` (frames, names), changed near each end so that the last frame equals the first."""
    half = _seam_frames(0, len(weights), fps)
    seam = _join_values(weights[-half - 1 :], weights[: half + 1], smoothstep(np.linspace(0, 1, 2 * half + 1)))
    return _splice(weights, seam, seam).clip(0, 1)


def _join(ending: _Curves, opening: _Curves, fade: np.ndarray) -> _Curves:
    """`_join_values` for rotations and positions."""
    rotations = np.split(quat.unroll(np.concatenate([ending[0], opening[0]])), 2)
    return quat.normalise(_join_values(rotations[0], rotations[1], fade)), _join_values(ending[1], opening[1], fade)


def _join_values(ending: np.ndarray, opening: np.ndarray, fade: np.ndarray) -> np.ndarray:
    """Two runs of frames, offset so that the last of one is the first of the other.

    `ending` is unchanged where `fade` is 0, and `opening` where it is 1.
    """
    gap = opening[0] - ending[-1]
    return (np.concatenate([ending, opening[1:] - gap]) + np.multiply.outer(fade, gap)).astype(ending.dtype)


def _blur_seam(curves: _Curves, fps: float) -> _Curves:
    """`curves`, blurred around their middle frame."""
    half, sigma = len(curves[0]) // 2, SEAM_SIGMA * fps
    weights = (1 - smoothstep(np.abs(np.arange(-half, half + 1)) / min(5 * sigma + 1, half))).astype(np.float32)
    rotations, positions = (it + ((gaussian_smooth(it, sigma) - it).T * weights).T for it in curves)
    return quat.normalise(rotations), positions


def _splice(cycle: np.ndarray, at_start: np.ndarray, at_end: np.ndarray) -> np.ndarray:
    """A cycle's frames, starting with the second half of one copy of its seam and ending with the first of another."""
    half = len(at_start) // 2
    return np.concatenate([at_start[half:], cycle[half + 1 : -half - 1], at_end[: half + 1]]).astype(cycle.dtype)
