"""Renders the beat tracker's training corpus, from Debian's game music, MMA's accompaniment styles and POP909.

These kinds have beats that are known from a score: MIDI files, pop songs and songs composed on MMA grooves, which
`tools.beats.performing` plays; tracker modules; and Frets on Fire charts. Speech has no beats.
Recordings have no score: they go in FOLDER/unlabelled, for `tools.beats.label`.
"""

import argparse
import ctypes
import hashlib
import re
import subprocess
import zlib
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from pathlib import Path

import mido
import numpy as np

from tools.beats.examples import BeatExample
from tools.beats.performing import perform
from tools.beats.scores import compose_on_groove, read_midi, read_pop_song
from viewer.music.beats import NO_BEATS, Beats
from viewer.music.sound import SAMPLE_RATE
from viewer.music.spectrogram import FRAME_RATE

SCORE_PACKAGES = """
    bb biniax2-data black-box bomberclone-data bugsquish ceferino-data circuslinux-data criticalmass-data cuyo-data
    dodgindiamond2 fb-music-high flobopuyo freedink-data freedroid-data fretsonfire-songs-muldjord
    fretsonfire-songs-sectoid gemdropx gl-117-data gltron gweled heroes-sound-tracks ironseed-data
    madbomber-data monsterz-data njam-data open-invaders-data openttd-openmsx pachi-data pekka-kana-2-data
    penguin-command pingus-data planetblupi-music-midi rafkill-data ri-li-data simutrans-data solarwolf
    tecnoballz-data tomatoes-data tuxtype-data vectoroids vodovod vor
"""
RECORDING_PACKAGES = """
    btanks-data colobot-common-sounds drascula-music extremetuxracer-data fillets-ng-data frozen-bubble-data
    gunroar-data hedgewars-data hyperrogue-music lincity-ng-data marsshooter-data parsec47-data planetblupi-music-ogg
    singularity-music starfighter-data supertux-data supertuxkart-data torus-trooper-data tumiki-fighters-data
    warmux-data wesnoth-1.16-music xmoto-data
"""
SPEECH_PACKAGE = "fillets-ng-data-cs"
POP909, POP909_COMMIT = "music-x-lab/POP909-Dataset", "d83e6edba6872a704f5d3b8b32f5cb540088dae6"  # on GitHub
MMA_STYLES = Path("/usr/share/mma/lib")
KINDS = {".mid": "midi"} | dict.fromkeys((".mod", ".xm", ".it", ".s3m"), "module")  # by suffix
PERFORMANCE_COUNTS = {"midi": 2, "groove": 2}  # examples from each source of that kind; the others give one
MODULE_SECONDS, RECORDING_SECONDS, SPEECH_LINES = 120, 120, 14  # the lengths of the examples
MIN_RECORDING_BYTES = 500_000  # smaller files are sound effects and jingles

Source = tuple[str, Path, str]  # a kind, a file or folder, and a name


def main() -> None:
    """Downloads the sources, and renders each example that is not in the folder yet."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="for the sources and the examples")
    parser.add_argument("--without", type=Path, required=True, help="a table that names the test pieces' sources")
    arguments = parser.parse_args()
    folder = arguments.folder
    for name in ("packages", "repositories", "examples", "unlabelled"):
        (folder / name).mkdir(parents=True, exist_ok=True)
    _download(folder)
    jobs = [
        (kind, path, folder / ("unlabelled" if kind == "recording" else "examples") / f"{kind}-{name}-{number}.npz")
        for kind, path, name in _find_sources(folder, arguments.without.read_text())
        for number in range(PERFORMANCE_COUNTS.get(kind, 1))
    ]
    with ProcessPoolExecutor() as pool:
        list(pool.map(_write_example, *zip(*jobs, strict=True)))


def _download(folder: Path) -> None:
    packages, clone = folder / "packages", folder / "repositories" / Path(POP909).name
    for package in [*SCORE_PACKAGES.split(), *RECORDING_PACKAGES.split(), SPEECH_PACKAGE]:
        if not (packages / package).exists():
            subprocess.run(["apt-get", "download", "-qq", package], cwd=packages, check=True)
            subprocess.run(["dpkg", "-x", *packages.glob(f"{package}_*.deb"), packages / package], check=True)
    if not clone.exists():
        subprocess.run(["git", "clone", "-q", f"https://github.com/{POP909}", clone], check=True)
        subprocess.run(["git", "checkout", "-q", POP909_COMMIT], cwd=clone, check=True)


def _find_sources(folder: Path, test_table: str) -> Iterator[Source]:
    """Yields every source but the test pieces. Games share tunes, so their files are named by content."""
    sources, test_names = dict[str, Source](), set()
    for kind, path in _game_music(folder / "packages"):
        name = hashlib.sha256(path.read_bytes()).hexdigest()[:8]
        sources[name] = (kind, path, name)
        if (f"/{path.parent.name}/" if kind == "chart" else f"/{path.name}") in test_table:
            test_names.add(name)
    yield from (source for name, source in sources.items() if name not in test_names)
    for path in sorted(MMA_STYLES.glob("*/*.mma")):
        if not re.search("metronome|count|none|ending|intro", path.stem):
            yield "groove", path, f"{path.parent.name}_{path.stem.replace('-', '')}"
    for path in sorted(folder.glob("repositories/*/POP909/*/*.mid")):
        yield "pop", path, path.stem
    for path in sorted(folder.glob(f"packages/{SPEECH_PACKAGE}/**/sound/*/cs"))[::7]:
        yield "speech", path, path.parent.name


def _game_music(packages: Path) -> Iterator[tuple[str, Path]]:
    for package in SCORE_PACKAGES.split():
        for path in sorted((packages / package).rglob("*")):
            if path.is_file() and (kind := "chart" if path.name == "notes.mid" else KINDS.get(path.suffix.lower())):
                yield kind, path
    for package in RECORDING_PACKAGES.split():
        for path in sorted((packages / package).rglob("*.ogg")):
            if path.is_file() and path.stat().st_size > MIN_RECORDING_BYTES:
                yield "recording", path


def _write_example(kind: str, source: Path, target: Path) -> None:
    random = np.random.default_rng(zlib.crc32(target.name.encode()))
    if not target.exists() and (example := _render_example(kind, source, random)):
        example.save(target)


def _render_example(kind: str, source: Path, random: np.random.Generator) -> BeatExample | None:
    """Returns None for a source that cannot be read, or whose beats are in doubt."""
    if kind == "speech":
        lines = sorted(source.glob("*.ogg"))[:SPEECH_LINES]
        return BeatExample.from_samples(np.concatenate([_load_samples(line) for line in lines]), NO_BEATS)
    if kind in ("module", "chart"):
        return render_module(source) if kind == "module" else render_chart(source)
    try:
        if kind == "recording":
            return BeatExample.from_samples(_load_samples(source, RECORDING_SECONDS), NO_BEATS)
        if kind == "midi":
            score = read_midi(source)
        else:
            score = (read_pop_song if kind == "pop" else compose_on_groove)(source, random)
    except (OSError, EOFError, mido.KeySignatureError, subprocess.CalledProcessError):
        return None
    return perform(score, random) if score else None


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


def _load_samples(path: Path, max_seconds: int = 600) -> np.ndarray:
    """Decodes the start of a sound file to int16 stereo. It is as wide in band as the spectrogram needs."""
    output = ["-t", str(max_seconds), "-ac", "1", "-ar", str(SAMPLE_RATE // 2), "-f", "s16le", "-"]
    mono = subprocess.run(["ffmpeg", "-v", "error", "-i", str(path), *output], capture_output=True, check=True).stdout
    return np.frombuffer(mono, "<i2").repeat(4).reshape(-1, 2)


if __name__ == "__main__":
    main()
