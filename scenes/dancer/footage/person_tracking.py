"""Tracking by detection: finds shot cuts, links the poses in each shot into tracklets, and picks the main dancer."""

from bisect import bisect_right
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import scipy

from scenes.dancer.footage.poses import HIPS, MISSING, SHOULDERS, Detections, nan_mean, pose_distances, pose_scales

MIN_CUT_DIFFERENCE = 0.15  # of `Detections.differences`
MIN_CUT_JUMP = 0.2  # metres that the average joint moves between two frames
MIN_CUT_RATIO = 3  # of either of those to its local baseline
BASELINE_RADIUS = 0.3  # seconds on each side
FLASH_RADIUS = 2.5  # seconds; image changes this close together, around a continuous body, are lights or screens
MAX_GLITCH_FRAMES = 3  # for which a pose estimator may lose or misplace a person

GATE_RADIUS = 0.5  # metres within which a pose may continue the tracklet of the previous frame
GATE_GROWTH = 1.0  # metres a second by which that radius grows while the person is lost
MAX_LOST_TIME = 1.5  # seconds, after which a tracklet ends
DUPLICATE_DISTANCE = 0.1  # metres, within which two poses are one person detected twice

IDLE_WEIGHT = 0.1  # the prominence of someone who stands still; full activity adds 1
FULL_ACTIVITY, ACTIVITY_INTERVAL = 0.15, 0.4  # metres that a dancer's average joint moves, in so many seconds


class Tracklet(NamedTuple):
    """One person's poses over consecutive frames of one shot."""

    first: int  # frame
    poses: np.ndarray  # (frames, JOINTS), `MISSING` while the person is lost

    @property
    def end(self) -> int:
        return self.first + len(self.poses)


def find_shot_cuts(detections: Detections) -> list[int]:
    """The first frame of each shot but the first. A cut is a sudden change of image, or a lasting jump of everyone."""
    is_new = np.diff(detections.times, prepend=-np.inf) > 0
    poses, differences, fps = detections.poses[is_new], detections.differences[is_new], detections.fps
    jumps = _frame_jumps(poses)
    usual_jumps = _baseline(np.nan_to_num(jumps), fps)
    is_cut = differences > np.maximum(MIN_CUT_DIFFERENCE, MIN_CUT_RATIO * _baseline(differences, fps))
    nearby_cuts = scipy.ndimage.convolve1d(is_cut * 1, np.ones(2 * round(FLASH_RADIUS * fps) + 1), mode="constant")
    is_cut &= ~((nearby_cuts > 1) & (jumps < np.minimum(MIN_CUT_JUMP, 2 * usual_jumps + 0.02)))
    for frame in np.flatnonzero(jumps > np.maximum(MIN_CUT_JUMP, MIN_CUT_RATIO * usual_jumps)):
        before, after = poses[max(0, frame - MAX_GLITCH_FRAMES) : frame], poses[frame : frame + MAX_GLITCH_FRAMES]
        is_cut[frame] |= _min_distance(np.concatenate(before), np.concatenate(after)) > MIN_CUT_JUMP
    cuts = np.flatnonzero(is_new)[is_cut]
    return cuts[np.diff(cuts, prepend=-np.inf) > MAX_GLITCH_FRAMES].tolist()  # the poses may lag behind the image


def _baseline(values: np.ndarray, fps: float) -> np.ndarray:
    return scipy.ndimage.percentile_filter(values, 75, 2 * round(BASELINE_RADIUS * fps) + 1)


def _frame_jumps(poses: np.ndarray) -> np.ndarray:
    """(frames,) metres moved since the previous frame by whoever moves least; NaN if either frame is empty."""
    blocks = (poses[first : first + 1001] for first in range(0, len(poses) - 1, 1000))  # to bound memory
    return np.concatenate([[np.nan], *(_min_distance(block[1:], block[:-1]) for block in blocks)])


def _min_distance(poses: np.ndarray, others: np.ndarray) -> np.ndarray:
    """Metres between the closest pair of people from two arrays (..., people, JOINTS)."""
    poses, others = poses[..., :, None, :], others[..., None, :, :]
    distances = pose_distances(poses, others) / np.maximum(pose_scales(poses), pose_scales(others))
    return np.fmin.reduce(np.where(np.isfinite(distances), distances, np.nan), axis=(-2, -1))


def dancer_tracklets(detections: Detections, cuts: list[int]) -> Iterator[Tracklet]:
    """The main dancer's tracklets, in order. They never overlap, so someone seen beside the dancer is never chosen."""
    for start, end in pairwise([0, *cuts, len(detections.times)]):
        poses = detections.poses[start:end]
        if tracklets := _link_tracklets(poses, detections.fps):
            centre_x = float(np.nanmedian(nan_mean(nan_mean(poses).real)))
            scores = [_prominence(tracklet.poses, centre_x, detections.fps) for tracklet in tracklets]
            yield from (Tracklet(start + best.first, best.poses) for best in _best_disjoint(tracklets, scores))


def _link_tracklets(poses: np.ndarray, fps: float) -> list[Tracklet]:
    """Links one shot's poses (frames, people, JOINTS) from frame to frame, by gated linear assignment."""
    scales = pose_scales(poses)
    chains: list[list[tuple[int, int]]] = []  # for each person, the frame and slot of each detection
    active: list[list[tuple[int, int]]] = []
    for frame in np.flatnonzero(np.isfinite(scales).any(axis=1)).tolist():
        slots, matches = _distinct_slots(poses[frame], scales[frame]), {}
        if active := [chain for chain in active if frame - chain[-1][0] <= MAX_LOST_TIME * fps]:
            last_frames, last_slots = np.transpose([chain[-1] for chain in active])
            scale = np.maximum(scales[last_frames, last_slots][:, None], scales[frame, slots])
            distances = pose_distances(poses[last_frames, last_slots][:, None], poses[frame, slots]) / scale
            lost_time = (frame - 1 - last_frames[:, None]) / fps
            in_gate = distances < GATE_RADIUS + GATE_GROWTH * np.minimum(lost_time, 0.5)
            assignment = scipy.optimize.linear_sum_assignment(np.where(in_gate, distances + 0.1 * lost_time, 1e3))
            matches = {slots[new]: active[old] for old, new in zip(*assignment, strict=True) if in_gate[old, new]}
        for slot in slots:
            if (chain := matches.get(slot)) is None:
                chains.append(chain := [])
                active.append(chain)
            chain.append((frame, slot))

    tracklets = []
    for frames, chain_slots in map(np.transpose, chains):
        person = np.full((frames[-1] + 1 - frames[0], poses.shape[-1]), MISSING)
        person[frames - frames[0]] = poses[frames, chain_slots]
        tracklets.append(Tracklet(int(frames[0]), person))
    return tracklets


def _distinct_slots(poses: np.ndarray, scales: np.ndarray) -> list[int]:
    """The indices of one frame's usable poses, without duplicates."""
    slots = np.flatnonzero(np.isfinite(scales))
    if len(slots) > 1:
        is_duplicate = pose_distances(poses[slots, None], poses[slots]) < DUPLICATE_DISTANCE * scales[slots]
        slots = slots[~np.tril(is_duplicate, -1).any(axis=1)]
    return slots.tolist()


def _prominence(poses: np.ndarray, centre_x: float, fps: float) -> float:
    """A score, summed over a tracklet's frames, for being large, active and near the centre of the group."""
    scales, trunk = pose_scales(poses), nan_mean(poses[:, [*HIPS, *SHOULDERS]])
    local_poses, stride = poses - trunk[:, None], max(1, round(ACTIVITY_INTERVAL * fps))
    movement = nan_mean(np.abs(local_poses[stride:] - local_poses[:-stride])) / scales[stride:]
    activity = np.nan_to_num(nan_mean(np.minimum(movement / FULL_ACTIVITY, 1)))
    off_centre = np.nan_to_num((trunk.real - centre_x) / scales)  # metres
    return float(np.nansum(scales / np.sqrt(1 + (off_centre / 1.5) ** 2)) * (IDLE_WEIGHT + activity))


def _best_disjoint(tracklets: list[Tracklet], scores: list[float]) -> list[Tracklet]:
    """The tracklets that score most in total without overlapping, by weighted interval scheduling."""
    order = sorted(range(len(tracklets)), key=lambda index: tracklets[index].end)
    ends = [tracklets[index].end for index in order]
    best: list[tuple[float, tuple[int, ...]]] = [(0.0, ())]  # the total and the choice, among the first n of `order`
    for index in order:
        total, chosen = best[bisect_right(ends, tracklets[index].first)]
        best.append(max(best[-1], (total + scores[index], (*chosen, index))))
    return [tracklets[index] for index in best[-1][1]]
