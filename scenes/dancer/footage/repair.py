"""Mends a pose estimator's mistakes in one person's bodies (frames, JOINTS): swapped sides, spikes and dropouts."""

import numpy as np

from scenes.dancer.footage.body import ARMS, HEAD, HIPS, LEGS, REST, SHOULDERS, TWINS, mean_seen
from scenes.dancer.footage.sightings import UNSEEN
from scenes.dancer.footage.track import LIMB_ENDS, LIMB_STARTS, Verdict
from viewer.math.filters import true_runs

DROPOUT = 0.3  # seconds; a longer one is not bridged
SPIKE = 0.3  # metres that a joint leaps out and back in two frames
_SWAP = 0.06  # metres that the average joint must be spared for a swap to begin or end
_TRUST = 0.05  # metres a second that it costs to hold sides swapped, so that the estimator is right in the long run
_MOST_UNSEEN = 4  # joints: one arm and a foot


def filled(values: np.ndarray) -> np.ndarray:
    """(frames,) with straight lines through its NaNs; zeros if it is all NaN."""
    seen = np.flatnonzero(np.isfinite(values))
    return np.interp(np.arange(len(values)), seen, values[seen]) if len(seen) else np.zeros_like(values)


def unswapped(bodies: np.ndarray, size: np.ndarray, fps: float) -> np.ndarray:
    """With left and right exchanged, for arms and for legs, wherever that makes the motion clearly smoother."""
    bodies = bodies.copy()
    for pair in (ARMS, LEGS):
        frames = np.flatnonzero(np.isfinite(bodies[:, pair]).all(axis=2).any(axis=1))
        half = (bodies[frames[:, None], pair[:, 0]] - bodies[frames[:, None], pair[:, 1]]) / (2 * size[frames, None])
        straight, crossed = (mean_seen(np.abs(half[1:] - sign * half[:-1])) for sign in (1, -1))
        gains = np.nan_to_num(straight - crossed) * (np.diff(frames) <= DROPOUT * fps)
        states = _cheapest_states(_SWAP - gains, _TRUST / fps)[: len(frames)]
        is_leap = np.concatenate([[True], gains > _SWAP, [True]])
        for first, end in true_runs(states):  # where the estimator slid into its mistake, there is no telling when
            states[first:end] = end - first <= DROPOUT * fps or (is_leap[first] and is_leap[end])
        swapped = frames[states, None]
        bodies[swapped, pair.ravel()] = bodies[swapped, pair[:, ::-1].ravel()]
    return bodies


def _cheapest_states(switches: np.ndarray, holding: float) -> np.ndarray:
    """(steps + 1,) flags with the least cost, given that of changing at each step and of each frame that is True."""
    off, on, came = 0.0, holding, []
    for switch in switches.tolist():
        came.append((on + switch < off, on <= off + switch))
        off, on = min(off, on + switch), min(on, off + switch) + holding
    states = [on < off]
    for origins in reversed(came):
        states.append(origins[int(states[-1])])
    return np.array(states[::-1])


def without_spikes(bodies: np.ndarray, size: np.ndarray, fps: float) -> np.ndarray:
    before, here, after = bodies[:-2], bodies[1:-1], bodies[2:]
    leap = np.minimum(np.abs(here - before), np.abs(here - after))
    is_spike = (leap > SPIKE * max(1, 30 / fps) * size[1:-1, None]) & (leap > 2 * np.abs(after - before))
    return np.concatenate([bodies[:1], np.where(is_spike, UNSEEN, here), bodies[len(here) + 1 :]])


def absences(bodies: np.ndarray, fps: float) -> np.ndarray:
    """(frames,) verdicts: where too little is seen, for too long, to be made up."""
    unseen, verdicts = np.isnan(bodies), np.zeros(len(bodies), np.int8)
    limbs = np.delete(unseen & unseen[:, TWINS], HEAD, axis=1)
    for verdict, flags in (
        (Verdict.HIDDEN, limbs.any(axis=1) | (unseen.sum(axis=1) > _MOST_UNSEEN)),
        (Verdict.NOBODY, unseen.all(axis=1)),
    ):
        for first, end in true_runs(flags):
            if end - first > DROPOUT * fps:
                verdicts[first:end] = verdict
    return verdicts


def completed(bodies: np.ndarray, size: np.ndarray) -> np.ndarray:
    """Every joint, in every frame. One that is not seen keeps its place relative to the next one inwards."""
    whole = np.zeros_like(bodies)
    trunk = [*HIPS, *SHOULDERS]
    centre = bodies[:, trunk].mean(axis=1)
    for joint in trunk:  # where the trunk is seen in part, that part tells its centre
        centre = np.where(np.isnan(centre), bodies[:, joint] - filled(bodies[:, joint] - centre), centre)
    centre = filled(centre)

    def hang(joint: int, anchor: np.ndarray, at_rest: complex) -> None:
        offset = (bodies[:, joint] - anchor) / size
        whole[:, joint] = anchor + size * (filled(offset) if np.isfinite(offset).any() else at_rest)

    for joint in (HEAD, *trunk):
        hang(joint, centre, REST[joint] - REST[trunk].mean())
    for start, end in zip(LIMB_STARTS, LIMB_ENDS, strict=True):
        hang(end, whole[:, start], -1j * abs(REST[end] - REST[start]))
    return whole
