"""Motion libraries, which are folders of humanoid mocap: finds their takes, and reads each retargeted and cleaned."""

import logging
import math
import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from pathlib import Path
from typing import TypeVar

import numpy as np

from viewer.errors import UserError, check_range, error_prefix, file_error
from viewer.file_kinds import SKELETON_SUFFIXES, SMPL_SUFFIXES
from viewer.motion.aist import describe_aist_take
from viewer.motion.catalogue import BUILT_IN, PublicLibrary, corrected_fps, libraries_at
from viewer.motion.cleaning import FPS, MIN_DURATION, clean_stretches
from viewer.motion.clip import Clip
from viewer.motion.formats.motion_file import FPS_RANGE, MAX_BYTES
from viewer.motion.formats.smpl import is_smpl_archive
from viewer.motion.humanoid import BODY_BONES
from viewer.motion.retarget import retarget
from viewer.motion.take import load_take
from viewer.progress import Progress, no_progress
from viewer.storage.documents import DocumentFormat, from_table
from viewer.storage.files import check_readable, content_hash, walk_files

log = logging.getLogger(__name__)

FORMAT = DocumentFormat("library", 1)
NOTES_FILE = "library.toml"
TAKE_SUFFIXES = tuple(suffix for suffix in SKELETON_SUFFIXES if suffix not in (".asf", ".vrm", ".vpd"))
MAX_TAKES = 2000
MAX_ENTRIES = 100_000  # files and folders of any kind, in a library
MAX_TAKE_SECONDS = 1800
TEMPO_RANGE = (30, 300)  # beats a minute
MAX_WARNINGS = 8
MIN_MOVEMENT = 0.001  # metres, of any joint of the body
T = TypeVar("T")

_SECOND_CHOICES = (".fbx", ".vmd", *SMPL_SUFFIXES)


@dataclass(frozen=True)
class LibraryEntry:
    """One take of a library, not yet read."""

    path: Path
    name: str  # the path from the library's folder, with slashes
    fps: float | None  # in place of the file's own
    tempo: float | None = None  # beats a minute of the music that it was danced to, if that is known
    first_downbeat: float = 0.0  # seconds into the file

    @property
    def style(self) -> str:
        """Its subfolder. In the library's folder itself, it is the genre of a take from AIST++, and else empty."""
        if "/" in self.name:
            return self.name.partition("/")[0]
        return aist.genre if (aist := describe_aist_take(self.path.stem)) else ""

    def cache_inputs(self) -> tuple[object, ...]:
        """All that `read` depends on, for a cache key. For an AMC that includes the skeletons beside it."""
        check_readable(self.path, MAX_BYTES)
        skeletons = sorted(self.path.parent.glob("*.[aA][sS][fF]")) if self.path.suffix.lower() == ".amc" else []
        readable = (file for file in skeletons if os.access(file, os.R_OK) and file.is_file())
        return self.path, self.fps, self.tempo, self.first_downbeat, *readable

    def beats(self, start: float, duration: float) -> tuple[np.ndarray, np.ndarray] | None:
        """The music's beats in the stretch that is `start` seconds into the file, or None if they are unknown.

        Each has its time in the stretch, and its number from the first downbeat, which is 0. Bars have four beats.
        """
        if self.tempo is None:
            return None
        period, downbeat = 60 / self.tempo, self.first_downbeat - start
        earliest = -0.5 / FPS  # a beat that is nearest to the first frame still counts
        numbers = np.arange(math.ceil((earliest - downbeat) / period), math.floor((duration - downbeat) / period) + 1)
        return np.clip(downbeat + numbers * period, 0, duration - 1 / FPS), numbers

    def read(self) -> list[Clip]:
        """The usable stretches of every humanoid in the take, retargeted and cleaned."""
        return [clip for _, clip in self.read_with_starts()]

    def read_with_starts(self) -> list[tuple[float, Clip]]:
        """As `read`, with the time in the file at which each stretch starts."""
        take = load_take(self.path, fps=self.fps or corrected_fps(content_hash(self.path)))
        if take.clip.duration > MAX_TAKE_SECONDS:
            minutes = MAX_TAKE_SECONDS // 60
            raise file_error(self.path, f"it lasts over {minutes} minutes. Check its frame rate, or split it.")
        if not (humanoids := take.humanoids()):
            raise file_error(self.path, "its skeleton is no humanoid's. Take it out of the library.")
        if not (bodies := [body for actor, bones in humanoids if _moves(body := retarget(actor, bones))]):
            raise file_error(self.path, "it is only a pose or a face. Take it out of the library.")
        if not (stretches := [stretch for body in bodies for stretch in clean_stretches(body)]):
            raise file_error(self.path, f"it has no unbroken motion of {MIN_DURATION:g} s. Take it out of the library.")
        return stretches


@dataclass(frozen=True)
class _LibraryNotes:
    """The contents of a library's library.toml. Each key is a take's name or stem, a subfolder, or a pattern with *."""

    fps: dict[str, float] = field(default_factory=dict)
    tempo: dict[str, float] = field(default_factory=dict)
    first_downbeat: dict[str, float] = field(default_factory=dict)

    def __post_init__(self) -> None:
        if not all(FPS_RANGE[0] <= rate <= FPS_RANGE[1] for rate in self.fps.values()):
            raise UserError(f"a frame rate is outside {FPS_RANGE[0]:g} to {FPS_RANGE[1]:g}. Correct it.")
        for tempo in self.tempo.values():
            check_range("tempo", tempo, *TEMPO_RANGE)
        for time in self.first_downbeat.values():
            check_range("first_downbeat", time, 0, MAX_TAKE_SECONDS)

    def entry(self, path: Path, name: str, fps: float | None) -> LibraryEntry:
        """The entry for a take. Where the notes are silent it has that `fps`, and any tempo that its name gives."""
        aist = describe_aist_take(path.stem)
        tempo = _noted_value(self.tempo, name) or (aist.tempo if aist else None)
        first_downbeat = _noted_value(self.first_downbeat, name) or 0.0
        return LibraryEntry(path, name, _noted_value(self.fps, name) or fps, tempo, first_downbeat)


def find_takes(library: Path, fps: float | None = None) -> list[LibraryEntry]:
    """The takes of `library`, which is a folder, one take, or the names of fetched libraries joined by +.

    `fps` is the frame rate of those for which its library.toml gives none.
    """
    if public := libraries_at(library):
        return [entry for each in public for entry in _fetched_takes(each, fps)]
    if os.path.isfile(library):  # noqa: PTH113, since Path's may raise
        return [_LibraryNotes().entry(library, library.name, fps)]
    if not os.path.isdir(library):  # noqa: PTH112, likewise
        raise file_error(library, "there is no such folder. Check the path.")
    if not (entries := _folder_takes(library, fps)):
        raise file_error(library, "this folder holds no takes. Choose another, or use the built-in moves.")
    return entries


def map_usable(entries: Sequence[LibraryEntry], load: Callable[[LibraryEntry], T], progress: Progress) -> list[T]:
    """The result of `load` for each entry. One that raises a `UserError` is skipped with a warning, unless all do."""
    results, problems = [], []
    for index, entry in enumerate(entries):
        progress(f"Studying {entry.path.name}", index / len(entries))
        try:
            results.append(load(entry))
        except UserError as error:
            problems.append(str(error))
    if problems and not results:
        raise UserError(f"No take in the library can be used. {problems[0]}")
    for problem in problems[:MAX_WARNINGS]:
        log.warning(f"Skipped {problem}")
    if len(problems) > MAX_WARNINGS:
        log.warning(f"Skipped {len(problems) - MAX_WARNINGS} more takes that cannot be used.")
    return results


def check_library(library: Path) -> None:
    """Reads every take, and warns or refuses as a scene would."""
    map_usable(find_takes(library), lambda entry: len(load_take(entry.path, fps=entry.fps).clip), no_progress)


def is_take_file(path: Path) -> bool:
    """Whether a file in a folder is meant as a take. Not every NPZ is: AMASS keeps each subject's shape in one."""
    suffix = path.suffix.lower()
    return is_smpl_archive(path) if suffix == ".npz" else suffix in TAKE_SUFFIXES


def without_duplicates(files: Sequence[Path]) -> list[Path]:
    """Leaves out each FBX, VMD or NumPy file that lies beside another kind of file with the same stem.

    Mocap often comes as both BVH and FBX, and research code keeps arrays of its own beside each take.
    """
    stems = {file.with_suffix("") for file in files if file.suffix.lower() not in _SECOND_CHOICES}
    return [file for file in files if file.suffix.lower() not in _SECOND_CHOICES or file.with_suffix("") not in stems]


def _moves(body: Clip) -> bool:
    return bool(np.ptp(body.subsample(200).world_positions()[:, BODY_BONES], axis=0).max() > MIN_MOVEMENT)


def _fetched_takes(library: PublicLibrary, fps: float | None) -> list[LibraryEntry]:
    if entries := _folder_takes(library.folder, fps):
        return entries
    cure = f"Run `beatstage library get {library.name}`, or use `--library {BUILT_IN}`."
    raise UserError(f"The {library.name} library is not on this computer. {cure}")


def _folder_takes(folder: Path, fps: float | None) -> list[LibraryEntry]:
    notes = _read_notes(folder / NOTES_FILE)
    takes = without_duplicates([path for path in walk_files(folder, MAX_ENTRIES) if is_take_file(path)])
    if len(takes) > MAX_TAKES:
        raise file_error(folder, f"over the limit of {MAX_TAKES:,} takes. Choose a subfolder.")
    names = sorted(path.relative_to(folder).as_posix() for path in takes)
    return [notes.entry(folder / name, name, fps) for name in names]


def _noted_value(values: dict[str, float], name: str) -> float | None:
    """The value for the take of that name, from the last line that fits it."""
    for key, value in reversed(values.items()):
        pattern = key.replace("\\", "/").strip("/ ").casefold().replace("[", "[[]")
        if any(fnmatchcase(name.casefold(), pattern + ending) for ending in ("", "/*", Path(name).suffix.lower())):
            return value
    return None


def _read_notes(path: Path) -> _LibraryNotes:
    if not path.exists():
        return _LibraryNotes()
    table = FORMAT.read(path)
    with error_prefix(path):
        return from_table(_LibraryNotes, table, path.parent)
