"""Sung vowels whose timing is known: a train of glottal pulses through formant resonators."""

import numpy as np
import soundfile
from scipy.signal import lfilter, resample_poly

RATE = 16_000
NOTE, GAP, ATTACK = 0.45, 0.15, 0.03  # seconds
FORMANTS = {  # Peterson and Barney's (1952) means for men, in hertz
    "a": (730, 1090, 2440),
    "i": (270, 2290, 3010),
    "u": (300, 870, 2240),
    "e": (530, 1840, 2480),
    "o": (570, 840, 2410),
}


def sing(vowels, pitch=120, formant_scale=1.0, vibrato=0.015):
    """A note for each letter, or a rest for a space, every NOTE + GAP seconds. Mono at 48 kHz, with a peak near 1."""
    times, notes = np.arange(round((NOTE + GAP) * RATE)) / RATE, []
    for index, vowel in enumerate(vowels):
        pitches = pitch * 2 ** ((0, 2, 4, 2)[index % 4] / 12) * (1 + vibrato * np.sin(2 * np.pi * 5.5 * times))
        phases = 2 * np.pi * np.cumsum(pitches) / RATE
        wave = sum(np.sin(n * phases) / n for n in range(1, int(7000 / pitches.max())))
        for formant, width in zip((*FORMANTS.get(vowel, FORMANTS["a"]), 3500), (80, 100, 140, 200), strict=True):
            pole = np.exp(np.pi * (2j * formant * formant_scale - width) / RATE)
            wave = lfilter([1], np.poly([pole, pole.conjugate()]).real, wave)
        notes.append((vowel != " ") * 0.3 * wave / wave.std() * np.clip(np.minimum(times, NOTE - times) / ATTACK, 0, 1))
    return resample_poly(np.concatenate(notes), 3, 1)


def note_middles(vowels):
    """The time of the middle of each letter's note or rest."""
    return np.arange(len(vowels)) * (NOTE + GAP) + NOTE / 2


def write_vocals(path, vowels, **voice):
    soundfile.write(path, 0.5 * sing(vowels, **voice), 3 * RATE)
    return path
