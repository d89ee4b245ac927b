"""The off-screen framebuffers that a frame passes through."""

from contextlib import ExitStack
from functools import cached_property
from typing import Any, NamedTuple

import moderngl
from moderngl import Framebuffer

from viewer.render.lights import LAMP_SHADOW_SIZE
from viewer.render.opengl import Size
from viewer.render.quality import Quality

BLOOM_LEVELS = 5  # each half the size of the last
LINEAR, NEAREST = (moderngl.LINEAR, moderngl.LINEAR), (moderngl.NEAREST, moderngl.NEAREST)


class ShadowMap(NamedTuple):
    """A depth target, and the two ways in which shaders sample it."""

    target: Framebuffer
    compare: moderngl.Sampler
    depths: moderngl.Sampler


class RenderTargets:
    """The framebuffers for one size and quality. Each is made when a frame first needs it."""

    def __init__(self, context: moderngl.Context, size: Size, quality: Quality) -> None:
        self.size, self._context, self._quality = size, context, quality
        self._half_size = (size[0] + 1) // 2, (size[1] + 1) // 2
        self._resources = ExitStack()

    @cached_property
    def scene(self) -> Framebuffer:
        """What models are drawn into: linear light with HDR, and otherwise sRGB."""
        if not (samples := multisamples(self._context, self._quality)):
            return self._framebuffer(self.size, "f1", depth=self._own(self._context.depth_renderbuffer(self.size)))
        colour = self._context.texture(self.size, 4, samples=samples, dtype="f2" if self._quality.hdr else "f1")
        depth = self._context.depth_texture(self.size, samples=samples)
        return self._own(self._context.framebuffer(self._own(colour), self._own(depth)))

    @cached_property
    def resolved(self) -> Framebuffer:
        """The scene with one sample to a pixel and, with HDR, the light that blooms."""
        if not self._quality.samples:
            return self.scene
        return self._framebuffer(self.size, "f2", "f2") if self._quality.hdr else self._framebuffer(self.size, "f1")

    @cached_property
    def key_shadow(self) -> ShadowMap:
        return self._shadow_map((self._quality.shadow_size, self._quality.shadow_size))

    @cached_property
    def lamp_shadows(self) -> ShadowMap:
        """A tile for each spot light that may cast a shadow, side by side."""
        return self._shadow_map((self._quality.lamp_shadows * LAMP_SHADOW_SIZE, LAMP_SHADOW_SIZE))

    @cached_property
    def reflection(self) -> Framebuffer:
        return self._framebuffer(
            self._half_size, "f2", depth=self._own(self._context.depth_renderbuffer(self._half_size))
        )

    @cached_property
    def depth_prepass(self) -> Framebuffer:
        """The depth from which ambient occlusion is found, at half size."""
        return self._depth_target(self._half_size)

    @cached_property
    def occlusion(self) -> list[Framebuffer]:
        """Ambient occlusion at half size, before and after its blur."""
        return [self._framebuffer(self._half_size, "f2") for _ in range(2)]

    @cached_property
    def depth_range(self) -> Framebuffer:
        """The scene's depth in metres, for beams, soft particles and depth of field."""
        target = self._framebuffer(self.size, "f2")
        colour_texture(target).filter = NEAREST
        return target

    @cached_property
    def defocus(self) -> list[Framebuffer]:
        """The scene at half size, before and after depth of field, each with a second image that goes with it."""
        return [self._framebuffer(self._half_size, "f2", "f2") for _ in range(2)]

    @cached_property
    def bloom(self) -> list[Framebuffer]:
        width, height = self.size
        levels = range(1, BLOOM_LEVELS + 1)
        return [self._framebuffer((max(1, width >> level), max(1, height >> level)), "f2") for level in levels]

    def release(self) -> None:
        self._resources.close()

    def _own(self, resource: Any) -> Any:
        """Returns a resource, which will be released with the targets."""
        self._resources.callback(resource.release)
        return resource

    def _framebuffer(self, size: Size, *dtypes: str, depth: moderngl.Renderbuffer | None = None) -> Framebuffer:
        """A framebuffer with an RGBA texture of each type."""
        textures = [self._own(self._context.texture(size, 4, dtype=dtype)) for dtype in dtypes]
        for texture in textures:
            texture.repeat_x = texture.repeat_y = False
        return self._own(self._context.framebuffer(textures, depth))

    def _depth_target(self, size: Size) -> Framebuffer:
        depths = self._own(self._context.depth_texture(size))
        depths.compare_func = ""
        # OpenGL 3.3 wants an image behind the read buffer, and moderngl cannot set that to none.
        target = self._own(self._context.framebuffer(self._own(self._context.renderbuffer(size, components=1)), depths))
        target.color_mask = (False, False, False, False)
        return target

    def _shadow_map(self, size: Size) -> ShadowMap:
        target = self._depth_target(size)
        clamped: dict[str, Any] = {"repeat_x": False, "repeat_y": False, "texture": target.depth_attachment}
        compare = self._own(self._context.sampler(compare_func="<=", **clamped))
        return ShadowMap(target, compare, self._own(self._context.sampler(filter=NEAREST, **clamped)))


def multisamples(context: moderngl.Context, quality: Quality) -> int:
    """The samples in a pixel of the scene: as many of the quality's as the driver's textures can have."""
    return min(
        quality.samples, context.info["GL_MAX_COLOR_TEXTURE_SAMPLES"], context.info["GL_MAX_DEPTH_TEXTURE_SAMPLES"]
    )


def colour_texture(framebuffer: Framebuffer, index: int = 0) -> moderngl.Texture:
    texture = framebuffer.color_attachments[index]
    assert isinstance(texture, moderngl.Texture)
    return texture
