"""Measures lip sync on voices and bands that the voice network was not trained on.

python -m benchmarks.lip_sync --bands FILE... [--speech|--singing|--charts|--syllables FILE...]...

Each voice is mixed into each band at equal loudness, in stereo and in mono by turns. A chart is UltraStar's, beside its
song. A syllable's file is named for it, and ends in its vowel.
"""

import argparse
import re
import time
from itertools import product
from pathlib import Path

import numpy as np
import pyloudnorm
from scipy.ndimage import maximum_filter1d, uniform_filter1d

from benchmarks.report import Report
from viewer.music.song import load_song
from viewer.music.sound import SAMPLE_RATE
from viewer.music.spectrogram import FRAME_RATE
from viewer.music.voice import vowel_weights

SHUT = 0.1  # the opening under which the mouth counts as shut
VOICE_SECONDS, REST_SECONDS = 12, 4  # of each mix: at most so much voice, with so much of the band alone either side
MARGIN_FRAMES = 8  # either side of a voice, that do not count as being without it
HOP = SAMPLE_RATE // FRAME_RATE


def read(path: Path) -> np.ndarray:
    return load_song(path).sound.samples()


def at_common_loudness(samples: np.ndarray) -> np.ndarray:
    """The samples at -26 LUFS."""
    return samples * 10 ** ((-26 - pyloudnorm.Meter(SAMPLE_RATE).integrated_loudness(samples / 32768)) / 20)


def openings(samples: np.ndarray, is_vocals: bool = False) -> np.ndarray:
    """The mouth's opening for each whole frame of the samples."""
    weights = vowel_weights(samples.clip(-32768, 32767).astype(np.int16), is_vocals)
    return np.pad(weights.sum(axis=1), (0, 2))[: len(samples) // HOP]


def measure_mixes(report: Report, kind: str, voices: list[Path], bands: list[np.ndarray]) -> None:
    """The voice's envelope is its plain RMS level over 40 ms, which shares no code with the product."""
    rows, alone = [], []
    for number, path in enumerate(voices):
        voice = at_common_loudness(read(path)[: VOICE_SECONDS * SAMPLE_RATE].mean(axis=1, keepdims=True).repeat(2, 1))
        voice = np.pad(voice, [(REST_SECONDS * SAMPLE_RATE,) * 2, (0, 0)])
        envelope = np.sqrt(np.abs(uniform_filter1d(voice[:, 0] ** 2, 2 * HOP)))[::HOP][: len(voice) // HOP]
        is_voiceless = maximum_filter1d(envelope, 2 * MARGIN_FRAMES + 1) < 0.05 * envelope.max()
        exact = openings(voice, is_vocals=True)
        alone.append(np.corrcoef(exact, envelope)[0, 1])
        for index, band in enumerate(bands):
            mix = voice + band[: len(voice)]
            heard = openings(mix.mean(axis=1, keepdims=True).repeat(2, 1) if (number + index) % 2 else mix)
            correlations = np.corrcoef([heard, envelope, exact])[0, 1:] if heard.any() else (0, 0)
            rows.append([*correlations, 100 * (heard[is_voiceless] < SHUT).mean()])
    with_envelope, with_exact, shut = np.transpose(rows)
    report.add(f"{kind} alone: correlation with its envelope", np.mean(alone), "")
    report.add(f"{kind} in {len(rows)} mixes: correlation with its envelope", with_envelope.mean(), "", least=0.6)
    report.add("  with the opening from the vocals", with_exact.mean(), "", least=0.6)
    report.add("  shut without the voice", shut.mean(), "%", least=90)
    report.add("  mixes that meet both targets", 100 * ((with_envelope > 0.6) & (shut >= 90)).mean(), "%")


def measure_bands(report: Report, paths: list[Path]) -> None:
    shut, seconds, start = {}, 0.0, time.process_time()
    for path, is_mono in product(paths, (False, True)):
        samples = read(path)
        shut[path.stem, is_mono] = 100 * (openings(samples[:, :1].repeat(2, 1) if is_mono else samples) < SHUT).mean()
        seconds += len(samples) / SAMPLE_RATE
    report.add(f"{len(paths)} bands alone: shut", np.mean([*shut.values()]), "%", least=90)
    report.add(f"  in the worst, {min(shut, key=shut.get)[0]}", min(shut.values()), "%", least=90)
    report.add("processor time for three minutes", (time.process_time() - start) * 180 / seconds, "s", most=1)


def measure_chart(report: Report, path: Path) -> None:
    text = path.read_text(encoding="latin-1")
    tags = dict(re.findall(r"#(\w+):(.*\S)", text))
    tempo, gap = (float(tags[name].replace(",", ".")) for name in ("BPM", "GAP"))
    heard = openings(read(next(path.parent.glob("audio.*"))))
    is_sung = np.zeros(len(heard), bool)
    for start, length in np.array(re.findall(r"^[:*F] +(-?\d+) +(\d+)", text, re.MULTILINE), int):
        first, last = (round((gap / 1000 + beat * 15 / tempo) * FRAME_RATE) for beat in (start, start + length))
        is_sung[first:last] = True
    is_rest = ~maximum_filter1d(is_sung, FRAME_RATE + 1)
    report.add(f"{tags['TITLE']}: open on the chart's notes", 100 * (heard[is_sung] >= SHUT).mean(), "%")
    report.add("  shut half a second or more from them", 100 * (heard[is_rest] < SHUT).mean(), "%")


def measure_vowels(report: Report, paths: list[Path]) -> None:
    paths = [path for path in paths if re.fullmatch("[^aiueo]*[aiueo]", path.stem)]
    heard = ["aiueo"[vowel_weights(read(path), is_vocals=True).sum(axis=0).argmax()] for path in paths]
    right = [path.stem.endswith(vowel) for path, vowel in zip(paths, heard, strict=True)]
    report.add(f"{len(paths)} syllables alone: the right vowel", 100 * np.mean(right), "%")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("bands", "speech", "singing", "charts", "syllables"):
        parser.add_argument(f"--{name}", type=Path, nargs="+", default=[])
    arguments, report = parser.parse_args(), Report()
    length = (VOICE_SECONDS + 2 * REST_SECONDS) * SAMPLE_RATE
    bands = [
        at_common_loudness(samples[(len(samples) - length) // 2 :][:length]) for samples in map(read, arguments.bands)
    ]
    for kind in ("speech", "singing"):
        if voices := getattr(arguments, kind):
            measure_mixes(report, kind, voices, bands)
    if bands:
        measure_bands(report, arguments.bands)
    for chart in arguments.charts:
        measure_chart(report, chart)
    if arguments.syllables:
        measure_vowels(report, arguments.syllables)
    report.finish()


if __name__ == "__main__":
    main()
