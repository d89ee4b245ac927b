"""Renders a scene to a still, a PNG sequence, an MP4 or a GIF, or writes its sound alone."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from viewer.errors import UserError, file_error
from viewer.export.output import check_output_path, check_parent_folder, frame_times
from viewer.export.png import SequencePattern, write_png, write_sequence
from viewer.music.encode import SOUND_FORMATS, write_sound
from viewer.music.sound import SAMPLE_RATE
from viewer.progress import Progress
from viewer.scene.camera import Orbit
from viewer.scene.protocol import Scene

GIF_MAX_SECONDS, GIF_MAX_FPS = 60, 50
GIF_MAX_SIDE = 1280  # pixels

Size = tuple[int, int]  # width and height, in pixels


@dataclass(frozen=True)
class RenderKind:
    """A kind of file that can be rendered, with its defaults."""

    suffix: str
    size: Size = (1280, 720)
    fps: float = 30.0
    quality: str = "medium"
    duration: float = np.inf  # seconds; cut short at the scene's end


STILL = RenderKind(".png", quality="high")
SEQUENCE = RenderKind(".png")
MP4 = RenderKind(".mp4")
GIF = RenderKind(".gif", (640, 360), 25.0, duration=10.0)
SOUNDS = tuple(map(RenderKind, SOUND_FORMATS))


def render_kind(path: Path) -> RenderKind:
    """The kind that a file's name calls for. A PNG is a sequence if its name has a placeholder for a frame number."""
    if path.suffix.lower() == SEQUENCE.suffix and SequencePattern.parse(path):
        return SEQUENCE
    if kind := next((kind for kind in (STILL, MP4, GIF, *SOUNDS) if kind.suffix == path.suffix.lower()), None):
        return kind
    suffixes = ".png, .mp4, .gif, .wav, .flac or .ogg"
    raise file_error(path, f"this command writes {suffixes}. End the name with one, or with / for a sequence.")


@dataclass(frozen=True)
class RenderRequest:
    """The file to render, the part of the song that it covers, and the form of its pictures."""

    path: Path
    start: float  # song time
    duration: float | None  # seconds; None for the kind's default
    fps: float
    size: Size
    quality: str
    alpha: bool = False  # leaves the scenery out, for PNG only

    @property
    def kind(self) -> RenderKind:
        return render_kind(self.path)

    def check(self, inputs: Iterable[Path] = ()) -> None:
        """Refuses what cannot be written, or would replace one of `inputs`. It can be called before any build."""
        path = self.path
        if self.kind is not SEQUENCE:
            check_output_path(path, [self.kind.suffix], inputs)
        elif not path.parent.exists():  # a sequence's own folder is made for it
            check_parent_folder(path.parent)
        elif not path.parent.is_dir():
            raise file_error(path.parent, "this is a file, not a folder. Choose another name.")
        if self.alpha and self.kind.suffix != STILL.suffix:
            raise file_error(path, "only PNG holds alpha. Render a sequence, such as frames/, or leave --alpha out.")
        if self.kind is MP4 and any(side % 2 for side in self.size):
            raise UserError("An MP4's width and height must be even. Change the size.")
        if self.kind is GIF and (self.duration or 0) > GIF_MAX_SECONDS:
            raise UserError(f"A GIF lasts {GIF_MAX_SECONDS} s at most. Choose a shorter part, or an MP4.")
        if self.kind is GIF and self.fps > GIF_MAX_FPS:
            raise UserError(f"Browsers slow down a GIF of over {GIF_MAX_FPS} fps. Lower the rate, or choose an MP4.")
        if self.kind is GIF and max(self.size) > GIF_MAX_SIDE:
            raise UserError(f"A GIF has {GIF_MAX_SIDE} pixels a side at most. Lower the size, or choose an MP4.")


def render_scene(scene: Scene, camera: Orbit, request: RenderRequest, progress: Progress) -> None:
    """Writes the requested file, whole or not at all. `camera` is the user's orbit about the scene's own camera."""
    request.check()
    duration = request.duration or min(scene.duration - request.start, request.kind.duration)
    if request.kind is not STILL and duration <= 0:
        raise UserError(f"--start is past the end, which is at {scene.duration:.2f} s. Start earlier.")
    if request.kind not in SOUNDS:
        _write_pictures(scene, camera, request, duration, progress)
    elif scene.song.sound:
        write_sound(request.path, scene.song.sound, request.start, duration, progress)
    else:
        raise file_error(request.path, "this scene has no sound to write. Give it a song with --music.")


def _write_pictures(scene: Scene, camera: Orbit, request: RenderRequest, duration: float, progress: Progress) -> None:
    from viewer.export.gif import write_gif  # these three load PyAV and OpenGL, which is slow
    from viewer.export.mp4 import write_mp4
    from viewer.export.offscreen import offscreen_renderer

    path, kind, start, sound = request.path, request.kind, request.start, scene.song.sound
    times = np.array([start]) if kind is STILL else frame_times(start, duration, request.fps)

    def render_frames() -> Iterator[np.ndarray]:
        for index, time in enumerate(times):
            subject = f"frame {index + 1:,} of {len(times):,}" if kind is SEQUENCE else path.name
            progress(f"Rendering {subject}", index / len(times))
            yield render_at(time)

    with offscreen_renderer(scene, camera, request.size, request.quality, request.alpha) as render_at:
        if kind is GIF:
            write_gif(path, render_at, start, duration, request.fps, progress)
        elif kind is MP4:
            samples = sound.samples()[round(start * SAMPLE_RATE) :] if sound else None
            write_mp4(path, render_frames(), request.fps, samples, SAMPLE_RATE)
        elif pattern := SequencePattern.parse(path):
            pattern.files_to_replace(len(times))  # refuses now, and not after the last frame
            write_sequence(pattern, render_frames())
        else:
            progress(f"Rendering {path.name}", 0)
            write_png(path, render_at(start))
