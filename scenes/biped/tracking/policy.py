"""The policy that tracks a walk cycle: SIMBICON's balance feedback, and feedback error learning for the upper body.

After Yin, Loken and van de Panne (2007). `TrackingPolicy` starts and steers the body, tick by tick. The rest is
`control_law`, which runs at every substep, and its parts, all of them numba kernels. In those, `targets` is a
`target_table`, and `lead` is the phase that passes in `LEG_LEAD`. Aiming a servo so far ahead makes it damp its
velocity relative to the target's, and not relative to rest.
"""

import cmath
import math
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from scenes.biped.body import (
    ANKLE,
    ANKLE_HEIGHT,
    ANKLE_ROLL,
    ELBOW,
    FOOT_LINKS,
    HEAD,
    HIP,
    HIP_ROLL,
    JOINTS,
    JOINTS_PER_SIDE,
    KNEE,
    PELVIS,
    SHIN_LINKS,
    SHOULDER,
    THIGH_LINKS,
    TOE_OFFSET,
    WAIST,
    Vector,
)
from scenes.biped.controller import steer_yaw
from scenes.biped.physics import CONTACT_HEIGHT, LOAD, MIN_CONTACT_FORCE, TICK_RATE, TIMESTEP, BodyView, Physics
from scenes.biped.servos import ARM_GAINS, WAIST_GAINS, apply_hip_torque, servo, to_heading_frame, world_pd_torque
from scenes.biped.state import Command
from scenes.biped.tracking import reference as ref
from scenes.biped.tracking.gains import TrackingGains, scale_gains, tune_gains
from scenes.biped.tracking.reference import COLUMNS_PER_SIDE, SAMPLES, WalkCycle
from viewer.motion.humanoid import SHIN_LENGTH, THIGH_LENGTH
from viewer.storage.kernels import inner_kernel, kernel

LEARNING, SERVOS_ALONE = "learning", "servos-alone"  # the behaviours
START_PHASE = 0.625
MIN_SPEED_SCALE, MAX_SPEED_SCALE = 0.5, 1.15  # limits of the commanded speed, as multiples of the take's speed
MAX_SPEED = 1.6  # a take is not sped up beyond this, in metres a second
MAX_SPEED_SCALE_RATE = 0.3  # the fastest change of that multiple, per second
TURN_RATE_SCALE = 0.55  # relative to SIMBICON's own gaits, whose steps are shorter and wider
SPEED_TIME_CONSTANT = 1.5  # of the smoothed speed that the overlay shows, in seconds
BIAS_GAIN, MAX_BIAS = 0.3, 0.4  # the velocity bias's integral gain, per second, and its limit, in metres a second

MIN_STEP_FRACTION, MAX_STEP_FRACTION = 0.6, 2.0  # a step ends between these, as soon as the swing foot lands
MIN_TEMPO_SCALE, MAX_TEMPO_SCALE = 0.6, 1.8  # of the phase's rate, relative to the take's
PHASE_GAIN = 8.0  # the rate at which the smooth phase closes on the true one, per second
STALL_SPEED, STALL_CV = 0.35, 0.25  # a body that is this many metres a second too slow adds this to cv, and steps back
FIRM_LOAD = 250.0  # the load at which a foot can take any torque, in newtons
SUPPORT_TIME_CONSTANT = 0.015  # of the smoothing of the stance foot's load, in seconds

LEG_LENGTH = THIGH_LENGTH + SHIN_LENGTH
LEG_LEAD, TORSO_LEAD = 0.06, 0.1  # a servo's damping over its stiffness, in seconds
TORSO_STIFFNESS = 1000.0  # in pitch and roll, in N m per radian
FOOT_GAINS, UNLOADED_HIP_GAINS = (100.0, 6.0), (200.0, 15.0)  # stiffness and damping
TOE_DISTANCE, TOE_ANGLE = math.hypot(TOE_OFFSET, ANKLE_HEIGHT), math.atan2(ANKLE_HEIGHT, TOE_OFFSET)  # from the ankle
MAX_PRESSURE_SHIFT = 0.028  # of the centre of pressure, sideways, in metres; more would tip the foot onto its edge
MAX_SAG = 0.06  # the error in the hips' height that the stance leg corrects, in metres
LATE_FOOT_DESCENT = 0.3  # how fast a late foot reaches for the ground, in metres per step's duration
UNLOADED_KNEE_EXTENSION = 0.4  # how far a stance knee straightens to find the ground, in radians

LEARNING_RATE = 0.3  # the fraction of a servo's torque that the feed-forward table takes over in one stride
FORGETTING = 0.04  # the table's decay, relative to that rate; it bounds a torque whose error cannot be removed
MAX_LEARNED_ERROR = 40.0  # N m; a larger feedback torque is a stumble, and is clamped before it is learned
KNOTS_PER_STEP, KNOTS = 16, 21  # of the table, which runs a quarter past the step's end and then stays level
PITCH_MOTOR, ROLL_MOTOR = 0, 1  # the torso's columns in the table; those of `_UPPER_JOINTS` follow
_UPPER_JOINTS = (  # each with its column of the targets
    (WAIST, ref.WAIST_TWIST),
    *((SHOULDER + JOINTS_PER_SIDE * side, ref.SHOULDER_ANGLE + COLUMNS_PER_SIDE * side) for side in range(2)),
    *((ELBOW + JOINTS_PER_SIDE * side, ref.ELBOW_ANGLE + COLUMNS_PER_SIDE * side) for side in range(2)),
)


@dataclass(frozen=True, eq=False)
class TrackingPolicy:
    """Follows a walk cycle, at a commanded yaw and speed."""

    cycle: WalkCycle
    gains: TrackingGains

    memory_type: ClassVar[np.dtype] = np.dtype(
        [
            ("stance", float),  # the side of the stance foot
            ("fraction", float),  # of this step that is done; over 1 while the swing foot is late
            ("smooth_phase", float),  # follows stance + fraction, without its jumps
            ("yaw", float),  # that the body tries to face
            ("floor_height", float),  # under the stance foot
            ("support", float),  # how firmly the stance foot is loaded, from 0 to 1
            ("com_offset", float, 3),  # of the centre of mass from the hips, one substep ago
            ("speed_scale", float),  # relative to the take's
            ("speed", float),  # metres a second ahead, smoothed
            ("velocity_bias", float),  # metres a second, added to the speed that the feedback holds
            ("swing_offset", float, 2),  # of the swing foot from the take's at lift-off, in metres ahead and left
            ("tilt_moments", float, (3, 2)),  # this stride's errors in pitch and roll: count, sum, sum of squares
            ("wobbles", float, (20, 2)),  # each stride's degrees, and whether it learned; the latest first, 0 if unused
            ("feed_forward", float, (2, KNOTS, 2 + len(_UPPER_JOINTS))),  # N m, by stance, fraction and motor
        ]
    )

    def start(self, physics: Physics, time: float, command: Command) -> np.void:
        """Starts in the middle of a step on the left foot, moving as the take does."""
        row, body = round(START_PHASE * SAMPLES), physics.body
        target, next_target = ref.target_table(self.cycle)[row : row + 2]
        physics.reset_body(target_angles(next_target))
        next_angles = body.angles.copy()
        physics.reset_body(target_angles(target))
        body.rates[:] = (next_angles - body.angles) * SAMPLES * target[ref.TEMPO]
        if physics.planar:
            physics.qpos[2], physics.qvel[1] = target[ref.TORSO_PITCH], target[ref.SPEED]
        else:
            physics.qpos[3:5] = np.cos(target[ref.TORSO_PITCH] / 2), -np.sin(target[ref.TORSO_PITCH] / 2)
            physics.qvel[:3] = target[ref.SIDE_SPEED], 0, target[ref.SPEED]
        physics.update_kinematics()
        physics.qpos[0 if physics.planar else 1] += ANKLE_HEIGHT - body.positions[FOOT_LINKS[0], 1]
        physics.update_kinematics()

        memory, offsets = np.zeros(1, self.memory_type)[0], body.positions - body.positions[PELVIS]
        memory["fraction"] = memory["smooth_phase"] = START_PHASE
        memory["speed_scale"], memory["speed"], memory["support"] = 1, self.cycle.speed, 1
        memory["com_offset"] = ref.centre_of_mass_offset(offsets[HEAD], offsets[SHIN_LINKS, :], offsets[FOOT_LINKS, :])
        return memory

    def step(self, physics: Physics, memory: np.void, time: float, command: Command) -> None:
        speed_scale = self._steer(physics, memory, command)
        is_learning, stance = command.behaviour == LEARNING, memory["stance"]
        if not is_learning:
            memory["feed_forward"] = 0
        targets = ref.target_table(self.cycle, round(speed_scale * 50) / 50)  # rounded, so that it is mostly cached
        gains = scale_gains(tune_gains(self.gains, command.tuning), speed_scale)
        physics.step(control_law, memory, targets, gains, LEARNING_RATE * is_learning)
        if memory["stance"] < stance:
            _record_wobble(memory, is_learning)

    def _steer(self, physics: Physics, memory: np.void, command: Command) -> float:
        """Updates the yaw, and returns the new speed scale. A turn keeps its speed: slow, long steps turn worst."""
        yaw, speed_scale = memory["yaw"], float(memory["speed_scale"])
        yaw = memory["yaw"] = yaw + TURN_RATE_SCALE * (steer_yaw(physics, yaw, command) - yaw)
        take_speed, velocity, max_change = self.cycle.speed, command.velocity, MAX_SPEED_SCALE_RATE / TICK_RATE
        scale = 1.0 if velocity is None else (velocity.real if physics.planar else abs(velocity)) / take_speed
        scale = min(max(scale, MIN_SPEED_SCALE), MAX_SPEED_SCALE, max(MAX_SPEED / take_speed, 1))
        speed_scale = memory["speed_scale"] = speed_scale + min(max(scale - speed_scale, -max_change), max_change)
        x, _, z = physics.body.root_velocity.tolist()
        speed = (complex(z, x) * cmath.exp(-1j * yaw)).real
        memory["speed"] += (speed - memory["speed"]) / (SPEED_TIME_CONSTANT * TICK_RATE)
        bias = memory["velocity_bias"] + BIAS_GAIN * (speed_scale * take_speed - speed) / TICK_RATE
        memory["velocity_bias"] = min(max(bias, -MAX_BIAS), MAX_BIAS)
        return speed_scale


def target_angles(target: np.ndarray) -> np.ndarray:
    """(JOINTS,) the angles for one row of the targets, with no roll or yaw of the torso."""
    angles = np.zeros(len(JOINTS))
    for row, side in ((target, angles), (target[COLUMNS_PER_SIDE:], angles[JOINTS_PER_SIDE:])):
        side[HIP] = row[ref.THIGH_PITCH] - target[ref.TORSO_PITCH]
        side[[HIP_ROLL, ANKLE_ROLL]] = row[ref.ANKLE_LEFT] / LEG_LENGTH, -row[ref.ANKLE_LEFT] / LEG_LENGTH
        side[[KNEE, ANKLE, SHOULDER, ELBOW]] = row[ref.KNEE_ANGLE : ref.ELBOW_ANGLE + 1]
    return angles


def _record_wobble(memory: np.void, is_learning: bool) -> None:
    """Ends a stride. Its wobble is the RMS angle between the torso's tilt and the take's, less any steady lean."""
    count, total, squares = memory["tilt_moments"]
    wobble = np.degrees(np.sqrt(max(np.sum(squares / count - (total / count) ** 2), 0)))
    memory["wobbles"], memory["tilt_moments"] = np.vstack([(wobble, is_learning), memory["wobbles"][:-1]]), 0


@kernel
def control_law(body: BodyView, memory: np.void, targets: np.ndarray, gains: TrackingGains, learning: float) -> None:
    """Sets all the torques and advances the phase, for one substep. `learning` is the learning rate, or 0."""
    _update_contacts(body, memory, targets)
    stance = int(memory["stance"])
    d, v, side_d, side_v = _balance_errors(body, memory, targets)
    tempo, v_to_swing = targets[SAMPLES * stance, ref.TEMPO], side_v * (2 * stance - 1)
    rate = tempo * min(max(1 + gains.hurry * d + gains.side_hurry * v_to_swing, MIN_TEMPO_SCALE), MAX_TEMPO_SCALE)
    lead = LEG_LEAD * rate * (memory["fraction"] < 1)

    pitch, roll = gains.cd * d + gains.cv * v, gains.side_cd * side_d + gains.side_cv * side_v
    pitch += STALL_CV * min(v + STALL_SPEED, 0)
    sx, sy, sz = _drive_swing_leg(body, memory, targets, gains, lead, pitch, roll)
    tx, ty, tz = _torso_torque(body, memory, targets, gains.twist_stiffness, tempo, learning * rate)
    swing_support = min(body.feet[1 - stance, LOAD] / FIRM_LOAD, 1) * (1 - memory["support"])  # before it has lifted
    sx, sy, sz = sx - swing_support * tx, sy - swing_support * ty, sz - swing_support * tz
    apply_hip_torque(body, 1 - stance, sx, sy, sz)
    _drive_stance_hip(body, memory, targets, gains, (-tx - sx, -ty - sy, -tz - sz))
    _drive_swing_ankle(body, memory, targets, gains, lead, gains.push - gains.push_cv * v)
    pressure_shift = gains.side_ankle_cd * side_d + gains.side_ankle_cv * side_v
    heel_lift = gains.spring * _ramp(memory["fraction"], 0.5, 1) * _ramp(d, -0.2, -0.06)  # from behind, it would brake
    toe_press = gains.ankle_cd * d + gains.ankle_cv * v + heel_lift
    _drive_stance_leg(body, memory, targets, gains, lead, toe_press, pressure_shift)
    _drive_waist_and_arms(body, memory, targets, tempo, learning * rate)

    phase_error = (stance + min(memory["fraction"], 1) - memory["smooth_phase"] + 1) % 2 - 1
    memory["smooth_phase"] = (memory["smooth_phase"] + (rate + PHASE_GAIN * phase_error) * TIMESTEP) % 2
    memory["fraction"] += rate * TIMESTEP


@inner_kernel
def _update_contacts(body: BodyView, memory: np.void, targets: np.ndarray) -> None:
    """Begins a new step as the swing foot lands, and measures the floor and the support under the stance foot."""
    stance = int(memory["stance"])
    has_landed = body.feet[1 - stance, LOAD] > 2 * MIN_CONTACT_FORCE
    if memory["fraction"] > (MIN_STEP_FRACTION if has_landed else MAX_STEP_FRACTION):
        swing, stance = stance, 1 - stance
        memory["stance"], memory["fraction"] = stance, 0.0
        ahead, left = _offset_between(memory, body.positions[THIGH_LINKS[swing]], body.positions[FOOT_LINKS[swing]])
        side = COLUMNS_PER_SIDE * swing
        memory["swing_offset"][0] = ahead - _sample(targets, ref.ANKLE_AHEAD + side, memory["stance"], 0)
        memory["swing_offset"][1] = left - _sample(targets, ref.ANKLE_LEFT + side, memory["stance"], 0)
    if body.feet[stance, LOAD] > MIN_CONTACT_FORCE:
        memory["floor_height"] = body.feet[stance, CONTACT_HEIGHT]
    support = min(body.feet[stance, LOAD] / FIRM_LOAD, 1)
    memory["support"] += (support - memory["support"]) * TIMESTEP / SUPPORT_TIME_CONSTANT


@inner_kernel
def _balance_errors(body: BodyView, memory: np.void, targets: np.ndarray) -> tuple[float, float, float, float]:
    """The paper's d and v for the centre of mass, less the take's own: ahead, and then to the left."""
    stance, is_3d = int(memory["stance"]), body.slots[ANKLE_ROLL] >= 0
    phase, side = stance + min(memory["fraction"], 1), COLUMNS_PER_SIDE * stance
    ankle = body.positions[FOOT_LINKS[stance]]
    (x, vx), (z, vz) = _update_centre_of_mass(body, memory, 0), _update_centre_of_mass(body, memory, 2)
    d, side_d = to_heading_frame(memory["yaw"], x - ankle[0], z - ankle[2])
    v, side_v = to_heading_frame(memory["yaw"], vx, vz)
    return (
        d - _sample(targets, ref.CENTRE_AHEAD + side, phase, 0),
        v - _sample(targets, ref.SPEED, phase, 0) - memory["velocity_bias"],
        is_3d * (side_d - _sample(targets, ref.CENTRE_LEFT + side, phase, 0)),
        is_3d * (side_v - _sample(targets, ref.SIDE_SPEED, phase, 0)),
    )


@inner_kernel
def _update_centre_of_mass(body: BodyView, memory: np.void, axis: int) -> tuple[float, float]:
    """Its position and velocity along a world axis, as `centre_of_mass_offset` has it. Call it once a substep."""
    positions, hips = body.positions, body.positions[PELVIS, axis]
    offset = ref.HEAD_WEIGHT * (positions[HEAD, axis] - hips)
    for side in range(2):
        knee, ankle = positions[SHIN_LINKS[side], axis], positions[FOOT_LINKS[side], axis]
        offset += ref.KNEE_WEIGHT * (knee - hips) + ref.ANKLE_WEIGHT * (ankle - hips)
    velocity = body.root_velocity[axis] + (offset - memory["com_offset"][axis]) / TIMESTEP
    memory["com_offset"][axis] = offset
    return hips + offset, velocity


@inner_kernel
def _drive_swing_leg(
    body: BodyView, memory: np.void, targets: np.ndarray, gains: TrackingGains, lead: float, pitch: float, roll: float
) -> Vector:
    """Drives the swing knee, and returns the thigh's torque. `pitch` and `roll` are the balance feedback.

    The leg is solved by IK for the take's ankle position. With the take's knee angle, hips that were a little low would
    scuff the foot. The offset that the foot had at lift-off fades out, so that it is not snatched to the target.
    """
    swing, fraction = 1 - int(memory["stance"]), min(memory["fraction"], 1)
    side, lifted, landing = COLUMNS_PER_SIDE * swing, _ramp(fraction, 0.1, 0.6), _ramp(fraction, gains.descent, 1.0)
    phase = memory["stance"] + min(fraction + gains.foresight * lifted, 1)
    ahead = _sample(targets, ref.ANKLE_AHEAD + side, phase, lead) + lifted * LEG_LENGTH * (pitch + gains.reach)
    left = _sample(targets, ref.ANKLE_LEFT + side, phase, lead)
    left += lifted * LEG_LENGTH * (roll + gains.width * (1 - 2 * swing))
    ahead, left = ahead + (1 - lifted) * memory["swing_offset"][0], left + (1 - lifted) * memory["swing_offset"][1]
    base = memory["floor_height"] + gains.lift * _ramp(fraction, 0.15, 0.45) * (1 - landing) - gains.press * landing
    sag = max(base + _sample(targets, ref.ANKLE_UP + side, phase, 0) - body.positions[FOOT_LINKS[swing], 1], 0)
    height = base + _sample(targets, ref.ANKLE_UP + side, phase, lead) + gains.hold * sag * lifted * (1 - landing)
    height -= LATE_FOOT_DESCENT * (memory["fraction"] - fraction)
    down = max(body.positions[THIGH_LINKS[swing], 1] + LEG_LEAD * body.root_velocity[1] - height, 0.3)

    ik_knee = -2 * math.acos(min(math.sqrt(ahead**2 + left**2 + down**2) / LEG_LENGTH, 0.998))
    knee = _sample(targets, ref.KNEE_ANGLE + side, phase, lead)
    ik_knee += gains.straighten * landing * max(knee - ik_knee, 0)
    knee += _ramp(fraction, 0.15, 0.4) * (ik_knee - knee)
    servo(body, KNEE + JOINTS_PER_SIDE * swing, knee, gains.knee_stiffness, LEG_LEAD * gains.knee_stiffness)
    pitch, roll = math.atan2(ahead, down) - knee / 2, math.atan2(left, math.hypot(ahead, down))
    servo(body, ANKLE_ROLL + JOINTS_PER_SIDE * swing, -roll, *FOOT_GAINS)
    stiffness, damping = gains.hip_stiffness, LEG_LEAD * gains.hip_stiffness
    x, y, z = world_pd_torque(body, THIGH_LINKS[swing], memory["yaw"], pitch, roll, stiffness, damping)
    return x, 0.5 * y, z  # a leg has little inertia in yaw


@inner_kernel
def _drive_swing_ankle(
    body: BodyView, memory: np.void, targets: np.ndarray, gains: TrackingGains, lead: float, push_off: float
) -> None:
    """Pushes off by `push_off` radians, then holds the take's pitch in the world, but lifts a toe that would drag."""
    swing, fraction = 1 - int(memory["stance"]), min(memory["fraction"], 1)
    phase, side, lifted = memory["stance"] + fraction, COLUMNS_PER_SIDE * swing, _ramp(fraction, 0.15, 0.4)
    knee, ankle = body.positions[SHIN_LINKS[swing]], body.positions[FOOT_LINKS[swing]]
    shin_velocity = body.spatial_velocities[SHIN_LINKS[swing]]
    target_height = _sample(targets, ref.ANKLE_UP + side, phase, 1.5 * lead) + gains.lift
    height = min(ankle[1] - memory["floor_height"], target_height)
    min_pitch = TOE_ANGLE - math.asin(min(max((height - gains.clearance) / TOE_DISTANCE, 0), 1))
    shin_pitch = math.atan2(_offset_between(memory, knee, ankle)[0], knee[1] - ankle[1])
    shin_pitch -= LEG_LEAD * to_heading_frame(memory["yaw"], shin_velocity[0], shin_velocity[2])[1]
    swing_angle = max(_sample(targets, ref.FOOT_PITCH + side, phase, lead), min(min_pitch, 0.2)) - shin_pitch
    push_angle = _sample(targets, ref.ANKLE_ANGLE + side, phase, lead) - push_off
    stiffness = lifted * FOOT_GAINS[0] + (1 - lifted) * gains.ankle_stiffness
    angle = min(max(lifted * swing_angle + (1 - lifted) * push_angle, -0.7), 0.5)
    servo(body, ANKLE + JOINTS_PER_SIDE * swing, angle, stiffness, LEG_LEAD * stiffness)


@inner_kernel
def _drive_stance_leg(
    body: BodyView, memory: np.void, targets: np.ndarray, gains: TrackingGains, lead: float, press: float, shift: float
) -> None:
    """Drives the knee and ankle. `press` lowers the toes, in radians; `shift` moves the pressure left, in metres."""
    stance, fraction = int(memory["stance"]), min(memory["fraction"], 1)
    phase, side, joints = stance + fraction, COLUMNS_PER_SIDE * stance, JOINTS_PER_SIDE * stance
    knee = _sample(targets, ref.KNEE_ANGLE + side, phase, lead) + gains.brace
    knee -= gains.give * (1 - _ramp(fraction, 0.1, 0.5))
    sag = memory["floor_height"] + _sample(targets, ref.HIPS_UP + side, phase, lead) - body.positions[PELVIS, 1]
    sag = min(max(sag - LEG_LEAD * body.root_velocity[1], -MAX_SAG), MAX_SAG)
    knee += gains.knee_sag * sag + UNLOADED_KNEE_EXTENSION * (1 - memory["support"]) * _ramp(fraction, 0.05, 0.15)
    servo(body, KNEE + joints, min(knee, 0), gains.knee_stiffness, LEG_LEAD * gains.knee_stiffness)
    ankle = _sample(targets, ref.ANKLE_ANGLE + side, phase, lead) - press - gains.point
    ankle -= gains.ankle_sag * sag * _ramp(fraction, 0.5, 0.8)
    servo(body, ANKLE + joints, ankle, gains.ankle_stiffness, LEG_LEAD * gains.ankle_stiffness)
    roll_offset = body.feet[stance, LOAD] * min(max(shift, -MAX_PRESSURE_SHIFT), MAX_PRESSURE_SHIFT) / FOOT_GAINS[0]
    roll = -_sample(targets, ref.ANKLE_LEFT + side, phase, lead) / LEG_LENGTH - roll_offset
    servo(body, ANKLE_ROLL + joints, roll, *FOOT_GAINS)


@inner_kernel
def _drive_stance_hip(
    body: BodyView, memory: np.void, targets: np.ndarray, gains: TrackingGains, torque: Vector
) -> None:
    """Applies `torque` as far as the foot is loaded. It would fling a leg in the air, so that follows the take."""
    stance, support, (x, y, z) = int(memory["stance"]), memory["support"], torque
    phase, side = stance + min(memory["fraction"], 1), COLUMNS_PER_SIDE * stance
    pitch = _sample(targets, ref.THIGH_PITCH + side, phase, 0)
    roll = _sample(targets, ref.ANKLE_LEFT + side, phase, 0) / LEG_LENGTH
    hx, hy, hz = world_pd_torque(body, THIGH_LINKS[stance], memory["yaw"], pitch, roll, *UNLOADED_HIP_GAINS)
    x, y, z = hx + support * (x - hx), hy + support * (y + (gains.grip - 1) * hy), hz + support * (z - hz)
    apply_hip_torque(body, stance, x, y, z)


@inner_kernel
def _torso_torque(
    body: BodyView, memory: np.void, targets: np.ndarray, yaw_stiffness: float, tempo: float, learning: float
) -> Vector:
    """The world-space torque that the torso needs. Pitch and roll learn; a learned yaw would spin the stance foot."""
    phase, yaw, is_3d = memory["smooth_phase"], memory["yaw"], body.slots[WAIST] >= 0
    pitch, roll = _sample(targets, ref.TORSO_PITCH, phase, 0), is_3d * _sample(targets, ref.TORSO_ROLL, phase, 0)
    target_yaw = yaw + is_3d * _sample(targets, ref.TORSO_YAW, phase, 0)
    x, yaw_error, z = world_pd_torque(body, PELVIS, target_yaw, pitch, roll, 1, 0)  # with these gains, the error itself
    velocity, lead = body.spatial_velocities[PELVIS], tempo * TORSO_LEAD
    roll_error, lean_error = to_heading_frame(yaw, x, z)  # a lean forward is minus a pitch
    roll_rate, lean_rate = to_heading_frame(yaw, velocity[0], velocity[2])
    for power in range(3):
        memory["tilt_moments"][power, 0] += (-lean_error) ** power
        memory["tilt_moments"][power, 1] += roll_error**power
    pitch = TORSO_STIFFNESS * (TORSO_LEAD * lean_rate - lean_error + _change(targets, ref.TORSO_PITCH, phase, lead))
    pitch = _add_feed_forward(memory, PITCH_MOTOR, pitch, learning)
    if not is_3d:
        return -pitch, 0.0, 0.0
    roll = TORSO_STIFFNESS * (roll_error - TORSO_LEAD * roll_rate + _change(targets, ref.TORSO_ROLL, phase, lead))
    roll = _add_feed_forward(memory, ROLL_MOTOR, roll, learning)
    twist = yaw_stiffness * (yaw_error - TORSO_LEAD * velocity[1] + _change(targets, ref.TORSO_YAW, phase, lead))
    sin, cos = math.sin(yaw), math.cos(yaw)
    return roll * sin - pitch * cos, twist, roll * cos + pitch * sin


@inner_kernel
def _drive_waist_and_arms(body: BodyView, memory: np.void, targets: np.ndarray, tempo: float, learning: float) -> None:
    for index in range(len(_UPPER_JOINTS)):
        joint, column = _UPPER_JOINTS[index]
        stiffness, damping = WAIST_GAINS if joint == WAIST else ARM_GAINS
        slot = body.slots[joint]
        if slot >= 0:
            angle = _sample(targets, column, memory["smooth_phase"], tempo * damping / stiffness)
            servo(body, joint, angle, stiffness, damping)
            body.torques[slot] = _add_feed_forward(memory, 2 + index, body.torques[slot], learning)


@inner_kernel
def _add_feed_forward(memory: np.void, motor: int, feedback: float, learning: float) -> float:
    """A motor's `feedback` torque plus the feed-forward torque learned for this phase of the stride, in newton metres.

    It also updates the table in `memory` from that feedback (feedback error learning), so that what a servo had to do
    in one stride is done for it in the next. `learning` is the learning rate, multiplied by the steps per second.
    """
    position = min(memory["fraction"] * KNOTS_PER_STEP, KNOTS - 1.001)
    knot, table, stance = int(position), memory["feed_forward"], int(memory["stance"])
    weight = position - knot
    torque = (1 - weight) * table[stance, knot, motor] + weight * table[stance, knot + 1, motor]
    error = min(max(feedback, -MAX_LEARNED_ERROR), MAX_LEARNED_ERROR)
    update = learning * KNOTS_PER_STEP * TIMESTEP * (error - FORGETTING * torque)
    table[stance, knot, motor] += (1 - weight) * update
    table[stance, knot + 1, motor] += weight * update
    return feedback + torque


@inner_kernel
def _sample(targets: np.ndarray, column: int, phase: float, lead: float) -> float:
    """A column's value at `phase`, extrapolated in a straight line by `lead`."""
    row = int(phase * SAMPLES)
    before, after = targets[row % len(targets), column], targets[(row + 1) % len(targets), column]
    return before + (after - before) * ((phase + lead) * SAMPLES - row)


@inner_kernel
def _change(targets: np.ndarray, column: int, phase: float, lead: float) -> float:
    """What `lead` adds to a column's value at `phase`."""
    return _sample(targets, column, phase, lead) - _sample(targets, column, phase, 0)


@inner_kernel
def _offset_between(memory: np.void, origin: np.ndarray, position: np.ndarray) -> tuple[float, float]:
    """The metres ahead and to the left from one world position to another."""
    return to_heading_frame(memory["yaw"], position[0] - origin[0], position[2] - origin[2])


@inner_kernel
def _ramp(value: float, start: float, end: float) -> float:
    """A smoothstep from 0 at `start` to 1 at `end`."""
    fraction = min(max((value - start) / (end - start), 0), 1)
    return fraction * fraction * (3 - 2 * fraction)
