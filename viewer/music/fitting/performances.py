"""Plays MIDI files through FluidSynth, differently each time: tempo, rubato, instruments and sound font."""

import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path

import mido
import numpy as np
from scipy.ndimage import gaussian_filter1d

from viewer.music.beats import Beats
from viewer.music.fitting.example import Example
from viewer.music.sound import RATE

DRUMS = 9  # the channel
NOTE = np.dtype([("beat", float), ("length", float), ("channel", int), ("pitch", int), ("velocity", int)])
SOUND_FONTS = ("FluidR3_GM.sf2", "FluidR3_GM.sf2", "TimGM6mb.sf2")
DRUM_KITS = (0, 0, 8, 16, 16, 24, 25, 32)


@dataclass(frozen=True, eq=False)
class Piece:
    notes: np.ndarray  # of NOTE
    programs: dict[int, int]  # by channel
    tempo: float
    per_bar: int


def read_midi(path: Path) -> Piece | None:
    """None for a piece that was played off the grid, or whose beat is not a quarter note in one metre."""
    file = mido.MidiFile(path, clip=True)
    beat, notes, programs, tempos, metres = 0.0, [], dict[int, int](), [], set()
    sounding: dict[tuple[int, int], tuple[float, int]] = {}  # by channel and pitch: the start and the velocity
    for message in file.merged_track:
        beat += message.time / file.ticks_per_beat
        if message.type in ("note_on", "note_off"):
            key = (message.channel, message.note)
            if key in sounding:
                start, velocity = sounding.pop(key)
                notes.append((start, beat - start, *key, velocity))
            if message.type == "note_on" and message.velocity:
                sounding[key] = (beat, message.velocity)
        elif message.type == "program_change":
            programs.setdefault(message.channel, message.program)
        elif message.type == "set_tempo":
            tempos.append(mido.tempo2bpm(message.tempo))
        elif message.type == "time_signature":
            metres.add((message.numerator, message.denominator))
    played, (per_bar, unit) = np.array(notes, NOTE), min(metres, default=(4, 4))
    if len(played) < 60 or len(metres) > 1 or unit != 4 or per_bar not in (2, 3, 4, 5):
        return None
    if np.mean(np.abs(played["beat"] - played["beat"].round()) < 0.06) < 0.25:
        return None
    return Piece(played, programs, float(np.median(tempos or [120])), per_bar)


def perform(piece: Piece, seconds: float, random: np.random.Generator) -> Example:
    """A stretch of the piece from a random bar."""
    tempo = float(np.clip(piece.tempo * random.uniform(0.9, 1.12), 55, 230))
    last = int(piece.notes["beat"].max()) + 1
    count = min(last, round(seconds * tempo / 60))
    first = random.integers((last - count) // piece.per_bar + 1) * piece.per_bar
    notes = piece.notes[(piece.notes["beat"] >= first - 0.1) & (piece.notes["beat"] < first + count)].copy()
    programs = piece.programs | {DRUMS: int(random.choice(DRUM_KITS))}
    looseness, tuned = 0.0, notes["channel"] != DRUMS
    if random.random() < 0.25 and tuned.sum() > count:
        notes, looseness = notes[tuned], random.choice([0, 0.04, 0.08, 0.14])
        if random.random() < 0.6:
            programs = {}  # all piano
    notes["pitch"] += (notes["channel"] != DRUMS) * random.integers(-4, 5)

    slow, quick = (gaussian_filter1d(random.standard_normal(count + 1), width) * width**0.5 for width in (6, 0.8))
    drift = np.linspace(0, random.choice([0, 0, 0, 0, 0.15, -0.15]), count + 1)
    times = np.cumsum(60 / tempo * np.exp(drift + (looseness + random.choice([0, 0.015])) * (slow + quick)))
    starts, ends = (
        np.interp(notes["beat"] + offset - first, np.arange(count + 1), times) for offset in (0, notes["length"])
    )
    starts += random.normal(0, random.choice([0, 0.004, 0.01]), len(notes))
    samples = _synthesise(notes, starts, np.maximum(ends, starts + 0.03), programs, random)
    return Example.heard(samples, Beats(times[:-1] + 0.005, np.arange(count) % piece.per_bar + 1))  # attacks take 5 ms


def _synthesise(
    notes: np.ndarray, starts: np.ndarray, ends: np.ndarray, programs: dict[int, int], random: np.random.Generator
) -> np.ndarray:
    events = [(0.0, mido.Message("program_change", channel=key, program=value)) for key, value in programs.items()]
    for channel in range(16):
        for control, low, high in ((7, 65, 127), (91, 0, 110)):  # volume and reverb
            value = int(random.integers(low, high))
            events.append((0.0, mido.Message("control_change", channel=channel, control=control, value=value)))
    for (*_, channel, pitch, velocity), start, end in zip(notes.tolist(), starts, ends, strict=True):
        note = {"channel": channel, "note": int(np.clip(pitch, 0, 127))}
        velocity = int(np.clip(velocity + random.normal(0, 5), 1, 127))
        events += [(start, mido.Message("note_on", velocity=velocity, **note))]
        events += [(end - 0.01, mido.Message("note_off", **note))]
    events.sort(key=lambda event: event[0])
    steps = np.diff([round(time * 1000) for time, _ in events], prepend=0).tolist()
    track = mido.MidiTrack(message.copy(time=step) for (_, message), step in zip(events, steps, strict=True))
    with tempfile.TemporaryDirectory() as folder:
        mido.MidiFile(ticks_per_beat=500, tracks=[track]).save(f"{folder}/in.mid")  # a tick is a millisecond
        font = Path("/usr/share/sounds/sf2") / random.choice(SOUND_FONTS)
        options = (
            f"-niq -C0 -T raw -O s16 -r {RATE // 2} -g 0.4 -o synth.dynamic-sample-loading=1 -o synth.polyphony=64"
        )
        command = [
            "fluidsynth",
            *options.split(),
            "-o",
            f"synth.default-soundfont={font}",
            "-F",
            "out.raw",
            font,
            "in.mid",
        ]
        subprocess.run(command, cwd=folder, check=True, capture_output=True)
        halved = np.fromfile(f"{folder}/out.raw", "<i2").reshape(-1, 2)  # the spectrum reads no higher rate
    return halved.repeat(2, axis=0)[: round((ends.max() + 1) * RATE)]
