"""Trains the voice network in assets/voice_network.npz, on random mixes of the stems from `tools.voice.corpus`."""

import argparse
from collections import Counter, deque
from pathlib import Path
from typing import Any

import jax
import numpy as np
import optax
from scipy import fft
from scipy.ndimage import gaussian_filter1d, maximum_filter1d, uniform_filter1d

from tools.voice.stems import HOP, NO_VOWEL, RATE, Stem
from viewer.music import voice_network as network
from viewer.music.voice_network import CONVOLUTIONS, DILATIONS, LEVEL, PRESENCE, VOWELS, WEIGHTS_FILE

CONVOLUTION_CHANNELS, CHANNELS = (24, 32, 32), 64
BATCH_SIZE, EXCERPT_FRAMES = 8, 200
FRESH_MIXES, KEPT_MIXES = 3, 400  # mixing is as slow as training, so a batch is drawn from the latest few hundred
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
        self.mixes = deque((self.example() for _ in range(KEPT_MIXES // 4)), KEPT_MIXES)

    def example(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """A mix's features, and its voice's relative level and vowel in each frame."""
        random = self.random
        mix = self._excerpt("band")[0]
        if random.random() < 0.2:  # so that being out of key or time is no sign of a voice
            mix += self._excerpt("band")[0] * random.uniform(0.3, 1)
        mix[1] *= random.uniform(0.3, 1.3)
        if random.random() < 0.33:
            mix += self._produce(self._excerpt("solo")[0]) * self._gain(-2, 5)
        if random.random() < 0.13:  # a voice on its own, or nearly
            mix *= self._gain(-32, 10)
        levels, vowels = np.zeros(EXCERPT_FRAMES, np.float32), np.full(EXCERPT_FRAMES, NO_VOWEL, np.int8)
        if random.random() < 0.86:
            voice, vowels = self._excerpt(random.choice(list(VOICE_KINDS), p=list(VOICE_KINDS.values())))
            levels = network.relative_level(network.vowel_band_level(network.mel_spectrogram(fft.irfft(voice), RATE)))
            mix += self._produce(voice) * self._gain(-2, 4)
        if random.random() < 0.07:
            mix /= 1 + (_FREQUENCIES / random.uniform(3400, 6000)) ** 16
        is_mono = random.random() < 0.4
        spectrogram = np.zeros((2, EXCERPT_FRAMES, network.MEL_COUNT), np.float32)
        waves = fft.irfft(mix[: 1 if is_mono else 2])
        spectrogram[: len(waves)] = network.mel_spectrogram(waves, RATE)
        return network.input_features(spectrogram), levels, vowels

    def _excerpt(self, kind: str) -> tuple[np.ndarray, np.ndarray]:
        """A random excerpt's spectrum, resampled and equalised, with an RMS of 1 as it sounds; and its vowels."""
        random, (stems, chances) = self.random, self.stems[kind]
        stem, count = stems[random.choice(len(stems), p=chances)], random.choice(STRETCHED_FRAMES)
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
            if random.random() < 0.1:
                wave = np.tanh(wave * random.uniform(1, 4) / (np.abs(wave).max() + 1))
            sounding = max((levels * gains > 0.15 * (levels * gains).max()).mean(), 0.1)
        spectrum = np.zeros((*wave.shape[:-2], len(_FREQUENCIES)), np.complex64)
        stretched = fft.rfft(wave.reshape(*wave.shape[:-2], -1))[..., : len(_FREQUENCIES)]
        spectrum[..., : stretched.shape[-1]] = stretched
        curve = random.normal(0, 0.33, 8) + random.normal(0.04 if kind == "band" else 0.1, 0.12) * np.arange(8)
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

    def batch(self) -> list[np.ndarray]:
        """Features, and the targets: presence, which bridges consonants; level; and vowels."""
        self.mixes.extend(self.example() for _ in range(FRESH_MIXES))
        mixes = [self.mixes[index] for index in self.random.choice(len(self.mixes), BATCH_SIZE, replace=False)]
        features, levels, vowels = map(np.stack, zip(*mixes, strict=True))
        return [features, maximum_filter1d(np.clip(levels * 8 - 1.4, 0, 1), 5), levels, vowels]


def main() -> None:
    """Trains with Muon (Jordan 2024) on cross-entropy, and saves the weights as float16 every 250 steps."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="the one given to tools.voice.corpus")
    parser.add_argument("--steps", type=int, default=6000)
    parser.add_argument("--out", type=Path, default=WEIGHTS_FILE)
    arguments = parser.parse_args()
    random = np.random.default_rng(0)
    mixer, weights = Mixer(arguments.folder, random), _initial_weights(random)
    steps, optimiser = arguments.steps, optax.contrib.muon(0.012, beta=0.92, weight_decay=0.02)

    @jax.jit
    def update(weights: Any, state: Any, batch: Any, rate: float) -> Any:
        # An excerpt at a time stays in the processor's cache, which is faster than the whole batch at once.
        gradients, losses = jax.lax.map(lambda excerpt: jax.grad(_loss, has_aux=True)(weights, *excerpt), batch)
        updates, state = optimiser.update(jax.tree.map(lambda each: each.mean(axis=0), gradients), state, weights)
        return jax.tree.map(lambda weight, change: weight + rate * change, weights, updates), state, losses.mean(axis=0)

    state, history = optimiser.init(weights), []
    for step in range(1, steps + 1):
        rate = min(step / 50, 1.0, 2 * (1.01 - step / steps))  # a warm-up, a plateau, and a linear decay
        weights, state, losses = update(weights, state, mixer.batch(), rate)
        history.append(np.asarray(losses))
        if step % 250 == 0 or step == steps:
            print(
                f"step {step}: presence, level and vowel losses {np.mean(history[-250:], axis=0).round(4)}", flush=True
            )
            arrays: Any = {name: np.asarray(values, np.float16) for name, values in weights.items()}
            np.savez_compressed(arguments.out, **arrays)


def _loss(weights: Any, features: Any, presence: Any, levels: Any, vowels: Any) -> Any:
    """An excerpt's loss, and its three terms."""
    outputs = network.run_network(weights, features, jax.numpy)
    vowel_losses = optax.softmax_cross_entropy_with_integer_labels(outputs[:, VOWELS], vowels.clip(0).astype("int32"))
    terms = [
        optax.sigmoid_binary_cross_entropy(outputs[:, PRESENCE], presence).mean(),
        optax.sigmoid_binary_cross_entropy(outputs[:, LEVEL], levels).mean(),
        (vowel_losses * levels * (vowels != NO_VOWEL)).mean(),
    ]
    return terms[0] + 2 * terms[1] + terms[2], jax.numpy.stack(terms)


def _initial_weights(random: np.random.Generator) -> dict[str, np.ndarray]:
    def matrix(rows: int, columns: int, gain: float) -> np.ndarray:
        return random.normal(0, gain / rows**0.5, (rows, columns))

    weights, bands, channels = {}, network.MEL_COUNT, 3
    for layer, ((stride, _), outputs) in enumerate(zip(CONVOLUTIONS, CONVOLUTION_CHANNELS, strict=True)):
        weights[f"kernel{layer}"] = matrix(3 * 2 * stride * channels, outputs, 1.4)
        weights[f"kernel_bias{layer}"] = np.zeros(outputs)
        bands, channels = bands // stride - 1, outputs
    weights |= {
        "enter": matrix(bands * channels, CHANNELS, 1),
        "leave": matrix(CHANNELS, 7, 0.2),
        "leave_bias": np.zeros(7),
    }
    for layer in range(len(DILATIONS)):
        weights[f"taps{layer}"] = matrix(3 * CHANNELS, CHANNELS, 1.4)
        weights[f"bias{layer}"] = np.zeros(CHANNELS)
        weights[f"mix{layer}"] = matrix(CHANNELS, CHANNELS, 0.3)
    return {name: values.astype(np.float32) for name, values in weights.items()}


if __name__ == "__main__":
    main()
