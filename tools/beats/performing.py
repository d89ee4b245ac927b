"""Plays a score through FluidSynth as people might: in a random arrangement, with swing, rubato and tempo changes."""

import subprocess
import tempfile
from dataclasses import replace
from pathlib import Path

import mido
import numpy as np
from scipy.ndimage import gaussian_filter1d

from tools.beats.examples import BeatExample
from tools.beats.scores import CRASH, DRUM_CHANNEL, Score
from viewer.music.beats import Beats
from viewer.music.sound import SAMPLE_RATE

SECONDS = 36  # of a performance, roughly
FONT_CHANCES = {"FluidR3_GM.sf2": 0.45, "MuseScore_General_Full.sf2": 0.4, "TimGM6mb.sf2": 0.15}
DRUM_KITS = (0, 0, 8, 16, 16, 24, 25, 32, 40)  # General MIDI programs, as the next are
SOLO_PROGRAMS = (0, 0, 0, 1, 24, 24, 25, 46, 48, 49)
HAND_DRUMS = (37, 41, 43, 45, 47, 60, 61, 62, 63, 64, 65, 66, 75, 76, 77, 87)  # General MIDI keys
ENSEMBLE_CHANCES = {"band": 0.63, "drumless": 0.12, "solo": 0.16, "drums": 0.09}
ATTACK = 0.005  # seconds from a note's start until it is heard


def perform(score: Score, random: np.random.Generator) -> BeatExample | None:
    """Renders an excerpt from a random bar. None if the arrangement leaves too few notes."""
    if score.per_bar == 4 and random.random() < 0.12:
        score = _in_metre(score, random.choice([3, 3, 3, 5]), random)
    score = _arrange(score, random)
    has_drums = (score.notes["channel"] == DRUM_CHANNEL).any()
    tempo = float(np.clip(score.tempo * random.uniform(0.9 if has_drums else 0.8, 1.12), 52, 230))
    total = int(score.notes["beat"].max()) + 1
    count = min(total, round(SECONDS * tempo / 60))
    first = random.integers((total - count) // score.per_bar + 1) * score.per_bar
    notes = score.notes[(score.notes["beat"] >= first - 0.1) & (score.notes["beat"] < first + count)].copy()
    if len(notes) < count:
        return None
    notes["pitch"] += (notes["channel"] != DRUM_CHANNEL) * random.integers(-4, 5)

    rubato = random.choice([0, 0, 0.015] if has_drums else [0, 0.03, 0.06, 0.1, 0.15])
    times = np.cumsum(_beat_periods(count + 1, tempo, rubato, score.per_bar, random))
    spans = _swing(np.array([notes["beat"], notes["beat"] + notes["length"]]) - first, tempo, random)
    starts, ends = np.interp(spans, np.arange(count + 1), times)
    starts = np.maximum(starts + random.normal(0, random.choice([0, 0.004, 0.01]) + rubato / 10, len(notes)), 0)
    programs = score.programs | {DRUM_CHANNEL: random.choice(DRUM_KITS)}
    samples = _run_fluidsynth(notes, starts, np.maximum(ends, starts + 0.03), programs, random)
    return BeatExample.from_samples(samples, Beats(times[:-1] + ATTACK, np.arange(count) % score.per_bar + 1))


def _in_metre(score: Score, per_bar: int, random: np.random.Generator) -> Score:
    """A score in four, in three or five: one of each bar's later beats is left out or played twice."""
    changed = random.integers(1, 4)
    order = np.delete(np.arange(4), changed) if per_bar == 3 else np.insert(np.arange(4), changed, changed)
    bars, places = np.divmod((score.notes["beat"] + 0.1) // 1, 4)
    parts = []
    for place, source in enumerate(order):
        part = score.notes[places == source].copy()
        part["beat"] += (per_bar - 4) * bars[places == source] + place - source
        part["length"] *= per_bar / 4
        parts.append(part)
    return replace(score, notes=np.concatenate(parts), per_bar=per_bar)


def _arrange(score: Score, random: np.random.Generator) -> Score:
    """Chooses who plays, rests some of them for four bars at a time, and pushes some chords ahead of their beats."""
    notes, programs = score.notes.copy(), score.programs
    is_drum = notes["channel"] == DRUM_CHANNEL
    ensemble = random.choice(list(ENSEMBLE_CHANCES), p=list(ENSEMBLE_CHANCES.values()))
    if ensemble == "drums" and is_drum.mean() > 0.2:
        notes = notes[is_drum]
        if random.random() < 0.6:
            notes["pitch"] = random.choice(HAND_DRUMS, 128)[notes["pitch"]]
    elif ensemble != "band" and is_drum.mean() < 0.8:
        notes = notes[~is_drum]
        programs = programs if ensemble == "drumless" else dict.fromkeys(range(16), random.choice(SOLO_PROGRAMS))
    if len(set(notes["channel"])) > 2 and random.random() < 0.5:
        phrases = ((notes["beat"] + 0.1) // (4 * score.per_bar)).astype(int).clip(0)
        notes = notes[random.random((phrases.max() + 1, 16))[phrases, notes["channel"]] > 0.25]
    if score.tempo > 90 and random.random() < 0.15:
        is_pushed = (notes["channel"] != DRUM_CHANNEL) | np.isin(notes["pitch"], (35, 36, CRASH))
        is_pushed &= np.abs(notes["beat"] % (2 * score.per_bar) - score.per_bar) < 0.1
        notes["beat"] -= 0.5 * is_pushed
        notes["length"] += 0.5 * is_pushed
    return replace(score, notes=notes, programs=programs)


def _beat_periods(count: int, tempo: float, rubato: float, per_bar: int, random: np.random.Generator) -> np.ndarray:
    """Seconds from each beat to the next. They wander, slow at the ends of phrases, drift, and sometimes jump."""
    beats = np.arange(count) - 1  # since the first period comes before the first beat
    slow, quick = (gaussian_filter1d(random.standard_normal(count), width) * width**0.5 for width in (6, 0.8))
    phrase = per_bar * random.choice([2, 4])
    ritardando = random.uniform(0, 3) * (beats % phrase / (phrase - 1)) ** 4
    drift = np.linspace(0, random.choice([0, 0, 0, 0, 0, 0, 0.15, -0.15]), count)
    periods = 60 / tempo * np.exp(drift + rubato * (slow + quick + ritardando - ritardando.mean()))
    if random.random() < 0.12:  # a section at another tempo, often half or double
        ratio = random.choice([2, random.uniform(1.15, 1.6)]) ** (1 if tempo > 110 else -1)
        start = random.integers(count // per_bar) * per_bar
        periods[(beats >= start) & (beats < start + 8 * per_bar)] *= ratio
    return periods


def _swing(beats: np.ndarray, tempo: float, random: np.random.Generator) -> np.ndarray:
    """Sometimes delays every other eighth or sixteenth, in music that has no triplets."""
    if random.random() > 0.15 or np.mean(np.abs(beats[0] % 1 - 2 / 3) < 0.04) > 0.05:
        return beats
    pair = 0.5 if tempo < random.uniform(80, 120) else 1
    whole, fraction = np.divmod(beats / pair, 1)
    return pair * (whole + np.interp(fraction, [0, 0.5, 1], [0, random.uniform(0.56, 0.7), 1]))


def _run_fluidsynth(
    notes: np.ndarray, starts: np.ndarray, ends: np.ndarray, programs: dict[int, int], random: np.random.Generator
) -> np.ndarray:
    """Renders notes that start and end at these seconds to int16 stereo, with a random mix and sound font."""
    events: list[tuple[float, str, dict[str, int]]] = []
    for channel in set(notes["channel"].tolist()):
        events.append((-1, "program_change", {"channel": channel, "program": programs.get(channel, 0)}))
        for control, low, high in ((7, 65, 127), (91, 0, 110)):  # volume and reverb
            setting = {"channel": channel, "control": control, "value": random.integers(low, high)}
            events.append((-1, "control_change", setting))
    velocities = np.clip(notes["velocity"] + random.normal(0, random.uniform(3, 12), len(notes)), 1, 127).astype(int)
    rows = zip(notes["channel"], notes["pitch"].clip(0, 127), velocities, starts, ends, strict=True)
    for channel, pitch, velocity, start, end in rows:
        note = {"channel": channel, "note": pitch, "velocity": velocity}
        events += [(start, "note_on", note), (end - 0.01, "note_off", note)]
    events.sort(key=lambda event: event[0])
    deltas = np.diff([round(max(event[0], 0) * 1000) for event in events], prepend=0).tolist()
    track = mido.MidiTrack(
        mido.Message(kind, skip_checks=True, time=delta, **values)
        for (_, kind, values), delta in zip(events, deltas, strict=True)
    )
    font = Path("/usr/share/sounds/sf2") / random.choice(list(FONT_CHANCES), p=list(FONT_CHANCES.values()))
    command = f"""
        fluidsynth -niq -C0 -T raw -O s16 -r {SAMPLE_RATE // 2} -g 0.4 -o synth.dynamic-sample-loading=1
        -o synth.polyphony=64 -o synth.default-soundfont={font} -F out.raw {font} in.mid
    """
    with tempfile.TemporaryDirectory() as folder:
        mido.MidiFile(ticks_per_beat=500, tracks=[track]).save(f"{folder}/in.mid")  # a tick is a millisecond
        subprocess.run(command.split(), cwd=folder, check=True, capture_output=True)
        half_rate = np.fromfile(f"{folder}/out.raw", "<i2").reshape(-1, 2)  # the spectrogram needs no higher rate
    return half_rate.repeat(2, axis=0)[: round((ends.max() + 1) * SAMPLE_RATE)]
