"""`beatstage render`: writes a still, a PNG sequence, a video or the sound, with no display."""

import logging
import os
from argparse import ArgumentParser, Namespace
from collections.abc import Sequence
from pathlib import Path

from viewer.app.exporting import render_setup
from viewer.app.flags import number_type, parse_size
from viewer.app.setup import Setup
from viewer.app.terminal import progress_bar
from viewer.export.png import DEFAULT_SEQUENCE_NAME
from viewer.export.rendering import STILL, RenderRequest, render_kind
from viewer.music.sound import MAX_SONG_SECONDS
from viewer.render.quality import QUALITIES
from viewer.scene.protocol import SceneType

log = logging.getLogger(__name__)


def add_arguments(parser: ArgumentParser) -> None:
    song_time, duration = number_type(0, MAX_SONG_SECONDS), number_type(0.001, MAX_SONG_SECONDS)
    out_help = ".png, .mp4, .gif, .wav, .flac or .ogg; for a PNG sequence frames/, frames/%%04d.png or frame_####.png"
    at_help = "the song time of the still, or of the first frame"
    parser.add_argument("--out", type=_parse_output, required=True, metavar="FILE", help=out_help)
    parser.add_argument("--at", "--start", type=song_time, default=0.0, metavar="S", help=at_help)
    parser.add_argument("--duration", type=duration, metavar="S", help="by default to the end, or 10 for a GIF")
    parser.add_argument("--fps", type=number_type(1, 240), metavar="N", help="30 by default, or 25 for a GIF")
    parser.add_argument("--size", type=parse_size, metavar="WxH", help="1280x720 by default, or 640x360 for a GIF")
    parser.add_argument("--upright", action="store_true", help="makes the longer side the height, as on a phone")
    parser.add_argument("--quality", choices=QUALITIES, help="by default high for a still, and otherwise medium")
    parser.add_argument("--alpha", action="store_true", help="PNG with no floor, walls or water, to lay over footage")


def run(setup: Setup, arguments: Namespace, scenes: Sequence[SceneType]) -> None:
    path, kind = arguments.out, render_kind(arguments.out)
    fps, size, quality = arguments.fps or kind.fps, arguments.size or kind.size, arguments.quality or kind.quality
    if arguments.upright:
        size = min(size), max(size)
    request = RenderRequest(path, arguments.at, arguments.duration, fps, size, quality, arguments.alpha)
    with progress_bar() as progress:
        render_setup(setup, request, progress)
    if kind is STILL and arguments.duration:
        log.warning(f"{path} is one still. For a sequence, give a name such as {path.stem}_####.png.")


def _parse_output(text: str) -> Path:
    """The argparse type of `--out`. A folder stands for a PNG sequence inside it."""
    is_folder = text.endswith(("/", os.sep)) or (bool(text) and os.path.isdir(text))  # noqa: PTH112, which never raises
    return Path(text, DEFAULT_SEQUENCE_NAME) if is_folder else Path(text)
