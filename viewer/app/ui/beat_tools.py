"""The row over the timeline that corrects the beats: within the loop if there is one, or else the whole song."""

import time
from collections.abc import Callable
from functools import partial

from imgui_bundle import imgui

from viewer.app.faults import shown_as_notice
from viewer.app.session import Session
from viewer.app.ui.theme import ACCENT, MUTED
from viewer.app.ui.widgets import menu, text, tooltip
from viewer.errors import UserError
from viewer.music import corrections
from viewer.music.beats import NO_BEATS

HEIGHT = 34
NUDGE = 0.01  # seconds
TAPS_END = 1.6  # seconds without a tap
METRES = {count: f"{count} in a bar" for count in (2, 3, 4, 5, 6, 7)}


class BeatTools:
    def __init__(self, session: Session) -> None:
        self._session, self._stage, self._transport = session, session.stage, session.transport
        self._taps: list[float] = []  # song times
        self._last_tap = 0.0  # by perf_counter

    def tap(self) -> None:
        self._stage.check_correctable()
        if not self._transport.playing:
            raise UserError("Play the song, then tap along, starting on a downbeat.")
        if self._taps and self._transport.time <= self._taps[-1]:  # the loop has gone round
            self._finish_taps()
        self._taps.append(self._transport.time)
        self._last_tap = time.perf_counter()

    def mark_downbeat(self, per_bar: int | None = None) -> None:
        here = self._transport.time
        self._correct(lambda beats: corrections.with_downbeat(beats, here, per_bar or beats.per_bar))

    def update(self) -> None:
        """Call this once a frame."""
        if self._taps and time.perf_counter() > self._last_tap + TAPS_END / min(self._transport.speed, 1):
            self._finish_taps()

    def draw(self) -> None:
        beats = self._stage.beats
        buttons: list[tuple[str, str, Callable[[], None]]] = [
            ("Tap", "Tap four beats or more while the song plays, starting on a downbeat (Enter)", self.tap),
            ("-10 ms", "Earlier", partial(self._correct, partial(corrections.shifted, seconds=-NUDGE))),
            ("+10 ms", "Later", partial(self._correct, partial(corrections.shifted, seconds=NUDGE))),
            ("Offbeat", "Half a beat later", partial(self._correct, corrections.on_the_offbeat)),
            ("Halve", "Half as many beats", partial(self._correct, corrections.halved)),
            ("Double", "Twice as many beats", partial(self._correct, corrections.doubled)),
            ("Downbeat", "A bar starts on the beat at the playhead (D)", self.mark_downbeat),
            ("Reset", "Back to the beats as they were found", partial(self._stage.correct_beats, NO_BEATS)),
        ]
        if has_own := self._stage.document.has_own_beats:
            buttons.append(("Keep", "Keep these for the song, in place of any others", self._stage.keep_own_beats))
        with shown_as_notice():
            for label, hint, act in buttons:
                imgui.button(label)
                is_pressed = imgui.is_item_activated()  # a tap is the press, and not the release
                tooltip(hint)
                imgui.same_line(0, 4)
                if is_pressed:
                    act()
            imgui.set_next_item_width(108)
            chosen, per_bar = menu("metre", beats.per_bar, METRES)
            if chosen:
                first = float(beats.times[(beats.positions == 1).argmax()]) if len(beats) else 0.0
                self._correct(lambda beats: corrections.with_downbeat(beats, first, per_bar))
        imgui.same_line(0, 12)
        if self._taps:
            text(f"{len(self._taps)} taps", ACCENT)
        else:
            tempo = f"{60 / beats.period:.1f} bpm" if len(beats) > 1 else "No beats"
            state = ", in this setup alone" if has_own else ", corrected" * self._stage.is_corrected
            text(tempo + state + ". In the loop only." * bool(self._transport.loop), MUTED)

    def _finish_taps(self) -> None:
        taps, self._taps, scene = self._taps, [], self._stage.scene
        if len(taps) < corrections.FEWEST_TAPS or scene is None:
            raise UserError(f"Tap at least {corrections.FEWEST_TAPS} beats in a row.")
        self._correct(partial(corrections.tapped, taps=taps, odds=scene.song.odds, duration=scene.duration))
        self._session.notices.tell(f"{60 / self._stage.beats.period:.1f} beats a minute")

    def _correct(self, correction: corrections.Correction) -> None:
        self._stage.check_correctable()
        span = self._transport.loop or (0, self._transport.duration)
        self._stage.correct_beats(corrections.within(self._stage.beats, span, correction))
