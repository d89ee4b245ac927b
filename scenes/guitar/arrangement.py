"""From the settings to a fingered piece, and the output of the `fingering` and `info` commands."""

import logging
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from scenes.guitar.fingering.guitarist import Guitarist
from scenes.guitar.fingering.search import Fingering, finger_piece
from scenes.guitar.fingering.strings import assign_strings
from scenes.guitar.piece import FINGER_NAMES, Piece
from scenes.guitar.pins import apply_pins
from scenes.guitar.settings import BUILT_IN_PIECES, BuiltInPiece, GuitarSettings
from scenes.guitar.tabs.reading import read_pasted, read_tab
from viewer.errors import UserError
from viewer.music.beats import Beats
from viewer.music.sound import MAX_SONG_SECONDS

log = logging.getLogger(__name__)

MAX_WARNINGS = 20  # further flaws are listed by bar alone


def arrange(settings: GuitarSettings, recording_beats: Beats | None = None) -> Fingering:
    """Reads, retimes, transposes, pins and fingers the settings' piece. A recording's beats set its timing if given."""
    piece = _read_piece(settings)
    if recording_beats is not None:
        piece = align_to_beats(piece, recording_beats, settings.start_bar)
    elif settings.bpm != "auto":
        piece = change_tempo(piece, settings.bpm)
    piece = apply_pins(assign_strings(piece, settings.transpose), settings.pins)
    return finger_piece(piece, _guitarist(settings))


def fingering_table(settings: GuitarSettings) -> Iterator[str]:
    """The lines of TSV that `beatstage fingering` prints. What cannot be played is logged as warnings."""
    fingering = arrange(settings)
    problems = list(dict.fromkeys((flaw.bar, flaw.problem) for flaw in fingering.flaws))
    for bar, problem in problems[:MAX_WARNINGS]:
        log.warning(f"Bar {bar}: {problem}.")
    if other_bars := sorted({bar for bar, _ in problems[MAX_WARNINGS:]}):
        log.warning(f"These bars cannot be played as written either: {', '.join(map(str, other_bars))}.")
    yield "time\tduration\tstring\tfret\tfinger\ttechnique"
    for note in fingering.piece.notes:
        yield f"{note.time:.4f}\t{note.duration:.4f}\t{note.string}\t{note.fret}\t{note.finger}\t{note.technique}"


def describe_tab(path: Path) -> dict[str, Any]:
    """What `beatstage info` reports about a tab."""
    piece = read_tab(path)
    return {
        "kind": "tab",
        "title": piece.title,
        "tracks": list(piece.tracks),
        "track": piece.track,
        "notes": len(piece.notes),
        "bars": len(piece.bar_times),
        "duration": piece.duration,
        "tempo": piece.tempo,
        "rhythm": "guessed" if piece.is_rhythm_guessed else "written",
        "tuning": piece.tuning_name,
        "capo": piece.capo,
        **({"partial_capo": list(reversed(piece.open_frets))} if piece.partial_capo else {}),
    }


def change_tempo(piece: Piece, tempo: float) -> Piece:
    """Scales a piece in time so that it opens at `tempo`. Later changes of tempo keep their proportions."""
    return _warp_time(replace(piece, tempo=tempo), lambda times: times * piece.tempo / tempo)


def align_to_beats(piece: Piece, beats: Beats, start_bar: int) -> Piece:
    """Warps a piece beat for beat onto a recording, with its first downbeat on that of the recording's `start_bar`.

    Past the recording's last beat, the last tempo holds.
    """
    downbeats = np.flatnonzero(beats.positions == 1)
    if len(beats) < 2 or start_bar > max(len(downbeats), 1):
        raise UserError(f"The recording has no bar {start_bar}. Lower --start-bar, or give its beats with --beats.")
    pick_up_beats = int(np.argmax(piece.beats.positions == 1))
    first_beat = (downbeats[start_bar - 1] if len(downbeats) else 0) - pick_up_beats
    while (beat_times := _beats_to_seconds(first_beat + np.arange(len(piece.beats)), beats.times))[0] < 0:
        first_beat += beats.per_bar  # a pick-up cannot start before the recording does
    tempo = piece.tempo * piece.beats.times[-1] / (beat_times[-1] - beat_times[0])
    return _warp_time(replace(piece, tempo=tempo), lambda times: _beats_to_seconds(piece.beats_at(times), beat_times))


def _beats_to_seconds(beats: np.ndarray, beat_times: np.ndarray) -> np.ndarray:
    """The times of fractional beats, extrapolated outside `beat_times` at the tempo of its nearer end."""
    before = np.minimum(beats, 0) * (beat_times[1] - beat_times[0])
    after = np.maximum(beats - (len(beat_times) - 1), 0) * (beat_times[-1] - beat_times[-2])
    return np.interp(beats, np.arange(len(beat_times)), beat_times) + before + after


def _warp_time(piece: Piece, warp: Callable[[np.ndarray], np.ndarray]) -> Piece:
    """Maps the times of all notes, beats and bars through `warp`."""
    spans = warp(np.array([(note.time, note.end) for note in piece.notes]))
    if spans.max() > MAX_SONG_SECONDS:
        raise UserError(f"At this tempo the piece would last over {MAX_SONG_SECONDS // 3600} hours. Play it faster.")
    timed = zip(piece.notes, spans.tolist(), strict=True)
    notes = (replace(note, time=start, duration=end - start) for note, (start, end) in timed)
    beats = Beats(warp(piece.beats.times), piece.beats.positions)
    return replace(piece, notes=tuple(notes), beats=beats, bar_times=warp(piece.bar_times))


def _read_piece(settings: GuitarSettings) -> Piece:
    """The pasted tab, or else the file, or else the built-in piece."""
    track = None if settings.track == "auto" else settings.track
    if settings.text.strip():
        return read_pasted(settings.text, track)
    if settings.tab:
        return read_tab(settings.tab, track)
    built_in = BUILT_IN_PIECES[settings.piece]
    return replace(read_tab(built_in.file), title=built_in.title, is_rhythm_guessed=False)  # its spacing is exact


def _guitarist(settings: GuitarSettings) -> Guitarist:
    """The guitarist of the settings. A built-in exercise's limits apply where the user has set none."""
    exercise = BUILT_IN_PIECES[settings.piece] if settings.is_built_in else BuiltInPiece("", "")
    index, middle, ring, little = settings.finger_costs
    return Guitarist(
        hand_size=settings.hand_size,
        disabled=frozenset([FINGER_NAMES.index(name) + 1 for name in settings.without] or exercise.disabled),
        finger_costs=(index, middle, ring, little),
        wrist_cost=settings.wrist_cost,
        stretch_cost=settings.stretch_cost,
        read_ahead=exercise.read_ahead if settings.read_ahead == "auto" else settings.read_ahead,
    )
