"""What the user does to a scene: events, which a scene answers with new settings, and input that is still under way."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from viewer.motion.clip import Clip
from viewer.motion.face import Face
from viewer.scene.camera import Ray


@dataclass(frozen=True)
class Selection:
    """A span of the timeline, as its lane's label and a song time in it. So it means something after any edit."""

    lane: str
    time: float


@dataclass(frozen=True)
class KeyPress:
    """A press of one of the scene's `keys`, with the span that the user has selected, if any."""

    key: str
    selection: Selection | None = None


@dataclass(frozen=True)
class Click:
    """A click on the picture, with the ray from the camera through the pointer."""

    ray: Ray
    place: tuple[float, float] = (0.5, 0.5)  # from 0 to 1 across and down the picture


@dataclass(frozen=True, eq=False)
class Stroke:
    """The pointer's rays while its button is held and the song plays, in a scene that `takes_strokes`."""

    times: np.ndarray  # (samples,) of the song, rising
    origins: np.ndarray  # (samples, 3)
    directions: np.ndarray


@dataclass(frozen=True, eq=False)
class Drag:
    """The pointer's move from a press that the scene `grabs`, until now or until its release."""

    start: Ray
    end: Ray  # `start` itself until the pointer has moved
    time: float  # of the song, at the press

    @property
    def has_moved(self) -> bool:
        return self.end is not self.start


@dataclass(frozen=True)
class Steer:
    """A change of the steering keys or of a gamepad's stick, in a scene that `steers`."""

    direction: tuple[float, float]  # x and z in the world, of length 1 at most; forward is away from the camera
    is_fast: bool = False  # with Shift held


@dataclass(frozen=True)
class Recorded:
    """Takes of live mocap that have just been saved, one for each performer."""

    files: tuple[Path, ...]
    starts: tuple[float, ...]  # song times


Event = KeyPress | Click | Stroke | Drag | Steer | Recorded


@dataclass(frozen=True)
class Cue:
    """A position for the playhead and a loop, with which a scene may answer an event."""

    time: float
    loop: tuple[float, float] | None
    pauses: bool = False


@dataclass(frozen=True, eq=False)
class LiveInput:
    """What is happening in the window now, and so is no function of song time."""

    stroke: Stroke | None = None  # under way
    bodies: Clip | None = None  # of the live performers, one in each frame, on the humanoid skeleton
    clock: float = 0.0  # seconds of real time, which run on while the song is paused
    playing: bool = True
    drag: Drag | None = None  # under way
    faces: tuple[Face, ...] = ()  # one for each of `bodies`, or none at all
    upright: bool = False  # whether the picture is taller than it is wide
    selection: Selection | None = None  # on the timeline
