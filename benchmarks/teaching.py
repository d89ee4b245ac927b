"""Teaches two made-up styles from rendered videos alone, and tries the models on songs that they have not heard.

python -m benchmarks.teaching SONG_FOLDER POSE_MODEL WORK_FOLDER

Every second song is filmed, and the others are unseen. Videos that are in the work folder already are used again.
"""

import shutil
import sys
from pathlib import Path

import numpy as np

from benchmarks.report import Report, run_command
from scenes.dancer.dance import choreograph
from scenes.dancer.footage.filtering import main_dancer
from scenes.dancer.footage.watching import watch
from scenes.dancer.learning import features
from scenes.dancer.learning.lessons import Lesson
from scenes.dancer.learning.model import read_model
from scenes.dancer.learning.taught import load_interpreter
from tests.support.styles import STYLES, count_edges, gain, likeness, perform
from viewer.motion.formats.bvh_writer import write_bvh
from viewer.music.listening import has_clear_beat, with_found_beats
from viewer.music.song import Song, load_song

FPS = 30
FILM = ("--no-readout", "--size", "360x360", "--quality", "low", "--fps", 15, "--duration", 44)
PARTS = ("curve", "delta angle", "peak speed", "duration", "motion beats")
COLUMNS = (features.CURVE, features.DELTA_ANGLE, features.PEAK_SPEED, features.DURATION, features.MOTION_BEAT)


def film(style: str, path: Path, song: Song, seed: int, folder: Path) -> Path:
    if not (video := folder / style / f"{path.stem}.mp4").exists():
        video.parent.mkdir(parents=True, exist_ok=True)
        write_bvh(take := folder / "take.bvh", perform(style, song, FPS, seed).change_basis(np.eye(3), 100))
        run_command("render", "player", "--motion", take, "--music", path, *FILM, "--out", video)
    return video


def in_3d(style: str, song: Song, seed: int) -> features.Track:
    return features.from_the_front(perform(style, song, FPS, seed).world_positions(), FPS)


def seen_and_true(video: Path, style: str, song: Song, seed: int, pose_model: Path) -> np.ndarray:
    """(2, counts, *SHAPE)"""
    track, edges = main_dancer(watch(video, pose_model)), count_edges(song)
    both = np.array([features.measure(each, edges[:-1], edges[1:]) for each in (track, in_3d(style, song, seed))])
    return both[:, features.are_seen(track, edges[:-1], edges[1:])]


def shuffled(videos: list[Path], songs: list[Path], folder: Path) -> Path:
    """Each video with the next one's song beside it, which takes the place of its own sound."""
    folder.mkdir(exist_ok=True)
    for video, song in zip(videos, songs[1:] + songs[:1], strict=True):
        shutil.copyfile(video, folder / video.name)
        shutil.copyfile(song, folder / (video.stem + song.suffix))
    return folder


if __name__ == "__main__":
    song_folder, pose_model, folder = map(Path, sys.argv[1:])
    songs = {path: with_found_beats(load_song(path), warn=False) for path in sorted(song_folder.glob("*.ogg"))}
    paths, report = [path for path, song in songs.items() if has_clear_beat(song)], Report()
    filmed, unseen = paths[::2], [songs[path] for path in paths[1::2]]
    videos = {it: [film(it, path, songs[path], seed, folder) for seed, path in enumerate(filmed)] for it in STYLES}
    for style in STYLES:
        pairs = enumerate(zip(videos[style], filmed, strict=True))
        both = np.hstack([seen_and_true(video, style, songs[path], seed, pose_model) for seed, (video, path) in pairs])
        centred = both - both.mean(axis=1, keepdims=True)  # or telling arms from legs would count
        for part, column in zip(PARTS, COLUMNS, strict=True):
            correlation = np.corrcoef(centred[..., column].reshape(2, -1))[0, 1]
            report.add(f"{style}: {part} in video against 3D", correlation, "", least=0.7)

        lessons = [Lesson.of(in_3d(style, song, 99), song) for song in unseen]
        control = shuffled(videos[style], filmed, folder / f"{style} shuffled")
        for source, network in ((folder / style, "conv"), (folder / style, "lstm"), (control, "conv")):
            name, is_control = f"{source.name} {network}", source == control
            model = folder / f"{name}.npz"
            run_command("learn", source, "--pose-model", pose_model, "--network", network, "--out", model)
            saved = 100 * gain(read_model(model), lessons, both[0].mean(axis=0).ravel())
            report.add(f"{name}: error below the mean's", saved, "%", **{"most" if is_control else "least": 25})
            dances = [choreograph(song, interpreter=load_interpreter(model, song)) for song in unseen]
            for other in STYLES:
                bound = {"least" if other == style and not is_control else "most": 0.4}
                report.add(f"{name}: the dance's likeness to {other}", likeness(dances, other, unseen), "", **bound)
        report.add(f"The rule's likeness to {style}", likeness([*map(choreograph, unseen)], style, unseen), "")
    report.finish()
