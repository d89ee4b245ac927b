"""Lighting cues: the colours and levels that a song asks of any stage, as a pure function of time."""

import math
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from viewer.math.filters import smoothstep
from viewer.music.structure import SongStructure

FADE = 0.6  # seconds from one section's look to the next's
PULSE_DECAY = 0.2  # seconds in which a pulse falls to 1/e
MIN_ENERGY_RANGE = 0.2  # sections whose energies differ by less do not use the whole range of intensity
CHORUS_INTENSITY = 0.65  # a chorus lands where a section has this much,
CHORUS_RISE = 0.2  # and has risen by this much from the quietest since the last chorus
NEVER = 1e4  # seconds since a chorus, before the first


@dataclass(frozen=True, eq=False)
class Cue:
    """What the lights do at one moment."""

    time: float  # seconds of the song
    beats: float  # since the first downbeat, with their fraction; the count runs on past both ends of the song
    wash: np.ndarray  # (3,) linear colour, for broad light
    accent: np.ndarray  # (3,) linear colour, for lamps
    energy: float  # of the phrase, from 0 to 1
    intensity: float  # of the section: 0 in the song's quietest, 1 in its choruses, and 0.5 if all are alike
    pulse: float  # jumps on each beat to at most `pulse_depth`, and dies away
    pulse_depth: float  # the user's limit on flashing, from 0 to 1
    since_chorus: float  # seconds since one last landed
    sections: tuple[int, int]  # the indices of the previous section and this one
    fade: float  # from the previous section's look at 0 to this one's at 1

    def look(self, looks: np.ndarray) -> np.ndarray:
        """One of `looks` (count, ...) for each section in turn, cross-faded as they change."""
        old, new = (looks[section % len(looks)] for section in self.sections)
        return old + (new - old) * self.fade


@dataclass(frozen=True, eq=False)
class _CueSheet:
    """What the cues need of a whole song."""

    phrase_starts: np.ndarray  # (phrases,) seconds
    phrase_energies: np.ndarray  # (phrases,)
    section_starts: np.ndarray  # (sections,) seconds
    intensities: np.ndarray  # (sections,)
    chorus_starts: np.ndarray  # (choruses,) seconds
    first_downbeat: int


def cue_at(structure: SongStructure, time: float, palette: np.ndarray, pulse_depth: float) -> Cue:
    """The cue at song `time`, in the colours of one of `PALETTES`. A `pulse_depth` of 0 gives steady lights."""
    sheet = _cue_sheet(structure)
    last_phrase, phrase, phrase_fade = _change_at(sheet.phrase_starts, time)
    last_section, section, fade = _change_at(sheet.section_starts, time)
    old, new = (palette[structure.sections[index].kind % len(palette)] for index in (last_section, section))
    wash, accent = old + (new - old) * fade
    energy = float(np.interp(phrase_fade, (0, 1), sheet.phrase_energies[[last_phrase, phrase]]))
    intensity = float(np.interp(fade, (0, 1), sheet.intensities[[last_section, section]]))

    beat = max(structure.beats.index_at(time), 0)
    start, end = float(structure.beats.times[beat]), float(structure.ends[beat])
    envelope = math.exp(-max(time - start, 0) / PULSE_DECAY) if time > start - 1e-6 else 0.0
    choruses = sheet.chorus_starts[sheet.chorus_starts <= time]
    return Cue(
        time=time,
        beats=beat - sheet.first_downbeat + (time - start) / (end - start),
        wash=wash,
        accent=accent,
        energy=energy,
        intensity=intensity,
        pulse=pulse_depth * float(structure.strengths[beat]) * envelope * (0.35 + 0.65 * energy),
        pulse_depth=pulse_depth,
        since_chorus=time - float(choruses[-1]) if len(choruses) else NEVER,
        sections=(last_section, section),
        fade=fade,
    )


def _change_at(starts: np.ndarray, time: float) -> tuple[int, int, float]:
    """The index of the span before the one at `time`, that one's, and how far the fade between them has got."""
    index = max(int(np.searchsorted(starts, time, "right")) - 1, 0)
    duration = min(FADE, starts[index + 1] - starts[index]) if index + 1 < len(starts) else FADE
    return max(index - 1, 0), index, float(smoothstep((time - starts[index]) / duration))


@lru_cache(4)
def _cue_sheet(structure: SongStructure) -> _CueSheet:
    starts, ends = np.array([structure.section_span(section) for section in structure.sections]).T
    intensities = _intensities(np.array([section.energy for section in structure.sections]), ends - starts)
    return _CueSheet(
        phrase_starts=structure.beats.times[[phrase.start for phrase in structure.phrases]],
        phrase_energies=np.array([structure.energies[phrase].mean() for phrase in structure.phrases]),
        section_starts=starts,
        intensities=intensities,
        chorus_starts=starts[_chorus_landings(intensities)],
        first_downbeat=int(np.argmax(structure.beats.positions == 1)),
    )


def _intensities(energies: np.ndarray, durations: np.ndarray) -> np.ndarray:
    """Sections' energies, stretched from 0 to 1 over most of the song, so that a quiet ending sets no scale."""
    order = np.argsort(energies)
    ranks = (np.cumsum(durations[order]) - durations[order] / 2) / durations.sum()
    low, high = np.interp((0.15, 0.85), ranks, energies[order])
    return np.clip(0.5 + (energies - (low + high) / 2) / max(high - low, MIN_ENERGY_RANGE), 0, 1)


def _chorus_landings(intensities: np.ndarray) -> list[int]:
    """The sections at which the song opens up."""
    landings, lowest = [], 1.0
    for section, intensity in enumerate(intensities):
        if intensity >= max(CHORUS_INTENSITY, lowest + CHORUS_RISE):
            landings.append(section)
            lowest = intensity
        lowest = min(lowest, intensity)
    return landings
