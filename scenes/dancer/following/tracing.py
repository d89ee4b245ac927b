"""Traces a video through the library, and counts the takes that it finds as the video's song is counted."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np

from scenes.dancer.counts import Phrase, count_times
from scenes.dancer.following.archive import NO_TAKE, Archive
from scenes.dancer.following.search import SAMPLE_RATE, Piece, Search
from scenes.dancer.following.sketches import sketch_of_track
from scenes.dancer.footage.track import Track
from scenes.dancer.marks import LONGEST_SEGMENT
from scenes.dancer.matching import NOWHERE
from scenes.dancer.repertoire import Repertoire
from viewer.math.filters import gaussian_smooth, true_runs
from viewer.math.ground import to_ground
from viewer.motion.humanoid import TOES
from viewer.progress import Progress

EVENING = 0.25  # seconds over which a piece's changes of speed are evened out
LONGEST_GAP = 1.2  # seconds through which a piece goes on unseen, since other moves would only be a twitch
NEARBY = 1.0  # seconds; so near a rejected moment of a take, another is the same move
REMEMBERED = 4  # re-rolls of one phrase, after which its first match may come back


@dataclass(frozen=True, eq=False)
class Trace:
    repertoire: Repertoire  # with a reading for each piece after its own
    marks: np.ndarray  # (counts,) of that, for each count of the song; NOWHERE if the video does not show it


def followed_counts(track: Track, times: np.ndarray) -> np.ndarray:
    """(counts,) between `times`: those in which the dancer is mostly seen, and brief gaps beside them."""
    trust = _trust(track)
    edges, totals = _edges(times, len(trust)), np.append(0, trust.cumsum())
    is_seen, is_shown = np.diff(totals[edges]) > np.diff(edges) / 2, np.diff(edges) > 0
    for first, stop in true_runs(is_shown & ~is_seen) if is_seen.any() else ():
        is_seen[first:stop] = edges[stop] - edges[first] <= LONGEST_GAP * SAMPLE_RATE
    return is_seen


def trace(
    track: Track, repertoire: Repertoire, phrases: Sequence[Phrase], rerolls: Counter[int], progress: Progress
) -> Trace:
    """A re-rolled phrase gets its next best match."""
    times, trust, archive = count_times(phrases), _trust(track), Archive.of(repertoire, progress)
    samples, edges = sketch_of_track(track, np.arange(len(trust)) / SAMPLE_RATE), _edges(times, len(trust))
    search, is_followed = Search(archive), followed_counts(track, times)
    pieces: list[Piece] = []
    owners, moments = np.full(len(is_followed), -1), np.zeros(len(samples), int)  # each count's piece; each sample's

    def match(counts: np.ndarray, barred: np.ndarray) -> None:
        for first, stop in true_runs(counts):
            found = search.pieces(
                samples, trust, edges[first : stop + 1], barred,
                lambda count: progress("Matching the video", (first + count) / len(counts)),  # noqa: B023
            )  # fmt: skip
            for piece in found:
                if (archive.moments["take"][piece.moments] == NO_TAKE).any():  # no take lasts as long as the count
                    continue
                own = range(first + piece.counts.start, first + piece.counts.stop)
                owners[own], moments[edges[own.start] : edges[own.stop]] = len(pieces), piece.moments
                pieces.append(Piece(own, piece.moments, piece.yaw))

    match(is_followed, np.zeros(len(archive), bool))
    phrase_of = np.repeat(np.arange(len(phrases)), [len(phrase) for phrase in phrases])
    for phrase, rolls in sorted(rerolls.items()):
        counts, barred = is_followed & (phrase_of == phrase), np.zeros(len(archive), bool)
        for _ in range(rolls % (REMEMBERED + 1)):
            barred |= _near(archive, moments[edges[0] : edges[-1]][np.repeat(counts, np.diff(edges))])
            match(counts, barred)

    load = cache(lambda take: repertoire.takes[take].load())
    readings, yaws, marks = [repertoire.marks], [np.full(len(repertoire.marks), np.nan)], np.full(len(owners), NOWHERE)
    for number, piece in enumerate(pieces):
        if len(counts := np.flatnonzero(owners == number)):
            marks[counts] = sum(map(len, readings)) + counts - piece.counts.start
            found, own = archive.moments[piece.moments], times[piece.counts.start : piece.counts.stop + 1]
            reading = _reading(repertoire, found, edges[piece.counts.start] / SAMPLE_RATE, own)
            toes = load(found["take"][0]).at(reading["time"]).world_positions()[:, TOES].mean(axis=1)
            reading["anchor"] = to_ground(toes * (-1 if found["mirrored"][0] else 1, 1, 1))
            readings.append(reading)
            yaws.append(np.full(len(reading), piece.yaw))
    return Trace(Repertoire(repertoire.takes, np.concatenate(readings), repertoire.in_style, np.hstack(yaws)), marks)


def _trust(track: Track) -> np.ndarray:
    """(samples,) 1 where the frame is kept."""
    return track.kept[np.arange(0, len(track.kept), track.fps / SAMPLE_RATE).astype(int)].astype(np.float32)


def _edges(times: np.ndarray, samples: int) -> np.ndarray:
    return np.clip(np.round(times * SAMPLE_RATE).astype(int), 0, samples)


def _near(archive: Archive, rejected: np.ndarray) -> np.ndarray:
    moments, near = archive.moments, np.zeros(len(archive), bool)
    for moment in moments[rejected[:: SAMPLE_RATE // 2]]:
        near |= (moments["take"] == moment["take"]) & (np.abs(moments["time"] - moment["time"]) < NEARBY)
    return near


def _reading(repertoire: Repertoire, found: np.ndarray, start: float, times: np.ndarray) -> np.ndarray:
    """Marks at the song `times`, of the moments that were `found` for the samples from the song time `start`.

    What only matters for a join to the dancer's own moves is borrowed from the take's nearest marks.
    """
    sampled, marks = start + np.arange(len(found)) / SAMPLE_RATE, repertoire.marks
    seconds = times + np.interp(times, sampled, gaussian_smooth(found["time"] - sampled, EVENING * SAMPLE_RATE))
    own = np.flatnonzero((marks["take"] == found["take"][0]) & (marks["mirrored"] == found["mirrored"][0]))
    reading = marks[own[np.abs(marks["time"][own] - seconds[:, None]).argmin(axis=1)]]
    reading["time"], reading["seconds"] = seconds, np.pad(np.diff(seconds), (0, 1), "edge")
    reading["room"], reading["is_break"] = np.minimum(np.arange(len(times))[::-1], LONGEST_SEGMENT), True
    reading["heading"] = np.interp(seconds, found["time"], found["heading"])
    return reading
