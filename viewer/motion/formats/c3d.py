"""Reads the markers of a C3D file, as c3d.org's user guide describes the format.

A file is blocks of 512 bytes: a header, parameters in named groups, and frames. A frame has x, y, z and a residual for
each point, and then analog samples, all as floats or as scaled integers, in the number format of Intel, DEC or MIPS.
"""

import logging
import math
from dataclasses import dataclass
from itertools import count, takewhile
from pathlib import Path

import numpy as np

from viewer.errors import UserError, file_error, file_message
from viewer.motion.conventions import TO_Y_UP, parse_unit
from viewer.motion.formats.motion_file import MAX_BYTES, MAX_NUMBER, check_length, check_markers, check_rate, check_seen
from viewer.motion.markers import Markers, distinct_names, mask_dropouts
from viewer.storage.files import check_readable, decode_text

log = logging.getLogger(__name__)

BLOCK_BYTES = 512
SIGNATURE = 0x50
DEC, MIPS = 85, 86  # processors; any other is read as Intel
TEXT, BYTE, WORD, FLOAT = -1, 1, 2, 4  # the types of parameter, whose magnitudes are their sizes in bytes
MAX_HEADER_FRAMES = 0xFFFF  # the most that the header's 16 bits can count
MODEL_OUTPUTS = ("ANGLES", "FORCES", "MOMENTS", "POWERS", "SCALARS", "REACTIONS")  # list points that are no markers


@dataclass(frozen=True)
class _Parameter:
    """One parameter, not yet decoded."""

    kind: int
    shape: tuple[int, ...]  # the fastest axis first
    content: bytes


class _C3dFile:
    """The bytes of a file, with its header and its parameters parsed."""

    def __init__(self, content: bytes) -> None:
        self.content = content
        start = (content[0] - 1) * BLOCK_BYTES
        self._processor = int.from_bytes(content[start + 3 : start + 4])
        self._parameters = self._read_parameters(start + 4)
        self.header = self.decode(content[:24], "u2").tolist()

    def decode(self, content: bytes | np.ndarray, kind: str) -> np.ndarray:
        """Decodes numbers of a NumPy `kind`. DEC's floats are IEEE's with their halves swapped, times four."""
        values = np.frombuffer(content, (">" if self._processor == MIPS else "<") + kind)
        if kind == "f4" and self._processor == DEC:
            bits = values.view("<u4")
            swapped = (bits << 16) | (bits >> 16)
            return np.where(swapped & 0x7F00_0000, swapped - 0x0100_0000, 0).astype("u4").view("f4")
        return values

    def numbers(self, name: str) -> list[float]:
        """The values of the parameter "GROUP:NAME", if there is one. Integers are taken as unsigned, as counts are."""
        if (parameter := self._parameters.get(name)) is None or parameter.kind == TEXT:
            return []
        return self.decode(parameter.content, {BYTE: "u1", WORD: "u2", FLOAT: "f4"}[parameter.kind]).tolist()

    def strings(self, name: str) -> list[bytes]:
        """The strings of a parameter, and of NAME2, NAME3 and so on, in which a list of over 255 goes on."""
        names = (name + str(number) * (number > 1) for number in count(1))
        strings = []
        for parameter in map(self._parameters.__getitem__, takewhile(self._parameters.__contains__, names)):
            content, width = parameter.content.replace(b"\0", b" ").replace(b"\n", b" "), (*parameter.shape, 1)[0]
            if parameter.kind == TEXT and width:
                strings += [content[first : first + width].strip() for first in range(0, len(content), width)]
        return strings

    def texts(self, name: str) -> list[str]:
        """A parameter's `strings`, decoded with one guess at their encoding."""
        strings = self.strings(name)
        return [text.strip() for text in decode_text(b"\n".join(strings)).split("\n")] if strings else []

    def _read_parameters(self, offset: int) -> dict[str, _Parameter]:
        """The parameters by "GROUP:NAME". They come in any order, each with the distance to the next, until damage."""
        content, groups, parameters = self.content, {}, {}
        while offset + 4 < len(content):
            length, group = np.frombuffer(content, "i1", 2, offset).tolist()  # a negative length marks it as locked
            link = offset + 2 + abs(length)
            if not length or not group or link + 4 > len(content):
                break
            name = content[offset + 2 : link].decode("ascii", "replace").strip().upper()
            if group < 0:
                groups[-group] = name
            else:
                kind, rank = int.from_bytes(content[link + 2 : link + 3], signed=True), content[link + 3]
                shape, first = tuple(content[link + 4 : link + 4 + rank]), link + 4 + rank
                size = abs(kind) * math.prod(shape)
                if kind in (TEXT, BYTE, WORD, FLOAT) and first + size <= len(content):
                    parameters[group, name] = _Parameter(kind, shape, content[first : first + size])
            if not (distance := int(self.decode(content[link : link + 2], "u2")[0])):
                break
            offset = link + distance
        return {f"{groups.get(group)}:{name}": parameter for (group, name), parameter in parameters.items()}


def read_c3d(path: Path) -> Markers:
    """Reads the markers, and leaves out angles, forces and other outputs of a model."""
    check_readable(path, MAX_BYTES)
    content = path.read_bytes().lstrip(b"\0")  # some writers put empty blocks first
    if len(content) < 2 * BLOCK_BYTES or content[1] != SIGNATURE:
        raise file_error(path, "this is no C3D file, or it is cut short. Export it again.")
    file = _C3dFile(content)
    positions = _read_positions(file, path)
    labels = (file.texts("POINT:LABELS") + [""] * positions.shape[1])[: positions.shape[1]]
    outputs = _model_outputs(file)
    kept = [index for index in range(len(labels)) if index not in outputs]
    if not kept:
        raise file_error(path, "it holds only angles, forces and the like. Export it again with its markers.")
    check_markers(len(kept), path)
    names = distinct_names(labels)
    unit, screen_up = ("".join(file.texts(f"POINT:{name}")[:1]).lower() for name in ("UNITS", "Y_SCREEN"))
    rates = [*file.numbers("POINT:RATE")[:1], float(file.decode(content[20:24], "f4")[0])]
    fps, up = check_rate(next(filter(None, rates), 0), path), screen_up.removeprefix("+")
    names, positions = tuple(names[index] for index in kept), mask_dropouts(positions[:, kept], masks_constant=True)
    markers = Markers(names, fps, positions, parse_unit(unit), up if up in TO_Y_UP else None)
    check_seen(markers, path)
    return markers


def _read_positions(file: _C3dFile, path: Path) -> np.ndarray:
    """The positions (frames, points, 3), with NaN where a negative residual marks a point as not seen."""
    _, points, analog_samples, *_ = file.header
    check_markers(min(points, 1), path)
    scale, start = float(file.decode(file.content[12:16], "f4")[0]), (file.header[8] - 1) * BLOCK_BYTES
    if not (0 < abs(scale) < MAX_NUMBER and start > BLOCK_BYTES):
        raise _damage_error(path, "its header does not say where and how its frames are stored")
    kind, size = ("f4", 4) if scale < 0 else ("i2", 2)
    width = size * (4 * points + analog_samples)  # bytes in a frame
    rotation_blocks = file.numbers("ROTATION:DATA_START")  # some writers add rotations after the frames
    rotation_starts = [(int(block) - 1) * BLOCK_BYTES for block in rotation_blocks if 0 < block < MAX_NUMBER]
    end = min([len(file.content), *(offset for offset in rotation_starts if offset > start)])
    stated, present = _stated_frames(file), max(end - start, 0) // width
    check_length(frames := min(stated or present, present), points, path)
    rows = np.frombuffer(file.content, "u1")[start : start + frames * width].reshape(frames, width)
    if stated is None:  # then the last block's padding is no frame
        rows = rows[: np.flatnonzero(rows.any(axis=1)).max(initial=-1) + 1]
    if not len(rows):
        raise file_error(path, "it has no frames. Export it again.")
    if stated and present < stated:
        if not file.numbers("POINT:USED"):  # some systems write no parameters, but then the header must be right
            raise _damage_error(path, "it has no parameters, and its header does not fit its length")
        log.warning(file_message(path, f"it is cut short, after {present} of {stated} frames."))
    with np.errstate(invalid="ignore"):  # a writer may leave any bits in a gap
        values = file.decode(rows[:, : 4 * size * points].copy().ravel(), kind).astype(float).reshape(-1, points, 4)
    positions = values[..., :3] * (1 if scale < 0 else scale)
    is_unseen = (values[..., 3] < 0) | (values[..., 3] == 0xFFFF)  # -1, from a writer that took it as unsigned
    positions[is_unseen | ~(np.abs(positions) < MAX_NUMBER).all(axis=-1)] = np.nan
    return positions


def _stated_frames(file: _C3dFile) -> int | None:
    """The number of frames that the file states. None if the header cannot count them, and no parameter does."""
    first, last = file.header[3:5]
    counts = [*file.numbers("POINT:LONG_FRAMES")[:1], *file.numbers("POINT:FRAMES")[:1]]
    start, end = (file.numbers(f"TRIAL:ACTUAL_{name}_FIELD") for name in ("START", "END"))  # each is two words
    if len(start) == len(end) == 2:
        counts.insert(0, end[0] - start[0] + 0x1_0000 * (end[1] - start[1]) + 1)
    if last < MAX_HEADER_FRAMES:  # a count that has wrapped round may look like any other
        header_count = (last - first) % 0x1_0000 + 1
        return next((int(n) for n in counts if n % 0x1_0000 == header_count % 0x1_0000 and n > 0), header_count)
    return next((int(n) for n in counts if last - first + 1 < n < MAX_NUMBER and n != MAX_HEADER_FRAMES), None)


def _model_outputs(file: _C3dFile) -> set[int]:
    """The indices of angles, forces and the like. Vicon names such lists in TYPE_GROUPS, with its modelled markers."""
    type_groups = [name.upper() for name in file.texts("POINT:TYPE_GROUPS")]
    groups = {*MODEL_OUTPUTS, *(name for name in type_groups if "MARKER" not in name)}
    listed = {label for group in groups for label in file.strings(f"POINT:{group}")}  # whatever their encoding
    return {index for index, label in enumerate(file.strings("POINT:LABELS")) if label and label in listed}


def _damage_error(path: Path, cause: str) -> UserError:
    return file_error(path, f"this C3D file is damaged ({cause}). Export it again.")
