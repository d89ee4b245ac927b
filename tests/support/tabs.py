"""Small scores in each format, and ways to look at what was read."""

import zipfile
from pathlib import Path

import guitarpro as gp
import mido
import pytest

from scenes.guitar.tabs.reading import read_tab
from tests.support.files import written

TYPED = Path(__file__).parents[1] / "data" / "tabs"
CASES = Path(__file__).parents[1] / "data" / "cases"
GUITAR = Path(__file__).parents[3] / "shared" / "data" / "guitar"
needs_real_tabs = pytest.mark.skipif(not GUITAR.is_dir(), reason="real tabs are not beside the checkout")


def spots(piece):
    return " ".join(f"{note.string}:{note.fret}" for note in piece.notes)


def frets(piece):
    return [note.fret for note in piece.notes]


def pitches(piece):
    return [note.pitch for note in piece.notes]


def times(piece):
    return pytest.approx([note.time for note in piece.notes], abs=1e-6)


def durations(piece):
    return pytest.approx([note.duration for note in piece.notes], abs=1e-6)


def staff(*top, labels="eBGDAE", margin=""):
    """The lines that are not given have only the first one's bar lines and repeat dots."""
    empty = "".join(sign if sign in "|*:" else "-" for sign in top[0])
    lines = [label + line for label, line in zip(labels, [*top, *[empty] * 8], strict=False)]
    lines[2] += margin
    return "\n".join(lines) + "\n"


def zipped(path, members):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, text in members.items():
            archive.writestr(name, text)
    return path


def xml_note(name, duration, more="", technical=""):
    pitch = f"<pitch><step>{name[0]}</step><octave>{name[1]}</octave></pitch>" if name else "<rest/>"
    length = f"<duration>{duration}</duration>" if duration else "<grace/>"
    return f"<note>{pitch}{length}{more}<notations><technical>{technical}</technical></notations></note>"


def musicxml(*measures, attributes=""):
    """In 2/4, with six divisions to a quarter note, which lasts a second."""
    time = "<time><beats>2</beats><beat-type>4</beat-type></time>"
    start = f'<attributes><divisions>6</divisions>{time}{attributes}</attributes><sound tempo="60"/>'
    body = "".join(
        f'<measure number="{at + 1}">{"" if at else start}{it}</measure>\n' for at, it in enumerate(measures)
    )
    parts = '<part-list><score-part id="P"><part-name>Guitar</part-name></score-part></part-list>'
    return f'<?xml version="1.0"?>\n<score-partwise>{parts}\n<part id="P">{body}</part></score-partwise>'


def words(text, more=""):
    return f"<direction><direction-type><words>{text}</words></direction-type>{more}</direction>"


def read_xml(folder, *measures, attributes=""):
    return read_tab(written(folder / "score.xml", musicxml(*measures, attributes=attributes)))


def read_song(folder, song, track=None, suffix=".gp5", encoding="cp1252"):
    gp.write(song, str(folder / f"song{suffix}"), encoding=encoding)
    return read_tab(folder / f"song{suffix}", track)


def midi(path, *tracks, kind=1):
    """Tracks are lists of (quarter notes from the start, message)."""
    file = mido.MidiFile(type=kind, ticks_per_beat=480)
    for events in tracks:
        track, last = file.add_track(), 0
        for place, message in sorted(events, key=lambda event: event[0]):
            track.append(message.copy(time=round(place * 480) - last))
            last = round(place * 480)
    file.save(path)
    return path


def midi_note(start, length, pitch, channel=0):
    on = mido.Message("note_on", note=pitch, velocity=100, channel=channel)
    return [(start, on), (start + length, on.copy(velocity=0))]


# One study for every format that has its signs. It is in 2/4 at 60, on the first string:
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
    spot = '<Property name="String"><String>5</String></Property><Property name="Fret"><Fret>{}</Fret></Property>'
    tie = '<Tie destination="true"/>'
    contents = {
        "Bar": [f"<Voices>{at} -1</Voices>" for at in range(4)],
        "Voice": [f"<Beats>{beats}</Beats>" for beats in ("0 1 2 3", "4 5", "6", "7 8")],
        "Beat": [f'<Rhythm ref="{at}"/><Notes>{at}</Notes>' for at in range(len(events))],
        "Note": [f"{tie * (sign == 'tied')}<Properties>{spot.format(fret)}</Properties>" for fret, _, sign in events],
        "Rhythm": [f"<NoteValue>{values[value]}</NoteValue>{signs.get(sign, '')}" for _, value, sign in events],
        "MasterBar": [f"<Time>2/4</Time>{mark}<Bars>{at}</Bars>" for at, mark in enumerate(marks)],
        "Track": ['<Properties><Property name="Tuning"><Pitches>40 45 50 55 59 64</Pitches></Property></Properties>'],
    }
    return _gpif(contents, gpif_tempo(0, "60 2") + gpif_tempo(3, "60 4"))  # the second counts half notes


def gpif_of(*bars, track="", master="", automations=""):
    """In 4/4 at 60. A bar is a list of quarter notes on string 1: frets, or (fret, the note's XML, the beat's XML)."""
    events = [it if isinstance(it, tuple) else (it, "", "") for bar in bars if isinstance(bar, list) for it in bar]
    keys = iter(range(len(events)))
    spot = '<Property name="String"><String>5</String></Property><Property name="Fret"><Fret>{}</Fret></Property>'

    def note(fret, more):
        inner, outer = (more, "") if more.startswith("<Property ") else ("", more)
        return f"{outer}<Properties>{spot.format(fret)}{inner}</Properties>"

    tuning = '<Property name="Tuning"><Pitches>40 45 50 55 59 64</Pitches></Property>'
    contents = {
        "Bar": [f"<Voices>{at}</Voices>" if isinstance(it, list) else it for at, it in enumerate(bars)],
        "Voice": [f"<Beats>{' '.join(str(next(keys)) for _ in bar if isinstance(bar, list))}</Beats>" for bar in bars],
        "Beat": [f'<Rhythm ref="0"/><Notes>{at}</Notes>{more}' for at, (_, _, more) in enumerate(events)],
        "Note": [note(fret, more) for fret, more, _ in events],
        "Rhythm": ["<NoteValue>Quarter</NoteValue>"],
        "MasterBar": [f"<Time>4/4</Time>{'' if at else master}<Bars>{at}</Bars>" for at in range(len(bars))],
        "Track": [f"<Properties>{tuning}{track}</Properties>"],
    }
    return _gpif(contents, automations or gpif_tempo(0, "60 2"))


def gpif_tempo(bar, value, more=""):
    return (
        f"<Automation><Type>Tempo</Type>{more}<Bar>{bar}</Bar><Position>0</Position><Value>{value}</Value></Automation>"
    )


def _gpif(contents, automations):
    lists = "".join(
        f"<{kind}s>" + "".join(f'<{kind} id="{at}">{it}</{kind}>' for at, it in enumerate(own)) + f"</{kind}s>"
        for kind, own in contents.items()
    )
    return f"<GPIF><MasterTrack><Automations>{automations}</Automations></MasterTrack>{lists}</GPIF>"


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
    path = folder / f"study{suffix}"
    if suffix == ".gp":
        zipped(path, {"Content/score.gpif": study_gpif()})
    elif suffix == ".mxl":
        container = '<container><rootfiles><rootfile full-path="music.xml"/></rootfiles></container>'
        zipped(path, {"cover.xml": "<cover/>", "META-INF/container.xml": container, "music.xml": study_musicxml()})
    elif suffix == ".musicxml":
        path.write_text(study_musicxml())
    elif suffix == ".mid":
        places = [*STUDY_TIMES[:-1], 11, 12]
        spans = zip(places, places[1:], STUDY_PITCHES, strict=False)
        tempos = [(place, mido.MetaMessage("set_tempo", tempo=tempo)) for place, tempo in ((0, 10**6), (10, 500_000))]
        notes = [event for start, end, pitch in spans for event in midi_note(start, end - start, pitch)]
        midi(path, [*tempos, (0, mido.MetaMessage("time_signature", numerator=2))], notes)
    else:
        gp.write(study_song(), str(path))
    return path


def assert_sound(piece):
    """What every piece promises."""
    assert [(it.time, it.pitch) for it in piece.notes] == sorted((it.time, it.pitch) for it in piece.notes)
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
        shares = [share for share, _ in note.bend]
        assert not shares or (shares == sorted(set(shares)) and (shares[0], shares[-1]) == (0, 1))
        if note.string:
            assert note.fret >= piece.capo
            assert note.time >= free_from.get(note.string, 0) - 1e-6
            free_from[note.string] = note.end
