"""The footage filter: reduces a video's detections to the main dancer's track, and keeps the frames that show dance."""

import numpy as np
import scipy

from scenes.dancer.footage import stabilisation
from scenes.dancer.footage.person_tracking import dancer_tracklets, find_shot_cuts
from scenes.dancer.footage.poses import (
    ANKLES,
    ELBOWS,
    HEAD,
    HIPS,
    KNEES,
    MISSING,
    OPPOSITE_JOINTS,
    REST_POSE,
    SHOULDERS,
    WRISTS,
    Detections,
    FrameStatus,
    PoseTrack,
)
from viewer.math.filters import gaussian_smooth, true_runs

MIN_VISIBLE_DURATION = 2.0  # seconds of a dancer in plain sight within one shot, to be of use
CUT_MARGIN = 0.12  # seconds dropped on each side of a cut, where the pose estimator may be misled
MAX_MISSING_JOINTS = 4  # one arm and a foot

# A joint dances if its standard deviation about an anchor is sustained over short windows, or wide over a long one.
# Talking and fidgeting come in bursts, and hardly lift the elbows.
SHORT_WINDOW, LONG_WINDOW = 0.7, 3.0  # seconds
DANCE_THRESHOLDS = (  # joints, their anchors, and the metres of deviation that are sustained, and that are wide
    (ELBOWS, SHOULDERS, 0.022, 0.11),
    (WRISTS, SHOULDERS, 0.04, 0.27),
    (KNEES, HIPS, 0.02, 0.08),
    (ANKLES, HIPS, 0.028, 0.11),
    (SHOULDERS, HIPS, 0.022, 0.09),
)
MIN_REST_DURATION, MIN_DANCE_DURATION = 2.0, 3.0  # seconds; a shorter run joins what surrounds it
DANCE_MARGIN = 0.5  # seconds kept on each side of a dance, in which it starts from rest or comes to it
MIN_WALK_SPEED, WALK_WINDOW = 0.4, 1.5  # metres a second, in one direction for so many seconds
CAMERA_DISTANCE = 6.0  # metres, assumed in order to turn a change of scale into travel


def extract_dancer(detections: Detections) -> PoseTrack:
    """The main dancer's stabilised track, with each frame's status."""
    return extract_dancer_and_keypoints(detections)[0]


def extract_dancer_and_keypoints(detections: Detections) -> tuple[PoseTrack, np.ndarray]:
    """The main dancer's track, and their keypoints (frames, JOINTS) in the image, `MISSING` while they are away."""
    fps, frames, cuts = detections.fps, len(detections.times), find_shot_cuts(detections)
    keypoints, points = np.full((frames, len(REST_POSE)), MISSING), np.tile(REST_POSE, (frames, 1))
    statuses = np.full(frames, FrameStatus.NOBODY, np.int8)
    for tracklet in dancer_tracklets(detections, cuts):
        span = slice(tracklet.first, tracklet.end)
        keypoints[span], points[span], statuses[span] = _filter_tracklet(tracklet.poses, detections, span)
        if span.start and statuses[span.start - 1] != FrameStatus.NOBODY:  # a cut, or another person
            statuses[span.start] = FrameStatus.CUT
    margin = max(1, round(CUT_MARGIN * fps))
    for cut in cuts:
        near_cut = statuses[max(0, cut - margin) : cut + margin]
        near_cut[near_cut != FrameStatus.NOBODY] = FrameStatus.CUT
    return PoseTrack(fps, np.stack([points.real, points.imag], axis=-1), statuses, tuple(cuts)), keypoints


def summarise_track(track: PoseTrack) -> str:
    """One line for the user on how much was kept, and why the rest was dropped."""
    durations = {status: _format_duration(np.sum(track.statuses == status) / track.fps) for status in FrameStatus}
    reasons = {
        FrameStatus.NOT_DANCE: "not dance",
        FrameStatus.NOBODY: "with nobody",
        FrameStatus.HIDDEN: "with the body hidden",
        FrameStatus.CUT: "too short to use",
    }
    if cuts := len(track.cuts):
        is_all_at_cuts = np.sum(track.statuses == FrameStatus.CUT) <= cuts * (2 * CUT_MARGIN * track.fps + 2)
        at_cuts = f"at {cuts} cut{'s' * (cuts > 1)}"
        reasons[FrameStatus.CUT] = at_cuts if is_all_at_cuts else f"{at_cuts} or {reasons[FrameStatus.CUT]}"
    kept = f"kept {durations[FrameStatus.KEPT]} of {_format_duration(track.duration)}"
    dropped = [f"{durations[status]} {reason}" for status, reason in reasons.items() if status in track.statuses]
    return f"{kept}; dropped {', '.join(dropped)}" if dropped else kept


def _format_duration(seconds: float) -> str:
    return f"{seconds:.1f} s" if 0 < seconds < 9.95 else f"{seconds:.0f} s"


def _filter_tracklet(poses: np.ndarray, detections: Detections, span: slice) -> tuple[np.ndarray, ...]:
    """One person's mended image keypoints, stabilised poses and frame statuses, for the frames `span`."""
    fps, image_times = detections.fps, detections.times[span]
    camera_motion = stabilisation.fill_camera_gaps(detections.camera_motion[span], fps)
    scales = stabilisation.estimate_scales(poses, camera_motion, fps)
    poses = stabilisation.remove_spikes(stabilisation.undo_side_swaps(poses, scales, fps), scales, fps)
    filled = stabilisation.fill_missing_joints(poses, scales)
    stable = stabilisation.remove_camera_motion(filled, scales, camera_motion, fps)

    times, distinct = np.arange(span.start, span.stop) / fps, np.unique(image_times, return_index=True)[1]
    resampled = np.transpose([np.interp(times, image_times[distinct], joint) for joint in stable[distinct].T])
    statuses = _visibility_statuses(poses, fps)
    statuses[np.abs(image_times - times) > 0.25] = FrameStatus.NOBODY  # before the first image, or in a freeze
    log_scales = np.log(scales) - stabilisation.log_zooms(camera_motion)
    for first, end in true_runs(statuses == FrameStatus.KEPT):
        if end - first < MIN_VISIBLE_DURATION * fps:
            statuses[first:end] = FrameStatus.CUT
        else:
            is_dance = _is_dance(resampled[first:end], log_scales[first:end], fps)
            statuses[first:end] = np.where(is_dance, FrameStatus.KEPT, FrameStatus.NOT_DANCE)
    is_unseen = np.isin(statuses, (FrameStatus.NOBODY, FrameStatus.HIDDEN))[:, None]
    return np.where(is_unseen, poses, filled), resampled, statuses


def _visibility_statuses(poses: np.ndarray, fps: float) -> np.ndarray:
    """(frames,) HIDDEN or NOBODY where too much is missing for too long to be filled in, and KEPT elsewhere."""
    is_missing, statuses = np.isnan(poses), np.full(len(poses), FrameStatus.KEPT, np.int8)
    lacks_a_pair = np.delete(is_missing & is_missing[:, OPPOSITE_JOINTS], HEAD, axis=1).any(axis=1)
    is_hidden = lacks_a_pair | (is_missing.sum(axis=1) > MAX_MISSING_JOINTS)
    for status, flags in ((FrameStatus.HIDDEN, is_hidden), (FrameStatus.NOBODY, is_missing.all(axis=1))):
        for first, end in true_runs(flags):
            if end - first > stabilisation.MAX_DROPOUT * fps:
                statuses[first:end] = status
    return statuses


def _is_dance(poses: np.ndarray, log_scales: np.ndarray, fps: float) -> np.ndarray:
    """(frames,) False where stabilised poses only stand, talk or walk. `log_scales` is without the camera's zoom."""
    poses = gaussian_smooth(poses, fps / 20)  # removes the estimator's jitter
    is_walking = _is_walking(poses, log_scales, fps)
    is_dance = _is_active(poses, fps) & ~is_walking
    for first, end in true_runs(~is_dance):
        if end - first < MIN_REST_DURATION * fps and is_walking[first:end].mean() < 0.5:
            is_dance[first:end] = is_dance.any()
    for first, end in true_runs(is_dance):
        is_dance[first:end] = end - first >= min(MIN_DANCE_DURATION * fps, len(is_dance))
    return is_dance | (scipy.ndimage.maximum_filter1d(is_dance, 2 * round(DANCE_MARGIN * fps) + 1) & ~is_walking)


def _is_active(poses: np.ndarray, fps: float) -> np.ndarray:
    """(frames,) True where any joint passes its `DANCE_THRESHOLDS`."""
    short_ratios, long_ratios = [], []
    for joints, anchors, min_sustained, min_wide in DANCE_THRESHOLDS:
        offsets = poses[:, joints] - poses[:, anchors]
        short_ratios.append(_moving_deviation(offsets, SHORT_WINDOW * fps) / min_sustained)
        long_ratios.append(_moving_deviation(offsets, LONG_WINDOW * fps) / min_wide)
    sustained = scipy.ndimage.percentile_filter(np.hstack(short_ratios).max(axis=1), 30, round(LONG_WINDOW * fps))
    return (sustained > 1) | (np.hstack(long_ratios).max(axis=1) > 1)


def _is_walking(poses: np.ndarray, log_scales: np.ndarray, fps: float) -> np.ndarray:
    """(frames,) True where the body is upright with its hands and feet low, and is mostly travelling."""
    hips, shoulders = (poses[:, joints].mean(axis=1) for joints in (HIPS, SHOULDERS))
    is_upright = np.abs(np.angle((shoulders - hips) / 1j)) < 0.3
    hands_low = (poses[:, WRISTS] - poses[:, SHOULDERS]).imag.max(axis=1) < -0.33
    knees_low = (poses[:, KNEES] - poses[:, HIPS]).imag.max(axis=1) < -0.28
    has_posture = is_upright & hands_low & knees_low & (poses[:, ANKLES].imag.max(axis=1) < 0.45)
    ground_path = hips.real + 1j * CAMERA_DISTANCE * log_scales
    is_travelling = np.abs(_moving_mean(np.gradient(ground_path) * fps, WALK_WINDOW * fps)) > MIN_WALK_SPEED
    keeps_posture = _moving_mean(has_posture * 1.0, WALK_WINDOW * fps) > 0.9
    return keeps_posture & (_moving_mean(is_travelling * 1.0, LONG_WINDOW * fps) > 0.4)


def _moving_mean(values: np.ndarray, frames: float) -> np.ndarray:
    return scipy.ndimage.uniform_filter1d(values, round(frames), axis=0)


def _moving_deviation(points: np.ndarray, frames: float) -> np.ndarray:
    """The standard deviation of complex points, in a window of `frames` about each frame."""
    return np.sqrt(np.maximum(_moving_mean(np.abs(points) ** 2, frames) - np.abs(_moving_mean(points, frames)) ** 2, 0))
