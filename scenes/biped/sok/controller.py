"""Sok, Kim and Lee's three stages, as the scene's controller."""

from dataclasses import replace
from functools import partial

import numpy as np

from scenes.biped.controller import Asked, Controller
from scenes.biped.events import Switch
from scenes.biped.lab import Lab
from scenes.biped.rig import RATE, Rig
from scenes.biped.settings import BipedSettings
from scenes.biped.snapshot import Snapshot
from scenes.biped.sok import memory as at
from scenes.biped.sok.lesson import Lesson
from scenes.biped.sok.options import Stage
from scenes.biped.sok.overlay import explanation
from scenes.biped.sok.pilot import Pilot
from scenes.biped.sok.repertoire import BACK, RUN, STAND, WALK, shipped
from scenes.biped.sok.servoing import ACTIONS, FRAGMENT
from scenes.biped.sok.take import read_flat
from viewer.kit.diagrams import Drawing
from viewer.progress import Progress, no_progress
from viewer.scene.panel import Choice, Control, Note, PanelItem

TOUR = ((WALK, 6), (RUN, 10), (WALK, 2), (STAND, 8), (BACK, 3), (STAND, 4))  # and each one's cycles
SCRIPTED = 60.0  # seconds
STAGES = {"raw": "Raw clip", "rectified": "Rectified clip", "learned": "Learned controller"}
_NOTES = {
    "raw": "The servos aim at the clip's own angles, which no real body could follow.",
    "rectified": "The servos aim at the clip plus a displacement. They feel no loss of balance, so try a push.",
    "learned": "The displacement is chosen from the body's state, 20 times a second.",
}


class Sok(Controller):
    planar, title, paper = True, "Learned from mocap", "Sok, Kim and Lee, 2007"

    def __init__(self, pilot: Pilot, stage: Stage, programme_name: str) -> None:
        self.pilot, self.stage = pilot, stage
        self.behaviours = (programme_name, WALK, RUN, STAND, BACK) if stage == "learned" else (programme_name,)

    def start(self, rig: Rig, time: float, asked: Asked) -> np.ndarray:
        return self.pilot.start(rig, asked)

    def drive(self, rig: Rig, memory: np.ndarray, time: float, asked: Asked) -> None:
        self.pilot.drive(rig, memory, asked)

    def explain(self, now: Snapshot) -> Drawing:
        is_over = self.stage != "learned" and not self.pilot.is_blind(now.memory)
        return explanation(self.pilot, "Clip over: now with feedback" if is_over else STAGES[self.stage], now)

    def panel(self, now: Snapshot, settings: BipedSettings) -> list[PanelItem]:
        switches = {name.capitalize(): partial(settings.recorded, Switch(now.time, name)) for name in self.behaviours}
        items: list[PanelItem] = [Control("stage", menu=STAGES), Note(_NOTES[self.stage])]
        return items + [Choice("Behaviour", now.asked.behaviour.capitalize(), switches)] * (len(switches) > 1)


def prepare(settings: BipedSettings, progress: Progress = no_progress) -> Sok:
    stage = settings.stage
    if path := settings.motion:
        take = read_flat(path, None if settings.motion_fps == "auto" else settings.motion_fps)
        pilot, name = Lesson(path, take, settings.seed).pilot(stage, progress), "take"
    else:
        repertoire = shipped("learned" if stage == "learned" else "rectified")
        pilot = Pilot(repertoire, tuple(repertoire.between(gait, gait) for gait, count in TOUR for _ in range(count)))
        name = "tour"
    if stage == "raw":
        pilot = replace(pilot, script=np.zeros((round(SCRIPTED / FRAGMENT), ACTIONS)))
    elif stage == "rectified":
        pilot = replace(pilot, script=_script(Sok(pilot, stage, name), progress))
    return Sok(pilot, stage, name)


def _script(controller: Sok, progress: Progress) -> np.ndarray:
    """The actions of an undisturbed run. Balance magnifies rounding, so they hold only where they were recorded."""
    trial, actions = Lab(controller).trial(), {}
    for tick in range(round(SCRIPTED * RATE)):
        progress("Recording the displacement", tick / (SCRIPTED * RATE))
        if (now := trial.at((tick + 0.5) / RATE)).is_down:
            break
        if now.memory[at.TICK]:
            actions[now.memory[at.PLAYED]] = now.memory[at.ACTION]
    return np.array([*actions.values()])
