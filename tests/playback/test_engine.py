"""Losing and finding sound cards, in simulated time."""

import sys
from types import SimpleNamespace

import pytest

from viewer.playback.card import NoPortAudioError, NoSoundError, OpenCard, open_card, system_device
from viewer.playback.clock import CardClock
from viewer.playback.engine import LOOK_AGAIN, PATIENCE, STALL, Engine


class FakeStream:
    latency = 0.05

    def __init__(self, fill):
        self.fill, self.running = fill, False

    def start(self):
        self.running = True

    def close(self):
        self.running = False


class World:
    def __init__(self, *devices):
        self.devices, self.now, self.streams, self.error = list(devices), 0.0, [], NoSoundError("Connect one.")
        self.clock = CardClock([0.0, 0.0])
        self.engine = Engine(
            self.clock,
            self._open,
            self._stream,
            lambda: self.now,
            default_device=lambda: next(iter(self.devices), None),
        )

    def run(self, seconds):
        """The card time that passes."""
        before = self.clock.written
        for _ in range(round(seconds * 10)):
            self.now += 0.1
            self.engine.supervise()
            for stream in self.streams:
                if stream.running:
                    stream.fill(4800, 0, 0, False)
        return self.clock.written - before

    def unplug(self):
        self.devices.clear()
        self.streams[-1].running = False  # with no word, as PortAudio does

    def _stream(self, fill):
        self.streams.append(FakeStream(fill))
        return self.streams[-1]

    def _open(self, wanted, fill):
        if not self.devices:
            raise self.error
        return OpenCard(self._stream(fill), wanted if wanted in self.devices else self.devices[0], tuple(self.devices))


def test_with_no_card_time_passes_in_silence_until_one_comes():
    world = World()
    assert world.run(3) == pytest.approx(3)
    assert world.engine.status.problem == "Playing without sound. Connect one."
    world.devices.append("USB")
    assert world.run(LOOK_AGAIN + 1) == pytest.approx(LOOK_AGAIN + 1)
    assert (world.engine.status.device, world.engine.status.problem) == ("USB", "")


def test_a_lost_device_is_reopened_and_card_time_resumes_where_it_was():
    world = World("USB")
    world.run(5)
    world.unplug()
    assert world.run(STALL + 5) == 0
    assert "lost" in world.engine.status.problem
    world.devices.append("USB")
    assert 2 <= world.run(3) <= 3
    assert world.engine.status.problem == ""


def test_a_device_that_stays_away_does_not_stop_the_show_for_good():
    world = World("USB")
    world.run(1)
    world.unplug()
    world.run(STALL + PATIENCE + 2)
    assert world.run(2) == pytest.approx(2)
    assert "without sound" in world.engine.status.problem


def test_the_chosen_device_is_used_and_its_absence_is_told():
    world = World("Speakers", "Headphones")
    for wanted, used, is_problem in (("Headphones", "Headphones", False), ("Gone", "Speakers", True)):
        world.engine.choose(wanted)
        assert world.run(1) == pytest.approx(1)
        assert (world.engine.status.device, bool(world.engine.status.problem)) == (used, is_problem)


def test_missing_portaudio_says_what_to_install(tmp_path, monkeypatch):
    (tmp_path / "sounddevice.py").write_text("raise OSError('PortAudio library not found')")
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.delitem(sys.modules, "sounddevice", raising=False)
    with pytest.raises(NoPortAudioError, match="apt install libportaudio2") as raised:
        open_card("", None)
    world = World()
    world.error = raised.value
    assert world.run(2) == pytest.approx(2)


@pytest.mark.parametrize(("chosen", "expected"), [("", "Headphones"), ("Speakers", "Speakers"), ("Gone", "Headphones")])
def test_the_sound_follows_the_systems_default_unless_a_chosen_device_has_it(chosen, expected):
    world = World("Speakers")
    world.engine.choose(chosen)
    world.run(3)
    world.devices.insert(0, "Headphones")
    assert world.run(3) == pytest.approx(3)
    assert (world.engine.status.device, len(world.streams)) == (expected, 1 + (expected == "Headphones"))


@pytest.mark.parametrize(("platform", "expected"), [("win32", "{7}"), ("darwin", "{7}"), ("linux", None)])
def test_the_default_is_asked_for_only_where_no_sound_server_follows_it(monkeypatch, platform, expected):
    monkeypatch.setitem(sys.modules, "soundcard", SimpleNamespace(default_speaker=lambda: SimpleNamespace(id="{7}")))
    monkeypatch.setattr("viewer.playback.card.sys", SimpleNamespace(platform=platform))
    assert system_device() == expected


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


@pytest.mark.parametrize(
    ("wanted", "is_wasapi_busy", "device"),
    [
        ("", False, 2),
        (WindowsPortAudio.NAMES[1], False, 3),
        (WindowsPortAudio.NAMES[1][:31], False, 3),  # as a release that used MME stored it
        (WindowsPortAudio.NAMES[1], True, 1),
    ],
)
def test_windows_plays_through_wasapi_if_it_can(monkeypatch, wanted, is_wasapi_busy, device):
    monkeypatch.setattr("viewer.playback.card._fresh_portaudio", lambda: WindowsPortAudio(is_wasapi_busy))
    card = open_card(wanted, None)
    assert (card.stream, len(card.choices)) == (device, 2)
