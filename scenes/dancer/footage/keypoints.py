"""Reads the keypoint files that pose estimators write: OpenPose's JSON, and COCO's results and annotations."""

import json
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from scenes.dancer.footage.poses import (
    HIPS,
    LIMB_ENDS,
    LIMB_STARTS,
    MISSING,
    REST_POSE,
    SHOULDERS,
    Detections,
    pose_scales,
    stack_poses,
)
from viewer.errors import check_range, file_error, quote
from viewer.media.video import MAX_SECONDS
from viewer.storage.files import MEGABYTE, check_readable

MAX_BYTES = 200 * MEGABYTE  # of one file
MAX_PEOPLE = 8  # in a frame; the largest are kept
MIN_SCORE = 0.05  # above which a keypoint is seen; COCO's visibility flags are 0 for unlabelled, and else 1 or 2
MAX_COORDINATE = 1e6  # pixels
ASPECTS = (9 / 16, 3 / 4, 1, 4 / 3, 16 / 9)  # tried for normalised coordinates

_COCO = [0, 5, 7, 9, 11, 13, 15, 6, 8, 10, 12, 14, 16], [3, 4]
LAYOUTS = {  # by the number of keypoints: the indices of JOINTS, with the nose as the head, and those of the ears
    17: _COCO,
    18: ([0, 5, 6, 7, 11, 12, 13, 2, 3, 4, 8, 9, 10], [17, 16]),  # OpenPose's COCO model
    25: ([0, 5, 6, 7, 12, 13, 14, 2, 3, 4, 9, 10, 11], [18, 17]),  # BODY_25
    26: _COCO,  # Halpe
    133: _COCO,  # COCO-WholeBody
    136: _COCO,  # Halpe with face and hands
}
_FRAME_FILE = re.compile(r"(?P<name>.*?)[_-]?(?P<frame>\d{4,})_keypoints\.json", re.IGNORECASE)
_LAST_NUMBER = re.compile(r"(\d+)\D*?(\.\w+)?$")

_Frames = Iterator[tuple[int, list[np.ndarray]]]  # frame numbers, which may repeat, each with some poses


def group_keypoint_files(files: Sequence[Path]) -> list[tuple[Path, list[Path]]]:
    """Groups JSON files into recordings. Gives a path whose parent and stem name each recording, and its files.

    OpenPose's per-frame files, `NAME_000000000012_keypoints.json`, make one recording, PARENT/NAME.
    """
    groups: dict[tuple[Path, bool], list[Path]] = defaultdict(list)
    for file in sorted(set(files)):
        if match := _FRAME_FILE.fullmatch(file.name):
            path = file.parent / match["name"] if match["name"].strip(".") else file.absolute().parent
            groups[path.with_name(f"{path.name}.json") if path.suffix else path, True].append(file)
        else:
            groups[file, False].append(file)
    return [(path, members) for (path, _), members in groups.items()]


def read_keypoints(files: Sequence[Path], fps: float) -> Detections:
    """Reads the files of one recording. They state no frame rate, so `fps` gives it."""
    check_range("The frame rate of keypoints", fps, 5, 240)
    by_frame: dict[int, list[np.ndarray]] = defaultdict(list)
    for file in files:
        for frame, frame_poses in _read_file(file):
            if not 0 <= frame <= MAX_SECONDS * fps:
                problem = f"frame {frame} is outside the limit of {MAX_SECONDS // 60} minutes at {fps:g} fps"
                raise file_error(file, f"{problem}. Number the frames of one video from 0.")
            by_frame[frame] += frame_poses
    frames = [_largest_poses(by_frame.get(frame, [])) for frame in range(max(by_frame, default=0) + 1)]
    poses = stack_poses(frames, max(1, *map(len, frames)))
    seen = poses[np.isfinite(poses)]
    if len(seen) and np.abs([seen.real, seen.imag]).max() < 2:  # normalised by the image's width and height
        poses.real *= _guess_aspect(poses)
    return Detections.from_poses(poses, fps)


def _read_file(file: Path) -> list[tuple[int, list[np.ndarray]]]:
    """The frames in one file. Whatever the parsers below raise becomes a message that names the file."""
    check_readable(file, MAX_BYTES)
    try:
        document = json.loads(file.read_bytes())
    except json.JSONDecodeError as error:
        raise file_error(file, f"this is not JSON ({error.msg}). Export the keypoints again.", error.lineno) from None
    except (ValueError, RecursionError):
        raise file_error(file, "this is not JSON in UTF-8. Export the keypoints again.") from None
    try:
        return list(_parse_document(document, file))
    except ValueError as error:
        problem = str(error)
    except KeyError as error:
        problem = f"an entry lacks {quote(str(error.args[0]))}"
    except (TypeError, AttributeError, OverflowError):
        problem = "these are not keypoints of people"
    raise file_error(file, f"{problem}. Give JSON in OpenPose's or COCO's format.")


def _parse_document(document: Any, file: Path) -> _Frames:
    if isinstance(document, list):
        is_openpose = any("people" in entry for entry in document[:1])
        return enumerate(map(_parse_openpose, document)) if is_openpose else _parse_coco(document, [])
    if "people" in document:
        if not (match := _FRAME_FILE.fullmatch(file.name)):
            raise ValueError("this is one frame, but is not named as NAME_000000000012_keypoints.json is")
        return iter([(int(match["frame"]), _parse_openpose(document))])
    if "annotations" in document:
        return _parse_coco(document["annotations"], document.get("images", []))
    raise TypeError


def _parse_openpose(frame: dict[str, Any]) -> list[np.ndarray]:
    people = (person.get("pose_keypoints") or person["pose_keypoints_2d"] for person in frame["people"])
    return [_parse_pose(numbers) for numbers in people if numbers]


def _parse_coco(people: list[dict[str, Any]], images: list[dict[str, Any]]) -> _Frames:
    """Parses COCO entries. Frames are numbered by their images' file names if those are listed, and else by id."""
    ids = [image["id"] for image in images] or list({person["image_id"] for person in people})
    names = [image.get("file_name", "") for image in images]
    is_named = bool(names) and all(map(_LAST_NUMBER.search, names))
    numbers = dict(zip(ids, map(_frame_number, names if is_named else ids), strict=True))
    if len(set(numbers.values())) < len(numbers):
        raise ValueError("two pictures have the same number, so this is not one video")
    first = int(min(numbers.values(), default=0) == 1)  # FFmpeg and most labelling tools count from 1
    yield from ((number - first, []) for number in numbers.values())
    for person in people:
        if person["image_id"] not in numbers:
            raise ValueError(f"picture {quote(str(person['image_id']))} is not among the images")
        if person.get("keypoints"):
            yield numbers[person["image_id"]] - first, [_parse_pose(person["keypoints"])]
    if people and not any("keypoints" in person for person in people):
        raise KeyError("keypoints")


def _frame_number(name: int | float | str) -> int:
    if not isinstance(name, str):
        return int(name)
    if not (match := _LAST_NUMBER.search(name)):
        raise ValueError(f"picture {quote(name)} has no frame number")
    return int(match[1])


def _parse_pose(numbers: list) -> np.ndarray:
    """A pose from a flat list of x, y and score in one of the `LAYOUTS`, with y downwards."""
    try:
        x, y, score = np.array(numbers, float).reshape(-1, 3).T
    except ValueError:
        raise ValueError("keypoints are not numbers in threes: x, y and a score") from None
    if len(x) not in LAYOUTS:
        raise ValueError(f"a person has {len(x)} keypoints, not one of {', '.join(map(str, LAYOUTS))}")
    joints, ears = LAYOUTS[len(x)]
    is_seen = (score > MIN_SCORE) & (np.abs(x) < MAX_COORDINATE) & (np.abs(y) < MAX_COORDINATE)
    keypoints = np.full(len(x), MISSING)
    keypoints[is_seen] = x[is_seen] - 1j * y[is_seen]
    pose = keypoints[joints]
    if not is_seen[joints[0]] and is_seen[ears].any():  # from behind, the ears stand in for the nose
        pose[0] = np.nanmean(keypoints[ears])
    return pose


def _largest_poses(poses: list[np.ndarray]) -> list[np.ndarray]:
    if len(poses) <= MAX_PEOPLE:
        return poses
    return [poses[index] for index in np.argsort(-pose_scales(np.array(poses)))[:MAX_PEOPLE]]


def _guess_aspect(poses: np.ndarray) -> float:
    """The image's width over its height, as the one of `ASPECTS` that gives normalised poses human proportions."""
    poses = poses[np.isfinite(poses).all(axis=-1)]
    poses = poses[np.isfinite(pose_scales(poses))]
    starts = [*LIMB_STARTS, *HIPS, SHOULDERS[0]]
    ends = [*LIMB_ENDS, *SHOULDERS, SHOULDERS[1]]
    rest_lengths = np.abs(REST_POSE[ends] - REST_POSE[starts])

    def proportion_error(aspect: float) -> float:
        stretched = poses.real * aspect + 1j * poses.imag
        ratios = np.abs(stretched[:, ends] - stretched[:, starts]) / rest_lengths / pose_scales(stretched)[:, None]
        return float(np.abs(np.log(np.percentile(ratios, 90, axis=0) + 1e-6)).mean())

    return min(ASPECTS, key=proportion_error) if len(poses) else 1.0
