"""Where a take lies in the song."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from viewer.errors import file_error
from viewer.motion.take import Take
from viewer.scene.panel import Control
from viewer.scene.settings import Auto


@dataclass(frozen=True)
class Timing:
    offset: float  # the song time at which `start` is shown
    start: float  # seconds of the take
    end: float
    fps: float  # of the take
    rate: float = 1.0  # seconds of the take in one of the song

    @classmethod
    def of(cls, take: Take, offset: float, start: float, end: float | Auto, fit_to: float) -> "Timing":
        """`fit_to` is the song time at which the take is stretched to end, or 0."""
        length = take.clip.duration
        end = length if end == "auto" else min(end, length)
        if start >= end:
            cure = f"Start it before {end:.3f} s"
            raise file_error(take.path, f"a trim that starts at {start:g} s leaves nothing of the take. {cure}.")
        is_fitted = fit_to > max(offset, 0)
        return cls(offset, start, end, take.clip.fps, (end - start) / (fit_to - offset) if is_fitted else 1.0)

    @property
    def finish(self) -> float:
        """The song time at which the take ends."""
        return float(self.song_time(self.end))

    def trim_controls(self, length: float, index: int = 0) -> list[Control]:
        """They always leave a frame of a take of that `length`."""
        frame = 1 / self.fps
        return [
            Control("trim_start", index, limits=(0, max(0, self.end - frame))),
            Control("trim_end", index, limits=(min(self.start + frame, length), length), automatic=length),
        ]

    def take_time(self, song_time: ArrayLike) -> np.ndarray:
        """Outside the trim, its first or last frame holds."""
        last_frame = max(self.start, self.end - 1 / self.fps)
        return np.clip(self.unheld_take_time(song_time), self.start, last_frame)

    def unheld_take_time(self, song_time: ArrayLike) -> np.ndarray:
        return self.start + (np.asarray(song_time) - self.offset) * self.rate

    def song_time(self, take_time: ArrayLike) -> np.ndarray:
        return self.offset + (np.asarray(take_time) - self.start) / self.rate

    def frame_index(self, song_time: float) -> int:
        return int(self.take_time(song_time) * self.fps + 1e-6)

    def song_spans(self, take_spans: np.ndarray) -> np.ndarray:
        """The parts of `take_spans` (count, 2) that the trim keeps, in song time."""
        spans = np.clip(take_spans, self.start, self.end)
        return self.song_time(spans[spans[:, 1] > spans[:, 0]])
