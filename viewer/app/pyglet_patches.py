"""Workarounds for pyglet 2.1 in a program that runs its own main loop.

pyglet has no public hook for either, so they use its private names. No other module does, and a test checks that the
installed pyglet still has each name.
"""

import signal
from ctypes import byref
from importlib import import_module
from typing import Any

NS_TERMINATE_CANCEL = 0


def launch_cocoa_application() -> None:
    """Starts the application on macOS, so that a request to quit closes the windows. Call it before making one.

    Left alone, pyglet answers Cmd+Q, the Dock's Quit, Ctrl+C and `kill` with Cocoa's `terminate:`, which ends the
    process at once, with nothing saved or removed. And only its own loop finishes launching the application, without
    which a window may open behind the terminal and get no keys.
    """
    handlers = {number: signal.getsignal(number) for number in (signal.SIGINT, signal.SIGTERM)}
    app = import_module("pyglet.app")  # which makes the application, and takes over both signals
    for number, handler in handlers.items():
        signal.signal(number, handler)

    def applicationShouldTerminate_(delegate: object, sender: object) -> int:  # the name gives the selector
        for window in app.windows:
            window.dispatch_event("on_close")
        return NS_TERMINATE_CANCEL

    return_type = import_module("pyglet.libs.darwin.cocoapy").NSUIntegerEncoding
    delegate_class = import_module("pyglet.app.cocoa")._AppDelegate_Implementation._AppDelegate
    delegate_class.method(return_type + b"@")(applicationShouldTerminate_)
    app.platform_event_loop.start()


def patch_x11_file_drops(window: Any) -> None:
    """Makes file drops (the XDND protocol) work in an X11 window. Any other window is left alone.

    pyglet raises if a drag offers three types or fewer, or none that is a file. And outside its own main loop it never
    reads the event that carries the files' names.
    """
    if not hasattr(window, "_event_drag_enter"):
        return
    from pyglet.libs.x11 import xlib

    pyglet_enter, pyglet_drop = window._event_drag_enter, window._event_drag_drop
    pyglet_dispatch = window.dispatch_events

    def on_enter(event: Any) -> None:
        source, flags, *types = event.xclient.data.l
        if flags & 1:  # the types are in a list of their own, which pyglet does read
            pyglet_enter(event)
        else:
            uri_list = window._xdnd_atoms["text/uri-list"]
            window._xdnd_source, window._xdnd_version = source, flags >> 24
            window._xdnd_format = uri_list if uri_list in types else None

    def on_drop(event: Any) -> None:
        if window._xdnd_format:
            pyglet_drop(event)

    def dispatch_events() -> None:
        event = xlib.XEvent()
        while xlib.XCheckTypedWindowEvent(window._x_display, window._window, xlib.SelectionNotify, byref(event)):
            window.dispatch_platform_event(event)
        pyglet_dispatch()

    window._event_drag_enter, window._event_drag_drop, window.dispatch_events = on_enter, on_drop, dispatch_events
