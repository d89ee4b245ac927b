"""The guitar scene. Modules that need numba, which is slow to load, are imported only when the scene is used."""

from bisect import bisect_right
from collections.abc import Iterable
from dataclasses import replace
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar

from scenes import COMMANDS, SUMMARIES
from scenes.guitar import panel
from scenes.guitar.piece import group_by_onset
from scenes.guitar.pins import locate_note, resolve_pins, set_pin
from scenes.guitar.settings import VIEW_NAMES, GuitarSettings, ViewName
from scenes.guitar.staff import NOTE_WIDTH, UPRIGHT_NOTE_WIDTH, TabStaff, draw_captions, loop_cue
from viewer.music.song import Song
from viewer.progress import Progress
from viewer.scene.actors import Actor
from viewer.scene.events import Click, Cue, Event, KeyPress, LiveInput
from viewer.scene.frame import Frame, Shape
from viewer.scene.panel import Lane, Section
from viewer.scene.protocol import Scene, SceneCommand

if TYPE_CHECKING:
    from scenes.guitar.performance import Performance

_GUITARIST_FLAGS = ("without", "hand_size", "read_ahead", "finger_costs", "wrist_cost", "stretch_cost")
_FINGERING_FLAGS = ("piece", "track", "bpm", "transpose", "pins", *_GUITARIST_FLAGS)


def _fingering_command(settings: GuitarSettings) -> Iterable[str]:
    from scenes.guitar.arrangement import fingering_table

    return fingering_table(settings)


class Guitar(Scene[GuitarSettings]):
    """Two hands play a piece on a guitar, above its scrolling tab."""

    name = "guitar"
    title = "Guitar"
    summary = SUMMARIES[name]
    settings_type = GuitarSettings
    thumbnail_time = 5.9
    builds_on_beats = True
    commands: ClassVar = {"fingering": SceneCommand(COMMANDS["fingering"], "tab", _FINGERING_FLAGS, _fingering_command)}
    keys: ClassVar = {
        "K": "Loop this bar",
        "[ ]": "Loop from this bar, or to it",
        "1 2 3 4": "Pin this note's finger",
        "0": "Free it",
        "T": "Metronome",
        "V": "Next view",
        "S": "Sympathy of the fingers",
    }

    @classmethod
    def soundtrack(cls, settings: GuitarSettings, progress: Progress) -> Song:
        """Silence, since `build` makes the guitar's sound, and would mix any song into it."""
        return Song()

    @classmethod
    def build(cls, settings: GuitarSettings, song: Song, progress: Progress) -> "Performance":
        from scenes.guitar.performance import build_performance

        return build_performance(settings, song, progress)

    @classmethod
    def playback_song(cls, song: Song, built: "Performance") -> Song:
        if song.sound:
            return replace(song, sound=built.sound)
        return Song(built.piece.title, built.sound, built.piece.beats)

    @classmethod
    def file_info(cls, path: Path) -> dict[str, Any] | None:
        from scenes.guitar.arrangement import describe_tab

        return describe_tab(path)

    @classmethod
    def tour_settings(cls, seed: int) -> GuitarSettings:
        view: ViewName = "audience" if seed % 3 == 2 else "close"
        return GuitarSettings(seed=seed, piece="porch-blues" if seed % 2 else "lantern-walk", view=view)

    def __init__(self, settings: GuitarSettings, song: Song, built: "Performance") -> None:
        super().__init__(settings, song, built)
        self.performance = built
        self.duration, self.counts_in = max(song.duration, built.piece.duration), settings.count_in
        self._piece = built.piece
        self._onsets = list(group_by_onset(built.piece.notes))
        self._pins = resolve_pins(settings.pins, built.piece)
        self._chord_changes = built.chord_changes if settings.chord_names else []
        flawed = {(flaw.time, flaw.string) for flaw in built.flaws}
        make_staff = partial(TabStaff, built.piece, flawed, self._chord_changes, self._pins)
        self._staff, self._upright_staff = make_staff(NOTE_WIDTH), make_staff(UPRIGHT_NOTE_WIDTH)
        self._fingers_section: dict[int, Section] = {}  # the latest one, under the index of its onset

    def frame(self, time: float) -> Frame:
        return self._draw(time, self._staff, is_upright=False)

    def upright_frame(self, time: float) -> Frame:
        return self._draw(time, self._upright_staff, is_upright=True)

    def interactive_frame(self, time: float, live_input: LiveInput) -> Frame:
        """The window's frame. It always has the landscape staff, since `cue_for` reads clicks against that one."""
        return self._draw(time, self._staff, live_input.upright)

    def actors(self) -> list[Actor]:
        from scenes.guitar.export import guitar_actors

        return guitar_actors(self.performance, self.settings.left_handed)

    def on_event(self, event: Event, time: float) -> GuitarSettings:
        settings = self.settings
        match event:
            case KeyPress("T"):
                return replace(settings, metronome=not settings.metronome)
            case KeyPress("S"):
                return replace(settings, sympathy=not settings.sympathy)
            case KeyPress("V"):
                return replace(settings, view=VIEW_NAMES[(VIEW_NAMES.index(settings.view) + 1) % len(VIEW_NAMES)])
            case KeyPress(key) if key.isdecimal():
                if fretted := [note for note in self._onsets[self._onset_index(time)] if note.finger]:
                    return replace(settings, pins=set_pin(self._pins, locate_note(self._piece, fretted[-1]), int(key)))
        return settings

    def cue_for(self, event: Event, now: Cue) -> Cue | None:
        match event:
            case Click(place=place) if self.settings.show_tab and not self.settings.posing:
                return self._staff.click_cue(*place, now)
            case KeyPress("K" | "[" | "]" as key):
                return loop_cue(self._piece, key, now)
        return None

    def panel(self, time: float) -> list[Section]:
        if self.settings.posing:
            return self.sections
        if (onset := self._onset_index(time)) not in self._fingers_section:
            section = panel.fingers_section(self.settings, self._piece, self._onsets[onset], self._pins)
            self._fingers_section = {onset: section}
        return [*self.sections[:2], self._fingers_section[onset], *self.sections[2:]]

    @cached_property
    def sections(self) -> list[Section]:
        if self.settings.posing:
            return [panel.posing_section()]
        piece_section = panel.piece_section(self.settings, self.performance)
        return [piece_section, panel.practice_section(), panel.hand_section(self.settings), panel.costs_section()]

    def timeline_lanes(self) -> list[Lane]:
        return [panel.bars_lane(self.performance)]

    def _onset_index(self, time: float) -> int:
        """The index of the latest onset at `time`, or 0 before the first."""
        return max(bisect_right(self._onsets, time + 1e-4, key=lambda chord: chord[0].time) - 1, 0)

    def _draw(self, time: float, staff: TabStaff, is_upright: bool) -> Frame:
        from scenes.guitar import drawing

        if self.settings.posing:
            return drawing.draw_posing(self.settings, self.performance)
        return drawing.draw_performance(self.settings, self.performance, time, is_upright, self._overlay(time, staff))

    def _overlay(self, time: float, staff: TabStaff) -> list[Shape]:
        change_count = bisect_right(self._chord_changes, time + 1e-4, key=lambda change: change[0])
        chord_name = self._chord_changes[change_count - 1][1] if change_count else ""
        bar = self._piece.bar_number(time)
        problem = next((f"Bar {bar}: {flaw.problem}" for flaw in self.performance.flaws if flaw.bar == bar), "")
        captions = draw_captions(self._piece, chord_name, problem)
        return [*captions, *staff.draw(time)] if self.settings.show_tab else captions
