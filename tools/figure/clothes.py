"""Garments. Each is a table in a look's file, and builds its own parts on a body."""

from dataclasses import replace

import msgspec
import numpy as np

from tools.figure.body import ANKLE, ELBOW, KNEE, LEG_X, Body
from tools.figure.painting import Canvas, Colour, ramp, shaded
from tools.figure.rig import Chain, Rig, Spring, blend_along, chain_weights, overlay
from tools.figure.surfaces import Part, lookup, pair, profile, sheet, stack, superellipse
from viewer.math import quaternions as quat
from viewer.motion.humanoid import SIDES

Palette = dict[str, Colour]
Stripes = list[tuple[str, float, float]]
"""Bands of trim: each one's colour, and from and to what distance from an edge it runs."""

FRILL_END = 1.12  # in lengths of its skirt
SKIRT_SPRING = Spring(stiffness=1.0, drag=0.42, gravity=0.15, radii=(20, 52), colliders=("legs",))
SHOE_LAST = np.array(  # from heel to toe: z, the half-width, and the height of the upper
    [
        (-52, 0, 0),
        (-49, 16, 90),
        (-32, 29, 128),
        (0, 33, 134),
        (30, 35, 116),
        (62, 38, 86),
        (100, 41, 64),
        (135, 37, 54),
        (160, 26, 47),
        (172, 12, 39),
        (175, 0, 0),
    ]
)


class Garment(msgspec.Struct, forbid_unknown_fields=True, kw_only=True, tag_field="kind", tag=str.lower):
    """A piece of clothing. Its colours are names in the look's palette."""

    colour: str
    hem: Stripes = []  # along its far edge
    band: Stripes = []  # along the edge from which it hangs

    def build(self, body: Body, palette: Palette) -> list[Part]:
        """Its parts. Any spring bones are added to the body's rig."""
        raise NotImplementedError

    def canvas(self, points: np.ndarray, palette: Palette, density: float, is_open: bool = False) -> Canvas:
        """A canvas in its colour, with its trims. On a garment that `is_open`, the hem's go on up both sides."""
        canvas = Canvas(points, palette[self.colour], density)
        edge = np.minimum(canvas.bottom, canvas.side) if is_open else canvas.bottom
        for stripes, distance in ((self.hem, edge), (self.band, canvas.top)):
            for colour, start, end in stripes:
                canvas.stripe(palette[colour], distance, start or -10, end)
        return canvas


class Top(Garment):
    """Anything round the torso: a shirt, a jacket, a belt or the seat of trousers."""

    top: list[float]  # the height of its upper edge, as a profile from front to back
    bottom: list[float]
    ease: list[float]  # a profile from top to bottom
    opening: list[float] = []  # the azimuth of its front edges, as a profile from top to bottom
    buttons: list[tuple[float, float]] = []  # x and y, repeated on the right
    placket: str | None = None  # the colour of a strip down the front
    pockets: float | None = None  # their height
    emblem: str | None = None  # the colour of a star on the back

    def build(self, body: Body, palette: Palette) -> list[Part]:
        around = np.linspace(0, 1, 25) - (0 if self.opening else 0.5)
        backness = 1 - np.abs(1 - 2 * np.abs(around))
        heights = body.torso_rows(profile(self.top, backness), profile(self.bottom, backness))
        down = (heights[0] - heights) / (heights[0] - heights[-1])
        gap = profile(self.opening or [0], down)
        azimuths = gap + around * (360 - 2 * gap)
        points = body.torso(azimuths, heights, profile(self.ease, down))
        canvas = self.canvas(points, palette, 0.8, bool(self.opening))
        self._paint_details(canvas, palette)
        return [sheet("cloth", points, canvas, body.torso_weights(body.torso(azimuths, heights)))]

    def _paint_details(self, canvas: Canvas, palette: Palette) -> None:
        across, in_front, gold = np.abs(canvas.x), canvas.z > 0, palette["gold"]
        if np.ptp(canvas.y) > 150:  # a belt has no seams or folds
            canvas.shade(np.abs(across - 48 - 0.24 * np.abs(canvas.y - 1110)) - 0.8, 0.7)
            _paint_folds(canvas, canvas.y - 1150, 70, across / 260)
        if self.emblem:
            angles, radii = np.arctan2(across, canvas.y - 1265), np.hypot(across, canvas.y - 1265)
            star = radii * np.sin(np.abs((angles + np.pi / 5) % (2 * np.pi / 5) - np.pi / 5) + 0.39)
            canvas.fill(gold, star - 27, ~in_front)
            canvas.fill(palette[self.emblem], star - 23, ~in_front)
        if self.placket:
            canvas.fill(shaded(palette[self.placket], 1.5), across - 12.5, in_front)
            canvas.fill(palette[self.placket], across - 11, in_front)
        if self.pockets:
            welt = np.maximum(np.abs(across - 92) - 26, np.abs(canvas.y - self.pockets - 0.15 * (across - 92)) - 3)
            canvas.fill(gold, welt, in_front)
        for x, y in self.buttons:
            distance = np.hypot(across - x, canvas.y - y)
            canvas.fill(shaded(gold, 2.5), distance - 7, in_front)
            canvas.fill(gold, distance - 5.4, in_front)


class Lapels(Garment):
    """A pair of flaps that lie on the torso, such as lapels or the points of a collar."""

    rows: list[tuple[float, float, float, float]]  # from the top: the inner edge's azimuth and height, and the outer's
    ease: list[float]  # a profile from the inner edge to the outer

    def build(self, body: Body, palette: Palette) -> list[Part]:
        table = np.column_stack([np.arange(len(self.rows)), self.rows])
        edges = lookup(table, np.arange(3 * len(self.rows) - 2) / 3).T.reshape(-1, 2, 2)
        azimuths, heights = np.moveaxis(np.linspace(edges[:, 0], edges[:, 1], 5, axis=1), 2, 0)
        points = body.torso(azimuths, heights, profile(self.ease, np.linspace(0, 1, 5)))
        weights = body.torso_weights(body.torso(azimuths, heights))
        return pair(sheet("cloth", points, self.canvas(points, palette, 1.4, is_open=True), weights))


class Sleeves(Garment):
    """A pair of sleeves or cuffs."""

    span: tuple[float, float]  # distances from the shoulder joint
    ease: list[float]  # a profile
    rings: int = 0  # evenly spaced, for a puff or a cuff; by default the arm's own
    gathers: int = 0  # how many folds are painted at the far end
    braid: str | None = None  # the colour of a stripe down the outside

    def build(self, body: Body, palette: Palette) -> list[Part]:
        points, weights = body.arm(*self.span, self.ease, self.rings)
        canvas = self.canvas(points, palette, 0.85)
        if self.span[1] - self.span[0] > 250:
            _paint_folds(canvas, canvas.top + self.span[0] - ELBOW, 60, canvas.u + 0.25)
        if self.braid:
            canvas.stripe(palette[self.braid], canvas.u, 0.465, 0.535)
        if self.gathers:
            depth = ramp(canvas.bottom, 60, 10) * (canvas.bottom > max((end for *_, end in self.hem), default=0))
            fold = np.abs(canvas.u * self.gathers % 1 - 0.5) - 0.16 * depth + 0.02
            canvas.fill(shaded(palette[self.colour]), fold, 0.7)
        return pair(sheet("cloth", points, canvas, weights))


class Legs(Garment):
    """A pair of tubes round the legs: shorts, trousers, tights, socks or the shafts of boots."""

    span: tuple[float, float]  # heights
    ease: list[float]  # a profile
    rings: int = 0
    braid: str | None = None  # the colour of a stripe down the outside
    laces: str | None = None  # their colour
    folds: bool = False  # at the knee and the hem

    def build(self, body: Body, palette: Palette) -> list[Part]:
        points, weights = body.leg(*self.span, self.ease, self.rings)
        canvas = self.canvas(points, palette, 0.7 if self.laces else 0.4)
        canvas.shade(np.abs(canvas.u - 0.25) - 0.13 * ramp(canvas.y, 1010, 860), 0.6)
        if self.folds:
            _paint_folds(canvas, canvas.y - KNEE, 80, canvas.u)
            _paint_folds(canvas, canvas.bottom - 60, 60, canvas.u)
        if self.braid:
            canvas.stripe(palette[self.braid], canvas.u, 0.735, 0.765)
        if self.laces:
            clear = max((end for *_, end in self.band), default=0) + 8
            in_front = (canvas.z > 0) & (canvas.top > clear)
            _paint_laces(canvas, palette[self.colour], palette[self.laces], canvas.y, in_front)
        return pair(sheet("cloth", points, canvas, weights))


class Skirt(Garment):
    """A skirt, or with an `opening` the tails of a coat, on a ring of spring bones."""

    waist: float
    length: list[float]  # a profile from front to back
    flare: float  # how far out it goes for each millimetre down
    ease: float
    pleats: int = 0
    pleat_colour: str | None = None  # inside the pleats
    opening: list[float] = []  # the azimuth of its front edges, as a profile from top to bottom
    lining: str | None = None  # its colour
    frill: str | None = None  # the colour of a petticoat that shows under the hem

    def build(self, body: Body, palette: Palette) -> list[Part]:
        places = np.linspace(0, 1, 10) if self.opening else (np.arange(16) + 0.5) / 16
        guides = self._surface(body, places, np.array([0.2, 0.5, 0.8, FRILL_END if self.frill else 1])).swapaxes(0, 1)
        chains = [_add_skirt_chain(body.rig, guide) for guide in guides]

        def part(points: np.ndarray, canvas: Canvas, smooth: np.ndarray) -> Part:
            """It is skinned as its `smooth` grid would be, so that pleats and layers move together."""
            anchor = blend_along(smooth[..., 1], "hips", (1000, 1120, "spine"))
            return sheet("cloth", points, canvas, chain_weights(chains, smooth, anchor))

        around, down = np.linspace(0, 1, 4 * self.pleats + 1 if self.pleats else 25), np.linspace(0, 1, 7)
        folds = np.resize([1, 1, -1, -1], len(around)) * 7 * ramp(down, 0.1, 0.9)[:, None] * bool(self.pleats)
        if self.pleats:  # box pleats: two columns outside, and two tucked in behind them
            around = around + np.resize([-0.45, 0.45, -0.3, 0.3], len(around)) / len(around)
        smooth, points = self._surface(body, around, down), self._surface(body, around, down, folds)
        canvas = self.canvas(points, palette, 0.5, bool(self.opening))
        if self.pleats:
            column = np.interp(canvas.u, canvas.column_u, np.arange(len(around))) % 4
            inside = np.abs(column - 2.5) - 1.45 * ramp(canvas.v, -0.1, 0.5)
            if self.pleat_colour:
                canvas.fill(palette[self.pleat_colour], inside)
            else:
                canvas.shade(inside, 0.7)
        else:
            canvas.shade(np.abs(canvas.u * 6 % 1 - 0.5) - 0.1 * canvas.v + 0.01, 0.45)
        parts = [part(points, canvas, smooth)]
        if self.lining:
            points = self._surface(body, around, down, -3)[:, ::-1]
            parts.append(part(points, Canvas(points, palette[self.lining], 0.01), smooth[:, ::-1]))
        if self.frill:
            around, down = np.linspace(0, 1, 97), np.array([0.93, FRILL_END])
            waves = np.resize([0, 1, 0, -1], len(around)) * np.array([[1], [8]]) - [[17], [12]]
            points = self._surface(body, around, down, waves)
            parts.append(part(points, Canvas(points, palette[self.frill], 0.01), self._surface(body, around, down)))
        return parts

    def _surface(self, body: Body, around: np.ndarray, down: np.ndarray, out: np.ndarray | float = 0) -> np.ndarray:
        """The grid at fractions `around` it from the front and `down` it, moved `out` from the body."""
        gap = profile(self.opening or [0], down)[:, None]
        azimuths = gap + around * (360 - 2 * gap)
        drop = down[:, None] * profile(self.length, 1 - np.abs(1 - azimuths / 180))
        hugging = body.torso(azimuths, np.maximum(self.waist - drop, 950)) * (1, 0, 1)
        x, z = superellipse(azimuths, 2)
        spread = self.ease + out + self.flare * drop * (0.75 + 0.25 * ramp(drop, 40, 180))
        return hugging + stack(x * spread, self.waist - drop, z * spread * 1.1)


class Shoes(Garment):
    """A pair of shoes with a sole and a toe cap. `Legs` adds the shaft of a boot."""

    sole: str
    toe: str | None = None
    laces: str | None = None
    bulk: float = 1.0  # their relative width

    def build(self, body: Body, palette: Palette) -> list[Part]:
        z, widths, heights = SHOE_LAST.T[..., None]
        z, widths = z * (1 + 0.1 * body.build), widths * self.bulk * (1 + 0.12 * body.build)
        tread = lookup([(-60, 34), (10, 32), (80, 18), (200, 20)], z)[0]
        across, up = superellipse(np.linspace(-90, 90, 9), 2.3)
        upper = stack(LEG_X + widths * across, tread - 2 + np.maximum(heights - tread, 0) * up, z)
        canvas = self.canvas(upper, palette, 0.8)
        if self.toe:
            canvas.fill(palette[self.toe], np.minimum(122 - canvas.z, canvas.z + 28 + 0.2 * (canvas.y - 34)))
        if self.laces:
            on_instep = (canvas.z > 25) & (canvas.z < 108)
            _paint_laces(canvas, palette[self.colour], palette[self.laces], 1.25 * canvas.z, on_instep)
        arch = lookup([(0, 0), (12, 0), (30, 14), (80, 0), (135, 0), (200, 9)], z)[0]
        sides, rises = np.array([(-1, -1, -1, 1, 1, 1, -1), (0, 0.85, 1, 1, 0.85, 0, 0)])
        sole = stack(LEG_X + (widths + 3) * sides, arch + (tread - arch) * rises, z * 1.02)
        sole[[0, -1]] = sole[[0, -1]].mean(axis=1, keepdims=True)  # closes its ends

        def part(points: np.ndarray, canvas: Canvas) -> Part:
            weights = blend_along(points[..., 2], "leftFoot", (85, 130, "leftToes"))
            weights = overlay(weights, {"leftLowerLeg": 1}, ramp(points[..., 1], ANKLE - 15, ANKLE + 45))
            return sheet("cloth", points, canvas, weights)

        return pair(part(upper, canvas), part(sole, Canvas(sole, palette[self.sole], 0.01)))


def _add_skirt_chain(rig: Rig, points: np.ndarray) -> Chain:
    """A chain that hangs from joints which turn with the nearer thighs, since colliders alone let a kick through."""
    x, _, z = quat.normalise(points[0] * (1, 0, 1))
    parent = "hips"
    for side, sign in SIDES.items():
        if share := float(ramp(sign * x, -0.5, 0.5)):
            mount = f"skirt{len(rig.chains)}_{side}"
            rig.add_joints(parent, {mount: points[0]})
            rig.constraints[mount], parent = (side + "UpperLeg", share * (0.62 + 0.33 * z)), mount
    stiffness = SKIRT_SPRING.stiffness * float(1 + 1.5 * ramp(z, 0.3, 0.9))  # the front must keep ahead of a knee
    return rig.add_chain("skirt", parent, points, replace(SKIRT_SPRING, stiffness=stiffness))


def _paint_folds(canvas: Canvas, along: np.ndarray, reach: float, around: np.ndarray) -> None:
    """Slanting, tapered creases where `along` is within `reach` of 0. `around` is in turns round the limb."""
    sector, within = np.divmod(4 * around, 1)
    slanted = along + (within - 0.5) * 26 * (-1) ** sector + 13 * sector
    thickness = 4.2 * np.sin(np.pi * within) ** 2 * ramp(np.abs(along), reach, 0.3 * reach)
    canvas.shade(np.abs(slanted % 42 - 21) - thickness + 0.8)


def _paint_laces(canvas: Canvas, leather: Colour, laces: Colour, along: np.ndarray, where: np.ndarray) -> None:
    """Crossed laces over a tongue, down the middle of the left leg or foot."""
    across = np.abs(canvas.x - LEG_X)
    canvas.fill(shaded(leather, 0.8), across - 11, where)
    crossing = np.abs(np.abs(along % 30 - 15) - across)
    canvas.fill(laces, np.maximum(crossing - 2.6, across - 15), where)
