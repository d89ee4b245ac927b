"""Turns held keys and a gamepad's stick into `Steer` events, relative to the camera.

A stick's deflection is a complex number, rightwards + i forwards, of length 1 at most.
"""

import cmath
import logging
import os
from collections.abc import Callable
from functools import cached_property
from typing import Any

import pyglet

from viewer.app.session import Session
from viewer.app.ui.layout import ViewState
from viewer.scene.events import Steer

log = logging.getLogger(__name__)

LETTERS = {"W": 1j, "A": -1, "S": -1j, "D": 1}
ARROWS = {"Up": 1j, "Left": -1, "Down": -1j, "Right": 1}
DEAD_ZONE = 0.18  # of a full deflection
# So that a stick's tremor is not recorded: the smallest change in deflection to send, and seconds between changes.
MIN_CHANGE, MIN_INTERVAL = 0.04, 0.08
GESTURE_TIMEOUT = 2.0  # seconds of rest, after which steering starts a new step of undo
_RUN_BUTTONS = ("a", "leftstick", "rightshoulder")  # as pyglet names them


class SteeringInput:
    """Sends a `Steer` whenever the keys or the stick change, in a scene that `steers`."""

    def __init__(self, session: Session, view: ViewState, read_stick: Callable[[], tuple[complex, bool]]) -> None:
        self._session, self._view, self._read_stick = session, view, read_stick
        self._sent_direction, self._sent_running = 0j, False
        self._sent_time = self._last_time = -GESTURE_TIMEOUT  # song times of the last event, and of the last frame

    @property
    def is_active(self) -> bool:
        """Whether the user is steering, or was a moment ago."""
        transport = self._session.transport
        is_recent = 0 <= transport.time - self._sent_time < GESTURE_TIMEOUT
        return transport.playing and (bool(self._sent_direction) or is_recent)

    def handle_keys(self, pressed: list[str], held: set[str]) -> list[str]:
        """Steers by the `held` keys or the stick, and returns the `pressed` keys that do not steer."""
        session, host, transport = self._session, self._session.host, self._session.transport
        if session.in_picker or self._view.dialog or not (host.scene and host.scene.steers):
            return pressed
        keys = LETTERS | ARROWS if transport.playing else LETTERS  # while paused, the arrows step frames
        deflection, is_running = self._read_stick()
        if key_sum := sum(keys.get(key, 0) for key in held):
            deflection = key_sum / abs(key_sum)
        camera_yaw = host.camera.apply(self._view.scene_camera).yaw
        direction = deflection * cmath.exp(1j * (camera_yaw + cmath.pi / 2))  # in the world, as z + ix
        is_running = bool(direction) and (is_running or "Shift" in held)
        is_new_mode = bool(direction) != bool(self._sent_direction) or is_running != self._sent_running
        if direction and is_new_mode:
            transport.play()
        time = transport.time
        has_rewound, self._last_time = time < self._last_time, time
        has_moved = abs(direction - self._sent_direction) > MIN_CHANGE and abs(time - self._sent_time) > MIN_INTERVAL
        if (is_new_mode or has_moved or (direction and has_rewound)) and not host.job:
            self._sent_direction, self._sent_running, self._sent_time = direction, is_running, time
            host.send_event(Steer((direction.imag, direction.real), is_running))
        return [key for key in pressed if key.removeprefix("Shift+") not in keys]


class Gamepads:
    """Follows the left stick of the gamepad that moved last. The `on_` methods are pyglet's event handlers."""

    def __init__(self) -> None:
        self._pad: Any = None
        self._deflection = 0j

    def read_stick(self) -> tuple[complex, bool]:
        """The deflection, rescaled past a radial dead zone, and whether a button for running is down."""
        if self._manager:
            pyglet.app.platform_event_loop.step(0)  # pyglet's own loop, which would read the devices, is not running
        if (length := abs(self._deflection)) < DEAD_ZONE:
            return 0j, False
        is_running = self._pad.righttrigger > 0.5 or any(getattr(self._pad, name) for name in _RUN_BUTTONS)
        return self._deflection / length * min((length - DEAD_ZONE) / (1 - DEAD_ZONE), 1), is_running

    def on_connect(self, pad: Any) -> None:
        try:
            pad.open()
        except pyglet.input.DeviceException as error:
            log.warning(f"The gamepad {pad.name} cannot be opened ({error}).")
        pad.push_handlers(on_stick_motion=self.on_stick_motion)

    def on_disconnect(self, pad: Any) -> None:
        if pad is self._pad:
            self._deflection = 0j

    def on_stick_motion(self, pad: Any, stick: str, deflection: pyglet.math.Vec2) -> None:
        if stick == "leftstick":  # up is positive here on every platform, which it is not in the pad's own `lefty`
            self._pad, self._deflection = pad, complex(*deflection)

    @cached_property
    def _manager(self) -> Any:
        """pyglet's controller manager, made when a scene first steers, since looking for devices takes a while."""
        if pyglet.compat_platform == "linux" and not all(map(os.path.exists, ("/dev/input", "/proc/bus/input"))):
            return None
        manager = pyglet.input.ControllerManager()
        manager.push_handlers(on_connect=self.on_connect, on_disconnect=self.on_disconnect)
        for pad in manager.get_controllers():
            self.on_connect(pad)
        return manager
