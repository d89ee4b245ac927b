"""The guitar and the two hands as models."""

from collections.abc import Mapping
from functools import cache, lru_cache
from typing import Any

import numpy as np

from scenes.guitar import instrument
from scenes.guitar.hand import kinematics
from scenes.guitar.hand.anatomy import DIP, PAD, RADII
from scenes.guitar.hand.picking import MIRROR
from scenes.guitar.hand.skin import skinning
from scenes.guitar.hand.trimmings import sleeve
from scenes.guitar.neck import SCALE_LENGTH, STRING_ENDS
from scenes.guitar.performance import Performance
from viewer.scene.frame import Model
from viewer.scene.meshes import Mesh, placed
from viewer.scene.studio import walls

FRETTING_ELBOW = np.array([0.1, -0.19, -0.3])  # in the guitar's space, with the hand at the nut
PICKING_ELBOW = np.array([0.86, 0.03, 0.24])
WHITE = np.ones((1, 4))


def models(performance: Performance, time: float, to_world: np.ndarray) -> list[Model]:
    """The nearest come first, so that little is shaded only to be covered."""
    size, skin = performance.fretting.size, performance.skin
    fretting, picking = (kinematics.placed(it.pose(time), size) for it in (performance.fretting, performance.picking))
    elbow = FRETTING_ELBOW + np.array([0.7 * fretting.points[0, 0, 0], 0, 0])
    return [
        *hand(skin, to_world @ skinning(fretting, size, elbow)),
        *hand(skin, to_world * MIRROR @ skinning(picking, size, PICKING_ELBOW * MIRROR)),
        *_guitar(to_world, performance.piece.open_frets, fretting, size),
        room(),
    ]


def hand(skin: Mesh, transforms: np.ndarray) -> list[Model]:
    return _models([("skin", skin), ("sleeve", sleeve())], transforms, {})


@cache
def room() -> Model:
    return Model(walls(), placed(np.zeros((1, 1, 3)), scales=200), WHITE, "parlour_wall", casts=False, scenery=True)


def _guitar(to_world: np.ndarray, open_frets: tuple[int, ...], fretting: kinematics.Placed, size: float) -> list[Model]:
    """Fingers shade the fretboard beneath them, which a shadow from one light would not show."""
    shading = np.column_stack(
        [fretting.points[:4, DIP : PAD + 1].reshape(-1, 3), size * RADII[:4, DIP : PAD + 1].ravel()]
    )
    uniforms = {"fingers": shading.T, "scale_length": SCALE_LENGTH, "outer_string": STRING_ENDS[-1, :, 1:].ravel()}
    uniforms["to_world"] = to_world
    rigid = (to_world @ np.eye(3, 4))[None]
    parts = [*instrument.meshes(), *instrument.capos(open_frets)]
    return _models(parts, rigid, uniforms)


def _models(parts: list[tuple[str, Mesh]], transforms: np.ndarray, uniforms: Mapping[str, Any]) -> list[Model]:
    is_mirrored = np.linalg.det(transforms[0, :, :3]) < 0
    return [
        Model(_inside_out(mesh) if is_mirrored else mesh, transforms[None], WHITE, shader, uniforms)
        for shader, mesh in parts
    ]


@lru_cache(16)
def _inside_out(mesh: Mesh) -> Mesh:
    """A mirroring transform turns it back."""
    vertices = mesh.vertices.copy()
    vertices["normal"] *= -1
    return Mesh(f"{mesh.key} mirrored", vertices, mesh.triangles[:, ::-1], mesh.coarse and _inside_out(mesh.coarse))
