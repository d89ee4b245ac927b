"""Draws a Frame: shadows, reflection, the scene, bloom and tone mapping, then the flat overlay."""

import itertools
from typing import Any

import moderngl
import numpy as np

from viewer.render.bounds import Subject, Viewport, uncovered
from viewer.render.context import OVER, release
from viewer.render.detail import by_detail
from viewer.render.dresses import Pass
from viewer.render.geometry import POSE_WIDTH, Batch, Geometry
from viewer.render.lights import fitted_to_view, light_uniforms, shadow_view
from viewer.render.overlay import Overlay
from viewer.render.programs import Programs, set_uniforms
from viewer.render.quality import Quality
from viewer.render.targets import Size, Targets, texture_of
from viewer.scene.frame import Frame, Lighting

_UNITS = {"shadow_map": 1, "shadow_depths": 2, "reflection": 3}
_FILTERED, _UNFILTERED = (moderngl.LINEAR, moderngl.LINEAR), (moderngl.NEAREST, moderngl.NEAREST)
_MIRROR = np.diag([1.0, -1, 1, 1])


def shader_defines(quality: Quality) -> dict[str, int]:
    shadows = {"SHADOW_SIZE": quality.shadow_size, "SHADOW_TAPS": quality.shadow_taps}
    return shadows | {"HDR": int(quality.hdr), "POSE_WIDTH": POSE_WIDTH}


class Renderer:
    def __init__(self, context: moderngl.Context, quality: Quality) -> None:
        self.context, self.quality = context, quality
        self._programs = Programs(context, shader_defines(quality))
        self._geometry = Geometry(context)
        self._overlay = Overlay(context)
        self._targets: Targets | None = None
        self._film: moderngl.Framebuffer | None = None  # a finished picture, off the screen
        self._screen_passes: dict[str, moderngl.VertexArray] = {}

    def draw(self, frame: Frame, target: moderngl.Framebuffer, viewport: Viewport, detail: float = 1.0) -> None:
        """`detail` below 1 draws the models with fewer pixels and stretches them; text stays sharp."""
        target.scissor = viewport  # moderngl would keep the size that a window first had
        if frame.lighting is None and not frame.sheets:
            target.clear(*frame.backdrop, viewport=viewport)
        else:
            targets = self._targets_for((max(1, round(viewport[2] * detail)), max(1, round(viewport[3] * detail))))
            subject = self._draw_world(frame, targets, viewport[2] / viewport[3])
            if frame.covered:
                target.clear(*frame.backdrop, viewport=(*viewport[:3], round(frame.covered * viewport[3])))
            self._present(frame, subject, targets, target, viewport)
        self._overlay.draw(frame, target, viewport)

    def draw_over(
        self, frame: Frame, target: moderngl.Framebuffer, viewport: Viewport, detail: float, opacity: float
    ) -> None:
        """Blends the finished picture over what is there."""
        film = self._filmed(frame, viewport[2:], detail)
        target.use()
        target.viewport = target.scissor = viewport
        self.context.enable_only(moderngl.BLEND)
        self.context.blend_func = moderngl.SRC_ALPHA, moderngl.ONE_MINUS_SRC_ALPHA
        self._screen_pass("over", film, opacity=opacity)

    def picture(self, frame: Frame, size: Size, channels: int = 3) -> np.ndarray:
        """(height, width, channels) bytes, top row first. A fourth is alpha, by which the colours are multiplied."""
        pixels = np.frombuffer(self._filmed(frame, size).read(viewport=(0, 0, *size), components=4), np.uint8)
        return np.ascontiguousarray(pixels.reshape(size[1], size[0], 4)[::-1, :, :channels])

    def release_meshes(self) -> None:
        """Call this when a scene ends."""
        self._geometry.release()

    def release(self) -> None:
        release(self._geometry, self._overlay, *self._screen_passes.values(), self._programs, self._targets)
        _release_film(self._film)

    def _filmed(self, frame: Frame, size: Size, detail: float = 1.0) -> moderngl.Framebuffer:
        if self._film is None or self._film.size != size:
            old, self._film = self._film, self.context.framebuffer(self.context.texture(size, 4))
            texture_of(self._film).filter = _UNFILTERED
            self._film.use()  # moderngl goes back to whichever was last used, even a released one
            _release_film(old)
        self.draw(frame, self._film, (0, 0, *size), detail)
        return self._film

    def _targets_for(self, size: Size) -> Targets:
        if self._targets is None or self._targets.size != size:
            release(self._targets)
            self._targets = Targets(self.context, size, self.quality)
        return self._targets

    def _draw_world(self, frame: Frame, targets: Targets, aspect: float) -> Subject:
        pixels = targets.size[1] * self.quality.sharpness
        models = [part for model in frame.models for part in by_detail(model, frame.camera, aspect, pixels)]
        subject, batches = Subject(models), self._geometry.prepare(models, coarse=not self.quality.hdr)
        uniforms: dict[str, Any] = {"view_projection": frame.camera.view_projection(aspect), "resolution": targets.size}
        uniforms |= {"eye": frame.camera.eye(aspect), **_UNITS}

        self.context.enable_only(moderngl.DEPTH_TEST | moderngl.CULL_FACE)
        self.context.depth_func = "<="
        if lighting := frame.lighting:
            lighting = fitted_to_view(lighting, frame.camera, aspect) if lighting.shadows_follow_view else lighting
            uniforms |= light_uniforms(lighting, frame.camera, self.quality.shadow_size)
            casting = [batch.as_caster() for batch in batches if batch.model.casts and not batch.model.translucent]
            self._draw_casts(casting, subject, lighting, frame.mirror_floor, uniforms, targets)

        if not self.quality.hdr:  # bloom needs the whole picture
            targets.scene.scissor = uncovered(frame, (0, 0, *targets.size), spare=4)
        targets.scene.use()
        targets.scene.clear(*((0, 0, 0, 0) if self.quality.hdr else frame.backdrop))
        targets.shadow_test.use(_UNITS["shadow_map"])
        targets.shadow_depths.use(_UNITS["shadow_depths"])
        batches = _in_view(batches, subject, uniforms["view_projection"])
        self._draw_batches([batch for batch in batches if not batch.model.translucent], uniforms)
        self._draw_translucent(frame, batches, uniforms, targets)
        if targets.resolved is not targets.scene:
            self.context.copy_framebuffer(targets.resolved, targets.scene)
        return subject

    def _draw_casts(
        self,
        casting: list[Batch],
        subject: Subject,
        lighting: Lighting,
        mirrored: bool,
        uniforms: dict[str, Any],
        targets: Targets,
    ) -> None:
        """The shadow map and the floor's reflection."""
        self.context.cull_face = "front"  # both these passes see the world mirrored or need its far sides
        self._begin(targets.shadow)
        view = shadow_view(lighting, self.quality.shadow_size)
        self._draw_batches(_in_view(casting, subject, view), {"view_projection": view}, "depth")
        if targets.reflection is not None:
            self._begin(targets.reflection)
            view = uniforms["view_projection"] @ _MIRROR
            reflected = _in_view(casting, subject, view) if mirrored else []
            self._draw_batches(reflected, uniforms | {"view_projection": view}, "reflected")
            texture_of(targets.reflection).build_mipmaps(max_level=2)
            texture_of(targets.reflection).use(_UNITS["reflection"])
        self.context.cull_face = "back"

    def _draw_translucent(self, frame: Frame, batches: list[Batch], uniforms: dict[str, Any], targets: Targets) -> None:
        self.context.enable(moderngl.BLEND)
        self.context.blend_func = OVER
        targets.scene.depth_mask = False
        targets.scene.use()
        self._draw_batches([batch for batch in batches if batch.model.translucent], uniforms)
        for batch in (batch for batch in batches if batch.is_dressed):
            self._geometry.draw_dressed(batch, self._programs, uniforms, "blended")
        self.context.disable(moderngl.CULL_FACE)
        if frame.ribbons:
            program = self._programs.get("ribbon", "ribbon")
            set_uniforms(program, uniforms)
            self._geometry.draw_ribbons(frame.ribbons, program, uniforms["eye"])
        self.context.enable_only(moderngl.BLEND | moderngl.DEPTH_TEST * bool(frame.models))
        self.context.blend_func = moderngl.ONE, moderngl.ONE_MINUS_SRC_ALPHA
        for sheets in (each for each in frame.sheets if each.count):
            program = self._programs.get(sheets.shader, sheets.shader)
            self._geometry.draw_sheets(sheets, program, uniforms, coarse=not self.quality.hdr)
        targets.scene.depth_mask = True

    def _begin(self, framebuffer: moderngl.Framebuffer) -> None:
        framebuffer.use()
        framebuffer.clear()

    def _draw_batches(self, batches: list[Batch], uniforms: dict[str, Any], shader: Pass | None = None) -> None:
        for batch in batches:
            if batch.is_dressed:
                self._geometry.draw_dressed(batch, self._programs, uniforms, shader or "solid")
            else:
                self._geometry.draw(batch, self._programs.get("model", shader or batch.model.shader), uniforms)

    def _present(
        self, frame: Frame, subject: Subject, targets: Targets, target: moderngl.Framebuffer, viewport: Viewport
    ) -> None:
        self.context.enable_only(moderngl.NOTHING)
        if targets.bloom:
            self._spread_glow(targets)
            texture_of(targets.bloom[0]).use(4)
        target.use()
        target.viewport, shown = viewport, uncovered(frame, viewport)
        is_jagged, view = (
            frame.models and not self.quality.samples,
            frame.camera.view_projection(viewport[2] / viewport[3]),
        )
        smoothed = uncovered(frame, viewport, subject.area(view, viewport)) if is_jagged else None
        if smoothed != shown:
            # Filtering is most of what this pass costs a processor, and pixel for pixel it changes nothing.
            picture, behind = texture_of(targets.resolved), {"backdrop": frame.backdrop, "cut_out": frame.cut_out}
            picture.filter = _UNFILTERED if targets.size == viewport[2:] else _FILTERED
            target.scissor = shown
            self._screen_pass("present", targets.resolved, glow=4, bloom=frame.bloom, **behind)
            picture.filter = _FILTERED
        if smoothed:
            target.scissor = smoothed
            self._screen_pass("smooth", targets.resolved)

    def _spread_glow(self, targets: Targets) -> None:
        """Blurs down through ever smaller pictures, then adds each back onto the next larger."""
        chain = [targets.resolved, *targets.bloom]
        for larger, smaller in itertools.pairwise(chain):
            smaller.use()
            self._screen_pass("blur", larger, first=larger is targets.resolved)
        self.context.enable(moderngl.BLEND)
        self.context.blend_func = moderngl.ONE, moderngl.ONE
        for smaller, larger in zip(chain[:1:-1], chain[-2:0:-1], strict=True):
            larger.use()
            self._screen_pass("blur", smaller, first=False)
        self.context.disable(moderngl.BLEND)

    def _screen_pass(self, shader: str, source: moderngl.Framebuffer, **uniforms: Any) -> None:
        program = self._programs.get("screen", shader)
        if shader not in self._screen_passes:
            self._screen_passes[shader] = self.context.vertex_array(program, [])
        texture_of(source).use(0)
        set_uniforms(program, uniforms | {"source": 0})
        self._screen_passes[shader].render(vertices=3)


def _in_view(batches: list[Batch], subject: Subject, view_projection: np.ndarray) -> list[Batch]:
    hidden = subject.hidden(view_projection)
    return [batch for batch in batches if batch.model not in hidden]


def _release_film(film: moderngl.Framebuffer | None) -> None:
    if film is not None:
        release(*film.color_attachments, film)
