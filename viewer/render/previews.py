"""Draws many small pictures of models side by side in one texture, for a browser's moving previews.

It has one pass and one plain material, with no shadow map, so a page of them is cheap even in software.
"""

from collections.abc import Sequence
from dataclasses import replace

import moderngl

from viewer.render.geometry import GeometryCache
from viewer.render.opengl import BLEND_OVER, ProgramCache, ShaderInputs, Size, is_software, release
from viewer.render.quality import QUALITIES
from viewer.render.renderer import shader_defines
from viewer.scene.camera import Camera
from viewer.scene.frame import SRGBA, Model

SUPERSAMPLING = 2  # texels along a pixel. Linear filtering averages the four, which is cheaper than multisampling.


class PreviewRenderer:
    """Draws into the cells of a sheet, row by row from its bottom left corner. In software, meshes are coarse."""

    def __init__(self, context: moderngl.Context) -> None:
        self._context, self.is_software = context, is_software(context)
        self._programs = ProgramCache(context, shader_defines(QUALITIES["low"]))
        self._geometry = GeometryCache(context, self._programs)
        self._sheet: moderngl.Framebuffer | None = None
        self._cell_size = (1, 1)  # in texels

    def new_sheet(self, cell_size: Size, columns: int, rows: int) -> moderngl.Texture:
        """Starts a sheet whose cells will be shown at that many pixels. The caller releases its texture."""
        width, height = self._cell_size = SUPERSAMPLING * cell_size[0], SUPERSAMPLING * cell_size[1]
        texture = self._context.texture((columns * width, rows * height), 4)
        sheet = self._context.framebuffer(texture, self._context.depth_renderbuffer(texture.size))
        sheet.use()  # moderngl goes back to whichever was last used, even a released one
        self._release_sheet()
        self._sheet = sheet
        return texture

    def draw(self, cells: Sequence[tuple[Sequence[Model], SRGBA]], camera: Camera) -> None:
        """Draws each cell's models over its colour, in their order. The opaque ones are shaded by preview.frag."""
        assert self._sheet
        sheet, (width, height) = self._sheet, self._cell_size
        aspect, columns = width / height, sheet.width // width
        viewports = [(at % columns * width, at // columns * height, width, height) for at in range(len(cells))]
        placed = [
            (viewport, model if model.translucent else replace(model, shader="preview"))
            for viewport, (models, _) in zip(viewports, cells, strict=True)
            for model in models
            if len(model.transforms)
        ]
        batches = self._geometry.upload_poses([model for _, model in placed], coarse=self.is_software)
        inputs = ShaderInputs({"view_projection": camera.view_projection(aspect), "eye": camera.eye(aspect)})
        sheet.use()
        for viewport, (_, colour) in zip(viewports, cells, strict=True):
            sheet.clear(*colour, viewport=viewport)
        self._context.blend_func = BLEND_OVER
        for (viewport, model), batch in zip(placed, batches, strict=True):
            sheet.viewport = viewport
            self._context.enable_only(moderngl.BLEND if model.translucent else moderngl.DEPTH_TEST | moderngl.CULL_FACE)
            self._geometry.draw(batch, inputs, "solid")

    def release(self) -> None:
        self._release_sheet()
        release(self._geometry, self._programs)

    def _release_sheet(self) -> None:
        if self._sheet:
            release(self._sheet.depth_attachment, self._sheet)
