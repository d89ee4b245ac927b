"""Sites: the scenery on a floor plan, and how the camera views it. Each demo has one in assets/crowd."""

import tomllib
from dataclasses import dataclass
from typing import Literal

import shapely
from shapely import affinity

from scenes.crowd.floor import polygons_in
from scenes.crowd.scenario import Scenario
from viewer.storage.folders import ASSETS

FeatureKind = Literal["wall", "building", "stage", "rack", "tree", "lawn", "water", "paving", "carpet"]
WALKABLE_KINDS: tuple[FeatureKind, ...] = ("paving", "carpet")

WALL_THICKNESS, WALL_HEIGHT, KERB_HEIGHT = 0.25, 0.9, 0.14  # metres. Walls are low, so that people show over them.
MAX_NOTCH_WIDTH = 2.0  # metres; the outer wall fills a narrower notch in the floor
MIN_BUILDING_WIDTH = 5.0  # metres; a wider hole in the floor is drawn as a building
PLANTER_FRACTION = 0.45  # the radius of a tree's planter, against that of its crown


@dataclass(frozen=True)
class SiteFeature:
    kind: FeatureKind
    footprint: shapely.Polygon  # of a tree, its planter
    height: float = KERB_HEIGHT


@dataclass(frozen=True)
class SiteView:
    """How a site is shown. The fields are the keys of `view` in its file, and angles are radians."""

    yaw: float | None = None  # by default, a little off square to the floor's long side
    pitch: float = 0.8
    zoom: float = 1.06  # 1 fits the whole floor in the picture
    closest: float = 1.0  # the further zoom to which the camera slowly moves in, and out again
    sway: float = 0.1  # the amplitude of the camera's slow change of yaw
    upright_turn: float = -1.7  # added to the yaw in an upright picture of a wide floor
    mark_size: float = 1.0  # the scale of the goals' marks
    colours: int = 8  # how many of the palette's colours are worn


@dataclass(frozen=True)
class Dial:
    """A clock face on the floor, whose hand goes round the floor plan's origin, clockwise from +y."""

    start_time: float
    period: float  # seconds
    laps: int
    radius: float
    marks: int


@dataclass(frozen=True)
class Site:
    """Everything that is drawn of a place, apart from the scenario's own floor, obstacles and props."""

    features: tuple[SiteFeature, ...]
    view: SiteView = SiteView()
    dial: Dial | None = None


def default_site(floor: shapely.Geometry) -> Site:
    """The site for a user's floor: a wall round it, and walls or buildings in its holes."""
    without_holes = shapely.union_all([shapely.Polygon(part.exterior) for part in polygons_in(floor)])
    features = []
    for part in polygons_in(_outer_wall(floor).union(without_holes).difference(floor)):
        is_building = not part.interiors and not part.buffer(-MIN_BUILDING_WIDTH / 2).is_empty
        features.append(SiteFeature("building", part, 3.0) if is_building else SiteFeature("wall", part, WALL_HEIGHT))
    return Site(tuple(features))


def read_site(name: str, stretch: tuple[float, float] = (1, 1)) -> tuple[Scenario, Site]:
    """A demo's scenario with nobody in it, and its site, scaled by `stretch` in x and y.

    In the file, `ground`, obstacles and boxes are left, bottom, right and top. Discs are x, y and radius.
    """
    table = tomllib.loads((ASSETS / "crowd" / f"{name}.toml").read_text(encoding="utf-8"))

    def box(bounds: list[float]) -> shapely.Polygon:
        return affinity.scale(shapely.box(*bounds), *stretch, origin=(0, 0))

    features = []
    for entry in table["features"]:
        kind, shapes = entry["kind"], [box(bounds) for bounds in entry.get("boxes", [])]
        for x, y, radius in entry.get("discs", []):
            centre = shapely.Point(x * stretch[0], y * stretch[1])
            shapes.append(centre.buffer(radius * PLANTER_FRACTION, 3) if kind == "tree" else centre.buffer(radius, 16))
        parts = shapes if kind in ("tree", "building") else polygons_in(shapely.union_all(shapes))
        features += [SiteFeature(kind, part, entry.get("height", KERB_HEIGHT)) for part in parts]
    ground, solids = box(table["ground"]), [part.footprint for part in features if part.kind not in WALKABLE_KINDS]
    features += [SiteFeature("wall", part, 0.4) for part in polygons_in(_outer_wall(ground))]
    floor, obstacles = ground.difference(shapely.union_all(solids)), tuple(map(box, table.get("obstacles", [])))
    return Scenario(table["title"], floor, (), obstacles), Site(tuple(features), SiteView(**table["view"]))


def _outer_wall(floor: shapely.Geometry) -> shapely.Geometry:
    mitred = {"join_style": "mitre", "mitre_limit": 2}
    closed = floor.buffer(WALL_THICKNESS + MAX_NOTCH_WIDTH / 2, **mitred).buffer(-MAX_NOTCH_WIDTH / 2, **mitred)
    return closed.union(floor.buffer(WALL_THICKNESS, **mitred)).difference(floor)
