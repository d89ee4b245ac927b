"""Writes a scene's motion to a file, for the command line and for the window's worker alike."""

from pathlib import Path

from viewer.app.building import build
from viewer.app.commands.output import frame_times, output_kind
from viewer.app.setup import Setup
from viewer.motion.formats.bvh_writer import write_bvh
from viewer.motion.formats.npz import write_npz_blocks
from viewer.motion.formats.sensor_log import write_sensor_log
from viewer.progress import Progress
from viewer.storage.files import check_not_input, protecting_inputs

MOTION_SUFFIXES = (".npz", ".bvh", ".glb", ".csv")


@protecting_inputs()
def export_motion(setup: Setup, path: Path, fps: float | None, duration: float | None, progress: Progress) -> None:
    """In the format that `path` ends in. By default all of the motion, at its own rate."""
    kind = output_kind(path, MOTION_SUFFIXES, setup)
    scene = build(setup, progress).scene(setup)
    check_not_input(path)
    fps = fps or scene.fps
    times = frame_times(0, duration or scene.motion_ends or scene.duration, fps)
    progress(f"Writing {path.name}", 0)
    if kind == ".npz":
        write_npz_blocks(path, scene.point_blocks(times), len(times), fps, progress)
    elif kind == ".glb":
        from viewer.app.glb.writer import write_glb

        write_glb(path, scene.name, scene.characters(), times, progress)
    elif kind == ".csv":
        write_sensor_log(path, scene.markers(times, fps))
    else:
        source = scene.clip(times, fps)
        write_bvh(path, source.clip, source.layout)
