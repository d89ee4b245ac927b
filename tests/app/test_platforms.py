"""What differs on macOS and Windows, against stand-ins that do what pyglet's and psutil's sources do there."""

import signal
import sys
from pathlib import Path
from types import SimpleNamespace

import psutil
import pyglet
import pytest

from viewer.app import cocoa
from viewer.app.display import first_size
from viewer.app.ui.places import places


@pytest.mark.parametrize(
    ("platform", "screen", "expected"),
    [("darwin", (1470, 956), (1280, 800)), ("win32", (2940, 1912), (1280, 800)), ("linux", (1920, 1080), (864, 486))],
)
def test_the_first_window_fits_a_screen_with_two_pixels_to_the_point(monkeypatch, platform, screen, expected):
    monkeypatch.setattr(pyglet, "compat_platform", platform)
    assert first_size(SimpleNamespace(width=screen[0], height=screen[1], get_scale=lambda: 2.0)) == expected


def test_on_macos_quitting_closes_the_window_and_signals_stay_ours(monkeypatch):
    events, methods, stops = [], {}, (signal.SIGINT, signal.SIGTERM)

    def method(encoding):
        return lambda function: methods.update({(function.__name__.replace("_", ":"), encoding): function})

    def import_module(name):
        for stop in stops if name == "pyglet.app" else ():
            signal.signal(stop, lambda *_: events.append("terminate:"))
        return SimpleNamespace(
            windows=[SimpleNamespace(dispatch_event=events.append)],
            platform_event_loop=SimpleNamespace(start=lambda: events.append("launched")),
            NSUIntegerEncoding=b"L",
            _AppDelegate_Implementation=SimpleNamespace(_AppDelegate=SimpleNamespace(method=method)),
        )

    monkeypatch.setattr(cocoa, "import_module", import_module)
    handlers = list(map(signal.getsignal, stops))
    cocoa.launch_application()
    assert list(map(signal.getsignal, stops)) == handlers
    assert methods["applicationShouldTerminate:", b"L@"](None, None) == 0  # NSTerminateCancel
    assert events == ["launched", "on_close"]


def test_pyglet_still_has_the_delegate_that_quitting_on_macos_is_added_to():
    source = (Path(pyglet.__file__).parent / "app" / "cocoa.py").read_text()
    assert "class _AppDelegate_Implementation:\n    _AppDelegate = ObjCSubclass(" in source
    assert "applicationShouldTerminate" not in source


@pytest.mark.parametrize(
    ("platform", "mounts", "labels"),
    [
        ("win32", ["D:\\", "C:\\"], ["C:", "D:"]),
        ("darwin", ["/", "/System/Volumes/Data", "/Volumes/Mocap"], ["Computer", "Mocap"]),
        ("linux", ["/", "/proc", "/mnt", "/run/media/ada/USB", "/run/user/1000"], ["Computer", "mnt", "USB"]),
    ],
)
def test_a_file_dialog_lists_the_drives(monkeypatch, platform, mounts, labels):
    monkeypatch.setattr(psutil, "disk_partitions", lambda all: [SimpleNamespace(mountpoint=it) for it in mounts])
    monkeypatch.setattr("viewer.app.ui.places.sys", SimpleNamespace(platform=platform))
    assert [label for label, _ in places([])["Drives"]] == labels


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux takes the user's folders from HOME")
def test_a_file_dialog_lists_the_places_and_recent_folders_that_exist(monkeypatch, tmp_path):
    monkeypatch.setenv("HOME", str(tmp_path))
    for name in ("Music", "takes"):
        (tmp_path / name).mkdir()
    found = places([str(tmp_path / name) for name in ("takes/a.bvh", "gone/a.bvh", "takes/b.bvh", "Music/a.ogg")])
    assert [label for label, _ in found["Recent"]] == ["takes", "Music"]
    assert found["Places"] == [("Home", tmp_path), ("Music", tmp_path / "Music")]
