"""All that matching knows of a clip: one mark for each count of each reading, as it is and mirrored."""

import numpy as np

from scenes.dancer.curves import LIMBS, Curves
from scenes.dancer.readings import PHASE, Reading, read_keyed, read_mocap
from viewer.math.filters import gaussian_smooth
from viewer.math.ground import rotate_by_yaw, to_ground
from viewer.motion.cleaning import hand_penetration, peak_accelerations
from viewer.motion.clip import Clip
from viewer.motion.humanoid import BALL_HEIGHT, BONE, SIDES, THIGHS, TOES, mirror_positions

FEATURES = ("displacement", *LIMBS, "bounce")
"""What is measured over each count, and what an interpreter asks for. See `Curves`."""

LONGEST_SEGMENT = 8  # counts
SPOT_SECONDS = 2.0
_ENDS = [BONE[bone] for bone in ("hips", "head", "leftHand", "rightHand", "leftToes", "rightToes")]
_JOINTS = _ENDS + [BONE[side + bone] for side in SIDES for bone in ("UpperArm", "LowerArm", "LowerLeg")]
_LIFT_WEIGHT = 3.0  # a foot that is up on one side of a join and down on the other shows more than its distance
_SPEED_SECONDS, _SPIN_METRES, _SPAN = 0.16, 0.6, 4  # what turns rates into distances; frames for differences

MARK = np.dtype(
    [
        ("take", "i4"),
        ("mirrored", "?"),
        ("pulse", "f4"),  # its reading's
        ("time", "f8"),  # seconds into the take
        ("seconds", "f4"),  # to the next mark
        ("room", "i1"),  # counts that a segment from here may last
        ("place", "i1"),  # counts into its phase
        ("is_break", "?"),
        ("hit", "f4"),  # see `Reading.hits`
        ("jolt", "f4"),  # the greatest in its count; see `jolts`
        ("hand_depth", "f4"),  # likewise; see `hand_depths`
        ("weight", "f4"),  # in its bar
        ("sureness", "f4"),  # of that
        ("spot", "i4"),  # shared by the marks that a viewer would take for the same move
        ("anchor", "c8"),  # on the floor, between the feet
        ("heading", "f4"),  # radians, running on through whole turns
        ("features", "f4", len(FEATURES)),
        ("pose", "f4", 3 * len(_JOINTS) + 6 * len(_ENDS) + 1),  # metres; the distance between two is a join's
    ]
)


def bar_weights(positions: np.ndarray, per_bar: int) -> np.ndarray:
    """1 for a downbeat, whose position is 0, a half in the middle of a bar of four, and otherwise 0."""
    return (positions == 0) + 0.5 * ((positions == 2) & (per_bar == 4))


def mark_keyed(clip: Clip, headings: np.ndarray, keyed: np.ndarray, move_counts: int) -> np.ndarray:
    positions = clip.world_positions()
    reading = read_keyed(Curves.of(positions, clip.fps), keyed, move_counts)
    marks = _both_ways(clip, positions, headings, [reading])
    marks["spot"] = 0
    return marks


def mark_mocap(clip: Clip) -> np.ndarray:
    positions = clip.world_positions()
    left, right = positions[:, THIGHS].swapaxes(0, 1) + positions[:, _JOINTS[6::3]].swapaxes(0, 1) / 2
    headings = gaussian_smooth(np.unwrap(np.angle(to_ground(left - right) / 1j)), 0.15 * clip.fps)
    lower, higher = np.sort(positions[:, TOES, 1] - BALL_HEIGHT).T
    unsteadiness = 10 * lower + 1.5 * higher + 0.1 * np.abs(np.gradient(headings)) * clip.fps
    return _both_ways(clip, positions, headings, read_mocap(Curves.of(positions, clip.fps), unsteadiness))


def _both_ways(clip: Clip, positions: np.ndarray, headings: np.ndarray, readings: list[Reading]) -> np.ndarray:
    parts, fps = [np.zeros(0, MARK)], clip.fps
    depths = np.concatenate([hand_penetration(block.world_pose()) for block in clip.blocks()])
    flaws = {"jolt": peak_accelerations(positions, fps), "hand_depth": depths}
    for mirrored, own, facing in ((False, positions, headings), (True, mirror_positions(positions), -headings)):
        curves = Curves.of(own, fps)
        totals = np.column_stack([curves.displacement, curves.limbs, curves.bounce]).cumsum(axis=0)
        for reading in readings:
            parts.append(marks := _timing(reading, fps))
            frames = reading.frames
            rates = np.diff(totals[frames], axis=0) / np.diff(frames)[:, None]
            marks["features"] = gaussian_smooth(np.vstack([rates, rates[-1:]]), 0.8)
            for name, values in flaws.items():
                marks[name][:-1] = np.maximum.reduceat(values, frames)[:-1]
            marks["mirrored"], marks["heading"] = mirrored, facing[frames]
            marks["anchor"] = to_ground(own[frames][:, TOES].mean(axis=1))
            marks["pose"] = _poses(own, facing, frames, fps)
    return np.concatenate(parts)


def _timing(reading: Reading, fps: float) -> np.ndarray:
    marks = np.zeros(len(reading.frames), MARK)
    marks["pulse"], marks["time"] = reading.pulse, reading.frames / fps
    marks["seconds"] = np.pad(np.diff(marks["time"]), (0, 1), "edge")
    marks["room"] = np.minimum(np.minimum(np.arange(len(marks))[::-1], PHASE - reading.places), LONGEST_SEGMENT)
    marks["place"], marks["is_break"], marks["hit"] = reading.places, reading.breaks, reading.hits
    marks["weight"] = bar_weights(reading.places % reading.per_bar, reading.per_bar)
    marks["sureness"], marks["spot"] = reading.sureness, marks["time"] // SPOT_SECONDS
    return marks


def _poses(positions: np.ndarray, headings: np.ndarray, frames: np.ndarray, fps: float) -> np.ndarray:
    """Pose, velocity, acceleration and rate of turn, as seen from the body's own anchor and heading."""
    around = np.clip(frames + np.array([[-_SPAN], [0], [_SPAN]]), 0, len(positions) - 1)
    origins = positions[frames][:, TOES].mean(axis=1, keepdims=True) * (1, 0, 1)
    before, now, after = rotate_by_yaw(positions[:, _JOINTS][around] - origins, -headings[frames, None])
    scale = _SPEED_SECONDS * fps / _SPAN
    velocities = (after - before)[:, : len(_ENDS)] * scale / 2
    accelerations = (after - 2 * now + before)[:, : len(_ENDS)] * scale**2 / 4
    now[:, 4:6, 1] *= _LIFT_WEIGHT
    spin = (headings[around[2]] - headings[around[0]]) * scale / 2 * _SPIN_METRES
    return np.column_stack([np.hstack([now, velocities, accelerations]).reshape(len(frames), -1), spin])
