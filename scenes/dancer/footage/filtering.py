"""From everyone who was seen to one dancer's track, with a verdict on each frame."""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np

from scenes.dancer.footage.body import REST
from scenes.dancer.footage.casting import main_parts
from scenes.dancer.footage.cuts import find_cuts
from scenes.dancer.footage.dancing import is_dance
from scenes.dancer.footage.repair import absences, completed, unswapped, without_spikes
from scenes.dancer.footage.sightings import UNSEEN, Sightings
from scenes.dancer.footage.steadying import steadied, steady_sizes, trusted, zooms
from scenes.dancer.footage.track import Track, Verdict
from viewer.math.filters import true_runs

SHORTEST = 2.0  # seconds of a shot, or of a dancer in plain sight, that are of use
CUT_MARGIN = 0.12  # seconds on each side of a cut, in which the pose estimator may be misled
REASONS = {
    Verdict.NOT_DANCE: "not dance",
    Verdict.NOBODY: "with nobody",
    Verdict.HIDDEN: "with the body hidden",
    Verdict.CUT: "too short to use",
}


def main_dancer(sightings: Sightings) -> Track:
    return followed(sightings)[0]


def followed(sightings: Sightings) -> tuple[Track, np.ndarray]:
    """The main dancer's track, and their places (frames, JOINTS) in the pictures, UNSEEN while they are away."""
    fps, frames, cuts = sightings.fps, len(sightings.times), find_cuts(sightings).tolist()
    places, points = np.full((frames, len(REST)), UNSEEN), np.tile(REST, (frames, 1))
    verdicts = np.full(frames, Verdict.NOBODY, np.int8)
    for span, bodies in _parts(sightings, cuts):
        places[span], points[span], verdicts[span] = _judged(bodies, sightings, span)
        if span.start and verdicts[span.start - 1] != Verdict.NOBODY:  # a cut, or another person
            verdicts[span.start] = Verdict.CUT
    margin = max(1, round(CUT_MARGIN * fps))
    for cut in cuts:
        near = verdicts[max(0, cut - margin) : cut + margin]
        near[near != Verdict.NOBODY] = Verdict.CUT
    return Track(fps, np.stack([points.real, points.imag], axis=-1), verdicts, tuple(cuts)), places


def account(track: Track) -> str:
    """One line on what was kept, and why the rest was not."""

    def seconds(verdict: Verdict) -> str:
        time = np.count_nonzero(track.verdicts == verdict) / track.fps
        return f"{time:.1f} s" if 0 < time < 9.95 else f"{time:.0f} s"

    reasons = dict(REASONS)
    if track.cuts:
        is_all_at_cuts = np.sum(track.verdicts == Verdict.CUT) <= len(track.cuts) * (2 * CUT_MARGIN * track.fps + 2)
        at_cuts = f"at {len(track.cuts)} cut{'s' * (len(track.cuts) > 1)}"
        reasons[Verdict.CUT] = at_cuts if is_all_at_cuts else f"{at_cuts} or {REASONS[Verdict.CUT]}"
    dropped = [f"{seconds(verdict)} {reason}" for verdict, reason in reasons.items() if verdict in track.verdicts]
    whole = f"{track.duration:.1f} s" if track.duration < 9.95 else f"{track.duration:.0f} s"
    return f"kept {seconds(Verdict.KEPT)} of {whole}" + (f"; dropped {', '.join(dropped)}" if dropped else "")


def _parts(sightings: Sightings, cuts: list[int]) -> Iterator[tuple[slice, np.ndarray]]:
    for start, end in pairwise([0, *cuts, len(sightings.times)]):
        for first, bodies in main_parts(sightings.people[start:end], sightings.fps):
            yield slice(start + first, start + first + len(bodies)), bodies


def _judged(bodies: np.ndarray, sightings: Sightings, span: slice) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """One person's places, points and verdicts."""
    fps, times = sightings.fps, sightings.times[span]
    camera = trusted(sightings.camera[span], fps)
    size = steady_sizes(bodies, camera, fps)
    bodies = without_spikes(unswapped(bodies, size, fps), size, fps)
    verdicts = absences(bodies, fps)
    ticks = np.arange(span.start, span.stop) / fps
    verdicts[np.abs(times - ticks) > 0.25] = Verdict.NOBODY  # before the first picture, or in a freeze
    whole = completed(bodies, size)
    distinct = np.unique(times, return_index=True)[1]
    joints = steadied(whole, size, camera, fps)[distinct].T
    points = np.transpose([np.interp(ticks, times[distinct], joint) for joint in joints])
    nearness = np.log(size) - zooms(camera)
    for first, end in true_runs(verdicts == Verdict.KEPT):
        if end - first < SHORTEST * fps:
            verdicts[first:end] = Verdict.CUT
        else:
            dances = is_dance(points[first:end], nearness[first:end], fps)
            verdicts[first:end] = np.where(dances, Verdict.KEPT, Verdict.NOT_DANCE)
    is_guess = np.isin(verdicts, (Verdict.NOBODY, Verdict.HIDDEN))[:, None]
    return np.where(is_guess, bodies, whole), points, verdicts
