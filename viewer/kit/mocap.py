"""What scenes that play mocap share: where a take lies in the song, and the panel's items for choosing a library."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from viewer.errors import file_error
from viewer.motion.catalogue import PublicLibrary
from viewer.motion.take import Take
from viewer.scene.panel import Control, FetchButton, Note, PanelItem
from viewer.scene.settings import Auto, Settings
from viewer.storage.files import MEGABYTE


@dataclass(frozen=True)
class TakeTiming:
    """Maps between song time and a take's own, for a take that is offset, trimmed and stretched."""

    offset: float  # the song time at which `start` is shown
    start: float  # seconds of the take
    end: float
    fps: float  # of the take
    rate: float = 1.0  # seconds of the take in one of the song

    @classmethod
    def of(cls, take: Take, offset: float, start: float, end: float | Auto, fit_to: float) -> "TakeTiming":
        """The timing for a take's settings. `fit_to` is the song time at which it is stretched to end, or 0."""
        length = take.clip.duration
        end = length if end == "auto" else min(end, length)
        if start >= end:
            cure = f"Start it before {end:.3f} s"
            raise file_error(take.path, f"a trim that starts at {start:g} s leaves nothing of the take. {cure}.")
        is_fitted = fit_to > max(offset, 0)
        return cls(offset, start, end, take.clip.fps, (end - start) / (fit_to - offset) if is_fitted else 1.0)

    @property
    def song_end(self) -> float:
        """The song time at which the take ends."""
        return float(self.song_time(self.end))

    def trim_controls(self, length: float, index: int = 0) -> list[Control]:
        """The controls for the two ends of the trim, limited so that a frame of a take of that `length` is left."""
        frame = 1 / self.fps
        return [
            Control("trim_start", index, limits=(0, max(0, self.end - frame))),
            Control("trim_end", index, limits=(min(self.start + frame, length), length), automatic=length),
        ]

    def take_time(self, song_time: ArrayLike) -> np.ndarray:
        """The take's time at a song time. Outside the trim, its first or last frame holds."""
        last_frame = max(self.start, self.end - 1 / self.fps)
        return np.clip(self.unclamped_take_time(song_time), self.start, last_frame)

    def unclamped_take_time(self, song_time: ArrayLike) -> np.ndarray:
        return self.start + (np.asarray(song_time) - self.offset) * self.rate

    def song_time(self, take_time: ArrayLike) -> np.ndarray:
        return self.offset + (np.asarray(take_time) - self.start) / self.rate

    def frame_index(self, song_time: float) -> int:
        return int(self.take_time(song_time) * self.fps + 1e-6)

    def song_spans(self, take_spans: np.ndarray) -> np.ndarray:
        """The parts of `take_spans` (count, 2) that the trim keeps, in song time."""
        spans = np.clip(take_spans, self.start, self.end)
        return self.song_time(spans[spans[:, 1] > spans[:, 0]])


def library_menu(library: PublicLibrary, title: str, chosen: Path | None) -> list[PanelItem]:
    """The control for the setting `library`, and the credit of the fetched library while that is `chosen`."""
    fetched: dict[Path | None, str] = {library.folder: title} if library.is_fetched else {}
    credit = [Note(library.credit)] if chosen == library.folder else []
    return [Control("library", menu=fetched | {None: "Built-in moves"}), *credit]


def fetch_button(library: PublicLibrary, title: str, result: Settings) -> list[PanelItem]:
    """A button that downloads a library, with its credit; nothing once it is fetched."""
    label = f"Fetch {title.lower()} ({library.size / MEGABYTE:.0f} MB)"
    return [] if library.is_fetched else [FetchButton(label, library.name, result), Note(library.credit)]
