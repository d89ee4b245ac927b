"""Fetches the public motion libraries, for `beatstage library get` and for the window."""

import json
import shutil
import zipfile
import zlib
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path, PurePosixPath
from urllib import parse

from viewer.errors import UserError, file_error
from viewer.motion.aist import describe_aist_take
from viewer.motion.catalogue import Download, public_libraries
from viewer.motion.library import MAX_TAKES, check_library
from viewer.progress import Progress
from viewer.storage.atomic import draft_path, remove_abandoned_drafts
from viewer.storage.download import download_file
from viewer.storage.files import MEGABYTE, content_hash

MAX_UNPACKED_BYTES = 1000 * MEGABYTE
CHECKSUMS_FILE = ".checksums.json"  # of the takes that came from an archive, by their paths

_UNREACHABLE_ADVICE = "Check the address and the connection; fetching again resumes."
_MISMATCH_ADVICE = "Try again later, or name a mirror with `beatstage library get --from URL`."
_ZIP_ERRORS = (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, ValueError)  # a password is a RuntimeError


def fetch_libraries(names: Sequence[str], progress: Progress) -> None:
    """Downloads each of the libraries from its own source. One that fails does not stop the others."""
    problems = []
    for name in names:
        try:
            fetch_library(name, None, progress)
        except UserError as error:
            problems.append(f"The {name} library was not fetched. {error}")
    if problems:
        raise UserError(problems[0])


def fetch_library(name: str, mirror: str | None, progress: Progress) -> Path:
    """Downloads a library and returns its folder, which appears only once every file has been checked.

    `mirror` is a URL that has the catalogue's files below it. Fetching again resumes a download, or repairs a library.
    """
    library, bytes_done = public_libraries()[name], 0
    draft = library.folder if library.is_fetched else library.folder.with_name(f".{name}-unfinished")

    def report(size: int, fraction: float) -> None:
        step = f"Fetching the {name} library, {library.size / MEGABYTE:.0f} MB"
        progress(step, (bytes_done + size * fraction) / library.size)

    try:
        for download in library.downloads:
            url = f"{mirror.rstrip('/')}/{parse.quote(download.file)}" if mirror else download.url
            report(0, 0)
            if not download.file.endswith(".zip"):
                _download(url, download, draft / download.file.removeprefix(f"{name}/"), partial(report, download.size))
            elif not _is_unpacked(draft):
                _fetch_archive(url, download, draft, partial(report, download.size))
            bytes_done += download.size
        (draft / "CREDITS.txt").write_text(f"{library.credit}\n{library.terms}\n", encoding="utf-8")
        draft.rename(library.folder)
    except OSError as error:
        raise file_error(draft, f"cannot be written ({error.strerror}). Make room, or set BEATSTAGE_HOME.") from None
    return library.folder


def _download(url: str, download: Download, target: Path, report: Callable[[float], None]) -> None:
    download_file(url, download.sha256, download.size, target, _UNREACHABLE_ADVICE, _MISMATCH_ADVICE, report)


def _fetch_archive(url: str, download: Download, folder: Path, report: Callable[[float], None]) -> None:
    """Downloads AIST++'s zip, and puts its takes into `folder` once all of them have unpacked."""
    remove_abandoned_drafts(folder.parent)
    scratch = draft_path(folder.parent, folder.name)
    archive, unpacked = scratch / "archive.zip", scratch / "takes"
    try:
        _download(url, download, archive, report)
        try:
            takes = _unpack_takes(archive, unpacked)
        except _ZIP_ERRORS:
            raise UserError(f"{url}: this is no zip, or a damaged one. {_MISMATCH_ADVICE}") from None
        except UserError as error:
            raise UserError(f"{url}: {error} {_MISMATCH_ADVICE}") from None
        shutil.copytree(unpacked, folder, dirs_exist_ok=True)
        (folder / CHECKSUMS_FILE).write_text(json.dumps({take: content_hash(unpacked / take) for take in takes}))
    finally:
        shutil.rmtree(scratch, ignore_errors=True)


def _unpack_takes(archive: Path, folder: Path) -> list[str]:
    """Unpacks AIST++'s good takes into a subfolder for each genre, and returns their paths from `folder`.

    No checksum vouches for the archive. So no path of its own is used, and nothing else in it is unpacked.
    """
    with zipfile.ZipFile(archive) as zipped:
        members = {}
        for member in zipped.infolist():
            file = PurePosixPath(member.filename.replace("\\", "/"))
            if file.suffix == ".pkl" and (take := describe_aist_take(file.stem)) and not take.is_bad:
                members[f"{take.genre}/{file.name}"] = member
        if not members:
            raise UserError("this zip holds no takes of AIST++.")
        if len(members) > MAX_TAKES or sum(member.file_size for member in members.values()) > MAX_UNPACKED_BYTES:
            raise UserError(f"this zip holds over {MAX_TAKES:,} takes or {MAX_UNPACKED_BYTES // MEGABYTE:,} MB.")
        for name, member in members.items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            with zipped.open(member) as source, (folder / name).open("wb") as target:
                shutil.copyfileobj(source, target)  # which stops at the stated size, and checks the CRC
    check_library(folder)
    return list(members)


def _is_unpacked(folder: Path) -> bool:
    """Whether an archive was unpacked into `folder`, and each of its takes is still as it was."""
    try:
        checksums = json.loads((folder / CHECKSUMS_FILE).read_bytes())
        return all(content_hash(folder / take) == checksum for take, checksum in checksums.items())
    except (OSError, ValueError):
        return False
