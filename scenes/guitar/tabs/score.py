"""Music as it is written, which every format is read into. Times and lengths are in quarter notes."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Literal

from scenes.guitar.neck import STRINGS
from scenes.guitar.piece import Attack, Touch
from scenes.guitar.tabs.limits import TabError
from viewer.errors import quoted

Curve = tuple[tuple[float, float], ...]
Meter = tuple[int, int]
Link = Literal["", "slur", "glide", "shift"]
"""How a note leads to the next on its string: a hammer-on or pull-off, a slide, or a slide and a new stroke."""

GUITAR_PROGRAMS = range(24, 32)  # of General MIDI, from 0
GRACE_LENGTH = 0.1  # shorter than a thirty-second note, so that it never lands on one
GHOST_STRENGTH = 0.5
FULL_BEND: Curve = ((0, 0), (0.4, 2), (1, 2))
_DYNAMICS = ("ppp", "pp", "p", "mp", "mf", "f", "ff", "fff")
STRENGTHS = dict(zip(_DYNAMICS, (0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 1.0), strict=True))
_HARMONICS = {2: 36, 3: 31, 4: 28, 5: 24, 6: 34, 7: 19, 8: 36, 9: 28, 10: 34, 12: 12, 16: 28, 19: 19, 24: 24}


@dataclass(slots=True)
class Written:
    """What `Note` shares with this means the same there."""

    start: float  # from its bar line; a grace note may come before it
    length: float
    pitch: int = 0  # needed only without a string
    string: int = 0
    fret: int = 0  # from the capo
    finger: int = 0
    attack: Attack = "pluck"
    touch: Touch = "plain"
    overtone: int = 0  # semitones from the fretted pitch to a harmonic's
    bend: Curve = ()
    slide: int = 0
    link: Link = ""
    vibrato: bool = False
    strength: float = 0.8
    is_tied: bool = False  # to the note before
    lasts_to_next: bool = False  # onset on any string, if there is one

    @property
    def end(self) -> float:
        return self.start + self.length

    def make_harmonic(self, node: float | None = None) -> None:
        """A natural one at its fret, or else touched `node` frets above it."""
        self.touch = "harmonic"
        if node is None and self.fret in _HARMONICS:
            self.overtone = _HARMONICS[self.fret] - self.fret
        else:
            self.overtone = _HARMONICS.get(round(node or 12), 12)

    def let_ring(self, bar: "Bar") -> None:
        """To the end of its bar, unless its string is struck again."""
        self.length = max(self.length, bar.length - self.start)

    def slide_off(self, is_upwards: bool) -> None:
        """Towards no note in particular."""
        self.slide = 4 if is_upwards else -4


@dataclass(slots=True)
class Bar:
    number: int
    meter: Meter
    length: float  # less than the meter's in a pick-up
    tempos: list[tuple[float, float]] = field(default_factory=list)  # where in it, and quarter notes a minute
    opens_repeat: bool = False
    plays: int = 0  # how often in all, if it closes a repeat
    endings: frozenset[int] = frozenset()  # the turns of a repeat for which an ending starts here
    directions: set[str] = field(default_factory=set)  # such as Segno, Fine, DaCapoAlCoda, and DaCoda for "To Coda"
    swing: float = 0  # the length of the notes that are played long and short in pairs


@dataclass
class Track:
    name: str
    notes: list[list[Written]]  # of each bar
    tuning: tuple[int, ...] = ()  # from string 1, if it has strings
    capo: int = 0
    is_guitar: bool = True
    is_drums: bool = False

    @property
    def fault(self) -> str:
        """Why it cannot be played, if so."""
        if self.is_drums:
            return "is for drums"
        if len(self.tuning) not in (0, STRINGS):
            return f"has {len(self.tuning)} strings, not six"
        return "" if any(self.notes) else "has no notes"


@dataclass
class Score:
    title: str
    bars: list[Bar]
    tracks: list[Track]
    is_rhythm_guessed: bool = False


def quarters(meter: Meter) -> float:
    return meter[0] * 4 / meter[1]


def choose_track(tracks: Sequence[Track], wanted: int | None) -> int:
    """Its number, from 1. Unless one is wanted it is the first guitar, in tablature if there is any."""
    if wanted is not None and tracks and not 1 <= wanted <= len(tracks):
        raise no_such_track(wanted, (track.name for track in tracks))
    filled = [number for number, track in enumerate(tracks, 1) if any(track.notes) or track.is_drums]
    if not filled:
        raise TabError("the score has no notes. Choose another, or export it again with its guitar part.")

    def rank(number: int) -> tuple[bool, ...]:
        track = tracks[number - 1]
        return bool(track.fault), track.is_drums, not track.is_guitar, not track.tuning

    number = wanted or min(filled, key=rank)
    if fault := tracks[number - 1].fault:
        playable = _listed((other, track.name) for other, track in enumerate(tracks, 1) if not track.fault)
        cure = f"Choose from: {playable}" if playable else "Choose a score for six-string guitar"
        raise TabError(f"track {number}, {quoted(tracks[number - 1].name)}, {fault}. {cure}.")
    return number


def no_such_track(wanted: int, names: Iterable[str]) -> TabError:
    return TabError(f"there is no track {wanted}. Choose from: {_listed(enumerate(names, 1))}.")


def _listed(tracks: Iterable[tuple[int, str]]) -> str:
    entries = [f"{number} {quoted(name)}" for number, name in tracks]
    return ", ".join(entries[:32]) + ("..." if entries[32:] else "")


def place_graces(graces: list[list[Written]], chord: list[Written], start: float, is_on_beat: bool) -> None:
    """Times grace notes, each step of which may be a chord, to lead to `chord` at `start`."""
    step = GRACE_LENGTH
    if is_on_beat:
        step = min([step, *(note.length / (len(graces) + 1) for note in chord)])
        for note in chord:
            note.start, note.length = note.start + step * len(graces), note.length - step * len(graces)
    for index, notes in enumerate(graces, 0 if is_on_beat else -len(graces)):
        for note in notes:
            note.start, note.length = start + index * step, step
