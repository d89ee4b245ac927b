"""The legs' servos. A `lag` is the steps that go by in `LEG_LAG`."""

import math

import numpy as np

from scenes.biped.body import ANKLE, ANKLE_HEIGHT, ANKLE_ROLL, KNEE, PER_SIDE, TOE, Vector
from scenes.biped.rig import FEET, PELVIS, SHINS, THIGHS, Senses
from scenes.biped.servos import drive_hip, servo, world_servo
from scenes.biped.tracking import targets as to
from scenes.biped.tracking.gains import Gains
from scenes.biped.tracking.phase import aim, along, ramp, seen_from
from viewer.motion.humanoid import SHIN_LENGTH, THIGH_LENGTH
from viewer.storage.kernels import inner_kernel

LEG = THIGH_LENGTH + SHIN_LENGTH
TOE_REACH, TOE_DROP = math.hypot(TOE, ANKLE_HEIGHT), math.atan2(ANKLE_HEIGHT, TOE)  # from the ankle of a flat foot
LEG_LAG = 0.06  # seconds: a leg's damping over its stiffness
FOOT_GAINS, LOOSE_GAINS = (100.0, 6.0), (200.0, 15.0)  # N m for each radian, and for each radian a second
HALF_SOLE = 0.028  # metres; pressure any further aside would tip the foot onto its edge
MOST_SAG = 0.06  # metres of the hips' height that the stance leg tries to make good
GROPING = 0.3  # metres that a late foot reaches down in a step's time
STRETCH = 0.4  # radians by which a stance knee straightens to find the ground


@inner_kernel
def lift_off(senses: Senses, state: np.void, targets: np.ndarray) -> None:
    """Notes how far the new swing foot is from the take's, so that it is not snatched there."""
    swing = 1 - int(state["stance"])
    ahead, left = seen_from(state, senses.places[THIGHS[swing]], senses.places[FEET[swing]])
    state["slack"][0] = ahead - aim(targets, to.AHEAD + to.RIGHT * swing, state["stance"], 0)
    state["slack"][1] = left - aim(targets, to.ASIDE + to.RIGHT * swing, state["stance"], 0)


@inner_kernel
def swing_leg(
    senses: Senses, state: np.void, targets: np.ndarray, gains: Gains, lag: float, pitch: float, roll: float
) -> Vector:
    """Works the knee, and returns the thigh's torque. `pitch` and `roll` are the balance feedback.

    The ankle is aimed at the take's place, and not the knee at its angle: hips a little low would scuff the foot.
    """
    swing, share = 1 - int(state["stance"]), min(state["share"], 1)
    own, free, landing = to.RIGHT * swing, ramp(share, 0.1, 0.6), ramp(share, gains.descent, 1.0)
    phase = state["stance"] + min(share + gains.foresight * free, 1)
    ahead = aim(targets, to.AHEAD + own, phase, lag) + free * LEG * (pitch + gains.reach)
    aside = aim(targets, to.ASIDE + own, phase, lag) + free * LEG * (roll + gains.width * (1 - 2 * swing))
    ahead, aside = ahead + (1 - free) * state["slack"][0], aside + (1 - free) * state["slack"][1]
    base = state["floor"] + gains.lift * ramp(share, 0.15, 0.45) * (1 - landing) - gains.press * landing
    sag = max(base + aim(targets, to.RISE + own, phase, 0) - senses.places[FEET[swing], 1], 0)
    height = base + aim(targets, to.RISE + own, phase, lag) + gains.hold * sag * free * (1 - landing)
    height -= GROPING * (state["share"] - share)
    down = max(senses.places[THIGHS[swing], 1] + LEG_LAG * senses.velocity[1] - height, 0.3)

    clearing = -2 * math.acos(min(math.sqrt(ahead**2 + aside**2 + down**2) / LEG, 0.998))
    knee = aim(targets, to.KNEE_BEND + own, phase, lag)
    clearing += gains.straighten * landing * max(knee - clearing, 0)
    knee += ramp(share, 0.15, 0.4) * (clearing - knee)
    servo(senses, KNEE + PER_SIDE * swing, knee, gains.knee_stiffness, LEG_LAG * gains.knee_stiffness)
    pitch, roll = math.atan2(ahead, down) - knee / 2, math.atan2(aside, math.hypot(ahead, down))
    servo(senses, ANKLE_ROLL + PER_SIDE * swing, -roll, *FOOT_GAINS)
    stiffness = gains.hip_stiffness
    x, y, z = world_servo(senses, THIGHS[swing], state["heading"], pitch, roll, stiffness, LEG_LAG * stiffness)
    return x, 0.5 * y, z  # a leg has little inertia about the vertical


@inner_kernel
def swing_ankle(senses: Senses, state: np.void, targets: np.ndarray, gains: Gains, lag: float, push: float) -> None:
    """It pushes off by `push` radians. Then it holds the take's pitch in the world, but lifts a toe that would drag."""
    swing, share = 1 - int(state["stance"]), min(state["share"], 1)
    phase, own, free = state["stance"] + share, to.RIGHT * swing, ramp(share, 0.15, 0.4)
    knee, ankle, spin = senses.places[SHINS[swing]], senses.places[FEET[swing]], senses.spins[SHINS[swing]]
    height = min(ankle[1] - state["floor"], aim(targets, to.RISE + own, phase, 1.5 * lag) + gains.lift)
    lowest = TOE_DROP - math.asin(min(max((height - gains.clearance) / TOE_REACH, 0), 1))
    shin = math.atan2(seen_from(state, knee, ankle)[0], knee[1] - ankle[1])
    shin -= LEG_LAG * along(state, spin[0], spin[2])[1]  # where it will be
    held = max(aim(targets, to.FOOT_PITCH + own, phase, lag), min(lowest, 0.2)) - shin
    pushing = aim(targets, to.ANKLE_BEND + own, phase, lag) - push
    stiffness = free * FOOT_GAINS[0] + (1 - free) * gains.ankle_stiffness
    target = min(max(free * held + (1 - free) * pushing, -0.7), 0.5)
    servo(senses, ANKLE + PER_SIDE * swing, target, stiffness, LEG_LAG * stiffness)


@inner_kernel
def stance_leg(
    senses: Senses, state: np.void, targets: np.ndarray, gains: Gains, lag: float, pitch: float, shift: float
) -> None:
    """Its knee and its ankle. The toes press by `pitch` radians, and the pressure moves left by `shift` metres."""
    stance, share = int(state["stance"]), min(state["share"], 1)
    phase, own, joints = stance + share, to.RIGHT * stance, PER_SIDE * stance
    knee = aim(targets, to.KNEE_BEND + own, phase, lag) + gains.brace - gains.give * (1 - ramp(share, 0.1, 0.5))
    sag = state["floor"] + aim(targets, to.HEIGHT + own, phase, lag) - senses.places[PELVIS, 1]
    sag = min(max(sag - LEG_LAG * senses.velocity[1], -MOST_SAG), MOST_SAG)
    knee += gains.knee_sag * sag + STRETCH * (1 - state["footing"]) * ramp(share, 0.05, 0.15)
    servo(senses, KNEE + joints, min(knee, 0), gains.knee_stiffness, LEG_LAG * gains.knee_stiffness)
    ankle = aim(targets, to.ANKLE_BEND + own, phase, lag) - pitch - gains.point
    ankle -= gains.ankle_sag * sag * ramp(share, 0.5, 0.8)
    servo(senses, ANKLE + joints, ankle, gains.ankle_stiffness, LEG_LAG * gains.ankle_stiffness)
    rolling = senses.feet[stance, 1] * min(max(shift, -HALF_SOLE), HALF_SOLE) / FOOT_GAINS[0]
    servo(senses, ANKLE_ROLL + joints, -aim(targets, to.ASIDE + own, phase, lag) / LEG - rolling, *FOOT_GAINS)


@inner_kernel
def stance_hip(senses: Senses, state: np.void, targets: np.ndarray, gains: Gains, torque: Vector) -> None:
    """It gives this torque as far as its foot is loaded. A leg in the air would only be flung, so it is held."""
    stance, firm, (x, y, z) = int(state["stance"]), state["footing"], torque
    phase, own = stance + min(state["share"], 1), to.RIGHT * stance
    pitch, roll = aim(targets, to.THIGH_PITCH + own, phase, 0), aim(targets, to.ASIDE + own, phase, 0) / LEG
    hx, hy, hz = world_servo(senses, THIGHS[stance], state["heading"], pitch, roll, *LOOSE_GAINS)
    drive_hip(senses, stance, hx + firm * (x - hx), hy + firm * (y + (gains.grip - 1) * hy), hz + firm * (z - hz))
