"""Learns two synthetic styles from rendered videos alone, and evaluates the models on unseen songs.

python -m benchmarks.teaching SONG_FOLDER POSE_MODEL WORK_FOLDER

Every second song gets videos, and the others are unseen. Videos that are in the work folder already are used again.
"""

import shutil
import sys
from pathlib import Path

import numpy as np

from benchmarks.report import Report, run_command
from scenes.dancer.dance import choreograph
from scenes.dancer.footage.filtering import extract_dancer
from scenes.dancer.footage.pose_estimation import estimate_poses
from scenes.dancer.footage.poses import PoseTrack
from scenes.dancer.learning import motion_features
from scenes.dancer.learning.dataset import build_examples
from scenes.dancer.learning.model import read_model
from scenes.dancer.learning.motion_features import extract_motion_features, front_view, valid_counts
from scenes.dancer.learning.taught import load_interpreter
from tests.support.styles import STYLES, count_edges, model_gain, perform_style, style_likeness
from viewer.motion.formats.bvh import write_bvh
from viewer.music.listening import has_clear_beat, with_found_beats
from viewer.music.song import Song, load_song

FPS = 30
RENDER_FLAGS = ("--no-readout", "--size", "360x360", "--quality", "low", "--fps", 15, "--duration", 44)
FEATURE_COLUMNS = {
    "curve": motion_features.SPEED_CURVE,
    "delta angle": motion_features.DELTA_ANGLE,
    "peak speed": motion_features.PEAK_SPEED,
    "duration": motion_features.DURATION,
    "motion beats": motion_features.MOTION_BEAT,
}


def render_video(style: str, path: Path, song: Song, seed: int, folder: Path) -> Path:
    if not (video := folder / style / f"{path.stem}.mp4").exists():
        video.parent.mkdir(parents=True, exist_ok=True)
        write_bvh(take := folder / "take.bvh", perform_style(style, song, FPS, seed).change_basis(np.eye(3), 100))
        run_command("render", "player", "--motion", take, "--music", path, *RENDER_FLAGS, "--out", video)
    return video


def true_track(style: str, song: Song, seed: int) -> PoseTrack:
    return front_view(perform_style(style, song, FPS, seed).world_positions(), FPS)


def paired_features(video: Path, style: str, song: Song, seed: int, pose_model: Path) -> np.ndarray:
    """The motion features (2, valid counts, *FEATURE_SHAPE) from the video, and from its 3D source."""
    track, edges = extract_dancer(estimate_poses(video, pose_model)), count_edges(song)
    tracks = track, true_track(style, song, seed)
    both = np.array([extract_motion_features(each, edges[:-1], edges[1:]) for each in tracks])
    return both[:, valid_counts(track, edges[:-1], edges[1:])]


def write_shuffled_pairs(videos: list[Path], songs: list[Path], folder: Path) -> Path:
    """Copies each video with the next one's song beside it, which replaces its own sound."""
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
    videos = {
        style: [render_video(style, path, songs[path], seed, folder) for seed, path in enumerate(filmed)]
        for style in STYLES
    }
    for style in STYLES:
        pairs = enumerate(zip(videos[style], filmed, strict=True))
        both = np.hstack(
            [paired_features(video, style, songs[path], seed, pose_model) for seed, (video, path) in pairs]
        )
        centred = both - both.mean(axis=1, keepdims=True)  # or telling arms from legs would count
        for part, column in FEATURE_COLUMNS.items():
            correlation = np.corrcoef(centred[..., column].reshape(2, -1))[0, 1]
            report.add(f"{style}: {part} in video against 3D", correlation, "", least=0.7)

        dataset = [build_examples(true_track(style, song, 99), song) for song in unseen]
        control = write_shuffled_pairs(videos[style], filmed, folder / f"{style} shuffled")
        for source, network in ((folder / style, "conv"), (folder / style, "lstm"), (control, "conv")):
            name, is_control = f"{source.name} {network}", source == control
            model = folder / f"{name}.npz"
            run_command("learn", source, "--pose-model", pose_model, "--network", network, "--out", model)
            saved = 100 * model_gain(read_model(model), dataset, both[0].mean(axis=0).ravel())
            report.add(f"{name}: error below the mean's", saved, "%", **{"most" if is_control else "least": 25})
            dances = [choreograph(song, interpreter=load_interpreter(model, song)) for song in unseen]
            for other in STYLES:
                bound = {"least" if other == style and not is_control else "most": 0.4}
                likeness = style_likeness(dances, other, unseen)
                report.add(f"{name}: the dance's likeness to {other}", likeness, "", **bound)
        report.add(f"The rule's likeness to {style}", style_likeness([*map(choreograph, unseen)], style, unseen), "")
    report.finish()
