"""The jellyfish scene."""

import importlib
from dataclasses import replace
from functools import cached_property
from typing import ClassVar

import numpy as np

from scenes import SUMMARIES
from scenes.jellyfish import capture, inspector, sea, strokes
from scenes.jellyfish.bodies import POINT_NAMES, body_points, body_sheets, body_table
from scenes.jellyfish.settings import JellyfishSettings
from scenes.jellyfish.species import Species, species_of
from scenes.jellyfish.swimming import Swimmer
from scenes.jellyfish.tank import Tank, fill_tank
from scenes.jellyfish.water import RATE
from viewer.errors import UserError
from viewer.motion.formats.npz import Points
from viewer.motion.markers import Markers, distinct_names
from viewer.music.song import Song, play_score
from viewer.playback.replay import Moment
from viewer.progress import Progress
from viewer.scene.camera import Camera
from viewer.scene.frame import Frame, Label, Shape
from viewer.scene.panel import Lane, Section
from viewer.scene.protocol import Event, KeyPress, Present, Recorded, Scene, Stroke
from viewer.storage.folders import ASSETS

SHORTEST_STROKE = 0.25  # seconds; a click performs nothing
HINT = (0.8, 0.9, 1, 0.75)


class Jellyfish(Scene[JellyfishSettings]):
    name = "jellyfish"
    title = "Jellyfish"
    summary = SUMMARIES[name]
    settings_type = JellyfishSettings
    thumbnail_time = 22.0
    best_for = (".c3d", ".trc", ".csv")
    builds_on_beats = True
    keys: ClassVar = {
        "P": "Perform with the pointer",
        "X": "Remove the last one performed",
        "V": "Capture view",
        "N": "Another ballet",
    }

    @classmethod
    def soundtrack(cls, settings: JellyfishSettings, progress: Progress) -> Song:
        return play_score(ASSETS / "ballet.toml", progress)

    @classmethod
    def build(cls, settings: JellyfishSettings, song: Song, progress: Progress) -> Tank:
        return fill_tank(settings, song, progress)

    def __init__(self, settings: JellyfishSettings, song: Song, built: Tank) -> None:
        super().__init__(settings, song, built)
        self.tank, self.school = built, built.school(settings)
        self.duration = built.hearing.duration
        self.takes_strokes = settings.perform and settings.live == "off"
        self.bubbles, self._bubble_sizes = built.bubbles(self.school, settings.bubbles, settings.seed)
        if settings.perform or settings.live != "off":
            importlib.import_module("scipy.ndimage")  # now, rather than in the first moment of a performance

    def frame(self, time: float) -> Frame:
        return self._recorded_picture(self.school, time, promptly=False)

    def upright_frame(self, time: float) -> Frame:
        return self._upright(self.frame(time))

    def prompt_frame(self, time: float, present: Present) -> Frame:
        frame = self._present_picture(time, present)
        return self._upright(frame) if present.upright else frame

    def _upright(self, frame: Frame) -> Frame:
        """Of the ballet, the outermost swimmers may be cut."""
        return replace(frame, camera=sea.upright(frame.camera, 0.82 if self._is_ballet else 1))

    def _present_picture(self, time: float, present: Present) -> Frame:
        if present.bodies is not None:
            following = self.tank.following(self.settings.bubbles, self.settings.seed)
            return self._picture(*following.advance(time, present), sea.steady_camera(), self._daylight(time))
        school, stroke = self.school, present.stroke
        if stroke is not None:
            school = [*school, self.tank.performer(strokes.traced(stroke, len(school)), len(school))]
        frame = self._recorded_picture(school, time, promptly=True)
        if self.settings.perform and not school:
            hint = Label("Hold the button, and lead a jellyfish to the music", (0.5, 0.5), 22, HINT, (0.5, 0.5))
            return replace(frame, overlay=[*frame.overlay, hint])
        return frame

    def points(self, times: np.ndarray) -> Points:
        positions = np.empty((len(times), len(self._cast()), len(POINT_NAMES), 3), np.float32)
        for index, (swimmer, kind) in enumerate(zip(self.school, self._kinds(self.school), strict=True)):
            positions[:, index] = body_points(swimmer, kind, times)
        return Points(POINT_NAMES, positions)

    def markers(self, times: np.ndarray, fps: float) -> Markers:
        paths = [
            np.where(times[:, None] > each.appears - 0.5 / RATE, each.sample(times)[:, :3], np.nan)
            for each in self._cast()
        ]
        return Markers(distinct_names(each.name for each in self.school), fps, np.stack(paths, axis=1))

    def on_event(self, event: Event, time: float) -> JellyfishSettings:
        settings = self.settings
        match event:
            case Stroke(times) if times[-1] - times[0] >= SHORTEST_STROKE:
                return replace(settings, performed=(*settings.performed, strokes.traced(event, len(self.school))))
            case Recorded(files, starts):  # the first performer's
                return replace(settings.with_file("motion", files[0]), live="off", offset=starts[0])
            case KeyPress("P"):
                return replace(settings, perform=not settings.perform)
            case KeyPress("X"):
                return replace(settings, performed=settings.performed[:-1])
            case KeyPress("V"):
                return replace(settings, capture=not settings.capture)
            case KeyPress("N") if self._is_ballet:
                return settings.reseeded()
        return settings

    @cached_property
    def sections(self) -> list[Section]:
        return inspector.sections(self.settings, self.tank, self.school)

    @cached_property
    def timeline_lanes(self) -> list[Lane]:
        return inspector.lanes(self.settings, self.tank, self.school)

    @cached_property
    def _block_interval(self) -> float:
        return capture.block_interval(self.school if self.settings.live == "off" else [])

    @property
    def _is_ballet(self) -> bool:
        return self.tank.take is None and self.school == self.tank.swimmers

    def _cast(self) -> list[Swimmer]:
        if not self.school:
            raise UserError("There are no jellyfish yet. Perform one, or turn performing off.")
        return self.school

    def _kinds(self, school: list[Swimmer]) -> list[Species]:
        return [species_of(index, self.settings.species) for index in range(len(school))]

    def _recorded_picture(self, school: list[Swimmer], time: float, promptly: bool) -> Frame:
        camera = sea.gliding_camera(school, time) if self._is_ballet else sea.steady_camera()
        moment = None if self.settings.capture else self.bubbles.at(time, promptly)
        return self._picture(school, time, moment, camera, self._daylight(time))

    def _daylight(self, time: float) -> float:
        return 0.72 + 0.4 * float(self.tank.hearing.energy_at(time + np.linspace(-2, 2, 17)).mean())

    def _picture(
        self, school: list[Swimmer], time: float, bubbles: Moment | None, camera: Camera, daylight: float
    ) -> Frame:
        uniforms = {"time": sea.shader_time(time), "daylight": daylight}
        sheets, overlay = sea.water_sheets(uniforms), list[Shape]()
        if self.settings.capture or bubbles is None:
            models, labels = capture.trails(school, time, self._block_interval)
            return Frame(camera, capture.LIGHTING, models, overlay=labels, sheets=sheets[:1])
        if school:
            sheets += body_sheets(body_table(school, self._kinds(school), time), camera.eye(16 / 9), uniforms)
        if bubbles.lag < sea.FADING[1]:
            sheets.append(sea.bubble_sheets(bubbles, self._bubble_sizes, uniforms))
        else:
            progress = f"The bubbles are catching up: {1 - bubbles.lag / time:.0%}"
            overlay.append(Label(progress, (0, 1), 15, HINT, (0, 1), (24, -20)))
        return Frame(camera, overlay=overlay, bloom=0.07, sheets=sheets)
