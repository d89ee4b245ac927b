"""The body under the clothes: its joints, the surfaces of its torso and limbs, their skin weights, and the hands.

Garments are these same surfaces, let out by some `ease`, so they bend exactly as the body does.
"""

import numpy as np
from numpy.typing import ArrayLike

from tools.figure.head import EYE_HEIGHT, to_body
from tools.figure.painting import Canvas, Colour, mix, ramp, rgb, shaded
from tools.figure.rig import Rig, blend_along, overlay
from tools.figure.surfaces import Part, Weights, lookup, pair, profile, sheet, stack, superellipse, tube
from viewer.math import quaternions as quat
from viewer.motion.humanoid import finger_bones

ARM_HEIGHT, ARM_Z = 1357, -14
ELBOW, WRIST = 248, 470  # from the shoulder joint
HIP, KNEE, ANKLE, LEG_X = 940, 520, 100, 73
TORSO_SQUARENESS = 2.35

# Each row has a height; then the half-width, front and back of the feminine build; then those of the masculine.
TORSO = np.array(
    [
        (1530, 30, 22, -40, 36, 26, -44),
        (1470, 29, 18, -42, 36, 23, -48),
        (1438, 31, 17, -46, 39, 23, -53),
        (1420, 46, 22, -51, 64, 31, -62),
        (1402, 80, 31, -57, 106, 44, -71),
        (1376, 111, 47, -65, 140, 62, -81),
        (1338, 115, 71, -72, 146, 83, -89),
        (1295, 114, 99, -74, 143, 94, -90),
        (1255, 113, 108, -71, 141, 94, -87),
        (1205, 105, 88, -66, 134, 91, -80),
        (1150, 96, 73, -57, 124, 84, -72),
        (1100, 98, 69, -56, 120, 81, -69),
        (1040, 121, 73, -72, 127, 81, -78),
        (980, 145, 76, -96, 140, 82, -93),
        (925, 152, 72, -102, 144, 78, -97),
        (875, 120, 54, -78, 118, 62, -76),
        (850, 20, 14, -24, 20, 16, -24),
    ],
    float,
)
# A distance from the shoulder joint; then the radii up and forward, feminine and masculine.
ARM = np.array(
    [
        (-70, 30, 34, 34, 42),
        (-35, 36, 39, 39, 47),
        (-16, 37, 39, 40, 47),
        (0, 36, 39, 41, 47),
        (18, 36, 38, 42, 46),
        (44, 36, 36, 43, 45),
        (90, 34, 34, 42, 42),
        (160, 31, 32, 39, 40),
        (210, 27, 28, 33, 34),
        (236, 26, 28, 32, 34),
        (260, 26, 29, 32, 35),
        (286, 27, 30, 33, 36),
        (325, 27, 30, 33, 36),
        (398, 19, 23, 24, 29),
        (447, 15, 20, 19, 24),
        (475, 14, 20, 17, 24),
    ],
    float,
)
# A height and how far forward the leg's middle is; then the radii across and forward, feminine and masculine.
LEG = np.array(
    [
        (1000, -8, 52, 62, 48, 62),
        (950, -10, 73, 80, 66, 80),
        (900, -8, 79, 83, 72, 83),
        (850, -3, 76, 78, 73, 79),
        (780, 1, 72, 75, 69, 74),
        (680, 3, 62, 66, 61, 66),
        (580, 4, 48, 52, 50, 54),
        (545, 5, 43, 47, 47, 51),
        (520, 5, 42, 46, 46, 50),
        (490, 1, 41, 44, 45, 48),
        (450, -5, 43, 47, 47, 51),
        (390, -10, 49, 54, 51, 56),
        (310, -8, 39, 43, 44, 48),
        (210, -5, 28, 31, 33, 36),
        (140, -4, 24, 28, 28, 32),
        (90, -4, 26, 33, 29, 36),
    ],
    float,
)
# From the wrist: where each finger starts and the way it points; then its three bones' lengths, and its radius.
FINGERS = {
    "Thumb": ((16, -6, 14), (0.7071, 0, 0.7071), (34, 27, 24), 9.0),
    "Index": ((80, 0, 23), (1, 0, 0.05), (34, 21, 19), 7.6),
    "Middle": ((83, 1, 7.5), (1, 0, 0), (37, 23, 20), 7.7),
    "Ring": ((80, 0, -8), (1, 0, -0.04), (34, 22, 19), 7.3),
    "Little": ((74, -1, -22), (1, 0, -0.1), (27, 16, 17), 6.6),
}
PALM = np.array([(-14, 13, 18), (2, 14, 21), (22, 15, 28), (48, 14, 32), (72, 11, 32), (84, 8, 29), (89, 0, 20)], float)


class Body:
    """A body of some `build`, from feminine at 0 to masculine at 1, and its rig."""

    def __init__(self, build: float) -> None:
        self.build = build
        self._torso = _mix_builds(TORSO, 3, build)
        self._arm, self._leg = _mix_builds(ARM, 2, build), _mix_builds(LEG, 2, build)
        self._shoulder = 118 + 31 * build
        self._wrist, self._hand_scale = np.array([self._shoulder + WRIST, ARM_HEIGHT, ARM_Z]), 0.94 + 0.16 * build
        self.rig = Rig()
        self._add_joints()
        self._add_colliders()

    def stretch(self, points: np.ndarray) -> np.ndarray:
        """Gives a masculine build its longer torso and neck, and its narrower head with a longer jaw.

        It is applied last, so that garments, hair and faces are all cut to one pattern.
        """
        heights = points[..., 1:2]
        lift = np.interp(heights, (980, 1300, 1400, 1463, 1535), (0, 34, 34, 35, 40))
        return points + self.build * (quat.Y * lift - points * (0.04, 0, 0.02) * ramp(heights, 1430, 1463))

    def torso(self, azimuths: ArrayLike, heights: ArrayLike, ease: ArrayLike = 0.0) -> np.ndarray:
        """Points (..., 3) on the torso or the neck, moved out along its normal by `ease`."""
        azimuths, heights = np.broadcast_arrays(azimuths, heights)

        def at(azimuths: np.ndarray, heights: np.ndarray) -> np.ndarray:
            (width, front, back), (x, z) = lookup(self._torso, heights), superellipse(azimuths, TORSO_SQUARENESS)
            return stack(width * x, heights, (front + back + z * (front - back)) / 2)

        down = at(azimuths, heights - 20) - at(azimuths, heights + 20)
        normals = quat.normalise(np.cross(down, at(azimuths + 1, heights) - at(azimuths - 1, heights)))
        return at(azimuths, heights) + normals * np.asarray(ease)[..., None]

    def torso_rows(self, tops: ArrayLike, bottoms: ArrayLike) -> np.ndarray:
        """Heights (rows, columns) from each column's top to its bottom, closest where the torso curves most."""
        levels = np.arange(len(TORSO))
        first, last = (np.interp(np.negative(heights), -TORSO[:, 0], levels) for heights in (tops, bottoms))
        rows = np.linspace(first, last, round(np.max(last - first) + np.ptp(first)) + 2)
        return np.interp(rows, levels, TORSO[:, 0]).reshape(len(rows), -1)

    def torso_weights(self, points: np.ndarray) -> Weights:
        x, y = points[..., 0], points[..., 1]
        spine = (1000, 1120, "spine"), (1100, 1220, "chest"), (1200, 1310, "upperChest")
        weights = blend_along(y, "hips", *spine)
        weights = overlay(weights, {"neck": 1}, ramp(y, 1410, 1460) * ramp(np.abs(x), 90, 55))
        weights = overlay(weights, {"head": 1}, ramp(y, 1465, 1520))
        for side, out in (("left", x), ("right", -x)):
            arm = blend_along(out - self._shoulder, side + "Shoulder", (-40, 40, side + "UpperArm"))
            weights = overlay(weights, arm, ramp(out, 45, 110) * ramp(y, 1270, 1350))
            weights = overlay(weights, {side + "UpperLeg": 1}, ramp(y, 1000, 860) * ramp(out, -10, 60))
        return weights

    def arm(self, start: float, end: float, ease: ArrayLike = 0.0, rows: int = 0) -> tuple[np.ndarray, Weights]:
        """The left arm's grid and weights between two distances from the shoulder joint.

        `ease` is a `profile` from start to end. With `rows`, the rings are that many and evenly spaced.
        """
        along = np.linspace(start, end, rows) if rows else _stations(ARM[:, 0], start, end)
        radii = lookup(self._arm, along).T + profile(ease, (along - start) / (end - start))[:, None]
        points = tube(stack(self._shoulder + along, ARM_HEIGHT, ARM_Z), radii[:, ::-1], 12, quat.Y)
        joints = (
            (-40, 40, "leftUpperArm"),
            (ELBOW - 36, ELBOW + 36, "leftLowerArm"),
            (WRIST - 25, WRIST + 15, "leftHand"),
        )
        return points, blend_along(along[:, None], "leftShoulder", *joints)

    def leg(self, top: float, bottom: float, ease: ArrayLike = 0.0, rows: int = 0) -> tuple[np.ndarray, Weights]:
        """The left leg's grid and weights between two heights, with `ease` and `rows` as for the arm."""
        heights = np.linspace(top, bottom, rows) if rows else _stations(LEG[:, 0], top, bottom)
        z, width, depth = lookup(self._leg, heights)[..., None]
        extra = profile(ease, (heights - top) / (bottom - top))[:, None]
        across, forward = superellipse(np.linspace(-180, 180, 15), 2)
        points = stack(LEG_X + (width + extra) * across, heights[:, None], z + (depth + extra) * forward)
        joints = (
            (1000, 860, "leftUpperLeg"),
            (KNEE + 45, KNEE - 45, "leftLowerLeg"),
            (ANKLE + 45, ANKLE - 15, "leftFoot"),
        )
        return points, blend_along(heights[:, None], "hips", *joints)

    def skin(self, colour: Colour, arms_from: float, legs: tuple[float, float] | None) -> list[Part]:
        """The neck, the hands, and what shows of the limbs: arms from a distance, and legs between two heights."""
        heights = self.torso_rows(1530, 1300)
        neck = self.torso(np.linspace(-180, 180, 17), heights, -3 * ramp(heights, 1440, 1410))
        canvas = Canvas(neck, colour, 0.6)
        chin_shadow = 1446 + 0.02 * canvas.x**2 - canvas.y
        canvas.fill(colour * (0.95, 0.83, 0.82), chin_shadow)
        collarbones = canvas.y - 1394 - 0.12 * np.abs(canvas.x)
        canvas.stripe(shaded(colour), collarbones, -1, 1, 0.6 * ramp(np.abs(np.abs(canvas.x) - 40), 30, 10))
        limbs = [self.arm(arms_from, WRIST + 5), *([self.leg(*legs)] if legs else [])]
        parts = [sheet("skin", points, Canvas(points, colour, 0.02), weights) for points, weights in limbs]
        return [sheet("skin", neck, canvas, self.torso_weights(neck)), *pair(*parts, *self._hand(colour))]

    def _hand(self, colour: Colour) -> list[Part]:
        """The left palm and fingers, with nails."""
        scale = self._hand_scale
        palm = tube(self._wrist + stack(PALM[:, 0] * scale, 0, 0), PALM[:, :0:-1] * scale, 10, quat.Y, 2.6)
        weights = blend_along(PALM[:, :1], "leftLowerArm", (-25, 15, "leftHand"))
        parts = [sheet("skin", palm, Canvas(palm, colour, 0.05), weights)]
        for finger, (start, direction, lengths, radius) in FINGERS.items():
            middle, last, tip = np.cumsum(lengths)
            along = np.array([-14, 3, middle - 5, middle + 4, last, tip - 7, tip - 2, tip])
            base = (1.3, 1.6, 1.2) if finger == "Thumb" else (1.0, 1.12, 1.0)
            radii = radius * scale * np.array([*base, 0.98, 0.9, 0.8, 0.55, 0])
            centres = self._wrist + scale * (start + along[:, None] * quat.normalise(np.array(direction, float)))
            points = tube(centres, radii[:, None], 6, quat.Y)
            canvas = Canvas(points, colour, 0.9)
            canvas.wash(colour * (1, 0.85, 0.85), 0.6 * ramp(canvas.bottom, 40, 0))
            nail = np.hypot((canvas.u - 0.5) / 0.11, (canvas.bottom - 10) / 6.5) - 1
            canvas.fill(mix(colour, rgb("#ffd0d4"), 0.7), nail)
            bones = zip((0, middle, last), finger_bones("left", finger), strict=True)
            weights = blend_along(along[:, None], "leftHand", *((at - 8, at + 7, bone) for at, bone in bones))
            parts.append(sheet("skin", points, canvas, weights))
        return parts

    def _add_joints(self) -> None:
        rig, arm = self.rig, np.array([self._shoulder, ARM_HEIGHT, ARM_Z])
        spine = {"hips": (0, 985, 0), "spine": (0, 1065, 0), "chest": (0, 1165, 0), "upperChest": (0, 1265, -4)}
        rig.add_joints(None, {**spine, "neck": (0, 1420, -16), "head": (0, 1505, -10)})
        rig.add_paired_joints("head", {"leftEye": to_body(np.array([40, EYE_HEIGHT, 45]))})
        arms = {"leftUpperArm": arm, "leftLowerArm": arm + ELBOW * quat.X, "leftHand": self._wrist}
        rig.add_paired_joints("upperChest", {"leftShoulder": (25, ARM_HEIGHT + 8, ARM_Z), **arms})
        for finger, (start, direction, lengths, _) in FINGERS.items():
            steps = np.cumsum([0, *lengths[:2]])[:, None] * quat.normalise(np.array(direction, float))
            positions = self._wrist + self._hand_scale * (start + steps)
            rig.add_paired_joints("leftHand", dict(zip(finger_bones("left", finger), positions, strict=True)))
        leg = {"leftUpperLeg": (LEG_X, HIP, 0), "leftLowerLeg": (LEG_X, KNEE, 0), "leftFoot": (LEG_X, ANKLE, 0)}
        rig.add_paired_joints("hips", {**leg, "leftToes": (LEG_X, 28, 112)})

    def _add_colliders(self) -> None:
        add, broader, at = self.rig.add_collider, self.build, self.rig.positions
        add("head", "head", to_body(np.array([0, 135, 0])), to_body(np.array([0, 95, 2])), 78)
        add("chest", "neck", (0, 1420, -14), (0, 1490, -12), 40)
        add("chest", "upperChest", (-75, 1345, -12), (75, 1345, -12), 68 + 10 * broader)
        add("chest", "upperChest", (-42, 1265, 12), (42, 1265, 12), 96)
        add("chest", "spine", (0, 1180, 5), (0, 1030, -5), 92 + 8 * broader)
        add("arms", "leftUpperArm", at["leftUpperArm"], at["leftLowerArm"], 48 + 6 * broader)
        add("legs", "hips", (-50, 945, -14), (50, 945, -14), 88)
        add("legs", "leftUpperLeg", (LEG_X, 890, -2), (LEG_X, 740, 0), 78)
        add("legs", "leftUpperLeg", (LEG_X, 740, 0), (LEG_X, KNEE, 0), 66)
        add("legs", "leftLowerLeg", (LEG_X, KNEE, -5), (LEG_X, 200, -5), 58)


def _mix_builds(table: np.ndarray, count: int, build: float) -> np.ndarray:
    """A table with its last two groups of `count` columns, feminine and masculine, mixed into one."""
    shared, feminine, masculine = np.split(table, [-2 * count, -count], axis=1)
    return np.hstack([shared, feminine + (masculine - feminine) * build])


def _stations(table: np.ndarray, start: float, end: float) -> np.ndarray:
    """`start`, those of a table's keys that lie well between, and `end`. The table runs the same way."""
    return np.array([start, *table[(table > min(start, end) + 8) & (table < max(start, end) - 8)], end])
