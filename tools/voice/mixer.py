"""Makes the networks' training examples, by mixing the corpus's stems at random."""

from collections import Counter
from pathlib import Path

import numpy as np
from scipy import fft
from scipy.ndimage import gaussian_filter1d, uniform_filter1d

from tools.voice.stems import HOP, NO_VOWEL, RATE, Stem
from viewer.music import voice_network as network

EXCERPT_FRAMES = 200
SAMPLES = EXCERPT_FRAMES * HOP
STRETCHED_FRAMES = (175, 180, 189, 192, 200, 210, 216, 224)  # that are resampled to an excerpt; the FFT likes these
VOICE_KINDS = {"sung": 0.5, "singer": 0.16, "speech": 0.19, "formants": 0.08, "robot": 0.07}  # fractions of the voices
_FREQUENCIES = fft.rfftfreq(SAMPLES, 1 / RATE).astype(np.float32)
_OCTAVES = np.log2(_FREQUENCIES / 100 + 1)


class Mixer:
    """Mixes random excerpts of the stems as a record might: equalised, compressed, doubled, panned and reverberant."""

    def __init__(self, folder: Path, random: np.random.Generator) -> None:
        self.random = random
        self.stems: dict[str, tuple[list[Stem], np.ndarray]] = {}  # by kind, with the chance of each
        for kind in (*VOICE_KINDS, "band", "solo"):
            paths = sorted(folder.glob(f"stems/{kind}-*"))
            counts = Counter(sources := [path.stem.split("-")[1] for path in paths])
            chances = np.array([counts[source] ** -0.3 for source in sources])
            self.stems[kind] = [Stem.load(path) for path in paths], chances / chances.sum()
        self.rooms = [self._room() for _ in range(100)]

    def song(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """A mix's features, and its voice's relative level and vowel in each frame."""
        random = self.random
        mix = self._excerpt("band")[0]
        if random.random() < 0.2:  # so that being out of key or time is no sign of a voice
            mix += self._excerpt("band")[0] * random.uniform(0.3, 1)
        mix[1] *= random.uniform(0.3, 1.3)
        if random.random() < 0.42:
            mix += self._produce(self._excerpt("solo")[0]) * self._gain(-2, 5)
        if random.random() < 0.13:  # a voice on its own, or nearly
            mix *= self._gain(-32, 10)
        levels, vowels = np.zeros(EXCERPT_FRAMES, np.float32), np.full(EXCERPT_FRAMES, NO_VOWEL, np.int8)
        if random.random() < 0.76:
            voice, vowels = self._excerpt(random.choice(list(VOICE_KINDS), p=list(VOICE_KINDS.values())))
            levels = network.relative_level(network.vowel_band_level(network.mel_spectrogram(fft.irfft(voice), RATE)))
            mix += self._produce(voice) * self._gain(-1.5, 3.5)
        if random.random() < 0.07:
            mix /= 1 + (_FREQUENCIES / random.uniform(3400, 6000)) ** 16
        is_mono = random.random() < 0.55
        spectrogram = np.zeros((2, EXCERPT_FRAMES, network.MEL_COUNT), np.float32)
        waves = fft.irfft(mix[: 1 if is_mono else 2])
        spectrogram[: len(waves)] = network.mel_spectrogram(waves, RATE)
        return network.voice_features(spectrogram), levels, vowels

    def vocals(self) -> tuple[np.ndarray, np.ndarray]:
        """The vowel features and the vowels of a lone voice's labelled frames, perhaps with hiss or bleed."""
        random, vowels = self.random, np.array([NO_VOWEL])
        while (vowels == NO_VOWEL).all():
            voice, vowels = self._excerpt(random.choice(["sung", "speech", "singer", "formants", "formants", "robot"]))
        mix = self._produce(voice)[0] if random.random() < 0.3 else voice
        if random.random() < 0.25:
            mix = mix + self._excerpt("band")[0][0] * self._gain(-20, 5)
        wave = fft.irfft(mix) + random.standard_normal(SAMPLES, np.float32) * self._gain(-45, 14)
        return network.vowel_features(network.mel_spectrogram(wave, RATE))[vowels != NO_VOWEL], vowels[
            vowels != NO_VOWEL
        ]

    def _excerpt(self, kind: str) -> tuple[np.ndarray, np.ndarray]:
        """A random excerpt's spectrum, resampled and equalised, with an RMS of 1 as it sounds; and its vowels."""
        random, (stems, chances) = self.random, self.stems[kind]
        stem, count = stems[random.choice(len(stems), p=chances)], random.choice(STRETCHED_FRAMES)
        if kind == "solo" and random.random() < 0.35:
            count = random.choice([100, 120, 144])  # up to an octave lower, among men's voices
        frames = (random.integers(max(len(stem.vowels) - count, 1)) + np.arange(count)) % len(stem.vowels)
        wave = stem.wave.reshape(*stem.wave.shape[:-1], -1, HOP)[..., frames, :].astype(np.float32)
        vowels, sounding = stem.vowels[frames], 1.0
        if kind != "band":
            levels = gaussian_filter1d(wave.std(axis=1), 2)
            gains = (levels / (levels.max() + 1) + 0.15) ** -random.uniform(0, 0.6)  # compression
            if random.random() < 0.45:  # a rest, from one quiet frame to another
                start = random.integers(-count // 2, count - 20)
                ends = np.clip([start, start + random.integers(40, 130)], 0, count)
                first, last = (end + levels[end : end + 15].argmin() if 0 < end < count else end for end in ends)
                gains[first:last], vowels[first:last] = 0, NO_VOWEL
            wave *= uniform_filter1d(np.repeat(gains, HOP), HOP).reshape(count, HOP)
            sounding = max((levels * gains > 0.15 * (levels * gains).max()).mean(), 0.1)
        if random.random() < 0.12:  # distortion: a little on a voice, and up to a fuzz on the rest
            wave = np.tanh(wave * random.uniform(1, 4 if kind in VOICE_KINDS else 25) / (np.abs(wave).max() + 1))
        spectrum = np.zeros((*wave.shape[:-2], len(_FREQUENCIES)), np.complex64)
        stretched = fft.rfft(wave.reshape(*wave.shape[:-2], -1))[..., : len(_FREQUENCIES)]
        spectrum[..., : stretched.shape[-1]] = stretched
        curve = random.normal(0, 0.35 if kind in VOICE_KINDS else 0.5, 8) + random.normal(0.08, 0.15) * np.arange(8)
        spectrum *= np.exp(np.interp(_OCTAVES, np.linspace(0, _OCTAVES[-1], 8), curve).astype(np.float32))
        spectrum *= float(SAMPLES * (sounding / 2) ** 0.5 / (np.linalg.norm(spectrum) + 1e-3))
        return spectrum, vowels[np.arange(EXCERPT_FRAMES) * count // EXCERPT_FRAMES]

    def _produce(self, dry: np.ndarray) -> np.ndarray:
        """The mid and side spectra of a lead part, near the centre, perhaps with reverberation and a double."""
        random = self.random
        wet = np.stack([dry, dry * (random.uniform(-0.7, 0.7) if random.random() < 0.1 else 0)])
        if random.random() < 0.2:
            times = np.arange(SAMPLES)
            delays = RATE * (random.uniform(0.015, 0.04) + 0.008 * gaussian_filter1d(random.normal(0, 2.5, 80), 3))
            double = np.interp(times - np.interp(times, np.linspace(0, SAMPLES, 80), delays), times, fft.irfft(dry))
            wet += np.outer([1, random.uniform(-1, 1)], fft.rfft(double.astype(np.float32)) * random.uniform(0.4, 0.9))
        if random.random() < 0.65:
            wet += dry * self.rooms[random.integers(len(self.rooms))] * self._gain(-11, 4)
        return wet

    def _room(self) -> np.ndarray:
        """The mid and side spectra of a reverberant tail, some with an echo."""
        random, times = self.random, np.arange(SAMPLES) / RATE
        tail = random.normal(size=(2, SAMPLES)) * np.exp(-7 * times / random.uniform(0.3, 2.2))
        tail[:, : int(random.uniform(0.005, 0.05) * RATE)] = 0
        tail /= np.linalg.norm(tail[0])
        tail[:, int(random.uniform(0.09, 0.45) * RATE)] += random.choice([0, 0, 0.7])
        return (fft.rfft(tail) / (1 + (_FREQUENCIES / random.uniform(3000, 9000)) ** 2)).astype(np.complex64)

    def _gain(self, mean: float, deviation: float) -> float:
        """A gain whose decibels are normally distributed."""
        return 10 ** (self.random.normal(mean, deviation) / 20)
