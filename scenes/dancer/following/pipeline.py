"""From a video to the dance that follows it: finds the video's dancer, makes its song, and choreographs the match.

The dancer scene imports this module, so the footage filter and the matching are imported only when they are used.
"""

import logging
import os
from collections.abc import Callable
from dataclasses import dataclass, fields, replace
from pathlib import Path

import numpy as np

from scenes.dancer.counting import COUNT_PERIODS, track_counts
from scenes.dancer.dance import EditableDance
from scenes.dancer.following.proxy import ProxyVideo, load_proxy
from scenes.dancer.footage.poses import FrameStatus, PoseTrack
from scenes.dancer.interpreter import Guide
from viewer.errors import file_error, file_message
from viewer.math.filters import gaussian_smooth
from viewer.media.video import probe_video
from viewer.music.beats import Beats
from viewer.music.listening import has_clear_beat, with_found_beats
from viewer.music.song import Song, cached_sound, load_song
from viewer.music.sound import SAMPLE_RATE
from viewer.progress import Progress
from viewer.storage.cache import cache_key
from viewer.storage.files import content_hash

log = logging.getLogger(__name__)

MIN_KEPT_FRACTION = 0.8  # of the video, below which the user is warned
BEAT_FPS = 50  # at which motion beats are found
PREFERRED_PERIOD = 0.5  # seconds a count; this prior decides between a tempo and its double


@dataclass(frozen=True, eq=False, kw_only=True)
class VideoDance(EditableDance):
    """A dance that follows a video, with what is needed to show the two side by side."""

    video: ProxyVideo
    is_followed: np.ndarray  # (counts,) False where the moves are the dancer's own


def follow_video(
    video: Path,
    pose_model: Path | None,
    fallback: Guide,
    choreograph: Callable[[Guide], EditableDance],
    progress: Progress,
) -> VideoDance:
    """Choreographs the video's moves. The `fallback` guide fills in wherever the video shows no dance."""
    from scenes.dancer.following.guide import VideoGuide, followed_counts
    from scenes.dancer.footage.filtering import summarise_track

    track = find_dancer(video, pose_model, progress)
    if track.kept.mean() < MIN_KEPT_FRACTION:
        log.warning(file_message(video, f"{summarise_track(track)}. In those parts the dancer has its own moves."))
    dance = choreograph(VideoGuide(track, fallback))
    is_followed = followed_counts(track, dance.warp.times)
    own = {field.name: getattr(dance, field.name) for field in fields(dance)}
    return VideoDance(**own, video=load_proxy(video, progress), is_followed=is_followed)


def find_dancer(video: Path, pose_model: Path | None, progress: Progress) -> PoseTrack:
    """The track of the video's main dancer. Refuses a video that shows no person or no dance."""
    from scenes.dancer.footage.filtering import extract_dancer, summarise_track
    from scenes.dancer.footage.pose_estimation import estimate_poses

    track = extract_dancer(estimate_poses(video, pose_model, progress))
    if (track.statuses == FrameStatus.NOBODY).all():
        problem = "no person can be seen in this video"
        raise file_error(video, f"{problem}. Choose one that shows a dancer from head to foot.")
    if not track.kept.any():
        problem = f"there is no dance to follow ({summarise_track(track)})"
        raise file_error(video, f"{problem}. Choose a video of a whole dancer.")
    return track


def load_video_song(video: Path, get_track: Callable[[], PoseTrack], beats_given: bool, progress: Progress) -> Song:
    """The video's sound, or silence, with the music's beats if they are clear and else the dancer's motion beats.

    No beats are looked for if the user has given some. `get_track` is slow, and is called only if it is needed.
    """
    has_sound = probe_video(video).has_sound
    song = load_song(video, progress) if has_sound else _silent_song(video, get_track().duration)
    if beats_given or (has_sound and has_clear_beat(song := with_found_beats(song, progress, warn=False))):
        return song
    beats, lack = find_motion_beats(get_track()), "no clear beat" if has_sound else "no sound"
    log.warning(f"{video.name} has {lack}, so it is counted on the dancer's motion. --music or --beats gives others.")
    return replace(song, beats=beats)


def find_motion_beats(track: PoseTrack) -> Beats:
    """Two or more nearly even beats, in bars of four, at the dips in the speed of the limbs."""
    from scenes.dancer.following.descriptors import VECTORS, describe_track

    times = np.arange(0, max(track.duration, 4 * COUNT_PERIODS[-1]), 1 / BEAT_FPS)
    speeds = np.linalg.norm(describe_track(track, times)[:, VECTORS:], axis=2).sum(axis=1)
    dips = gaussian_smooth(speeds, 0.3 * BEAT_FPS) - gaussian_smooth(speeds, 0.05 * BEAT_FPS)
    dips /= 2 * dips.std() + 1e-6
    grids = {period: track_counts(dips, period * BEAT_FPS) for period in COUNT_PERIODS}
    frames = grids[max(grids, key=lambda period: dips[grids[period]].mean() - np.log(period / PREFERRED_PERIOD) ** 2)]
    downbeat = max(range(4), key=lambda first: dips[frames[first::4]].sum())
    return Beats(times[frames], (np.arange(len(frames)) - downbeat) % 4 + 1)


def _silent_song(video: Path, duration: float) -> Song:
    frames = round(duration * SAMPLE_RATE)

    def write(target: Path) -> list[str]:
        target.touch()
        os.truncate(target, 4 * frames)  # 16-bit stereo
        return []

    silence, _ = cached_sound(cache_key(__name__, "silence", frames), write)
    return Song(video.stem, silence, identity=content_hash(video))
