"""Reads BVH. docs/files.md lists the forms that exporters write and how each is taken."""

import logging
import re
import struct
from collections import defaultdict
from pathlib import Path

import msgspec
import numpy as np

from viewer.errors import file_error, file_message, quote
from viewer.math import quaternions as quat
from viewer.motion.clip import BLOCK_FRAMES, Clip
from viewer.motion.formats.bvh_hierarchy import read_hierarchy
from viewer.motion.formats.source import (
    COMMON_RATES,
    FPS_RANGE,
    MAX_BYTES,
    MAX_NUMBER,
    Layout,
    Source,
    check_length,
    parse_numbers,
    split_numbers,
)
from viewer.motion.skeleton import NO_PARENT, Skeleton
from viewer.storage.files import read_text

log = logging.getLogger(__name__)

NTSC_RATES = tuple(rate / 1.001 for rate in (24, 30, 60, 120))

Row = tuple[int, str]  # line number and text
Channels = tuple[tuple[str, ...], ...]


def read_bvh(path: Path) -> Source:
    lines = read_text(path, MAX_BYTES).splitlines()
    skeleton, channels, motion_line = read_hierarchy(lines, path)
    rows = [
        (number, line)
        for number, line in enumerate(lines[motion_line:], motion_line + 1)
        if line.lstrip()[:1] not in ("", "#", "/")
    ]
    if len(rows) < 3:
        raise file_error(path, "the file ends before its first frame. Export or copy it again.", len(lines))
    stated_frames = parse_numbers([_header_value(rows[0], "Frames", path)], 1, path, rows[0][0])[0]
    fps = _frame_rate(_header_value(rows[1], "Frame Time", path), path, rows[1][0])
    check_length(len(rows) - 2, len(skeleton), path)
    values = _read_rows(rows[2:], sum(map(len, channels)), path)
    if stated_frames != len(values) == len(rows) - 2:
        problem = f"the header says {stated_frames:.0f} frames but the file holds {len(values)}, which are used"
        log.warning(file_message(path, f"{problem}. If the take is cut short, copy it again.", rows[0][0]))
    translations, adds_offsets = _translations(values, skeleton, channels)
    clip = Clip(skeleton, fps, _rotations(values, channels), translations)
    return Source("BVH", clip, Layout(channels, adds_offsets))


def _header_value(row: Row, label: str, path: Path) -> str:
    line, text = row
    match = re.fullmatch(r"(?i)" + label.replace(" ", r"\s*") + r"[\s:]+(\S+)", text.strip())
    if match is None:
        raise file_error(path, f"found {quote(text)} where '{label}: NUMBER' should be. Add it.", line)
    return match[1]


def _frame_rate(word: str, path: Path, line: int) -> float:
    """The rate that the exporter rounded: taken as written, 0.0333 would drift by 60 ms a minute."""
    seconds = parse_numbers([word], 1, path, line)[0]
    if not 1 / FPS_RANGE[1] <= seconds <= 1 / FPS_RANGE[0]:
        cure = "Write the seconds between frames, such as 0.033333 for 30 fps"
        raise file_error(path, f"{quote(word)} cannot be a frame time. {cure}.", line)
    last_digit = 10.0 ** -min(7, len(f"{seconds:.12f}".rstrip("0").partition(".")[2]))
    for rate in (*COMMON_RATES, *NTSC_RATES):
        if abs(1 / rate - seconds) < min(last_digit, 0.005 * seconds):
            return float(rate)
    return 1 / seconds


def _read_rows(rows: list[Row], width: int, path: Path) -> np.ndarray:
    """(frames, width)"""
    line, last = rows[-1]
    words = split_numbers(last)
    cut_in_a_number = len(words) == width and words[-1][-1] in "+-eE"
    if len(rows) > 1 and (len(words) < width or cut_in_a_number):
        values = _parse_rows(rows[:-1], width, path)
        problem = f"the last row is cut short, so the take ends after frame {len(values)}"
        log.warning(file_message(path, f"{problem}. Copy the file again to get the rest.", line))
        return values
    return _parse_rows(rows, width, path)


def _parse_rows(rows: list[Row], width: int, path: Path) -> np.ndarray:
    """msgspec reads a row, respelt as a JSON list, five times as fast as numpy reads it as text."""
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
    for index in np.flatnonzero(np.abs(values).max(axis=1, initial=0) > MAX_NUMBER):
        parse_numbers(rows[index][1].split(), width, path, rows[index][0])  # names the number
    return values


def _columns(channels: Channels, kind: str) -> list[list[tuple[str, int]]]:
    """For each joint, the axis letter and the column of each channel of that kind."""
    starts = np.cumsum([0, *map(len, channels)]).tolist()
    return [
        [(name[0], column) for column, name in enumerate(names, start) if name.endswith(kind)]
        for names, start in zip(channels, starts, strict=False)
    ]


def _rotations(values: np.ndarray, channels: Channels) -> np.ndarray:
    columns = _columns(channels, "rotation")
    by_order = defaultdict(list)
    for joint, found in enumerate(columns):
        by_order["".join(axis for axis, _ in found)].append(joint)
    rotations = np.empty((len(values), len(channels), 4), np.float32)
    for order, joints in by_order.items():
        picked = np.array([[column for _, column in columns[joint]] for joint in joints], int)
        for start in range(0, len(values), BLOCK_FRAMES):
            block = slice(start, start + BLOCK_FRAMES)
            rotations[block, joints] = quat.from_euler(values[block, picked] * (np.pi / 180), order)
    return rotations


def _translations(values: np.ndarray, skeleton: Skeleton, channels: Channels) -> tuple[np.ndarray, bool]:
    """Local translations, and whether the position channels add to the offsets.

    Blender, mocopi and Brekel write a joint's whole offset there, and MakeHuman only the change from it. The
    file's own values tell which: they lie nearer to the offsets or nearer to zero.
    """
    found = [
        (joint, "XYZ".index(axis), column)
        for joint, listed in enumerate(_columns(channels, "position"))
        for axis, column in listed
    ]
    joints, axes, columns = np.array(found, int).reshape(-1, 3).T
    below_root = skeleton.parents[joints] != NO_PARENT
    offsets = skeleton.offsets[joints, axes] * below_root
    usual = np.median(values[:: len(values) // 100 + 1, columns], axis=0) * below_root
    adds_offsets = bool(np.abs(usual).sum() < np.abs(usual - offsets).sum())
    translations = np.tile(skeleton.offsets, (len(values), 1, 1))
    translations[:, joints, axes] = values[:, columns] + offsets * adds_offsets
    return translations, adds_offsets
