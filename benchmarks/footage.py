"""Times the pose model and the footage filter, and scores the filter on real video and mocap.

python benchmarks/footage.py FOLDER

FOLDER holds the files that `TAKES` names under `motion`, and those that `measure_real_video` names under `video`.
"""

import os
import sys
import tempfile
import time
from itertools import islice
from pathlib import Path

import cv2
import numpy as np

from scenes.dancer.footage.filtering import extract_dancer, summarise_track
from scenes.dancer.footage.pose_estimation import estimate_poses
from scenes.dancer.footage.poses import Detections, PoseTrack
from viewer.export.mp4 import write_mp4
from viewer.media.video import read_frames
from viewer.motion.retarget import retarget
from viewer.motion.take import load_take

FPS = 30
TAKES = {
    "dance": ["dance/*/*.bvh"],
    "walking": ["locomotion/accad_female1/*_B0*.bvh", "locomotion/accad_female1/*_B1[0-6]*.bvh"],
    "standing and talking": ["locomotion/accad_female1/*_A0[124]*.bvh", "locomotion/accad_female1/*_D[23]*.bvh"],
}


def measure_real_video(data: Path, scratch: Path) -> None:
    dancer, model = data / "video/mgt_dancer/dancer.avi", data / "video/mediapipe/pose_landmarker.task"
    began = time.perf_counter()
    detections = estimate_poses(dancer, model)
    print(f"pose: {len(detections.times) / (time.perf_counter() - began):.0f} frames a second")
    print(f"{dancer.name}: {summarise_track(extract_dancer(detections))}")

    excerpt, tracks = [picture.pixels for picture in islice(read_frames(dancer, 25), 200)], []
    for name, frames in (("fixed", iter(excerpt)), ("moving", map(move_camera, excerpt, np.arange(200) / 25))):
        write_mp4(scratch / f"{name}.mp4", frames, 25, None, 0)
        tracks.append(extract_dancer(estimate_poses(scratch / f"{name}.mp4", model)).points)
    print(f"moving camera against fixed: {100 * np.linalg.norm(tracks[0] - tracks[1], axis=-1).mean():.0f} cm")


def move_camera(pixels: np.ndarray, seconds: float) -> np.ndarray:
    height, width, _ = pixels.shape
    zoom = np.exp(0.18 * np.sin(0.8 * seconds) - 0.2)
    matrix = cv2.getRotationMatrix2D((width / 2, height / 2), 3 * np.sin(2.5 * seconds), zoom)
    matrix[:, 2] += height * np.array([0.15 * np.sin(seconds), 0.03 * np.sin(3 * seconds)])
    return cv2.warpAffine(pixels, matrix, (width, height), borderMode=cv2.BORDER_REPLICATE)


def kept_frames(path: Path, random: np.random.Generator) -> np.ndarray:
    """Which frames are kept of a take's first 30 s, seen from 7 m at three angles, with 1 cm of jitter."""
    actor, bones = load_take(path).humanoids()[0]
    clip = actor.resampled(np.arange(0.1, min(actor.duration, 30), 1 / FPS), FPS)
    positions = retarget(clip, bones).world_positions()
    positions -= positions.mean(axis=(0, 1)) * [1, 0, 1]
    flags = []
    for yaw in (0, np.pi / 4, np.pi / 2):
        points, side = (PoseTrack.project(positions, FPS, angle).points for angle in (yaw, yaw - np.pi / 2))
        poses = ((points + random.normal(0, 0.01, points.shape)) @ [1, 1j] - 1.3j) / (7 - side[..., 0])
        flags.append(extract_dancer(Detections.from_poses(poses[:, None], FPS)).kept)
    return np.concatenate(flags)


def main(data: Path) -> None:
    random = np.random.default_rng(0)
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["BEATSTAGE_HOME"] = scratch
        measure_real_video(data, Path(scratch))
    for name, patterns in TAKES.items():
        paths = [path for pattern in patterns for path in sorted((data / "motion").glob(pattern))]
        kept = np.concatenate([kept_frames(path, random) for path in paths])
        print(f"{name}, {len(paths)} takes: {kept.mean():.0%} kept")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
