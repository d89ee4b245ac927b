"""Writes sound as WAV, FLAC or Ogg Vorbis, through libsndfile."""

from pathlib import Path

import numpy as np

from viewer.errors import file_error
from viewer.music.sound import SAMPLE_RATE, Sound
from viewer.progress import Progress
from viewer.storage.atomic import atomic_write

SOUND_FORMATS = {".wav": ("WAV", "PCM_16"), ".flac": ("FLAC", "PCM_16"), ".ogg": ("OGG", "VORBIS")}
VORBIS_COMPRESSION = 0.3  # Vorbis's quality 7, some 220 kbit/s
BLOCK_FRAMES = SAMPLE_RATE  # libsndfile's Vorbis encoder overflows the stack if it is handed a whole song


def write_sound(path: Path, sound: Sound, start: float, duration: float, progress: Progress) -> None:
    """Writes `duration` seconds of a sound from `start`, padded with silence. The suffix chooses the format."""
    import soundfile

    container, encoding = SOUND_FORMATS[path.suffix.lower()]
    level = VORBIS_COMPRESSION if container == "OGG" else None
    samples, frames = sound.samples()[round(start * SAMPLE_RATE) :], max(round(duration * SAMPLE_RATE), 1)
    with atomic_write(path) as draft, draft.open("w+b") as file:
        try:
            options = {"format": container, "closefd": False, "compression_level": level}
            with soundfile.SoundFile(file.fileno(), "w", SAMPLE_RATE, 2, encoding, **options) as output:
                for first in range(0, frames, BLOCK_FRAMES):
                    progress(f"Writing {path.name}", first / frames)
                    block = samples[first : min(first + BLOCK_FRAMES, frames)]
                    output.write(np.pad(block, [(0, min(BLOCK_FRAMES, frames - first) - len(block)), (0, 0)]))
            file.seek(0)
            is_complete = soundfile.info(file).frames == frames  # the last writes, as it closes, report no failure
        except (soundfile.SoundFileError, AssertionError):  # soundfile asserts that each block was written
            is_complete = False
        if not is_complete:
            raise file_error(path, "the sound cannot be written. Free some space on that disk.")
