"""The pose model: the user's own file, or Google's, which is fetched once."""

import zipfile
from pathlib import Path
from urllib.parse import urlsplit

from scenes.dancer.footage.landmarks import wrong_model
from viewer.errors import DownloadNeeded, file_error
from viewer.progress import Progress
from viewer.storage.fetching import fetch
from viewer.storage.files import MEGABYTE, check_readable, content_hash
from viewer.storage.folders import user_folder

URL = (
    "https://storage.googleapis.com/mediapipe-models/pose_landmarker/"
    "pose_landmarker_full/float16/1/pose_landmarker_full.task"
)
SHA256 = "5134a3aad27a58b93da0088d431f366da362b44e3ccfbe3462b3827a839011b1"
SIZE = 9_398_198
MAX_BYTES = 200 * MEGABYTE


def check_model(path: Path) -> None:
    """A task file is a ZIP archive of networks. MediaPipe would run a damaged one without a word."""
    check_readable(path, MAX_BYTES)
    try:
        with zipfile.ZipFile(path) as archive:
            is_whole = sum(it.file_size for it in archive.infolist()) <= MAX_BYTES and archive.testzip() is None
    except Exception:  # damage shows as any error at all, depending on where it fell
        is_whole = False
    if not is_whole:
        raise wrong_model(path)


def kept_model() -> Path:
    """Google's, if it has been fetched."""
    if (file := _model_file()).is_file() and content_hash(file) == SHA256:
        return file
    need = f"Following a video needs Google's pose model, {SIZE / MEGABYTE:.0f} MB from {urlsplit(URL).hostname}."
    cure = "Open the video in the window once, or name it with --follow and no --setup, or give --pose-model."
    raise DownloadNeeded(need, cure, fetched_model)


def fetched_model(progress: Progress) -> Path:
    target = _model_file()
    step = f"Fetching the pose model, {SIZE / MEGABYTE:.0f} MB"
    cure = "download it yourself and give it with --pose-model."
    try:
        cures = f"Check the connection, or {cure}", f"Try again later, or {cure}"
        fetch(URL, SHA256, SIZE, target, *cures, lambda done: progress(step, done))
    except OSError as error:
        raise file_error(target, f"cannot be written ({error.strerror}). Make room, or set BEATSTAGE_HOME.") from None
    return target


def _model_file() -> Path:
    return user_folder("data") / "models" / "pose_landmarker_full.task"
