"""A show in simulated time."""

from datetime import datetime, timedelta

import numpy as np
import pyloudnorm
import pytest
import soundfile

from scenes import SCENES
from tests.support.scenes import InstantJob, dancer
from tests.support.simulated_audio import SimulatedAudio, as_samples
from viewer.app.kiosk.player import ShowPlayer
from viewer.app.kiosk.screen import EXIT_CHORD, ExitLock
from viewer.app.kiosk.show import LoadedShow, Playlist, Show, ShowItem
from viewer.app.kiosk.supervisor import restart_delay
from viewer.export.offscreen import offscreen_renderer
from viewer.music.listening import TARGET_LUFS, normalisation_gain
from viewer.music.song import load_song
from viewer.music.sound import FULL_SCALE, SAMPLE_RATE, map_samples
from viewer.playback.clock import AudioClock
from viewer.playback.voice import NO_SAMPLES, Voice
from viewer.scene.camera import Orbit

STEP = SAMPLE_RATE // 20
MONTH = 30 * 86_400


class SimulatedKiosk:
    """A `ShowPlayer` in simulated time. It also stands in for the audio process, with no latency."""

    def __init__(self, *items, start=0, **options):
        self.clock, self.voices = AudioClock([0.0, float(start * SAMPLE_RATE)]), [Voice(), Voice()]
        self.local_time, self.has_visitor = datetime(2027, 1, 4, 12), False
        self.player = ShowPlayer(Playlist(LoadedShow(Show(items, **options), SCENES), 0), 0, self, start_job=InstantJob)

    def cue(self, file, course, voice):
        self.voices[voice].cue(map_samples(file) if file else NO_SAMPLES, course)

    def fade(self, fade, voice):
        self.voices[voice].fade = fade

    def run(self, seconds):
        """The sound, and for each step the caption that is on and its song time."""
        sound, shown = [], []
        for _ in range(round(20 * seconds)):
            sound.append(sum(voice.render(self.clock.frames_written, STEP) for voice in self.voices)[:, 0])
            self.clock.shared[1] += STEP
            self.local_time += timedelta(seconds=0.05)
            self.player.update(self.clock.written_time, self.local_time, self.has_visitor)
            deck = self.player.deck
            shown.append((deck.item.caption if deck.item else "", deck.transport.tick(self.clock.written_time)))
        return np.array(sound), shown

    def captions(self, seconds):
        captions = [caption for caption, _ in self.run(seconds)[1] if caption]
        return "".join(caption for index, caption in enumerate(captions) if captions[index - 1 : index] != [caption])


def tone_item(folder, name, hertz=440, level=0.2, duration=4):
    soundfile.write(
        path := folder / f"{name}.wav",
        level * np.sin(2 * np.pi * hertz * np.arange(6 * SAMPLE_RATE) / SAMPLE_RATE),
        SAMPLE_RATE,
    )
    (beats := folder / "a.beats").write_text("1.0\n2.0\n")
    return ShowItem("sync", {"music": str(path), "beats": str(beats)}, duration=duration, caption=name)


@pytest.mark.parametrize("start", [0, MONTH])
def test_songs_of_any_level_cross_fade_at_one_loudness(start, tmp_path):
    kiosk = SimulatedKiosk(
        tone_item(tmp_path, "a", 400, 0.03), tone_item(tmp_path, "b", 600, 0.9), crossfade=1, start=start
    )
    kiosk.run(1.5)
    sound, shown = kiosk.run(9)
    low, high = np.abs(np.fft.rfft(sound))[:, [20, 30]].T
    assert {caption for caption, _ in shown} == {"a", "b"}
    assert np.ptp(sound.std(axis=1)) < 0.06 * sound.std()
    assert 30 < (np.minimum(low, high) > 0.2 * low.max()).sum() < 60


def test_after_30_days_sound_and_picture_are_as_smooth_as_at_zero():
    wave, runs = as_samples(0.5 * np.sin(np.arange(3 * SAMPLE_RATE) / 20)), []
    for start in (0, MONTH):
        rig = SimulatedAudio(wave, 3, jitter=0.004)
        rig.now = rig._started = 1000.0 + start
        rig.clock.shared[1] = float(start * SAMPLE_RATE)
        rig.run(0.5)
        rig.transport.set_loop((0, 3))
        rig.transport.play()
        runs.append((rig.run(5)[:, 1], rig.sound))
    np.testing.assert_allclose(runs[1][0], runs[0][0], atol=1e-6)
    np.testing.assert_allclose(runs[1][1], runs[0][1], atol=1e-6)
    assert runs[0][0].max() > 2.9


def test_the_dark_screen_is_told_how_far_the_first_build_is(tmp_path, monkeypatch):
    monkeypatch.setattr(InstantJob, "step", "Studying a.bvh", raising=False)
    monkeypatch.setattr(InstantJob, "fraction", 0.25, raising=False)
    kiosk = SimulatedKiosk(tone_item(tmp_path, "a"))
    assert kiosk.player.progress == ""
    kiosk.run(0.05)
    assert (kiosk.player.deck.item, kiosk.player.progress) == (None, "Studying a.bvh, 25%")


def test_a_failing_item_is_skipped_and_with_none_left_the_last_plays_on(tmp_path, warnings):
    kiosk = SimulatedKiosk(*(tone_item(tmp_path, name) for name in "abc"), crossfade=1)
    (tmp_path / "b.wav").unlink()
    assert kiosk.captions(11) == "acac"
    assert warnings()[0].startswith("Skipped item 2. ")
    for name in "ac":
        (tmp_path / f"{name}.wav").unlink()
    assert kiosk.run(30)[0][-100:].std() > 0.05
    assert len(warnings()) < 25


def test_outside_its_hours_it_is_dark_and_silent_and_a_muted_one_is_always_silent(tmp_path):
    kiosk = SimulatedKiosk(tone_item(tmp_path, "a"), hours=("09:00-12:01",))
    assert kiosk.run(3)[0].any()
    kiosk.local_time += timedelta(minutes=1)
    started = InstantJob.started
    sound, shown = kiosk.run(8)
    assert (sound[-50:].any(), shown[-1][0], InstantJob.started) == (False, "", started)
    assert kiosk.player.deck.frame(0).backdrop == (0, 0, 0, 1)
    kiosk.local_time += timedelta(hours=21)
    assert kiosk.captions(2) == "a"
    assert not SimulatedKiosk(tone_item(tmp_path, "a"), muted=True).run(3)[0].any()


def test_a_visitors_pick_stays_until_they_leave_and_the_show_goes_on_where_it_was(tmp_path):
    kiosk = SimulatedKiosk(*(tone_item(tmp_path, name) for name in "abcd"), crossfade=1)
    assert kiosk.captions(2) == "a"
    kiosk.has_visitor = True
    kiosk.player.request(3)
    assert kiosk.captions(20) == "ad"
    kiosk.has_visitor = False
    assert kiosk.captions(5) == "bc"


def test_levelling_reaches_the_target_but_never_clips(tmp_path):
    noise = np.random.default_rng(0).normal(0, 0.02, 3 * SAMPLE_RATE)
    soundfile.write(tmp_path / "quiet.wav", noise, SAMPLE_RATE)
    soundfile.write(tmp_path / "peaky.wav", np.append(noise, 0.8), SAMPLE_RATE)
    soundfile.write(tmp_path / "silent.wav", np.zeros(99), SAMPLE_RATE)
    quiet, peaky, silent = (load_song(tmp_path / f"{name}.wav").sound for name in ("quiet", "peaky", "silent"))
    levelled = quiet.samples() / FULL_SCALE * normalisation_gain(quiet)
    assert pyloudnorm.Meter(SAMPLE_RATE).integrated_loudness(levelled) == pytest.approx(TARGET_LUFS, abs=0.1)
    assert np.abs(peaky.samples()).max() / FULL_SCALE * normalisation_gain(peaky) == pytest.approx(1)
    assert normalisation_gain(silent) == 1


def test_limited_flashing_keeps_each_beat_far_under_a_tenth_of_full_brightness():
    scene, swings = dancer(pulse=1.0), []
    for settings in (scene.settings, scene.with_reduced_flashing(scene.settings)):
        with offscreen_renderer(dancer(pulse=settings.pulse, cuts=False), Orbit(), (64, 36), "low") as render_at:
            light = [((render_at(time) / 255) ** 2.2 @ (0.21, 0.72, 0.07)).mean() for time in np.arange(35, 37, 0.04)]
        swings.append(np.abs(np.diff(light)).max())
    assert swings[1] < min(swings[0] / 2, 0.01)


def test_only_the_chord_and_then_the_pin_open_the_lock():
    def is_unlocked(pin, *keys):
        lock = ExitLock(pin)
        for second, key in enumerate(keys):
            lock.press(key, second)
        return lock.is_unlocked

    assert is_unlocked("", EXIT_CHORD)
    assert is_unlocked("012", EXIT_CHORD, *"99", "Enter", *"012", "Enter")
    assert not is_unlocked("", "Esc", "Ctrl+Q", "Enter")
    assert not is_unlocked("012", *"012", "Enter", EXIT_CHORD, "Enter")
    assert not is_unlocked("1", EXIT_CHORD, *["Enter"] * 3, EXIT_CHORD, "1", "Enter")


def test_esc_ends_a_show_that_was_started_from_the_picker():
    lock = ExitLock("", is_attended=True)
    lock.press("Esc", 0)
    assert lock.is_unlocked


def test_restarts_back_off_to_a_minute():
    assert [restart_delay(crashes) for crashes in (1, 2, 3, 4, 9, 5000)] == [0, 1, 2, 4, 60, 60]
