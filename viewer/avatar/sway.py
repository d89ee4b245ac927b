"""Hair and cloth: an avatar's springs as a function of song time, or of the clock for a live performer."""

import math
from collections.abc import Callable
from functools import lru_cache

import numpy as np

from viewer.avatar.avatar import Avatar
from viewer.math.filters import smoothstep
from viewer.playback.replay import Replay

RATE = 60.0  # ticks a second. VRM's drag is for each step, and avatars are tuned at this rate.
STRETCH, LEAD, HANDOVER = 5.0, 2.0, 0.5  # seconds
BLOCK = 30  # ticks whose poses are worked out at once
LONGEST_WAIT = 30  # ticks that a live performer's springs catch up on

Motion = Callable[[np.ndarray], np.ndarray]
"""From song times to the avatar's transforms (times, joints, 3, 4), with its springs at rest."""


class Followers:
    """The joints that are constrained or sprung. None of them carries a bone of the body.

    A state has a row for each spring: its tail now and a tick ago, and its swing from rest (3, 4).
    """

    def __init__(self, avatar: Avatar, body: list[int]) -> None:
        skeleton, springs = avatar.skeleton, avatar.springs
        bearing = [above for joint in body for above in skeleton.path_from_root(joint)]
        self._constraints = avatar.constraints[~np.isin(avatar.constraints["joint"], bearing)]
        is_free = ~np.isin(springs.joints["joint"], bearing)
        self._springs, self._colliders, self._meets = springs.joints[is_free], springs.colliders, springs.meets[is_free]
        self._rest, self._parents = skeleton.rest_positions.astype(float), skeleton.parents
        self._ends = np.array([skeleton.subtree(joint).stop for joint in range(len(skeleton))])
        self._joints, leaders = self._springs["joint"], np.full(len(skeleton), -1)
        for index, joint in enumerate(self._joints):
            leaders[joint : self._ends[joint]] = index
        self._swung, self._leaders = np.flatnonzero(leaders >= 0), leaders[leaders >= 0]
        self.has_springs = bool(len(self._springs))

    def constrained(self, transforms: np.ndarray) -> np.ndarray:
        if len(self._constraints):
            from viewer.avatar.swinging import constrain

            transforms = np.ascontiguousarray(transforms)
            constrain(transforms, self._constraints, self._rest, self._parents, self._ends)
        return transforms

    def stepped(self, state: np.ndarray | None, transforms: np.ndarray) -> np.ndarray:
        """A tick later, with the body at `transforms` (joints, 3, 4). With no state, at rest."""
        from viewer.avatar.swinging import swing

        posed, tails = transforms.copy(), np.zeros((len(self._joints), 6)) if state is None else state[:, :6].copy()
        seconds = 0.0 if state is None else 1 / RATE
        swing(posed, tails, self._springs, self._colliders, self._meets, self._rest, self._ends, seconds)
        before, after = transforms[self._joints], posed[self._joints]
        after[..., 3] -= before[..., 3]
        return np.hstack([tails, (before[..., :3].swapaxes(1, 2) @ after).reshape(-1, 12)])

    def swing(self, transforms: np.ndarray, state: np.ndarray) -> None:
        """Changes `transforms` (figures, joints, 3, 4), all alike."""
        before = transforms[:, self._joints]
        after = before[..., :3] @ state[:, 6:].reshape(-1, 3, 4)
        after[..., 3] += before[..., 3]
        transforms[:, self._swung] = after[:, self._leaders]


class Sway:
    """Springs soon forget. So each STRETCH of the song has a replay of its own, which starts from rest LEAD earlier
    and takes over gently. A seek or an edit then costs a few seconds' ticks, and not the whole song's.
    """

    def __init__(self, followers: Followers, motion: Motion) -> None:
        self._followers = followers
        self._block = lru_cache(16)(lambda block: motion(np.maximum(block * BLOCK + np.arange(BLOCK), 0) / RATE))
        self._replay = lru_cache(3)(lambda stretch: Replay(_Stretch(self, round((stretch * STRETCH - LEAD) * RATE)), 0))

    def at(self, time: float) -> np.ndarray:
        stretch, since = divmod(max(time, 0), STRETCH)
        state = self._replay(stretch).at(since + LEAD).state
        if (share := 1 - (STRETCH - since) / HANDOVER) > 0:
            state += (self._replay(stretch + 1).at(since + LEAD - STRETCH).state - state) * smoothstep(share)
        return state

    def arrived(self, state: np.ndarray | None, tick: int) -> np.ndarray:
        return self._followers.stepped(state, self._block(tick // BLOCK)[tick % BLOCK])


class _Stretch:
    rate = RATE

    def __init__(self, sway: Sway, first_tick: int) -> None:
        self._sway, self._first = sway, first_tick

    def initial(self, seed: int) -> np.ndarray:
        return self._sway.arrived(None, self._first)

    def step(self, state: np.ndarray, tick: int) -> np.ndarray:
        return self._sway.arrived(state, self._first + tick + 1)


class LiveSway:
    """A live performer has no past to replay, so this steps on from one frame's pose to the next."""

    def __init__(self, followers: Followers) -> None:
        self._followers, self._clock = followers, -math.inf
        self._transforms = self._before = self._after = np.zeros(0)

    def at(self, clock: float, transforms: np.ndarray) -> np.ndarray:
        if not 0 <= clock - self._clock < LONGEST_WAIT / RATE:
            self._before = self._after = self._followers.stepped(None, transforms)
        else:
            for tick in range(math.floor(self._clock * RATE) + 1, math.floor(clock * RATE) + 1):
                share = (tick / RATE - self._clock) / (clock - self._clock)
                between = self._transforms + (transforms - self._transforms) * share
                self._before, self._after = self._after, self._followers.stepped(self._after, between)
        self._clock, self._transforms = clock, transforms.copy()
        return self._before + (self._after - self._before) * (clock * RATE % 1)
