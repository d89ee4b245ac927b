"""Songs whose beats are known."""

import numpy as np
import soundfile

from viewer.music.beats import Beats
from viewer.music.song import synthesise_song
from viewer.storage.folders import ASSETS

WAV_RATE = 22050
_ROOTS = (110, 87.3, 130.8, 98)  # hertz; one for each bar in turn


def built_in_song():
    return synthesise_song(ASSETS / "song.toml")


def beats_in_bars(times, per_bar=4):
    return Beats(np.asarray(times, float), np.arange(len(times)) % per_bar + 1)


def steady_beats(tempo, seconds, per_bar=4, start=0.3):
    return beats_in_bars(np.arange(start, seconds, 60 / tempo), per_bar)


def wave_of(song):
    """Its samples as floats, (frames, 2)."""
    return song.sound.samples() / 32768


def write_groove(path, beats, gains=1.0):
    """Drums, a bass note on each downbeat and a chord on the other beats. `gains` may have a value for each beat."""
    random, times = np.random.default_rng(0), np.arange(WAV_RATE) / WAV_RATE
    kick = np.sin(2 * np.pi * (50 * times + 3 * (1 - np.exp(-30 * times)))) * np.exp(-14 * times)
    snare = 0.5 * random.normal(size=WAV_RATE) * np.exp(-26 * times)
    hat = 0.08 * np.diff(random.normal(size=WAV_RATE + 1)) * np.exp(-70 * times)

    def tones(pitches, decay):
        partials = (np.sin(2 * np.pi * pitch * n * times) / n for pitch in pitches for n in range(1, 5))
        return sum(partials) * np.exp(-decay * times) / len(pitches)

    wave = np.zeros(round((beats.times[-1] + 2) * WAV_RATE))
    gains = np.broadcast_to(gains, len(beats))
    for time, position, bar, gain in zip(beats.times, beats.positions, beats.bars, gains, strict=True):
        root = _ROOTS[bar % 4]
        is_backbeat = position % 2 == 0 or position == beats.per_bar
        tone = tones([root], 4) if position == 1 else 0.4 * tones(root * np.array([2, 2.5, 3]), 6)
        wave[round(time * WAV_RATE) :][:WAV_RATE] += gain * ((snare if is_backbeat else kick) + hat + tone)
        wave[round((time + beats.period / 2) * WAV_RATE) :][:WAV_RATE] += gain * hat
    soundfile.write(path, 0.3 * wave[: round((beats.times[-1] + beats.period) * WAV_RATE)], WAV_RATE)
    return path


def write_silence(path, seconds):
    soundfile.write(path, np.zeros(round(seconds * WAV_RATE)), WAV_RATE)
    return path


def write_babble(path, seconds):
    """Syllables of uneven length, as in speech."""
    random, syllables = np.random.default_rng(0), []
    while sum(map(len, syllables)) < seconds * WAV_RATE:
        times = np.arange(round(random.uniform(0.08, 0.4) * WAV_RATE)) / WAV_RATE
        phase = 2 * np.pi * random.uniform(100, 170) * (times + random.uniform(-0.4, 0.4) * times**2)
        voice = sum(random.random() * np.sin(n * phase) / n for n in range(1, 20))
        syllables += [voice * np.hanning(len(times)) * random.uniform(0.05, 0.3)]
        syllables += [np.zeros(round(random.exponential(0.08) * WAV_RATE))]
    soundfile.write(path, np.concatenate(syllables), WAV_RATE)
    return path


def f_measure(true, found, tolerance=0.07):
    """The beat tracking F-measure of two arrays of seconds."""
    hits = (np.abs(np.subtract.outer(true, found)).min(axis=1) <= tolerance).sum()
    return 2 * hits / (len(true) + len(found))


def downbeats(beats):
    return beats.times[beats.positions == 1]
