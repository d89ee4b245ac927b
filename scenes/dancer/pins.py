"""A pinned segment, as the line of text that a setup keeps. It names its motion, so it outlives any change of seed."""

import logging
import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from scenes.dancer.matching import Segment
from scenes.dancer.repertoire import Repertoire
from viewer.errors import UserError, quote

log = logging.getLogger(__name__)

_SECONDS = r"(\d{1,6}(?:\.\d+)?)"
_LINE = re.compile(
    rf"at (-?\d{{1,6}}(?:\.\d+)?) for ([1-8]) from {_SECONDS} to {_SECONDS} (mirrored )?of (.+)", re.DOTALL
)


@dataclass(frozen=True)
class Step:
    """One segment of a dance."""

    time: float  # in the song
    counts: int
    start: float  # seconds into the take
    end: float
    mirrored: bool
    take: str

    @classmethod
    def parse(cls, line: str) -> "Step":
        if not (match := _LINE.fullmatch(line)):
            raise UserError(f'{quote(line)} is no pin. Write "at 16.0 for 4 from 0.5 to 2.5 of spin", or pin it again.')
        time, counts, start, end, mirrored, take = match.groups()
        return cls(float(time), int(counts), float(start), float(end), bool(mirrored), take)

    def __str__(self) -> str:
        source = f"from {self.start:.3f} to {self.end:.3f} {'mirrored ' * self.mirrored}of {self.take}"
        return f"at {self.time:.3f} for {self.counts} {source}"


def describe(repertoire: Repertoire, segment: Segment, time: float) -> Step:
    start, end = repertoire.marks[[segment.first, segment.first + segment.length]]
    name = repertoire.takes[start["take"]].name
    span = (max(float(mark["time"]), 0) for mark in (start, end))  # a video's first count may start before its take
    return Step(float(time), segment.length, next(span), next(span), bool(start["mirrored"]), name)


def resolve(
    pins: Sequence[Step], repertoire: Repertoire, phrase_times: Sequence[np.ndarray]
) -> dict[int, dict[int, Segment]]:
    """By phrase and count, the segments nearest to the pins. `phrase_times` are those of each phrase's counts."""
    counts = [(phrase, count) for phrase, times in enumerate(phrase_times) for count in range(len(times) - 1)]
    count_times = np.concatenate([times[:-1] for times in phrase_times])
    marks, names = repertoire.marks, [take.name for take in repertoire.takes]
    if missing := sorted({pin.take for pin in pins} - set(names)):
        log.warning(f"The pinned take {quote(missing[0])} is not in this library, so its phrase is danced afresh.")
    found: dict[int, dict[int, Segment]] = defaultdict(dict)
    for pin in sorted((pin for pin in pins if pin.take not in missing), key=lambda pin: pin.time):
        starts = marks[repertoire.starts]
        own = (starts["take"] == names.index(pin.take)) & (starts["mirrored"] == pin.mirrored)
        firsts = repertoire.starts[own & (starts["room"] >= pin.counts)]
        if len(firsts):
            misses = np.abs(marks["time"][firsts] - pin.start) + np.abs(marks["time"][firsts + pin.counts] - pin.end)
            phrase, count = counts[np.abs(count_times - pin.time).argmin()]
            found[phrase][count] = Segment(int(firsts[misses.argmin()]), pin.counts)
    return dict(found)
