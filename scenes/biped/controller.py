"""What the simulation asks of whatever works the body's motors."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from viewer.kit.diagrams import Drawing
from viewer.music.beats import NO_BEATS, Beats
from viewer.scene.panel import PanelItem

if TYPE_CHECKING:
    from scenes.biped.rig import Rig
    from scenes.biped.settings import BipedSettings
    from scenes.biped.snapshot import Snapshot


@dataclass(frozen=True, eq=False)
class Asked:
    """What the user wants at some time. It is the same object until that changes, so it can key a cache."""

    behaviour: str
    tuning: tuple[tuple[str, float], ...] = ()  # parameters of that behaviour that were changed, by name
    velocity: complex | None = None  # z + ix in metres a second, while the user steers
    beats: Beats = NO_BEATS


class Controller(ABC):
    """Plain data that never changes, made in the worker process. All that changes is in its memory."""

    planar: bool
    title: str
    paper: str
    behaviours: Sequence[str]  # that the user can switch between; it starts in the first

    @abstractmethod
    def start(self, rig: "Rig", time: float, asked: Asked) -> np.ndarray:
        """Poses the body over the origin, at first and after a fall. Returns its memory: floats, always as many."""

    @abstractmethod
    def drive(self, rig: "Rig", memory: np.ndarray, time: float, asked: Asked) -> None:
        """One tick, through `rig.run`. It changes `memory` in place."""

    @abstractmethod
    def explain(self, now: "Snapshot") -> Drawing:
        """Its current state, on every frame. Any history that it shows must be in its memory."""

    def panel(self, now: "Snapshot", settings: "BipedSettings") -> list[PanelItem]:
        """Asked for on every frame."""
        return []
