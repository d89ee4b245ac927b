"""`beatstage ARGUMENTS...`, noting in BEATSTAGE_HOME/gl how many OpenGL objects outlive each scene.

A spawned process imports its parent's main module, so the counting reaches the process that draws.
"""

import os
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import moderngl

from viewer.render.renderer import Renderer

MAKERS = "buffer texture depth_texture renderbuffer depth_renderbuffer framebuffer program _vertex_array sampler"
living: list[Any] = []
release_meshes = Renderer.release_meshes


def counted(make: Callable[..., Any]) -> Callable[..., Any]:
    def make_and_count(*arguments: Any, **options: Any) -> Any:
        living.append(made := make(*arguments, **options))
        return made

    return make_and_count


def release_and_count(renderer: Renderer) -> None:
    release_meshes(renderer)
    living[:] = [each for each in living if not isinstance(each.mglo, moderngl.InvalidObject)]
    with Path(os.environ["BEATSTAGE_HOME"], "gl").open("a") as file:
        print(time.time(), len(living), file=file)


for name in MAKERS.split():
    setattr(moderngl.Context, name, counted(getattr(moderngl.Context, name)))
Renderer.release_meshes = release_and_count

if __name__ == "__main__":
    from main import main

    sys.exit(main())
