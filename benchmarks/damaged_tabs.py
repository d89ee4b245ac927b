"""The longest that a damaged Guitar Pro 3 to 5 file takes to be read or refused.

python -m benchmarks.damaged_tabs SONG.gp5 ...

Each song is cut short, given wrong bytes, and filled with one byte from a random point up to the size limit.
"""

import contextlib
import random
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

from benchmarks.report import Report
from scenes.guitar.tabs.limits import MAX_GUITAR_PRO_BYTES
from scenes.guitar.tabs.reading import read_tab
from viewer.errors import UserError

TRIES = 20  # of each kind of damage


def damaged_copies(data: bytes, rng: random.Random) -> Iterator[bytes]:
    """`TRIES` copies of a file with each kind of damage."""
    for _ in range(TRIES):
        index = rng.randrange(len(data))
        yield data[:index]
        yield data[:index] + rng.randbytes(4) + data[index + 4 :]
        start = data[:index] + rng.randbytes(4)
        yield start.ljust(MAX_GUITAR_PRO_BYTES, rng.choice([b"\0", b"\0", b"\1", b"\xff"]))


def cpu_seconds_to_read(path: Path) -> float:
    start = time.process_time()
    with contextlib.suppress(UserError):
        read_tab(path)
    return time.process_time() - start


if __name__ == "__main__":
    report = Report()
    with tempfile.TemporaryDirectory() as folder:
        for song in map(Path, sys.argv[1:]):
            copy, longest = Path(folder, song.name), 0.0
            for data in damaged_copies(song.read_bytes(), random.Random(0)):
                copy.write_bytes(data)
                longest = max(longest, cpu_seconds_to_read(copy))
            report.add(f"{song.name}, {song.stat().st_size / 1000:.0f} kB", longest, "s", most=2)
    report.finish()
