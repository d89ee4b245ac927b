"""All use of MediaPipe and OpenCV: the pose model's file, the pose estimator, and measures of motion between images.

Both libraries are optional, so they are imported late. MediaPipe runs in a subprocess, which keeps its log, its
network access and its crashes apart from Beatstage.
"""

import inspect
import json
import os
import subprocess
import sys
import zipfile
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path
from urllib.parse import urlsplit

import numpy as np

from scenes.dancer.footage.poses import HEAD, MISSING, OPPOSITE_JOINTS, pose_scales
from viewer.errors import DownloadNeeded, UserError, file_error
from viewer.progress import Progress
from viewer.storage.download import download_file
from viewer.storage.files import MEGABYTE, check_readable, content_hash
from viewer.storage.folders import user_folder

_MODELS_URL = "https://storage.googleapis.com/mediapipe-models/pose_landmarker"
MODEL_URL = f"{_MODELS_URL}/pose_landmarker_full/float16/1/pose_landmarker_full.task"
MODEL_SHA256 = "5134a3aad27a58b93da0088d431f366da362b44e3ccfbe3462b3827a839011b1"
MODEL_BYTES = 9_398_198
MAX_MODEL_BYTES = 200 * MEGABYTE  # of a user's own model, packed or unpacked

MAX_PEOPLE = 4  # detected in an image
_LANDMARKS, _EARS = [0, 11, 13, 15, 23, 25, 27, 12, 14, 16, 24, 26, 28], [7, 8]  # MediaPipe's indices of JOINTS
_MIN_VISIBILITY = 0.2
_MAX_OVERHANG = 0.03  # of the image's size; a landmark further outside it is only a guess
# MediaPipe reports its use to Google through libcurl and has no switch for that. Given a proxy of a kind that does not
# exist, libcurl gives up before it looks up a name or connects.
_NO_NETWORK = {"https_proxy": "none://none", "all_proxy": "none://none", "no_proxy": "", "NO_PROXY": ""}

_GREY_SIDE = 480  # pixels on the longer side of the images that are compared
_THUMBNAIL_SIZE = (24, 24)
_MIN_CONTRAST = 4.0  # grey levels, below which an image counts as blank
_MIN_CORNERS = 12
_MIN_CORNER_SPREAD = 0.12  # image heights; corners in one small patch may be on a moving object
_BODY_MARGIN = 0.3  # metres masked around a person's joints, for hair, hands and clothes


class PoseEstimator:
    """MediaPipe's pose landmarker, for the frames of one video in order. It works between `submit` and `result`."""

    def __init__(self, model: Path | None) -> None:
        """Starts the subprocess, with the `default_model` if none is given."""
        if find_spec("mediapipe") is None:
            raise UserError("Finding people in a video needs MediaPipe. Install it with: pip install 'beatstage[pose]'")
        self._model, self._milliseconds, self._aspect = model or default_model(), -1, 1.0
        program = f"{inspect.getsource(_serve)}_serve({str(self._model)!a}, {MAX_PEOPLE})"
        command, pipe, env = [sys.executable, "-P", "-c", program], subprocess.PIPE, os.environ | _NO_NETWORK
        self._process = subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL, env=env)
        try:
            self._read_reply()
        except BaseException:
            self.close()
            raise

    def submit(self, time: float, pixels: np.ndarray) -> None:
        """Starts on an RGB image at `time` seconds of the video."""
        assert self._process.stdin
        height, width, _ = pixels.shape
        self._milliseconds, self._aspect = max(self._milliseconds + 1, round(time * 1000)), width / height
        with suppress(OSError):  # the subprocess has ended, which `result` reports
            self._process.stdin.write(f"{self._milliseconds} {height} {width}\n".encode() + pixels.tobytes())
            self._process.stdin.flush()

    def result(self) -> np.ndarray:
        """Waits for the poses (people, JOINTS) in the submitted image, in image heights."""
        landmarks = np.reshape(self._read_reply(), (-1, 33, 3))
        joints = landmarks[:, _LANDMARKS]
        joints[:, HEAD] = landmarks[:, _EARS].mean(axis=1)
        x, y, visibility = np.moveaxis(joints, -1, 0)
        is_inside = np.maximum(np.abs(x - 0.5), np.abs(y - 0.5)) < 0.5 + _MAX_OVERHANG
        # A limb behind the body is estimated well, so it is enough that the opposite one is visible.
        is_visible = np.maximum(visibility, visibility[:, OPPOSITE_JOINTS]) > _MIN_VISIBILITY
        return np.where(is_inside & is_visible, x * self._aspect - 1j * y, MISSING)

    def close(self) -> None:
        self._process.kill()
        self._process.communicate()

    def _read_reply(self) -> list:
        assert self._process.stdout
        if not (line := self._process.stdout.readline()):
            if self._milliseconds < 0:  # it ended while loading the model
                raise _bad_model_error(self._model)
            raise UserError("MediaPipe stopped unexpectedly. Free some memory and run again, which resumes.")
        if isinstance(reply := json.loads(line), str):
            raise UserError(f"MediaPipe cannot start ({reply}). Install what it lacks; docs/footage.md has a list.")
        return reply


def _serve(model: str, max_people: int) -> None:
    """The subprocess's whole program. It runs from its source text and imports nothing of Beatstage, to start quickly.

    It writes lines of JSON: first [] once ready, or why MediaPipe will not load; then the landmarks in each image.
    """
    import json
    import os
    import sys
    from pathlib import Path

    replies = os.fdopen(os.dup(1), "w", buffering=1)
    os.dup2(2, 1)  # keeps whatever the libraries print out of the replies
    sys.modules["sounddevice"] = None  # type: ignore[assignment]  # or MediaPipe would open the sound card
    try:
        import mediapipe as mp
        import numpy as np

        mp.Image(mp.ImageFormat.SRGB, np.zeros((1, 1, 3), np.uint8))  # loads the native library
    except (ImportError, OSError) as error:
        print(json.dumps(str(error)), file=replies)
        return
    vision, base = mp.tasks.vision, mp.tasks.BaseOptions(model_asset_buffer=Path(model).read_bytes())
    options = vision.PoseLandmarkerOptions(base, vision.RunningMode.VIDEO, num_poses=max_people)
    landmarker = vision.PoseLandmarker.create_from_options(options)
    print("[]", file=replies)
    while header := sys.stdin.buffer.readline():
        milliseconds, height, width = map(int, header.split())
        pixels = np.frombuffer(sys.stdin.buffer.read(height * width * 3), np.uint8).reshape(height, width, 3)
        people = landmarker.detect_for_video(mp.Image(mp.ImageFormat.SRGB, pixels), milliseconds).pose_landmarks
        print(json.dumps([[(each.x, each.y, each.visibility) for each in person] for person in people]), file=replies)
    os._exit(0)  # closing the landmarker would only try to report its use


def check_model(path: Path) -> None:
    """Refuses a task file that is not an intact ZIP archive, since MediaPipe would run a damaged one silently."""
    check_readable(path, MAX_MODEL_BYTES)
    try:
        with zipfile.ZipFile(path) as archive:
            unpacked_bytes = sum(member.file_size for member in archive.infolist())
            is_intact = unpacked_bytes <= MAX_MODEL_BYTES and archive.testzip() is None
    except Exception:  # damage can raise any error, depending on where it is
        is_intact = False
    if not is_intact:
        raise _bad_model_error(path)


def default_model() -> Path:
    """The local copy of Google's pose model. Raises `DownloadNeeded` if there is none."""
    if (file := _default_model_file()).is_file() and content_hash(file) == MODEL_SHA256:
        return file
    source = f"{MODEL_BYTES / MEGABYTE:.0f} MB from {urlsplit(MODEL_URL).hostname}"
    remedy = "Open the video in the window once, or name it with --follow and no --setup, or give --pose-model."
    raise DownloadNeeded(f"Following a video needs Google's pose model, {source}.", remedy, download_model)


def download_model(progress: Progress) -> Path:
    """Downloads Google's pose model into the data folder, and checks its hash."""
    target, step = _default_model_file(), f"Fetching the pose model, {MODEL_BYTES / MEGABYTE:.0f} MB"
    by_hand = "download it yourself and give it with --pose-model."
    remedies = f"Check the connection, or {by_hand}", f"Try again later, or {by_hand}"
    try:
        download_file(MODEL_URL, MODEL_SHA256, MODEL_BYTES, target, *remedies, lambda done: progress(step, done))
    except OSError as error:
        raise file_error(target, f"cannot be written ({error.strerror}). Make room, or set BEATSTAGE_HOME.") from None
    return target


def _default_model_file() -> Path:
    return user_folder("data") / "models" / "pose_landmarker_full.task"


def _bad_model_error(path: Path) -> UserError:
    return file_error(path, "this is damaged, or not a MediaPipe pose landmarker. Give a pose_landmarker .task file.")


def to_small_grey(pixels: np.ndarray) -> np.ndarray:
    """Converts an RGB image to the small grey one that `image_difference` and `estimate_camera_motion` take."""
    import cv2

    grey, scale = cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY), min(1, _GREY_SIDE / max(pixels.shape))
    size = [max(2, round(scale * length)) for length in grey.shape[::-1]]
    return cv2.resize(grey, size, interpolation=cv2.INTER_AREA)


def image_difference(before: np.ndarray, after: np.ndarray) -> float:
    """One minus the normalised cross-correlation of two thumbnails, from 0 to 1. A flash or a fade leaves it near 0."""
    import cv2

    a, b = (cv2.resize(grey, _THUMBNAIL_SIZE, interpolation=cv2.INTER_AREA).astype(float) for grey in (before, after))
    a, b, epsilon = a - a.mean(), b - b.mean(), _MIN_CONTRAST**2
    correlation = (np.mean(a * b) + epsilon) / np.sqrt((a.var() + epsilon) * (b.var() + epsilon))
    return float(np.clip(1 - correlation, 0, 1))


def estimate_camera_motion(before: np.ndarray, after: np.ndarray, poses: np.ndarray) -> tuple[complex, complex]:
    """The background's similarity transform between two images, as a row of `Detections.camera_motion`.

    Corners away from the `poses` in `before` are tracked by Lucas-Kanade optical flow, and fitted by RANSAC.
    """
    import cv2

    unknown, height = (MISSING, MISSING), len(before)
    if before.shape != after.shape:
        return unknown
    corners = cv2.goodFeaturesToTrack(before, 120, 0.02, _GREY_SIDE / 40, mask=_background_mask(poses, before.shape))
    if corners is None or len(corners) < _MIN_CORNERS:
        return unknown
    tracked, is_found, _ = cv2.calcOpticalFlowPyrLK(before, after, corners, corners.copy(), winSize=(15, 15))
    starts, ends = (points.reshape(-1, 2)[is_found.ravel() == 1] for points in (corners, tracked))
    if len(starts) < _MIN_CORNERS:
        return unknown
    matrix, inliers = cv2.estimateAffinePartial2D(starts, ends, ransacReprojThreshold=0.7)
    if matrix is None or inliers.sum() < max(_MIN_CORNERS, 0.5 * len(corners)):
        return unknown
    if np.hypot(*starts[inliers.ravel() == 1].std(axis=0)) < _MIN_CORNER_SPREAD * height:
        return unknown
    return complex(matrix[0, 0], -matrix[1, 0]), complex(matrix[0, 2], -matrix[1, 2]) / height


def _background_mask(poses: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    """An image that is 0 on and around each pose's convex hull, and 255 elsewhere."""
    import cv2

    mask = np.full(shape, 255, np.uint8)
    for pose, scale in zip(poses * shape[0], pose_scales(poses) * shape[0], strict=True):
        if np.isfinite(scale):
            seen = pose[np.isfinite(pose)]
            hull = cv2.convexHull(np.stack([seen.real, -seen.imag], axis=1).astype(np.int32))
            cv2.fillConvexPoly(mask, hull, 0)
            cv2.polylines(mask, [hull], True, 0, max(1, round(2 * _BODY_MARGIN * scale)))
    return mask
