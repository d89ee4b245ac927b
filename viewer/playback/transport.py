"""The transport: play, pause, seek, scrub, loop and speed, and the song time that the picture should show."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from viewer.music.sound import SAMPLE_RATE
from viewer.playback.clock import AudioClock, Loop, TimeMapping

SPEED_RANGE = (0.25, 2.0)
MIN_LOOP_DURATION = 0.05  # seconds
COMMAND_LEAD = 0.025  # seconds of device time that a command is given to reach the audio process
SCRUB_DURATION = 0.09  # seconds of audio that play at each scrub or frame step


class Transport:
    """Turns playback commands into time mappings, which both the audio and the picture follow.

    `cue` hands each new mapping to the audio process, with the file of samples to play. Song time never runs backwards,
    except by a seek or around a loop.
    """

    def __init__(self, clock: AudioClock, cue: Callable[[Path | None, TimeMapping], None]) -> None:
        self.time = 0.0  # the song time, as of the last `tick`
        self.duration = 0.0
        self.speed = 1.0
        self.loop: Loop | None = None
        self.picture_offset = 0.0  # real seconds by which the picture is delayed, so the same at any speed
        self._clock, self._cue = clock, cue
        self._samples_file: Path | None = None
        self._device_time = 0.0  # that the picture shows
        self._mappings = [TimeMapping(0, 0)]  # the one in effect, then those that have not started yet

    @property
    def playing(self) -> bool:
        return self._mappings[-1].speed > 0

    @property
    def start_delay(self) -> float:
        """The seconds until playback is heard to start. 0 once it has, and while paused."""
        return max(self._mappings[0].device_start - self._device_time, 0) * self.playing

    def tick(self, now: float) -> float:
        """Updates and returns the song time, for a picture seen at the perf_counter time `now`. Call it each frame."""
        self._device_time = max(self._device_time, self._clock.time_at(now) - self.picture_offset)
        while len(self._mappings) > 1 and self._mappings[1].device_start <= self._device_time:
            del self._mappings[0]
        self.time = self._mappings[0].song_time(self._device_time)
        if self.time >= self.duration and len(self._mappings) == 1:
            self._mappings = [TimeMapping(0, self.time)]  # the audio stops there by itself
        return self.time

    def load(self, samples_file: Path | None, duration: float) -> None:
        """Changes the audio or the duration, and carries on from the same song time."""
        if (samples_file, duration) != (self._samples_file, self.duration):
            self._samples_file, self.duration = samples_file, duration
            self.loop = self._clamp_loop(self.loop)
            if self.time > duration:
                self._jump(duration, playing=False)
            self._apply_gaplessly()

    def play(self, after: float = 0.0) -> None:
        """Starts playing in `after` seconds. A playhead outside the loop, or at the end, goes back to the start."""
        start, end = self.loop or (0, self.duration)
        if not self.playing:
            self._jump(self.time if start <= self.time < end else start, playing=True, after=after)

    def pause(self) -> None:
        self._jump(self.time, playing=False)

    def toggle(self) -> None:
        self.pause() if self.playing else self.play()

    def seek(self, time: float) -> None:
        self._jump(time, self.playing)

    def scrub(self, time: float) -> None:
        """Pauses at `time`, and plays a short snippet of the audio there."""
        self._jump(time, playing=False)
        snippet = replace(self._mappings[0], speed=1, song_end=self.time + SCRUB_DURATION, loop=None)
        self._cue(self._samples_file, snippet)

    def set_speed(self, speed: float) -> None:
        """Changes the speed without a gap, clamped to `SPEED_RANGE`."""
        self.speed = min(max(speed, SPEED_RANGE[0]), SPEED_RANGE[1])
        self._apply_gaplessly()

    def set_loop(self, loop: Loop | None) -> None:
        """Sets or clears the loop. If playback is already past its end, it jumps to its start."""
        self.loop = self._clamp_loop(loop)
        if self.loop and self.playing and self.time >= self.loop[1]:
            self._jump(self.loop[0], playing=True)
        else:
            self._apply_gaplessly()

    def _clamp_loop(self, loop: Loop | None) -> Loop | None:
        """Clamps a loop to the song, on whole samples so that audio and picture wrap together. None if too short."""
        if loop is None:
            return None
        start, end = (int(min(max(time, 0), self.duration) * SAMPLE_RATE) / SAMPLE_RATE for time in sorted(loop))
        return (start, end) if end - start >= MIN_LOOP_DURATION else None

    def _earliest_start(self) -> float:
        """The first device time at which a command can take effect."""
        return max(self._clock.written_time + COMMAND_LEAD, self._device_time)

    def _new_mapping(self, device_start: float, song_start: float, speed: float) -> TimeMapping:
        loop = self.loop if self.loop and song_start < self.loop[1] else None
        return TimeMapping(device_start, song_start, speed, self.duration, loop)

    def _jump(self, time: float, playing: bool, after: float = 0.0) -> None:
        """Moves the playhead. The picture goes there at once, and holds until the audio starts."""
        self.time = min(max(time, 0), self.duration)
        self._mappings = [self._new_mapping(self._earliest_start() + after, self.time, self.speed * playing)]
        self._cue(self._samples_file, self._mappings[0])

    def _apply_gaplessly(self) -> None:
        """While playing, applies the current settings from the first moment whose audio is not yet written."""
        if self.playing:
            last = self._mappings[-1]
            device_start = max(self._earliest_start(), last.device_start)
            song_start = last.song_time(device_start)
            if self.loop and self.time < self.loop[1] <= song_start:  # the audio is already past the loop's end
                song_start = self.loop[0]
            self._mappings.append(self._new_mapping(device_start, min(song_start, self.duration), self.speed))
            self._cue(self._samples_file, self._mappings[-1])
