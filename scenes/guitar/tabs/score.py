"""Music as it is written, which every format is read into. Times and lengths are in quarter notes."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from scenes.guitar.neck import STRINGS
from scenes.guitar.piece import Attack, Touch
from scenes.guitar.tabs.limits import TabError
from viewer.errors import quoted

Curve = tuple[tuple[float, float], ...]
Meter = tuple[int, int]
Link = Literal["", "slur", "glide", "shift"]
"""How a note leads to the next on its string: a hammer-on or pull-off, a slide, or a slide and a new stroke."""
Ring = Literal["", "let ring", "laissez vibrer"]
"""Both hold a note for up to a bar's length, unless its string is struck. A rest in its voice ends only the first."""

GUITAR_PROGRAMS = range(24, 32)  # of General MIDI, from 0
GRACE_LENGTH = 0.1  # shorter than a thirty-second note, so that it never lands on one
GHOST_STRENGTH = 0.5
FULL_BEND: Curve = ((0, 0), (0.4, 2), (1, 2))
_DYNAMICS = ("ppp", "pp", "p", "mp", "mf", "f", "ff", "fff")
STRENGTHS = dict(zip(_DYNAMICS, (0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 1.0), strict=True))
FERMATAS = {"short": 1.5, "normal": 2.0, "long": 3.0}  # how many times as long its note lasts
# The frets at which a string has a node of each partial up to the eighth, and that partial's semitones above it.
_NODES = {
    12 * math.log2(partial / (partial - share)): round(12 * math.log2(partial))
    for partial in range(8, 1, -1)
    for share in range(1, partial)
    if math.gcd(share, partial) == 1
}
OVERTONES = sorted(set(_NODES.values()))


def overtone_at(fret: float) -> int:
    """Semitones above a string's pitch when it is touched there, or 0 if no node is near."""
    node = min(_NODES, key=lambda node: abs(node - fret))
    return _NODES[node] if abs(node - fret) <= 0.5 else 0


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
    voice: int = 0
    is_staccato: bool = False
    ring: Ring = ""
    is_grace: bool = False
    delay: float = 0  # of its start from where it is written, as grace notes cause
    stroke: float = 0  # the length of each note of its trill or tremolo
    alternates: bool = False  # with another note in a tremolo, so that it sounds for half of each stroke
    ornament: tuple[int, ...] = ()  # semitones from it: the notes that a trill repeats, or else that come before it

    @property
    def end(self) -> float:
        return self.start + self.length

    def make_harmonic(self, node: float | None = None) -> None:
        """An artificial one, touched `node` frets above its own. With none, a natural one if its fret has a node."""
        self.touch = "harmonic"
        if node is None and (overtone := overtone_at(self.fret)):
            self.overtone = overtone - self.fret
        else:
            self.overtone = overtone_at(node or 12) or 12

    def slide_off(self, is_upwards: bool) -> None:
        """Towards no note in particular."""
        self.slide = 4 if is_upwards else -4


class Swing(NamedTuple):
    unit: float  # the length of the notes that are played unequally in pairs
    share: float = 2 / 3  # of a pair that its first takes


class Ramp(NamedTuple):
    """A gradual change of tempo. With no tempo and no factor, it leads to the next mark."""

    place: float  # in its bar
    length: float = math.inf  # unless a tempo mark comes sooner
    tempo: float = 0  # that it reaches
    factor: float = 1  # of the tempo, for a rit. or an accel. that leads to no mark


@dataclass(slots=True)
class Bar:
    number: int
    meter: Meter
    length: float  # less than the meter's in a pick-up
    tempos: list[tuple[float, float]] = field(default_factory=list)  # where in it, and quarter notes a minute
    opens_repeat: bool = False
    plays: int = 0  # how often in all, if it closes a repeat
    endings: frozenset[int] = frozenset()  # the turns of a repeat for which an ending starts here
    repeats_after_jump: bool = False
    directions: set[str] = field(default_factory=set)  # see `repeats`
    times: dict[str, frozenset[int]] = field(default_factory=dict)  # through the bar, for directions that state them
    swing: Swing | None = None
    beat: float = 0  # that is counted, where the meter does not tell it
    ramps: list[Ramp] = field(default_factory=list)
    a_tempo: list[float] = field(default_factory=list)  # where the last tempo mark holds again
    fermatas: list[tuple[float, float, float]] = field(default_factory=list)  # place, length and stretch


@dataclass
class Track:
    name: str
    notes: list[list[Written]]  # of each bar
    tuning: tuple[int, ...] = ()  # from string 1, if it has strings
    capo: int = 0
    is_guitar: bool = True
    is_drums: bool = False
    partial_capo: tuple[int, ...] = ()  # frets above the capo, for each string from 1. Its notes' frets count from it.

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
            note.delay = step * len(graces)
            note.start, note.length = note.start + note.delay, note.length - note.delay
    for index, notes in enumerate(graces, 0 if is_on_beat else -len(graces)):
        for note in notes:
            note.start, note.length, note.delay, note.is_grace = start + index * step, step, index * step, True
