import math
import struct

import guitarpro as gp
import pytest
from guitarpro.gp3 import GP3File

from scenes.guitar.tabs.reading import read_tab
from tests.support import tabs
from tests.support.tabs import frets, read_gp_song
from viewer.errors import UserError


def test_guitar_pro_keeps_capo_fingers_and_techniques(tmp_path):
    song = tabs.study_song()
    song.tracks[0].offset = 2
    first, second, third, fourth = (beat.notes[0].effect for beat in song.tracks[0].measures[0].voices[0].beats)
    first.hammer, second.slides = True, [gp.SlideType.legatoSlideTo]
    second.leftHandFinger, third.leftHandFinger = gp.Fingering.middle, gp.Fingering.thumb
    fourth.bend = gp.BendEffect(gp.BendType.bend, 100, [gp.BendPoint(0, 0), gp.BendPoint(6, 4), gp.BendPoint(12, 4)])
    notes = read_gp_song(tmp_path, song).notes[:4]
    assert [(note.fret, note.finger, note.attack, note.slide) for note in notes[:3]] == [
        (2, 0, "pluck", 0),
        (3, 2, "hammer", 2),
        (5, 0, "slid", 0),
    ]
    assert notes[3].bend[1] == pytest.approx((1 / 3, 2))  # half of the first of its tied notes
    assert notes[3].bend[-1] == (1, 2)


def test_triplet_feel_delays_the_second_eighth(tmp_path):
    song = tabs.study_song()
    song.measureHeaders[1].tripletFeel = gp.TripletFeel.eighth
    assert read_gp_song(tmp_path, song).notes[4].time == pytest.approx(2 + 2 / 3)


def test_a_damaged_count_of_beats_is_refused_before_they_are_read(tmp_path, monkeypatch):
    path = tabs.write_study(tmp_path, ".gp4")
    whole = path.read_bytes()
    path.write_bytes(whole[: whole.rindex(b"\2\0\0\0")] + struct.pack("<i", 10**6) + bytes(10**6))
    beats, read_beat = [], GP3File.readBeat
    monkeypatch.setattr(GP3File, "readBeat", lambda *given: beats.append(1) or read_beat(*given))
    with pytest.raises(UserError, match="damaged"):
        read_tab(path)
    assert 0 < len(beats) < 10


def test_guitar_pro_5_may_have_two_signs_in_a_bar(tmp_path):
    song = tabs.study_song()
    song.measureHeaders[0].direction = gp.DirectionSign("Segno")
    song.measureHeaders[1].direction = gp.DirectionSign("Fine")
    song.measureHeaders[3].fromDirection = gp.DirectionSign("Da Segno al Fine")
    read_gp_song(tmp_path, song)
    path = tmp_path / "song.gp5"
    path.write_bytes(path.read_bytes().replace(b"\1\0\xff\xff\2\0\xff\xff", b"\2\0\xff\xff\2\0\xff\xff"))
    assert read_tab(path).bar_numbers.tolist() == [1, 2, 3, 1, 2, 4, 2]


def test_guitar_pro_5_changes_tempo_over_some_beats(tmp_path):
    song = tabs.study_song()
    song.tracks[0].measures[3].voices[0].beats[0].effect.mixTableChange.tempo.duration = 1
    piece = read_gp_song(tmp_path, song)
    assert (piece.notes[-1].time, piece.notes[-1].duration) == pytest.approx((10 + math.log(2), 0.5))


def test_guitar_pro_5_trills_and_tremolos_at_their_speeds(tmp_path):
    song = tabs.study_song()
    first, second = (beat.notes[0].effect for beat in song.tracks[0].measures[3].voices[0].beats)
    first.trill, second.tremoloPicking = gp.TrillEffect(12, gp.Duration(16)), gp.TremoloPickingEffect(gp.Duration(8))
    assert frets(read_gp_song(tmp_path, song))[-7:] == [7, 10, 12, 10, 12, 12, 12]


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
    assert read_gp_song(tmp_path, song).notes[-1].pitch == 76 + overtone


def test_a_grace_note_that_is_bent_is_one_stroke(tmp_path):
    song = tabs.study_song()
    grace = gp.GraceEffect(fret=10, transition=gp.GraceEffectTransition.bend)
    song.tracks[0].measures[3].voices[0].beats[1].notes[0].effect.grace = grace
    piece = read_gp_song(tmp_path, song)
    assert (frets(piece)[-3:], piece.notes[-1].bend[-1]) == ([7, 10, 10], (1, 2))
