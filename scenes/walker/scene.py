"""The walker scene."""

import importlib
import math
from dataclasses import replace
from functools import cached_property, partial
from typing import ClassVar

import numpy as np

from scenes import SUMMARIES
from scenes.walker import inspector, shots
from scenes.walker.catalogue import METHODS
from scenes.walker.field import FRONT, Field, Runner
from scenes.walker.garden import furnishings
from scenes.walker.markings import dashes, markings
from scenes.walker.method import Moment, Stride
from scenes.walker.orders import RUNNING, WALKING, Goal, Order, Path, Stick
from scenes.walker.pointing import drawn_path, floor_spots
from scenes.walker.scoreboard import scoreboard, title
from scenes.walker.settings import WalkerSettings
from viewer.avatar.scene import HumanoidScene
from viewer.kit.diagrams import GOLD, WHITE, Drawing
from viewer.kit.figures import figure_shadows, mannequin, skinning_matrices
from viewer.kit.stages import court_lighting, court_scenery
from viewer.motion.clip import BLOCK_FRAMES, Clip, WorldPose
from viewer.motion.formats.npz import Points
from viewer.motion.formats.source import Layout, Source
from viewer.motion.humanoid import BODY_BONES, HUMANOID
from viewer.music.song import Song, synthesise_song
from viewer.progress import Progress
from viewer.scene.characters import ActorMotion, Character
from viewer.scene.frame import Colour, Frame, Model
from viewer.scene.panel import Lane, Section
from viewer.scene.protocol import Click, Cue, Event, KeyPress, Present, Steer, Stroke
from viewer.storage.folders import ASSETS

PATIENCE = 0.04  # seconds that a frame of the window spends on catching up
USUAL_RACE = ("graph", "fat", "optimal")
SEARCH_STEPS = {"[": -1, "]": 1, "{": -10, "}": 10}


class Walker(HumanoidScene[WalkerSettings]):
    name = "walker"
    title = "Walker"
    summary = SUMMARIES[name]
    settings_type = WalkerSettings
    thumbnail_time = 4.3
    steers = True
    keys: ClassVar = {
        "W A S D": "Steer; Shift runs",
        "1 7": "Method, 1 to 7",
        "X": "Race",
        "P": "Drag draws a path",
        "T": "Clear the input",
        "[ ]": "Step the search",
        "O V": "Overlay; overview",
        "2 3 4 5 6 { } \\": "",
    }

    @classmethod
    def soundtrack(cls, settings: WalkerSettings, progress: Progress) -> Song:
        return synthesise_song(ASSETS / "song.toml", progress)

    @classmethod
    def build(cls, settings: WalkerSettings, song: Song, progress: Progress) -> Field:
        return Field.prepare(settings, progress)

    @classmethod
    def on_tour(cls, seed: int) -> WalkerSettings:
        return WalkerSettings(seed=seed, method=list(METHODS)[seed % len(METHODS)])

    def __init__(self, settings: WalkerSettings, song: Song, built: Field) -> None:
        super().__init__(settings, song, built)
        self._field, self._orders = built, settings.parsed_orders()
        self.runners = built.runners(self._orders)
        self.takes_strokes = settings.pen
        if self._orders:  # a run goes on for as long as it is steered
            self.duration = max(self.duration, 30.0 * math.ceil(self._orders[-1].time / 30 + 0.5))
        self._panel: tuple[Stride | None, list[Section]] = (None, [])
        importlib.import_module("scipy.ndimage")  # now, rather than in the frame of the first step

    def frame(self, time: float) -> Frame:
        return self._frame(time, self.settings.search_step)

    def upright_frame(self, time: float) -> Frame:
        return _upright(self.frame(time))

    def prompt_frame(self, time: float, present: Present) -> Frame:
        """After a far seek it hurries there. The camera holds still under the pen."""
        time, stroke = self._reached(time), present.stroke
        frame = self._frame(time, 0 if present.playing else self.settings.search_step, stroke)
        if stroke:
            frame = replace(frame, camera=self._frame(min(stroke.times[0], time), 0).camera)
        return _upright(frame) if present.upright else frame

    def points(self, times: np.ndarray) -> Points:
        positions = np.empty((len(times), len(self.runners), len(BODY_BONES), 3), np.float32)
        for start in range(0, len(times), BLOCK_FRAMES):
            for actor, runner in enumerate(self.runners):
                block = slice(start, start + BLOCK_FRAMES)
                positions[block, actor] = runner.clip(times[block]).world_positions()[:, BODY_BONES]
        return Points(tuple(HUMANOID.names[bone] for bone in BODY_BONES), positions)

    def clip(self, times: np.ndarray, fps: float) -> Source:
        """The chosen method's, in the centimetres that BVH readers expect."""
        return Source("BVH", self.runners[0].clip(times, fps).change_basis(np.eye(3), 100), Layout.plain(HUMANOID))

    def characters(self) -> list[Character]:
        parts = [ActorMotion(METHODS[it.name].title, partial(_poses, it), self._tint(it)) for it in self.runners]
        return [self.export_character(Character(HUMANOID, mannequin(), parts))]

    def body(self, time: float, present: Present) -> Clip:
        return self.runners[0].clip(np.array([self._reached(time)]))

    def on_event(self, event: Event, time: float) -> WalkerSettings:
        if isinstance(event, KeyPress):
            return self._after_key(event.key, time)
        order = self._order_for(event, time)
        return self.settings.ordered(order) if order else self.settings

    def cue_for(self, event: Event, now: Cue) -> Cue | None:
        return replace(now, pauses=True) if isinstance(event, KeyPress) and event.key in SEARCH_STEPS else None

    def panel(self, time: float) -> list[Section]:
        lead, time = self.runners[0], self._reached(time)
        if (stride := lead.run.strides(time, time)[-1]) is not self._panel[0]:
            walker = inspector.walker_section(self.settings, self._field.topped_up)
            method = inspector.method_section(lead.run.method, lead.moment(time, self.settings))
            others = [inspector.picture_section(), self.avatar_section, *inspector.fetch_sections(self.settings)]
            self._panel = stride, [walker, method, *others]
        return self._panel[1]

    @cached_property
    def timeline_lanes(self) -> list[Lane]:
        return [inspector.input_lane(self._orders, self.duration)]

    def _reached(self, time: float) -> float:
        return min(runner.run.reach(time, PATIENCE / len(self.runners)) for runner in self.runners)

    def _tint(self, runner: Runner) -> Colour:
        red, green, blue = np.power(METHODS[runner.name].ink[:3], 2.2).tolist()
        return (red, green, blue) if len(self.runners) > 1 else (1, 1, 1)

    def _frame(self, time: float, search_step: int, stroke: Stroke | None = None) -> Frame:
        settings, runners, course = self.settings, self.runners, self.runners[0].run.course
        moments = [runner.moment(time, settings, search_step) for runner in runners]
        drawing = self._drawing(moments, stroke)
        camera = shots.following(runners, time)
        camera = shots.overview(camera, course.radius) if settings.view == "overview" else camera
        camera = replace(camera, shift=(-0.06 if drawing.cards else 0, 0))

        poses = [_poses(runner, np.array([time])) for runner in runners]
        pose = WorldPose(np.concatenate([it.rotations for it in poses]), np.concatenate([it.positions for it in poses]))
        tints = np.array([(*self._tint(runner), 1) for runner in runners])
        figures = self.avatar_model("lead", partial(_poses, runners[0]), time, pose) or Model(
            mannequin(), skinning_matrices(pose), tints
        )
        x, _, z = camera.target
        models = [figures, *furnishings(course, time), *court_scenery((x, 0, z), course.radius), figure_shadows(pose)]
        lighting = court_lighting(FRONT, (x, 0, z), min(3.2 * max(camera.half_size), 16))
        overlay = [*title(settings.runners), *scoreboard(settings.runners, moments)] if settings.captions else []
        return self.frame_for_avatar(drawing.add_to_frame(Frame(camera, lighting, models, overlay=overlay, bloom=0.01)))

    def _drawing(self, moments: list[Moment], stroke: Stroke | None) -> Drawing:
        drawing, is_race = Drawing(), len(self.runners) > 1
        for runner, moment in zip(self.runners, moments, strict=True):
            drawing.add(markings(moment, METHODS[runner.name].ink if is_race else GOLD, runner.lane))
        if not is_race:
            method = self.runners[0].run.method
            drawing.add(method.props(moments[0]))
            if self.settings.overlay:
                drawing.add(method.explain(moments[0]))
        if stroke and len(path := drawn_path(stroke)) > 1:
            dashes(drawing, path, WHITE)
        return drawing

    def _order_for(self, event: Event, time: float) -> Order | None:
        lead, spots = self.runners[0], np.zeros(0, complex)
        match event:
            case Steer((x, z), hurries):
                return Stick(time, complex(z, x) * (RUNNING if hurries else WALKING))
            case Click(ray) if not self.settings.pen:
                if len(self.runners) == 1 and (order := lead.run.method.pointed(ray, lead.moment(time, self.settings))):
                    return order
                spots = floor_spots(ray[0][None], ray[1][None])
            case Stroke():
                spots = drawn_path(event)
        return Path(time, tuple(spots.tolist())) if len(spots) > 1 else Goal(time, spots[0]) if len(spots) else None

    def _after_key(self, key: str, time: float) -> WalkerSettings:
        settings, lead = self.settings, self.runners[0]
        if key.isdecimal():
            return replace(settings, method=list(METHODS)[int(key) - 1], search_step=0)
        if key in SEARCH_STEPS:
            length = lead.run.method.search_length(lead.run.strides(time, time)[-1])
            step = (min(settings.search_step, length) + SEARCH_STEPS[key]) % (length + 1)
            return replace(settings, search_step=step, overlay=True)
        edits: dict[str, dict] = {
            "\\": {"search_step": 0},
            "X": {"race": () if len(self.runners) > 1 else USUAL_RACE},
            "P": {"pen": not settings.pen},
            "T": {"orders": ()},
            "O": {"overlay": not settings.overlay},
            "V": {"view": "follow" if settings.view == "overview" else "overview"},
        }
        return replace(settings, **edits.get(key, {}))


def _poses(runner: Runner, times: np.ndarray) -> WorldPose:
    return runner.clip(times).world_pose()


def _upright(frame: Frame) -> Frame:
    """The figure goes under the cards, and not beside them."""
    return replace(frame, camera=replace(frame.camera, shift=(0, -0.16 if frame.camera.shift[0] else 0)))
