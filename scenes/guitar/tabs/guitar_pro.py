"""Reads Guitar Pro 3, 4 and 5, through PyGuitarPro."""

import io
from pathlib import Path
from typing import Any, NamedTuple

import guitarpro as gp

from scenes.guitar.piece import Attack
from scenes.guitar.tabs.limits import MAX_BARS, MAX_GUITAR_PRO_BYTES, TabError, damaged
from scenes.guitar.tabs.names import decode_names
from scenes.guitar.tabs.score import (
    GHOST_STRENGTH,
    GUITAR_PROGRAMS,
    OVERTONES,
    Bar,
    Link,
    Ramp,
    Score,
    Swing,
    Track,
    Written,
    place_graces,
)
from viewer.storage.files import check_readable, decode_text

MAX_TRACKS = 128
MAX_MEASURES = 100_000  # of all tracks
MAX_BEATS = 512  # in one voice of a bar
QUARTER = gp.Duration.quarterTime  # ticks
_SWINGS = {gp.TripletFeel.eighth: Swing(0.5), gp.TripletFeel.sixteenth: Swing(0.25)}
_STRUMS: dict[object, Attack] = {gp.BeatStrokeDirection.down: "down", gp.BeatStrokeDirection.up: "up"}
_SLIDES: dict[object, Link] = {gp.SlideType.shiftSlideTo: "shift", gp.SlideType.legatoSlideTo: "glide"}
_GRACES: dict[object, Link] = {gp.GraceEffectTransition.slide: "glide", gp.GraceEffectTransition.hammer: "slur"}


class _Parser:
    """Mixed into PyGuitarPro's reader of each version.

    That takes every count on trust, and searches all earlier beats for each beat and tie, so that one spoilt byte can
    keep it busy for minutes. It also keeps only one sign and one jump for a bar.
    """

    data: io.BytesIO

    def __init__(self, data: bytes, version: str, version_tuple: tuple[int, ...]) -> None:
        base: Any = super()
        self._base = base
        base.__init__(io.BytesIO(data), "latin_1", version, version_tuple)  # which keeps the bytes of its texts
        self.data.seek(31)
        self.texts: list[str] = []
        self.directions: list[tuple[str, int]] = []  # with their bars, from 1
        self._frets: dict[tuple[int, int, int], int] = {}  # the latest, by track, voice and string

    def _check_count(self, most: int) -> None:
        """That which comes next."""
        if not 0 <= self._base.readI32() <= most:
            raise ValueError
        self.data.seek(-4, io.SEEK_CUR)

    def readByteSizeString(self, count: int) -> str:
        self.texts.append(self._base.readByteSizeString(count))
        return self.texts[-1]

    def readDirections(self) -> tuple[dict[Any, int], ...]:
        kinds = self._base.readDirections()
        self.directions = [(sign.name.title().replace(" ", ""), bar) for own in kinds for sign, bar in own.items()]
        return kinds

    def readMeasureHeaders(self, song: gp.Song, count: int, *more: object) -> None:
        if count > MAX_BARS:
            raise ValueError
        self._base.readMeasureHeaders(song, count, *more)

    def readRepeatAlternative(self, headers: list[gp.MeasureHeader]) -> int:
        return self._base.readRepeatAlternative(headers[-64:])

    def readTracks(self, song: gp.Song, count: int, channels: object) -> None:
        if count > MAX_TRACKS or count * len(song.measureHeaders) > MAX_MEASURES:
            raise ValueError
        self._base.readTracks(song, count, channels)

    def readVoice(self, start: int, voice: gp.Voice) -> None:
        self._check_count(MAX_BEATS)
        self._base.readVoice(start, voice)

    def getBeat(self, voice: gp.Voice, start: int) -> gp.Beat:
        if not voice.beats or voice.beats[-1].start != start:
            voice.beats.append(gp.Beat(voice, start=start))
        return voice.beats[-1]

    def readBend(self) -> gp.BendEffect | None:
        self.data.seek(5, io.SEEK_CUR)
        self._check_count(MAX_BEATS)  # of its points
        self.data.seek(-5, io.SEEK_CUR)
        return self._base.readBend()

    def readNote(self, note: gp.Note, string: gp.GuitarString, track: gp.Track) -> None:
        self._base.readNote(note, string, track)
        self._frets[self._line(note)] = note.value

    def getTiedNoteValue(self, note: gp.Note) -> int:
        return self._frets.get(self._line(note), 0)

    def _line(self, note: gp.Note) -> tuple[int, int, int]:
        voice = note.beat.voice
        return voice.measure.track.number, voice is not voice.measure.voices[0], note.string

    def readHarmonic(self, note: gp.Note) -> gp.HarmonicEffect:
        """Guitar Pro 4 has codes for artificial ones 5 and 7 frets up, which PyGuitarPro takes for each other."""
        code = self.data.getbuffer()[self.data.tell()]
        harmonic = self._base.readHarmonic(note)
        return _Touched(code - 10) if code in (15, 17) else harmonic


class _Touched(NamedTuple):
    node: int  # frets above the note


def read_guitar_pro(path: Path) -> Score:
    check_readable(path, MAX_GUITAR_PRO_BYTES)
    data = path.read_bytes()
    if data[1:].startswith(b"FICHIER GUITARE"):
        raise TabError("files of Guitar Pro 1 and 2 are not read. Open it in TuxGuitar, and save it as .gp5.")
    try:
        version = decode_text(data[1 : 1 + min(data[0], 30)])
        version_tuple, base = gp.io.getVersionAndGPFile(version)
        parser = type("Parser", (_Parser, base), {})(data, version, version_tuple)
        song = parser.readSong()
    except Exception:  # whatever a spoilt value happens to cause
        raise damaged("it is not as Guitar Pro 3, 4 or 5 writes it") from None
    bars = [_bar(header) for header in song.measureHeaders]
    for bar in bars[:1]:
        bar.tempos.append((0, song.tempo))
    for direction, number in parser.directions:
        for bar in bars[number - 1 : number] if number > 0 else ():
            bar.directions.add(direction)
    title, *names = decode_names([song.title, *(track.name for track in song.tracks)], parser.texts)
    return Score(title, bars, [_track(track, name, bars) for track, name in zip(song.tracks, names, strict=True)])


def _bar(header: gp.MeasureHeader) -> Bar:
    return Bar(
        number=header.number,
        meter=(header.timeSignature.numerator, header.timeSignature.denominator.value),
        length=header.length / QUARTER,
        opens_repeat=header.isRepeatOpen,
        plays=header.repeatClose + 1 if header.repeatClose >= -1 else header.repeatClose + 256,  # read as signed
        endings=frozenset(bit + 1 for bit in range(8) if header.repeatAlternative >> bit & 1),
        swing=_SWINGS.get(header.tripletFeel),
    )


def _track(track: gp.Track, name: str, bars: list[Bar]) -> Track:
    """Adds its tempo changes to `bars` too."""
    notes: list[list[Written]] = [[] for _ in bars]
    for measure, bar, own in zip(track.measures, bars, notes, strict=True):
        for beat in (beat for voice in measure.voices for beat in voice.beats):
            start = float(beat.startInMeasure / QUARTER)
            if (change := beat.effect.mixTableChange) and change.tempo and change.tempo.value > 0:
                if change.tempo.duration > 0:  # in beats
                    bar.ramps.append(Ramp(start, change.tempo.duration * 4 / bar.meter[1], change.tempo.value))
                else:
                    bar.tempos.append((start, change.tempo.value))
            for source in beat.notes if beat.status == gp.BeatStatus.normal else ():
                if source.type != gp.NoteType.rest:
                    own += _with_grace(_note(source, start), source.effect.grace, bar is bars[0] and not start)
    tuning = tuple(string.value for string in track.strings)
    is_guitar = track.channel.instrument in GUITAR_PROGRAMS
    return Track(name, notes, tuning, track.offset, is_guitar, track.isPercussionTrack)


def _note(source: gp.Note, start: float) -> Written:
    beat, effect = source.beat, source.effect
    note = Written(start, float(beat.duration.time / QUARTER), string=source.string, fret=source.value)
    note.voice = int(beat.voice is not beat.voice.measure.voices[0])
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
    note.ring, note.is_staccato = "let ring" if effect.letRing else "", effect.staccato
    if effect.trill:
        note.ornament, note.stroke = (0, effect.trill.fret - note.fret), 4 / (effect.trill.duration.value or 16)
    elif effect.tremoloPicking:
        note.stroke = 4 / (effect.tremoloPicking.duration.value or 16)

    if source.type == gp.NoteType.dead:
        note.touch = "dead"
    elif effect.harmonic:
        _make_harmonic(note, effect.harmonic, source.realValue)
    elif effect.palmMute:
        note.touch = "muted"

    note.link = "slur" if effect.hammer else ""
    for slide in effect.slides:
        note.link = _SLIDES.get(slide, note.link)
        if slide in (gp.SlideType.outDownwards, gp.SlideType.outUpwards):
            note.slide_off(is_upwards=slide == gp.SlideType.outUpwards)
    return note


def _make_harmonic(note: Written, harmonic: gp.HarmonicEffect, pitch: int) -> None:
    """An artificial one names its pitch class and its octave above the fretted `pitch`. Pinched ones name nothing."""
    if isinstance(harmonic, gp.NaturalHarmonic):
        note.make_harmonic()
    elif isinstance(harmonic, gp.TappedHarmonic) and harmonic.fret:
        note.make_harmonic(harmonic.fret - note.fret)
    else:
        note.make_harmonic(harmonic.node if isinstance(harmonic, _Touched) else 12)
    if isinstance(harmonic, gp.ArtificialHarmonic) and harmonic.pitch:
        alike = [it for it in OVERTONES if (pitch + it - harmonic.pitch.value) % 12 == 0] or [12]
        note.overtone = alike[min(int(harmonic.octave == gp.Octave.quindicesima), len(alike) - 1)]


def _with_grace(note: Written, grace: gp.GraceEffect | None, is_first: bool) -> list[Written]:
    if not grace:
        return [note]
    if grace.transition == gp.GraceEffectTransition.bend and 0 < grace.fret < note.fret <= grace.fret + 6:
        lift, note.fret = note.fret - grace.fret, grace.fret  # one stroke, which is bent up to the note's pitch
        note.bend = ((0, 0), (0.15, lift), *((at, lift + more) for at, more in note.bend))
        return [note]
    small = Written(0, 0, string=note.string, strength=note.strength, voice=note.voice)
    small.link = _GRACES.get(grace.transition, "")
    if grace.isDead:
        small.touch = "dead"
    else:
        small.fret = grace.fret
    place_graces([[small]], [note], note.start, grace.isOnBeat or is_first)
    return [small, note]
