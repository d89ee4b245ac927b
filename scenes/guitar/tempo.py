"""Moves a piece in time: to another tempo, or onto the beats of a recording."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from scenes.guitar.piece import Piece
from viewer.errors import UserError
from viewer.music.beats import Beats
from viewer.music.sound import MAX_SECONDS


def at_tempo(piece: Piece, tempo: float) -> Piece:
    """Changes of tempo keep their proportions."""
    return _retimed(replace(piece, tempo=tempo), lambda times: times * piece.tempo / tempo)


def on_beats(piece: Piece, beats: Beats, start_bar: int) -> Piece:
    """Beat for beat, with the piece's first downbeat on that of `start_bar`. Past the last, the tempo holds."""
    downbeats = np.flatnonzero(beats.positions == 1)
    if len(beats) < 2 or start_bar > max(len(downbeats), 1):
        raise UserError(f"The recording has no bar {start_bar}. Lower --start-bar, or give its beats with --beats.")
    pick_up = int(np.argmax(piece.beats.positions == 1))
    first = (downbeats[start_bar - 1] if len(downbeats) else 0) - pick_up
    while (counted := _continued(beats.times, first + np.arange(len(piece.beats))))[0] < 0:
        first += beats.per_bar  # a pick-up cannot start before the recording does
    own = piece.beats.times
    moved = replace(piece, tempo=piece.tempo * own[-1] / (counted[-1] - counted[0]))
    return _retimed(moved, lambda times: _continued(counted, np.interp(times, own, np.arange(len(own)))))


def _continued(times: np.ndarray, places: np.ndarray) -> np.ndarray:
    """The times of fractional beats, even outside those that are known."""
    last = len(times) - 1
    before, after = (
        np.minimum(places, 0) * (times[1] - times[0]),
        np.maximum(places - last, 0) * (times[-1] - times[-2]),
    )
    return np.interp(places, np.arange(len(times)), times) + before + after


def _retimed(piece: Piece, moved: Callable[[np.ndarray], np.ndarray]) -> Piece:
    spans = moved(np.array([(note.time, note.end) for note in piece.notes]))
    if spans.max() > MAX_SECONDS:
        raise UserError(f"At this tempo the piece would last over {MAX_SECONDS // 3600} hours. Play it faster.")
    notes = (
        replace(note, time=start, duration=end - start)
        for note, (start, end) in zip(piece.notes, spans.tolist(), strict=True)
    )
    beats = Beats(moved(piece.beats.times), piece.beats.positions)
    return replace(piece, notes=tuple(notes), beats=beats, bar_times=moved(piece.bar_times))
