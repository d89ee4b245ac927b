"""Turns speech into singing with the WORLD vocoder (Morise 2016), after Saitou's speech-to-singing synthesis (2007).

Each syllable's vowel is held for a note of a random melody, whose pitch overshoots, scoops, drifts and has vibrato.
"""

from dataclasses import dataclass

import numpy as np
import pyworld  # type: ignore[import-not-found]
from scipy.ndimage import gaussian_filter1d
from scipy.signal import find_peaks, lfilter

from tools.voice.stems import HOP, NO_VOWEL, RATE, Stem

STEP = HOP / 2 / RATE  # seconds between the vocoder's frames
FREQUENCIES = np.linspace(0, RATE / 2, 257)
SCALE = np.add.outer(12 * np.arange(-3, 4), [0, 2, 4, 5, 7, 9, 11]).ravel()  # semitones
FORMANTS = np.array([[760, 1220, 2600], [290, 2250, 2950], [330, 900, 2350], [490, 1880, 2550], [490, 850, 2550]])
"""A man's first three formants in hertz, for each of VOWEL_LETTERS."""


@dataclass(frozen=True, eq=False)
class Speech:
    """A voice as WORLD's parameters, at every STEP."""

    pitches: np.ndarray  # (frames,) hertz, or 0 where it is unvoiced
    envelopes: np.ndarray  # (frames, FREQUENCIES) log power
    vowels: np.ndarray  # (frames,)


def analyse(stem: Stem) -> Speech:
    """WORLD's analysis, without the aperiodicity, which `sing` chooses."""
    wave, vowels = stem.wave.astype(float), np.repeat(stem.vowels, 2)
    pitches, times = pyworld.dio(wave, RATE, f0_ceil=900, frame_period=1000 * STEP, speed=4, allowed_range=0.2)
    envelopes = np.log(pyworld.cheaptrick(wave, pitches, times, RATE)[:, ::2] + 1e-12).astype(np.float32)
    return Speech(pitches[: len(vowels)], envelopes[: len(vowels)], vowels)


def formant_speech(random: np.random.Generator, syllables: int = 20) -> Speech:
    """Random vowels from a cascade of resonators, as one speaker with a vocal tract of random length."""
    scale, tilt = random.uniform(0.92, 1.33), random.uniform(0, 3.2)
    widths = np.array([80, 100, 140, 200, 260]) * random.uniform(0.7, 1.6)
    vowels = random.integers(0, len(FORMANTS), syllables)
    lower = FORMANTS[vowels] * np.exp(random.normal(0, 0.05, (syllables, 3)))
    lower[vowels == 2, 1] *= random.uniform(0.9, 1.4)  # a Japanese or an American u is further forward
    lower[vowels >= 3, 0] *= random.uniform(0.9, 1.2)  # e and o are close in some languages, and open in others
    formants = scale * np.column_stack([lower, np.full(syllables, 3500), np.full(syllables, 4500)])
    count = random.choice([3, 4, 5, 5])
    poles = np.exp(np.pi * (2j * formants - widths) / RATE)[:, :count, None]
    delays = np.exp(-2j * np.pi * FREQUENCIES / RATE)
    gains = np.abs((1 - poles) ** 2 / ((1 - poles * delays) * (1 - poles.conj() * delays))).prod(axis=1)
    envelopes = 2 * np.log(gains + 1e-3) - tilt * np.log1p(FREQUENCIES / 200)
    envelopes -= np.log(np.exp(envelopes).sum(axis=1, keepdims=True))
    shape = np.array([-12, -12, -6, -2, -0.8, -0.4, -0.2, -0.1, 0, -0.1, -0.2, -0.4, -0.8, -2, -6, -12])
    frames = (envelopes[:, None] + shape[:, None]).reshape(-1, len(FREQUENCIES))
    labels = np.where(shape > -3, vowels[:, None], NO_VOWEL).ravel()
    return Speech(np.full(len(frames), 130 * scale**3), frames.astype(np.float32), labels)


def sing(speech: Speech, random: np.random.Generator) -> Stem:
    """Sings the speech's words, in a random voice and to a random melody."""
    is_voiced = speech.pitches > 0
    loudness = np.log(np.exp(speech.envelopes[:, 6:110]).sum(axis=1))
    peaks = find_peaks(gaussian_filter1d(loudness, 1.5), height=np.percentile(loudness, 95) - 3.5, distance=10)[0]
    nuclei = peaks[is_voiced[peaks]]
    if len(nuclei) < 3:
        raise ValueError("the speech has too few voiced syllables")
    sources = _hold_vowels(loudness, is_voiced, nuclei, random)  # where in the speech each sung frame comes from
    nearest = sources.round().astype(int)

    spoken = np.median(speech.pitches[is_voiced])
    transposition = np.clip(spoken * 2 ** random.uniform(-0.15, 1.25), 90, 620) / spoken
    semitones = _melody(np.searchsorted((nuclei[1:] + nuclei[:-1]) / 2, sources), random)
    inflection = 12 * np.log2(np.interp(np.arange(len(loudness)), np.flatnonzero(is_voiced), speech.pitches[is_voiced]))
    inflection = np.clip(inflection - gaussian_filter1d(inflection, 6), -2, 2)
    semitones += random.uniform(0, 0.9) * np.interp(sources, np.arange(len(inflection)), inflection)
    pitches = np.clip(spoken * transposition * 2 ** (semitones / 12), 72, 1050) * is_voiced[nearest]

    # A singer keeps an even level, sounds brighter than a speaker, and never holds a timbre quite still.
    below = np.minimum(sources.astype(int), len(loudness) - 2)
    evenness = np.interp(np.arange(len(loudness)), nuclei, loudness[nuclei].max() - loudness[nuclei])
    envelopes = speech.envelopes + (random.uniform(0.5, 1) * evenness[:, None]).astype(np.float32)
    bins = np.arange(len(FREQUENCIES)) / (random.uniform(0.92, 1.1) * transposition**0.1)  # another vocal tract
    envelopes = envelopes[:, np.minimum(bins.round().astype(int), len(FREQUENCIES) - 1)]
    envelopes = envelopes[below] + (sources - below)[:, None] * (envelopes[below + 1] - envelopes[below])
    knots = np.linspace(0, 1, 10)
    bumps = np.maximum(1 - 9 * np.abs(np.sqrt(FREQUENCIES / FREQUENCIES[-1]) - knots[:, None]), 0)
    colours = random.uniform(0.1, 0.7) * _wander((len(sources), 10), 7, random) + 0.4 * _wander(
        (len(sources), 1), 18, random
    )
    envelopes += (colours + random.uniform(-0.5, 2.5) * np.minimum(knots, 0.65)) @ bumps

    breathiness = np.clip((FREQUENCIES / random.uniform(4500, 13_000)) ** 2 + random.uniform(0, 0.35) ** 2, 0.001, 0.95)
    aperiodicity = np.where(pitches[:, None] > 0, breathiness, 0.999)
    wave = pyworld.synthesize(pitches, np.ascontiguousarray(np.exp(envelopes)), aperiodicity, RATE, 1000 * STEP)
    stem = Stem.unlabelled(wave)
    return Stem(stem.wave, speech.vowels[nearest[::2]][: len(stem.vowels)])


def _hold_vowels(
    loudness: np.ndarray, is_voiced: np.ndarray, nuclei: np.ndarray, random: np.random.Generator
) -> np.ndarray:
    """A time warp that lengthens each syllable about its nucleus. Returns a frame of the speech for each sung one."""
    frames, durations, beat = np.arange(len(loudness)), np.ones(len(loudness)), random.uniform(0.08, 0.3) / STEP
    for nucleus in nuclei:
        near = np.exp(-(((frames - nucleus) / 3.5) ** 2) + np.minimum(loudness - loudness[nucleus], 0)) * is_voiced
        durations += (
            near / near.sum() * beat * random.choice([0.2, 0.5, 1, 2, 4, 8], p=[0.2, 0.27, 0.26, 0.14, 0.09, 0.04])
        )
    ends = np.cumsum(durations)
    return np.interp(np.arange(ends[-1]), ends, frames)


def _melody(syllables: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """A sung pitch contour in semitones, given the syllable of each frame."""
    count = len(syllables)
    is_onset = (np.diff(syllables, prepend=-1) > 0) | (random.random(count) < random.uniform(0, 0.02))  # or a melisma
    notes, steps = np.cumsum(is_onset) - 1, random.choice([-3, -2, -1, -1, 0, 0, 1, 1, 2, 3], is_onset.sum())
    degrees = lfilter([1], [1, -0.8], steps).round().astype(int) + len(SCALE) // 2
    contour = (SCALE[degrees] - SCALE[len(SCALE) // 2])[notes].astype(float)
    if random.random() < 0.12:  # as pitch correction or a singing synthesiser leaves it
        return gaussian_filter1d(contour, random.uniform(0.5, 2)) + 0.04 * _wander((count,), 3, random)

    ages = (np.arange(count) - np.flatnonzero(is_onset)[notes]) * STEP
    contour -= (random.exponential(random.uniform(0.1, 1.2), len(steps)))[notes] * np.exp(
        -ages / random.uniform(0.05, 0.14)
    )
    pole = np.exp(STEP * random.uniform(25, 55) * np.exp(1j * random.uniform(2.05, 2.7)))  # underdamped, to overshoot
    feedback = np.poly([pole, pole.conjugate()]).real
    contour = np.roll(lfilter([feedback.sum()], feedback, contour), -2)
    rates = random.uniform(4.6, 6.8) * (1 + 0.07 * _wander((count,), 20, random))
    depths = random.uniform(0, 1) ** 1.4 * random.uniform(0.2, 1.3, len(steps))[notes]
    depths = gaussian_filter1d(depths * np.clip(ages / random.uniform(0.15, 0.6) - 0.4, 0, 1), 3)
    drift = random.uniform(0.08, 0.35) * _wander((count,), 9, random)
    jitter = random.uniform(0.05, 0.22) * _wander((count,), 2, random)
    return contour + depths * np.sin(2 * np.pi * STEP * np.cumsum(rates)) + drift + jitter


def _wander(shape: tuple[int, ...], width: float, random: np.random.Generator) -> np.ndarray:
    """Noise of unit variance, smoothed over `width` frames along the first axis."""
    noise = gaussian_filter1d(random.normal(size=shape), width, axis=0)
    return noise / noise.std()
