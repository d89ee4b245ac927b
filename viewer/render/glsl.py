"""Loads GLSL source: finds shaders by name, expands `#include`, and traces a compiler's errors to a user's lines.

A built-in shader or include is named by its bare file name, which is unique across the folders of shaders/.
"""

import re
import zlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Self

from viewer.errors import CodeError, quote
from viewer.storage.folders import SHADERS

STAGES = (".vert", ".frag")
_INCLUDE = re.compile(r'\s*#\s*include\s*"([^"]+)"\s*(//.*)?')
_VERSION = re.compile(r"\s*#\s*version\b.*")
# Drivers write "0:12(5): error: ...", "0(12) : error C1008: ..." or "ERROR: 0:12: ...".
_LOG_ERROR = re.compile(r"^(?:ERROR: )?\d+[:(](\d+)(?:\(\d+\)|\))? ?: (?!warning)(?:error[ \w]*: )?(.+)", re.MULTILINE)

ReadText = Callable[[Path], str | None]  # reads a user's file, or gives None if there is none


@dataclass(frozen=True)
class SourceLine:
    """A line of GLSL, and where it is in the user's files. A built-in line has the place of the user's `#include`."""

    text: str
    file: Path | None = None
    number: int | None = None


class UserShader(str):
    """A user's shader, which can stand wherever a built-in one's name does. The string changes with its source."""

    stages: dict[str, list[SourceLine]]  # by suffix
    file: Path

    @classmethod
    def read(cls, stem: Path, read_text: ReadText) -> Self | None:
        """Reads STEM.frag and any STEM.vert, with their includes. Returns None if there is no STEM.frag."""
        files = {suffix: stem.with_name(stem.name + suffix) for suffix in STAGES}
        texts = {suffix: text for suffix, file in files.items() if (text := read_text(file)) is not None}
        if ".frag" not in texts:
            return None
        stages = {suffix: list(_user_lines(files[suffix], text, read_text, set())) for suffix, text in texts.items()}
        shader = cls(f"{stem.name} {zlib.crc32(repr(stages).encode()):08x}")
        shader.stages, shader.file = stages, files[".frag"]
        return shader

    def locate_error(self, log: str, header_lines: int) -> CodeError:
        """The first error in the driver's `log`, at the user's file and line. `header_lines` went above the source."""
        lines = self.stages.get(".vert" if "vertex_shader" in log else ".frag", [])
        if lines and (match := _LOG_ERROR.search(log)):
            line = lines[min(max(int(match[1]) - header_lines, 1), len(lines)) - 1]
            return CodeError(line.file or self.file, match[2].strip(), line.number)
        return CodeError(self.file, " ".join(log.split()))


@cache
def built_in_shaders() -> dict[str, Path]:
    """The path of every built-in shader and include, by file name."""
    return {path.name: path for path in SHADERS.rglob("*.*")}


def shader_lines(name: str, suffix: str) -> list[SourceLine]:
    """The source of one stage of a built-in or a user's shader, with its includes expanded."""
    return name.stages[suffix] if isinstance(name, UserShader) else list(_built_in_lines(name + suffix, set()))


def _built_in_lines(name: str, included: set[str | Path]) -> Iterator[SourceLine]:
    """Expands a built-in file. One that is already `included` gives nothing, so including it twice does no harm."""
    if name not in included:
        included.add(name)
        for text in built_in_shaders()[name].read_text(encoding="utf-8").splitlines():
            match = _INCLUDE.fullmatch(text)
            yield from _built_in_lines(match[1], included) if match else [SourceLine(text)]


def _user_lines(file: Path, source: str, read_text: ReadText, included: set[str | Path]) -> Iterator[SourceLine]:
    """Expands a user's file, and blanks its `#version`. Includes are sought beside it, then among the built-in ones."""
    if (resolved := file.resolve()) in included:
        return
    included.add(resolved)
    for number, text in enumerate(re.split(r"\r\n?|\n", source), 1):
        if not (match := _INCLUDE.fullmatch(text)):
            yield SourceLine("" if _VERSION.fullmatch(text) else text, file, number)
        elif (sibling_source := read_text(sibling := file.parent / match[1])) is not None and sibling != file:
            yield from _user_lines(sibling, sibling_source, read_text, included)
        elif match[1] in built_in_shaders():
            yield from (SourceLine(line.text, file, number) for line in _built_in_lines(match[1], included))
        else:
            raise CodeError(file, f"there is no {quote(match[1])} beside this file or among Beatstage's.", number)
