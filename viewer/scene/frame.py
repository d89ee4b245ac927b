"""`Frame`, the plain data that a scene gives the renderer for one picture: camera, lights, 3D models and 2D overlay."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from viewer.scene.camera import Camera, Vector
from viewer.scene.meshes import Mesh

Colour = tuple[float, float, float]  # linear light
SRGBA = tuple[float, float, float, float]  # a colour as displayed, and its opacity. A field of this type is an `ink`.
Anchor = Sequence[float] | np.ndarray  # (x, y) from 0 to 1 across and down the picture, or a position in the world

POINTS_PER_SIDE = 720
"""The overlay's sizes and offsets are in points. The picture's shorter side has this many at any resolution."""


def is_upright(width: float, height: float) -> bool:
    """Whether a picture of this size calls for a portrait composition."""
    return width < 0.9 * height


@dataclass(frozen=True, eq=False)
class Model:
    """Any number of instances of a mesh, drawn in one call."""

    mesh: Mesh
    transforms: np.ndarray  # (instances, bones, 3, 4) from the mesh's space to the world; a rigid mesh has one bone
    tints: np.ndarray  # (instances, 4) linear colour and opacity
    shader: str = "solid"  # NAME.frag, in any folder of shaders/
    uniforms: Mapping[str, Any] = field(default_factory=dict)
    translucent: bool = False  # blended after the opaque models, from back to front, and with no shadow
    casts_shadow: bool = True  # and a reflection in the floor
    scenery: bool = False  # a floor or a wall, which takes no rim light and which a picture with alpha leaves out
    morph_weights: np.ndarray | None = None  # (instances, targets), for a mesh with morph targets
    material_params: np.ndarray | None = None  # (primitives,) of MATERIAL_PARAMS, in place of the mesh's own
    head_bone: int | None = None  # of a figure; toon materials take no shadows round it, so that a face stays clean
    # For a mesh with materials: planes (count, 4) in the world, facing outwards. While the eye is beyond one, so that a
    # wall would be in the way, nothing beyond it is drawn but the ground.
    cutaway: np.ndarray | None = None


@dataclass(frozen=True, eq=False)
class Ribbon:
    """An unlit line through the world, drawn as a strip that faces the camera."""

    points: np.ndarray  # (count, 3)
    colours: np.ndarray  # (count, 4) linear colour and opacity
    widths: np.ndarray  # (count,) metres


@dataclass(frozen=True, eq=False)
class ProceduralGrid:
    """Copies of a grid of quads that its own vertex shader shapes: particles, strands, strokes or surfaces.

    They are blended with premultiplied alpha and write no depth. See shaders/common/procedural_grid.glsl.
    """

    shader: str  # NAME.vert and NAME.frag, in any folder of shaders/
    count: int
    cells: tuple[int, int] = (1, 1)  # across and along one copy
    coarse_cells: tuple[int, int] = (1, 1)  # the same at low quality
    data: np.ndarray | None = None  # floats, which the shader reads four at a time with `fetch_data`
    uniforms: Mapping[str, Any] = field(default_factory=dict)
    scenery: bool = False


@dataclass(frozen=True)
class Light:
    """A directional light."""

    direction: Vector  # towards the light, of any length
    colour: Colour


@dataclass(frozen=True)
class PunctualLight:
    """A point or spot light, as in glTF's KHR_lights_punctual.

    A white matt surface that faces it from d metres shows `colour` / d², so `colour` is its candelas over pi.
    """

    position: Vector
    colour: Colour
    direction: Vector | None = None  # in which a spot light shines, of any length; None for a point light
    inner_cone: float = 0.0  # radians from the axis at which it starts to fade
    outer_cone: float = math.pi / 4  # and at which it has gone
    range: float = math.inf  # metres at which it has faded to nothing
    casts_shadow: bool = False  # only a spot light can
    beam: float = 0.0  # the brightness of a spot light's cone in the air; 1 is a stage's haze


@dataclass(frozen=True, eq=False)
class Environment:
    """The light that arrives from every direction, for image-based lighting. Each new one is prefiltered: keep it."""

    pixels: np.ndarray  # (height, width, 3) linear floats, equirectangular: the top is +Y, the middle -Z, then +X


@dataclass(frozen=True)
class Lighting:
    """Three-point lighting, any point and spot lights, and ambient light from a sky and ground or an environment."""

    key: Light  # in world space; it casts the shadows
    fill: Light  # in the camera's space, like the rim, so that a figure reads from any side
    rim: Light
    sky: Colour
    ground: Colour
    shadow_centre: Vector  # of a sphere that holds every shadow caster
    shadow_radius: float
    shadows_follow_view: bool = False  # shrinks the sphere to the ground that a camera looking down can see
    lamps: Sequence[PunctualLight] = ()  # the most important first, since each quality takes only so many
    environment: Environment | None = None  # lights surfaces in place of `sky` and `ground`
    environment_tint: Colour = (1.0, 1.0, 1.0)  # multiplies it
    environment_yaw: float = 0.0  # radians by which it is turned about +Y


@dataclass(frozen=True, eq=False)
class Background:
    """An image behind everything, which no light, exposure or tone mapping changes.

    A flat one is cropped to cover the picture. A panorama is laid out as an `Environment` is.
    """

    pixels: np.ndarray  # (height, width, 3) sRGB bytes, top row first; uploaded again only if the array is a new one
    is_panorama: bool = False
    yaw: float = 0.0  # radians by which a panorama is turned about +Y
    brightness: float = 1.0  # multiplies its linear colours
    zoom: float = 1.0  # of a flat one, beyond the size that just covers
    pan: tuple[float, float] = (0.0, 0.0)  # right and up; at 1, a flat one's right or top edge meets the picture's
    capture_point: Vector | None = None  # of a panorama, which is then projected from there onto the ground and a dome
    radius: float = 30.0  # of that dome, in metres


@dataclass(frozen=True)
class DepthOfField:
    """The blur of a lens, which low quality leaves out."""

    focus: Vector  # a point in the world that is sharp
    blur: float  # the diameter of the circle of confusion at infinity, in picture heights


@dataclass(frozen=True)
class Label:
    """A line of text on the overlay."""

    text: str
    place: Anchor
    size: float = 16
    ink: SRGBA = (1, 1, 1, 1)
    align: tuple[float, float] = (0, 0)  # the part of the text that lies at `place`; (1, 1) is its bottom right
    offset: tuple[float, float] = (0, 0)  # points right and down from `place`
    font: str = "regular"  # or "bold" or "mono"
    hide_on_overlap: bool = False  # leaves it out where it would cover an earlier label


@dataclass(frozen=True)
class Disc:
    """A filled or outlined circle on the overlay."""

    place: Anchor
    radius: float
    ink: SRGBA
    offset: tuple[float, float] = (0, 0)
    outline: float = 0  # its width; 0 fills the disc


@dataclass(frozen=True)
class Box:
    """A filled rectangle on the overlay, from its top left `corner` to the `opposite` one."""

    corner: Anchor
    opposite: Anchor
    ink: SRGBA
    rounding: float = 0  # the radius of its corners
    margin: float = 0  # added all round, so that a box with no width is a line
    offsets: tuple[tuple[float, float], tuple[float, float]] = ((0, 0), (0, 0))  # of the two corners


@dataclass(frozen=True, eq=False)
class Picture:
    """An image on the overlay, centred between two corners and as large as fits."""

    pixels: np.ndarray  # (height, width, 3) sRGB bytes, top row first; uploaded again only if the array is a new one
    corner: tuple[float, float]
    opposite: tuple[float, float]
    ink: SRGBA = (1, 1, 1, 1)  # multiplies the pixels
    rounding: float = 0
    borders: Sequence[tuple[float, SRGBA]] = ()  # each one's width from the image's edge, the widest first
    offsets: tuple[tuple[float, float], tuple[float, float]] = ((0, 0), (0, 0))  # of the two corners
    stretch: bool = False  # fills the whole rectangle, whatever the image's aspect ratio


@dataclass(frozen=True, eq=False)
class Polyline:
    """A line through several points on the overlay."""

    place: Anchor
    offsets: np.ndarray  # (count, 2) of its points from `place`
    ink: SRGBA
    width: float = 1.5


Shape = Label | Disc | Box | Picture | Polyline


@dataclass(frozen=True)
class Frame:
    """Everything in one picture."""

    camera: Camera = Camera()
    lighting: Lighting | None = None  # required if there are models or ribbons
    models: Sequence[Model] = ()
    ribbons: Sequence[Ribbon] = ()
    overlay: Sequence[Shape] = ()  # drawn in order, over everything else
    backdrop: SRGBA = (0, 0, 0, 1)  # the background of a frame with no lighting or grids
    exact_backdrop: bool = False  # shows exactly that colour behind the models too, for chroma keying
    band_fraction: float = 0.0  # of the height, at the bottom, that shows only the backdrop and the overlay
    bloom: float = 0.04
    floor_reflection: bool = False  # draws the shadow casters, mirrored in y = 0, into the shaders' `reflection`
    grids: Sequence[ProceduralGrid] = ()  # drawn in order, after the models
    min_overlay_size: tuple[float, float] = (1, 1)  # points across and down; the overlay shrinks until they fit
    exposure: float = 1.0  # multiplies all light before tone mapping
    depth_of_field: DepthOfField | None = None
    background: Background | None = None  # shows wherever nothing is drawn, in place of the backdrop
    time: float = 0.0  # seconds of the song, which move MToon's UV animation and the haze in beams
