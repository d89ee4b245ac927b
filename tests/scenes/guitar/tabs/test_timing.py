import math

import pytest

from tests.support import tabs
from tests.support.tabs import durations, read_gpif_bars, read_measures, times, xml_note, xml_note_with, xml_words

QUARTER, HALF = xml_note("E4", 6), xml_note("E4", 12)


def test_an_anacrusis_starts_on_the_metronome(tmp_path):
    piece = read_measures(tmp_path, xml_note("D4", 3), xml_note("E4", 12))
    assert times(piece) == [0.5, 1]
    assert (piece.beats.times.tolist(), piece.beats.positions.tolist()) == ([0, 1, 2, 3], [2, 1, 2, 1])


def test_swing_has_its_ratio_spares_sixteenths_and_ends(tmp_path):
    eighths = xml_note("E4", 3) * 2
    swing = "<sound><swing><first>3</first><second>1</second></swing></sound>"
    straight = "<sound><swing><straight/></swing></sound>"
    piece = read_measures(
        tmp_path, swing + eighths + xml_note("E4", 1.5) * 4, eighths + QUARTER, straight + eighths + QUARTER
    )
    assert times(piece) == [0, 0.75, 1, 1.25, 1.5, 1.75, 2, 2.75, 3, 4, 4.5, 5]


def test_a_swung_anacrusis_comes_late(tmp_path):
    assert times(read_measures(tmp_path, xml_words("Medium swing") + xml_note("D4", 3), HALF)) == [2 / 3, 1]


def test_a_linear_tempo_change_runs_to_the_next_mark(tmp_path):
    marks = tabs.gpif_tempo(0, "60 2", "<Linear>true</Linear>") + tabs.gpif_tempo(1, "120 2")
    piece = read_gpif_bars(tmp_path, [1] * 4, [2, 2], automations=marks)
    assert times(piece) == [4 * math.log(1 + beat / 4) for beat in range(5)] + [4 * math.log(2) + 0.5]
    assert piece.tempo == 60


def test_a_rit_slows_along_its_dashes_until_a_tempo(tmp_path):
    dashes = '<direction-type><dashes type="{}"/></direction-type>'.format
    first = xml_words("poco rit.", dashes("start")) + HALF + f"<direction>{dashes('stop')}</direction>"
    piece = read_measures(tmp_path, first, HALF, xml_words("a tempo") + HALF)
    assert durations(piece) == [8 * math.log(4 / 3), 8 / 3, 2]


def test_an_accel_leads_to_the_next_mark_and_a_rit_with_no_end_is_short(tmp_path):
    piece = read_measures(tmp_path, xml_words("accel.") + HALF, '<sound tempo="120"/>' + HALF)
    assert durations(piece) == [2 * math.log(2), 1]
    lengths = [note.duration for note in read_measures(tmp_path, xml_words("rall.") + HALF, *[HALF] * 7).notes]
    assert 2 < lengths[0] < lengths[1]
    assert lengths[2:] == pytest.approx([2] * 6)


def test_a_fermata_holds_its_note_once_for_all_voices(tmp_path):
    voices = QUARTER + xml_note_with("G4", 6, "<fermata/>") + "<backup><duration>12</duration></backup>"
    piece = read_measures(tmp_path, voices + xml_note_with("C3", 12, "<fermata/>"), HALF)
    assert (times(piece), piece.bar_times.tolist()) == ([0, 0, 1, 3], [0, 3])
    held = "<Fermatas><Fermata><Type>Long</Type><Offset>1/1</Offset><Length>1</Length></Fermata></Fermatas>"
    assert times(read_gpif_bars(tmp_path, [1, 2, 3], master=held)) == [0, 1, 4]
