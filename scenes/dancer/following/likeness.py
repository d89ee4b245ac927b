"""How like the video the dance is, for the panel."""

from collections.abc import Sequence

import numpy as np

from scenes.dancer.curves import ARMS, LEGS
from scenes.dancer.following.sketches import directions, distances, relabelled, seen, sketch_of_take, sketch_of_track
from scenes.dancer.following.tracing import followed_counts
from scenes.dancer.footage.track import Track
from scenes.dancer.guide import Comparison
from scenes.dancer.repertoire import Repertoire
from viewer.motion.humanoid import MIRROR_BONES

LOOKS = 8  # in each count


def likeness(
    track: Track, repertoire: Repertoire, times: np.ndarray, danced: np.ndarray, lengths: Sequence[int]
) -> Comparison:
    """Of the marks `danced` on the counts between `times`, in phrases of those `lengths`."""
    along, is_followed = (np.arange(LOOKS) + 0.5) / LOOKS, followed_counts(track, times)
    looks = times[:-1, None] + np.diff(times)[:, None] * along
    delivered = _delivered(repertoire, danced, along)
    asked = sketch_of_track(track, looks.ravel()).reshape(delivered.shape)
    as_labelled, otherwise = directions(asked), directions(relabelled(asked))
    delivered = directions(delivered)
    is_mislabelled = distances(otherwise, delivered) < distances(as_labelled, delivered)
    asked = np.where(is_mislabelled[..., None, None], otherwise, as_labelled)
    curves = {}
    for name, limbs in (("arms", ARMS), ("legs", LEGS)):
        raised = [_degrees(each[:, :, limbs], np.array([0, -1])).mean(axis=(1, 2)) for each in (asked, delivered)]
        curves[f"{name} raised, °"] = (raised[0] * is_followed, raised[1])
    misses = _degrees(asked, delivered)[:, :, : LEGS.stop].mean(axis=(1, 2))
    phrases = np.split(np.arange(len(danced)), np.cumsum(lengths[:-1], dtype=int))
    return Comparison(looks.mean(axis=1), curves, [_note(is_followed[own], misses[own]) for own in phrases])


def _delivered(repertoire: Repertoire, danced: np.ndarray, along: np.ndarray) -> np.ndarray:
    """(counts, looks, 2 * LINES, 2). A move of the dancer's own is seen from its front."""
    marks, views = repertoire.marks[danced], []
    yaws = np.where(np.isnan(repertoire.yaws_of(danced)), -marks["heading"], repertoire.yaws_of(danced))
    order = np.argsort(marks["take"], kind="stable")
    for own in np.split(order, np.flatnonzero(np.diff(marks["take"][order])) + 1):
        seconds = marks["time"][own, None] + marks["seconds"][own, None] * along
        positions = repertoire.takes[marks["take"][own[0]]].load().at(seconds.ravel()).world_positions()
        is_mirrored = marks["mirrored"][own].repeat(len(along))
        positions[is_mirrored] = positions[is_mirrored][:, MIRROR_BONES] * (-1, 1, 1)
        views.append(seen(sketch_of_take(positions, fps=1), yaws[own].repeat(len(along))))  # too slow to be blurred
    return np.concatenate(views).reshape(len(danced), len(along), -1, 2)[order.argsort()]


def _degrees(one: np.ndarray, other: np.ndarray) -> np.ndarray:
    return np.abs(np.angle((one @ (1, 1j)) * (other @ (1, -1j)), deg=True))


def _note(is_followed: np.ndarray, misses: np.ndarray) -> str:
    if not is_followed.any():
        return "The video shows no dancer here, so the moves are the dancer's own."
    miss = misses[is_followed].mean()
    return f"{is_followed.sum()} of {len(is_followed)} counts follow the video. Limbs are {miss:.0f}° off on average."
