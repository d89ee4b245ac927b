"""Lays out a frame with the video on one side, and the dancers and a caption that names their take on the other."""

from dataclasses import replace
from pathlib import PurePosixPath

import numpy as np

from scenes.dancer.following.pipeline import VideoDance
from scenes.dancer.following.proxy import ProxyVideo
from viewer.scene.camera import UPRIGHT_ASPECT, WIDE_ASPECT
from viewer.scene.frame import SRGBA, Frame, Label, Picture

WIDE_MARGIN, UPRIGHT_MARGIN = 0.035, 0.05  # fractions of the width
WIDE_SPLITS, UPRIGHT_SPLITS = (0.3, 0.52), (0.2, 0.44)  # the range of the video's fraction of the width, or the height
CAPTION_ZOOM_OUT = 1.06  # of the camera's height of view, to make room for the caption
SIDE_CROP = 0.25  # metres that a shot has beside outstretched arms, and can do without here
BORDERS = (*((float(width), (0, 0, 0, 0.05)) for width in range(20, 2, -2)), (1.5, (0.62, 0.68, 0.82, 1)))
ENDED_TINT: SRGBA = (0.35, 0.35, 0.4, 1)
TITLE_COLOUR, DETAIL_COLOUR = (1, 1, 1, 0.95), (0.78, 0.83, 0.95, 0.8)


def add_video_beside(frame: Frame, dance: VideoDance, time: float) -> Frame:
    """Puts the video on the left of a wide frame, and centres the dancers in the rest."""
    split = float(np.clip(0.84 * dance.video.aspect / WIDE_ASPECT + 2 * WIDE_MARGIN, *WIDE_SPLITS))
    half_width, half_height = frame.camera.half_size
    half_size = (half_width - SIDE_CROP) / (1 - split), half_height * CAPTION_ZOOM_OUT
    camera = replace(frame.camera, half_size=half_size, shift=(split / 2, 0.02))
    picture = _picture(dance.video, time, (WIDE_MARGIN, 0.08), (split, 0.92))
    caption = _caption(dance, time, (0.5 + split / 2, 0.93))
    return replace(frame, camera=camera, overlay=[*frame.overlay, picture, *caption])


def add_video_above(frame: Frame, dance: VideoDance, time: float) -> Frame:
    """Puts the video at the top of an upright frame, and centres the dancers in the rest."""
    top = UPRIGHT_MARGIN * UPRIGHT_ASPECT
    split = float(np.clip((1 - 2 * UPRIGHT_MARGIN) * UPRIGHT_ASPECT / dance.video.aspect + top, *UPRIGHT_SPLITS))
    half_width, half_height = frame.camera.half_size
    half_size = half_width, half_height * CAPTION_ZOOM_OUT / (1 - split)
    camera = replace(frame.camera, half_size=half_size, shift=(0, 0.015 - split / 2))
    picture = _picture(dance.video, time, (UPRIGHT_MARGIN, top), (1 - UPRIGHT_MARGIN, split))
    return replace(frame, camera=camera, overlay=[*frame.overlay, picture, *_caption(dance, time, (0.5, 0.955))])


def _picture(video: ProxyVideo, time: float, corner: tuple[float, float], opposite: tuple[float, float]) -> Picture:
    tint = ENDED_TINT if time > video.duration + 0.1 else (1, 1, 1, 1)
    return Picture(video.at(time), corner, opposite, tint, 12, BORDERS)


def _caption(dance: VideoDance, time: float, anchor: tuple[float, float]) -> list[Label]:
    """The name of the take that is playing and, below it, how it was matched."""
    step, warp = dance.segment_at(time), dance.warp
    count = int(np.clip(np.searchsorted(warp.times, time + 1e-6) - 1, 0, len(dance.is_followed) - 1))
    take = PurePosixPath(step.take)
    name = str(take.with_suffix("")).replace("/", " / ") if take.suffix else take.name.replace("_", " ")
    if dance.is_edited(step):
        detail = "edited"
    elif not dance.is_followed[count]:
        detail = "own moves: " + ("the video is over" if time > dance.video.duration else "no dance to follow here")
    elif take.suffix:  # a file of the library, and not a built-in move
        end_time = warp.times[np.abs(warp.times - step.until).argmin()]
        remaining = float(np.diff(np.interp([time, end_time], warp.times, warp.source_times))[0])
        detail = f"matched{', mirrored,' * step.mirrored} at {max(step.end - remaining, 0):.1f} s"
    else:
        detail = "matched" + ", mirrored" * step.mirrored
    title = Label(name, anchor, 20, TITLE_COLOUR, (0.5, 1), font="bold")
    return [title, Label(detail, anchor, 15, DETAIL_COLOUR, (0.5, 0), (0, 4))]
