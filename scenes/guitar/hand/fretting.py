"""The fretting hand's motion: a pose for each grip, and the moves between them."""

from dataclasses import dataclass, replace
from functools import cache
from itertools import pairwise

import numpy as np

from scenes.guitar.expression import pushes
from scenes.guitar.hand.anatomy import DIGIT_SIZE, DIP, FINGERS, PAD, PALM_SIZE, PIP, POSE_SIZE, THUMB, pose_of
from scenes.guitar.hand.gripping import FRETTING_LIMITS, NECK, Hand, string_obstacles
from scenes.guitar.hand.grips import Grip, Shape, grips_of
from scenes.guitar.hand.kinematics import placed
from scenes.guitar.hand.solver import FREE, goal, solve
from scenes.guitar.neck import MM
from scenes.guitar.piece import Piece
from viewer.math import quaternions as quat
from viewer.math.filters import smoothstep
from viewer.progress import Progress

TOP_SPEED = 3.3  # metres a second, of a fingertip
EARLY = 0.06  # seconds at most by which a finger is down before its note
HOLD = 0.7  # the share of a note for which its finger stays, however pressing the next is
SHIFT = 14 * MM  # of the palm, beyond which no finger can be left behind
LIFT = 6 * MM

_GIVE = pose_of(np.full(3, 2.5 * MM), (2.5, 2.5, 2.5), [(9, 6, 6, 9, 9)] * 5)


@dataclass(frozen=True, eq=False)
class Fretting:
    size: float
    shapes: list[Shape]
    poses: np.ndarray  # (grips, POSE_SIZE)
    points: np.ndarray  # (grips, digits, 6, 3)
    times: np.ndarray  # (grips,) by which each is made
    moves: np.ndarray  # (grips, 5, 2) when each finger, and then the palm, leaves for the next grip and arrives
    lifts: np.ndarray  # (grips, fingers) how high it goes on the way
    pushes: list[tuple[np.ndarray, np.ndarray]]  # for each finger: song times, and how far it has bent its string

    def pose(self, time: float) -> np.ndarray:
        """Each fingertip follows its own path, and the solver keeps the hand whole and clear between them."""
        index = max(int(np.searchsorted(self.times, time, "right")) - 1, 0)
        after = min(index + 1, len(self.times) - 1)
        leaves, arrives = self.moves[index].T
        gone = np.clip((time - leaves) / (arrives - leaves), 0, 1)
        share = smoothstep(gone)
        pushed = np.array([np.interp(time, *curve) for curve in self.pushes])
        if not (gone.any() or pushed.any()):
            return self.poses[index]

        wished = self.poses[index] + (self.poses[after] - self.poses[index]) * np.repeat(
            share[[-1, *range(FINGERS), -1]], [PALM_SIZE, *[DIGIT_SIZE] * 5]
        )
        points = self.points[index] + (self.points[after] - self.points[index]) * share[:, None, None]
        points[:FINGERS, :, 1] += (self.lifts[index] * 4 * gone[:FINGERS] * (1 - gone[:FINGERS]))[:, None]
        points[:FINGERS, :, 2] += pushed[:, None] * (0, 0, 0.6, 0.85, 1, 1)
        wished[2] += 0.4 * pushed[np.abs(pushed).argmax()]

        before, coming = self.shapes[index], self.shapes[after]
        goals = [goal(THUMB, PAD, points[THUMB, PAD], (3 * MM,) * 3)]
        for finger in range(FINGERS):
            is_flat = any(press and press.is_barre for press in (before.pressed[finger], coming.pressed[finger]))
            goals.append(goal(finger, PAD, points[finger, PAD], (0.4 * MM, 0.25 * MM, 0.4 * MM)))
            goals.append(goal(finger, DIP, points[finger, DIP], (0.8 * MM if is_flat else 2 * MM,) * 3))
            goals.append(goal(finger, PIP, points[finger, PIP], (1.5 * MM if is_flat else FREE,) * 3))
        strings = string_obstacles(replace(before, ringing=before.ringing & coming.ringing)) if not pushed.any() else []
        return solve(wished, _GIVE, FRETTING_LIMITS, goals, [*NECK, *strings], self.size, steps=14).pose


def fret(piece: Piece, hand: Hand, progress: Progress) -> Fretting:
    """`piece` is fingered, and all its notes can be played."""
    grips = grips_of(piece) or [Grip(0, Shape((None,) * FINGERS, (None,) * FINGERS, frozenset()), ())]
    holding = cache(hand.holding)
    poses = np.empty((len(grips), POSE_SIZE))
    for index, grip in enumerate(grips):
        if index % 50 == 0:
            progress("Placing the fingers", index / len(grips))
        poses[index] = holding(grip.shape)
    points = np.array([placed(pose, hand.size).points for pose in poses])

    times, moves = np.array([grip.time for grip in grips]), np.tile([1e9, 2e9], (len(grips), 5, 1))
    lifts = np.zeros((len(grips), FINGERS))
    for index, (grip, after) in enumerate(pairwise(grips)):
        travel = quat.length(points[index + 1, :FINGERS, PAD] - points[index, :FINGERS, PAD])
        shift = float(quat.length(poses[index + 1, :3] - poses[index, :3]))
        is_open = not any(after.shape.pressed) and index + 2 < len(grips)
        slack = (grips[index + 2].time - after.time) / 2 if is_open else 0.0
        moves[index] = _timed(grip, after, times[index], travel, shift, slack)
        lifts[index] = [_lift(grip, after, finger) for finger in range(FINGERS)]
        times[index + 1] = max(after.time, moves[index, :, 1].max())
    return Fretting(hand.size, [grip.shape for grip in grips], poses, points, times, moves, lifts, _pushes(grips))


def _timed(grip: Grip, after: Grip, made: float, travel: np.ndarray, shift: float, slack: float) -> np.ndarray:
    """(5, 2) A move starts once its note is over, or as late as it can if there is no time for that.

    A long one may end `slack` seconds late, as a guitarist shifts while an open string rings.
    """
    gap = after.time - grip.time
    moves = np.empty((5, 2))
    easy = 0.09 + 0.5 * np.sqrt(np.append(travel, shift))  # seconds that each would like
    for finger, (press, coming) in enumerate(zip(grip.shape.pressed, after.shape.pressed, strict=True)):
        must_wait = coming and any(coming.covers(it.string) and it.fret < coming.fret for it in _sounding(grip, after))
        arrives = after.time - (0 if must_wait else min(EARLY, 0.1 * gap))
        leaves = arrives - easy[finger]
        if sliding := grip.slide_seconds(finger, after):
            leaves, arrives = after.time - sliding, after.time
        elif press and press != coming:
            over = max(grip.needed_until(finger), grip.time + min(gap / 2, 0.25))
            leaves = max(min(over, arrives - easy[finger] / 2), grip.time + HOLD * (min(over, after.time) - grip.time))
            arrives = min(arrives, leaves + 2 * easy[finger]) if not must_wait else arrives
        moves[finger] = leaves, arrives
    is_changed = [a != b for a, b in zip(grip.shape.pressed, after.shape.pressed, strict=True)]
    is_leaving = [bool(press) and changed for press, changed in zip(grip.shape.pressed, is_changed, strict=True)]
    moves[-1] = moves[:-1, 0].min(), moves[:-1, 1].max()
    if shift > SHIFT and any(is_leaving):
        moves[:, 0] = moves[:-1, 0][is_leaving].max()
        moves[:, 1] = np.maximum(moves[:, 1].max(), moves[:, 0] + 0.01)
    hurried = 1.5 * travel.max() / TOP_SPEED + 0.004  # the peak of an eased move is 1.5 times its mean speed
    moves[:, 0] = np.maximum(np.minimum(moves[:, 0], moves[:, 1] + slack - hurried), made)
    moves[:, 1] = np.maximum(moves[:, 1], moves[:, 0] + hurried)
    return moves


def _sounding(grip: Grip, after: Grip) -> list:
    """The notes that last until the next grip."""
    return [note for note in grip.notes if note.end > after.time - EARLY]


def _lift(grip: Grip, after: Grip, finger: int) -> float:
    press, coming = grip.shape.pressed[finger], after.shape.pressed[finger]
    if press == coming or grip.slide_seconds(finger, after):
        return 0
    if any(note.attack == "hammer" and note.finger == finger + 1 for note in after.notes):
        return 1.5 * LIFT
    return LIFT if press and coming else LIFT / 2


def _pushes(grips: list[Grip]) -> list[tuple[np.ndarray, np.ndarray]]:
    """Every finger on a bent string goes with it."""
    curves: list[list[tuple[np.ndarray, np.ndarray]]] = [[] for _ in range(FINGERS)]
    for grip in grips:
        for note in grip.notes:
            if (note.bend or note.vibrato) and note.finger and note.time >= grip.time:
                for finger, press in enumerate(grip.shape.pressed):
                    if finger == note.finger - 1 or (press and press.thinnest == press.thickest == note.string):
                        curves[finger].append(pushes(note))
    return [merged(own) for own in curves]


def merged(curves: list[tuple[np.ndarray, np.ndarray]]) -> tuple[np.ndarray, np.ndarray]:
    """One curve that follows whichever is furthest from 0."""
    times = np.unique(np.concatenate([[0], *(own for own, _ in curves)]))
    values = np.zeros(len(times))
    for own, amounts in curves:
        span = slice(*np.searchsorted(times, own[[0, -1]]))
        new = np.interp(times[span], own, amounts)
        values[span] = np.where(np.abs(new) > np.abs(values[span]), new, values[span])
    return times, values
