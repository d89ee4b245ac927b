"""Plays a playlist: builds the next item while the current one plays, cross-fades to it, and keeps opening hours.

`now` is always a perf_counter time.
"""

import logging
from collections.abc import Callable
from dataclasses import replace
from datetime import datetime
from functools import partial

from viewer.app.kiosk.show import Playlist, PreparedItem
from viewer.app.worker import WorkerJob
from viewer.errors import UserError
from viewer.math.filters import smoothstep
from viewer.playback.engine import AudioProcess
from viewer.playback.transport import Transport
from viewer.playback.voice import Fade
from viewer.scene.camera import Orbit
from viewer.scene.events import LiveInput
from viewer.scene.frame import Box, Frame, Label

log = logging.getLogger(__name__)

CAPTION_START, CAPTION_END = 2.0, 12.0  # seconds into an item
MIN_FADE = 0.02  # seconds
RETRY_DELAY = 5.0  # seconds of rest after a whole round of items has failed
BUILD_TIMEOUT = 600.0  # seconds


class Deck:
    """One item's scene and transport, on one voice of the audio process. With no item it is dark and silent."""

    def __init__(self, item: PreparedItem | None, audio: AudioProcess, voice: int, picture_offset: float) -> None:
        self.item, self.voice, self._audio = item, voice, audio
        self.scene = item.build_result.make_scene(item.setup) if item else None
        self.camera = item.setup.camera if item else Orbit()
        self.transport = Transport(audio.clock, partial(audio.cue, voice=voice))
        self.transport.picture_offset = picture_offset
        self.duration = (item.duration or self.scene.duration) if item and self.scene else 0.0
        self._fade_in = Fade()

    def start(self, fade_seconds: float) -> None:
        """Fades in and plays. The scene is looped, in case it is shorter than the item."""
        gain = self.item.gain if self.item else 0
        self._fade_in = Fade(self._audio.clock.written_time, max(fade_seconds, MIN_FADE), 0, gain)
        self._audio.fade(self._fade_in, self.voice)
        sound = self.scene and self.scene.song.sound
        self.transport.load(sound.file if sound else None, self.scene.duration if self.scene else 0)
        self.transport.set_loop((0, self.transport.duration))
        self.transport.seek(self.item.setup.playback.start if self.item and self.item.duration else 0)
        self.transport.play()

    def fade_out(self, seconds: float) -> None:
        fade = Fade(self._audio.clock.written_time, max(seconds, MIN_FADE), self._fade_in.end_gain, 0)
        self._audio.fade(fade, self.voice)

    def stop(self) -> None:
        self.transport.pause()
        self.transport.load(None, 0)

    def elapsed(self, now: float) -> float:
        """Seconds since its start, by the sound card's clock."""
        return self._audio.clock.time_at(now) - self._fade_in.start

    def opacity(self, now: float) -> float:
        return float(smoothstep(self.elapsed(now) / self._fade_in.duration))

    def frame(self, now: float, upright: bool = False) -> Frame:
        """The scene's frame with the item's caption. Its camera is the scene's own, before `camera` is applied."""
        if self.scene is None or self.item is None:
            return Frame()
        frame = self.scene.interactive_frame(self.transport.tick(now), LiveInput(upright=upright))
        elapsed = self.elapsed(now)
        caption, alpha = self.item.caption, float(smoothstep(min(elapsed - CAPTION_START, CAPTION_END - elapsed)))
        if not (caption and alpha):
            return frame
        size = 30 if len(caption) < 70 else 2100 / len(caption)
        bar = Box((0.045, 0.88), (0.045, 0.92), (1, 0.7, 0.3, alpha), margin=1.5)
        shadow = Label(caption, (0.045, 0.9), size, (0, 0, 0, alpha), (0, 0.5), (17, 1.5), "bold")
        label = Label(caption, (0.045, 0.9), size, (1, 1, 1, alpha), (0, 0.5), (16, 0), "bold")
        return replace(frame, overlay=[*frame.overlay, bar, shadow, label])


class ShowPlayer:
    """Plays a playlist from `position` on, cross-fading between two decks. An item that fails is logged and skipped."""

    def __init__(
        self,
        playlist: Playlist,
        position: int,
        audio: AudioProcess,
        picture_offset: float = 0.0,
        start_job: Callable[..., WorkerJob] = WorkerJob,
    ) -> None:
        self.playlist, self.show = playlist, playlist.loaded.show
        self.position = position - 1  # of the latest item that was started, or tried
        self.deck = Deck(None, audio, 0, picture_offset)
        self.outgoing: Deck | None = None  # drawn under `deck` while that fades in
        self.is_open = True
        self.requested: int | None = None  # the index of the item that a visitor is waiting for
        self._audio, self._picture_offset, self._start_job = audio, picture_offset, start_job
        self._next_position = position
        self._job: WorkerJob | None = None
        self._job_started = self._retry_at = 0.0
        self._prepared: PreparedItem | None = None
        self._failures = 0  # in a row
        self._is_visitors_choice = False  # the current item

    def update(self, now: float, local_time: datetime, has_visitor: bool) -> None:
        """Builds and starts items as they fall due. An item plays past its end for as long as it `has_visitor`."""
        if self.outgoing and self.deck.opacity(now) >= 1:
            self.outgoing.stop()
            self.outgoing = None
        if self.is_open != (is_open := self.show.is_open(local_time)):
            log.info("Opening" if is_open else "Closing")
            self.is_open, self.requested = is_open, None
            self.cancel()
        if not is_open:
            if self.deck.item and not self.outgoing:
                self._cross_fade_to(None)
            return
        self._prepare_next(now)
        is_fade_due = self.deck.elapsed(now) >= self.deck.duration - self._fade_seconds()
        is_over = self._is_visitors_choice or self.deck.item is None or is_fade_due
        if self._prepared and not self.outgoing and (self.requested is not None or (is_over and not has_visitor)):
            self._play(self._prepared, now)

    def request(self, index: int) -> None:
        """Plays that item as soon as it is built. Afterwards the playlist goes on where it was."""
        if index != self._next_index:
            self.cancel()
        self.requested, self._retry_at = index, 0.0

    def cancel(self) -> None:
        """Drops the next item, whether it is being built or is ready."""
        if self._job:
            self._job.cancel()
        self._job = self._prepared = None

    @property
    def progress(self) -> str:
        """What the build of the next item is doing, or "" if there is none."""
        return f"{self._job.step}, {self._job.fraction:.0%}" if self._job else ""

    @property
    def _next_index(self) -> int:
        return self.playlist.item_at(self._next_position) if self.requested is None else self.requested

    def _fade_seconds(self) -> float:
        return min(self.show.crossfade, self.deck.duration / 2) if self.deck.item else self.show.crossfade

    def _prepare_next(self, now: float) -> None:
        """Starts or polls the build of the next item. None starts during a cross-fade."""
        if self._job is None:
            if not (self._prepared or self.outgoing or now < self._retry_at):
                self._job = self._start_job(self.playlist.prepare, self._next_position, self._next_index)
                self._job_started = now
            return
        try:
            if self._job.poll():
                self._prepared, self._job = self._job.result, None
            elif now > self._job_started + BUILD_TIMEOUT:
                raise UserError(f"It was not ready after {BUILD_TIMEOUT:.0f} s.")
        except UserError as error:
            self._skip(str(error), now)

    def _play(self, item: PreparedItem, now: float) -> None:
        self._prepared, self.position = None, self._next_position
        try:
            self._cross_fade_to(item)
        except UserError as error:
            self._skip(str(error), now)
            return
        song = item.build_result.song.title or "silent"
        log.info(f"Playing item {self._next_index + 1}: {item.setup.scene.name}, {song}")
        self._is_visitors_choice, self._failures = self.requested is not None, 0
        self._advance()

    def _skip(self, reason: str, now: float) -> None:
        log.warning(f"Skipped item {self._next_index + 1}. {reason}")
        self.cancel()
        self._advance()
        self._failures += 1
        if self._failures % len(self.show.items) == 0:
            self._retry_at = now + RETRY_DELAY

    def _advance(self) -> None:
        """Moves on from the next item. A visitor's request takes no position in the playlist."""
        if self.requested is None:
            self._next_position += 1
        self.requested = None

    def _cross_fade_to(self, item: PreparedItem | None) -> None:
        seconds, deck = self._fade_seconds(), Deck(item, self._audio, 1 - self.deck.voice, self._picture_offset)
        self.outgoing, self.deck = self.deck, deck
        self.outgoing.fade_out(seconds)
        deck.start(seconds)
