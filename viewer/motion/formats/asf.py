"""Reads ASF, the skeleton half of Acclaim's format. Each bone becomes a joint at the bone's start."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from viewer.errors import file_error, quote
from viewer.math import quaternions as quat
from viewer.motion.formats.source import check_hierarchy, parse_numbers
from viewer.motion.skeleton import NO_PARENT, Skeleton
from viewer.storage.files import MEGABYTE, read_text

MAX_BYTES = 5 * MEGABYTE
INCH = 0.0254
FREEDOMS = {"tx", "ty", "tz", "rx", "ry", "rz", "l"}

Line = tuple[int, list[str]]  # its number and its words


@dataclass(frozen=True)
class Bone:
    name: str
    span: np.ndarray  # (3,) from its start to its end, at rest
    axes: np.ndarray  # (4,) the frame in which the AMC gives its values
    freedoms: tuple[str, ...]


@dataclass(frozen=True)
class Asf:
    skeleton: Skeleton
    bones: tuple[Bone, ...]  # in the skeleton's order
    unit: float  # metres
    angle_unit: float  # radians


def fixed_axis_rotation(radians: np.ndarray, order: str) -> np.ndarray:
    """Acclaim turns about fixed axes, which is the same as about moving axes in reverse."""
    return quat.from_euler(radians[..., ::-1], order[::-1].upper())


def word_lines(text: str, first: int = 1) -> Iterator[Line]:
    for number, line in enumerate(text.splitlines(), first):
        if words := line.partition("#")[0].split():
            yield number, words


class _Block:
    """Lines that each start with a keyword: the units, the root or one bone."""

    def __init__(self, path: Path, line: int, lines: list[Line]) -> None:
        self.path, self.line = path, line
        self.entries = {words[0].lower(): (number, words[1:]) for number, words in lines}

    def entry(self, key: str, default: str | None = None) -> Line:
        if key in self.entries and self.entries[key][1]:
            return self.entries[key]
        if default is None:
            raise file_error(self.path, f"this block has no '{key}'. Add it, or copy the file again.", self.line)
        return self.line, default.split()

    def numbers(self, key: str, count: int, default: str | None = None) -> np.ndarray:
        line, words = self.entry(key, default)
        return np.array(parse_numbers(words[:count], count, self.path, line), np.float32)

    def freedoms(self, key: str) -> tuple[str, ...]:
        line, words = self.entry(key, "")
        freedoms = tuple(word.lower() for word in words)
        if not FREEDOMS.issuperset(freedoms):
            raise file_error(self.path, f"cannot read {quote(' '.join(words))}. Use tx ty tz rx ry rz l.", line)
        return freedoms

    def axes(self, angles_key: str, angle_unit: float) -> np.ndarray:
        line, words = self.entry("axis", "XYZ")
        order = words[-1].upper() if words[-1].isalpha() else "XYZ"
        if sorted(order) != list("XYZ"):
            raise file_error(self.path, f"{quote(order)} is no order of axes. Use one such as XYZ.", line)
        angles = self.numbers(angles_key, 3, "0 0 0")[["XYZ".index(axis) for axis in order]]
        return fixed_axis_rotation(angles * angle_unit, order)


def read_asf(path: Path) -> Asf:
    sections = _sections(path)
    units = _Block(path, *sections.get(":units", (1, [])))
    angle_unit = 1.0 if units.entry("angle", "deg")[1][0].lower().startswith("rad") else np.pi / 180
    per_inch = float(units.numbers("length", 1, "1")[0])
    if per_inch <= 0:
        raise file_error(path, "the length unit must be above zero. CMU's is 0.45.", units.entry("length")[0])

    root = _Block(path, *sections[":root"])
    bones = {"root": Bone("root", 0 * quat.X, root.axes("orientation", angle_unit), root.freedoms("order"))}
    for block in _bone_blocks(path, sections[":bonedata"][1]):
        name = block.entry("name")[1][0]
        span = quat.normalise(block.numbers("direction", 3)) * block.numbers("length", 1)
        bones[name.lower()] = Bone(name, span, block.axes("axis", angle_unit), block.freedoms("dof"))
        check_hierarchy(len(bones), 0, path, block.line)

    ordered, parents = _depth_first(bones, path, *sections[":hierarchy"])
    offsets = np.array([ordered[parent].span for parent in parents])
    offsets[0] = root.numbers("position", 3, "0 0 0")
    leaves = np.setdiff1d(np.arange(len(ordered)), parents)
    tips = np.array([ordered[leaf].span for leaf in leaves])
    skeleton = Skeleton(tuple(bone.name for bone in ordered), np.array(parents), offsets, leaves, tips)
    return Asf(skeleton, tuple(ordered), INCH / per_inch, angle_unit)


def _sections(path: Path) -> dict[str, tuple[int, list[Line]]]:
    sections: dict[str, tuple[int, list[Line]]] = {}
    current: list[Line] = []
    number = 1
    for number, words in word_lines(read_text(path, MAX_BYTES)):
        if words[0].startswith(":"):
            sections[words[0].lower()] = (number, current := [])
        else:
            current.append((number, words))
    for name in (":root", ":bonedata", ":hierarchy"):
        if name not in sections:
            raise file_error(path, f"the file ends with no {name} section. Check that it is a whole ASF.", number)
    return sections


def _bone_blocks(path: Path, lines: list[Line]) -> Iterator[_Block]:
    starts = [index for index, (_, words) in enumerate(lines) if words[0].lower() == "begin"]
    for start, end in zip(starts, [*starts[1:], len(lines)], strict=False):
        yield _Block(path, lines[start][0], lines[start:end])


def _depth_first(bones: dict[str, Bone], path: Path, heading: int, lines: list[Line]) -> tuple[list[Bone], list[int]]:
    children: dict[str, list[str]] = {name: [] for name in bones}
    placed = {"root"}
    for number, words in lines:
        parent, *names = (word.lower() for word in words)
        for name in names:
            if parent not in bones or name not in bones or name in placed:
                problem = f"{quote(name)} cannot hang from {quote(parent)}"
                raise file_error(path, f"{problem}. Each bone must be defined, and have one parent.", number)
            placed.add(name)
            children[parent].append(name)
    ordered: list[Bone] = []
    parents: list[int] = []

    def visit(name: str, parent: int, depth: int) -> None:
        check_hierarchy(len(bones), depth, path, heading)
        index = len(ordered)
        ordered.append(bones[name])
        parents.append(parent)
        for child in children[name]:
            visit(child, index, depth + 1)

    visit("root", NO_PARENT, 1)
    if loose := sorted(bones.keys() - {bone.name.lower() for bone in ordered}):
        problem = f"the hierarchy does not join {quote(loose[0])} to the root"
        raise file_error(path, f"{problem}. Add it, or copy the file again.", heading)
    return ordered, parents
