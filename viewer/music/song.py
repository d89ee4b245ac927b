"""What a scene plays to: sound and beats, from the user's files or from a score."""

import logging
import zlib
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from viewer.errors import about
from viewer.music.beats import NO_BEATS, Beats
from viewer.music.clicks import add_click
from viewer.music.score import read_score
from viewer.music.sound import RATE, Sound, map_samples, outline_of
from viewer.progress import Progress, unwatched
from viewer.storage.cache import cache_folder, cache_key, cached, mark_used
from viewer.storage.files import MEGABYTE, check_readable, content_hash, written_whole

log = logging.getLogger(__name__)

AUDIO_SUFFIXES = (".wav", ".flac", ".ogg", ".oga", ".opus", ".mp3", ".m4a", ".aac", ".aif", ".aiff")
MAX_BYTES = 4000 * MEGABYTE


@dataclass(frozen=True, eq=False)
class Song:
    title: str = ""
    sound: Sound | None = None
    beats: Beats = NO_BEATS
    odds: np.ndarray = field(default_factory=lambda: np.zeros((0, 2)))  # the beat network's, if it found the beats
    identity: str = ""  # from the content of the user's file

    @property
    def duration(self) -> float:
        return self.sound.duration if self.sound else 0.0


def load_song(path: Path, progress: Progress = unwatched) -> Song:
    """Decodes an audio file, or finds it in the cache."""

    def write(target: Path) -> list[str]:
        from viewer.music.decode import decode

        return decode(path, target, progress)

    check_readable(path, MAX_BYTES)
    progress(f"Reading {path.name}", 0)
    identity = content_hash(path)
    sound, warnings = cached_sound(cache_key(__name__, "decoded", identity), write)
    for warning in warnings:
        log.warning(about(path, warning))
    return Song(path.stem, sound, identity=identity)


def play_score(path: Path, progress: Progress = unwatched) -> Song:
    """Synthesises one of Beatstage's own scores, or finds it in the cache."""

    def write(target: Path) -> list[str]:
        from viewer.music.synth import synthesise

        target.write_bytes(synthesise(score, progress).tobytes())
        return []

    score = read_score(path)
    return Song(score.title, cached_sound(cache_key(__name__, "score", path), write)[0], score.beats)


def count_in(beats: int, period: float) -> Sound:
    """So many clicks, `period` seconds apart, the last one higher."""

    def write(target: Path) -> list[str]:
        samples = np.zeros((round((beats * period + 0.1) * RATE), 2), "<i2")
        for beat in range(beats):
            add_click(samples, beat * period, is_high=beat == beats - 1)
        target.write_bytes(samples.tobytes())
        return []

    return cached_sound(cache_key(__name__, "count-in", beats, period), write)[0]


def cached_sound(key: str, write_samples: Callable[[Path], list[str]]) -> tuple[Sound, list[str]]:
    """The samples and a summary of them, which also proves that the samples are whole."""
    samples = cache_folder() / f"{key}.pcm"

    def write(summary: Path) -> None:
        with written_whole(samples) as draft:
            warnings = write_samples(draft)
        mapped = map_samples(samples)
        with summary.open("wb") as file:
            np.savez(file, outline=outline_of(mapped), check=_check(mapped), warnings=np.array(warnings, str))

    def read(summary: Path) -> tuple[Sound, list[str]]:
        with np.load(summary) as stored:
            mapped = map_samples(samples)
            if stored["check"] != _check(mapped):
                raise ValueError("the cached samples are damaged")
            mark_used(samples)
            return Sound(samples, len(mapped), stored["outline"]), stored["warnings"].tolist()

    return cached(f"{key}.npz", write, read)


def _check(samples: np.ndarray) -> int:
    return zlib.crc32(samples.data, len(samples))
