"""Runs a programme: builds the next act while this one plays, cross-fades to it, and keeps the opening hours."""

import logging
from collections.abc import Callable
from datetime import datetime

from viewer.app.kiosk.deck import Deck
from viewer.app.kiosk.programme import Act, Programme
from viewer.app.worker import Job
from viewer.errors import UserError
from viewer.playback.process import AudioProcess

log = logging.getLogger(__name__)

RETRY = 5.0  # seconds of rest after a whole round has failed
LONGEST_BUILD = 600.0  # seconds


class Director:
    def __init__(
        self,
        programme: Programme,
        position: int,
        audio: AudioProcess,
        picture_offset: float = 0.0,
        start_job: Callable[..., Job] = Job,
    ) -> None:
        self.programme, self.show = programme, programme.bill.show
        self.position = position - 1  # of the latest turn that was put on, or tried
        self.deck = Deck(None, audio, 0, picture_offset)
        self.leaving: Deck | None = None  # under `deck`, while that fades in
        self.is_open = True
        self.wanted: int | None = None  # the item that a visitor is waiting for
        self._audio, self._offset, self._start_job = audio, picture_offset, start_job
        self._next = position
        self._job: Job | None = None
        self._job_started = self._rest_until = 0.0
        self._ready: Act | None = None
        self._failures = 0
        self._is_pick = False  # a visitor chose what is on

    def update(self, now: float, moment: datetime, is_watched: bool) -> None:
        """`now` is perf_counter time, and `moment` local time. An act stays on while a visitor has a hand in it."""
        if self.leaving and self.deck.opacity(now) >= 1:
            self.leaving.stop()
            self.leaving = None
        if self.is_open != (is_open := self.show.is_open(moment)):
            log.info("Opening" if is_open else "Closing")
            self.is_open, self.wanted = is_open, None
            self.cancel()
        if not is_open:
            if self.deck.act and not self.leaving:
                self._put_on(None)
            return
        self._build(now)
        is_over = self._is_pick or self.deck.act is None or self.deck.age(now) >= self.deck.length - self._fade()
        if self._ready and not self.leaving and (self.wanted is not None or (is_over and not is_watched)):
            act, self._ready, number = self._ready, None, self._index + 1
            self.position = self._next
            try:
                self._put_on(act)
            except UserError as error:
                self._skip(str(error), now)
                return
            log.info(f"Playing item {number}: {act.setup.scene.name}, {act.built.song.title or 'silent'}")
            self._is_pick, self._failures = self.wanted is not None, 0
            self._next, self.wanted = self._next + (not self._is_pick), None

    def pick(self, index: int) -> None:
        """Puts that item on as soon as it is built. The programme goes on where it was."""
        if index != self._index:
            self.cancel()
        self.wanted, self._rest_until = index, 0.0

    def cancel(self) -> None:
        if self._job:
            self._job.cancel()
        self._job = self._ready = None

    @property
    def _index(self) -> int:
        """Of the item that comes next."""
        return self.programme.item_at(self._next) if self.wanted is None else self.wanted

    def _fade(self) -> float:
        return min(self.show.crossfade, self.deck.length / 2) if self.deck.act else self.show.crossfade

    def _build(self, now: float) -> None:
        if self._job is None:
            if not (self._ready or self.leaving or now < self._rest_until):
                self._job, self._job_started = self._start_job(self.programme.prepare, self._next, self._index), now
            return
        try:
            if self._job.poll():
                self._ready, self._job = self._job.result, None
            elif now > self._job_started + LONGEST_BUILD:
                raise UserError(f"It was not ready after {LONGEST_BUILD:.0f} s.")
        except UserError as error:
            self._skip(str(error), now)

    def _skip(self, reason: str, now: float) -> None:
        log.warning(f"Skipped item {self._index + 1}. {reason}")
        self.cancel()
        self._failures += 1
        self._next, self.wanted = self._next + (self.wanted is None), None
        if self._failures % len(self.show.items) == 0:
            self._rest_until = now + RETRY

    def _put_on(self, act: Act | None) -> None:
        seconds, deck = self._fade(), Deck(act, self._audio, 1 - self.deck.voice, self._offset)
        self.leaving, self.deck = self.deck, deck
        self.leaving.fade_out(seconds)
        deck.start(seconds)
