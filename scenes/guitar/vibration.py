"""The strings as they are seen: pressed, pushed aside and ringing. See shaders/string.vert."""

from bisect import bisect_right

import numpy as np

from scenes.guitar.expression import LET_GO, pushes, semitones
from scenes.guitar.neck import FRET_HEIGHT, FRET_X, GAUGES, MM, STRING_ENDS, STRINGS
from scenes.guitar.piece import Note, Piece
from scenes.guitar.strokes import struck_at
from viewer.scene.frame import Sheets

SWING = 1.9 * MM  # of the thickest string, struck hard
FADE = 0.75  # seconds, to a third
DAMPED = 0.04  # likewise, once the note is over
CLOSEST = 3.5 * MM  # that a bent string comes to the next before it pushes that along too


class Strings:
    def __init__(self, piece: Piece) -> None:
        self._open_frets = piece.open_frets
        self._struck = struck_at(piece)
        self._notes = [[note for note in piece.notes if note.string == string + 1] for string in range(STRINGS)]

    def sheets(self, time: float, to_world: np.ndarray) -> Sheets:
        states = np.array([self._state(*string, time) for string in zip(self._notes, self._open_frets, strict=True)])
        stops, pushed, swings = states.T
        bent = int(np.abs(pushed).argmax())
        way, spacing = int(np.sign(pushed[bent])), np.diff(STRING_ENDS[:2, :, 2].mean(axis=1))[0] - CLOSEST
        ahead = (np.arange(STRINGS) - bent) * way
        pushed = np.where(ahead > 0, way * np.maximum(abs(pushed[bent]) - ahead * spacing, 0), pushed)
        places = np.where(ahead > 0, stops[bent], stops)  # of the push
        table = np.column_stack(
            [STRING_ENDS[:, 0], GAUGES / 2, STRING_ENDS[:, 1], swings, stops, FRET_HEIGHT + GAUGES / 2, places, pushed]
        )
        return Sheets("string", STRINGS, (1, 60), (1, 30), table, {"to_world": to_world, "time": time % 60})

    def _state(self, notes: list[Note], capo: int, time: float) -> tuple[float, float, float]:
        """Where along the neck a string is stopped, how far it is pushed, and how widely it swings."""
        index = bisect_right(notes, time, key=self._struck.__getitem__) - 1
        near = [note for note in notes[max(index, 0) : index + 2] if note.time - LET_GO < time < note.end + LET_GO]
        moved = (float(np.interp(time, *pushes(note))) for note in near if note.finger and (note.bend or note.vibrato))
        pushed, stop, swing = max(moved, key=abs, default=0), capo, 0.0
        if near and near[0].touch != "harmonic":
            stop = near[0].fret + (round(semitones(near[0], np.array([time]))[0]) if near[0].slide else 0)
        if index >= 0:
            note = notes[index]
            fading = (time - self._struck[note]) / FADE + max(time - note.end, 0) / DAMPED
            swing = (
                SWING
                * (0.5 + note.string / 12)
                * note.strength
                * np.exp(-fading)
                * (1 if note.touch == "plain" else 0.4)
            )
        return FRET_X[min(max(stop, 0), len(FRET_X) - 1)], pushed, swing
