"""What the jellyfish hear of a song: its beats, how lively it is from moment to moment, and its sections."""

from dataclasses import dataclass

import numpy as np

from viewer.music.beats import Beats
from viewer.music.counting import counted_through
from viewer.music.listening import song_spectrum
from viewer.music.song import Song
from viewer.music.structure import find_structure
from viewer.progress import Progress

RESTING_TEMPO = 60  # beats a minute, for a sound that has none, and after the song
RESTING_ENERGY = 0.25


@dataclass(frozen=True)
class Passage:
    start: float
    end: float
    energy: float  # from 0 to 1
    kind: int  # the same for passages that sound alike


@dataclass(frozen=True, eq=False)
class Hearing:
    beats: Beats  # from the start of the scene to its end
    energies: np.ndarray  # (beats,) from 0 to 1
    passages: list[Passage]

    @property
    def duration(self) -> float:
        return self.passages[-1].end

    def energy_at(self, times: np.ndarray) -> np.ndarray:
        return np.interp(times, self.beats.times, self.energies)


def hear(song: Song, duration: float, progress: Progress) -> Hearing:
    """`duration` may outlast the song."""
    assert song.sound is not None
    beats = counted_through(song.beats if len(song.beats) > 1 else Beats.steady(2, RESTING_TEMPO, 4), duration)
    structure = find_structure(song_spectrum(song.sound, progress), beats)
    starts = [0.0, *(structure.section_span(section)[0] for section in structure.sections[1:])]
    passages = [
        Passage(start, end, section.energy, section.kind)
        for start, end, section in zip(starts, [*starts[1:], duration], structure.sections, strict=True)
    ]
    return Hearing(beats, np.where(beats.times < song.duration, structure.energies, RESTING_ENERGY), passages)
