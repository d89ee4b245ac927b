"""The policy that plays learned skills one after another, and the file that holds the built-in ones."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from typing import Any, ClassVar

import numpy as np

from scenes.biped.body import FOOT_LINKS, HEEL_OFFSET, TOE_OFFSET
from scenes.biped.physics import LOAD, MIN_CONTACT_FORCE, TICK_RATE, Physics
from scenes.biped.sok import planar
from scenes.biped.sok.learning import PlanarMotion, Skill
from scenes.biped.sok.planar import ACTION_SIZE, HEIGHT, POSE_SIZE, TRAVEL, fragment_ticks, speed_error, swap_sides
from scenes.biped.state import Command
from viewer.storage.folders import ASSETS

BACKWARDS, STAND, WALK, RUN = GAITS = ("backwards", "stand", "walk", "run")  # transitions join neighbours
GAIT_SPEED_EDGES = (-0.25, 0.25, 1.6)  # the commanded speeds between the `GAITS`, in metres a second
SKILLS_FILE = ASSETS / "biped" / "sok" / "repertoire.npz"
_MOTION_KEYS, _SKILL_KEYS = ("source", "sink", "swaps", "poses", "catches"), ("usual", "policies", "value", "arrivals")

CAPTURE_POINT_LIMITS = (-0.055, 0.075)  # metres ahead, within which the ankles can hold a standing body
PENDULUM_TIME_CONSTANT = 0.32  # of an inverted pendulum as long as the centre of mass is high, in seconds

SOLE_MARGIN = 0.01  # a foot whose pressure is this many metres from its heel or toe is rolling, and not flat
MAX_FLAT_FOOT_RATE = 0.5  # radians a second
MIN_GROUND_HEIGHT, MIN_GROUND_SLOPE = 0.005, 0.02  # metres and radians; less comes of soft contacts alone

GHOST_LEAD_DECAY, GHOST_FLOOR_DECAY = 1.5, 0.5  # time constants, in seconds
LOG_TIMES = -planar.FRAGMENT_DURATION * np.arange(60)  # of the charts' fragments, in seconds from now


@dataclass(frozen=True, eq=False)
class SokPolicy:
    """Repeats a playlist of skills, or follows the commanded gait. Transitions are put in where they are needed."""

    skills: Sequence[Skill]
    playlist: tuple[int, ...]  # indices in `skills`
    first_fragment: int = 0  # of the playlist's first skill, at which the body starts; not 0 only for a take
    is_mirrored: bool = False  # the first skill is played with left and right exchanged
    open_loop_actions: np.ndarray | None = None  # (fragments, ACTION_SIZE) played first, whatever happens

    memory_type: ClassVar[np.dtype] = np.dtype(
        [
            ("skill", float),  # its index in `skills`
            ("fragment", float),  # of that skill
            ("tick", float),  # of that fragment
            ("is_swapped", float),  # 1 while the skill's left is the body's right
            ("next_item", float),  # of the playlist
            ("fragment_count", float),  # since the start
            ("action", float, ACTION_SIZE),  # with the skill's left and right
            ("contact_z", float),  # of the latest contact with the ground
            ("contact_height", float),
            ("slope", float),  # of the ground, in radians
            ("ghost_lead", float),  # metres by which the kinematic motion has gained on the body
            ("ghost_floor", float),  # the height on which it is drawn
            ("log", float, (len(LOG_TIMES), 4)),  # the left leg's displacements and error in speed; latest first
        ]
    )

    def start(self, physics: Physics, time: float, command: Command) -> np.void:
        """Starts in the nominal state of the commanded gait, or of the playlist's first skill."""
        memory = np.zeros(1, self.memory_type)[0]
        if self.open_loop_actions is None and command.behaviour in GAITS:
            memory["skill"] = find_skill(self.skills, command.behaviour, command.behaviour)
        else:
            memory["skill"], memory["next_item"] = self.playlist[0], 1 % len(self.playlist)
            memory["fragment"], memory["is_swapped"] = self.first_fragment, self.is_mirrored
        state = swap_sides(self.skill(memory).nominal_states[int(memory["fragment"])], int(memory["is_swapped"]))
        state[HEIGHT] -= min(planar.sole_heights(state).min(), 0)
        physics.reset_body()
        planar.set_state(physics, state)
        physics.update_kinematics()
        return memory

    def step(self, physics: Physics, memory: np.void, time: float, command: Command) -> None:
        _sense_ground(physics, memory)
        if not (tick := int(memory["tick"])):
            self._choose_action(physics, memory)
        poses, action = self._fragment_poses(memory), _body_action(memory)
        planar.follow_fragment(physics, poses, action, range(tick, tick + 1))
        _advance_ghost(physics, memory, (poses[1, TRAVEL] - poses[0, TRAVEL]) / fragment_ticks(action))
        memory["tick"] = tick + 1
        if tick + 1 == fragment_ticks(action):
            self._next_fragment(memory, command)

    def skill(self, memory: np.void) -> Skill:
        """The skill that is being played."""
        return self.skills[int(memory["skill"])]

    def is_open_loop(self, memory: np.void) -> bool:
        return self.open_loop_actions is not None and memory["fragment_count"] < len(self.open_loop_actions)

    def is_in_take(self, memory: np.void) -> bool:
        return bool(self.first_fragment) and memory["skill"] == self.playlist[0]

    def motion_pose(self, memory: np.void, tick_fraction: float = 0.0) -> np.ndarray:
        """The pose that the kinematic motion has, a fraction of a tick after `memory`."""
        first, last = self._fragment_poses(memory)
        return first + (last - first) * (memory["tick"] + tick_fraction) / fragment_ticks(memory["action"])

    @cached_property
    def _can_catch(self) -> bool:
        return any(skill.motion.catch_direction for skill in self.skills)

    def _fragment_poses(self, memory: np.void) -> np.ndarray:
        """The poses at the present fragment's two ends, with the body's left and right."""
        return swap_sides(self.skill(memory).motion.poses[int(memory["fragment"]) :][:2], int(memory["is_swapped"]))

    def _choose_action(self, physics: Physics, memory: np.void) -> None:
        """Begins a fragment. A standing body that is tipping over first changes to the steps that catch it."""
        state = swap_sides(_level_state(planar.get_state(physics), memory), int(memory["is_swapped"]))
        features, skill, fragment = planar.state_features(state), self.skill(memory), int(memory["fragment"])
        may_catch = self._can_catch and skill.motion.is_standing[fragment]
        if may_catch and (direction := tipping_direction(features, skill.nominal_features[fragment])):
            memory["skill"], memory["fragment"] = find_skill(self.skills, STAND, STAND, direction), 0
            skill, fragment = self.skill(memory), 0
        if self.open_loop_actions is not None and self.is_open_loop(memory):
            memory["action"] = self.open_loop_actions[int(memory["fragment_count"])]
        else:
            memory["action"] = skill.action(fragment, features) + memory["slope"] * planar.HIP_ACTION
        memory["log"][1:] = memory["log"][:-1]
        memory["log"][0] = *_body_action(memory)[:3], speed_error(features, skill.nominal_features[fragment])

    def _next_fragment(self, memory: np.void, command: Command) -> None:
        motion = self.skill(memory).motion
        memory["tick"] = 0
        memory["fragment"] += 1
        memory["fragment_count"] += 1
        if memory["fragment"] == len(motion):
            memory["fragment"], memory["is_swapped"] = 0, bool(memory["is_swapped"]) != motion.swaps_sides
            memory["skill"] = self._next_skill(memory, motion.sink, command)

    def _next_skill(self, memory: np.void, gait: str, command: Command) -> int:
        """The skill to play from `gait`: one that leads to the commanded gait, or to the playlist's next item."""
        target, velocity = command.behaviour, command.velocity
        if velocity is not None:
            target = GAITS[np.digitize(velocity.real, GAIT_SPEED_EDGES)]
        if target in GAITS and not self.is_open_loop(memory):
            return self._skill_towards(gait, target)
        item = self.playlist[int(memory["next_item"])]
        is_on_wrong_foot = not memory["next_item"] and memory["is_swapped"] != self.is_mirrored
        if (source := self.skills[item].motion.source) != gait or is_on_wrong_foot:
            return self._skill_towards(gait, source)
        memory["next_item"] = (memory["next_item"] + 1) % len(self.playlist)
        return item

    def _skill_towards(self, gait: str, target: str) -> int:
        """The transition from `gait` to its neighbour on the way to `target`, or its cycle if it is the target."""
        index = GAITS.index(gait)
        return find_skill(self.skills, gait, GAITS[index + np.sign(GAITS.index(target) - index)])


def find_skill(skills: Sequence[Skill], source: str, sink: str, catch_direction: int = 0) -> int:
    """The index of the first skill that leads from one gait to the other."""
    keys = [(skill.motion.source, skill.motion.sink, skill.motion.catch_direction) for skill in skills]
    return keys.index((source, sink, catch_direction))


def tipping_direction(features: np.ndarray, nominal_features: np.ndarray) -> int:
    """1 or -1 if a standing body must step forwards or backwards, by its capture point; else 0."""
    capture_point = planar.centre_of_mass_lead(features) - planar.centre_of_mass_lead(nominal_features)
    capture_point += PENDULUM_TIME_CONSTANT * speed_error(features, nominal_features)
    return int(capture_point > CAPTURE_POINT_LIMITS[1]) - int(capture_point < CAPTURE_POINT_LIMITS[0])


def _body_action(memory: np.void) -> np.ndarray:
    """The present action, with the body's left and right."""
    return memory["action"][planar.SWAPPED_ACTION] if memory["is_swapped"] else memory["action"]


def _sense_ground(physics: Physics, memory: np.void) -> None:
    """Notes where the more loaded foot touches the ground and, if that foot lies flat, the ground's slope."""
    side = int(physics.body.feet[:, LOAD].argmax())
    _, load, _, _, height, z = physics.body.feet[side].tolist()
    if load > MIN_CONTACT_FORCE:
        memory["contact_z"], memory["contact_height"] = z, height * (abs(height) > MIN_GROUND_HEIGHT)
        pitch, ankle = planar.foot_pitch(physics.qpos, side), physics.body.positions[FOOT_LINKS[side]]
        pressure_offset = (complex(z - ankle[2], height - ankle[1]) * np.exp(-1j * pitch)).real
        is_within_sole = HEEL_OFFSET + SOLE_MARGIN < pressure_offset < TOE_OFFSET - SOLE_MARGIN
        if is_within_sole and abs(planar.foot_pitch(physics.qvel, side)) < MAX_FLAT_FOOT_RATE:
            memory["slope"] = pitch * (abs(pitch) > MIN_GROUND_SLOPE)


def _ground_height(z: float, memory: np.void) -> float:
    return memory["contact_height"] + (z - memory["contact_z"]) * np.tan(memory["slope"])


def _level_state(state: np.ndarray, memory: np.void) -> np.ndarray:
    """A state as it would be on level ground, where the skills were learned. The legs turn, but not the trunk."""
    level, slope = state.copy(), memory["slope"]
    level[HEIGHT] = (state[HEIGHT] - _ground_height(state[TRAVEL], memory)) * np.cos(slope)
    level[planar.HIP_ANGLES] -= slope
    velocity = complex(state[POSE_SIZE + TRAVEL], state[POSE_SIZE + HEIGHT]) * np.exp(-1j * slope)
    level[POSE_SIZE + TRAVEL], level[POSE_SIZE + HEIGHT] = velocity.real, velocity.imag
    return level


def _advance_ghost(physics: Physics, memory: np.void, distance: float) -> None:
    """Moves the ghost by the motion's `distance` in a tick, and eases it towards the body and the body's ground."""
    lead, floor = memory["ghost_lead"], memory["ghost_floor"]
    memory["ghost_lead"] = lead + (distance - (physics.qvel[TRAVEL] + lead / GHOST_LEAD_DECAY) / TICK_RATE)
    floor_error = _ground_height(physics.qpos[TRAVEL], memory) - floor
    memory["ghost_floor"] = floor + floor_error / (GHOST_FLOOR_DECAY * TICK_RATE)


@cache
def shipped_skills(stage: str) -> tuple[Skill, ...]:
    """The built-in skills after the "rectified" or the "learned" stage of `tools.train_sok`."""
    with np.load(SKILLS_FILE) as arrays:
        count = sum(name.startswith(stage) and name.endswith("poses") for name in arrays)
        return tuple(skill_from_arrays(arrays, f"{stage}{index}") for index in range(count))


def shipped_cycle(stage: str, gait: str) -> Skill:
    """The built-in skill that is one step of a gait."""
    return shipped_skills(stage)[find_skill(shipped_skills(stage), gait, gait)]


def skill_to_arrays(skill: Skill, name: str) -> dict[str, Any]:
    """A skill as arrays for an NPZ file, whose keys begin with `name`. What was learned is rounded to float32."""
    motion, learned = skill.motion, (skill.nominal_states, skill.feedback, skill.value, skill.end_states)
    values = [motion.source, motion.sink, motion.swaps_sides, motion.poses, motion.catch_direction]
    values += [array.astype(np.float32) for array in learned]
    return {f"{name}.{key}": value for key, value in zip(_MOTION_KEYS + _SKILL_KEYS, values, strict=True)}


def skill_from_arrays(arrays: Mapping[str, np.ndarray], name: str) -> Skill:
    """The inverse of `skill_to_arrays`."""
    source, sink, swaps_sides, poses, catch_direction = (arrays[f"{name}.{key}"] for key in _MOTION_KEYS)
    motion = PlanarMotion(str(source), str(sink), bool(swaps_sides), poses, int(catch_direction))
    return Skill(motion, *(arrays[f"{name}.{key}"].astype(float) for key in _SKILL_KEYS))
