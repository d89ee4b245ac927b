"""Changes speed at unchanged pitch, by waveform-similarity overlap-add (WSOLA)."""

from collections.abc import Callable

import numpy as np

HOP = 960  # frames between grains, 20 ms; a grain is two hops long
SEARCH = 480  # frames either way that a grain may shift to carry on the last one's waveform
_WINDOW = np.sin(np.arange(2 * HOP) * np.pi / (2 * HOP)).astype(np.float32)[:, None] ** 2
_FFT_SIZE = 4096


class Stretcher:
    """Each grain is placed from the clock and never from the one before, so the shifts cannot add up."""

    def __init__(self, read: Callable[[int, int], np.ndarray], source_frame: Callable[[int], int]) -> None:
        """`read(first, count)` gives source frames (count, 2); `source_frame` maps an output frame to its own."""
        self._read, self._source_frame = read, source_frame
        self._hop = -2  # which hop of the output `_output` holds
        self._output = np.zeros((HOP, 2), np.float32)
        self._centre = 0  # in the source, of the latest grain

    def render(self, first: int, count: int) -> np.ndarray:
        pieces = [self._hop_at(index) for index in range(first // HOP, (first + count - 1) // HOP + 1)]
        return np.concatenate(pieces)[first % HOP :][:count]

    def _hop_at(self, index: int) -> np.ndarray:
        if index != self._hop:
            if index != self._hop + 1:
                self._centre = self._source_frame(index * HOP)
            natural = self._read(self._centre, 2 * HOP)
            first = self._source_frame((index + 1) * HOP) - HOP - SEARCH
            candidates = self._read(first, 2 * HOP + 2 * SEARCH)
            shift = _best_match((natural * _WINDOW).sum(axis=1), candidates.sum(axis=1))
            self._output = natural[:HOP] * _WINDOW[HOP:] + candidates[shift : shift + HOP] * _WINDOW[:HOP]
            self._hop, self._centre = index, first + shift + HOP
        return self._output


def _best_match(wanted: np.ndarray, among: np.ndarray) -> int:
    """Where in `among` the piece most like `wanted` starts."""
    spectrum = np.fft.rfft(among, _FFT_SIZE) * np.fft.rfft(wanted, _FFT_SIZE).conj()
    likeness = np.fft.irfft(spectrum)[: 2 * SEARCH + 1]
    energy = np.concatenate([[0], np.cumsum(among**2, dtype=float)])
    scores = likeness / np.sqrt(energy[len(wanted) :] - energy[: -len(wanted)] + 1e-6)
    return int(scores.argmax()) if scores.max() > 0 else SEARCH
