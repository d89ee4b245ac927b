import guitarpro as gp
import mido
import pytest

from scenes.guitar.tabs import TAB_SUFFIXES
from scenes.guitar.tabs.reading import read_tab
from tests.support import tabs
from tests.support.files import written
from tests.support.tabs import (
    GUITAR,
    assert_sound,
    durations,
    midi_note,
    needs_real_tabs,
    pitches,
    read_song,
    read_xml,
    spots,
    times,
    xml_note,
)
from viewer.errors import UserError

TAB_STAFF = "".join(
    f'<staff-tuning line="{line}"><tuning-step>{name[0]}</tuning-step><tuning-octave>{name[1]}</tuning-octave>'
    "</staff-tuning>"
    for line, name in enumerate(["D2", "A2", "D3", "G3", "B3", "E4"], 1)
)


@pytest.mark.parametrize("suffix", [".gp3", ".gp4", ".gp5", ".gp", ".musicxml", ".mxl", ".mid"])
def test_tuplets_ties_repeats_and_tempo_changes_give_their_onsets(tmp_path, suffix):
    piece = read_tab(tabs.write_study(tmp_path, suffix))
    assert pitches(piece) == tabs.STUDY_PITCHES
    assert times(piece) == tabs.STUDY_TIMES
    assert piece.notes[3].duration == pytest.approx(1.5)
    assert piece.bar_times.tolist() == [0, 2, 4, 6, 8, 10]
    assert piece.beats.times[-4:].tolist() == [9, 10, 10.5, 11]
    assert (piece.tempo, piece.beats.per_bar) == (60, 2)
    assert suffix == ".mid" or piece.bar_numbers.tolist() == [1, 2, 3, 1, 2, 4]
    assert_sound(piece)


def test_guitar_pro_keeps_capo_fingers_and_techniques(tmp_path):
    song = tabs.study_song()
    song.tracks[0].offset = 2
    first, second, third, fourth = (beat.notes[0].effect for beat in song.tracks[0].measures[0].voices[0].beats)
    first.hammer, second.slides = True, [gp.SlideType.legatoSlideTo]
    second.leftHandFinger, third.leftHandFinger = gp.Fingering.middle, gp.Fingering.thumb
    fourth.bend = gp.BendEffect(gp.BendType.bend, 100, [gp.BendPoint(0, 0), gp.BendPoint(6, 4), gp.BendPoint(12, 4)])
    notes = read_song(tmp_path, song).notes[:4]
    assert [(it.fret, it.finger, it.attack, it.slide) for it in notes[:3]] == [
        (2, 0, "pluck", 0),
        (3, 2, "hammer", 2),
        (5, 0, "slid", 0),
    ]
    assert notes[3].bend[1] == pytest.approx((1 / 3, 2))  # half of the first of its tied notes
    assert notes[3].bend[-1] == (1, 2)


def test_triplet_feel_delays_the_second_eighth(tmp_path):
    song = tabs.study_song()
    song.measureHeaders[1].tripletFeel = gp.TripletFeel.eighth
    assert read_song(tmp_path, song).notes[4].time == pytest.approx(2 + 2 / 3)


def test_the_first_guitar_is_chosen_and_other_tracks_are_explained(tmp_path):
    song = tabs.study_song()
    bass = tabs.study_song().tracks[0]
    bass.name, bass.strings, song.tracks[0].number = "Bass", bass.strings[:4], 2
    song.tracks.insert(0, bass)
    piece = read_song(tmp_path, song)
    assert (piece.tracks, piece.track) == (("Bass", "Lead"), 2)
    with pytest.raises(UserError, match=r"track 1, 'Bass', has 4 strings, not six\. Choose from: 2 'Lead'"):
        read_song(tmp_path, song, 1)
    with pytest.raises(UserError, match=r"no track 3\. Choose from: 1 'Bass', 2 'Lead'"):
        read_song(tmp_path, song, 3)


def test_a_plain_score_is_transposed_and_has_no_strings(tmp_path):
    voices = xml_note("E5", 12, technical="<fingering>3</fingering>") + "<backup><duration>12</duration></backup>"
    voices += "<forward><duration>6</duration></forward>" + xml_note("C3", 6) + xml_note("G3", 6, "<chord/>")
    octave = "<transpose><chromatic>0</chromatic><octave-change>-1</octave-change></transpose>"
    piece = read_xml(tmp_path, voices, attributes=octave)
    assert (pitches(piece), spots(piece), piece.notes[0].finger) == ([64, 36, 43], "0:0 0:0 0:0", 3)
    assert times(piece) == [0, 1, 1]


def test_a_tab_staff_under_notation_is_played_once(tmp_path):
    notation = xml_note("G3", 12, "<staff>1</staff>", "<fingering>2</fingering>")
    tab = xml_note("G2", 12, "<staff>2</staff>", "<string>6</string><fret>3</fret>")
    details = f'<staff-details number="2">{TAB_STAFF}<capo>2</capo></staff-details>'
    piece = read_xml(tmp_path, f"{notation}<backup><duration>12</duration></backup>{tab}", attributes=details)
    assert (spots(piece), pitches(piece), piece.notes[0].finger, piece.capo) == ("6:5", [43], 2, 2)


def test_a_grace_note_comes_before_the_beat_except_at_the_start(tmp_path):
    piece = read_xml(tmp_path, xml_note("D4", 0) + xml_note("E4", 12), xml_note("G4", 0) + xml_note("A4", 12))
    assert times(piece) == [0, 0.1, 1.9, 2]


def test_a_pick_up_starts_on_the_metronome(tmp_path):
    piece = read_xml(tmp_path, xml_note("D4", 3), xml_note("E4", 12))
    assert times(piece) == [0.5, 1]
    assert (piece.beats.times.tolist(), piece.beats.positions.tolist()) == ([0, 1, 2, 3], [2, 1, 2, 1])


def test_musicxml_follows_da_capo_and_dynamics(tmp_path):
    soft = "<direction><direction-type><dynamics><pp/></dynamics></direction-type></direction>"
    piece = read_xml(
        tmp_path, xml_note("E4", 12) + '<sound fine="yes"/>', soft + xml_note("G4", 12) + '<sound dacapo="yes"/>'
    )
    assert [(note.pitch, note.strength) for note in piece.notes] == [(64, 0.8), (67, 0.4), (64, 0.8)]


def test_a_timewise_score_reads(tmp_path):
    measure = f'<measure><part id="P">{xml_note("E4", 4)}</part></measure>'
    assert times(read_tab(written(tmp_path / "a.xml", f"<score-timewise>{measure * 2}</score-timewise>"))) == [0, 2]


def test_midi_channels_are_tracks_and_drums_are_left_out(tmp_path):
    guitar = [(0, mido.Message("program_change", channel=channel, program=25)) for channel in (1, 2)]
    events = midi_note(0, 1, 30) + midi_note(0, 1, 36, 9) + midi_note(0, 1, 52, 1) + midi_note(1, 2, 100, 2)
    path = tabs.midi(tmp_path / "band.mid", guitar + events, kind=0)
    piece = read_tab(path)
    assert (pitches(piece), piece.track, len(piece.tracks)) == ([52, 100], 2, 3)
    assert durations(piece) == [0.5, 1]
    assert pitches(read_tab(path, 1)) == [30]
    with pytest.raises(UserError, match="is for drums"):
        read_tab(path, 3)


def test_the_pitch_wheel_bends_a_note(tmp_path):
    wheel = [(place, mido.Message("pitchwheel", pitch=pitch)) for place, pitch in ((0.4, 8191), (1, 0), (2, -8000))]
    notes = midi_note(0, 1, 60) + midi_note(1, 1, 62) + midi_note(2, 1, 64)
    bent, plain, lowered = read_tab(tabs.midi(tmp_path / "bend.mid", wheel + notes)).notes
    assert (bent.bend[0], bent.bend[-1], plain.bend, lowered.bend) == ((0, 0), (1, 2), (), ())


@needs_real_tabs
def test_every_real_score_reads_or_says_why_not():
    refused = {}
    for path in (GUITAR / "tabs").glob("*/*"):
        if path.suffix in TAB_SUFFIXES and path.parent.name != "typed":
            try:
                assert_sound(read_tab(path))
            except UserError as error:
                refused[path.name] = str(error)
    assert "save it as .gp, .gp5 or MusicXML" in refused.pop("fingering.gpx")
    assert set(refused) == {"time-signatures.gp", "Repeat.gp4", "Repeat.gp5"}
    assert all("no notes" in message for message in refused.values())


@needs_real_tabs
def test_real_scores_keep_their_details():
    def read(name):
        return read_tab(GUITAR / "tabs" / name)

    assert times(read("alphatab/tuplets.gp")) == [0, 1 / 3, 2 / 3, 2, 2.4, 2.8, 3.2, 3.6]
    assert read("alphatab/anacrusis.gp").bar_times.tolist() == [0, 1]
    for suffix in ("gp", "gp4", "gp5"):
        assert [note.finger for note in read(f"alphatab/fingering.{suffix}").notes[:5]] == [0, 1, 2, 3, 4]
    assert read("midi/aguado-op11n10.mid").tracks == ("Guitar",)  # its voices are on tracks of their own
