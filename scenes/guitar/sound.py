"""The guitar's soundtrack: its notes in a small room, or the user's recording, with a metronome if they ask."""

import shutil
from pathlib import Path

import numpy as np

from scenes.guitar.piece import Note, Piece
from scenes.guitar.plucking import LONGEST, plucked
from scenes.guitar.strokes import struck_at
from viewer.music.clicks import add_click
from viewer.music.song import Song, cached_sound
from viewer.music.sound import FULL_SCALE, RATE, Sound
from viewer.storage.cache import cache_key
from viewer.storage.kernels import kernel

TAIL = 1.2  # seconds after the last note
CHUNK = 20 * RATE  # samples that are mixed at a time
ECHOES = np.array([1117, 1523, 1949, 2411])  # samples
FEEDBACK, WET = 0.74, 0.2


def soundtrack(piece: Piece, duration: float, recording: Song, has_clicks: bool) -> Sound:
    if recording.sound and not has_clicks:
        return recording.sound
    beats = recording.beats if recording.sound else piece.beats
    clicks = list(zip(beats.times.tolist(), (beats.positions == 1).tolist(), strict=True)) if has_clicks else []
    struck = struck_at(piece)

    def write(target: Path) -> list[str]:
        if recording.sound:
            shutil.copyfile(recording.sound.file, target)
        else:
            _play(struck, round((duration + TAIL) * RATE), target)
        samples = np.memmap(target, "<i2", "r+").reshape(-1, 2)
        for time, is_downbeat in clicks:
            add_click(samples, time, is_downbeat, 0.3)
        return []

    played = recording.identity or [(time, vars(note) | {"finger": 0}) for note, time in struck.items()]
    return cached_sound(cache_key(__name__, "guitar", played, duration, clicks), write)[0]


def _play(struck: dict[Note, float], frames: int, target: Path) -> None:
    waiting = sorted(struck, key=struck.__getitem__, reverse=True)
    dry, room = np.zeros(CHUNK + round((LONGEST + 1) * RATE), np.float32), np.zeros((len(ECHOES), ECHOES.max() + 1))
    with target.open("wb") as file:
        for start in range(0, frames, CHUNK):
            while waiting and (offset := round(struck[waiting[-1]] * RATE) - start) < CHUNK:
                wave = plucked(waiting.pop())
                dry[offset : offset + len(wave)] += wave
            file.write(_in_room(dry[: min(CHUNK, frames - start)], room, start).tobytes())
            dry = np.append(dry[CHUNK:], np.zeros(CHUNK, np.float32))


@kernel
def _in_room(dry: np.ndarray, room: np.ndarray, start: int) -> np.ndarray:
    """(frames, 2) int16, softly limited. `room` holds four echoes that feed each other, and each one's last sample."""
    heard, places = np.empty((len(dry), 2), np.int16), start % ECHOES
    for sample in range(len(dry)):
        total = 0.0
        for line in range(4):
            room[line, -1] += 0.55 * (room[line, places[line]] - room[line, -1])  # walls swallow the treble
            total += room[line, -1]
        for line in range(4):
            room[line, places[line]] = dry[sample] + 1e-9 + FEEDBACK * (room[line, -1] - total / 2)
            places[line] = places[line] + 1 if places[line] + 1 < ECHOES[line] else 0
        for side in range(2):
            level = dry[sample] + WET * (room[side, -1] - room[side + 2, -1])
            heard[sample, side] = 0.95 * FULL_SCALE * level / np.sqrt(1 + level * level)
    return heard
