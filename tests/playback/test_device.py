"""Choosing an output device, against stand-ins for each system's audio libraries."""

import sys
from types import SimpleNamespace

import pytest

from viewer.playback.device import default_device_id, open_device


class WindowsPortAudio:
    """It lists each device under MME, with its name cut short, and again under WASAPI."""

    PortAudioError, WasapiSettings = OSError, dict
    NAMES = ("Speakers (Realtek High Definition Audio)", "Headphones (WH-1000XM4 Stereo Bluetooth)")

    def __init__(self, is_wasapi_busy=False):
        names, self._is_wasapi_busy = [*(name[:31] for name in self.NAMES), *self.NAMES], is_wasapi_busy
        self._devices = [
            {"index": index, "name": name, "hostapi": index // 2, "max_output_channels": 2}
            for index, name in enumerate(names)
        ]

    def query_hostapis(self):
        apis = {"MME": [0, 1], "Windows WASAPI": [2, 3]}
        return [{"name": name, "devices": own, "default_output_device": own[0]} for name, own in apis.items()]

    def query_devices(self, device=0, kind=None):
        return self._devices[device]

    def OutputStream(self, rate, block, device, channels, extra_settings, **options):
        if device >= 2 and (self._is_wasapi_busy or extra_settings != {"auto_convert": True}):
            raise OSError("Invalid sample rate")
        return device


@pytest.mark.parametrize(("platform", "expected"), [("win32", "{7}"), ("darwin", "{7}"), ("linux", None)])
def test_the_default_is_asked_for_only_where_no_sound_server_follows_it(monkeypatch, platform, expected):
    monkeypatch.setitem(sys.modules, "soundcard", SimpleNamespace(default_speaker=lambda: SimpleNamespace(id="{7}")))
    monkeypatch.setattr("viewer.playback.device.sys", SimpleNamespace(platform=platform))
    assert default_device_id() == expected


@pytest.mark.parametrize(
    ("requested", "is_wasapi_busy", "device"),
    [
        ("", False, 2),
        (WindowsPortAudio.NAMES[1], False, 3),
        (WindowsPortAudio.NAMES[1][:31], False, 3),  # as a release that used MME stored it
        (WindowsPortAudio.NAMES[1], True, 1),
    ],
)
def test_windows_plays_through_wasapi_if_it_can(monkeypatch, requested, is_wasapi_busy, device):
    monkeypatch.setattr("viewer.playback.device._restart_portaudio", lambda: WindowsPortAudio(is_wasapi_busy))
    output = open_device(requested, None)
    assert (output.stream, len(output.device_names)) == (device, 2)
