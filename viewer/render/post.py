"""The passes that work on whole images, with the shaders in shaders/post.

Ambient occlusion and the scene's depth are made midway through a frame. Depth of field, bloom, tone mapping, the
backdrop and FXAA finish it.
"""

from itertools import pairwise
from typing import Any

import moderngl
from moderngl import Framebuffer

from viewer.render.background import BackgroundTexture
from viewer.render.opengl import ProgramCache, ShaderInputs, Uniforms, Viewport, release, set_uniforms
from viewer.render.quality import Quality
from viewer.render.targets import LINEAR, NEAREST, RenderTargets, colour_texture
from viewer.scene.frame import Frame

MAX_BLUR = 0.04  # picture heights across a circle of confusion; a wider one would show its samples
_FIRST_UNIT = 24  # of the texture units that these passes use, which are above those of the models' shaders


class PostProcessor:
    """Runs the passes over images."""

    def __init__(self, context: moderngl.Context, programs: ProgramCache, quality: Quality) -> None:
        self._context, self._programs, self._quality = context, programs, quality
        self.background = BackgroundTexture(context)
        self._arrays: dict[int, moderngl.VertexArray] = {}  # by program

    def find_occlusion(self, targets: RenderTargets, view: Uniforms) -> moderngl.Texture:
        """Ambient occlusion, from the depth prepass."""
        noisy, blurred = targets.occlusion
        self._context.enable_only(moderngl.NOTHING)
        self._run("occlusion", noisy, ShaderInputs(view), depths=targets.depth_prepass.depth_attachment)
        self._run("occlusion_blur", blurred, source=colour_texture(noisy))
        return colour_texture(blurred)

    def resolve_depth(self, targets: RenderTargets, view: Uniforms) -> moderngl.Texture:
        """The depth of what has been drawn so far."""
        self._context.enable_only(moderngl.NOTHING)
        self._run("depth_range", targets.depth_range, ShaderInputs(view), depths=targets.scene.depth_attachment)
        return colour_texture(targets.depth_range)

    def finish(
        self,
        frame: Frame,
        targets: RenderTargets,
        view: Uniforms,
        target: Framebuffer,
        viewport: Viewport,
        scene_area: Viewport,
        fxaa_area: Viewport | None,
    ) -> None:
        """Puts the scene in the `scene_area` of a viewport, and then redraws any `fxaa_area` with FXAA."""
        self._context.enable_only(moderngl.NOTHING)
        blur = defocus_blur(frame, self._quality)
        inputs = ShaderInputs(view) | self.background.inputs(frame, viewport[2:], blur)
        scene = colour_texture(targets.resolved)
        if self._quality.hdr:
            self._run("resolve", targets.resolved, inputs, source=colour_texture(targets.scene))
            inputs |= self._bloom(frame, targets)
            if blur:
                inputs |= self._defocus(frame, targets, view, blur)
        elif targets.resolved is not targets.scene:
            self._context.copy_framebuffer(targets.resolved, targets.scene)

        target.viewport = viewport
        if fxaa_area != scene_area:
            # Filtering is most of what this pass costs a software renderer, and at equal sizes it changes nothing.
            scene.filter = NEAREST if targets.size == viewport[2:] else LINEAR
            target.scissor = scene_area
            self._run("tonemap", target, inputs, source=scene)
            scene.filter = LINEAR
        if fxaa_area:
            target.scissor = fxaa_area
            self._run("fxaa", target, inputs, source=scene)

    def crossfade(self, picture: Framebuffer, target: Framebuffer, viewport: Viewport, opacity: float) -> None:
        """Blends a finished picture over what is in the target."""
        target.viewport = target.scissor = viewport
        self._context.enable_only(moderngl.BLEND)
        self._context.blend_func = moderngl.SRC_ALPHA, moderngl.ONE_MINUS_SRC_ALPHA
        self._run("crossfade", target, source=colour_texture(picture), opacity=opacity)

    def release(self) -> None:
        release(*self._arrays.values(), self.background)

    def _bloom(self, frame: Frame, targets: RenderTargets) -> ShaderInputs:
        """Blurs the bright parts down through ever smaller targets, then adds each back onto the next larger."""
        source = glare = colour_texture(targets.resolved, 1)
        for level in targets.bloom:
            self._run("bloom", level, source=source)
            source = colour_texture(level)
        self._context.enable(moderngl.BLEND)
        self._context.blend_func = moderngl.ONE, moderngl.ONE
        for smaller, larger in pairwise(reversed(targets.bloom)):
            self._run("bloom", larger, source=colour_texture(smaller))
        self._context.disable(moderngl.BLEND)
        return ShaderInputs(
            {"glare": glare, "bloom_map": colour_texture(targets.bloom[0]), "bloom_strength": frame.bloom}
        )

    def _defocus(self, frame: Frame, targets: RenderTargets, view: Uniforms, blur: float) -> ShaderInputs:
        """Blurs the scene at half size, for the last pass to mix in."""
        assert frame.depth_of_field is not None
        focus_depth = max(float(view["view_projection"][3] @ (*frame.depth_of_field.focus, 1)), view["near_plane"])
        lens = {"focus_depth": focus_depth, "blur_radius": blur * targets.size[1] / 2}
        inputs = ShaderInputs({**lens, "scene_depth": colour_texture(targets.depth_range)}, frozenset({"USE_DEFOCUS"}))
        halved, blurred = targets.defocus
        self._run("defocus_prepare", halved, inputs, source=colour_texture(targets.resolved))
        self._run("defocus_gather", blurred, inputs, source=colour_texture(halved), radii=colour_texture(halved, 1))
        return inputs | ShaderInputs({"defocused": colour_texture(blurred), "defocus_veil": colour_texture(blurred, 1)})

    def _run(self, shader: str, target: Framebuffer, inputs: ShaderInputs | None = None, **more: Any) -> None:
        """Runs a shader over a target, with `more` uniforms. A uniform that is a texture gets a unit of its own."""
        inputs = inputs or ShaderInputs({})
        program, uniforms = self._programs.get("fullscreen", shader, inputs.features), {**inputs.uniforms, **more}
        textures = [name for name, value in uniforms.items() if isinstance(value, moderngl.Texture)]
        for unit, name in enumerate(textures, _FIRST_UNIT):
            uniforms[name].use(unit)
            uniforms[name] = unit
        set_uniforms(program, uniforms)
        if program.glo not in self._arrays:
            self._arrays[program.glo] = self._context.vertex_array(program, [])
        target.use()
        self._arrays[program.glo].render(vertices=3)


def defocus_blur(frame: Frame, quality: Quality) -> float:
    """The circle of confusion at infinity, in picture heights, or 0 if the frame is drawn with no depth of field."""
    return min(max(frame.depth_of_field.blur, 0.0), MAX_BLUR) if frame.depth_of_field and quality.hdr else 0.0
