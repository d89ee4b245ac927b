"""The off-screen pictures that one frame passes through."""

from contextlib import ExitStack
from typing import Any

import moderngl

from viewer.render.quality import Quality

BLOOM_LEVELS = 5
Size = tuple[int, int]


class Targets:
    def __init__(self, context: moderngl.Context, size: Size, quality: Quality) -> None:
        self.size, self._context = size, context
        self._owned = ExitStack()
        dtype, samples = "f2" if quality.hdr else "f1", min(quality.samples, context.max_samples)
        if samples:
            colour = self._own(context.renderbuffer(size, samples=samples, dtype=dtype))
            self.scene = self._own(context.framebuffer(colour, self._depth(size, samples)))
            self.resolved = self._picture(size, dtype)
        else:
            self.scene = self.resolved = self._picture(size, dtype, self._depth(size, 0))

        depths = self._own(context.depth_texture((quality.shadow_size, quality.shadow_size)))
        # OpenGL 3.3 wants an image behind the read buffer, and moderngl cannot set that to none.
        unused = self._own(context.renderbuffer(depths.size, components=1))
        self.shadow = self._own(context.framebuffer(unused, depths))
        self.shadow.color_mask = (False, False, False, False)
        clamped: dict[str, Any] = {"repeat_x": False, "repeat_y": False, "texture": depths}
        self.shadow_test = self._own(context.sampler(compare_func="<=", **clamped))
        self.shadow_depths = self._own(context.sampler(filter=(moderngl.NEAREST, moderngl.NEAREST), **clamped))

        halved = [(max(1, size[0] >> level), max(1, size[1] >> level)) for level in range(1, BLOOM_LEVELS + 1)]
        self.bloom = [self._picture(each, "f2") for each in halved] if quality.hdr else []
        self.reflection = self._picture(halved[0], "f2", self._depth(halved[0], 0)) if quality.hdr else None

    def release(self) -> None:
        self._owned.close()

    def _own(self, resource: Any) -> Any:
        self._owned.callback(resource.release)
        return resource

    def _depth(self, size: Size, samples: int) -> moderngl.Renderbuffer:
        return self._own(self._context.depth_renderbuffer(size, samples=samples))

    def _picture(self, size: Size, dtype: str, depth: moderngl.Renderbuffer | None = None) -> moderngl.Framebuffer:
        texture = self._own(self._context.texture(size, 4, dtype=dtype))
        texture.repeat_x = texture.repeat_y = False
        return self._own(self._context.framebuffer(texture, depth))


def texture_of(framebuffer: moderngl.Framebuffer) -> moderngl.Texture:
    texture = framebuffer.color_attachments[0]
    assert isinstance(texture, moderngl.Texture)
    return texture
