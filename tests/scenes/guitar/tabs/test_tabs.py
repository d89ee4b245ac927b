"""Whole files: one study in every format, real scores, and the awkward ones in `tests/data/cases`."""

import pytest

from scenes.guitar.arrangement import arrange, describe_tab
from scenes.guitar.settings import GuitarSettings
from scenes.guitar.tabs import TAB_SUFFIXES
from scenes.guitar.tabs.reading import read_tab
from tests.support import tabs
from tests.support.tabs import (
    CASES,
    GUITAR_DATA,
    assert_valid_piece,
    frets,
    needs_real_tabs,
    pitches,
    strings_and_frets,
    times,
)
from viewer.errors import UserError


def arranged_case(name, **settings):
    return arrange(GuitarSettings(tab=CASES / name, **settings)).piece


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
    assert_valid_piece(piece)


@needs_real_tabs
def test_every_real_score_reads_or_says_why_not():
    refused = {}
    for path in (GUITAR_DATA / "tabs").glob("*/*"):
        if path.suffix in TAB_SUFFIXES and path.parent.name != "typed":
            try:
                assert_valid_piece(read_tab(path))
            except UserError as error:
                refused[path.name] = str(error)
    assert "save it as .gp, .gp5 or MusicXML" in refused.pop("fingering.gpx")
    assert set(refused) == {"time-signatures.gp", "Repeat.gp4", "Repeat.gp5"}
    assert all("no notes" in message for message in refused.values())


@needs_real_tabs
def test_real_scores_keep_their_details():
    def read(name):
        return read_tab(GUITAR_DATA / "tabs" / name)

    assert times(read("alphatab/tuplets.gp")) == [0, 1 / 3, 2 / 3, 2, 2.4, 2.8, 3.2, 3.6]
    assert read("alphatab/anacrusis.gp").bar_times.tolist() == [0, 1]
    for suffix in ("gp", "gp4", "gp5"):
        assert [note.finger for note in read(f"alphatab/fingering.{suffix}").notes[:5]] == [0, 1, 2, 3, 4]
    assert read("midi/aguado-op11n10.mid").tracks == ("Guitar",)  # its voices are on tracks of their own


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
    assert frets(arranged_case(name)) == list(map(int, expected.split()))


def test_swing_delays_the_second_note():
    assert arranged_case("swing_ignored.musicxml").notes[1].time == pytest.approx(1 / 3)


def test_a_title_in_windows_1252_keeps_its_punctuation():
    assert describe_tab(CASES / "title_apostrophe.gp5")["title"] == "Miller\u2019s Reel \u2013 slow"


def test_a_composite_meter_has_one_downbeat_a_bar():
    beats = read_tab(CASES / "composite_meter.musicxml").beats
    assert beats.times[beats.positions == 1][:3].tolist() == [0, 1.75, 3.5]


def test_a_partial_capo_stops_its_strings_with_no_finger():
    piece = arranged_case("partial_capo.gp")
    assert strings_and_frets(piece) == "6:0 5:2 4:2 3:2"
    assert [(note.pitch, note.finger) for note in piece.notes] == [(40, 0), (47, 0), (52, 0), (57, 0)]


def test_two_versions_are_two_tracks():
    assert describe_tab(CASES / "two_versions.txt")["tracks"] == [
        "Little Study, 1st version",
        "Little Study, 2nd version",
    ]
    assert [frets(arranged_case("two_versions.txt", track=track)) for track in (1, 2)] == [[0, 1, 3, 1], [5, 7, 8, 7]]


def test_a_pin_that_was_saved_before_swing_was_played_still_holds():
    assert arranged_case("swing_ignored.musicxml", pins=("1:1.5:1:3=2",)).notes[1].finger == 2
    assert arranged_case("swing_ignored.musicxml", pins=("1:1.5:1:3=4",)).notes[1].finger == 4
