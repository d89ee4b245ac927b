"""Ordinary files that were once misread."""

import pytest

from scenes.guitar.arrangement import arrange, facts
from scenes.guitar.settings import GuitarSettings
from scenes.guitar.tabs.reading import read_tab
from tests.support.tabs import CASES, frets, spots


def played(name, **settings):
    return arrange(GuitarSettings(tab=CASES / name, **settings)).piece


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("simile_one_bar.gp", "1 3 5 3 1 3 5 3 7 7 8 8"),
        ("simile_measure_repeat.musicxml", "2 4 2 4 7"),
        ("second_segno.musicxml", "1 2 3 1 2 3 4 5 6 4 5 6 7"),
        ("fine_after_coda.musicxml", "1 2 3 4 2 3 5 6 7 1 2 3 4 5 6"),
        ("jump_in_first_ending.musicxml", "1 2 3 2 4 5"),
        ("jump_in_words_only.musicxml", "1 2 3 1"),
        ("nested_repeats.gp", "1 2 3 2 3 4 1 2 3 2 3 4 5"),
        ("xml_says_utf16.musicxml", "3 5"),
    ],
)
def test_the_frets_come_in_playing_order(name, expected):
    assert frets(played(name)) == list(map(int, expected.split()))


def test_swing_delays_the_second_note():
    assert played("swing_ignored.musicxml").notes[1].time == pytest.approx(1 / 3)


def test_a_title_in_windows_1252_keeps_its_punctuation():
    assert facts(CASES / "title_apostrophe.gp5")["title"] == "Miller\u2019s Reel \u2013 slow"


def test_a_composite_meter_has_one_downbeat_a_bar():
    beats = read_tab(CASES / "composite_meter.musicxml").beats
    assert beats.times[beats.positions == 1][:3].tolist() == [0, 1.75, 3.5]


def test_a_partial_capo_stops_its_strings_with_no_finger():
    piece = played("partial_capo.gp")
    assert spots(piece) == "6:0 5:2 4:2 3:2"
    assert [(note.pitch, note.finger) for note in piece.notes] == [(40, 0), (47, 0), (52, 0), (57, 0)]


def test_two_versions_are_two_tracks():
    assert facts(CASES / "two_versions.txt")["tracks"] == ["Little Study, 1st version", "Little Study, 2nd version"]
    assert [frets(played("two_versions.txt", track=it)) for it in (1, 2)] == [[0, 1, 3, 1], [5, 7, 8, 7]]


def test_a_pin_that_was_saved_before_swing_was_played_still_holds():
    assert played("swing_ignored.musicxml", pins=("1:1.5:1:3=2",)).notes[1].finger == 2
    assert played("swing_ignored.musicxml", pins=("1:1.5:1:3=4",)).notes[1].finger == 4
