"""Structure analysis: beat-synchronous features, phrases of whole bars, and sections labelled by similarity."""

import math
from dataclasses import dataclass, field
from itertools import pairwise

import numpy as np
import scipy

from viewer.music.beats import Beats
from viewer.music.form import SectionLabel, find_last_hit, find_stops, label_sections
from viewer.music.spectrogram import FRAME_RATE, Spectrogram

MAX_PHRASE_BEATS = 16  # unless one bar is longer
MAX_SECTION_PHRASES = 4
MIN_SECTION_BEATS = 6
SHORT_PHRASE_COST = 1.1  # in units of normalised novelty
NEW_SECTION_DISTANCE = 0.72  # in feature space; a phrase further than this from its section starts a new one
SAME_SECTION_DISTANCE = 0.62  # a section nearer than this to an earlier one is a repeat of it
ZERO_ENERGY_DB = -16  # the level, relative to the song's loud parts, that adds nothing to the energy
STEADY_TEMPO = 100  # beats a minute, where there is no beat to be heard
_ATTACK_FRAMES = np.arange(-14, 6)  # from a beat: the first half are before its attack, which may be a little early
_BASS_BANDS = 8  # up to about 250 Hz


@dataclass(frozen=True)
class SongSection:
    """A run of phrases that sound alike, such as a verse or a chorus."""

    phrases: range  # indices into `SongStructure.phrases`
    energy: float  # from 0 to 1
    kind: int  # a number that repeated sections share, from 0
    label: SectionLabel = "verse"

    @property
    def letter(self) -> str:
        """The kind as text: A to Z, then A1 and so on."""
        return chr(ord("A") + self.kind % 26) + str(self.kind // 26 or "")


@dataclass(frozen=True, eq=False)
class SongStructure:
    """A song's features for each beat, its phrases and its sections."""

    beats: Beats
    ends: np.ndarray  # (beats,) the time at which each beat ends and the next starts
    strengths: np.ndarray  # (beats,) from 0 to 1: the onset strength at the beat, plus its metrical weight
    energies: np.ndarray  # (beats,) from 0 to 1: loudness and onset density, relative to this song
    bass: np.ndarray  # (beats,) from 0 to 1: the fraction of the onset strength that is in the bass
    drive: np.ndarray  # (beats,) percussiveness, from 0 for legato to 1 for loud drums, comparable between songs
    phrases: list[range]  # beat indices
    sections: list[SongSection]
    stops: list[range] = field(default_factory=list)  # beat indices; see `find_stops`
    last_hit: int | None = None  # the index of the beat on which the music ends

    def section_span(self, section: SongSection) -> tuple[float, float]:
        """A section's start and end, in seconds."""
        first, last = self.phrases[section.phrases[0]], self.phrases[section.phrases[-1]]
        return float(self.beats.times[first.start]), float(self.ends[last.stop - 1])


def find_structure(spectrogram: Spectrogram, beats: Beats) -> SongStructure:
    """Analyses a song whose beats are known. Needs two beats."""
    ends = np.append(beats.times[1:], 2 * beats.times[-1] - beats.times[-2])
    level = max(float(np.percentile(spectrogram.bands.mean(axis=1), 90)), 1e-5)
    bands = np.log1p(spectrogram.bands * (4 / level))
    flux = np.maximum(bands[2:] - bands[:-2], 0) if len(bands) > 2 else 0 * bands

    def beat_means(values: np.ndarray) -> np.ndarray:
        first, last = (np.clip((times * FRAME_RATE).astype(int), 0, len(values)) for times in (beats.times, ends))
        sums = np.concatenate([0 * values[:1], values.cumsum(axis=0, dtype=float)])
        return (sums[last] - sums[first]) / np.maximum(last - first, 1)[:, None]

    onset_peaks = scipy.ndimage.maximum_filter1d(flux.mean(axis=1), 5)
    beat_onsets = np.interp(beats.times * FRAME_RATE - 1, np.arange(len(flux)), onset_peaks)
    metrical_weights = np.select([beats.positions == 1, beats.positions % 2 == 1], [0.4, 0.2])
    strengths = 0.6 * _fraction_of_peak(beat_onsets) + metrical_weights

    beat_flux = beat_means(flux)
    loudness = _fraction_of_peak(scipy.ndimage.gaussian_filter1d(beat_means(spectrogram.bands).mean(axis=1), 1))
    decibels = 20 * np.log10(loudness + 1e-6)
    onset_density = _fraction_of_peak(scipy.ndimage.gaussian_filter1d(beat_flux.mean(axis=1), 1))
    energies = _expand_contrast(0.7 * np.clip(1 - decibels / ZERO_ENERGY_DB, 0, 1) + 0.3 * onset_density)
    bass_flux, other_flux = beat_flux[:, :_BASS_BANDS].mean(axis=1), beat_flux[:, _BASS_BANDS:].mean(axis=1)
    bass = bass_flux / (bass_flux + other_flux + 1e-6)
    drive = np.clip(scipy.ndimage.gaussian_filter1d(beat_flux[:, -12:].mean(axis=1), 2) / 0.1, 0, 1)

    timbre = beat_means(bands).reshape(len(beats), -1, 4).mean(axis=2)
    chroma = beat_means(np.log1p(spectrogram.pitches / level)).reshape(len(beats), -1, 12).sum(axis=1)
    features = np.hstack([_standardise(timbre), 0.7 * _standardise(chroma, centre_rows=True)])
    phrases = _find_phrases(beats, features)
    sections = _find_sections(phrases, features, energies)
    levels, attacks = _levels_and_attacks(spectrogram, beats.times)
    last_hit = find_last_hit(beats.positions, levels, attacks)
    stops = find_stops(levels[: last_hit + 1])
    return SongStructure(beats, ends, strengths, energies, bass, drive, phrases, sections, stops, last_hit)


def steady_structure(duration: float) -> SongStructure:
    """A stand-in where there is no music: one section of regular phrases at half energy, with silent beats."""
    count = max(math.ceil(duration * STEADY_TEMPO / 60), 2)
    beats, zeros = Beats.from_tempo(count, STEADY_TEMPO, 4), np.zeros(count)
    phrases = [range(start, min(start + MAX_PHRASE_BEATS, count)) for start in range(0, count, MAX_PHRASE_BEATS)]
    sections = [SongSection(range(len(phrases)), 0.5, 0)]
    return SongStructure(beats, beats.times + beats.period, zeros, zeros + 0.5, zeros, zeros, phrases, sections)


def _levels_and_attacks(spectrogram: Spectrogram, times: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """In decibels (beats,): the greatest level from each beat to the next, and the rise in level on it."""
    decibels = 20 * np.log10(spectrogram.bands.mean(axis=1) + 1e-6)
    frames = np.clip((times * FRAME_RATE).astype(int)[:, None] + _ATTACK_FRAMES, 0, len(decibels) - 1)
    before, during = np.split(frames, 2, axis=1)
    attacks = decibels[during].max(axis=1) - np.median(decibels[before], axis=1)
    return np.maximum.reduceat(decibels, during[:, 0]), attacks


def _fraction_of_peak(values: np.ndarray) -> np.ndarray:
    return np.minimum(values / (np.percentile(values, 92) + 1e-9), 1)


def _expand_contrast(energies: np.ndarray) -> np.ndarray:
    """Widens the range of the energies, since a mastered song is loud throughout."""
    low, high = np.percentile(energies, [20, 90])
    gain = np.clip(0.5 / (high - low + 1e-6), 1, 2.2)
    return np.clip(np.maximum(high + (energies - high) * gain, 0.45 * energies), 0, 1)


def _standardise(values: np.ndarray, centre_rows: bool = False) -> np.ndarray:
    """Centres the columns of (beats, features), and the rows too if asked. Scales a typical row to length 1."""
    values = values - values.mean(axis=0)
    values = values - centre_rows * values.mean(axis=1, keepdims=True)
    return values / (np.percentile(np.linalg.norm(values, axis=1), 70) + 0.1)


def _find_phrases(beats: Beats, features: np.ndarray) -> list[range]:
    """Finds regular phrases by dynamic programming. One is cut short if that aligns the next with novelty."""
    downbeats = np.flatnonzero(beats.positions == 1)
    barlines = np.union1d(downbeats if len(downbeats) else np.arange(0, len(beats), 4), [0, len(beats)])
    novelty = np.zeros(len(barlines))
    for index, beat in enumerate(barlines[1:-1], 1):
        for width in (4, 16):
            before, after = features[max(beat - width, 0) : beat], features[beat : beat + width]
            novelty[index] += np.linalg.norm(before.mean(0) - after.mean(0))
    median, high = np.percentile(novelty, [50, 88])
    novelty = np.minimum((novelty - median) / (high - median + 0.1), 2.5)  # capped, so that no one change dominates

    scores, backpointers = np.zeros(len(barlines)), np.zeros(len(barlines), int)
    for end in range(1, len(barlines)):
        per_bar = int(barlines[end] - barlines[end - 1])
        regular_bars = 4 if per_bar == 3 else max(MAX_PHRASE_BEATS // per_bar, 1)  # four bars of three, not five
        starts = np.arange(max(end - regular_bars, 0), end)
        starts = starts[(barlines[end] - barlines[starts] <= MAX_PHRASE_BEATS) | (starts == end - 1)]
        is_short = (end - starts < regular_bars) & (end < len(barlines) - 1)
        candidates = scores[starts] - is_short * SHORT_PHRASE_COST * np.where(starts == 0, 0.4, 2) - 0.3
        backpointers[end], scores[end] = starts[candidates.argmax()], candidates.max() + novelty[end]
    path = [len(barlines) - 1]
    while path[-1]:
        path.append(backpointers[path[-1]])
    return [range(start, stop) for start, stop in pairwise(barlines[path[::-1]].tolist())]


def _find_sections(phrases: list[range], features: np.ndarray, energies: np.ndarray) -> list[SongSection]:
    """Groups phrases into sections greedily. Each is of the nearest earlier kind, or a new one."""
    features = np.column_stack([features, 1.2 * energies])
    means = np.array([features[phrase].mean(axis=0) for phrase in phrases])
    starts = [0]
    for index in range(1, len(phrases)):
        if min(len(phrases[index]), phrases[index].start) < MIN_SECTION_BEATS:
            continue
        distance = np.linalg.norm(means[index] - means[starts[-1] : index].mean(axis=0))
        if distance > NEW_SECTION_DISTANCE or index - starts[-1] >= MAX_SECTION_PHRASES:
            starts.append(index)
    runs = [range(start, stop) for start, stop in pairwise([*starts, len(phrases)])]
    spans = [range(phrases[run[0]].start, phrases[run[-1]].stop) for run in runs]
    kinds, prototypes = [], np.zeros((0, features.shape[1]))  # the features of the first section of each kind
    for span in spans:
        mean = features[span].mean(axis=0)
        kinds.append(int(np.append(np.linalg.norm(prototypes - mean, axis=1), SAME_SECTION_DISTANCE).argmin()))
        if kinds[-1] == len(prototypes):
            prototypes = np.vstack([prototypes, mean])
    levels = [float(energies[span].mean()) for span in spans]
    labels = label_sections(np.array(levels), np.array([len(span) for span in spans]), np.array(kinds))
    return list(map(SongSection, runs, levels, kinds, labels))
