"""Starts the song after a count of clicks."""

import math

from viewer.app.stage import Stage
from viewer.music.song import count_in
from viewer.playback.course import Course
from viewer.playback.process import AudioProcess
from viewer.playback.transport import NOTICE

USUAL_BEAT = 0.6  # seconds, with no song
CLICKS = 1  # the voice that counts in


class CountIn:
    def __init__(self, stage: Stage, audio: AudioProcess) -> None:
        self._stage, self._transport, self._audio = stage, stage.transport, audio
        self._beat = 0.0  # real seconds; 0 unless it is counting

    @property
    def beats_to_go(self) -> int:
        return math.ceil(self._transport.wait / self._beat) if self._beat else 0

    def play(self, beats: int) -> None:
        """From the beat at the playhead."""
        transport, song = self._transport, self._stage.beats
        transport.pause()
        start, end = transport.loop or (0, transport.duration)
        transport.seek(transport.time if start <= transport.time < end else start)
        if (index := song.index_at(transport.time + 1e-4)) >= 0:
            transport.seek(max(float(song.times[index]), start))
        self._beat = min(song.period if len(song) > 1 else USUAL_BEAT, 2) / transport.speed
        clicks = count_in(beats, self._beat).file if beats else None
        lead = song.times[0] - transport.time if len(song) and index < 0 else 0  # so the first beat follows in time
        wait = max(beats * self._beat - lead % (self._beat * transport.speed) / transport.speed, 0)
        self._audio.cue(clicks, Course(self._audio.clock.written + NOTICE, 0, 1), CLICKS)
        transport.play(after=wait)

    def update(self) -> None:
        """Pausing or seeking ends the count."""
        if self._beat and not self._transport.wait:
            self._beat = 0.0
            self._audio.cue(None, Course(0, 0), CLICKS)
