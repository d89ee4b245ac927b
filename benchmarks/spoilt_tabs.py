"""The longest that a spoilt Guitar Pro 3 to 5 file takes to be read or refused.

python -m benchmarks.spoilt_tabs SONG.gp5 ...

Each song is cut short, given wrong bytes, and filled with one byte from some place to the limit of size.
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

TRIES = 20  # of each kind


def spoilt(whole: bytes, rng: random.Random) -> Iterator[bytes]:
    for _ in range(TRIES):
        at = rng.randrange(len(whole))
        yield whole[:at]
        yield whole[:at] + rng.randbytes(4) + whole[at + 4 :]
        yield (whole[:at] + rng.randbytes(4)).ljust(MAX_GUITAR_PRO_BYTES, rng.choice([b"\0", b"\0", b"\1", b"\xff"]))


def seconds_for(path: Path) -> float:
    start = time.process_time()
    with contextlib.suppress(UserError):
        read_tab(path)
    return time.process_time() - start


if __name__ == "__main__":
    report = Report()
    with tempfile.TemporaryDirectory() as folder:
        for song in map(Path, sys.argv[1:]):
            copy, longest = Path(folder, song.name), 0.0
            for data in spoilt(song.read_bytes(), random.Random(0)):
                copy.write_bytes(data)
                longest = max(longest, seconds_for(copy))
            report.add(f"{song.name}, {song.stat().st_size / 1000:.0f} kB", longest, "s", most=2)
    report.finish()
