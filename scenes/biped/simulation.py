"""Makes the body, its controller and the user's events into a function of song time, through `Replay`."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache

import mujoco
import numpy as np

from scenes.biped.body import MAX_TORQUES, PELVIS
from scenes.biped.controller import Controller
from scenes.biped.events import Ball, BipedEvent, Push, Slope, Steps, Stick, Switch, Tune
from scenes.biped.physics import TICK_RATE, TO_XYZW, Physics
from scenes.biped.props import UNUSED_SLAB_POSITION, lay_terrain, throw_ball, update_balls
from scenes.biped.servos import ragdoll
from scenes.biped.state import HISTORY, Command, ResetCause, Snapshot, update_history
from viewer.math.ground import to_ground
from viewer.music.beats import NO_BEATS, Beats
from viewer.playback.replay import Replay, ReplaySample

RESET_DELAY = 2.5  # from a fall to the reset, in seconds
MAX_VELOCITY = 150.0  # of any joint, in radians or metres a second; beyond it the simulation has blown up
MAX_CHATTER = 5  # ticks in about the last ten in which a motor chatters; beyond it the simulation has blown up
CHATTER_PRODUCTS = -((0.4 * MAX_TORQUES) ** 2)  # a motor chatters if two ticks' torques multiply to less than this


class BipedSimulation:
    """Steps the biped tick by tick. A body that falls is a ragdoll for a while, and is then reset on cleared ground.

    A state is one array of floats: the `HISTORY`, the policy's memory and the physics. `events` are in order of time.
    """

    rate = TICK_RATE

    def __init__(self, controller: Controller, events: Sequence[BipedEvent] = (), beats: Beats = NO_BEATS) -> None:
        self.controller, self.events, self._physics = controller, events, _shared_physics(controller.planar)
        memory_type, physics_size = controller.policy.memory_type, len(self._physics.save())
        self._layout = np.dtype([("history", HISTORY), ("memory", memory_type), ("physics", float, physics_size)])
        self._props: dict[int, list[Ball | Slope | Steps]] = defaultdict(list)  # by tick
        self._pushes: dict[int, complex] = defaultdict(complex)  # by tick
        self._command_ticks, self._commands = [0], [Command(controller.behaviours[0], beats=beats)]
        tunings: dict[str, dict[str, float]] = defaultdict(dict)  # by behaviour
        for event in events:
            tick, command = _to_ticks(event.time), self._commands[-1]
            match event:
                case Push(_, x, z, seconds):
                    for push_tick in range(tick, tick + _to_ticks(seconds)):
                        self._pushes[push_tick] += complex(z, 0 if controller.planar else x)
                case Ball() | Slope() | Steps():
                    self._props[tick].append(event)
                case Stick(_, x, z):
                    command = replace(command, velocity=complex(z, x) or None)
                case Switch(_, name) if name in controller.behaviours:
                    command = replace(command, behaviour=name, tuning=tuple(tunings[name].items()))
                case Tune(_, name, value):
                    tunings[command.behaviour][name] = value
                    command = replace(command, tuning=tuple(tunings[command.behaviour].items()))
            if command is not self._commands[-1]:
                self._command_ticks.append(tick)
                self._commands.append(command)

    def command_at(self, tick: int) -> Command:
        return self._commands[bisect_right(self._command_ticks, tick) - 1]

    def initial(self, seed: int) -> np.ndarray:
        return self._reset(np.zeros(1, HISTORY)[0], 0, 0j)

    def step(self, state: np.ndarray, tick: int) -> np.ndarray:
        physics, time, state = self._physics, tick / TICK_RATE, state.copy()
        history, memory, physics_state = self._split(state)
        physics.load(physics_state)
        if (fall_time := history["fall_time"]) and time > fall_time + RESET_DELAY:
            return self._reset(history, tick + 1, complex(to_ground(physics.body.positions[PELVIS])))

        command, last_torques = self.command_at(tick), physics.applied_torques
        for event in self._props.get(tick, ()):
            if isinstance(event, Ball):
                throw_ball(physics, history, event.bearing)
            else:
                lay_terrain(physics, history, event, command.velocity)
        update_balls(physics, history)
        physics.set_push(self._pushes.get(tick, 0j))
        if fall_time:
            physics.step(ragdoll)
        else:
            self.controller.policy.step(physics, memory, time, command)

        is_chattering = (physics.applied_torques * last_torques < CHATTER_PRODUCTS).any()
        chatter = history["chatter"] = 0.9 * history["chatter"] + is_chattering
        is_bounded = np.abs(physics.qvel).max() < MAX_VELOCITY and np.isfinite(state).all()
        if chatter > MAX_CHATTER or not is_bounded:
            history["reset_cause"] = ResetCause.BLEW_UP
            return self._reset(history, tick + 1, complex(to_ground(history["trail"][0])))
        if physics.has_fallen and not fall_time:
            history["fall_time"], history["reset_cause"] = time + 1 / TICK_RATE, ResetCause.FELL
        update_history(history, physics, tick)
        physics_state[:] = physics.save()
        return state

    def snapshot(self, moment: ReplaySample, time: float) -> Snapshot:
        """The simulation between two ticks. The physics is interpolated, except across a reset or a new prop."""
        physics, body, time = self._physics, self._physics.body, time - moment.lag
        tick = int(time * TICK_RATE + 1e-6)
        history, memory, physics_state = self._split(moment.before.copy())
        next_history, _, _ = self._split(moment.after)
        history["focus"] += (next_history["focus"] - history["focus"]) * moment.fraction
        if all(history[count] == next_history[count] for count in ("reset_count", "ball_count", "terrain_count")):
            _, _, physics_state = self._split(moment.state)
        physics.load(physics_state)
        mujoco.mj_comPos(physics.model, physics.data)
        slabs = np.hstack([physics.data.mocap_pos, physics.data.mocap_quat[:, TO_XYZW]])
        return Snapshot(
            time=time,
            command=self.command_at(tick),
            memory=memory,
            history=history,
            root_position=body.positions[PELVIS].copy(),
            root_rotation=body.rotations[PELVIS, TO_XYZW],
            root_velocity=body.root_velocity.copy(),
            angles=physics.for_all_joints(body.angles),
            torques=physics.applied_torques,
            link_positions=body.positions.copy(),
            centre_of_mass=physics.data.subtree_com[PELVIS].copy(),
            feet=body.feet.copy(),
            push=self._pushes.get(tick, 0j),
            balls=physics.ball_qpos[: int(history["ball_count"]), [0, 1, 2, 4, 5, 6, 3]],
            slabs=slabs[slabs[:, 1] > UNUSED_SLAB_POSITION[1]],
        )

    def _split(self, state: np.ndarray) -> tuple[np.void, np.void, np.ndarray]:
        """Views of a state's history, memory and physics."""
        parts = state.view(self._layout)[0]
        return parts["history"], parts["memory"], parts["physics"]

    def _reset(self, old_history: np.void, tick: int, ground_position: complex) -> np.ndarray:
        """The state of a body that starts afresh at `ground_position`, with no props."""
        physics, time, parts = self._physics, tick / TICK_RATE, np.zeros(1, self._layout)
        mujoco.mj_resetData(physics.model, physics.data)
        physics.data.mocap_pos[:] = UNUSED_SLAB_POSITION
        parts["memory"] = self.controller.start(physics, time, self.command_at(tick))
        physics.translate(ground_position)
        parts["physics"] = physics.save()
        history, root_position = parts["history"][0], physics.body.positions[PELVIS]
        history["start_time"], history["contact_times"], history["trail"] = time, time, root_position
        history["reset_cause"] = old_history["reset_cause"]
        history["reset_count"] = old_history["reset_count"] + bool(tick)
        history["focus"] = old_history["focus"] if tick else root_position
        return parts.view(float)


@dataclass(frozen=True, eq=False)
class Run:
    """A simulation of one list of events, with its checkpoints."""

    simulation: BipedSimulation
    replay: Replay

    def at(self, time: float, interactive: bool = False) -> Snapshot:
        """The snapshot at a song time. If it is `interactive`, a far seek gives an earlier one."""
        return self.simulation.snapshot(self.replay.at(time, interactive), max(time, 0))


class SimulationCache:
    """A controller and its latest run. It outlives each edit, so only what an edit affects is simulated again."""

    def __init__(self, controller: Controller) -> None:
        self.controller = controller
        self._latest: Run | None = None

    def run(self, events: Sequence[BipedEvent] = (), beats: Beats = NO_BEATS) -> Run:
        """The run of these events. It keeps the latest run's checkpoints, up to the first event that differs."""
        simulation, old = BipedSimulation(self.controller, events, beats), self._latest
        if old and old.simulation.command_at(0).beats is beats:
            pairs = zip([*old.simulation.events, None], [*events, None], strict=False)
            changed = next(([before, after] for before, after in pairs if before is not after and before != after), [])
            if not changed:
                return old
            if (tick := _to_ticks(min(event.time for event in changed if event))) > 0:
                self._latest = Run(simulation, old.replay.branch(simulation, tick - 1))
                return self._latest
        self._latest = Run(simulation, Replay(simulation, 0))
        return self._latest


def _to_ticks(seconds: float) -> int:
    return round(seconds * TICK_RATE)


@cache
def _shared_physics(planar: bool) -> Physics:
    """One model for all simulations, since every edit makes a new one. Each use begins by loading a state."""
    mujoco.set_mju_user_warning(lambda _: None)  # MuJoCo would write a log file; `ResetCause` reports a blow-up
    return Physics(planar, props=True)
