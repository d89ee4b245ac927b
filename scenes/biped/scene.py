"""The biped scene. MuJoCo and numba are slow to load, so the modules that use them are imported once it is built."""

import math
from collections.abc import Iterable
from dataclasses import replace
from functools import cached_property, partial
from importlib import import_module
from typing import TYPE_CHECKING, ClassVar

import numpy as np

from scenes import COMMANDS, SUMMARIES
from scenes.biped.settings import BipedSettings, GaitSearchOptions
from viewer.avatar.scene import HumanoidScene
from viewer.kit.figures import mannequin
from viewer.motion.clip import BLOCK_FRAMES, Clip, WorldPose
from viewer.motion.formats.motion_file import ChannelLayout, MotionFile
from viewer.motion.formats.npz import Points
from viewer.motion.humanoid import BODY_BONES, HUMANOID
from viewer.music.song import Song, synthesise_song
from viewer.progress import Progress
from viewer.scene.camera import Ray
from viewer.scene.characters import ActorMotion, Character
from viewer.scene.frame import Frame
from viewer.scene.panel import Lane, Section
from viewer.scene.protocol import Drag, Event, Job, KeyPress, Present
from viewer.storage.folders import ASSETS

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
    commands: ClassVar = {"search-gait": Job(COMMANDS["search-gait"], GaitSearchOptions, _search_gait)}
    keys: ClassVar = {
        "W A S D": "Steer; Shift hurries",
        "[ ]": "Another gait",
        "P T": "Push; throw a ball",
        "G J": "Add a hill; steps",
        "O": "Physics overlays",
        "X": "Clear all events",
    }

    @classmethod
    def soundtrack(cls, settings: BipedSettings, progress: Progress) -> Song:
        return synthesise_song(ASSETS / "song.toml", progress)

    @classmethod
    def build(cls, settings: BipedSettings, song: Song, progress: Progress) -> "SimulationCache":
        from scenes.biped.simulation import SimulationCache

        controller = import_module(f"scenes.biped.{settings.controller_name}.controller").prepare(settings, progress)
        progress("Compiling the simulation", 0)
        SimulationCache(controller).run().at(0.1)
        return SimulationCache(controller)  # an empty one, which can be pickled

    @classmethod
    def on_tour(cls, seed: int) -> BipedSettings:
        events = (f"9 ball {40 * (seed % 5) - 80}", "15 slope 5", "36 push 0 250")
        return BipedSettings(seed=seed, events=events, contacts=seed % 2 == 1)

    def __init__(self, settings: BipedSettings, song: Song, built: "SimulationCache") -> None:
        super().__init__(settings, song, built)
        self.controller, self._events = built.controller, settings.parse_events()
        self.run = built.run(self._events, song.beats)
        if self._events:
            self.duration = max(self.duration, 30.0 * math.ceil(self._events[-1].time / 30 + 0.5))

    def frame(self, time: float) -> Frame:
        return self._frame(time, promptly=False)

    def upright_frame(self, time: float) -> Frame:
        return _upright(self.frame(time))

    def prompt_frame(self, time: float, present: Present) -> Frame:
        frame = self._frame(time, True, present.drag)
        return _upright(frame) if present.upright else frame

    def points(self, times: np.ndarray) -> Points:
        blocks = np.split(times, range(BLOCK_FRAMES, len(times), BLOCK_FRAMES))
        positions = np.concatenate([self._clip(block).world_positions()[:, None, BODY_BONES] for block in blocks])
        return Points(tuple(HUMANOID.names[bone] for bone in BODY_BONES), positions)

    def clip(self, times: np.ndarray, fps: float) -> MotionFile:
        """The motion in centimetres, which BVH readers expect."""
        return MotionFile("BVH", self._clip(times, fps).change_basis(np.eye(3), 100), ChannelLayout.plain(HUMANOID))

    def characters(self) -> list[Character]:
        return [self.export_character(Character(HUMANOID, mannequin(), [ActorMotion("Biped", self._world_poses)]))]

    def body(self, time: float, present: Present) -> Clip:
        return self._clip(np.array([time]), promptly=True)

    def grabs(self, ray: Ray, time: float) -> bool:
        from scenes.biped.interaction import hits_body

        return hits_body(ray, self.run.at(time, promptly=True))

    def on_event(self, event: Event, time: float) -> BipedSettings:
        from scenes.biped.interaction import event_from_input

        settings = self.settings
        if event == KeyPress("X"):
            return replace(settings, events=())
        if event == KeyPress("O"):
            shown = not (settings.centre_of_mass or settings.contacts or settings.torques)
            return replace(settings, centre_of_mass=shown, contacts=shown, torques=shown)
        time += 0.01  # the next tick
        new = event_from_input(event, time, self.run.at(time, promptly=True), self.controller, settings)
        return settings.with_event(new) if new else settings

    def panel(self, time: float) -> list[Section]:
        from scenes.biped.panel import build_sections

        now = self.run.at(time, promptly=True)
        return [*build_sections(self.settings, self.controller, now), self.avatar_section]

    @cached_property
    def timeline_lanes(self) -> list[Lane]:
        from scenes.biped.panel import event_lane

        return [event_lane(self._events)]

    def _frame(self, time: float, promptly: bool, drag: Drag | None = None) -> Frame:
        from scenes.biped.drawing import draw_frame
        from scenes.biped.interaction import drag_force

        now = self.run.at(time, promptly)
        pending_push = drag_force(drag, now, self.controller.planar) if drag else 0j
        avatar_model = partial(self.avatar_model, "lead", self._world_poses, now.time)
        return self.frame_for_avatar(draw_frame(now, self.controller, self.settings, avatar_model, pending_push))

    def _clip(self, times: np.ndarray, fps: float = 60.0, promptly: bool = False) -> Clip:
        from scenes.biped.state import clip_from_snapshots

        return clip_from_snapshots([self.run.at(time, promptly) for time in times.tolist()], fps)

    def _world_poses(self, times: np.ndarray) -> WorldPose:
        return self._clip(times).world_pose()


def _upright(frame: Frame) -> Frame:
    """The same frame, composed for a picture that is taller than it is wide."""
    return replace(frame, camera=replace(frame.camera, half_size=(1.0, 1.5), shift=(0, -0.1)))
