"""Renders takes of a library 30° off the front, and follows each video with the whole library.

python -m benchmarks.following LIBRARY POSE_MODEL [FOLDER]

Videos that are in FOLDER already are not rendered again.
"""

import logging
import resource
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

from benchmarks.report import Report
from scenes.dancer.dance import choreograph
from scenes.dancer.database import load_indexed_takes
from scenes.dancer.following.guide import VideoGuide
from scenes.dancer.following.pipeline import find_motion_beats
from scenes.dancer.footage.poses import PoseTrack
from tests.support.following import matches_by_count, render_take
from tests.support.music import write_silence
from tests.support.scenes import dancer
from viewer.motion.catalogue import corrected_fps
from viewer.motion.retarget import retarget
from viewer.motion.take import load_take
from viewer.music.song import Song, load_song
from viewer.progress import no_progress
from viewer.storage.files import content_hash

FIRST_TAKE, TAKE_STRIDE = 3, 6  # which takes are rendered; the costs were chosen on those from 0
MAX_SECONDS = 12  # of each
MAX_TIME_ERROR = 0.1  # seconds


def trimmed_seconds(path: Path, fps: float | None, cleaned: np.ndarray) -> float:
    """The seconds that cleaning took from the start of a take, by the path of the hips (frames, 3) at 60 fps."""
    clip = retarget(*load_take(path, fps=fps).humanoids()[0])
    hips = clip.resampled(np.arange(0, clip.duration, 1 / 60), 60).translations[:, 0]
    windows = np.lib.stride_tricks.sliding_window_view(hips[:, ::2], 60, axis=0)
    return float(np.abs(windows - cleaned[:60, ::2].T).sum(axis=(1, 2)).argmin() / 60)


def time_a_long_video(report: Report, library: Path, takes: list, folder: Path) -> None:
    clips = [take.load() for take in takes[::3]]
    positions = np.concatenate([clip.at(np.arange(0, len(clip) / 60, 1 / 30)).world_positions() for clip in clips])
    track = PoseTrack.project(positions[: 180 * 30], 30, np.radians(30))
    song = Song("silence", load_song(write_silence(folder / "silence.wav", 180)).sound, find_motion_beats(track))
    start, spent = time.perf_counter(), time.process_time()
    choreograph(song, library=library, interpreter=VideoGuide(track))
    report.add("From a track of 3 minutes to its dance", time.perf_counter() - start, "s", most=15)
    report.add("  Processor time", time.process_time() - spent, "s")
    report.add("  Peak memory", resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024, "MB", most=1000)


def follow_videos(report: Report, library: Path, takes: list, pose_model: Path, folder: Path) -> None:
    outcomes = []
    for take in takes[FIRST_TAKE::TAKE_STRIDE]:
        path, clip = library / take.name, take.load()
        fps, video = corrected_fps(content_hash(path)), folder / f"{path.parent.name}_{path.stem}.mp4"
        start, length = trimmed_seconds(path, fps, clip.hips), len(clip) / clip.fps
        if not video.exists():
            rate = {"motion_fps": (fps,)} if fps else {}
            render_take(path, video, seconds=min(MAX_SECONDS, start + length), ground=(True,), **rate)
        dance = dancer(follow=video, pose_model=pose_model, library=library).dance
        times, names, mirrored, take_times = matches_by_count(dance)
        is_right = (names == take.name) & ~mirrored
        outcome = np.array(
            [dance.is_followed, is_right, is_right & (np.abs(take_times + start - times) < MAX_TIME_ERROR)]
        )
        outcomes.append(outcome[:, (times > start) & (times < dance.video.duration)])
        report.add(f"{take.name}, {outcomes[-1].shape[1]} counts", 100 * outcomes[-1][1].mean(), "%")
    kept, right, in_time = 100 * np.hstack(outcomes).mean(axis=1)
    report.add(f"Of all {np.hstack(outcomes).shape[1]} counts, followed", kept, "%")
    report.add("  Matched to the take that was filmed, and not mirrored", right, "%", least=50)
    report.add(f"  And within {MAX_TIME_ERROR} s of the right moment", in_time, "%", least=50)


if __name__ == "__main__":
    logging.disable(logging.WARNING)  # that the videos have no sound
    library, pose_model, *kept_in = map(Path, sys.argv[1:])
    report, takes = Report(), load_indexed_takes(library, "", (), None, no_progress)[0]
    with tempfile.TemporaryDirectory() as temporary:
        time_a_long_video(report, library, takes, Path(temporary))
        follow_videos(report, library, takes, pose_model, kept_in[0] if kept_in else Path(temporary))
    report.finish()
