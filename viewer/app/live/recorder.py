"""Records live poses against the song: a count-in, then a journal, then takes that the scene plays."""

import logging
from pathlib import Path

from viewer.app.counting_in import CountIn
from viewer.app.live.takes import abandoned_journals, new_journal, save_takes
from viewer.app.notices import Notices
from viewer.app.stage import Stage
from viewer.errors import UserError
from viewer.live.journal import Journal
from viewer.live.pose import Pose
from viewer.playback.process import AudioProcess
from viewer.scene.protocol import Recorded

log = logging.getLogger(__name__)

MAX_SECONDS = 15 * 60  # which keeps a take at 120 fps within the limits on BVH
SEEK = 0.25  # seconds by which the song may run ahead of the clock before that counts as a jump


class Recorder:
    def __init__(self, stage: Stage, audio: AudioProcess, notices: Notices) -> None:
        self._stage, self._transport, self._notices = stage, stage.transport, notices
        self._count_in = CountIn(stage, audio)
        self.latest: tuple[Path, ...] = ()  # the takes of the last recording
        self._journal: Journal | None = None
        self._abandoned, self._unsaved = abandoned_journals(), list[Path]()
        self._start = 0.0
        self._now = self._time = 0.0  # one moment, by perf_counter and in the song

    @property
    def is_recording(self) -> bool:
        return self._journal is not None

    @property
    def beats_to_go(self) -> int:
        """Of the count-in."""
        return self._count_in.beats_to_go if self._journal else 0

    def start(self, beats: int) -> None:
        """From the beat at the playhead, after a count of `beats`."""
        self._journal = Journal(new_journal())
        self._count_in.play(beats)
        self._start = self._time = self._transport.time

    def stop(self) -> None:
        if self._journal:
            self._journal.close()
            self._unsaved, self._journal = [*self._unsaved, self._journal.path], None
            self._transport.pause()
            self._count_in.update()

    def update(self, now: float) -> None:
        """`now` is the perf_counter time that the transport's is for. Pausing, seeking or looping ends a recording."""
        transport, (before, then) = self._transport, (self._time, self._now)
        self._now, self._time = now, transport.time
        is_unbroken = transport.playing and before <= self._time <= before + (now - then) * transport.speed + SEEK
        if self._journal and not (is_unbroken and self._time < self._start + MAX_SECONDS):
            self.stop()
        if self._stage.job is None and not self._journal:
            if self._abandoned:
                self._stage.run(save_takes, self._abandoned, then=self._recovered)
                self._abandoned = []
            elif self._unsaved:
                self._stage.run(save_takes, self._unsaved, then=self._saved)
                self._unsaved = []

    def add(self, performer: int, stamp: float, pose: Pose) -> None:
        """`stamp` is the perf_counter time at which the performer was in that pose."""
        time = self._time + (stamp - self._now - self._transport.wait) * self._transport.speed
        if self._journal and time > self._start - 0.1:
            try:
                self._journal.add(performer, time, pose)
            except UserError:
                self.stop()
                raise

    def _recovered(self, takes: Recorded) -> None:
        for file in takes.files:
            log.warning(f"A recording was cut short. It is saved as {file}")
        self.latest = takes.files

    def _saved(self, takes: Recorded) -> None:
        if takes.files and self._stage.scene:
            self.latest = takes.files
            self._notices.tell(f"Saved {takes.files[0].name}. Press Space to watch it.", seconds=6)
            self._stage.edit(self._stage.scene.on_event(takes, self._start))
            self._transport.seek(self._start)
        else:
            self._notices.tell("Nothing was recorded.", seconds=4)
