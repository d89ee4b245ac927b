"""Compiles the files in shaders/, once each."""

import re
from collections.abc import Mapping
from importlib import resources
from typing import Any

import moderngl
import numpy as np

_INCLUDE = re.compile(r'^#include "(.+)"$', re.MULTILINE)


class Programs:
    def __init__(self, context: moderngl.Context, defines: Mapping[str, int]) -> None:
        self._context = context
        self._header = "#version 330 core\n" + "".join(f"#define {name} {value}\n" for name, value in defines.items())
        self._compiled: dict[tuple[str, str], moderngl.Program] = {}

    def get(self, vertex: str, fragment: str) -> moderngl.Program:
        if (vertex, fragment) not in self._compiled:
            first, second = (self._header + _source(name) for name in (f"{vertex}.vert", f"{fragment}.frag"))
            self._compiled[vertex, fragment] = self._context.program(first, second)
        return self._compiled[vertex, fragment]

    def release(self) -> None:
        for program in self._compiled.values():
            program.release()


def _source(name: str) -> str:
    text = resources.files("shaders").joinpath(name).read_text(encoding="utf-8")
    return _INCLUDE.sub(lambda match: _source(match[1]), text)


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
            if isinstance(value, bytes):
                uniforms[name].write(value)
            else:
                uniforms[name].value = value
