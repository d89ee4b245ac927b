"""The biped scene. MuJoCo and numba are imported only once it is built."""

import math
from dataclasses import replace
from functools import cached_property, partial
from typing import TYPE_CHECKING, ClassVar

import numpy as np

from scenes import SUMMARIES
from scenes.biped import events
from scenes.biped.settings import BipedSettings
from scenes.biped.simbicon.command import SEARCH
from viewer.avatar.scene import HumanoidScene
from viewer.kit.figures import mannequin
from viewer.motion.clip import BLOCK_FRAMES, Clip, WorldPose
from viewer.motion.formats.npz import Points
from viewer.motion.formats.source import Layout, Source
from viewer.motion.humanoid import BODY_BONES, HUMANOID
from viewer.music.song import Song, synthesise_song
from viewer.progress import Progress
from viewer.scene.camera import Ray
from viewer.scene.characters import ActorMotion, Character
from viewer.scene.frame import Frame
from viewer.scene.panel import Lane, Section
from viewer.scene.protocol import Click, Drag, Event, KeyPress, Present, Steer
from viewer.storage.folders import ASSETS

if TYPE_CHECKING:
    from scenes.biped.lab import Lab

WALKING, HURRYING = 1.1, 2.0  # metres a second
SHOVE = 250.0  # newtons


class Biped(HumanoidScene[BipedSettings]):
    name = "biped"
    title = "Biped"
    summary = SUMMARIES[name]
    settings_type = BipedSettings
    thumbnail_time = 12.2
    steers = True
    commands: ClassVar = {"search-gait": SEARCH}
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
    def build(cls, settings: BipedSettings, song: Song, progress: Progress) -> "Lab":
        from scenes.biped.lab import Lab

        return Lab.prepare(settings, progress)

    @classmethod
    def on_tour(cls, seed: int) -> BipedSettings:
        upsets = (f"9 ball {40 * (seed % 5) - 80}", "15 slope 5", f"36 push 0 {SHOVE:g}")
        return BipedSettings(seed=seed, events=upsets, contacts=seed % 2 == 1)

    def __init__(self, settings: BipedSettings, song: Song, built: "Lab") -> None:
        super().__init__(settings, song, built)
        self.controller, self._events = built.controller, settings.parsed_events()
        self.trial = built.trial(self._events, song.beats)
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

    def clip(self, times: np.ndarray, fps: float) -> Source:
        """In the centimetres that BVH readers expect."""
        return Source("BVH", self._clip(times, fps).change_basis(np.eye(3), 100), Layout.plain(HUMANOID))

    def characters(self) -> list[Character]:
        return [self.export_character(Character(HUMANOID, mannequin(), [ActorMotion("Biped", self._poses)]))]

    def body(self, time: float, present: Present) -> Clip:
        return self._clip(np.array([time]), promptly=True)

    def grabs(self, ray: Ray, time: float) -> bool:
        from scenes.biped.pointing import is_on_body

        return is_on_body(ray, self.trial.at(time, promptly=True))

    def on_event(self, event: Event, time: float) -> BipedSettings:
        settings = self.settings
        if event == KeyPress("X"):
            return replace(settings, events=())
        if event == KeyPress("O"):
            shown = not (settings.centre_of_mass or settings.contacts or settings.torques)
            return replace(settings, centre_of_mass=shown, contacts=shown, torques=shown)
        return settings.recorded(done) if (done := self._deed(event, time + 0.01)) else settings

    def panel(self, time: float) -> list[Section]:
        from scenes.biped.inspector import sections

        return [*sections(self.settings, self.controller, self.trial.at(time, promptly=True)), self.avatar_section]

    @cached_property
    def timeline_lanes(self) -> list[Lane]:
        from scenes.biped.inspector import event_lane

        return [event_lane(self._events)]

    def _frame(self, time: float, promptly: bool, drag: Drag | None = None) -> Frame:
        from scenes.biped.picture import picture
        from scenes.biped.pointing import dragged_force

        now = self.trial.at(time, promptly)
        pull = dragged_force(drag, now, self.controller.planar) if drag else None
        worn = partial(self.avatar_model, "lead", self._poses, now.time)
        return self.frame_for_avatar(picture(now, self.controller, self.settings, worn, pull))

    def _clip(self, times: np.ndarray, fps: float = 60.0, promptly: bool = False) -> Clip:
        from scenes.biped.snapshot import clip_of

        return clip_of([self.trial.at(time, promptly) for time in times.tolist()], fps)

    def _poses(self, times: np.ndarray) -> WorldPose:
        return self._clip(times).world_pose()

    def _deed(self, event: Event, time: float) -> events.Event | None:
        from scenes.biped.pointing import bearing_of, dragged_force

        now, planar, behaviours = self.trial.at(time, promptly=True), self.controller.planar, self.controller.behaviours
        turn = np.random.default_rng([self.settings.seed, len(self._events)]).uniform(-np.pi, np.pi)
        turn = np.pi * (abs(turn) > np.pi / 2) if planar else turn
        match event:
            case Steer((x, z), hurries):
                speed = HURRYING if hurries else WALKING
                return events.Stick(time, speed * x, speed * z)
            case Drag() if event.has_moved:
                x, _, z = dragged_force(event, now, planar).round().tolist()
                return events.Push(time, x, z)
            case Click(ray):
                return events.Ball(time, round(bearing_of(ray, now)))
            case KeyPress("P"):
                return events.Push(time, round(SHOVE * math.sin(turn)), round(SHOVE * math.cos(turn)))
            case KeyPress("T"):
                return events.Ball(time, round(math.degrees(turn)))
            case KeyPress("G"):
                return events.Slope(time, self.settings.slope)
            case KeyPress("J"):
                return events.Steps(time, self.settings.drop)
            case KeyPress("[" | "]" as key):
                index = behaviours.index(now.asked.behaviour) + (1 if key == "]" else -1)
                return events.Switch(time, behaviours[index % len(behaviours)])
        return None


def _upright(frame: Frame) -> Frame:
    return replace(frame, camera=replace(frame.camera, half_size=(1.0, 1.5), shift=(0, -0.1)))
