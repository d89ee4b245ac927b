"""A video as a song: its own sound or silence, counted on the music or else on the dancer's motion."""

import logging
import os
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import numpy as np

from scenes.dancer.following.sketches import LINES, sketch_of_track
from scenes.dancer.footage.track import Track
from scenes.dancer.footage.video import describe
from scenes.dancer.readings import PULSES, count_along
from viewer.math.filters import gaussian_smooth
from viewer.music.beats import Beats
from viewer.music.listening import has_clear_beat, with_found_beats
from viewer.music.song import Song, cached_sound, load_song
from viewer.music.sound import RATE
from viewer.progress import Progress
from viewer.storage.cache import cache_key
from viewer.storage.files import content_hash

log = logging.getLogger(__name__)

FPS = 50  # at which motion beats are looked for
USUAL_PULSE = 0.5  # seconds; it settles between a pulse and its double


def video_song(video: Path, track: Callable[[], Track], has_beats: bool, progress: Progress) -> Song:
    """It needs no beats if the user `has_beats` to give. `track` is slow, and is asked for only if need be."""
    has_sound = describe(video).has_sound
    song = load_song(video, progress) if has_sound else _silence(video, track().duration)
    if has_beats or (has_sound and has_clear_beat(song := with_found_beats(song, progress, warn=False))):
        return song
    beats, lack = motion_beats(track()), "no clear beat" if has_sound else "no sound"
    log.warning(f"{video.name} has {lack}, so it is counted on the dancer's motion. --music or --beats gives others.")
    return replace(song, beats=beats)


def motion_beats(track: Track) -> Beats:
    """Two or more nearly even counts, on the moments at which the limbs are slower than just before and after."""
    times = np.arange(0, max(track.duration, 4 * PULSES[-1]), 1 / FPS)
    speeds = np.linalg.norm(sketch_of_track(track, times)[:, LINES:], axis=2).sum(axis=1)
    dips = gaussian_smooth(speeds, 0.3 * FPS) - gaussian_smooth(speeds, 0.05 * FPS)
    dips /= 2 * dips.std() + 1e-6
    countings = {pulse: count_along(dips, pulse * FPS) for pulse in PULSES}
    frames = countings[max(PULSES, key=lambda pulse: dips[countings[pulse]].mean() - np.log(pulse / USUAL_PULSE) ** 2)]
    strongest = max(range(4), key=lambda first: dips[frames[first::4]].sum())
    return Beats(times[frames], (np.arange(len(frames)) - strongest) % 4 + 1)


def _silence(video: Path, seconds: float) -> Song:
    def write(target: Path) -> list[str]:
        target.touch()
        os.truncate(target, 4 * frames)
        return []

    frames = round(seconds * RATE)
    silence, _ = cached_sound(cache_key(__name__, "silence", frames), write)
    return Song(video.stem, silence, identity=content_hash(video))
