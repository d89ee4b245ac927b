"""What scenes that play mocap share: where a take lies in the song, how it repeats, and a library's menu."""

import math
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path

import numpy as np
import scipy
from numpy.typing import ArrayLike

from viewer.errors import file_error
from viewer.motion.catalogue import libraries_at, library_path, public_libraries
from viewer.motion.looping import fit_to_beats, loop_take
from viewer.motion.take import Take
from viewer.music.beats import Beats
from viewer.scene.panel import Control, FetchButton, Note, PanelItem
from viewer.scene.settings import Auto, Settings

SAMPLES_PER_BEAT = 16  # of the time warp that keeps a loop on the beat
_FAR = 1e6  # beats or seconds, to which a time warp is carried on beyond its ends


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


@dataclass(frozen=True, kw_only=True)
class LoopTiming(TakeTiming):
    """The timing of a loop that lasts `end` seconds, and repeats from `offset` until a song time."""

    until: float
    summary: str  # for the panel
    song_times: np.ndarray = field(compare=False)  # rising
    loop_times: np.ndarray = field(compare=False)  # at each of those, counted on from one repeat to the next

    @property
    def song_end(self) -> float:
        return self.until

    def take_time(self, song_time: ArrayLike) -> np.ndarray:
        """The loop's time at a song time. Before `offset` the pose holds."""
        return self.unclamped_take_time(np.maximum(song_time, self.offset)) % self.end

    def unclamped_take_time(self, song_time: ArrayLike) -> np.ndarray:
        return np.interp(np.asarray(song_time, float), self.song_times, self.loop_times)

    def song_time(self, take_time: ArrayLike) -> np.ndarray:
        return np.interp(np.asarray(take_time, float), self.loop_times, self.song_times)

    def song_spans(self, take_spans: np.ndarray) -> np.ndarray:
        """Every repeat of `take_spans` (count, 2), in song time."""
        first, last = self.unclamped_take_time([max(self.offset, 0), self.until]) // self.end
        repeats = np.minimum(take_spans, self.end) + self.end * np.arange(first, last + 1)[:, None, None]
        spans = np.clip(self.song_time(repeats.reshape(-1, 2)), self.offset, self.until)
        return spans[spans[:, 1] > spans[:, 0]]


@lru_cache(16)
def repeat_take(take: Take, timing: TakeTiming, until: float, beats: Beats | None = None) -> tuple[Take, LoopTiming]:
    """The seamless loop of a trimmed take, and its timing up to the song time `until`.

    With `beats`, each cycle spans a whole number of them, and one starts on the downbeat nearest to the take's offset.
    """
    loop = _cached_loop(take, timing.start, timing.end)
    cycle = loop.duration / loop.cycles
    if beats is None or len(beats) < 2:
        rate, summary = timing.rate, f"Repeats every {cycle / timing.rate:.2f} s"
        song_times, loop_times = timing.offset + np.array([-_FAR, 0, _FAR]), np.array([-_FAR, 0, _FAR]) * rate
    else:
        knots = fit_to_beats(loop, beats.period, beats.per_bar)
        count, rate = len(knots) - 1, cycle / (len(knots) - 1) / beats.period
        length = f"{count} beats" if count > 1 else "beat"
        summary = f"Repeats every {length}, at {rate:.0%} of its speed"
        song_times, loop_times = _warp_to_beats(knots, beats, timing.offset, until)
    summary += ", round a circle." if loop.cycles > 1 else "."
    return loop.take, LoopTiming(
        offset=timing.offset,
        start=0.0,
        end=loop.duration,
        fps=timing.fps,
        rate=rate,
        until=max(until, timing.offset),
        summary=summary,
        song_times=song_times,
        loop_times=loop_times,
    )


_cached_loop = lru_cache(16)(loop_take)  # which a change of offset or of beats leaves as it is


def _warp_to_beats(knots: np.ndarray, beats: Beats, offset: float, until: float) -> tuple[np.ndarray, np.ndarray]:
    """Song times, and a loop's times there on a monotone cubic that puts the `knots` of each cycle on the `beats`."""
    indices = np.r_[-_FAR, : len(beats), len(beats) - 1 + _FAR]
    beat_times = np.r_[beats.times[0] - _FAR * beats.period, beats.times, beats.times[-1] + _FAR * beats.period]
    downbeats = np.flatnonzero(beats.positions == 1) if 1 in beats.positions else np.zeros(1, int)
    origin = downbeats[np.abs(beats.times[downbeats] - offset).argmin()]
    first, last = np.interp([min(offset, 0), max(until, offset, 0)], beat_times, indices)
    counts = np.arange(math.floor(first) - 1, math.ceil(last) + 2)
    cycles, steps = np.divmod(counts - origin, len(knots) - 1)
    warp = scipy.interpolate.PchipInterpolator(counts, knots[steps] + cycles * (knots[-1] - knots[0]))
    samples = np.linspace(counts[0], counts[-1], SAMPLES_PER_BEAT * (len(counts) - 1) + 1)
    song_times, loop_times = np.interp(samples, indices, beat_times), warp(samples)
    rate = (knots[-1] - knots[0]) / (len(knots) - 1) / beats.period
    return np.append(song_times, song_times[-1] + _FAR), np.append(loop_times, loop_times[-1] + _FAR * rate)


def library_menu(settings: Settings) -> list[PanelItem]:
    """The control for the setting `library`, and the terms and credit of each public library that is chosen."""
    fetched = [library for name in settings.suitable_libraries() if (library := public_libraries()[name]).is_fetched]
    menu: dict[Path | None, str] = {}
    if len(fetched) > 1:
        menu[library_path(library.name for library in fetched)] = "All real dancers"
    for library in fetched:
        menu[library.folder] = library.title
    menu[None] = "Built-in moves"
    credits = (Note(f"{library.credit} {library.terms}") for library in libraries_at(settings.chosen_library))
    return [Control("library", menu=menu), *credits]


def fetch_button(settings: Settings) -> list[PanelItem]:
    """A button that offers the libraries, while any that suits the scene is still to be fetched."""
    is_complete = all(public_libraries()[name].is_fetched for name in settings.suitable_libraries())
    return [] if is_complete else [FetchButton("Fetch real mocap...")]
