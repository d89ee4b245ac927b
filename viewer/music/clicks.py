"""A metronome's click."""

import numpy as np

from viewer.music.sound import FULL_SCALE, RATE

_TIME = np.arange(RATE // 25) / RATE


def add_click(samples: np.ndarray, time: float, is_high: bool, level: float = 0.5) -> None:
    """`samples` are (frames, 2) int16."""
    click = level * FULL_SCALE * np.sin(2 * np.pi * (1760 if is_high else 1175) * _TIME) * np.exp(-_TIME / 0.008)
    span = samples[round(time * RATE) :][: len(click)]
    span[:] = np.clip(span + click[: len(span), None], -FULL_SCALE, FULL_SCALE - 1)
