"""The interface between the simulation and its controllers, and the steering that they share.

A `Policy` works the motors. A `Controller` presents one to the scene, with a name, an overlay and a panel. Both are
immutable and picklable, since they are made in the worker process: all that changes is in the policy's memory, which
is saved with the physics so that a run can be replayed.
"""

import cmath
import math
from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import ClassVar, Protocol

import numpy as np

from scenes.biped.body import PELVIS
from scenes.biped.physics import TICK_RATE, Physics
from scenes.biped.settings import BipedSettings
from scenes.biped.state import Command, Snapshot
from viewer.kit.diagrams import Drawing
from viewer.scene.panel import PanelItem

MAX_TURN_RATE = 0.9  # radians a second
PATH_GAIN = 0.25  # the yaw back towards the middle of the path, in radians per metre from it
MAX_PATH_YAW = 0.6  # the limit of that yaw, in radians


class Policy(Protocol):
    """A mapping from the body's state and the user's command to torques."""

    memory_type: ClassVar[np.dtype]  # structured, with floats for all its fields

    def start(self, physics: Physics, time: float, command: Command) -> np.void:
        """Poses the body over the origin, and returns the first memory."""

    def step(self, physics: Physics, memory: np.void, time: float, command: Command) -> None:
        """Simulates one tick through `physics.step`, and updates `memory` in place."""


class Controller(ABC):
    """A policy as the scene offers it. Each package of one has a `controller.prepare(settings, progress)`."""

    policy: Policy
    planar: bool
    title: str
    paper: str
    behaviours: Sequence[str]  # that the user can switch between; it starts in the first

    def start(self, physics: Physics, time: float, command: Command) -> np.void:
        """As `Policy.start`, for the beginning of the scene and for each reset."""
        return self.policy.start(physics, time, command)

    @abstractmethod
    def draw_state(self, now: Snapshot) -> Drawing:
        """The overlay that explains the policy, on every frame. Any past that it shows must be in the memory."""

    @abstractmethod
    def panel(self, now: Snapshot, settings: BipedSettings) -> list[PanelItem]:
        """Its items in the panel, on every frame. A change is an event, so the run before it stays as it was."""


def steer_yaw(physics: Physics, yaw: float, command: Command) -> float:
    """The yaw to face one tick later: turned towards the commanded velocity, or else along the path."""
    if physics.planar:
        return 0.0
    path_yaw = min(max(-PATH_GAIN * physics.body.positions.item(PELVIS, 0), -MAX_PATH_YAW), MAX_PATH_YAW)
    turn = math.remainder((path_yaw if command.velocity is None else cmath.phase(command.velocity)) - yaw, math.tau)
    return yaw + min(max(3 * turn, -MAX_TURN_RATE), MAX_TURN_RATE) / TICK_RATE
