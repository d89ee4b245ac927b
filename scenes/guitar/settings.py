"""The guitar's settings, and the built-in pieces that they choose from."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal, get_args

from scenes.guitar.piece import FINGER_NAMES, FingerName
from scenes.guitar.pins import parse_pin
from scenes.guitar.tabs import TAB_SUFFIXES
from viewer.errors import UserError
from viewer.scene.settings import Auto, Settings, option
from viewer.storage.folders import ASSETS

MAX_PINS = 10_000

ViewName = Literal["close", "audience", "player"]
VIEW_NAMES: tuple[ViewName, ...] = get_args(ViewName)
PieceName = Literal[
    "lantern-walk", "porch-blues", "c-major", "c-major-three-fingers", "chromatic-poor", "chromatic", "chords", "barres"
]

_TAB_OPTION = {"rebuilds": True, "belongs_to": "tab"}
_COST_OPTION = {"limits": (0.25, 4), "rebuilds": True}


@dataclass(frozen=True)
class BuiltInPiece:
    """A tab in the assets. An exercise may limit the guitarist, unless the user's settings say otherwise."""

    title: str
    stem: str  # of the file's name
    disabled: tuple[int, ...] = ()  # fingers; 1 is the index
    read_ahead: int | None = None

    @property
    def file(self) -> Path:
        return ASSETS / "guitar" / "tabs" / f"{self.stem}.txt"


BUILT_IN_PIECES: dict[PieceName, BuiltInPiece] = {
    "lantern-walk": BuiltInPiece("Lantern Walk", "lantern-walk"),
    "porch-blues": BuiltInPiece("Porch Blues", "porch-blues"),
    "c-major": BuiltInPiece("C major scale", "c-major-scale"),
    "c-major-three-fingers": BuiltInPiece("C major, three fingers", "c-major-scale", disabled=(4,)),
    "chromatic-poor": BuiltInPiece("Chromatic, no read-ahead", "chromatic-scale", read_ahead=0),
    "chromatic": BuiltInPiece("Chromatic scale", "chromatic-scale"),
    "chords": BuiltInPiece("Chord changes", "chord-changes"),
    "barres": BuiltInPiece("Barre chords", "barre-chords"),
}


def is_tab(path: Path) -> bool:
    """Whether a file holds a tab. The readers are imported here to keep them off the start-up path."""
    from scenes.guitar.tabs import reading

    return reading.is_tab(path)


@dataclass(frozen=True)
class GuitarSettings(Settings):
    """The piece, the guitarist who fingers it, the hand's postures, and the view."""

    piece: PieceName = option("lantern-walk", "the built-in piece that plays when there is no tab", rebuilds=True)
    tab: Path | None = option(
        None,
        "an ASCII tab, Guitar Pro, MusicXML, MIDI or TSV",
        suffixes=TAB_SUFFIXES,
        claims=is_tab,
        reader="scenes.guitar.tabs.reading:read_tab",
        rebuilds=True,
    )
    text: str = option(
        "", "an ASCII tab, which plays in place of any file", label="Pasted tab", metavar="TAB", **_TAB_OPTION
    )
    track: int | Auto = option("auto", "which track of the file, from 1", limits=(1, 999), **_TAB_OPTION)
    bpm: float | Auto = option(
        "auto",
        "the opening tempo, unless a recording sets it",
        label="Tempo",
        limits=(20, 400),
        unit="bpm",
        step=0.25,
        **_TAB_OPTION,
    )
    transpose: int = option(0, "semitones up or down", limits=(-24, 24), **_TAB_OPTION)
    start_bar: int = option(
        1, "the bar of the recording at which the tab starts", limits=(1, 999), rebuilds=True, belongs_to="music"
    )
    metronome: bool = option(False, "click on each beat", rebuilds=True)
    count_in: bool = option(False, "click for a bar whenever you press play", label="Count-in")

    pins: tuple[str, ...] = option(
        (), "fingers that stay, each as BAR:BEAT:STRING:FRET=FINGER", metavar="PIN", **_TAB_OPTION
    )
    without: tuple[FingerName, ...] = option((), "fingers that are not to be used", rebuilds=True)
    hand_size: float = option(1.0, "against an average hand", limits=(0.8, 1.2), rebuilds=True)
    left_handed: bool = option(False, "fret with the right hand", label="Left-handed")
    read_ahead: int | Auto = option(
        "auto", "how many onsets ahead the player looks; auto is the whole piece", limits=(0, 64), rebuilds=True
    )
    finger_costs: tuple[float, ...] = option(
        (1.0,) * 4, "for each finger from the index; above 1 spares it", count=4, **_COST_OPTION
    )
    wrist_cost: float = option(1.0, "above 1 avoids shifts", label="Shifts", **_COST_OPTION)
    stretch_cost: float = option(1.0, "above 1 avoids stretches", label="Stretches", **_COST_OPTION)

    sympathy: bool = option(True, "free fingers follow the busy ones, as real fingers do", rebuilds=True)
    postures: Path | None = option(
        None,
        "your own hand postures, as a table of twelve angles",
        reader="scenes.guitar.hand.postures:read_postures",
        rebuilds=True,
    )
    posing: bool = option(False, "pose the hand yourself, with and without sympathy", label="Pose a hand")
    pose: tuple[float, ...] = option(
        (0, 5, 3, 0, 5, 3, 55, 90, 50, 0, 5, 3),
        "degrees that each finger's three joints bend, from the index's knuckle",
        limits=(-20, 110),
        step=0.5,
        count=12,
    )
    pose_weights: tuple[float, ...] = option(
        (0.5, 0.5, 0.5, 0, 0, 0, 1, 1, 1, 0, 0, 0), "how far each of those angles is kept", limits=(0, 1), count=12
    )

    view: ViewName = option("close", "where the camera stands")
    show_tab: bool = option(True, "scroll the tab below the picture", label="Tab")
    chord_names: bool = option(True, "name the chords")

    def __post_init__(self) -> None:
        super().__post_init__()
        if set(self.without) == set(FINGER_NAMES):
            raise UserError("All four fingers are disabled. Leave at least one to play with.")
        if len(self.pins) > MAX_PINS:
            raise UserError(f"There may be {MAX_PINS:,} pins. Clear some.")
        for text in self.pins:
            parse_pin(text)

    @property
    def is_built_in(self) -> bool:
        """Whether `piece` plays, for want of a file or a pasted tab."""
        return self.tab is None and not self.text.strip()
