"""The guitar itself, in guitar space: its moving strings, and procedural meshes of a double cutaway with 24 frets.

Outlines, and the arguments of `_loft`, `_slab`, `_box` and `_knob`, are in millimetres. All meshes are in metres.
"""

from bisect import bisect_right
from dataclasses import replace
from functools import cache

import numpy as np

from scenes.guitar.articulation import PUSH_RAMP, pitch_offsets, push_curve, strike_times
from scenes.guitar.neck import FRET_HEIGHT, FRET_X, FRETS, GAUGES, MM, NECK_DEPTH, STRING_ENDS, STRINGS, half_width
from scenes.guitar.piece import Note, Piece
from viewer.math import quaternions as quat
from viewer.math.filters import smoothstep
from viewer.scene.frame import ProceduralGrid
from viewer.scene.meshes import Mesh, merge_meshes, smooth_mesh, swept_tube, tube

MAX_AMPLITUDE = 1.9 * MM  # of the thickest string, struck hard
DECAY_TIME = 0.75  # the amplitude's time constant while a note lasts, in seconds
DAMPING_TIME = 0.04  # a further time constant once the note has ended
MIN_STRING_GAP = 3.5 * MM  # a bent string that comes this near to the next pushes it along

VertexColour = tuple[float, float, float, float]  # linear red, green and blue, and roughness

ROSEWOOD, MAHOGANY = (0.06, 0.024, 0.0125, 0.5), (0.2, 0.06, 0.02, 0.3)
SUNBURST_CENTRE, SUNBURST_EDGE = np.array([0.5, 0.18, 0.026, 0.2]), np.array([0.05, 0.009, 0.004, 0.2])
BONE, EBONY, PEARL = (0.72, 0.62, 0.44, 0.4), (0.014, 0.011, 0.01, 0.4), (0.66, 0.62, 0.55, 0)
NICKEL, GOLD = (0.8, 0.76, 0.68, 0.2), (0.85, 0.62, 0.3, 0.25)
FRETBOARD_THICKNESS = 5 * MM
INLAID_FRETS = (3, 5, 7, 9, 12, 15, 17, 19, 21, 24)

# Corners as (x, z). Each outline must be star-shaped about its centre, to which its faces are fanned.
_BODY_OUTLINE = [
    *[(462, 0), (462, -30), (492, -52), (488, -86), (446, -112), (466, -138), (530, -136), (590, -112), (650, -140)],
    *[(730, -178), (820, -166), (878, -96), (892, 0), (878, 96), (820, 166), (730, 178), (650, 142), (590, 116)],
    *[(520, 144), (440, 160), (392, 140), (452, 104), (478, 64), (462, 30)],
]
_HEADSTOCK_OUTLINE = [
    *[(-2, -23), (-4, -24), (-22, -25), (-40, -40), (-90, -33), (-160, -36), (-176, -30), (-172, -10), (-182, 0)],
    *[(-172, 10), (-176, 30), (-160, 36), (-90, 33), (-40, 40), (-22, 25), (-4, 24), (-2, 23)],
]
_TUNER_POSTS = [(-58, -22), (-98, -19), (-138, -17), (-138, 17), (-98, 19), (-58, 22)]  # from string 1
_PICKUP_XS = (510, 600)


class StringMotion:
    """The strings of a fingered piece: pressed to frets, pushed aside by bends, and vibrating."""

    def __init__(self, piece: Piece) -> None:
        self._open_frets = piece.open_frets
        self._strike_times = strike_times(piece)
        self._notes = [[note for note in piece.notes if note.string == string + 1] for string in range(STRINGS)]

    def draw(self, time: float, to_world: np.ndarray) -> ProceduralGrid:
        """The strings, with a table of their states for string.vert. `to_world` (3, 3) maps from guitar space."""
        states = [self._state(notes, fret, time) for notes, fret in zip(self._notes, self._open_frets, strict=True)]
        stop_xs, pushes, amplitudes = np.array(states).T

        # The string that is bent furthest pushes along those in its way.
        bent = int(np.abs(pushes).argmax())
        direction = int(np.sign(pushes[bent]))
        slack = np.diff(STRING_ENDS[:2, :, 2].mean(axis=1))[0] - MIN_STRING_GAP
        ahead = (np.arange(STRINGS) - bent) * direction
        pushes = np.where(ahead > 0, direction * np.maximum(abs(pushes[bent]) - ahead * slack, 0), pushes)
        push_xs = np.where(ahead > 0, stop_xs[bent], stop_xs)

        nuts, bridges, radii = STRING_ENDS[:, 0], STRING_ENDS[:, 1], GAUGES / 2
        table = np.column_stack([nuts, radii, bridges, amplitudes, stop_xs, FRET_HEIGHT + radii, push_xs, pushes])
        return ProceduralGrid("string", STRINGS, (1, 60), (1, 30), table, {"to_world": to_world, "time": time % 60})

    def _state(self, notes: list[Note], open_fret: int, time: float) -> tuple[float, float, float]:
        """The x at which one string is stopped, its sideways push, and its amplitude, all in metres."""
        latest = bisect_right(notes, time, key=self._strike_times.__getitem__) - 1
        nearby = notes[max(latest, 0) : latest + 2]
        held = [note for note in nearby if note.time - PUSH_RAMP < time < note.end + PUSH_RAMP]
        bent = (note for note in held if note.finger and (note.bend or note.vibrato))
        push = max((float(np.interp(time, *push_curve(note))) for note in bent), key=abs, default=0)
        fret, amplitude = open_fret, 0.0
        if held and held[0].touch != "harmonic":
            fret = held[0].fret + (round(pitch_offsets(held[0], np.array([time]))[0]) if held[0].slide else 0)
        if latest >= 0:
            note = notes[latest]
            decay = (time - self._strike_times[note]) / DECAY_TIME + max(time - note.end, 0) / DAMPING_TIME
            amplitude = MAX_AMPLITUDE * (0.5 + note.string / 12) * note.strength * np.exp(-decay)
            amplitude *= 1 if note.touch == "plain" else 0.4
        return FRET_X[min(max(fret, 0), len(FRET_X) - 1)], push, amplitude


@cache
def guitar_meshes() -> list[tuple[str, Mesh]]:
    """The guitar as pairs of shader and mesh. The neck is apart from the body, so that a close view can cull one."""
    return [
        (shader, replace(merge_meshes(f"guitar {index}", fine), coarse=merge_meshes(f"coarse guitar {index}", coarse)))
        for index, ((shader, fine), (_, coarse)) in enumerate(zip(_parts(True), _parts(False), strict=True))
    ]


@cache
def capo_meshes(open_frets: tuple[int, ...]) -> list[tuple[str, Mesh]]:
    """The capo and the partial capo, where `open_frets` needs them, as pairs of shader and mesh."""
    return [("lacquer", _capo(fret, open_frets)) for fret in sorted(set(open_frets) - {0})]


def string_and_inlay_meshes() -> list[tuple[str, Mesh]]:
    """Still strings and fret markers for export, as pairs of shader and mesh. In the picture, shaders draw both."""
    strings = [_wire(nut, bridge, gauge / 2, 6) for (nut, bridge), gauge in zip(STRING_ENDS, GAUGES, strict=True)]
    inlays = [_inlay(fret, z) for fret in INLAID_FRETS for z in ((0,) if fret % 12 else (-9.5 * MM, 9.5 * MM))]
    return [("metal", string) for string in strings] + [("lacquer", inlay) for inlay in inlays]


def _parts(is_fine: bool) -> list[tuple[str, list[Mesh]]]:
    """The guitar's parts at one level of detail, grouped by shader: first the neck's, then the body's."""
    headstock = _slab(_round_corners(_HEADSTOCK_OUTLINE, 2 if is_fine else 1), -20, -6, 2, (0.035, 0.011, 0.006, 0.25))
    nut = _box(-3, 0, 6, 2 * half_width(0) / MM + 1, -6, 2.1, BONE)
    pickup_rings = [_box(x, 0, 45, 88, -10, -3.5, BONE) for x in _PICKUP_XS]
    return [
        ("metal", [*(_fret(fret, 8 if is_fine else 4) for fret in range(1, FRETS + 1)), *_tuners(is_fine)]),
        ("fretboard", [_fretboard()]),
        ("lacquer", [_neck(), headstock, nut]),
        ("metal", _body_hardware(is_fine)),
        ("lacquer", [_body(3 if is_fine else 2), *pickup_rings]),
    ]


def _body(rounding_passes: int) -> Mesh:
    """The body: mahogany sides, a cream binding, and a bevelled sunburst top."""
    outline, centre = _round_corners(_BODY_OUTLINE, rounding_passes), np.array([665, 0])
    scales = np.array([0.98, 0.94, 0.88, 0.8, 0.7, 0.58, 0.4, 0])
    top = [(centre + scale * (outline - centre), -8 - 3 * smoothstep((scale - 0.88) / 0.1)) for scale in scales]
    side = [(0 * outline + centre, -54), (_inset(outline, 5), -54), (outline, -49), (outline, -17)]
    binding = [(outline, -16.5), (outline, -12.2), (_inset(outline, 1), -11), (_inset(outline, 2.6), -11)]
    edge_distances = quat.length(np.vstack([ring for ring, _ in top])[:, None] - outline).min(axis=1, keepdims=True)
    sunburst = SUNBURST_EDGE + (SUNBURST_CENTRE - SUNBURST_EDGE) * smoothstep(edge_distances / 75)
    return _loft([*side, *binding, *top], np.vstack([np.repeat([MAHOGANY, BONE], 4 * len(outline), axis=0), sunburst]))


def _body_hardware(is_fine: bool) -> list[Mesh]:
    """The pickup covers and their pole pieces, the bridge, the tailpiece with its string ends, and the knobs."""
    bridge_ends = STRING_ENDS[:, 1]
    covers = [_box(x, 0, 36, 70, -8, 0.5, GOLD) for x in _PICKUP_XS]
    poles = [_knob(x, z / MM, 2.2, 0, 1.1, NICKEL) for x in (501, 609) for z in 0.96 * bridge_ends[:, 2] if is_fine]
    bridge, tailpiece = _box(636, 0, 11, 84, -8, 4.4, GOLD), _box(678, 0, 17, 98, -8, 3, GOLD)
    to_tailpiece = np.array([38, -3, 0]) * MM
    strings = [_wire(end, end + to_tailpiece, 0.6 * gauge) for end, gauge in zip(bridge_ends, GAUGES, strict=True)]
    knobs = [_knob(x, z, 12, -14, 2, GOLD) for x, z in ((700, -92), (752, -112))]
    return [*covers, *poles, bridge, tailpiece, *strings, *knobs]


def _fretboard() -> Mesh:
    half = np.array([(-FRETBOARD_THICKNESS, 1), (-0.9 * MM, 1), (-0.6 * MM, 0.998), (0, 0.975), (0, 0.95)])
    return _extrude_along_neck(np.vstack([half * (1, -1), half[::-1]]), ROSEWOOD, 0)


def _neck() -> Mesh:
    angles = np.linspace(0, np.pi, 15)
    heights = -FRETBOARD_THICKNESS - (NECK_DEPTH - FRETBOARD_THICKNESS) * np.sin(angles) ** 0.85
    return _extrude_along_neck(np.column_stack([heights, np.cos(angles)]), MAHOGANY, -0.012)


def _fret(fret: int, sides: int) -> Mesh:
    x, edge = FRET_X[fret], half_width(FRET_X[fret])
    profile = (-edge, 0), (0.9 * MM - edge, 1), (edge - 0.9 * MM, 1), (edge, 0)  # z, and the scale of the section
    stations = np.array([(x, 0, z, 1.25 * MM * scale, FRET_HEIGHT * scale) for z, scale in profile])
    return _paint(swept_tube("", stations, sides), NICKEL)


def _inlay(fret: int, z: float) -> Mesh:
    x, radius = FRET_X[fret - 1 : fret + 1].mean(), 3.1 * MM
    profile = (-1, 0), (-1, 1), (0.05, 1), (0.05, 0.9), (0.05, 0)  # y in millimetres, and the scale of the ring
    rings = np.array([(x, y * MM, z, scale * radius, scale * radius) for y, scale in profile])
    return _paint(tube("", rings, 1, 16), PEARL)


def _tuners(is_fine: bool) -> list[Mesh]:
    """For each string: its post, bushing, shaft and button, and the length of string from the nut."""
    parts = []
    for (x, z), nut, gauge in zip(_TUNER_POSTS, STRING_ENDS[:, 0], GAUGES, strict=True):
        side = np.sign(z)
        parts.append(_knob(x, z, 2.8, -7, 4, GOLD))
        if is_fine:
            parts.append(_knob(x, z, 6.5, -7, -4.5, GOLD))
        parts.append(_wire(np.array([x, -15, 30 * side]) * MM, np.array([x, -15, 50 * side]) * MM, 2 * MM))
        parts.append(_box(x, 54 * side, 19, 14, -18, -12, GOLD))
        parts.append(_wire(nut, np.array([x, 0, z - 3 * side]) * MM, 0.6 * gauge))
    return parts


def _capo(fret: int, open_frets: tuple[int, ...]) -> Mesh:
    """The capo at a fret. A partial one is a thin arm from the bass side, with a pad on each string that it stops."""
    strings = [string for string, open_fret in enumerate(open_frets) if open_fret >= fret]
    x, edge = FRET_X[fret] / MM - 7, half_width(FRET_X[fret]) / MM + 4
    bars = [_box(x, 0, 10, 2 * edge, 1.5, 10, EBONY)]
    if len(strings) < STRINGS:
        pad_zs = [np.interp(FRET_X[fret], *STRING_ENDS[string, :, ::2].T) / MM for string in strings]
        tip = min(pad_zs) - 4
        bars = [_box(x, z, 10, 8, 1.5, 7, EBONY) for z in pad_zs]
        bars.append(_box(x, (tip + edge) / 2, 7, edge - tip, 6, 10, EBONY))
    clamp = [_box(x, edge, 7, 5, -24, 9, EBONY), _box(x, edge / 3, 7, 1.4 * edge, -27, -21, EBONY)]
    return merge_meshes(f"capo {fret} {strings}", [*bars, *clamp])


def _extrude_along_neck(section: np.ndarray, colour: VertexColour, start_x: float) -> Mesh:
    """Sweeps a cross-section to the end of the fretboard. `section` (count, 2) is y in metres and z in half widths."""
    ends = [[(x, y, z * half_width(x)) for y, z in section] for x in (start_x, FRET_X[-1])]
    return _grid_mesh(np.array(ends), colour)


def _wire(start: np.ndarray, end: np.ndarray, radius: float, sides: int = 5) -> Mesh:
    stations = np.array([(*start, 0, 0), (*start, radius, radius), (*end, radius, radius), (*end, 0, 0)])
    return _paint(swept_tube("", stations, sides, quat.Y), NICKEL)


def _box(x: float, z: float, length: float, width: float, back: float, front: float, colour: VertexColour) -> Mesh:
    """A box with rounded corners, centred on (x, z). Its length is along X."""
    radius, angles = min(length, width) / 5, (np.arange(4)[:, None] + np.linspace(0, 1, 3)).ravel() * np.pi / 2
    corners = np.repeat([(1, 1), (-1, 1), (-1, -1), (1, -1)], 3, axis=0) * (np.array([length, width]) / 2 - radius)
    outline = (x, z) + corners + radius * np.column_stack([np.cos(angles), np.sin(angles)])
    return _slab(outline, back, front, min(radius, 1.2), colour)


def _knob(x: float, z: float, radius: float, back: float, front: float, colour: VertexColour) -> Mesh:
    angles = np.arange(12) * np.pi / 6
    return _slab((x, z) + radius * np.column_stack([np.cos(angles), np.sin(angles)]), back, front, radius / 4, colour)


def _slab(outline: np.ndarray, back: float, front: float, bevel: float, colour: VertexColour) -> Mesh:
    """Extrudes an outline from y = `back` to y = `front`, with a bevelled front edge."""
    centre = 0 * outline + outline.mean(axis=0)
    side = [(centre, back), (outline, back), (outline, front - bevel), (_inset(outline, bevel), front)]
    return _loft([*side, (_inset(outline, 1.3 * bevel), front), (centre, front)], colour)


def _loft(rings: list[tuple[np.ndarray, float]], colour: VertexColour | np.ndarray) -> Mesh:
    """A closed surface through outlines, each at its y, from the centre of the back to the centre of the front."""
    points = np.array([np.insert(outline, 1, y, axis=1) for outline, y in rings]) * MM
    x, z = (rings[len(rings) // 2][0]).T
    has_negative_area = x @ np.roll(z, -1) < z @ np.roll(x, -1)
    return _grid_mesh(points if has_negative_area else points[:, ::-1], colour, is_closed=True)


def _grid_mesh(points: np.ndarray, colour: VertexColour | np.ndarray, is_closed: bool = False) -> Mesh:
    """A surface through `points` (rows, columns, 3). Seen from outside with columns running right, rows run up."""
    grid = np.arange(points[..., 0].size).reshape(points.shape[:2])
    grid = np.column_stack([grid, grid[:, 0]]) if is_closed else grid
    quads = np.stack([grid[:-1, :-1], grid[:-1, 1:], grid[1:, 1:], grid[1:, :-1]], axis=-1)
    return _paint(smooth_mesh("", points.reshape(-1, 3), quads[..., [0, 1, 2, 0, 2, 3]].reshape(-1, 3)), colour)


def _round_corners(corners: list[tuple[int, int]], passes: int) -> np.ndarray:
    """Chaikin's corner cutting on a closed outline."""
    outline = np.array(corners, float)
    for _ in range(passes):
        edges = np.roll(outline, -1, axis=0) - outline
        outline = np.stack([outline + edges / 4, outline + 3 * edges / 4], axis=1).reshape(-1, 2)
    return outline


def _inset(outline: np.ndarray, distance: float) -> np.ndarray:
    """Moves each point of an outline towards its centre."""
    return outline - distance * quat.normalise(outline - outline.mean(axis=0))


def _paint(mesh: Mesh, colour: VertexColour | np.ndarray) -> Mesh:
    mesh.vertices["colour"] = colour
    return mesh
