"""Hair: a cap, layers of tapered locks that fall from the crown, and tails that are tied up. All are in head space.

A lock lies on the scalp, which is an ellipsoid down to its widest and a cylinder below. A place on it is an azimuth and
a `descent`: the distance down it from the crown.
"""

from dataclasses import dataclass, replace

import msgspec
import numpy as np
from numpy.typing import ArrayLike

from tools.figure.head import to_body
from tools.figure.painting import Canvas, mix, ramp, rgb, shaded
from tools.figure.rig import Chain, Rig, Spring, chain_weights
from tools.figure.surfaces import MIRROR, Part, lookup, profile, sheet, spline, stack
from viewer.math import quaternions as quat

CENTRE, RADII = np.array([0, 135, -4]), np.array([94, 109, 99])  # of the scalp
EQUATOR = 160  # the descent at which the scalp is widest
# The hairline's height at each azimuth.
HAIRLINE = (0, 172), (25, 176), (45, 158), (62, 126), (74, 92), (98, 88), (110, 52), (145, 36), (180, 32)
SHINE_HEIGHT = 188
# The strokes of shine on a lock: each one's place and half-width across it, its half-length, and how much lower it is.
SHINE_STROKES = (-0.56, 0.15, 6, 1), (-0.2, 0.24, 11, 0), (0.2, 0.2, 7, 1), (0.56, 0.13, 10, 3)
SPRINGS = {
    "stiff": Spring(stiffness=1.8, drag=0.75, gravity=0, radii=(4, 4), colliders=("head",)),
    "soft": Spring(stiffness=1.0, drag=0.55, gravity=0.1, radii=(8, 10), colliders=("head", "chest")),
    "long": Spring(stiffness=0.9, drag=0.55, gravity=0.5, radii=(18, 22), colliders=("head", "chest", "arms")),
}
BONE_LENGTH = 95
# Round a lock's triangular section, in widths: across and outwards; then how much the normal faces outwards.
SECTION = np.array([(-0.5, -0.04, 1), (0, 0.16, 1), (0.5, -0.04, 1), (0.5, -0.04, -0.4), (-0.5, -0.04, -0.4)])
SECTION_U = (0, 0.43, 0.86, 0.94, 1)


class Layer(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """Locks that fall side by side from the crown."""

    locks: list[tuple[float, float, float, float]]  # each one's azimuth, that of its tip, its tip's height, its width
    lift: list[float]  # how far they stand off the scalp, as a profile from root to tip
    mirror: bool = True  # repeats on the right all that are off the middle
    root: float = 8  # the descent at which they start
    taper: float = 60  # the length over which they narrow to a point
    turn: float = 0  # how far their outer sides turn to the front towards the tips, which frames the face
    shade: float = 0  # how much darker they are, as hair underneath is
    drift: float = 0  # how far forward the tips hang
    spring: str | None = None  # a key of SPRINGS


class Tail(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """A bunch of locks round a path, such as a ponytail. One lock alone is a cowlick."""

    path: list[tuple[float, float, float]]
    radius: list[float]  # a profile
    locks: int = 8
    twist: float = 50  # round the path, from end to end
    mirror: bool = False
    spring: str = "long"


class HairStyle(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """A head of hair. Its colours are codes such as "#ff8800"."""

    colour: str
    tips: str
    shine: str
    layers: list[Layer]
    tails: list[Tail] = []


@dataclass(frozen=True, eq=False)
class _Lock:
    centres: np.ndarray  # (rings, 3)
    outwards: np.ndarray  # (rings, 3) away from the mass of hair that it is part of
    widths: np.ndarray  # (rings,)
    first_free: int = 0  # the ring from which it swings

    def grid(self) -> tuple[np.ndarray, np.ndarray]:
        """Its points and normals. The normals are mostly those of the whole mass, which then shades as one.

        The underside has vertices of its own, or its outline would be pushed up through the edges of the outer side.
        """
        tangents = quat.normalise(np.gradient(self.centres, axis=0))
        sideways = quat.normalise(np.cross(self.outwards, tangents))[:, None]
        outwards = np.cross(tangents[:, None], sideways)
        across, ridge, facing = SECTION.T[..., None]
        points = self.centres[:, None] + self.widths[:, None, None] * (across * sideways + ridge * outwards)
        return points, facing * (outwards + self.outwards[:, None]) / 2 + 0.8 * across * sideways

    def distances(self) -> np.ndarray:
        """How far each ring is from the root."""
        return _distances(self.centres)

    def mirrored(self) -> "_Lock":
        return replace(self, centres=self.centres * MIRROR, outwards=self.outwards * MIRROR)


def build_hair(style: HairStyle, rig: Rig) -> list[Part]:
    """The hair's parts. Its spring bones are added to `rig`."""
    parts = [_cap(style)]
    for layer in style.layers:
        locks = [_falling_lock(layer, index) for index in range(len(layer.locks))]
        guides = locks[:: 2 if len(locks) > 2 else 1]
        if layer.mirror:
            guides += [lock.mirrored() for lock in guides if abs(lock.centres[-1, 0]) > 1]
            locks += [lock.mirrored() for lock in locks if abs(lock.centres[-1, 0]) > 1]
        chains = [_add_chain(rig, lock.centres[lock.first_free :], layer.spring) for lock in guides if layer.spring]
        parts += _lock_parts(locks, _paint_locks(style, locks, layer.shade), chains)
    for tail in style.tails:
        path, locks = spline(tail.path, np.linspace(0.08, 1, 24)), _bunched_locks(tail)
        canvas = _paint_locks(style, locks, 0)
        sides = [(path, locks), (path * MIRROR, [lock.mirrored() for lock in locks])]
        for guide, bunch in sides[: 1 + tail.mirror]:
            parts += _lock_parts(bunch, canvas, [_add_chain(rig, guide, tail.spring)])
    return parts


def _scalp(azimuths: ArrayLike, descents: np.ndarray, lift: ArrayLike) -> tuple[np.ndarray, np.ndarray]:
    """Points that stand `lift` off the scalp, and its normals there."""
    polar, azimuths = np.minimum(descents / EQUATOR, 1) * np.pi / 2, np.radians(azimuths)
    normals = stack(np.sin(polar) * np.sin(azimuths), np.cos(polar), np.sin(polar) * np.cos(azimuths))
    fall = stack(0, np.maximum(descents - EQUATOR, 0), 0)
    return CENTRE + normals * (RADII + np.asarray(lift)[..., None]) - fall, normals


def _descent(heights: ArrayLike) -> np.ndarray:
    above = np.subtract(heights, CENTRE[1])
    return EQUATOR * np.arccos(np.clip(above / RADII[1], 0, 1)) * 2 / np.pi - np.minimum(above, 0)


def _cap(style: HairStyle) -> Part:
    """What shows between the locks: the scalp down to the hairline, drawn in to the nape and closed."""
    azimuths = np.linspace(-180, 180, 29)
    descents = np.minimum(np.arange(9) / 7, 1)[:, None] * _descent(lookup(HAIRLINE, np.abs(azimuths))[0])
    points, normals = _scalp(azimuths, descents, -2 - 48 * ramp(descents, EQUATOR + 10, EQUATOR + 135))
    points[-1] = CENTRE - (0, 80, 0)
    canvas = Canvas(points, rgb(style.colour), 0.15)
    canvas.wash(shaded(rgb(style.colour)), ramp(canvas.top, 20, 110))
    return sheet("hair", points, canvas, {"head": 1}, normals)


def _falling_lock(layer: Layer, index: int) -> _Lock:
    azimuth, tip_azimuth, tip_height, width = layer.locks[index]
    end = float(_descent(tip_height))
    taper = min(layer.taper, 0.7 * (end - layer.root))
    descents = _ring_descents(layer.root, end, taper)
    along = (descents - layer.root) / (end - layer.root)
    shingle = 1.6 * (index % 2) * ramp(along, 0, 0.3)  # neighbours overlap, and do not cut through each other
    azimuths = azimuth + (tip_azimuth - azimuth) * along**2.4
    centres, normals = _scalp(azimuths, descents, profile(layer.lift, along) * ramp(descents, -20, 75) + shingle)
    centres[:, 2] += layer.drift * ramp(descents, (EQUATOR + end) / 2 - 30, end + 30)
    spread = np.hypot(normals[:, 0], normals[:, 2]) + 0.16
    widths = width * spread * _taper(1 - (end - descents) / taper)
    turn = np.radians(layer.turn) * np.sign(azimuth) * ramp(descents, 0.6 * EQUATOR, 1.2 * EQUATOR)
    outwards = quat.rotate(quat.about_axis(quat.Y, -turn), normals)
    return _Lock(centres, outwards, widths, int(np.searchsorted(descents, min(EQUATOR - 15, end - 70))))


def _ring_descents(root: float, end: float, taper: float) -> np.ndarray:
    """Where a lock has its rings: close together over the head and in the taper, and far apart where it just hangs."""
    samples = np.linspace(root, end, 100)
    counts = np.cumsum(np.where((samples < EQUATOR) | (samples > end - taper), 1 / min(taper / 4, 21), 1 / 55))
    rings = round(counts[-1] * (samples[1] - samples[0])) + 1
    return np.interp(np.linspace(counts[0], counts[-1], rings), counts, samples)


def _taper(fractions: np.ndarray) -> np.ndarray:
    """A lock's relative width, from 1 where `fractions` are 0 or less to a fine point at 1."""
    return profile([1, 0.9, 0.67, 0.33, 0], fractions)


def _bunched_locks(tail: Tail) -> list[_Lock]:
    locks = []
    for index in range(tail.locks):
        own = np.linspace(0, 1, 17 if tail.locks > 1 else 10) ** 1.45  # along this lock, densest at the tie
        along = own * (1 - 0.26 * (index * 0.382 % 1))  # the golden section, so that no two end together
        centres = spline(tail.path, along)
        tangents = quat.normalise(np.gradient(centres, axis=0))
        bend = np.cross(np.subtract(tail.path[1], tail.path[0]), np.subtract(tail.path[-1], tail.path[0]))
        across = quat.normalise(quat.project_on_plane(bend, tangents))
        angles = np.radians(360 * index / tail.locks + tail.twist * along + 45)[:, None]
        outwards = np.cos(angles) * across + np.sin(angles) * np.cross(tangents, across)
        radii = profile(tail.radius, along)
        widths = radii * 1.25 * _taper((own - 0.5) / 0.5)
        stand_off = radii * (0.8 + 0.14 * (index % 2) + 0.7 * own**3) * (tail.locks > 1)
        locks.append(_Lock(centres + outwards * stand_off[:, None], outwards, widths))
    return locks


def _add_chain(rig: Rig, path: np.ndarray, spring: str) -> Chain:
    """Spring bones of equal length along a `path`."""
    distances = _distances(path)
    stations = np.linspace(0, distances[-1], max(round(distances[-1] / BONE_LENGTH), 1) + 1)
    points = lookup(np.column_stack([distances, path]), stations).T
    return rig.add_chain("hair", "head", to_body(points), SPRINGS[spring])


def _distances(path: np.ndarray) -> np.ndarray:
    return np.r_[0, quat.length(np.diff(path, axis=0)).cumsum()]


def _lock_parts(locks: list[_Lock], canvas: Canvas, chains: list[Chain]) -> list[Part]:
    """Locks that share a canvas. Each is slid a little along it, so that the band of shine is ragged."""
    parts, longest = [], max(lock.distances()[-1] for lock in locks)
    for index, lock in enumerate(locks):
        points, normals = lock.grid()
        weights = chain_weights(chains, to_body(lock.centres[:, None]), {"head": 1}) if chains else {"head": 1}
        uvs = stack(SECTION_U, (lock.distances()[:, None] + 3.5 * np.sin(2.4 * index)) / longest).clip(0, 1)
        parts.append(replace(sheet("hair", points, canvas, weights, normals), uvs=uvs.reshape(-1, 2)))
    return parts


def _paint_locks(style: HairStyle, locks: list[_Lock], shade: float) -> Canvas:
    """The longest lock's canvas: a gradient to the tip, darker edges and strands, a shine, and a shaded underside."""
    lock = max(locks, key=lambda lock: lock.distances()[-1])
    colour, tips, shine = shaded(rgb(style.colour), shade), shaded(rgb(style.tips), shade), rgb(style.shine)
    points = stack(np.multiply(SECTION_U, 64), lock.distances()[:, None], 0)
    canvas = Canvas(points, colour, 1.5, SECTION_U)
    height = np.interp(canvas.top, lock.distances(), lock.centres[:, 1])
    across = canvas.u / SECTION_U[1] - 1  # from -1 to 1 over the outer side
    canvas.wash(tips, ramp(canvas.v, 0.4, 1) * ramp(height, 190, 0))
    canvas.wash(shaded(colour), 0.45 * ramp(canvas.top, 70, 0) + 0.3 * ramp(np.abs(across), 0.4, 1.05))
    for place, start in ((-0.35, 0.45), (0.42, 0.62)):
        canvas.shade(np.abs(across - place) - 0.075 * ramp(canvas.v, start - 0.15, start + 0.3) + 0.025)
    canvas.shade(1 - 0.07 * ramp(canvas.top, 40, 130) - np.abs(across), 0.7)
    if lock.centres[:, 1].max() > SHINE_HEIGHT + 10 and lock.centres[-1, 1] < SHINE_HEIGHT:
        below = canvas.top - lock.distances()[lock.centres[:, 1] > SHINE_HEIGHT].max()
        below -= np.interp(0, below[:, 0], height[:, 0]) - SHINE_HEIGHT
        canvas.wash(mix(colour, shine, 0.4), 0.7 * ramp(np.abs(below), 30, 0) * ramp(np.abs(across), 1, 0.5))
        for place, width, length, lower in SHINE_STROKES:
            canvas.fill(shine, np.abs(across - place) / width + ((below - lower) / length) ** 2 - 1, 0.75)
    canvas.wash(shaded(mix(colour, tips, 0.4)), ramp(canvas.u, 0.87, 0.9))
    return canvas
