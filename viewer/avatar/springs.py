"""VRM's node constraints and spring bones, which move the joints that the humanoid does not, such as hair and cloth.

Throughout, a `transform` (3, 4) takes a joint from its rest pose to its posed one, in the world. The loops are in
`kernels`, which is imported on first use, since numba is slow to load.
"""

import math
from collections.abc import Callable, Sequence
from functools import lru_cache

import numpy as np

from viewer.avatar.avatar import Avatar
from viewer.math.filters import smoothstep
from viewer.motion.skeleton import Skeleton
from viewer.playback.replay import Replay

TICK_RATE = 60.0  # steps a second. VRM's drag is per step, and avatars are tuned at this rate.
SEGMENT_DURATION, PRE_ROLL, CROSS_FADE = 5.0, 2.0, 0.5  # seconds; see SpringReplay
BLOCK_TICKS = 30  # how many ticks' poses are computed at once
MAX_CATCH_UP_TICKS = 30  # after a longer gap between frames, a live performer's springs restart at rest


class NodeConstraints:
    """An avatar's roll, aim and rotation constraints, less any that would move one of `body_joints`."""

    def __init__(self, avatar: Avatar, body_joints: Sequence[int]) -> None:
        skeleton, constraints = avatar.skeleton, avatar.constraints
        self._constraints = constraints[_is_free(skeleton, constraints["joint"], body_joints)]
        self._rest_positions, self._parents = skeleton.rest_positions.astype(float), skeleton.parents
        self._subtree_ends = _subtree_ends(skeleton)

    def apply(self, transforms: np.ndarray) -> np.ndarray:
        """Constrains `transforms` (figures, joints, 3, 4) and returns them. They may be changed in place."""
        if len(self._constraints):
            from viewer.avatar.kernels import apply_constraints

            transforms = np.ascontiguousarray(transforms)
            apply_constraints(transforms, self._constraints, self._rest_positions, self._parents, self._subtree_ends)
        return transforms


class SpringBones:
    """The solver for an avatar's spring bones, less any that would move one of `body_joints`. It is falsy with none.

    The caller keeps the `state` (springs, 18): each spring's tail position now and a tick ago, and then its swing. That
    is the transform (3, 4) of its joint, relative to where the body alone would put it.
    """

    def __init__(self, avatar: Avatar, body_joints: Sequence[int]) -> None:
        skeleton, springs = avatar.skeleton, avatar.springs
        is_free = _is_free(skeleton, springs.joints["joint"], body_joints)
        self._records = springs.joints[is_free], springs.colliders, springs.collides[is_free]  # for `step_springs`
        self._joints = springs.joints["joint"][is_free]
        self._rest_positions, self._subtree_ends = skeleton.rest_positions.astype(float), _subtree_ends(skeleton)
        nearest_springs = np.full(len(skeleton), -1)  # at or above each joint
        for spring, joint in enumerate(self._joints):
            nearest_springs[joint : self._subtree_ends[joint]] = spring
        self._moved_joints = np.flatnonzero(nearest_springs >= 0)
        self._moved_by = nearest_springs[self._moved_joints]

    def __bool__(self) -> bool:
        return len(self._joints) > 0

    def step(self, state: np.ndarray | None, transforms: np.ndarray) -> np.ndarray:
        """The state a tick later, when the body is at `transforms` (joints, 3, 4). From None, the state at rest."""
        from viewer.avatar.kernels import step_springs

        posed, tails = transforms.copy(), np.zeros((len(self._joints), 6)) if state is None else state[:, :6].copy()
        dt = 0.0 if state is None else 1 / TICK_RATE
        step_springs(posed, tails, *self._records, self._rest_positions, self._subtree_ends, dt)
        before, after = transforms[self._joints], posed[self._joints]
        after[..., 3] -= before[..., 3]
        return np.hstack([tails, (before[..., :3].swapaxes(1, 2) @ after).reshape(-1, 12)])

    def apply(self, transforms: np.ndarray, state: np.ndarray) -> None:
        """Adds a state's swings to `transforms` (figures, joints, 3, 4) in place, the same for every figure."""
        before = transforms[:, self._joints]
        after = before[..., :3] @ state[:, 6:].reshape(-1, 3, 4)
        after[..., 3] += before[..., 3]
        transforms[:, self._moved_joints] = after[:, self._moved_by]


class SpringReplay:
    """The state of spring bones as a function of song time, the same however that time is reached.

    Springs soon forget their past. So the song is cut into segments, each simulated from rest starting PRE_ROLL early,
    and cross-faded into the next. A seek or an edit then costs a few seconds of ticks, and not the whole song's.
    """

    def __init__(self, springs: SpringBones, body_transforms: Callable[[np.ndarray], np.ndarray]) -> None:
        """`body_transforms` gives transforms (times, joints, 3, 4) at song times, with the springs at rest."""

        @lru_cache(16)
        def block(index: int) -> np.ndarray:
            return body_transforms(np.maximum(index * BLOCK_TICKS + np.arange(BLOCK_TICKS), 0) / TICK_RATE)

        self._replay = lru_cache(3)(lambda segment: Replay(_SpringSegment(springs, block, segment), 0))

    def at(self, time: float) -> np.ndarray:
        """The state at a song time."""
        segment, elapsed = divmod(max(time, 0), SEGMENT_DURATION)
        state = self._replay(segment).at(elapsed + PRE_ROLL).state
        if (fade := 1 - (SEGMENT_DURATION - elapsed) / CROSS_FADE) > 0:
            next_state = self._replay(segment + 1).at(elapsed + PRE_ROLL - SEGMENT_DURATION).state
            state += (next_state - state) * smoothstep(fade)
        return state


class _SpringSegment:
    """One segment's simulation, for `Replay`. `block` gives the body's transforms for each BLOCK_TICKS of the song."""

    rate = TICK_RATE

    def __init__(self, springs: SpringBones, block: Callable[[int], np.ndarray], segment: float) -> None:
        self._springs, self._block = springs, block
        self._first_tick = round((segment * SEGMENT_DURATION - PRE_ROLL) * TICK_RATE)

    def initial(self, seed: int) -> np.ndarray:
        return self.step(None, -1)

    def step(self, state: np.ndarray | None, tick: int) -> np.ndarray:
        index, row = divmod(self._first_tick + tick + 1, BLOCK_TICKS)
        return self._springs.step(state, self._block(index)[row])


class LiveSprings:
    """Spring bones for a live performer, who has no past to replay. It steps on from each frame's pose to the next."""

    def __init__(self, springs: SpringBones) -> None:
        self._springs, self._clock = springs, -math.inf
        self._transforms = self._previous_state = self._state = np.zeros(0)

    def advance(self, clock: float, transforms: np.ndarray) -> np.ndarray:
        """Steps up to `clock`, in seconds, when the body is at `transforms` (joints, 3, 4). Returns the state then."""
        if not 0 <= clock - self._clock < MAX_CATCH_UP_TICKS / TICK_RATE:
            self._previous_state = self._state = self._springs.step(None, transforms)
        else:
            for tick in range(math.floor(self._clock * TICK_RATE) + 1, math.floor(clock * TICK_RATE) + 1):
                fraction = (tick / TICK_RATE - self._clock) / (clock - self._clock)
                between = self._transforms + (transforms - self._transforms) * fraction
                self._previous_state, self._state = self._state, self._springs.step(self._state, between)
        self._clock, self._transforms = clock, transforms.copy()
        return self._previous_state + (self._state - self._previous_state) * (clock * TICK_RATE % 1)


def warm_up(avatar: Avatar) -> None:
    """Compiles the kernels for an avatar's constraints and springs."""
    transforms = NodeConstraints(avatar, []).apply(np.tile(np.eye(3, 4), (1, len(avatar.skeleton), 1, 1)))
    if springs := SpringBones(avatar, []):
        springs.step(None, transforms[0])


def _is_free(skeleton: Skeleton, joints: np.ndarray, body_joints: Sequence[int]) -> np.ndarray:
    """Which of `joints` are neither body joints nor their ancestors."""
    return ~np.isin(joints, [ancestor for joint in body_joints for ancestor in skeleton.path_from_root(joint)])


def _subtree_ends(skeleton: Skeleton) -> np.ndarray:
    """For each joint, the index after its last descendant."""
    return np.array([skeleton.subtree(joint).stop for joint in range(len(skeleton))])
