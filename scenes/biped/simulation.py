"""The body, its controller and the user's events, stepped tick by tick for the replay helper."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from functools import cache

import mujoco
import numpy as np

from scenes.biped.body import STRENGTHS
from scenes.biped.controller import Asked, Controller
from scenes.biped.events import Ball, Event, Push, Slope, Steps, Stick, Switch, Tune
from scenes.biped.meddling import BURIED, lay, tend_balls, throw
from scenes.biped.record import SIZE, Cause, keep_track, record_in
from scenes.biped.rig import PELVIS, RATE, XYZW, Rig
from scenes.biped.servos import go_limp
from scenes.biped.snapshot import Snapshot
from viewer.math.ground import to_ground
from viewer.music.beats import NO_BEATS, Beats
from viewer.playback.replay import ReplaySample

LYING = 2.5  # seconds from a fall to the fresh start
WILDEST = 150.0  # radians or metres a second, past which the simulation has blown up
SWING, SHAKING = 0.4, 5  # of its strength, that a motor swings each way in a tick; and such ticks in ten, likewise
_NO_PUSH = np.zeros(3)


class Simulation:
    """It falls when it falls. It then lies limp for a while, and starts afresh on cleared ground."""

    rate = RATE

    def __init__(self, controller: Controller, events: Sequence[Event] = (), beats: Beats = NO_BEATS) -> None:
        """`events` are in order of time."""
        self.controller, self.events, self._rig = controller, events, _shared_rig(controller.planar)
        self._due: dict[int, list[Ball | Slope | Steps]] = defaultdict(list)
        self._pushes: dict[int, np.ndarray] = defaultdict(lambda: np.zeros(3))
        self._changes, self._asked = [0], [Asked(controller.behaviours[0], beats=beats)]
        tunings: dict[str, dict[str, float]] = defaultdict(dict)
        for event in events:
            tick, asked = tick_of(event.time), self._asked[-1]
            match event:
                case Push(_, x, z, seconds):
                    for during in range(tick, tick + tick_of(seconds)):
                        self._pushes[during] += (x * (not controller.planar), 0, z)
                case Ball() | Slope() | Steps():
                    self._due[tick].append(event)
                case Stick(_, x, z):
                    asked = replace(asked, velocity=complex(z, x) or None)
                case Switch(_, name) if name in controller.behaviours:
                    asked = replace(asked, behaviour=name, tuning=tuple(tunings[name].items()))
                case Tune(_, name, value):
                    tunings[asked.behaviour][name] = value
                    asked = replace(asked, tuning=tuple(tunings[asked.behaviour].items()))
            if asked is not self._asked[-1]:
                self._changes.append(tick)
                self._asked.append(asked)
        self._rig_size = len(self._rig.save())

    def asked_at(self, tick: int) -> Asked:
        return self._asked[bisect_right(self._changes, tick) - 1]

    def initial(self, seed: int) -> np.ndarray:
        return self._fresh(np.zeros(SIZE), 0, 0j)

    def step(self, state: np.ndarray, tick: int) -> np.ndarray:
        rig, time, state = self._rig, tick / RATE, state.copy()
        record, memory = self._load(state)
        if record["fell_at"] and time > record["fell_at"] + LYING:
            return self._fresh(state, tick + 1, complex(to_ground(rig.senses.places[PELVIS])))
        asked = self.asked_at(tick)
        for event in self._due.get(tick, ()):
            throw(rig, record, event.bearing) if isinstance(event, Ball) else lay(rig, record, event, asked.velocity)
        tend_balls(rig, record)
        rig.push(self._pushes.get(tick, _NO_PUSH))
        before = rig.torques
        rig.run(go_limp) if record["fell_at"] else self.controller.drive(rig, memory, time, asked)

        record["shaking"] = 0.9 * record["shaking"] + (rig.torques * before < -((SWING * STRENGTHS) ** 2)).any()
        if record["shaking"] > SHAKING or not (np.abs(rig.velocities).max() < WILDEST and np.isfinite(memory).all()):
            record["cause"] = Cause.BLEW_UP
            return self._fresh(state, tick + 1, complex(to_ground(record["trail"][0])))
        if rig.has_fallen and not record["fell_at"]:
            record["fell_at"], record["cause"] = time + 1 / RATE, Cause.FELL
        keep_track(record, rig, tick)
        state[-self._rig_size :] = rig.save()
        return state

    def snapshot(self, moment: ReplaySample, time: float) -> Snapshot:
        """What jumps, jumps at the tick."""
        rig, senses, state, time = self._rig, self._rig.senses, moment.before.copy(), time - moment.lag
        before, after, tick = record_in(state), record_in(moment.after), int(time * RATE + 1e-6)
        before["focus"] += (after["focus"] - before["focus"]) * moment.fraction
        if all(before[count] == after[count] for count in ("resets", "balls", "features")):
            state[-self._rig_size :] = moment.state[-self._rig_size :]
        record, memory = self._load(state)
        mujoco.mj_comPos(rig.model, rig.data)
        balls = rig.ball_places[: int(record["balls"]), [0, 1, 2, 4, 5, 6, 3]]
        slabs = np.hstack([rig.data.mocap_pos, rig.data.mocap_quat[:, XYZW]])
        return Snapshot(
            time,
            self.asked_at(tick),
            memory,
            record,
            senses.places[PELVIS].copy(),
            senses.turns[PELVIS, XYZW],
            rig.joint_values(senses.angles),
            rig.torques,
            senses.velocity.copy(),
            senses.places.copy(),
            rig.data.subtree_com[PELVIS].copy(),
            senses.feet.copy(),
            self._pushes.get(tick, _NO_PUSH),
            balls,
            slabs[slabs[:, 1] > BURIED[1]],
        )

    def _load(self, state: np.ndarray) -> tuple[np.void, np.ndarray]:
        """Views of its record, and of the controller's memory."""
        self._rig.load(state[-self._rig_size :])
        return record_in(state), state[SIZE : -self._rig_size]

    def _fresh(self, old: np.ndarray, tick: int, spot: complex) -> np.ndarray:
        rig, time = self._rig, tick / RATE
        mujoco.mj_resetData(rig.model, rig.data)
        rig.data.mocap_pos[:] = BURIED
        memory = self.controller.start(rig, time, self.asked_at(tick))
        rig.shift(spot)
        state = np.concatenate([np.zeros(SIZE), memory, rig.save()])
        record, last, root = record_in(state), record_in(old), rig.senses.places[PELVIS]
        record["started"], record["last_down"], record["trail"] = time, time, root
        record["cause"], record["resets"] = last["cause"], last["resets"] + bool(tick)
        record["focus"] = last["focus"] if tick else root
        return state


def tick_of(time: float) -> int:
    return round(time * RATE)


@cache
def _shared_rig(planar: bool) -> Rig:
    """Every use starts by loading a state, and every edit makes a new simulation."""
    mujoco.set_mju_user_warning(lambda _: None)  # it would write a log file; a blow-up is reported by its `Cause`
    return Rig(planar, props=True)
