"""The user's edits to a dance, and the lines of text in which a setup stores them.

They speak only of times in the song and in named takes, so they mean the same with any seed, beats or release.
"""

import re
from dataclasses import dataclass
from functools import lru_cache
from pathlib import PurePosixPath

from viewer.errors import UserError, quote
from viewer.motion.aist import describe_aist_take

MAX_STEP_COUNTS = 64

_SECONDS = r"\d{1,6}(?:\.\d+)?"
_STEP = re.compile(
    rf"at (-?{_SECONDS})(?: until (-?{_SECONDS}))? for (\d\d?) from ({_SECONDS}) to ({_SECONDS}) (mirrored )?of (.+)",
    re.DOTALL,
)
_WORD = re.compile(r"[^\W\d_]+")
_ENERGY = r"(?:\s+energy\s+(0?\.\d+|0|1(?:\.0+)?))?"
_SECTION = re.compile(rf"\s*at\s+({_SECONDS}){_ENERGY}(?:\s+style\s+(\S.*?))?{_ENERGY}\s*", re.DOTALL | re.IGNORECASE)


@dataclass(frozen=True)
class DanceStep:
    """One segment of a dance, described by its take and its times, which are kept to the millisecond.

    Setups hold it as the text that `str` gives and `parse` reads.
    """

    time: float  # in the song
    until: float  # or `time` if that was not stated, and `counts` alone gives its length
    counts: int
    start: float  # seconds into the take
    end: float
    mirrored: bool
    take: str  # its name

    def __post_init__(self) -> None:
        for name in ("time", "until", "start", "end"):
            object.__setattr__(self, name, round(float(getattr(self, name)), 3))

    @classmethod
    @lru_cache(16384)  # every change of the settings reads all their steps
    def parse(cls, line: str, kind: str = "pin") -> "DanceStep":
        """Reads a line such as "at 16.0 until 18.0 for 4 from 0.5 to 2.5 mirrored of spin". Errors call it a `kind`."""
        if match := _STEP.fullmatch(line):
            time, until, counts, start, end, mirrored, take = match.groups()
            step = cls(float(time), float(until or time), int(counts), float(start), float(end), bool(mirrored), take)
            if step.time <= step.until and step.start <= step.end and 0 < step.counts <= MAX_STEP_COUNTS:
                return step
        raise UserError(f'{quote(line)} is no {kind}. Write "at 16.0 for 4 from 0.5 to 2.5 of spin", or make it again.')

    @property
    def title(self) -> str:
        """A built-in move's name in words, or else a short name for the take and the time in it."""
        path = PurePosixPath(self.take)
        return f"{_short_name(path)} at {self.start:.0f} s" if path.suffix else self.take.replace("_", " ").capitalize()

    def __str__(self) -> str:
        when = f"at {self.time:.3f}" + f" until {self.until:.3f}" * (self.until > self.time)
        source = f"from {self.start:.3f} to {self.end:.3f} {'mirrored ' * self.mirrored}of {self.take}"
        return f"{when} for {self.counts} {source}"


@dataclass(frozen=True)
class SectionEdit:
    """The style and the energy in which one section of the song is to be danced."""

    time: float  # in the song, anywhere in the section
    style: str = ""  # or "" to leave it to the choreographer
    energy: float | None = None  # from 0 to 1, or None for that of the music

    @classmethod
    def parse(cls, line: str) -> "SectionEdit":
        """Reads a line such as "at 32.0 energy 0.8 style house", in which either of the two may be left out."""
        if not (match := _SECTION.fullmatch(line)):
            example = "at 32.0 energy 0.8 style house"
            raise UserError(f'{quote(line)} is no section. Write "{example}", with an energy from 0 to 1.')
        time, energy, style = match[1], match[2] or match[4], match[3]
        return cls(float(time), style or "", float(energy) if energy else None)

    def __str__(self) -> str:
        energy = "" if self.energy is None else f" energy {self.energy:.2f}"
        return f"at {self.time:.3f}{energy}" + f" style {self.style}" * bool(self.style)


@dataclass(frozen=True)
class Edits:
    """All that the user has changed in one dance. Each field is laid over those before it, as each step is."""

    sections: tuple[SectionEdit, ...] = ()
    rerolls: tuple[float, ...] = ()  # a song time for each time that the phrase there was re-rolled
    pins: tuple[DanceStep, ...] = ()
    steps: tuple[DanceStep, ...] = ()  # of the edited phrases


def _short_name(take: PurePosixPath) -> str:
    """The name of a take's file. One that is only a code gets its genre, or the longest word of its folder's name."""
    if aist := describe_aist_take(take.stem):  # with the numbers of its dancer, its music and its choreography
        word, numbers = aist.genre, "-".join(re.findall(r"(?:_d|_m[A-Z]+|_ch)(\d+)", take.stem))
    elif not _WORD.search(take.stem) and (words := _WORD.findall(take.parent.name)):
        word, numbers = max(words, key=len), take.stem
    else:
        return take.stem
    return f"{word[0].upper()}{word[1:]} {numbers}"
