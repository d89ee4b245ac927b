"""The fretting hand's motion, in guitar space: an IK pose for each grip, and timed moves from each to the next."""

from dataclasses import dataclass, replace
from functools import cache
from itertools import pairwise
from statistics import fmean

import numpy as np

from scenes.guitar import neck
from scenes.guitar.articulation import PushCurve, push_curve
from scenes.guitar.hand import anatomy
from scenes.guitar.hand.anatomy import DIGITS, DIP, FINGERS, PAD, PIP, POSTURE, RADII, THUMB, TIP, make_pose
from scenes.guitar.hand.grips import FingerPress, Grip, GripKey, build_grip_keys
from scenes.guitar.hand.ik import CROSSING, FREE, CapsuleObstacle, IkGoal, IkSolution, solve_hand_ik
from scenes.guitar.hand.postures import independent_posture, reconstruct_posture
from scenes.guitar.neck import FRET_HEIGHT, FRET_X, GAUGES, MM, NECK_DEPTH, STRINGS, string_point
from scenes.guitar.piece import Piece
from viewer.math import quaternions as quat
from viewer.math.filters import smoothstep
from viewer.progress import Progress

# Holding a grip:
BEHIND_FRET = 5.5 * MM  # the best distance from a fingertip to its fret wire
MIN_HOVER, MAX_HOVER = 6 * MM, 15 * MM  # the height of a free fingertip over the strings
TIGHT = 0.2 * MM  # the tolerance of whatever decides whether a note sounds
MAX_ACCEPTED_COST = 60  # a dearer pose is solved again from other palm angles
_RETRY_ANGLES = np.radians([(16, 0, 10), (-14, 10, 0), (0, 0, -25), (28, -12, 0)])  # added to the palm's
_ARCHED_FINGERS = [(32, 0, 0, 68, 42), (30, 0, 0, 76, 46), (32, 0, 0, 72, 44), (36, -4, 0, 50, 34)]  # degrees
_BARRE_FINGER = (58, 0, 0, 12, 4)
_NEUTRAL_POSE = make_pose(np.array([0, 1, -50]) * MM, (2, 2, 22), [*_ARCHED_FINGERS, (10, 0, 0, 8, -12)])
_GRIP_TOLERANCES = make_pose(np.array([9, 6, 4]) * MM, (7, 7, 9), [(22, 7, 6, 26, 26)] * 4 + [(25, 25, 20, 12, 14)])
FRETTING_LIMITS = anatomy.POSE_LIMITS.copy()
anatomy.digit_angles(FRETTING_LIMITS)[0, :FINGERS, anatomy.DIP_FLEXION] = np.radians(-25)  # as in a flat barre

# Moving between grips:
MAX_TIP_SPEED = 3.3  # metres a second
MAX_LEAD = 0.06  # how long before its note a finger may be down, in seconds
MIN_HOLD = 0.7  # the fraction of a note for which its finger stays, unless it would then exceed MAX_TIP_SPEED
MIN_SHIFT = 14 * MM  # if the palm moves further, all the fingers leave together
LIFT_HEIGHT = 6 * MM  # of a finger's arc from one note to another
_MOVE_TOLERANCES = make_pose(np.full(3, 2.5 * MM), (2.5, 2.5, 2.5), [(9, 6, 6, 9, 9)] * DIGITS)
_ELBOW = np.array([0.1, -0.19, -0.3])  # with the hand at the nut


def _neck_capsule(z: float, radius: float) -> CapsuleObstacle:
    """A capsule along the neck that touches the fretboard's surface. At `z` = -1 or 1 it touches an edge too."""
    start, end = ((x, -radius, z * (neck.half_width(x) - radius)) for x in (-0.03, FRET_X[-1]))
    return CapsuleObstacle(start, end, radius, 0.4 * MM)


_NECK_OBSTACLES = [_neck_capsule(*row) for row in ((-1, 6 * MM), (-0.7, 9 * MM), (0, NECK_DEPTH / 2), (0.7, 9 * MM))]


@dataclass(frozen=True, eq=False)
class FrettingHand:
    """Solves the pose in which a hand holds a grip."""

    size: float
    postures: np.ndarray  # (count, 12) the database from which free fingers are reconstructed
    has_sympathy: bool = True

    def solve_grip(self, grip: Grip) -> np.ndarray:
        """The pose for a grip. The pressing fingers are placed first, and the free ones then follow in sympathy."""
        targets = self._finger_targets(grip)
        preferred = self._preferred_pose(grip, targets)
        goals, obstacles = self._goals(grip, targets, preferred[0]), [*_NECK_OBSTACLES, *_string_obstacles(grip)]

        def solve_from(palm_offsets: np.ndarray | float) -> IkSolution:
            start = preferred.copy()
            start[anatomy.PALM_ANGLES] += palm_offsets
            start = solve_hand_ik(start, _GRIP_TOLERANCES, FRETTING_LIMITS, goals, [], self.size, steps=6).pose
            return solve_hand_ik(preferred, _GRIP_TOLERANCES, FRETTING_LIMITS, goals, obstacles, self.size, start)

        best = solve_from(0)
        for palm_offsets in _RETRY_ANGLES:
            if best.cost > MAX_ACCEPTED_COST:
                best = min(best, solve_from(palm_offsets), key=lambda solution: solution.cost)

        is_pressing = np.repeat([press is not None for press in grip.presses], 3)
        complete = reconstruct_posture if self.has_sympathy else independent_posture
        posture = complete(self.postures, best.pose[POSTURE], 1.0 * is_pressing)
        preferred[POSTURE] += np.where(is_pressing, 0, posture - self.postures.mean(axis=0))
        return solve_hand_ik(preferred, _GRIP_TOLERANCES, FRETTING_LIMITS, goals, obstacles, self.size, best.pose).pose

    def _finger_targets(self, grip: Grip) -> dict[int, FingerPress]:
        """By finger: what it presses, or else its upcoming note, if it can hover over that without a shift."""
        targets = {finger: press for finger, press in enumerate(grip.presses) if press}
        upcoming = {finger: press for finger, press in enumerate(grip.upcoming) if press}
        for finger, press in upcoming.items():
            offsets = [self._palm_x(finger, press) - self._palm_x(*target) for target in targets.items()]
            if np.abs(offsets or [0]).max() < 24 * MM:
                targets[finger] = replace(press, thinnest=press.thickest)
        return targets

    def _palm_x(self, finger: int, press: FingerPress) -> float:
        """The palm's x at which this finger lies naturally over its press."""
        spacing = np.clip(FRET_X[press.fret + 1] - FRET_X[press.fret], 17 * MM, 27 * MM)
        return FRET_X[press.fret] - BEHIND_FRET - (finger - 1.15) * spacing * self.size

    def _preferred_pose(self, grip: Grip, targets: dict[int, FingerPress]) -> np.ndarray:
        """A relaxed pose near the targets, which IK then corrects."""
        pose = _NEUTRAL_POSE.copy()
        pose[anatomy.PALM_POSITION] *= self.size
        pose[0] = x = fmean([self._palm_x(finger, press) for finger, press in targets.items()] or [FRET_X[2]])
        z = fmean([string_point(press.thickest, x)[2] for press in targets.values()] or [0])
        pose[2] += 0.45 * z - 0.6 * (neck.half_width(x) - neck.half_width(0))
        pose[5] += 9 * z  # the palm rolls about the neck to reach the bass strings
        for finger, press in enumerate(grip.presses):
            if press and press.is_barre:
                anatomy.digit_angles(pose)[finger] = np.radians(_BARRE_FINGER)
        if grip.is_bending:  # the palm leans towards the nut, and takes the neck in the crook of the thumb
            pose[anatomy.PALM_ANGLES] += np.radians([-12, -10, -4])
            pose[1] -= 5 * MM
        return pose

    def _goals(self, grip: Grip, targets: dict[int, FingerPress], palm_x: float) -> list[IkGoal]:
        goals = self._thumb_goals(palm_x, grip.is_bending)
        for finger, press in enumerate(grip.presses):
            if press is None:
                goals += self._hover_goals(finger, targets.get(finger), palm_x)
            elif press.is_barre:
                goals += self._barre_goals(finger, press)
            else:
                goals += self._fingertip_goals(finger, press)
        return goals

    def _thumb_goals(self, palm_x: float, is_bending: bool) -> list[IkGoal]:
        """Puts the thumb's pad on the back of the neck, opposite the index and middle fingers."""
        x, y = palm_x - 17 * MM, -NECK_DEPTH - self.size * RADII[THUMB, PAD]
        pad = (x - 14 * MM, y + 7 * MM, 19 * MM) if is_bending else (x, y, 3 * MM)
        joint = IkGoal(THUMB, DIP, (0, y - 9 * MM, 0), (FREE, 2 * MM, FREE), (0, 7 * MM, 0))
        return [IkGoal(THUMB, PAD, pad, (10 * MM, 1.2 * MM, 4 * MM)), joint]

    def _hover_goals(self, finger: int, target: FingerPress | None, palm_x: float) -> list[IkGoal]:
        """Keeps a free finger just above the strings, and over its next note if it has one."""
        y = string_point(STRINGS, palm_x)[1] + self.size * RADII[finger, PAD] + MIN_HOVER
        above = IkGoal(finger, PAD, (0, y, -26 * MM), (FREE, 0.8 * MM, 5 * MM), (0, MAX_HOVER - MIN_HOVER, 44 * MM))
        if target is None:
            return [above]
        x, _, z = string_point(target.thickest, FRET_X[target.fret] - BEHIND_FRET)
        return [above, IkGoal(finger, PAD, (x, y, z), (5 * MM, 5 * MM, 4 * MM))]

    def _fingertip_goals(self, finger: int, press: FingerPress) -> list[IkGoal]:
        """Presses one string, and keeps it under the very tip however the finger leans."""
        wire_x, previous_x = FRET_X[press.fret], FRET_X[press.fret - 1]
        corner = (previous_x + 2 * MM, 0, string_point(press.thickest, wire_x)[2] - 2.5 * MM)
        tip = IkGoal(finger, TIP, corner, (TIGHT, FREE, TIGHT), (wire_x - previous_x - 3.5 * MM, 0, 5 * MM))
        return [tip, *self._contact_goals(finger, press, PAD, press.thickest)]

    def _barre_goals(self, finger: int, press: FingerPress) -> list[IkGoal]:
        """Presses a barre's thickest string with the pad, and its middle and thinnest where the finger crosses them."""
        overhang = 4 * MM if press.thickest == STRINGS else 0  # past the last string, the tip can mute nothing
        goals = self._contact_goals(finger, press, PAD, press.thickest, z_offset=1.5 * MM, z_extent=overhang)
        for string in {press.thinnest, (press.thinnest + press.thickest) // 2}:
            goals += self._contact_goals(finger, press, CROSSING, string)
        return goals

    def _contact_goals(
        self, finger: int, press: FingerPress, point: int, string: int, z_offset: float = 0, z_extent: float = 0
    ) -> list[IkGoal]:
        """Puts a point of a finger on a string: strictly between two fret wires, and loosely just behind its own.

        So fingers that collide at one fret move back along it, as in Handrix (ElKoura and Singh 2003).
        """
        wire_x, fret_width = FRET_X[press.fret], FRET_X[press.fret] - FRET_X[press.fret - 1]
        _, string_y, z = string_point(string, wire_x)
        radius = self.size * (RADII[finger, PAD] if point == PAD else RADII[finger, DIP])
        y = radius + (string_y if press.is_harmonic else FRET_HEIGHT)
        corner = (wire_x - fret_width + 3.5 * MM, y, z + z_offset - 0.5 * MM)
        tolerance = (TIGHT, TIGHT, 4 * TIGHT) if point == PAD else (TIGHT, 3 * TIGHT, FREE)
        best_x = wire_x - (2.5 * MM if press.is_harmonic else min(BEHIND_FRET, fret_width / 3))
        between_wires = IkGoal(finger, point, corner, tolerance, (fret_width - 6.5 * MM, 0, z_extent))
        return [between_wires, IkGoal(finger, point, (best_x, 0, z), (3.5 * MM, FREE, FREE))]


@dataclass(frozen=True, eq=False)
class FrettingMotion:
    """The fretting hand's key poses, and the timing of the moves between them."""

    size: float
    grips: list[Grip]
    poses: np.ndarray  # (keys, POSE_DOFS)
    points: np.ndarray  # (keys, digits, 6, 3) those poses' `HandBones.points`
    times: np.ndarray  # (keys,) when each pose is reached
    moves: np.ndarray  # (keys, 5, 2) when each finger, and then the palm, leaves for the next key and arrives
    lifts: np.ndarray  # (keys, fingers) the height of each finger's arc on the way
    pushes: list[PushCurve]  # by finger

    def pose(self, time: float) -> np.ndarray:
        """The pose at a song time. Between keys each fingertip follows its own path, and IK fits the hand to them."""
        key = max(int(np.searchsorted(self.times, time, "right")) - 1, 0)
        next_key = min(key + 1, len(self.times) - 1)
        departures, arrivals = self.moves[key].T
        phases = np.clip((time - departures) / (arrivals - departures), 0, 1)
        pushes = np.array([np.interp(time, *curve) for curve in self.pushes])
        if not (phases.any() or pushes.any()):
            return self.poses[key]

        weights = smoothstep(phases)  # the last is the palm's, and the thumb moves with the palm
        dof_weights = np.repeat(weights[[-1, *range(FINGERS), -1]], [anatomy.PALM_DOFS, *[anatomy.DIGIT_DOFS] * DIGITS])
        preferred = self.poses[key] + (self.poses[next_key] - self.poses[key]) * dof_weights
        preferred[2] += 0.4 * pushes[np.abs(pushes).argmax()]
        points = self.points[key] + (self.points[next_key] - self.points[key]) * weights[:, None, None]
        points[:FINGERS, :, 1] += (self.lifts[key] * 4 * phases[:FINGERS] * (1 - phases[:FINGERS]))[:, None]
        points[:FINGERS, :, 2] += pushes[:, None] * (0, 0, 0.6, 0.85, 1, 1)  # from the carpal to the tip

        before, after = self.grips[key], self.grips[next_key]
        goals = [IkGoal(THUMB, PAD, points[THUMB, PAD], (3 * MM,) * 3)]
        for finger in range(FINGERS):
            is_barre = any(press and press.is_barre for press in (before.presses[finger], after.presses[finger]))
            goals.append(IkGoal(finger, PAD, points[finger, PAD], (0.4 * MM, 0.25 * MM, 0.4 * MM)))
            goals.append(IkGoal(finger, DIP, points[finger, DIP], (0.8 * MM if is_barre else 2 * MM,) * 3))
            goals.append(IkGoal(finger, PIP, points[finger, PIP], (1.5 * MM if is_barre else FREE,) * 3))
        strings = [] if pushes.any() else _string_obstacles(replace(before, ringing=before.ringing & after.ringing))
        obstacles = [*_NECK_OBSTACLES, *strings]
        return solve_hand_ik(preferred, _MOVE_TOLERANCES, FRETTING_LIMITS, goals, obstacles, self.size, steps=14).pose


def plan_fretting(piece: Piece, hand: FrettingHand, progress: Progress) -> FrettingMotion:
    """Animates the fretting hand for a fingered piece whose notes are all playable."""
    keys = build_grip_keys(piece) or [GripKey(0, Grip())]
    solve_grip = cache(hand.solve_grip)
    poses = np.empty((len(keys), anatomy.POSE_DOFS))
    for index, key in enumerate(keys):
        if index % 50 == 0:
            progress("Placing the fingers", index / len(keys))
        poses[index] = solve_grip(key.grip)
    points = np.array([anatomy.pose_bones(pose, hand.size).points for pose in poses])

    times, lifts = np.array([key.time for key in keys]), np.zeros((len(keys), FINGERS))
    moves = np.tile([1e9, 2e9], (len(keys), FINGERS + 1, 1))  # the hand never leaves the last key
    for index, (key, after) in enumerate(pairwise(keys)):
        distances = quat.length(points[index + 1, :FINGERS, PAD] - points[index, :FINGERS, PAD])
        shift = float(quat.length((poses[index + 1] - poses[index])[anatomy.PALM_POSITION]))
        is_open = not any(after.grip.presses) and index + 2 < len(keys)
        slack = (keys[index + 2].time - after.time) / 2 if is_open else 0.0
        moves[index] = _time_moves(key, after, times[index], distances, shift, slack)
        lifts[index] = [_lift_height(key, after, finger) for finger in range(FINGERS)]
        times[index + 1] = max(after.time, moves[index, :, 1].max())
    grips = [key.grip for key in keys]
    return FrettingMotion(hand.size, grips, poses, points, times, moves, lifts, _finger_pushes(keys))


def fretting_elbow(bones: anatomy.HandBones) -> np.ndarray:
    """The elbow's position, which follows the hand part of the way along the neck."""
    return _ELBOW + 0.7 * bones.points[anatomy.INDEX, anatomy.CARPAL, 0] * quat.X


def _string_obstacles(grip: Grip) -> list[CapsuleObstacle]:
    """The vibrating length of each ringing string, which only the fingers that stop it may touch."""
    obstacles = []
    for string, fret in sorted(grip.ringing):
        start, end = string_point(string, FRET_X[fret]), string_point(string, neck.SCALE_LENGTH)
        radius = GAUGES[string - 1] / 2
        start[1] = FRET_HEIGHT + radius if fret else start[1]
        stopping = sum(
            1 << finger
            for finger, press in enumerate(grip.presses)
            if press and press.fret <= fret and (press.covers(string) or (press.is_barre and string < press.thinnest))
        )
        obstacles.append(CapsuleObstacle(start, end, radius + 0.7 * MM, TIGHT, stopping))
    return obstacles


def _time_moves(
    key: GripKey, after: GripKey, earliest: float, distances: np.ndarray, shift: float, slack: float
) -> np.ndarray:
    """When each finger, and then the palm, leaves `key` and arrives at `after`: (5, 2).

    The fingertips travel `distances` and the palm `shift`. A move starts once its note is over, or as late as it can if
    there is no time for that, and never before `earliest`. A long one may end `slack` seconds late, as a guitarist
    shifts while an open string rings.
    """
    interval = after.time - key.time
    durations = 0.09 + 0.5 * np.sqrt(distances)  # of an unhurried move
    sustained = [note for note in key.notes if note.end > after.time - MAX_LEAD]
    presses = list(zip(key.grip.presses, after.grip.presses, strict=True))
    moves = np.empty((FINGERS + 1, 2))
    for finger, (old, new) in enumerate(presses):
        would_stop_note = new and any(new.covers(note.string) and note.fret < new.fret for note in sustained)
        arrival = after.time - (0 if would_stop_note else min(MAX_LEAD, 0.1 * interval))
        departure = arrival - durations[finger]
        if slide_duration := key.slide_duration(finger, after):
            departure, arrival = after.time - slide_duration, after.time
        elif old and old != new:
            release = max(key.release_time(finger), key.time + min(interval / 2, 0.25))
            held_until = key.time + MIN_HOLD * (min(release, after.time) - key.time)
            departure = max(min(release, arrival - durations[finger] / 2), held_until)
            arrival = arrival if would_stop_note else min(arrival, departure + 2 * durations[finger])
        moves[finger] = departure, arrival
    moves[-1] = moves[:-1, 0].min(), moves[:-1, 1].max()

    is_leaving = [bool(old) and old != new for old, new in presses]
    if shift > MIN_SHIFT and any(is_leaving):
        moves[:, 0] = moves[:-1, 0][is_leaving].max()
        moves[:, 1] = np.maximum(moves[:, 1].max(), moves[:, 0] + 0.01)
    min_duration = 1.5 * distances.max() / MAX_TIP_SPEED + 0.004  # a smoothstep peaks at 1.5 times its mean speed
    moves[:, 0] = np.maximum(np.minimum(moves[:, 0], moves[:, 1] + slack - min_duration), earliest)
    moves[:, 1] = np.maximum(moves[:, 1], moves[:, 0] + min_duration)
    return moves


def _lift_height(key: GripKey, after: GripKey, finger: int) -> float:
    """The height of a finger's arc between two keys: none for a slide, and most for a hammer-on."""
    old, new = key.grip.presses[finger], after.grip.presses[finger]
    if old == new or key.slide_duration(finger, after):
        return 0
    if any(note.attack == "hammer" and note.finger == finger + 1 for note in after.notes):
        return 1.5 * LIFT_HEIGHT
    return LIFT_HEIGHT if old and new else LIFT_HEIGHT / 2


def _finger_pushes(keys: list[GripKey]) -> list[PushCurve]:
    """Each finger's sideways push over the whole piece. Every fingertip on a bent string moves with it."""
    curves: list[list[PushCurve]] = [[] for _ in range(FINGERS)]
    for key in keys:
        for note in key.notes:
            if (note.bend or note.vibrato) and note.finger and note.time >= key.time:
                for finger, press in enumerate(key.grip.presses):
                    if finger == note.finger - 1 or (press and press.thinnest == press.thickest == note.string):
                        curves[finger].append(push_curve(note))
    return [_merge_curves(finger_curves) for finger_curves in curves]


def _merge_curves(curves: list[PushCurve]) -> PushCurve:
    """One curve that follows whichever of `curves` is furthest from 0."""
    times = np.unique(np.concatenate([[0], *(curve_times for curve_times, _ in curves)]))
    merged = np.zeros(len(times))
    for curve_times, pushes in curves:
        span = slice(*np.searchsorted(times, curve_times[[0, -1]]))
        resampled = np.interp(times[span], curve_times, pushes)
        merged[span] = np.where(np.abs(resampled) > np.abs(merged[span]), resampled, merged[span])
    return times, merged
