"""Clean-up of motion on the humanoid: T-poses, noise, pops, a drifting floor, and hands that pass through the body."""

from dataclasses import replace

import numpy as np
import scipy

from viewer.math import quaternions as quat
from viewer.math.filters import gaussian_smooth, point_speeds, smooth_rotations, smoothstep, true_runs, upper_envelope
from viewer.math.ground import from_ground
from viewer.motion.clip import Clip, WorldPose
from viewer.motion.foot_lock import CONTACT_HEIGHT, lock_feet
from viewer.motion.humanoid import BALL_HEIGHT, BODY_BONES, BONE, FEET, HUMANOID, SIDES, TOES, humanoid_clip
from viewer.motion.ik import FootPoses, world_ball_positions

FPS = 60.0  # of cleaned clips
MIN_DURATION = 1.0  # seconds
CUT_SPEED = 7.0  # metres a second of the average joint. No body reaches it, so the take has a cut there.
MAX_ACCELERATION = 70.0  # metres a second squared; a joint that does more has popped
POP_SIGMAS = (0.04, 0.065)  # seconds of blur, tried in turn on a pop
HAND_RADIUS = 0.025  # metres
MAX_STANDING_ANKLE = 0.125  # metres above the floor, of a foot whose heel is down
MAX_HEEL_STRIKE = 0.1  # seconds for which a heel really may bear the weight alone

_JOINT_RADII = {"hips": 0.1, "chest": 0.1, "head": 0.06} | {  # metres from a joint to the floor when it rests on it
    side + bone: radius for side in SIDES for bone, radius in {"Toes": BALL_HEIGHT, "Foot": 0.05, "Hand": 0.03}.items()
}
# Ellipsoids that fill the mannequin: the bone that carries each, its centre in that bone's space, and its radii.
_COLLIDERS = (
    ("hips", (0, 0, -0.01), (0.155, 0.14, 0.11)),
    ("spine", (0, 0.05, 0), (0.115, 0.16, 0.085)),
    ("upperChest", (0, 0.02, 0.008), (0.16, 0.19, 0.12)),
    ("head", (0, 0.08, 0.01), (0.08, 0.12, 0.105)),
    *((f"{side}UpperLeg", (0, -0.15, 0.005), (0.085, 0.27, 0.09)) for side in SIDES),
)
_COLLIDER_BONES = [BONE[bone] for bone, _, _ in _COLLIDERS]
_CENTRES, _RADII = (np.array([collider[column] for collider in _COLLIDERS], np.float32) for column in (1, 2))
MAX_TOUCH_DEPTH = 0.02  # metres; a hand that is deeper in the body is not just resting on it
DETOUR_SECONDS = 0.2  # in which an arm leaves its path to go round the body, or rejoins it
DETOUR_COST = 0.05  # the metres of depth that a radian of that swing must save
_DETOUR_ANGLES = np.repeat([0.08, 0.18, 0.32, 0.5], 8)  # radians, each tried about eight axes across the arm
_DETOUR_AXES = from_ground(np.exp(0.25j * np.pi * np.arange(len(_DETOUR_ANGLES))))


def clean_take(clip: Clip) -> list[Clip]:
    """The usable stretches of raw mocap, at `FPS`: trimmed, smoothed, set on the floor and with their feet locked."""
    return [stretch for _, stretch in clean_stretches(clip)]


def clean_stretches(clip: Clip) -> list[tuple[float, Clip]]:
    """As `clean_take`, with the time in `clip` at which each stretch starts."""
    positions = clip.world_positions()[:, BODY_BONES]
    is_cut = quat.length(np.diff(positions, axis=0)).mean(axis=1) > max(CUT_SPEED / clip.fps, 0.1)
    stretches = []
    for first, last in true_runs(~is_cut):
        start, end = _span_between_t_poses(positions[first : last + 1], clip.fps) + first / clip.fps
        if end - start >= MIN_DURATION:
            stretch = clip.resampled(np.arange(start, end, 1 / FPS), FPS)
            stretches.append((float(start), _set_on_floor(_denoise(stretch))))
    return stretches


def _span_between_t_poses(body_positions: np.ndarray, fps: float) -> np.ndarray:
    """The start and end, in seconds, that leave out the T-poses in which performers stand for calibration."""
    joints = [[BODY_BONES.index(BONE[side + bone]) for side in SIDES] for bone in ("Hand", "UpperArm")]
    hands, shoulders = (body_positions[:, pair] for pair in joints)
    is_level = (np.abs(hands - shoulders)[..., 1] < 0.16).all(axis=1)
    is_still = gaussian_smooth(point_speeds(body_positions, fps).mean(axis=1), fps / 10) < 0.12
    spans = true_runs(is_level & is_still & (quat.length(hands[:, 0] - hands[:, 1]) > 1.3)) / fps
    duration = (len(body_positions) - 1) / fps
    start = spans[spans[:, 0] < 1, 1].max(initial=-0.5) + 0.5
    return np.array([start, spans[spans[:, 1] > duration - 1, 0].min(initial=duration + 0.5) - 0.5])


def _denoise(clip: Clip) -> Clip:
    smoothed = humanoid_clip(FPS, smooth_rotations(clip.rotations, 1.2), gaussian_smooth(clip.translations[:, 0], 1.2))
    return remove_pops(smoothed, MAX_ACCELERATION)


def _set_on_floor(clip: Clip) -> Clip:
    """Moves the floor to y = 0 and locks the feet. The floor is where the body usually bottoms out, and may drift."""
    positions = clip.world_positions()
    lowest = (positions[:, [BONE[bone] for bone in _JOINT_RADII], 1] - list(_JOINT_RADII.values())).min(axis=1)
    usual_lowest = scipy.ndimage.percentile_filter(lowest, 35, round(1.5 * FPS), mode="reflect")
    floor = gaussian_smooth(usual_lowest, FPS / 4)[:, None] * quat.Y
    levelled = humanoid_clip(FPS, clip.rotations, clip.translations[:, 0] - floor)
    levelled = _flatten_feet(levelled, positions[..., 1] - floor[:, 1:2])
    return lock_feet(levelled, world_ball_positions(levelled.rotations, levelled.translations[:, 0]))


def _flatten_feet(clip: Clip, heights: np.ndarray) -> Clip:
    """Lays a foot flat while the body would stand on its heel alone. `heights` (frames, bones) are of the joints.

    Optical capture often tips a standing foot up like this, and foot locking would take it for one in the air.
    """
    has_no_ball_down = heights[:, TOES].min(axis=1, keepdims=True) > BALL_HEIGHT + CONTACT_HEIGHT
    on_heel = has_no_ball_down & (heights[:, FEET] < MAX_STANDING_ANKLE) & (heights[:, TOES] > heights[:, FEET] - 0.03)
    on_heel = scipy.ndimage.binary_opening(on_heel, np.ones((round(MAX_HEEL_STRIKE * FPS), 1), bool))
    if not on_heel.any():
        return clip
    weights, feet = upper_envelope(on_heel.astype(np.float32), FPS / 15), FootPoses.of(clip).rotations[:, :, 0]
    weights *= gaussian_smooth((heights[:, FEET] < 1.5 * MAX_STANDING_ANKLE).astype(np.float32), FPS / 30)
    flat = quat.multiply(clip.rotations[:, FEET], quat.inverse(feet), quat.aim(feet, quat.Y, quat.Y))
    rotations = clip.rotations.copy()
    rotations[:, FEET] = quat.slerp(rotations[:, FEET], flat, weights)
    rotations[:, TOES] = quat.slerp(rotations[:, TOES], quat.IDENTITY, weights)
    return replace(clip, rotations=rotations)


def peak_accelerations(world_positions: np.ndarray, fps: float) -> np.ndarray:
    """The greatest acceleration of any joint of the body in each frame, in metres a second squared."""
    peaks = quat.length(np.diff(world_positions[:, BODY_BONES], 2, axis=0)).max(axis=1)
    return np.pad(peaks, 1)[: len(world_positions)] * fps**2


def remove_pops(clip: Clip, max_acceleration: float) -> Clip:
    """Smooths a clip around the frames in which a joint exceeds `max_acceleration`, and nowhere else."""
    for sigma in np.multiply(POP_SIGMAS, clip.fps):
        if not (pops := peak_accelerations(clip.world_positions(), clip.fps) > max_acceleration).any():
            break
        weights, hips = upper_envelope(pops.astype(np.float32), sigma)[:, None], clip.translations[:, 0]
        rotations = quat.slerp(clip.rotations, smooth_rotations(clip.rotations, sigma), weights)
        clip = humanoid_clip(clip.fps, rotations, hips + (gaussian_smooth(hips, sigma) - hips) * weights)
    return clip


def push_hands_out(clip: Clip, radius: float = HAND_RADIUS) -> Clip:
    """Swings an arm out from its shoulder, for as long as its hand or forearm would be within `radius` of the body."""
    local_rotations, pose = clip.rotations.copy(), clip.world_pose()
    for side in SIDES:
        arm = BONE[f"{side}UpperArm"]
        shoulder = pose.positions[:, arm]
        points, swing = _arm_points(pose, side) - shoulder[:, None], quat.IDENTITY
        for _ in range(3):
            swung = quat.rotate(swing[..., None, :], points)
            depths, normals = _penetrations(pose, swung + shoulder[:, None], radius)
            if not depths.any():
                break
            pushes = np.cross(swung, normals) * (depths / quat.dot(swung, swung))[..., None]  # rotation vectors
            push = pushes[np.arange(len(pushes)), depths.argmax(axis=1)]
            axes = quat.normalise(gaussian_smooth(push, clip.fps / 12))
            angles = upper_envelope(quat.length(push), clip.fps / 20)
            push = gaussian_smooth(axes * angles[:, None], clip.fps / 24)  # since the way out may change sides
            swing = quat.multiply(quat.about_axis(quat.normalise(push), quat.length(push)), swing)
        parent = pose.rotations[:, HUMANOID.parents[arm]]
        local_rotations[:, arm] = quat.multiply(quat.inverse(parent), swing, pose.rotations[:, arm])
    return replace(clip, rotations=local_rotations)


def swing_hands_round(clip: Clip) -> Clip:
    """Takes a hand round the body wherever it would pass right through, by the least swing of the arm that clears it.

    `push_hands_out` cannot mend that, as the nearest way out changes sides half way. A hand that only touches is left.
    """
    local_rotations, pose, ramp = clip.rotations.copy(), clip.world_pose(), DETOUR_SECONDS * clip.fps
    for side in SIDES:
        arm = BONE[f"{side}UpperArm"]
        shoulders, collars = pose.positions[:, arm, None], pose.rotations[:, HUMANOID.parents[arm]]
        points = _arm_points(pose, side)
        depths = _penetrations(pose, points, 0)[0].max(axis=1)
        points = quat.rotate(quat.inverse(collars)[:, None], points - shoulders)  # in the collar bone's space
        for start, end in true_runs(depths > MAX_TOUCH_DEPTH):
            window = slice(max(start - round(ramp), 0), min(end + round(ramp), len(clip)))
            frames = np.arange(window.start, window.stop)
            weights = smoothstep(1 + np.minimum(frames - start, end - 1 - frames) / ramp)
            axes = quat.rotate(quat.between(quat.Y, points[start:end, 1].mean(axis=0)), _DETOUR_AXES)
            swings = quat.about_axis(axes, weights[:, None] * _DETOUR_ANGLES)  # (frames, detours, 4)
            swung = points[window, None] @ quat.to_matrix(quat.multiply(collars[window, None], swings)).swapaxes(-1, -2)
            left = _penetrations(pose[window], swung.reshape(len(frames), -1, 3) + shoulders[window], 0)[0]
            costs = left.reshape(swung.shape[:3]).max(axis=(0, 2)) + DETOUR_COST * _DETOUR_ANGLES
            swing = swings[:, costs.argmin()]
            points[window] = quat.rotate(swing[:, None], points[window])
            local_rotations[window, arm] = quat.multiply(swing, local_rotations[window, arm])
    return replace(clip, rotations=local_rotations)


def hand_penetration(pose: WorldPose) -> np.ndarray:
    """The metres (frames,) by which the middle of a hand or a forearm is inside the body; negative if all are out."""
    return np.max([_penetrations(pose, _arm_points(pose, side), 0, -np.inf)[0].max(axis=1) for side in SIDES], axis=0)


def _arm_points(pose: WorldPose, side: str) -> np.ndarray:
    """The points (frames, 4, 3) that are tested: the middle of the forearm, the wrist, a knuckle and a fingertip."""
    bones = ("LowerArm", "Hand", "MiddleProximal", "MiddleDistal")
    elbow, *hand = (pose.positions[:, BONE[side + bone]] for bone in bones)
    return np.stack([(elbow + hand[0]) / 2, *hand], axis=1)


def _penetrations(
    pose: WorldPose, points: np.ndarray, radius: float = HAND_RADIUS, min_depth: float = 0
) -> tuple[np.ndarray, np.ndarray]:
    """For spheres at `points` (frames, count, 3): the greatest depth in any collider, and that collider's normal."""
    axes, radii = quat.to_matrix(pose.rotations[:, _COLLIDER_BONES]), _RADII[:, None] + np.float32(radius)
    offsets = points[:, None] - pose.positions[:, _COLLIDER_BONES, None]  # (frames, colliders, count, 3)
    local_points = offsets @ axes - _CENTRES[:, None]
    levels, gradients = quat.length(local_points / radii), local_points / radii**2
    depths = (1 - levels) * np.maximum(levels, 0.2) / np.maximum(quat.length(gradients), 0.2 / radii.min(axis=-1))
    normals = quat.normalise(gradients) @ axes.swapaxes(-1, -2)
    deepest = depths.argmax(axis=1)[:, None, :, None]
    return np.maximum(depths.max(axis=1), min_depth), np.take_along_axis(normals, deepest, axis=1)[:, 0]
