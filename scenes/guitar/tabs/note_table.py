"""Reads a table of notes, such as `beatstage fingering` prints: time, duration, string, fret, finger and technique."""

import csv
import math
import re
import unicodedata
from collections.abc import Iterator
from itertools import islice, pairwise
from pathlib import Path
from typing import NamedTuple

import numpy as np

from scenes.guitar.neck import STANDARD_TUNING, STRINGS
from scenes.guitar.piece import UNPLAYABLE, Attack, Piece, Touch
from scenes.guitar.tabs.articulation import merge_unisons, sort_notes, to_played_note
from scenes.guitar.tabs.limits import MAX_NOTES, BadTabError, check_count, check_duration, damage_error
from scenes.guitar.tabs.score import MAX_FRET, TabNote, missing_track_error
from viewer.errors import quote
from viewer.motion.formats.cells import NumberParser
from viewer.music.beats import Beats

REQUIRED_COLUMNS = ("time", "duration", "string", "fret")
MAX_HEADER_LINE = 20
_ATTACKS: tuple[Attack, ...] = ("down", "up", "hammer", "pull", "slid")
_TOUCHES: tuple[Touch, ...] = ("muted", "dead")
_INTEGER_RANGES = {"string": (1, STRINGS), "fret": (0, MAX_FRET), "finger": (0, 4)}


class TableHeader(NamedTuple):
    """The row that names a table's columns."""

    line: int  # from 1
    delimiter: str
    columns: list[str]


def find_table_header(lines: list[str]) -> TableHeader | None:
    """The first row that names three required columns. If spaces divide it, it may have only two other words."""
    for line, text in enumerate(lines[:MAX_HEADER_LINE], 1):
        for delimiter in "\t;,| ":
            cells = next(csv.reader([text[:1000].strip(" ")], delimiter=delimiter, skipinitialspace=True), [])
            columns = list(map(_first_word, cells))
            found = len(set(columns) & set(REQUIRED_COLUMNS))
            if found >= 3 and (delimiter != " " or len(columns) <= found + 2):
                return TableHeader(line, delimiter, columns)
    return None


def read_note_table(lines: list[str], header: TableHeader, source: Path, track: int | None) -> Piece:
    """The piece in a table, in standard tuning. Its times are seconds and are kept exactly; its tempo is a guess."""
    if track not in (None, 1):
        raise missing_track_error(track or 0, ["Guitar"])
    for column in REQUIRED_COLUMNS:
        if header.columns.count(column) != 1:
            required = " ".join(REQUIRED_COLUMNS)
            raise BadTabError(f"the header needs one {column} column. Write: {required}.", header.line)
    rows = list(islice(_note_rows(lines, header), MAX_NOTES + 1))
    check_count(len(rows), MAX_NOTES, "notes")
    if not rows:
        raise BadTabError("there are no notes under the header. Write one on each line.", header.line)
    numbers = NumberParser((row.get(column, "") for _, row in rows for column in ("time", "duration")), source)
    written = sorted((_parse_row(row, line, numbers) for line, row in rows), key=lambda note: note.start)
    played: list[TabNote] = []
    for string in range(1, STRINGS + 1):
        on_string = merge_unisons([note for note in written if note.string == string])
        for note, next_note in pairwise(on_string):
            if note.end > next_note.start + 1e-9:
                note.length = next_note.start - note.start
            if note.slide and next_note.fret and next_note.fret != note.fret:
                note.slide = next_note.fret - note.fret
        played += on_string
    notes = sort_notes(to_played_note(note, note.start, note.length, STANDARD_TUNING, 0) for note in played)
    tempo = _guess_tempo(np.unique([note.time for note in notes]))
    beats = Beats.from_tempo(math.ceil(max(note.end for note in notes) * tempo / 60) + 1, tempo, 4)
    bar_times = beats.times[:-1:4]
    return Piece("", notes, beats, bar_times, np.arange(len(bar_times)) + 1, tempo, tracks=("Guitar",))


def _first_word(cell: str) -> str:
    """A cell's first word in lower case, which drops a unit such as (s)."""
    word = re.search(r"[a-z]+", unicodedata.normalize("NFKC", cell).lower())
    return word[0] if word else ""


def _note_rows(lines: list[str], header: TableHeader) -> Iterator[tuple[int, dict[str, str]]]:
    """Each note's line number and cells. Skips comments, rules, unplayable notes, and the headers of joined tables."""
    texts = (text.strip(" ") + "\n" for text in lines[header.line :])
    reader = csv.reader(texts, delimiter=header.delimiter, skipinitialspace=True, strict=True)
    try:
        for cells in reader:
            row = dict(zip(header.columns, cells, strict=False))
            is_comment = not "".join(cells).strip(" -`") or cells[0].startswith("# ")
            is_unplayable = _first_word(row.get("technique", "")) == UNPLAYABLE
            if not (is_comment or is_unplayable or _first_word(row.get("time", "")) == "time"):
                yield header.line + reader.line_num, row
    except csv.Error:
        raise damage_error("a quotation mark is out of place", header.line + reader.line_num) from None


def _parse_row(row: dict[str, str], line: int, numbers: NumberParser) -> TabNote:
    """A row's note, whose start and length are in seconds. A thumb, T or P, leaves the finger to be chosen."""
    values = {column: numbers.read(row.get(column, ""), line) for column in REQUIRED_COLUMNS}
    finger = row.get("finger", "").strip()
    values["finger"] = 0 if finger.upper() in ("T", "P") else np.nan_to_num(numbers.read(finger, line))
    for column, value in values.items():
        if math.isnan(value):
            raise BadTabError(f"this note has no {column}. Fill it in, or remove the row.", line)
        if column in _INTEGER_RANGES:
            low, high = _INTEGER_RANGES[column]
            if not (value == int(value) and low <= value <= high):
                remedy = f"Give a whole number from {low} to {high}"
                raise BadTabError(f"{quote(row[column])} is no {column}. {remedy}.", line)
    if values["time"] < 0 or values["duration"] <= 0:
        raise BadTabError("a note starts at 0 s or later, and lasts longer than 0 s. Correct this one.", line)
    check_duration(values["time"] + values["duration"], line)
    note = TabNote(values["time"], values["duration"])
    note.string, note.fret, note.finger = int(values["string"]), int(values["fret"]), int(values["finger"])

    technique = _first_word(row.get("technique", ""))
    note.attack = next((attack for attack in _ATTACKS if attack == technique), "pluck")
    note.touch = next((touch for touch in _TOUCHES if touch == technique), "plain")
    note.vibrato = technique == "vibrato"
    if technique == "harmonic":
        note.make_harmonic()
    elif technique == "bend":  # by a whole tone
        note.bend = (0, 0), (0.4, 2), (1, 2)
    elif technique == "slide":  # by two frets, unless a later note gives it a target
        note.slide = -2 if note.fret > 2 else 2
    return note


def _guess_tempo(onsets: np.ndarray) -> float:
    """The tempo from 70 to 140 at which the median gap between onsets, in seconds, is a beat times a power of two."""
    gaps = np.sort(np.diff(onsets))
    tempo = 60 / max(gaps[len(gaps) // 2], 0.01) if len(gaps) else 120
    return round(float(tempo / 2 ** math.floor(math.log2(tempo / 70))), 2)
