"""Divides a song into the phrases and counts that it is danced on.

A count is a dancer's beat. It is one beat of the music, unless that is too quick or too slow to dance to.
"""

import logging
from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from scenes.dancer.counting import bar_weights
from viewer.errors import UserError
from viewer.music.beats import Beats
from viewer.music.listening import song_structure
from viewer.music.song import Song
from viewer.music.structure import STEADY_TEMPO, SongSection, SongStructure
from viewer.progress import Progress

log = logging.getLogger(__name__)

MIN_PERIOD, MAX_PERIOD = 60 / 161, 60 / 56  # seconds that a count may last, through most of a song
PERIOD_TOLERANCE = 1.15  # the factor by which one phrase may pass those before it is counted differently
MIN_PHRASE_COUNTS = 4  # a phrase this short absorbs the next, and a shorter one joins the one before
MIN_LAST_PHRASE_COUNTS = 8  # which leaves room for an ending


@dataclass(frozen=True, eq=False)
class Phrase:
    """The music of one phrase, count by count. Its length is its number of counts."""

    times: np.ndarray  # (counts + 1,) seconds at which each count starts, and the last one ends
    weights: np.ndarray  # (counts,) in the bar; see `bar_weights`
    section: SongSection
    strengths: np.ndarray  # (counts,) from 0 to 1: how hard the beat is struck, and its weight in the bar
    energies: np.ndarray  # (counts,) from 0 to 1, within this song
    bass: np.ndarray  # (counts,) from 0 to 1: the fraction of the attacks that is in the bass
    drive: np.ndarray  # (counts,) from 0 for legato to 1 for loud drums, alike in every song
    numbers: np.ndarray  # (counts,) since the "one" of their eight, or their six in a waltz; negative in a pickup
    is_stopped: np.ndarray  # (counts,) True where the band stops for a moment
    is_over: np.ndarray  # (counts,) True from the song's last hit on
    beats_per_count: float  # 2 in a quick song, 3 in a quick waltz, and a half in a very slow one

    def __len__(self) -> int:
        return len(self.weights)

    @property
    def is_half_time(self) -> bool:
        """Whether a count is two beats, so that the music has a beat halfway through each."""
        return self.beats_per_count == 2

    @property
    def pickup(self) -> int:
        """The counts before its first "one"."""
        return -int(self.numbers[0])


class _CountGroup(NamedTuple):
    """The counts of one phrase."""

    starts: np.ndarray  # (counts,) in beats, which may be fractional
    section: SongSection
    pickup: int = 0  # counts before the phrase proper


def find_phrases(song: Song, progress: Progress, min_duration: float = 0.0) -> list[Phrase]:
    """The phrases of `song` up to its last sound, or through `min_duration` seconds if that is later."""
    if song.sound is None:
        raise UserError("The dancer needs a song. Give one with --music.")
    beats = song.beats
    if len(beats) < 2:
        log.warning(f"No beat can be heard in {song.title}, so the dancer keeps a steady {STEADY_TEMPO} bpm.")
        beats = Beats.from_tempo(2, STEADY_TEMPO, 4)
    structure = song_structure(song.sound, beats, progress, min_duration)
    beat_times = np.append(structure.beats.times, structure.ends[-1])

    groups = _group_counts(structure, beat_times, beats)
    ends = [group.starts[0] for group in groups[1:]] + [len(beat_times) - 1]
    return [_build_phrase(structure, beat_times, group, end) for group, end in zip(groups, ends, strict=True)]


def count_times(phrases: Sequence[Phrase]) -> np.ndarray:
    """The times (counts + 1,) at which each count of the song starts, and the last one ends."""
    return np.concatenate([phrases[0].times[:1], *(phrase.times[1:] for phrase in phrases)])


def phrase_at(phrases: Sequence[Phrase], time: float) -> int:
    """The index of the phrase at song `time`. Beyond either end it is that of the nearest."""
    return bisect_right(phrases, time + 1e-6, lo=1, key=lambda phrase: phrase.times[0]) - 1


def _group_counts(structure: SongStructure, beat_times: np.ndarray, beats: Beats) -> list[_CountGroup]:
    """The counts of each phrase. Phrases that are too short are merged."""
    usual_stride = _beats_per_count(beats.period, beats.per_bar)
    groups: list[_CountGroup] = []
    for section in structure.sections:
        for span in (structure.phrases[index] for index in section.phrases):
            period = (beat_times[span.stop] - beat_times[span.start]) / len(span)
            is_usual = MIN_PERIOD / PERIOD_TOLERANCE < period * usual_stride < MAX_PERIOD * PERIOD_TOLERANCE
            stride = usual_stride if is_usual else _beats_per_count(period, beats.per_bar)
            starts = span.start + stride * np.arange(int(len(span) / stride + 0.3))
            if groups and len(starts) < MIN_PHRASE_COUNTS:
                groups[-1] = groups[-1]._replace(starts=np.append(groups[-1].starts, starts))
            elif groups and (pickup := len(groups[-1].starts)) <= MIN_PHRASE_COUNTS:
                groups[-1] = _CountGroup(np.append(groups[-1].starts, starts), section, pickup)
            else:
                groups.append(_CountGroup(starts, section))
    if len(groups) > 1 and len(groups[-1].starts) < MIN_LAST_PHRASE_COUNTS:
        groups[-2:] = [groups[-2]._replace(starts=np.append(groups[-2].starts, groups[-1].starts))]
    return groups if len(groups[0].starts) else [groups[0]._replace(starts=np.zeros(1))]


def _beats_per_count(period: float, per_bar: int) -> float:
    """The power of two that brings a beat of `period` seconds within the limits of a count.

    A quick waltz is instead danced on every beat, until it is quick enough for one count a bar.
    """
    if period >= MIN_PERIOD:
        return 2.0 ** min(np.floor(np.log2(MAX_PERIOD / period)), 0)
    if per_bar == 3:
        return 3 if 3 * period < MAX_PERIOD else 1
    return 2.0 ** np.ceil(np.log2(MIN_PERIOD / period))


def _build_phrase(structure: SongStructure, beat_times: np.ndarray, group: _CountGroup, end: float) -> Phrase:
    """The phrase of a `group` of counts, the last of which lasts until the beat `end`."""
    beats, is_on_beat = group.starts.astype(int), group.starts % 1 == 0
    weights = bar_weights(structure.beats.positions[beats] - 1, structure.beats.per_bar) * is_on_beat
    one, stride = group.pickup + int(weights[group.pickup :].argmax()), np.median(np.diff(group.starts, append=end))
    if stride > 1:  # in half time, two or four of the music's bars make one
        weights = bar_weights((np.arange(len(beats)) - one) % 4, 4)
    last_hit = np.inf if structure.last_hit is None else structure.last_hit
    return Phrase(
        np.interp(np.append(group.starts, end), np.arange(len(beat_times)), beat_times),
        weights,
        group.section,
        structure.strengths[beats] * np.where(is_on_beat, 1, 0.3),
        structure.energies[beats],
        structure.bass[beats],
        structure.drive[beats],
        numbers=_number_counts(weights, one),
        is_stopped=np.isin(beats, [beat for stop in structure.stops for beat in stop]),
        is_over=np.append(group.starts[1:], end) > last_hit,
        beats_per_count=float(stride),
    )


def _number_counts(weights: np.ndarray, one: int) -> np.ndarray:
    """Numbers the counts from the count `one`, starting again after as many whole bars as fit in eight."""
    counts, downbeats = np.arange(len(weights)), one + np.flatnonzero(weights[one:] == 1)
    bar = np.median(np.diff(downbeats)) if len(downbeats) > 1 else 4
    ones = np.union1d(one, downbeats[:: max(int(8 // bar), 1)])
    return counts - ones[np.maximum(np.searchsorted(ones, counts, "right") - 1, 0)]
