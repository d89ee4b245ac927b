"""One act on one voice of the audio process. Two of these cross-fade."""

from dataclasses import replace
from functools import partial

from viewer.app.kiosk.programme import Act
from viewer.math.filters import smoothstep
from viewer.playback.process import AudioProcess
from viewer.playback.transport import Transport
from viewer.playback.voice import Fade
from viewer.scene.camera import Orbit
from viewer.scene.frame import Box, Frame, Label
from viewer.scene.protocol import Present

CAPTION_SECONDS = (2.0, 12.0)  # into the act, between which its caption shows
SHORTEST_FADE = 0.02  # seconds


class Deck:
    def __init__(self, act: Act | None, audio: AudioProcess, voice: int, picture_offset: float) -> None:
        """With no `act` it is dark and silent. A scene that is shorter than its act goes round again."""
        self.act, self.voice, self._audio = act, voice, audio
        self.scene = act.built.scene(act.setup) if act else None
        self.camera = act.setup.camera if act else Orbit()
        self.transport = Transport(audio.clock, partial(audio.cue, voice=voice))
        self.transport.picture_offset = picture_offset
        self.length = (act.duration or self.scene.duration) if act and self.scene else 0.0
        self._fade = Fade()

    def start(self, seconds: float) -> None:
        """Fades in over that long."""
        self._fade = Fade(self._audio.clock.written, max(seconds, SHORTEST_FADE), 0, self.act.gain if self.act else 0)
        self._audio.fade(self._fade, self.voice)
        sound = self.scene and self.scene.song.sound
        self.transport.load(sound.file if sound else None, self.scene.duration if self.scene else 0)
        self.transport.set_loop((0, self.transport.duration))
        self.transport.seek(self.act.setup.playback.start if self.act and self.act.duration else 0)
        self.transport.play()

    def fade_out(self, seconds: float) -> None:
        self._audio.fade(Fade(self._audio.clock.written, max(seconds, SHORTEST_FADE), self._fade.after, 0), self.voice)

    def stop(self) -> None:
        self.transport.pause()
        self.transport.load(None, 0)

    def age(self, now: float) -> float:
        """Seconds of sound since its start, at the perf_counter time `now`."""
        return self._audio.clock.heard(now) - self._fade.start

    def opacity(self, now: float) -> float:
        return float(smoothstep(self.age(now) / self._fade.seconds))

    def frame(self, now: float, upright: bool = False) -> Frame:
        """With the scene's own camera."""
        if self.scene is None or self.act is None:
            return Frame()
        frame, age = self.scene.prompt_frame(self.transport.tick(now), Present(upright=upright)), self.age(now)
        shown = float(smoothstep(min(age - CAPTION_SECONDS[0], CAPTION_SECONDS[1] - age)))
        if not (self.act.caption and shown):
            return frame
        size = 30 if len(self.act.caption) < 70 else 2100 / len(self.act.caption)
        shadow, words = (
            Label(self.act.caption, (0.045, 0.9), size, (light, light, light, shown), (0, 0.5), (x, y), "bold")
            for light, x, y in ((0, 17, 1.5), (1, 16, 0))
        )
        bar = Box((0.045, 0.88), (0.045, 0.92), (1, 0.7, 0.3, shown), margin=1.5)
        return replace(frame, overlay=[*frame.overlay, bar, shadow, words])
