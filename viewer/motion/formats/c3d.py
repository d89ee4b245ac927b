"""Reads the markers of a C3D file."""

import logging
import struct
import tempfile
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np

from viewer.errors import about, file_error
from viewer.motion.conventions import TO_Y_UP, UNITS
from viewer.motion.formats.source import MAX_BYTES, MAX_NUMBER, check_length, check_markers, check_rate, check_seen
from viewer.motion.markers import Markers, distinct_names
from viewer.storage.files import check_readable

log = logging.getLogger(__name__)

BLOCK = 512  # bytes
SIGNATURE, BIG_ENDIAN = 0x50, 86
MOST_COUNTED = 0xFFFF  # frames; the header of a longer file gives this


def read_c3d(path: Path) -> Markers:
    check_readable(path, MAX_BYTES)
    content = path.read_bytes()
    if len(content) < 2 * BLOCK or content[1] != SIGNATURE:
        raise file_error(path, "this is no C3D file, or it is cut short. Export it again.")
    order = ">" if content[(content[0] - 1) * BLOCK + 3 :][:1] == bytes([BIG_ENDIAN]) else "<"
    count, _, first, last = struct.unpack_from(f"{order}4H", content, 2)
    check_markers(count, path)
    check_length(len(content) // (16 * count) if last == MOST_COUNTED else last - first + 1, count, path)
    if last == MOST_COUNTED:  # ezc3d reads on to the end of the file only if it has no such group
        content = content.replace(b"ROTATION", b"UNUSED__", 1)

    parameters, positions = _parsed(content, path)
    if last == MOST_COUNTED:  # and then takes the last block's padding for frames
        positions = positions[: len(np.trim_zeros(np.nan_to_num(positions).any(axis=(1, 2)), "b"))]
    elif 0 < len(positions) <= last - first:
        log.warning(about(path, f"it is cut short, after {len(positions)} of {last - first + 1} frames."))
    if not len(positions):
        raise file_error(path, "it has no frames. Export it again.")

    def values(name: str) -> list[Any]:
        return list(parameters.get(name, {}).get("value", []))

    labels = [label for suffix in ("", "2", "3", "4") for label in values(f"LABELS{suffix}")]
    names = distinct_names(_text(label) for label in (labels + [""] * positions.shape[1])[: positions.shape[1]])
    unit, up = (_text(next(iter(values(name)), "")).strip().lower() for name in ("UNITS", "Y_SCREEN"))
    fps = check_rate(float(next(iter(values("RATE")), 0)), path)
    positions[~(np.abs(positions) < MAX_NUMBER).all(axis=-1)] = np.nan
    up = up.removeprefix("+")
    markers = Markers(names, fps, positions, UNITS.get(unit), up if up in TO_Y_UP else None)
    check_seen(markers, path)
    return markers


def _parsed(content: bytes, path: Path) -> tuple[dict[str, Any], np.ndarray]:
    """The POINT group, and (frames, markers, 3)."""
    if not find_spec("ezc3d"):
        cure = "Build it with `pip install ezc3d`, or export the take as TRC"
        raise file_error(path, f"reading C3D needs ezc3d, which has no wheel for Arm Linux. {cure}.")
    import ezc3d

    with tempfile.TemporaryDirectory() as folder:
        (copy := Path(folder, "take.c3d")).write_bytes(content)
        try:
            file = ezc3d.c3d(str(copy))
        except Exception as error:  # each of its C++ errors arrives as another class
            cause = str(error).partition(". ")[0].partition(":")[0]
            raise file_error(path, f"this C3D file is damaged ({cause}). Export it again.") from None
    return file["parameters"]["POINT"], file["data"]["points"][:3].T.copy()


def _text(label: object) -> str:
    """Old files have labels that are not UTF-8."""
    return str(label).encode(errors="replace").decode()
