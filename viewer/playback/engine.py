"""Keeps a stream running for the voices: opens the card, watches it, and opens it again when it is lost."""

import math
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from viewer.playback.card import (
    Fill,
    NoPortAudioError,
    NoSoundError,
    OpenCard,
    SilentStream,
    Stream,
    is_called,
    open_card,
    system_device,
)
from viewer.playback.clock import CardClock, ClockFollower
from viewer.playback.voice import Voice

STALL = 2.0  # seconds with no callback, after which a stream counts as lost though it says it is active
PATIENCE = 15.0  # seconds for which the song waits for a lost device before it goes on in silence
RETRY = 1.0  # seconds between tries while the song waits
LOOK_AGAIN = 5.0  # and while it plays in silence
LOOK_AT_DEFAULT = 2.0  # seconds between looks at the system's default; on Windows soundcard leaks a name at each
VOICES = 2


@dataclass(frozen=True)
class SoundStatus:
    device: str = ""  # empty while there is no sound
    choices: tuple[str, ...] = ()
    latency: float = 0.0  # seconds
    problem: str = ""  # with its cure


class Engine:
    def __init__(
        self,
        clock: CardClock,
        opener: Callable[[str, Fill], OpenCard] = open_card,
        silent: Callable[[Fill], Stream] = SilentStream,
        now: Callable[[], float] = time.perf_counter,
        patience: float = PATIENCE,
        default_device: Callable[[], object] = system_device,
    ) -> None:
        self.voices, self._patience = [Voice() for _ in range(VOICES)], patience
        self.status = SoundStatus()
        self._clock, self._opener, self._silent, self._now = clock, opener, silent, now
        self._follower = ClockFollower(clock)
        self._card: Stream | None = None
        self._stand_in: Stream | None = None
        self._wanted, self._reopen = "", False
        self._default_device = default_device
        self._default: object = None  # as it was when the card was opened
        self._next_look = self._last_callback = self._next_try = self._wait_until = -math.inf

    def choose(self, device: str) -> None:
        """Asks `supervise` to open that device, or the system's own if the name is empty."""
        self._wanted, self._reopen = device, True

    def supervise(self) -> None:
        """Call this several times a second."""
        lost = self._card is not None and self._now() - self._last_callback > STALL
        if lost or self._reopen or self._has_default_changed():
            self._reopen, self._next_try = False, -math.inf
            if lost:
                self._wait_until = self._now() + self._patience
                self.status = SoundStatus(problem="The sound device was lost. Waiting for it to come back.")
            self._close_card()
        if self._card is None and self._now() >= self._next_try:
            self._try_card()
        if self._card is None and self._stand_in is None and self._now() >= self._wait_until:
            self._stand_in = self._start(self._silent(self._fill))

    def _has_default_changed(self) -> bool:
        """As when headphones are plugged in. It matters unless the sound goes to a device that the user chose."""
        if self._card is None or self._now() < self._next_look or is_called(self.status.device, self._wanted):
            return False
        self._next_look = self._now() + LOOK_AT_DEFAULT
        return self._default_device() not in (None, self._default)

    def _close_card(self) -> None:
        card, self._card = self._card, None
        if card is not None:
            with suppress(Exception):  # a stream whose device has gone may fail to close
                card.close()

    def _try_card(self) -> None:
        try:
            card = self._opener(self._wanted, self._fill)
            if self._stand_in is not None:
                self._stand_in.close()
                self._stand_in = None
            self._card, self._default = card.stream, self._default_device()
            self._start(card.stream)
        except NoSoundError as error:
            waiting = self._now() < self._wait_until
            pause = math.inf if isinstance(error, NoPortAudioError) else RETRY if waiting else LOOK_AGAIN
            self._next_try = self._now() + pause
            if not waiting:
                self.status = SoundStatus(problem=f"Playing without sound. {error}")
            return
        missing = self._wanted and not is_called(card.name, self._wanted)
        problem = f"{self._wanted} is not available, so the sound goes to {card.name}." if missing else ""
        self.status = SoundStatus(card.name, card.choices, card.stream.latency, problem)

    def _start(self, stream: Stream) -> Stream:
        self._follower = ClockFollower(self._clock, stream.latency)
        self._last_callback = self._now()
        with suppress(Exception):  # a stream that cannot start never calls back, and so counts as lost
            stream.start()
        return stream

    def _fill(self, frames: int, dac_time: float, stream_time: float, underflow: bool) -> np.ndarray:
        first, self._last_callback = self._clock.frames_written, self._now()
        self._follower.on_block(self._last_callback, frames, dac_time, stream_time, underflow)
        return np.sum([voice.render(first, frames) for voice in self.voices], axis=0).clip(-1, 1)
