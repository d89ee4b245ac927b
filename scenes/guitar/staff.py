"""The flat overlay: the tab staff that scrolls below the guitar, the captions above it, and seeking and looping by bar.

x and y are fractions of the picture's width and height, from its top left corner. Sizes and offsets are in points.
"""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence

import numpy as np

from scenes.guitar.neck import STRINGS
from scenes.guitar.piece import Note, Piece, pitch_name
from scenes.guitar.pins import Pin, locate_note
from viewer.scene.events import Cue
from viewer.scene.frame import SRGBA, Box, Disc, Label, Shape

STAFF_TOP, FIRST_LINE_Y, LINE_SPACING = 0.745, 0.822, 0.0295
MARGIN_WIDTH, PLAYHEAD_X = 0.045, 0.3
NOTE_WIDTH, UPRIGHT_NOTE_WIDTH = 0.035, 0.055  # the x between quick notes, which sets the scrolling speed
MIN_PICTURE_SIZE = (1, 620)  # in points; any lower, and the numbers on neighbouring strings would touch

BACKGROUND: SRGBA = (0.058, 0.046, 0.042, 1)
LINE: SRGBA = (0.27, 0.225, 0.2, 1)
DIM_TEXT: SRGBA = (0.62, 0.55, 0.49, 1)
TEXT: SRGBA = (0.97, 0.93, 0.87, 1)
AMBER: SRGBA = (1, 0.74, 0.36, 1)
RED: SRGBA = (1, 0.33, 0.3, 1)
FINGER_COLOURS = (TEXT, (1, 0.68, 0.24, 1), (0.42, 0.76, 1, 1), (1, 0.96, 0.55, 1), (0.88, 0.6, 0.84, 1))
"""By finger, from 0 for none. There is no green, which many people cannot tell from amber or from a flaw's red."""


class TabStaff:
    """Six lines of tablature that scroll past a fixed playhead, with fingers, bar numbers and chord names."""

    def __init__(
        self,
        piece: Piece,
        flawed: set[tuple[float, int]],
        chord_changes: list[tuple[float, str]],
        pins: Sequence[Pin],
        note_width: float,
    ) -> None:
        """`flawed` holds the time and string of each note that is not played as written."""
        self._piece, self._flawed, self._chord_changes, self._note_width = piece, flawed, chord_changes, note_width
        self._pinned = {pin.location for pin in pins}
        self._note_times = [note.time for note in piece.notes]
        gaps = np.diff(self._note_times)
        short_gap = np.percentile(gaps[gaps > 0.04], 12) if (gaps > 0.04).any() else 0.5
        self._speed = note_width / float(np.clip(short_gap, 0.07, 0.45))  # picture widths a second

    def draw(self, now: float) -> list[Shape]:
        """The staff with the playhead at song time `now`, from back to front."""
        start, end = self._time_at(0.02, now), self._time_at(1.03, now)
        visible = self._piece.notes[bisect_left(self._note_times, start) : bisect_right(self._note_times, end)]
        playhead = (PLAYHEAD_X, FIRST_LINE_Y - 0.02), (PLAYHEAD_X, _line_y(STRINGS) + 0.018)
        return [
            *(Box((0, _line_y(string)), (1, _line_y(string)), LINE, margin=0.6) for string in range(1, STRINGS + 1)),
            *self._draw_bars(now, start, end),
            Box(*playhead, _fade(AMBER, 0.75), margin=1),
            *(shape for note in visible for shape in self._draw_note(note, now)),
            *self._draw_chord_names(now, start, end),
            Box((0, STAFF_TOP + 0.004), (MARGIN_WIDTH, 1), BACKGROUND),
            *self._draw_tuning(),
        ]

    def click_cue(self, x: float, y: float, cue: Cue) -> Cue | None:
        """Where a click sends playback: to the nearest note, or into a loop of the bar whose number was clicked."""
        if y < STAFF_TOP:
            return None
        if y < FIRST_LINE_Y - LINE_SPACING / 2:
            bar = _bar_span(self._piece, self._time_at(x + 0.025, cue.time))
            return Cue(bar[0], bar)

        def distance(note: Note) -> float:
            return abs(self._x_at(note.time, cue.time) - x) + abs(_line_y(note.string) - y) / 4

        time = min(self._piece.notes, key=distance).time
        return Cue(time, cue.loop if cue.loop and cue.loop[0] - 1e-4 <= time < cue.loop[1] else None)

    def _time_at(self, x: float, now: float) -> float:
        return now + (x - PLAYHEAD_X) / self._speed

    def _x_at(self, time: float, now: float) -> float:
        return PLAYHEAD_X + (time - now) * self._speed

    def _draw_bars(self, now: float, start: float, end: float) -> Iterator[Shape]:
        piece = self._piece
        for bar in range(piece.bar_index(start), piece.bar_index(end) + 1):
            x = self._x_at(float(piece.bar_times[bar]), now) - 0.45 * self._note_width
            yield Box((x, FIRST_LINE_Y), (x, _line_y(STRINGS)), DIM_TEXT, margin=0.6)
            yield Label(str(piece.bar_numbers[bar]), (x, FIRST_LINE_Y), 13, DIM_TEXT, (0.5, 1), (0, -10))

    def _draw_chord_names(self, now: float, start: float, end: float) -> Iterator[Shape]:
        changes = self._chord_changes
        for time, name in changes[bisect_left(changes, (start, "")) : bisect_left(changes, (end, ""))]:
            yield Label(name, (self._x_at(time, now), STAFF_TOP), 18, AMBER, (0, 0), (-5, 8), "bold")

    def _draw_note(self, note: Note, now: float) -> Iterator[Shape]:
        """A note's fret number, counted from the capo as in any tab, with its finger and techniques beside it."""
        _, y = centre = self._x_at(note.time, now), _line_y(note.string)
        is_flawed, is_sounding = (note.time, note.string) in self._flawed, note.time <= now + 1e-6 < note.end
        colour, opacity = RED if is_flawed else FINGER_COLOURS[note.finger], 0.45 if note.end <= now else 1
        fret = "x" if note.touch == "dead" else str(note.fret - self._piece.open_frets[note.string - 1])
        if is_sounding:
            yield Box(centre, (self._x_at(note.end, now), y), _fade(colour, 0.55), margin=1)
        yield Disc(centre, 11 if is_sounding else 6 + 2.5 * len(fret), colour if is_sounding else BACKGROUND)
        fret_colour = BACKGROUND if is_sounding else RED if is_flawed else _fade(TEXT, opacity)
        yield Label(fret, centre, 18, fret_colour, (0.5, 0.5), font="bold")
        offset = 12 if is_sounding else 2.5 + 4.5 * len(fret)
        if note.finger:
            if self._pinned and locate_note(self._piece, note) in self._pinned:
                yield Disc(centre, 7, _fade(colour, opacity), (offset + 3.5, -8), outline=1.2)
            yield Label(str(note.finger), centre, 13, _fade(colour, opacity), (0, 0.5), (offset, -8), "bold")
        if symbols := _technique_symbols(note):
            yield Label(symbols, centre, 14, DIM_TEXT, (0, 0.5), (offset, 7))
        if note.attack in ("hammer", "pull"):
            yield Label(note.attack[0], centre, 14, DIM_TEXT, (1, 0.5), (-offset, 7))

    def _draw_tuning(self) -> Iterator[Shape]:
        for string, pitch in enumerate(self._piece.tuning, 1):
            yield Label(pitch_name(pitch), (MARGIN_WIDTH / 2, _line_y(string)), 15, DIM_TEXT, (0.5, 0.5))


def draw_captions(piece: Piece, chord_name: str, problem: str) -> list[Shape]:
    """The title, tempo, capo and current chord at the top left, and the current bar's problem above the staff."""
    title = piece.title[:59] + "…" if len(piece.title) > 60 else piece.title
    details = [
        f"{piece.tempo:.0f} bpm",
        f"capo {piece.capo}" if piece.capo else "",
        f"partial capo {max(piece.open_frets)}" if piece.partial_capo else "",
        "rhythm guessed" if piece.is_rhythm_guessed else "",
    ]
    return [
        Label(title, (0, 0), 24, TEXT, offset=(28, 22), font="bold"),
        Label("  ·  ".join(filter(None, details)), (0, 0), 16, DIM_TEXT, offset=(28, 54)),
        Label(chord_name, (0, 0), 52, AMBER, offset=(26, 84), font="bold"),
        Label(problem, (1, STAFF_TOP), 17, RED, (1, 1), (-24, -14)),
    ]


def loop_cue(piece: Piece, key: str, cue: Cue) -> Cue:
    """The cue after a looping key. K loops the bar at the playhead; [ and ] move the loop's start or end to it."""
    start, end = _bar_span(piece, cue.time)
    loop_start, loop_end = cue.loop or (start, end)
    return Cue(cue.time, (min(loop_start, start) if key == "]" else start, max(loop_end, end) if key == "[" else end))


def _bar_span(piece: Piece, time: float) -> tuple[float, float]:
    index, edges = piece.bar_index(time + 1e-4), piece.bar_edges
    return edges[index], edges[index + 1]


def _line_y(string: int) -> float:
    return FIRST_LINE_Y + LINE_SPACING * (string - 1)


def _fade(colour: SRGBA, opacity: float) -> SRGBA:
    return *colour[:3], opacity


def _technique_symbols(note: Note) -> str:
    """The tab symbols for a note's bend (sized in whole tones), slide, vibrato and natural harmonic."""
    bend = max((semitones for _, semitones in note.bend), default=0)
    bend_symbol = "b" + {1: "½", 2: "", 3: "1½"}.get(round(bend), f"{bend / 2:g}") if bend else ""
    symbols = {"/": note.slide > 0, "\\": note.slide < 0, "~": note.vibrato, "nh": note.touch == "harmonic"}
    return bend_symbol + "".join(symbol for symbol, applies in symbols.items() if applies)
