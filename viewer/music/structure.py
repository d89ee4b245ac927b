"""The shape of a song, beat by beat: strengths, phrases of whole bars, and sections that may come back."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import scipy

from viewer.music.beats import Beats
from viewer.music.spectrum import FRAME_RATE, Spectrum

PHRASE_BEATS = 16  # at most, unless one bar is longer
LONGEST_SECTION = 4  # phrases
SHORTEST_SECTION = 6  # beats
SHORT_PHRASE = 1.1  # what an irregular phrase costs, against the novelty at its ends on its usual scale
NEW_SECTION = 0.72  # the distance from one phrase to the next that starts a section
SAME_SECTION = 0.62  # the distance within which a section is an earlier one again
QUIET = -16  # decibels below the song's loud parts at which the energy is 0
_BASS = 8  # bands, up to about 250 Hz


@dataclass(frozen=True)
class Section:
    phrases: range
    energy: float  # from 0 to 1
    kind: int  # sections that sound alike, as choruses do, have the same

    @property
    def letter(self) -> str:
        return chr(ord("A") + self.kind % 26) + str(self.kind // 26 or "")


@dataclass(frozen=True, eq=False)
class Structure:
    beats: Beats
    ends: np.ndarray  # (beats,) the time at which each beat gives way to the next
    strengths: np.ndarray  # (beats,) from 0 to 1: how hard the beat is struck, and its weight in the bar
    energies: np.ndarray  # (beats,) from 0 to 1, within this song
    bass: np.ndarray  # (beats,) from 0 to 1: the part of the attacks that is in the bass
    drive: np.ndarray  # (beats,) from 0 for legato to 1 for loud drums, alike in every song
    phrases: list[range]  # of beats
    sections: list[Section]

    def span(self, beats: range) -> tuple[float, float]:
        return float(self.beats.times[beats.start]), float(self.ends[beats.stop - 1])

    def section_span(self, section: Section) -> tuple[float, float]:
        return self.span(range(self.phrases[section.phrases[0]].start, self.phrases[section.phrases[-1]].stop))


def find_structure(spectrum: Spectrum, beats: Beats) -> Structure:
    """There must be two beats or more."""
    ends = np.append(beats.times[1:], 2 * beats.times[-1] - beats.times[-2])
    level = max(float(np.percentile(spectrum.bands.mean(axis=1), 90)), 1e-5)
    bands = np.log1p(spectrum.bands * (4 / level))
    attacks = np.maximum(bands[2:] - bands[:-2], 0) if len(bands) > 2 else 0 * bands

    def by_beat(values: np.ndarray) -> np.ndarray:
        first, last = (np.clip((times * FRAME_RATE).astype(int), 0, len(values)) for times in (beats.times, ends))
        sums = np.concatenate([0 * values[:1], values.cumsum(axis=0, dtype=float)])
        return (sums[last] - sums[first]) / np.maximum(last - first, 1)[:, None]

    timbre, rises = by_beat(bands), by_beat(attacks)
    struck = np.interp(
        beats.times * FRAME_RATE - 1, np.arange(len(attacks)), scipy.ndimage.maximum_filter1d(attacks.mean(axis=1), 5)
    )
    strengths = 0.6 * _share_of_peak(struck) + np.select([beats.positions == 1, beats.positions % 2 == 1], [0.4, 0.2])
    decibels = 20 * np.log10(
        _share_of_peak(scipy.ndimage.gaussian_filter1d(by_beat(spectrum.bands).mean(axis=1), 1)) + 1e-6
    )
    busy = _share_of_peak(scipy.ndimage.gaussian_filter1d(rises.mean(axis=1), 1))
    energies = 0.7 * np.clip(1 - decibels / QUIET, 0, 1) + 0.3 * busy
    energies = _with_contrast(energies)
    bass = rises[:, :_BASS].mean(axis=1) / (rises[:, :_BASS].mean(axis=1) + rises[:, _BASS:].mean(axis=1) + 1e-6)
    drive = np.clip(scipy.ndimage.gaussian_filter1d(rises[:, -12:].mean(axis=1), 2) / 0.1, 0, 1)

    chroma = by_beat(np.log1p(spectrum.pitches / level)).reshape(len(beats), -1, 12).sum(axis=1)
    colours = np.hstack([_scores(timbre.reshape(len(beats), -1, 4).mean(axis=2)), 0.7 * _scores(chroma, centred=True)])
    phrases = _phrases(beats, colours)
    return Structure(beats, ends, strengths, energies, bass, drive, phrases, _sections(phrases, colours, energies))


def _share_of_peak(values: np.ndarray) -> np.ndarray:
    return np.minimum(values / (np.percentile(values, 92) + 1e-9), 1)


def _with_contrast(energies: np.ndarray) -> np.ndarray:
    """A mastered song is loud throughout, so what differences it has are spread out."""
    low, high = np.percentile(energies, [20, 90])
    stretch = np.clip(0.5 / (high - low + 1e-6), 1, 2.2)
    return np.clip(np.maximum(high + (energies - high) * stretch, 0.45 * energies), 0, 1)


def _scores(values: np.ndarray, centred: bool = False) -> np.ndarray:
    """(beats, features) about their mean, with a typical row of length 1. `centred` leaves out each row's level."""
    values = values - values.mean(axis=0)
    values = values - centred * values.mean(axis=1, keepdims=True)
    return values / (np.percentile(np.linalg.norm(values, axis=1), 70) + 0.1)


def _phrases(beats: Beats, colours: np.ndarray) -> list[range]:
    """Regular phrases, except where a short one lets those after it start where the music changes."""
    downbeats = np.flatnonzero(beats.positions == 1)
    edges = np.union1d(downbeats if len(downbeats) else np.arange(0, len(beats), 4), [0, len(beats)])
    novelty = np.zeros(len(edges))
    for index, edge in enumerate(edges[1:-1], 1):
        for reach in (4, 16):
            novelty[index] += np.linalg.norm(
                colours[max(edge - reach, 0) : edge].mean(0) - colours[edge : edge + reach].mean(0)
            )
    usual, high = np.percentile(novelty, [50, 88])
    novelty = np.minimum((novelty - usual) / (high - usual + 0.1), 2.5)  # so that no one change sways the rest

    scores, origins = np.zeros(len(edges)), np.zeros(len(edges), int)
    for end in range(1, len(edges)):
        whole = _bars_in_phrase(int(edges[end] - edges[end - 1]))
        starts = np.arange(max(end - whole, 0), end)
        starts = starts[(edges[end] - edges[starts] <= PHRASE_BEATS) | (starts == end - 1)]
        is_short = (end - starts < whole) & (end < len(edges) - 1)
        options = scores[starts] - is_short * SHORT_PHRASE * np.where(starts == 0, 0.4, 2) - 0.3
        origins[end], scores[end] = starts[options.argmax()], options.max() + novelty[end]
    chosen = [len(edges) - 1]
    while chosen[-1]:
        chosen.append(origins[chosen[-1]])
    return [range(start, stop) for start, stop in pairwise(edges[chosen[::-1]].tolist())]


def _bars_in_phrase(per_bar: int) -> int:
    """Four bars of three, rather than five."""
    return 4 if per_bar == 3 else max(PHRASE_BEATS // per_bar, 1)


def _sections(phrases: list[range], colours: np.ndarray, energies: np.ndarray) -> list[Section]:
    colours = np.column_stack([colours, 1.2 * energies])
    means = np.array([colours[phrase].mean(axis=0) for phrase in phrases])
    starts = [0]
    for index in range(1, len(phrases)):
        if min(len(phrases[index]), phrases[index].start) < SHORTEST_SECTION:
            continue
        if np.linalg.norm(means[index] - means[starts[-1] : index].mean(axis=0)) > NEW_SECTION or (
            index - starts[-1] >= LONGEST_SECTION
        ):
            starts.append(index)
    sections, kinds = [], np.zeros((0, colours.shape[1]))
    for start, stop in pairwise([*starts, len(phrases)]):
        beats = slice(phrases[start].start, phrases[stop - 1].stop)
        distances = np.append(np.linalg.norm(kinds - colours[beats].mean(axis=0), axis=1), SAME_SECTION)
        if (kind := int(distances.argmin())) == len(kinds):
            kinds = np.vstack([kinds, colours[beats].mean(axis=0)])
        sections.append(Section(range(start, stop), float(energies[beats].mean()), kind))
    return sections
