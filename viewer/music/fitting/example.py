"""A piece of music whose beats are known."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from viewer.music.beats import Beats
from viewer.music.spectrum import FRAME_RATE, Spectrum, spectrum_of


@dataclass(frozen=True, eq=False)
class Example:
    spectrum: Spectrum
    beats: Beats

    @classmethod
    def heard(cls, samples: np.ndarray, beats: Beats) -> "Example":
        spectrum = spectrum_of(samples)
        inside = (beats.times >= 0) & (beats.times < len(spectrum) / FRAME_RATE)
        return cls(spectrum, Beats(beats.times[inside], beats.positions[inside]))

    @classmethod
    def load(cls, path: Path) -> "Example":
        with np.load(path) as file:
            return cls(Spectrum(file["bands"], file["pitches"]), Beats(file["times"], file["positions"]))

    def save(self, path: Path) -> None:
        np.savez(path, **vars(self.spectrum), times=self.beats.times, positions=self.beats.positions)
