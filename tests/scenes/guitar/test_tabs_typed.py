import csv
import random

import pytest

from scenes.guitar.neck import STANDARD_TUNING
from scenes.guitar.tabs.reading import read_pasted, read_tab
from tests.support.tabs import GUITAR, TYPED, assert_sound, durations, frets, needs_real_tabs, spots, staff, times
from viewer.errors import UserError

EXPECTED = list(csv.reader((TYPED / "expected.tsv").read_text().splitlines()[1:], delimiter="\t"))
SLOW = "Tempo: 60\n\n"
RIFF = staff("|-0--2--|")


@pytest.mark.parametrize(("name", "expected"), [row[:2] for row in EXPECTED])
def test_each_way_of_typing_gives_its_notes(name, expected):
    piece = read_tab(TYPED / name)
    assert spots(piece) == expected
    assert piece.is_rhythm_guessed
    assert_sound(piece)


@pytest.mark.parametrize("seed", range(40))
def test_an_even_grid_gives_exact_onsets(seed):
    rng = random.Random(seed)
    beats, line, onsets = rng.choice([2, 3, 4]), "|", []
    for bar in range(rng.randint(1, 3)):
        slots, width = beats * rng.choice([1, 2, 3, 4]), rng.choice([3, 4])
        struck = rng.sample(range(slots), rng.randint(1, slots))
        line += "-" + "".join((str(rng.randint(0, 15)) * (at in struck)).ljust(width, "-") for at in range(slots)) + "|"
        onsets += [beats * (bar + at / slots) for at in sorted(struck)]
    assert onsets == times(read_pasted(f"Time: {beats}/4\n" + SLOW + staff(line)))


@pytest.mark.parametrize(
    ("line", "onsets"),
    [
        ("|-0-----3--5--|", [0, 2, 3]),
        ("|----2--3--5--|", [1, 2, 3]),
        ("|--0---2---3---5---|", [0, 1, 2, 3]),
        ("|-0--2--3--5--7--|", [0, 0.8, 1.6, 2.4, 3.2]),
        ("|-10---12---3---5---|", [0, 1, 2, 3]),
        ("|-0--2--|-0-----2-----|", [0, 2, 4, 6]),
        ("|-0--|------|-2--|", [0, 8]),
        ("||*-0--2--3--5--*||", [0, 1, 2, 3, 4, 5, 6, 7]),
        ("||*0--2--3--5-*||", [0, 1, 2, 3, 4, 5, 6, 7]),
    ],
)
def test_spacing_is_rhythm(line, onsets):
    assert onsets == times(read_pasted(SLOW + staff(line)))


def test_staves_without_bar_lines_keep_one_pace():
    short, long = "|-0-2-3-5-7-5-3-2" + "-" * 43 + "|", "|" + "-0-2-3-5" * 4 + "-" * 27 + "|"
    assert [at / 2 for at in range(24)] == times(read_pasted(SLOW + staff(short) + "\n" + staff(long)))


def test_a_narrow_first_bar_is_a_pick_up():
    piece = read_pasted(SLOW + staff("|-0--|" + "-0--2--3--5--|" * 3))
    assert list(range(13)) == times(piece)
    assert piece.bar_numbers.tolist() == [0, 1, 2, 3]
    assert piece.beats.positions[:3].tolist() == [4, 1, 2]


def test_a_note_lasts_to_the_next_or_along_its_hold():
    piece = read_pasted(SLOW + staff("|-0--2--3--5--|-------7-----|", "|-1===========|====---------|"))
    assert durations(piece) == [5, 1, 1, 1, 3, 2]


def test_let_ring_holds_a_note_until_its_string_is_struck_or_the_bar_ends():
    piece = read_pasted("Let ring\n" + SLOW + staff("|-0-----0-----|-0--|", "|----1--------|----|"))
    assert durations(piece) == [2, 3, 2, 4]


@pytest.mark.parametrize("lines", [("|-10--12--|", "|--9---9--|"), ("|-10--12--|", "|-9---9---|")])
def test_wide_frets_make_chords_however_they_are_aligned(lines):
    assert times(read_pasted(SLOW + staff(*lines))) == [0, 0, 2, 2]


@pytest.mark.parametrize(
    ("digits", "expected"),
    [("1012", [10, 12]), ("810", [8, 10]), ("202", [2, 0, 2]), ("57", [5, 7]), ("02", [0, 2]), ("27", [27])],
)
def test_frets_that_run_together_are_parted(digits, expected):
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
    assert_sound(piece)


def test_techniques_have_their_amounts():
    bend, slide, _, harmonic, dead = read_pasted("Capo 2\n" + staff("|-7b10r7--5/9--<7>--x--|")).notes
    assert [lift for _, lift in bend.bend] == [0, 3, 0, 0]
    assert (slide.fret, slide.slide, harmonic.pitch, dead.fret) == (7, 4, 66 + 19, 2)


def test_remarks_beside_the_staff_reach_their_notes():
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


@pytest.mark.parametrize(
    ("heading", "shifts"),
    [
        ("Tuning: Eb Ab Db Gb Bb Eb", [-1] * 6),
        ("Gtr I (Eb Ab Db Gb Bb Eb) - 'Lead'", [-1] * 6),
        ("Tune down 1/2 step", [-1] * 6),
        ("Tuning: half-step down", [-1] * 6),
        ("Drop D, whole step down", [-2] * 5 + [-4]),
        ("tuning - DADGAD", [-2, -2, 0, 0, 0, -2]),
        ("Tuning (high to low): E B G D A D", [0] * 5 + [-2]),
        ("Open G tuning", [-2, 0, 0, 0, -2, -2]),
        ("Tune the 6th string down to D", [0] * 5 + [-2]),
        ("(6)=D  (3)=F#", [0, 0, -1, 0, 0, -2]),
        ("Chords: C G A F C G\nLet the open G ring\nEtude No. 3 in D\nThe 3rd in a set", [0] * 6),
        ("Standard tuning, not drop D: E A D G B E", [0] * 6),
    ],
)
def test_the_heading_gives_the_tuning(heading, shifts):
    tuning = read_pasted(f"{heading}\n\n{RIFF}").tuning
    assert [pitch - usual for pitch, usual in zip(tuning, STANDARD_TUNING, strict=True)] == shifts


def test_labels_give_the_tuning():
    assert read_pasted(staff("|-0--|", labels=["Eb", "Bb", "Gb", "Db", "Ab", "Db"])).tuning == (63, 58, 54, 49, 44, 37)
    assert read_pasted(staff("|-0--|", labels=["d", "A", "F#", "D", "A", "D"])).tuning == (62, 57, 54, 50, 45, 38)
    assert spots(read_pasted(staff("|-3--|", labels="EADGBe"))) == "6:3"


@pytest.mark.parametrize(
    ("heading", "capo"),
    [("Capo on 2nd fret", 2), ("CAPO: III", 3), ("capo at the fifth fret", 5), ("4th fret capo", 4), ("No capo", 0)],
)
def test_the_heading_gives_the_capo(heading, capo):
    piece = read_pasted(f"{heading}\n\n{RIFF}")
    assert (piece.capo, piece.notes[0].fret, piece.notes[0].pitch) == (capo, capo, 64 + capo)


@pytest.mark.parametrize(
    ("heading", "tempo", "per_bar"),
    [
        ("Tempo: 84\nTime: 3/4", 84, 3),
        ("84 bpm (6/8 time)", 84, 2),
        ("q = 84", 84, 4),
        ("Time: 3/8    tempo: (eighth note) 116 bpm", 58, 3),
        ("Tabbed 12/4/2004, BPM: 90\n1/2 C7", 90, 4),
    ],
)
def test_the_heading_gives_tempo_and_time(heading, tempo, per_bar):
    piece = read_pasted(f"{heading}\n\n{RIFF}")
    assert (piece.tempo, piece.beats.per_bar) == (tempo, per_bar)


def test_tempo_may_change_between_staves():
    assert times(read_pasted(SLOW + RIFF + "\nAllegro, 120 bpm\n" + RIFF)) == [0, 2, 4, 5]


def test_quick_notes_get_a_slower_tempo():
    assert read_pasted(staff("|" + "-0" * 16 + "-|")).tempo < read_pasted(RIFF).tempo


@pytest.mark.parametrize(
    ("heading", "title"),
    [("by me\nTitle: Air", "Air"), ("*** Slow Air ***", "Slow Air"), ("Tempo: 80", "Pasted tab"), ("", "Pasted tab")],
)
def test_the_heading_gives_the_title(heading, title):
    assert read_pasted(f"{heading}\n\n{RIFF}").title == title


@pytest.mark.parametrize(
    "text",
    [
        RIFF + RIFF,
        RIFF.replace("\n", "\n\n") * 2,
        "-" * 30 + "\n" + RIFF + "-" * 30 + "\n" + RIFF,
        "  C5-----|\n" + RIFF + "\n  |--3--|\n" + RIFF + "   let ring----|",
        RIFF + "\n" + staff("|-7--9--|", labels="GDAE") + "\n" + RIFF,
        RIFF + "\n" + RIFF + "\nLegend\n------\n" + staff("|-5h7--|"),
        staff("|--Song:-Air--|", "|--Tabbed-2011--|", "|--Enjoy--|") + "\n" + RIFF + RIFF,
        "Chords used:\n" + staff("|-3--5--|", "|-3--5--|") + "\n" + RIFF + RIFF,
        "Notes:\n\n" + RIFF + "\n" + RIFF,
        "".join(f"> {line}\n" for line in (RIFF + "\n" + RIFF).splitlines()),
        staff("|-0--2--|", labels="123456") + "\n" + staff("|-0--2--|", labels=["e:", "B:", "G:", "D:", "A:", "E:"]),
        (RIFF + "\n" + RIFF).replace("|", "I"),
    ],
)
def test_staves_are_told_from_what_surrounds_them(text):
    assert spots(read_pasted(text)) == "1:0 1:2 1:0 1:2"


def test_the_players_of_a_duet_are_tracks(tmp_path):
    (path := tmp_path / "duet.txt").write_text((RIFF + " |\n" + staff("|-5--7--|") + "\n") * 2)
    assert frets(read_tab(path)) == [0, 2, 0, 2]
    assert frets(read_tab(path, track=2)) == [5, 7, 5, 7]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("Am C G\nla la la", "the pasted tab, line 1: there is no staff"),
        ("", "there is no staff"),
        ("Bass\n" + staff("|-0--|", labels="GDAE"), "line 2: this staff has 4 strings, not six"),
        (staff("|-0--|", labels="eBGDAEB"), "this staff has 7 strings"),
        (staff("|-----|"), "line 1: the staff has no notes"),
        (staff("|" + "-0" * 50_001 + "-|"), "limit of 50,000 notes"),
        ("Tempo: 20\n" + staff("|" + "-0--|" * 10, margin=" x99"), "limit of 60 minutes"),
    ],
    ids=lambda text: text[:20],
)
def test_bad_text_gets_a_message(text, message):
    with pytest.raises(UserError, match=message):
        read_pasted(text)


@needs_real_tabs
def test_real_pieces_are_read_without_their_legends():
    sor, dowland = (read_tab(GUITAR / "tabs" / "ascii" / f"{it}.txt") for it in ("sor_grand_solo", "dowland_almande"))
    assert (sor.title, sor.tuning[-1], sor.tempo, sor.tracks) == ("Grand Solo", 38, 75, ("Guitar 1",))
    assert spots(sor).endswith("6:0 5:0 4:0 3:7 2:7 1:10")
    assert spots(dowland).startswith("1:0 5:0 1:0 2:3 2:1 4:2 2:0")
    assert dowland.bar_numbers[0] == 0
