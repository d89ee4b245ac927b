"""The song that a scene plays to. It is decoded from the user's file or synthesised from a score, and then cached."""

import logging
import zlib
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from viewer.errors import file_message
from viewer.music.beats import NO_BEATS, Beats
from viewer.music.sound import SAMPLE_RATE, Sound, add_click, compute_envelope, map_samples
from viewer.music.synth import read_score, synthesise
from viewer.progress import Progress, no_progress
from viewer.storage.atomic import atomic_write
from viewer.storage.cache import cache_folder, cache_key, cached_file, mark_used
from viewer.storage.files import MEGABYTE, check_readable, content_hash

log = logging.getLogger(__name__)

MAX_FILE_BYTES = 4000 * MEGABYTE


@dataclass(frozen=True, eq=False)
class Song:
    """A sound and its beats. Either may be absent."""

    title: str = ""
    sound: Sound | None = None
    beats: Beats = NO_BEATS
    activations: np.ndarray = field(default_factory=lambda: np.zeros((0, 2)))  # the beat network's, if it has run
    identity: str = ""  # the content hash of the user's file; empty for a built-in song

    @property
    def duration(self) -> float:
        return self.sound.duration if self.sound else 0.0


def load_song(path: Path, progress: Progress = no_progress) -> Song:
    """Decodes an audio or video file. The song has no beats until `with_found_beats` adds them."""

    def write(target: Path) -> list[str]:
        from viewer.music.decode import decode

        return decode(path, target, progress)

    check_readable(path, MAX_FILE_BYTES)
    progress(f"Reading {path.name}", 0)
    identity = content_hash(path)
    sound, warnings = cached_sound(cache_key(__name__, "decoded", identity), write)
    for warning in warnings:
        log.warning(file_message(path, warning))
    return Song(path.stem, sound, identity=identity)


def synthesise_song(path: Path, progress: Progress = no_progress) -> Song:
    """Synthesises one of Beatstage's own scores. The beats come from the score."""

    def write(target: Path) -> list[str]:
        target.write_bytes(synthesise(score, progress).tobytes())
        return []

    score = read_score(path)
    return Song(score.title, cached_sound(cache_key(__name__, "score", path), write)[0], score.beats)


def count_in_clicks(count: int, period: float) -> Sound:
    """A sound of `count` metronome clicks, `period` seconds apart. The last one is higher."""

    def write(target: Path) -> list[str]:
        samples = np.zeros((round((count * period + 0.1) * SAMPLE_RATE), 2), "<i2")
        for beat in range(count):
            add_click(samples, beat * period, is_high=beat == count - 1)
        target.write_bytes(samples.tobytes())
        return []

    return cached_sound(cache_key(__name__, "count-in", count, period), write)[0]


def cached_sound(key: str, write_samples: Callable[[Path], list[str]]) -> tuple[Sound, list[str]]:
    """Returns the sound that is cached under `key`, and the warnings that came with it.

    If it is missing or damaged, `write_samples` writes the raw samples to the given path and returns those warnings.
    """
    samples_file = cache_folder() / f"{key}.pcm"  # a second entry, the summary, has its envelope and checksum

    def write(summary: Path) -> None:
        with atomic_write(samples_file) as draft:
            warnings = np.array(write_samples(draft), str)
        samples = map_samples(samples_file)
        with summary.open("wb") as file:
            np.savez(file, envelope=compute_envelope(samples), checksum=_checksum(samples), warnings=warnings)

    def read(summary: Path) -> tuple[Sound, list[str]]:
        with np.load(summary) as stored:
            samples = map_samples(samples_file)
            if stored["checksum"] != _checksum(samples):
                raise ValueError("the cached samples are damaged")
            mark_used(samples_file)
            return Sound(samples_file, len(samples), stored["envelope"]), stored["warnings"].tolist()

    return cached_file(f"{key}.npz", write, read)


def _checksum(samples: np.ndarray) -> int:
    return zlib.crc32(samples.data, len(samples))
