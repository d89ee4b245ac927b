"""`beatstage render`."""

import logging
import os
from argparse import ArgumentParser, Namespace
from collections.abc import Sequence
from pathlib import Path

from viewer.app.flags import number, size
from viewer.app.rendering import STILL, Order, kind_of, render
from viewer.app.sequences import frames_in
from viewer.app.setup import Setup
from viewer.app.terminal import progress_bar
from viewer.music.sound import MAX_SECONDS
from viewer.render.quality import QUALITIES
from viewer.scene.protocol import SceneType

log = logging.getLogger(__name__)


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--out",
        type=_output,
        required=True,
        metavar="FILE",
        help=".png, .mp4, .gif, .wav, .flac or .ogg; for a PNG sequence frames/, frames/%%04d.png or frame_####.png",
    )
    parser.add_argument(
        "--at",
        "--start",
        type=number(0, MAX_SECONDS),
        default=0.0,
        metavar="S",
        help="the song time of the still, or of the first frame",
    )
    parser.add_argument(
        "--duration", type=number(0.001, MAX_SECONDS), metavar="S", help="by default to the end, or 10 for a GIF"
    )
    parser.add_argument("--fps", type=number(1, 240), metavar="N", help="30 by default, or 25 for a GIF")
    parser.add_argument("--size", type=size, metavar="WxH", help="1280x720 by default, or 640x360 for a GIF")
    parser.add_argument("--upright", action="store_true", help="makes the longer side the height, as on a phone")
    parser.add_argument("--quality", choices=QUALITIES, help="by default high for a still, and otherwise medium")
    parser.add_argument("--alpha", action="store_true", help="PNG with no floor, walls or water, to lay over footage")


def run(setup: Setup, arguments: Namespace, scenes: Sequence[SceneType]) -> None:
    kind = kind_of(arguments.out)
    sides = arguments.size or kind.size
    order = Order(
        arguments.out,
        arguments.at,
        arguments.duration,
        arguments.fps or kind.fps,
        (min(sides), max(sides)) if arguments.upright else sides,
        arguments.quality or kind.quality,
        arguments.alpha,
    )
    with progress_bar() as progress:
        render(setup, order, progress)
    if kind is STILL and arguments.duration:
        log.warning(f"{order.path} is one still. For a sequence, give a name such as {order.path.stem}_####.png.")


def _output(text: str) -> Path:
    """A folder stands for a sequence in it."""
    is_folder = text.endswith(("/", os.sep)) or (bool(text) and os.path.isdir(text))  # noqa: PTH112, which never raises
    return frames_in(Path(text)) if is_folder else Path(text)
