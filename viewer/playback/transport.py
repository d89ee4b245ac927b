"""Play, pause, seek, loop and speed, and the song time that the picture should show."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from viewer.music.sound import RATE
from viewer.playback.clock import CardClock
from viewer.playback.course import Course, Loop

SPEED_RANGE = (0.25, 2.0)
SHORTEST_LOOP = 0.05  # seconds
NOTICE = 0.025  # seconds of card time that a command is given to reach the audio process
GRAIN = 0.09  # seconds of sound heard at each scrub or frame step


class Transport:
    """Song time never runs backwards, except by a seek or around a loop."""

    def __init__(self, clock: CardClock, cue: Callable[[Path | None, Course], None]) -> None:
        self.time = 0.0  # as of the last `tick`
        self.duration = 0.0
        self.speed = 1.0
        self.loop: Loop | None = None
        self.picture_offset = 0.0  # real seconds by which the picture is held back, so the same at any speed
        self._clock, self._cue = clock, cue
        self._samples_file: Path | None = None
        self._card_time = 0.0  # that the picture shows
        self._courses = [Course(0, 0)]  # the one on show, then those not yet heard

    @property
    def playing(self) -> bool:
        return self._courses[-1].speed > 0

    def tick(self, now: float) -> float:
        """Reads the clock for a picture that is seen at the perf_counter time `now`. Call this once a frame."""
        self._card_time = max(self._card_time, self._clock.heard(now) - self.picture_offset)
        while len(self._courses) > 1 and self._courses[1].start <= self._card_time:
            del self._courses[0]
        self.time = self._courses[0].song_time(self._card_time)
        if self.time >= self.duration and len(self._courses) == 1:
            self._courses = [Course(0, self.time)]  # the sound stops there by itself
        return self.time

    def load(self, samples_file: Path | None, duration: float) -> None:
        """Changes the sound or the length, and carries on from the same place."""
        if (samples_file, duration) != (self._samples_file, self.duration):
            self._samples_file, self.duration = samples_file, duration
            self.loop = self._fitted(self.loop)
            if self.time > duration:
                self._jump(duration, playing=False)
            self._carry_on()

    @property
    def wait(self) -> float:
        """Seconds until the song is heard to start."""
        return max(self._courses[0].start - self._card_time, 0) * self.playing

    def play(self, after: float = 0.0) -> None:
        """From the loop's start if the playhead is outside a loop, and from the top if it is at the end."""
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
        """Stands still at `time`, and lets a moment of the sound there be heard."""
        self._jump(time, playing=False)
        self._cue(self._samples_file, replace(self._courses[0], speed=1, end=self.time + GRAIN, loop=None))

    def set_speed(self, speed: float) -> None:
        self.speed = min(max(speed, SPEED_RANGE[0]), SPEED_RANGE[1])
        self._carry_on()

    def set_loop(self, loop: Loop | None) -> None:
        self.loop = self._fitted(loop)
        if self.loop and self.playing and self.time >= self.loop[1]:
            self._jump(self.loop[0], playing=True)
        else:
            self._carry_on()

    def _fitted(self, loop: Loop | None) -> Loop | None:
        """Within the song, and on whole samples so that sound and picture go round in the same time."""
        if loop is None:
            return None
        start, end = (int(min(max(time, 0), self.duration) * RATE) / RATE for time in sorted(loop))
        return (start, end) if end - start >= SHORTEST_LOOP else None

    def _next_start(self) -> float:
        return max(self._clock.written + NOTICE, self._card_time)

    def _course(self, start: float, position: float, speed: float) -> Course:
        loop = self.loop if self.loop and position < self.loop[1] else None
        return Course(start, position, speed, self.duration, loop)

    def _jump(self, time: float, playing: bool, after: float = 0.0) -> None:
        """The picture goes there at once, and waits for the sound."""
        self.time = min(max(time, 0), self.duration)
        self._courses = [self._course(self._next_start() + after, self.time, self.speed * playing)]
        self._cue(self._samples_file, self._courses[0])

    def _carry_on(self) -> None:
        """Takes up new settings with no break, from the first moment whose sound is not yet written."""
        if self.playing:
            last = self._courses[-1]
            start = max(self._next_start(), last.start)
            position = last.song_time(start)
            if self.loop and self.time < self.loop[1] <= position:  # the sound is already past the loop's end
                position = self.loop[0]
            self._courses.append(self._course(start, min(position, self.duration), self.speed))
            self._cue(self._samples_file, self._courses[-1])
