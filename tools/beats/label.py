"""Labels the corpus's recordings with the present tracker, where its beats are beyond reasonable doubt.

Most were made to a click track. So one steady grid is fitted to a whole recording, and is kept if most of the tracked
beats lie on it. The grid also runs through the passages that the tracker gets wrong, which are the ones to learn from.
"""

import argparse
from pathlib import Path

import numpy as np
import scipy

from tools.beats.examples import UNKNOWN_POSITION, BeatExample
from viewer.music.bar_tracking import METRES, POSITIONS, bar_evidence, track_beats
from viewer.music.beat_tracking import beat_activations
from viewer.music.beats import Beats
from viewer.music.listening import ENDING_LEVEL, audible_span
from viewer.music.spectrogram import FRAME_RATE, Spectrogram

TOLERANCE, MIN_AGREEMENT = 0.035, 0.65  # the fraction of the grid that must be within these seconds of a tracked beat
MIN_PROBABILITY = 0.45  # the mean that the network must give the grid's beats
PLAIN_TEMPOS = (85, 150)  # bpm; outside these, the network must also reject half and double the tempo
MIN_BAR_MARGIN = 0.15  # in log likelihood a beat, between the best bars and the next best


def main() -> None:
    """Writes an example for each recording in FOLDER/unlabelled that it can label, and removes earlier ones."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="the one given to tools.beats.corpus")
    folder = parser.parse_args().folder
    for path in sorted(folder.glob("unlabelled/*.npz")):
        spectrogram, target = BeatExample.load(path).spectrogram, folder / "examples" / path.name
        target.unlink(missing_ok=True)
        if beats := label(spectrogram):
            BeatExample(spectrogram, beats).save(target)


def label(spectrogram: Spectrogram) -> Beats | None:
    """A recording's steady beats, or None. Their positions in the bar may be unknown."""
    activations = beat_activations(spectrogram)
    tracked, (start, end) = track_beats(spectrogram, activations), audible_span(spectrogram, ENDING_LEVEL) or (0, 0)
    if end - start < 20:
        return None
    grid = steady_grid(tracked, start - TOLERANCE, end)
    agreement = np.mean(np.abs(grid[:, None] - tracked).min(axis=1) < TOLERANCE)
    peaks = scipy.ndimage.maximum_filter1d(scipy.special.expit(activations[:, 0]), 3)
    even, odd, offbeat = (
        np.interp(times * FRAME_RATE, np.arange(len(peaks)), peaks).mean()
        for times in (grid[::2], grid[1::2], (grid[1:] + grid[:-1]) / 2)
    )
    weak, strong = sorted([even, odd])
    is_plain = PLAIN_TEMPOS[0] < 60 / (grid[1] - grid[0]) < PLAIN_TEMPOS[1]
    is_clear = (is_plain or (weak > 0.8 * strong and offbeat < 0.25 * weak)) and offbeat < 0.8 * weak
    if agreement < MIN_AGREEMENT or (even + odd) / 2 < MIN_PROBABILITY or not is_clear:
        return None
    return Beats(grid, _steady_bars(bar_evidence(spectrogram, grid, activations)))


def steady_grid(times: np.ndarray, start: float, end: float) -> np.ndarray:
    """The evenly spaced times from `start` to `end` that best fit beats, of which some may be wrong."""
    frequencies = np.linspace(0.97, 1.03, 1500) / np.median(np.diff(times))
    phasors = np.exp(2j * np.pi * frequencies[:, None] * times).sum(axis=1)
    best = np.abs(phasors).argmax()
    frequency, phase = frequencies[best], np.angle(phasors[best]) / (2 * np.pi)
    return (np.arange(np.ceil(start * frequency - phase), end * frequency - phase) + phase) / frequency


def _steady_bars(evidence: np.ndarray) -> np.ndarray:
    """Positions in unbroken bars of three or four, if each half of the evidence (beats, states) clearly agrees."""
    beats, firsts = np.arange(len(evidence)), np.flatnonzero(np.isin(METRES, (3, 4)))[:, None]
    paths = firsts - (POSITIONS[firsts] - 1) + (POSITIONS[firsts] - 1 + beats) % METRES[firsts]  # (candidates, beats)
    scores = np.array([half.mean(axis=1) for half in np.array_split(evidence[beats, paths], 2, axis=1)])
    best = scores.sum(axis=0).argmax()
    if (scores[:, best] - np.delete(scores, best, axis=1).max(axis=1)).min() < MIN_BAR_MARGIN:
        return np.full(len(evidence), UNKNOWN_POSITION)
    return POSITIONS[paths[best]]


if __name__ == "__main__":
    main()
