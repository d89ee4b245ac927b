"""The forward renderer, which draws a `Frame` in these passes:

1. The shadow maps and, with HDR, the floor's planar reflection and ambient occlusion.
2. Opaque models; translucent ones and ribbons, from back to front; procedural grids; beams.
3. Depth of field, bloom and tone mapping or, at low quality, FXAA; and the backdrop.
4. The 2D overlay.

A model is shaded by the fragment shader that it names, most of which are in shaders/materials.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import moderngl
import numpy as np
from moderngl import Framebuffer

from viewer.render import lights
from viewer.render.culling import CasterBounds, split_by_lod
from viewer.render.environment import ENVIRONMENT_LEVELS, EnvironmentCache
from viewer.render.geometry import DATA_WIDTH, Batch, GeometryCache
from viewer.render.materials import RenderPass
from viewer.render.opengl import BLEND_OVER, ProgramCache, ShaderInputs, Size, Viewport, release
from viewer.render.overlay import OverlayRenderer
from viewer.render.post import PostProcessor, defocus_blur
from viewer.render.quality import Quality
from viewer.render.sorting import back_to_front, with_sorted_instances
from viewer.render.targets import NEAREST, RenderTargets, colour_texture, multisamples
from viewer.scene.frame import Box, Frame, Lighting

MIN_ALPHA_SAMPLES = 4  # of multisampling, in a picture with alpha
_SAMPLERS = (
    *("shadow_map", "shadow_depths", "lamp_shadow_map", "lamp_shadow_depths"),
    *("reflection", "environment_map", "occlusion_map", "scene_depth"),
)
_UNITS = {name: unit for unit, name in enumerate(_SAMPLERS, 1)}  # the texture units that hold for a whole frame
_SOLID_STATE = moderngl.DEPTH_TEST | moderngl.CULL_FACE
_REFLECT_IN_FLOOR = np.diag([1.0, -1, 1, 1])


class Renderer:
    """Draws frames at one quality. It caches GPU objects, but a picture never depends on an earlier one."""

    def __init__(self, context: moderngl.Context, quality: Quality) -> None:
        self.context, self.quality = context, quality
        self._programs = ProgramCache(context, shader_defines(replace(quality, samples=multisamples(context, quality))))
        self._geometry = GeometryCache(context, self._programs)
        self._environments = EnvironmentCache(context, _UNITS["environment_map"])
        self._post = PostProcessor(context, self._programs, quality)
        self._overlay = OverlayRenderer(context)
        self._targets = RenderTargets(context, (1, 1), quality)
        self._output: Framebuffer | None = None  # for a finished picture that is read back or blended

    def draw(self, frame: Frame, target: Framebuffer, viewport: Viewport, scale: float = 1.0) -> None:
        """Draws a frame into a viewport. A `scale` below 1 lowers the resolution of all but the overlay."""
        target.scissor = viewport  # moderngl would keep the size that a window first had
        width, height = viewport[2:]
        if frame.lighting is None and not frame.grids and not frame.background:
            target.clear(*frame.backdrop, viewport=viewport)
        else:
            size = max(1, round(width * scale)), max(1, round(height * scale))
            if self._targets.size != size:
                target.use()  # moderngl goes back to whichever was last used, even a released one
                self._targets.release()
                self._targets = RenderTargets(self.context, size, self.quality)
            view = _view_uniforms(frame, width / height, size)
            bounds = self._draw_world(frame, ShaderInputs(view), width / height)
            if frame.band_fraction:
                target.clear(*frame.backdrop, viewport=(*viewport[:3], round(frame.band_fraction * height)))
            fxaa_area = None  # without multisampling, the part with the subject
            if frame.models and not self.quality.samples:
                fxaa_area = _above_band(frame, viewport, bounds.screen_rectangle(view["view_projection"], viewport))
            self._post.finish(frame, self._targets, view, target, viewport, _above_band(frame, viewport), fxaa_area)
        self._overlay.draw(frame, target, viewport)

    def draw_over(self, frame: Frame, target: Framebuffer, viewport: Viewport, scale: float, opacity: float) -> None:
        """Like `draw`, but blends the finished picture over what is in the target, for a cross-fade."""
        self._post.crossfade(self._draw_offscreen(frame, viewport[2:], scale), target, viewport, opacity)

    def render_pixels(self, frame: Frame, size: Size, channels: int = 3) -> np.ndarray:
        """Draws a frame and returns its bytes (height, width, channels), top row first. Alpha is premultiplied."""
        pixels = np.frombuffer(self._draw_offscreen(frame, size).read(viewport=(0, 0, *size), components=4), np.uint8)
        return np.ascontiguousarray(pixels.reshape(size[1], size[0], 4)[::-1, :, :channels])

    def release_meshes(self) -> None:
        """Frees the meshes and images on the GPU. Call this when a scene ends."""
        release(self._geometry, self._environments, self._post.background)

    def release(self) -> None:
        release(self._geometry, self._environments, self._overlay, self._post, self._programs, self._targets)
        _release_framebuffer(self._output)

    def _draw_offscreen(self, frame: Frame, size: Size, scale: float = 1.0) -> Framebuffer:
        if self._output is None or self._output.size != size:
            old, self._output = self._output, self.context.framebuffer(self.context.texture(size, 4))
            colour_texture(self._output).filter = NEAREST
            self._output.use()  # moderngl goes back to whichever was last used, even a released one
            _release_framebuffer(old)
        self.draw(frame, self._output, (0, 0, *size), scale)
        return self._output

    def _draw_world(self, frame: Frame, inputs: ShaderInputs, aspect: float) -> CasterBounds:
        """Draws everything in 3D into the scene's target, and returns the bounds of the subject."""
        camera, view_projection, scene = frame.camera, inputs.uniforms["view_projection"], self._targets.scene
        lod_height = self._targets.size[1] * self.quality.lod_scale
        parts = (part for model in frame.models for part in split_by_lod(model, camera, aspect, lod_height))
        models = [with_sorted_instances(part, view_projection) for part in parts if len(part.transforms)]
        bounds, batches = CasterBounds(models), self._geometry.upload_poses(models, coarse=not self.quality.hdr)
        visible = _cull(batches, bounds, view_projection)
        opaque = [batch for batch in visible if batch.has_materials or not batch.model.translucent]

        self.context.enable_only(_SOLID_STATE)
        self.context.depth_func = "<="
        if lighting := frame.lighting:
            if lighting.shadows_follow_view:
                lighting = lights.fit_shadow_to_view(lighting, camera, aspect)
            inputs |= lights.light_inputs(lighting, camera, self.quality) | self._environments.bind(lighting)
            casters = [each.for_shadow() for each in batches if each.model.casts_shadow and not each.model.translucent]
            self.context.cull_face = "front"  # shadow maps want back faces, and a reflection reverses the winding
            self._draw_shadows(lighting, casters, bounds, frame.time)
            if self.quality.hdr:
                self._draw_reflection(casters if frame.floor_reflection else [], bounds, inputs)
            self.context.cull_face = "back"
            if self.quality.hdr and self._any_reads("occlusion_map", frame, visible):
                self._draw_occlusion(opaque, inputs)

        if not self.quality.hdr:  # bloom needs the whole picture
            scene.scissor = _above_band(frame, (0, 0, *scene.size), extra_rows=4)
        scene.use()
        scene.clear(*((0, 0, 0, 0) if self.quality.hdr or frame.background else frame.backdrop))
        self.context.enable_only(_SOLID_STATE)
        self._draw_batches(opaque, inputs, "solid")
        scene.depth_mask = False
        self._draw_translucent(frame, visible, inputs)
        self._draw_grids(frame, inputs)
        scene.depth_mask = True
        return bounds

    def _draw_shadows(self, lighting: Lighting, casters: list[Batch], bounds: CasterBounds, time: float) -> None:
        """Draws and binds the shadow maps of the key light and of any spot lights."""
        key_view = lights.shadow_view_projection(lighting, self.quality.shadow_size)
        maps = [("shadow", self._targets.key_shadow, [key_view])]
        if lamps := lights.shadowed_lamps(lighting.lamps, self.quality):
            maps.append(("lamp_shadow", self._targets.lamp_shadows, [*map(lights.lamp_view_projection, lamps)]))
        for name, (target, compare, depths), views in maps:
            target.use()
            target.clear()
            for tile, view in enumerate(views):
                target.viewport = (tile * target.height, 0, target.height, target.height)
                inputs = ShaderInputs({"view_projection": view, "song_time": time})
                self._draw_batches(_cull(casters, bounds, view), inputs, "depth")
            compare.use(_UNITS[f"{name}_map"])
            depths.use(_UNITS[f"{name}_depths"])

    def _draw_reflection(self, casters: list[Batch], bounds: CasterBounds, inputs: ShaderInputs) -> None:
        """Draws the casters mirrored in y = 0, and binds the result for floors to blur by its mipmaps."""
        target, mirrored = self._targets.reflection, inputs.uniforms["view_projection"] @ _REFLECT_IN_FLOOR
        target.use()
        target.clear()
        inputs |= ShaderInputs({"view_projection": mirrored})
        self._draw_batches(_cull(casters, bounds, mirrored), inputs, "reflected")
        colour_texture(target).build_mipmaps(max_level=2)
        colour_texture(target).use(_UNITS["reflection"])

    def _draw_occlusion(self, opaque: list[Batch], inputs: ShaderInputs) -> None:
        """Draws the depth prepass, and binds the ambient occlusion that is found from it."""
        self._targets.depth_prepass.use()
        self._targets.depth_prepass.clear()
        self._draw_batches(opaque, inputs, "depth")
        self._post.find_occlusion(self._targets, inputs.uniforms).use(_UNITS["occlusion_map"])

    def _draw_translucent(self, frame: Frame, batches: list[Batch], inputs: ShaderInputs) -> None:
        """Blends translucent models and materials, and ribbons."""
        self.context.blend_func = BLEND_OVER
        for part in back_to_front(batches, frame.ribbons, inputs.uniforms["view_projection"]):
            if isinstance(part, Batch):
                self.context.enable_only(_SOLID_STATE | moderngl.BLEND)
                self._geometry.draw(part, inputs, "blended")
            else:
                self.context.enable_only(moderngl.DEPTH_TEST | moderngl.BLEND)
                self._geometry.draw_ribbons(part, inputs.uniforms)

    def _draw_grids(self, frame: Frame, inputs: ShaderInputs) -> None:
        """Blends the procedural grids and then the beams. With HDR, they may read the depth of the models."""
        beams = lights.beam_grid(frame.lighting.lamps, self.quality) if frame.lighting else None
        if self.quality.hdr and (beams or defocus_blur(frame, self.quality) or self._any_reads("scene_depth", frame)):
            self._post.resolve_depth(self._targets, inputs.uniforms).use(_UNITS["scene_depth"])
            self._targets.scene.use()
        self.context.enable_only(moderngl.BLEND | moderngl.DEPTH_TEST if frame.models else moderngl.BLEND)
        self.context.blend_func = moderngl.ONE, moderngl.ONE_MINUS_SRC_ALPHA
        for grid in frame.grids:
            if grid.count:
                self._geometry.draw_grid(grid, inputs, coarse=not self.quality.hdr)
        if beams:
            self.context.enable(moderngl.CULL_FACE)
            # In sRGB, the screen operator is the nearest thing to adding light.
            self.context.blend_func = moderngl.ONE, moderngl.ONE if self.quality.hdr else moderngl.ONE_MINUS_SRC_COLOR
            self._geometry.draw_grid(beams, inputs, coarse=not self.quality.hdr)

    def _draw_batches(self, batches: list[Batch], inputs: ShaderInputs, render_pass: RenderPass) -> None:
        for batch in batches:
            self._geometry.draw(batch, inputs, render_pass)

    def _any_reads(self, sampler: str, frame: Frame, batches: Sequence[Batch] = ()) -> bool:
        """Whether any shader of the frame's grids or of the batches reads a texture, which is otherwise not made."""
        shaders = {(grid.shader, grid.shader) for grid in frame.grids if grid.count}
        for batch in batches:
            if batch.has_materials and batch.mesh.materials:
                shaders |= {("material", each.material.shading) for each in batch.mesh.materials.primitives}
            else:
                shaders.add(("model", batch.model.shader))
        return any(self._programs.mentions(*pair, sampler) for pair in shaders)


def shader_defines(quality: Quality) -> dict[str, int]:
    """The macros with which every shader is compiled at this quality."""
    return {
        "HDR": int(quality.hdr),
        "MULTISAMPLES": max(quality.samples, 1),
        "DATA_WIDTH": DATA_WIDTH,
        "SHADOW_SIZE": quality.shadow_size,
        "SHADOW_TAPS": quality.shadow_taps,
        "LAMP_SLOTS": quality.lamps,
        "LAMP_SHADOW_SLOTS": quality.lamp_shadows,
        "LAMP_SHADOW_SIZE": lights.LAMP_SHADOW_SIZE,
        "ENVIRONMENT_LEVELS": ENVIRONMENT_LEVELS,
        "OCCLUSION_TAPS": quality.occlusion_taps,
        "DEFOCUS_TAPS": quality.defocus_taps,
    }


def without_scenery(frame: Frame) -> Frame:
    """The frame's subjects and overlay on a transparent background. Its band, if it has one, stays opaque."""
    band = [Box((0, 1 - frame.band_fraction), (1, 1), frame.backdrop)] if frame.band_fraction else []
    lighting = frame.lighting
    return replace(
        frame,
        lighting=lighting and replace(lighting, lamps=[replace(lamp, beam=0.0) for lamp in lighting.lamps]),
        models=[model for model in frame.models if not model.scenery],
        grids=[grid for grid in frame.grids if not grid.scenery],
        overlay=[*band, *frame.overlay],
        backdrop=(0, 0, 0, 0),
        exact_backdrop=True,
        background=None,
        floor_reflection=False,
    )


def with_multisampling(quality: Quality) -> Quality:
    """The quality for a picture with alpha. FXAA only blurs colours; a pixel's coverage takes multisampling to find."""
    return replace(quality, samples=max(quality.samples, MIN_ALPHA_SAMPLES))


def unpremultiply(pixels: np.ndarray) -> np.ndarray:
    """Converts bytes (height, width, 4) from premultiplied to straight alpha."""
    from PIL import Image

    return np.asarray(Image.frombytes("RGBa", pixels.shape[1::-1], pixels.tobytes()).convert("RGBA"))


def _view_uniforms(frame: Frame, aspect: float, size: Size) -> dict[str, Any]:
    """The uniforms that every shader may read: the camera, the exposure, the time and the texture units."""
    view_projection = frame.camera.view_projection(aspect)
    return {
        "view_projection": view_projection,
        "ndc_to_ray": np.linalg.inv(view_projection[[0, 1, 3], :3]),
        "near_plane": float(view_projection[3, 3] - view_projection[2, 3]) / 2,
        "eye": frame.camera.eye(aspect),
        "resolution": size,
        "frame_exposure": frame.exposure,
        "song_time": frame.time,
        **_UNITS,
    }


def _cull(batches: list[Batch], bounds: CasterBounds, view_projection: np.ndarray) -> list[Batch]:
    outside = bounds.outside(view_projection)
    return [batch for batch in batches if batch.model not in outside]


def _above_band(frame: Frame, viewport: Viewport, area: Viewport | None = None, extra_rows: int = 0) -> Viewport:
    """The part of `area`, or of the viewport, that is above the frame's band, with `extra_rows` of the band."""
    left, bottom, width, height = area or viewport
    lowest = max(bottom, viewport[1] + round(frame.band_fraction * viewport[3]) - extra_rows)
    return left, lowest, width, max(bottom + height - lowest, 0)


def _release_framebuffer(framebuffer: Framebuffer | None) -> None:
    if framebuffer is not None:
        release(*framebuffer.color_attachments, framebuffer)
