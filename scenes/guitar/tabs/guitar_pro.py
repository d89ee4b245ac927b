"""Reads the binary files of Guitar Pro 3, 4 and 5, through PyGuitarPro."""

import io
from pathlib import Path
from typing import Any, NamedTuple

import guitarpro as gp

from scenes.guitar.piece import Attack
from scenes.guitar.tabs.limits import MAX_BARS, MAX_GUITAR_PRO_BYTES, BadTabError, damage_error
from scenes.guitar.tabs.notation import GHOST_STRENGTH, GUITAR_PROGRAMS, HARMONIC_INTERVALS, Swing
from scenes.guitar.tabs.score import Bar, Link, TabNote, TabScore, TabTrack, TempoRamp, decode_names, place_grace_notes
from viewer.storage.files import check_readable, decode_text

MAX_TRACKS = 128
MAX_MEASURES = 100_000  # bars times tracks
MAX_LIST_LENGTH = 512  # beats in one voice of a bar, or points in a bend
TICKS_PER_QUARTER = gp.Duration.quarterTime
_SWINGS = {gp.TripletFeel.eighth: Swing(0.5), gp.TripletFeel.sixteenth: Swing(0.25)}
_STRUMS: dict[object, Attack] = {gp.BeatStrokeDirection.down: "down", gp.BeatStrokeDirection.up: "up"}
_SLIDES: dict[object, Link] = {gp.SlideType.shiftSlideTo: "shift slide", gp.SlideType.legatoSlideTo: "legato slide"}
_GRACES: dict[object, Link] = {gp.GraceEffectTransition.slide: "legato slide", gp.GraceEffectTransition.hammer: "slur"}


class _HarmonicAtNode(NamedTuple):
    """Replaces PyGuitarPro's effect for an artificial harmonic that it misreads."""

    node: int  # frets above the note


class _ParserMixin:
    """Overrides for PyGuitarPro's parser of any version.

    That parser trusts every count, and searches all earlier beats for each beat and tie, so one damaged byte can keep
    it busy for minutes. It also keeps only one sign and one jump for a bar.
    """

    data: io.BytesIO

    def __init__(self, data: bytes, version: str, version_tuple: tuple[int, ...]) -> None:
        base: Any = super()
        base.__init__(io.BytesIO(data), "latin_1", version, version_tuple)  # Latin-1 keeps the bytes of texts
        self._base = base
        self.data.seek(31)  # past the version string
        self.texts: list[str] = []
        self.directions: list[tuple[str, int]] = []  # each with its bar's number, from 1
        self._last_frets: dict[tuple[int, int, int], int] = {}  # by track, voice and string

    def _check_next_count(self) -> None:
        """Checks the length of the list that comes next, without consuming it."""
        if not 0 <= self._base.readI32() <= MAX_LIST_LENGTH:
            raise ValueError
        self.data.seek(-4, io.SEEK_CUR)

    def readByteSizeString(self, count: int) -> str:
        self.texts.append(self._base.readByteSizeString(count))
        return self.texts[-1]

    def readDirections(self) -> tuple[dict[Any, int], ...]:
        tables = self._base.readDirections()
        self.directions = [(sign.name.title().replace(" ", ""), bar) for table in tables for sign, bar in table.items()]
        return tables

    def readMeasureHeaders(self, song: gp.Song, count: int, *args: object) -> None:
        if count > MAX_BARS:
            raise ValueError
        self._base.readMeasureHeaders(song, count, *args)

    def readRepeatAlternative(self, headers: list[gp.MeasureHeader]) -> int:
        return self._base.readRepeatAlternative(headers[-64:])

    def readTracks(self, song: gp.Song, count: int, channels: object) -> None:
        if count > MAX_TRACKS or count * len(song.measureHeaders) > MAX_MEASURES:
            raise ValueError
        self._base.readTracks(song, count, channels)

    def readVoice(self, start: int, voice: gp.Voice) -> None:
        self._check_next_count()
        self._base.readVoice(start, voice)

    def getBeat(self, voice: gp.Voice, start: int) -> gp.Beat:
        if not voice.beats or voice.beats[-1].start != start:
            voice.beats.append(gp.Beat(voice, start=start))
        return voice.beats[-1]

    def readBend(self) -> gp.BendEffect | None:
        self.data.seek(5, io.SEEK_CUR)  # past its type and value
        self._check_next_count()
        self.data.seek(-5, io.SEEK_CUR)
        return self._base.readBend()

    def readNote(self, note: gp.Note, string: gp.GuitarString, track: gp.Track) -> None:
        self._base.readNote(note, string, track)
        self._last_frets[track.number, _voice_index(note), note.string] = note.value

    def getTiedNoteValue(self, note: gp.Note) -> int:
        return self._last_frets.get((note.beat.voice.measure.track.number, _voice_index(note), note.string), 0)

    def readHarmonic(self, note: gp.Note) -> gp.HarmonicEffect:
        """PyGuitarPro swaps Guitar Pro 4's codes 15 and 17, for artificial harmonics 5 and 7 frets up."""
        code = self.data.getbuffer()[self.data.tell()]
        harmonic = self._base.readHarmonic(note)
        return _HarmonicAtNode(code - 10) if code in (15, 17) else harmonic


def read_guitar_pro(path: Path) -> TabScore:
    """Reads a .gp3, .gp4 or .gp5 file, of whichever version its header names."""
    check_readable(path, MAX_GUITAR_PRO_BYTES)
    data = path.read_bytes()
    if data[1:].startswith(b"FICHIER GUITARE"):
        raise BadTabError("files of Guitar Pro 1 and 2 are not read. Open it in TuxGuitar, and save it as .gp5.")
    try:
        version = decode_text(data[1 : 1 + min(data[0], 30)])
        version_tuple, base = gp.io.getVersionAndGPFile(version)
        parser = type("Parser", (_ParserMixin, base), {})(data, version, version_tuple)
        song = parser.readSong()
    except Exception:  # PyGuitarPro raises many kinds for a damaged file
        raise damage_error("it is not as Guitar Pro 3, 4 or 5 writes it") from None
    bars = list(map(_read_bar, song.measureHeaders))
    if bars:
        bars[0].tempos.append((0, song.tempo))
    for direction, number in parser.directions:
        if 1 <= number <= len(bars):
            bars[number - 1].directions.add(direction)
    title, *names = decode_names([song.title, *(track.name for track in song.tracks)], parser.texts)
    tracks = [_read_track(track, name, bars) for track, name in zip(song.tracks, names, strict=True)]
    return TabScore(title, bars, tracks)


def _read_bar(header: gp.MeasureHeader) -> Bar:
    return Bar(
        number=header.number,
        meter=(header.timeSignature.numerator, header.timeSignature.denominator.value),
        length=header.length / TICKS_PER_QUARTER,
        opens_repeat=header.isRepeatOpen,
        play_count=header.repeatClose + 1 if header.repeatClose >= -1 else header.repeatClose + 256,  # read as signed
        volta_passes=frozenset(bit + 1 for bit in range(8) if header.repeatAlternative >> bit & 1),
        swing=_SWINGS.get(header.tripletFeel),
    )


def _read_track(track: gp.Track, name: str, bars: list[Bar]) -> TabTrack:
    """Reads a track's notes, and adds its tempo changes to `bars`."""
    notes_by_bar: list[list[TabNote]] = [[] for _ in bars]
    for measure, bar, notes in zip(track.measures, bars, notes_by_bar, strict=True):
        for beat in (beat for voice in measure.voices for beat in voice.beats):
            start = float(beat.startInMeasure / TICKS_PER_QUARTER)
            if (change := beat.effect.mixTableChange) and change.tempo and change.tempo.value > 0:
                if change.tempo.duration > 0:  # in beats
                    bar.ramps.append(TempoRamp(start, change.tempo.duration * 4 / bar.meter[1], change.tempo.value))
                else:
                    bar.tempos.append((start, change.tempo.value))
            for source in beat.notes if beat.status == gp.BeatStatus.normal else ():
                if source.type != gp.NoteType.rest:
                    notes += _with_grace(_read_note(source, start), source.effect.grace, bar is bars[0] and not start)
    tuning = tuple(string.value for string in track.strings)
    is_guitar = track.channel.instrument in GUITAR_PROGRAMS
    return TabTrack(name, notes_by_bar, tuning, track.offset, is_guitar, track.isPercussionTrack)


def _voice_index(note: gp.Note) -> int:
    return int(note.beat.voice is not note.beat.voice.measure.voices[0])


def _read_note(source: gp.Note, start: float) -> TabNote:
    beat, effect = source.beat, source.effect
    note = TabNote(start, float(beat.duration.time / TICKS_PER_QUARTER), string=source.string, fret=source.value)
    note.voice = _voice_index(source)
    note.finger = effect.leftHandFinger.value
    note.is_tied = source.type == gp.NoteType.tie
    strum = beat.effect.stroke and _STRUMS.get(beat.effect.stroke.direction)
    note.attack = strum or _STRUMS.get(beat.effect.pickStroke, "pluck")
    note.vibrato = effect.vibrato or beat.effect.vibrato
    if effect.bend:  # its points are in twelfths of the note, and quarter tones
        note.bend = tuple((point.position / 12, point.value / 2) for point in effect.bend.points)

    note.strength = 0.8 + (source.velocity - gp.Velocities.forte) / 160
    note.strength += 0.1 * (effect.accentuatedNote or effect.heavyAccentuatedNote)
    if effect.ghostNote:
        note.strength = min(note.strength, GHOST_STRENGTH)
    note.ring, note.is_staccato = "let ring" if effect.letRing else "", effect.staccato
    if trill := effect.trill:
        note.ornament, note.stroke_length = (0, trill.fret - note.fret), 4 / (trill.duration.value or 16)
    elif effect.tremoloPicking:
        note.stroke_length = 4 / (effect.tremoloPicking.duration.value or 16)

    if source.type == gp.NoteType.dead:
        note.touch = "dead"
    elif effect.harmonic:
        _apply_harmonic(note, effect.harmonic, source.realValue)
    elif effect.palmMute:
        note.touch = "muted"

    note.link = "slur" if effect.hammer else ""
    for slide in effect.slides:
        note.link = _SLIDES.get(slide, note.link)
        if slide in (gp.SlideType.outDownwards, gp.SlideType.outUpwards):
            note.slide_out(is_upwards=slide == gp.SlideType.outUpwards)
    return note


def _apply_harmonic(note: TabNote, harmonic: gp.HarmonicEffect, fretted_pitch: int) -> None:
    """Makes a note a harmonic. An artificial one is given by pitch class and octave; a pinched one is the octave."""
    if isinstance(harmonic, gp.NaturalHarmonic):
        note.make_harmonic()
    elif isinstance(harmonic, gp.TappedHarmonic) and harmonic.fret:
        note.make_harmonic(harmonic.fret - note.fret)
    else:
        note.make_harmonic(harmonic.node if isinstance(harmonic, _HarmonicAtNode) else 12)
    if isinstance(harmonic, gp.ArtificialHarmonic) and harmonic.pitch:
        shifts = [shift for shift in HARMONIC_INTERVALS if (fretted_pitch + shift - harmonic.pitch.value) % 12 == 0]
        is_second = harmonic.octave == gp.Octave.quindicesima and len(shifts) > 1
        note.harmonic_shift = shifts[is_second] if shifts else 12


def _with_grace(note: TabNote, grace: gp.GraceEffect | None, starts_piece: bool) -> list[TabNote]:
    """A note, after its grace note if it has one. A grace note that bends up to the note merges with it."""
    if not grace:
        return [note]
    if grace.transition == gp.GraceEffectTransition.bend and 0 < grace.fret < note.fret <= grace.fret + 6:
        rise, note.fret = note.fret - grace.fret, grace.fret
        note.bend = ((0, 0), (0.15, rise), *((fraction, rise + semitones) for fraction, semitones in note.bend))
        return [note]
    grace_note = TabNote(0, 0, string=note.string, strength=note.strength, voice=note.voice)
    grace_note.link = _GRACES.get(grace.transition, "")
    grace_note.touch, grace_note.fret = ("dead", 0) if grace.isDead else ("plain", grace.fret)
    place_grace_notes([[grace_note]], [note], note.start, grace.isOnBeat or starts_piece)
    return [grace_note, note]
