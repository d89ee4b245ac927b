"""The picking hand's motion. It is posed as a left hand, in a mirror image of the guitar's space."""

from dataclasses import dataclass

import numpy as np

from scenes.guitar.hand.anatomy import DIGITS, LIMITS, TIP, pose_of
from scenes.guitar.hand.kinematics import placed
from scenes.guitar.hand.solver import FREE, goal, solve
from scenes.guitar.neck import MM, on_string
from scenes.guitar.strokes import Stroke

MIRROR = np.array([-1.0, 1, 1])
PALM_X = 0.588
CLEAR = 13 * MM  # the height of a fingertip that waits
QUICKEST = 0.035  # seconds from touching a string to leaving it, given the time
_BLUR = np.linspace(-0.005, 0.005, 3)  # seconds, over which the corners of a path are rounded

_HOME = pose_of(
    np.array([-PALM_X, 0.07, 0.014]),
    (143, 4, 88),
    [(30, 2, 0, 62, 28), (34, 0, 0, 64, 30), (34, 0, 0, 58, 28), (24, -5, 0, 48, 28), (-4, 6, 0, 10, 8)],
)
_GIVE = pose_of(np.full(3, 1.6 * MM), (2, 2, 2), [(12, 6, 4, 14, 14)] * 4 + [(16, 16, 6, 8, 10)])

Path = tuple[np.ndarray, np.ndarray]  # rising times (count,), and places (count, 2) up from and across the strings


@dataclass(frozen=True, eq=False)
class Picking:
    size: float
    home: np.ndarray  # a pose
    rests: np.ndarray  # (digits, 3) where the tips wait
    palm: Path  # from home
    tips: dict[int, Path]  # by digit, from where it waits beside the moving palm

    def pose(self, time: float) -> np.ndarray:
        carried = _along(self.palm, time + _BLUR)
        wished = self.home.copy()
        wished[1:3] += carried * (1, 0.65)
        wished[3] += 4 * carried[1]  # the rest comes from the wrist
        goals = [goal(3, TIP, (0, CLEAR, 0), (FREE, MM, FREE), (0, 1, 0))]
        for digit, path in self.tips.items():
            place = self.rests[digit] + (0, *(carried + _along(path, time + _BLUR)))
            goals.append(goal(digit, TIP, place, (5 * MM, 0.3 * MM, 0.2 * MM)))
        return solve(wished, _GIVE, LIMITS, goals, [], self.size, steps=14).pose


def pick(strokes: list[Stroke], size: float) -> Picking:
    home = _HOME.copy()
    home[1:3] *= size
    rests = placed(home, size).points[:, TIP]
    rests[:, 1] = CLEAR
    palm = _palm_path(strokes, rests)
    tips = {}
    for digit in (0, 1, 2, DIGITS.index("thumb")):
        own = [stroke for stroke in strokes if stroke.digit == digit]
        times, places = _tip_path(own, -rests[digit, 0])
        carried = np.column_stack([np.interp(times, palm[0], axis) for axis in palm[1].T])
        tips[digit] = times, np.nan_to_num(places - rests[digit, 1:] - carried)
    return Picking(size, home, rests, palm, tips)


def _along(path: Path, times: np.ndarray) -> np.ndarray:
    first = max(np.searchsorted(path[0], times[0]) - 1, 0)
    near = slice(first, np.searchsorted(path[0], times[-1]) + 1)
    return np.array([np.interp(times, path[0][near], axis).mean() for axis in path[1][near].T])


def _palm_path(strokes: list[Stroke], rests: np.ndarray) -> Path:
    """It drifts to where the digits reach their strings, and swings through a strum."""
    times = np.array([stroke.times[0] for stroke in strokes])
    wanted = np.array([on_string(stroke.notes[0].string, PALM_X)[2] - rests[stroke.digit, 2] for stroke in strokes])
    keys = [(-1.0, 0.0, 0.0)]
    for stroke, before, after in _with_room(strokes, 0.22):
        if stroke.is_strum:
            first, last = (on_string(stroke.notes[end].string, PALM_X)[2] - rests[stroke.digit, 2] for end in (0, -1))
            swing = stroke.way * 12 * MM
            keys += [(stroke.times[0] - before, 6 * MM, 0.8 * first - 1.3 * swing)]
            keys += [(stroke.times[0] - before / 3, 3 * MM, 0.8 * first - swing)]
            keys += [(stroke.times[0], 2 * MM, 0.8 * first), (stroke.times[-1], 2 * MM, 0.8 * last)]
            keys += [(stroke.times[-1] + after / 3, 3 * MM, 0.8 * last + swing)]
            keys += [(stroke.times[-1] + after, 6 * MM, 0.8 * last + 1.3 * swing)]
        elif stroke.times[0] > keys[-1][0]:
            near = slice(*np.searchsorted(times, stroke.times[0] + np.array([-0.6, 0.6])))
            shares = np.exp(-(((times[near] - stroke.times[0]) / 0.25) ** 2))
            keys.append((stroke.times[0], 0, 0.85 * np.average(wanted[near], weights=shares)))
    return _path(keys)


def _tip_path(strokes: list[Stroke], x: float) -> Path:
    """Each stroke comes down behind its first string, goes through, and lifts clear. NaN is the place of rest."""
    keys = [(-1.0, np.nan, np.nan)]
    for stroke, before, after in _with_room(strokes, 0.3):
        crossings = [
            (time, *on_string(note.string, x)[1:]) for note, time in zip(stroke.notes, stroke.times, strict=True)
        ]
        (start, y, first), (end, _, last) = crossings[0], crossings[-1]
        step, quick = stroke.way * (9 if stroke.is_strum else 3.5) * MM, min(QUICKEST, before / 3, after / 3)
        keys += [(start - before, np.nan, np.nan)] if before > 0.15 or stroke.is_strum else []
        keys += [(start - min(0.7 * before, 0.12), CLEAR, first - 1.5 * step), (start - quick, y - MM, first - step)]
        keys += [(time, y - 0.5 * MM, z) for time, _, z in crossings]
        keys += [(end + quick, y + 2 * MM, last + step), (end + min(0.7 * after, 0.1), CLEAR + 2 * MM, last + 2 * step)]
        keys += [(end + after, np.nan, np.nan)] if after > 0.15 or stroke.is_strum else []
    return _path(keys)


def _with_room(strokes: list[Stroke], most: float) -> list[tuple[Stroke, float, float]]:
    """Each with the seconds that it has to itself before and after."""
    starts, ends = (np.array([stroke.times[end] for stroke in strokes]) for end in (0, -1))
    room = np.clip(0.49 * (np.append(starts, np.inf) - np.append(-np.inf, ends)), 1e-4, most).tolist()
    return list(zip(strokes, room, room[1:], strict=False))


def _path(keys: list[tuple[float, float, float]]) -> Path:
    table = np.array(keys)
    return np.maximum.accumulate(table[:, 0]), table[:, 1:]
