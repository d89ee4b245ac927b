"""The row of buttons above the timeline that corrects the beats."""

import time
from collections.abc import Callable
from functools import partial

from imgui_bundle import imgui

from viewer.app.notices import errors_as_notices
from viewer.app.session import Session
from viewer.app.ui.theme import ACCENT, MUTED
from viewer.app.ui.widgets import combo, text, tooltip
from viewer.errors import UserError
from viewer.music import corrections
from viewer.music.beats import NO_BEATS

HEIGHT = 34
NUDGE = 0.01  # seconds by which a button shifts the beats
TAP_TIMEOUT = 1.6  # seconds without a tap, after which the taps are applied
METRES = {count: f"{count} in a bar" for count in (2, 3, 4, 5, 6, 7)}


class BeatTools:
    """Applies `viewer.music.corrections` within the loop if there is one, and otherwise to the whole song."""

    def __init__(self, session: Session) -> None:
        self._notices, self._host, self._transport = session.notices, session.host, session.transport
        self._taps: list[float] = []  # song times
        self._last_tap = 0.0  # perf_counter time

    def tap(self) -> None:
        self._host.check_correctable()
        if not self._transport.playing:
            raise UserError("Play the song, then tap along, starting on a downbeat.")
        if self._taps and self._transport.time <= self._taps[-1]:  # the loop has gone round
            self._apply_taps()
        self._taps.append(self._transport.time)
        self._last_tap = time.perf_counter()

    def mark_downbeat(self) -> None:
        playhead = self._transport.time
        self._correct(lambda beats: corrections.set_downbeat(beats, playhead, beats.per_bar))

    def update(self) -> None:
        """Applies the taps once the user has stopped tapping. Call this once a frame."""
        if self._taps and time.perf_counter() > self._last_tap + TAP_TIMEOUT / min(self._transport.speed, 1):
            self._apply_taps()

    def draw(self) -> None:
        beats = self._host.beats
        buttons: list[tuple[str, str, Callable[[], None]]] = [
            ("Tap", "Tap four beats or more while the song plays, starting on a downbeat (Enter)", self.tap),
            ("-10 ms", "Earlier", partial(self._correct, partial(corrections.shift_beats, seconds=-NUDGE))),
            ("+10 ms", "Later", partial(self._correct, partial(corrections.shift_beats, seconds=NUDGE))),
            ("Offbeat", "Half a beat later", partial(self._correct, corrections.shift_to_offbeat)),
            ("Halve", "Half as many beats", partial(self._correct, corrections.halve_tempo)),
            ("Double", "Twice as many beats", partial(self._correct, corrections.double_tempo)),
            ("Downbeat", "A bar starts on the beat at the playhead (D)", self.mark_downbeat),
            ("Reset", "Back to the beats as they were found", partial(self._host.correct_beats, NO_BEATS)),
        ]
        if has_own_beats := self._host.document.has_own_beats:
            buttons.append(("Keep", "Keep these for the song, in place of any others", self._host.keep_own_beats))
        with errors_as_notices():
            for label, hint, action in buttons:
                imgui.button(label)
                is_pressed = imgui.is_item_activated()  # a tap is the press, and not the release
                tooltip(hint)
                imgui.same_line(0, 4)
                if is_pressed:
                    action()
            imgui.set_next_item_width(108)
            chosen, per_bar = combo("metre", beats.per_bar, METRES)
            if chosen:
                first_downbeat = float(beats.times[(beats.positions == 1).argmax()]) if len(beats) else 0.0
                self._correct(lambda beats: corrections.set_downbeat(beats, first_downbeat, per_bar))
        imgui.same_line(0, 12)
        if self._taps:
            text(f"{len(self._taps)} taps", ACCENT)
        else:
            tempo = f"{60 / beats.period:.1f} bpm" if len(beats) > 1 else "No beats"
            state = ", in this setup alone" if has_own_beats else ", corrected" * self._host.has_corrected_beats
            text(tempo + state + ". In the loop only." * bool(self._transport.loop), MUTED)

    def _apply_taps(self) -> None:
        taps, self._taps, scene = self._taps, [], self._host.scene
        if len(taps) < corrections.MIN_TAPS or scene is None:
            raise UserError(f"Tap at least {corrections.MIN_TAPS} beats in a row.")
        fit = partial(corrections.fit_to_taps, taps=taps, activations=scene.song.activations, duration=scene.duration)
        self._correct(fit)
        self._notices.inform(f"{60 / self._host.beats.period:.1f} beats a minute")

    def _correct(self, correction: corrections.Correction) -> None:
        self._host.check_correctable()
        span = self._transport.loop or (0, self._transport.duration)
        self._host.correct_beats(corrections.apply_in_span(self._host.beats, span, correction))
