"""The app's window: the stage with its panels, frame after frame."""

from collections.abc import Callable
from contextlib import nullcontext
from dataclasses import replace
from functools import partial
from pathlib import Path

from viewer.app.display import Display
from viewer.app.faults import shown_as_notice
from viewer.app.rehearsal import Rehearsal
from viewer.app.session import Session
from viewer.app.ui.interface import Interface, caption
from viewer.app.ui.script_card import draw_script_card
from viewer.app.ui.theme import BACKDROP
from viewer.app.ui.view import View
from viewer.scene.frame import Frame
from viewer.scene.protocol import Scene

IDLE_AFTER = 1.0  # seconds, paused and untouched


class Window:
    def __init__(self, session: Session, size: tuple[int, int] | None, view: View) -> None:
        self.session, self.view = session, view
        self._display = Display(size, view.fullscreen, self._drop)
        self._interface = Interface(session, self._display.canvas, view)
        self._last_activity = self._display.poll()
        self._undrawable: Scene | None = None

    def run(self) -> None:
        try:
            while not (self._display.window.has_exit or self.view.closing):
                self._show_frame()
        finally:
            self._interface.close()
            self._display.window.close()

    def _show_frame(self) -> None:
        session, view, display, stage = self.session, self.view, self._display, self.session.stage
        now = display.poll()
        with shown_as_notice() if session.has_started else nullcontext():
            session.update(now)
        keys = display.begin()
        area = self._interface.draw(keys, display.held_keys)
        if session.reloader:
            draw_script_card(area, session.reloader)
        if keys or session.is_busy or any(display.canvas.io.mouse_delta):
            self._last_activity = now
        is_idle = now > self._last_activity + IDLE_AFTER

        def draw(frame: Frame) -> None:
            view.shot, view.quality = frame.camera, display.quality
            display.draw(replace(frame, camera=stage.camera.apply(frame.camera)), area, sharp=is_idle)

        display.prepare(stage.scene and stage.scene.name, view.forced_quality or session.preferences.quality)
        if isinstance(job := stage.job, Rehearsal) and job.piece:
            with shown_as_notice():
                display.draw(job.piece, area)
        picture = partial(session.picture, area.is_upright)
        if session.reloader and session.reloader.is_on_show:
            session.reloader.show(picture, draw)
        else:
            self._show_picture(picture, draw)
        display.finish(is_typical=not is_idle)
        display.follow(view.fullscreen, caption(session))
        display.rest(is_idle)

    def _show_picture(self, picture: Callable[[], Frame | None], draw: Callable[[Frame], None]) -> None:
        """Or the bare backdrop if that fails. Drawing is not tried again: it would compile every shader each time."""
        scene, frame = self.session.stage.scene, None
        with shown_as_notice():
            if not (scene and scene is self._undrawable) and (frame := picture()):
                draw(frame)
                return
        self._undrawable = scene if frame else self._undrawable
        draw(Frame(backdrop=BACKDROP))

    def _drop(self, files: list[Path]) -> None:
        with shown_as_notice():
            self.session.open_files(files, appends=True)
