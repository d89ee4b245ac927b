"""The strings' visible motion: pressed to a fret, pushed aside by bends, and vibrating. string.vert draws it."""

from bisect import bisect_right

import numpy as np

from scenes.guitar.articulation import PUSH_RAMP, pitch_offsets, push_curve, strike_times
from scenes.guitar.neck import FRET_HEIGHT, FRET_X, GAUGES, MM, STRING_ENDS, STRINGS
from scenes.guitar.piece import Note, Piece
from viewer.scene.frame import Sheets

MAX_AMPLITUDE = 1.9 * MM  # of the thickest string, struck hard
DECAY_TIME = 0.75  # the amplitude's time constant while a note lasts, in seconds
DAMPING_TIME = 0.04  # a further time constant once the note has ended
MIN_STRING_GAP = 3.5 * MM  # a bent string that comes this near to the next pushes it along


class StringMotion:
    """The state of all six strings at any song time, for a fingered piece."""

    def __init__(self, piece: Piece) -> None:
        self._open_frets = piece.open_frets
        self._strike_times = strike_times(piece)
        self._notes = [[note for note in piece.notes if note.string == string + 1] for string in range(STRINGS)]

    def draw(self, time: float, to_world: np.ndarray) -> Sheets:
        """The strings, with a table of their states for the shader. `to_world` (3, 3) maps from guitar space."""
        states = [self._state(notes, fret, time) for notes, fret in zip(self._notes, self._open_frets, strict=True)]
        stop_xs, pushes, amplitudes = np.array(states).T

        # The string that is bent furthest pushes along those in its way.
        bent = int(np.abs(pushes).argmax())
        direction = int(np.sign(pushes[bent]))
        slack = np.diff(STRING_ENDS[:2, :, 2].mean(axis=1))[0] - MIN_STRING_GAP
        ahead = (np.arange(STRINGS) - bent) * direction
        pushes = np.where(ahead > 0, direction * np.maximum(abs(pushes[bent]) - ahead * slack, 0), pushes)
        push_xs = np.where(ahead > 0, stop_xs[bent], stop_xs)

        nuts, bridges, radii = STRING_ENDS[:, 0], STRING_ENDS[:, 1], GAUGES / 2
        table = np.column_stack([nuts, radii, bridges, amplitudes, stop_xs, FRET_HEIGHT + radii, push_xs, pushes])
        return Sheets("string", STRINGS, (1, 60), (1, 30), table, {"to_world": to_world, "time": time % 60})

    def _state(self, notes: list[Note], open_fret: int, time: float) -> tuple[float, float, float]:
        """The x at which one string is stopped, its sideways push, and its amplitude, all in metres."""
        latest = bisect_right(notes, time, key=self._strike_times.__getitem__) - 1
        nearby = notes[max(latest, 0) : latest + 2]
        held = [note for note in nearby if note.time - PUSH_RAMP < time < note.end + PUSH_RAMP]
        bent = (note for note in held if note.finger and (note.bend or note.vibrato))
        push = max((float(np.interp(time, *push_curve(note))) for note in bent), key=abs, default=0)
        fret, amplitude = open_fret, 0.0
        if held and held[0].touch != "harmonic":
            fret = held[0].fret + (round(pitch_offsets(held[0], np.array([time]))[0]) if held[0].slide else 0)
        if latest >= 0:
            note = notes[latest]
            decay = (time - self._strike_times[note]) / DECAY_TIME + max(time - note.end, 0) / DAMPING_TIME
            amplitude = MAX_AMPLITUDE * (0.5 + note.string / 12) * note.strength * np.exp(-decay)
            amplitude *= 1 if note.touch == "plain" else 0.4
        return FRET_X[min(max(fret, 0), len(FRET_X) - 1)], push, amplitude
