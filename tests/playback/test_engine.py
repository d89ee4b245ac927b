"""Losing and finding audio devices, in simulated time."""

import sys

import pytest

from viewer.playback.clock import AudioClock
from viewer.playback.device import NoPortAudioError, NoSoundError, OutputDevice, open_device
from viewer.playback.engine import DEVICE_TIMEOUT, SILENT_RETRY_INTERVAL, STALL_TIMEOUT, AudioEngine


class FakeStream:
    latency = 0.05

    def __init__(self, render):
        self.render, self.running = render, False

    def start(self):
        self.running = True

    def close(self):
        self.running = False


class FakeSystem:
    def __init__(self, *devices):
        self.devices, self.now, self.streams, self.error = list(devices), 0.0, [], NoSoundError("Connect one.")
        self.clock = AudioClock([0.0, 0.0])
        self.engine = AudioEngine(
            self.clock,
            self._open,
            self._stream,
            lambda: self.now,
            default_device=lambda: next(iter(self.devices), None),
        )

    def run(self, seconds):
        """The device time that passes."""
        before = self.clock.written_time
        for _ in range(round(seconds * 10)):
            self.now += 0.1
            self.engine.supervise()
            for stream in self.streams:
                if stream.running:
                    stream.render(4800, 0, 0, False)
        return self.clock.written_time - before

    def unplug(self):
        self.devices.clear()
        self.streams[-1].running = False  # with no word, as PortAudio does

    def _stream(self, render):
        self.streams.append(FakeStream(render))
        return self.streams[-1]

    def _open(self, requested, render):
        if not self.devices:
            raise self.error
        return OutputDevice(
            self._stream(render), requested if requested in self.devices else self.devices[0], tuple(self.devices)
        )


def test_with_no_device_time_passes_in_silence_until_one_comes():
    system = FakeSystem()
    assert system.run(3) == pytest.approx(3)
    assert system.engine.status.problem == "Playing without sound. Connect one."
    system.devices.append("USB")
    assert system.run(SILENT_RETRY_INTERVAL + 1) == pytest.approx(SILENT_RETRY_INTERVAL + 1)
    assert (system.engine.status.device, system.engine.status.problem) == ("USB", "")


def test_a_lost_device_is_reopened_and_device_time_resumes_where_it_was():
    system = FakeSystem("USB")
    system.run(5)
    system.unplug()
    assert system.run(STALL_TIMEOUT + 5) == 0
    assert "lost" in system.engine.status.problem
    system.devices.append("USB")
    assert 2 <= system.run(3) <= 3
    assert system.engine.status.problem == ""


def test_a_device_that_stays_away_does_not_stop_the_show_for_good():
    system = FakeSystem("USB")
    system.run(1)
    system.unplug()
    system.run(STALL_TIMEOUT + DEVICE_TIMEOUT + 2)
    assert system.run(2) == pytest.approx(2)
    assert "without sound" in system.engine.status.problem


def test_the_chosen_device_is_used_and_its_absence_is_told():
    system = FakeSystem("Speakers", "Headphones")
    for requested, used, is_problem in (("Headphones", "Headphones", False), ("Gone", "Speakers", True)):
        system.engine.set_device(requested)
        assert system.run(1) == pytest.approx(1)
        assert (system.engine.status.device, bool(system.engine.status.problem)) == (used, is_problem)


def test_missing_portaudio_says_what_to_install(tmp_path, monkeypatch):
    (tmp_path / "sounddevice.py").write_text("raise OSError('PortAudio library not found')")
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.delitem(sys.modules, "sounddevice", raising=False)
    with pytest.raises(NoPortAudioError, match="apt install libportaudio2") as raised:
        open_device("", None)
    system = FakeSystem()
    system.error = raised.value
    assert system.run(2) == pytest.approx(2)


@pytest.mark.parametrize(("chosen", "expected"), [("", "Headphones"), ("Speakers", "Speakers"), ("Gone", "Headphones")])
def test_the_sound_follows_the_systems_default_unless_a_chosen_device_has_it(chosen, expected):
    system = FakeSystem("Speakers")
    system.engine.set_device(chosen)
    system.run(3)
    system.devices.insert(0, "Headphones")
    assert system.run(3) == pytest.approx(3)
    assert (system.engine.status.device, len(system.streams)) == (expected, 1 + (expected == "Headphones"))
