"""From the settings to a fingered piece, and that as a table."""

import logging
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from scenes.guitar.fingering.guitarist import Guitarist
from scenes.guitar.fingering.search import Fingering, finger_piece
from scenes.guitar.fingering.strings import with_strings
from scenes.guitar.piece import Piece
from scenes.guitar.pins import with_pins
from scenes.guitar.repertoire import BUILT_IN, BuiltIn
from scenes.guitar.settings import FINGER_NAMES, GuitarSettings
from scenes.guitar.tabs.reading import read_pasted, read_tab
from scenes.guitar.tempo import at_tempo, on_beats
from viewer.music.beats import Beats

log = logging.getLogger(__name__)

MOST_WARNINGS = 20


def arrange(settings: GuitarSettings, recording: Beats | None = None) -> Fingering:
    piece = _read(settings)
    if recording is not None:
        piece = on_beats(piece, recording, settings.start_bar)
    elif settings.bpm != "auto":
        piece = at_tempo(piece, settings.bpm)
    return finger_piece(with_pins(with_strings(piece, settings.transpose), settings.pinned()), _guitarist(settings))


def table(settings: GuitarSettings) -> Iterator[str]:
    """Lines of TSV. What cannot be played is logged."""
    fingering = arrange(settings)
    problems = list(dict.fromkeys((flaw.bar, flaw.problem) for flaw in fingering.flaws))
    for bar, problem in problems[:MOST_WARNINGS]:
        log.warning(f"Bar {bar}: {problem}.")
    if rest := sorted({bar for bar, _ in problems[MOST_WARNINGS:]}):
        log.warning(f"These bars cannot be played as written either: {', '.join(map(str, rest))}.")
    yield "time\tduration\tstring\tfret\tfinger\ttechnique"
    for note in fingering.piece.notes:
        yield f"{note.time:.4f}\t{note.duration:.4f}\t{note.string}\t{note.fret}\t{note.finger}\t{note.technique}"


def facts(path: Path) -> dict[str, Any]:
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


def _read(settings: GuitarSettings) -> Piece:
    track = None if settings.track == "auto" else settings.track
    if settings.text.strip():
        return read_pasted(settings.text, track)
    if settings.tab:
        return read_tab(settings.tab, track)
    built_in = BUILT_IN[settings.piece]
    return replace(read_tab(built_in.file), title=built_in.title, is_rhythm_guessed=False)  # their spacing is exact


def _guitarist(settings: GuitarSettings) -> Guitarist:
    """An exercise has its own way of playing, unless the user has chosen one."""
    exercise = BUILT_IN[settings.piece] if settings.is_built_in else BuiltIn("", "")
    index, middle, ring, little = settings.finger_costs
    return Guitarist(
        hand_size=settings.hand_size,
        disabled=frozenset([FINGER_NAMES.index(name) + 1 for name in settings.without] or exercise.without),
        finger_costs=(index, middle, ring, little),
        wrist_cost=settings.wrist_cost,
        stretch_cost=settings.stretch_cost,
        read_ahead=exercise.read_ahead if settings.read_ahead == "auto" else settings.read_ahead,
    )
