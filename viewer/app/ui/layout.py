"""The layout of the window: its rectangles, and which panels are showing."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Protocol

from viewer.app.ui.timeline_zoom import TimelineZoom
from viewer.scene.camera import Camera
from viewer.scene.frame import is_upright
from viewer.scene.panel import BrowserEntry


@dataclass(frozen=True)
class Area:
    """A rectangle in points, from the window's top left."""

    x: float
    y: float
    width: float
    height: float

    @property
    def right(self) -> float:
        return self.x + self.width

    @property
    def bottom(self) -> float:
        return self.y + self.height

    @property
    def is_upright(self) -> bool:
        return is_upright(self.width, self.height)

    def split_left(self, width: float) -> tuple["Area", "Area"]:
        """The left part of that width, and the rest."""
        left = Area(self.x, self.y, width, self.height)
        return left, Area(left.right, self.y, self.width - width, self.height)

    def split_top(self, height: float) -> tuple["Area", "Area"]:
        """The top part of that height, and the rest."""
        top = Area(self.x, self.y, self.width, height)
        return top, Area(self.x, top.bottom, self.width, self.height - height)

    def fit(self, width: float, height: float) -> "Area":
        """The largest rectangle of that shape in the middle of this one, on whole points."""
        scale = min(self.width / width, self.height / height)
        width, height = round(width * scale), round(height * scale)
        return Area(self.x + (self.width - width) // 2, self.y + (self.height - height) // 2, width, height)


class Dialog(Protocol):
    """A dialog, which is drawn on each frame until it is no longer open."""

    is_open: bool

    def draw(self) -> None: ...

    def cancel(self) -> None:
        """Does what Esc does: closes the dialog, or one that it has opened."""


@dataclass(frozen=True)
class JobProgress:
    """What the window shows of work in the background."""

    step: str
    fraction: float
    cancel: Callable[[], None]


@dataclass
class ViewState:
    """What the window is showing. None of it is saved."""

    show_panels: bool
    fullscreen: bool
    forced_quality: str | None  # for this run, in place of the preference
    show_settings: bool = True
    show_help: bool = False
    show_beat_tools: bool = False
    show_lanes: bool = True
    show_export_frame: bool = False
    wants_libraries: bool = False  # their dialog has been asked for, and opens on the next frame
    is_closing: bool = False
    dialog: Dialog | None = None
    zoom: TimelineZoom = field(default_factory=TimelineZoom)
    dragged: BrowserEntry | None = None  # on its way to the timeline
    quality: str = ""  # in use
    scene_camera: Camera = field(default_factory=Camera)  # of the latest frame, before the user's orbit is applied
