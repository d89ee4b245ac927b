"""Times a learned model's inference on 16 beats, and its training on 30 minutes of pairs.

python -m benchmarks.learning
"""

import tempfile
from dataclasses import replace
from functools import partial
from pathlib import Path

from benchmarks.report import Report, best_seconds, run_command
from scenes.dancer.footage.poses import PoseTrack
from scenes.dancer.learning.audio_features import extract_audio_features
from scenes.dancer.learning.model import predict, read_model
from scenes.dancer.phrases import find_phrases
from tests.support.footage import write_coco
from tests.support.music import built_in_song
from tests.support.styles import perform_style, write_song
from viewer.music.beats import read_beats
from viewer.music.song import load_song
from viewer.progress import no_progress

MINUTES, FPS = 30, 30


def write_pairs(folder: Path) -> None:
    seconds, seed = 0.0, 0
    while seconds < 60 * MINUTES:
        path = write_song(folder / f"{seed}.wav", seed, bars=96)
        song = replace(load_song(path), beats=read_beats(path.with_suffix(".beats")))
        write_coco(
            PoseTrack.project(perform_style("bright", song, FPS, seed).world_positions(), FPS),
            path.with_suffix(".json"),
        )
        seconds, seed = seconds + song.duration, seed + 1


if __name__ == "__main__":
    report, song = Report(), built_in_song()
    extract = partial(extract_audio_features, song.sound.samples(), find_phrases(song, no_progress)[2:3])
    report.add("The spectra of 16 beats", 1000 * best_seconds(extract, 200), "ms")
    with tempfile.TemporaryDirectory() as folder:
        write_pairs(Path(folder))
        for network in ("conv", "lstm"):
            model = Path(folder, "model.npz")
            seconds, megabytes = run_command("learn", folder, "--network", network, "--out", model)
            report.add(f"Learning from {MINUTES} minutes of keypoints, {network}", seconds, "s", most=600)
            report.add("  Peak memory", megabytes, "MB", most=2000)
            infer = partial(predict, read_model(model).weights, extract().spectra, extract().beat_features)
            report.add("  Inference for 16 beats", 1000 * best_seconds(infer, 200), "ms", most=5)
    report.finish()
