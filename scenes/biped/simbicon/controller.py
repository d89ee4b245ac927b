"""SIMBICON's gaits, as the scene's controller."""

from dataclasses import replace

import numpy as np

from scenes.biped.controller import Asked, Controller
from scenes.biped.rig import PELVIS, RATE, Rig
from scenes.biped.settings import BipedSettings
from scenes.biped.simbicon import memory as at
from scenes.biped.simbicon.attempt import Attempt, Fell
from scenes.biped.simbicon.gait import Gait, read_gait
from scenes.biped.simbicon.machine import BEAT, WALK, Machine, behaviour_of
from scenes.biped.simbicon.overlay import explanation
from scenes.biped.simbicon.repertoire import PAPER, find_gait, paper_gaits, shipped_gaits
from scenes.biped.simbicon.sliders import gait_panel
from scenes.biped.snapshot import Snapshot
from viewer.kit.diagrams import Drawing
from viewer.math.ground import to_ground
from viewer.progress import Progress, no_progress
from viewer.scene.panel import PanelItem

SAVED = "saved"  # the name of the user's own
RUN_IN = (1.2, 4.0)  # seconds that are simulated before a start: setting off, and settling


class Simbicon(Controller):
    title, paper = "SIMBICON", "Yin, Loken and van de Panne, 2007"

    def __init__(self, gaits: dict[str, Gait], first: str, planar: bool) -> None:
        self.machine, self.planar = Machine(gaits), planar
        names = list(dict.fromkeys(map(behaviour_of, gaits)))
        index = names.index(behaviour_of(first))
        self.behaviours = names[index:] + names[:index]

    def start(self, rig: Rig, time: float, asked: Asked) -> np.ndarray:
        """In its stride, since a slow gait staggers as it sets off. One that cannot set off is seen to try."""
        first = replace(asked, behaviour=WALK, tuning=(), velocity=None) if asked.behaviour == BEAT else asked
        try:
            setting_off = Attempt.begun(self.machine, self.planar, first, round((time - sum(RUN_IN)) * RATE))
            under_way, _ = setting_off.after(RUN_IN[0])[0].asking(**vars(asked)).after(RUN_IN[1])
        except Fell:
            return self.machine.start(rig, time, asked)
        under_way.pose(rig)
        rig.shift(-complex(to_ground(rig.senses.places[PELVIS])))
        under_way.memory[at.LATENESSES] = at.UNKNOWN
        return under_way.memory

    def drive(self, rig: Rig, memory: np.ndarray, time: float, asked: Asked) -> None:
        self.machine.drive(rig, memory, time, asked)

    def explain(self, now: Snapshot) -> Drawing:
        return explanation(self.machine, now)

    def panel(self, now: Snapshot, settings: BipedSettings) -> list[PanelItem]:
        return gait_panel(self.machine, self.behaviours, self.planar, now, settings)


def prepare(settings: BipedSettings, progress: Progress = no_progress) -> Simbicon:
    if settings.gait_file:
        gait = read_gait(settings.gait_file)
        planar = settings.planar or gait.planar
        return Simbicon({SAVED: gait} | shipped_gaits(planar), SAVED, planar)
    name, planar = find_gait(settings.gait, settings.planar)
    own = {name: paper_gaits(planar)[name]} if name.startswith(PAPER) else {}
    return Simbicon(own | shipped_gaits(planar), name, planar)
