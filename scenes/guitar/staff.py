"""The tab that scrolls under the picture, and the words over it."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence

import numpy as np

from scenes.guitar.neck import STRINGS
from scenes.guitar.piece import Note, Piece, pitch_name
from scenes.guitar.pins import Spot, spot_of
from viewer.scene.frame import Box, Disc, Ink, Label, Shape

# Across and down the picture, from 0 to 1.
TOP, FIRST_ROW, ROW = 0.745, 0.822, 0.0295
LEFT, PLAYHEAD = 0.045, 0.3
NOTE_WIDTH, UPRIGHT_NOTE_WIDTH = 0.035, 0.055
ROOM = (1, 620)  # points, under which the frets on neighbouring strings would touch

PAPER: Ink = (0.058, 0.046, 0.042, 1)
LINE: Ink = (0.27, 0.225, 0.2, 1)
MUTED: Ink = (0.62, 0.55, 0.49, 1)
TEXT: Ink = (0.97, 0.93, 0.87, 1)
AMBER: Ink = (1, 0.74, 0.36, 1)
RED: Ink = (1, 0.33, 0.3, 1)
FINGER_INKS: tuple[Ink, ...] = (TEXT, (1, 0.68, 0.24, 1), (0.42, 0.76, 1, 1), (1, 0.96, 0.55, 1), (0.88, 0.6, 0.84, 1))
"""With no green, which many cannot tell from the amber or from a flaw's red. Each note also has its finger's number."""


class Staff:
    def __init__(
        self,
        piece: Piece,
        flaws: Sequence[tuple[float, int]],
        chords: list[tuple[float, str]],
        pins: set[Spot],
        note_width: float = NOTE_WIDTH,
    ) -> None:
        """`flaws` are the times and strings of notes that are not played as written."""
        self._piece, self._flaws, self._chords, self._pins = piece, set(flaws), chords, pins
        self._times = [note.time for note in piece.notes]
        gaps = np.diff(self._times)
        short = np.percentile(gaps[gaps > 0.04], 12) if (gaps > 0.04).any() else 0.5
        self._note_width = note_width
        self._speed = note_width / float(np.clip(short, 0.07, 0.45))  # widths of the picture a second

    def shapes(self, time: float) -> list[Shape]:
        start, end = (self.time_at(across, time) for across in (0.02, 1.03))
        last_row, shown = (
            _row(STRINGS),
            self._piece.notes[bisect_left(self._times, start) : bisect_right(self._times, end)],
        )
        return [
            *(Box((0, _row(string)), (1, _row(string)), LINE, margin=0.6) for string in range(1, STRINGS + 1)),
            *self._bars(time, start, end),
            Box((PLAYHEAD, FIRST_ROW - 0.02), (PLAYHEAD, last_row + 0.018), (*AMBER[:3], 0.75), margin=1),
            *(shape for note in shown for shape in self._note(note, time)),
            *self._chord_names(time, start, end),
            Box((0, TOP + 0.004), (LEFT, 1), PAPER),
            *self._tuning(),
        ]

    def time_at(self, across: float, time: float) -> float:
        return time + (across - PLAYHEAD) / self._speed

    def nearest(self, across: float, down: float, time: float) -> Note:
        return min(
            self._piece.notes,
            key=lambda it: abs(self._across(it.time, time) - across) + abs(_row(it.string) - down) / 4,
        )

    def _across(self, moment: float, time: float) -> float:
        return PLAYHEAD + (moment - time) * self._speed

    def _bars(self, time: float, start: float, end: float) -> Iterator[Shape]:
        piece = self._piece
        for bar in range(piece.bar_index(start), piece.bar_index(end) + 1):
            x = self._across(float(piece.bar_times[bar]), time) - 0.45 * self._note_width
            yield Box((x, FIRST_ROW), (x, _row(STRINGS)), MUTED, margin=0.6)
            yield Label(str(piece.bar_numbers[bar]), (x, FIRST_ROW), 13, MUTED, (0.5, 1), (0, -10))

    def _chord_names(self, time: float, start: float, end: float) -> Iterator[Shape]:
        for moment, name in self._chords[bisect_left(self._chords, (start, "")) : bisect_left(self._chords, (end, ""))]:
            yield Label(name, (self._across(moment, time), TOP), 18, AMBER, (0, 0), (-5, 8), "bold")

    def _note(self, note: Note, time: float) -> Iterator[Shape]:
        """Its fret, counted from the capo as tabs do, and its finger above that."""
        _, y = place = self._across(note.time, time), _row(note.string)
        is_flawed, is_sounding = (note.time, note.string) in self._flaws, note.time <= time + 1e-6 < note.end
        colour = RED if is_flawed else FINGER_INKS[note.finger]
        ink = (*colour[:3], 0.45 if note.end <= time else 1)
        fret = "x" if note.touch == "dead" else str(note.fret - self._piece.open_frets[note.string - 1])
        if is_sounding:
            yield Box(place, (self._across(note.end, time), y), (*colour[:3], 0.55), margin=1)
        yield Disc(place, 11 if is_sounding else 6 + 2.5 * len(fret), colour if is_sounding else PAPER)
        yield Label(
            fret,
            place,
            18,
            PAPER if is_sounding else RED if is_flawed else (*TEXT[:3], ink[3]),
            (0.5, 0.5),
            font="bold",
        )
        reach = 12 if is_sounding else 2.5 + 4.5 * len(fret)
        if note.finger:
            if self._pins and spot_of(self._piece, note) in self._pins:
                yield Disc(place, 7, ink, (reach + 3.5, -8), outline=1.2)
            yield Label(str(note.finger), place, 13, ink, (0, 0.5), (reach, -8), "bold")
        if sign := _sign(note):
            yield Label(sign, place, 14, MUTED, (0, 0.5), (reach, 7))
        if note.attack in ("hammer", "pull"):
            yield Label(note.attack[0], place, 14, MUTED, (1, 0.5), (-reach, 7))

    def _tuning(self) -> Iterator[Shape]:
        for string, pitch in enumerate(self._piece.tuning, 1):
            yield Label(pitch_name(pitch), (LEFT / 2, _row(string)), 15, MUTED, (0.5, 0.5))


def heading(piece: Piece, chord: str, problem: str) -> list[Shape]:
    remarks = [
        f"{piece.tempo:.0f} bpm",
        *[f"capo {piece.capo}"] * bool(piece.capo),
        *[f"partial capo {max(piece.open_frets)}"] * bool(piece.partial_capo),
        *["rhythm guessed"] * piece.is_rhythm_guessed,
    ]
    return [
        Label(
            piece.title[:59] + "…" if len(piece.title) > 60 else piece.title,
            (0, 0),
            24,
            TEXT,
            shift=(28, 22),
            font="bold",
        ),
        Label("  ·  ".join(remarks), (0, 0), 16, MUTED, shift=(28, 54)),
        Label(chord, (0, 0), 52, AMBER, shift=(26, 84), font="bold"),
        Label(problem, (1, TOP), 17, RED, (1, 1), (-24, -14)),
    ]


def _row(string: int) -> float:
    return FIRST_ROW + ROW * (string - 1)


def _sign(note: Note) -> str:
    bend = max((amount for _, amount in note.bend), default=0)
    signs = {
        "b" + {1: "½", 2: "", 3: "1½"}.get(round(bend), f"{bend / 2:g}"): bend,
        "/": note.slide > 0,
        "\\": note.slide < 0,
    }
    signs |= {"~": note.vibrato, "nh": note.touch == "harmonic"}
    return "".join(sign for sign, applies in signs.items() if applies)
