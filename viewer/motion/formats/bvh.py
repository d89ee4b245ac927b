"""Reads and writes BVH (Biovision Hierarchy).

A file has a HIERARCHY of joints, each with an offset and a list of channels, and then a MOTION part with a row of all
the channels' values for each frame. Angles are in degrees. docs/files.md lists the forms that exporters write, and how
each is read.
"""

import logging
import re
import struct
import warnings
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

import msgspec
import numpy as np

from viewer.errors import file_error, file_message, quote
from viewer.math import quaternions as quat
from viewer.motion.clip import BLOCK_FRAMES, Clip
from viewer.motion.formats import motion_file
from viewer.motion.formats.motion_file import ROOT_CHANNELS, ChannelLayout, MotionFile, parse_numbers
from viewer.motion.skeleton import NO_PARENT, Skeleton
from viewer.storage.atomic import atomic_write
from viewer.storage.files import read_text

log = logging.getLogger(__name__)

NTSC_RATES = tuple(rate / 1.001 for rate in (24, 30, 60, 120))

# A brace, or the text between braces. In a name that was decoded wrongly, half a letter may look like a brace.
_BRACES = re.compile(r"[{}]|(?:[^\0-\x7f][{}](?!$)|[^{}])+")
_CHANNELS_AFTER_OFFSET = re.compile(r"(?i)(?<=[\d.])\s+(?=channels\s+\d)")

_Row = tuple[int, str]  # line number and text
_Channels = tuple[tuple[str, ...], ...]  # each joint's, by name


def read_bvh(path: Path) -> MotionFile:
    """Reads a file in its own units and axes. A wrong frame count or a cut last row gets a warning."""
    lines = read_text(path, motion_file.MAX_BYTES).splitlines()
    skeleton, channels, motion_line = _read_hierarchy(lines, path)
    numbered = enumerate(lines[motion_line:], motion_line + 1)
    rows = [(number, line) for number, line in numbered if line.lstrip()[:1] not in ("", "#", "/")]
    if len(rows) < 3:
        raise file_error(path, "the file ends before its first frame. Export or copy it again.", len(lines))
    stated_frames = parse_numbers([_header_value(rows[0], "Frames", path)], 1, path, rows[0][0])[0]
    fps = _parse_frame_time(_header_value(rows[1], "Frame Time", path), path, rows[1][0])
    motion_file.check_length(len(rows) - 2, len(skeleton), path)
    values = _read_rows(rows[2:], sum(map(len, channels)), path)
    if stated_frames != len(values) == len(rows) - 2:
        problem = f"the header says {stated_frames:.0f} frames but the file holds {len(values)}, which are used"
        log.warning(file_message(path, f"{problem}. If the take is cut short, copy it again.", rows[0][0]))
    translations, adds_offsets = _local_translations(values, skeleton, channels)
    clip = Clip(skeleton, fps, _local_rotations(values, channels), translations)
    return MotionFile("BVH", clip, ChannelLayout(channels, adds_offsets))


def write_bvh(path: Path, clip: Clip, layout: ChannelLayout | None = None) -> None:
    """Writes `clip` in the units and axes that it has. By default only its roots have position channels."""
    skeleton = clip.skeleton
    layout = layout or ChannelLayout.plain(skeleton)
    columns = [column for joint in range(len(skeleton)) for column in _channel_curves(clip, layout, joint)]
    with atomic_write(path) as draft, draft.open("w", encoding="utf-8", newline="\n") as file:
        file.write("HIERARCHY\n")
        for root in skeleton.roots:
            file.writelines(line + "\n" for line in _joint_lines(skeleton, layout, root))
        file.write(f"MOTION\nFrames: {len(clip)}\nFrame Time: {1 / clip.fps:.9f}\n")
        np.savetxt(file, np.column_stack(columns), fmt="%.6f")


@dataclass
class _Node:
    """A joint, or an End Site."""

    name: str
    parent: int
    index: int | None  # among the joints; None for an End Site
    offset: list[float] | None = None
    channels: tuple[str, ...] = ()


@dataclass
class _HierarchyParser:
    """Collects the joints and End Sites of a HIERARCHY, from one statement at a time."""

    path: Path
    joints: list[_Node] = field(default_factory=list)
    tips: list[_Node] = field(default_factory=list)
    stack: list[_Node] = field(default_factory=list)  # those whose brace is open
    pending: _Node | None = None  # named, and waiting for its brace

    def feed(self, statement: str, line: int) -> None:
        keyword, *words = statement.split()
        keyword = keyword.lower()
        if self.pending is not None:
            if keyword != "{":
                raise file_error(self.path, f"a {{ is missing before {quote(statement)}. Add it.", line)
            self.stack.append(self.pending)
            self.pending = None
        elif keyword == "root" and not self.stack:
            self._declare_joint(statement, NO_PARENT, line)
        elif keyword == "hierarchy" and not self.stack:
            pass
        elif self.stack:
            self._feed_inside(self.stack[-1], keyword, words, statement, line)
        else:
            problem = f"found {quote(statement)} where ROOT or MOTION should be"
            raise file_error(self.path, f"{problem}. Check that it is a BVH file and its braces match.", line)

    def _feed_inside(self, node: _Node, keyword: str, words: list[str], statement: str, line: int) -> None:
        if keyword == "}":
            if node.offset is None:
                raise file_error(self.path, f"{quote(node.name)} has no OFFSET. Add one.", line)
            self.stack.pop()
        elif keyword == "offset":
            node.offset = parse_numbers(words, 3, self.path, line)
        elif keyword == "channels" and node.index is not None:
            node.channels = self._parse_channels(words, line)
        elif keyword == "joint" and node.index is not None:
            self._declare_joint(statement, node.index, line)
        elif keyword == "end" and node.index is not None:
            self.pending = _Node("End Site", node.index, None)
            self.tips.append(self.pending)
            motion_file.check_hierarchy(len(self.tips), 0, self.path, line)
        else:
            problem = f"{quote(statement)} does not belong inside {quote(node.name)}"
            raise file_error(self.path, f"{problem}. Check the spelling and the braces above it.", line)

    def _declare_joint(self, statement: str, parent: int, line: int) -> None:
        name = "".join(statement.split(maxsplit=1)[1:]) or f"joint{len(self.joints)}"
        self.pending = _Node(name, parent, len(self.joints))
        self.joints.append(self.pending)
        motion_file.check_hierarchy(len(self.joints), len(self.stack) + 1, self.path, line)

    def _parse_channels(self, words: list[str], line: int) -> tuple[str, ...]:
        channels = tuple(word.capitalize() for word in words[1:])
        rotations = [channel for channel in channels if channel in ROOT_CHANNELS[3:]]
        known = {*ROOT_CHANNELS, "Xscale", "Yscale", "Zscale"}
        if words[:1] != [str(len(channels))] or not known.issuperset(channels) or len(rotations) > 3:
            advice = "Give their count, then names such as Xposition or Zrotation"
            raise file_error(self.path, f"cannot read the channels {quote(' '.join(words))}. {advice}.", line)
        return channels


def _read_hierarchy(lines: list[str], path: Path) -> tuple[Skeleton, _Channels, int]:
    """The skeleton, each joint's channels, and the number of the MOTION line."""
    parser = _HierarchyParser(path)
    for statement, line in _statements(lines):
        if statement.lower() == "motion" and parser.joints and not parser.stack and not parser.pending:
            break
        if line < len(lines) or len(lines) == 1:  # a last line may be cut short, and its error would mislead
            parser.feed(statement, line)
    else:
        if not parser.joints:
            raise file_error(path, "there is no HIERARCHY with a ROOT. Export the take as BVH.", 1)
        raise file_error(path, "the file ends before its MOTION part. Export or copy it again.", len(lines))
    skeleton = Skeleton(
        names=tuple(joint.name for joint in parser.joints),
        parents=np.array([joint.parent for joint in parser.joints]),
        offsets=np.array([joint.offset for joint in parser.joints], np.float32),
        tip_parents=np.array([tip.parent for tip in parser.tips], int),
        tip_offsets=np.array([tip.offset for tip in parser.tips], np.float32).reshape(-1, 3),
    )
    return skeleton, tuple(joint.channels for joint in parser.joints), line


def _statements(lines: list[str]) -> Iterator[tuple[str, int]]:
    """Yields each brace, and each keyword with its words, with its line number. Titles and comments are skipped."""
    has_started = False
    for number, line in enumerate(lines, 1):
        line = line.strip()
        has_started = has_started or line.lower().startswith(("hierarchy", "root "))
        if has_started and not line.startswith(("#", "//")):
            if not line.isascii() and "".join(lines[number : number + 2]).lstrip().startswith("{"):
                line += " "  # its own brace is still to come, so one at the end is part of the name too
            for piece in _BRACES.finditer(line):
                for statement in _CHANNELS_AFTER_OFFSET.split(piece[0]):
                    if statement.strip():
                        yield statement.strip(), number


def _header_value(row: _Row, label: str, path: Path) -> str:
    """The value in a line such as "Frames: 240"."""
    line, text = row
    match = re.fullmatch(r"(?i)" + label.replace(" ", r"\s*") + r"[\s:]+(\S+)", text.strip())
    if match is None:
        raise file_error(path, f"found {quote(text)} where '{label}: NUMBER' should be. Add it.", line)
    return match[1]


def _parse_frame_time(word: str, path: Path, line: int) -> float:
    """The frame rate that a rounded frame time stands for. Taken as written, 0.0333 would drift by 60 ms a minute."""
    seconds = parse_numbers([word], 1, path, line)[0]
    if not 1 / motion_file.FPS_RANGE[1] <= seconds <= 1 / motion_file.FPS_RANGE[0]:
        advice = "Write the seconds between frames, such as 0.033333 for 30 fps"
        raise file_error(path, f"{quote(word)} cannot be a frame time. {advice}.", line)
    last_digit = 10.0 ** -min(7, len(f"{seconds:.12f}".rstrip("0").partition(".")[2]))
    for rate in (*motion_file.COMMON_RATES, *NTSC_RATES):
        if abs(1 / rate - seconds) < min(last_digit, 0.005 * seconds):
            return float(rate)
    return 1 / seconds


def _read_rows(rows: list[_Row], width: int, path: Path) -> np.ndarray:
    """The values (frames, width) of `rows`. A last row that is cut short is dropped with a warning."""
    line, last = rows[-1]
    words = motion_file.split_numbers(last)
    is_cut_in_a_number = len(words) == width and words[-1][-1] in "+-eE"
    if len(rows) > 1 and (len(words) < width or is_cut_in_a_number):
        values = _parse_rows(rows[:-1], width, path)
        problem = f"the last row is cut short, so the take ends after frame {len(values)}"
        log.warning(file_message(path, f"{problem}. Copy the file again to get the rest.", line))
        return values
    return _parse_rows(rows, width, path)


def _parse_rows(rows: list[_Row], width: int, path: Path) -> np.ndarray:
    """The values of whole rows, by way of JSON, which msgspec reads five times as fast as NumPy reads text."""
    decode, pack = msgspec.json.Decoder(list[float]).decode, struct.Struct(f"={width}f").pack
    packed = bytearray()
    for line, text in rows:
        spaced = text.strip().replace(",", ".").replace("\t", " ")
        while "  " in spaced:
            spaced = spaced.replace("  ", " ")
        try:
            packed += pack(*decode(f"[{spaced.replace(' ', ',')}]"))
        except (msgspec.DecodeError, struct.error, OverflowError):  # a fault, or a number such as .5 or +1
            packed += pack(*parse_numbers(text.split(), width, path, line))
    values = np.frombuffer(packed, np.float32).reshape(len(rows), width)
    for index in np.flatnonzero(np.abs(values).max(axis=1, initial=0) > motion_file.MAX_NUMBER):
        parse_numbers(rows[index][1].split(), width, path, rows[index][0])  # raises, and names the number
    return values


def _channel_columns(channels: _Channels, kind: str) -> list[list[tuple[str, int]]]:
    """For each joint, the axis letter and the column of each of its "position" or its "rotation" channels."""
    starts = np.cumsum([0, *map(len, channels)]).tolist()
    return [
        [(name[0], column) for column, name in enumerate(names, start) if name.endswith(kind)]
        for names, start in zip(channels, starts, strict=False)
    ]


def _local_rotations(values: np.ndarray, channels: _Channels) -> np.ndarray:
    """The rotations (frames, joints, 4). Joints with the same order of axes are converted together."""
    columns = _channel_columns(channels, "rotation")
    by_order = defaultdict(list)
    for joint, joint_columns in enumerate(columns):
        by_order["".join(axis for axis, _ in joint_columns)].append(joint)
    rotations = np.empty((len(values), len(channels), 4), np.float32)
    for order, joints in by_order.items():
        order_columns = np.array([[column for _, column in columns[joint]] for joint in joints], int)
        for start in range(0, len(values), BLOCK_FRAMES):
            block = slice(start, start + BLOCK_FRAMES)
            rotations[block, joints] = quat.from_euler(values[block, order_columns] * (np.pi / 180), order)
    return rotations


def _local_translations(values: np.ndarray, skeleton: Skeleton, channels: _Channels) -> tuple[np.ndarray, bool]:
    """Local translations, and whether the position channels add to the offsets.

    Blender, mocopi and Brekel write a joint's whole offset there, and MakeHuman only the change from it. The
    file's own values tell which: they lie nearer to the offsets or nearer to zero.
    """
    by_joint = enumerate(_channel_columns(channels, "position"))
    found = [(joint, "XYZ".index(axis), column) for joint, listed in by_joint for axis, column in listed]
    joints, axes, columns = np.array(found, int).reshape(-1, 3).T
    is_below_root = skeleton.parents[joints] != NO_PARENT
    offsets = skeleton.offsets[joints, axes] * is_below_root
    medians = np.median(values[:: len(values) // 100 + 1, columns], axis=0) * is_below_root
    adds_offsets = bool(np.abs(medians).sum() < np.abs(medians - offsets).sum())
    translations = np.tile(skeleton.offsets, (len(values), 1, 1))
    translations[:, joints, axes] = values[:, columns] + offsets * adds_offsets
    return translations, adds_offsets


def _joint_lines(skeleton: Skeleton, layout: ChannelLayout, joint: int, indent: str = "") -> Iterator[str]:
    def offset(vector: np.ndarray) -> str:
        return " ".join(["OFFSET", *(np.format_float_positional(value, 8, trim="0") for value in vector)])

    channels, inner = layout.channels[joint], indent + "\t"
    yield f"{indent}{'JOINT' if indent else 'ROOT'} {skeleton.names[joint]}"
    yield indent + "{"
    yield inner + offset(skeleton.offsets[joint])
    yield inner + " ".join(["CHANNELS", str(len(channels)), *channels])
    for child in skeleton.children[joint]:
        yield from _joint_lines(skeleton, layout, child, inner)
    for tip in skeleton.tip_offsets[skeleton.tip_parents == joint]:
        yield from (inner + line for line in ("End Site", "{", "\t" + offset(tip), "}"))
    yield indent + "}"


def _channel_curves(clip: Clip, layout: ChannelLayout, joint: int) -> Iterator[np.ndarray]:
    """Yields the values (frames,) of each of a joint's channels. A scale is always 1."""
    channels = layout.channels[joint]
    positions = clip.translations[:, joint]
    if layout.adds_offsets and clip.skeleton.parents[joint] != NO_PARENT:
        positions = positions - clip.skeleton.offsets[joint]
    order = "".join(name[0] for name in channels if name.endswith("rotation"))
    angles = _euler_degrees(clip.rotations[:, joint], order)
    for name in channels:
        if name.endswith("rotation"):
            yield next(angles)
        else:
            yield positions[:, "XYZ".index(name[0])] if name.endswith("position") else np.ones(len(clip))


def _euler_degrees(rotations: np.ndarray, order: str) -> Iterator[np.ndarray]:
    """Yields a curve of Euler angles for each axis in `order`, free of 360 degree jumps."""
    from scipy.spatial.transform import Rotation

    # Only the middle angle is limited to 90 degrees, so that is where an axis without a channel goes.
    missing = "".join(axis for axis in "XYZ" if axis not in order)
    full_order = order if len(order) == 3 else order[:1] + missing + order[1:]
    with warnings.catch_warnings(action="ignore", category=UserWarning):  # at gimbal lock any split is right
        curves = np.unwrap(Rotation.from_quat(rotations).as_euler(full_order), axis=0).T
    return (np.degrees(curve) for axis, curve in zip(full_order, curves, strict=True) if axis in order)
