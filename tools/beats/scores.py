"""Scores for the corpus: MIDI files, POP909's songs, and songs composed on MMA's accompaniment styles."""

import re
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path

import mido
import numpy as np

NOTE_DTYPE = np.dtype([("beat", float), ("length", float), ("channel", int), ("pitch", int), ("velocity", int)])
DRUM_CHANNEL = 9
KICK, SNARES, CYMBALS, CRASH, TOMS = 36, (37, 38, 38, 39, 40), (42, 42, 46, 51, 54, 70), 49, (38, 41, 45, 48)  # keys
MELODY_PROGRAMS = (0, 11, 22, 26, 29, 30, 40, 52, 53, 53, 54, 54, 56, 65, 73, 80, 81, 85)  # General MIDI's, as next
CHORD_PROGRAMS = (0, 0, 1, 4, 5, 24, 24, 25, 25, 26, 27, 46, 48, 90)
BASS_PROGRAMS = range(32, 40)

GROOVE_BARS = 32
MAJOR_SCALE = np.array([0, 2, 4, 5, 7, 9, 11])
CHORDS = ("C", "Dm", "Em", "F", "G", "Am")  # by scale degree
TEMPO_RANGES = {  # bpm, by the first pattern that is found in a style's name
    "metal|mtl|thr|punk|hrk|dnb": (120, 205),
    "slow|bal|lullaby|hymn|ambient|serenade|bolero|spiritual|trip|128|68": (58, 100),
    "hip|rb|rnb|r.b|reggae|soul|funk|16|samba": (76, 118),
    "fast|quick|bebop|vien|jive|charles|dixie|twi|ska|salsa|mambo": (140, 215),
    "house|techno|trance|rave|dance|disco": (116, 150),
    "": (82, 165),
}


@dataclass(frozen=True, eq=False)
class Score:
    """MIDI notes timed in beats from a downbeat, at one tempo and in one metre."""

    notes: np.ndarray  # of NOTE_DTYPE
    programs: dict[int, int]  # by channel
    tempo: float
    per_bar: int


def read_midi(path: Path) -> Score | None:
    """Reads a MIDI file. None if it is short, was played off the grid, or is not in quarter notes of one metre."""
    file = mido.MidiFile(path, clip=True)
    messages = list(file.merged_track)
    notes = _pair_notes(messages, np.cumsum([message.time for message in messages]) / file.ticks_per_beat)
    programs = {message.channel: message.program for message in messages[::-1] if message.type == "program_change"}
    tempos = [mido.tempo2bpm(message.tempo) for message in messages if message.type == "set_tempo"]
    metres = {(message.numerator, message.denominator) for message in messages if message.type == "time_signature"}
    per_bar, beat_unit = min(metres, default=(4, 4))
    if len(notes) < 60 or len(metres) > 1 or beat_unit != 4 or per_bar not in (2, 3, 4, 5):
        return None
    if np.mean(np.abs(notes["beat"] - notes["beat"].round()) < 0.06) < 0.25:
        return None
    return Score(notes, programs, float(np.median(tempos or [120])), per_bar)


def _pair_notes(messages: list[mido.Message], beats: np.ndarray) -> np.ndarray:
    """The notes that MIDI messages, sent at these beats, start and end."""
    rows = []
    sounding: dict[tuple[int, int], tuple[float, int]] = {}  # by channel and pitch: the start and the velocity
    for message, beat in zip(messages, beats, strict=True):
        if message.type in ("note_on", "note_off"):
            key = (message.channel, message.note)
            if key in sounding:
                start, velocity = sounding.pop(key)
                rows.append((start, beat - start, *key, velocity))
            if message.type == "note_on" and message.velocity:
                sounding[key] = (beat, message.velocity)
    return np.array(rows, NOTE_DTYPE)


def read_pop_song(path: Path, random: np.random.Generator) -> Score | None:
    """Reads a piano arrangement of POP909, and often adds a bass and drums. None if its bars are in doubt.

    Its downbeats were found by a program, so only their longest regular run is used, if most chords change on them.
    """
    times, _, is_downbeat = np.loadtxt(path.with_name("beat_midi.txt")).T
    bars = np.column_stack([np.flatnonzero(is_downbeat)[:-1], np.diff(np.flatnonzero(is_downbeat))])  # start, length
    run = max(np.split(bars, np.flatnonzero(np.diff(bars[:, 1])) + 1), key=len)
    if len(run) < 24 or (per_bar := int(run[0, 1])) not in (3, 4):
        return None
    beats, end = np.arange(len(times)) - run[0, 0], len(run) * per_bar
    changes = np.interp(np.loadtxt(path.with_name("chord_midi.txt"), usecols=0), times, beats).round().astype(int)
    changes = changes[(changes >= 0) & (changes < end)]
    counts = np.bincount(changes % per_bar, minlength=per_bar)
    if counts[0] < 1.3 * counts[1:].max():
        return None
    messages = list(mido.MidiFile(path, clip=True))
    notes = _pair_notes(messages, np.interp(np.cumsum([message.time for message in messages]), times, beats))
    notes = notes[(notes["beat"] > -0.1) & (notes["beat"] < end)]
    programs = {0: random.choice(MELODY_PROGRAMS), 1: random.choice(CHORD_PROGRAMS), 2: random.choice(CHORD_PROGRAMS)}
    is_straight = np.mean(np.abs(4 * notes["beat"] - (4 * notes["beat"]).round()) < 0.2) > 0.7
    if per_bar == 4 and is_straight and random.random() < 0.5:
        added = _compose_drums(len(run), random) + _follow_with_bass(notes, len(run), random)
        notes, programs[3] = np.concatenate([notes, np.array(added, NOTE_DTYPE)]), random.choice(BASS_PROGRAMS)
    return Score(notes, programs, 60 / float(np.median(np.diff(times))), per_bar)


def _compose_drums(bars: int, random: np.random.Generator) -> list[tuple]:
    """A drum part in four, whose pattern changes every eight bars, after a fill and with a crash."""
    hits, snare = [], random.choice(SNARES)
    for first in range(0, bars, 8):
        kicks = {0.0, *(start for start, _ in _compose_rhythm(4, 0.4, random) if start not in (1, 3))}
        backbeats = ((1, 3), (1, 3), (1, 3), (1, 3), (3,), (), (0.75, 1.5, 2.75, 3.5))[random.integers(7)]
        cymbal, step = random.choice(CYMBALS), random.choice([0.25, 0.5, 0.5, 1])
        pattern: list[tuple] = [(start, KICK, 110) for start in (kicks if random.random() < 0.8 else range(4))]
        pattern += [(start, snare, 110) for start in backbeats]
        pattern += [(start, cymbal, random.integers(50, 95)) for start in np.arange(0, 4, step)]
        hits += [(4 * bar + start, *hit) for bar in range(first, first + 8) for start, *hit in pattern]
        hits += [(4 * first + 30 + start, random.choice(TOMS), 100) for start, _ in _compose_rhythm(2, 1, random)]
        hits += [(4 * first, CRASH, 100)]
    return [(beat, 0.2, DRUM_CHANNEL, key, velocity) for beat, key, velocity in hits if beat < 4 * bars]


def _follow_with_bass(notes: np.ndarray, bars: int, random: np.random.Generator) -> list[tuple]:
    """A bass on channel 3 that plays the lowest note of each half bar, in a rhythm of its own."""
    bass, rhythm = [], _compose_rhythm(4, random.uniform(0.4, 1.2), random)
    halves = (notes["beat"] + 0.1) // 2
    for bar in range(bars):
        for start, length in rhythm:
            if len(pitches := notes["pitch"][halves == 2 * bar + start // 2]):
                bass.append((4 * bar + start, 0.9 * length, 3, 28 + (pitches.min() - 28) % 12, 100))
    return bass


def compose_on_groove(style: Path, random: np.random.Generator) -> Score | None:
    """Composes a song in an MMA style, with random chords, usually a melody and, over bare drums, a riff."""
    text = style.read_text(encoding="latin-1")
    grooves = [name for name in re.findall(r"(?im)^DefGroove\s+(\S+)", text) if not re.search("(?i)intro|end", name)]
    if not grooves:
        return None
    degrees = _compose_chords(random)
    lines, section_bars = [f"Use {style}"], random.choice([4, 8])
    for bar, degree in enumerate(degrees):
        lines += [f"Groove {random.choice(grooves)}"] * int(bar % section_bars == 0) + [CHORDS[degree]]
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "song.mma").write_text("\n".join(lines) + "\n")
        failed = subprocess.run(["mma", "song.mma"], cwd=folder, capture_output=True, check=False).returncode
        score = None if failed else read_midi(Path(folder, "song.mid"))
    if score is None or (per_bar := round((score.notes["beat"].max() + 0.5) / GROOVE_BARS)) not in (2, 3, 4, 5):
        return None
    notes, programs = list(score.notes.tolist()), dict(score.programs)
    if (score.notes["channel"] == DRUM_CHANNEL).all():
        notes += _compose_riff(degrees, per_bar, random)
        is_rock = re.search("mtl|thr|punk|hrk|rock", style.stem)
        programs[1] = random.choice([29, 30] if is_rock else [4, 27, 50, 62, 81, 90])
        programs[2] = random.choice(BASS_PROGRAMS)
    if random.random() < 0.7:
        notes += _compose_melody(degrees, per_bar, random)
        programs[0] = random.choice(MELODY_PROGRAMS)
    tempo_range = next(span for pattern, span in TEMPO_RANGES.items() if re.search(pattern, style.stem.lower()))
    return Score(np.array(notes, NOTE_DTYPE), programs, random.uniform(*tempo_range), per_bar)


def _compose_chords(random: np.random.Generator) -> np.ndarray:
    """A scale degree for each bar. Every eight bars have their own progression, or stay on one chord."""
    progressions = (random.integers(len(CHORDS), size=random.choice([1, 2, 4, 4, 8])) for _ in range(GROOVE_BARS // 8))
    return np.concatenate([np.resize(chords.repeat(random.choice([1, 1, 2])), 8) for chords in progressions])


def _compose_rhythm(beats: int, density: float, random: np.random.Generator) -> list[tuple[float, float]]:
    """Random starts and lengths in beats, on a grid of sixteenths. The stronger sixteenths are likelier."""
    chances = np.resize([1, random.choice([0, 0.4]), 0.8, random.choice([0, 0.5])], 4 * beats) * density
    starts = np.flatnonzero(random.random(4 * beats) < chances) / 4
    return list(zip(starts, np.diff(starts, append=beats), strict=True))


def _compose_riff(degrees: np.ndarray, per_bar: int, random: np.random.Generator) -> list[tuple]:
    """Power chords on channel 1 and a bass on channel 2, on each bar's scale degree."""
    notes = []
    for channel, min_pitch, intervals in ((1, 40, (0, 7, 12)), (2, 28, (0,))):
        rhythms = [_compose_rhythm(per_bar, random.uniform(0.4, 2), random) for _ in range(GROOVE_BARS // 8)]
        legato = random.uniform(0.5, 1)
        for bar, degree in enumerate(degrees):
            root = min_pitch + (MAJOR_SCALE[degree] - min_pitch) % 12
            for start, length in rhythms[bar // 8]:
                notes += [(bar * per_bar + start, length * legato, channel, root + step, 105) for step in intervals]
    return notes


def _compose_melody(degrees: np.ndarray, per_bar: int, random: np.random.Generator) -> list[tuple]:
    """Two-bar phrases on channel 0, which may have a pickup, and whose notes may be a little early or late."""
    notes, timing_error, pickup = [], random.choice([0, 0.03, 0.08]), random.choice([0, 0, 1, 2])
    rhythms = [_compose_rhythm(2 * per_bar - 1, random.uniform(0.3, 0.9), random) for _ in range(3)]
    for bar in range(0, GROOVE_BARS, 2):
        degree = degrees[bar] + 2 * random.integers(3)
        for start, length in rhythms[random.integers(3)]:
            beat = max(0, bar * per_bar + start - pickup + random.normal(0, timing_error))
            pitch = 60 + 12 * (degree // 7) + MAJOR_SCALE[degree % 7]
            notes.append((beat, 0.95 * length, 0, pitch, random.integers(85, 120)))
            degree += random.integers(-2, 3)
    return notes
