"""The score that every format is read into: music as it is written, before repeats and ties are played out.

Throughout this package, an offset (a point in time) and a length are in quarter notes, and a tempo is in quarter notes
a minute. Strings count from 1, the highest in pitch.
"""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from scenes.guitar.neck import STRINGS
from scenes.guitar.piece import Attack, Touch
from scenes.guitar.tabs.limits import BadTabError
from scenes.guitar.tabs.notation import BendCurve, Swing, harmonic_interval
from viewer.errors import quote
from viewer.storage.files import decode_text

MAX_FRET = 99  # that a file may give, which is well beyond the neck
GRACE_LENGTH = 0.1  # shorter than a thirty-second note, so that a grace note never coincides with one
SLIDE_OUT_FRETS = 4  # how far a slide with no target note goes

Meter = tuple[int, int]  # a time signature, such as (6, 8)
Link = Literal["", "slur", "legato slide", "shift slide"]
"""How a note leads to the next on its string. A slur is a hammer-on or pull-off. A shift slide's target is picked."""
Ring = Literal["", "let ring", "laissez vibrer"]
"""Both hold a note for up to a bar's length, or until its string is struck. A rest in its voice also ends let ring."""


@dataclass(slots=True)
class TabNote:
    """A note as written. The fields that it shares with `piece.Note` mean the same, except `fret`."""

    start: float  # offset from its bar line; negative for a grace note before the bar
    length: float
    pitch: int = 0  # MIDI; needed only when there is no string
    string: int = 0
    fret: int = 0  # counted from the capo
    finger: int = 0
    attack: Attack = "pluck"
    touch: Touch = "plain"
    harmonic_shift: int = 0  # semitones from the fretted pitch to the pitch at which a harmonic sounds
    bend: BendCurve = ()
    slide: int = 0
    link: Link = ""
    vibrato: bool = False
    strength: float = 0.8
    is_tied: bool = False  # to the previous note
    lasts_to_next: bool = False  # its length runs to the next onset on any string, if there is one
    voice: int = 0
    is_staccato: bool = False
    ring: Ring = ""
    is_grace: bool = False
    delay: float = 0  # how far grace notes or a two-note tremolo have moved `start` from its written offset
    stroke_length: float = 0  # of each note of its trill or tremolo; 0 if it has neither
    alternates: bool = False  # with another note in a tremolo, so that it sounds for half of each stroke
    ornament: tuple[int, ...] = ()  # semitones from it: the notes that a trill cycles through, or else that precede it

    @property
    def end(self) -> float:
        return self.start + self.length

    def make_harmonic(self, node: float | None = None) -> None:
        """Makes the note a harmonic touched `node` frets up: by default a natural one, or failing that the octave."""
        self.touch = "harmonic"
        if node is None and (interval := harmonic_interval(self.fret)):
            self.harmonic_shift = interval - self.fret
        else:
            self.harmonic_shift = harmonic_interval(node or 12) or 12

    def slide_out(self, is_upwards: bool) -> None:
        """Ends the note with a slide that has no target note."""
        self.slide = SLIDE_OUT_FRETS if is_upwards else -SLIDE_OUT_FRETS


class TempoRamp(NamedTuple):
    """A gradual change of tempo. With neither `tempo` nor `factor`, it leads to the next tempo mark."""

    offset: float  # in its bar
    length: float = math.inf  # a tempo mark ends it sooner
    tempo: float = 0  # at its end
    factor: float = 1  # on the tempo, for a rit. or an accel. that does not lead to a mark


@dataclass(slots=True)
class Bar:
    """What all tracks share in one bar: meter, tempo, repeats and jumps. Offsets count from its bar line."""

    number: int
    meter: Meter
    length: float  # less than the meter's in an anacrusis
    tempos: list[tuple[float, float]] = field(default_factory=list)  # (offset, tempo) of each tempo mark
    opens_repeat: bool = False
    play_count: int = 0  # how many passes the repeat that it closes has; 0 if it closes none
    volta_passes: frozenset[int] = frozenset()  # the numbers on its volta bracket, if one is marked here
    repeats_after_jump: bool = False  # the repeat that it closes is taken again after a D.C. or D.S.
    directions: set[str] = field(default_factory=set)  # jumps and their signs, named as `repeats` describes
    time_only: dict[str, frozenset[int]] = field(default_factory=dict)  # the visits on which a kind of direction acts
    swing: Swing | None = None
    beat_length: float = 0  # 0 if it follows from the meter
    ramps: list[TempoRamp] = field(default_factory=list)
    a_tempo: list[float] = field(default_factory=list)  # offsets at which the last tempo mark holds again
    fermatas: list[tuple[float, float, float]] = field(default_factory=list)  # (offset, length, stretch)


@dataclass
class TabTrack:
    """One instrument's part."""

    name: str
    notes: list[list[TabNote]]  # for each bar of the score
    tuning: tuple[int, ...] = ()  # MIDI pitches from string 1; empty if the notes have no strings
    capo: int = 0
    is_guitar: bool = True
    is_drums: bool = False
    partial_capo: tuple[int, ...] = ()  # frets above the capo, from string 1; the notes' frets count from it

    @property
    def problem(self) -> str:
        """Why the track cannot be played, or an empty string if it can."""
        if self.is_drums:
            return "is for drums"
        if len(self.tuning) not in (0, STRINGS):
            return f"has {len(self.tuning)} strings, not six"
        return "" if any(self.notes) else "has no notes"


@dataclass
class TabScore:
    """The bars of a tab in written order, and each track's notes in them."""

    title: str
    bars: list[Bar]
    tracks: list[TabTrack]
    is_rhythm_guessed: bool = False


def meter_length(meter: Meter) -> float:
    """The length of a full bar in this meter."""
    return meter[0] * 4 / meter[1]


def place_grace_notes(graces: list[list[TabNote]], chord: list[TabNote], start: float, is_on_beat: bool) -> None:
    """Times a run of grace chords that leads to `chord` at `start`. On the beat, they delay and shorten the chord."""
    step = GRACE_LENGTH
    if is_on_beat:
        step = min([step, *(note.length / (len(graces) + 1) for note in chord)])
        for note in chord:
            note.delay = step * len(graces)
            note.start, note.length = note.start + note.delay, note.length - note.delay
    for index, notes in enumerate(graces, 0 if is_on_beat else -len(graces)):
        for note in notes:
            note.start, note.length, note.delay, note.is_grace = start + index * step, step, index * step, True


def decode_names(names: list[str], other_texts: Iterable[str]) -> list[str]:
    """Decodes the title and track names of a binary file, given as Latin-1. Its other texts help guess the encoding."""
    lines = [text.partition("\0")[0].replace("\n", " ") for text in [*names, *other_texts]]
    # A name that is cut off within a multi-byte character consumes these spaces, and not the line break.
    decoded = decode_text("   \n".join(lines).encode("latin_1")).split("\n")
    return [name.strip() for name in (decoded + [""] * len(names))[: len(names)]]


def choose_track(tracks: Sequence[TabTrack], requested: int | None) -> int:
    """The number, from 1, of the track to play: the requested one, or the first guitar, preferably in tablature."""
    if requested is not None and tracks and not 1 <= requested <= len(tracks):
        raise missing_track_error(requested, (track.name for track in tracks))
    candidates = [number for number, track in enumerate(tracks, 1) if any(track.notes) or track.is_drums]
    if not candidates:
        raise BadTabError("the score has no notes. Choose another, or export it again with its guitar part.")
    ranks = [(bool(track.problem), track.is_drums, not track.is_guitar, not track.tuning) for track in tracks]
    number = requested or min(candidates, key=lambda number: ranks[number - 1])
    if problem := tracks[number - 1].problem:
        playable = _list_tracks((other, track.name) for other, track in enumerate(tracks, 1) if not track.problem)
        remedy = f"Choose from: {playable}" if playable else "Choose a score for six-string guitar"
        raise BadTabError(f"track {number}, {quote(tracks[number - 1].name)}, {problem}. {remedy}.")
    return number


def missing_track_error(requested: int, names: Iterable[str]) -> BadTabError:
    """The error for a track number that the file lacks, listing the tracks that it has."""
    return BadTabError(f"there is no track {requested}. Choose from: {_list_tracks(enumerate(names, 1))}.")


def _list_tracks(tracks: Iterable[tuple[int, str]]) -> str:
    entries = [f"{number} {quote(name)}" for number, name in tracks]
    return ", ".join(entries[:32]) + ("..." if entries[32:] else "")
