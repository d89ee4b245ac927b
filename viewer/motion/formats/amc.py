"""Reads AMC, the motion half of Acclaim's format, with the ASF skeleton that lies beside it."""

import logging
import re
from itertools import accumulate, pairwise
from pathlib import Path

import numpy as np

from viewer.errors import UserError, file_error, file_message, quote
from viewer.math import quaternions as quat
from viewer.motion.clip import Clip
from viewer.motion.formats.asf import Asf, fixed_axis_rotation, read_asf, word_lines
from viewer.motion.formats.source import MAX_BYTES, Layout, Source, check_length, parse_numbers
from viewer.storage.files import read_text

log = logging.getLogger(__name__)

FPS = 120.0  # the format states none; this is the CMU database's
_FRAME_NUMBER = re.compile(r"^[^\S\n]*\d+[^\S\n]*(?:#|$)", re.MULTILINE)

_Frame = tuple[int, str]  # the line that numbers it, and the text from there


def read_amc(path: Path) -> Source:
    header, frames = _split_frames(read_text(path, MAX_BYTES), path)
    asf_path = find_asf(path)
    asf = read_asf(asf_path)
    check_length(len(frames), len(asf.bones), path)
    angle_unit = 1.0 if ":radians" in header else np.pi / 180 if ":degrees" in header else asf.angle_unit
    values = _read_frames(frames, asf, asf_path.name, path, complete=":fully-specified" in header)
    return _source("ASF/AMC", asf, values, angle_unit)


def read_rest_pose(path: Path) -> Source:
    """An ASF on its own, as one frame."""
    asf = read_asf(path)
    return _source("ASF", asf, np.zeros((1, _column_starts(asf)[-1]), np.float32), asf.angle_unit)


def find_asf(amc: Path) -> Path:
    """The ASF of the same name, else of the same subject (05.asf for 05_03.amc), else the only one there."""
    skeletons = {path.stem.lower(): path for path in amc.parent.iterdir() if path.suffix.lower() == ".asf"}
    for stem in (amc.stem, amc.stem.rpartition("_")[0], amc.stem.partition("_")[0]):
        if stem.lower() in skeletons:
            return skeletons[stem.lower()]
    if len(skeletons) == 1:
        return next(iter(skeletons.values()))
    problem = "several ASF skeletons lie beside it" if skeletons else "an AMC needs its ASF skeleton"
    raise file_error(amc, f"{problem}. Put the right one in its folder as {amc.stem}.asf.")


def _split_frames(text: str, path: Path) -> tuple[set[str], list[_Frame]]:
    """The header's keywords, and the frames. They stay text, since all their words would take 25 times the room."""
    text = "\n".join(text.splitlines())
    starts = [found.start() for found in _FRAME_NUMBER.finditer(text)]
    header, *frames = (text[start:end] for start, end in pairwise([0, *starts, len(text)]))
    if not frames or len(list(word_lines(frames[0]))) == 1:
        raise file_error(path, "there is no numbered frame. Check that it is a whole AMC file.", 1)
    lines = accumulate((frame.count("\n") for frame in frames), initial=header.count("\n") + 1)
    return {words[0].lower() for _, words in word_lines(header)}, list(zip(lines, frames, strict=False))


def _column_starts(asf: Asf) -> list[int]:
    return np.cumsum([0, *(len(bone.freedoms) for bone in asf.bones)]).tolist()


def _read_frames(frames: list[_Frame], asf: Asf, asf_name: str, path: Path, complete: bool) -> np.ndarray:
    """(frames, all the bones' freedoms). Unless frames are `complete`, a bone that is left out keeps its values."""
    starts = _column_starts(asf)
    columns = {bone.name.lower(): slice(*starts[index : index + 2]) for index, bone in enumerate(asf.bones)}
    needed = {bone.name.lower() for bone in asf.bones if bone.freedoms and complete}
    if len(frames) > 1:
        needed &= {words[0].lower() for _, words in word_lines(frames[0][1])}
    values = np.zeros((len(frames), starts[-1]), np.float32)
    row = [0.0] * starts[-1]
    for index, (number, text) in enumerate(frames):
        frame = list(word_lines(text, number))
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


def _source(format_name: str, asf: Asf, values: np.ndarray, angle_unit: float) -> Source:
    skeleton = asf.skeleton
    rotations = np.empty((len(values), len(skeleton), 4), np.float32)
    translations = np.tile(skeleton.offsets, (len(values), 1, 1))
    translated = []
    for joint, (bone, start) in enumerate(zip(asf.bones, _column_starts(asf), strict=False)):
        columns = {freedom: start + index for index, freedom in enumerate(bone.freedoms)}
        turns = [freedom for freedom in columns if freedom[0] == "r"]
        angles = values[:, [columns[turn] for turn in turns]] * angle_unit
        turned = fixed_axis_rotation(angles, "".join(turn[1] for turn in turns))
        rotations[:, joint] = quat.multiply(bone.axes, turned, quat.inverse(bone.axes))
        for freedom, axis in zip(("tx", "ty", "tz"), np.eye(3), strict=True):
            if freedom in columns:
                direction = quat.rotate(bone.axes, axis) if joint else axis
                translations[:, joint] += values[:, columns[freedom], None] * direction
                translated.append(joint)
    clip = Clip(skeleton, FPS, rotations, translations)
    return Source(format_name, clip, Layout.plain(skeleton, translated), asf.unit)
