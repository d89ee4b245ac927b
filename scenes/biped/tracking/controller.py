"""SIMBICON's tracking of a mocap walk, as the scene's controller."""

import math

import numpy as np

from scenes.biped.controller import Asked, Controller
from scenes.biped.rig import Rig
from scenes.biped.settings import BipedSettings
from scenes.biped.snapshot import Snapshot
from scenes.biped.tracking.cycle import own_cycle, read_cycle
from scenes.biped.tracking.overlay import explanation
from scenes.biped.tracking.rehearsal import rehearsed
from scenes.biped.tracking.sliders import gains_panel
from scenes.biped.tracking.tracker import LEARNING, SERVOS_ALONE, Tracker
from viewer.errors import UserError, file_error
from viewer.kit.diagrams import Drawing
from viewer.progress import Progress, no_progress
from viewer.scene.panel import PanelItem


class Tracking(Controller):
    title, paper = "SIMBICON tracking", "Yin, Loken and van de Panne, 2007"

    def __init__(self, tracker: Tracker, planar: bool, name: str, plain_wobble: float, learning: bool = True) -> None:
        """`plain_wobble` is the degrees of a rehearsal with no learning."""
        self.tracker, self.planar, self.name, self.plain_wobble = tracker, planar, name, plain_wobble
        self.behaviours = (LEARNING, SERVOS_ALONE) if learning else (SERVOS_ALONE, LEARNING)

    def start(self, rig: Rig, time: float, asked: Asked) -> np.ndarray:
        return self.tracker.start(rig)

    def drive(self, rig: Rig, memory: np.ndarray, time: float, asked: Asked) -> None:
        self.tracker.drive(rig, memory, asked)

    def explain(self, now: Snapshot) -> Drawing:
        return explanation(self.tracker.cycle, self.name, self.plain_wobble, self.planar, now)

    def panel(self, now: Snapshot, settings: BipedSettings) -> list[PanelItem]:
        return gains_panel(self.tracker.gains, self.planar, now, settings)


def prepare(settings: BipedSettings, progress: Progress = no_progress) -> Tracking:
    path, fps = settings.motion, settings.motion_fps
    progress("Finding the strides", 0)
    cycle = read_cycle(path, None if fps == "auto" else fps) if path else own_cycle()
    rehearsal = rehearsed(cycle, settings.planar, settings.seed, progress)
    if math.isfinite(rehearsal.lasted):
        start, end = cycle.span
        cure = "Give a calmer walk, or try another --seed" + " or --planar" * (not settings.planar)
        problem = (
            f"the body falls after {rehearsal.lasted:.1f} s of tracking the strides from {start:.1f} to {end:.1f} s"
        )
        raise file_error(path, f"{problem}. {cure}.") if path else UserError(f"In the built-in walk, {problem}.")
    name = path.stem if path else "Built-in walk"
    return Tracking(Tracker(cycle, rehearsal.gains), settings.planar, name, rehearsal.plain_wobble, settings.learning)
