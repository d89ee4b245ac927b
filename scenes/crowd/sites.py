"""What stands on a floor plan: the demos' own sites in assets/crowd, or plain walls round any other."""

import tomllib
from dataclasses import dataclass, replace
from typing import Literal

import shapely
from shapely import affinity

from scenes.crowd.floors import polygons
from scenes.crowd.scenario import Person, Scenario
from viewer.storage.folders import ASSETS

Kind = Literal["wall", "building", "stage", "rack", "tree", "lawn", "water", "paving", "carpet"]
INLAID: tuple[Kind, ...] = ("paving", "carpet")  # walked on

WALL_THICKNESS, WALL_HEIGHT, KERB_HEIGHT = 0.25, 0.9, 0.14
NOTCH = 2.0  # metres
PLANTER = 0.45  # of a tree's crown, in radius
BUILDING_WIDTH = 5.0  # a hole in a floor that is wider than this is taken for one


@dataclass(frozen=True)
class Feature:
    kind: Kind
    shape: shapely.Polygon  # on the floor; of a tree, its planter
    height: float = KERB_HEIGHT


@dataclass(frozen=True)
class View:
    yaw: float | None = None  # by default, a little off square to the plan's long side
    pitch: float = 0.8
    zoom: float = 1.06  # 1 holds the whole plan
    closest: float = 1.0  # how much further it eases in, and out again
    sway: float = 0.1  # radians
    upright_turn: float = -1.7  # added to the yaw in an upright picture of a wide plan
    mark_size: float = 1.0  # of goals
    colours: int = 8  # how many of the palette are worn


@dataclass(frozen=True)
class Dial:
    """A hand that goes round the plan's origin, clockwise from +y."""

    start: float  # seconds
    lap: float
    laps: int
    radius: float
    marks: int


@dataclass(frozen=True)
class Site:
    features: tuple[Feature, ...]
    view: View = View()
    dial: Dial | None = None


def plain_site(floor: shapely.Geometry) -> Site:
    """Walls are cut off low, so that people show over them."""
    solid = _rim(floor).union(shapely.union_all([shapely.Polygon(it.exterior) for it in polygons(floor)]))
    features = []
    for part in polygons(solid.difference(floor)):
        is_building = not part.interiors and not part.buffer(-BUILDING_WIDTH / 2).is_empty
        features.append(Feature("building", part, 3.0) if is_building else Feature("wall", part, WALL_HEIGHT))
    return Site(tuple(features))


def read_site(name: str, stretch: tuple[float, float] = (1, 1)) -> tuple[Scenario, Site]:
    """A demo with nobody in it. `ground`, obstacles and boxes are left, bottom, right, top; discs are x, y, radius."""
    table = tomllib.loads((ASSETS / "crowd" / f"{name}.toml").read_text(encoding="utf-8"))

    def box(bounds: list[float]) -> shapely.Polygon:
        return affinity.scale(shapely.box(*bounds), *stretch, origin=(0, 0))

    features = []
    for entry in table["features"]:
        kind, shapes = entry["kind"], [box(bounds) for bounds in entry.get("boxes", [])]
        for x, y, radius in entry.get("discs", []):
            centre = shapely.Point(x * stretch[0], y * stretch[1])
            shapes.append(centre.buffer(radius * PLANTER, 3) if kind == "tree" else centre.buffer(radius, 16))
        parts = shapes if kind in ("tree", "building") else polygons(shapely.union_all(shapes))
        features += [Feature(kind, part, entry.get("height", KERB_HEIGHT)) for part in parts]
    ground = box(table["ground"])
    floor = ground.difference(shapely.union_all([it.shape for it in features if it.kind not in INLAID]))
    features += [Feature("wall", part, 0.4) for part in polygons(_rim(ground))]
    empty = Scenario(table["title"], floor, (), tuple(map(box, table.get("obstacles", []))))
    return empty, Site(tuple(features), View(**table["view"]))


def peopled(empty: Scenario, people: list[Person]) -> Scenario:
    return replace(empty, people=tuple(people))


def _rim(floor: shapely.Geometry) -> shapely.Geometry:
    """The wall round it, which also fills narrow notches."""
    square = {"join_style": "mitre", "mitre_limit": 2}
    closed = floor.buffer(WALL_THICKNESS + NOTCH / 2, **square).buffer(-NOTCH / 2, **square)
    return closed.union(floor.buffer(WALL_THICKNESS, **square)).difference(floor)
