"""The kiosk's process that draws the show, with the visitors' controls and the operator's exit lock.

It sends the supervisor pairs of a kind and a value: "alive" with its position in the playlist, "log", and at the end
"quit" or "error". `now` is always a perf_counter time.
"""

import logging
import math
import signal
import textwrap
import time
import traceback
from contextlib import ExitStack, suppress
from dataclasses import replace
from datetime import datetime
from multiprocessing.connection import Connection

from imgui_bundle import ImVec2, ImVec4, imgui

from viewer.app.display import Display
from viewer.app.kiosk.player import ShowPlayer
from viewer.app.kiosk.show import Playlist
from viewer.app.preferences import load_preferences
from viewer.app.ui.layout import Area
from viewer.app.ui.pointer import ORBIT_PER_POINT, ZOOM_PER_NOTCH
from viewer.app.ui.theme import ACCENT, CLEAR, MUTED, PANEL, TEXT, apply_theme, with_alpha
from viewer.app.ui.widgets import NO_SCROLLING, card, docked_panel, escape_label, text
from viewer.app.worker import LogForwarder
from viewer.errors import UserError
from viewer.math.ground import wrap_angle
from viewer.playback.engine import AudioProcess
from viewer.render.canvas import font_named
from viewer.scene.camera import Camera, Orbit
from viewer.scene.frame import Label

log = logging.getLogger(__name__)

SOUND_TIMEOUT = 2.0  # seconds for which the picture waits for a lost sound device
HEARTBEAT_INTERVAL = 0.5  # seconds

MAX_MENU_ITEMS = 8
MAX_LABEL_LENGTH = 28  # characters
MENU_SECONDS = 6.0  # how long the menu stays after the last touch
MIN_ZOOM, MAX_ZOOM = 0.6, 2.5
CAMERA_RETURN_TIME = 0.6  # the time constant, in seconds, of the camera's return once a visitor has left

EXIT_CHORD = "Ctrl+Shift+Q"
PROMPT_SECONDS = 15.0  # how long the prompt for the PIN stays
MAX_TRIES, LOCKOUT_SECONDS = 3, 60.0


class ExitLock:
    """The operator's way out: a key chord, and then the show's PIN if it has one. In an attended show, also Esc."""

    def __init__(self, pin: str, is_attended: bool = False) -> None:
        self.is_attended = is_attended
        self.is_unlocked = False
        self._pin, self._typed, self._tries = pin, "", 0
        self._prompt_until = self._lockout_until = -math.inf

    def press(self, key: str, now: float) -> None:
        if key == EXIT_CHORD:
            self.is_unlocked, self._typed, self._prompt_until = not self._pin, "", now + PROMPT_SECONDS
        elif key == "Esc":
            self.is_unlocked, self._prompt_until = self.is_attended, -math.inf
        elif self._lockout_until <= now < self._prompt_until:
            if key == "Enter":
                self.is_unlocked, self._typed, self._tries = self._typed == self._pin, "", self._tries + 1
                self._lockout_until = now + LOCKOUT_SECONDS * (self._tries % MAX_TRIES == 0)
            elif key.isdecimal():
                self._typed = (self._typed + key)[:20]

    def prompt(self, now: float) -> str:
        """The text to show, or "" for none."""
        if now >= self._prompt_until:
            return ""
        if now < self._lockout_until:
            return "Too many tries. Wait a minute."
        return "PIN, then Enter:  " + "\u2022" * len(self._typed)


class VisitorControls:
    """What a passer-by may do: pick an item, and move the camera. Nothing here reaches a file or ends the show."""

    def __init__(self, player: ShowPlayer) -> None:
        self._player, self._last_touch = player, -math.inf
        titles = {scene.name: scene.title for scene in player.playlist.loaded.scenes}
        self._menu: dict[str, int] = {}  # the index of an item, by its label
        for index, item in enumerate(player.show.items):
            title = item.setup.stem if item.setup else titles[item.scene]
            label = item.caption if item.caption and "{song}" not in item.caption else title
            self._menu.setdefault(textwrap.shorten(label, MAX_LABEL_LENGTH, placeholder="..."), index)

    def has_visitor(self, now: float) -> bool:
        return now < self._last_touch + self._player.show.idle

    def is_menu_open(self, now: float) -> bool:
        return self._player.requested is not None or (self.has_visitor(now) and now < self._last_touch + MENU_SECONDS)

    def draw(self, area: Area, scene_camera: Camera, now: float) -> None:
        """Handles the pointer, and draws the menu if it is open."""
        deck, io = self._player.deck, imgui.get_io()
        if not (self._player.show.visitors and self._player.is_open and deck.item):
            return
        with docked_panel("picture", area, NO_SCROLLING, (0, 0)):
            imgui.invisible_button("picture", ImVec2(area.width, area.height))
            if imgui.is_item_active() and imgui.is_mouse_dragging(0):
                yaw, pitch = -ORBIT_PER_POINT * io.mouse_delta.x, ORBIT_PER_POINT * io.mouse_delta.y
                deck.camera = deck.camera.rotate_by(scene_camera, yaw, pitch)
        if io.mouse_wheel:
            zoom = min(max(deck.camera.zoom * ZOOM_PER_NOTCH**io.mouse_wheel, MIN_ZOOM), MAX_ZOOM)
            deck.camera = replace(deck.camera, zoom=zoom)
        if self.is_menu_open(now) and len(self._menu) > 1:
            self._draw_menu(area, now)
        if imgui.is_mouse_down(0) or io.mouse_wheel or (self.is_menu_open(now) and any(io.mouse_delta)):
            self._last_touch = now
        elif not self.has_visitor(now):
            fraction = 1 - math.exp(-io.delta_time / CAMERA_RETURN_TIME)
            deck.camera = _lerp_orbit(deck.camera, deck.item.setup.camera, fraction)

    def _draw_menu(self, area: Area, now: float) -> None:
        font_size, pulsing = max(area.height / 32, 15), with_alpha(ACCENT, 0.7 + 0.3 * math.sin(5 * now))
        imgui.push_style_color(imgui.Col_.window_bg, ImVec4(*with_alpha(PANEL, 0.8)))
        imgui.push_style_color(imgui.Col_.button, ImVec4(*CLEAR))
        imgui.push_style_var(imgui.StyleVar_.frame_padding, ImVec2(font_size, 0.7 * font_size))
        imgui.push_font(font_named("bold"), font_size)
        with card("scenes", (area.width / 2, 0.09 * area.height + font_size), (0, 0)):
            for slot, (label, index) in enumerate([*self._menu.items()][:MAX_MENU_ITEMS]):
                if slot % 4:
                    imgui.same_line()
                imgui.push_style_color(imgui.Col_.text, ImVec4(*(pulsing if index == self._player.requested else TEXT)))
                if imgui.button(f"{escape_label(label)}##{index}"):
                    self._player.request(index)
                imgui.pop_style_color()
        imgui.pop_font()
        imgui.pop_style_var()
        imgui.pop_style_color(2)


def run_screen(
    connection: Connection, playlist: Playlist, position: int, size: tuple[int, int] | None, is_attended: bool
) -> None:
    """The process's main function. It plays from `position`, in a window of `size` or else fullscreen."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    logging.getLogger().addHandler(LogForwarder(connection, logging.INFO))
    logging.getLogger("viewer").setLevel(logging.INFO)
    with suppress(BrokenPipeError):  # the supervisor has gone
        try:
            _main_loop(connection, playlist, position, size, ExitLock(str(playlist.loaded.show.pin), is_attended))
            connection.send(("quit", None))
        except UserError as error:
            connection.send(("error", str(error)))
        except Exception:
            log.error(traceback.format_exc())


def _main_loop(
    connection: Connection, playlist: Playlist, position: int, size: tuple[int, int] | None, lock: ExitLock
) -> None:
    preferences, show = load_preferences(), playlist.loaded.show
    with ExitStack() as stack:
        audio = AudioProcess(preferences.device, SOUND_TIMEOUT)
        stack.callback(audio.close)
        audio.set_volume(preferences.gain)
        player = ShowPlayer(playlist, position, audio, preferences.picture_offset)
        stack.callback(player.cancel)
        player.update(time.perf_counter(), datetime.now(), False)  # so the first item builds while the window opens
        display = Display(size, size is None, lambda files: None, show.monitor)
        stack.callback(display.window.close)
        display.window.set_caption("Beatstage kiosk")
        apply_theme()
        controls = VisitorControls(player)
        last_heartbeat, reported_position, sound_problem, has_cursor = -math.inf, player.position, "", True
        while not lock.is_unlocked:
            now = display.poll()
            audio.poll()
            if sound_problem != audio.status.problem:
                log.info((sound_problem := audio.status.problem) or "The sound is back.")
            player.update(now, datetime.now(), controls.has_visitor(now))
            # Timed by the sound card's clock, so that a hung audio process counts as a hang too.
            if audio.clock.written_time > last_heartbeat + HEARTBEAT_INTERVAL or player.position != reported_position:
                last_heartbeat, reported_position = audio.clock.written_time, player.position
                connection.send(("alive", player.position))
            _draw_frame(display, player, controls, lock, now)
            if has_cursor != controls.is_menu_open(now):
                display.window.set_mouse_visible(has_cursor := not has_cursor)


def _draw_frame(display: Display, player: ShowPlayer, controls: VisitorControls, lock: ExitLock, now: float) -> None:
    for key in display.begin():
        lock.press(key, now)
    area, deck, outgoing = Area(0, 0, *imgui.get_io().display_size), player.deck, player.outgoing
    frame = deck.frame(now, area.is_upright)
    if player.is_open and deck.item is None:
        title = Label("The show is about to start", (0.5, 0.5), 24, MUTED, (0.5, 0.5))
        frame = replace(frame, overlay=[title, Label(player.progress, (0.5, 0.5), 14, MUTED, (0.5, 0.5), (0, 34))])
    controls.draw(area, frame.camera, now)
    if prompt := lock.prompt(now):
        with card("lock", (area.width / 2, area.height / 2), (360, 0)):
            text(prompt, size=22)
    if lock.is_attended and (deck.item is None or controls.is_menu_open(now)):
        with card("way out", (area.right - 20, area.bottom - 20), (0, 0), pivot=1):
            text("Esc goes back to the picker", MUTED)
    oldest = outgoing if outgoing and outgoing.item else deck  # its meshes are freed only once it has faded out
    display.prepare(type(oldest.scene), player.show.quality)
    if outgoing:
        old_frame = outgoing.frame(now, area.is_upright)
        display.draw(replace(old_frame, camera=outgoing.camera.apply(old_frame.camera)), area)
    display.draw(replace(frame, camera=deck.camera.apply(frame.camera)), area, deck.opacity(now) if outgoing else 1.0)
    display.finish(is_typical=outgoing is None)
    display.limit_frame_rate(is_idle=deck.item is None and outgoing is None)


def _lerp_orbit(orbit: Orbit, target: Orbit, fraction: float) -> Orbit:
    """The orbit a `fraction` of the way to `target`, turning the shorter way round."""
    yaw = orbit.yaw + wrap_angle(target.yaw - orbit.yaw) * fraction
    pitch = orbit.pitch + (target.pitch - orbit.pitch) * fraction
    return replace(target, yaw=yaw, pitch=pitch, zoom=orbit.zoom + (target.zoom - orbit.zoom) * fraction)
