"""The guitar scene. The hand needs numba, which is slow to load, so it is imported only when the scene is used."""

from bisect import bisect_right
from collections.abc import Iterable
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np

from scenes import COMMANDS, SUMMARIES
from scenes.guitar import inspector, practice, staff, views
from scenes.guitar.piece import chords_of
from scenes.guitar.pins import on_notes, repinned, spot_of
from scenes.guitar.settings import GuitarSettings, is_tab
from scenes.guitar.tabs import TAB_SUFFIXES
from viewer.motion.formats.npz import Points
from viewer.music.song import Song
from viewer.progress import Progress
from viewer.scene.characters import Character
from viewer.scene.frame import Frame, Shape
from viewer.scene.panel import Lane, Section
from viewer.scene.protocol import Click, Command, Cue, Event, KeyPress, Present, Scene

if TYPE_CHECKING:
    from scenes.guitar.performance import Performance

_FINGERING_FLAGS = (
    *("piece", "track", "bpm", "transpose", "pins", "without", "hand_size"),
    *("read_ahead", "finger_costs", "wrist_cost", "stretch_cost"),
)


def _print_fingering(settings: GuitarSettings) -> Iterable[str]:
    from scenes.guitar.arrangement import table

    return table(settings)


class Guitar(Scene[GuitarSettings]):
    name = "guitar"
    title = "Guitar"
    summary = SUMMARIES[name]
    settings_type = GuitarSettings
    thumbnail_time = 5.9
    builds_on_beats = True
    commands: ClassVar = {"fingering": Command(COMMANDS["fingering"], "tab", _FINGERING_FLAGS, _print_fingering)}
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
    def build(cls, settings: GuitarSettings, song: Song, progress: Progress) -> "Performance":
        from scenes.guitar.performance import perform

        return perform(settings, song, progress)

    @classmethod
    def heard(cls, song: Song, built: "Performance") -> Song:
        return (
            replace(song, sound=built.sound) if song.sound else Song(built.piece.title, built.sound, built.piece.beats)
        )

    @classmethod
    def facts(cls, path: Path) -> dict[str, Any] | None:
        if path.suffix.lower() not in TAB_SUFFIXES or not is_tab(path):
            return None
        from scenes.guitar.arrangement import facts

        return facts(path)

    @classmethod
    def on_tour(cls, seed: int) -> GuitarSettings:
        view: views.ViewName = "audience" if seed % 3 == 2 else "close"
        return GuitarSettings(seed=seed, piece="porch-blues" if seed % 2 else "lantern-walk", view=view)

    def __init__(self, settings: GuitarSettings, song: Song, built: "Performance") -> None:
        super().__init__(settings, song, built)
        self.performance = built
        self.duration, self.counts_in = max(song.duration, built.piece.duration), settings.count_in
        self._chords = built.chords if settings.chord_names else []
        flaws = [(flaw.time, flaw.string) for flaw in built.flaws]
        pins = {pin.spot for pin in on_notes(tuple(settings.pinned()), built.piece)}
        self._staff = staff.Staff(built.piece, flaws, self._chords, pins)
        self._upright_staff = staff.Staff(built.piece, flaws, self._chords, pins, staff.UPRIGHT_NOTE_WIDTH)
        self._onsets = list(chords_of(built.piece.notes))
        self._panels: dict[int, Section] = {}  # by onset

    def frame(self, time: float) -> Frame:
        return self._picture(time, views.VIEWS[self.settings.view], self._staff)

    def upright_frame(self, time: float) -> Frame:
        return self._picture(time, views.UPRIGHT_VIEWS[self.settings.view], self._upright_staff)

    def prompt_frame(self, time: float, present: Present) -> Frame:
        """With the one staff that clicks are read against."""
        return self._picture(
            time, (views.UPRIGHT_VIEWS if present.upright else views.VIEWS)[self.settings.view], self._staff
        )

    def _picture(self, time: float, view: views.View, tab: staff.Staff) -> Frame:
        from scenes.guitar import picture, posing

        settings, performance = self.settings, self.performance
        if settings.posing:
            return posing.posed(settings, performance.postures, performance.skin)
        hand_x, is_mirrored = performance.hand_x(time), settings.left_handed
        to_world = views.placement(view, is_mirrored)
        covered = (1 - staff.TOP) * settings.show_tab
        return Frame(
            views.camera(view, hand_x, is_mirrored, covered),
            views.lighting(view, hand_x, is_mirrored),
            picture.models(performance, time, to_world),
            overlay=self._overlay(time, tab),
            room=staff.ROOM,
            backdrop=staff.PAPER,
            covered=covered,
            sheets=[performance.strings.sheets(time, to_world)],
        )

    def points(self, times: np.ndarray) -> Points:
        from scenes.guitar.export import hand_points

        return hand_points(self.performance, times, self.settings.left_handed)

    def characters(self) -> list[Character]:
        from scenes.guitar.export import hands_and_guitar

        return hands_and_guitar(self.performance, self.settings.left_handed)

    def on_event(self, event: Event, time: float) -> GuitarSettings:
        settings, names = self.settings, list(views.VIEWS)
        match event:
            case KeyPress("T"):
                return replace(settings, metronome=not settings.metronome)
            case KeyPress("S"):
                return replace(settings, sympathy=not settings.sympathy)
            case KeyPress("V"):
                return replace(settings, view=names[(names.index(settings.view) + 1) % len(names)])
            case KeyPress(key) if key.isdecimal():
                if fretted := [note for note in self._onsets[self._onset_at(time)] if note.finger]:
                    spot = spot_of(self.performance.piece, fretted[-1])
                    pins = on_notes(tuple(settings.pinned()), self.performance.piece)
                    return replace(settings, pins=repinned(pins, spot, int(key)))
        return settings

    def cue_for(self, event: Event, now: Cue) -> Cue | None:
        match event:
            case Click(place=place) if self.settings.show_tab and not self.settings.posing:
                return practice.clicked(self.performance.piece, self._staff, place, now)
            case KeyPress("K" | "[" | "]" as key):
                return practice.looped(self.performance.piece, key, now)
        return None

    def panel(self, time: float) -> list[Section]:
        if self.settings.posing:
            return self.sections
        if (onset := self._onset_at(time)) not in self._panels:
            self._panels = {onset: inspector.notes_section(self.settings, self.performance.piece, self._onsets[onset])}
        return [*self.sections[:2], self._panels[onset], *self.sections[2:]]

    @cached_property
    def sections(self) -> list[Section]:
        if self.settings.posing:
            return [inspector.posing_section()]
        piece = inspector.piece_section(self.settings, self.performance)
        return [piece, inspector.practice_section(), *inspector.hand_sections(self.settings)]

    @cached_property
    def timeline_lanes(self) -> list[Lane]:
        return inspector.lanes(self.performance)

    def _onset_at(self, time: float) -> int:
        return max(bisect_right(self._onsets, time + 1e-4, key=lambda chord: chord[0].time) - 1, 0)

    def _overlay(self, time: float, tab: staff.Staff) -> list[Shape]:
        piece, flaws = self.performance.piece, self.performance.flaws
        changes = bisect_right(self._chords, time + 1e-4, key=lambda change: change[0])
        bar = piece.bar_number(time)
        problem = next((f"Bar {bar}: {flaw.problem}" for flaw in flaws if flaw.bar == bar), "")
        heading = staff.heading(piece, self._chords[changes - 1][1] if changes else "", problem)
        return [*heading, *tab.shapes(time)] if self.settings.show_tab else heading
