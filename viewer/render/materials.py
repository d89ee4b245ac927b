"""Draws a mesh that has materials, one primitive at a time. Its shaders are in shaders/materials."""

from collections.abc import Callable, Mapping
from typing import Any, Literal

import moderngl
import numpy as np

from viewer.render.opengl import release, set_uniforms
from viewer.scene.materials import TEXTURE_SLOTS, Material, Materials, Texture

_MORPH_UNIT = 5
_SLOT_UNITS = {slot: unit for unit, slot in enumerate(TEXTURE_SLOTS, _MORPH_UNIT + 1)}
MATERIAL_UNITS = {"morph_deltas": _MORPH_UNIT} | {f"{slot}_texture": unit for slot, unit in _SLOT_UNITS.items()}
"""The texture unit for each sampler uniform of the material shaders."""

_GL_SRGB8_ALPHA8 = 0x8C43
_WHITE = Texture(np.full((1, 1, 4), 255, np.uint8), False, (True, True), True)  # fills the slots that are empty

RenderPass = Literal["solid", "blended", "depth", "reflected"]
"""What is being drawn: opaque and masked surfaces, blended ones, the shadow map, or the floor's reflection."""
BindShader = Callable[[str], moderngl.VertexArray]  # from a fragment shader's name to the mesh, ready to draw with it


class GpuMaterials:
    """A mesh's textures, UVs and morph targets on the graphics card."""

    def __init__(self, context: moderngl.Context, materials: Materials, morph_texture: moderngl.Texture) -> None:
        """`morph_texture` holds `materials.morph_deltas`, and is released with the rest."""
        self._context, self._materials, self._morph_texture = context, materials, morph_texture
        self.vertex_buffer = context.buffer(np.column_stack([materials.uvs, materials.morph_ranges]).astype("f4"))
        used = {texture for each in materials.primitives for texture in each.material.textures.values()}
        self._textures = {texture: self._upload(texture) for texture in {_WHITE, *used}}
        opaque = (each.triangles for each in materials.primitives if each.material.alpha_mode == "OPAQUE")
        self._opaque_triangles = range(max((triangles.stop for triangles in opaque), default=0))
        self._bound: dict[int, Texture] = {}  # by unit, during one `draw`

    def draw(self, render_pass: RenderPass, bind: BindShader, params: np.ndarray | None, instances: int) -> None:
        """Draws a pass's primitives and their outlines. `params` (primitives,), if given, replace their own."""
        params = self._materials.params if params is None else params
        arrays: dict[str, moderngl.VertexArray] = {}
        is_blending, is_shaded = render_pass == "blended", render_pass in ("solid", "blended")
        self._bound = {}
        self._morph_texture.use(_MORPH_UNIT)

        def render(shader: str, triangles: range, uniforms: Mapping[str, Any]) -> None:
            array = arrays[shader] = arrays.get(shader) or bind(shader)
            set_uniforms(array.program, uniforms)
            array.render(vertices=3 * len(triangles), first=3 * triangles.start, instances=instances)

        if render_pass == "depth" and self._opaque_triangles:  # these need no textures, so one call draws them all
            self._context.disable(moderngl.CULL_FACE)  # shadows are cast by far sides, and a skirt has none
            render("depth", self._opaque_triangles, {"is_outline": False})
        has_outlines = params["outline_width"] != 0
        for primitive, values, has_outline in zip(self._materials.primitives, params, has_outlines, strict=True):
            material, alpha_mode = primitive.material, primitive.material.alpha_mode
            if (alpha_mode == "BLEND") != is_blending or (render_pass == "depth" and alpha_mode == "OPAQUE"):
                continue
            self._bind_textures(material)
            (self._context.disable if material.double_sided else self._context.enable)(moderngl.CULL_FACE)
            if is_blending:
                self._set_depth_write(material.depth_write)
            uniforms = {"material_params": values.tobytes(), "is_blended": is_blending, "is_outline": False}
            render(material.shading if is_shaded else f"material_{render_pass}", primitive.triangles, uniforms)
            if has_outline and is_shaded:
                self._context.enable(moderngl.CULL_FACE)
                self._context.cull_face = "front"
                render("mtoon_outline", primitive.triangles, uniforms | {"is_outline": True})
                self._context.cull_face = "back"
        if is_blending:
            self._set_depth_write(False)
        self._context.enable(moderngl.CULL_FACE)

    def release(self) -> None:
        release(self.vertex_buffer, self._morph_texture, *self._textures.values())

    def _bind_textures(self, material: Material) -> None:
        for slot, unit in _SLOT_UNITS.items():
            if self._bound.get(unit) is not (texture := material.textures.get(slot, _WHITE)):
                self._bound[unit] = texture
                self._textures[texture].use(unit)

    def _set_depth_write(self, is_on: bool) -> None:
        if self._context.fbo.depth_mask != is_on:
            self._context.fbo.depth_mask = is_on

    def _upload(self, texture: Texture) -> moderngl.Texture:
        height, width = texture.pixels.shape[:2]
        options: dict[str, Any] = {"internal_format": _GL_SRGB8_ALPHA8} if texture.is_srgb else {}
        uploaded = self._context.texture((width, height), 4, np.ascontiguousarray(texture.pixels), **options)
        uploaded.repeat_x, uploaded.repeat_y = texture.repeats
        uploaded.build_mipmaps()
        uploaded.filter = moderngl.LINEAR_MIPMAP_LINEAR, moderngl.NEAREST if texture.nearest_filter else moderngl.LINEAR
        return uploaded
