"""Builders of small scores in each format, and helpers that summarise the piece that is read from one."""

import zipfile
from pathlib import Path

import guitarpro as gp
import mido
import pytest

from scenes.guitar.tabs.reading import read_tab
from tests.support.files import written

ASCII_TABS = Path(__file__).parents[1] / "data" / "tabs"
CASES = Path(__file__).parents[1] / "data" / "cases"
GUITAR_DATA = Path(__file__).parents[3] / "shared" / "data" / "guitar"
needs_real_tabs = pytest.mark.skipif(not GUITAR_DATA.is_dir(), reason="real tabs are not beside the checkout")

_GPIF_TUNING = '<Property name="Tuning"><Pitches>40 45 50 55 59 64</Pitches></Property>'
_GPIF_FRET = '<Property name="String"><String>5</String></Property><Property name="Fret"><Fret>{}</Fret></Property>'


def strings_and_frets(piece):
    return " ".join(f"{note.string}:{note.fret}" for note in piece.notes)


def frets(piece):
    return [note.fret for note in piece.notes]


def pitches(piece):
    return [note.pitch for note in piece.notes]


def times(piece):
    return pytest.approx([note.time for note in piece.notes], abs=1e-6)


def durations(piece):
    return pytest.approx([note.duration for note in piece.notes], abs=1e-6)


def assert_valid_piece(piece):
    """Checks the invariants that a piece from any format must meet."""
    order = [(note.time, note.pitch) for note in piece.notes]
    assert order == sorted(order)
    assert piece.beats.times[0] == piece.bar_times[0] == 0
    assert piece.beats.times[-1] >= piece.duration - 1e-6
    assert (piece.beats.times[1:] > piece.beats.times[:-1]).all()
    assert len(piece.beats) >= 2
    assert len(piece.bar_times) == len(piece.bar_numbers)
    free_from = {}
    for note in piece.notes:
        assert note.time >= 0
        assert note.duration > 0
        assert 0 < note.strength <= 1
        fractions = [fraction for fraction, _ in note.bend]
        assert not fractions or (fractions == sorted(set(fractions)) and (fractions[0], fractions[-1]) == (0, 1))
        if note.string:
            assert note.fret >= piece.capo
            assert note.time >= free_from.get(note.string, 0) - 1e-6
            free_from[note.string] = note.end


def staff(*top_rows, labels="eBGDAE", margin=""):
    """An ASCII staff. The rows that are not given have only the first one's bar lines and repeat dots."""
    empty = "".join(sign if sign in "|*:" else "-" for sign in top_rows[0])
    lines = [label + row for label, row in zip(labels, [*top_rows, *[empty] * 8], strict=False)]
    lines[2] += margin
    return "\n".join(lines) + "\n"


def xml_note(name, duration, extra="", technical=""):
    """A MusicXML note such as E4. With no name it is a rest, and with no duration a grace note."""
    pitch = f"<pitch><step>{name[0]}</step><octave>{name[1]}</octave></pitch>" if name else "<rest/>"
    length = f"<duration>{duration}</duration>" if duration else "<grace/>"
    return f"<note>{pitch}{length}{extra}<notations><technical>{technical}</technical></notations></note>"


def xml_note_with(name, duration, notations):
    return xml_note(name, duration).replace("</notations>", f"{notations}</notations>")


def xml_words(text, extra=""):
    return f"<direction><direction-type><words>{text}</words></direction-type>{extra}</direction>"


def musicxml(*measures, attributes=""):
    """A MusicXML score in 2/4, with six divisions to a quarter note, which lasts a second."""
    time = "<time><beats>2</beats><beat-type>4</beat-type></time>"
    start = f'<attributes><divisions>6</divisions>{time}{attributes}</attributes><sound tempo="60"/>'
    body = "".join(
        f'<measure number="{index + 1}">{"" if index else start}{measure}</measure>\n'
        for index, measure in enumerate(measures)
    )
    parts = '<part-list><score-part id="P"><part-name>Guitar</part-name></score-part></part-list>'
    return f'<?xml version="1.0"?>\n<score-partwise>{parts}\n<part id="P">{body}</part></score-partwise>'


def read_measures(folder, *measures, attributes=""):
    """The piece in these MusicXML measures."""
    return read_tab(written(folder / "score.xml", musicxml(*measures, attributes=attributes)))


def gpif(*bars, track="", master="", automations=""):
    """A GPIF score in 4/4 at 60. `track` adds to the track's properties, and `master` to the first master bar.

    A bar is its XML, or a list of quarter notes on string 1. Each is a fret, or (fret, the note's XML, the beat's XML).
    """
    beats_by_bar = [bar if isinstance(bar, list) else [] for bar in bars]
    beats = [beat if isinstance(beat, tuple) else (beat, "", "") for bar in beats_by_bar for beat in bar]
    beat_ids = iter(range(len(beats)))

    def note(fret, extra):
        properties, children = (extra, "") if extra.startswith("<Property ") else ("", extra)
        return f"{children}<Properties>{_GPIF_FRET.format(fret)}{properties}</Properties>"

    elements = {
        "Bar": [f"<Voices>{index}</Voices>" if isinstance(bar, list) else bar for index, bar in enumerate(bars)],
        "Voice": [f"<Beats>{' '.join(str(next(beat_ids)) for _ in bar)}</Beats>" for bar in beats_by_bar],
        "Beat": [f'<Rhythm ref="0"/><Notes>{index}</Notes>{extra}' for index, (_, _, extra) in enumerate(beats)],
        "Note": [note(fret, extra) for fret, extra, _ in beats],
        "Rhythm": ["<NoteValue>Quarter</NoteValue>"],
        "MasterBar": [f"<Time>4/4</Time>{'' if index else master}<Bars>{index}</Bars>" for index in range(len(bars))],
        "Track": [f"<Properties>{_GPIF_TUNING}{track}</Properties>"],
    }
    return _gpif_document(elements, automations or gpif_tempo(0, "60 2"))


def gpif_tempo(bar, value, extra=""):
    point = f"<Bar>{bar}</Bar><Position>0</Position>"
    return f"<Automation><Type>Tempo</Type>{extra}{point}<Value>{value}</Value></Automation>"


def _gpif_document(elements, automations):
    lists = ""
    for kind, items in elements.items():
        children = "".join(f'<{kind} id="{index}">{xml}</{kind}>' for index, xml in enumerate(items))
        lists += f"<{kind}s>{children}</{kind}s>"
    return f"<GPIF><MasterTrack><Automations>{automations}</Automations></MasterTrack>{lists}</GPIF>"


def read_gpif_bars(folder, *bars, **options):
    """The piece in the score that `gpif` builds."""
    return read_tab(written(folder / "score.xml", gpif(*bars, **options)))


def read_gp_song(folder, song, track=None, suffix=".gp5", encoding="cp1252"):
    """The piece in a PyGuitarPro song, which is saved in `folder` as "song" with this suffix."""
    gp.write(song, str(folder / f"song{suffix}"), encoding=encoding)
    return read_tab(folder / f"song{suffix}", track)


def write_zip(path, members):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, text in members.items():
            archive.writestr(name, text)
    return path


def write_midi(path, *tracks, kind=1):
    """Writes a MIDI file. Each track is a list of (quarter notes from the start, message)."""
    file = mido.MidiFile(type=kind, ticks_per_beat=480)
    for events in tracks:
        track, last = file.add_track(), 0
        for offset, message in sorted(events, key=lambda event: event[0]):
            track.append(message.copy(time=round(offset * 480) - last))
            last = round(offset * 480)
    file.save(path)
    return path


def midi_note(start, length, pitch, channel=0):
    on = mido.Message("note_on", note=pitch, velocity=100, channel=channel)
    return [(start, on), (start + length, on.copy(velocity=0))]


# One study, for every format that can write it: bars of (fret, note value, sign). It is in 2/4 at 60, on string 1:
#   |: triplet eighths 0 1 3, quarter 5 tied over | eighth, dotted quarter 7 |1. half 8 :|2. (at 120) quarters 10 12 |
STUDY = [
    [(0, 8, "triplet"), (1, 8, "triplet"), (3, 8, "triplet"), (5, 4, "")],
    [(5, 8, "tied"), (7, 4, "dotted")],
    [(8, 2, "")],
    [(10, 4, ""), (12, 4, "")],
]
STUDY_PITCHES = [64 + fret for fret in (0, 1, 3, 5, 7, 8, 0, 1, 3, 5, 7, 10, 12)]
STUDY_TIMES = [0, 1 / 3, 2 / 3, 1, 2.5, 4, 6, 6 + 1 / 3, 6 + 2 / 3, 7, 8.5, 10, 10.5]


def study_song():
    song = gp.Song(tempo=60, title="Study")
    for number in range(2, len(STUDY) + 1):
        song.addMeasureHeader(gp.MeasureHeader(number=number))
    song.tracks = [track := gp.Track(song, name="Lead")]
    for measure, notes in zip(track.measures, STUDY, strict=True):
        measure.header.timeSignature.numerator = 2
        for fret, value, sign in notes:
            duration = gp.Duration(value, sign == "dotted", gp.Tuplet(3, 2) if sign == "triplet" else gp.Tuplet())
            beat = gp.Beat(measure.voices[0], duration=duration, status=gp.BeatStatus.normal)
            kind = gp.NoteType.tie if sign == "tied" else gp.NoteType.normal
            beat.notes.append(gp.Note(beat, value=fret, string=1, type=kind))
            measure.voices[0].beats.append(beat)
    first, _, third, fourth = song.measureHeaders
    first.isRepeatOpen, third.repeatClose, third.repeatAlternative, fourth.repeatAlternative = True, 1, 1, 2
    track.measures[3].voices[0].beats[0].effect.mixTableChange = gp.MixTableChange(tempo=gp.MixTableItem(120))
    return song


def study_gpif():
    events = [event for bar in STUDY for event in bar]
    values = {2: "Half", 4: "Quarter", 8: "Eighth"}
    signs = {"triplet": '<PrimaryTuplet num="3" den="2"/>', "dotted": '<AugmentationDot count="1"/>'}
    marks = ['<Repeat start="true"/>', "", '<Repeat end="true" count="2"/><AlternateEndings>1</AlternateEndings>']
    marks.append("<AlternateEndings>2</AlternateEndings>")
    tie = '<Tie destination="true"/>'
    elements = {
        "Bar": [f"<Voices>{index} -1</Voices>" for index in range(4)],
        "Voice": [f"<Beats>{beats}</Beats>" for beats in ("0 1 2 3", "4 5", "6", "7 8")],
        "Beat": [f'<Rhythm ref="{index}"/><Notes>{index}</Notes>' for index in range(len(events))],
        "Note": [
            f"{tie * (sign == 'tied')}<Properties>{_GPIF_FRET.format(fret)}</Properties>" for fret, _, sign in events
        ],
        "Rhythm": [f"<NoteValue>{values[value]}</NoteValue>{signs.get(sign, '')}" for _, value, sign in events],
        "MasterBar": [f"<Time>2/4</Time>{mark}<Bars>{index}</Bars>" for index, mark in enumerate(marks)],
        "Track": [f"<Properties>{_GPIF_TUNING}</Properties>"],
    }
    return _gpif_document(elements, gpif_tempo(0, "60 2") + gpif_tempo(3, "60 4"))  # the second counts half notes


def study_musicxml():
    ending = '<barline location="left"><ending number="{}" type="start"/></barline>'.format
    return musicxml(
        '<barline location="left"><repeat direction="forward"/></barline>'
        + "".join(xml_note(name, 2) for name in ("E4", "F4", "G4"))
        + xml_note("A4", 6, '<tie type="start"/>'),
        xml_note("A4", 3, '<tie type="stop"/>') + xml_note("B4", 9),
        ending(1) + xml_note("C5", 12) + '<barline><repeat direction="backward"/></barline>',
        ending(2) + '<direction><sound tempo="120"/></direction>' + xml_note("D5", 6) + xml_note("E5", 6),
    )


def write_study(folder, suffix):
    """Saves the study in the format of this suffix, and returns its path."""
    path = folder / f"study{suffix}"
    if suffix == ".gp":
        write_zip(path, {"Content/score.gpif": study_gpif()})
    elif suffix == ".mxl":
        container = '<container><rootfiles><rootfile full-path="music.xml"/></rootfiles></container>'
        write_zip(path, {"cover.xml": "<cover/>", "META-INF/container.xml": container, "music.xml": study_musicxml()})
    elif suffix == ".musicxml":
        path.write_text(study_musicxml())
    elif suffix == ".mid":
        offsets = [*STUDY_TIMES[:-1], 11, 12]
        spans = zip(offsets, offsets[1:], STUDY_PITCHES, strict=False)
        tempos = [(offset, mido.MetaMessage("set_tempo", tempo=tempo)) for offset, tempo in [(0, 10**6), (10, 500_000)]]
        notes = [event for start, end, pitch in spans for event in midi_note(start, end - start, pitch)]
        write_midi(path, [*tempos, (0, mido.MetaMessage("time_signature", numerator=2))], notes)
    else:
        gp.write(study_song(), str(path))
    return path
