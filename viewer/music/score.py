"""Reads Beatstage's own scores. assets/song.toml describes their format."""

import re
import tomllib
from dataclasses import dataclass, field
from pathlib import Path

from viewer.music.beats import Beats

STEPS_PER_BEAT = 4
_STROKES = {"X": 1.0, "x": 0.72, "o": 0.42}
_SEMITONES = {"C": 0, "D": 2, "E": 4, "F": 5, "G": 7, "A": 9, "B": 11}


@dataclass(frozen=True)
class Note:
    step: int  # sixteenths from the start
    length: int  # sixteenths
    pitch: int  # MIDI number
    strength: float = 1.0


@dataclass(frozen=True)
class Part:
    instrument: str
    level: float  # decibels
    pan: float = 0.0
    reverb: float = 0.0
    echo: float = 0.0
    duck: float = 0.0  # how far it gives way to each kick drum
    notes: list[Note] = field(default_factory=list)


@dataclass(frozen=True)
class Score:
    title: str
    tempo: float  # beats a minute
    beats: Beats
    parts: dict[str, Part]

    @property
    def step_seconds(self) -> float:
        return 60 / self.tempo / STEPS_PER_BEAT

    @property
    def duration(self) -> float:
        return len(self.beats) * 60 / self.tempo


def read_score(path: Path) -> Score:
    table = tomllib.loads(path.read_text(encoding="utf-8"))
    bar = table["beats_per_bar"] * STEPS_PER_BEAT
    patterns = {name: part.pop("patterns") for name, part in table["parts"].items()}
    parts = {name: Part(**part) for name, part in table["parts"].items()}
    start = 0
    for section_name in table["form"]:
        section = dict(table["sections"][section_name])
        bar_count = section.pop("bars")
        for name, pattern in section.items():
            bars = parse_pattern(patterns[name][pattern], bar)
            for index in range(bar_count):
                parts[name].notes.extend(
                    Note(start + index * bar + note.step, note.length, note.pitch, note.strength)
                    for note in bars[index % len(bars)]
                )
        start += bar_count * bar
    beats = Beats.steady(start // STEPS_PER_BEAT, table["tempo"], table["beats_per_bar"])
    return Score(table["title"], table["tempo"], beats, parts)


def parse_pattern(pattern: str, bar_steps: int) -> list[list[Note]]:
    """The notes of each bar, with steps counted from that bar's start."""
    bars, length = [], 1
    for text in map(str.strip, pattern.split("|")):
        notes, step = [], 0
        if re.fullmatch(r"[Xxo.]+", text):
            notes, step = ([Note(at, 1, 0, _STROKES[mark]) for at, mark in enumerate(text) if mark != "."], len(text))
        else:
            for word in text.split():
                chord, _, written = word.partition(":")
                length = int(written or length)
                notes += [Note(step, length, _pitch(name)) for name in chord.split("+") if name != "-"]
                step += length
        if step != bar_steps:
            raise ValueError(f"the bar {text!r} has {step} sixteenths, not {bar_steps}")
        bars.append(notes)
    return bars


def _pitch(name: str) -> int:
    return 12 * (int(name[-1]) + 1) + _SEMITONES[name[0]] + name.count("#") - name.count("b")
