"""The counts that a song is danced on: its beats, or every other one if it is very fast, from start to end."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from scenes.dancer.marks import bar_weights
from viewer.errors import UserError
from viewer.music.beats import Beats, extend_beats
from viewer.music.listening import audible_span, song_spectrogram
from viewer.music.song import Song
from viewer.music.structure import SongSection, SongStructure, find_structure
from viewer.progress import Progress

log = logging.getLogger(__name__)

QUICKEST, SLOWEST = 60 / 161, 60 / 56  # seconds a count, through most of a song
LEEWAY = 1.15  # by which one phrase may pass those before its counts change
STEADY_TEMPO = 100  # beats a minute, for a sound that has none
SHORTEST_PHRASE = 4  # counts; one this short takes in the next, and a shorter one joins the last
LAST_PHRASE = 8  # counts at least, which leaves room for an ending
LAST_SOUND = 0.04  # of the loud parts
RING_OUT = 2.2  # seconds that the dance goes on after that, for its bow


@dataclass(frozen=True, eq=False)
class Phrase:
    """The music of one phrase, count by count. `Structure` describes the last four fields."""

    times: np.ndarray  # (counts + 1,) seconds at which each count starts, and the last one ends
    weights: np.ndarray  # (counts,) in the bar; 1 on a downbeat
    section: SongSection
    strengths: np.ndarray
    energies: np.ndarray
    bass: np.ndarray
    drive: np.ndarray

    def __len__(self) -> int:
        return len(self.weights)


def count_song(song: Song, progress: Progress, lasts: float = 0.0) -> list[Phrase]:
    """Up to its last sound, or through the time `lasts` if that is later."""
    if song.sound is None:
        raise UserError("The dancer needs a song. Give one with --music.")
    spectrum = song_spectrogram(song.sound, progress)
    beats = song.beats
    if len(beats) < 2:
        log.warning(f"No beat can be heard in {song.title}, so the dancer keeps a steady {STEADY_TEMPO} bpm.")
        beats = Beats.from_tempo(2, STEADY_TEMPO, 4)
    end = min((audible_span(spectrum, LAST_SOUND) or (0, np.inf))[1] + RING_OUT, song.duration)
    if lasts:
        end = max(end, min(lasts, song.duration) + beats.period / 2)
    structure = find_structure(spectrum, extend_beats(beats, end))
    edges = np.append(structure.beats.times, structure.ends[-1])

    usual = _stride(beats.period, beats.per_bar)
    groups: list[tuple[np.ndarray, SongSection]] = []
    for section in structure.sections:
        for span in (structure.phrases[index] for index in section.phrases):
            period = (edges[span.stop] - edges[span.start]) / len(span)
            stride = usual if QUICKEST / LEEWAY < period * usual < SLOWEST * LEEWAY else _stride(period, beats.per_bar)
            starts = span.start + stride * np.arange(int(len(span) / stride + 0.3))
            if groups and (len(groups[-1][0]) <= SHORTEST_PHRASE or len(starts) < SHORTEST_PHRASE):
                groups[-1] = (np.append(groups[-1][0], starts), groups[-1][1])
            else:
                groups.append((starts, section))
    if len(groups) > 1 and len(groups[-1][0]) < LAST_PHRASE:
        groups[-2:] = [(np.append(groups[-2][0], groups[-1][0]), groups[-2][1])]
    if not len(groups[0][0]):
        groups = [(np.zeros(1), groups[0][1])]
    stops = [starts[0] for starts, _ in groups[1:]] + [len(edges) - 1]
    return [
        _phrase(structure, edges, np.append(starts, stop), section)
        for (starts, section), stop in zip(groups, stops, strict=True)
    ]


def count_times(phrases: Sequence[Phrase]) -> np.ndarray:
    """(counts + 1,) at which each count of the song starts, and the last one ends."""
    return np.concatenate([phrases[0].times[:1], *(phrase.times[1:] for phrase in phrases)])


def _stride(period: float, per_bar: int) -> float:
    """Beats in a count. A quick waltz is danced on every beat until it is quick enough for one count a bar."""
    if per_bar == 3 and period < QUICKEST:
        return 3 if 3 * period < SLOWEST else 1
    return 2.0 ** (
        np.ceil(np.log2(QUICKEST / period)) if period < QUICKEST else min(np.floor(np.log2(SLOWEST / period)), 0)
    )


def _phrase(structure: SongStructure, edges: np.ndarray, places: np.ndarray, section: SongSection) -> Phrase:
    """`places` are the edges of its counts, in beats."""
    beats, is_whole = places[:-1].astype(int), places[:-1] % 1 == 0
    weights = bar_weights(structure.beats.positions[beats] - 1, structure.beats.per_bar)
    if len(beats) > 1 and beats[1] - beats[0] > 1:  # in half time, two or four of the music's bars make one
        weights = bar_weights((np.arange(len(beats)) - weights.argmax()) % 4, 4)
    return Phrase(
        np.interp(places, np.arange(len(edges)), edges),
        weights * is_whole,
        section,
        structure.strengths[beats] * np.where(is_whole, 1, 0.3),
        *(values[beats] for values in (structure.energies, structure.bass, structure.drive)),
    )
