"""The user's edits to a film. Each returns new settings, which differ only in the shots over the edited span."""

from dataclasses import replace

import numpy as np

from viewer.performance.camera.director import Film
from viewer.performance.camera.settings import CameraSettings
from viewer.performance.camera.shots import CLOSE, FULL, MEDIUM, SIZES, WIDE, CameraKey, Shot
from viewer.scene.camera import Camera

MIN_EDITED_SHOT = 0.15  # seconds
SAME_KEY = 0.05  # seconds within which a new key replaces an old one
SIZES_AFTER_SPLIT = {WIDE: MEDIUM, FULL: MEDIUM, MEDIUM: CLOSE, CLOSE: FULL}


def shot_at(film: Film, time: float) -> Shot:
    """The shot at a song time, trimmed to the part that shows."""
    return _trimmed(film, film.index_at(time))


def with_shots(film: Film, *shots: Shot) -> CameraSettings:
    """Puts consecutive shots in the film, and forgets the earlier edits that they hide."""
    settings, start, end, film_end = film.settings, shots[0].start, shots[-1].end, film.segments[-1].end
    edits = zip(settings.shots, settings.edited_shots(), strict=True)
    kept = [line for line, shot in edits if not (start <= shot.start < end and min(shot.end, film_end) <= end)]
    return replace(settings, shots=(*kept, *map(str, shots)))


def with_size(film: Film, time: float, size: str) -> CameraSettings:
    """Replaces the shot at `time` by the director's best of another size."""
    shot = shot_at(film, time)
    if shot.size == size and not shot.keys:
        return film.settings
    return with_shots(film, film.director.planner.best_shot(shot.start, shot.end, size))


def with_another_shot(film: Film, time: float) -> CameraSettings:
    """Replaces the shot at `time` by the director's best of the next size."""
    return with_size(film, time, SIZES[(SIZES.index(shot_at(film, time).size) + 1) % len(SIZES)])


def with_phrase_shot(film: Film, time: float, size: str) -> CameraSettings:
    """Films the whole phrase at `time` as one shot of this size."""
    edges = [*film.director.rhythm.phrase_starts.tolist(), film.segments[-1].end]
    phrase = int(np.clip(np.searchsorted(edges, time, "right") - 1, 0, len(edges) - 2))
    return with_shots(film, film.director.planner.best_shot(edges[phrase], edges[phrase + 1], size))


def with_cut_moved(film: Film, cut: int, time: float) -> CameraSettings:
    """Moves the cut after the segment with this index to the beat nearest `time`, between the cuts beside it."""
    before, after = _trimmed(film, cut), _trimmed(film, cut + 1)
    beat = nearest_beat(film, time, before.start, after.end)
    if beat is None or beat == before.end:
        return film.settings
    return with_shots(film, replace(before, end=beat), replace(after, start=beat))


def with_split(film: Film, time: float) -> CameraSettings:
    """Cuts to another size on the beat nearest `time`, if the shot there has one."""
    shot = shot_at(film, time)
    if (beat := nearest_beat(film, time, shot.start, shot.end)) is None:
        return film.settings
    second = film.director.planner.best_shot(beat, shot.end, SIZES_AFTER_SPLIT[shot.size])
    keeps_keys = any(key.time >= beat for key in shot.keys)
    return with_shots(film, replace(shot, end=beat), replace(shot, start=beat) if keeps_keys else second)


def with_merge(film: Film, time: float) -> CameraSettings:
    """Runs the shot at `time` on through the next one. If either has keys, it follows them all."""
    first, second = (_trimmed(film, film.index_at(time) + step) for step in (0, 1))
    return with_shots(film, replace(first, end=second.end, keys=first.keys + second.keys))


def with_key(film: Film, camera: Camera, time: float) -> CameraSettings:
    """Keys a view at a song time. The shot there then follows its keys alone."""
    shot = shot_at(film, time)
    others = (key for key in shot.keys if abs(key.time - time) > SAME_KEY)
    return with_shots(film, replace(shot, keys=(*others, CameraKey(time, camera))))


def without_key(film: Film, time: float) -> CameraSettings:
    """Removes the key nearest `time` from the shot there. Without its last key, the shot is the director's again."""
    shot = shot_at(film, time)
    keys = sorted(shot.keys, key=lambda key: abs(key.time - time))[1:]
    return with_shots(film, replace(shot, keys=tuple(keys))) if keys else without_edit(film, time)


def without_edit(film: Film, time: float) -> CameraSettings:
    """Removes the edited shot at `time`, which uncovers what it hid."""
    edit = film.segments[film.index_at(time)].edit
    return replace(film.settings, shots=tuple(line for index, line in enumerate(film.settings.shots) if index != edit))


def nearest_beat(film: Film, time: float, start: float, end: float) -> float | None:
    """The beat nearest `time` of those that lie well inside a span, if any do."""
    beats = film.director.rhythm.times
    beats = beats[(beats > start + MIN_EDITED_SHOT) & (beats < end - MIN_EDITED_SHOT)]
    return float(beats[np.abs(beats - time).argmin()]) if len(beats) else None


def _trimmed(film: Film, index: int) -> Shot:
    segment = film.segments[index]
    return replace(segment.shot, start=segment.start, end=segment.end)
