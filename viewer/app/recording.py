"""Counts in, and records live mocap against the song.

After the count-in, each pose is appended to a journal with its song time, so that a crash loses nothing. A worker then
turns the journal into a BVH take for each performer, which the scene plays.
"""

import logging
import math
from datetime import datetime
from pathlib import Path

import numpy as np

from viewer.app.host import SceneHost
from viewer.app.notices import Notices
from viewer.errors import UserError
from viewer.live.journal import JOURNAL_SUFFIX, Journal, read_journal
from viewer.live.pose import Pose
from viewer.motion.formats.bvh import write_bvh
from viewer.music.song import count_in_clicks
from viewer.playback.clock import TimeMapping
from viewer.playback.engine import AudioProcess
from viewer.playback.transport import COMMAND_LEAD
from viewer.progress import Progress
from viewer.scene.events import Recorded
from viewer.storage.atomic import abandoned_files, process_file
from viewer.storage.folders import user_folder

log = logging.getLogger(__name__)

DEFAULT_PERIOD, MAX_PERIOD = 0.6, 2  # of a beat, in seconds; the default is for a song with no beats
CLICK_VOICE = 1  # the voice of the audio process that plays the clicks
MAX_DURATION = 15 * 60  # of a recording, in seconds, which keeps a take at 120 fps within the limits on BVH
SEEK_TOLERANCE = 0.25  # seconds by which the song may run ahead of the clock before that counts as a seek
PRE_ROLL = 0.1  # seconds of poses that are recorded before the start


class CountIn:
    """Starts the song after some clicks, for a recording or for a scene that `counts_in`."""

    def __init__(self, host: SceneHost, audio: AudioProcess) -> None:
        self._host, self._transport, self._audio = host, host.transport, audio
        self._period = 0.0  # real seconds between clicks; 0 unless it is counting

    @property
    def beats_to_go(self) -> int:
        return math.ceil(self._transport.start_delay / self._period) if self._period else 0

    def play(self, count: int) -> None:
        """Plays `count` clicks, and then the song from the beat at or before the playhead."""
        transport, beats = self._transport, self._host.beats
        transport.pause()
        start, end = transport.loop or (0, transport.duration)
        transport.seek(transport.time if start <= transport.time < end else start)
        if (index := beats.index_at(transport.time + 1e-4)) >= 0:
            transport.seek(max(float(beats.times[index]), start))
        self._period = min(beats.period if len(beats) > 1 else DEFAULT_PERIOD, MAX_PERIOD) / transport.speed
        clicks = count_in_clicks(count, self._period).file if count else None
        # Before its first beat the song starts early, so that the beat falls in time with the clicks.
        lead = beats.times[0] - transport.time if len(beats) and index < 0 else 0
        wait = max(count * self._period - lead % (self._period * transport.speed) / transport.speed, 0)
        self._audio.cue(clicks, TimeMapping(self._audio.clock.written_time + COMMAND_LEAD, 0, 1), CLICK_VOICE)
        transport.play(after=wait)

    def update(self) -> None:
        """Stops the clicks once the song has started, or the user has paused or sought. Call this once a frame."""
        if self._period and not self._transport.start_delay:
            self._period = 0.0
            self._audio.cue(None, TimeMapping(0, 0), CLICK_VOICE)


class Recorder:
    """Journals poses between `start` and `stop`, and saves the takes as soon as the host has no other job."""

    def __init__(self, host: SceneHost, audio: AudioProcess, notices: Notices) -> None:
        self.latest: tuple[Path, ...] = ()  # the takes of the last recording
        self._host, self._transport, self._notices = host, host.transport, notices
        self._count_in = CountIn(host, audio)
        self._journal: Journal | None = None
        self._abandoned, self._unsaved = abandoned_journals(), list[Path]()  # journals of earlier runs, and of this one
        self._start = 0.0  # song time
        self._clock_time = self._song_time = 0.0  # the latest frame's moment, by perf_counter and in the song

    @property
    def is_recording(self) -> bool:
        return self._journal is not None

    @property
    def beats_to_go(self) -> int:
        """The beats left in the count-in."""
        return self._count_in.beats_to_go if self._journal else 0

    def start(self, clicks: int) -> None:
        """Records from the beat at the playhead, after a count-in of that many clicks."""
        self._journal = Journal(new_journal())
        self._count_in.play(clicks)
        self._start = self._song_time = self._transport.time

    def stop(self) -> None:
        if self._journal:
            self._journal.close()
            self._unsaved, self._journal = [*self._unsaved, self._journal.path], None
            self._transport.pause()
            self._count_in.update()

    def update(self, now: float) -> None:
        """Stops at a pause, a seek or a loop, and saves journals. `now` is the transport's latest tick."""
        transport, time = self._transport, self._transport.time
        before, elapsed = self._song_time, now - self._clock_time
        self._clock_time, self._song_time = now, time
        is_continuous = transport.playing and before <= time <= before + elapsed * transport.speed + SEEK_TOLERANCE
        if self._journal and not (is_continuous and time < self._start + MAX_DURATION):
            self.stop()
        if self._host.job is None and not self._journal:
            if self._abandoned:
                self._host.run_job(save_takes, self._abandoned, on_result=self._on_recovered)
                self._abandoned = []
            elif self._unsaved:
                self._host.run_job(save_takes, self._unsaved, on_result=self._on_saved)
                self._unsaved = []

    def add(self, performer: int, clock_time: float, pose: Pose) -> None:
        """Journals a pose, which the performer was in at the perf_counter time `clock_time`."""
        elapsed = clock_time - self._clock_time - self._transport.start_delay
        song_time = self._song_time + elapsed * self._transport.speed
        if self._journal and song_time > self._start - PRE_ROLL:
            try:
                self._journal.add(performer, song_time, pose)
            except UserError:
                self.stop()
                raise

    def _on_recovered(self, takes: Recorded) -> None:
        for file in takes.files:
            log.warning(f"A recording was cut short. It is saved as {file}")
        self.latest = takes.files

    def _on_saved(self, takes: Recorded) -> None:
        if takes.files and self._host.scene:
            self.latest = takes.files
            self._notices.inform(f"Saved {takes.files[0].name}. Press Space to watch it.", seconds=6)
            self._host.edit(self._host.scene.on_event(takes, self._start))
            self._transport.seek(self._start)
        else:
            self._notices.inform("Nothing was recorded.", seconds=4)


def takes_folder() -> Path:
    return user_folder("data") / "takes"


def new_journal() -> Path:
    """The path for a new journal. It carries this process's id, by which a later run knows that it was abandoned."""
    return process_file(takes_folder(), f"{datetime.now():%Y-%m-%d %H.%M.%S}", JOURNAL_SUFFIX)


def abandoned_journals() -> list[Path]:
    return abandoned_files(takes_folder(), f"*{JOURNAL_SUFFIX}")


def save_takes(journals: list[Path], progress: Progress) -> Recorded:
    """Writes each journal's takes as BVH, named by their start in the song, and only then deletes the journal."""
    files, starts = [], []
    for journal in journals:
        progress("Saving the take", 0)
        try:
            for number, (start, clip) in enumerate(takes := read_journal(journal), 1):
                performer = f" performer {number}" if len(takes) > 1 else ""
                file = journal.with_name(f"{journal.stem.rpartition('.')[0]}{performer} from {start:.3f} s.bvh")
                write_bvh(file, clip.change_basis(np.eye(3), 100))  # centimetres, as BVH readers expect
                files.append(file)
                starts.append(round(start, 4))
            journal.unlink()
        except (UserError, OSError) as error:
            log.warning(str(error))
    return Recorded(tuple(files), tuple(starts))
