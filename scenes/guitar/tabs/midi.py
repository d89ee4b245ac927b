"""Reads Standard MIDI Files (SMF), through mido. Their notes have pitches, but no strings or frets."""

import io
import re
import struct
from bisect import bisect_right
from collections import defaultdict, deque
from collections.abc import Iterator
from itertools import accumulate
from operator import itemgetter
from pathlib import Path
from typing import NamedTuple

import mido

from scenes.guitar.tabs.limits import MAX_BARS, MAX_MIDI_BYTES, check_count, damage_error
from scenes.guitar.tabs.notation import GUITAR_PROGRAMS, BendCurve
from scenes.guitar.tabs.score import Bar, Meter, TabNote, TabScore, TabTrack, decode_names, meter_length
from viewer.storage.files import check_readable

DRUM_CHANNEL = 9
BEND_SAMPLES = 9  # of the pitch wheel, over each note
# A key signature with over seven accidentals, or in no mode. Sequencers write them, and mido refuses the whole file.
_INVALID_KEY_SIGNATURE = re.compile(rb"\xff\x59\x02(?:[\x08-\xf8].|.[^\0\1])", re.DOTALL)
# Controller numbers. Registered parameter number (RPN) 0 is the pitch wheel's range, in semitones and cents.
_DATA_ENTRY_MSB, _DATA_ENTRY_LSB, _SUSTAIN, _SOSTENUTO, _ALL_SOUND_OFF, _RESET_CONTROLLERS = 6, 38, 64, 66, 120, 121
_NRPN, _RPN = (98, 99), (100, 101)
_ALL_NOTES_OFF = range(123, 128)  # the mode changes, from 124, end notes too

_Key = tuple[int, int]  # a track's index and a pitch


class _Event(NamedTuple):
    """A message with its absolute time and its track's index."""

    offset: float  # from the start of the file
    track: int
    message: mido.Message


class _Channel:
    """The state of one MIDI channel, which turns its messages into notes timed from the start of the file."""

    def __init__(self) -> None:
        self.program = 0  # when its first note starts
        self.notes: dict[int, list[TabNote]] = defaultdict(list)  # by track
        self._pressed: dict[_Key, deque[TabNote]] = defaultdict(deque)
        self._pedalled: dict[_Key, TabNote] = {}  # released, but held by a pedal
        self._is_sustained = False
        self._sostenuto: set[int] | None = None  # the ids of the notes that this pedal holds; None while it is up
        self._rpn: dict[int, int] = {}  # the value of each RPN controller
        self._is_rpn_selected = True  # data entry goes to the RPN, and not to an NRPN
        self._wheel_range: float = 2  # semitones
        self._wheel = [(0.0, 0.0)]  # (offset, semitones) of each move

    def handle(self, event: _Event, file_end: float) -> None:
        """Applies one channel message. A note that is never released lasts until `file_end`."""
        offset, track, message = event
        if message.type == "note_on" and message.velocity:
            note = TabNote(offset, file_end - offset, message.note, strength=message.velocity / 127)
            if earlier := self._pedalled.pop((track, message.note), None):
                _end_note(earlier, offset)
            self.notes[track].append(note)
            self._pressed[track, message.note].append(note)
        elif message.type in ("note_on", "note_off") and self._pressed[track, message.note]:
            self._release((track, message.note), offset)
        elif message.type == "program_change" and not self.notes:
            self.program = message.program
        elif message.type == "pitchwheel":
            self._wheel.append((offset, message.pitch / 8192 * self._wheel_range))
        elif message.is_cc():
            self._control_change(message.control, message.value, offset)

    def _control_change(self, control: int, value: int, offset: float) -> None:
        sets_wheel_range = self._is_rpn_selected and list(self._rpn.values()) == [0, 0]
        if control in _RPN:
            self._rpn[control], self._is_rpn_selected = value, True
        elif control in _NRPN:
            self._is_rpn_selected = False
        elif control == _DATA_ENTRY_MSB and sets_wheel_range:
            self._wheel_range = value
        elif control == _DATA_ENTRY_LSB and sets_wheel_range:
            self._wheel_range = int(self._wheel_range) + min(value, 99) / 100
        elif control == _SUSTAIN:
            self._is_sustained = value >= 64
        elif control == _SOSTENUTO and (value < 64 or self._sostenuto is None):
            self._sostenuto = {id(note) for notes in self._pressed.values() for note in notes} if value >= 64 else None
        elif control == _RESET_CONTROLLERS:  # which keeps the wheel's range
            self._rpn, self._is_sustained, self._sostenuto = {}, False, None
            self._wheel.append((offset, 0.0))
        elif control == _ALL_SOUND_OFF or control in _ALL_NOTES_OFF:
            for key, notes in self._pressed.items():
                while notes:
                    self._release(key, offset)
            self._pressed.clear()
        if control in (_SUSTAIN, _SOSTENUTO, _RESET_CONTROLLERS, _ALL_SOUND_OFF):
            for key, note in list(self._pedalled.items()):
                if control == _ALL_SOUND_OFF or not self._pedal_holds(note):
                    _end_note(self._pedalled.pop(key), offset)

    def _pedal_holds(self, note: TabNote) -> bool:
        return self._is_sustained or id(note) in (self._sostenuto or ())

    def _release(self, key: _Key, offset: float) -> None:
        """Releases the oldest note on a key. A pedal holds it only if no other note sounds on that key."""
        note = self._pressed[key].popleft()
        if self._pedal_holds(note) and not self._pressed[key] and key not in self._pedalled:
            self._pedalled[key] = note
        else:
            _end_note(note, offset)

    def bend_curve(self, note: TabNote) -> BendCurve:
        """The pitch wheel's curve over a note, if it goes clearly up and never down, as a string's bend does."""
        if len(self._wheel) == 1:
            return ()
        fractions = [index / (BEND_SAMPLES - 1) for index in range(BEND_SAMPLES)]
        offsets = (note.start + min(fraction, 0.98) * note.length for fraction in fractions)
        moves = (self._wheel[bisect_right(self._wheel, offset, key=itemgetter(0)) - 1] for offset in offsets)
        bends = [round(semitones, 2) for _, semitones in moves]
        return tuple(zip(fractions, bends, strict=True)) if max(bends) >= 0.45 and min(bends) > -0.2 else ()


def _end_note(note: TabNote, offset: float) -> None:
    note.length = max(offset - note.start, 1 / 32)


def read_midi(path: Path) -> TabScore:
    """Reads a MIDI file. The first track's name is the title, if that track has no notes or is the only one."""
    check_readable(path, MAX_MIDI_BYTES)
    try:
        data = _INVALID_KEY_SIGNATURE.sub(b"\xff\x59\x02\0\0", _standard_chunks(path.read_bytes()))
        file = mido.MidiFile(file=io.BytesIO(data), clip=True)
    except Exception:  # mido raises many kinds for a damaged file
        raise damage_error("it is not a whole MIDI file") from None
    events = sorted(_timed_events(file), key=lambda event: event.offset)
    channels = [_Channel() for _ in range(16)]
    for event in events:
        if not event.message.is_meta and hasattr(event.message, "channel"):
            channels[event.message.channel].handle(event, events[-1].offset)

    onsets = (note.start for channel in channels for notes in channel.notes.values() for note in notes)
    bars, bar_starts = _build_bars(events, max(onsets, default=0))
    for offset, _, message in events:
        if message.type == "set_tempo" and file.ticks_per_beat > 0:
            index = bisect_right(bar_starts, offset) - 1
            bars[index].tempos.append((offset - bar_starts[index], 60e6 / message.tempo))
    texts = [message.text for _, _, message in events if message.type in ("text", "copyright", "lyrics", "marker")]
    names = decode_names([track.name for track in file.tracks], texts)
    has_title = len(names) == 1 or (names and not any(0 in channel.notes for channel in channels))
    return TabScore(names[0] if has_title else "", bars, list(_build_tracks(channels, names, bar_starts)))


def _standard_chunks(data: bytes) -> bytes:
    """The header and track chunks alone. SMF has readers skip other chunks, and an RMID file wraps them all in RIFF."""
    start = data.index(b"MThd", 0, 256)
    chunks = []
    while start + 8 <= len(data):
        kind, size = struct.unpack_from(">4sI", data, start)
        if kind in (b"MThd", b"MTrk"):
            chunks.append(data[start : start + 8 + size])
        start += 8 + size
    header, *tracks = chunks
    if len(tracks) < int.from_bytes(header[10:12]) and start == len(data) > sum(map(len, chunks)):
        header = header[:10] + len(tracks).to_bytes(2) + header[12:]  # its writer counted the other chunks as tracks
    return b"".join([header, *tracks])


def _timed_events(file: mido.MidiFile) -> Iterator[_Event]:
    ticks_per_quarter = file.ticks_per_beat
    if ticks_per_quarter < 0:  # SMPTE division: frames a second and ticks a frame, read at a tempo of 120
        ticks_per_quarter = -(ticks_per_quarter >> 8) * (ticks_per_quarter & 255) / 2
    for index, track in enumerate(file.tracks):
        for ticks, message in zip(accumulate(message.time for message in track), track, strict=True):
            yield _Event(ticks / ticks_per_quarter, index, message)


def _build_bars(events: list[_Event], last_onset: float) -> tuple[list[Bar], list[float]]:
    """The bars up to the one that holds `last_onset`, and their offsets. A new time signature starts a new bar."""
    changes = deque(event for event in events if event.message.type == "time_signature")
    bars: list[Bar] = []
    starts = [0.0]
    meter: Meter = (4, 4)
    while starts[-1] <= last_onset:
        while changes and changes[0].offset <= starts[-1] + 1e-3:
            message = changes.popleft().message
            meter = (message.numerator, message.denominator)
        length = min(meter_length(meter), changes[0].offset - starts[-1]) if changes else meter_length(meter)
        bars.append(Bar(len(bars) + 1, meter, length))
        starts.append(starts[-1] + length)
        check_count(len(bars), MAX_BARS, "bars")
    return bars, starts[:-1]


def _build_tracks(channels: list[_Channel], names: list[str], bar_starts: list[float]) -> Iterator[TabTrack]:
    """A track for each instrument, which may have a channel a string, or a track a voice as in "Guitar:upper"."""
    parts: dict[tuple[object, ...], tuple[str, list[TabNote]]] = {}
    for track, number in sorted((track, number) for number, channel in enumerate(channels) for track in channel.notes):
        channel = channels[number]
        instrument, is_voice, _ = names[track].partition(":")
        player = instrument if is_voice else track if instrument or len(names) == 1 else ("channel", number)
        name = instrument if instrument and len(names) > 1 else f"Channel {number + 1}"
        for note in channel.notes[track]:
            note.bend = channel.bend_curve(note)
        parts.setdefault((player, channel.program, number == DRUM_CHANNEL), (name, []))[1].extend(channel.notes[track])
    check_count(len(parts), 128, "tracks")
    for (_, program, is_drums), (name, notes) in parts.items():
        notes_by_bar: list[list[TabNote]] = [[] for _ in bar_starts]
        for note in notes:
            index = bisect_right(bar_starts, note.start) - 1
            note.start -= bar_starts[index]
            notes_by_bar[index].append(note)
        is_guitar = program in GUITAR_PROGRAMS or ("guit" in name.lower() and "bass" not in name.lower())
        yield TabTrack(name, notes_by_bar, is_guitar=is_guitar, is_drums=bool(is_drums))
