"""Makes endless varied excerpts of the corpus sound like real recordings, by changing their spectrograms."""

from collections.abc import Iterator

import numpy as np
from scipy.ndimage import gaussian_filter1d
from scipy.signal import lfilter

from tools.beats.examples import UNKNOWN_POSITION, BeatExample
from viewer.music.beats import Beats
from viewer.music.spectrogram import BAND_COUNT, FRAME_RATE, PITCH_COUNT, Spectrogram

# How often each kind of example is drawn, relative to the others.
KIND_WEIGHTS = {"groove": 27, "recording": 25, "pop": 19, "midi": 12, "module": 13, "chart": 3, "speech": 1}
SYNCOPATION_CHANCE = 0.3
# Where each band and then each pitch lies on the frequency axis, from 0 to 1; and a voice's spectral envelope on it.
_FREQUENCY_AXIS = np.concatenate([np.linspace(0, 1, BAND_COUNT), np.geomspace(0.05, 0.55, PITCH_COUNT)])
_VOICE_ENVELOPE = np.exp(-(((_FREQUENCY_AXIS - 0.42) / 0.25) ** 2)).astype(np.float32)


def random_excerpts(
    examples: dict[str, list[BeatExample]], frame_count: int, random: np.random.Generator
) -> Iterator[BeatExample]:
    """Yields augmented excerpts of examples, which are given by kind."""
    kinds = list(examples)
    chances = np.array([KIND_WEIGHTS[kind] for kind in kinds])

    def draw(kind: str) -> BeatExample:
        return examples[kind][random.integers(len(examples[kind]))]

    while True:
        kind, other = random.choice(kinds, 2, p=chances / chances.sum())
        voice = draw("speech" if "speech" in kinds and random.random() < 0.5 else other)
        excerpt = augment(draw(kind), voice.spectrogram, frame_count, random)
        yield syncopate(excerpt, random) if random.random() < SYNCOPATION_CHANCE else excerpt


def syncopate(example: BeatExample, random: np.random.Generator) -> BeatExample:
    """Plays some eighths of every bar a sixteenth early and ties them over, as in funk. The treble may keep time.

    The downbeat stays. Music that is too quick for sixteenths, or whose bars are unknown, is returned as it is.
    """
    beats, spectrogram = example.beats, example.spectrogram
    if len(beats) < 2 or beats.period < 60 / 140 or UNKNOWN_POSITION in beats.positions:
        return example
    is_pushed = random.random((beats.positions.max(), 2)) < (0.65, 0.35)  # by beat of the bar: on it, and after it
    is_pushed[0, 0] = False
    indices = np.arange(len(beats))
    pushed = (indices[:, None] + (0, 0.5))[is_pushed[beats.positions - 1]]  # in beats
    cuts = np.interp(pushed[:, None] + (-3 / 8, -1 / 8, 1 / 8), indices, beats.times * FRAME_RATE).round().astype(int)
    frames = np.arange(len(spectrogram))
    for early, on_time, end in cuts:  # each sixteenth is cut out from half a sixteenth before its attack
        frames[early:end] = np.minimum(np.arange(early, end) + on_time - early, end)
    is_moved = np.linspace(0, 1, BAND_COUNT) < random.uniform(0.4, 1.2)
    bands = np.where(is_moved, spectrogram.bands[frames], spectrogram.bands)
    return BeatExample(Spectrogram(bands, spectrogram.pitches[frames]), beats)


def augment(example: BeatExample, voice: Spectrogram, frame_count: int, random: np.random.Generator) -> BeatExample:
    """A random excerpt at another tempo, in another room and mix, often with `voice` made into a singer out of time."""
    frames = _random_frames(len(example.spectrogram), frame_count, random.uniform(-0.17, 0.17), random)
    powers = _resample(example.spectrogram, frames, random)
    if random.random() < 0.4:
        sung = _resample(voice, _random_frames(len(voice), frame_count, random.uniform(-1, 0), random), random)
        sung = _smear(sung * _VOICE_ENVELOPE**2, random.uniform(0.2, 0.7))
        powers += sung * (random.uniform(0.2, 1.3) ** 2 * (powers * _VOICE_ENVELOPE**2).mean() / (sung.mean() + 1e-18))
    equaliser = np.interp(_FREQUENCY_AXIS, np.linspace(0, 1, 8), random.normal(0, 0.55, 8))
    if random.random() < 0.15:  # an old recording, or a small loudspeaker
        equaliser -= 20 * np.maximum(random.uniform(0, 0.2) - _FREQUENCY_AXIS, 0)
        equaliser -= 20 * np.maximum(_FREQUENCY_AXIS - random.uniform(0.6, 1), 0)
    powers *= np.exp(2 * equaliser).astype(np.float32)
    grain = 0.3 + 1.4 * random.random(powers.shape, np.float32)
    if random.random() < 0.4:  # reverberation
        powers += random.uniform(0.2, 1.5) * _smear(powers, random.uniform(0.75, 0.95)) * grain
    levels = np.sqrt(powers)
    loudness = gaussian_filter1d(levels.mean(axis=1, keepdims=True), random.uniform(0.5, 3), axis=0)
    levels /= (loudness / (loudness.mean() + 1e-9) + 0.1) ** random.uniform(0, 0.7)  # compression
    levels = np.sqrt(levels**2 + (levels.mean() * random.uniform(0, 0.6) ** 3 * grain[::-1]) ** 2)  # noise

    beats = np.interp(example.beats.times * FRAME_RATE, frames, np.arange(frame_count), left=-1, right=-1)
    return BeatExample(
        Spectrogram(levels[:, :BAND_COUNT], levels[:, BAND_COUNT:]),
        Beats(beats[beats >= 0] / FRAME_RATE, example.beats.positions[beats >= 0]),
    )


def _random_frames(length: int, count: int, log_speed: float, random: np.random.Generator) -> np.ndarray:
    """Fractional frames of a source of `length`, at a speed that may wander as a band's does without a click track."""
    knots = np.linspace(0, count, count // (2 * FRAME_RATE) + 1)
    wander = np.interp(np.arange(count), knots, random.normal(0, random.choice([0, 0, 0, 0.01, 0.03]), len(knots)))
    frames = np.cumsum(np.exp(log_speed + wander))
    return frames + random.uniform(-FRAME_RATE, max(length - frames[-1] + FRAME_RATE, 0))


def _resample(source: Spectrogram, frames: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """The power of the bands and the pitches side by side, at fractional `frames`, and slightly transposed."""
    before = np.clip(frames.astype(int), 0, len(source) - 2)
    fraction = np.clip(frames - before, 0, 1)[:, None].astype(np.float32)
    parts = []
    for levels, max_shift in ((source.bands, 1), (source.pitches, 3)):
        shift = random.integers(-max_shift, max_shift + 1)
        columns = np.clip(np.arange(levels.shape[1]) + shift, 0, levels.shape[1] - 1)
        parts.append((levels[before] * (1 - fraction) + levels[before + 1] * fraction)[:, columns])
    return np.square(np.hstack(parts)) * ((frames >= 0) & (frames < len(source)))[:, None]


def _smear(powers: np.ndarray, decay: float) -> np.ndarray:
    """Spreads each frame over those after it, falling by `decay` a frame."""
    return np.maximum(lfilter([1 - decay], [1, -decay], powers + 1e-18, axis=0), 0).astype(np.float32)
