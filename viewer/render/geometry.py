"""Meshes, poses, ribbons and sheets on the graphics card."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import moderngl
import numpy as np

from viewer.math import quaternions as quat
from viewer.render.context import release
from viewer.render.dresses import UNITS, Pass, UploadedDress
from viewer.render.programs import Programs, set_uniforms
from viewer.scene.frame import Model, Ribbon, Sheets
from viewer.scene.meshes import VERTEX, Mesh

POSE_WIDTH = 1024  # texels
POSE_UNIT = 0
MOST_MESHES = 128  # beyond this the longest unused go, since edits may make new ones without end


@dataclass
class _Uploaded:
    vertices: moderngl.Buffer
    indices: moderngl.Buffer
    dress: UploadedDress | None
    arrays: dict[int, moderngl.VertexArray] = field(default_factory=dict)  # by program

    def release(self) -> None:
        release(*self.arrays.values(), self.vertices, self.indices, self.dress)


@dataclass(frozen=True)
class Batch:
    """A model that is ready to draw, in any pass of one frame."""

    model: Model
    mesh: Mesh
    poses: moderngl.Texture

    @property
    def is_dressed(self) -> bool:
        """A shader of the model's own, such as a ghost's, takes the place of the dress."""
        return self.mesh.dress is not None and self.model.shader == "solid"

    def as_caster(self) -> "Batch":
        """A shadow needs less detail than what casts it."""
        return Batch(self.model, self.mesh.distant[0][1], self.poses) if self.mesh.distant else self


class Geometry:
    def __init__(self, context: moderngl.Context) -> None:
        self._context = context
        self._meshes: dict[str, _Uploaded] = {}
        self._tables: dict[int | str, moderngl.Texture] = {}  # by a model's place in the frame, or a shader's name
        self._grids: dict[tuple[str, int, int], tuple[moderngl.Buffer, moderngl.VertexArray]] = {}

    def prepare(self, models: Sequence[Model], coarse: bool) -> list[Batch]:
        shown = (model for model in models if len(model.transforms))
        return [
            Batch(model, (coarse and model.mesh.coarse) or model.mesh, self._upload(slot, _poses(model)))
            for slot, model in enumerate(shown)
        ]

    def draw(self, batch: Batch, program: moderngl.Program, uniforms: Mapping[str, Any]) -> None:
        self._ready(batch, program, uniforms).render(instances=len(batch.model.transforms))

    def draw_dressed(self, batch: Batch, programs: Programs, uniforms: Mapping[str, Any], kind: Pass) -> None:
        def prepare(shader: str) -> moderngl.VertexArray:
            return self._ready(batch, programs.get("dress", shader), {**uniforms, **UNITS})

        if dress := self._uploaded(batch.mesh).dress:
            dress.draw(kind, prepare, batch.model.styles, len(batch.model.transforms))

    def draw_ribbons(self, ribbons: Sequence[Ribbon], program: moderngl.Program, eye: np.ndarray) -> None:
        buffer = self._context.buffer(np.concatenate([_strip(ribbon, eye) for ribbon in ribbons]).astype("f4"))
        array = self._context.vertex_array(program, buffer, "position", "colour", "side")
        array.render(moderngl.TRIANGLE_STRIP)
        release(array, buffer)

    def draw_sheets(self, sheets: Sheets, program: moderngl.Program, uniforms: Mapping[str, Any], coarse: bool) -> None:
        """All the copies are one long mesh, since software rendering pays dearly for each instance."""
        cells = sheets.coarse_cells if coarse else sheets.cells
        key, indices = (sheets.shader, *cells), 6 * cells[0] * cells[1] * sheets.count
        if key not in self._grids or self._grids[key][0].size < 4 * indices:
            release(*self._grids.get(key, ()))
            buffer = self._context.buffer(_grid_indices(sheets.count, *cells))
            self._grids[key] = buffer, self._context.vertex_array(program, [], buffer)
        if sheets.table is not None:
            self._upload(sheets.shader, sheets.table.ravel()).use(POSE_UNIT)
        set_uniforms(program, {**uniforms, **sheets.uniforms, "poses": POSE_UNIT, "cells": cells})
        self._grids[key][1].render(vertices=indices)

    def release(self) -> None:
        release(*self._meshes.values())
        release(*self._tables.values(), *(each for grid in self._grids.values() for each in grid))
        self._meshes, self._tables, self._grids = {}, {}, {}

    def _ready(self, batch: Batch, program: moderngl.Program, uniforms: Mapping[str, Any]) -> moderngl.VertexArray:
        model, array = batch.model, self._array(batch.mesh, program)
        counts = {"bone_count": model.transforms.shape[1], "morph_texels": _morph_texels(model)}
        batch.poses.use(POSE_UNIT)
        set_uniforms(program, {**uniforms, **model.uniforms, **counts, "poses": POSE_UNIT})
        return array

    def _uploaded(self, mesh: Mesh) -> _Uploaded:
        if mesh.key not in self._meshes:
            vertices, indices = mesh.vertices.tobytes(), mesh.triangles.astype("i4").tobytes()
            dress = (
                UploadedDress(self._context, mesh.dress, self._table(mesh.dress.moves.ravel())) if mesh.dress else None
            )
            self._meshes[mesh.key] = _Uploaded(self._context.buffer(vertices), self._context.buffer(indices), dress)
        uploaded = self._meshes[mesh.key] = self._meshes.pop(mesh.key)
        if len(self._meshes) > MOST_MESHES:
            self._meshes.pop(next(iter(self._meshes))).release()
        return uploaded

    def _array(self, mesh: Mesh, program: moderngl.Program) -> moderngl.VertexArray:
        uploaded = self._uploaded(mesh)
        if program.glo not in uploaded.arrays:
            sizes = {name: VERTEX[name].shape[0] for name in VERTEX.names or ()}
            used = [name for name in sizes if program.get(name, None) is not None]
            layout = " ".join(f"{size}f" if name in used else f"{size}x4" for name, size in sizes.items())
            content = [(uploaded.vertices, layout, *used)]
            if uploaded.dress and program.get("details", None) is not None:
                content.append((uploaded.dress.details, "4f", "details"))
            uploaded.arrays[program.glo] = self._context.vertex_array(program, content, uploaded.indices)
        return uploaded.arrays[program.glo]

    def _upload(self, slot: int | str, values: np.ndarray) -> moderngl.Texture:
        self._tables[slot] = self._table(values, self._tables.get(slot))
        return self._tables[slot]

    def _table(self, values: np.ndarray, old: moderngl.Texture | None = None) -> moderngl.Texture:
        """`old` is written over if it is large enough, and else released."""
        rows = max(-(-len(values) // (4 * POSE_WIDTH)), 1)
        width = min(max(-(-len(values) // 4), 1), POSE_WIDTH)
        texels = np.zeros(rows * 4 * width, "f4")
        texels[: len(values)] = values
        table = old
        if table is None or table.height < rows:
            release(old)
            table = self._context.texture((POSE_WIDTH, rows), 4, dtype="f4")
            table.filter = (moderngl.NEAREST, moderngl.NEAREST)
        table.write(texels, (0, 0, width, rows))
        return table


def _poses(model: Model) -> np.ndarray:
    columns = [model.tints, model.transforms.reshape(len(model.tints), -1)]
    if model.morphs is not None:
        columns += [model.morphs, np.zeros((len(model.tints), -model.morphs.shape[1] % 4))]
    return np.concatenate(columns, axis=1).ravel()


def _morph_texels(model: Model) -> int:
    return 0 if model.morphs is None else -(-model.morphs.shape[1] // 4)


def _grid_indices(copies: int, across: int, along: int) -> np.ndarray:
    row = across + 1
    corners = np.arange(copies * (along + 1) * row, dtype="i4").reshape(copies, along + 1, row)[:, :-1, :-1]
    return corners[..., None] + np.array([0, 1, row, row, 1, row + 1], "i4")


def _strip(ribbon: Ribbon, eye: np.ndarray) -> np.ndarray:
    """(vertices, 8). Both ends are doubled, so that strips can be drawn end to end with nothing between them."""
    along = np.gradient(ribbon.points, axis=0)
    outward = quat.normalise(np.cross(along, eye - ribbon.points)) * ribbon.widths[:, None] / 2
    edges = [
        np.column_stack([ribbon.points + side * outward, ribbon.colours, np.full(len(along), side)]) for side in (-1, 1)
    ]
    strip = np.stack(edges, axis=1).reshape(-1, 8)
    return np.concatenate([strip[:1], strip, strip[-1:]])
