"""The crowd scene. Shapely and numba are slow to load, so what needs them is imported only when the scene is used."""

from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, get_args

from scenes import SUMMARIES
from scenes.crowd.settings import CrowdSettings, PointerTool
from viewer.music.song import Song
from viewer.progress import Progress
from viewer.scene.actors import Actor
from viewer.scene.camera import Ray
from viewer.scene.events import Click, Drag, Event, KeyPress, LiveInput
from viewer.scene.frame import Frame
from viewer.scene.panel import Lane, Section
from viewer.scene.protocol import Scene

if TYPE_CHECKING:
    from scenes.crowd.building import PlannedCrowd

END_PADDING = 3.0  # seconds that are shown and exported after the last arrival
_OVERLAY_KEYS = {"G": "goals", "P": "paths", "O": "roadmap", "W": "waypoints", "K": "motions"}


class Crowd(Scene[CrowdSettings]):
    """People who each walk, on clips of a motion graph, to be at their goals in the right pose at the right time."""

    name = "crowd"
    title = "Crowd"
    summary = SUMMARIES[name]
    settings_type = CrowdSettings
    thumbnail_time = 40.0
    keys: ClassVar = {
        "1 2 3 4": "Move, add people, obstacles; remove",
        "N": "Add ten people",
        "G P": "Goals, paths",
        "O W K": "Roadmap, waypoints, motions",
    }

    @classmethod
    def build(cls, settings: CrowdSettings, song: Song, progress: Progress) -> "PlannedCrowd":
        from scenes.crowd.building import build_crowd

        return build_crowd(settings, song, progress)

    @classmethod
    def needs_beats(cls, settings: CrowdSettings) -> bool:
        return settings.is_formation

    @classmethod
    def file_info(cls, path: Path) -> dict[str, Any] | None:
        from scenes.crowd.formats import describe

        return describe(path)

    @classmethod
    def tour_settings(cls, seed: int) -> CrowdSettings:
        return CrowdSettings(seed=seed, demo="formation", captions=False)

    def __init__(self, settings: CrowdSettings, song: Song, built: "PlannedCrowd") -> None:
        from scenes.crowd.drawing import CrowdDrawing
        from scenes.crowd.editing import ScenarioEditor

        super().__init__(settings, song, built)
        self.crowd, self.drawing = built, CrowdDrawing(built, settings)
        self._editor = ScenarioEditor(built, settings, self.drawing.followed, self.drawing.mark_radius)
        self.motion_duration, self.fps = built.plan.duration + END_PADDING, 30.0
        self.duration = max(song.duration, self.motion_duration)

    def frame(self, time: float) -> Frame:
        return self.drawing.frame(time)

    def upright_frame(self, time: float) -> Frame:
        return self.drawing.frame(time, upright=True)

    def interactive_frame(self, time: float, live_input: LiveInput) -> Frame:
        frame = super().interactive_frame(time, live_input)
        return replace(frame, ribbons=self._editor.drag_outlines(live_input.drag) if live_input.drag else ())

    def actors(self) -> list[Actor]:
        from scenes.crowd.export import crowd_actors

        return crowd_actors(self.crowd, self.drawing.followed)

    def grabs(self, ray: Ray, time: float) -> bool:
        return self._editor.grabs(ray, time)

    def on_event(self, event: Event, time: float) -> CrowdSettings:
        match event:
            case Click(ray):
                return self._editor.on_click(ray, time)
            case Drag():
                return self._editor.on_drag(event)
            case KeyPress("N"):
                return self._editor.add_people(10)
            case KeyPress(key) if key.isdecimal():
                return replace(self.settings, tool=get_args(PointerTool)[int(key) - 1])
            case KeyPress(key):
                toggled: dict[str, Any] = {_OVERLAY_KEYS[key]: not getattr(self.settings, _OVERLAY_KEYS[key])}
                return replace(self.settings, **toggled)
        return self.settings

    @cached_property
    def sections(self) -> list[Section]:
        from scenes.crowd.panel import build_sections

        return build_sections(self.settings, self.crowd)

    def timeline_lanes(self) -> list[Lane]:
        from scenes.crowd.panel import build_lanes

        return build_lanes(self.crowd, self.drawing.followed)
