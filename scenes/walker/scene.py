"""The walker scene: turns input into commands, and the simulations into frames and exports."""

import importlib
import math
from dataclasses import replace
from typing import ClassVar

import numpy as np

from scenes import SUMMARIES
from scenes.walker import commands
from scenes.walker.catalogue import METHODS
from scenes.walker.drawing import caption_shapes, course_models, draw_overlay, follow_camera, overview_camera
from scenes.walker.method import Decision
from scenes.walker.panel import input_lane, panel_sections
from scenes.walker.settings import WalkerSettings
from scenes.walker.simulation import CAMERA_YAW, Lineup, WalkerActor
from viewer.avatar.scene import HumanoidScene
from viewer.kit.figures import figure_shadows, mannequin, skinning_matrices
from viewer.kit.stages import court_lighting, court_scenery
from viewer.motion.clip import WorldPose
from viewer.music.song import Song
from viewer.progress import Progress
from viewer.scene.actors import Actor
from viewer.scene.events import Click, Cue, Event, KeyPress, LiveInput, Steer, Stroke
from viewer.scene.frame import Colour, Frame, Model
from viewer.scene.panel import Lane, Section

CATCH_UP_BUDGET = 0.04  # seconds that one frame of the window may spend on simulating
DEFAULT_RACE = ("graph", "fat", "optimal")
SEARCH_STEP_KEYS = {"[": -1, "]": 1, "{": -10, "}": 10}


class Walker(HumanoidScene[WalkerSettings]):
    """A character that the user steers by one of the methods, or several that race under the same input."""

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
    def build(cls, settings: WalkerSettings, song: Song, progress: Progress) -> Lineup:
        return Lineup.prepare(settings, progress)

    @classmethod
    def tour_settings(cls, seed: int) -> WalkerSettings:
        return WalkerSettings(seed=seed, method=list(METHODS)[seed % len(METHODS)])

    def __init__(self, settings: WalkerSettings, song: Song, built: Lineup) -> None:
        super().__init__(settings, song, built)
        self._borrowed, self._commands = built.borrowed, settings.parse_commands()
        self.walkers = built.walkers(self._commands)  # the chosen method's comes first
        self.takes_strokes = settings.pen
        if self._commands:  # the scene goes on for as long as it is steered
            self.duration = max(self.duration, 30.0 * math.ceil(self._commands[-1].time / 30 + 0.5))
        self._cached_panel: tuple[Decision | None, list[Section]] = (None, [])
        importlib.import_module("scipy.ndimage")  # now, so that it does not delay the frame of the first step

    def frame(self, time: float) -> Frame:
        return self._build_frame(time, self.settings.search_step)

    def upright_frame(self, time: float) -> Frame:
        return _to_portrait(self.frame(time))

    def interactive_frame(self, time: float, live_input: LiveInput) -> Frame:
        """After a far seek, shows earlier times until it has caught up. The camera holds still during a stroke."""
        time, stroke = self.available_time(time), live_input.stroke
        frame = self._build_frame(time, 0 if live_input.playing else self.settings.search_step, stroke)
        if stroke:
            frame = replace(frame, camera=self._build_frame(min(stroke.times[0], time), 0).camera)
        return _to_portrait(frame) if live_input.upright else frame

    def available_time(self, time: float) -> float:
        """Simulates towards `time` within one frame's budget, and returns the time that every walker has reached."""
        return min(walker.simulation.advance_to(time, CATCH_UP_BUDGET / len(self.walkers)) for walker in self.walkers)

    def actors(self) -> list[Actor]:
        return [Actor(METHODS[walker.name].title, walker.clip, self._tint(walker)) for walker in self.walkers]

    def on_event(self, event: Event, time: float) -> WalkerSettings:
        if isinstance(event, KeyPress):
            return self._on_key(event.key, time)
        command = self._command_for(event, time)
        return self.settings.with_command(command) if command else self.settings

    def cue_for(self, event: Event, now: Cue) -> Cue | None:
        return replace(now, pauses=True) if isinstance(event, KeyPress) and event.key in SEARCH_STEP_KEYS else None

    def panel(self, time: float) -> list[Section]:
        lead, time = self.walkers[0], self.available_time(time)
        if (decision := lead.simulation.decision_at(time)) is not self._cached_panel[0]:
            method, context = lead.simulation.method, lead.context(time, self.settings)
            self._cached_panel = decision, panel_sections(method, context, self._borrowed, self.avatar_section)
        return self._cached_panel[1]

    def timeline_lanes(self) -> list[Lane]:
        return [input_lane(self._commands, self.duration)]

    def _tint(self, walker: WalkerActor) -> Colour:
        red, green, blue = np.power(METHODS[walker.name].colour[:3], 2.2).tolist()
        return (red, green, blue) if len(self.walkers) > 1 else (1, 1, 1)

    def _build_frame(self, time: float, search_step: int, stroke: Stroke | None = None) -> Frame:
        settings, walkers, course = self.settings, self.walkers, self.walkers[0].simulation.course
        contexts = [walker.context(time, settings, search_step) for walker in walkers]
        drawing = draw_overlay(walkers, contexts, stroke)
        camera = follow_camera(walkers, time)
        camera = overview_camera(camera, course.radius) if settings.view == "overview" else camera
        camera = replace(camera, shift=(-0.06 if drawing.cards else 0, 0))

        poses = [walker.world_pose(np.array([time])) for walker in walkers]
        rotations, positions = [pose.rotations for pose in poses], [pose.positions for pose in poses]
        pose = WorldPose(np.concatenate(rotations), np.concatenate(positions))
        tints = np.array([(*self._tint(walker), 1) for walker in walkers])
        avatars = [
            self.avatar_model(index, walker.world_pose, time, poses[index], rig=self.rig_for(index))
            for index, walker in enumerate(walkers)
        ]
        figures = [*filter(None, avatars)] or [Model(mannequin(), skinning_matrices(pose), tints)]

        x, _, z = camera.target
        scenery = [*course_models(course, time), *court_scenery((x, 0, z), course.radius)]
        models = [*figures, *scenery, figure_shadows(pose)]
        lighting = court_lighting(CAMERA_YAW, (x, 0, z), min(3.2 * max(camera.half_size), 16))
        captions = caption_shapes(settings.methods, contexts) if settings.captions else []
        frame = Frame(camera, lighting, models, overlay=captions, bloom=0.01)
        return self.frame_for_avatar(drawing.add_to_frame(frame))

    def _command_for(self, event: Event, time: float) -> commands.UserCommand | None:
        lead, points = self.walkers[0], np.zeros(0, complex)
        match event:
            case Steer((x, z), is_running):
                speed = commands.RUN_SPEED if is_running else commands.WALK_SPEED
                return commands.StickCommand(time, complex(z, x) * speed)
            case Click(ray) if not self.settings.pen:
                method, is_race = lead.simulation.method, len(self.walkers) > 1
                if not is_race and (command := method.click_command(ray, lead.context(time, self.settings))):
                    return command
                points = commands.ground_hits(ray[0][None], ray[1][None])
            case Stroke():
                points = commands.stroke_to_path(event)
        if len(points) > 1:
            return commands.PathCommand(time, tuple(points.tolist()))
        return commands.GoalCommand(time, points[0]) if len(points) else None

    def _on_key(self, key: str, time: float) -> WalkerSettings:
        settings, simulation = self.settings, self.walkers[0].simulation
        if key.isdecimal():
            return replace(settings, method=list(METHODS)[int(key) - 1], search_step=0)
        if key in SEARCH_STEP_KEYS:
            length = simulation.method.search_length(simulation.decision_at(time))
            step = (min(settings.search_step, length) + SEARCH_STEP_KEYS[key]) % (length + 1)
            return replace(settings, search_step=step, overlay=True)
        edits: dict[str, dict] = {
            "\\": {"search_step": 0},
            "X": {"race": () if len(self.walkers) > 1 else DEFAULT_RACE},
            "P": {"pen": not settings.pen},
            "T": {"orders": ()},
            "O": {"overlay": not settings.overlay},
            "V": {"view": "follow" if settings.view == "overview" else "overview"},
        }
        return replace(settings, **edits.get(key, {}))


def _to_portrait(frame: Frame) -> Frame:
    """Shifts the camera for an upright picture, so that the walker is under the cards and not beside them."""
    return replace(frame, camera=replace(frame.camera, shift=(0, -0.16 if frame.camera.shift[0] else 0)))
