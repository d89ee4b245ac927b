"""Writes a scene's motion as NPZ points, BVH, a skinned GLB or a CSV sensor log."""

from pathlib import Path

from viewer.export.output import check_output_path, frame_times
from viewer.motion.formats.bvh import write_bvh
from viewer.motion.formats.npz import write_npz_blocks
from viewer.motion.formats.sensor_log import write_sensor_log
from viewer.progress import Progress
from viewer.scene.protocol import Scene

MOTION_SUFFIXES = (".npz", ".bvh", ".glb", ".csv")


def write_motion(path: Path, scene: Scene, fps: float | None, duration: float | None, progress: Progress) -> None:
    """Writes the motion from song time 0, in the format that the suffix of `path` names.

    With no `fps` it has the scene's own rate, and with no `duration` all of it is written.
    """
    check_output_path(path, MOTION_SUFFIXES)
    suffix, fps = path.suffix.lower(), fps or scene.fps
    times = frame_times(0, duration or scene.motion_ends or scene.duration, fps)
    progress(f"Writing {path.name}", 0)
    if suffix == ".npz":
        write_npz_blocks(path, scene.point_blocks(times), len(times), fps, progress)
    elif suffix == ".glb":
        from viewer.export.glb import write_glb

        write_glb(path, scene.name, scene.characters(), times, progress)
    elif suffix == ".csv":
        write_sensor_log(path, scene.markers(times, fps))
    else:
        source = scene.clip(times, fps)
        write_bvh(path, source.clip, source.layout)
