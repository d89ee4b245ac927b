"""One song's sound as a function of card time."""

import math
from collections import deque
from dataclasses import dataclass

import numpy as np

from viewer.music.sound import FULL_SCALE, RATE
from viewer.playback.course import Course, wrapped
from viewer.playback.stretch import Stretcher

FADE = 144  # frames, 3 ms: hides a cut without dulling a drum
NO_SAMPLES = np.zeros((0, 2), np.int16)


@dataclass(frozen=True)
class Fade:
    """Two that cross keep their summed power."""

    start: float = -1.0  # card time
    seconds: float = 1.0
    before: float = 1.0  # gains
    after: float = 1.0

    def gain(self, card_time: float) -> float:
        share = min(max((card_time - self.start) / self.seconds, 0), 1)
        return math.sqrt(self.before**2 * (1 - share) + self.after**2 * share)


class _Passage:
    """The sound along one course. It is in no cycle of references, so its song's file closes as soon as it is over."""

    def __init__(self, samples: np.ndarray, course: Course) -> None:
        self.first_frame = round(course.start * RATE)
        self._speed, self._source = course.speed if len(samples) else 0, _Source(samples, course)
        self._stretcher = Stretcher(self._source.read, self._source.frame_at)

    def render(self, first: int, count: int) -> np.ndarray:
        if self._speed == 0:
            return np.zeros((count, 2), np.float32)
        if self._speed == 1:
            return self._source.read(self._source.frame_at(first), count)
        return self._stretcher.render(first, count)


class _Source:
    """A song's samples, looped and ended as a course says."""

    def __init__(self, samples: np.ndarray, course: Course) -> None:
        self._samples, self._course = samples, course

    def frame_at(self, card_frame: int) -> int:
        since = card_frame - round(self._course.start * RATE)
        return round(self._course.position * RATE + since * self._course.speed)

    def read(self, first: int, count: int) -> np.ndarray:
        frames = np.arange(first, first + count)
        if self._course.loop is None:
            return self._at(frames) * _ramp(self._course.end * RATE - frames)
        start, end = (round(time * RATE) for time in self._course.loop)
        frames = wrapped(frames, start, end)
        # Just before the loop's end, fade into what leads up to its start.
        staying = _ramp(end - 1 - frames)
        return self._at(frames) * staying + self._at(frames - (end - start)) * (1 - staying)

    def _at(self, frames: np.ndarray) -> np.ndarray:
        inside = (frames >= 0) & (frames < len(self._samples))
        return self._samples.take(frames, axis=0, mode="clip") * (inside[:, None] / np.float32(FULL_SCALE))


def _ramp(frames: np.ndarray) -> np.ndarray:
    """(count, 1) from 0 to 1 over `FADE` frames."""
    return np.clip(frames / FADE, 0, 1).astype(np.float32)[:, None]


class Voice:
    """`cue`, `volume` and `fade` may be used from one thread while another renders."""

    def __init__(self) -> None:
        self.volume = self._last_volume = 1.0
        self.fade = Fade()
        self._arrived: deque[_Passage] = deque()
        self._waiting: list[_Passage] = []
        self._current = self._previous = _Passage(NO_SAMPLES, Course(0, 0))
        self._changed_at = -FADE

    def cue(self, samples: np.ndarray, course: Course) -> None:
        """Plays `samples` along `course` from its start on, in place of anything cued for then or later."""
        self._arrived.append(_Passage(samples, course))

    def render(self, first: int, count: int) -> np.ndarray:
        """Card frames `first` onwards, (count, 2). A cue that came late joins in where it should be by now."""
        while self._arrived:
            new = self._arrived.popleft()
            self._waiting = [*(old for old in self._waiting if old.first_frame < new.first_frame), new]
        pieces, frame, end = [], first, first + count
        while frame < end:
            if self._waiting and self._waiting[0].first_frame <= frame:
                self._previous, self._changed_at = self._current, frame
                while self._waiting and self._waiting[0].first_frame <= frame:
                    self._current = self._waiting.pop(0)
            stop = min(end, self._waiting[0].first_frame) if self._waiting else end
            pieces.append(self._render_current(frame, stop - frame))
            frame = stop
        gains = np.linspace(self._last_volume, self.volume, count, dtype=np.float32)
        self._last_volume = float(gains[-1])
        gains *= np.linspace(self.fade.gain(first / RATE), self.fade.gain(end / RATE), count, dtype=np.float32)
        return np.concatenate(pieces) * gains[:, None]

    def _render_current(self, first: int, count: int) -> np.ndarray:
        sound = self._current.render(first, count)
        if first >= self._changed_at + FADE:
            return sound
        arriving = _ramp(np.arange(count) + first - self._changed_at)
        return sound * arriving + self._previous.render(first, count) * (1 - arriving)
