"""Reads MIDI files, through mido. They give pitches, and no strings."""

import io
import re
import struct
from bisect import bisect_right
from collections import defaultdict, deque
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import accumulate
from operator import itemgetter
from pathlib import Path

import mido

from scenes.guitar.tabs.limits import MAX_BARS, MAX_MIDI_BYTES, check_count, damaged
from scenes.guitar.tabs.names import decode_names
from scenes.guitar.tabs.score import GUITAR_PROGRAMS, Bar, Curve, Meter, Score, Track, Written, quarters
from viewer.storage.files import check_readable

DRUM_CHANNEL = 9
BEND_POINTS = 9
# One with over seven sharps or flats, or in no mode. Sequencers write such, mido refuses them, and no note needs them.
_KEY_SIGNATURE = re.compile(rb"\xff\x59\x02(?:[\x08-\xf8].|.[^\0\1])", re.DOTALL)
# Controllers. Registered parameter 0 is the pitch wheel's range, in semitones and cents.
_DATA_HIGH, _DATA_LOW, _SUSTAIN, _SOSTENUTO, _SOUND_OFF, _RESET = 6, 38, 64, 66, 120, 121
_UNREGISTERED, _REGISTERED = (98, 99), (100, 101)
_NOTES_OFF = range(123, 128)  # a change of mode ends the notes too


@dataclass(frozen=True)
class _Event:
    place: float  # quarter notes from the start
    track: int
    message: mido.Message


@dataclass
class _Channel:
    program: int = 0
    parameter: dict[int, int] = field(default_factory=dict)  # the halves of the registered one's number
    is_registered: bool = True  # whether data entry is for that
    wheel_range: float = 2  # semitones
    is_sustained: bool = False
    caught: set[int] | None = None  # the ids of the notes that were down when the sostenuto pedal was pressed
    ringing: dict[tuple[int, int], Written] = field(default_factory=dict)  # by a pedal alone
    wheel: list[tuple[float, float]] = field(default_factory=lambda: [(0.0, 0.0)])  # places, and semitones
    notes: dict[int, list[Written]] = field(default_factory=lambda: defaultdict(list))  # by track
    held: dict[tuple[int, int], deque[Written]] = field(default_factory=lambda: defaultdict(deque))  # and pitch

    def hear(self, event: _Event, end: float) -> None:
        message = event.message
        if message.type == "note_on" and message.velocity:
            note = Written(event.place, end - event.place, message.note, strength=message.velocity / 127)
            if earlier := self.ringing.pop((event.track, message.note), None):
                _end(earlier, event.place)
            self.notes[event.track].append(note)
            self.held[event.track, message.note].append(note)
        elif message.type in ("note_on", "note_off") and (held := self.held[event.track, message.note]):
            self._release((event.track, message.note), held.popleft(), event.place)
        elif message.type == "program_change" and not self.notes:
            self.program = message.program
        elif message.type == "pitchwheel":
            self.wheel.append((event.place, message.pitch / 8192 * self.wheel_range))
        elif message.is_cc():
            self._control(message.control, message.value, event.place)

    def _control(self, control: int, value: int, place: float) -> None:
        is_range = self.is_registered and list(self.parameter.values()) == [0, 0]
        if control in _REGISTERED:
            self.parameter[control], self.is_registered = value, True
        elif control in _UNREGISTERED:
            self.is_registered = False
        elif control == _DATA_HIGH and is_range:
            self.wheel_range = value
        elif control == _DATA_LOW and is_range:
            self.wheel_range = int(self.wheel_range) + min(value, 99) / 100
        elif control == _SUSTAIN:
            self.is_sustained = value >= 64
        elif control == _SOSTENUTO and (value < 64 or self.caught is None):
            self.caught = {id(note) for own in self.held.values() for note in own} if value >= 64 else None
        elif control == _RESET:  # which leaves the wheel's range as it is
            self.parameter, self.is_sustained, self.caught = {}, False, None
            self.wheel.append((place, 0.0))
        elif control == _SOUND_OFF or control in _NOTES_OFF:
            for key, held in self.held.items():
                while held:
                    self._release(key, held.popleft(), place)
            self.held.clear()
        if control in (_SUSTAIN, _SOSTENUTO, _RESET, _SOUND_OFF):
            for key, note in list(self.ringing.items()):
                if control == _SOUND_OFF or not self._is_pedalled(note):
                    _end(self.ringing.pop(key), place)

    def _is_pedalled(self, note: Written) -> bool:
        return self.is_sustained or id(note) in (self.caught or ())

    def _release(self, key: tuple[int, int], note: Written, place: float) -> None:
        if self._is_pedalled(note) and not self.held[key] and key not in self.ringing:
            self.ringing[key] = note
        else:
            _end(note, place)

    def bend(self, note: Written) -> Curve:
        """Only where the wheel goes plainly upwards, as a string can."""
        if len(self.wheel) == 1:
            return ()
        shares = [index / (BEND_POINTS - 1) for index in range(BEND_POINTS)]
        places = (note.start + min(share, 0.98) * note.length for share in shares)
        lifts = [round(self.wheel[bisect_right(self.wheel, place, key=itemgetter(0)) - 1][1], 2) for place in places]
        return tuple(zip(shares, lifts, strict=True)) if max(lifts) >= 0.45 and min(lifts) > -0.2 else ()


def _end(note: Written, place: float) -> None:
    note.length = max(place - note.start, 1 / 32)


def read_midi(path: Path) -> Score:
    check_readable(path, MAX_MIDI_BYTES)
    try:
        content = _KEY_SIGNATURE.sub(b"\xff\x59\x02\0\0", _known_chunks(path.read_bytes()))
        file = mido.MidiFile(file=io.BytesIO(content), clip=True)
    except Exception:  # whatever a spoilt value happens to cause
        raise damaged("it is not a whole MIDI file") from None
    events = sorted(_events(file), key=lambda event: event.place)
    end = events[-1].place if events else 0
    channels = [_Channel() for _ in range(16)]
    for event in events:
        if not event.message.is_meta and hasattr(event.message, "channel"):
            channels[event.message.channel].hear(event, end)

    last = max((note.start for channel in channels for own in channel.notes.values() for note in own), default=0)
    bars, starts = _bars(events, last)
    for event in events:
        if event.message.type == "set_tempo" and file.ticks_per_beat > 0:
            index = bisect_right(starts, event.place) - 1
            bars[index].tempos.append((event.place - starts[index], 60e6 / event.message.tempo))
    texts = [it.message.text for it in events if it.message.type in ("text", "copyright", "lyrics", "marker")]
    names = decode_names([track.name for track in file.tracks], texts)
    is_titled = len(names) == 1 or (names and not any(0 in channel.notes for channel in channels))
    return Score(names[0] if is_titled else "", bars, list(_tracks(channels, names, starts)))


def _known_chunks(data: bytes) -> bytes:
    """The header and the tracks. The standard has readers skip other chunks, and Windows wraps them all in RIFF."""
    start = data.index(b"MThd", 0, 256)
    chunks = []
    while start + 8 <= len(data):
        kind, size = struct.unpack_from(">4sI", data, start)
        if kind in (b"MThd", b"MTrk"):
            chunks.append(data[start : start + 8 + size])
        start += 8 + size
    header, *tracks = chunks
    if len(tracks) < int.from_bytes(header[10:12]) and start == len(data) > sum(map(len, chunks)):
        header = header[:10] + len(tracks).to_bytes(2) + header[12:]  # its writer counted the other chunks too
    return b"".join([header, *tracks])


def _events(file: mido.MidiFile) -> Iterator[_Event]:
    division = file.ticks_per_beat
    if division < 0:  # frames a second and ticks a frame, which are counted here at 120 quarter notes a minute
        division = -(division >> 8) * (division & 255) / 2
    for index, track in enumerate(file.tracks):
        for ticks, message in zip(accumulate(message.time for message in track), track, strict=True):
            yield _Event(ticks / division, index, message)


def _bars(events: list[_Event], last: float) -> tuple[list[Bar], list[float]]:
    """Up to the one that holds `last`, and where each starts. A new time signature starts a new bar."""
    changes = deque(event for event in events if event.message.type == "time_signature")
    bars: list[Bar] = []
    starts = [0.0]
    meter: Meter = (4, 4)
    while starts[-1] <= last:
        while changes and changes[0].place <= starts[-1] + 1e-3:
            message = changes.popleft().message
            meter = (message.numerator, message.denominator)
        length = min(quarters(meter), changes[0].place - starts[-1]) if changes else quarters(meter)
        bars.append(Bar(len(bars) + 1, meter, length))
        starts.append(starts[-1] + length)
        check_count(len(bars), MAX_BARS, "bars")
    return bars, starts[:-1]


def _tracks(channels: list[_Channel], names: list[str], starts: list[float]) -> Iterator[Track]:
    """One instrument may have a channel for each string, or a track for each voice, named as in "Guitar:upper"."""
    parts: dict[tuple[object, ...], tuple[str, list[Written]]] = {}
    for track, number in sorted((track, number) for number, channel in enumerate(channels) for track in channel.notes):
        channel = channels[number]
        instrument, is_voice, _ = names[track].partition(":")
        player = instrument if is_voice else track if instrument or len(names) == 1 else ("channel", number)
        name = instrument if instrument and len(names) > 1 else f"Channel {number + 1}"
        for note in channel.notes[track]:
            note.bend = channel.bend(note)
        key = (player, channel.program, number == DRUM_CHANNEL)
        parts.setdefault(key, (name, []))[1].extend(channel.notes[track])
    check_count(len(parts), 128, "tracks")
    for (_, program, is_drums), (name, notes) in parts.items():
        by_bar: list[list[Written]] = [[] for _ in starts]
        for note in notes:
            index = bisect_right(starts, note.start) - 1
            note.start -= starts[index]
            by_bar[index].append(note)
        is_guitar = program in GUITAR_PROGRAMS or ("guit" in name.lower() and "bass" not in name.lower())
        yield Track(name, by_bar, is_guitar=is_guitar, is_drums=bool(is_drums))
