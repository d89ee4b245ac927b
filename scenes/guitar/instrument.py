"""The guitar's meshes, in its own space: a carved double cutaway with two octaves of frets."""

from dataclasses import replace
from functools import cache

import numpy as np

from scenes.guitar.neck import DEPTH, FRET_HEIGHT, FRET_X, FRETS, GAUGES, MM, STRING_ENDS, half_width
from viewer.math import quaternions as quat
from viewer.math.filters import smoothstep
from viewer.scene.meshes import Mesh, joined, rod, smooth_mesh

Finish = tuple[float, float, float, float]  # a colour, and its roughness

ROSEWOOD, MAHOGANY = (0.06, 0.024, 0.0125, 0.5), (0.2, 0.06, 0.02, 0.3)
HONEY, BURNT = np.array([0.5, 0.18, 0.026, 0.2]), np.array([0.05, 0.009, 0.004, 0.2])
BONE, EBONY = (0.72, 0.62, 0.44, 0.4), (0.014, 0.011, 0.01, 0.4)
NICKEL, GOLD = (0.8, 0.76, 0.68, 0.2), (0.85, 0.62, 0.3, 0.25)
BOARD = 5 * MM  # thick

# Outlines in millimetres, as x and z. Each can be seen whole from its centre.
_BODY = [
    *[(462, 0), (462, -30), (492, -52), (488, -86), (446, -112), (466, -138), (530, -136), (590, -112), (650, -140)],
    *[(730, -178), (820, -166), (878, -96), (892, 0), (878, 96), (820, 166), (730, 178), (650, 142), (590, 116)],
    *[(520, 144), (440, 160), (392, 140), (452, 104), (478, 64), (462, 30)],
]
_HEAD = [
    *[(-2, -23), (-4, -24), (-22, -25), (-40, -40), (-90, -33), (-160, -36), (-176, -30), (-172, -10), (-182, 0)],
    *[(-172, 10), (-176, 30), (-160, 36), (-90, 33), (-40, 40), (-22, 25), (-4, 24), (-2, 23)],
]
_POSTS = [(-58, -22), (-98, -19), (-138, -17), (-138, 17), (-98, 19), (-58, 22)]  # from string 1


@cache
def meshes() -> list[tuple[str, Mesh]]:
    """Each with its shader. The neck's are apart from the body's, so that a close view need not draw both."""
    return [
        (shader, replace(joined(f"guitar {index}", fine), coarse=joined(f"coarse guitar {index}", coarse)))
        for index, ((shader, fine), (_, coarse)) in enumerate(zip(_parts(True), _parts(False), strict=True))
    ]


def _parts(is_fine: bool) -> list[tuple[str, list[Mesh]]]:
    head = _slab(_rounded(_HEAD, 1 + is_fine), -20, -6, 2, (0.035, 0.011, 0.006, 0.25))
    return [
        ("metal", [*(_fret(number, 8 if is_fine else 4) for number in range(1, FRETS + 1)), *_tuners(is_fine)]),
        ("fretboard", [_fretboard()]),
        ("lacquer", [_neck(), head, _box(-3, 0, 6, 2 * half_width(0) / MM + 1, -6, 2.1, BONE)]),
        ("metal", _bridge(is_fine)),
        ("lacquer", [_body(2 + is_fine), *_surrounds()]),
    ]


@cache
def capos(open_frets: tuple[int, ...]) -> list[tuple[str, Mesh]]:
    """With their shader: one across the neck and one on some strings, as far as either is needed."""
    return [
        ("lacquer", _capo(fret, [string for string, own in enumerate(open_frets) if own >= fret]))
        for fret in sorted(set(open_frets) - {0})
    ]


def _capo(fret: int, strings: list[int]) -> Mesh:
    """A partial one is a thin arm from the bass side, with a pad on each of its strings."""
    x, reach = FRET_X[fret] / MM - 7, half_width(FRET_X[fret]) / MM + 4
    bars = [_box(x, 0, 10, 2 * reach, 1.5, 10, EBONY)]
    if len(strings) < len(STRING_ENDS):
        places = [np.interp(FRET_X[fret], *STRING_ENDS[string, :, ::2].T) / MM for string in strings]
        tip = min(places) - 4
        bars = [_box(x, z, 10, 8, 1.5, 7, EBONY) for z in places]
        bars.append(_box(x, (tip + reach) / 2, 7, reach - tip, 6, 10, EBONY))
    clamp = [_box(x, reach, 7, 5, -24, 9, EBONY), _box(x, reach / 3, 7, 1.4 * reach, -27, -21, EBONY)]
    return joined(f"capo {fret} {strings}", [*bars, *clamp])


def _finished(mesh: Mesh, finish: Finish | np.ndarray) -> Mesh:
    mesh.vertices["colour"] = finish
    return mesh


def _sheet(points: np.ndarray, finish: Finish | np.ndarray, is_closed: bool = False) -> Mesh:
    """Through a grid (rows, columns, 3). From outside, the next row is to the left of the way to the next column."""
    grid = np.arange(points[..., 0].size).reshape(points.shape[:2])
    grid = np.column_stack([grid, grid[:, 0]]) if is_closed else grid
    quads = np.stack([grid[:-1, :-1], grid[:-1, 1:], grid[1:, 1:], grid[1:, :-1]], axis=-1)
    return _finished(smooth_mesh("", points.reshape(-1, 3), quads[..., [0, 1, 2, 0, 2, 3]].reshape(-1, 3)), finish)


def _rounded(corners: list[tuple[int, int]], passes: int) -> np.ndarray:
    outline = np.array(corners, float)
    for _ in range(passes):
        step = np.roll(outline, -1, axis=0) - outline
        outline = np.stack([outline + step / 4, outline + 3 * step / 4], axis=1).reshape(-1, 2)
    return outline


def _lofted(rings: list[tuple[np.ndarray, float]], finish: Finish | np.ndarray) -> Mesh:
    """Outlines in millimetres, each at its height, from the middle of the back round to the middle of the front."""
    points = np.array([np.insert(outline, 1, height, axis=1) for outline, height in rings]) * MM
    x, z = (rings[len(rings) // 2][0]).T
    return _sheet(points if x @ np.roll(z, -1) < z @ np.roll(x, -1) else points[:, ::-1], finish, is_closed=True)


def _inset(outline: np.ndarray, by: float) -> np.ndarray:
    outward = outline - outline.mean(axis=0)
    return outline - by * quat.normalise(outward)


def _slab(outline: np.ndarray, back: float, front: float, edge: float, finish: Finish) -> Mesh:
    middle = 0 * outline + outline.mean(axis=0)
    face = [(_inset(outline, 1.3 * edge), front), (middle, front)]
    side = [(middle, back), (outline, back), (outline, front - edge), (_inset(outline, edge), front)]
    return _lofted([*side, *face], finish)


def _box(x: float, z: float, along: float, across: float, back: float, front: float, finish: Finish) -> Mesh:
    """With rounded corners. All in millimetres."""
    radius, turns = min(along, across) / 5, (np.arange(4)[:, None] + np.linspace(0, 1, 3)).ravel() * np.pi / 2
    corners = np.repeat([(1, 1), (-1, 1), (-1, -1), (1, -1)], 3, axis=0) * (np.array([along, across]) / 2 - radius)
    outline = (x, z) + corners + radius * np.column_stack([np.cos(turns), np.sin(turns)])
    return _slab(outline, back, front, min(radius, 1.2), finish)


def _knob(x: float, z: float, radius: float, back: float, front: float, finish: Finish) -> Mesh:
    turns = np.arange(12) * np.pi / 6
    return _slab((x, z) + radius * np.column_stack([np.cos(turns), np.sin(turns)]), back, front, radius / 4, finish)


def _body(passes: int) -> Mesh:
    """A bevelled top, burnt towards its edge, inside a cream binding."""
    outline, centre = _rounded(_BODY, passes), np.array([665, 0])
    shares = np.array([0.98, 0.94, 0.88, 0.8, 0.7, 0.58, 0.4, 0])
    top = [(centre + share * (outline - centre), -8 - 3 * smoothstep((share - 0.88) / 0.1)) for share in shares]
    side = [(0 * outline + centre, -54), (_inset(outline, 5), -54), (outline, -49), (outline, -17), (outline, -16.5)]
    side += [(outline, -12.2), (_inset(outline, 1), -11), (_inset(outline, 2.6), -11)]
    from_edge = quat.length(np.vstack([ring for ring, _ in top])[:, None] - outline).min(axis=1, keepdims=True)
    burst = BURNT + (HONEY - BURNT) * smoothstep(from_edge / 75)
    return _lofted([*side, *top], np.vstack([np.repeat([MAHOGANY, BONE], 4 * len(outline), axis=0), burst]))


def _along_neck(section: np.ndarray, finish: Finish, start: float) -> Mesh:
    """`section` (count, 2) is y in metres, and z in half widths."""
    ends = [[(x, y, across * half_width(x)) for y, across in section] for x in (start, FRET_X[-1])]
    return _sheet(np.array(ends), finish)


def _fretboard() -> Mesh:
    half = np.array([(-BOARD, 1), (-0.9 * MM, 1), (-0.6 * MM, 0.998), (0, 0.975), (0, 0.95)])
    return _along_neck(np.vstack([half * (1, -1), half[::-1]]), ROSEWOOD, 0)


def _neck() -> Mesh:
    turns = np.linspace(0, np.pi, 15)
    return _along_neck(
        np.column_stack([-BOARD - (DEPTH - BOARD) * np.sin(turns) ** 0.85, np.cos(turns)]), MAHOGANY, -0.012
    )


def _fret(number: int, sides: int) -> Mesh:
    x, reach = FRET_X[number], half_width(FRET_X[number])
    stations = [
        (z * reach - np.sign(z) * back * MM, size)
        for z, back, size in ((-1, 0, 0), (-1, 0.9, 1), (1, 0.9, 1), (1, 0, 0))
    ]
    return _finished(
        rod("", np.array([(x, 0, z, 1.25 * MM * on, FRET_HEIGHT * on) for z, on in stations]), sides), NICKEL
    )


def _wire(start: np.ndarray, end: np.ndarray, radius: float) -> Mesh:
    stations = np.array([(*start, 0, 0), (*start, radius, radius), (*end, radius, radius), (*end, 0, 0)])
    return _finished(rod("", stations, 5, quat.Y), NICKEL)


def _tuners(is_fine: bool) -> list[Mesh]:
    parts = []
    for (x, z), nut, gauge in zip(_POSTS, STRING_ENDS[:, 0], GAUGES, strict=True):
        side = np.sign(z)
        parts += [_knob(x, z, 2.8, -7, 4, GOLD), *[_knob(x, z, 6.5, -7, -4.5, GOLD)] * is_fine]
        parts += [_wire(np.array([x, -15, 30 * side]) * MM, np.array([x, -15, 50 * side]) * MM, 2 * MM)]
        parts += [_box(x, 54 * side, 19, 14, -18, -12, GOLD)]
        parts.append(_wire(nut, np.array([x, 0, z - 3 * side]) * MM, 0.6 * gauge))
    return parts


def _bridge(is_fine: bool) -> list[Mesh]:
    """With the pickups' covers, the tailpiece and the knobs."""
    parts = [_box(x, 0, 36, 70, -8, 0.5, GOLD) for x in (510, 600)]
    parts += [_knob(x, z / MM, 2.2, 0, 1.1, NICKEL) for x in (501, 609) for z in 0.96 * STRING_ENDS[:, 1, 2] if is_fine]
    parts += [_box(636, 0, 11, 84, -8, 4.4, GOLD), _box(678, 0, 17, 98, -8, 3, GOLD)]
    parts += [
        _wire(end, end + np.array([38, -3, 0]) * MM, 0.6 * gauge)
        for end, gauge in zip(STRING_ENDS[:, 1], GAUGES, strict=True)
    ]
    return parts + [_knob(x, z, 12, -14, 2, GOLD) for x, z in ((700, -92), (752, -112))]


def _surrounds() -> list[Mesh]:
    return [_box(x, 0, 45, 88, -10, -3.5, BONE) for x in (510, 600)]
