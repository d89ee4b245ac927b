"""The motion that one dance may draw on, as one table of marks."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

from scenes.dancer.marks import LONGEST_SEGMENT
from scenes.dancer.readings import PULSES
from scenes.dancer.takes import Take, library_takes, own_takes
from viewer.errors import UserError, quote
from viewer.motion.library import find_takes
from viewer.progress import Progress

PULSE_REACH = 0.27  # the logarithm of the ratio by which a reading's pulse may differ from the song's


@dataclass(frozen=True, eq=False)
class Repertoire:
    takes: list[Take]
    marks: np.ndarray  # of all takes; the marks of a reading follow one another
    in_style: np.ndarray  # (takes,) False for a take that is only here for its role, or because it is pinned
    yaws: np.ndarray | None = None  # (marks,) from the take to the stage, for readings that must lie one way, or NaN

    @classmethod
    def of(cls, takes: list[Take], periods: np.ndarray, style: str = "") -> "Repertoire":
        """Keeps the readings that suit a song whose counts last `periods` seconds."""
        usual = np.clip(np.percentile(periods, [5, 95]), PULSES[0], PULSES[-1]) * np.exp([-PULSE_REACH, PULSE_REACH])
        parts, spots = [], 0
        for number, take in enumerate(takes):
            pulses = take.marks["pulse"]
            suits = (pulses > usual[0]) & (pulses < usual[1])
            parts.append(marks := take.marks[suits | ~suits.any()])
            marks["take"], marks["spot"] = number, marks["spot"] + spots
            spots = marks["spot"].max(initial=spots) + 1
        in_style = np.array([style in ("", take.style) and not take.role for take in takes])
        return cls(takes, np.concatenate(parts), in_style)

    @cached_property
    def starts(self) -> np.ndarray:
        """The marks at which a segment may start."""
        return np.flatnonzero(self.marks["is_break"] & (self.marks["room"] > 0))

    @cached_property
    def start_poses(self) -> np.ndarray:
        """(pose + 1, starts), with each pose's squared length below it."""
        poses = self.marks["pose"][self.starts]
        return np.vstack([poses.T, np.square(poses).sum(axis=1)])

    @cached_property
    def scores(self) -> np.ndarray:
        """(marks, features): how many standard deviations each feature is above the usual in this style."""
        features = self.marks["features"]
        levels = np.log(features + 0.2 * features.mean(axis=0) + 1e-3)
        usual = levels[self.in_style[self.marks["take"]]]
        return (levels - usual.mean(axis=0)) / (usual.std(axis=0) + 0.05)

    @cached_property
    def styles(self) -> np.ndarray:
        """(marks,) a number for each style."""
        return np.unique([take.style for take in self.takes], return_inverse=True)[1][self.marks["take"]]

    def yaws_of(self, marks: np.ndarray) -> np.ndarray:
        return np.full(len(marks), np.nan) if self.yaws is None else self.yaws[marks]

    def in_role(self, role: str) -> list[int]:
        """The first marks of the moves that have it."""
        return self.starts[
            np.array([take.role == role for take in self.takes])[self.marks["take"][self.starts]]
        ].tolist()

    @cached_property
    def courses(self) -> tuple[np.ndarray, np.ndarray]:
        """(lengths, starts) each: where a segment travels as seen from its start, and whether it turns right round."""
        anchors, headings, starts = self.marks["anchor"], self.marks["heading"], self.starts
        ends = np.minimum(starts + np.arange(1, LONGEST_SEGMENT + 1)[:, None], len(anchors) - 1)
        travels = (anchors[ends] - anchors[starts]) * np.exp(-1j * headings[starts])
        return travels.astype(np.complex64), np.abs(headings[ends] - headings[starts]) > 1.5 * np.pi

    def turns(self, first: int, length: int) -> bool:
        return bool(self.courses[1][length - 1, np.searchsorted(self.starts, first)])

    @cached_property
    def facings(self) -> np.ndarray:
        """(marks,) the running total of the headings, as unit complex numbers."""
        return np.exp(1j * self.marks["heading"].astype(float)).cumsum()


def gather_takes(
    library: Path | None, style: str, pinned: Collection[str], fps: float | None, progress: Progress
) -> tuple[list[Take], str, list[str]]:
    """The takes in `style` and those named in `pinned`, the style as the library spells it, and all its styles."""
    if library is None:
        takes = own_takes(progress)
        style, styles = _choose_style(style, [take.style for take in takes])
        return [take for take in takes if style in ("", take.style) or take.role or take.name in pinned], style, styles
    entries = find_takes(library, fps)
    style, styles = _choose_style(style, [entry.style for entry in entries])
    takes = library_takes([entry for entry in entries if style in ("", entry.style) or entry.name in pinned], progress)
    if style and all(take.style != style for take in takes):
        raise UserError(f"No take in the style {quote(style)} can be used. Choose another.")
    return takes, style, styles


def _choose_style(wanted: str, of_takes: Sequence[str]) -> tuple[str, list[str]]:
    """Any part of a style's name will do, if no other has it."""
    styles, word = sorted(set(of_takes) - {""}), wanted.strip("/\\ ").casefold()
    if not word:
        return "", styles
    exact = [style for style in styles if style == wanted] or [style for style in styles if style.casefold() == word]
    fitting = exact or [style for style in styles if word in style.casefold()]
    if len(fitting) == 1:
        return fitting[0], styles
    if not styles:
        raise UserError(f"The library has no subfolders, so it has no style {quote(wanted)}. Leave the style out.")
    problem = "could be several styles" if fitting else "is no style of this library"
    raise UserError(f"{quote(wanted)} {problem}. Choose from {', '.join((fitting or styles)[:12])}.")
