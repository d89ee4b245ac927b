"""Plays a score: each part's notes, then echo, reverb and a soft limit."""

from functools import cache

import numpy as np
from scipy.signal import oaconvolve

from viewer.music.instruments import INSTRUMENTS, filtered
from viewer.music.score import Part, Score
from viewer.music.sound import FULL_SCALE, RATE
from viewer.progress import Progress, unwatched

ECHO_STEPS = 3  # a dotted eighth
REVERB_SECONDS = 1.8
CEILING = 0.93


def synthesise(score: Score, progress: Progress = unwatched) -> np.ndarray:
    """(frames, 2) int16."""
    mix = np.zeros((round(score.duration * RATE), 2), np.float32)
    room = np.zeros(len(mix), np.float32)
    kicks = _kick_pressure(score, len(mix))
    for index, part in enumerate(score.parts.values()):
        progress(f"Playing the score of {score.title}", index / (len(score.parts) + 2))
        track = _play_part(part, score.step_seconds, len(mix))
        if part.echo:
            _add_echo(track, part.echo, round(ECHO_STEPS * score.step_seconds * RATE))
        if part.duck:
            track *= (1 - part.duck * kicks)[:, None]
        if part.reverb:
            room += (track[:, 0] + track[:, 1]) * (part.reverb / 2)
        mix += track
    if room.any():
        for side in (0, 1):
            mix[:, side] += oaconvolve(room, _room_response(seed=side))[: len(mix)]
    mix[-RATE // 2 :] *= np.linspace(1, 0, RATE // 2, dtype=np.float32)[:, None]
    return (np.tanh(mix, out=mix) * np.float32(CEILING * FULL_SCALE)).astype("<i2")


def _play_part(part: Part, step_seconds: float, frames: int) -> np.ndarray:
    gains = 10 ** (part.level / 20) * np.sqrt([1 - part.pan, 1 + part.pan])

    @cache
    def sound_of(pitch: int, length: int) -> np.ndarray:
        wave = INSTRUMENTS[part.instrument](440 * 2 ** ((pitch - 69) / 12), length * step_seconds)
        return (wave.reshape(len(wave), -1) * gains).astype(np.float32)

    track = np.zeros((frames, 2), np.float32)
    for note in part.notes:
        start = round(note.step * step_seconds * RATE)
        wave = sound_of(note.pitch, note.length)[: frames - start]
        track[start : start + len(wave)] += wave * note.strength
    return track


def _kick_pressure(score: Score, frames: int) -> np.ndarray:
    """(frames,) rises to 1 at each kick drum, and falls back."""
    pressure = np.zeros(frames, np.float32)
    shape = np.concatenate([np.linspace(0, 1, RATE // 200), np.linspace(1, 0, RATE // 5) ** 2])
    for note in score.parts["kick"].notes if "kick" in score.parts else []:
        span = pressure[round(note.step * score.step_seconds * RATE) :][: len(shape)]
        np.maximum(span, shape[: len(span)] * note.strength, out=span)
    return pressure


def _add_echo(track: np.ndarray, level: float, delay: int) -> None:
    """Three repeats, from side to side."""
    middle = (track[:, 0] + track[:, 1]) / 2
    for repeat in (1, 2, 3):
        track[repeat * delay :, repeat % 2] += middle[: -repeat * delay] * (level * 0.5 ** (repeat - 1))


def _room_response(seed: int) -> np.ndarray:
    time = np.arange(round(REVERB_SECONDS * RATE)) / RATE
    noise = filtered(np.random.default_rng(seed).standard_normal(len(time)), 250, 5500)
    response = noise * 10 ** (-3 * time / REVERB_SECONDS) * (time > 0.02)
    return (0.5 * response / np.linalg.norm(response)).astype(np.float32)
