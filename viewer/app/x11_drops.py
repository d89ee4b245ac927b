"""Mends file drops on X11.

pyglet 2.1 raises if a drag offers three types or fewer, or none that is a file. And outside its own main loop it
never reads the event that carries the files' names.
"""

from ctypes import byref
from typing import Any


def mend_drops(window: Any) -> None:
    if not hasattr(window, "_event_drag_enter"):
        return
    from pyglet.libs.x11 import xlib

    enter, drop, dispatch = window._event_drag_enter, window._event_drag_drop, window.dispatch_events

    def on_enter(event: Any) -> None:
        source, flags, *types = event.xclient.data.l
        if flags & 1:  # the types are in a list of their own, which pyglet does read
            enter(event)
        else:
            files = window._xdnd_atoms["text/uri-list"]
            window._xdnd_source, window._xdnd_version = source, flags >> 24
            window._xdnd_format = files if files in types else None

    def on_drop(event: Any) -> None:
        if window._xdnd_format:
            drop(event)

    def dispatch_events() -> None:
        event = xlib.XEvent()
        while xlib.XCheckTypedWindowEvent(window._x_display, window._window, xlib.SelectionNotify, byref(event)):
            window.dispatch_platform_event(event)
        dispatch()

    window._event_drag_enter, window._event_drag_drop, window.dispatch_events = on_enter, on_drop, dispatch_events
