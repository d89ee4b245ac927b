"""Reads Acclaim's pair of formats: ASF for the skeleton, and AMC for its motion.

An ASF gives each bone a direction, a length, its own axes and its degrees of freedom. An AMC has numbered frames, each
with a line of values for every bone. Each bone becomes a joint at the bone's start.
"""

import logging
import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import accumulate, pairwise
from pathlib import Path

import numpy as np

from viewer.errors import UserError, file_error, file_message, quote
from viewer.math import quaternions as quat
from viewer.motion.clip import Clip
from viewer.motion.conventions import UNITS
from viewer.motion.formats import motion_file
from viewer.motion.formats.motion_file import ChannelLayout, MotionFile, check_hierarchy, parse_numbers
from viewer.motion.skeleton import NO_PARENT, Skeleton
from viewer.storage.files import MEGABYTE, read_text

log = logging.getLogger(__name__)

FPS = 120.0  # the format states none; this is the CMU database's
MAX_ASF_BYTES = 5 * MEGABYTE
DOFS = {"tx", "ty", "tz", "rx", "ry", "rz", "l"}  # the degrees of freedom that a bone may have
_FRAME_NUMBER = re.compile(r"^[^\S\n]*\d+[^\S\n]*(?:#|$)", re.MULTILINE)

_Line = tuple[int, list[str]]  # a line's number and its words
_Frame = tuple[int, str]  # the number of a frame's first line, and its text


@dataclass(frozen=True)
class _Bone:
    """One bone of an ASF, or its root."""

    name: str
    vector: np.ndarray  # (3,) from its start to its end, at rest
    axes: np.ndarray  # (4,) the rotation of the space in which the AMC gives its values
    dofs: tuple[str, ...]  # degrees of freedom, in the order of its values


@dataclass(frozen=True)
class _Asf:
    """The contents of an ASF."""

    skeleton: Skeleton
    bones: tuple[_Bone, ...]  # in the skeleton's order
    unit: float  # metres in a unit of length
    angle_unit: float  # radians in a unit of angle


def read_amc(path: Path) -> MotionFile:
    """Reads an AMC, on the ASF skeleton that lies beside it."""
    header, frames = _split_frames(read_text(path, motion_file.MAX_BYTES), path)
    asf_path = _find_asf(path)
    asf = _read_asf(asf_path)
    motion_file.check_length(len(frames), len(asf.bones), path)
    angle_unit = 1.0 if ":radians" in header else np.pi / 180 if ":degrees" in header else asf.angle_unit
    values = _read_frames(frames, asf, asf_path.name, path, is_fully_specified=":fully-specified" in header)
    return _build_motion_file("ASF/AMC", asf, values, angle_unit)


def read_rest_pose(path: Path) -> MotionFile:
    """Reads an ASF on its own, as one frame."""
    asf = _read_asf(path)
    return _build_motion_file("ASF", asf, np.zeros((1, _column_starts(asf)[-1]), np.float32), asf.angle_unit)


def _find_asf(amc: Path) -> Path:
    """The ASF of the same name, else of the same subject (05.asf for 05_03.amc), else the only one in the folder."""
    skeletons = {path.stem.lower(): path for path in amc.parent.iterdir() if path.suffix.lower() == ".asf"}
    for stem in (amc.stem, amc.stem.rpartition("_")[0], amc.stem.partition("_")[0]):
        if stem.lower() in skeletons:
            return skeletons[stem.lower()]
    if len(skeletons) == 1:
        return next(iter(skeletons.values()))
    problem = "several ASF skeletons lie beside it" if skeletons else "an AMC needs its ASF skeleton"
    raise file_error(amc, f"{problem}. Put the right one in its folder as {amc.stem}.asf.")


class _Block:
    """Lines of an ASF that each start with a keyword: the units, the root or one bone."""

    def __init__(self, path: Path, line: int, lines: list[_Line]) -> None:
        self.path, self.line = path, line
        self.entries = {words[0].lower(): (number, words[1:]) for number, words in lines}

    def entry(self, key: str, default: str | None = None) -> _Line:
        """The line that starts with `key`, without it. If there is no `default`, it must be there."""
        if key in self.entries and self.entries[key][1]:
            return self.entries[key]
        if default is None:
            raise file_error(self.path, f"this block has no '{key}'. Add it, or copy the file again.", self.line)
        return self.line, default.split()

    def numbers(self, key: str, count: int, default: str | None = None) -> np.ndarray:
        line, words = self.entry(key, default)
        return np.array(parse_numbers(words[:count], count, self.path, line), np.float32)

    def dofs(self, key: str) -> tuple[str, ...]:
        line, words = self.entry(key, "")
        dofs = tuple(word.lower() for word in words)
        if not DOFS.issuperset(dofs):
            raise file_error(self.path, f"cannot read {quote(' '.join(words))}. Use tx ty tz rx ry rz l.", line)
        return dofs

    def axes(self, angles_key: str, angle_unit: float) -> np.ndarray:
        """The rotation of the block's own axes, from the angles after `angles_key` and the order in its "axis" line."""
        line, words = self.entry("axis", "XYZ")
        order = words[-1].upper() if words[-1].isalpha() else "XYZ"
        if sorted(order) != list("XYZ"):
            raise file_error(self.path, f"{quote(order)} is no order of axes. Use one such as XYZ.", line)
        angles = self.numbers(angles_key, 3, "0 0 0")[["XYZ".index(axis) for axis in order]]
        return _fixed_axis_rotation(angles * angle_unit, order)


def _read_asf(path: Path) -> _Asf:
    sections = _read_sections(path)
    units = _Block(path, *sections.get(":units", (1, [])))
    angle_unit = 1.0 if units.entry("angle", "deg")[1][0].lower().startswith("rad") else np.pi / 180
    per_inch = float(units.numbers("length", 1, "1")[0])
    if per_inch <= 0:
        raise file_error(path, "the length unit must be above zero. CMU's is 0.45.", units.entry("length")[0])

    root = _Block(path, *sections[":root"])
    bones = {"root": _Bone("root", 0 * quat.X, root.axes("orientation", angle_unit), root.dofs("order"))}
    for block in _bone_blocks(path, sections[":bonedata"][1]):
        name = block.entry("name")[1][0]
        vector = quat.normalise(block.numbers("direction", 3)) * block.numbers("length", 1)
        bones[name.lower()] = _Bone(name, vector, block.axes("axis", angle_unit), block.dofs("dof"))
        check_hierarchy(len(bones), 0, path, block.line)

    ordered, parents = _depth_first(bones, path, *sections[":hierarchy"])
    offsets = np.array([ordered[parent].vector for parent in parents])
    offsets[0] = root.numbers("position", 3, "0 0 0")
    leaves = np.setdiff1d(np.arange(len(ordered)), parents)
    tips = np.array([ordered[leaf].vector for leaf in leaves])
    skeleton = Skeleton(tuple(bone.name for bone in ordered), np.array(parents), offsets, leaves, tips)
    return _Asf(skeleton, tuple(ordered), UNITS["in"] / per_inch, angle_unit)


def _read_sections(path: Path) -> dict[str, tuple[int, list[_Line]]]:
    """The line number and the lines of each section of an ASF, by its keyword, such as ":root"."""
    sections: dict[str, tuple[int, list[_Line]]] = {}
    current: list[_Line] = []
    number = 1
    for number, words in _word_lines(read_text(path, MAX_ASF_BYTES)):
        if words[0].startswith(":"):
            sections[words[0].lower()] = (number, current := [])
        else:
            current.append((number, words))
    for name in (":root", ":bonedata", ":hierarchy"):
        if name not in sections:
            raise file_error(path, f"the file ends with no {name} section. Check that it is a whole ASF.", number)
    return sections


def _bone_blocks(path: Path, lines: list[_Line]) -> Iterator[_Block]:
    starts = [index for index, (_, words) in enumerate(lines) if words[0].lower() == "begin"]
    for start, end in zip(starts, [*starts[1:], len(lines)], strict=False):
        yield _Block(path, lines[start][0], lines[start:end])


def _depth_first(
    bones: dict[str, _Bone], path: Path, section_line: int, lines: list[_Line]
) -> tuple[list[_Bone], list[int]]:
    """The bones in depth-first order and their parents' indices, from the `lines` of the hierarchy section."""
    children: dict[str, list[str]] = {name: [] for name in bones}
    attached = {"root"}
    for number, words in lines:
        parent, *names = (word.lower() for word in words)
        for name in names:
            if parent not in bones or name not in bones or name in attached:
                problem = f"{quote(name)} cannot hang from {quote(parent)}"
                raise file_error(path, f"{problem}. Each bone must be defined, and have one parent.", number)
            attached.add(name)
            children[parent].append(name)
    ordered: list[_Bone] = []
    parents: list[int] = []

    def visit(name: str, parent: int, depth: int) -> None:
        check_hierarchy(len(bones), depth, path, section_line)
        index = len(ordered)
        ordered.append(bones[name])
        parents.append(parent)
        for child in children[name]:
            visit(child, index, depth + 1)

    visit("root", NO_PARENT, 1)
    if unattached := sorted(bones.keys() - {bone.name.lower() for bone in ordered}):
        problem = f"the hierarchy does not join {quote(unattached[0])} to the root"
        raise file_error(path, f"{problem}. Add it, or copy the file again.", section_line)
    return ordered, parents


def _split_frames(text: str, path: Path) -> tuple[set[str], list[_Frame]]:
    """An AMC's header keywords, and its frames. Those stay text, since their words would take 25 times the memory."""
    text = "\n".join(text.splitlines())
    starts = [match.start() for match in _FRAME_NUMBER.finditer(text)]
    header, *frames = (text[start:end] for start, end in pairwise([0, *starts, len(text)]))
    if not frames or len(list(_word_lines(frames[0]))) == 1:
        raise file_error(path, "there is no numbered frame. Check that it is a whole AMC file.", 1)
    lines = accumulate((frame.count("\n") for frame in frames), initial=header.count("\n") + 1)
    return {words[0].lower() for _, words in _word_lines(header)}, list(zip(lines, frames, strict=False))


def _read_frames(frames: list[_Frame], asf: _Asf, asf_name: str, path: Path, is_fully_specified: bool) -> np.ndarray:
    """The values (frames, dofs). Unless the AMC `is_fully_specified`, a bone that is left out keeps its values."""
    starts = _column_starts(asf)
    columns = {bone.name.lower(): slice(*starts[index : index + 2]) for index, bone in enumerate(asf.bones)}
    needed = {bone.name.lower() for bone in asf.bones if bone.dofs and is_fully_specified}
    if len(frames) > 1:
        needed &= {words[0].lower() for _, words in _word_lines(frames[0][1])}
    values = np.zeros((len(frames), starts[-1]), np.float32)
    row = [0.0] * starts[-1]
    for index, (number, text) in enumerate(frames):
        frame = list(_word_lines(text, number))
        try:
            for number, (name, *words) in frame[1:]:
                if (span := columns.get(name.lower())) is None:
                    problem = f"{asf_name} has no bone {quote(name)}"
                    raise file_error(path, f"{problem}. Put this take's own ASF beside it.", number)
                row[span] = parse_numbers(words, span.stop - span.start, path, number)
            if missing := needed.difference(words[0].lower() for _, words in frame):
                problem = f"this frame has no values for {quote(min(missing, key=list(columns).index))}"
                raise file_error(path, f"{problem}. Export or copy the file again.", frame[0][0])
        except UserError:
            if not 0 < index == len(frames) - 1 or number != frame[-1][0]:
                raise
            problem = f"the last frame is cut short, so the take ends after frame {index}"
            log.warning(file_message(path, f"{problem}. Copy the file again to get the rest.", number))
            return values[:index]
        values[index] = row
    return values


def _build_motion_file(format_name: str, asf: _Asf, values: np.ndarray, angle_unit: float) -> MotionFile:
    """Converts the `values` (frames, dofs) of the bones to local rotations and translations."""
    skeleton = asf.skeleton
    rotations = np.empty((len(values), len(skeleton), 4), np.float32)
    translations = np.tile(skeleton.offsets, (len(values), 1, 1))
    translated = []
    for joint, (bone, start) in enumerate(zip(asf.bones, _column_starts(asf), strict=False)):
        columns = {dof: start + index for index, dof in enumerate(bone.dofs)}
        rotation_dofs = [dof for dof in columns if dof[0] == "r"]
        angles = values[:, [columns[dof] for dof in rotation_dofs]] * angle_unit
        dof_rotations = _fixed_axis_rotation(angles, "".join(dof[1] for dof in rotation_dofs))
        rotations[:, joint] = quat.multiply(bone.axes, dof_rotations, quat.inverse(bone.axes))
        for dof, axis in zip(("tx", "ty", "tz"), np.eye(3), strict=True):
            if dof in columns:
                direction = quat.rotate(bone.axes, axis) if joint else axis
                translations[:, joint] += values[:, columns[dof], None] * direction
                translated.append(joint)
    clip = Clip(skeleton, FPS, rotations, translations)
    return MotionFile(format_name, clip, ChannelLayout.plain(skeleton, translated), asf.unit)


def _column_starts(asf: _Asf) -> list[int]:
    """The column of each bone's first value, and then the number of columns."""
    return np.cumsum([0, *(len(bone.dofs) for bone in asf.bones)]).tolist()


def _fixed_axis_rotation(radians: np.ndarray, order: str) -> np.ndarray:
    """The rotation for Acclaim's angles, which are about fixed axes. That equals moving axes in the reverse order."""
    return quat.from_euler(radians[..., ::-1], order[::-1].upper())


def _word_lines(text: str, first: int = 1) -> Iterator[_Line]:
    """Yields the number, counted from `first`, and the words of each line that is not empty or a comment."""
    for number, line in enumerate(text.splitlines(), first):
        if words := line.partition("#")[0].split():
            yield number, words
