"""SIMBICON's finite state machine and control law (Yin, Loken and van de Panne, 2007).

Each state has target angles for PD servos. The torso and the swing thigh are servoed in the world's frame, and the
stance hip takes minus both their torques. Balance comes from adding cd·d + cv·v to the swing hip's target. On top of
the paper, a bias on v holds a speed, and a step's first state is stretched so that the foot lands on the beat.
"""

import cmath
import math
from collections.abc import Mapping
from dataclasses import astuple, dataclass
from functools import cached_property, lru_cache
from typing import ClassVar

import numpy as np

from scenes.biped.body import ANKLE, ANKLE_ROLL, FOOT_LINKS, JOINTS_PER_SIDE, KNEE, PELVIS, THIGH_LINKS
from scenes.biped.cadence import next_step, step_times, timing_error
from scenes.biped.controller import steer_yaw
from scenes.biped.physics import LOAD, MIN_CONTACT_FORCE, TICK_RATE, BodyView, Physics
from scenes.biped.servos import apply_hip_torque, servo, swing_arms, to_heading_frame, world_pd_torque
from scenes.biped.simbicon.gait import BEAT, WALK, Gait, behaviour_of
from scenes.biped.state import Command
from viewer.storage.kernels import kernel

DEFAULT_TEMPO = 112.0  # for a song with no beat, in steps a minute
TRANSITION_STEPS = 3  # of the walk, through which one gait leads to another
MIN_STEP_DURATION = 0.16  # seconds
CONTACT_TIMEOUT = 1.0  # of a state that waits for the foot to land, in seconds
DESCENT_SMOOTHING = 0.3  # the latest step's weight in the running mean of the descent's duration
NO_TIMING_ERROR = 9.0  # stands for a footfall that has not been timed

MIN_SPEED, MIN_PLANAR_SPEED = 0.2, -0.6  # commanded metres a second; a planar body cannot turn round, so it backs
SPEED_GAIN = 0.35  # the fraction of a step's error in speed that is added to the velocity bias
BIAS_LIMITS = (-1.2, 1.0)  # of the velocity bias, in metres a second
BIAS_HIP_GAIN = 0.12  # how far the swing hip falls short, in radians per metre a second of velocity bias
YAW_TORQUE_FRACTION = 0.4  # of the torso's, that the stance hip gives: a leg has too little inertia in yaw for it all


@dataclass(frozen=True, eq=False)
class SimbiconPolicy:
    """Walks in any of some named gaits, and switches between them as a foot lands."""

    gaits: Mapping[str, Gait]

    memory_type: ClassVar[np.dtype] = np.dtype(
        [
            ("gait", float),  # its index in `names`
            ("step_count", float),  # in this gait
            ("stance", float),  # the side of the stance foot
            ("state", float),  # its index in the gait
            ("step_start", float),  # song time
            ("state_start", float),  # song time
            ("state_end", float),  # song time, at the latest
            ("descent_start", float),  # the song time at which the step's first state ended
            ("descent_duration", float),  # the usual seconds from then until the foot lands
            ("yaw", float),  # that the body tries to face
            ("step_distance", float),  # metres travelled ahead in this step
            ("velocity_bias", float),  # roughly the metres a second that are added to the gait's own speed
            ("timing_errors", float, 16),  # seconds after the beat, of the latest footfalls; the latest first
        ]
    )

    @cached_property
    def names(self) -> list[str]:
        return list(self.gaits)

    def start(self, physics: Physics, time: float, command: Command) -> np.void:
        """Starts from standing still."""
        physics.reset_body()
        memory = np.zeros(1, self.memory_type)[0]
        memory["timing_errors"] = NO_TIMING_ERROR
        self._enter_gait(memory, self._commanded_gait(command, time))
        self._begin_step(memory, time, command)
        return memory

    def step(self, physics: Physics, memory: np.void, time: float, command: Command) -> None:
        values = _memory_values(memory)
        if _is_state_over(physics.body, values, time, gait := self.gait(values, command)):
            self._next_state(memory, time, command, physics.planar)
            values, gait = _memory_values(memory), self.gait(memory, command)
        yaw = memory["yaw"] = steer_yaw(physics, values["yaw"], command)
        x, _, z = physics.body.root_velocity.tolist()
        memory["step_distance"] = values["step_distance"] + (x * math.sin(yaw) + z * math.cos(yaw)) / TICK_RATE
        parameters = _parameter_table(gait)[int(values["state"])]
        physics.step(control_law, parameters, int(values["stance"]), yaw, values["velocity_bias"])

    def gait_name(self, memory: np.void | dict[str, float]) -> str:
        """The name of the gait in use, which during a switch is not yet the commanded one."""
        return self.names[int(memory["gait"])]

    def gait(self, memory: np.void | dict[str, float], command: Command) -> Gait:
        """The gait in use, with the user's tuning if it is the commanded one."""
        name = self.gait_name(memory)
        is_tuned = command.tuning and behaviour_of(name) == command.behaviour
        return _tuned_gait(self.gaits[name], command.tuning) if is_tuned else self.gaits[name]

    def _next_state(self, memory: np.void, time: float, command: Command, planar: bool) -> None:
        states = self.gait(memory, command).states
        if memory["state"] == 0:
            memory["descent_start"] = time
        if (state := int(memory["state"]) + 1) < len(states):
            memory["state"], memory["state_start"] = state, time
            memory["state_end"] = time + (states[state].seconds or CONTACT_TIMEOUT)
        else:
            self._end_step(memory, time, command)
            self._update_velocity_bias(memory, time, command, planar)
            self._switch_gait(memory, time, command)
            self._begin_step(memory, time, command)

    def _begin_step(self, memory: np.void, time: float, command: Command) -> None:
        """Enters the first state. In a gait with a tempo it ends early enough for the foot to land on the beat."""
        gait = self.gait(memory, command)
        memory["state"] = memory["step_distance"] = 0
        memory["step_start"] = memory["state_start"] = time
        memory["state_end"] = time + (gait.states[0].seconds or CONTACT_TIMEOUT)
        if gait.tempo and (step := next_step(command.beats, time)):
            memory["state_end"] = max(step[0] - memory["descent_duration"], time + 0.1)

    def _end_step(self, memory: np.void, time: float, command: Command) -> None:
        memory["stance"] = 1 - memory["stance"]
        memory["step_count"] += 1
        descent_duration = min(time - memory["descent_start"], 0.5)
        memory["descent_duration"] += DESCENT_SMOOTHING * (descent_duration - memory["descent_duration"])
        if len(step_times(command.beats)) > 1:
            memory["timing_errors"] = timing_error(command.beats, time), *memory["timing_errors"][:-1]

    def _update_velocity_bias(self, memory: np.void, time: float, command: Command, planar: bool) -> None:
        """Integrates the last step's error in speed. With no speed to hold, the bias decays."""
        speed, bias = self.gait(memory, command).speed, memory["velocity_bias"]
        if command.velocity is not None:
            speed = (command.velocity * cmath.exp(-1j * memory["yaw"])).real
            speed = max(speed, MIN_PLANAR_SPEED if planar else MIN_SPEED)
        error = -bias if speed is None else speed - memory["step_distance"] / (time - memory["step_start"])
        memory["velocity_bias"] = np.clip(bias + SPEED_GAIN * np.clip(error, -0.6, 0.6), *BIAS_LIMITS)

    def _switch_gait(self, memory: np.void, time: float, command: Command) -> None:
        """Moves towards the commanded gait, by way of a few steps of the walk."""
        name, target = self.gait_name(memory), self._commanded_gait(command, time)
        if name != target and (name != WALK or memory["step_count"] >= TRANSITION_STEPS):
            is_direct = name == WALK or WALK not in self.gaits or behaviour_of(name) == behaviour_of(target)
            self._enter_gait(memory, target if is_direct else WALK)

    def _enter_gait(self, memory: np.void, name: str) -> None:
        gait = self.gaits[name]
        memory["gait"], memory["step_count"] = self.names.index(name), 0
        memory["descent_duration"] = max(60 / gait.tempo - (gait.states[0].seconds or 0), 0) if gait.tempo else 0

    def _commanded_gait(self, command: Command, time: float) -> str:
        """The name of the commanded gait. For `BEAT`, it is the one whose tempo is nearest to the song's."""
        if command.behaviour in self.gaits:
            return command.behaviour
        tempo = 60 / step[1] if (step := next_step(command.beats, time)) else DEFAULT_TEMPO
        tempos = {name: gait.tempo for name, gait in self.gaits.items() if behaviour_of(name) == BEAT and gait.tempo}
        return min(tempos, key=lambda name: abs(math.log(tempos[name] / tempo)))


def _memory_values(memory: np.void) -> dict[str, float]:
    """All the fields at once, for the work of every tick. NumPy is slow to look them up one by one."""
    return dict(zip(memory.dtype.names or (), memory.item(), strict=True))


def _is_state_over(body: BodyView, memory: dict[str, float], time: float, gait: Gait) -> bool:
    """A state ends on time or as the swing foot lands. A timed one ends early if the hips pass the gait's `reach`."""
    if time >= memory["state_end"] - 0.5 / TICK_RATE:
        return True
    if time < memory["step_start"] + MIN_STEP_DURATION:
        return False
    stance = int(memory["stance"])
    if gait.states[int(memory["state"])].seconds is None:
        return body.feet[1 - stance, LOAD] > MIN_CONTACT_FORCE
    (x, _, z), (ankle_x, _, ankle_z) = body.positions[PELVIS].tolist(), body.positions[FOOT_LINKS[stance]].tolist()
    return math.hypot(x - ankle_x, z - ankle_z) > gait.reach


@lru_cache(64)
def _tuned_gait(gait: Gait, tuning: tuple[tuple[str, float], ...]) -> Gait:
    return gait.with_tuning(tuning)


@lru_cache(64)
def _parameter_table(gait: Gait) -> np.ndarray:
    """A row for each state, in the order in which `control_law` unpacks it."""
    gains = (gait.stiffness, gait.damping, gait.torso_stiffness, gait.ankle_stiffness, gait.ankle_cv)
    lateral = (gait.side_cd, gait.side_cv, gait.side_ankle_cv, gait.width, gait.sway)
    return np.array([(*astuple(state)[1:], *gains, *lateral, gait.arms, gait.elbows) for state in gait.states])


@kernel
def control_law(body: BodyView, parameters: np.ndarray, stance: int, yaw: float, velocity_bias: float) -> None:
    """Sets all the torques for one state of a gait. The paper's d is from the stance ankle to the hips; v is theirs."""
    cd, cv, torso, swing_hip, swing_knee, swing_ankle, stance_knee, stance_ankle = parameters[:8]
    stiffness, damping, torso_stiffness, ankle_stiffness, ankle_cv = parameters[8:13]
    side_cd, side_cv, side_ankle_cv, width, sway, arms, elbows = parameters[13:]
    swing, outwards = 1 - stance, 2 * stance - 1
    hips, ankle = body.positions[PELVIS], body.positions[FOOT_LINKS[stance]]
    d, side_d = to_heading_frame(yaw, hips[0] - ankle[0], hips[2] - ankle[2])
    v, side_v = to_heading_frame(yaw, body.root_velocity[0], body.root_velocity[2])

    pitch = swing_hip + cd * d + cv * (v - velocity_bias) - BIAS_HIP_GAIN * velocity_bias
    roll = outwards * width + side_cd * side_d + side_cv * side_v
    sx, sy, sz = world_pd_torque(body, THIGH_LINKS[swing], yaw, pitch, roll, stiffness, damping)
    tx, ty, tz = world_pd_torque(body, PELVIS, yaw, torso, outwards * sway, torso_stiffness, torso_stiffness / 10)
    apply_hip_torque(body, swing, sx, sy, sz)
    apply_hip_torque(body, stance, -tx - sx, -YAW_TORQUE_FRACTION * ty - sy, -tz - sz)

    swing_joints, stance_joints = JOINTS_PER_SIDE * swing, JOINTS_PER_SIDE * stance
    ankle_damping = min(ankle_stiffness / 10, 45)
    servo(body, KNEE + swing_joints, swing_knee, stiffness, damping)
    servo(body, KNEE + stance_joints, stance_knee, stiffness, damping)
    servo(body, ANKLE + swing_joints, swing_ankle, ankle_stiffness, ankle_damping)
    servo(body, ANKLE + stance_joints, stance_ankle - ankle_cv * (v - velocity_bias), ankle_stiffness, ankle_damping)
    servo(body, ANKLE_ROLL + swing_joints, -roll, 100.0, 10.0)
    servo(body, ANKLE_ROLL + stance_joints, -side_ankle_cv * side_v, 100.0, 10.0)
    swing_arms(body, arms, elbows)
