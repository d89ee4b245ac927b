"""The dancer scene: builds a dance from its settings, and gives the host its frames, panel and actors."""

from dataclasses import replace
from functools import cache, cached_property, partial
from typing import Any, ClassVar, get_args

import numpy as np

from scenes import SUMMARIES
from scenes.dancer import drawing, lanes, menus, panel
from scenes.dancer.dance import EditableDance, choreograph_editable
from scenes.dancer.following import layout
from scenes.dancer.following.pipeline import VideoDance, find_dancer, follow_video, load_video_song
from scenes.dancer.interpreter import Guide, as_guide, by_rule
from scenes.dancer.learning.command import LEARN
from scenes.dancer.phrases import phrase_at
from scenes.dancer.settings import DancerSettings
from viewer.music.song import Song
from viewer.performance.group import MAX_DANCERS
from viewer.performance.scene import PerformanceScene
from viewer.performance.settings import PEOPLE, Figure
from viewer.performance.stages.context import StageArea
from viewer.performance.stages.settings import StageName
from viewer.progress import Progress
from viewer.scene.actors import Actor
from viewer.scene.events import Event, KeyPress, LiveInput, Selection
from viewer.scene.frame import Frame
from viewer.scene.panel import Lane, Note, Section

TOUR_STAGES = [name for name in get_args(StageName) if name != "studio"]


class Dancer(PerformanceScene[DancerSettings]):
    """Choreographs a `Dance` to the song, for one performer or a group."""

    name = "dancer"
    title = "Dancer"
    summary = SUMMARIES[name]
    settings_type = DancerSettings
    thumbnail_time = 38.0
    builds_on_beats = True
    commands: ClassVar = {"learn": LEARN}
    keys: ClassVar = {
        "X": "Re-roll this phrase",
        "P": "Pin it, or free it",
        "J": "Revert it",
        "Ctrl+M": "Mirror this segment",
        "Ctrl+D": "Repeat it",
        "Del": "Remove it",
        "N": "Another dance",
        "K": "The next figure",
        "S": "Another shot",
        "[ ]": "Fewer or more dancers",
        "V": "Split view",
    }

    @classmethod
    def soundtrack(cls, settings: DancerSettings, progress: Progress) -> Song:
        if video := settings.follow:
            track = cache(partial(find_dancer, video, settings.pose_model, progress))
            return load_video_song(video, track, settings.beats is not None, progress)
        return super().soundtrack(settings, progress)

    @classmethod
    def build(cls, settings: DancerSettings, song: Song, progress: Progress) -> EditableDance:
        from scenes.dancer.learning.taught import load_interpreter

        def choreograph_with(guide: Guide) -> EditableDance:
            library, fps = settings.library, None if settings.motion_fps == "auto" else settings.motion_fps
            style, seed, edits = settings.style, settings.seed, settings.dance_edits()
            return choreograph_editable(song, library, fps, style, seed, guide, edits, progress)

        guide = as_guide(load_interpreter(settings.interpreter, song) if settings.interpreter else by_rule)
        if settings.follow:
            return follow_video(settings.follow, settings.pose_model, guide, choreograph_with, progress)
        return choreograph_with(guide)

    @classmethod
    def data_inputs(cls, settings: DancerSettings) -> tuple[Any, ...]:
        return settings.own_build_inputs()

    @classmethod
    def tour_settings(cls, seed: int) -> DancerSettings:
        soloist = PEOPLE[seed // len(TOUR_STAGES) % len(PEOPLE)]  # so that nobody is always on the same stage
        casts: list[tuple[Figure, ...]] = [("skeleton",), PEOPLE[:3], (soloist,), PEOPLE]
        figure, stage = casts[seed % len(casts)], TOUR_STAGES[seed % len(TOUR_STAGES)]
        return DancerSettings(seed=seed, figure=figure, stage_name=stage)

    def __init__(self, settings: DancerSettings, song: Song, built: EditableDance) -> None:
        super().__init__(settings, song, built)
        self.dance = built.with_edits(settings.dance_edits())
        self._sections: dict[int, list[Section]] = {}  # the latest ones, by their phrase

    def roles(self) -> list[Actor]:
        return [Actor("Dancer", partial(self.dance.at, accent=self.settings.accent))]

    def unedited_roles(self) -> list[Actor]:
        return [Actor("Dancer", partial(self.dance.unedited.at, accent=self.settings.accent))]

    def edited_spans(self) -> list[tuple[float, float]]:
        return self.dance.edited_spans

    def film_settings(self) -> DancerSettings:
        return replace(self.settings, cuts=False) if self._is_steady else self.settings

    def camera_section(self, section: Section) -> Section:
        if self._is_steady and not self.film.track:
            return replace(section, items=[Note("The split view and a followed video keep one steady shot.")])
        return section

    @property
    def _is_steady(self) -> bool:
        """Whether the view is one that compares dancers, which cuts would hinder."""
        return self.settings.split or self.settings.follow is not None

    @cached_property
    def stage_area(self) -> StageArea:
        area, margin = self.cast.area, np.array([drawing.SPLIT_SPACING * self.settings.split, 0, 0])
        return StageArea(area.low - margin, area.high + margin)

    def draw(self, time: float, live_input: LiveInput, wait: bool = True) -> Frame:
        dance, upright = self.dance, live_input.upright
        if self.settings.split:
            frame = drawing.split_frame(self, dance, time, upright, wait)
        else:
            frame = super().draw(time, live_input, wait)
        add_video = layout.add_video_above if upright else layout.add_video_beside
        return add_video(frame, dance, time) if isinstance(dance, VideoDance) else frame

    def on_event(self, event: Event, time: float) -> DancerSettings:
        settings = self.settings
        match event:
            case KeyPress(key, selection) if key in menus.KEYS.values():
                return menus.edit_for_key(self.dance, settings, key, selection or Selection(menus.SEGMENTS, time))
            case KeyPress("N"):
                return settings.with_another_dance()
            case KeyPress("K"):
                return settings.with_next_figure()
            case KeyPress("S"):
                return self.with_another_shot(time)
            case KeyPress("[" | "]" as key):
                dancers = settings.performer_count() + (2 if key == "]" else -2)
                return replace(settings, dancers=min(max(dancers, 1), MAX_DANCERS))
            case KeyPress("V"):
                return replace(settings, split=not settings.split)
        return settings

    def motion_sections(self, time: float) -> list[Section]:
        if (phrase := phrase_at(self.dance.phrases, time)) not in self._sections:
            self._sections = {phrase: panel.dance_sections(self.settings, self.dance, phrase)}
        return self._sections[phrase]

    def motion_lanes(self) -> list[Lane]:
        return lanes.dance_lanes(self.settings, self.dance)
