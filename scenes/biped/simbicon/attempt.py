"""A gait on trial: the bare physics, with none of the scene's record, so that the search is quick."""

from dataclasses import dataclass, replace
from functools import cache
from typing import Any, Self

import numpy as np

from scenes.biped import props
from scenes.biped.controller import Asked
from scenes.biped.meddling import BURIED
from scenes.biped.rig import PELVIS, RATE, Rig
from scenes.biped.simbicon import memory as at
from scenes.biped.simbicon.machine import Machine
from viewer.math.ground import to_ground


class Fell(Exception):
    """With the share of that stretch that it lasted."""


@dataclass(frozen=True)
class Film:
    """Each has a row for each tick. See `Senses`."""

    times: np.ndarray
    places: np.ndarray
    turns: np.ndarray
    feet: np.ndarray
    torques: np.ndarray
    memories: np.ndarray

    @property
    def velocity(self) -> complex:
        """Over the whole steps in it."""
        steps = np.flatnonzero(np.diff(self.memories[:, at.STANCE]))
        first, last = (steps[0], steps[(len(steps) - 1) // 2 * 2]) if len(steps) > 2 else (0, -1)
        return complex(to_ground(self.places[last, PELVIS] - self.places[first, PELVIS])) / (
            self.times[last] - self.times[first]
        )


@dataclass(frozen=True)
class Attempt:
    """One moment of it. Going on from it makes another, so many trials can share a start."""

    machine: Machine
    planar: bool
    asked: Asked
    tick: int
    memory: np.ndarray
    body: np.ndarray  # positions and velocities
    feet: np.ndarray
    slabs: tuple[np.ndarray, np.ndarray] | None = None

    @classmethod
    def begun(cls, machine: Machine, planar: bool, asked: Asked, tick: int = 0) -> Self:
        """From standing still."""
        rig = _rig(planar, False)
        memory = machine.start(rig, tick / RATE, asked)
        return cls(machine, planar, asked, tick, memory, np.append(rig.positions, rig.velocities), np.zeros((2, 6)))

    def asking(self, **changes: Any) -> Self:
        return replace(self, asked=replace(self.asked, **changes))

    def on(self, profile: np.ndarray, height: float) -> Self:
        """Lifted by `height`, over slabs that are laid straight ahead as `props.laid` does."""
        body, up = self.body.copy(), 0 if self.planar else 1
        body[up] += height
        here = complex(body[1]) if self.planar else complex(body[2], body[0])
        return replace(self, body=body, slabs=props.laid(profile, here, self.memory[at.HEADING]))

    def after(self, seconds: float, push: complex = 0j) -> tuple[Self, Film]:
        """`push` is newtons ahead + i newtons to the left. Raises `Fell`."""
        rig, memory, ticks = self._loaded(), self.memory.copy(), range(self.tick, self.tick + round(seconds * RATE))
        force, senses, rows = push * np.exp(1j * memory[at.HEADING]), rig.senses, []
        rig.push(np.array([force.imag, 0, force.real]))
        for tick in ticks:
            self.machine.drive(rig, memory, tick / RATE, self.asked)
            if rig.has_fallen:
                raise Fell((tick - self.tick) / len(ticks))
            seen = (senses.places, senses.turns, senses.feet, senses.torques, memory)
            rows.append((tick / RATE, *(it.copy() for it in seen)))
        body = np.append(rig.positions, rig.velocities)
        end = replace(self, tick=ticks.stop, memory=memory, body=body, feet=senses.feet.copy())
        return end, Film(*map(np.array, zip(*rows, strict=True)))

    def pose(self, rig: Rig) -> None:
        rig.stand()
        rig.positions[:], rig.velocities[:] = np.split(self.body, [len(rig.positions)])
        rig.senses.feet[:] = self.feet
        rig.look()

    def _loaded(self) -> Rig:
        self.pose(rig := _rig(self.planar, self.slabs is not None))
        if self.slabs:
            centres, rotations = self.slabs
            rig.data.mocap_pos[:] = BURIED
            rig.data.mocap_pos[: len(centres)], rig.data.mocap_quat[: len(centres)] = (
                centres,
                np.roll(rotations, 1, axis=1),
            )
        rig.look()
        return rig


@cache
def _rig(planar: bool, slabs: bool) -> Rig:
    return Rig(planar, slabs)
