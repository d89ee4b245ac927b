"""Runs `beatstage ARGUMENTS...`, and notes in BEATSTAGE_HOME/gl how many OpenGL objects outlive each scene.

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

CONSTRUCTORS = "buffer texture depth_texture renderbuffer depth_renderbuffer framebuffer program _vertex_array sampler"
live_objects: list[Any] = []
release_meshes = Renderer.release_meshes


def with_counting(make: Callable[..., Any]) -> Callable[..., Any]:
    def make_and_count(*arguments: Any, **options: Any) -> Any:
        live_objects.append(gl_object := make(*arguments, **options))
        return gl_object

    return make_and_count


def release_and_count(renderer: Renderer) -> None:
    release_meshes(renderer)
    live_objects[:] = [
        gl_object for gl_object in live_objects if not isinstance(gl_object.mglo, moderngl.InvalidObject)
    ]
    with Path(os.environ["BEATSTAGE_HOME"], "gl").open("a") as file:
        print(time.time(), len(live_objects), file=file)


for name in CONSTRUCTORS.split():
    setattr(moderngl.Context, name, with_counting(getattr(moderngl.Context, name)))
Renderer.release_meshes = release_and_count

if __name__ == "__main__":
    from main import main

    sys.exit(main())
