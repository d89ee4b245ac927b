"""The planar body as arrays: its poses, the features that a policy sees, and the PD servos that an action drives.

A pose is `Physics.qpos`: height, travel, pitch, then each arm's two angles and each leg's three. A state is a pose and
its rates. A point in the plane is complex: metres ahead, plus i times metres up.

A motion is cut into fragments of 50 ms, and an action holds for one fragment. It is a displacement of each of the six
leg joints' targets, in radians, and then the ticks by which the fragment is stretched.
"""

import numpy as np
import scipy

from scenes.biped.body import ANKLE_HEIGHT, JOINTS, SOLE_OFFSETS, SOLE_RADIUS, clip_from_angles, simulated_joints
from scenes.biped.physics import TICK_RATE, TIMESTEP, BodyView, Physics
from viewer.math import quaternions as quat
from viewer.math.filters import gaussian_smooth
from viewer.math.ground import to_ground, yaw_of
from viewer.motion.clip import Clip
from viewer.motion.humanoid import BONE, SHIN_LENGTH, SIDES, THIGH_LENGTH
from viewer.storage.kernels import kernel

POSE_SIZE = 13
HEIGHT, TRAVEL, PITCH = range(3)  # indices in a pose
ANGLES, LEG_ANGLES, HIP_ANGLES = slice(3, 13), slice(7, 13), slice(7, 13, 3)
JOINT_INDICES = simulated_joints(planar=True)  # of `ANGLES`, in `JOINTS`

TOLERANCES = np.array([0.04, 0.07, *[0.15, 0.2, 0.25] * 2, *[0.03] * 4, 0.2, 0.3, 0.7, *[2, 3, 5] * 2])
"""The unit of each of the `state_features`: an error in it that costs 1."""
FEATURE_COUNT = len(TOLERANCES)
SPEED = 12  # the index of the feature that is the centre of mass's velocity ahead

FRAGMENT_TICKS = 5
FRAGMENT_DURATION = FRAGMENT_TICKS / TICK_RATE  # seconds
ACTION_SIZE, STRETCH = 7, 6  # the second is an index in an action
HIP_ACTION = np.array([1, 0, 0, 1, 0, 0, 0])  # displaces both hips by a radian
MAX_DISPLACEMENT, MAX_STRETCH = 1.2, 3  # radians and ticks

# Orders that exchange left and right.
_SWAPPED_POSE = np.array([0, 1, 2, 5, 6, 3, 4, 10, 11, 12, 7, 8, 9])
_STATE_ORDERS = np.arange(2 * POSE_SIZE), np.append(_SWAPPED_POSE, _SWAPPED_POSE + POSE_SIZE)  # as it is, and swapped
SWAPPED_FEATURES = np.array([0, 1, 5, 6, 7, 2, 3, 4, 10, 11, 8, 9, 12, 13, 14, 18, 19, 20, 15, 16, 17])
SWAPPED_ACTION = np.array([3, 4, 5, 0, 1, 2, 6])

YAW_SMOOTHING = 0.25  # in seconds, enough to remove the hips' own swing from a clip's yaw
MAX_LEG_LENGTH = 0.997 * (THIGH_LENGTH + SHIN_LENGTH)  # a knee that is quite straight snaps

_SOLE_POINTS = np.array(SOLE_OFFSETS) + 1j * (SOLE_RADIUS - ANKLE_HEIGHT)  # from the ankle
_MASS_OFFSETS = np.array([0.19j, *[-0.04j, -0.013j, 0] * 2])  # what each upright link adds to the centre of mass
_JOINT_GAINS = {"shoulder": (80, 6), "elbow": (40, 3), "hip": (500, 35), "knee": (500, 30), "ankle": (300, 12)}
_GAINS = np.array([_JOINT_GAINS[JOINTS[index].name.split()[1]] for index in JOINT_INDICES], float)  # stiffness, damping


def swap_sides(values: np.ndarray, times: int = 1) -> np.ndarray:
    """A copy of poses or states, with left and right exchanged so many `times`."""
    return values[..., _STATE_ORDERS[times % 2][: values.shape[-1]]]


def world_pitches(poses: np.ndarray) -> np.ndarray:
    """(..., 7) the pitches of the trunk, and of each side's thigh, shin and foot. Given rates, it gives their rates."""
    trunk = poses[..., PITCH, None]
    return np.concatenate([trunk, trunk + poses[..., 7:10].cumsum(-1), trunk + poses[..., 10:13].cumsum(-1)], -1)


def foot_pitch(pose: np.ndarray, side: int) -> float:
    """One foot's entry in `world_pitches`, which is too slow for every tick."""
    hip, knee, ankle = pose[7 + 3 * side : 10 + 3 * side].tolist()
    return pose[PITCH] + (hip + knee + ankle)


def sole_heights(poses: np.ndarray) -> np.ndarray:
    """(..., 4) the heights of each side's heel and toe."""
    pitches = world_pitches(poses)
    knees = poses[..., HEIGHT, None] - THIGH_LENGTH * np.cos(pitches[..., 1::3])
    ankles = knees - SHIN_LENGTH * np.cos(pitches[..., 2::3])
    return _heel_and_toe_heights(ankles, pitches[..., 3::3]).reshape(*poses.shape[:-1], 4)


def _heel_and_toe_heights(ankle_heights: np.ndarray, foot_pitches: np.ndarray) -> np.ndarray:
    return (ankle_heights - SOLE_RADIUS)[..., None] + (np.exp(1j * foot_pitches)[..., None] * _SOLE_POINTS).imag


def state_features(states: np.ndarray) -> np.ndarray:
    """(..., FEATURE_COUNT) what a policy sees of states, in units of `TOLERANCES`.

    They are the height, `world_pitches`, `sole_heights`, the centre of mass's velocity, and the pitches' rates.
    """
    rates = states[..., POSE_SIZE:]
    pitches, pitch_rates = world_pitches(states), world_pitches(rates)
    velocity = rates[..., TRAVEL] + 1j * (rates[..., HEIGHT] + (pitch_rates * np.exp(1j * pitches)) @ _MASS_OFFSETS)
    parts = [states[..., :1], pitches, sole_heights(states), velocity.real[..., None], velocity.imag[..., None]]
    return np.concatenate([*parts, pitch_rates], -1) / TOLERANCES


def speed_error(features: np.ndarray, nominal_features: np.ndarray) -> np.ndarray:
    """The metres a second by which the centre of mass goes ahead faster than is nominal."""
    return (features[..., SPEED] - nominal_features[..., SPEED]) * TOLERANCES[SPEED]


def centre_of_mass_lead(features: np.ndarray) -> np.ndarray:
    """The metres by which the centre of mass is ahead of the point midway between the ankles."""
    pitches = features[..., 1:8] * TOLERANCES[1:8]
    return (np.exp(1j * pitches) @ (_MASS_OFFSETS + 0.5j * np.array([0, *[THIGH_LENGTH, SHIN_LENGTH, 0] * 2]))).real


def project_clip(clip: Clip) -> np.ndarray:
    """(frames, POSE_SIZE) a humanoid clip as seen from its own side, so that a curved path becomes straight."""
    pose = clip.world_pose()
    yaws = gaussian_smooth(np.unwrap(yaw_of(pose.rotations[:, 0].astype(float))), YAW_SMOOTHING * clip.fps)

    def project(vectors: np.ndarray) -> np.ndarray:
        return (to_ground(vectors) * np.exp(-1j * yaws)).real + 1j * vectors[:, 1]

    def position(bone: str) -> np.ndarray:
        return pose.positions[:, BONE[bone]].astype(float)

    root = (position("leftUpperLeg") + position("rightUpperLeg")) / 2
    trunk = np.angle(project(position("neck") - root) / 1j)
    arms, legs = [], []
    for side in SIDES:
        upper_arm, forearm = (
            np.angle(1j * project(position(side + end) - position(side + start)) + 0.02)  # one held sideways hangs
            for start, end in (("UpperArm", "LowerArm"), ("LowerArm", "Hand"))
        )
        ankle = position(side + "Foot")
        foot = np.unwrap(np.angle(project(quat.rotate(pose.rotations[:, BONE[side + "Foot"]], quat.Z))))
        penetration = np.minimum(_heel_and_toe_heights(ankle[:, 1], foot).min(axis=1), 0)  # our foot has no toe joint
        leg = 1j * (project(ankle - root) - 1j * penetration)
        length = np.minimum(np.abs(leg), MAX_LEG_LENGTH)
        bend = np.arccos(length / (THIGH_LENGTH + SHIN_LENGTH))  # IK, for two equally long bones
        arms += [upper_arm - trunk, forearm - upper_arm]
        legs += [np.angle(leg) + bend - trunk, -2 * bend, foot - np.angle(leg) + bend]
    travel = np.cumsum(project(np.diff(root, axis=0, prepend=root[:1])).real)
    poses = np.column_stack([root[:, 1], travel, trunk, *arms, *legs])
    poses[:, ANGLES] = np.clip(poses[:, ANGLES], *np.transpose([JOINTS[index].range for index in JOINT_INDICES]))
    return poses


def clip_from_poses(poses: np.ndarray, x: float = 0.0) -> Clip:
    """A humanoid clip of poses (frames, POSE_SIZE), one fragment apart, in the upright plane at `x`."""
    angles = np.zeros((len(poses), len(JOINTS)))
    angles[:, JOINT_INDICES] = poses[:, ANGLES]
    root_positions = np.column_stack([np.full(len(poses), x), poses[:, HEIGHT], poses[:, TRAVEL]])
    return clip_from_angles(root_positions, quat.about_axis(-quat.X, poses[:, PITCH]), angles, 1 / FRAGMENT_DURATION)


def resample_to_fragments(poses: np.ndarray, fps: float) -> np.ndarray:
    """The poses at the fragments' ends. The motion is stretched a little, to a whole number of fragments."""
    times = np.arange(len(poses)) / fps
    count = round(times[-1] / FRAGMENT_DURATION)
    return scipy.interpolate.CubicSpline(times, poses)(np.linspace(0, times[-1], count + 1))


def clamp_actions(actions: np.ndarray) -> np.ndarray:
    """The actions within their limits, each with a whole number of ticks of stretch."""
    displacements = np.clip(actions[..., :STRETCH], -MAX_DISPLACEMENT, MAX_DISPLACEMENT)
    return np.concatenate([displacements, np.clip(np.rint(actions[..., STRETCH:]), -MAX_STRETCH, MAX_STRETCH)], -1)


def fragment_ticks(action: np.ndarray) -> int:
    return FRAGMENT_TICKS + int(action[STRETCH])


def get_state(physics: Physics) -> np.ndarray:
    return np.concatenate([physics.qpos, physics.qvel])


def set_state(physics: Physics, state: np.ndarray) -> None:
    """Teleports the body. It is for a start or a trial, and never for a body that is on show."""
    physics.qpos[:], physics.qvel[:] = state[:POSE_SIZE], state[POSE_SIZE:]


def simulate_fragment(
    physics: Physics, poses: np.ndarray, state: np.ndarray, action: np.ndarray, push: float
) -> np.ndarray:
    """The state that follows `state` after the fragment between two `poses`, under a push of so many newtons ahead."""
    set_state(physics, state)
    physics.set_push(push)
    follow_fragment(physics, poses, action, range(fragment_ticks(action)))
    return get_state(physics)


def follow_fragment(physics: Physics, poses: np.ndarray, action: np.ndarray, ticks: range) -> None:
    """Simulates some `ticks` of the fragment between two `poses`, with the servos' targets displaced by `action`."""
    first, last = poses
    rates = (last[ANGLES] - first[ANGLES]) * TICK_RATE / fragment_ticks(action)
    targets = first[ANGLES] + rates * ticks.start / TICK_RATE
    targets[-STRETCH:] += action[:STRETCH]
    physics.step(_follow_targets, targets, rates, ticks=len(ticks))


@kernel
def _follow_targets(body: BodyView, targets: np.ndarray, rates: np.ndarray) -> None:
    """PD control towards moving targets, which it advances in place by one substep."""
    for slot in range(len(targets)):
        error, rate_error = targets[slot] - body.angles[slot], rates[slot] - body.rates[slot]
        body.torques[slot] = _GAINS[slot, 0] * error + _GAINS[slot, 1] * rate_error
        targets[slot] += rates[slot] * TIMESTEP
