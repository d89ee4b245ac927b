"""The biped scene. MuJoCo and numba are slow to load, so the modules that use them are imported once it is built."""

import math
from collections.abc import Iterable
from dataclasses import replace
from functools import partial
from importlib import import_module
from typing import TYPE_CHECKING, ClassVar

import numpy as np

from scenes import COMMANDS, SUMMARIES
from scenes.biped.settings import BipedSettings, GaitSearchOptions
from viewer.avatar.scene import HumanoidScene
from viewer.motion.clip import Clip
from viewer.music.song import Song
from viewer.progress import Progress
from viewer.scene.actors import Actor
from viewer.scene.camera import Ray
from viewer.scene.events import Drag, Event, KeyPress, LiveInput
from viewer.scene.frame import Frame
from viewer.scene.panel import Lane, Section
from viewer.scene.protocol import BatchCommand

if TYPE_CHECKING:
    from scenes.biped.simulation import SimulationCache


def _search_gait(options: GaitSearchOptions, progress: Progress) -> Iterable[str]:
    from scenes.biped.simbicon.search import run_search

    return run_search(options, progress)


class Biped(HumanoidScene[BipedSettings]):
    """A simulated body that a controller keeps balanced, and that the user pushes and steers."""

    name = "biped"
    title = "Biped"
    summary = SUMMARIES[name]
    settings_type = BipedSettings
    thumbnail_time = 12.2
    steers = True
    commands: ClassVar = {"search-gait": BatchCommand(COMMANDS["search-gait"], GaitSearchOptions, _search_gait)}
    keys: ClassVar = {
        "W A S D": "Steer; Shift hurries",
        "[ ]": "Another gait",
        "P T": "Push; throw a ball",
        "G J": "Add a hill; steps",
        "O": "Physics overlays",
        "X": "Clear all events",
    }

    @classmethod
    def build(cls, settings: BipedSettings, song: Song, progress: Progress) -> "SimulationCache":
        from scenes.biped.simulation import SimulationCache

        controller = import_module(f"scenes.biped.{settings.controller_name}.controller").prepare(settings, progress)
        progress("Compiling the simulation", 0)
        SimulationCache(controller).run().at(0.1)
        return SimulationCache(controller)  # an empty one, which can be pickled

    @classmethod
    def tour_settings(cls, seed: int) -> BipedSettings:
        events = (f"9 ball {40 * (seed % 5) - 80}", "15 slope 5", "36 push 0 250")
        return BipedSettings(seed=seed, events=events, contacts=seed % 2 == 1)

    def __init__(self, settings: BipedSettings, song: Song, built: "SimulationCache") -> None:
        super().__init__(settings, song, built)
        self.controller, self._events = built.controller, settings.parse_events()
        self.run = built.run(self._events, song.beats)
        if self._events:
            self.duration = max(self.duration, 30.0 * math.ceil(self._events[-1].time / 30 + 0.5))

    def frame(self, time: float) -> Frame:
        return self._frame(time, interactive=False)

    def upright_frame(self, time: float) -> Frame:
        return _upright(self.frame(time))

    def interactive_frame(self, time: float, live_input: LiveInput) -> Frame:
        frame = self._frame(time, True, live_input.drag)
        return _upright(frame) if live_input.upright else frame

    def available_time(self, time: float) -> float:
        return self.run.at(time, interactive=True).time

    def actors(self) -> list[Actor]:
        return [Actor("Biped", self._motion)]

    def grabs(self, ray: Ray, time: float) -> bool:
        from scenes.biped.interaction import hits_body

        return hits_body(ray, self.run.at(time, interactive=True))

    def on_event(self, event: Event, time: float) -> BipedSettings:
        from scenes.biped.interaction import event_from_input

        settings = self.settings
        if event == KeyPress("X"):
            return replace(settings, events=())
        if event == KeyPress("O"):
            shown = not (settings.centre_of_mass or settings.contacts or settings.torques)
            return replace(settings, centre_of_mass=shown, contacts=shown, torques=shown)
        time += 0.01  # the next tick
        new = event_from_input(event, time, self.run.at(time, interactive=True), self.controller, settings)
        return settings.with_event(new) if new else settings

    def panel(self, time: float) -> list[Section]:
        from scenes.biped.panel import build_sections

        now = self.run.at(time, interactive=True)
        return [*build_sections(self.settings, self.controller, now), self.avatar_section]

    def timeline_lanes(self) -> list[Lane]:
        from scenes.biped.panel import event_lane

        return [event_lane(self._events)]

    def _frame(self, time: float, interactive: bool, drag: Drag | None = None) -> Frame:
        from scenes.biped.drawing import draw_frame
        from scenes.biped.interaction import drag_force

        now = self.run.at(time, interactive)
        pending_push = drag_force(drag, now, self.controller.planar) if drag else 0j
        avatar_model = partial(self.avatar_model, "lead", self.actors()[0].world_poses, now.time)
        return self.frame_for_avatar(draw_frame(now, self.controller, self.settings, avatar_model, pending_push))

    def _motion(self, times: np.ndarray) -> Clip:
        from scenes.biped.state import clip_from_snapshots

        return clip_from_snapshots([self.run.at(time) for time in times.tolist()])


def _upright(frame: Frame) -> Frame:
    """The same frame, composed for a picture that is taller than it is wide."""
    return replace(frame, camera=replace(frame.camera, half_size=(1.0, 1.5), shift=(0, -0.1)))
