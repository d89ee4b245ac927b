"""How scores are played: swing, tempo, ornaments, ringing, harmonics and pedals."""

import math
import struct

import guitarpro as gp
import mido
import pytest

from scenes.guitar.fingering.guitarist import Guitarist
from scenes.guitar.fingering.search import finger_piece
from scenes.guitar.tabs.reading import read_pasted, read_tab
from tests.support import tabs
from tests.support.files import written
from tests.support.tabs import durations, frets, midi_note, pitches, read_song, read_xml, staff, times, words, xml_note
from viewer.errors import UserError

E, HALF = xml_note("E4", 6), xml_note("E4", 12)


def read_gpif(folder, *bars, **more):
    return read_tab(written(folder / "score.xml", tabs.gpif_of(*bars, **more)))


def marked(name, duration, notations, more=""):
    return xml_note(name, duration, more).replace("</notations>", f"{notations}</notations>")


def test_swing_has_its_ratio_spares_sixteenths_and_ends(tmp_path):
    eighths = xml_note("E4", 3) * 2
    swing = "<sound><swing><first>3</first><second>1</second></swing></sound>"
    straight = "<sound><swing><straight/></swing></sound>"
    piece = read_xml(tmp_path, swing + eighths + xml_note("E4", 1.5) * 4, eighths + E, straight + eighths + E)
    assert times(piece) == [0, 0.75, 1, 1.25, 1.5, 1.75, 2, 2.75, 3, 4, 4.5, 5]


def test_a_swung_pick_up_comes_late(tmp_path):
    assert times(read_xml(tmp_path, words("Medium swing") + xml_note("D4", 3), HALF)) == [2 / 3, 1]


@pytest.mark.parametrize(("feel", "second"), [("Dotted8th", 0.75), ("Scottish8th", 0.25), ("Dotted16th", 0.5)])
def test_guitar_pro_has_dotted_and_scottish_feels(tmp_path, feel, second):
    text = tabs.gpif_of([1, 2], master=f"<TripletFeel>{feel}</TripletFeel>").replace("Quarter", "Eighth")
    assert times(read_tab(written(tmp_path / "a.xml", text))) == [0, second]


def test_a_sum_of_beats_is_not_counted_in_threes(tmp_path):
    time = "<attributes><time><beats>2+2+2+3</beats><beat-type>8</beat-type></time></attributes>"
    assert read_xml(tmp_path, time + xml_note("E4", 27), xml_note("E4", 27)).beats.per_bar == 9


def test_a_linear_tempo_change_runs_to_the_next_mark(tmp_path):
    marks = tabs.gpif_tempo(0, "60 2", "<Linear>true</Linear>") + tabs.gpif_tempo(1, "120 2")
    piece = read_gpif(tmp_path, [1] * 4, [2, 2], automations=marks)
    assert times(piece) == [4 * math.log(1 + at / 4) for at in range(5)] + [4 * math.log(2) + 0.5]
    assert piece.tempo == 60


def test_guitar_pro_5_changes_tempo_over_some_beats(tmp_path):
    song = tabs.study_song()
    song.tracks[0].measures[3].voices[0].beats[0].effect.mixTableChange.tempo.duration = 1
    piece = read_song(tmp_path, song)
    assert (piece.notes[-1].time, piece.notes[-1].duration) == pytest.approx((10 + math.log(2), 0.5))


def test_a_rit_slows_along_its_dashes_until_a_tempo(tmp_path):
    dashes = '<direction-type><dashes type="{}"/></direction-type>'.format
    first = words("poco rit.", dashes("start")) + HALF + f"<direction>{dashes('stop')}</direction>"
    piece = read_xml(tmp_path, first, HALF, words("a tempo") + HALF)
    assert durations(piece) == [8 * math.log(4 / 3), 8 / 3, 2]


def test_an_accel_leads_to_the_next_mark_and_a_rit_with_no_end_is_short(tmp_path):
    assert durations(read_xml(tmp_path, words("accel.") + HALF, '<sound tempo="120"/>' + HALF)) == [2 * math.log(2), 1]
    lengths = [note.duration for note in read_xml(tmp_path, words("rall.") + HALF, *[HALF] * 7).notes]
    assert 2 < lengths[0] < lengths[1]
    assert lengths[2:] == pytest.approx([2] * 6)


def test_a_fermata_holds_its_note_once_for_all_voices(tmp_path):
    voices = E + marked("G4", 6, "<fermata/>") + "<backup><duration>12</duration></backup>"
    piece = read_xml(tmp_path, voices + marked("C3", 12, "<fermata/>"), HALF)
    assert (times(piece), piece.bar_times.tolist()) == ([0, 0, 1, 3], [0, 3])
    held = "<Fermatas><Fermata><Type>Long</Type><Offset>1/1</Offset><Length>1</Length></Fermata></Fermatas>"
    assert times(read_gpif(tmp_path, [1, 2, 3], master=held)) == [0, 1, 4]


def test_a_trill_is_slurred_and_a_tremolo_is_picked(tmp_path):
    piece = read_gpif(tmp_path, [(5, "<Trill>71</Trill>", ""), (3, "", "<Tremolo>1/2</Tremolo>")])
    assert (frets(piece), times(piece)) == ([5, 7, 5, 7, 3, 3], [0, 0.25, 0.5, 0.75, 1, 1.5])
    assert [note.attack for note in piece.notes] == ["pluck", "hammer", "pull", "hammer", "pluck", "pluck"]
    assert frets(read_pasted(staff("|-5tr7----|")))[:4] == [5, 7, 5, 7]


def test_guitar_pro_5_trills_and_tremolos_at_their_speeds(tmp_path):
    song = tabs.study_song()
    first, second = (beat.notes[0].effect for beat in song.tracks[0].measures[3].voices[0].beats)
    first.trill, second.tremoloPicking = gp.TrillEffect(12, gp.Duration(16)), gp.TremoloPickingEffect(gp.Duration(8))
    assert frets(read_song(tmp_path, song))[-7:] == [7, 10, 12, 10, 12, 12, 12]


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
    note = marked("E4", 6, f"<ornaments>{ornament}</ornaments>")
    assert pitches(read_xml(tmp_path, note, attributes="<key><fifths>1</fifths></key>")) == expected


def test_two_notes_of_a_tremolo_take_turns(tmp_path):
    shaken = '<ornaments><tremolo type="{}">1</tremolo></ornaments>'.format
    piece = read_xml(tmp_path, marked("E4", 6, shaken("start")) + marked("G4", 6, shaken("stop")))
    assert (pitches(piece), times(piece), durations(piece)) == ([64, 67] * 2, [0, 0.5, 1, 1.5], [0.5] * 4)


def test_a_rasgueado_is_strummed_stroke_by_stroke(tmp_path):
    pattern = '<Properties><Property name="Rasgueado"><Rasgueado>mii_2</Rasgueado></Property></Properties>'
    piece = read_gpif(tmp_path, [(3, "", pattern)])
    assert (times(piece), [note.attack for note in piece.notes]) == ([0, 0.25, 0.5], ["down", "down", "up"])


def test_tremolos_past_the_limit_are_refused(tmp_path):
    with pytest.raises(UserError, match="50,000 notes, with its trills"):
        read_xml(tmp_path, marked("E4", 12_000, "<ornaments><tremolo>5</tremolo></ornaments>"))


def test_let_ring_crosses_the_bar_line_and_ends_at_a_rest_or_a_stroke(tmp_path):
    song = tabs.study_song()
    rung = song.tracks[0].measures[0].voices[0].beats[2].notes[0]
    rung.string, rung.effect.letRing = 5, True
    assert read_song(tmp_path, song).notes[2].duration == pytest.approx(2)
    assert durations(read_gpif(tmp_path, [(1, "<LetRing/>", ""), (2, "<LetRing/>", "")], [3])) == [1, 1, 1]
    piece = read_xml(tmp_path, words("let ring") + xml_note("C3", 6) + E, xml_note("G4", 6) + xml_note("", 6))
    assert durations(piece) == [2, 2, 1]
    assert durations(read_xml(tmp_path, marked("E4", 6, '<tied type="let-ring"/>') + xml_note("", 6))) == [2]
    typed = "Tempo 60\n\n     let ring--|\n" + staff("|-0--2--------|", "|-------1--3--|")
    assert durations(read_pasted(typed)) == [1, 3, 1, 1]


@pytest.mark.parametrize(
    ("kind", "fret", "node", "pitch"),
    [
        ("Natural", 3, 3.2, 95),
        ("Natural", 3, 2.7, 98),
        ("Natural", 17, 17, 100),
        ("Artificial", 2, 5, 90),
        ("Tap", 2, 7, 85),
        ("Pinch", 2, 2.4, 102),
    ],
)
def test_a_harmonic_sounds_the_partial_of_its_node(tmp_path, kind, fret, node, pitch):
    more = f'<Property name="HarmonicType"><HType>{kind}</HType></Property>'
    more += f'<Property name="HarmonicFret"><HFret>{node}</HFret></Property>'
    (note,) = read_gpif(tmp_path, [(fret, more, "")]).notes
    assert (note.fret, note.pitch, note.touch) == (fret, pitch, "harmonic")


@pytest.mark.parametrize(
    ("harmonic", "overtone"),
    [
        (gp.TappedHarmonic(17), 24),
        (gp.ArtificialHarmonic(gp.PitchClass(11), gp.Octave.ottava), 19),
        (gp.ArtificialHarmonic(gp.PitchClass(4), gp.Octave.quindicesima), 24),
        (gp.PinchHarmonic(), 12),
    ],
)
def test_guitar_pro_5_names_a_harmonic_by_its_pitch_or_its_tap(tmp_path, harmonic, overtone):
    song = tabs.study_song()
    song.tracks[0].measures[3].voices[0].beats[1].notes[0].effect.harmonic = harmonic
    assert read_song(tmp_path, song).notes[-1].pitch == 76 + overtone


def test_musicxml_writes_a_harmonic_as_stopped_touched_or_sounding(tmp_path):
    role = "<harmonic><{}/><{}-pitch/></harmonic>".format
    chord = xml_note("G3", 6, technical=role("artificial", "base"))
    chord += xml_note("C4", 6, "<chord/>", role("artificial", "touching"))
    chord += xml_note("G5", 6, "<chord/>", role("artificial", "sounding"))
    touched = xml_note("B4", 6, technical=role("natural", "touching") + "<string>1</string>")
    sounding = xml_note("E4", 6, technical=role("natural", "sounding") + "<string>6</string>")
    piece = read_xml(tmp_path, chord + touched, sounding)
    assert (pitches(piece), frets(piece)) == ([79, 83, 64], [0, 7, 5])


def test_a_partial_capo_lies_above_the_whole_one_and_no_note_goes_behind_it(tmp_path):
    named = '<Property name="{}"><It>{}</It></Property>'.format
    capos = named("CapoFret", 1) + named("PartialCapoFret", 2) + named("PartialCapoStringFlags", "000011")
    piece = read_gpif(tmp_path, [0, 2, (4, named("Midi", 69), "")], track=capos)
    assert (piece.open_frets, frets(piece), pitches(piece)) == ((3, 3, 1, 1, 1, 1), [3, 5, 5], [67, 69, 69])
    lowered = finger_piece(piece, Guitarist(), transpose=-1).piece
    assert pitches(lowered) == [66, 68, 68]
    assert all(note.fret >= piece.open_frets[note.string - 1] for note in lowered.notes)


def test_a_grace_note_that_is_bent_is_one_stroke(tmp_path):
    song = tabs.study_song()
    grace = gp.GraceEffect(fret=10, transition=gp.GraceEffectTransition.bend)
    song.tracks[0].measures[3].voices[0].beats[1].notes[0].effect.grace = grace
    piece = read_song(tmp_path, song)
    assert (frets(piece)[-3:], piece.notes[-1].bend[-1]) == ([7, 10, 10], (1, 2))


def controls(*events):
    return [(place, mido.Message("control_change", control=control, value=value)) for place, control, value in events]


@pytest.mark.parametrize(
    ("settings", "lift"),
    [
        ([(101, 0), (100, 0), (6, 4)], 2),
        ([(101, 0), (100, 0), (6, 4), (99, 1), (98, 8), (6, 64)], 2),
        ([(99, 1), (98, 8), (6, 64), (101, 0), (100, 0), (6, 3), (38, 50)], 1.75),
        ([(101, 0), (100, 0), (6, 4), (121, 0), (6, 12)], 2),
    ],
)
def test_only_its_registered_parameter_sets_the_range_of_the_wheel(tmp_path, settings, lift):
    events = [*controls(*((0, *it) for it in settings)), (0, mido.Message("pitchwheel", pitch=4096))]
    assert read_tab(tabs.midi(tmp_path / "a.mid", events + midi_note(0, 1, 60))).notes[0].bend[0] == (0, lift)


@pytest.mark.parametrize(
    ("events", "quarters"),
    [
        ([(0, 64, 127), (5, 64, 0)], [2, 4, 4]),
        ([(0, 64, 127), (1.5, 121, 0)], [1.5, 1, 4]),
        ([(2.5, 123, 0)], [1, 1, 0.5]),
        ([(2, 64, 127), (2.5, 123, 0), (3, 64, 0)], [1, 1, 1]),
        ([(2, 64, 127), (2.5, 120, 0)], [1, 1, 0.5]),
        ([(0.5, 66, 127), (5, 66, 0)], [2, 1, 4]),
    ],
)
def test_pedals_hold_notes_and_resets_end_them(tmp_path, events, quarters):
    notes = midi_note(0, 1, 60) + midi_note(1, 1, 64) + midi_note(2, 4, 60)
    assert durations(read_tab(tabs.midi(tmp_path / "a.mid", notes + controls(*events)))) == [it / 2 for it in quarters]


def test_a_reset_centres_the_wheel(tmp_path):
    events = [(0, mido.Message("pitchwheel", pitch=8191)), *controls((1, 121, 0))]
    notes = read_tab(tabs.midi(tmp_path / "a.mid", events + midi_note(0, 1, 60) + midi_note(1, 1, 62))).notes
    assert [bool(note.bend) for note in notes] == [True, False]


def test_unknown_chunks_of_a_midi_file_are_skipped(tmp_path):
    path = tabs.write_study(tmp_path, ".mid")
    whole, alien = path.read_bytes(), b"XFIH" + struct.pack(">I", 5) + b"MTrk!"
    for data in (
        whole[:14] + alien + whole[14:] + alien,
        whole[:11] + b"\3" + whole[12:] + alien,
        b"RIFF\0\0\0\0RMIDdata\0\0\0\0" + whole,
    ):
        path.write_bytes(data)
        assert times(read_tab(path)) == tabs.STUDY_TIMES


@pytest.mark.parametrize(
    ("text", "time"),
    [("No swing", 1 / 2), ("Swing Low", 1 / 2), ("Medium-up swing", 2 / 3), ("Swing (\u2669 = 60)", 2 / 3)],
)
def test_words_say_whether_to_swing(tmp_path, text, time):
    assert read_xml(tmp_path, words(text) + xml_note("E4", 3) * 4).notes[1].time == pytest.approx(time)


def test_a_midi_file_with_an_impossible_key_is_played(tmp_path):
    path = tabs.midi(tmp_path / "a.mid", [(0, mido.MetaMessage("key_signature", key="G")), *midi_note(0, 1, 60)])
    path.write_bytes(path.read_bytes().replace(b"\xff\x59\x02\1\0", b"\xff\x59\x02\x0c\xff"))
    assert b"\x0c\xff" in path.read_bytes() and pitches(read_tab(path)) == [60]
