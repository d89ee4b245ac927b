"""The jellyfish scene: its hooks, and how each frame is put together."""

import importlib
from dataclasses import replace
from functools import cached_property
from typing import ClassVar

import numpy as np

from scenes import SUMMARIES
from scenes.jellyfish import drawing, panel
from scenes.jellyfish.bodies import body_data, body_grids, choose_species, jellyfish_actor
from scenes.jellyfish.building import JellyfishBuild, build_jellyfish
from scenes.jellyfish.settings import JellyfishSettings
from scenes.jellyfish.swimming import Swimmer
from scenes.jellyfish.tracks import encode_performance
from viewer.errors import UserError
from viewer.music.song import Song
from viewer.playback.replay import ReplaySample
from viewer.progress import Progress
from viewer.scene.actors import Actor
from viewer.scene.camera import Camera
from viewer.scene.events import Event, KeyPress, LiveInput, Recorded, Stroke
from viewer.scene.frame import Frame, Label, Shape
from viewer.scene.panel import Lane, Section
from viewer.scene.protocol import Scene, built_in_song

MIN_STROKE_DURATION = 0.25  # seconds, so that a click performs nothing
HINT_COLOUR = (0.8, 0.9, 1, 0.75)


class Jellyfish(Scene[JellyfishSettings]):
    """Jellyfish that swim a ballet, or follow a take's sensors, the pointer or live performers, among bubbles."""

    built: JellyfishBuild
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
        return built_in_song("ballet", progress)

    @classmethod
    def build(cls, settings: JellyfishSettings, song: Song, progress: Progress) -> JellyfishBuild:
        return build_jellyfish(settings, song, progress)

    def __init__(self, settings: JellyfishSettings, song: Song, built: JellyfishBuild) -> None:
        super().__init__(settings, song, built)
        self.school = built.school(settings)
        self.duration = built.cues.duration
        self.takes_strokes = settings.perform and settings.live == "off"
        self.bubbles, self._bubble_sizes = built.bubble_replay(self.school, settings.bubbles, settings.seed)
        if settings.perform or settings.live != "off":
            importlib.import_module("scipy.ndimage")  # now, rather than in the first moment of a performance

    def frame(self, time: float) -> Frame:
        return self._replayed_frame(self.school, time, interactive=False)

    def upright_frame(self, time: float) -> Frame:
        return self._make_upright(self.frame(time))

    def interactive_frame(self, time: float, live_input: LiveInput) -> Frame:
        frame = self._window_frame(time, live_input)
        return self._make_upright(frame) if live_input.upright else frame

    def actors(self) -> list[Actor]:
        if not self.school:
            raise UserError("There are no jellyfish yet. Perform one, or turn performing off.")
        return list(map(jellyfish_actor, self.school, choose_species(len(self.school), self.settings.species)))

    def on_event(self, event: Event, time: float) -> JellyfishSettings:
        settings = self.settings
        match event:
            case Stroke(times) if times[-1] - times[0] >= MIN_STROKE_DURATION:
                return replace(settings, performed=(*settings.performed, encode_performance(event, len(self.school))))
            case Recorded(files, starts):  # only the first performer's take is used
                return replace(settings.with_file("motion", files[0]), live="off", offset=starts[0])
            case KeyPress("P"):
                return replace(settings, perform=not settings.perform)
            case KeyPress("X"):
                return replace(settings, performed=settings.performed[:-1])
            case KeyPress("V"):
                return replace(settings, capture=not settings.capture)
            case KeyPress("N") if self._is_ballet:
                return settings.with_next_seed()
        return settings

    @cached_property
    def sections(self) -> list[Section]:
        return panel.panel_sections(self.settings, self.built, self.school)

    def timeline_lanes(self) -> list[Lane]:
        return panel.timeline_lanes(self.settings, self.built, self.school)

    @cached_property
    def _block_interval(self) -> float:
        return drawing.block_interval(self.school if self.settings.live == "off" else [])

    @property
    def _is_ballet(self) -> bool:
        return self.built.take is None and self.school == self.built.swimmers

    def _make_upright(self, frame: Frame) -> Frame:
        """Reframes for a tall picture, which may crop the outermost jellyfish of a ballet."""
        return replace(frame, camera=drawing.upright_camera(frame.camera, 0.82 if self._is_ballet else 1))

    def _window_frame(self, time: float, live_input: LiveInput) -> Frame:
        """The frame with live performers, or with the jellyfish that the pointer is leading now."""
        if live_input.bodies is not None:
            live = self.built.live_school(self.settings.bubbles, self.settings.seed)
            return self._compose_frame(*live.advance(time, live_input), drawing.fixed_camera(), self._daylight(time))
        school, stroke = self.school, live_input.stroke
        if stroke is not None:
            school = [*school, self.built.performed_swimmer(encode_performance(stroke, len(school)), len(school))]
        frame = self._replayed_frame(school, time, interactive=True)
        if self.settings.perform and not school:
            hint = Label("Hold the button, and lead a jellyfish to the music", (0.5, 0.5), 22, HINT_COLOUR, (0.5, 0.5))
            return replace(frame, overlay=[*frame.overlay, hint])
        return frame

    def _replayed_frame(self, school: list[Swimmer], time: float, interactive: bool) -> Frame:
        """The frame at a song time. If it is `interactive`, the bubbles may lag behind after a seek."""
        camera = drawing.tracking_camera(school, time) if self._is_ballet else drawing.fixed_camera()
        bubbles = None if self.settings.capture else self.bubbles.at(time, interactive)
        return self._compose_frame(school, time, bubbles, camera, self._daylight(time))

    def _daylight(self, time: float) -> float:
        """The sun's brightness, which follows the music's energy over the nearest four seconds."""
        return 0.72 + 0.4 * float(self.built.cues.energy_at(time + np.linspace(-2, 2, 17)).mean())

    def _compose_frame(
        self, school: list[Swimmer], time: float, bubbles: ReplaySample | None, camera: Camera, daylight: float
    ) -> Frame:
        uniforms = {"time": drawing.shader_time(time), "daylight": daylight}
        grids, overlay = drawing.water_grids(uniforms), list[Shape]()
        if self.settings.capture or bubbles is None:
            models, labels = drawing.capture_trails(school, time, self._block_interval)
            return Frame(camera, drawing.CAPTURE_LIGHTING, models, overlay=labels, grids=grids[:1])
        if school:
            data = body_data(school, choose_species(len(school), self.settings.species), time)
            grids += body_grids(data, camera.eye(16 / 9), uniforms)
        if bubbles.lag < drawing.BUBBLE_FADE_LAGS[1]:
            grids.append(drawing.bubble_grid(bubbles, self._bubble_sizes, uniforms))
        else:
            progress = f"The bubbles are catching up: {1 - bubbles.lag / time:.0%}"
            overlay.append(Label(progress, (0, 1), 15, HINT_COLOUR, (0, 1), (24, -20)))
        return Frame(camera, overlay=overlay, bloom=0.07, grids=grids)
