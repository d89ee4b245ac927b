"""The journal of a recording: poses appended to a file as they arrive, so that a crash loses next to nothing."""

import os
import threading
from contextlib import suppress
from pathlib import Path

import numpy as np

from viewer.errors import file_error
from viewer.live.pose import Pose
from viewer.math import quaternions as quat
from viewer.motion.clip import Clip
from viewer.motion.formats.motion_file import COMMON_RATES
from viewer.motion.humanoid import HUMANOID, humanoid_clip

JOURNAL_SUFFIX = ".journal"
HEADER = b"beatstage-journal 1\n"  # followed by entries, end to end
ENTRY_DTYPE = np.dtype(
    [("performer", "<u4"), ("time", "<f8"), ("hips", "<f4", 3), ("rotations", "<f4", (len(HUMANOID), 4))]
)
SYNC_INTERVAL = 0.5  # seconds of song time between flushes to the disk, in case of a power cut
MAX_FPS = 120.0
RESAMPLED_FPS = 60.0  # for a sender that keeps no steady rate, or one over MAX_FPS
MIN_PHASE_COHERENCE = 0.4  # the length of the arrivals' mean phasor from which a sender's rate counts as steady
MAX_EARLY_FRAMES = 0.3  # by which a pose may arrive before its usual moment
MAX_BURST = 8  # poses that may arrive at once, after a stall
HISTOGRAM_RATE = 500  # bins a second, in the search for the sender's rate


class Journal:
    """Writes a new journal. It never overwrites a file."""

    def __init__(self, path: Path) -> None:
        self.path, self._last_sync = path, 0.0
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            self._file = path.open("xb", buffering=0)
            self._file.write(HEADER)
        except OSError as error:
            raise file_error(path, f"nothing can be recorded here ({error.strerror}). Check the disk.") from None

    def add(self, performer: int, song_time: float, pose: Pose) -> None:
        try:
            self._file.write(np.array((performer, song_time, pose.hips, pose.rotations), ENTRY_DTYPE).tobytes())
            if song_time > self._last_sync + SYNC_INTERVAL:
                self._last_sync = song_time  # on a slow disk a sync takes many frames, hence the thread
                threading.Thread(target=_sync_and_close, args=(os.dup(self._file.fileno()),), daemon=True).start()
        except OSError as error:
            raise file_error(self.path, f"the recording has to stop ({error.strerror}). Check the disk.") from None

    def close(self) -> None:
        self._file.close()


def _sync_and_close(descriptor: int) -> None:
    with suppress(OSError):
        os.fsync(descriptor)
    os.close(descriptor)


def read_journal(path: Path) -> list[tuple[float, Clip]]:
    """Reads each performer's take, with the song time at which it starts. Torn or corrupt entries are left out."""
    content = path.read_bytes()
    if not content.startswith(HEADER[: len(content)]):
        raise file_error(path, "this recording is damaged, or from a newer Beatstage. It is left as it is.")
    content = content[len(HEADER) :]
    entries = np.frombuffer(content, ENTRY_DTYPE, len(content) // ENTRY_DTYPE.itemsize)
    entries = entries[(np.abs(quat.length(entries["rotations"]) - 1) < 0.01).all(axis=1)]
    takes = (entries[entries["performer"] == performer] for performer in np.unique(entries["performer"]))
    return [_build_clip(take) for take in takes if np.ptp(take["time"]) > 0]


def _build_clip(entries: np.ndarray) -> tuple[float, Clip]:
    """Sorts one performer's entries by time, and resamples them to a constant rate. Returns the start and the clip."""
    entries = entries[np.unique(entries["time"], return_index=True)[1]]
    start, fps, frames = _assign_frames(entries["time"])
    indices = np.interp(np.arange(int(frames[-1]) + 1), frames, np.arange(len(entries)))
    return start, humanoid_clip(1, entries["rotations"], entries["hips"]).resampled(indices, fps)


def _assign_frames(times: np.ndarray) -> tuple[float, float, np.ndarray]:
    """Returns the take's start and rate, and each pose's frame. A steady sender's poses get whole frames."""
    elapsed = times - times[0]
    fps, mean_phasor = _estimate_rate(elapsed)
    if abs(mean_phasor) < MIN_PHASE_COHERENCE or fps > 1.01 * MAX_FPS:
        return float(times[0]), RESAMPLED_FPS, elapsed * RESAMPLED_FPS
    phase = np.angle(mean_phasor) / (2 * np.pi)
    frames = np.floor(elapsed * fps - phase + MAX_EARLY_FRAMES)
    for _ in range(MAX_BURST):  # of two poses in one frame, the first was late
        frames[:-1] = np.minimum(frames[:-1], frames[1:] - 1)
    return float(times[0] + (frames[0] + phase) / fps), fps, frames - frames[0]


def _estimate_rate(times: np.ndarray) -> tuple[float, complex]:
    """Returns the sender's rate, from the arrivals' spectral peak near their median rate, and their mean phasor."""
    median_rate = 1 / np.median(np.diff(times))
    fft_size = 1 << int(8 * HISTOGRAM_RATE * times[-1] + HISTOGRAM_RATE).bit_length()
    magnitudes = np.abs(np.fft.rfft(np.bincount((times * HISTOGRAM_RATE).astype(int)).astype("f4"), fft_size))
    rates = np.fft.rfftfreq(fft_size, 1 / HISTOGRAM_RATE)
    fps = float(rates[np.argmax(magnitudes * (np.abs(rates / median_rate - 1) < 0.3))])
    fps = next((float(rate) for rate in COMMON_RATES if abs(rate - fps) * times[-1] < 0.2), fps)
    return fps, complex(np.exp(2j * np.pi * fps * times).mean()) if fps else 0
