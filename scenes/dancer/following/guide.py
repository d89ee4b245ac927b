"""The guide that makes the choreographer dance a video's moves, and its comparison of the result with the video.

Each excerpt that the search finds joins the motion database as new marks, one on each of the song's counts: the
library's own counts could be half a count off. The guide then allows no other mark on those counts.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from functools import cache

import numpy as np

from scenes.dancer.counting import ARMS, LEGS
from scenes.dancer.database import MotionDatabase
from scenes.dancer.following import descriptors
from scenes.dancer.following.descriptors import NO_TAKE, DescriptorTable, descriptor_distances, vector_directions
from scenes.dancer.following.search import QUERY_FPS, Excerpt, ExcerptSearch
from scenes.dancer.footage.poses import PoseTrack
from scenes.dancer.interpreter import Comparison, FeatureGuide, Guide, by_rule
from scenes.dancer.marks import MAX_SEGMENT_COUNTS, NO_POSE
from scenes.dancer.matching import NO_MARK
from scenes.dancer.phrases import Phrase, count_times
from viewer.math.filters import gaussian_smooth, true_runs
from viewer.math.ground import to_ground
from viewer.motion.humanoid import TOES, mirror_positions
from viewer.progress import Progress

OVERRIDE_COST = 1000.0  # of every mark but the video's, on a count that is followed
MAX_BRIDGED_GAP = 1.2  # seconds of dropped frames that an excerpt plays through; other moves would only be a twitch
REJECTION_RADIUS = 1.0  # seconds around a re-rolled frame of a take that count as the same move
MAX_ALTERNATIVES = 4  # re-rolls of one phrase, after which its first match comes back
WARP_SIGMA = 0.25  # seconds over which an excerpt's changes of speed are smoothed
SAMPLES_PER_COUNT = 8  # at which the dance is compared with the video


class VideoGuide(Guide):
    """Follows a pose track. Where its frames are dropped, and after its end, the `fallback` guide chooses the moves."""

    def __init__(self, track: PoseTrack, fallback: Guide = FeatureGuide(by_rule)) -> None:  # noqa: B008, it is frozen
        self.track, self.fallback, self.min_duration = track, fallback, track.duration
        self._original: MotionDatabase | None = None  # without the excerpts, as the fallback knows it
        self._targets: dict[float, np.ndarray] = {}  # each count's mark, or `NO_MARK`, by its phrase's start

    def prepare(
        self, database: MotionDatabase, phrases: Sequence[Phrase], rerolls: Counter[int], progress: Progress
    ) -> MotionDatabase:
        table = descriptors.build_descriptor_table(database, progress)
        excerpts, excerpt_of_count = _match_video(self.track, table, phrases, rerolls, progress)
        extended, targets = _add_excerpts(database, table, excerpts, excerpt_of_count, self.track, count_times(phrases))
        starts = [phrase.times[0] for phrase in phrases]
        self._original, self._targets = database, dict(zip(starts, _split_by_phrase(targets, phrases), strict=True))
        return extended

    def costs(self, database: MotionDatabase, phrase: Phrase, indices: np.ndarray) -> np.ndarray:
        assert self._original is not None
        targets, is_original = self._targets[phrase.times[0]], indices < len(self._original.marks)
        costs = np.where(targets[:, None] == indices, 0, np.float32(OVERRIDE_COST))
        if (is_free := targets == NO_MARK).any():
            own_costs = self.fallback.costs(self._original, phrase, indices[is_original])
            costs[np.ix_(is_free, is_original)] = own_costs[is_free]
        return costs

    def compare(self, database: MotionDatabase, phrases: Sequence[Phrase], danced: np.ndarray) -> Comparison:
        """Plots how far the arms and the legs are raised, and notes each phrase's mean error in limb direction."""
        times, fractions = count_times(phrases), (np.arange(SAMPLES_PER_COUNT) + 0.5) / SAMPLES_PER_COUNT
        sample_times = times[:-1, None] + np.diff(times)[:, None] * fractions
        projected = _describe_marks(database, danced, fractions)
        queries = descriptors.describe_track(self.track, sample_times.ravel()).reshape(projected.shape)
        actual, direct, swapped = map(vector_directions, (projected, queries, descriptors.swap_sides(queries)))
        is_swapped = descriptor_distances(swapped, actual) < descriptor_distances(direct, actual)
        target, is_followed = np.where(is_swapped[..., None, None], swapped, direct), followed_counts(self.track, times)
        curves, down = {}, np.array([0, -1])
        for name, limbs in (("arms", ARMS), ("legs", LEGS)):
            elevations = [_degrees_between(each[:, :, limbs], down).mean(axis=(1, 2)) for each in (target, actual)]
            curves[f"{name} raised, °"] = (elevations[0] * is_followed, elevations[1])
        errors = _degrees_between(target, actual)[:, :, : LEGS.stop].mean(axis=(1, 2))
        notes = map(_phrase_note, _split_by_phrase(is_followed, phrases), _split_by_phrase(errors, phrases))
        return Comparison(sample_times.mean(axis=1), curves, list(notes))


def followed_counts(track: PoseTrack, times: np.ndarray) -> np.ndarray:
    """(counts,) True for the counts between `times` whose frames are mostly kept, and for short gaps beside those."""
    weights, edges = _query_grid(track, times)
    is_followed = np.diff(np.append(0, weights.cumsum())[edges]) > np.diff(edges) / 2
    for first, end in true_runs((np.diff(edges) > 0) & ~is_followed) if is_followed.any() else ():
        is_followed[first:end] = edges[end] - edges[first] <= MAX_BRIDGED_GAP * QUERY_FPS
    return is_followed


def _query_grid(track: PoseTrack, times: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The weight of each query, which is 1 if its frame is kept and else 0, and the query at each of `times`."""
    weights = track.kept[np.arange(0, len(track.kept), track.fps / QUERY_FPS).astype(int)].astype(np.float32)
    return weights, np.clip(np.round(times * QUERY_FPS).astype(int), 0, len(weights))


def _match_video(
    track: PoseTrack, table: DescriptorTable, phrases: Sequence[Phrase], rerolls: Counter[int], progress: Progress
) -> tuple[list[Excerpt], np.ndarray]:
    """The excerpts found, and the index of each count's, or -1. A re-rolled phrase gets its next best match."""
    times, search, excerpts = count_times(phrases), ExcerptSearch(table), list[Excerpt]()
    (weights, edges), is_followed = _query_grid(track, times), followed_counts(track, times)
    queries = descriptors.describe_track(track, np.arange(len(weights)) / QUERY_FPS)
    excerpt_of_count, frame_of_query = np.full(len(is_followed), -1), np.zeros(len(queries), int)

    def match_run(first: int, end: int, is_rejected: np.ndarray) -> None:
        def report(count: int) -> None:
            progress("Matching the video", (first + count) / len(is_followed))

        for excerpt in search.find_excerpts(queries, weights, edges[first : end + 1], is_rejected, report):
            if (table.frames["take"][excerpt.frames] != NO_TAKE).all():  # or else no take lasts as long as the count
                counts = range(first + excerpt.counts.start, first + excerpt.counts.stop)
                excerpt_of_count[counts] = len(excerpts)
                frame_of_query[edges[counts.start] : edges[counts.stop]] = excerpt.frames
                excerpts.append(replace(excerpt, counts=counts))

    for first, end in true_runs(is_followed):
        match_run(first, end, np.zeros(len(table), bool))
    phrase_of_count = np.repeat(np.arange(len(phrases)), [len(phrase) for phrase in phrases])
    for phrase, rolls in sorted(rerolls.items()):
        is_rerolled, is_rejected = is_followed & (phrase_of_count == phrase), np.zeros(len(table), bool)
        for _ in range(rolls % (MAX_ALTERNATIVES + 1)):
            matched = frame_of_query[edges[0] : edges[-1]][np.repeat(is_rerolled, np.diff(edges))]
            for frame in table.frames[matched[:: QUERY_FPS // 2]]:
                is_near = np.abs(table.frames["time"] - frame["time"]) < REJECTION_RADIUS
                is_rejected |= (table.frames["take"] == frame["take"]) & is_near
            for first, end in true_runs(is_rerolled):
                match_run(first, end, is_rejected)
    return excerpts, excerpt_of_count


def _add_excerpts(
    database: MotionDatabase, table: DescriptorTable, excerpts: list[Excerpt], excerpt_of_count: np.ndarray,
    track: PoseTrack, times: np.ndarray,
) -> tuple[MotionDatabase, np.ndarray]:  # fmt: skip
    """The database with the marks of the excerpts in use after its own, and the mark for each count, or `NO_MARK`."""
    load_take, edges = cache(lambda take: database.takes[take].load()), _query_grid(track, times)[1]
    all_marks, yaws = [database.marks], [np.full(len(database.marks), np.nan)]
    targets = np.full(len(excerpt_of_count), NO_MARK)
    for number, excerpt in enumerate(excerpts):
        if len(counts := np.flatnonzero(excerpt_of_count == number)):
            first, end, frames = excerpt.counts.start, excerpt.counts.stop, table.frames[excerpt.frames]
            targets[counts] = sum(map(len, all_marks)) + counts - first
            marks = _excerpt_marks(database.marks, frames, edges[first] / QUERY_FPS, times[first : end + 1])
            toes = load_take(frames["take"][0]).at(marks["time"]).world_positions()[:, TOES].mean(axis=1)
            marks["anchor"] = to_ground(toes * (-1 if frames["mirrored"][0] else 1, 1, 1))
            all_marks.append(marks)
            yaws.append(np.full(len(marks), excerpt.yaw))
    return MotionDatabase(database.takes, np.concatenate(all_marks), database.in_style, np.hstack(yaws)), targets


def _excerpt_marks(existing: np.ndarray, frames: np.ndarray, start: float, times: np.ndarray) -> np.ndarray:
    """Marks at the song `times`, for the table's `frames` that match the queries from the song time `start` onwards.

    Fields that matter only for a transition to the dancer's own moves come from the take's nearest `existing` marks.
    """
    query_times = start + np.arange(len(frames)) / QUERY_FPS
    offsets = gaussian_smooth(frames["time"] - query_times, WARP_SIGMA * QUERY_FPS)  # from song time to take time
    take_times = times + np.interp(times, query_times, offsets)
    in_take = np.flatnonzero((existing["take"] == frames["take"][0]) & (existing["mirrored"] == frames["mirrored"][0]))
    marks = existing[in_take[np.abs(existing["time"][in_take] - take_times[:, None]).argmin(axis=1)]]
    marks["time"], marks["seconds"] = take_times, np.pad(np.diff(take_times), (0, 1), "edge")
    marks["room"], marks["is_break"] = np.minimum(np.arange(len(times))[::-1], MAX_SEGMENT_COUNTS), True
    marks["offbeat"], marks["is_hold"], marks["since_pose"] = np.nan, False, NO_POSE
    marks["yaw"] = np.interp(take_times, frames["time"], frames["yaw"])
    return marks


def _describe_marks(database: MotionDatabase, indices: np.ndarray, fractions: np.ndarray) -> np.ndarray:
    """2D descriptors (marks, fractions, ...) of those marks' counts. The dancer's own moves are seen from the front."""
    marks, yaws, projected = database.marks[indices], database.fixed_yaws_at(indices), []
    yaws, order = np.where(np.isnan(yaws), -marks["yaw"], yaws), np.argsort(marks["take"], kind="stable")
    for in_take in np.split(order, np.flatnonzero(np.diff(marks["take"][order])) + 1):
        take_times = marks["time"][in_take, None] + marks["seconds"][in_take, None] * fractions
        world_positions = database.takes[marks["take"][in_take[0]]].load().at(take_times.ravel()).world_positions()
        is_mirrored = marks["mirrored"][in_take].repeat(len(fractions))
        world_positions[is_mirrored] = mirror_positions(world_positions[is_mirrored])
        described = descriptors.describe_take(world_positions, fps=1)  # at this rate nothing is blurred
        projected.append(descriptors.project_descriptors(described, yaws[in_take].repeat(len(fractions))))
    return np.concatenate(projected).reshape(len(indices), len(fractions), -1, 2)[order.argsort()]


def _split_by_phrase(values: np.ndarray, phrases: Sequence[Phrase]) -> list[np.ndarray]:
    return np.split(values, np.cumsum([len(phrase) for phrase in phrases[:-1]], dtype=int))


def _degrees_between(vectors: np.ndarray, others: np.ndarray) -> np.ndarray:
    return np.abs(np.angle((vectors @ (1, 1j)) * (others @ (1, -1j)), deg=True))


def _phrase_note(is_followed: np.ndarray, errors: np.ndarray) -> str:
    if not is_followed.any():
        return "The video shows no dancer here, so the moves are the dancer's own."
    error = errors[is_followed].mean()
    return f"{is_followed.sum()} of {len(is_followed)} counts follow the video. Limbs are {error:.0f}° off on average."
