"""The user's corrections to a song's beats: the editing operations, and the file in which the result is saved."""

import logging
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from viewer.errors import UserError
from viewer.music.beat_tracking import decode_beats
from viewer.music.beats import MAX_BAR_LENGTH, NO_BEATS, Beats
from viewer.music.song import Song
from viewer.music.sound import MAX_SONG_SECONDS
from viewer.storage.documents import DocumentFormat, ManagedDocument, from_table, to_table
from viewer.storage.folders import user_folder

log = logging.getLogger(__name__)

MIN_TEMPO, MAX_TEMPO = 20, 480  # bpm
MIN_TAPS = 4
TAP_TOLERANCE = 0.07  # seconds by which a person's taps are commonly early or late
FORMAT = DocumentFormat("beats", 1)

Correction = Callable[[Beats], Beats]


def apply_in_span(beats: Beats, span: tuple[float, float], correction: Correction) -> Beats:
    """Corrects only the beats in a `span` of seconds. Any that leave it, or crowd a beat outside it, are dropped."""
    is_before, is_after = beats.times < span[0], beats.times > span[1]
    inside = correction(_select(beats, ~is_before & ~is_after))
    margin = inside.period / 2 if len(inside) > 1 else 0.1
    start = max(span[0], beats.times[is_before].max(initial=-np.inf) + margin)
    end = min(span[1], beats.times[is_after].min(initial=np.inf) - margin)
    inside = _select(inside, (inside.times >= start) & (inside.times <= end))
    parts = [_select(beats, is_before), inside, _select(beats, is_after)]
    result = Beats(np.concatenate([part.times for part in parts]), np.concatenate([part.positions for part in parts]))
    if len(result) < 2:
        raise UserError("That would leave fewer than two beats. Tap along to make some.")
    return result


def shift_beats(beats: Beats, seconds: float) -> Beats:
    return Beats(beats.times + seconds, beats.positions)


def shift_to_offbeat(beats: Beats) -> Beats:
    """Moves every beat half a beat later."""
    return Beats(_times_at(beats, np.arange(len(beats)) + 0.5), beats.positions)


def halve_tempo(beats: Beats) -> Beats:
    """Drops every other beat, and keeps the first downbeat."""
    first = _first_downbeat(beats)
    return _group_in_bars(_times_at(beats, np.arange(first % 2, len(beats), 2)), first // 2, beats.per_bar)


def double_tempo(beats: Beats) -> Beats:
    """Adds a beat halfway after each, and keeps the first downbeat."""
    return _group_in_bars(_times_at(beats, np.arange(0, len(beats), 0.5)), 2 * _first_downbeat(beats), beats.per_bar)


def set_downbeat(beats: Beats, time: float, per_bar: int) -> Beats:
    """Regroups the beats in bars of `per_bar`, so that one bar starts on the beat nearest to `time`."""
    _check_count(beats)
    return _group_in_bars(beats.times, int(np.abs(beats.times - time).argmin()), per_bar)


def fit_to_taps(beats: Beats, taps: Sequence[float], activations: np.ndarray, duration: float) -> Beats:
    """Makes new beats with the tempo and phase of the tapped times. The first tap is a downbeat.

    The song's `activations`, if it has any, are decoded again at that tempo. If the taps keep a steady phase against
    the result, the new beats follow it, and so follow the song's drift. Otherwise their tempo is constant.
    """
    intervals = np.diff(taps)
    steps = np.maximum(np.round(intervals / max(float(np.median(intervals)), 1e-3)), 1)  # over 1 after a missed tap
    period, start = np.polyfit(np.append(0, steps.cumsum()), taps, 1)
    _check_tempo(period)
    times = np.arange(start % period, duration, period)
    if len(activations) and len(tracked := decode_beats(activations[:, 0], period)) > 1:
        mean_phasor = np.exp(2j * np.pi * np.interp(taps, tracked, np.arange(len(tracked)))).mean()
        if abs(mean_phasor) > 0.7:
            phase = np.angle(mean_phasor) / (2 * np.pi)
            snapped = round(2 * phase) / 2  # to the beat or the offbeat
            phase = snapped if abs(phase - snapped) * period < TAP_TOLERANCE else phase
            times = _times_at(Beats(tracked, np.ones(len(tracked), int)), np.arange(len(tracked)) + phase % 1)
    return set_downbeat(Beats(times, np.ones(len(times), int)), taps[0], beats.per_bar)


def _select(beats: Beats, mask: np.ndarray) -> Beats:
    return Beats(beats.times[mask], beats.positions[mask])


def _times_at(beats: Beats, indices: np.ndarray) -> np.ndarray:
    """The times at fractional beat indices, up to one beat past the last."""
    _check_count(beats)
    return np.interp(indices, np.arange(len(beats) + 1), [*beats.times, 2 * beats.times[-1] - beats.times[-2]])


def _first_downbeat(beats: Beats) -> int:
    _check_count(beats)
    return int((beats.positions == 1).argmax())


def _group_in_bars(times: np.ndarray, downbeat_index: int, per_bar: int) -> Beats:
    beats = Beats(times, (np.arange(len(times)) - downbeat_index) % per_bar + 1)
    _check_count(beats)
    _check_tempo(beats.period)
    return beats


def _check_count(beats: Beats) -> None:
    if len(beats) < 2:
        raise UserError("There are too few beats here to correct. Tap along, or loop a longer part.")


def _check_tempo(period: float) -> None:
    if not 60 / MAX_TEMPO <= period <= 60 / MIN_TEMPO:
        raise UserError(f"The tempo must stay between {MIN_TEMPO} and {MAX_TEMPO} beats a minute.")


@dataclass(frozen=True)
class StoredBeats:
    """Corrected beats as a document holds them: the result and not the edits, which a new tracker would spoil."""

    times: tuple[float, ...]
    positions: tuple[int, ...]
    song: str = ""  # the title, only for a person who reads the file

    def __post_init__(self) -> None:
        are_rising = all(np.diff([-1e-9, *self.times, MAX_SONG_SECONDS + 1]) > 0)
        are_in_bars = all(1 <= position <= MAX_BAR_LENGTH for position in self.positions)
        if not (are_rising and are_in_bars and len(self.positions) == len(self.times)):
            raise UserError("the beats need rising times, each with a position in its bar. Correct or delete them.")

    @classmethod
    def from_beats(cls, beats: Beats, song: str = "") -> "StoredBeats":
        return cls(tuple(beats.times.round(5).tolist()), tuple(beats.positions.tolist()), song)

    def to_beats(self) -> Beats:
        return Beats(np.array(self.times), np.array(self.positions)) if self.times else NO_BEATS


def load_saved_beats(song: Song) -> Beats:
    """Reads a song's corrected beats. Returns `NO_BEATS` if there are none or, with a warning, if they are damaged."""
    try:
        return _beats_document(song).read() or NO_BEATS
    except UserError as error:
        log.warning(f"{error} Your corrections to {song.title} are not used.")
        return NO_BEATS


def are_beats_saved(song: Song, beats: Beats) -> bool:
    """Whether `beats` equal those that are saved for the song now. An unusable file counts as `NO_BEATS`."""
    saved = NO_BEATS
    with suppress(UserError):
        saved = _beats_document(song).read() or NO_BEATS
    return StoredBeats.from_beats(saved) == StoredBeats.from_beats(beats)


def save_beats(song: Song, beats: Beats) -> None:
    """Saves a song's corrected beats. `NO_BEATS` deletes them."""
    title = song.title if song.title.isprintable() else ""
    _beats_document(song).write(to_table(StoredBeats.from_beats(beats, title)) if len(beats) else None)


def _beats_document(song: Song) -> ManagedDocument[Beats]:
    """The file of a song's corrected beats. It is named by the song's content, so a renamed song keeps it."""
    path = user_folder("config") / "beats" / f"{song.identity}.toml"
    return ManagedDocument(FORMAT, path, lambda table: from_table(StoredBeats, table, Path()).to_beats())
