"""Carries a keyframed body on its feet: balance over the steps, the flight of jumps, and legs that reach the floor."""

import numpy as np
import scipy

from viewer.math import quaternions as quat
from viewer.math.filters import gaussian_smooth, interpolate_columns, smoothstep, upper_envelope
from viewer.math.ground import from_ground, to_ground
from viewer.motion.clip import Clip
from viewer.motion.control_rig import CENTIMETRE, RigControls, place_feet
from viewer.motion.humanoid import BALL_HEIGHT, BONE, FEET, HUMANOID, LEG_LENGTH, SHINS, SIDES, THIGHS, TOES
from viewer.motion.ik import FootPoses, LegIK, ankle_targets, hip_joint_positions, solve_leg_ik

GRAVITY = 9.81 / CENTIMETRE
PENDULUM_SECONDS = 0.2  # the time constant by which the body's mass follows the pressure under its feet
PUSH_SECONDS = 0.3  # that the knees take to launch a jump, or to absorb it
STEP_DIP, MAX_RELEVE = 3.2, 5.5  # centimetres
SPIN_RATE = 6.0  # radians a second, at which the body is half as loose
MAX_HEEL_RISE = 45.0  # degrees, of a foot that would be out of reach
EXTENDED_LEG = LEG_LENGTH + 0.006  # metres; soft IK draws it in
ANKLE_RANGE = np.radians([-20, 62])  # from flexed to pointed
LEG_GAP = 0.09  # metres between the bones of two legs that touch
TRUNK_MASS, HAND_MASS = 0.48, 0.035  # the shares of the body's mass that move as the upper chest does, and as a wrist

_LEG_IK = LegIK(slack=0.005, is_soft=True, unload_height=0.04, drop_rate=16, keeps_ends=False)
_KNEE_TURNS = np.radians([0, 12, 24, 36])  # outward, that are tried to part the legs


def foot_loads(controls: RigControls, left_weights: np.ndarray) -> np.ndarray:
    """The share (frames, 2) of the weight on each foot. A foot in the air has none, unless both are."""
    heights = np.stack([controls[f"{side}_foot"][:, 1] for side in SIDES], axis=1)
    loads = (np.stack([left_weights, 1 - left_weights], axis=1) + 0.02) * (1 - smoothstep(heights / 2)) + 1e-4
    return loads / loads.sum(axis=1, keepdims=True)


def centre_of_mass_path(controls: RigControls, loads: np.ndarray, fps: float) -> np.ndarray:
    """Where the body's mass must be (frames, 3) over the ground, in centimetres, to put `loads` on the feet.

    This solves the linear inverted pendulum: the centre of pressure, blurred both ways in time by an exponential.
    So the body is on its way before a step lands, rests right over a slow one, and stays between quick ones.
    """
    pressure = np.zeros(len(loads), complex)
    for (side, sign), load in zip(SIDES.items(), loads.T, strict=True):
        splay, heel = controls[f"{side}_ankle"].T
        heading = np.exp(1j * np.radians(controls["turn"][:, 0] + sign * splay))
        behind_ball = 9 - 6 * smoothstep(heel / 25)
        pressure += load * (to_ground(controls[f"{side}_foot"] * (sign, 1, 1)) - behind_ball * heading)
    reach = round(5 * PENDULUM_SECONDS * fps)
    kernel = np.exp(-np.abs(np.arange(-reach, reach + 1)) / (PENDULUM_SECONDS * fps))
    return from_ground(scipy.ndimage.convolve1d(pressure, kernel / kernel.sum(), mode="nearest"))


def settle_on_beats(path: np.ndarray, beats: np.ndarray, amounts: np.ndarray) -> np.ndarray:
    """Slows a `path` (frames, 3) on each of the whole `beats` by `amounts` from 0 to 1, and hurries it between."""
    return interpolate_columns(beats - amounts * np.sin(2 * np.pi * beats) / (2 * np.pi), beats, path)


def rise_and_fall(controls: RigControls, loads: np.ndarray, fps: float) -> np.ndarray:
    """Centimetres (frames,) up: the knees give as the weight passes from foot to foot, and raised heels lift it."""
    transfers = gaussian_smooth(np.abs(np.gradient(loads[:, 0])) * fps, 0.09 * fps)  # whole weights a second
    heels = np.stack([controls[f"{side}_ankle"][:, 1] for side in SIDES], axis=1)
    lifts = (MAX_RELEVE * np.clip(heels / 45, 0, 1) + 2 * MAX_RELEVE * np.maximum(1 - 3 * loads, 0)).min(axis=1)
    return STEP_DIP * (0.45 - np.tanh(transfers / 3.5)) + gaussian_smooth(lifts, 0.07 * fps)


def counterbalance(body: Clip, hands: np.ndarray) -> Clip:
    """Moves the hips against the trunk's lean, and the reach of the `hands` (frames, 2, 3) in its chest's space."""
    chest = body.joint_pose(BONE["upperChest"])
    offsets = TRUNK_MASS * (chest.positions - body.translations[:, 0])
    offsets += HAND_MASS * quat.rotate(chest.rotations, hands.sum(axis=1))
    translations = body.translations.copy()
    translations[:, 0] -= gaussian_smooth(offsets * (1, 0, 1), body.fps / 30)
    return Clip(body.skeleton, body.fps, body.rotations, translations)


def looseness(controls: RigControls, fps: float) -> np.ndarray:
    """How freely (frames, 1) the body follows through: 1 as a rule, and near 0 in a spin, which is held firm."""
    rates = gaussian_smooth(np.abs(np.gradient(np.radians(controls["turn"]), axis=0)) * fps, 0.15 * fps)
    return 1 / (1 + (rates / SPIN_RATE) ** 2)


def add_flights(controls: RigControls, flights: np.ndarray, times: np.ndarray) -> None:
    """Throws the body on a parabola in each flight, and bends the knees before and after at the speed that it needs.

    `flights` (count, 2) are the seconds of each take-off and landing, and `times` those of the frames.
    """
    heights, rises = controls["hips"][:, 1], np.zeros(len(times))
    for take_off, landing in flights:
        duration, since = landing - take_off, times - take_off
        speed, is_flying = GRAVITY * duration / 2, (since > 0) & (since < duration)
        heights[is_flying] = np.interp(since[is_flying], [0, duration], np.interp([take_off, landing], times, heights))
        rise = np.maximum(since * (speed - GRAVITY * since / 2), 0)
        contact = np.clip(np.maximum(-since, since - duration), 0, PUSH_SECONDS)
        rises += rise - speed * contact * (1 - contact / PUSH_SECONDS) ** 2
        for side in SIDES:  # the feet leave and meet the floor gently, and tuck a little between
            controls[f"{side}_foot"][:, 1] += 1.15 * rise * np.sqrt(rise / (speed * duration / 4))
    heights += rises


def solve_legs(body: Clip, controls: RigControls, loads: np.ndarray) -> Clip:
    """Bends the legs of a `body` whose trunk is posed, so that they reach the feet of `controls` and do not meet."""
    rotations, hips = body.rotations.copy(), body.translations[:, 0]
    legs = rotations.copy()  # of which the hips and the legs are in the world
    balls = place_feet(legs, _with_heels_raised(controls, legs, hips, loads, body.fps))
    rotations[:, THIGHS] = quat.multiply(quat.inverse(legs[:, :1]), legs[:, THIGHS])
    heights = balls[..., 1] - BALL_HEIGHT
    spans = ankle_targets(legs, balls) - hip_joint_positions(legs, hips)
    extensions = np.stack([controls.get(f"{side}_extension", np.zeros((len(hips), 1))) for side in SIDES], axis=1)
    balls += (quat.normalise(spans) * EXTENDED_LEG - spans) * extensions * smoothstep(heights / 0.15)[..., None]
    balls[..., 1] = np.maximum(balls[..., 1], np.minimum(heights, 0.04) + BALL_HEIGHT)
    heights = balls[..., 1] - BALL_HEIGHT
    feet = FootPoses(balls, np.stack([legs[:, FEET], legs[:, TOES]], axis=2))
    solved = solve_leg_ik(Clip(body.skeleton, body.fps, rotations, body.translations), feet, _LEG_IK)
    _part_knees(solved)

    # A foot in the air hangs from its shin: it only points, and no further than an ankle can.
    ankles = solved.rotations[:, FEET]
    points = np.clip(-np.arcsin(quat.rotate(ankles, quat.Z)[..., 1].clip(-1, 1)), *ANKLE_RANGE)
    solved.rotations[:, FEET] = quat.slerp(ankles, quat.about_axis(quat.X, points), smoothstep((heights - 0.08) / 0.2))
    return solved


def limb_gaps(joints: np.ndarray) -> np.ndarray:
    """The least distance (...) between two limbs, each a chain of points in `joints` (..., 2, points, 3)."""
    along = (
        joints[..., :-1, None, :] + np.linspace(0, 1, 6, dtype="f4")[:, None] * np.diff(joints, axis=-2)[..., None, :]
    )
    left, right = np.moveaxis(along.reshape(*joints.shape[:-2], -1, 3), -3, 0)
    return quat.length(left[..., None, :] - right[..., None, :, :]).min(axis=(-1, -2))


def _with_heels_raised(
    controls: RigControls, rotations: np.ndarray, hips: np.ndarray, loads: np.ndarray, fps: float
) -> RigControls:
    """`controls`, with the heel of a free leg lifted where that lets it reach the floor without the hips sinking."""
    ankles = ankle_targets(rotations, balls := place_feet(rotations, controls))
    hinges, tops = quat.rotate(rotations[:, FEET], quat.X), hip_joint_positions(rotations, hips)
    lifted = balls + quat.rotate(quat.about_axis(hinges, np.radians(MAX_HEEL_RISE)), ankles - balls)
    flat, raised = quat.length(tops - ankles), quat.length(tops - lifted)
    rises = np.clip((flat - LEG_LENGTH + 0.004) / np.maximum(flat - raised, 0.02), 0, 1) * smoothstep(1.5 - 2.2 * loads)
    rises = MAX_HEEL_RISE * gaussian_smooth(rises * smoothstep((flat - raised) / 0.03), fps / 20)
    controls = dict(controls)
    for side, rise in zip(SIDES, rises.T, strict=True):
        splay, heel = controls[f"{side}_ankle"].T
        may_rise = smoothstep(1 + heel / 8) * smoothstep(2 - heel / 35)  # unless it is dug in, or high already
        controls[f"{side}_ankle"] = np.stack([splay, heel + rise * may_rise], axis=-1)
    return controls


def _part_knees(body: Clip) -> None:
    """Turns both knees outward, in place, wherever one leg would pass through the other. The feet stay as they are."""
    thighs = body.rotations[:, THIGHS]  # all is in the pelvis's space
    shins = quat.multiply(thighs, body.rotations[:, SHINS])
    knees = quat.rotate(thighs, HUMANOID.offsets[SHINS])
    ankles = knees + quat.rotate(shins, HUMANOID.offsets[FEET])
    axes = -quat.normalise(ankles) * np.array([[1], [-1]], np.float32)

    def gaps(turn: float, frames: np.ndarray) -> np.ndarray:
        turned = quat.rotate(quat.about_axis(axes[frames], turn), knees[frames])
        return limb_gaps(np.stack([0.4 * turned, turned, ankles[frames]], axis=2) + HUMANOID.offsets[THIGHS, None])

    if not len(close := np.flatnonzero(gaps(0, np.arange(len(body))) < LEG_GAP)):
        return
    shortfalls = np.array([np.maximum(LEG_GAP - gaps(turn, close), 0) + 0.02 * turn for turn in _KNEE_TURNS])
    turns = np.zeros(len(body))
    turns[close] = _KNEE_TURNS[shortfalls.argmin(axis=0)]
    swivels = quat.about_axis(axes, upper_envelope(turns, body.fps / 16)[:, None])
    body.rotations[:, THIGHS] = quat.multiply(swivels, thighs)
    feet = quat.multiply(shins, body.rotations[:, FEET])
    body.rotations[:, FEET] = quat.multiply(quat.inverse(quat.multiply(swivels, shins)), feet)
