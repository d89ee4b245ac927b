"""Writes BVH."""

import warnings
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from viewer.motion.clip import Clip
from viewer.motion.formats.source import Layout
from viewer.motion.skeleton import NO_PARENT, Skeleton
from viewer.storage.atomic import atomic_write


def write_bvh(path: Path, clip: Clip, layout: Layout | None = None) -> None:
    """Writes `clip` in the units and axes that it has."""
    skeleton = clip.skeleton
    layout = layout or Layout.plain(skeleton)
    columns = [column for joint in range(len(skeleton)) for column in _columns(clip, layout, joint)]
    with atomic_write(path) as draft, draft.open("w", encoding="utf-8", newline="\n") as file:
        file.write("HIERARCHY\n")
        for root in skeleton.roots:
            file.writelines(line + "\n" for line in _joint_lines(skeleton, layout, root))
        file.write(f"MOTION\nFrames: {len(clip)}\nFrame Time: {1 / clip.fps:.9f}\n")
        np.savetxt(file, np.column_stack(columns), fmt="%.6f")


def _joint_lines(skeleton: Skeleton, layout: Layout, joint: int, indent: str = "") -> Iterator[str]:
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


def _columns(clip: Clip, layout: Layout, joint: int) -> Iterator[np.ndarray]:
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
    """One curve for each axis in `order`, free of 360 degree jumps."""
    from scipy.spatial.transform import Rotation

    # Only the middle angle is limited to 90 degrees, so that is where an axis without a channel goes.
    missing = "".join(axis for axis in "XYZ" if axis not in order)
    full_order = order if len(order) == 3 else order[:1] + missing + order[1:]
    with warnings.catch_warnings(action="ignore", category=UserWarning):  # at gimbal lock any split is right
        curves = np.unwrap(Rotation.from_quat(rotations).as_euler(full_order), axis=0).T
    return (np.degrees(curve) for axis, curve in zip(full_order, curves, strict=True) if axis in order)
