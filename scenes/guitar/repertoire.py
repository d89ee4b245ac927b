"""The built-in pieces."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from viewer.storage.folders import ASSETS

PieceName = Literal[
    "lantern-walk", "porch-blues", "c-major", "c-major-three-fingers", "chromatic-poor", "chromatic", "chords", "barres"
]


@dataclass(frozen=True)
class BuiltIn:
    title: str
    stem: str
    without: tuple[int, ...] = ()  # fingers
    read_ahead: int | None = None

    @property
    def file(self) -> Path:
        return ASSETS / "guitar" / "tabs" / f"{self.stem}.txt"


BUILT_IN: dict[PieceName, BuiltIn] = {
    "lantern-walk": BuiltIn("Lantern Walk", "lantern-walk"),
    "porch-blues": BuiltIn("Porch Blues", "porch-blues"),
    "c-major": BuiltIn("C major scale", "c-major-scale"),
    "c-major-three-fingers": BuiltIn("C major, three fingers", "c-major-scale", without=(4,)),
    "chromatic-poor": BuiltIn("Chromatic, no read-ahead", "chromatic-scale", read_ahead=0),
    "chromatic": BuiltIn("Chromatic scale", "chromatic-scale"),
    "chords": BuiltIn("Chord changes", "chord-changes"),
    "barres": BuiltIn("Barre chords", "barre-chords"),
}
