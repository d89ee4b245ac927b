"""Reads Guitar Pro 3, 4 and 5, through PyGuitarPro."""

import io
import time
from pathlib import Path

import guitarpro as gp

from scenes.guitar.piece import Attack
from scenes.guitar.tabs.limits import MAX_GUITAR_PRO_BYTES, TabError, damaged
from scenes.guitar.tabs.score import GHOST_STRENGTH, GUITAR_PROGRAMS, Bar, Link, Score, Track, Written, place_graces
from viewer.storage.files import check_readable

MAX_PARSING_SECONDS = 15
QUARTER = gp.Duration.quarterTime  # ticks
_SWINGS = {gp.TripletFeel.eighth: 0.5, gp.TripletFeel.sixteenth: 0.25}
_STRUMS: dict[object, Attack] = {gp.BeatStrokeDirection.down: "down", gp.BeatStrokeDirection.up: "up"}
_SLIDES: dict[object, Link] = {gp.SlideType.shiftSlideTo: "shift", gp.SlideType.legatoSlideTo: "glide"}
_GRACES: dict[object, Link] = {gp.GraceEffectTransition.slide: "glide", gp.GraceEffectTransition.hammer: "slur"}


class _Impatient(io.BytesIO):
    """The parser's time grows with the square of the beats in a bar, of which a spoilt count can claim millions."""

    def __init__(self, data: bytes) -> None:
        super().__init__(data)
        self._deadline = time.process_time() + MAX_PARSING_SECONDS

    def read(self, size: int | None = -1, /) -> bytes:
        if self.tell() % 64 == 0 and time.process_time() > self._deadline:
            raise TimeoutError
        return super().read(size)


def read_guitar_pro(path: Path) -> Score:
    check_readable(path, MAX_GUITAR_PRO_BYTES)
    data = path.read_bytes()
    if data[1:].startswith(b"FICHIER GUITARE"):
        raise TabError("files of Guitar Pro 1 and 2 are not read. Open it in TuxGuitar, and save it as .gp5.")
    try:
        song = gp.parse(_Impatient(data), encoding="latin_1")
    except Exception:  # whatever a spoilt value happens to cause
        raise damaged("it is not as Guitar Pro 3, 4 or 5 writes it") from None
    bars = [_bar(header) for header in song.measureHeaders]
    for bar in bars[:1]:
        bar.tempos.append((0, song.tempo))
    return Score(song.title, bars, [_track(track, bars) for track in song.tracks])


def _bar(header: gp.MeasureHeader) -> Bar:
    signs = [sign.name.title().replace(" ", "") for sign in (header.direction, header.fromDirection) if sign]
    return Bar(
        number=header.number,
        meter=(header.timeSignature.numerator, header.timeSignature.denominator.value),
        length=header.length / QUARTER,
        opens_repeat=header.isRepeatOpen,
        plays=max(header.repeatClose + 1, 0),
        endings=frozenset(bit + 1 for bit in range(8) if header.repeatAlternative >> bit & 1),
        directions=set(signs),
        swing=_SWINGS.get(header.tripletFeel, 0),
    )


def _track(track: gp.Track, bars: list[Bar]) -> Track:
    """Adds its tempo changes to `bars` too."""
    notes: list[list[Written]] = [[] for _ in bars]
    for measure, bar, own in zip(track.measures, bars, notes, strict=True):
        for beat in (beat for voice in measure.voices for beat in voice.beats):
            start = float(beat.startInMeasure / QUARTER)
            if (change := beat.effect.mixTableChange) and change.tempo and change.tempo.value > 0:
                bar.tempos.append((start, change.tempo.value))
            for source in beat.notes if beat.status == gp.BeatStatus.normal else ():
                if source.type != gp.NoteType.rest:
                    own += _with_grace(_note(source, start, bar), source.effect.grace, bar is bars[0] and not start)
    tuning = tuple(string.value for string in track.strings)
    is_guitar = track.channel.instrument in GUITAR_PROGRAMS
    return Track(track.name.strip(), notes, tuning, track.offset, is_guitar, track.isPercussionTrack)


def _note(source: gp.Note, start: float, bar: Bar) -> Written:
    beat, effect = source.beat, source.effect
    note = Written(start, float(beat.duration.time / QUARTER), string=source.string, fret=source.value)
    note.finger = effect.leftHandFinger.value
    note.is_tied = source.type == gp.NoteType.tie
    stroke = beat.effect.stroke and _STRUMS.get(beat.effect.stroke.direction)
    note.attack = stroke or _STRUMS.get(beat.effect.pickStroke, "pluck")
    note.vibrato = effect.vibrato or beat.effect.vibrato
    if effect.bend:  # in twelfths of the note, and quarter tones
        note.bend = tuple((point.position / 12, point.value / 2) for point in effect.bend.points)

    note.strength = 0.8 + (source.velocity - gp.Velocities.forte) / 160
    note.strength += 0.1 * (effect.accentuatedNote or effect.heavyAccentuatedNote)
    if effect.ghostNote:
        note.strength = min(note.strength, GHOST_STRENGTH)
    if effect.letRing:
        note.let_ring(bar)
    elif effect.staccato:
        note.length /= 2

    if source.type == gp.NoteType.dead:
        note.touch = "dead"
    elif effect.harmonic:
        note.make_harmonic(None if isinstance(effect.harmonic, gp.NaturalHarmonic) else 12)
    elif effect.palmMute:
        note.touch = "muted"

    note.link = "slur" if effect.hammer else ""
    for slide in effect.slides:
        note.link = _SLIDES.get(slide, note.link)
        if slide in (gp.SlideType.outDownwards, gp.SlideType.outUpwards):
            note.slide_off(is_upwards=slide == gp.SlideType.outUpwards)
    return note


def _with_grace(note: Written, grace: gp.GraceEffect | None, is_first: bool) -> list[Written]:
    if not grace:
        return [note]
    small = Written(0, 0, string=note.string, strength=note.strength, link=_GRACES.get(grace.transition, ""))
    if grace.isDead:
        small.touch = "dead"
    else:
        small.fret = grace.fret
    place_graces([[small]], [note], note.start, grace.isOnBeat or is_first)
    return [small, note]
