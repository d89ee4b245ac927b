"""Writes sound as WAV, FLAC or Ogg Vorbis, through libsndfile."""

from pathlib import Path

import numpy as np

from viewer.errors import file_error
from viewer.music.sound import RATE, Sound
from viewer.progress import Progress
from viewer.storage.files import written_whole

SOUND_FORMATS = {".wav": ("WAV", "PCM_16"), ".flac": ("FLAC", "PCM_16"), ".ogg": ("OGG", "VORBIS")}
VORBIS_COMPRESSION = 0.3  # Vorbis's quality 7, some 220 kbit/s
BLOCK = RATE  # frames; libsndfile's Vorbis encoder overflows the stack if it is handed a whole song


def write_sound(path: Path, sound: Sound, start: float, duration: float, progress: Progress) -> None:
    """`duration` seconds from the song time `start`, in the format that `path` ends in. Past the end is silence."""
    import soundfile

    container, encoding = SOUND_FORMATS[path.suffix.lower()]
    level = VORBIS_COMPRESSION if container == "OGG" else None
    samples, frames = sound.samples()[round(start * RATE) :], max(round(duration * RATE), 1)
    with written_whole(path) as draft, draft.open("w+b") as file:
        try:
            options = {"format": container, "closefd": False, "compression_level": level}
            with soundfile.SoundFile(file.fileno(), "w", RATE, 2, encoding, **options) as output:
                for first in range(0, frames, BLOCK):
                    progress(f"Writing {path.name}", first / frames)
                    block = samples[first : min(first + BLOCK, frames)]
                    output.write(np.pad(block, [(0, min(BLOCK, frames - first) - len(block)), (0, 0)]))
            file.seek(0)
            is_whole = soundfile.info(file).frames == frames  # the last writes, as it closes, report no failure
        except (soundfile.SoundFileError, AssertionError):  # soundfile asserts that each block was written
            is_whole = False
        if not is_whole:
            raise file_error(path, "the sound cannot be written. Free some space on that disk.")
