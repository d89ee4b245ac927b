"""What is pinned on a costume or in the hair: bows, neckties and the group's star."""

from dataclasses import replace

import numpy as np
from scipy.spatial.transform import Rotation

from tools.figure.body import Body
from tools.figure.clothes import Garment, Palette
from tools.figure.painting import WHITE, Canvas, mix, ramp, shaded
from tools.figure.rig import Spring, chain_weights
from tools.figure.surfaces import Part, pair, profile, sheet, spline, stack, tube

Shape = tuple[np.ndarray, Canvas, bool]  # a grid, its canvas, and whether it swings

RIBBON_SPRING = Spring(stiffness=0.9, drag=0.45, gravity=0.12, radii=(6, 6), colliders=("chest", "legs"))


class Ornament(Garment, kw_only=True):
    """Something that is modelled round the origin and facing +Z, and then pinned to a joint."""

    joint: str
    at: tuple[float, float, float]
    size: float  # from its middle to its edge
    turn: tuple[float, float, float] = (0, 0, 0)  # its azimuth, how far it leans back, and its roll
    mirror: bool = False

    def shapes(self, palette: Palette) -> list[Shape]:
        """Its pieces, round the origin."""
        raise NotImplementedError

    def build(self, body: Body, palette: Palette) -> list[Part]:
        rotation = Rotation.from_euler("YXZ", np.multiply(self.turn, (1, -1, 1)), degrees=True).as_matrix()
        parts = []
        for grid, canvas, swings in self.shapes(palette):
            points = self.at + grid @ rotation.T
            part = sheet("cloth", points, canvas, {self.joint: 1})
            for placed in pair(part) if self.mirror else [part]:
                parts.append(_hang(placed, len(points), self.joint, body) if swings else placed)
        return parts

    def knot(self, palette: Palette, radius: float) -> Shape:
        radii = radius * np.array([0, 0.8, 1, 0.75, 0])[:, None]
        points = tube(stack(0, radius * np.array([1.1, 0.9, 0, -0.9, -1.1]), radius / 3), radii, 6)
        return points, Canvas(points, shaded(palette[self.colour], 0.3), 0.05), False

    def ribbon(self, palette: Palette, path: list, widths: list[float], point: float) -> Shape:
        """A strip along a path. The middle of its end juts out by `point`, or is notched if that is negative."""
        along = np.linspace(0, 1, 6)
        points = tube(spline(path, along), stack(profile(widths, along), 2), 4)
        points[-1, ::2, 1] -= point
        return points, self.canvas(points, palette, 0.8), True


def _hang(ribbon: Part, rings: int, joint: str, body: Body) -> Part:
    """Puts a ribbon on two spring bones down its middle."""
    guide = spline(ribbon.positions.reshape(rings, -1, 3).mean(axis=1), np.linspace(0.1, 1, 3))
    chain = body.rig.add_chain("ribbon", joint, guide, RIBBON_SPRING)
    return replace(ribbon, weights=chain_weights([chain], ribbon.positions, ribbon.weights))


class Bow(Ornament, kw_only=True):
    """Two loops and a knot, with two ribbons that swing."""

    ribbons: float = 0  # their length
    hang: float = 0  # how far forward their ends are

    def shapes(self, palette: Palette) -> list[Shape]:
        size, colour = self.size, palette[self.colour]
        shapes = [self.knot(palette, 0.2 * size)]
        along, heights, depths = np.array(
            [
                (0, 0.3, 0.6, 0.8, 0.93, 0.99, 1),
                (0.1, 0.28, 0.42, 0.47, 0.44, 0.3, 0),
                (0.06, 0.14, 0.18, 0.16, 0.11, 0.04, 0),
            ]
        )
        for side in (-1, 1):
            loop = tube(size * stack(side * along, 0.14 * along, -0.08 * along), size * stack(heights, depths), 8)
            canvas = Canvas(loop, colour, 60 / size)
            crease = 0.07 * size * np.sin(np.pi * np.minimum(2 * canvas.v, 1)) - 0.2  # its half-width
            canvas.shade(np.abs(canvas.y - 0.14 * np.abs(canvas.x)) - crease, 1.4)
            canvas.wash(mix(colour, WHITE, 0.35), 0.6 * ramp(canvas.y, 0.2 * size, 0.55 * size))
            shapes.append((loop, canvas, False))
            if self.ribbons:
                middle = side * 0.32 * size, -0.45 * self.ribbons, 0.6 * self.hang
                path = [(0, 0, -2), middle, (side * 0.6 * size, -self.ribbons, self.hang)]
                shapes.append(self.ribbon(palette, path, [0.1 * size, 0.2 * size, 0.26 * size], -0.22 * size))
        return shapes


class Necktie(Ornament, kw_only=True):
    """A knot, and a blade that swings."""

    length: float
    hang: float  # how far forward its end is

    def shapes(self, palette: Palette) -> list[Shape]:
        path = [(0, 0, 0), (0, -self.length / 2, 0.82 * self.hang), (0, -self.length, self.hang)]
        blade = self.ribbon(palette, path, [0.35 * self.size, 0.8 * self.size, self.size], self.size)
        return [self.knot(palette, 0.58 * self.size), blade]


class Star(Ornament, kw_only=True):
    """A five-pointed star with facets."""

    def shapes(self, palette: Palette) -> list[Shape]:
        angles, radii = np.linspace(0, 2 * np.pi, 11), np.resize([1, 0.5], 11) * np.array([[0], [1], [0]])
        points = self.size * stack(-radii * np.sin(angles), radii * np.cos(angles), np.array([[0.3], [0], [-0.1]]))
        canvas = Canvas(points, palette[self.colour], 1.5)
        canvas.fill(mix(palette[self.colour], WHITE, 0.45), np.sin(10 * np.pi * canvas.u))
        return [(points, canvas, False)]
