"""Starts pyglet's application on macOS, for a program that runs a loop of its own.

Left alone, pyglet answers Cmd+Q, the Dock's Quit, Ctrl+C and `kill` with Cocoa's `terminate:`, which ends the process
on the spot, with nothing saved or removed. And only its own loop finishes launching the application, without which a
window may open behind the terminal and get no keys.
"""

import signal
from importlib import import_module

NS_TERMINATE_CANCEL = 0
_STOPS = (signal.SIGINT, signal.SIGTERM)


def launch_application() -> None:
    """Call this before the first window is made. A request to quit then closes the windows, as their button does."""
    handlers = {stop: signal.getsignal(stop) for stop in _STOPS}
    app = import_module("pyglet.app")  # which makes the application, and takes over both signals
    for stop, handler in handlers.items():
        signal.signal(stop, handler)

    def applicationShouldTerminate_(delegate: object, sender: object) -> int:  # the name gives the selector
        for window in app.windows:
            window.dispatch_event("on_close")
        return NS_TERMINATE_CANCEL

    returns = import_module("pyglet.libs.darwin.cocoapy").NSUIntegerEncoding
    delegate_class = import_module("pyglet.app.cocoa")._AppDelegate_Implementation._AppDelegate
    delegate_class.method(returns + b"@")(applicationShouldTerminate_)
    app.platform_event_loop.start()
