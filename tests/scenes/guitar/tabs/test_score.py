import pytest

from tests.support import tabs
from tests.support.tabs import read_gp_song, read_measures, times, xml_note
from viewer.errors import UserError


def test_the_first_guitar_is_chosen_and_other_tracks_are_explained(tmp_path):
    song = tabs.study_song()
    bass = tabs.study_song().tracks[0]
    bass.name, bass.strings, song.tracks[0].number = "Bass", bass.strings[:4], 2
    song.tracks.insert(0, bass)
    piece = read_gp_song(tmp_path, song)
    assert (piece.tracks, piece.track) == (("Bass", "Lead"), 2)
    with pytest.raises(UserError, match=r"track 1, 'Bass', has 4 strings, not six\. Choose from: 2 'Lead'"):
        read_gp_song(tmp_path, song, 1)
    with pytest.raises(UserError, match=r"no track 3\. Choose from: 1 'Bass', 2 'Lead'"):
        read_gp_song(tmp_path, song, 3)


def test_a_grace_note_comes_before_the_beat_except_at_the_start(tmp_path):
    piece = read_measures(tmp_path, xml_note("D4", 0) + xml_note("E4", 12), xml_note("G4", 0) + xml_note("A4", 12))
    assert times(piece) == [0, 0.1, 1.9, 2]
