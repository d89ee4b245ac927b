"""The drawing of a face: the curves of its eyes, brows and mouth, in each expression.

A drawing is a set of named grids (rows, columns, 3). A point has x and y in head space, and how far it stands off the
skin; what is inside the head has a negative stand-off. Expressions are morph targets, which add up. So the moods move
the lids only a little and keep the lips together, and still look right under a blink and any vowel.
"""

from dataclasses import dataclass, replace

import msgspec
import numpy as np

from tools.figure.head import EYE_HEIGHT, MOUTH_HEIGHT
from tools.figure.surfaces import lookup, profile, spline, stack
from viewer.math import quaternions as quat

Drawing = dict[str, np.ndarray]

EYE_CENTRE = np.array([41.5, EYE_HEIGHT, 0])
# From the inner corner of the left eye to the outer, about its centre.
UPPER_LID = (-19.5, -1), (-16.5, 7.5), (-8.5, 13.2), (3, 14.6), (13, 12.6), (20, 7.5), (23.5, 1)
LOWER_LID = (-19.5, -1), (-17.3, -9), (-10, -15), (2, -16.6), (13, -14.6), (20.5, -8), (23.5, 1)
SHARP_UPPER_LID = (-19.5, -1), (-15.5, 8), (-7, 13), (4, 15), (14, 14.6), (21, 11.5), (24, 5.5)
SHARP_LOWER_LID = (-19.5, -1), (-16, -10), (-9, -15.2), (2, -16.6), (13, -14.8), (20, -7), (24, 5.5)
SHUT_LID = (-19.5, -4), (-16, -6.6), (-8.5, -9.2), (2, -10.2), (12.5, -9), (19.5, -6.4), (23.5, -3.6)
LAUGHING_LID = (-19.5, -7), (-16, -2.5), (-8.5, 2), (2, 3.6), (12.5, 1.4), (19.5, -3.4), (23.5, -7)
LID_POINTS, LIP_POINTS = 15, 13
LIP_SPOKES = 0, 40, 52, 62, 72, 81, 90, 99, 108, 118, 128, 140, 180  # from each point of a lip to the skin round it
LID_OVERLAP = 3.4  # in a blink, so that it shuts eyes that surprise has widened
IRIS_RADII = 14.4, 17.4


class FaceStyle(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """What sets one face apart from another."""

    iris: str
    iris_glow: str  # at the bottom of the iris
    lash: str
    brow: str
    eye_height: float = 1.0  # relative
    sharpness: float = 0.0  # from round eyes at 0 to angular ones at 1
    eye_tilt: float = 0.0  # how much higher the outer corner is than the middle
    lashes: float = 1.0  # their relative length; at 0 the lid has only a line
    brow_weight: float = 1.0
    brow_slope: float = 0.0  # how much higher the outer end is
    blush: float = 1.0
    mouth_width: float = 1.0  # at most 1.2


@dataclass(frozen=True)
class Eye:
    """The pose of an eye and its brow."""

    shut: float = 0.0
    laughing: float = 0.0  # shut in an arch
    upper: tuple[float, float] = (0, 0)  # how far the upper lid is raised, on its inner and its outer half
    lower: float = 0.0  # how far the lower lid is raised
    gaze: tuple[float, float] = (0, 0)  # how far the iris moves outwards and up
    iris: float = 1.0  # its relative size
    brow: tuple[float, float, float] = (0, 0, 0)  # how far its inner end, its middle and its outer end are raised


@dataclass(frozen=True)
class Mouth:
    """The pose of the lips."""

    half_width: float = 11.5
    smile: float = 2.0  # how much higher the corners are than the middle
    upper: float = 0.0  # how far the upper lip is raised
    lower: float = 0.0  # how far the lower lip is dropped
    jaw: float = 0.0  # how far the chin is dropped


@dataclass(frozen=True)
class Expression:
    """The pose of a whole face. The right eye mirrors the left, unless it has a pose of its own."""

    left: Eye = Eye()
    mouth: Mouth = Mouth()
    right: Eye | None = None


_BLINK = Eye(shut=1, brow=(-1, -1.5, -1))
PRESETS = {
    "aa": Expression(mouth=Mouth(14, 2.2, 3.6, 13, jaw=4)),
    "ih": Expression(mouth=Mouth(15.5, 2.2, 1.8, 4.2, jaw=0.5)),
    "ou": Expression(mouth=Mouth(6, 0.2, 3.4, 5.4, jaw=1.2)),
    "ee": Expression(mouth=Mouth(16, 2.6, 2.4, 7.6, jaw=2)),
    "oh": Expression(mouth=Mouth(9.2, 0.2, 5.2, 11, jaw=3.4)),
    "blink": Expression(_BLINK),
    "blinkLeft": Expression(_BLINK, right=Eye()),
    "blinkRight": Expression(right=_BLINK),
    "happy": Expression(Eye(upper=(0, -0.6), lower=6, brow=(1, 2.8, 1.6)), Mouth(15.2, 6.2)),
    "relaxed": Expression(Eye(upper=(-2.6, -3.6), lower=2.5, brow=(1.5, 0.5, -1.5)), Mouth(14, 4.2)),
    "sad": Expression(Eye(upper=(-1, -6), lower=2, brow=(6, -0.5, -5)), Mouth(10, -2.6)),
    "angry": Expression(Eye(upper=(-5.5, -0.5), lower=2, brow=(-9, -3, 3)), Mouth(10.5, -2)),
    "surprised": Expression(Eye(upper=(2.4, 2.4), lower=-0.8, iris=0.84, brow=(6, 7, 4)), Mouth(8, 0.4, 2.4, 4.4, 1.2)),
    "lookLeft": Expression(Eye(gaze=(7.5, 0)), right=Eye(gaze=(-6.5, 0))),
    "lookRight": Expression(Eye(gaze=(-6.5, 0)), right=Eye(gaze=(7.5, 0))),
    "lookUp": Expression(Eye(gaze=(0, 4), upper=(1.2, 1.2))),
    "lookDown": Expression(Eye(gaze=(0, -5), upper=(-2.6, -2.6), lower=-0.8)),
}
CUSTOM = {"laugh": Expression(Eye(laughing=1, brow=(1, 2.8, 1.6)), Mouth(15.2, 6.2))}
"""Beyond VRM's presets. Since the eyes are shut already, these suppress blinking."""


def draw_face(style: FaceStyle, expression: Expression) -> Drawing:
    """Every grid of a face. Those of the eyes have "left " or "right " before their names."""
    left, right = _draw_eye(style, expression.left), _draw_eye(style, expression.right or expression.left)
    eyes = {f"left {name}": grid for name, grid in left.items()}
    eyes |= {f"right {name}": grid[:, ::-1] * (-1, 1, 1) for name, grid in right.items()}
    return eyes | _draw_mouth(replace(expression.mouth, half_width=expression.mouth.half_width * style.mouth_width))


def iris_radii(style: FaceStyle) -> np.ndarray:
    """Half the iris's width and height. In a narrow eye it is smaller, and more of it lies under the lids."""
    return np.multiply(IRIS_RADII, style.eye_height ** np.array([0.36, 0.56]))


def _lids(style: FaceStyle, eye: Eye) -> tuple[np.ndarray, np.ndarray]:
    """The edges (LID_POINTS, 2) of the upper and the lower lid."""
    along = np.linspace(0, 1, LID_POINTS)
    rounded, sharp = np.array([(UPPER_LID, LOWER_LID), (SHARP_UPPER_LID, SHARP_LOWER_LID)])
    knots = *(rounded + style.sharpness * (sharp - rounded)), SHUT_LID, LAUGHING_LID
    lids = [spline(lid, along) * (1, style.eye_height) for lid in knots]
    upper, lower, shut, laughing = (lid + lid[:, :1] * (0, style.eye_tilt / 23) for lid in lids)
    arch = np.sin(np.pi * along) * style.eye_height
    upper[:, 1] += arch**0.7 * profile([eye.upper[0], *eye.upper, eye.upper[1]], along)
    lower[:, 1] += arch**1.5 * eye.lower
    upper, lower = (lid + eye.shut * (shut - lid) + eye.laughing * (laughing - lid) for lid in (upper, lower))
    lower[:, 1] += arch**0.7 * eye.shut * LID_OVERLAP
    return upper, lower


def _draw_eye(style: FaceStyle, eye: Eye) -> Drawing:
    along, closed = np.linspace(0, 1, LID_POINTS), eye.shut + eye.laughing
    upper, lower = _lids(style, eye)
    rest_upper, rest_lower = _lids(style, Eye())
    socket = _loop(rest_upper, rest_lower) * (1.18, 1.36)
    # A shut upper lid stands a little proud, so that it covers a lower lid that a smile has raised.
    edge = _loop(_off(upper, 1.2 * closed * np.sin(np.pi * along) ** 0.5), _off(lower, 0))
    white = np.array([_off(0 * socket, -4), _off(0.45 * socket, -4), _off(0.82 * socket, -4), _off(socket, -0.8)])
    iris = _disc(np.add((0.8 * style.sharpness - 0.4, 0.8), eye.gaze), iris_radii(style) * eye.iris, 20)

    weight = (0.76 + 0.24 * style.lashes) * (1 - 0.2 * closed)
    thickness = weight * profile([0.2, 2.2, 3.5, 4.1, 4.8, 5.2, 3.0], along)
    corner = np.vstack([lower[-4:], lower[-1] + (-0.8, 2.5)])
    crease = (rest_upper + 0.45 * (upper - rest_upper))[2:10] * (1, 1.04) + (0, 3.4 + 2.6 * weight)
    brow_line = spline([(-21, 1.8), (-8, 3.7), (7, 3.5), (23, -0.4)], np.linspace(0, 1, 9))
    brow_line[:, 1] += 9 + 20 * style.eye_height + style.brow_slope * brow_line[:, 0] / 46
    brow_line[:, 1] += spline(eye.brow, np.linspace(0, 1, 9))
    drawing = {
        "lids": np.linspace(edge, _off(socket, 0), 3),
        "white": white,
        "iris": _off(iris, -1.8),
        "lash": _stroke(upper, thickness, -0.5, 1.3 + 1.5 * closed),
        "corner": _stroke(corner, np.array([0, 0.2, 0.5, 0.5, 0.5]), weight * np.array([0, -1.1, -2, -2.6, -2]), 1.1),
        "lower lash": _stroke(lower[4:-2], 0.2, -profile([0, 0.6, 0.9, 0.9, 0.3], np.linspace(0, 1, 9)), 0.3 - closed),
        "crease": _stroke(crease, profile([0, 0.7, 0.7, 0], np.linspace(0, 1, 8)), 0, 0.7),
        "brow": _stroke(brow_line, style.brow_weight * profile([1.3, 2.3, 1.9, 0.1], np.linspace(0, 1, 9)), 0, 1.2),
    }
    flicks = {"wing": (13, (9, 3.2), (7.5, -1.5)), "flick": (11, (9, 7), (7, -5))}
    for name, (root, direction, when_shut) in flicks.items() if style.lashes else ():
        base = np.array([drawing["lash"][0, root - 1] - (0, 0.6, 0), drawing["lash"][1, root + 1]])
        reach = direction + eye.shut * np.subtract(when_shut, direction) - eye.laughing * np.array([0, 2.5])
        tip = _off(upper[root] + reach * style.lashes, 2.2 + 1.5 * closed)
        drawing[name] = np.array([[tip, tip], base])
    return {name: grid + EYE_CENTRE for name, grid in drawing.items()}


def _lips(mouth: Mouth) -> tuple[np.ndarray, np.ndarray]:
    """The edges (LIP_POINTS, 2) of the upper and the lower lip, from left to right as seen."""
    angles = np.linspace(-np.pi / 2, np.pi / 2, LIP_POINTS)
    across, arch = np.sin(angles), np.cos(angles)
    x, y = mouth.half_width * across, mouth.smile * (across**2 - 0.35)
    return stack(x, y + mouth.upper * arch), stack(x, y - mouth.lower * arch)


def _draw_mouth(mouth: Mouth) -> Drawing:
    upper, lower = _lips(mouth)
    angles = np.radians(LIP_SPOKES)
    surround = _loop(*(stack(-29 * np.cos(angles), 2 + reach * np.sin(angles)) for reach in (9.5, -22)))
    along = np.linspace(0, 1, LIP_POINTS)
    line = lookup([(0, 0.9), (0.15, 1.2), (0.35, 0.85), (0.5, 0.55)], np.minimum(along, 1 - along))[0]
    bite = profile([0, 1.4, 1.8, 1.4, 0], along) * (mouth.half_width - 5) / 7
    tongue_radii = np.array([0.72 * mouth.half_width, 0.5 + 0.42 * mouth.lower])
    tongue = _disc(np.array([0, -0.9 * mouth.lower - 1]), tongue_radii, 12)
    drawing = {
        "lips": np.linspace(_off(_loop(upper, lower), 0), _off(surround, 0), 3),
        "throat": np.array([_off(0 * surround, -6), _off(0.75 * surround, -5), _off(surround, -1)]),
        "tongue": _off(tongue, -3.2),
        "teeth": np.array([_off(upper + stack(0, 1), -1.6), _off(upper - stack(0, bite), -1.8)]),
        "upper lip": _stroke(upper, 0.7 * line, -0.3 * line, 0.9),
        "lower lip": _stroke(lower, 0.15, -0.4, 0.6),
    }
    return {name: grid + MOUTH_HEIGHT * quat.Y for name, grid in drawing.items()}


def _loop(upper: np.ndarray, lower: np.ndarray) -> np.ndarray:
    """A closed, counter-clockwise loop from two edges that run left to right and share their ends."""
    return np.concatenate([lower, upper[-2::-1]])


def _off(points: np.ndarray, stand_off: np.ndarray | float) -> np.ndarray:
    return stack(points[..., 0], points[..., 1], stand_off)


def _disc(centre: np.ndarray, radii: np.ndarray, sides: int) -> np.ndarray:
    angles = np.linspace(0, 2 * np.pi, sides + 1)
    return centre + np.linspace(0, 1, 3)[:, None, None] * radii * stack(np.cos(angles), np.sin(angles))


def _stroke(line: np.ndarray, above: np.ndarray | float, below: np.ndarray | float, stand_off: float) -> np.ndarray:
    """A strip along a `line` that runs left to right, between two signed distances above it."""
    normals = quat.normalise(_off(np.gradient(line, axis=0)[:, ::-1] * (-1, 1), 0))
    return np.array([_off(line, stand_off) + normals * np.reshape(side, (-1, 1)) for side in (above, below)])
