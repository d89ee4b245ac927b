"""Losing and finding sound cards, in simulated time."""

import sys

import pytest

from viewer.playback.card import NoPortAudioError, NoSoundError, OpenCard, open_card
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
        self.engine = Engine(self.clock, self._open, self._stream, lambda: self.now)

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
