import pytest

from scenes.guitar.tabs.reading import read_pasted
from tests.support.tabs import assert_valid_piece, frets, staff, times

TEMPO_60 = "Tempo: 60\n\n"
RIFF = staff("|-0--2--|")


def test_a_power_chords_shape_in_the_margin_is_no_count():
    assert len(read_pasted(staff("|-0--|", margin=" x799")).notes) == 1


@pytest.mark.parametrize("lines", [("|-10--12--|", "|--9---9--|"), ("|-10--12--|", "|-9---9---|")])
def test_wide_frets_make_chords_however_they_are_aligned(lines):
    assert times(read_pasted(TEMPO_60 + staff(*lines))) == [0, 0, 2, 2]


@pytest.mark.parametrize(
    ("digits", "expected"),
    [("1012", [10, 12]), ("810", [8, 10]), ("202", [2, 0, 2]), ("57", [5, 7]), ("02", [0, 2]), ("27", [27])],
)
def test_frets_that_run_together_are_split(digits, expected):
    assert frets(read_pasted(staff(f"|-{digits}--|"))) == expected


@pytest.mark.parametrize(
    ("signs", "expected"),
    [
        ("5h7p5", ["", "hammer", "pull"]),
        ("5-h-7-p-5", ["", "hammer", "pull"]),
        ("5^7^5", ["", "hammer", "pull"]),
        ("5-|h7", ["", "hammer"]),
        ("5/7--7s5", ["slide", "slid", "slide", "slid"]),
        ("9\\------------5", ["slide", ""]),
        ("9------/5", ["", ""]),
        ("7b9--r7--5~~", ["bend", "vibrato"]),
        ("7b(9)-7b1/2-7bfull-7pb9r7-9r7", ["bend"] * 5),
        ("<12>-x-xx", ["harmonic", "dead", "dead", "dead"]),
        ("r--R--5--WHOLE", [""]),
    ],
)
def test_signs_are_techniques(signs, expected):
    piece = read_pasted(staff(f"|-{signs}--|"))
    assert [note.technique for note in piece.notes] == expected
    assert_valid_piece(piece)


def test_techniques_have_their_amounts():
    bend, slide, _, harmonic, dead = read_pasted("Capo 2\n" + staff("|-7b10r7--5/9--<7>--x--|")).notes
    assert [semitones for _, semitones in bend.bend] == [0, 3, 0, 0]
    assert (slide.fret, slide.slide, harmonic.pitch, dead.fret) == (7, 4, 66 + 19, 2)


def test_annotations_beside_the_staff_reach_their_notes():
    piece = read_pasted("   PM---|\n" + staff("|-5--7--5--7--|", "|-6-----------|") + "   1  3  1  4\n   2\n   D  U")
    assert [note.finger for note in piece.notes] == [2, 1, 3, 1, 4]
    assert [note.touch for note in piece.notes] == ["muted"] * 3 + ["plain"] * 2
    assert [note.attack for note in piece.notes] == ["down", "down", "up", "pluck", "pluck"]


def test_a_count_of_beats_under_the_staff_is_no_fingering():
    assert not any(note.finger for note in read_pasted(staff("|-5--7--5--7--|") + "   1  2  3  4").notes)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (staff("|-0--2--|", margin=" x3"), [0, 2] * 3),
        (staff("|-0--2--|", margin="(x2)"), [0, 2] * 2),
        (staff("|-1--|:-0--2--:|", margin="  play 3 times"), [1] + [0, 2] * 3),
        ("[Intro] 2x\n" + RIFF + "\n" + staff("|-3--|") + "\n[Verse]\n" + staff("|-5--|"), [0, 2, 3, 0, 2, 3, 5]),
        (RIFF + "x2\n\n" + staff("|-5--|"), [0, 2, 0, 2, 5]),
        ("C x32010\n" + RIFF, [0, 2]),
        (staff("|-0--*|*-2--*|-3--|"), [0, 0, 2, 2, 3]),
        ("       |1.___ |2.___\n" + staff("|:-0--|-2---:|-3----|"), [0, 2, 0, 3]),
        ("       [ending 1] [ending 2]\n" + staff("|*-0--|-2-------*|-3--------|"), [0, 2, 0, 3]),
        ("  1.   2.\n" + staff("|-0--|-2--|"), [0, 2]),
        ("    Fine     D.C. al Fine\n" + staff("|-0----|-2-------------|"), [0, 2, 0]),
    ],
)
def test_repeats_are_played_out(text, expected):
    assert frets(read_pasted(text)) == expected
