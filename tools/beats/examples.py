"""The corpus on disk: FOLDER/examples/KIND-SOURCE-NUMBER.npz, each a spectrogram with its beats."""

import zlib
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from viewer.music.beats import Beats
from viewer.music.spectrogram import FRAME_RATE, Spectrogram, compute_spectrogram

UNKNOWN_POSITION = 0  # of a beat whose place in the bar is in doubt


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


def load_examples(folder: Path, held_out: bool = False) -> dict[str, list[BeatExample]]:
    """The examples by kind: those to train on, or those of the one source in ten that is `held_out`."""
    examples: dict[str, list[BeatExample]] = {}
    for path in sorted(folder.glob("examples/*.npz")):
        kind, source, _ = path.stem.split("-")
        if held_out == (kind != "chart" and zlib.crc32(source.encode()) % 10 == 0):
            examples.setdefault(kind, []).append(BeatExample.load(path))
    return examples
