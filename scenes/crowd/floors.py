"""Floor plans and obstacles as WKT, in metres."""

import re
from pathlib import Path

import numpy as np
import shapely

from scenes.crowd.scenario import MAX_SIDE
from viewer.errors import UserError, file_error, quote
from viewer.storage.files import MEGABYTE, read_text

MAX_BYTES = 5 * MEGABYTE
MAX_CORNERS = 100_000
MAX_NESTING = 32
FARTHEST = 1e8  # metres from the origin, which leaves room for any map's grid


def read_floor(path: Path) -> shapely.Geometry:
    text = read_text(path, MAX_BYTES)
    try:
        return parse_area(text)
    except UserError as error:
        raise file_error(path, str(error)) from None


def parse_area(text: str) -> shapely.Geometry:
    """The union of all the polygons."""
    if np.cumsum([1 if mark == "(" else -1 for mark in re.findall(r"[()]", text)]).max(initial=0) > MAX_NESTING:
        raise UserError("the brackets are nested too deeply. Give one POLYGON or MULTIPOLYGON.")
    try:
        with np.errstate(invalid="ignore", over="ignore"):
            shape = shapely.force_2d(shapely.from_wkt(re.sub(r"(?i)^SRID=\d+;", "", text.strip().strip('"'))))
    except (shapely.errors.ShapelyError, NotImplementedError) as error:
        reason = str(error).split("Exception: ")[-1].strip()[:120]
        raise UserError(f"not a WKT polygon: {reason}. Write one as POLYGON ((0 0, 9 0, 9 6, 0 0)).") from None
    parts = _parts(shape)
    if other := next((part for part in parts if not isinstance(part, shapely.Polygon)), None):
        raise UserError(f"{quote(other.wkt)} is not an area. Give only polygons.")
    return checked_area(parts)


def checked_area(parts: list[shapely.Polygon]) -> shapely.Geometry:
    corners = shapely.get_coordinates(parts)
    if not len(corners):
        raise UserError("the polygon is empty. Give it at least three corners.")
    if len(corners) > MAX_CORNERS:
        raise UserError(f"{len(corners):,} corners are over the limit of {MAX_CORNERS:,}. Simplify the plan.")
    if not np.abs(corners).max() < FARTHEST:
        raise UserError("a corner is not a number, or is too large. Give each in metres.")
    if (side := np.ptp(corners, axis=0).max()) > MAX_SIDE:
        raise UserError(f"it is {side:,.0f} m across, over the limit of {MAX_SIDE:,.0f} m. Give its corners in metres.")
    for part in parts:
        if not part.is_valid:
            reason, _, where = shapely.is_valid_reason(part).rstrip("]").partition("[")
            near = ", ".join(f"{round(float(number), 2):.10g}" for number in where.split())
            raise UserError(f"the polygon is invalid: {reason.lower()} at ({near}). Redraw it there.")
    return parts[0] if len(parts) == 1 else shapely.union_all(parts)


def polygons(shape: shapely.Geometry) -> list[shapely.Polygon]:
    return [part for part in _parts(shape) if isinstance(part, shapely.Polygon)]


def random_points(triangles: np.ndarray, count: int, random: np.random.Generator) -> np.ndarray:
    """(count, 2), spread evenly by area over an array of shapely's triangles."""
    corners, areas = shapely.get_coordinates(triangles).reshape(-1, 4, 2)[:, :3], shapely.area(triangles)
    chosen = corners[random.choice(len(areas), count, p=areas / areas.sum())]
    return np.einsum("nc,ncx->nx", random.dirichlet(np.ones(3), count), chosen)


def _parts(shape: shapely.Geometry) -> list[shapely.Geometry]:
    if hasattr(shape, "geoms"):
        return [part for member in shape.geoms for part in _parts(member)]
    return [] if shape.is_empty else [shape]
