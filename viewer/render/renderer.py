"""The forward renderer, which draws a `Frame` in these passes:

1. The key light's shadow map, and the floor's planar reflection.
2. Opaque models, then translucent ones, ribbons and procedural grids.
3. Bloom and tone mapping or, at low quality, FXAA.
4. The 2D overlay.

A model is shaded by the fragment shader that it names, most of which are in shaders/materials.
"""

import math
import operator
from contextlib import ExitStack
from dataclasses import replace
from itertools import pairwise
from typing import Any

import moderngl
import numpy as np
from moderngl import Framebuffer

from viewer.render.culling import CasterBounds, split_by_lod
from viewer.render.geometry import DATA_WIDTH, Batch, GeometryCache
from viewer.render.lights import lamp_uniforms
from viewer.render.materials import RenderPass
from viewer.render.opengl import BLEND_OVER, ProgramCache, Size, Uniforms, Viewport, release, set_uniforms
from viewer.render.overlay import OverlayRenderer
from viewer.render.quality import Quality
from viewer.scene.camera import Camera
from viewer.scene.frame import Box, Frame, Lighting

BLOOM_LEVELS = 5  # each half the size of the last
MIN_ALPHA_SAMPLES = 4  # of multisampling, in a picture with alpha
_TEXTURE_UNITS = {"shadow_map": 1, "shadow_depths": 2, "reflection": 3, "bloom_map": 4}
_LINEAR, _NEAREST = (moderngl.LINEAR, moderngl.LINEAR), (moderngl.NEAREST, moderngl.NEAREST)
_REFLECT_IN_FLOOR = np.diag([1.0, -1, 1, 1])
_CLIP_TO_TEXTURE = np.array([[0.5, 0, 0, 0.5], [0, 0.5, 0, 0.5], [0, 0, 0.5, 0.5], [0, 0, 0, 1]])


class RenderTargets:
    """The off-screen framebuffers that a frame passes through, at one size and quality."""

    def __init__(self, context: moderngl.Context, size: Size, quality: Quality) -> None:
        self.size, self._context = size, context
        self._resources = ExitStack()
        dtype, samples = "f2" if quality.hdr else "f1", min(quality.samples, context.max_samples)
        if samples:
            colour = self._own(context.renderbuffer(size, samples=samples, dtype=dtype))
            self.scene = self._own(context.framebuffer(colour, self._depth_buffer(size, samples)))
            self.resolved = self._framebuffer(size, dtype)
        else:
            self.scene = self.resolved = self._framebuffer(size, dtype, self._depth_buffer(size, 0))

        depths = self._own(context.depth_texture((quality.shadow_size, quality.shadow_size)))
        # OpenGL 3.3 wants an image behind the read buffer, and moderngl cannot set that to none.
        unused = self._own(context.renderbuffer(depths.size, components=1))
        self.shadow = self._own(context.framebuffer(unused, depths))
        self.shadow.color_mask = (False, False, False, False)
        clamped: dict[str, Any] = {"repeat_x": False, "repeat_y": False, "texture": depths}
        self.shadow_compare = self._own(context.sampler(compare_func="<=", **clamped))
        self.shadow_depths = self._own(context.sampler(filter=_NEAREST, **clamped))

        sizes = [(max(1, size[0] >> level), max(1, size[1] >> level)) for level in range(1, BLOOM_LEVELS + 1)]
        self.bloom = [self._framebuffer(level_size, "f2") for level_size in sizes] if quality.hdr else []
        self.reflection = self._framebuffer(sizes[0], "f2", self._depth_buffer(sizes[0], 0)) if quality.hdr else None

    def release(self) -> None:
        self._resources.close()

    def _own(self, resource: Any) -> Any:
        """Returns a resource, which will be released with the targets."""
        self._resources.callback(resource.release)
        return resource

    def _depth_buffer(self, size: Size, samples: int) -> moderngl.Renderbuffer:
        return self._own(self._context.depth_renderbuffer(size, samples=samples))

    def _framebuffer(self, size: Size, dtype: str, depth: moderngl.Renderbuffer | None = None) -> Framebuffer:
        texture = self._own(self._context.texture(size, 4, dtype=dtype))
        texture.repeat_x = texture.repeat_y = False
        return self._own(self._context.framebuffer(texture, depth))


class Renderer:
    """Draws frames at one quality. It caches GPU objects, but a picture never depends on an earlier one."""

    def __init__(self, context: moderngl.Context, quality: Quality) -> None:
        self.context, self.quality = context, quality
        self._programs = ProgramCache(context, shader_defines(quality))
        self._geometry = GeometryCache(context)
        self._overlay = OverlayRenderer(context)
        self._targets: RenderTargets | None = None
        self._output: Framebuffer | None = None  # for a finished picture that is read back or blended
        self._fullscreen_arrays: dict[str, moderngl.VertexArray] = {}  # by shader

    def draw(self, frame: Frame, target: Framebuffer, viewport: Viewport, scale: float = 1.0) -> None:
        """Draws a frame into a viewport. A `scale` below 1 lowers the resolution of all but the overlay."""
        target.scissor = viewport  # moderngl would keep the size that a window first had
        width, height = viewport[2:]
        if frame.lighting is None and not frame.grids:
            target.clear(*frame.backdrop, viewport=viewport)
        else:
            size = max(1, round(width * scale)), max(1, round(height * scale))
            if self._targets is None or self._targets.size != size:
                release(self._targets)
                self._targets = RenderTargets(self.context, size, self.quality)
            bounds = self._draw_world(frame, self._targets, width / height)
            if frame.band_fraction:
                target.clear(*frame.backdrop, viewport=(*viewport[:3], round(frame.band_fraction * height)))
            self._post_process(frame, bounds, self._targets, target, viewport)
        self._overlay.draw(frame, target, viewport)

    def draw_over(self, frame: Frame, target: Framebuffer, viewport: Viewport, scale: float, opacity: float) -> None:
        """Like `draw`, but blends the finished picture over what is in the target, for a cross-fade."""
        output = self._draw_offscreen(frame, viewport[2:], scale)
        target.use()
        target.viewport = target.scissor = viewport
        self.context.enable_only(moderngl.BLEND)
        self.context.blend_func = moderngl.SRC_ALPHA, moderngl.ONE_MINUS_SRC_ALPHA
        self._fullscreen_pass("crossfade", output, opacity=opacity)

    def render_pixels(self, frame: Frame, size: Size, channels: int = 3) -> np.ndarray:
        """Draws a frame and returns its bytes (height, width, channels), top row first. Alpha is premultiplied."""
        pixels = np.frombuffer(self._draw_offscreen(frame, size).read(viewport=(0, 0, *size), components=4), np.uint8)
        return np.ascontiguousarray(pixels.reshape(size[1], size[0], 4)[::-1, :, :channels])

    def release_meshes(self) -> None:
        """Frees the meshes on the GPU. Call this when a scene ends."""
        self._geometry.release()

    def release(self) -> None:
        release(self._geometry, self._overlay, *self._fullscreen_arrays.values(), self._programs, self._targets)
        _release_framebuffer(self._output)

    def _draw_offscreen(self, frame: Frame, size: Size, scale: float = 1.0) -> Framebuffer:
        if self._output is None or self._output.size != size:
            old, self._output = self._output, self.context.framebuffer(self.context.texture(size, 4))
            _colour_texture(self._output).filter = _NEAREST
            self._output.use()  # moderngl goes back to whichever was last used, even a released one
            _release_framebuffer(old)
        self.draw(frame, self._output, (0, 0, *size), scale)
        return self._output

    def _draw_world(self, frame: Frame, targets: RenderTargets, aspect: float) -> CasterBounds:
        """Draws everything in 3D into `targets.resolved`, and returns the bounds of the subject."""
        camera, lod_height = frame.camera, targets.size[1] * self.quality.lod_scale
        models = [part for model in frame.models for part in split_by_lod(model, camera, aspect, lod_height)]
        bounds, batches = CasterBounds(models), self._geometry.upload_poses(models, coarse=not self.quality.hdr)
        uniforms: dict[str, Any] = {"view_projection": camera.view_projection(aspect), "resolution": targets.size}
        uniforms |= {"eye": camera.eye(aspect), "frame_exposure": frame.exposure, **_TEXTURE_UNITS}

        self.context.enable_only(moderngl.DEPTH_TEST | moderngl.CULL_FACE)
        self.context.depth_func = "<="
        if lighting := frame.lighting:
            lighting = fit_shadow_to_view(lighting, camera, aspect) if lighting.shadows_follow_view else lighting
            uniforms |= light_uniforms(lighting, camera, self.quality.shadow_size)
            uniforms |= lamp_uniforms(lighting.lamps, self.quality.lamps)
            casters = [each.for_shadow() for each in batches if each.model.casts_shadow and not each.model.translucent]
            self.context.cull_face = "front"  # the shadow map wants back faces, and a reflection reverses the winding
            targets.shadow.use()
            targets.shadow.clear()
            light_view = shadow_view_projection(lighting, self.quality.shadow_size)
            self._draw_batches(_cull(casters, bounds, light_view), {"view_projection": light_view}, "depth")
            if targets.reflection is not None:
                self._draw_reflection(casters if frame.floor_reflection else [], bounds, uniforms, targets.reflection)
            self.context.cull_face = "back"

        if not self.quality.hdr:  # bloom needs the whole picture
            targets.scene.scissor = _above_band(frame, (0, 0, *targets.size), extra_rows=4)
        targets.scene.use()
        targets.scene.clear(*((0, 0, 0, 0) if self.quality.hdr else frame.backdrop))
        targets.shadow_compare.use(_TEXTURE_UNITS["shadow_map"])
        targets.shadow_depths.use(_TEXTURE_UNITS["shadow_depths"])
        batches = _cull(batches, bounds, uniforms["view_projection"])
        self._draw_batches([batch for batch in batches if not batch.model.translucent], uniforms)
        self._draw_translucent(frame, batches, uniforms, targets.scene)
        if targets.resolved is not targets.scene:
            self.context.copy_framebuffer(targets.resolved, targets.scene)
        return bounds

    def _draw_reflection(
        self, casters: list[Batch], bounds: CasterBounds, uniforms: Uniforms, target: Framebuffer
    ) -> None:
        """Draws the casters mirrored in y = 0, and binds the result for floors to blur by its mipmaps."""
        target.use()
        target.clear()
        if casters:
            mirrored = uniforms["view_projection"] @ _REFLECT_IN_FLOOR
            self._draw_batches(_cull(casters, bounds, mirrored), {**uniforms, "view_projection": mirrored}, "reflected")
        _colour_texture(target).build_mipmaps(max_level=2)
        _colour_texture(target).use(_TEXTURE_UNITS["reflection"])

    def _draw_translucent(self, frame: Frame, batches: list[Batch], uniforms: Uniforms, target: Framebuffer) -> None:
        """Blends translucent models and materials, ribbons and procedural grids, in that order and unsorted."""
        self.context.enable(moderngl.BLEND)
        self.context.blend_func = BLEND_OVER
        target.depth_mask = False
        target.use()
        self._draw_batches([batch for batch in batches if batch.model.translucent], uniforms)
        for batch in (batch for batch in batches if batch.has_materials):
            self._geometry.draw_materials(batch, self._programs, uniforms, "blended")
        self.context.disable(moderngl.CULL_FACE)
        if frame.ribbons:
            program = self._programs.get("ribbon", "ribbon")
            set_uniforms(program, uniforms)
            self._geometry.draw_ribbons(frame.ribbons, program, uniforms["eye"])
        self.context.enable_only(moderngl.BLEND | moderngl.DEPTH_TEST * bool(frame.models))
        self.context.blend_func = moderngl.ONE, moderngl.ONE_MINUS_SRC_ALPHA
        for grid in (grid for grid in frame.grids if grid.count):
            program = self._programs.get(grid.shader, grid.shader)
            self._geometry.draw_grid(grid, program, uniforms, coarse=not self.quality.hdr)
        target.depth_mask = True

    def _draw_batches(self, batches: list[Batch], uniforms: Uniforms, render_pass: RenderPass | None = None) -> None:
        """Draws models with their own shaders or materials, or with the fragment shader named as `render_pass` is."""
        for batch in batches:
            if batch.has_materials:
                self._geometry.draw_materials(batch, self._programs, uniforms, render_pass or "solid")
            else:
                self._geometry.draw(batch, self._programs.get("model", render_pass or batch.model.shader), uniforms)

    def _post_process(
        self, frame: Frame, bounds: CasterBounds, targets: RenderTargets, target: Framebuffer, viewport: Viewport
    ) -> None:
        """Tone-maps the scene into the target. Without multisampling, FXAA then redraws the part with the subject."""
        self.context.enable_only(moderngl.NOTHING)
        if targets.bloom:
            self._draw_bloom(targets)
            _colour_texture(targets.bloom[0]).use(_TEXTURE_UNITS["bloom_map"])
        target.use()
        target.viewport = viewport
        scene_area, fxaa_area = _above_band(frame, viewport), None
        if frame.models and not self.quality.samples:
            view_projection = frame.camera.view_projection(viewport[2] / viewport[3])
            fxaa_area = _above_band(frame, viewport, bounds.screen_rectangle(view_projection, viewport))
        if fxaa_area != scene_area:
            # Filtering is most of what this pass costs a software renderer, and at equal sizes it changes nothing.
            scene = _colour_texture(targets.resolved)
            scene.filter = _NEAREST if targets.size == viewport[2:] else _LINEAR
            target.scissor = scene_area
            backdrop = {"backdrop": frame.backdrop, "exact_backdrop": frame.exact_backdrop}
            self._fullscreen_pass("tonemap", targets.resolved, bloom_strength=frame.bloom, **backdrop)
            scene.filter = _LINEAR
        if fxaa_area:
            target.scissor = fxaa_area
            self._fullscreen_pass("fxaa", targets.resolved)

    def _draw_bloom(self, targets: RenderTargets) -> None:
        """Blurs the bright parts down through ever smaller targets, then adds each back onto the next larger."""
        for larger, smaller in pairwise([targets.resolved, *targets.bloom]):
            smaller.use()
            self._fullscreen_pass("bloom", larger, is_first=larger is targets.resolved)
        self.context.enable(moderngl.BLEND)
        self.context.blend_func = moderngl.ONE, moderngl.ONE
        for smaller, larger in pairwise(reversed(targets.bloom)):
            larger.use()
            self._fullscreen_pass("bloom", smaller, is_first=False)
        self.context.disable(moderngl.BLEND)

    def _fullscreen_pass(self, shader: str, source: Framebuffer, **uniforms: Any) -> None:
        """Runs a shader of shaders/post over the current target, with `source` as its input."""
        program = self._programs.get("fullscreen", shader)
        if shader not in self._fullscreen_arrays:
            self._fullscreen_arrays[shader] = self.context.vertex_array(program, [])
        _colour_texture(source).use(0)
        set_uniforms(program, uniforms | _TEXTURE_UNITS | {"source": 0})
        self._fullscreen_arrays[shader].render(vertices=3)


def shader_defines(quality: Quality) -> dict[str, int]:
    """The macros with which every shader is compiled at this quality."""
    shadows = {"SHADOW_SIZE": quality.shadow_size, "SHADOW_TAPS": quality.shadow_taps}
    return shadows | {"HDR": int(quality.hdr), "DATA_WIDTH": DATA_WIDTH, "LAMP_SLOTS": quality.lamps}


def light_uniforms(lighting: Lighting, camera: Camera, shadow_size: int) -> dict[str, Any]:
    """The uniforms of lighting.glsl, with every direction a unit vector in world space."""
    uniforms: dict[str, Any] = {
        "sky_colour": lighting.sky,
        "ground_colour": lighting.ground,
        "world_to_shadow": _CLIP_TO_TEXTURE @ shadow_view_projection(lighting, shadow_size),
        "shadow_texel_size": 2 * _stable_radius(lighting) / shadow_size,
    }
    fill_and_rim = ([lighting.fill.direction, lighting.rim.direction] @ camera.axes()).tolist()
    for name, direction in zip(("key", "fill", "rim"), (lighting.key.direction, *fill_and_rim), strict=True):
        length = math.hypot(*direction) or 1
        uniforms[f"{name}_direction"] = tuple(value / length for value in direction)
        uniforms[f"{name}_colour"] = getattr(lighting, name).colour
    return uniforms


def shadow_view_projection(lighting: Lighting, shadow_size: int) -> np.ndarray:
    """The orthographic matrix (4, 4) from world space to the key light's clip space."""
    x, y, z = lighting.key.direction
    right, up, back = Camera(yaw=math.atan2(x, z), pitch=math.atan2(y, math.hypot(x, z))).axes().tolist()
    radius, rows = _stable_radius(lighting), []
    # It moves by whole texels, so that the edges of shadows do not crawl as the subject travels.
    for axis, scale in ((right, 1 / radius), (up, 1 / radius), (back, -1 / radius)):
        centre = scale * sum(map(operator.mul, axis, lighting.shadow_centre))
        rows.append([*(scale * value for value in axis), math.remainder(centre, 2 / shadow_size) - centre])
    return np.array([*rows, [0, 0, 0, 1]])


def fit_shadow_to_view(lighting: Lighting, camera: Camera, aspect: float) -> Lighting:
    """Shrinks the shadow map's sphere to the ground in view of a camera that looks down, for sharper shadows."""
    half_height = camera.distance(aspect) * np.tan(camera.field_of_view / 2)
    radius = 1.25 * float(half_height * np.hypot(aspect, 1 / np.sin(camera.pitch)))
    if radius >= lighting.shadow_radius:
        return lighting
    return replace(lighting, shadow_centre=camera.target, shadow_radius=radius)


def _stable_radius(lighting: Lighting) -> float:
    """The shadow's radius, rounded up to a power of 1.25 so that texels keep their size from frame to frame."""
    return 1.25 ** math.ceil(math.log(max(lighting.shadow_radius, 1e-6), 1.25))


def without_scenery(frame: Frame) -> Frame:
    """The frame's subjects and overlay on a transparent background. Its band, if it has one, stays opaque."""
    band = [Box((0, 1 - frame.band_fraction), (1, 1), frame.backdrop)] if frame.band_fraction else []
    return replace(
        frame,
        models=[model for model in frame.models if not model.scenery],
        grids=[grid for grid in frame.grids if not grid.scenery],
        overlay=[*band, *frame.overlay],
        backdrop=(0, 0, 0, 0),
        exact_backdrop=True,
        floor_reflection=False,
    )


def with_multisampling(quality: Quality) -> Quality:
    """The quality for a picture with alpha. FXAA only blurs colours; a pixel's coverage takes multisampling to find."""
    return replace(quality, samples=max(quality.samples, MIN_ALPHA_SAMPLES))


def unpremultiply(pixels: np.ndarray) -> np.ndarray:
    """Converts bytes (height, width, 4) from premultiplied to straight alpha."""
    from PIL import Image

    return np.asarray(Image.frombytes("RGBa", pixels.shape[1::-1], pixels.tobytes()).convert("RGBA"))


def _cull(batches: list[Batch], bounds: CasterBounds, view_projection: np.ndarray) -> list[Batch]:
    outside = bounds.outside(view_projection)
    return [batch for batch in batches if batch.model not in outside]


def _above_band(frame: Frame, viewport: Viewport, area: Viewport | None = None, extra_rows: int = 0) -> Viewport:
    """The part of `area`, or of the viewport, that is above the frame's band, with `extra_rows` of the band."""
    left, bottom, width, height = area or viewport
    lowest = max(bottom, viewport[1] + round(frame.band_fraction * viewport[3]) - extra_rows)
    return left, lowest, width, max(bottom + height - lowest, 0)


def _colour_texture(framebuffer: Framebuffer) -> moderngl.Texture:
    texture = framebuffer.color_attachments[0]
    assert isinstance(texture, moderngl.Texture)
    return texture


def _release_framebuffer(framebuffer: Framebuffer | None) -> None:
    if framebuffer is not None:
        release(*framebuffer.color_attachments, framebuffer)
