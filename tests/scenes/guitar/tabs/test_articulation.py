import pytest

from scenes.guitar.tabs.reading import read_pasted
from tests.support import tabs
from tests.support.tabs import (
    durations,
    frets,
    read_gp_song,
    read_gpif_bars,
    read_measures,
    staff,
    times,
    xml_note,
    xml_note_with,
    xml_words,
)
from viewer.errors import UserError

QUARTER = xml_note("E4", 6)


def test_a_trill_is_slurred_and_a_tremolo_is_picked(tmp_path):
    piece = read_gpif_bars(tmp_path, [(5, "<Trill>71</Trill>", ""), (3, "", "<Tremolo>1/2</Tremolo>")])
    assert (frets(piece), times(piece)) == ([5, 7, 5, 7, 3, 3], [0, 0.25, 0.5, 0.75, 1, 1.5])
    assert [note.attack for note in piece.notes] == ["pluck", "hammer", "pull", "hammer", "pluck", "pluck"]
    assert frets(read_pasted(staff("|-5tr7----|")))[:4] == [5, 7, 5, 7]


def test_tremolos_past_the_limit_are_refused(tmp_path):
    with pytest.raises(UserError, match="50,000 notes, with its trills"):
        read_measures(tmp_path, xml_note_with("E4", 12_000, "<ornaments><tremolo>5</tremolo></ornaments>"))


def test_let_ring_crosses_the_bar_line_and_ends_at_a_rest_or_a_stroke(tmp_path):
    song = tabs.study_song()
    ringing = song.tracks[0].measures[0].voices[0].beats[2].notes[0]
    ringing.string, ringing.effect.letRing = 5, True
    assert read_gp_song(tmp_path, song).notes[2].duration == pytest.approx(2)
    assert durations(read_gpif_bars(tmp_path, [(1, "<LetRing/>", ""), (2, "<LetRing/>", "")], [3])) == [1, 1, 1]
    piece = read_measures(
        tmp_path, xml_words("let ring") + xml_note("C3", 6) + QUARTER, xml_note("G4", 6) + xml_note("", 6)
    )
    assert durations(piece) == [2, 2, 1]
    laissez_vibrer = xml_note_with("E4", 6, '<tied type="let-ring"/>')
    assert durations(read_measures(tmp_path, laissez_vibrer + xml_note("", 6))) == [2]
    text = "Tempo 60\n\n     let ring--|\n" + staff("|-0--2--------|", "|-------1--3--|")
    assert durations(read_pasted(text)) == [1, 3, 1, 1]
