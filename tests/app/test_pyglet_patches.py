"""The workarounds for pyglet. macOS is a stand-in that does what pyglet's source does there."""

import re
import signal
from pathlib import Path
from types import SimpleNamespace

import pyglet

from viewer.app import pyglet_patches


def test_on_macos_quitting_closes_the_window_and_signals_stay_ours(monkeypatch):
    events, methods, signals = [], {}, (signal.SIGINT, signal.SIGTERM)

    def method(encoding):
        return lambda function: methods.update({(function.__name__.replace("_", ":"), encoding): function})

    def import_module(name):
        for number in signals if name == "pyglet.app" else ():
            signal.signal(number, lambda *_: events.append("terminate:"))
        return SimpleNamespace(
            windows=[SimpleNamespace(dispatch_event=events.append)],
            platform_event_loop=SimpleNamespace(start=lambda: events.append("launched")),
            NSUIntegerEncoding=b"L",
            _AppDelegate_Implementation=SimpleNamespace(_AppDelegate=SimpleNamespace(method=method)),
        )

    monkeypatch.setattr(pyglet_patches, "import_module", import_module)
    handlers = list(map(signal.getsignal, signals))
    pyglet_patches.launch_cocoa_application()
    assert list(map(signal.getsignal, signals)) == handlers
    assert methods["applicationShouldTerminate:", b"L@"](None, None) == 0  # NSTerminateCancel
    assert events == ["launched", "on_close"]


def test_pyglet_still_has_the_delegate_that_quitting_on_macos_is_added_to():
    source = (Path(pyglet.__file__).parent / "app" / "cocoa.py").read_text()
    assert "class _AppDelegate_Implementation:\n    _AppDelegate = ObjCSubclass(" in source
    assert "applicationShouldTerminate" not in source


def test_pyglet_still_has_the_private_names_that_file_drops_on_x11_use():
    source = (Path(pyglet.__file__).parent / "window" / "xlib" / "__init__.py").read_text()
    names = set(re.findall(r"\bwindow\.(_\w+)", Path(pyglet_patches.__file__).read_text()))
    assert "_event_drag_enter" in names
    assert [name for name in names if not re.search(rf"self\.{name}\b", source)] == []
