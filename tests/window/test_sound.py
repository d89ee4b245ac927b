"""The real audio process on a PulseAudio null sink."""

import signal
import time

import numpy as np
import psutil
import pytest
import soundfile

from tests.support.desktop import RATE, until
from tests.support.files import written

START_PITCH, SWEEP_RATE = 400, 20  # hertz, and hertz a second


@pytest.fixture
def launch(desktop, tmp_path):
    """Plays a rising tone, whose pitch tells the song time that is being heard."""
    times = np.arange(120 * RATE) / RATE
    soundfile.write(
        tmp_path / "tone.wav", 0.5 * np.sin(2 * np.pi * (START_PITCH + SWEEP_RATE * times / 2) * times), RATE
    )
    beats = written(tmp_path / "tone.beats", "\n".join(f"{beat / 2:.1f}" for beat in range(240)))
    desktop.xdotool("mousemove", 20, 20)

    def launch(*words):
        app = desktop.launch(
            "play", "sync", "--music", tmp_path / "tone.wav", "--beats", beats, "--size", "800x600", *words
        )
        app.window("Sync - Beatstage")
        return app

    return launch


def heard_song_time(desktop):
    """The song time at the speaker, or None in silence."""
    wave = desktop.listen(0.25)[-4096:]
    return (
        (np.abs(np.fft.rfft(wave * np.hanning(4096), RATE)).argmax() - START_PITCH) / SWEEP_RATE
        if wave.std() > 0.02
        else None
    )


def until_heard(desktop, low, high):
    return until(
        lambda: (at := heard_song_time(desktop)) is not None and low <= at <= high and at, f"{low} to {high} s", 20
    )


def flashes(desktop, count):
    def is_lit():
        return desktop.screenshot(245, 240, (1, 1)).min() > 160

    return all(until(is_lit, "a flash") and until(lambda: not is_lit(), "its end") for _ in range(count))


def test_keys_and_the_timeline_drive_the_sound(desktop, launch):
    desktop.start_sound()
    app = launch("--start", 30)
    until_heard(desktop, 30, 45)
    desktop.press("space")
    until(lambda: heard_song_time(desktop) is None, "silence")
    desktop.click(592, 560)  # three quarters along the timeline
    desktop.press("space", "less", "less", "less", "less")
    until_heard(desktop, 89, 96)  # at half speed and the same pitch
    desktop.press("Home")
    until_heard(desktop, 0.01, 8)
    desktop.press(*["Down"] * 10, "plus", "plus")
    until(lambda: 0.07 < desktop.listen(0.3)[-4096:].std() < 0.1, "a quarter of the level")
    app.quit()
    assert [app.stored("config/preferences.toml")[name] for name in ("volume", "picture_offset")] == [0.5, 0.02]


def test_with_no_sound_it_plays_on_says_why_and_takes_up_a_device_that_comes(desktop, launch):
    app = launch()
    assert flashes(desktop, 3)
    assert "Playing without sound" in app.stderr
    desktop.start_sound()
    assert until_heard(desktop, 1, 60)


def test_when_the_sound_server_restarts_the_song_resumes_where_it_was(desktop, launch):
    desktop.start_sound()
    app = launch("--start", 20)
    before = until_heard(desktop, 21, 40)
    desktop.stop_sound()
    until(lambda: "lost" in app.stderr, "the loss to be noticed")
    time.sleep(4)
    desktop.start_sound()
    assert until_heard(desktop, 0.01, 120) == pytest.approx(before + 1, abs=2)
    assert flashes(desktop, 2)


def test_sound_goes_on_while_the_window_is_frozen_and_ends_when_it_is_killed(desktop, launch):
    desktop.start_sound()
    app = launch()
    before = until_heard(desktop, 0.5, 30)
    children = psutil.Process(app.process.pid).children()
    app.process.send_signal(signal.SIGSTOP)
    assert until_heard(desktop, before + 2, 120)
    app.process.kill()
    until(
        lambda: all(not it.is_running() or it.status() == psutil.STATUS_ZOMBIE for it in children),
        "its processes to end",
    )


def test_an_audio_process_that_dies_is_replaced(desktop, launch):
    desktop.start_sound()
    app = launch("--start", 50)
    before = until_heard(desktop, 51, 70)
    for child in psutil.Process(app.process.pid).children():
        if "spawn_main" in " ".join(child.cmdline()):
            child.kill()
    assert until_heard(desktop, before + 2, 120)
