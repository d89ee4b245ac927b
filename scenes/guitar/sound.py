"""The guitar's soundtrack: synthesised strings in a small room, or the user's recording, with an optional metronome.

Each note is a Karplus-Strong string (Karplus and Strong 1983) with a fractional delay, so its pitch can change as it
rings. The room is a feedback delay network.
"""

import shutil
from functools import cache
from pathlib import Path

import numpy as np

from scenes.guitar.articulation import pitch_offsets, strike_times
from scenes.guitar.piece import Note, Piece
from viewer.music.song import Song, cached_sound
from viewer.music.sound import FULL_SCALE, SAMPLE_RATE, Sound, add_click
from viewer.storage.cache import cache_key
from viewer.storage.kernels import kernel

TAIL = 1.2  # sound after the last note, in seconds
CHUNK_SIZE = 20 * SAMPLE_RATE  # samples that are mixed at a time

MAX_NOTE_DURATION = 10.0  # seconds
RELEASE = 0.05  # the time that a finger takes to silence a string, in seconds
BLOCK_SIZE = 96  # samples between the control points of a note's pitch and level
PLUCK_POINT = 0.17  # the distance from the bridge, as a fraction of the string
_ATTACK_LEVELS = {"hammer": 0.62, "pull": 0.7, "slid": 0.5}  # a picked note has 1
# The resonances of the guitar's body: frequency in Hz, decay time in seconds, and gain.
_BODY_MODES = ((104, 0.022, 1.0), (208, 0.016, 0.9), (395, 0.009, 0.6), (640, 0.005, 0.35), (2600, 0.0007, 0.5))

REVERB_DELAYS = np.array([1117, 1523, 1949, 2411])  # samples
REVERB_FEEDBACK, REVERB_LEVEL = 0.74, 0.2


def build_soundtrack(piece: Piece, duration: float, recording: Song, has_metronome: bool) -> Sound:
    """The recording if it has sound, or else `duration` seconds of the synthesised piece and a tail. It is cached."""
    if recording.sound and not has_metronome:
        return recording.sound
    beats = recording.beats if recording.sound else piece.beats
    clicks = list(zip(beats.times.tolist(), (beats.positions == 1).tolist(), strict=True)) if has_metronome else []
    strikes = strike_times(piece)

    def write(target: Path) -> list[str]:
        if recording.sound:
            shutil.copyfile(recording.sound.file, target)
        else:
            _write_notes(strikes, round((duration + TAIL) * SAMPLE_RATE), target)
        samples = np.memmap(target, "<i2", "r+").reshape(-1, 2)
        for time, is_downbeat in clicks:
            add_click(samples, time, is_downbeat, 0.3)
        return []

    # Fingers are left out of the key, since they do not change the sound.
    source = recording.identity or [(time, vars(note) | {"finger": 0}) for note, time in strikes.items()]
    return cached_sound(cache_key(__name__, "guitar", source, duration, clicks), write)[0]


def synthesise_note(note: Note) -> np.ndarray:
    """One note as mono float32 samples, from its onset to the end of its release."""
    duration = min(note.duration, 0.06 if note.touch == "dead" else MAX_NOTE_DURATION)
    times = np.arange(int((duration + RELEASE) * SAMPLE_RATE / BLOCK_SIZE) + 2) * BLOCK_SIZE / SAMPLE_RATE
    frequencies = 440 * 2 ** ((note.pitch - 69 + pitch_offsets(note, note.time + times)) / 12)
    t60 = {"dead": 0.05, "muted": 0.45}.get(note.touch, 7 * (110 / frequencies[0]) ** 0.5)  # seconds to fall 60 dB
    loop_gains = 0.001 ** (1 / (frequencies * t60))
    envelope = np.clip((duration + RELEASE - times) / RELEASE, 0, 1) ** 2
    levels = envelope * note.strength * _ATTACK_LEVELS.get(note.attack, 1)
    if note.attack == "slid":
        levels[:8] *= np.linspace(0, 1, len(levels[:8]))
    softness = {"harmonic": 0.9, "muted": 0.3, "dead": 0.05}.get(note.touch, 0.045 if note.is_picked else 0.2)
    damping = min(0.2 * (170 / frequencies[0]) ** 1.1, 0.25)  # less on high notes, or their overtones would die at once
    excitation = _excitation(round(SAMPLE_RATE / frequencies[0]), softness)
    return _karplus_strong(excitation, np.maximum(SAMPLE_RATE / frequencies, 5), loop_gains, levels, damping)


def _write_notes(strikes: dict[Note, float], sample_count: int, target: Path) -> None:
    """Mixes notes at their strike times, adds the room, and writes raw stereo int16, a chunk at a time."""
    pending = sorted(strikes, key=strikes.__getitem__, reverse=True)
    dry = np.zeros(CHUNK_SIZE + round((MAX_NOTE_DURATION + 1) * SAMPLE_RATE), np.float32)
    delay_lines = np.zeros((len(REVERB_DELAYS), REVERB_DELAYS.max() + 1))
    with target.open("wb") as file:
        for start in range(0, sample_count, CHUNK_SIZE):
            while pending and (offset := round(strikes[pending[-1]] * SAMPLE_RATE) - start) < CHUNK_SIZE:
                wave = synthesise_note(pending.pop())
                dry[offset : offset + len(wave)] += wave
            file.write(_add_reverb(dry[: min(CHUNK_SIZE, sample_count - start)], delay_lines, start).tobytes())
            dry = np.append(dry[CHUNK_SIZE:], np.zeros(CHUNK_SIZE, np.float32))


@cache
def _excitation(period: int, softness: float) -> np.ndarray:
    """One period of a pluck's force on the bridge, low-passed by `softness` and convolved with the body's response."""
    harmonics = np.arange(1, period // 2)
    spectrum = np.sin(np.pi * harmonics * PLUCK_POINT) / harmonics / (1 + (softness * harmonics * 1.6) ** 2)
    force = np.fft.irfft(np.append(0, spectrum * np.exp(-2j * np.pi * PLUCK_POINT * harmonics)), period)
    times = np.arange(SAMPLE_RATE // 12) / SAMPLE_RATE
    body = sum(
        gain * 2 / (decay * SAMPLE_RATE) * np.cos(2 * np.pi * frequency * times) * np.exp(-times / decay)
        for frequency, decay, gain in _BODY_MODES
    )
    return np.convolve(0.1 * force / force.std(), body + (times == 0))


@kernel
def _karplus_strong(
    excitation: np.ndarray, periods: np.ndarray, loop_gains: np.ndarray, levels: np.ndarray, damping: float
) -> np.ndarray:
    """Runs the string's delay loop. `periods` in samples, `loop_gains` and `levels` have a value for each block.

    The delay is read by cubic Lagrange interpolation. The loss filter is symmetric, so it delays every frequency by one
    sample and all overtones stay in tune.
    """
    padding, count = int(periods.max()) + 4, (len(periods) - 1) * BLOCK_SIZE
    wave, output = np.zeros(padding + count), np.empty(count, np.float32)
    current = previous = 0.0
    for sample in range(count):
        block, fraction = sample // BLOCK_SIZE, sample % BLOCK_SIZE / BLOCK_SIZE
        tap = padding + sample + 1 - (periods[block] + fraction * (periods[block + 1] - periods[block]))
        index, t = int(tap), tap % 1
        a, b, c, d = wave[index - 1], wave[index], wave[index + 1], wave[index + 2]
        following = b + t * (c - a / 3 - b / 2 - d / 6 + t * ((a + c) / 2 - b + t * ((d - a) / 6 + (b - c) / 2)))
        feedback = loop_gains[block] * (current + damping * (following - 2 * current + previous))
        previous, current = current, following
        wave[padding + sample] = feedback + (excitation[sample] if sample < len(excitation) else 0.0)
        output[sample] = wave[padding + sample] * (levels[block] + fraction * (levels[block + 1] - levels[block]))
    return output


@kernel
def _add_reverb(dry: np.ndarray, lines: np.ndarray, start: int) -> np.ndarray:
    """Turns a mono chunk that begins at sample `start` into softly limited stereo: (samples, 2) int16.

    `lines` carries the four delay lines from chunk to chunk. The last column holds each one's low-passed output.
    """
    output, cursors = np.empty((len(dry), 2), np.int16), start % REVERB_DELAYS
    for sample in range(len(dry)):
        total = 0.0
        for line in range(4):
            lines[line, -1] += 0.55 * (lines[line, cursors[line]] - lines[line, -1])  # walls absorb the treble
            total += lines[line, -1]
        for line in range(4):
            lines[line, cursors[line]] = dry[sample] + 1e-9 + REVERB_FEEDBACK * (lines[line, -1] - total / 2)
            cursors[line] = cursors[line] + 1 if cursors[line] + 1 < REVERB_DELAYS[line] else 0
        for channel in range(2):
            level = dry[sample] + REVERB_LEVEL * (lines[channel, -1] - lines[channel + 2, -1])
            output[sample, channel] = 0.95 * FULL_SCALE * level / np.sqrt(1 + level * level)
    return output
