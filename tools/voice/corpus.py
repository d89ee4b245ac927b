"""Makes the voice network's training corpus: stems of speech, singing, bands and solo instruments.

The sources are Debian packages and a few public repositories, all under free licences. It needs FluidSynth with the
FluidR3 and TimGM6mb sound fonts, eSpeak NG and pyworld.
"""

import argparse
import io
import re
import subprocess
import tempfile
import zipfile
import zlib
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import av
import mido
import numpy as np
import soundfile
from scipy.signal import resample_poly

from tools.voice.singing import SCALE, analyse, formant_speech, sing
from tools.voice.stems import HOP, NO_VOWEL, RATE, VOWEL_LETTERS, Stem
from viewer.music.spectrogram import FRAME_RATE

MUSIC_PACKAGES = """
    drascula-music extremetuxracer-data fillets-ng-data frozen-bubble-data hedgewars-data hyperrogue-music
    lincity-ng-data neverball-common nexuiz-music planetblupi-music-ogg simutrans-data singularity-music supertux-data
    supertuxkart-data warmux-data warzone2100-music wesnoth-1.16-music xmoto-data
"""
SPEECH_PACKAGES = """
    asterisk-core-sounds-en-g722 asterisk-core-sounds-it-g722 festvox-ru fillets-ng-data-cs fillets-ng-data-nl
    klettres-data ktuberling-data
"""
REPOSITORIES = {  # on GitHub, with their commits
    "nnsvs/nnsvs": "4415519486422e01df875f2a8afd69aed76286dc",
    "sfzinstruments/legato_vocal_tutorial": "fac6461ee4c7f498b23246eced644616fa58d2ec",
    "Tonejs/audio": "efd8296360f9526e379bfbe5c1698ff54d6a1d34",
    "wcgbg/solfege-samples": "5929af86329852f8e1d06e6f0643470a06c08c63",
}
SYLLABLE_LANGUAGES = ("es", "ml", "pt_BR", "ru", "tn", "uk")  # of KLettres, spelt as they sound; Italian is held out
RUSSIAN_VOWELS = {"aa": "a", "a": "a", "ii": "i", "i": "i", "uu": "u", "u": "u", "ee": "e", "oo": "o"}
SOUND_FONTS = [Path("/usr/share/sounds/sf2", name) for name in ("FluidR3_GM.sf2", "TimGM6mb.sf2")]
SOLO_PROGRAMS = [0, 16, 21, 22, 24, 25, 26, 27, 29, 30, 40, 41, 42, 48, 56, 57, 59, 60, 64, 65, 66, 68, 69, 70, 71, 73]
SOLO_PROGRAMS += [75, 77, 78, 79, 80, 81, 84, 86, 104, 109, 110, 111]  # General MIDI's
TAKE_FRAMES, BAND_SECONDS = 14 * FRAME_RATE, 60


def main() -> None:
    """Downloads the sources, and writes each stem to FOLDER/stems as KIND-SOURCE-NUMBER.npz."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="for the sources and the stems")
    folder = parser.parse_args().folder
    packages, repositories, stems = (folder / name for name in ("packages", "repositories", "stems"))
    for each in (packages, repositories, stems):
        each.mkdir(parents=True, exist_ok=True)
    _download(packages, repositories)
    makers = {"speech": _speech(packages), "singer": _singers(repositories), "robot": _synthetic_speech()}
    makers |= {"solo": _solos(repositories), "band": _bands(packages)}
    for kind, made in makers.items():
        if any(stems.glob(f"{kind}-*")):
            continue
        for number, (source, stem) in enumerate(made):
            stem.save(stems / f"{kind}-{source}-{number}.npz")
            if kind in ("speech", "singer"):
                speech = analyse(stem)
                for copy in range(2 if (stem.vowels != NO_VOWEL).any() else 1):
                    with suppress(ValueError):  # a whisper cannot be sung
                        sing(speech, _random(source, number, copy)).save(
                            stems / f"sung-{source}-{kind}{number}.{copy}.npz"
                        )
    for number in range(160):
        random = _random("formants", number)
        sing(formant_speech(random), random).save(stems / f"formants-resonators-{number}.npz")


def _download(packages: Path, repositories: Path) -> None:
    for package in (MUSIC_PACKAGES + SPEECH_PACKAGES).split():
        if not (packages / package).exists():
            subprocess.run(["apt-get", "download", "-qq", package], cwd=packages, check=True)
            subprocess.run(["dpkg", "-x", *packages.glob(f"{package}_*.deb"), packages / package], check=True)
    for name, commit in REPOSITORIES.items():
        if not (clone := repositories / Path(name).name).exists():
            subprocess.run(["git", "clone", "-q", f"https://github.com/{name}", clone], check=True)
            subprocess.run(["git", "checkout", "-q", commit], cwd=clone, check=True)
    for archive in packages.glob("nexuiz-music/**/*.pk3"):
        zipfile.ZipFile(archive).extractall(archive.parent)


def _random(*names: object) -> np.random.Generator:
    return np.random.default_rng(zlib.crc32(repr(names).encode()))


def _read(source: Path | io.BytesIO) -> Stem:
    """A whole recording, in mono."""
    if isinstance(source, Path) and source.suffix == ".g722":
        with av.open(source, format="g722") as container:
            blocks = [frame.to_ndarray()[0] for frame in container.decode(audio=0)]
        return Stem.unlabelled(np.concatenate(blocks) / 32768)
    wave, rate = soundfile.read(source, dtype="float32", always_2d=True)
    return Stem.unlabelled(resample_poly(wave.mean(axis=1), RATE, rate))


def _with_vowel(stem: Stem, syllable: str) -> Stem:
    """Labels the loud part of a syllable with its vowel, if it is spelt as consonants and then one vowel."""
    if not (match := re.fullmatch(r"[^aiueoy]*([aiueo])\1?", syllable)):
        return stem
    levels = stem.levels()
    return Stem(stem.wave, np.where(levels > 0.5 * levels.max(), VOWEL_LETTERS.index(match[1]), NO_VOWEL))


def _with_phones(stem: Stem, ends: list[float], phones: list[str]) -> Stem:
    """Labels a recording from its phones, and the seconds at which they end."""
    vowels = np.array([VOWEL_LETTERS.find(phone) if len(phone) == 1 else NO_VOWEL for phone in [*phones, ""]])
    return Stem(stem.wave, vowels[np.searchsorted(ends, np.arange(len(stem.vowels)) / FRAME_RATE)])


def _takes(source: str, recordings: Iterator[Stem], count: int) -> Iterator[tuple[str, Stem]]:
    """Trims one voice's recordings and joins them, with a pause now and then, into up to `count` takes."""
    random, parts = _random(source), list[Stem]()
    for recording in recordings:
        levels = recording.levels()
        if len(levels) < 5 or not levels.any():
            continue
        loud = np.flatnonzero(levels > 0.07 * levels.max())
        part = recording.cut(max(loud[0] - 1, 0), loud[-1] + 2)
        parts.append(Stem(part.wave * (0.1 / levels.max()), part.vowels))
        if random.random() < 0.1 + len(part.vowels) / 200:
            parts.append(Stem.unlabelled(np.zeros(random.integers(5, 40) * HOP)))
        if sum(len(part.vowels) for part in parts) > TAKE_FRAMES:
            yield source, Stem.joined(parts)
            parts, count = [], count - 1
            if count == 0:
                return


def _shuffled(paths: Iterator[Path] | list[Path], repeats: int = 1) -> list[Path]:
    ordered = sorted(paths)
    random = _random(len(ordered))
    return [ordered[index] for _ in range(repeats) for index in random.permutation(len(ordered))]


def _speech(packages: Path) -> Iterator[tuple[str, Stem]]:
    """Real speech: syllables and sentences with their vowels, and words, prompts and acted dialogue without."""
    for language in SYLLABLE_LANGUAGES:
        paths = _shuffled(packages.glob(f"klettres-data/usr/share/klettres/{language}/syllab/*.ogg"), 4)
        yield from _takes(f"klettres_{language}", (_with_vowel(_read(path), path.stem) for path in paths), 5)

    def russian(path: Path) -> Stem:
        rows = [line.split() for line in (path.parents[1] / f"lab/{path.stem}.lab").read_text().splitlines()[1:]]
        return _with_phones(
            _read(path), [float(row[0]) for row in rows], [RUSSIAN_VOWELS.get(row[2], "") for row in rows]
        )

    yield from _takes("festvox", map(russian, _shuffled(packages.glob("festvox-ru/**/wav/*.wav"))), 10)
    for language, count in (("en", 10), ("it", 5)):
        paths = _shuffled(packages.glob(f"asterisk-core-sounds-{language}-g722/**/vm-*.g722"))
        yield from _takes(f"asterisk_{language}", map(_read, paths), count)
    speakers = defaultdict(list)
    for path in packages.glob("fillets-ng-data-??/**/*-*-*.ogg"):  # named LEVEL-CHARACTER-LINE
        speakers[f"fillets_{path.parent.name}_{path.name.split('-')[1]}"].append(path)
    for path in packages.glob("ktuberling-data/**/sounds/*/*"):
        speakers[f"ktuberling_{path.parent.name.partition('@')[0]}"].append(path)
    for path in packages.glob("hedgewars-data/**/voices/*/*.ogg"):
        if path.parent.name != "Robot":
            speakers[f"hedgewars_{path.parent.name}"].append(path)
    for speaker, paths in sorted(speakers.items()):
        yield from _takes(speaker, map(_read, _shuffled(paths)), 7 if len(paths) > 400 else 2)


def _singers(repositories: Path) -> Iterator[tuple[str, Stem]]:
    """Real singing, with its vowels: two Japanese songs, and single notes of several singers."""
    for path in sorted(repositories.glob("nnsvs/tests/data/**/nitech_*_00[47].wav")):
        labels = next(repositories.glob(f"nnsvs/tests/data/**/{path.stem}.lab")).read_text()
        rows = re.findall(r"^\d+ (\d+) .*?-(\w+)\+", labels, re.MULTILINE)
        song = _with_phones(_read(path), [int(end) / 1e7 for end, _ in rows], [phone for _, phone in rows])
        for start in range(0, len(song.vowels) - TAKE_FRAMES // 2, TAKE_FRAMES):
            yield "nitech", song.cut(start, start + TAKE_FRAMES)
    for singer in ("chengu", "jennifer"):
        paths = _shuffled(repositories.glob(f"solfege-samples/samples/{singer}/notes/*.wav"), 2)
        yield from _takes(singer, (_with_vowel(_read(path), path.stem.split("-")[1]) for path in paths), 4)
    for singer in ("female", "male"):
        paths = _shuffled(repositories.glob(f"audio/berklee/{singer}voice_*.mp3"))
        yield from _takes(
            f"berklee_{singer}", (_with_vowel(_read(path), "a" if "_aa" in path.stem else "u") for path in paths), 3
        )
    paths = _shuffled(repositories.glob("legato_vocal_tutorial/Samples/vowel_transition/a/*.wav"))
    yield from _takes("legato", (_with_vowel(_read(path), "a") for path in paths), 4)


def _synthetic_speech() -> Iterator[tuple[str, Stem]]:
    """eSpeak NG's voices, saying Spanish syllables and reading the GPL in English."""
    sentences = re.findall(
        r"[A-Z][a-z ,]{30,120}", " ".join(Path("/usr/share/common-licenses/GPL-3").read_text().split())
    )
    for variant in ("m1", "m2", "m3", "m4", "m7", "f1", "f2", "f3", "f4", "f5", "klatt", "klatt2"):
        random = _random(variant)

        def say(language: str, words: str, variant: str = variant, random: np.random.Generator = random) -> Stem:
            options = ["-v", f"{language}+{variant}", "-s", random.integers(90, 190), "-p", random.integers(25, 99)]
            output = subprocess.run(
                ["espeak-ng", "--stdout", *map(str, options), words], capture_output=True, check=True
            )
            return _read(io.BytesIO(output.stdout))

        syllables = [random.choice(list("bdfklmpst")) + random.choice(list(VOWEL_LETTERS)) for _ in range(99)]
        yield from _takes(variant, (_with_vowel(say("es", syllable), syllable) for syllable in syllables), 1)
        yield from _takes(variant, (say("en", sentence) for sentence in random.choice(sentences, 20)), 1)


def _solos(repositories: Path) -> Iterator[tuple[str, Stem]]:
    """Instruments that carry a tune as a singer would, so that the network learns to tell them from one."""
    for instrument in ("cello", "flute", "guitar", "sax", "synth", "theremin", "violin", "whistle"):
        paths = _shuffled(repositories.glob(f"audio/berklee/{instrument}*.mp3"), 2)
        yield from _takes(instrument, (_read(path).cut(0, 200) for path in paths if "voc" not in path.stem), 3)
    for font in SOUND_FONTS:
        random = _random(font.name)
        track = mido.MidiTrack(message for program in SOLO_PROGRAMS for message in _solo_messages(program, 30, random))
        played = Stem.unlabelled(_play(mido.MidiFile(tracks=[track], ticks_per_beat=50), font)[0])
        for index, program in enumerate(SOLO_PROGRAMS):
            yield f"program{program}", played.cut(index * 30 * FRAME_RATE, (index + 1) * 30 * FRAME_RATE)


def _solo_messages(program: int, seconds: int, random: np.random.Generator) -> Iterator[mido.Message]:
    """A random melody with scoops, vibrato and swells. A tick is 10 ms."""
    yield mido.Message("program_change", program=program)
    left, degree, key = 100 * seconds, 0.0, int(random.integers(55, 72))
    while left > 0:
        length = min(int(random.choice([14, 20, 28, 40, 56, 80, 140])), left)
        degree, left = 0.85 * degree + random.integers(-3, 4), left - length
        note = key + int(SCALE[round(degree) + 21])
        scoop, depth, rate = random.choice([0, 0, 0.5, 1.5]), random.choice([0, 0.1, 0.25, 0.4]), random.uniform(5, 7)
        yield mido.Message("note_on", note=note, velocity=int(random.integers(70, 120)) * (random.random() > 0.12))
        for tick in range(length):
            bend = depth * min(tick / 30, 1) * np.sin(2 * np.pi * rate * tick / 100) - scoop * np.exp(-tick / 7)
            yield mido.Message("pitchwheel", pitch=int(4096 * bend), time=1)
            yield mido.Message("control_change", control=11, value=int(100 + 25 * np.sin(np.pi * tick / length)))
        yield mido.Message("note_off", note=note)


def _play(midi: mido.MidiFile, font: Path) -> np.ndarray:
    """Renders a MIDI file with FluidSynth, as (mid, side)."""
    with tempfile.TemporaryDirectory() as folder:
        midi.save(Path(folder, "in.mid"))
        options = ["-niq", "-R0", "-C0", "-o", "synth.dynamic-sample-loading=1", "-r", str(2 * RATE), "-F", "out.wav"]
        subprocess.run(["fluidsynth", *options, font, "in.mid"], cwd=folder, check=True, capture_output=True)
        return _mid_side(*soundfile.read(Path(folder, "out.wav"), dtype="float32"))


def _mid_side(wave: np.ndarray, rate: int) -> np.ndarray:
    return resample_poly(np.stack([wave[:, 0] + wave[:, -1], wave[:, 0] - wave[:, -1]]), RATE, rate, axis=1)


def _bands(packages: Path) -> Iterator[tuple[str, Stem]]:
    """The middle of each piece of music in the packages, and the start of each MIDI file."""
    for package in MUSIC_PACKAGES.split():
        source = package.partition("-")[0]
        for path in sorted({path.resolve() for path in (packages / package).rglob("*") if path.is_file()}):
            is_music = re.search("music|bgm|zik", str(path).rpartition(f"{packages.name}/")[2], re.IGNORECASE)
            if path.suffix == ".mid":
                with suppress(mido.KeySignatureError):
                    yield source, Stem.unlabelled(_play(_midi_excerpt(path), SOUND_FONTS[0]))
            elif path.suffix in (".ogg", ".opus") and is_music:
                with soundfile.SoundFile(path) as file:
                    if file.frames > BAND_SECONDS / 2 * file.samplerate:
                        file.seek(max(file.frames - BAND_SECONDS * file.samplerate, 0) // 2)
                        wave = file.read(BAND_SECONDS * file.samplerate, dtype="float32", always_2d=True)
                        yield source, Stem.unlabelled(_mid_side(wave, file.samplerate))


def _midi_excerpt(path: Path) -> mido.MidiFile:
    """The start of a MIDI file, as one track whose ticks are milliseconds."""
    track, time = mido.MidiTrack(), 0.0
    for message in mido.MidiFile(path, clip=True):
        before, time = time, time + message.time
        if time < BAND_SECONDS / 2:
            kept = mido.MetaMessage("marker") if message.is_meta else message
            track.append(kept.copy(time=round(1000 * time) - round(1000 * before)))
    track.extend(mido.Message("control_change", channel=channel, control=120) for channel in range(16))  # all sound off
    return mido.MidiFile(tracks=[track], ticks_per_beat=500)


if __name__ == "__main__":
    main()
