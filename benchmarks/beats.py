"""Scores the beat tracker on the held-out part of its corpus, which is where its constants are chosen.

python -m benchmarks.beats FOLDER

FOLDER is the one given to `tools.beats.corpus`. Each example is augmented twice, as in training. A tracked example is
too quick or too slow if it has 30% more or fewer beats than it should.
"""

import argparse
import time
from itertools import cycle
from pathlib import Path

import numpy as np

from benchmarks.report import Report
from tests.support.music import downbeats, f_measure
from tools.beats.augmentation import augment
from tools.beats.examples import UNKNOWN_POSITION, BeatExample, load_examples
from viewer.music.bar_tracking import track_bars, track_beats
from viewer.music.beat_tracking import beat_activations
from viewer.music.spectrogram import FRAME_RATE


def score(excerpt: BeatExample) -> tuple[float, float, float]:
    """An excerpt's beat and downbeat F-measures, and the ratio of tracked beats to true ones."""
    true, activations = excerpt.beats, beat_activations(excerpt.spectrogram)
    times = track_beats(excerpt.spectrogram, activations)
    times = times[(times > true.times[0] - 0.1) & (times < true.times[-1] + 0.1)]
    found = track_bars(excerpt.spectrogram, times, activations)
    downbeat_f = np.nan if UNKNOWN_POSITION in true.positions else f_measure(downbeats(true), downbeats(found))
    return f_measure(true.times, times), downbeat_f, len(times) / len(true)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    examples = load_examples(parser.parse_args().folder, held_out=True)
    examples.pop("speech", None)
    report, random, seconds, minutes = Report(), np.random.default_rng(0), 0.0, 0.0
    for kind, originals in examples.items():
        pairs = zip(2 * originals, cycle(examples["recording"]))
        excerpts = [augment(each, voice.spectrogram, len(each.spectrogram), random) for each, voice in pairs]
        excerpts = [each for each in excerpts if len(each.beats) > 12]
        start = time.process_time()
        beat_f, downbeat_f, ratios = np.array([score(each) for each in excerpts]).T
        seconds += time.process_time() - start
        minutes += sum(len(each.spectrogram) for each in excerpts) / FRAME_RATE / 60
        report.add(f"{kind}, {len(excerpts)} excerpts: beats", beat_f.mean(), "F")
        report.add("  downbeats", np.nanmean(downbeat_f), "F")
        report.add("  too quick", 100 * np.mean(ratios > 1.3), "%")
        report.add("  too slow", 100 * np.mean(ratios < 0.7), "%")
    report.add("Processor time for a minute of spectrogram", seconds / minutes, "s")
    report.finish()


if __name__ == "__main__":
    main()
