"""Renders the beat network's training corpus, from Debian's game music and MMA's accompaniment styles.

Every source has beats that are known from its score. There are five kinds: MIDI files and songs composed on MMA
grooves, both played through FluidSynth with random variation; tracker modules; LMMS projects; and Frets on Fire charts.
"""

import argparse
import ctypes
import hashlib
import os
import re
import subprocess
import tempfile
import zlib
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass, replace
from pathlib import Path
from xml.etree import ElementTree

import mido
import numpy as np
from scipy.ndimage import gaussian_filter1d

from viewer.music.beats import Beats
from viewer.music.song import load_song
from viewer.music.sound import SAMPLE_RATE
from viewer.music.spectrogram import FRAME_RATE, Spectrogram, compute_spectrogram

PACKAGES = """
    bb biniax2-data black-box bomberclone-data bugsquish ceferino-data circuslinux-data criticalmass-data cuyo-data
    dodgindiamond2 fb-music-high flobopuyo freedink-data freedroid-data fretsonfire-songs-muldjord
    fretsonfire-songs-sectoid gemdropx gl-117-data gltron gweled heroes-sound-tracks ironseed-data lmms-common
    madbomber-data monsterz-data njam-data open-invaders-data openttd-openmsx pachi-data pekka-kana-2-data
    penguin-command pingus-data planetblupi-music-midi rafkill-data ri-li-data simutrans-data solarwolf
    tecnoballz-data tomatoes-data tuxtype-data vectoroids vodovod vor
"""
KINDS = {".mid": "midi", ".mmp": "project", ".mmpz": "project"}  # by suffix
KINDS |= dict.fromkeys((".mod", ".xm", ".it", ".s3m"), "module")
PERFORMANCE_COUNTS = {"midi": 3, "groove": 2}  # examples from each source of that kind; the others give one
PERFORMANCE_SECONDS, MODULE_SECONDS, PROJECT_BARS, GROOVE_BARS = 36, 120, 40, 32  # the lengths of the examples
LMMS_TICKS_PER_BAR = 192

NOTE_DTYPE = np.dtype([("beat", float), ("length", float), ("channel", int), ("pitch", int), ("velocity", int)])
DRUM_CHANNEL = 9
SOUND_FONTS = ("FluidR3_GM.sf2", "FluidR3_GM.sf2", "TimGM6mb.sf2")  # a repeat doubles its chance
DRUM_KITS = (0, 0, 8, 16, 16, 24, 25, 32)  # General MIDI programs, as the next are
MELODY_PROGRAMS = (0, 11, 22, 26, 29, 30, 40, 52, 53, 54, 56, 65, 73, 80, 81, 85)

MMA_STYLES = Path("/usr/share/mma/lib")
MAJOR_SCALE = np.array([0, 2, 4, 5, 7, 9, 11])
CHORDS = ("C", "Dm", "Em", "F", "G", "Am")  # by scale degree
TEMPO_RANGES = {  # bpm, by the first pattern that is found in a style's name
    "metal|mtl|thr|punk|hrk|dnb": (120, 205),
    "slow|bal|lullaby|hymn|ambient|serenade|bolero|spiritual|trip|128|68": (60, 100),
    "hip|rb|rnb|r.b|reggae|soul|funk|16": (78, 118),
    "fast|quick|bebop|vien|jive|charles|dixie|twi|ska|salsa|mambo": (140, 215),
    "house|techno|trance|rave|dance|disco": (116, 150),
    "": (88, 170),
}


@dataclass(frozen=True, eq=False)
class BeatExample:
    """A training example: a spectrogram and its true beats."""

    spectrogram: Spectrogram
    beats: Beats

    @classmethod
    def from_samples(cls, samples: np.ndarray, beats: Beats) -> "BeatExample":
        """Analyses int16 stereo samples, and drops the beats outside them."""
        spectrogram = compute_spectrogram(samples)
        is_inside = (beats.times >= 0) & (beats.times < len(spectrogram) / FRAME_RATE)
        return cls(spectrogram, Beats(beats.times[is_inside], beats.positions[is_inside]))

    @classmethod
    def load(cls, path: Path) -> "BeatExample":
        with np.load(path) as file:
            return cls(Spectrogram(file["bands"], file["pitches"]), Beats(file["times"], file["positions"]))

    def save(self, path: Path) -> None:
        np.savez(path, **vars(self.spectrogram), times=self.beats.times, positions=self.beats.positions)


@dataclass(frozen=True, eq=False)
class MidiPiece:
    """MIDI notes timed in beats, at one tempo and in one metre."""

    notes: np.ndarray  # of NOTE_DTYPE
    programs: dict[int, int]  # by channel
    tempo: float
    per_bar: int


def main() -> None:
    """Downloads the packages, and renders each example that is not in FOLDER/examples yet."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="for the packages and the examples")
    parser.add_argument("--without", type=Path, required=True, help="a table that names the test pieces' sources")
    arguments = parser.parse_args()
    packages, examples = arguments.folder / "packages", arguments.folder / "examples"
    examples.mkdir(parents=True, exist_ok=True)
    for package in PACKAGES.split():
        if not (packages / package).exists():
            packages.mkdir(exist_ok=True)
            subprocess.run(["apt-get", "download", "-qq", package], cwd=packages, check=True)
            subprocess.run(["dpkg", "-x", *packages.glob(f"{package}_*.deb"), packages / package], check=True)
    jobs = [
        (kind, path, examples / f"{kind}-{name}-{number}.npz")
        for kind, path, name in _find_sources(packages, arguments.without.read_text())
        for number in range(PERFORMANCE_COUNTS.get(kind, 1))
    ]
    with ProcessPoolExecutor() as pool:
        list(pool.map(_write_example, *zip(*jobs, strict=True)))


def _find_sources(packages: Path, test_table: str) -> Iterator[tuple[str, Path, str]]:
    """Yields each source's kind, file and name, but no test piece. Games share tunes, so files are named by content."""
    sources: dict[str, tuple[str, Path]] = {}
    test_names = set()
    for path in sorted(path for path in packages.glob("*/**/*") if path.is_file()):
        if kind := "chart" if path.name == "notes.mid" else KINDS.get(path.suffix.lower()):
            name = hashlib.sha256(path.read_bytes()).hexdigest()[:8]
            sources[name] = (kind, path)
            if (f"/{path.parent.name}/" if kind == "chart" else f"/{path.name}") in test_table:
                test_names.add(name)
    yield from ((kind, path, name) for name, (kind, path) in sources.items() if name not in test_names)
    for path in sorted(MMA_STYLES.glob("*/*.mma")):
        if not re.search("metronome|count|none|ending|intro", path.stem):
            yield "groove", path, f"{path.parent.name}_{path.stem.replace('-', '')}"


def _write_example(kind: str, source: Path, target: Path) -> None:
    random = np.random.default_rng(zlib.crc32(target.name.encode()))
    if not target.exists() and (example := _render_example(kind, source, random)):
        example.save(target)


def _render_example(kind: str, source: Path, random: np.random.Generator) -> BeatExample | None:
    """Returns None for a source that cannot be read, or whose beats are in doubt."""
    if kind in PERFORMANCE_COUNTS:
        try:
            piece = read_midi(source) if kind == "midi" else compose_on_groove(source, random)
        except (OSError, EOFError, mido.KeySignatureError):
            return None
        return perform(piece, random) if piece else None
    return {"module": render_module, "project": render_project, "chart": render_chart}[kind](source)


def read_midi(path: Path) -> MidiPiece | None:
    """Reads a MIDI file. None if it is short, was played off the grid, or is not in quarter notes of one metre."""
    file = mido.MidiFile(path, clip=True)
    beat, rows, programs, tempos, metres = 0.0, [], dict[int, int](), [], set()
    sounding: dict[tuple[int, int], tuple[float, int]] = {}  # by channel and pitch: the start and the velocity
    for message in file.merged_track:
        beat += message.time / file.ticks_per_beat
        if message.type in ("note_on", "note_off"):
            key = (message.channel, message.note)
            if key in sounding:
                start, velocity = sounding.pop(key)
                rows.append((start, beat - start, *key, velocity))
            if message.type == "note_on" and message.velocity:
                sounding[key] = (beat, message.velocity)
        elif message.type == "program_change":
            programs.setdefault(message.channel, message.program)
        elif message.type == "set_tempo":
            tempos.append(mido.tempo2bpm(message.tempo))
        elif message.type == "time_signature":
            metres.add((message.numerator, message.denominator))
    notes, (per_bar, beat_unit) = np.array(rows, NOTE_DTYPE), min(metres, default=(4, 4))
    if len(notes) < 60 or len(metres) > 1 or beat_unit != 4 or per_bar not in (2, 3, 4, 5):
        return None
    if np.mean(np.abs(notes["beat"] - notes["beat"].round()) < 0.06) < 0.25:
        return None
    return MidiPiece(notes, programs, float(np.median(tempos or [120])), per_bar)


def perform(piece: MidiPiece, random: np.random.Generator) -> BeatExample:
    """Renders an excerpt from a random bar, with a random tempo, rubato, key and instrumentation."""
    tempo = float(np.clip(piece.tempo * random.uniform(0.9, 1.12), 55, 230))
    total = int(piece.notes["beat"].max()) + 1
    count = min(total, round(PERFORMANCE_SECONDS * tempo / 60))
    first = random.integers((total - count) // piece.per_bar + 1) * piece.per_bar
    notes = piece.notes[(piece.notes["beat"] >= first - 0.1) & (piece.notes["beat"] < first + count)].copy()
    programs = piece.programs | {DRUM_CHANNEL: int(random.choice(DRUM_KITS))}
    rubato, is_pitched = 0.0, notes["channel"] != DRUM_CHANNEL
    if random.random() < 0.25 and is_pitched.sum() > count:
        notes, rubato = notes[is_pitched], random.choice([0, 0.04, 0.08, 0.14])
        if random.random() < 0.6:
            programs = {}  # all piano
    notes["pitch"] += (notes["channel"] != DRUM_CHANNEL) * random.integers(-4, 5)

    slow, quick = (gaussian_filter1d(random.standard_normal(count + 1), width) * width**0.5 for width in (6, 0.8))
    drift = np.linspace(0, random.choice([0, 0, 0, 0, 0.15, -0.15]), count + 1)
    times = np.cumsum(60 / tempo * np.exp(drift + (rubato + random.choice([0, 0.015])) * (slow + quick)))
    spans = notes["beat"] - first, notes["beat"] + notes["length"] - first
    starts, ends = np.interp(spans, np.arange(count + 1), times)
    starts += random.normal(0, random.choice([0, 0.004, 0.01]), len(notes))
    samples = _run_fluidsynth(notes, starts, np.maximum(ends, starts + 0.03), programs, random)
    beats = Beats(times[:-1] + 0.005, np.arange(count) % piece.per_bar + 1)  # attacks take 5 ms
    return BeatExample.from_samples(samples, beats)


def _run_fluidsynth(
    notes: np.ndarray, starts: np.ndarray, ends: np.ndarray, programs: dict[int, int], random: np.random.Generator
) -> np.ndarray:
    """Renders notes that start and end at these seconds to int16 stereo, with a random mix and sound font."""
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
    deltas = np.diff([round(time * 1000) for time, _ in events], prepend=0).tolist()
    track = mido.MidiTrack(message.copy(time=delta) for (_, message), delta in zip(events, deltas, strict=True))
    font = Path("/usr/share/sounds/sf2") / random.choice(SOUND_FONTS)
    command = f"""
        fluidsynth -niq -C0 -T raw -O s16 -r {SAMPLE_RATE // 2} -g 0.4 -o synth.dynamic-sample-loading=1
        -o synth.polyphony=64 -o synth.default-soundfont={font} -F out.raw {font} in.mid
    """
    with tempfile.TemporaryDirectory() as folder:
        mido.MidiFile(ticks_per_beat=500, tracks=[track]).save(f"{folder}/in.mid")  # a tick is a millisecond
        subprocess.run(command.split(), cwd=folder, check=True, capture_output=True)
        half_rate = np.fromfile(f"{folder}/out.raw", "<i2").reshape(-1, 2)  # the spectrogram needs no higher rate
    return half_rate.repeat(2, axis=0)[: round((ends.max() + 1) * SAMPLE_RATE)]


def compose_on_groove(style: Path, random: np.random.Generator) -> MidiPiece | None:
    """Composes a song in an MMA style, with random chords, usually a melody and, over bare drums, a riff."""
    text = style.read_text(encoding="latin-1")
    grooves = [name for name in re.findall(r"(?im)^DefGroove\s+(\S+)", text) if not re.search("(?i)intro|end", name)]
    if not grooves:
        return None
    progression = np.repeat(random.integers(len(CHORDS), size=random.choice([4, 8])), random.choice([1, 1, 2]))
    degrees = np.resize(progression, GROOVE_BARS)
    lines, section_bars = [f"Use {style}"], random.choice([4, 8])
    for bar, degree in enumerate(degrees):
        lines += [f"Groove {random.choice(grooves)}"] * int(bar % section_bars == 0) + [CHORDS[degree]]
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "song.mma").write_text("\n".join(lines) + "\n")
        failed = subprocess.run(["mma", "song.mma"], cwd=folder, capture_output=True, check=False).returncode
        piece = None if failed else read_midi(Path(folder, "song.mid"))
    if piece is None or (per_bar := round((piece.notes["beat"].max() + 0.5) / GROOVE_BARS)) not in (2, 3, 4, 5):
        return None
    notes, programs = list(piece.notes.tolist()), dict(piece.programs)
    if (piece.notes["channel"] == DRUM_CHANNEL).all():
        notes += _compose_riff(degrees, per_bar, random)
        is_rock = re.search("mtl|thr|punk|hrk|rock", style.stem)
        programs[1] = int(random.choice([29, 30] if is_rock else [4, 27, 50, 62, 81, 90]))
        programs[2] = int(random.integers(33, 40))
    if random.random() < 0.7:
        notes += _compose_melody(degrees, per_bar, random)
        programs[0] = int(random.choice(MELODY_PROGRAMS))
    tempo_range = next(span for pattern, span in TEMPO_RANGES.items() if re.search(pattern, style.stem.lower()))
    return MidiPiece(np.array(notes, NOTE_DTYPE), programs, random.uniform(*tempo_range), per_bar)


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
    """Two-bar phrases on channel 0, whose notes may be a little early or late."""
    notes, timing_error = [], random.choice([0, 0.03, 0.08])
    rhythms = [_compose_rhythm(2 * per_bar - 1, random.uniform(0.3, 0.9), random) for _ in range(3)]
    for bar in range(0, GROOVE_BARS, 2):
        degree = degrees[bar] + 2 * random.integers(3)
        for start, length in rhythms[random.integers(3)]:
            beat = max(0, bar * per_bar + start + random.normal(0, timing_error))
            pitch = 60 + 12 * (degree // 7) + MAJOR_SCALE[degree % 7]
            notes.append((beat, 0.95 * length, 0, pitch, random.integers(85, 120)))
            degree += random.integers(-2, 3)
    return notes


def render_module(path: Path) -> BeatExample | None:
    """Renders a tracker module with libopenmpt. None if it is short, unsteady, or not in whole bars of four."""
    library, content = ctypes.CDLL("libopenmpt.so.0"), path.read_bytes()
    library.openmpt_module_create_from_memory2.restype = ctypes.c_void_p
    handle = library.openmpt_module_create_from_memory2(content, ctypes.c_size_t(len(content)), *[None] * 7)
    if not handle:
        return None
    module, hop = ctypes.c_void_p(handle), SAMPLE_RATE // 400
    blocks, block_rows = np.zeros((MODULE_SECONDS * 400, hop, 2), np.int16), []
    for block in blocks:
        if not library.openmpt_module_read_interleaved_stereo(module, SAMPLE_RATE, ctypes.c_size_t(hop), block.ctypes):
            break
        block_rows.append(library.openmpt_module_get_current_row(module))
    library.openmpt_module_destroy(module)
    changes = np.flatnonzero(np.diff(block_rows, prepend=-1))
    times, rows = changes * hop / SAMPLE_RATE, np.array(block_rows)[changes]
    if len(times) < 128:
        return None
    row_durations = (times[4:] - times[:-4]) / 4
    # A beat is the number of rows that comes nearest to 125 bpm.
    per_beat = min((2, 4, 8, 16), key=lambda count: abs(np.log(count * np.median(row_durations) * 125 / 60)))
    if (np.diff(rows) % (4 * per_beat) != 1).sum() > 1 or np.std(np.log(row_durations)) > 0.15:
        return None
    is_beat = rows % per_beat == 0
    beats = Beats(times[is_beat], rows[is_beat] // per_beat % 4 + 1)
    return BeatExample.from_samples(blocks[: len(block_rows)].reshape(-1, 2), beats)


def render_project(path: Path) -> BeatExample | None:
    """Renders the start of an LMMS project. Returns None if its tempo changes, or it is not in four."""

    def run_lmms(*words: str | Path) -> bytes:
        offscreen = os.environ | {"QT_QPA_PLATFORM": "offscreen"}
        return subprocess.run(["lmms", "--allowroot", *words], env=offscreen, capture_output=True, check=False).stdout

    project = ElementTree.fromstring(run_lmms("dump", path) if path.suffix == ".mmpz" else path.read_bytes())
    head = project.findall("head")[0].attrib
    automated_tempos = {key.get("value") for key in project.iterfind(".//automationpattern[@name='Tempo']/time")}
    if "bpm" not in head or len(automated_tempos) > 1 or head.get("timesig_numerator", "4") != "4":
        return None
    for track in project.iter("track"):
        track[:] = [clip for clip in track if int(clip.get("pos", 0)) < PROJECT_BARS * LMMS_TICKS_PER_BAR]
    tempo = float(automated_tempos.pop() or 0) if automated_tempos else float(head["bpm"])
    with tempfile.TemporaryDirectory() as folder:
        song, wave = Path(folder, "song.mmp"), Path(folder, "song.wav")
        ElementTree.ElementTree(project).write(song)
        run_lmms("render", song, "-o", wave, "-i", "linear")
        if not wave.exists():
            return None
        samples = _load_samples(wave)[: round(4 * PROJECT_BARS * 60 / tempo * SAMPLE_RATE)]
        return BeatExample.from_samples(samples, Beats.from_tempo(4 * PROJECT_BARS, tempo, 4))


def render_chart(chart: Path) -> BeatExample:
    """Mixes the stems beside a Frets on Fire chart of one tempo. The beats move by up to 60 ms to meet the onsets."""
    song, guitar = (_load_samples(chart.with_name(name)) for name in ("song.ogg", "guitar.ogg"))
    length = min(len(song), len(guitar))
    tempo = next(mido.tempo2bpm(message.tempo) for message in mido.MidiFile(chart) if message.type == "set_tempo")
    example = BeatExample.from_samples(song[:length] // 2 + guitar[:length] // 2, Beats.from_tempo(2000, tempo, 4))
    onsets = np.maximum(np.gradient(np.log1p(300 * example.spectrogram.bands), axis=0), 0).sum(axis=1)
    shifts, beats = np.arange(-0.06, 0.06, 0.005), example.beats
    scores = [np.interp((beats.times + shift) * FRAME_RATE, np.arange(len(onsets)), onsets).sum() for shift in shifts]
    return replace(example, beats=Beats(beats.times + shifts[np.argmax(scores)], beats.positions))


def _load_samples(path: Path) -> np.ndarray:
    sound = load_song(path).sound
    assert sound is not None
    return sound.samples()


if __name__ == "__main__":
    main()
