"""What a scene may put in the settings panel and on the timeline. The host draws them."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from viewer.scene.camera import Camera
from viewer.scene.events import Selection
from viewer.scene.frame import SRGBA, Model
from viewer.scene.settings import Settings

Menu = Mapping[str, Settings | Callable[[], Settings]]
"""The settings that each entry of a menu leads to, or a function that makes them when it is chosen, by its label."""


def menu_result(menu: Menu, label: str) -> Settings:
    """The settings that an entry leads to."""
    result = menu[label]
    return result() if callable(result) else result


@dataclass(frozen=True)
class Control:
    """A widget that edits one setting, and suits its type.

    A tuple of files or of names is a list to add to, reorder and remove from. A file with `or_name_in` is a menu of the
    names, which ends in a file dialog. Words whose `metavar` is "COLOUR" have a colour picker.
    """

    name: str
    index: int = 0  # which item of a `per` or `count` setting
    limits: tuple[float, float] | None = None  # narrower than the setting's own
    automatic: float = 0.0  # what "auto" comes to
    menu: Mapping[Any, str] | None = None  # values to choose from, and their labels
    label: str = ""  # in place of the setting's own
    on_release: bool = False  # its edit is slow, so a drag applies only when it ends


@dataclass(frozen=True)
class Slider:
    """A slider for a number that is no setting of its own. `result` gives the settings for a value."""

    label: str
    value: float
    limits: tuple[float, float]
    result: Callable[[float], Settings]
    help: str = ""


@dataclass(frozen=True)
class Button:
    """A button that changes the settings to `result`."""

    label: str
    result: Settings


@dataclass(frozen=True)
class ActionButton:
    """A button that does something quick outside the scene, such as keeping a preference, and then edits."""

    label: str
    run: Callable[[], Settings]


@dataclass(frozen=True)
class ViewButton:
    """A button that keeps the user's view in the settings, and then resets their orbit.

    `result` is given the camera as they have orbited it, and the song time.
    """

    label: str
    result: Callable[[Camera, float], Settings]
    help: str = ""


@dataclass(frozen=True)
class KeyButtons:
    """A row of buttons, each of which does what one of the scene's keys does. With no label it fills the line."""

    label: str
    keys: Mapping[str, str]  # by the button's label


@dataclass(frozen=True)
class Choice:
    """A menu in which each entry changes the settings."""

    label: str
    shown: str
    results: Menu
    file: str = ""  # a file setting, which a last entry fills from a dialog


@dataclass(frozen=True)
class PasteBox:
    """A button that opens a large box for a setting that is several lines of text."""

    name: str
    label: str


@dataclass(frozen=True)
class FetchButton:
    """A button that opens the offer of the motion libraries."""

    label: str


@dataclass(frozen=True)
class MultiSelect:
    """A menu in which any number of names can be ticked, for a setting that lists names."""

    name: str
    choices: Sequence[str]
    selected: tuple[str, ...]


@dataclass(frozen=True)
class SaveMarkersButton:
    """A button that asks for a file name, and saves the paths of the actors' sensors there as CSV."""

    label: str


@dataclass(frozen=True)
class SaveAsButton:
    """A button that asks for a file name. `write` saves there, and returns settings that use the new file."""

    label: str
    name: str  # to suggest, with its suffix
    write: Callable[[Path], Settings]


@dataclass(frozen=True)
class Note:
    """A paragraph of text."""

    text: str


@dataclass(frozen=True)
class LiveControls:
    """The controls for live mocap, in a scene with `LiveSettings`: its settings, its health, and recording."""


@dataclass(frozen=True)
class BeatControls:
    """The controls for the song's beats: their file, their tempo, and a button for the tools that correct them."""


@dataclass(frozen=True)
class PictureOffset:
    """The control for the user's saved picture offset, which belongs to their speakers and not to any scene."""


@dataclass(frozen=True, eq=False)
class Plot:
    """Curves against song time, with the playhead marked."""

    unit: str
    times: np.ndarray  # (samples,)
    curves: Mapping[str, np.ndarray]  # (samples,) each


@dataclass(frozen=True, eq=False)
class BrowserEntry:
    """One tile of a `Browser`. The first call of its `preview` may take a frame's time, to load what it shows."""

    name: str  # as a lane's `replace` and `insert` take it
    title: str
    group: str
    detail: str  # a few words, which are searched along with the title and the group
    colour: SRGBA
    length: int  # in steps of an `Arrangement`'s grid
    preview: Callable[[float], Sequence[Model]]  # its models, about the origin, at a step of the browser's `clock`


@dataclass(frozen=True, eq=False)
class Browser:
    """A grid of moving previews, which fills the rest of its tab, under a search field and a menu of their groups.

    A click puts an entry in place of the selected span of the timeline, or else of that at the playhead on the `lane`
    with this label. An entry can also be dragged onto a lane.
    """

    entries: Sequence[BrowserEntry]
    lane: str
    camera: Camera  # of every preview
    clock: Callable[[float], float]  # the steps of the grid at a song time, running smoothly and on past the song's end
    any_group: str = "All"  # the menu's first entry
    current: str = ""  # the title of the entry that is outlined


@dataclass(frozen=True)
class Inspector:
    """Items about the selected span of the timeline, or else about that at the playhead on the `lane` with this label.

    `items` is called in every frame.
    """

    lane: str
    items: Callable[[Selection], Sequence["PanelItem"]]


Editor = Control | Slider | MultiSelect | Choice | PasteBox | LiveControls | BeatControls | PictureOffset
AnyButton = Button | ActionButton | ViewButton | KeyButtons | FetchButton | SaveAsButton | SaveMarkersButton
PanelItem = Editor | AnyButton | Note | Plot | Browser | Inspector


@dataclass(frozen=True)
class Section:
    """A titled part of the panel, on one of its tabs.

    One with a `summary` is a tab itself, in a row of its own at the top of the panel, where the summary is always in
    sight. Other sections join it by giving its title as their `tab`.
    """

    title: str
    items: list[PanelItem]
    tab: str = ""  # by default, one that is named after the scene
    summary: Control | Choice | None = None  # its main choice
    needs_room: bool = False  # while it shows in a short panel, the rows at the top shrink to plain tabs


@dataclass(frozen=True, eq=False)
class Arrangement:
    """Lets a lane's captioned spans be dragged and trimmed, and a browser's entries be dropped anywhere on it."""

    grid: np.ndarray  # the rising song times on which a span may start or end
    step: str  # the word for one step of the grid, such as "count"
    insert: Callable[[str, float], Settings]  # given an entry's name, and its start
    move: Callable[[float, float], Settings]  # given a time in a span, and its new start
    trim: Callable[[float, float, float], Settings]  # given a time in a span, and its new start and end
    limits: Callable[[float], tuple[float, float]]  # the earliest start and the latest end of a trim, by the same

    def nearest_step(self, time: float) -> int:
        return int(np.abs(self.grid - time).argmin())


@dataclass(frozen=True, eq=False)
class Lane:
    """A row of the timeline. Each layer is spans (count, 2) of song time, drawn over the layer before.

    A drag of a handle is one step of undo. Throughout it, `move` is that of the lane as it was when the drag began.
    In a lane with `replace`, a click selects a captioned span, and it takes a right click to open the menu.
    """

    label: str
    layers: list[tuple[np.ndarray, SRGBA]]
    help: str = ""
    captions: Sequence[tuple[float, float, str]] = ()  # a start, an end, and words that are shown where they fit
    curve: tuple[np.ndarray, np.ndarray] | None = None  # rising times, and values from -1 to 1 about the lane's middle
    handles: Sequence[float] = ()  # song times that can be dragged
    move: Callable[[int, float], Settings] | None = None  # given a handle's index, and the time under the pointer
    menu: Callable[[float], Menu] | None = None  # for a click at a song time
    choices: Callable[[float], Sequence[Choice]] | None = None  # a menu of slow edits, which are not previewed
    replace: Callable[[str, float], Settings] | None = None  # given a browser entry's name, and a time in a span
    arrangement: Arrangement | None = None  # of a lane with `replace`

    def caption_at(self, time: float) -> tuple[float, float, str] | None:
        return next((each for each in reversed(self.captions) if each[0] <= time < each[1]), None)

    @property
    def has_menu(self) -> bool:
        return bool(self.menu or self.choices)

    @property
    def is_editable(self) -> bool:
        return bool(self.move or self.has_menu or self.replace)

    @property
    def is_tall(self) -> bool:
        return bool(self.captions) or self.curve is not None or self.is_editable
