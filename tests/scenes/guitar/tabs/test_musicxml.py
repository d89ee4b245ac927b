import pytest

from scenes.guitar.tabs.reading import read_tab
from tests.support.files import written
from tests.support.tabs import (
    durations,
    frets,
    pitches,
    read_measures,
    strings_and_frets,
    times,
    xml_note,
    xml_note_with,
)

TAB_STAFF = "".join(
    f'<staff-tuning line="{line}"><tuning-step>{name[0]}</tuning-step><tuning-octave>{name[1]}</tuning-octave>'
    "</staff-tuning>"
    for line, name in enumerate(["D2", "A2", "D3", "G3", "B3", "E4"], 1)
)


def test_a_plain_score_is_transposed_and_has_no_strings(tmp_path):
    voices = xml_note("E5", 12, technical="<fingering>3</fingering>") + "<backup><duration>12</duration></backup>"
    voices += "<forward><duration>6</duration></forward>" + xml_note("C3", 6) + xml_note("G3", 6, "<chord/>")
    octave = "<transpose><chromatic>0</chromatic><octave-change>-1</octave-change></transpose>"
    piece = read_measures(tmp_path, voices, attributes=octave)
    assert (pitches(piece), strings_and_frets(piece), piece.notes[0].finger) == ([64, 36, 43], "0:0 0:0 0:0", 3)
    assert times(piece) == [0, 1, 1]


def test_a_tab_staff_under_notation_is_played_once(tmp_path):
    notation = xml_note("G3", 12, "<staff>1</staff>", "<fingering>2</fingering>")
    tab = xml_note("G2", 12, "<staff>2</staff>", "<string>6</string><fret>3</fret>")
    details = f'<staff-details number="2">{TAB_STAFF}<capo>2</capo></staff-details>'
    piece = read_measures(tmp_path, f"{notation}<backup><duration>12</duration></backup>{tab}", attributes=details)
    assert (strings_and_frets(piece), pitches(piece), piece.notes[0].finger, piece.capo) == ("6:5", [43], 2, 2)


def test_a_timewise_score_reads(tmp_path):
    measure = f'<measure><part id="P">{xml_note("E4", 4)}</part></measure>'
    assert times(read_tab(written(tmp_path / "a.xml", f"<score-timewise>{measure * 2}</score-timewise>"))) == [0, 2]


def test_musicxml_similes_fill_rests_and_leave_written_notes(tmp_path):
    sign = '<attributes><measure-style><{0}-repeat type="start">{1}</{0}-repeat></measure-style></attributes>'.format
    rest = xml_note("", 12)
    bars = xml_note("E4", 12), xml_note("G4", 12), sign("measure", 2) + rest, "", xml_note("A4", 12)
    assert pitches(read_measures(tmp_path, *bars)) == [64, 67, 64, 67, 69]
    piece = read_measures(tmp_path, xml_note("E4", 3) + xml_note("G4", 3) + sign("beat", "") + xml_note("", 6), rest)
    assert (pitches(piece), times(piece)) == ([64, 67] * 4, [index / 2 for index in range(8)])


def test_a_sum_of_beats_is_not_counted_in_threes(tmp_path):
    time = "<attributes><time><beats>2+2+2+3</beats><beat-type>8</beat-type></time></attributes>"
    assert read_measures(tmp_path, time + xml_note("E4", 27), xml_note("E4", 27)).beats.per_bar == 9


@pytest.mark.parametrize(
    ("ornament", "expected"),
    [
        ("<trill-mark/>", [64, 66] * 4),
        ('<trill-mark start-note="upper" trill-step="half"/>', [65, 64] * 4),
        ("<trill-mark/><accidental-mark>natural</accidental-mark>", [64, 65] * 4),
        ("<mordent/>", [64, 62, 64]),
        ("<turn/>", [66, 64, 62, 64]),
        ("<tremolo>2</tremolo>", [64] * 4),
    ],
)
def test_musicxml_ornaments_are_in_the_key(tmp_path, ornament, expected):
    note = xml_note_with("E4", 6, f"<ornaments>{ornament}</ornaments>")
    assert pitches(read_measures(tmp_path, note, attributes="<key><fifths>1</fifths></key>")) == expected


def test_two_notes_of_a_tremolo_take_turns(tmp_path):
    tremolo = '<ornaments><tremolo type="{}">1</tremolo></ornaments>'.format
    piece = read_measures(tmp_path, xml_note_with("E4", 6, tremolo("start")) + xml_note_with("G4", 6, tremolo("stop")))
    assert (pitches(piece), times(piece), durations(piece)) == ([64, 67] * 2, [0, 0.5, 1, 1.5], [0.5] * 4)


def test_musicxml_writes_a_harmonic_as_stopped_touched_or_sounding(tmp_path):
    role = "<harmonic><{}/><{}-pitch/></harmonic>".format
    chord = xml_note("G3", 6, technical=role("artificial", "base"))
    chord += xml_note("C4", 6, "<chord/>", role("artificial", "touching"))
    chord += xml_note("G5", 6, "<chord/>", role("artificial", "sounding"))
    touched = xml_note("B4", 6, technical=role("natural", "touching") + "<string>1</string>")
    sounding = xml_note("E4", 6, technical=role("natural", "sounding") + "<string>6</string>")
    piece = read_measures(tmp_path, chord + touched, sounding)
    assert (pitches(piece), frets(piece)) == ([79, 83, 64], [0, 7, 5])
