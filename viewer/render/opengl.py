"""Thin helpers over moderngl: contexts, compiled programs, uniforms, and releasing objects."""

import sys
from collections.abc import Mapping
from typing import Any

import moderngl
import numpy as np

from viewer.errors import UserError
from viewer.render.glsl import UserShader, shader_lines

OPENGL_ADVICE = "Update the graphics driver. On Debian or Ubuntu: sudo apt install libegl1 libgl1 libgl1-mesa-dri"
BLEND_OVER: Any = (moderngl.SRC_ALPHA, moderngl.ONE_MINUS_SRC_ALPHA, moderngl.ONE, moderngl.ONE_MINUS_SRC_ALPHA)
"""The "over" operator for a source with straight alpha. The target's alpha accumulates the total coverage."""
_SOFTWARE_RENDERERS = ("llvmpipe", "softpipe", "swiftshader", "software", "basic render")

Uniforms = Mapping[str, Any]
Size = tuple[int, int]  # pixels: width, height
Viewport = tuple[int, int, int, int]  # pixels: left, bottom, width, height


def headless_context() -> moderngl.Context:
    """Creates an OpenGL 3.3 context that needs no display. On Linux it comes from EGL."""
    try:
        options = {"backend": "egl", "libgl": "libGL.so.1", "libegl": "libEGL.so.1"} if sys.platform == "linux" else {}
        return moderngl.create_context(330, standalone=True, **options)  # type: ignore[arg-type]
    except Exception as error:  # the library raises the bare class
        raise UserError(f"OpenGL 3.3 is not available ({error}). {OPENGL_ADVICE}") from None


def is_software(context: moderngl.Context) -> bool:
    """Whether the context renders on the CPU."""
    return any(name in context.info["GL_RENDERER"].lower() for name in _SOFTWARE_RENDERERS)


def release(*resources: Any) -> None:
    """Releases each resource that is not None. OpenGL objects are not garbage collected."""
    for resource in resources:
        if resource is not None:
            resource.release()


def shader_header(defines: Mapping[str, int]) -> str:
    """The `#version` and `#define` lines that go above every shader."""
    return "#version 330 core\n" + "".join(f"#define {name} {value}\n" for name, value in defines.items())


class ProgramCache:
    """Compiles each pair of a vertex and a fragment shader once, when it is first asked for."""

    def __init__(self, context: moderngl.Context, defines: Mapping[str, int]) -> None:
        self._context = context
        self._header = shader_header(defines)
        self._programs: dict[tuple[str, str], moderngl.Program] = {}

    def get(self, vertex: str, fragment: str) -> moderngl.Program:
        """The program of two shaders, named without their suffixes. An error in a user's shader is a `CodeError`."""
        if (vertex, fragment) not in self._programs:
            stages = shader_lines(vertex, ".vert"), shader_lines(fragment, ".frag")
            sources = [self._header + "".join(f"{line.text}\n" for line in lines) for lines in stages]
            try:
                self._programs[vertex, fragment] = self._context.program(sources[0], sources[1])
            except moderngl.Error as error:
                if isinstance(fragment, UserShader):
                    raise fragment.locate_error(str(error), self._header.count("\n")) from None
                raise
        return self._programs[vertex, fragment]

    def release(self) -> None:
        release(*self._programs.values())


def set_uniforms(program: moderngl.Program, values: Uniforms) -> None:
    """Sets those of the uniforms that the program uses and that have changed. An array is a row-major matrix."""
    if program.extra is None:  # its uniforms, and the value that each was last given
        program.extra = {name: program[name] for name in program if isinstance(program[name], moderngl.Uniform)}, {}
    uniforms, last_values = program.extra
    for name in uniforms.keys() & values.keys():
        value = values[name]
        value = value.T.astype("f4").tobytes() if isinstance(value, np.ndarray) else value
        if last_values.get(name) != value:
            last_values[name] = value
            try:
                if isinstance(value, bytes):
                    uniforms[name].write(value)
                else:
                    uniforms[name].value = value
            except Exception as error:  # moderngl passes on whatever its packing raised
                raise ValueError(f"the uniform {name} is of another type or size in the shader ({error})") from error
