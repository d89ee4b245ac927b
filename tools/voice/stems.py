"""A stem of the voice network's corpus: a voice, a band or a solo instrument on its own."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from viewer.music.spectrogram import FRAME_RATE

RATE = 16_000  # samples a second
HOP = RATE // FRAME_RATE
VOWEL_LETTERS = "aiueo"  # in the order of the network's output
NO_VOWEL = -1


@dataclass(frozen=True, eq=False)
class Stem:
    """A sound, and for a voice its vowels where they are known."""

    wave: np.ndarray  # (samples,) at RATE, or for a band (2, samples): mid and side
    vowels: np.ndarray  # (samples // HOP,) indices into VOWEL_LETTERS, or NO_VOWEL

    @classmethod
    def unlabelled(cls, wave: np.ndarray) -> "Stem":
        frames = wave.shape[-1] // HOP
        return cls(wave[..., : frames * HOP], np.full(frames, NO_VOWEL, np.int8))

    @classmethod
    def joined(cls, stems: list["Stem"]) -> "Stem":
        return cls(np.concatenate([stem.wave for stem in stems]), np.concatenate([stem.vowels for stem in stems]))

    @classmethod
    def load(cls, path: Path) -> "Stem":
        with np.load(path) as file:
            return cls(file["wave"], file["vowels"])

    def save(self, path: Path) -> None:
        """Saves it as int16 at full scale."""
        wave = self.wave * (32767 / np.abs(self.wave).max())
        np.savez(path, wave=wave.astype(np.int16), vowels=self.vowels.astype(np.int8))

    def levels(self) -> np.ndarray:
        """A mono stem's RMS level in each frame."""
        return self.wave.reshape(-1, HOP).std(axis=1)

    def cut(self, start: int, stop: int) -> "Stem":
        """The frames from `start` up to `stop`."""
        return Stem(self.wave[..., start * HOP : stop * HOP], self.vowels[start:stop])
