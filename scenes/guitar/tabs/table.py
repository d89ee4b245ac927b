"""Reads the table that `beatstage fingering` prints: time, duration, string, fret, and maybe finger and technique."""

import csv
import math
import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice, pairwise
from pathlib import Path

import numpy as np

from scenes.guitar.neck import STANDARD_TUNING, STRINGS
from scenes.guitar.piece import LEFT_OUT, Attack, Piece, Touch
from scenes.guitar.tabs.limits import MAX_FRET, MAX_NOTES, TabError, check_count, check_seconds, damaged
from scenes.guitar.tabs.phrasing import sounded, without_doubles
from scenes.guitar.tabs.score import FULL_BEND, Written, no_such_track
from scenes.guitar.tabs.timing import in_order
from viewer.errors import quoted
from viewer.motion.formats.cells import Numbers
from viewer.music.beats import Beats

NEEDED = ("time", "duration", "string", "fret")
HEADER_LINES = 20
_ATTACKS: tuple[Attack, ...] = ("down", "up", "hammer", "pull", "slid")
_TOUCHES: tuple[Touch, ...] = ("muted", "dead")
_RANGES = {"string": (1, STRINGS), "fret": (0, MAX_FRET), "finger": (0, 4)}


@dataclass(frozen=True)
class Header:
    line: int
    delimiter: str
    names: list[str]


def find_header(lines: list[str]) -> Header | None:
    """The first row that names most of the needed columns, and little else."""
    for line, text in enumerate(lines[:HEADER_LINES], 1):
        for delimiter in "\t;,| ":
            names = [_word(cell) for cell in _cells(text[:1000], delimiter)]
            found = len(set(names) & set(NEEDED))
            if found >= 3 and (delimiter != " " or len(names) <= found + 2):
                return Header(line, delimiter, names)
    return None


def read_table(lines: list[str], header: Header, source: Path, track: int | None) -> Piece:
    if track not in (None, 1):
        raise no_such_track(track or 0, ["Guitar"])
    for name in NEEDED:
        if header.names.count(name) != 1:
            raise TabError(f"the header needs one {name} column. Write: {' '.join(NEEDED)}.", header.line)
    rows = list(islice(_rows(lines, header), MAX_NOTES + 1))
    check_count(len(rows), MAX_NOTES, "notes")
    if not rows:
        raise TabError("there are no notes under the header. Write one on each line.", header.line)
    numbers = Numbers((row.get(name, "") for _, row in rows for name in NEEDED[:2]), source)
    written = sorted((_note(row, line, numbers) for line, row in rows), key=lambda note: note.start)
    strings = [without_doubles([note for note in written if note.string == at + 1]) for at in range(STRINGS)]
    for string in strings:
        for note, following in pairwise(string):
            if note.end > following.start + 1e-9:
                note.length = following.start - note.start
            if note.slide and following.fret and following.fret != note.fret:
                note.slide = following.fret - note.fret
    notes = in_order(sounded(note, note.start, note.length, STANDARD_TUNING, 0) for line in strings for note in line)
    tempo = _plausible_tempo(np.unique([note.time for note in notes]))
    beats = Beats.steady(math.ceil(max(note.end for note in notes) * tempo / 60) + 1, tempo, 4)
    bar_times = beats.times[:-1:4]
    return Piece("", notes, beats, bar_times, np.arange(len(bar_times)) + 1, tempo, tracks=("Guitar",))


def _cells(text: str, delimiter: str) -> list[str]:
    try:
        return next(csv.reader([text.strip(" ")], delimiter=delimiter, skipinitialspace=True), [])
    except csv.Error:
        return [text]


def _word(cell: str) -> str:
    """Its first, without a unit such as (s)."""
    word = re.search(r"[a-z]+", unicodedata.normalize("NFKC", cell).lower())
    return word[0] if word else ""


def _rows(lines: list[str], header: Header) -> Iterator[tuple[int, dict[str, str]]]:
    texts = (text.strip(" ") + "\n" for text in lines[header.line :])
    reader = csv.reader(texts, delimiter=header.delimiter, skipinitialspace=True, strict=True)
    try:
        for cells in reader:
            row = dict(zip(header.names, cells, strict=False))
            is_remark = not "".join(cells).strip(" -`") or cells[0].startswith("# ")
            is_remark |= _word(row.get("technique", "")) == LEFT_OUT
            if not is_remark and _word(row.get("time", "")) != "time":  # the header again, where tables were joined
                yield header.line + reader.line_num, row
    except csv.Error:
        raise damaged("a quotation mark is out of place", header.line + reader.line_num) from None


def _note(row: dict[str, str], line: int, numbers: Numbers) -> Written:
    values = {name: numbers.read(row.get(name, ""), line) for name in NEEDED}
    finger = row.get("finger", "").strip()
    values["finger"] = 0 if finger.upper() in ("T", "P") else np.nan_to_num(numbers.read(finger, line))
    for name, value in values.items():
        if math.isnan(value):
            raise TabError(f"this note has no {name}. Fill it in, or remove the row.", line)
        if name in _RANGES and not (value == int(value) and _RANGES[name][0] <= value <= _RANGES[name][1]):
            low, high = _RANGES[name]
            raise TabError(f"{quoted(row[name])} is no {name}. Give a whole number from {low} to {high}.", line)
    if values["time"] < 0 or values["duration"] <= 0:
        raise TabError("a note starts at 0 s or later, and lasts longer than 0 s. Correct this one.", line)
    check_seconds(values["time"] + values["duration"], line)
    note = Written(values["time"], values["duration"])
    note.string, note.fret, note.finger = (int(values[name]) for name in _RANGES)
    _apply(_word(row.get("technique", "")), note)
    return note


def _apply(technique: str, note: Written) -> None:
    note.attack = next((attack for attack in _ATTACKS if attack == technique), "pluck")
    note.touch = next((touch for touch in _TOUCHES if touch == technique), "plain")
    note.vibrato = technique == "vibrato"
    if technique == "harmonic":
        note.make_harmonic()
    elif technique == "bend":
        note.bend = FULL_BEND
    elif technique == "slide":  # unless a later note gives it a target
        note.slide = -2 if note.fret > 2 else 2


def _plausible_tempo(onsets: np.ndarray) -> float:
    """From 70 to 140, at which the usual gap between onsets is a beat, or a beat halved or doubled some times."""
    gaps = np.sort(np.diff(onsets))
    tempo = 60 / max(gaps[len(gaps) // 2], 0.01) if len(gaps) else 120
    return round(float(tempo / 2 ** math.floor(math.log2(tempo / 70))), 2)
