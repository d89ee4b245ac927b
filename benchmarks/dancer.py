"""Time and memory from a song file that has never been opened to an exported dance, start-up included.

python -m benchmarks.dancer SONG LIBRARY
"""

import os
import sys
import tempfile
from pathlib import Path

import av
import numpy as np

from benchmarks.report import Report, run_command
from viewer.music.song import load_song
from viewer.music.sound import SAMPLE_RATE


def write_looped(samples: np.ndarray, seconds: float, path: Path) -> Path:
    """Writes `samples` (frames, 2) of 16 bits, repeated to fill `seconds`, as an MP3."""
    with av.open(str(path), "w") as container:
        stream = container.add_stream("mp3", SAMPLE_RATE)
        for start in range(0, round(seconds * SAMPLE_RATE), SAMPLE_RATE):
            block = samples.take(range(start, start + SAMPLE_RATE), axis=0, mode="wrap")
            frame = av.AudioFrame.from_ndarray(block.reshape(1, -1), "s16", "stereo")
            frame.sample_rate = SAMPLE_RATE
            container.mux(stream.encode(frame))
        container.mux(stream.encode(None))
    return path


def time_export(song: Path, *flags: str) -> tuple[float, float]:
    """The seconds and the peak megabytes of exporting a dance to `song`."""
    return run_command("export", "dancer", "--music", song, "--out", song.with_suffix(".npz"), *flags)


if __name__ == "__main__":
    song, library = sys.argv[1:]
    report = Report()
    with tempfile.TemporaryDirectory() as folder:
        os.environ["BEATSTAGE_HOME"] = folder
        samples = load_song(Path(song)).sound.samples()
        for shift, (name, flags) in enumerate((("the built-in moves", ()), ("the library", ("--library", library)))):
            shifted = samples[shift:]  # another song, as far as the cache can tell
            brief, short, long = (write_looped(shifted, span, Path(folder, f"{span}.mp3")) for span in (5, 180, 1800))
            report.add(f"Indexing {name}, and dancing for 5 s", time_export(brief, *flags)[0], "s", most=60)
            seconds, megabytes = time_export(short, *flags)
            report.add("  A song of 3 minutes", seconds, "s", most=5)
            report.add("    Peak memory", megabytes, "MB", most=1000)
            longer, megabytes = time_export(long, *flags)
            report.add("  A song of 30 minutes, against that", longer / seconds, "times", most=12)
            report.add("    Peak memory", megabytes, "MB")
    report.finish()
