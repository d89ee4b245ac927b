"""Compiles shaders, ours and the user's, once each."""

from collections.abc import Mapping
from typing import Any

import moderngl
import numpy as np

from viewer.render.glsl import OwnShader, shader_lines


def header(defines: Mapping[str, int]) -> str:
    """The lines that go above every shader."""
    return "#version 330 core\n" + "".join(f"#define {name} {value}\n" for name, value in defines.items())


class Programs:
    def __init__(self, context: moderngl.Context, defines: Mapping[str, int]) -> None:
        self._context = context
        self._header = header(defines)
        self._compiled: dict[tuple[str, str], moderngl.Program] = {}

    def get(self, vertex: str, fragment: str) -> moderngl.Program:
        if (vertex, fragment) not in self._compiled:
            stages = shader_lines(vertex, ".vert"), shader_lines(fragment, ".frag")
            first, second = (self._header + "".join(f"{line.text}\n" for line in lines) for lines in stages)
            try:
                self._compiled[vertex, fragment] = self._context.program(first, second)
            except moderngl.Error as error:
                if isinstance(fragment, OwnShader):
                    raise fragment.blame(str(error), self._header.count("\n")) from None
                raise
        return self._compiled[vertex, fragment]

    def release(self) -> None:
        for program in self._compiled.values():
            program.release()


def set_uniforms(program: moderngl.Program, values: Mapping[str, Any]) -> None:
    """Sets those that the program uses. Matrices are given by rows, as numpy has them."""
    if program.extra is None:  # its uniforms, and the value that each was last given
        program.extra = {name: program[name] for name in program if isinstance(program[name], moderngl.Uniform)}, {}
    uniforms, given = program.extra
    for name in uniforms.keys() & values.keys():
        value = values[name]
        value = value.T.astype("f4").tobytes() if isinstance(value, np.ndarray) else value
        if given.get(name) != value:
            given[name] = value
            try:
                if isinstance(value, bytes):
                    uniforms[name].write(value)
                else:
                    uniforms[name].value = value
            except Exception as error:  # moderngl lets out whatever its packing raised
                raise ValueError(f"the uniform {name} is of another type or size in the shader ({error})") from error
