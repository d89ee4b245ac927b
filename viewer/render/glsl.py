"""GLSL files with their includes filled in, each line of which knows where it was written."""

import re
import zlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from viewer.errors import CodeError, quoted
from viewer.storage.folders import SHADERS

STAGES = (".vert", ".frag")
_INCLUDE = re.compile(r'\s*#\s*include\s*"([^"]+)"\s*(//.*)?')
_VERSION = re.compile(r"\s*#\s*version\b.*")
# Drivers write "0:12(5): error: ...", "0(12) : error C1008: ..." or "ERROR: 0:12: ...".
_COMPLAINT = re.compile(r"^(?:ERROR: )?\d+[:(](\d+)(?:\(\d+\)|\))? ?: (?!warning)(?:error[ \w]*: )?(.+)", re.MULTILINE)


@dataclass(frozen=True)
class Line:
    text: str
    file: Path | None = None  # the user's. A line of ours has the place of the #include that brought it in.
    number: int | None = None


class OwnShader(str):
    """Stands for a shader of the user's wherever one of ours is named. The name changes whenever its text does."""

    stages: dict[str, list[Line]]  # by suffix
    file: Path

    @classmethod
    def read(cls, stem: Path, read_own: Callable[[Path], str | None]) -> Self | None:
        """`read_own` gives None for a file that is not there, and so does this if there is no STEM.frag."""
        files = {suffix: stem.with_name(stem.name + suffix) for suffix in STAGES}
        texts = {suffix: text for suffix, file in files.items() if (text := read_own(file)) is not None}
        if ".frag" not in texts:
            return None
        stages = {suffix: list(_own_lines(files[suffix], text, read_own, set())) for suffix, text in texts.items()}
        shader = cls(f"{stem.name} {zlib.crc32(repr(stages).encode()):08x}")
        shader.stages, shader.file = stages, files[".frag"]
        return shader

    def blame(self, log: str, header_lines: int) -> CodeError:
        """The first error in a driver's `log` about this shader, which was compiled below so many other lines."""
        lines = self.stages.get(".vert" if "vertex_shader" in log else ".frag", [])
        if lines and (match := _COMPLAINT.search(log)):
            line = lines[min(max(int(match[1]) - header_lines, 1), len(lines)) - 1]
            return CodeError(line.file or self.file, match[2].strip(), line.number)
        return CodeError(self.file, " ".join(log.split()))


def shader_lines(name: str, suffix: str) -> list[Line]:
    return name.stages[suffix] if isinstance(name, OwnShader) else list(_our_lines(name + suffix, set()))


def _our_lines(name: str, seen: set[str | Path]) -> Iterator[Line]:
    """A file that has been `seen` gives nothing, so that it does no harm to include one twice."""
    if name not in seen:
        seen.add(name)
        for text in (SHADERS / name).read_text(encoding="utf-8").splitlines():
            yield from _our_lines(match[1], seen) if (match := _INCLUDE.fullmatch(text)) else [Line(text)]


def _own_lines(
    file: Path, source: str, read_own: Callable[[Path], str | None], seen: set[str | Path]
) -> Iterator[Line]:
    """An include is looked for beside `file`, and then among ours."""
    if (identity := file.resolve()) in seen:
        return
    seen.add(identity)
    for number, text in enumerate(re.split(r"\r\n?|\n", source), 1):
        if not (match := _INCLUDE.fullmatch(text)):
            yield Line("" if _VERSION.fullmatch(text) else text, file, number)
        elif (included := read_own(beside := file.parent / match[1])) is not None and beside != file:
            yield from _own_lines(beside, included, read_own, seen)
        elif (SHADERS / match[1]).is_file():
            yield from (Line(line.text, file, number) for line in _our_lines(match[1], seen))
        else:
            raise CodeError(file, f"there is no {quoted(match[1])} beside this file or among Beatstage's.", number)
