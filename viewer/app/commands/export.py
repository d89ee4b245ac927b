"""Exports a scene's motion as NPZ points, BVH or a CSV sensor log."""

from argparse import ArgumentParser, Namespace
from collections.abc import Sequence
from pathlib import Path

from viewer.app.building import build
from viewer.app.commands.output import frame_times, output_kind
from viewer.app.flags import number
from viewer.app.setup import Setup
from viewer.app.terminal import progress_bar
from viewer.motion.formats.bvh_writer import write_bvh
from viewer.motion.formats.npz import write_npz_blocks
from viewer.motion.formats.sensor_log import write_sensor_log
from viewer.motion.formats.source import FPS_RANGE
from viewer.music.sound import MAX_SECONDS
from viewer.scene.protocol import SceneType


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--out", type=Path, required=True, metavar="FILE", help="an .npz, a .bvh or a .csv")
    parser.add_argument("--fps", type=number(*FPS_RANGE), metavar="N", help="by default the motion's own rate")
    parser.add_argument("--duration", type=number(0.001, MAX_SECONDS), metavar="S", help="by default all of it")


def run(setup: Setup, arguments: Namespace, scenes: Sequence[SceneType]) -> None:
    kind = output_kind(arguments.out, (".npz", ".bvh", ".csv"), setup)
    with progress_bar() as progress:
        scene = build(setup, progress).scene(setup)
        fps = arguments.fps or scene.fps
        times = frame_times(0, arguments.duration or scene.motion_ends or scene.duration, fps)
        progress(f"Writing {arguments.out.name}", 0)
        if kind == ".npz":
            write_npz_blocks(arguments.out, scene.point_blocks(times), len(times), fps, progress)
        elif kind == ".csv":
            write_sensor_log(arguments.out, scene.markers(times, fps))
        else:
            source = scene.clip(times, fps)
            write_bvh(arguments.out, source.clip, source.layout)
