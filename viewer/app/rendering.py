"""Writes a scene's picture or sound to a file, for the command line and for the window's worker alike."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from viewer.app.building import build
from viewer.app.commands.output import check_folder, frame_times, output_kind
from viewer.app.sequences import Numbering, write_sequence
from viewer.app.setup import Setup
from viewer.errors import UserError, file_error
from viewer.music.encode import SOUND_FORMATS, write_sound
from viewer.progress import Progress
from viewer.scene.camera import Orbit
from viewer.scene.protocol import Scene
from viewer.storage.files import check_not_input, protecting_inputs

Size = tuple[int, int]
GIF_MOST_SECONDS, GIF_MOST_FPS, GIF_MOST_PIXELS = 60, 50, 1280  # the last for each side


@dataclass(frozen=True)
class Kind:
    """A kind of output, and what it has unless the user says otherwise."""

    suffix: str
    size: Size = (1280, 720)
    fps: float = 30.0
    quality: str = "medium"
    seconds: float = np.inf  # at most, and never past the end


STILL = Kind(".png", quality="high")
SEQUENCE = Kind(".png")
MP4 = Kind(".mp4")
GIF = Kind(".gif", (640, 360), 25.0, seconds=10.0)
SOUNDS = tuple(map(Kind, SOUND_FORMATS))


def kind_of(path: Path) -> Kind:
    if path.suffix.lower() == SEQUENCE.suffix and Numbering.of(path):
        return SEQUENCE
    if kind := next((kind for kind in (STILL, MP4, GIF, *SOUNDS) if kind.suffix == path.suffix.lower()), None):
        return kind
    kinds = ".png, .mp4, .gif, .wav, .flac or .ogg"
    raise file_error(path, f"this command writes {kinds}. End the name with one, or with / for a sequence.")


@dataclass(frozen=True)
class Order:
    """What to render."""

    path: Path  # its name gives the kind
    start: float  # song time
    duration: float | None  # None leaves it to the kind
    fps: float
    size: Size
    quality: str
    alpha: bool = False

    def check(self, setup: Setup) -> None:
        """Refuses what cannot be written, before any slow work is done."""
        kind = kind_of(self.path)
        if kind is not SEQUENCE:
            output_kind(self.path, (kind.suffix,), setup)
        elif not self.path.parent.exists():
            check_folder(self.path.parent)
        elif not self.path.parent.is_dir():
            raise file_error(self.path.parent, "this is a file, not a folder. Choose another name.")
        if self.alpha and kind.suffix != STILL.suffix:
            raise file_error(
                self.path, "only PNG holds alpha. Render a sequence, such as frames/, or leave --alpha out."
            )
        if kind is MP4 and any(side % 2 for side in self.size):
            raise UserError("An MP4's width and height must be even. Change the size.")
        if kind is GIF:
            _check_gif(self)


@protecting_inputs()
def render(setup: Setup, order: Order, progress: Progress) -> None:
    order.check(setup)
    path, kind, scene = order.path, kind_of(order.path), build(setup, progress).scene(setup)
    check_not_input(path)
    duration = order.duration or min(scene.duration - order.start, kind.seconds)
    if kind is not STILL and duration <= 0:
        raise UserError(f"--start is past the end, which is at {scene.duration:.2f} s. Start earlier.")
    if kind not in SOUNDS:
        _film(scene, setup.camera, order, duration, progress)
    elif scene.song.sound:
        write_sound(path, scene.song.sound, order.start, duration, progress)
    else:
        raise file_error(path, "this scene has no sound to write. Give it a song with --music.")


def _film(scene: Scene, camera: Orbit, order: Order, duration: float, progress: Progress) -> None:
    from viewer.app.filming import filming, write_png
    from viewer.app.gif import write_gif
    from viewer.app.video import write_video

    path, kind = order.path, kind_of(order.path)
    times = np.array([order.start]) if kind is STILL else frame_times(order.start, duration, order.fps)

    def pictures() -> Iterator[np.ndarray]:
        for index, time in enumerate(times):
            progress(f"Rendering frame {index + 1:,} of {len(times):,}", index / len(times))
            yield shoot(time)

    with filming(scene, camera, order.size, order.quality, order.alpha) as shoot:
        if kind is GIF:
            write_gif(path, shoot, order.start, duration, order.fps, progress)
        elif kind is MP4:
            write_video(path, shoot, times, order.fps, scene.song.sound, progress)
        elif numbering := Numbering.of(path):
            numbering.replaced(len(times))  # refuses now, and not after the last frame
            write_sequence(numbering, pictures())
        else:
            progress(f"Rendering {path.name}", 0)
            write_png(path, shoot(order.start))


def _check_gif(order: Order) -> None:
    if (order.duration or 0) > GIF_MOST_SECONDS:
        raise UserError(f"A GIF lasts {GIF_MOST_SECONDS} s at most. Choose a shorter part, or an MP4.")
    if order.fps > GIF_MOST_FPS:
        raise UserError(f"Browsers slow down a GIF of over {GIF_MOST_FPS} fps. Lower the rate, or choose an MP4.")
    if max(order.size) > GIF_MOST_PIXELS:
        raise UserError(f"A GIF has {GIF_MOST_PIXELS} pixels a side at most. Lower the size, or choose an MP4.")
