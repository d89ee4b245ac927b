"""A recording while it is made: poses appended to a file as they come, so that a crash loses next to nothing."""

import os
import threading
from contextlib import suppress
from pathlib import Path

import numpy as np

from viewer.errors import file_error
from viewer.live.pose import Pose
from viewer.math import quaternions as quat
from viewer.motion.clip import Clip
from viewer.motion.formats.source import COMMON_RATES
from viewer.motion.humanoid import HUMANOID, humanoid_clip

SUFFIX = ".journal"
HEADER = b"beatstage-journal 1\n"
ENTRY = np.dtype([("performer", "<u4"), ("time", "<f8"), ("hips", "<f4", 3), ("rotations", "<f4", (len(HUMANOID), 4))])
SYNC_EVERY = 0.5  # seconds of the song between writes through to the disk, against a power cut
FREE_FPS, MOST_FPS = 60.0, 120.0  # of a take whose sender keeps no steady rate, and of any
STEADY = 0.4  # the length of the mean phasor from which a sender counts as keeping a rate
EARLY = 0.3  # frames before the usual moment at which a pose may come
CLUMP = 8  # poses that may come at once, after a stall
BINS = 500  # a second


class Journal:
    def __init__(self, path: Path) -> None:
        self.path, self._synced = path, 0.0
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            self._file = path.open("xb", buffering=0)
            self._file.write(HEADER)
        except OSError as error:
            raise file_error(path, f"nothing can be recorded here ({error.strerror}). Check the disk.") from None

    def add(self, performer: int, time: float, pose: Pose) -> None:
        """`time` is the song's."""
        try:
            self._file.write(np.array((performer, time, pose.hips, pose.rotations), ENTRY).tobytes())
            if time > self._synced + SYNC_EVERY:
                self._synced = time
                threading.Thread(target=_sync, args=(os.dup(self._file.fileno()),), daemon=True).start()
        except OSError as error:
            raise file_error(self.path, f"the recording has to stop ({error.strerror}). Check the disk.") from None

    def close(self) -> None:
        self._file.close()


def read_journal(path: Path) -> list[tuple[float, Clip]]:
    """For each performer, the song time at which their take starts, and the take. A torn last entry is left out."""
    content = path.read_bytes()
    if not content.startswith(HEADER[: len(content)]):
        raise file_error(path, "this recording is damaged, or from a newer Beatstage. It is left as it is.")
    content = content[len(HEADER) :]
    entries = np.frombuffer(content, ENTRY, len(content) // ENTRY.itemsize)
    entries = entries[(np.abs(quat.length(entries["rotations"]) - 1) < 0.01).all(axis=1)]
    owned = (entries[entries["performer"] == performer] for performer in np.unique(entries["performer"]))
    return [_take(own[np.unique(own["time"], return_index=True)[1]]) for own in owned if np.ptp(own["time"]) > 0]


def _sync(descriptor: int) -> None:
    """On a slow disk this takes many frames."""
    with suppress(OSError):
        os.fsync(descriptor)
    os.close(descriptor)


def _take(entries: np.ndarray) -> tuple[float, Clip]:
    start, fps, frames = _framing(entries["time"])
    places = np.interp(np.arange(int(frames[-1]) + 1), frames, np.arange(len(entries)))
    return start, humanoid_clip(1, entries["rotations"], entries["hips"]).resampled(places, fps)


def _framing(times: np.ndarray) -> tuple[float, float, np.ndarray]:
    """The start, the rate, and each pose's frame. From a steady sender each pose is a frame, exactly as it came."""
    since = times - times[0]
    fps, rhythm = _steadiest_rate(since)
    if abs(rhythm) < STEADY or fps > 1.01 * MOST_FPS:
        return float(times[0]), FREE_FPS, since * FREE_FPS
    phase = np.angle(rhythm) / (2 * np.pi)
    frames = np.floor(since * fps - phase + EARLY)
    for _ in range(CLUMP):  # of two in one frame, the first was late
        frames[:-1] = np.minimum(frames[:-1], frames[1:] - 1)
    return float(times[0] + (frames[0] + phase) / fps), fps, frames - frames[0]


def _steadiest_rate(times: np.ndarray) -> tuple[float, complex]:
    """The rate near the usual one that the times keep to best, and their mean phasor at that rate."""
    usual, size = 1 / np.median(np.diff(times)), 1 << int(8 * BINS * times[-1] + BINS).bit_length()
    strengths = np.abs(np.fft.rfft(np.bincount((times * BINS).astype(int)).astype("f4"), size))
    rates = np.fft.rfftfreq(size, 1 / BINS)
    fps = float(rates[np.argmax(strengths * (np.abs(rates / usual - 1) < 0.3))])
    fps = next((float(rate) for rate in COMMON_RATES if abs(rate - fps) * times[-1] < 0.2), fps)
    return fps, complex(np.exp(2j * np.pi * fps * times).mean()) if fps else 0
