"""The motion database: the takes that one dance may draw on, and one table of all their marks.

The takes are the built-in moves, or the files of a library. Each is indexed once, and kept in the cache.
"""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from scenes.dancer.counting import COUNT_PERIODS
from scenes.dancer.marks import MARK, mark_mocap
from scenes.dancer.move_index import index_move, read_marks
from viewer.errors import UserError, quote
from viewer.motion.cleaning import FPS
from viewer.motion.hands import animate_hands
from viewer.motion.humanoid import PackedClip
from viewer.motion.keyframes import built_in_moves
from viewer.motion.library import LibraryEntry, find_takes, map_usable
from viewer.progress import Progress
from viewer.storage.cache import cache_key, cached_file

MAX_LOG_PERIOD_RATIO = 0.27  # between the period of a tempo hypothesis and that of the song's counts
FULL_TURN = 1.5 * np.pi  # radians, beyond which a segment counts as turning right round

# The drive of the music that a library's style is danced to, by the first of these words that its name has.
_STYLE_DRIVES = {
    0.2: ("ballet", "lyrical", "waltz", "classical"),
    0.3: ("modern", "contemporary"),
    0.55: ("tango", "jazz", "swing", "folk"),
    0.7: ("salsa", "latin", "samba", "indian", "bollywood", "disco", "idol", "waack"),
    0.85: ("hip", "street", "break", "pop", "lock", "krump", "house"),
}
UNKNOWN_DRIVE = 0.6

_Index = tuple[PackedClip, np.ndarray]  # a take's motion, and its marks


@dataclass(frozen=True, eq=False)
class IndexedTake:
    """A take's marks, and the means to load its motion. Only the takes that are danced are ever held in memory."""

    name: str
    style: str
    role: str  # as `KeyframedMove.role`; empty for mocap
    marks: np.ndarray
    load: Callable[[], PackedClip]
    drive: float  # of the music that it suits, as `Phrase.drive`
    is_keyframed: bool = False  # the rest are as `KeyframedMove` has them, and mocap does not say
    energy: float = np.nan
    signature: bool = False
    quick: bool = False
    basic: bool = False


@dataclass(frozen=True, eq=False)
class MotionDatabase:
    """The marks that suit one song, and tables derived from them for matching."""

    takes: list[IndexedTake]
    marks: np.ndarray  # of all takes; those of one tempo hypothesis are consecutive
    in_style: np.ndarray  # (takes,) False for a take that is outside the style that the user chose
    fixed_yaws: np.ndarray | None = None  # (marks,) from the take to the stage, where a video sets it, and else NaN

    @classmethod
    def of(cls, takes: list[IndexedTake], periods: np.ndarray, style: str = "") -> "MotionDatabase":
        """Keeps the tempo hypotheses that suit counts of `periods` seconds. A take that has none keeps its nearest."""
        low, high = np.log(np.clip(np.percentile(periods, [5, 95]), COUNT_PERIODS[0], COUNT_PERIODS[-1]))
        parts, first_move = [], 0
        for index, take in enumerate(takes):
            log_periods, is_hold = np.log(take.marks["period"] + 1e-9), take.marks["is_hold"]
            errors = np.where(is_hold, np.inf, np.maximum(low - log_periods, log_periods - high))
            parts.append(
                marks := take.marks[is_hold | (errors <= max(errors.min(initial=np.inf), MAX_LOG_PERIOD_RATIO))]
            )
            marks["take"], marks["move"] = index, marks["move"] + first_move
            first_move = marks["move"].max(initial=first_move) + 1
        in_style = np.array([style in ("", take.style) for take in takes])
        return cls(takes, np.concatenate(parts), in_style)

    @cached_property
    def starts(self) -> np.ndarray:
        """The indices of the marks at which a segment may start: mocap's breakpoints, and any keyframed count."""
        marks = self.marks
        return np.flatnonzero((marks["is_break"] | ((marks["period"] == 0) & ~marks["is_hold"])) & (marks["room"] > 0))

    @cached_property
    def move_count(self) -> int:
        return int(self.marks["move"].max()) + 1

    @cached_property
    def normalised_features(self) -> np.ndarray:
        """The logarithms of the features (marks, FEATURES), in standard deviations from their mean in this style."""
        features = self.marks["features"]
        logs = np.log(features + 0.2 * features.mean(axis=0) + 1e-3)
        in_style = logs[self.per_mark(self.in_style) & ~self.marks["is_hold"]]
        return (logs - in_style.mean(axis=0)) / (in_style.std(axis=0) + 0.05)

    @cached_property
    def style_ids(self) -> np.ndarray:
        """The style of each mark, as a number."""
        return self.per_mark(np.unique([take.style for take in self.takes], return_inverse=True)[1])

    @cached_property
    def cumulative_headings(self) -> np.ndarray:
        """The running total (marks,) of the headings as unit complex numbers, for their sum over any segment."""
        return np.exp(1j * self.marks["yaw"].astype(float)).cumsum()

    def is_full_turn(self, first: ArrayLike, last: ArrayLike) -> np.ndarray:
        """Whether the dancer turns right round from each of the marks `first` to its `last`, in the same take."""
        return np.abs(self.marks["yaw"][np.asarray(last)] - self.marks["yaw"][np.asarray(first)]) > FULL_TURN

    def per_mark(self, values: ArrayLike) -> np.ndarray:
        """Each mark's item (marks,) of `values` (takes,)."""
        return np.asarray(values)[self.marks["take"]]

    def fixed_yaws_at(self, marks: np.ndarray) -> np.ndarray:
        return np.full(len(marks), np.nan) if self.fixed_yaws is None else self.fixed_yaws[marks]


def load_indexed_takes(
    library: Path | None, style: str, pinned: Collection[str], fps: float | None, progress: Progress
) -> tuple[list[IndexedTake], str, list[str]]:
    """The takes to dance from; `style` as the library spells it; and all its styles.

    They are all the built-in moves, or those of a `library` that are in `style`, or whose name or style is `pinned`.
    """
    if library is None:
        takes = _built_in_takes(progress)
        return takes, *_choose_style(style, [take.style for take in takes])
    entries = find_takes(library, fps)
    style, styles = _choose_style(style, [entry.style for entry in entries])
    entries = [entry for entry in entries if style in ("", entry.style) or {entry.name, entry.style} & {*pinned}]
    takes = map_usable(entries, _library_take, progress)
    if style and all(take.style != style for take in takes):
        raise UserError(f"No take in the style {quote(style)} can be used. Choose another.")
    return takes, style, styles


def _choose_style(typed: str, take_styles: Sequence[str]) -> tuple[str, list[str]]:
    """The style that the user means, and all styles. Any part of a name will do, if no other name has it."""
    styles, word = sorted(set(take_styles) - {""}), typed.strip("/\\ ").casefold()
    if not word:
        return "", styles
    exact = [style for style in styles if style == typed] or [style for style in styles if style.casefold() == word]
    matches = exact or [style for style in styles if word in style.casefold()]
    if len(matches) == 1:
        return matches[0], styles
    if not styles:
        raise UserError(f"The library has no subfolders, so it has no style {quote(typed)}. Leave the style out.")
    problem = "could be several styles" if matches else "is no style of this library"
    raise UserError(f"{quote(typed)} {problem}. Choose from {', '.join((matches or styles)[:12])}.")


def _built_in_takes(progress: Progress) -> list[IndexedTake]:
    """The built-in moves. One is performed only when it is danced, or if it is being keyed and so has no marks yet."""
    moves, takes = list(built_in_moves().values()), []
    shipped = read_marks(moves)
    for index, move in enumerate(moves):
        progress("Indexing the moves", index / len(moves))
        read, load = _cached_index(cache_key(__name__, "move", move.name), partial(index_move, move))
        marks = shipped[move.name] if move.name in shipped else read()
        traits = (move.energy, move.signature, move.quick, move.basic)
        takes.append(IndexedTake(move.name, move.style, move.role, marks, load, move.drive, True, *traits))
    return takes


def _library_take(entry: LibraryEntry) -> IndexedTake:
    key = cache_key(__name__, "dancer's take", *entry.cache_inputs())
    read, load = _cached_index(key, partial(_index_entry, entry))
    return IndexedTake(entry.name, entry.style, "", read(), load, _style_drive(entry.style))


def _style_drive(style: str) -> float:
    drives = (drive for drive, words in _STYLE_DRIVES.items() if any(word in style.casefold() for word in words))
    return next(drives, UNKNOWN_DRIVE)


def _index_entry(entry: LibraryEntry) -> _Index:
    """Reads and marks a library's take. Its usable stretches lie end to end, and each is counted by itself."""
    clips, parts, start = [], [], 0.0
    for time_in_file, stretch in entry.read_with_starts():
        clips.append(PackedClip.of(clip := animate_hands(stretch)))
        parts.append(marks := mark_mocap(clip, entry.beats(time_in_file, clip.duration)))
        marks["time"] += start
        marks["offbeat"] += start
        marks["move"] += int(start)
        start += clip.duration
    return PackedClip.concatenate(clips), np.concatenate(parts)


def _cached_index(
    key: str, build_index: Callable[[], _Index]
) -> tuple[Callable[[], np.ndarray], Callable[[], PackedClip]]:
    """Functions that read a take's marks from the cache, and its motion. Either indexes it first if need be."""
    cached = partial(cached_file, f"{key}.npz", partial(_write_index, build_index))
    return partial(cached, _read_marks), partial(cached, _read_motion)


def _write_index(build_index: Callable[[], _Index], path: Path) -> None:
    clip, marks = build_index()
    with path.open("wb") as file:
        np.savez(file, marks=marks, rotations=clip.rotations, hips=clip.hips)


def _read_marks(path: Path) -> np.ndarray:
    with np.load(path) as stored:
        return stored["marks"].view(MARK)


def _read_motion(path: Path) -> PackedClip:
    with np.load(path) as stored:
        return PackedClip(FPS, stored["rotations"], stored["hips"])
