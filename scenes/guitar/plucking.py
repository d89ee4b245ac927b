"""The sound of one note: Karplus and Strong's string, with a delay that can change while it rings."""

from functools import cache

import numpy as np

from scenes.guitar.expression import semitones
from scenes.guitar.piece import Note
from viewer.music.sound import RATE
from viewer.storage.kernels import kernel

LONGEST = 10.0  # seconds that any note rings
RELEASE = 0.05  # seconds that it takes a finger to stop a string
BLOCK = 96  # samples between points of the pitch curve
PLUCKED_AT = 0.17  # of the string, from the bridge

# The guitar's own voice: hertz, seconds of decay, and gain.
_RESONANCES = ((104, 0.022, 1.0), (208, 0.016, 0.9), (395, 0.009, 0.6), (640, 0.005, 0.35), (2600, 0.0007, 0.5))
_ATTACK_LEVELS = {"hammer": 0.62, "pull": 0.7, "slid": 0.5}


def plucked(note: Note) -> np.ndarray:
    """float32 samples, from its onset until it has died."""
    seconds = min(note.duration, 0.06 if note.touch == "dead" else LONGEST)
    times = np.arange(int((seconds + RELEASE) * RATE / BLOCK) + 2) * BLOCK / RATE
    hertz = 440 * 2 ** ((note.pitch - 69 + semitones(note, note.time + times)) / 12)
    ring = {"dead": 0.05, "muted": 0.45}.get(note.touch, 7 * (110 / hertz[0]) ** 0.5)  # seconds, to a thousandth
    gains = 0.001 ** (1 / (hertz * ring))
    levels = (
        np.clip((seconds + RELEASE - times) / RELEASE, 0, 1) ** 2 * note.strength * _ATTACK_LEVELS.get(note.attack, 1)
    )
    if note.attack == "slid":
        levels[:8] *= np.linspace(0, 1, len(levels[:8]))
    softness = {"harmonic": 0.9, "muted": 0.3, "dead": 0.05}.get(note.touch, 0.045 if note.is_picked else 0.2)
    dullness = min(0.2 * (170 / hertz[0]) ** 1.1, 0.25)  # or a high note's overtones would die at once
    return _ring(_pluck(round(RATE / hertz[0]), softness), np.maximum(RATE / hertz, 5), gains, levels, dullness)


@cache
def _pluck(period: int, softness: float) -> np.ndarray:
    """One period of the force on the bridge, rounded by the fingertip, as the guitar's body passes it on."""
    overtones = np.arange(1, period // 2)
    spectrum = np.sin(np.pi * overtones * PLUCKED_AT) / overtones / (1 + (softness * overtones * 1.6) ** 2)
    force = np.fft.irfft(np.append(0, spectrum * np.exp(-2j * np.pi * PLUCKED_AT * overtones)), period)
    time = np.arange(RATE // 12) / RATE
    body = sum(
        gain * 2 / (decay * RATE) * np.cos(2 * np.pi * at * time) * np.exp(-time / decay)
        for at, decay, gain in _RESONANCES
    )
    return np.convolve(0.1 * force / force.std(), body + (time == 0))


@kernel
def _ring(pluck: np.ndarray, periods: np.ndarray, gains: np.ndarray, levels: np.ndarray, dullness: float) -> np.ndarray:
    """The loss is a symmetric filter, whose delay is one sample at every pitch, so each overtone is in tune."""
    past = int(periods.max()) + 4
    wave, heard = np.zeros(past + (len(periods) - 1) * BLOCK), np.empty((len(periods) - 1) * BLOCK, np.float32)
    latest = previous = 0.0
    for sample in range(len(heard)):
        block, share = sample // BLOCK, sample % BLOCK / BLOCK
        place = past + sample + 1 - (periods[block] + share * (periods[block + 1] - periods[block]))
        at, part = int(place), place % 1
        a, b, c, d = wave[at - 1], wave[at], wave[at + 1], wave[at + 2]
        coming = b + part * (c - a / 3 - b / 2 - d / 6 + part * ((a + c) / 2 - b + part * ((d - a) / 6 + (b - c) / 2)))
        fed = gains[block] * (latest + dullness * (coming - 2 * latest + previous))
        previous, latest = latest, coming
        wave[past + sample] = fed + (pluck[sample] if sample < len(pluck) else 0.0)
        heard[sample] = wave[past + sample] * (levels[block] + share * (levels[block + 1] - levels[block]))
    return heard
