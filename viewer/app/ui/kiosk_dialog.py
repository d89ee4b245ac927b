"""Runs the kiosk's tour from the picker. The window waits behind it, paused, and goes on when the tour ends."""

import random
from concurrent.futures import ThreadPoolExecutor

from imgui_bundle import ImVec2, imgui

from viewer.app.kiosk.show import Playlist, make_tour
from viewer.app.kiosk.supervisor import Supervisor
from viewer.app.session import Session
from viewer.app.ui import widgets
from viewer.scene.settings import SEEDS


class KioskDialog:
    """Stays open for as long as the tour runs, in a process of its own that a thread supervises."""

    def __init__(self, session: Session) -> None:
        self.is_open = True
        self._transport, self._was_playing = session.transport, False
        playlist = Playlist(make_tour(session.scenes), random.randrange(SEEDS))
        self._supervisor = Supervisor(playlist, None, is_attended=True)
        self._run = ThreadPoolExecutor(1).submit(self._supervisor.run)

    def draw(self) -> None:
        """Draws the dialog, or closes it once the tour has ended. Raises the error of a tour that could not open."""
        if self._run.done():
            self.is_open = False
            if self._was_playing:
                self._transport.play()
            self._run.result()
            return
        if self._transport.playing:  # at first, or when a scene that was still loading starts
            self._was_playing = True
            self._transport.pause()
        with widgets.dialog_card("kiosk", "Kiosk", (360, 0)):
            widgets.note("The tour fills the screen. Esc ends it, and comes back here.")
            if imgui.button("End it", ImVec2(80, 0)):
                self.cancel()

    def cancel(self) -> None:
        self._supervisor.stop()
