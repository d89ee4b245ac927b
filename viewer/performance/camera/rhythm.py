"""The song as an editor hears it: where a cut may fall, how good a place each is, and the passages between."""

from dataclasses import dataclass
from itertools import groupby, pairwise
from typing import NamedTuple

import numpy as np

from viewer.music.beats import Beats
from viewer.music.structure import MAX_SECTION_PHRASES, SongStructure
from viewer.performance.camera.shots import MIN_SHOT

# The cost of a cut at the start of a phrase, on its third, fifth... bar, on another bar, halfway through one, or else.
PHRASE_COST, EVEN_BAR_COST, BAR_COST, HALF_BAR_COST, BEAT_COST = -0.9, 0.0, 0.15, 0.7, 1.5
UNHEARD_BEAT_COST = 5.0  # added where the song has no beat of its own
BEAT_TOLERANCE = 0.02  # seconds
MIN_PASSAGE, MAX_PASSAGE = 3.0, 60.0  # seconds; only the longest may end on a beat that is not heard


class Passage(NamedTuple):
    """A part of the song that starts with a cut and is planned at once: a section, or a few phrases of a long one."""

    first: int  # index into `Rhythm.times`
    last: int
    chorus: tuple[int, int] | None  # for a loud section, its kind and its place in a run of that kind


@dataclass(frozen=True, eq=False)
class Rhythm:
    """The places for cuts, which divide the song into intervals of a beat."""

    times: np.ndarray  # (intervals + 1,) seconds, to the millisecond: 0, the beats, and the end
    cut_costs: np.ndarray  # (intervals + 1,)
    energies: np.ndarray  # (intervals,) from 0 to 1
    phrase_starts: np.ndarray  # seconds, from 0
    passages: list[Passage]


def find_rhythm(structure: SongStructure, heard: Beats, duration: float) -> Rhythm:
    """The rhythm of `duration` seconds. `heard` are the song's own beats; with none, any of the structure's will do."""
    beats, count = structure.beats, len(structure.beats)
    after = np.arange(structure.ends[-1], duration, beats.period * beats.per_bar)  # bars, past the music's end
    times = np.append(beats.times, after).round(3)
    costs = np.append(_metrical_costs(structure), np.zeros(len(after)))
    is_heard = np.ones(len(times), bool)
    if len(heard):
        following = np.searchsorted(heard.times, times - BEAT_TOLERANCE).clip(0, len(heard) - 1)
        is_heard = np.abs(heard.times[following] - times) <= BEAT_TOLERANCE
    costs += UNHEARD_BEAT_COST * ~is_heard
    kept = np.flatnonzero((times > MIN_SHOT) & (times < duration - MIN_SHOT) & (np.diff(times, prepend=-1) > 0))
    edges = np.r_[0, times[kept], np.ceil(duration * 1000) / 1000]
    energies = np.interp((edges[:-1] + edges[1:]) / 2, beats.times, structure.energies)

    indices = {beat: index for index, beat in enumerate(kept.tolist(), 1)}
    starts: dict[int, tuple[int, int] | None] = {0: None}
    for beat, chorus in [*_passage_starts(structure), *((count + bar, None) for bar in range(0, len(after), 16))]:
        length = times[beat] - edges[max(starts)]
        has_room = beat in indices and min(length, duration - times[beat]) >= MIN_PASSAGE
        if has_room and (is_heard[beat] or length > MAX_PASSAGE):
            starts[indices[beat]] = chorus
    passages = [Passage(first, last, starts[first]) for first, last in pairwise([*starts, len(edges) - 1])]
    phrase_starts = [times[phrase.start] for phrase in structure.phrases if phrase.start in indices]
    return Rhythm(edges, np.r_[0, costs[kept], 0], energies, np.array([0, *phrase_starts]), passages)


def _metrical_costs(structure: SongStructure) -> np.ndarray:
    """The cost (beats,) of cutting on each beat, by its place in the bar and the phrase."""
    beats = structure.beats
    costs = np.where(beats.positions - 1 == beats.per_bar / 2, HALF_BAR_COST, BEAT_COST)
    for phrase in structure.phrases:
        downbeats = phrase.start + np.flatnonzero(beats.positions[phrase] == 1)
        costs[downbeats[::2]], costs[downbeats[1::2]] = EVEN_BAR_COST, BAR_COST
        costs[phrase.start] = PHRASE_COST
    return costs


def _passage_starts(structure: SongStructure) -> list[tuple[int, tuple[int, int] | None]]:
    """The first beat of each section and of every few phrases in it, each with its `Passage.chorus`."""
    loud = np.median([section.energy for section in structure.sections])
    starts: list[tuple[int, tuple[int, int] | None]] = []
    for kind, run in groupby(structure.sections, key=lambda section: section.kind):
        parts = [(phrase, section) for section in run for phrase in section.phrases[::MAX_SECTION_PHRASES]]
        for place, (phrase, section) in enumerate(parts):
            starts.append((structure.phrases[phrase].start, (kind, place) if section.energy >= loud else None))
    return starts
