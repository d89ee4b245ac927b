"""Renders a still, or a video with its sound. Needs no display."""

from argparse import ArgumentParser, Namespace
from collections.abc import Sequence
from pathlib import Path

from viewer.app.building import build
from viewer.app.commands.output import frame_times, output_kind
from viewer.app.flags import number, size
from viewer.app.setup import Setup
from viewer.app.terminal import progress_bar
from viewer.errors import UserError
from viewer.music.sound import MAX_SECONDS
from viewer.render.quality import QUALITIES
from viewer.scene.protocol import SceneType


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--out", type=Path, required=True, metavar="FILE", help="a .png or an .mp4")
    parser.add_argument(
        "--at",
        "--start",
        type=number(0, MAX_SECONDS),
        default=0.0,
        metavar="S",
        help="the song time of the still, or of the video's start",
    )
    parser.add_argument(
        "--duration", type=number(0.001, MAX_SECONDS), metavar="S", help="of the video; by default to the end"
    )
    parser.add_argument("--fps", type=number(1, 240), default=30.0, metavar="N", help="of the video; 30 by default")
    parser.add_argument("--size", type=size, default=(1280, 720), metavar="WxH", help="1280x720 by default")
    parser.add_argument("--quality", choices=QUALITIES, help="by default high for a still and medium for a video")


def run(setup: Setup, arguments: Namespace, scenes: Sequence[SceneType]) -> None:
    from viewer.app.filming import filming, write_png
    from viewer.app.video import write_video

    is_still = output_kind(arguments.out, (".png", ".mp4"), setup) == ".png"
    if not is_still and any(side % 2 for side in arguments.size):
        raise UserError("An MP4's width and height must be even. Change --size.")
    with progress_bar() as progress:
        scene = build(setup, progress).scene(setup)
        duration = arguments.duration or scene.duration - arguments.at
        if not is_still and duration <= 0:
            raise UserError(f"--start is past the end, which is at {scene.duration:.2f} s. Start earlier.")
        quality = arguments.quality or ("high" if is_still else "medium")
        with filming(scene, setup.camera, arguments.size, quality) as shoot:
            if is_still:
                write_png(arguments.out, shoot(arguments.at))
            else:
                times = frame_times(arguments.at, duration, arguments.fps)
                write_video(arguments.out, shoot, times, arguments.fps, scene.song.sound, progress)
