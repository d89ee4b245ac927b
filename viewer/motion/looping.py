"""Looping: makes a take on any skeleton end exactly as it starts, and fits its cycle to beats.

The seam is closed by offsets that fade out on both sides of it, so the cycle keeps its length. A take that ends near
where it began loses its drift a little at each step. One that travels, such as a walk, is bent into a circle.
"""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike

from viewer.math import quaternions as quat
from viewer.math.filters import gaussian_smooth, smoothstep
from viewer.math.ground import from_ground, to_ground, wrap_angle
from viewer.motion.clip import Clip, WorldPose
from viewer.motion.humanoid import BoneMap
from viewer.motion.ik import FootPoses, MappedLegs
from viewer.motion.stepping import step_along, step_between
from viewer.motion.take import Take

CLOSED_GAP = 0.002  # metres between the joints of two poses that are the same
SEAM_DURATIONS = (0.36, 1.0)  # seconds on each side of the seam, for the smallest gap and for one of two metres
SEAM_SIGMA = 0.035  # seconds of blur that even out the velocities on its two sides
TURN_RATE = 1.3  # radians a second at which a take turns back to face as it began
MAX_DRIFT_SPEED = 0.45  # metres a second; a take that travels faster goes round a circle
CIRCLE_RADII = (1.6, 3.0)  # metres, at a walk and at a run
MAX_CIRCLE_CYCLES = 32
STRIDE_SEARCH = 1.3  # seconds at the end of a travelling take, in which the pose most like its first is sought
MAX_ACCENT_SHIFT = 0.17  # beats by which an accent is hurried or held back to fall on one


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
    actors = [replace(actor, clip=_extended(actor.clip, frames)) for actor in actors]
    route = _Route.of(actors[0])
    clips = [_loop_actor(actor, route) for actor in actors]
    rotations, translations = (
        np.concatenate(it, axis=1) for it in zip(*((it.rotations, it.translations) for it in clips), strict=True)
    )

    sources = np.minimum(first + frames, trim.stop - 1)
    repeated = np.arange(len(rotations)) % (len(frames) - 1)
    if faces := take.faces:
        weights = faces.weights[np.minimum(sources, len(faces.weights) - 1)]
        faces = replace(faces, weights=_close_curves(weights, _seam_frames(0, len(frames), fps)).clip(0, 1)[repeated])
    gaps = None if take.gaps is None else take.gaps[sources[repeated]]
    return Loop(
        replace(take, clip=Clip(take.clip.skeleton, fps, rotations, translations), faces=faces, gaps=gaps), route.cycles
    )


def fit_to_beats(loop: Loop, period: float, per_bar: int) -> np.ndarray:
    """The times (beats + 1,) of one cycle of a loop that should fall on successive beats `period` seconds apart.

    The number of beats is one that changes the speed little, suits the bar and meets the accents, which are the moments
    at which the body is slowest. The first time is within half a beat of 0, and the last is a cycle later.
    """
    clip, cycle = loop.take.clip, loop.duration / loop.cycles
    times, accents = np.arange(round(cycle * clip.fps)) / clip.fps, _accents(clip, round(cycle * clip.fps))
    fits = []
    for count in range(
        max(int(0.7 * cycle / period), 1), int(min(1.4 * cycle / period, cycle / period + 2 * per_bar)) + 2
    ):
        if count < cycle / period - 2 * per_bar:
            continue
        grids = (np.arange(count) + np.linspace(-0.5, 0.5, 24, endpoint=False)[:, None]) * cycle / count
        scores = np.interp(grids, times, accents, period=cycle).mean(axis=1)
        awkwardness = 0 if count % per_bar == 0 or per_bar % count == 0 else 0.15 if (2 * count) % per_bar == 0 else 0.3
        fits.append((abs(np.log(count * period / cycle)) + awkwardness - 0.1 * scores.max(), grids[scores.argmax()]))
    grid = min(fits, key=lambda fit: fit[0])[1]
    shifts = np.linspace(-1, 1, 21)
    trials = grid[:, None] + shifts * MAX_ACCENT_SHIFT * cycle / len(grid)
    best = (np.interp(trials, times, accents, period=cycle) - 0.1 * shifts**2).argmax(axis=1)
    knots = trials[np.arange(len(grid)), best]
    return np.append(knots, knots[0] + cycle)


def _accents(clip: Clip, count: int) -> np.ndarray:
    """How still the body is in each of a loop's first `count` frames, its steady travel aside, in standard deviations."""
    steps = np.diff(clip.frames(slice(count + 1)).world_positions(), axis=0)
    speeds = quat.length(steps - gaussian_smooth(steps.mean(axis=1, keepdims=True), 0.4 * clip.fps)).mean(axis=1)
    speeds = gaussian_smooth(np.tile((speeds + np.roll(speeds, 1)) / 2, 3), 0.04 * clip.fps)[count : 2 * count]
    return (speeds.mean() - speeds) / (speeds.std() + 1e-6)


@dataclass(frozen=True, eq=False)
class _Actor:
    """One skeleton of a take, or all its markers. Only a humanoid has `legs`, and a way that it faces."""

    clip: Clip
    bones: BoneMap | None
    legs: MappedLegs | None

    @classmethod
    def of(cls, clip: Clip, bones: BoneMap | None) -> "_Actor":
        """A humanoid's travel is put into its body, from any root motion bone above that."""
        if not (bones and (legs := MappedLegs(clip.skeleton, bones)).is_chain):
            return cls(clip, None, None)
        above = clip.skeleton.path_from_root(legs.body_root)[:-1]
        still = replace(clip, rotations=clip.rotations.copy(), translations=clip.translations.copy())
        still.rotations[:, above], still.translations[:, above] = clip.rotations[0, above], clip.translations[0, above]
        return cls(still.with_joint_pose(legs.body_root, clip.joint_pose(legs.body_root)), bones, legs)

    def trajectory(self, positions: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The ground position and the yaw (frames,) of the body whose joints are at `positions`."""
        if self.bones is None:
            return to_ground(positions.mean(axis=1, dtype=float)), np.zeros(len(positions))
        left, right = (
            to_ground(positions[:, self.bones[bone]].astype(float)) for bone in ("leftUpperLeg", "rightUpperLeg")
        )
        return (left + right) / 2, np.angle(-1j * (left - right))

    def shapes(self, clip: Clip) -> np.ndarray:
        """The positions (frames, joints, 3) of the body's joints in `clip`, each frame in its own root space."""
        positions = clip.world_positions()
        path, yaws = self.trajectory(positions)
        positions = positions[:, self.clip.skeleton.subtree(self.legs.body_root)] if self.legs else positions
        return from_ground((to_ground(positions) - path[:, None]) * np.exp(-1j * yaws)[:, None], positions[..., 1])

    def moved(self, clip: Clip, turns: ArrayLike, shifts: ArrayLike) -> Clip:
        """`clip` turned about the origin and then shifted, by one amount or by one for each frame."""
        if self.legs:
            root = clip.joint_pose(self.legs.body_root)
            return clip.with_joint_pose(
                self.legs.body_root, WorldPose(*_move(root.rotations, root.positions, turns, shifts))
            )
        roots, rotations, translations = clip.skeleton.roots, clip.rotations.copy(), clip.translations.copy()
        rotations[:, roots], translations[:, roots] = _move(rotations[:, roots], translations[:, roots], turns, shifts)
        return replace(clip, rotations=rotations, translations=translations)


@dataclass(frozen=True, eq=False)
class _Route:
    """How a cycle is moved over the ground so that it closes. Each move is a turn about the origin and then a shift."""

    rewind: tuple[float, complex]  # takes the cycle's last frame to where its first is
    turns: np.ndarray  # (frames,) of the cycle
    shifts: np.ndarray
    cycles: int  # that close the route, each turned further about `centre`
    cycle_turn: float
    centre: complex

    @classmethod
    def of(cls, lead: _Actor) -> "_Route":
        path, yaws = lead.trajectory(lead.clip.world_positions())
        own_turn, distance = float(wrap_angle(yaws[-1] - yaws[0])), abs(path[-1] - path[0])
        duration, phase = (len(path) - 1) / lead.clip.fps, np.linspace(0, 1, len(path))
        if distance > MAX_DRIFT_SPEED * duration:
            radius = np.interp(distance / duration, (1.3, 3.5), CIRCLE_RADII)
            cycles = int(np.clip(round(2 * np.pi * radius / distance), 2, MAX_CIRCLE_CYCLES))
            cycle_turn = np.copysign(2 * np.pi / cycles, own_turn)
            turns = (cycle_turn - own_turn) * phase
        else:  # it turns back around the seam, so that the rest faces as it was recorded
            cycles, cycle_turn, share = 1, 0.0, np.clip((0.6 + abs(own_turn) / TURN_RATE) / duration, 0, 1)
            turns = own_turn * (1 - smoothstep(0.5 + phase / share) - smoothstep(0.5 - (1 - phase) / share))
        bent = np.append(0, np.cumsum(np.diff(path) * np.exp(0.5j * (turns[1:] + turns[:-1]))))
        if cycles == 1:
            bent -= bent[-1] * phase
        bent += path.mean() - (bent.mean() if cycles == 1 else bent[-1] / (1 - np.exp(1j * cycle_turn)))
        rewind = -own_turn, path[0] - path[-1] * np.exp(-1j * own_turn)
        return cls(rewind, turns, bent - path * np.exp(1j * turns), cycles, cycle_turn, path.mean())


def _cycle_frames(lead: _Actor) -> np.ndarray:
    """The frames of one cycle, and then the one that stands for the next cycle's first, which may be past the end.

    That is the last frame if it repeats the first, as exporters write cycles, and for a walk the late frame that is
    most like the first. The first frame is left out if it is a calibration pose, as in CMU's BVH files, or only a copy
    of the second, as in a glTF file whose keys start at frame 1.
    """
    count, fps = len(lead.clip), lead.clip.fps
    if count < 4:
        return np.arange(count + 1)
    steps = quat.length(np.diff(lead.shapes(lead.clip.frames(slice(4))), axis=0)).mean(axis=1)
    first = int(steps[0] > 0.03 + 5 * steps[1:].max() or steps[0] < 0.01 * steps[1:].min())
    path = lead.trajectory(_extended(lead.clip, np.array([first, count - 1])).world_positions())[0]
    is_travelling = abs(path[1] - path[0]) > MAX_DRIFT_SPEED * count / fps
    ends = np.arange(count - max(round(min(STRIDE_SEARCH * fps, 0.4 * count)) * is_travelling, 1), count + 1)
    start = lead.shapes(_extended(lead.clip, first + np.arange(2)))
    shapes = lead.shapes(_extended(lead.clip, np.append(ends, count + 1)))
    gaps = quat.length(shapes[:-1] - start[0]).mean(axis=1)
    if gaps[-2] > CLOSED_GAP / 2:
        gaps += 0.1 * fps * quat.length(np.diff(shapes, axis=0) - (start[1] - start[0])).mean(axis=1) * is_travelling
        gaps[-1] *= 0.8  # in doubt, a trim of whole beats keeps its length
        return np.arange(first, ends[gaps.argmin()] + 1)
    return np.arange(first, count)


def _extended(clip: Clip, frames: np.ndarray) -> Clip:
    """These `frames` of a clip. Any past its end carry on at the speed of its last."""
    inside = np.minimum(frames, len(clip) - 1)
    before, beyond = np.maximum(inside - 1, 0), (frames - inside).astype(np.float32)[:, None, None]
    rotations, earlier = quat.unroll(np.stack([clip.rotations[inside], clip.rotations[before]]))
    translations = clip.translations[inside] + (clip.translations[inside] - clip.translations[before]) * beyond
    return Clip(clip.skeleton, clip.fps, quat.normalise(rotations + (rotations - earlier) * beyond), translations)


def _loop_actor(actor: _Actor, route: _Route) -> Clip:
    """An actor's cycle with its seam closed, moved along `route` and repeated to the end of that."""
    clip, legs, length = actor.clip, actor.legs, len(actor.clip) - 1
    rewound = actor.moved(clip, *route.rewind)
    gap = float(
        quat.length(rewound.frames(slice(-1, None)).world_positions() - clip.frames(slice(1)).world_positions()).max()
    )
    feet = legs.feet(clip) if legs else None
    if gap > CLOSED_GAP and (half := _seam_frames(gap, len(clip), clip.fps)) > 1:
        clip, feet = _close_seam(actor, rewound, route, half)

    # The legs are solved with a margin from the cycles on each side, so that the loop's two ends get the same result.
    margin = round(0.5 * clip.fps)
    laps, frames = np.divmod(np.arange(-margin, route.cycles * length + margin + 1), length)
    lap_turns = laps * route.cycle_turn
    lap_shifts = route.centre * (1 - np.exp(1j * lap_turns))
    clip = actor.moved(_extended(actor.moved(clip, route.turns, route.shifts), frames), lap_turns, lap_shifts)
    if legs and feet:
        feet = step_along(feet, route.turns, route.shifts, clip.fps)
        rotations, balls = _move(feet.rotations[frames], feet.ball_positions[frames], lap_turns, lap_shifts)
        clip = legs.solve(clip, FootPoses(balls, rotations))
    return clip.frames(slice(margin, len(clip) - margin))


def _seam_frames(gap: float, count: int, fps: float) -> int:
    """The frames on each side of the seam that close a `gap` of so many metres, in a cycle of `count`."""
    return min(round(float(np.interp(gap, (0, 2), SEAM_DURATIONS)) * fps), (count - 2) // 2)


def _close_seam(actor: _Actor, rewound: Clip, route: _Route, half: int) -> tuple[Clip, FootPoses | None]:
    """The actor's cycle and its feet, changed in `half` frames at each end so that, once rewound, it ends as it starts."""
    clip, sigma = actor.clip, SEAM_SIGMA * actor.clip.fps
    ending, opening = rewound.frames(slice(-half - 1, None)), clip.frames(slice(half + 1))
    fade = smoothstep(np.linspace(0, 1, 2 * half + 1))
    rotations = quat.unroll(np.concatenate([ending.rotations, opening.rotations]))
    rotations = quat.normalise(_smooth_middle(_join(rotations[: half + 1], rotations[half + 1 :], fade), sigma))
    translations = _smooth_middle(_join(ending.translations, opening.translations, fade), sigma)
    seam = Clip(clip.skeleton, clip.fps, rotations, translations)
    turn, shift = -route.rewind[0], -route.rewind[1] * np.exp(-1j * route.rewind[0])
    wound = actor.moved(seam, turn, shift)
    rotations, translations = (
        _splice(clip.rotations, seam.rotations, wound.rotations),
        _splice(clip.translations, seam.translations, wound.translations),
    )
    closed = Clip(clip.skeleton, clip.fps, rotations, translations)
    if not (legs := actor.legs):
        return closed, None

    # The feet of each side of the seam are carried on across it, and each foot steps from the one to the other.
    feet, old, new = legs.feet(clip), legs.feet(ending), legs.feet(opening)
    unrolled, floor = (
        quat.unroll(np.concatenate([old.rotations, new.rotations])),
        feet.ball_positions[..., 1].min(axis=0),
    )
    sides = []
    for weight in (0 * fade, 1 + 0 * fade):
        balls = _join(old.ball_positions, new.ball_positions, weight)
        balls[..., 1] = np.maximum(balls[..., 1], np.minimum(floor, balls[half, :, 1]))
        sides.append(FootPoses(balls, quat.normalise(_join(unrolled[: half + 1], unrolled[half + 1 :], weight))))
    steps = step_between(sides[0], sides[1], slice(0, len(fade)), clip.fps)
    rotations, balls = (
        quat.normalise(_smooth_middle(quat.unroll(steps.rotations), sigma)),
        _smooth_middle(steps.ball_positions, sigma),
    )
    wound_rotations, wound_balls = _move(rotations, balls, turn, shift)
    return closed, FootPoses(
        _splice(feet.ball_positions, balls, wound_balls), _splice(feet.rotations, rotations, wound_rotations)
    )


def _close_curves(values: np.ndarray, half: int) -> np.ndarray:
    """`values` (frames, ...), changed in `half` frames at each end so that the last equals the first."""
    if half < 1:
        return values
    seam = _join(values[-half - 1 :], values[: half + 1], smoothstep(np.linspace(0, 1, 2 * half + 1)))
    return _splice(values, seam, seam)


def _join(ending: np.ndarray, opening: np.ndarray, fade: np.ndarray) -> np.ndarray:
    """Two runs of frames, with the last of one made the first of the other. Where `fade` is 1, `opening` is unchanged."""
    gap = opening[0] - ending[-1]
    return (np.concatenate([ending, opening[1:] - gap]) + np.multiply.outer(fade, gap)).astype(ending.dtype)


def _smooth_middle(values: np.ndarray, sigma: float) -> np.ndarray:
    """`values`, blurred around their middle frame."""
    half = len(values) // 2
    weights = 1 - smoothstep(np.abs(np.arange(len(values)) - half) / min(5 * sigma + 1, half))
    blurred = gaussian_smooth(values, sigma)
    return (values + (blurred - values) * np.expand_dims(weights, tuple(range(1, values.ndim)))).astype(values.dtype)


def _splice(cycle: np.ndarray, at_start: np.ndarray, at_end: np.ndarray) -> np.ndarray:
    """A cycle's frames, starting with the second half of one copy of its seam and ending with the first of another."""
    half = len(at_start) // 2
    return np.concatenate([at_start[half:], cycle[half + 1 : -half - 1], at_end[: half + 1]]).astype(cycle.dtype)


def _move(
    rotations: np.ndarray, positions: np.ndarray, turns: ArrayLike, shifts: ArrayLike
) -> tuple[np.ndarray, np.ndarray]:
    """World `rotations` and `positions` (frames, ...), turned about the origin and then shifted over the ground."""
    turning = quat.about_axis(quat.Y, np.reshape(turns, (-1, *[1] * (rotations.ndim - 2))))
    turns, shifts = (np.reshape(it, (-1, *[1] * (positions.ndim - 2))) for it in (turns, shifts))
    moved = from_ground(to_ground(positions) * np.exp(1j * turns) + shifts, positions[..., 1])
    return quat.multiply(turning, rotations).astype(np.float32), moved.astype(np.float32)
